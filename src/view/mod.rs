//! Positions for people to look at: in the terminal and as SVG. Knows nothing of searching, or of any language.

pub mod color;
pub mod gesture;
pub mod layout;
pub mod markup;
pub mod routing;
pub mod scene;
pub mod svg;
pub mod terminal;
#[cfg(test)]
mod tests;
pub mod tiers;
pub mod words;

pub use svg::Animation;
