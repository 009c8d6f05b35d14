//! Admissible heuristics, dead ends and invariants that are derived from a [`Task`].
//!
//! Each rests on a property that is checked on the task's rules. Which of them to use, and when, is for the planner.

mod assignment;
pub mod box_pushing;
mod cells;
pub mod counting;
pub mod generator;
pub mod goal;
mod invariant;
pub mod matching;
pub mod normal;
pub mod patterns;
pub mod permutation;
mod pruning;
pub mod reversal;
pub mod sliding_tile;
pub mod slots;
pub mod space;
pub mod surplus;
mod sweep;
#[cfg(test)]
mod tests;
pub mod tokens;
pub mod view;
mod with_heuristic;

pub use with_heuristic::{Evaluator, Heuristic, Max, Unpacked, WithHeuristic};

use crate::task::Task;
use normal::NormalTask;
use tokens::Tokens;

/// Says why no goal can be reached, if an invariant proves it without a search.
pub fn refute(task: &Task) -> Option<String> {
    let normal = NormalTask::new(task);
    invariant::refute(&normal, &Tokens::find(&normal)).or_else(|| permutation::refute(&normal))
}
