//! One heuristic for the states of general code, for a search that is not the planner's.

use super::engine::{Effort, Engine, Job};
use super::{Error, Level, Options, informed};
use crate::heuristic::Heuristic;
use crate::machine::GeneralCode;
use crate::passes::Pass;
use std::sync::Arc;

/// A guess at the cost from a state to a goal.
pub struct Bound<'a> {
    /// What it is, to follow the name of a search.
    pub name: String,
    /// Whether it is never too high. Only then may it give [`DEAD_END`](crate::search::DEAD_END).
    pub is_proved: bool,
    /// There is no value where the rules fault.
    pub of: &'a mut dyn FnMut(&[u64]) -> Option<u64>,
}

/// Gives `work` the author's estimate, or else a derived bound, or else 0.
pub fn with_bound<T>(
    level: &dyn Level,
    options: &Options,
    code: &Arc<dyn GeneralCode>,
    work: impl FnOnce(Bound) -> T,
) -> Result<T, Error> {
    if code.facts().has_bound {
        let (mut expander, mut out) = (code.expander(), Vec::new());
        let of = &mut |state: &[u64]| expander.bound(state, &mut out).ok().and(out.pop());
        return Ok(work(Bound { name: "on the author's estimate".into(), is_proved: false, of }));
    }
    let derived = |name: String, of: &mut dyn FnMut(&[u64]) -> u64| {
        work(Bound { name: format!("with {name}"), is_proved: true, of: &mut |state| Some(of(state)) })
    };
    let mut job = Job::new(level, options)?;
    if let Some(rules) = options.passes.allows(Pass::Bounds).then(|| job.ground(Effort::UTMOST).ok()).flatten() {
        return Ok(informed::with_heuristic(&rules.task, &options.search, |heuristic| {
            let mut evaluator = heuristic.evaluator();
            derived(heuristic.name(), &mut |state| evaluator(&rules.values(&code.decode(state))))
        })?);
    }
    Ok(match job.counting_bound(&Engine::General(code.clone())) {
        Some(counted) => derived(counted.name(), &mut counted.evaluator()),
        None => derived("no bound".into(), &mut |_| 0),
    })
}
