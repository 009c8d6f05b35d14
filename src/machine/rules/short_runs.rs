//! Follows short `once per` runs on one-word states with no branch for each move, where rules test fixed bits.
//!
//! It does not look for repeats, so a run that can go round a ring soon overflows and is left to a proper flood. On
//! that alone, Klotski and Rush Hour take half as long again.

use super::actions::{Actions, Form};
use super::layout::Layout;
use super::ops::Op;
use super::runs::Runs;
use crate::machine::cpu::{bits, vectorised};
use crate::task::single;

/// How many ops may follow each, in the forms of the loop that are compiled.
const WIDTHS: [usize; 4] = [1, 3, 5, 8];

/// The most states of a batch and successors together. Indices are taken modulo this, which spares a test of each.
const ROOM: usize = 1 << 13;

/// For each op, the same number of candidates to continue its run.
pub struct ShortRuns {
    width: usize,
    /// For each op the bits that it flips, and for each candidate the bits that it tests, their value, and the op.
    table: Vec<u64>,
}

/// The successors of a batch of up to 256 states: all first moves, then all second ones, and so on. One queue for the
/// whole batch has no end of a loop to mispredict for each state. Entries past the last are stale.
pub struct Trail {
    /// The states of the batch, and then the successors.
    states: Vec<u64>,
    /// For each successor: an op in 16 bits, its state of the batch in 16, and in 32 the one of `states` that it followed.
    picks: Vec<u64>,
    /// How many successors each state of the batch has.
    counts: [u32; 256],
    parents: usize,
    len: usize,
}

impl ShortRuns {
    pub fn new(layout: &Layout, ops: &[Op], actions: &Actions, runs: &Runs) -> Option<ShortRuns> {
        if layout.words > 1 || actions.form != Form::Flips || ops.len() > 1 << 16 || ops.iter().any(|op| op.is_fault())
        {
            return None;
        }
        let candidate = |(op, at): (&Op, u64)| {
            op.tests.iter().try_fold([0, 0, at], |[mask, value, _], test| {
                let field = layout.field(test.variable);
                Some([mask | field.mask(), value | field.placed(single(test.values)?), at])
            })
        };
        let all: Vec<[u64; 3]> = ops.iter().zip(0..).map(candidate).collect::<Option<_>>()?;
        let after = |op: usize| {
            runs.follow(op).iter().flat_map(|&(block, mask)| bits(mask).map(move |it| 64 * block as usize + it))
        };
        let most = (0..ops.len()).map(|op| after(op).count()).max()?;
        let width = WIDTHS.into_iter().find(|&width| width >= most)?;
        let mut table = Vec::with_capacity(ops.len() * (1 + 3 * width));
        for (op, &flips) in actions.flips().iter().enumerate() {
            const NEVER: [u64; 3] = [0, 1, 0];
            table.push(flips);
            let mut candidates = after(op);
            (0..width).for_each(|_| table.extend(candidates.next().map_or(NEVER, |next| all[next])));
        }
        Some(ShortRuns { width, table })
    }

    /// Fills the trail from a batch and its first moves, unless there are too many successors.
    #[inline(always)]
    pub fn follow(&self, batch: &[u64], first: &[u64], trail: &mut Trail) -> bool {
        vectorised(
            #[inline(always)]
            || match self.width {
                1 => trail.fill::<4>(self.table.as_chunks().0, batch, first),
                3 => trail.fill::<10>(self.table.as_chunks().0, batch, first),
                5 => trail.fill::<16>(self.table.as_chunks().0, batch, first),
                _ => trail.fill::<25>(self.table.as_chunks().0, batch, first),
            },
        )
    }
}

impl Default for Trail {
    fn default() -> Trail {
        Trail { states: Vec::new(), picks: Vec::new(), counts: [0; 256], parents: 0, len: 0 }
    }
}

impl Trail {
    #[inline(always)]
    fn fill<const ROW: usize>(&mut self, table: &[[u64; ROW]], batch: &[u64], first: &[u64]) -> bool {
        const OWNER: u64 = 0xffff << 16;
        if self.picks.is_empty() {
            (self.states, self.picks) = (vec![0; ROOM], vec![0; ROOM]);
        }
        let (states, picks, parents) = (&mut self.states[..ROOM], &mut self.picks[..ROOM], batch.len());
        // A run that goes round a ring is given up the sooner, the smaller its batch.
        let (mut done, mut len, most) = (0, first.len(), (ROOM - parents).min(64 * parents));
        states[..parents].copy_from_slice(batch);
        picks.iter_mut().zip(first).for_each(|(own, pick)| *own = pick | pick >> 16 & OWNER);
        self.counts[..parents].fill(0);
        while done < len {
            if len >= most {
                return false;
            }
            // Should the picks overflow and wrap round in this round, the test above ends it all before the next.
            let round = std::mem::replace(&mut done, len)..len;
            for at in round {
                let (pick, own) = (picks[at % ROOM], parents + at);
                let row = &table[usize::from(pick as u16)];
                let result = states[(pick >> 32) as usize % ROOM] ^ row[0];
                states[own % ROOM] = result;
                self.counts[usize::from((pick >> 16) as u8)] += 1;
                let source = pick & OWNER | (own as u64) << 32;
                for &[mask, value, op] in row[1..].as_chunks().0 {
                    picks[len % ROOM] = source | op;
                    len += usize::from(result & mask == value);
                }
            }
        }
        (self.parents, self.len) = (parents, len);
        true
    }

    /// The successors, and the pick that led to each.
    pub fn entries(&self) -> (&[u64], &[u64]) {
        (&self.states[self.parents..][..self.len], &self.picks[..self.len])
    }

    /// Appends a word for each successor to `out`, with those of each state of the batch together and in order.
    #[inline(never)]
    pub fn regroup(&self, words: &[u64], out: &mut Vec<u64>) {
        let (mut next, begin) = ([0; 256], out.len());
        next[1..].iter_mut().zip(self.ends()).for_each(|(next, end)| *next = end);
        out.resize(begin + words.len(), 0);
        let out = &mut out[begin..];
        for (&word, &pick) in words.iter().zip(&self.picks) {
            let place = &mut next[usize::from((pick >> 16) as u8)];
            out[*place as usize] = word;
            *place += 1;
        }
    }

    /// For each state of the batch, how many successors there are up to and including its own.
    pub fn ends(&self) -> impl Iterator<Item = u32> {
        let mut end = 0;
        self.counts[..self.parents].iter().map(move |count| {
            end += count;
            end
        })
    }
}
