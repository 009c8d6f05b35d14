//! Tests a formula on packed states.

use super::layout::Layout;
use crate::task::{Formula, ValueSet, single};

/// A formula as operations on words.
#[derive(Debug)]
pub enum Check {
    /// The masked bits of a word have this value.
    Bits {
        word: usize,
        mask: u64,
        value: u64,
    },
    /// The masked bits, shifted down, are among these.
    Among {
        word: usize,
        mask: u64,
        shift: u32,
        codes: ValueSet,
    },
    /// How many of the masked bits of a word have this value. It adds to a `Count`.
    Matching {
        word: usize,
        mask: u64,
        value: u64,
    },
    All(Vec<Check>),
    Any(Vec<Check>),
    Count(Vec<Check>, u32, u32),
}

impl Check {
    pub fn new(layout: &Layout, formula: &Formula) -> Check {
        let each = |parts: &[Formula]| parts.iter().map(|part| Check::new(layout, part)).collect::<Vec<_>>();
        match formula {
            Formula::Test(test) => {
                let field = layout.field(test.variable);
                let (word, mask) = (field.word, field.mask());
                match single(test.values) {
                    Some(code) => Check::Bits { word, mask, value: field.placed(code) },
                    None => Check::Among { word, mask, shift: field.shift, codes: test.values },
                }
            }
            Formula::All(parts) => match joined(each(parts), false) {
                parts if parts.len() == 1 => parts.into_iter().next().expect("there is one"),
                parts => Check::All(parts),
            },
            Formula::Any(parts) => Check::Any(each(parts)),
            Formula::Count(parts, least, most) => {
                let counted = |part| match part {
                    Check::Bits { word, mask, value } if mask.is_power_of_two() => {
                        Check::Matching { word, mask, value }
                    }
                    other => other,
                };
                Check::Count(joined(each(parts).into_iter().map(counted).collect(), true), *least, *most)
            }
        }
    }

    /// The position of the first state of a batch that passes.
    #[inline(always)]
    pub fn find(&self, batch: &[u64], words: usize) -> Option<usize> {
        let mut states = batch.chunks_exact(words);
        match self {
            &Check::Bits { word, mask, value } => states.position(|state| state[word] & mask == value),
            Check::Any(parts) if parts.is_empty() => None,
            _ => states.position(|state| self.count(state) != 0),
        }
    }

    /// 1 or 0 for whether it holds, or for `Matching` the number of bits.
    fn count(&self, state: &[u64]) -> u32 {
        u32::from(match self {
            &Check::Bits { word, mask, value } => state[word] & mask == value,
            &Check::Among { word, mask, shift, codes } => codes >> ((state[word] & mask) >> shift) & 1 != 0,
            &Check::Matching { word, mask, value } => return (!(state[word] ^ value) & mask).count_ones(),
            Check::All(parts) => parts.iter().all(|part| part.count(state) != 0),
            Check::Any(parts) => parts.iter().any(|part| part.count(state) != 0),
            Check::Count(parts, least, most) => {
                (*least..=*most).contains(&parts.iter().map(|part| part.count(state)).sum())
            }
        })
    }
}

/// Joins neighbours that test different bits of one word: the `Matching` ones if `counting`, and else the `Bits`.
fn joined(mut parts: Vec<Check>, counting: bool) -> Vec<Check> {
    parts.dedup_by(|later, kept| match (later, kept, counting) {
        (Check::Bits { word: at, mask: more, value: bits }, Check::Bits { word, mask, value }, false)
        | (Check::Matching { word: at, mask: more, value: bits }, Check::Matching { word, mask, value }, true)
            if at == word && *more & *mask == 0 =>
        {
            (*mask, *value) = (*mask | *more, *value | *bits);
            true
        }
        _ => false,
    });
    parts
}
