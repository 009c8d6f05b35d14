//! What every search has in common: it can pause between two steps, and go on.

use super::outcome::Tally;
use super::{Budget, Limit, Outcome, Report};

/// A search under way. Its pauses change nothing: not the path, and not the count of work.
pub trait Search {
    /// Takes steps for as long as the gate lets it.
    fn through(&mut self, gate: &mut Gate) -> (Outcome, Tally);

    /// Goes on to the end, or pauses before a step that would take it past `until` expansions in all.
    fn run(&mut self, until: Option<u64>) -> Result<Report, Pause> {
        let mut gate = Gate { until, pause: None };
        let (outcome, tally) = self.through(&mut gate);
        gate.pause.map_or(Ok(tally.report(outcome)), Err)
    }

    fn finish(&mut self) -> Report {
        self.run(None).expect("it pauses only when asked to")
    }
}

/// Where a search stands between two steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pause {
    /// How many states it has expanded, and how many it will have after its next step.
    pub done: u64,
    pub expanded: u64,
    /// No solution costs less.
    pub proved: u64,
}

/// Lets a search take its next step, unless that would pass the budget or the count of work to pause at.
#[derive(Default)]
pub struct Gate {
    pub until: Option<u64>,
    pub pause: Option<Pause>,
}

impl Gate {
    pub fn pass(&mut self, budget: &Budget, done: u64, step: usize, proved: u64) -> Result<(), Limit> {
        let next = Pause { done, expanded: done + step as u64, proved };
        budget.check_expansions(next.expanded)?;
        self.pause = self.until.is_some_and(|until| next.expanded > until).then_some(next);
        self.pause.map_or(Ok(()), |_| Err(Limit::Expansions))
    }

    /// A search's tally, unless it has only paused and still needs that.
    pub fn take(&self, tally: &mut Tally) -> Tally {
        self.pause.map_or_else(|| std::mem::take(tally), |_| Tally::default())
    }
}
