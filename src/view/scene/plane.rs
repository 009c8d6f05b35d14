//! Where the cells of a board lie in the plane.

use crate::plain::{Board, Geometry, Offset};
use crate::view::layout::{self, Links};

/// The distance between the middles of two neighbouring cells of a grid.
pub const CELL: i32 = 60;

/// A place in the plane, with `y` downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    /// Where an offset on a grid leads from the origin.
    pub fn of(geometry: Geometry, offset: Offset) -> Point {
        match geometry {
            Geometry::Hex => Point { x: offset.x * CELL / 2, y: offset.y * 52 },
            _ => Point { x: offset.x * CELL, y: offset.y * CELL },
        }
    }

    pub fn distance(self, other: Point) -> f64 {
        f64::from(self.x - other.x).hypot(f64::from(self.y - other.y))
    }
}

/// The top left and bottom right of a grid, less any rows and columns of wall round it. A torus keeps them.
pub fn bounds(board: &Board) -> (Offset, Offset) {
    let whole = (Offset::default(), Offset { x: board.width as i32 - 1, y: board.height as i32 - 1 });
    let widen = |(first, last): (Offset, Offset), at: &Offset| {
        (Offset { x: first.x.min(at.x), y: first.y.min(at.y) }, Offset { x: last.x.max(at.x), y: last.y.max(at.y) })
    };
    if board.wrap || board.cells.is_empty() { whole } else { board.cells.iter().fold((whole.1, whole.0), widen) }
}

/// The middle of each cell. None is left of or above the origin.
pub fn centres(board: &Board) -> Vec<Point> {
    if board.geometry != Geometry::Graph {
        let (first, _) = bounds(board);
        let centre = |at: &Offset| Point::of(board.geometry, Offset { x: at.x - first.x, y: at.y - first.y });
        return board.cells.iter().map(centre).collect();
    }
    let pairs = board.cell_ids().flat_map(|from| board.neighbors(from).iter().map(move |to| (from.0, to.0)));
    let mut places = layout::flat(&Links::new(board.cells.len(), pairs));
    layout::spread(&mut places, 0.85);
    let least = |axis: usize| places.iter().map(|place| place[axis]).fold(f32::INFINITY, f32::min);
    let (left, top) = (least(0), least(1));
    let scaled = |length: f32| (length * 2.0 * CELL as f32).round() as i32;
    places.iter().map(|place| Point { x: scaled(place[0] - left), y: scaled(place[1] - top) }).collect()
}
