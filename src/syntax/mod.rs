//! Text to syntax tree, and the formatter.

pub mod ast;

/// The deepest that blocks, types and expressions may nest, all counted together.
pub const MAX_DEPTH: usize = 100;
