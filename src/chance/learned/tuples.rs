//! Chooses a network's n-tuples by beam search for compact sets of cells. Symmetric tuples share one table.

use super::encoder::FeatureEncoder;
use crate::machine::cpu::bits;
use crate::machine::tabulated::Projector;
use crate::model::Board;
use std::collections::BTreeSet;

/// The most entries in a trained player's large tables: with what training adds, 800 MB.
pub const MOST_ENTRIES: u64 = 1 << 26;

/// The most entries that a player file may declare.
const MOST_READ: u64 = 1 << 30;

const MOST_SLOTS: usize = 6;

/// The most slots in the small tuples, which learn soon what the large ones learn only in the end.
const FEW_SLOTS: u32 = 4;

/// If a type has only a few more codes than this, its highest codes share table entries. In a game where values grow
/// they are the rarest, and the smaller tables leave room for one more cell in each tuple. It is odd, since
/// strides that are powers of two crowd the entries into a few sets of the processor's caches.
const USUAL_CODES: usize = 15;

/// The beam's width: how many sets of each size are grown further.
const BEAM: usize = 2000;

/// The tables of a network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The highest code with entries of its own. Greater codes are clamped to it.
    pub top: u8,
    /// For each table, the tuples that share it. A tuple lists its slots, in the order of the index's digits.
    pub tables: Vec<Vec<Vec<u8>>>,
}

/// A set of slots.
type Set = u64;

/// For each slot, those next to it and those in line with it.
struct Links {
    near: Vec<Set>,
    in_line: Vec<Set>,
}

impl Links {
    fn new(board: &Board, encoder: &FeatureEncoder) -> Links {
        let (mut near, mut in_line) = (vec![0; encoder.len()], vec![0; encoder.len()]);
        for (a, b) in (0..encoder.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let (is_near, is_in_line) = match (encoder.place(a), encoder.place(b)) {
                (Some((from, layer)), Some((to, other))) if layer == other => (
                    board.neighbors(from).contains(&to) || board.neighbors(to).contains(&from),
                    board.dirs().any(|dir| board.ray(from, dir).any(|cell| cell == to)),
                ),
                (Some((from, _)), Some((to, _))) => (from == to, from == to),
                // A slot with no cell counts as near every slot, and as in line with the others that have no cell.
                (first, second) => (true, first.is_none() && second.is_none()),
            };
            for (links, linked) in [(&mut near, is_near), (&mut in_line, is_in_line)] {
                links[a] |= Set::from(linked) << b;
                links[b] |= Set::from(linked) << a;
            }
        }
        Links { near, in_line }
    }

    /// Twice the number of pairs that are neighbours, and of those that are in line.
    fn compactness(&self, set: Set) -> u32 {
        bits(set).map(|slot| (self.near[slot] & set).count_ones() + (self.in_line[slot] & set).count_ones()).sum()
    }

    /// The most compact connected sets that `fit`, and that either cannot grow or have [`MOST_SLOTS`] slots.
    fn candidates(&self, fits: impl Fn(Set) -> bool) -> Vec<Set> {
        let (mut sets, mut done): (Vec<Set>, Vec<Set>) =
            ((0..self.near.len()).map(|slot| 1 << slot).collect(), Vec::new());
        for _ in 1..MOST_SLOTS {
            let mut grown = BTreeSet::new();
            for &set in &sets {
                let rim = bits(set).fold(0, |rim, slot| rim | self.near[slot]) & !set;
                let larger: Vec<Set> = bits(rim).map(|slot| set | 1 << slot).filter(|&set| fits(set)).collect();
                done.extend(larger.is_empty().then_some(set));
                grown.extend(larger);
            }
            sets = grown.into_iter().collect();
            sets.sort_by_cached_key(|&set| std::cmp::Reverse(self.compactness(set)));
            sets.truncate(BEAM);
        }
        [sets, done].concat()
    }

