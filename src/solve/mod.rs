//! The planner: from a question to passes, an engine and an algorithm.
//!
//! Effort follows need. A level first gets a cheap compilation and a short plain search, and only one that outlasts
//! that pays for more analysis. Every switch is made on a count of work, so the answer never depends on the clock.

mod answer;
mod bound;
mod compiler;
mod count;
mod describe;
mod engine;
mod estimate;
pub(crate) mod informed;
pub(crate) mod ledger;
mod measured;
mod plan;
mod planner;
mod simplified;
#[cfg(test)]
mod tests;
#[cfg(feature = "disk")]
mod work_dir;

pub use answer::*;
pub use bound::{Bound, with_bound};
pub use compiler::Compiler;
pub use count::count;
pub use describe::describe;
pub use engine::Purpose;
pub use planner::optimum;
#[cfg(feature = "disk")]
pub use work_dir::{Subject, place};

use crate::level::{Error, Level};
use crate::passes::{Passes, Verdict};
use crate::plain::MetricId;
use crate::search::Settings;
use std::sync::Mutex;

/// How to go about a question.
#[derive(Clone, Debug)]
pub struct Options {
    pub metric: MetricId,
    pub algo: Algorithm,
    /// Above 1, a solution may cost up to this many times the least.
    pub weight: f64,
    /// Whether any solution will do. `algo` and `weight` then play no part.
    pub any: bool,
    pub passes: Passes,
    pub search: Settings,
    pub resume: plan::Resume,
    /// What became of the passes that rewrite the level before it is planned for.
    pub simplified: Vec<Verdict>,
}

impl Default for Options {
    fn default() -> Options {
        let (algo, passes, search, resume, simplified) = Default::default();
        Options { metric: MetricId(0), algo, weight: 1.0, any: false, passes, search, resume, simplified }
    }
}

/// The search algorithms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Algorithm {
    /// Whichever short trials show to suit the level
    #[default]
    Auto,
    /// Breadth-first search, or Dijkstra's algorithm where costs differ
    Bfs,
    /// A*
    #[cfg_attr(feature = "cli", value(name = "astar"))]
    AStar,
    /// Iterative deepening A*, which needs little memory
    Ida,
    /// A search from both ends
    Bidir,
    /// Dijkstra's algorithm, as in a textbook
    Dijkstra,
    /// Greedy best-first search, whose solution need not be the best
    Greedy,
    /// Depth-first search, whose solution need not be the best
    Dfs,
}

impl Algorithm {
    /// Whether there is only a textbook form of it, and none for the planner to run.
    pub(crate) fn is_only_textbook(self) -> bool {
        matches!(self, Algorithm::Dijkstra | Algorithm::Greedy | Algorithm::Dfs)
    }

    /// Its name for `--algo`, and its name in a sentence.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            Algorithm::Auto => ("auto", "the planner's choice"),
            Algorithm::Bfs => ("bfs", "breadth-first search"),
            Algorithm::AStar => ("astar", "A*"),
            Algorithm::Ida => ("ida", "IDA*"),
            Algorithm::Bidir => ("bidir", "bidirectional search"),
            Algorithm::Dijkstra => ("dijkstra", "Dijkstra's algorithm"),
            Algorithm::Greedy => ("greedy", "greedy search"),
            Algorithm::Dfs => ("dfs", "depth-first search"),
        }
    }
}

/// What the levels of one file can share.
#[derive(Default)]
pub struct Cache(Mutex<informed::Tables>);
