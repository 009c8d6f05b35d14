//! The cells of a level and the links between them.

use super::{CellId, DirId, Offset};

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
    /// The columns of each floor, lowest first. Empty unless the map has floors.
    pub floors: Vec<std::ops::Range<i32>>,
    /// The cell at `y * width + x`, or `None` for a wall.
    grid: Vec<Option<CellId>>,
    /// The next cell, at `cell * directions + direction`; `None` past a wall, a thin wall or the edge.
    next: Vec<Option<CellId>>,
    /// Where each cell's links lead, ascending.
    links: Vec<Vec<CellId>>,
}

/// A direction's name, and one step along it.
type Direction = (&'static str, Offset);

const fn direction(name: &'static str, x: i32, y: i32) -> Direction {
    (name, Offset { x, y })
}

impl Geometry {
    /// The directions, clockwise. A [`DirId`] indexes this.
    pub fn directions(self) -> &'static [Direction] {
        const SQUARE: &[Direction] =
            &[direction("up", 0, -1), direction("right", 1, 0), direction("down", 0, 1), direction("left", -1, 0)];
        const SQUARE8: &[Direction] = &[
            direction("up", 0, -1),
            direction("up_right", 1, -1),
            direction("right", 1, 0),
            direction("down_right", 1, 1),
            direction("down", 0, 1),
            direction("down_left", -1, 1),
            direction("left", -1, 0),
            direction("up_left", -1, -1),
        ];
        const HEX: &[Direction] = &[
            direction("up_right", 1, -1),
            direction("right", 2, 0),
            direction("down_right", 1, 1),
            direction("down_left", -1, 1),
            direction("left", -2, 0),
            direction("up_left", -1, -1),
        ];
        match self {
            Geometry::Square => SQUARE,
            Geometry::Square8 => SQUARE8,
            Geometry::Hex => HEX,
            Geometry::Graph => &[],
        }
    }
}

impl Board {
    /// A grid with a cell wherever `is_cell(x, y)` holds. On a hex board it must hold in every other column at most.
    pub fn grid(
        geometry: Geometry,
        wrap: bool,
        width: usize,
        height: usize,
        is_cell: impl Fn(usize, usize) -> bool,
    ) -> Board {
        let mut board = Board { geometry, wrap, width, height, ..Board::default() };
        for y in 0..height {
            for x in 0..width {
                let cell = is_cell(x, y).then_some(CellId(board.cells.len() as u32));
                board.cells.extend(cell.map(|_| Offset { x: x as i32, y: y as i32 }));
                board.grid.push(cell);
            }
        }
        let steps = |cell| geometry.directions().iter().map(move |&(_, by)| (cell, by));
        board.next = board.cell_ids().flat_map(steps).map(|(cell, by)| board.leap(cell, by)).collect();
        board.links = board.cell_ids().map(|cell| board.steps_from(cell)).collect();
        board
    }

    /// Named cells with one-way links between them. A two-way link is given as two.
    pub fn graph(names: Vec<String>, links: &[(CellId, CellId)]) -> Board {
        let count = names.len();
        let mut targets = vec![Vec::new(); count];
        for &(from, to) in links {
            targets[from.index()].push(to);
        }
        Board {
            geometry: Geometry::Graph,
            wrap: false,
            width: count,
            height: 1,
            cells: (0..count as i32).map(|x| Offset { x, y: 0 }).collect(),
            names,
            floors: Vec::new(),
            grid: (0..count as u32).map(|i| Some(CellId(i))).collect(),
            next: Vec::new(),
            links: targets.into_iter().map(ascending).collect(),
        }
    }

    /// Puts a thin wall on one side of a cell. It stops steps both ways.
    pub fn add_thin_wall(&mut self, cell: CellId, dir: DirId) {
        let Some(beyond) = self.next(cell, dir) else { return };
        for (cell, dir) in [(cell, dir), (beyond, self.opposite(dir))] {
            let slot = cell.index() * self.dir_count() + dir.index();
            self.next[slot] = None;
            self.links[cell.index()] = self.steps_from(cell);
        }
    }

    /// Whether a thin wall stands between a cell and the next one.
    pub fn has_thin_wall(&self, cell: CellId, dir: DirId) -> bool {
        self.next(cell, dir).is_none() && self.leap(cell, self.dir_offset(dir)).is_some()
    }

    fn steps_from(&self, cell: CellId) -> Vec<CellId> {
        ascending(self.dirs().filter_map(|dir| self.next(cell, dir)).collect())
    }

    /// Every cell, in order.
    pub fn cell_ids(&self) -> impl DoubleEndedIterator<Item = CellId> + ExactSizeIterator + use<> {
        (0..self.cells.len() as u32).map(CellId)
    }

    /// Where a cell is.
    #[inline]
    pub fn position(&self, cell: CellId) -> Offset {
        self.cells[cell.index()]
    }

    /// The cell at a position, without wrapping.
    #[inline]
    pub fn cell_at(&self, at: Offset) -> Option<CellId> {
        let (x, y) = (usize::try_from(at.x).ok()?, usize::try_from(at.y).ok()?);
        if x < self.width && y < self.height { self.grid[y * self.width + x] } else { None }
    }

    /// The floor that a column is part of.
    pub fn floor_at(&self, x: i32) -> Option<usize> {
        self.floors.iter().position(|floor| floor.contains(&x))
    }

    /// Whether a column lies between two floors.
    pub fn is_gap(&self, x: i32) -> bool {
        !self.floors.is_empty() && self.floor_at(x).is_none()
    }

    /// A graph's cell with this name.
    pub fn cell_named(&self, name: &str) -> Option<CellId> {
        self.names.iter().position(|known| known == name).map(|i| CellId(i as u32))
    }

