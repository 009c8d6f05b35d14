//! Boards as people type and paste them, cut into cells. Every cell is a slice of the text, and so knows its place.

mod grid;
pub mod maze;

pub use grid::{BARS, Grid, hex_tile, is_blank, is_mark, is_rule, words};
