//! What the planner gives back.

use crate::level::Line;
use crate::passes::Verdict;
use crate::search::Limit;
use crate::source::Problem;

/// The result of a search for a goal.
#[derive(Clone, Debug)]
pub struct Answer {
    pub ending: Ending,
    /// The algorithm and the bound of the search that gave the ending, in words.
    pub method: String,
    /// How many states that search expanded. Trials that went before it do not count.
    pub expanded: u64,
    pub warnings: Vec<Problem>,
}

/// The three ways in which a search ends.
#[derive(Clone, Debug)]
pub enum Ending {
    Solved(Box<Solution>),
    /// With the proof, in words.
    Unsolvable(String),
    Stopped {
        limit: Limit,
        lower_bound: u64,
    },
}

/// Moves that reach a goal, as replayed on the reference interpreter.
#[derive(Clone, Debug)]
pub struct Solution {
    pub line: Line,
    pub cost: u64,
    /// It is proved that no solution costs less.
    pub lower_bound: u64,
    /// Whether only the author's `estimate` says that the solution is as cheap as was asked for.
    pub rests_on_estimate: bool,
}

impl Solution {
    pub fn is_optimal(&self) -> bool {
        self.cost == self.lower_bound
    }
}

/// The size of a space.
#[derive(Clone, Debug)]
pub struct Count {
    /// Each least cost that occurs, in rising order, with how many states have it.
    pub depths: Vec<(u64, u64)>,
    /// What ended the count early. The depths are then those that were finished.
    pub limit: Option<Limit>,
    pub warnings: Vec<Problem>,
}

/// What the compiler makes of a level.
#[derive(Clone, Debug)]
pub struct Description {
    pub layout: String,
    pub ir: String,
    pub verdicts: Vec<Verdict>,
}