    /// Greedily picks `wanted` candidates for tables, preferring those that are compact and cover new pairs of slots.
    fn best(&self, mut candidates: Vec<Set>, wanted: usize, symmetries: &[Vec<usize>]) -> Vec<Vec<Vec<u8>>> {
        /// The score of a pair that no table covers yet. It has many divisors, so that its fractions are mostly exact.
        const WHOLE: u32 = 120;
        let image = |set: Set, symmetry: &Vec<usize>| bits(set).fold(0, |image: Set, slot| image | 1 << symmetry[slot]);
        // How often each pair of slots, and each slot with itself, is in a table so far.
        let mut covered = vec![[0u32; 64]; self.near.len()];
        let mut tables = Vec::new();
        while tables.len() < wanted {
            let merit = |&set: &Set| {
                let pairs = bits(set).flat_map(|a| bits(set & (self.in_line[a] | 1 << a)).map(move |b| (a, b)));
                let novelty: u32 = pairs.map(|(a, b)| WHOLE / (1 + covered[a][b])).sum();
                (novelty + WHOLE * self.compactness(set), std::cmp::Reverse(set))
            };
            let Some(best) = candidates.iter().copied().max_by_key(merit) else { break };
            let images: BTreeSet<Set> = symmetries.iter().map(|symmetry| image(best, symmetry)).collect();
            candidates.retain(|set| !images.contains(set));
            for (a, set) in images.iter().flat_map(|&set| bits(set).map(move |a| (a, set))) {
                bits(set).for_each(|b| covered[a][b] += 1);
            }
            let place = |symmetry: &Vec<usize>| bits(best).map(|slot| symmetry[slot] as u8).collect();
            tables.push(symmetries.iter().map(place).collect::<BTreeSet<Vec<u8>>>().into_iter().collect());
        }
        tables
    }
}

impl Shape {
    /// Each of `symmetries` is a permutation of the slots. They include the identity. The large tables have
    /// at `most` so many entries.
    pub fn choose(board: &Board, encoder: &FeatureEncoder, symmetries: &[Vec<usize>], most: u64) -> Shape {
        let most_codes = (0..encoder.len()).map(|slot| encoder.codes(slot)).max().unwrap_or(1);
        let radix = if most_codes <= USUAL_CODES + USUAL_CODES / 3 { most_codes.min(USUAL_CODES) } else { most_codes };
        let wanted = (2 * encoder.len()).div_ceil(symmetries.len()).max(4);
        let entries = |set: Set| bits(set).map(|slot| encoder.codes(slot).min(radix) as u64).product::<u64>();
        let links = Links::new(board, encoder);
        let fits = |set: Set| entries(set) <= most / wanted as u64;
        let mut tables = links.best(links.candidates(fits), wanted, symmetries);
        let few = FEW_SLOTS.min(encoder.len() as u32 / 2);
        if few > 0 && tables.iter().any(|places| places[0].len() as u32 > few) {
            let small = links.candidates(|set| set.count_ones() <= few && fits(set));
            tables.extend(links.best(small, wanted, symmetries));
        }
        Shape { top: (radix - 1) as u8, tables }
    }

    /// Lays the tables end to end, and counts their entries. It gives `None` if they do not suit the encoder.
    pub fn lay_out(&self, encoder: &FeatureEncoder) -> Option<(Projector, usize)> {
        let radix = |slot: &u8| {
            (usize::from(*slot) < encoder.len())
                .then(|| encoder.codes((*slot).into()).min(usize::from(self.top) + 1) as u32)
        };
        let (mut tuples, mut total) = (Vec::new(), 0u32);
        for places in &self.tables {
            let radices: Vec<u32> =
                places.first().filter(|slots| slots.len() <= 8)?.iter().map(radix).collect::<Option<_>>()?;
            let mut strides = vec![1u32];
            for radix in &radices {
                strides.push(strides.last()?.checked_mul(*radix)?);
            }
            for slots in places {
                slots.iter().map(radix).eq(radices.iter().copied().map(Some)).then_some(())?;
                tuples.push((total, slots.iter().copied().zip(strides.iter().copied()).collect()));
            }
            total = total.checked_add(*strides.last()?).filter(|&total| u64::from(total) <= MOST_READ)?;
        }
        (!tuples.is_empty()).then(|| (Projector::new(self.top, tuples), total as usize))
    }
}
