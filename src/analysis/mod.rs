//! Answers a designer's questions about a level.

mod expects;
mod roaming;

pub use expects::{Measured, with_expects};
pub use roaming::{Roaming, roaming};
