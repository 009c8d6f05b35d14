//! The places that states have of their own, where a puzzle is one thing that moves about a board.

use super::{Explored, NodeId};
use crate::plain::CellId;
use crate::view::layout::{Place, centred};
use crate::view::scene::{self, CELL, Point, Sprite};

/// For each node, the cell of its only piece or tile, if no two share one.
pub fn cells(explored: &Explored, nodes: impl Iterator<Item = NodeId>) -> Option<Vec<CellId>> {
    let stage = explored.level.stage();
    let mut is_taken = vec![false; stage.centres.len()];
    let cell = |node| {
        let [Sprite { place: scene::Place::Cell(cell), .. }] = stage.actors(&explored.state(node))[..] else {
            return None;
        };
        (!std::mem::replace(&mut is_taken[cell.index()], true)).then_some(cell)
    };
    nodes.map(cell).collect()
}

/// Where those cells are, with their middle at the origin.
pub fn on_board(explored: &Explored, nodes: impl Iterator<Item = NodeId>) -> Option<Vec<Place>> {
    let (cells, centres) = (cells(explored, nodes)?, explored.level.stage().centres);
    let place = |at: Point| [at.x as f32 / CELL as f32, at.y as f32 / CELL as f32, 0.0];
    Some(centred(cells.iter().map(|cell| place(centres[cell.index()])).collect()))
}
