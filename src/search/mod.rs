//! Searches over any [`Space`]. Knows nothing of the language.

mod space;

pub use space::*;
