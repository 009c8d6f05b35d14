//! The levels that have been found: the hardest few, or for a pack the best of each length.

use crate::analysis::Draft;

/// A level that was found.
#[derive(Clone)]
pub struct Found {
    pub draft: Draft,
    pub cost: u64,
    pub difficulty: f64,
    /// Whether it is only a later position of a harder level, which a player of both would have met.
    pub is_filler: bool,
}

pub struct Shelf {
    /// The longest first.
    pub levels: Vec<Found>,
    count: usize,
    is_pack: bool,
}

impl Shelf {
    pub fn new(count: usize, is_pack: bool) -> Shelf {
        Shelf { levels: Vec::new(), count, is_pack }
    }

    pub fn longest(&self) -> u64 {
        self.levels.first().map_or(0, |best| best.cost)
    }

    /// Whether such a level would be kept. Its difficulty is worked out only if that matters.
    pub fn wants(&self, cost: u64, is_filler: bool, difficulty: impl FnOnce() -> f64) -> bool {
        match self.is_pack {
            true => self
                .levels
                .iter()
                .find(|it| it.cost == cost)
                .is_none_or(|it| (!is_filler, difficulty()) > (!it.is_filler, it.difficulty)),
            false => self.levels.get(self.count - 1).is_none_or(|last| cost > last.cost),
        }
    }

    pub fn add(&mut self, found: Found) {
        if self.levels.iter().all(|other| other.draft.lines != found.draft.lines) {
            self.levels.retain(|other| !self.is_pack || other.cost != found.cost);
            self.levels.insert(self.levels.partition_point(|other| other.cost >= found.cost), found);
            self.levels.truncate(if self.is_pack { usize::MAX } else { self.count });
        }
    }

    /// Whether there are enough levels of the greatest cost that is allowed.
    pub fn is_full(&self, most: u64) -> bool {
        !self.is_pack && self.levels.get(self.count - 1).is_some_and(|last| last.cost == most)
    }

    /// The levels to print. Those of a pack rise in both cost and difficulty, in steps that are as even as can be.
    pub fn pick(&self) -> Vec<&Found> {
        let mut levels: Vec<&Found> = self.levels.iter().collect();
        let Shelf { count, is_pack: true, .. } = *self else { return levels };
        levels.reverse();
        // The most levels that can rise up to each.
        let mut depths: Vec<usize> = Vec::new();
        for level in &levels {
            let easier = levels.iter().zip(&depths).filter(|(other, _)| other.difficulty < level.difficulty);
            depths.push(count.min(1 + easier.map(|(_, depth)| *depth).max().unwrap_or(0)));
        }
        let mut picked: Vec<&Found> = Vec::new();
        for place in (1..=depths.iter().copied().max().unwrap_or(0)).rev() {
            let above = picked.last().map(|above| above.difficulty);
            let fits = |&at: &usize| depths[at] >= place && above.is_none_or(|above| levels[at].difficulty < above);
            let misfit = |at: usize| match above {
                Some(above) => {
                    (levels[at].is_filler, (levels[at].difficulty - above * place as f64 / (place + 1) as f64).abs())
                }
                None => (false, -levels[at].difficulty),
            };
            let Some(at) = (0..levels.len()).filter(fits).reduce(|a, b| if misfit(b) < misfit(a) { b } else { a })
            else {
                break;
            };
            levels.truncate(at + 1);
            picked.extend(levels.pop());
        }
        picked.reverse();
        picked
    }
}
