//! The automorphisms of a board: the rotations and reflections, from its dihedral group, that map its cells onto
//! themselves. Each is only a candidate for a symmetry of the puzzle, which an engine must prove on its own rules.

use super::{Board, CellId, DirId, Geometry, Offset, Value};

/// One rotation or reflection of a board.
#[derive(Clone, Debug)]
pub struct Automorphism {
    /// Whether it first swaps left and right.
    pub mirrored: bool,
    /// How many quarter turns clockwise it then makes, or sixths of a turn on a hex board.
    pub turns: usize,
    /// Where each cell goes.
    pub cells: Vec<CellId>,
    /// Twice its matrix, row by row. A hex board's cells sit in every other column, so its turns have halves.
    matrix: [i32; 4],
}

impl Automorphism {
    /// The image of an offset.
    pub fn offset(&self, by: Offset) -> Offset {
        let [a, b, c, d] = self.matrix;
        Offset { x: (a * by.x + b * by.y) / 2, y: (c * by.x + d * by.y) / 2 }
    }

    pub fn dir(&self, board: &Board, dir: DirId) -> DirId {
        board.dirs().find(|&it| board.dir_offset(it) == self.offset(board.dir_offset(dir))).unwrap_or(dir)
    }

    /// The image of a cell, a direction or an offset. Any other value is its own.
    pub fn scalar(&self, board: &Board, value: &Value) -> Value {
        match *value {
            Value::Cell(cell) => self.cells[cell.index()].into(),
            Value::Dir(dir) => self.dir(board, dir).into(),
            Value::Offset(by) => self.offset(by).into(),
            _ => value.clone(),
        }
    }
}

impl Board {
    /// The rotations, from the identity on, and then the reflections. A graph counts as a row of its cells.
    pub fn automorphisms(&self) -> impl Iterator<Item = Automorphism> {
        let (count, [p, q, r, s]) =
            if self.geometry == Geometry::Hex { (6, [1, -3, 1, 1]) } else { (4, [0, -2, 2, 0]) };
        let turn =
            move |[a, b, c, d]: [i32; 4]| [p * a + q * c, p * b + q * d, r * a + s * c, r * b + s * d].map(|n| n / 2);
        let all = [false, true].into_iter().flat_map(move |mirrored| (0..count).map(move |turns| (mirrored, turns)));
        all.filter_map(move |(mirrored, turns)| {
            let matrix = (0..turns).fold([if mirrored { -2 } else { 2 }, 0, 0, 2], |matrix, _| turn(matrix));
            let (map, first) = (Automorphism { mirrored, turns, cells: Vec::new(), matrix }, *self.cells.first()?);
            let images = || self.cells.iter().map(|at| map.offset(Offset { y: at.y - first.y, x: at.x - first.x }));
            let least = images().min()?;
            let cell = |at: Offset| self.cell_at(Offset { y: at.y - least.y + first.y, x: at.x - least.x + first.x });
            Some(Automorphism { cells: images().map(cell).collect::<Option<_>>()?, ..map })
        })
    }
}

/// The group that another group and one more element generate, unless it has over `most` elements. The identity is
/// first in both, and `then` is the product.
pub fn extend_group<T: Clone + PartialEq>(
    group: &[T],
    element: &T,
    most: usize,
    then: fn(&T, &T) -> T,
) -> Option<Vec<T>> {
    let (mut all, mut done) = (group.to_vec(), 0);
    while done < all.len() && all.len() <= most {
        for factor in group[1..].iter().chain([element]) {
            let product = then(&all[done], factor);
            if !all.contains(&product) {
                all.push(product);
            }
        }
        done += 1;
    }
    (all.len() <= most).then_some(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_outline_has_its_group_and_steps_follow_the_cells() {
        let hexagon = |x: usize, y: usize| (x + y) % 2 == 1 && (y == 1 || (1..4).contains(&x));
        for (board, count) in [
            (Board::grid(Geometry::Square, false, 3, 3, |_, _| true), 8),
            (Board::grid(Geometry::Square8, false, 3, 2, |_, _| true), 4),
            (Board::grid(Geometry::Square, false, 3, 2, |x, y| x == 0 || y == 0), 1),
            (Board::grid(Geometry::Hex, false, 5, 3, hexagon), 12),
        ] {
            assert_eq!(board.automorphisms().count(), count);
            for map in board.automorphisms() {
                for (cell, dir) in board.cell_ids().flat_map(|cell| board.dirs().map(move |dir| (cell, dir))) {
                    let image = board.leap(map.cells[cell.index()], map.offset(board.dir_offset(dir)));
                    assert_eq!(image, board.next(cell, dir).map(|next| map.cells[next.index()]));
                }
            }
        }
    }
}
