//! Puts questions to the solvers as the flags say, and words what stops them.

use super::flags::{Aim, Algo};
use super::{Exit, Failure, Level, Puzzle, Shared};
use crate::model::{MetricId, Model};
use crate::search::{Limit, Settings};
use crate::solve::{self, Options};
use crate::source::Problem;

/// Each least cost from the start, with how many states have it.
pub type Depths = Vec<(u64, u64)>;

impl Shared {
    pub fn options(&self, metric: Option<MetricId>, search: Settings) -> Options {
        let algo = match self.algo {
            Algo::Auto => solve::Algo::Auto,
            Algo::Bfs => solve::Algo::Bfs,
            Algo::Astar => solve::Algo::AStar,
            Algo::Ida => solve::Algo::Ida,
            Algo::Bidir => solve::Algo::Bidir,
        };
        Options {
            metric: metric.unwrap_or(MetricId(0)),
            algo,
            weight: self.weight.unwrap_or(1.0),
            passes: self.passes(),
            search,
        }
    }

    /// What `--for` asks for, if it is given.
    pub fn objective(&self) -> Option<Objective> {
        self.aim.map(|aim| if aim == Aim::Goal { Objective::Goal } else { Objective::Score })
    }
}

/// Counts a level's states by depth. With a limit, they are the depths that were finished.
pub fn count(
    puzzle: &Puzzle,
    level: &Level,
    flags: &Shared,
    settings: Settings,
) -> Result<(Depths, Option<Limit>), Failure> {
    let count = solve::count(&level.model, &flags.options(level.metric, settings))
        .map_err(|error| puzzle.solve_failure(&error))?;
    puzzle.warn(count.warnings);
    Ok((count.depths, count.limit))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Objective {
    Goal,
    Score,
}
impl Objective {
    pub fn default_for(_: &Model) -> Objective {
        Objective::Goal
    }
    pub fn to_play(_: &Model) -> Objective {
        Objective::Goal
    }
}
pub struct Exact {
    pub value: f64,
    pub moves: Option<Vec<crate::model::Label>>,
    pub states: u64,
}
pub fn value(_: &Puzzle, _: &Model, _: Objective, _: &Shared, _: &Settings) -> Result<Exact, Failure> {
    Err(Failure::new("chance and scores are not solved yet"))
}

impl Puzzle {
    pub fn solve_failure(&self, error: &solve::Error) -> Failure {
        self.failure(error.problem()).with_exit(if error.is_transient() { Exit::Limit } else { Exit::BadInput })
    }

    /// Compiled code knows that it met a `repeat` that never ends, but not which.
    pub fn warn_of_endless_repeat(&self) {
        let warning = Problem::warning("a `repeat` can go round for ever");
        self.warn(vec![warning.with_help("a move that would never end counts as illegal")]);
    }
}
