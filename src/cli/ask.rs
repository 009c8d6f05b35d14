//! Puts questions to the solvers as the flags say, and words what stops them.

use super::flags::{Aim, Algo};
use super::player::stop_failure;
use super::{Exit, Failure, Level, Puzzle, Shared};
use crate::chance::{self, Context, Exact, Objective};
use crate::graph::Stopped;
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

    fn context<'a>(&self, model: &'a Model, settings: &'a Settings) -> Context<'a> {
        Context { model, passes: self.passes(), budget: &settings.budget, threads: settings.threads }
    }
}

/// Counts a level's states by depth. With a limit, they are the depths that were finished.
pub fn count(
    puzzle: &Puzzle,
    level: &Level,
    flags: &Shared,
    settings: Settings,
) -> Result<(Depths, Option<Limit>), Failure> {
    if level.model.has_chance {
        refuse_disk(&settings)?;
        let count = chance::count(&flags.context(&level.model, &settings))
            .map_err(|stop| stop_failure(puzzle, &level.model, stop))?;
        return Ok(((0..).zip(count.depths).collect(), None));
    }
    let count = solve::count(&level.model, &flags.options(level.metric, settings))
        .map_err(|error| puzzle.solve_failure(&error))?;
    puzzle.warn(count.warnings);
    Ok((count.depths, count.limit))
}

/// The best chance of the goal, or the best score.
pub fn value(
    puzzle: &Puzzle,
    model: &Model,
    objective: Objective,
    flags: &Shared,
    settings: &Settings,
) -> Result<Exact, Failure> {
    refuse_disk(settings)?;
    chance::value(&flags.context(model, settings), objective).map_err(|stop| stop_failure(puzzle, model, stop))
}

fn refuse_disk(settings: &Settings) -> Result<(), Failure> {
    match settings.work {
        Some(_) => Err(Failure::new("chance and scores are worked out in memory, not on disk or on a cluster")),
        None => Ok(()),
    }
}

/// A limit in words, with the way round it if there is one.
pub fn advice(limit: Limit, is_on_disk: bool) -> String {
    let more = if limit == Limit::Memory && !is_on_disk { "; --work-dir DIR lets it use the disk" } else { "" };
    format!("{}{more}", super::status::describe_limit(limit))
}

impl Puzzle {
    pub fn solve_failure(&self, error: &solve::Error) -> Failure {
        self.failure(error.problem()).with_exit(if error.is_transient() { Exit::Limit } else { Exit::BadInput })
    }

    pub fn graph_failure(&self, stopped: Stopped) -> Failure {
        match stopped {
            Stopped::Limit(limit) => Failure::limit(limit),
            Stopped::Error { error, moves } => self.run_failure(&error, &moves),
            Stopped::CostOverflow => Failure::new("the cost of a path does not fit in 64 bits"),
        }
    }

    /// Compiled code knows that it met a `repeat` that never ends, but not which.
    pub fn warn_of_endless_repeat(&self) {
        let warning = Problem::warning("a `repeat` can go round for ever");
        self.warn(vec![warning.with_help("a move that would never end counts as illegal")]);
    }
}
