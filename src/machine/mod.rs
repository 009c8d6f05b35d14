//! Runs compiled puzzles. Each engine is a [`Machine`]; the layout of its states leaks nowhere else.

pub mod cpu;
pub mod general;
mod images;
mod moves;
pub mod rules;
pub mod tabulated;

pub use moves::{End, Moves, Run, Way};

use crate::passes::Verdict;
use crate::plain::{Label, State};
use crate::search::{Break, Budget, Space};
use crate::source::Problem;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Some bits of a state: the first, how many, how they are encoded, and the numbers that say what they hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field(pub u32, pub u32, pub String, pub Vec<u32>);

/// A compiled level without chance, in one metric: a [`Space`], and the packing of plain states into it.
///
/// Under `once per`, one edge of the space is a whole run, and every state that the run passes is a successor.
pub trait Machine: Space {
    /// Packs a reachable state. Interchangeable pieces, and images under any symmetry in use, give the same words.
    fn encode(&self, state: &State) -> Vec<u64>;

    /// The bit layout as data, which checkpoints store.
    fn fields(&self) -> Vec<Field>;

    /// The bit layout in words, for `puzl compile`. A checkpoint of format 1 is known by a hash of this text, so before
    /// it is reworded, today's wording must move to `solve/plan.rs`.
    fn layout(&self) -> String;

    /// The code, for `puzl compile`.
    fn ir(&self) -> String;
}

/// The machine that every level has. Only one that was made for a metric may be searched as a [`Space`].
pub trait GeneralCode: Machine + Send {
    /// A plain state that packs to these words. Like pieces may have swapped identities.
    fn decode(&self, words: &[u64]) -> State;

    /// One thread's way to list single moves. Given a budget, the work on a state that takes long ends with that.
    fn lister(&self, budget: Option<&Budget>) -> Box<dyn Lister>;

    /// The same, with a promise from the caller that every move can be undone at the same cost.
    fn reversible(&self) -> Arc<dyn GeneralCode>;

    /// The same, with one state for all its images under the symmetries that keep the goal, or else the start.
    fn merged(&self, keeps_goal: bool) -> Arc<dyn GeneralCode>;

    /// For how many positions one state may stand.
    fn images(&self) -> u64 {
        1
    }

    /// A quick way to name the move from a position to a packed state, if a path of this length is worth one.
    fn guide(&self, _steps: usize) -> Option<Guide<'_>> {
        None
    }

    /// Whether a state has outgrown a guessed capacity. Every run then faults, and the work must begin again on wider code.
    fn is_too_narrow(&self) -> bool;

    /// What became of its passes.
    fn verdicts(&self) -> Vec<Verdict>;

    /// What running it has shown about the rules.
    fn warnings(&self) -> Vec<Problem>;
}

/// Gives the label of a cheapest move from a position to a packed state.
pub type Guide<'a> = Box<dyn FnMut(&State, &[u64]) -> Option<Label> + 'a>;

/// Lists the single moves of packed states.
pub trait Lister: Send {
    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Break>;

    /// Replaces `out` with the legal moves, in a fixed order. Given a seed, each has one outcome, drawn by its odds.
    fn list(&mut self, state: &[u64], seed: Option<u64>, out: &mut Moves) -> Result<(), Break>;

    /// The name of a move of the last list, for the [decoded](GeneralCode::decode) state.
    fn label(&self, index: usize) -> Label;
}
