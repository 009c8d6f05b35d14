//! Counts the states of a level.

use super::engine::{Effort, Engine, Job, Purpose};
use super::simplified::Simplified;
use super::{Count, Error, Level, Options};
use crate::machine::rules::Coordinates;
use crate::passes::Pass;
use crate::search::{self, Halt, Limit};

/// A count needs no bounds, so it waits less long than a search for a goal before it is worth analysing.
const TRIAL: Effort = Effort { expansions: Some(2048), ..Effort::TRIAL };

/// How many states can be reached from the start, at each least cost.
pub fn count(level: &dyn Level, options: &Options) -> Result<Count, Error> {
    let simplified = Simplified::new(level, options, Purpose::Count);
    let mut job = Job::new(simplified.level(), &simplified.options)?;
    let mut effort = if options.search.work.is_some() { Effort::FULL } else { TRIAL };
    loop {
        let engine = job.engine(Purpose::Count, effort);
        if let Some(count) = by_coordinates(&job, &engine, effort) {
            return Ok(count);
        }
        let census = search::count(engine.machine(), &job.settings(&engine, Purpose::Count, effort));
        let limit = match census.halt {
            Some(Halt::Fault(path)) => {
                job.recover(&engine, &path.states)?;
                continue;
            }
            Some(Halt::Limit { limit: Limit::Expansions, .. }) if job.may_go_on(effort) => {
                effort = Effort::FULL;
                continue;
            }
            Some(Halt::Limit { limit, .. }) => Some(limit),
            Some(Halt::Failed(failure)) => return Err(Error::Search(failure)),
            _ => None,
        };
        return Ok(Count { depths: census.depths, limit, warnings: job.compiler.warnings() });
    }
}

fn by_coordinates(job: &Job, engine: &Engine, effort: Effort) -> Option<Count> {
    let (Engine::Rules(grounded), Options { passes, search, .. }) = (engine, job.options) else { return None };
    if effort.expansions.is_some() || search.work.is_some() || search.budget.expansions.is_some() {
        return None;
    }
    let coordinates = passes.run(Pass::Coordinates, || Coordinates::new(&grounded.machine)).ok()?;
    let (depths, limit) = coordinates.depths(&search.budget, search.thread_count())?;
    Some(Count { depths: (0..).zip(depths).collect(), limit, warnings: Vec::new() })
}
