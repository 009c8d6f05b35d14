//! Positions for people to look at: as a map's rows, in the terminal and as SVG. Knows nothing of searching.

pub mod color;
pub mod markup;
mod picture;
pub mod scene;
pub mod svg;
pub mod terminal;

pub use picture::{Symbols, rows};
pub use svg::animation;

use crate::model::{Model, State};
use scene::Stage;
use terminal::Colors;

/// A position's board for the terminal, as lines that each end in a newline.
pub fn text(model: &Model, state: &State, color: bool) -> String {
    let colors = Colors::of_terminal(color);
    terminal::draw(&Stage::new(model), state, colors).canvas.to_text(colors)
}

/// A position's board as an SVG file.
pub fn svg(model: &Model, state: &State) -> String {
    svg::Sheet::new(Stage::new(model)).picture(state)
}
