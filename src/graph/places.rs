//! The places that states have of their own, where a puzzle is one thing that moves about a board.

use super::{Explored, NodeId};
use crate::view::layout::Place;
use crate::view::scene::{self, CELL};

/// Each node at the cell of its only piece or tile, if no two share one.
pub fn on_board(explored: &Explored, nodes: impl Iterator<Item = NodeId>) -> Option<Vec<Place>> {
    let stage = explored.level.stage();
    let mut is_taken = vec![false; stage.centres.len()];
    let place = |node| match &stage.actors(&explored.state(node))[..] {
        &[scene::Sprite { place: scene::Place::Cell(cell), .. }]
            if !std::mem::replace(&mut is_taken[cell.index()], true) =>
        {
            let centre = stage.centres[cell.index()];
            Some([centre.x, centre.y, 0].map(|along| along as f32 / CELL as f32))
        }
        _ => None,
    };
    nodes.map(place).collect()
}
