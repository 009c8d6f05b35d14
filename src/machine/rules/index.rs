//! Finds the rules that a state allows, 64 at a time.
//!
//! For each few bits of the state, a table gives the rules that those bits do not bar. What is left after ANDing the
//! rows is enabled. On a sliding-block puzzle this takes a quarter of the time of testing each rule.

use super::layout::{Field, Layout};
use crate::task::{Test, VariableId, members, single, tested};
use std::ops::Range;

/// Tables for a list of conjunctions. Conjunction `i` is bit `i % 64` of block `i / 64`.
pub struct Index {
    blocks: Vec<Block>,
    probes: Vec<Probe>,
    rows: Vec<u64>,
}

struct Block {
    all: u64,
    probes: Range<usize>,
}

/// One lookup, by a run of bits.
#[derive(Clone, Copy)]
struct Probe {
    word: u32,
    shift: u32,
    mask: u32,
    first_row: u32,
}

/// For each code of a field that every rule fixes, the blocks that hold the rules for that code.
pub struct Pivot {
    pub field: VariableId,
    pub blocks: Vec<Range<usize>>,
}

impl Index {
    pub fn new(layout: &Layout, conjunctions: &[&[Test]]) -> Index {
        // Wider probes are fewer, but all the tables should stay in the first-level cache.
        let width = if conjunctions.len() <= 128 { 8 } else { 7 };
        let mut index = Index { blocks: Vec::new(), probes: Vec::new(), rows: Vec::with_capacity(4096) };
        let mut starts = vec![0];
        starts
            .extend(layout.fields.iter().scan(0, |end, field| Some(*end + (1 << field.bits)).inspect(|it| *end = *it)));
        let mut barred = vec![0u64; starts[layout.fields.len()]];
        for block in conjunctions.chunks(64) {
            barred.fill(0);
            for (bit, test) in
                block.iter().enumerate().flat_map(|(at, tests)| tests.iter().map(move |it| (1 << at, it)))
            {
                let codes = members(layout.field(test.variable).domain & !test.values);
                codes.for_each(|code| barred[starts[test.variable.index()] + usize::from(code)] |= bit);
            }
            let first = index.probes.len();
            index.add_probes(&layout.fields, width, |field| &barred[starts[field]..starts[field + 1]]);
            index.blocks.push(Block { all: u64::MAX >> (64 - block.len()), probes: first..index.probes.len() });
        }
        index
    }

    /// Covers the fields that bar anything. `barred` gives, for each code of a field, the rules that it bars.
    fn add_probes<'b>(&mut self, fields: &[Field], width: u32, barred: impl Fn(usize) -> &'b [u64]) {
        let mut tested = (0..fields.len()).filter(|&field| barred(field).iter().any(|&rules| rules != 0)).peekable();
        while let Some(first) = tested.next() {
            let Field { word, shift, .. } = fields[first];
            let is_near = |field: &usize| {
                fields[*field].word == word && fields[*field].shift + fields[*field].bits <= shift + width
            };
            let last = std::iter::from_fn(|| tested.next_if(is_near)).last().unwrap_or(first);
            let first_row = self.rows.len();
            self.rows.push(u64::MAX);
            for codes in (first..=last).map(&barred) {
                let below = self.rows.len() - first_row;
                for _ in 1..codes.len() {
                    self.rows.extend_from_within(first_row..first_row + below);
                }
                for (rows, rules) in self.rows[first_row..].chunks_exact_mut(below).zip(codes) {
                    rows.iter_mut().for_each(|row| *row &= !rules);
                }
            }
            let mask = (self.rows.len() - first_row - 1) as u32;
            self.probes.push(Probe { word: word as u32, shift, mask, first_row: first_row as u32 });
        }
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// How many lookups it takes to test every block.
    pub fn lookups(&self) -> usize {
        self.probes.len()
    }

    /// The conjunctions of one block that hold in a state.
    #[inline(always)]
    pub fn holding(&self, block: usize, state: &[u64]) -> u64 {
        let block = &self.blocks[block];
        self.probes[block.probes.clone()].iter().fold(block.all, |holding, probe| {
            let word = if let [only] = state { *only } else { state[probe.word as usize] };
            holding & self.rows[(probe.first_row + ((word >> probe.shift) as u32 & probe.mask)) as usize]
        })
    }

    /// Like [`holding`](Index::holding) for each state of a batch, a table at a time.
    #[inline(always)]
    pub fn holding_each(&self, block: usize, batch: &[u64], words: usize, out: &mut [u64]) {
        let block = &self.blocks[block];
        out.fill(block.all);
        for probe in &self.probes[block.probes.clone()] {
            let mask = probe.mask as usize;
            let rows = &self.rows[probe.first_row as usize..][..=mask];
            let word = if words == 1 { 0 } else { probe.word as usize };
            for (holding, state) in out.iter_mut().zip(batch.chunks_exact(words)) {
                *holding &= rows[(state[word] >> probe.shift) as usize & mask];
            }
        }
    }

    /// The positions of all the conjunctions that hold in a state.
    #[inline(always)]
    pub fn all_holding<'s>(&'s self, state: &'s [u64]) -> impl Iterator<Item = usize> + 's {
        (0..self.blocks()).flat_map(move |block| bits(self.holding(block, state)).map(move |bit| 64 * block + bit))
    }
}

impl Pivot {
    /// The widest field that every conjunction fixes.
    pub fn field(layout: &Layout, conjunctions: &[&[Test]]) -> Option<VariableId> {
        let is_fixed =
            |field: &VariableId| conjunctions.iter().all(|tests| tested(tests, *field).and_then(single).is_some());
        let candidates = conjunctions.first()?.iter().map(|test| test.variable);
        candidates.filter(is_fixed).max_by_key(|field| layout.field(*field).domain.count_ones())
    }

    /// The conjunctions must be in the order of their codes for the field.
    pub fn new(layout: &Layout, field: VariableId, conjunctions: &[&[Test]]) -> Pivot {
        let before =
            |code: usize| conjunctions.partition_point(|tests| tested(tests, field).unwrap_or(0) >> code.min(127) == 0);
        let end = |code: usize| if code == 127 { conjunctions.len() } else { before(code + 1) };
        let blocks = (0..layout.field(field).stands_for.size()).map(|code| before(code) / 64..end(code).div_ceil(64));
        Pivot { field, blocks: blocks.collect() }
    }
}

/// The positions of the set bits of a word.
#[inline(always)]
pub fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (word != 0).then(|| {
            let bit = word.trailing_zeros() as usize;
            word &= word - 1;
            bit
        })
    })
}
