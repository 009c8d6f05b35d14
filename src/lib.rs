//! A language for puzzles, its compiler, and an optimal solver.

mod analysis;
mod bundled;
mod chance;
mod check;
#[doc(hidden)]
pub mod cli;
mod compile;
mod formats;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod graph;
mod heuristic;
mod library;
mod lsp;
mod machine;
mod model;
mod passes;
mod reference;
pub mod search;
mod solve;
mod source;
mod syntax;
mod task;
#[cfg(test)]
mod testing;
mod view;

pub use library::*;