    /// One step from a cell, unless a wall, a thin wall or the edge is in the way.
    #[inline]
    pub fn next(&self, cell: CellId, dir: DirId) -> Option<CellId> {
        self.next[cell.index() * self.dir_count() + dir.index()]
    }

    /// Where a cell's links lead, ascending.
    #[inline]
    pub fn neighbors(&self, cell: CellId) -> &[CellId] {
        &self.links[cell.index()]
    }

    /// The cell at an offset from another, over anything between them. It wraps on a torus.
    pub fn leap(&self, cell: CellId, by: Offset) -> Option<CellId> {
        let from = self.position(cell);
        let along = |from: i32, by: i32, size: usize| {
            let to = i64::from(from) + i64::from(by);
            i32::try_from(if self.wrap { to.rem_euclid(size as i64) } else { to }).ok()
        };
        self.cell_at(Offset { x: along(from.x, by.x, self.width)?, y: along(from.y, by.y, self.height)? })
    }

    /// The cells beyond `cell`, up to a wall or back round to `cell`.
    pub fn ray(&self, cell: CellId, dir: DirId) -> impl Iterator<Item = CellId> + '_ {
        std::iter::successors(self.next(cell, dir), move |&at| self.next(at, dir)).take_while(move |&at| at != cell)
    }

    /// All cells, furthest along `dir` first, ties in reading order.
    pub fn toward(&self, dir: DirId) -> Vec<CellId> {
        let by = self.dir_offset(dir);
        // Hex rows are sqrt(3) columns apart, so their term in a dot product weighs 3.
        let row_weight = if self.geometry == Geometry::Hex { 3 } else { 1 };
        let mut cells: Vec<CellId> = self.cell_ids().collect();
        tiny_sort::stable::sort_by_key(&mut cells, |&cell| {
            let at = self.position(cell);
            -(i64::from(at.x) * i64::from(by.x) + row_weight * i64::from(at.y) * i64::from(by.y))
        });
        cells
    }

    /// `from`, and the cells that links lead to from there through cells that are `within`. Ascending.
    pub fn reach(&self, from: CellId, within: impl Fn(CellId) -> bool) -> Vec<CellId> {
        let mut seen = vec![false; self.cells.len()];
        seen[from.index()] = true;
        let mut open = vec![from];
        while let Some(cell) = open.pop() {
            for &next in self.neighbors(cell) {
                if !seen[next.index()] && within(next) {
                    seen[next.index()] = true;
                    open.push(next);
                }
            }
        }
        self.cell_ids().filter(|cell| seen[cell.index()]).collect()
    }

    #[inline]
    pub fn dir_count(&self) -> usize {
        self.geometry.directions().len()
    }

    /// Every direction, clockwise.
    pub fn dirs(&self) -> impl DoubleEndedIterator<Item = DirId> + ExactSizeIterator + use<> {
        (0..self.dir_count() as u32).map(DirId)
    }

    pub fn dir_name(&self, dir: DirId) -> &'static str {
        self.geometry.directions()[dir.index()].0
    }

    pub fn dir_named(&self, name: &str) -> Option<DirId> {
        self.dirs().find(|&dir| self.dir_name(dir) == name)
    }

    /// One step along a direction.
    pub fn dir_offset(&self, dir: DirId) -> Offset {
        self.geometry.directions()[dir.index()].1
    }

    pub fn cw(&self, dir: DirId) -> DirId {
        self.turn(dir, 1)
    }

    pub fn ccw(&self, dir: DirId) -> DirId {
        self.turn(dir, self.dir_count() - 1)
    }

    pub fn opposite(&self, dir: DirId) -> DirId {
        self.turn(dir, self.dir_count() / 2)
    }

    fn turn(&self, dir: DirId, by: usize) -> DirId {
        DirId(((dir.index() + by) % self.dir_count()) as u32)
    }
}

fn ascending(mut cells: Vec<CellId>) -> Vec<CellId> {
    cells.sort_unstable();
    cells.dedup();
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thin_wall_on_the_seam_stops_steps_both_ways_but_not_leaps() {
        let mut board = Board::grid(Geometry::Square, true, 3, 1, |_, _| true);
        let (left, right) = (board.dir_named("left").unwrap(), board.dir_named("right").unwrap());
        assert_eq!(board.ray(CellId(1), right).collect::<Vec<_>>(), [CellId(2), CellId(0)]);
        board.add_thin_wall(CellId(0), left);
        assert_eq!((board.next(CellId(0), left), board.next(CellId(2), right)), (None, None));
        assert_eq!(board.leap(CellId(0), board.dir_offset(left)), Some(CellId(2)));
        assert!(board.has_thin_wall(CellId(2), right) && !board.has_thin_wall(CellId(2), left));
        assert!(!board.neighbors(CellId(0)).contains(&CellId(2)));
    }

    #[test]
    fn opposite_directions_have_opposite_offsets() {
        for geometry in [Geometry::Square, Geometry::Square8, Geometry::Hex] {
            let board = Board { geometry, ..Board::default() };
            for dir in board.dirs() {
                let (there, back) = (board.dir_offset(dir), board.dir_offset(board.opposite(dir)));
                assert_eq!((there.x, there.y), (-back.x, -back.y));
                assert_eq!(board.ccw(board.cw(dir)), dir);
            }
        }
    }

    #[test]
    fn reach_follows_links_forwards() {
        let names = ["a", "b", "c"].map(String::from).to_vec();
        let board = Board::graph(names, &[(CellId(0), CellId(1)), (CellId(1), CellId(2))]);
        assert_eq!(board.reach(CellId(1), |_| true), [CellId(1), CellId(2)]);
    }
}
