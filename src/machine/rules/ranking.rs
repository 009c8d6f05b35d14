//! Perfect hashing: ranks the reachable one-word states densely, so that a search can keep one bit for each. A
//! permutation is ranked by its Lehmer code, and a space of bit flips by Gaussian elimination over GF(2).

use super::actions::{Actions, Form};
use super::layout::Layout;
use super::ops::Op;
use crate::machine::cpu::vectorised;
use crate::task::{Effect, VariableId, first_values, set_of, single};
use smallvec::SmallVec;

/// With more ranks than this, a bit for each would not fit in memory.
const MAX_RANKS: u64 = 1 << 36;

/// A one-to-one map from reachable states to small numbers.
pub enum Ranking {
    /// The other bits follow from these by parities that every op keeps. Each run of bits has a mask and a shift.
    FreeBits(Vec<(u64, u32)>),
    /// The fields, by shift and mask, hold each code once.
    Permutation(Vec<(u32, u64)>),
}

impl Ranking {
    /// In a `layered` space, ranks are told apart within a layer only.
    pub fn new(
        layout: &Layout,
        ops: &[Op],
        actions: &Actions,
        start: &[u64],
        layered: bool,
    ) -> Result<Ranking, &'static str> {
        if layout.words > 1 {
            return Err("a state is wider than one word");
        }
        let ranking = match actions.form {
            Form::Flips => free_bits(actions.flips(), layered),
            _ => permutation(layout, ops, start).ok_or("the moves neither flip fixed bits nor only permute values")?,
        };
        match ranking.count() {
            count if count > MAX_RANKS => Err("there would be too many ranks to keep a bit for each"),
            count if u128::from(count) >= 1 << layout.top_bits => Err("the packed states are dense already"),
            _ => Ok(ranking),
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Ranking::FreeBits(runs) => 2u64.saturating_pow(runs.iter().map(|(mask, _)| mask.count_ones()).sum()),
            Ranking::Permutation(fields) => (1..=fields.len() as u64).product(),
        }
    }

    /// Appends the rank of each state.
    pub fn rank(&self, states: &[u64], out: &mut Vec<u64>) {
        let begin = out.len();
        out.resize(begin + states.len(), 0);
        vectorised(
            #[inline(always)]
            || match self {
                Ranking::FreeBits(runs) => {
                    for &(mask, shift) in runs {
                        for (rank, state) in out[begin..].iter_mut().zip(states) {
                            *rank |= (state & mask) >> shift;
                        }
                    }
                }
                Ranking::Permutation(fields) => {
                    for (ranks, states) in out[begin..].chunks_mut(LANES).zip(states.chunks(LANES)) {
                        rank_permutations(fields, states, ranks);
                    }
                }
            },
        );
    }
}

const LANES: usize = 64;

/// The Lehmer code. For each code, a nibble counts the smaller codes that are not yet used.
#[inline(always)]
fn rank_permutations(fields: &[(u32, u64)], states: &[u64], ranks: &mut [u64]) {
    let mut unused_below = [0xFEDC_BA98_7654_3210u64; LANES];
    for (at, &(shift, mask)) in fields[..fields.len() - 1].iter().enumerate() {
        let radix = (fields.len() - at) as u32;
        for ((rank, state), unused_below) in ranks.iter_mut().zip(states).zip(&mut unused_below) {
            let nibble = 4 * (state >> shift & mask & 15);
            // Until the last step a rank fits 32 bits, whose products are the faster.
            *rank = u64::from(*rank as u32) * u64::from(radix) + (*unused_below >> nibble & 15);
            *unused_below = unused_below.wrapping_sub(0x1111_1111_1111_1110 << nibble);
        }
    }
}

/// Gaussian elimination: two states differ by a sum of flips, which its pivot bits decide.
///
/// The pivots are the high bits. Least images crowd where those are 0, so their ranks fit the cache better.
fn free_bits(flips: &[u64], layered: bool) -> Ranking {
    // Two paths of one length differ by an even number of flips.
    let offset = flips.first().copied().filter(|_| layered).unwrap_or(0);
    let mut basis = [0u64; 64];
    for mut flip in flips.iter().map(|flip| flip ^ offset) {
        while flip != 0 {
            let pivot = &mut basis[flip.ilog2() as usize];
            if *pivot == 0 {
                *pivot = flip;
            }
            flip ^= *pivot;
        }
    }
    let mut runs: Vec<(u64, u32)> = Vec::new();
    for (place, bit) in (0..64u32).filter(|&bit| basis[bit as usize] != 0).enumerate() {
        match runs.last_mut() {
            Some((mask, shift)) if *shift == bit - place as u32 => *mask |= 1 << bit,
            _ => runs.push((1 << bit, bit - place as u32)),
        }
    }
    Ranking::FreeBits(runs)
}

fn permutation(layout: &Layout, ops: &[Op], start: &[u64]) -> Option<Ranking> {
    let fields: Vec<_> = layout.fields.iter().filter(|field| field.bits > 0).collect();
    let is_shuffled =
        (2..=16).contains(&fields.len()) && set_of(fields.iter().map(|it| it.get(start))) == first_values(fields.len());
    (is_shuffled && ops.iter().all(|op| permutes(layout, op)))
        .then(|| Ranking::Permutation(fields.iter().map(|field| (field.shift, field.mask() >> field.shift)).collect()))
}

/// Whether the codes that an op writes are those that it overwrites.
fn permutes(layout: &Layout, op: &Op) -> bool {
    let old = |field: VariableId| single(op.allowed(layout, field)).map_or(Effect::Copy(field), Effect::Set);
    let mut before: SmallVec<[Effect; 8]> = op.effects.iter().map(|(field, _)| old(*field)).collect();
    let mut after: SmallVec<[Effect; 8]> = op.effects.iter().map(|(_, effect)| effect.clone()).collect();
    tiny_sort::stable::sort(&mut before);
    tiny_sort::stable::sort(&mut after);
    before == after
}

/// Whether every op changes some sum over the fields by one amount other than 0, so that the sum tells the depth.
pub fn is_layered(layout: &Layout, ops: &[Op]) -> bool {
    let weights: [fn(u8) -> i64; 2] = [|code| (code == 0).into(), i64::from];
    weights.iter().any(|weight| {
        let change = |op: &Op| {
            op.effects.iter().try_fold(0, |sum, (field, effect)| match effect {
                Effect::Set(new) => Some(sum + weight(*new) - weight(single(op.allowed(layout, *field))?)),
                _ => None,
            })
        };
        let mut changes = ops.iter().filter(|op| !op.is_fault()).map(|op| change(op).filter(|_| op.run.is_none()));
        changes.next().flatten().is_some_and(|first| first != 0 && changes.all(|change| change == Some(first)))
    })
}
