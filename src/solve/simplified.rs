//! Puts a question to a simpler level than the one that was given, and takes the answer back.

use super::engine::Purpose;
use super::{Error, Level, Options, Solution};
use crate::level::Replay;
use crate::passes::Verdict;
use crate::search::Budget;

pub struct Simplified<'l> {
    given: &'l dyn Level,
    simpler: Option<Box<dyn Level>>,
    pub options: Options,
}

impl<'l> Simplified<'l> {
    pub fn new(given: &'l dyn Level, options: &Options, purpose: Purpose) -> Self {
        let metric = (purpose == Purpose::Goal).then_some(options.metric);
        let (simpler, simplified): (_, Vec<Verdict>) =
            if given.about().has_chance { Default::default() } else { given.simplified(metric, options.passes) };
        Simplified { given, simpler, options: Options { simplified, ..options.clone() } }
    }

    pub fn level(&self) -> &dyn Level {
        self.simpler.as_deref().unwrap_or(self.given)
    }

    /// Replays a solution on the level that was given, which brings back the state that was left out.
    pub fn restore(&self, solution: &mut Solution) -> Result<(), Error> {
        if self.simpler.is_none() {
            return Ok(());
        }
        let start = self.given.starts(&Budget::default())?.remove(0).state;
        let mut replay = Replay::new(self.given, Some(self.options.metric), start);
        solution.line.labels().try_for_each(|label| replay.play(label.clone(), |_| true))?;
        if !replay.is_goal()? || replay.cost != solution.cost {
            return Err(Error::Disagreement("a solution holds only for the simplified rules"));
        }
        solution.line = replay.line;
        Ok(())
    }
}
