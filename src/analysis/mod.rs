//! Answers a designer's questions about a level.

mod changes;
mod expects;
mod roaming;

pub use changes::changes;
pub use expects::{Measured, with_expects};
pub use roaming::{Roaming, roaming};
