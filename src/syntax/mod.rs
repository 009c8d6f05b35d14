//! Text to syntax tree, and the formatter.
