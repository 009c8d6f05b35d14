//! IDA* (Korf, 1985) for sliding-tile puzzles. Moves are made in place, and the heuristic is updated incrementally.

use super::tables::{Tables, View};
use super::{Board, cells_of};
use crate::search::{Budget, Gate, Limit, prefetch};

/// After a pause it begins its round again, so that its tables can grow meanwhile.
pub struct IdaStar<'a> {
    board: &'a Board,
    tiles: Vec<u8>,
    /// No solution has fewer moves.
    pub threshold: u64,
    /// How many states the latest run expanded.
    pub expanded: u64,
}

impl<'a> IdaStar<'a> {
    pub fn new(board: &'a Board, tiles: Vec<u8>) -> IdaStar<'a> {
        IdaStar { board, tiles, threshold: 0, expanded: 0 }
    }

    /// The cells that the hole passes in a shortest solution, or `None` if there is none. The choice among solutions
    /// does not depend on the tables.
    pub fn run(&mut self, tables: &Tables, budget: &Budget, gate: &mut Gate) -> Result<Option<Vec<u8>>, Limit> {
        self.expanded = 0;
        let Some(bound) = tables.bound(&self.tiles) else { return Ok(None) };
        self.threshold = self.threshold.max(bound);
        match &tables.views[..] {
            [plain, mirror] => self.rounds(tables, [plain.clone(), mirror.clone()], budget, gate),
            views => self.rounds(tables, [views[0].clone()], budget, gate),
        }
    }

    fn rounds<const VIEWS: usize>(
        &mut self,
        tables: &Tables,
        views: [View; VIEWS],
        budget: &Budget,
        gate: &mut Gate,
    ) -> Result<Option<Vec<u8>>, Limit> {
        let (mut tiles, mut positions, mut sums) = ([0; 64], [[0; 64]; VIEWS], [0; VIEWS]);
        tiles[..self.tiles.len()].copy_from_slice(&self.tiles);
        for (at, view) in views.iter().enumerate() {
            for (table, position) in tables.positions(view, &self.tiles).into_iter().enumerate() {
                positions[at][table] = position;
                sums[at] += i32::from(tables.entries[position as usize]);
            }
        }
        let hole = self.tiles.iter().position(|&tile| usize::from(tile) == self.board.home).unwrap_or(0);
        let mut round = Round {
            neighbours: std::array::from_fn(|cell| self.board.neighbours.get(cell).copied().unwrap_or(0)),
            entries: &tables.entries,
            views,
            tiles,
            positions,
            trail: Vec::new(),
            excess: 0,
            expanded: 0,
            budget,
            gate,
        };
        loop {
            budget.progress.set(round.expanded, self.threshold);
            round.excess = i32::MAX;
            let end = round.visit(hole, 0, sums, self.threshold as i32);
            self.expanded = round.expanded;
            match end {
                Err(End::Solved) => {
                    return Ok(Some([hole as u8].into_iter().chain(round.trail.into_iter().rev()).collect()));
                }
                Err(End::Stopped(limit)) => return Err(limit),
                Ok(()) if round.excess == i32::MAX => return Ok(None),
                Ok(()) => self.threshold += round.excess as u64,
            }
        }
    }
}

struct Round<'a, const VIEWS: usize> {
    neighbours: [u64; 64],
    entries: &'a [u8],
    views: [View; VIEWS],
    tiles: [u8; 64],
    /// For each view, the index of the current state's entry in each table.
    positions: [[u32; 64]; VIEWS],
    /// The hole's cells, last first, filled on the way out from a goal.
    trail: Vec<u8>,
    /// The least amount by which a pruned state exceeded the threshold. The next round raises the threshold by this.
    excess: i32,
    expanded: u64,
    budget: &'a Budget,
    gate: &'a mut Gate,
}

#[derive(Clone, Copy)]
enum End {
    Solved,
    Stopped(Limit),
}

impl<const VIEWS: usize> Round<'_, VIEWS> {
    /// `back` is the cell that the hole came from, as a set, and `left` is how many moves may still be made.
    fn visit(&mut self, hole: usize, back: u64, sums: [i32; VIEWS], left: i32) -> Result<(), End> {
        if sums[0] == 0 {
            return Err(End::Solved);
        }
        self.expanded += 1;
        if self.expanded.is_multiple_of(1 << 12) {
            self.poll().map_err(End::Stopped)?;
        }
        let sources = self.neighbours[hole % 64] & !back;
        // The tables are larger than the cache, so let the misses of all the moves overlap.
        for from in cells_of(sources) {
            self.shifts(from, hole).iter().for_each(|shift| prefetch(self.entries, shift.new as usize));
        }
        for from in cells_of(sources) {
            let shifts = self.shifts(from, hole);
            let entry = |at: u32| i32::from(self.entries[at as usize]);
            let sums: [i32; VIEWS] = std::array::from_fn(|at| sums[at] - entry(shifts[at].old) + entry(shifts[at].new));
            let excess = sums.into_iter().fold(0, i32::max) + 1 - left;
            if excess > 0 {
                self.excess = self.excess.min(excess);
                continue;
            }
            self.tiles[hole % 64] = self.tiles[from % 64];
            (0..VIEWS).for_each(|at| self.positions[at][shifts[at].table] = shifts[at].new);
            self.visit(from, 1 << hole, sums, left - 1).inspect_err(|_| self.trail.push(from as u8))?;
            (0..VIEWS).for_each(|at| self.positions[at][shifts[at].table] = shifts[at].old);
            self.tiles[from % 64] = self.tiles[hole % 64];
        }
        Ok(())
    }

    #[inline(always)]
    fn shifts(&self, from: usize, to: usize) -> [Shift; VIEWS] {
        std::array::from_fn(|at| {
            let view = &self.views[at];
            let (table, worth) = view.tiles[usize::from(self.tiles[from % 64]) % 64];
            let table = usize::from(table) % 64;
            let old = self.positions[at][table];
            Shift {
                table,
                old,
                new: old + worth * u32::from(view.digits[to % 64]) - worth * u32::from(view.digits[from % 64]),
            }
        })
    }

    #[cold]
    fn poll(&mut self) -> Result<(), Limit> {
        self.budget.progress.add_states(1 << 12);
        self.budget.check()?;
        self.gate.pass(self.budget, self.expanded, 0, 0)
    }
}

/// How a move changes the index into one table.
#[derive(Clone, Copy)]
struct Shift {
    table: usize,
    old: u32,
    new: u32,
}
