//! What a network does differently in a *growing game*: one where chance adds small values, moves merge them into larger
//! ones, and every merge scores. The longer such a game lasts, the more it scores.
//!
//! So the network learns how long play will last, with a discount, which does not depend on how large the values are. It
//! sees the large values with the gaps between them closed, and what it learns of one stage then serves for all.

use crate::host::threads::locked;
use crate::machine::tabulated::{Cells, Tabulated};
use std::sync::Mutex;

/// The most codes, so that a word has a bit for each, and for the gaps that are kept above them.
pub const MOST_CODES: usize = 56;

/// The most gaps that are kept above a code.
pub const MOST_REACH: u8 = 4;

/// A code counts as large if it weighs this many times as much as the lightest.
const LARGE: u64 = 16;

/// A board of no more slots than this is learned as it is.
const FEW_SLOTS: usize = 9;

/// The share of an old sum that outlasts each new sample.
const MEMORY: f32 = 1.0 - 1.0 / 16384.0;

pub struct Growth {
    /// No gap under this code is closed.
    pub floor: u8,
    /// How far apart two large codes can be and still merge. So many gaps are kept above each.
    pub reach: u8,
    /// What is left of a reward for each move that it lies ahead.
    pub discount: f32,
    slots: usize,
    codes: usize,
    /// For each stage, sums over its latest positions of the score that was to come, and of the network's value.
    pub yields: Mutex<Vec<[f32; 2]>>,
}

impl Growth {
    pub fn new(floor: u8, reach: u8, slots: usize, codes: usize) -> Growth {
        // A horizon of 2,048 moves suits 16 cells, and one of 364 suits 9.
        let discount = 1.0 - 2.0 / slots.max(4).pow(3) as f32;
        Growth { floor, reach, discount, slots, codes, yields: Mutex::new(vec![[0.0; 2]; codes * codes]) }
    }

    /// There is none unless the tables show a growing game, whose codes rise with their weights.
    pub fn derive(tables: &Tabulated) -> Option<Growth> {
        let (weights, slots) = (tables.weights().ok()?, tables.slots());
        let of_code = &weights.of_code[..slots[0].values.len()];
        let is_plain = weights.slots.len() == slots.len() && of_code.len() <= MOST_CODES && of_code[0] == 0;
        let merges_score = weights.changes.iter().all(|(old, new, scores)| *scores && old != new);
        (is_plain && merges_score && !weights.changes.is_empty()).then_some(())?;
        let floor = of_code.iter().position(|&weight| weight >= LARGE).unwrap_or(MOST_CODES) as u8;
        of_code[1..].is_sorted().then_some(())?;
        let pairs = weights.changes.iter().filter_map(|(old, ..)| match old[old.partition_point(|&it| it == 0)..] {
            [low, high] if low >= floor => Some(high - low),
            _ => None,
        });
        let reach = pairs.max().unwrap_or(0);
        let closes = slots.len() > FEW_SLOTS && reach <= MOST_REACH;
        let (floor, reach) = if closes { (floor, reach) } else { (MOST_CODES as u8, 0) };
        Some(Growth::new(floor, reach, slots.len(), of_code.len()))
    }

    /// A bit for each code on a board.
    #[inline]
    fn present(&self, cells: &Cells) -> u64 {
        cells.0[..self.slots].iter().fold(1, |present, &code| present | 1 << (code % 64))
    }

    /// A board with its large codes lowered. The lowest gap stays, as it shows how much is still to be built.
    #[inline]
    pub fn closed(&self, cells: &Cells) -> Cells {
        let (present, mut cells) = (self.present(cells), *cells);
        let kept = (0..=self.reach).fold((1 << self.floor) - 1, |kept: u64, by| kept | present << by);
        let mut gaps = !(kept | (kept + 1)) & ((1 << present.ilog2()) - 1);
        while let Some(gap) = gaps.checked_ilog2() {
            gaps ^= 1 << gap;
            cells.0.iter_mut().for_each(|code| *code -= u8::from(*code > gap as u8));
        }
        cells
    }

    /// Whether one of some slots holds the greatest code.
    pub fn is_greatest_in(&self, cells: &Cells, slots: &[usize]) -> bool {
        let greatest = self.present(cells).ilog2() as u8;
        slots.iter().any(|&slot| cells.0[slot] == greatest)
    }

    /// A stage is known by the two greatest codes.
    fn stage(&self, cells: &Cells) -> usize {
        let present = self.present(cells);
        let second = (present ^ 1 << present.ilog2()).checked_ilog2().unwrap_or(0);
        present.ilog2() as usize * self.codes + second as usize
    }

    /// Notes some boards, each with the score that was to come and with the network's value.
    pub fn calibrate<'a>(&self, samples: impl Iterator<Item = (&'a Cells, [f32; 2])>) {
        let mut yields = locked(&self.yields);
        for (cells, sample) in samples {
            let sums = &mut yields[self.stage(cells)];
            *sums = [0, 1].map(|part| MEMORY * sums[part] + sample[part]);
        }
    }

    /// The score that a unit of value stands for on a board, by the nearest stage that training has met.
    pub fn score_per_value(&self, cells: &Cells) -> f64 {
        let (yields, stage) = (locked(&self.yields), self.stage(cells));
        let met = yields.iter().enumerate().filter(|(_, [score, value])| *score > 0.0 && *value > 0.0);
        met.min_by_key(|(at, _)| at.abs_diff(stage)).map_or(0.0, |(_, [score, value])| f64::from(score / value))
    }
}
