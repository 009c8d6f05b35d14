//! The cells of a level and the links between them.

use super::{CellId, Offset};

/// The shape of the grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Geometry {
    #[default]
    Square,
    Square8,
    Hex,
    Graph,
}

/// The cells of a level. A puzzle with no map has none.
#[derive(Clone, Debug, Default)]
pub struct Board {
    pub geometry: Geometry,
    pub wrap: bool,
    pub width: usize,
    pub height: usize,
    /// Where each cell is, from the top left. On a graph, cell `i` is at `(i, 0)`.
    pub cells: Vec<Offset>,
    /// The names of a graph's cells; empty on a grid.
    pub names: Vec<String>,
    /// The cell at `y * width + x`, or `None` for a wall.
    grid: Vec<Option<CellId>>,
    /// The next cell, at `cell * directions + direction`; `None` past a wall, a thin wall or the edge.
    next: Vec<Option<CellId>>,
    /// Where each cell's links lead, ascending.
    links: Vec<Vec<CellId>>,
}
