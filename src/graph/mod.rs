//! A level's states as a graph: exploring it, and writing it for other programs and for a browser.

mod advice;
mod builder;
mod edges;
mod explored;
mod explorer;
pub mod export;
mod network;
pub mod page;
mod part;
mod paths;
mod places;
mod sweep;
#[cfg(test)]
mod tests;
pub mod textbook;
mod values;

pub use advice::{Advice, GoalHints, MoveValue, Scope};
pub use explored::{Cut, EdgeId, Explored, Limits, NodeId};
pub use explorer::Explorer;
pub use network::{Edge, Network, Node, StateGraph};
pub use part::Selection;
pub use values::Values;
