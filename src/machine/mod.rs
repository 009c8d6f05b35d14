//! Runs compiled puzzles. Each engine is a [`Machine`]; the layout of its states leaks nowhere else.

pub mod cpu;
pub mod general;
pub mod rules;
pub mod tabulated;

use crate::model::State;
use crate::search::Space;

/// A compiled level without chance, in one metric: a [`Space`], and the packing of plain states into it.
///
/// Under `once per`, one edge of the space is a whole run, and every state that the run passes is a successor.
pub trait Machine: Space {
    /// Packs a reachable state. Interchangeable pieces, and images under any symmetry in use, give the same words.
    fn encode(&self, state: &State) -> Vec<u64>;

    /// The bit layout, for `puzl compile`.
    fn layout(&self) -> String;

    /// The code, for `puzl compile`.
    fn ir(&self) -> String;
}
