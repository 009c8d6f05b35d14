//! Finds a cheapest solution of a level.

use super::engine::{Engine, FIRST_STAGE, Job, LAST_STAGE, MIDDLE_STAGE, Purpose, Recovery, Stage};
use super::{Algo, Answer, Cache, Ending, Error, Options};
use crate::heuristic;
use crate::model::{MetricId, Model};
use crate::passes::Pass;
use crate::search::{self, Halt, Limit, Outcome, Report};

/// A solution of least cost, a proof that there is none, or how far the search got.
pub fn optimum(model: &Model, options: &Options, cache: &mut Cache) -> Result<Answer, Error> {
    let job = Job::new(model, options)?;
    let mut planner = Planner { job, cache, method: String::new(), expanded: 0, proved: 0 };
    let ending = planner.plan()?;
    Ok(Answer { ending, method: planner.method, expanded: planner.expanded, warnings: planner.job.warnings() })
}

struct Planner<'m, 'o> {
    job: Job<'m, 'o>,
    cache: &'o mut Cache,
    method: String,
    expanded: u64,
    /// No solution costs less.
    proved: u64,
}

impl Planner<'_, '_> {
    fn plan(&mut self) -> Result<Ending, Error> {
        let options = self.job.options;
        if options.search.work.is_some() {
            return self.blind(LAST_STAGE).map(|ending| ending.expect("the last stage has no limit of its own"));
        }
        let has_estimate = self.job.model.estimate.is_some() && options.metric == MetricId(0);
        if has_estimate && options.algo != Algo::Bfs {
            return self.estimated();
        }
        for stage in [FIRST_STAGE, MIDDLE_STAGE] {
            if let Some(ending) = self.blind(stage)? {
                return Ok(ending);
            }
            if let Some(proof) = self.refute(stage) {
                return Ok(Ending::Unsolvable(proof));
            }
        }
        let _ = &self.cache;
        self.blind(LAST_STAGE).map(|ending| ending.expect("the last stage has no limit of its own"))
    }

    fn refute(&mut self, stage: Stage) -> Option<String> {
        let task = self.job.task(stage).ok().filter(|_| self.job.options.passes.allows(Pass::Invariants))?;
        heuristic::refute(&task)
    }

    /// A search with no bound, or `None` if it outlasts the stage.
    fn blind(&mut self, stage: Stage) -> Result<Option<Ending>, Error> {
        loop {
            let engine = self.job.engine(Purpose::Goal, stage);
            let is_uniform = engine.machine().facts().unit_cost;
            self.method = if is_uniform { "breadth-first search" } else { "Dijkstra's algorithm" }.into();
            let report = search::shortest_path(engine.machine(), &self.job.settings(&engine, stage));
            match self.conclude(&engine, report, 1.0, false)? {
                Some(Ending::Stopped { limit: Limit::Expansions, .. }) if self.job.may_go_on(stage) => return Ok(None),
                Some(ending) => return Ok(Some(ending)),
                None => {}
            }
        }
    }

    /// A search on the author's estimate.
    fn estimated(&mut self) -> Result<Ending, Error> {
        self.method = "A* on the author's estimate".into();
        loop {
            let (engine, weight) = (self.job.general(), self.job.options.weight);
            let report = search::astar(engine.machine(), &self.job.settings(&engine, LAST_STAGE), weight);
            if let Some(ending) = self.conclude(&engine, report, weight, true)? {
                return Ok(ending);
            }
        }
    }

    /// What a search has shown, or `None` if it must be run again.
    fn conclude(
        &mut self,
        engine: &Engine,
        report: Report,
        weight: f64,
        estimated: bool,
    ) -> Result<Option<Ending>, Error> {
        self.expanded += report.expanded;
        let halt = match report.outcome {
            Outcome::Solved(path) => {
                let mut replay = self.job.replay();
                replay.follow(engine, &path.states)?;
                let least = if weight > 1.0 { (path.cost as f64 / weight).floor() as u64 } else { path.cost };
                return Ok(Some(Ending::Solved(replay.finish(path.cost, least.max(self.proved), estimated)?)));
            }
            Outcome::Unsolvable => return Ok(Some(Ending::Unsolvable("every reachable state was tried".into()))),
            Outcome::Halted(Halt::Fault(path)) => match self.job.recover(engine, &path)? {
                Recovery::Retry => return Ok(None),
                Recovery::Halted(halt) => halt,
            },
            Outcome::Halted(halt) => halt,
        };
        match halt {
            Halt::Limit { limit, lower_bound } => {
                self.proved = self.proved.max(lower_bound);
                Ok(Some(Ending::Stopped { limit, lower_bound: self.proved }))
            }
            Halt::Overshoot { path, bound, actual } => {
                let mut replay = self.job.replay();
                replay.follow(engine, &path.states)?;
                let span = self.job.model.estimate.as_ref().map(|it| it.span).unwrap_or_default();
                Err(Error::Overshoot { span, moves: replay.moves(), estimate: bound, actual })
            }
            Halt::Failed(failure) => Err(Error::Search(failure)),
            Halt::Fault(_) => unreachable!("a fault has been recovered from"),
        }
    }
}
