//! What the states and moves of a game of chance are worth with the best play.

use crate::plain::{Amount, Label};

#[derive(Default)]
pub struct Values {
    /// Whether they are chances of the goal, and not scores still to come.
    pub are_chances: bool,
    /// The whole game's.
    pub start: f64,
    /// For each node, its value and the move to make.
    pub nodes: Vec<(f64, Option<Label>)>,
    /// For each edge, the value of its move and whether that is the one to make.
    pub edges: Vec<(f64, bool)>,
}

impl Values {
    pub fn measure(&self) -> &'static str {
        if self.are_chances { "chance" } else { "score" }
    }
}

/// A probability or a value to about four digits, with no zeros at its end.
pub fn brief(number: f64) -> String {
    match number {
        0.0 => "0".into(),
        ..1e-4 | 1e12.. => Amount::Real(number).to_text(4),
        ..10.0 => ((number * 1e4).round() / 1e4).to_string(),
        _ => ((number * 1e2).round() / 1e2).to_string(),
    }
}
