//! An operand, with the interval that its value is known to lie in.

use crate::ir::{Arg, NONE, Op, Reg};

/// An operand that is in `lo..=hi`, or else is `none` if it is `nullable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub arg: Arg,
    pub lo: i64,
    pub hi: i64,
    pub nullable: bool,
}

impl Word {
    pub const NONE: Word = Word { arg: Arg::Imm(NONE), lo: i64::MAX, hi: i64::MIN, nullable: true };
    /// Describes any pattern of bits.
    pub const BITS: Word = Word::range(i64::MIN, i64::MAX);
    /// Describes any number.
    pub const NUMBER: Word = Word::range(-i64::MAX, i64::MAX);
    pub const FLAG: Word = Word::range(0, 1);
    /// Describes the address or length of a sequence.
    pub const SIZE: Word = Word::range(0, 1 << 40);

    /// Describes a word in a range. It is no operand until it is [held](Word::held_in) somewhere.
    pub const fn range(lo: i64, hi: i64) -> Word {
        Word { arg: Arg::Imm(0), lo, hi, nullable: false }
    }

    /// Describes a word of this many bits.
    pub fn of_width(bits: u32) -> Word {
        if bits < 64 { Word::range(0, low_bits(bits)) } else { Word::BITS }
    }

    /// An operand of which nothing else is known.
    pub(super) fn any(arg: Arg) -> Word {
        match arg {
            Arg::Imm(n) => n.into(),
            Arg::Reg(reg) => Word::BITS.held_in(reg),
        }
    }

    pub fn or_none(self) -> Word {
        Word { nullable: true, ..self }
    }

    /// Describes a word that is like either.
    pub fn or(self, other: Word) -> Word {
        let nullable = self.nullable || other.nullable;
        Word { arg: Arg::Imm(0), lo: self.lo.min(other.lo), hi: self.hi.max(other.hi), nullable }
    }

    pub(super) fn held_in(self, reg: Reg) -> Word {
        Word { arg: Arg::Reg(reg), ..self }.settled()
    }

    /// A constant, if only one value is left.
    fn settled(self) -> Word {
        match self.nullable {
            true if self.lo > self.hi => Word::NONE,
            false if self.lo == self.hi => self.lo.into(),
            // No run gets here, so any word will do.
            false if self.lo > self.hi => 0.into(),
            _ => self,
        }
    }

    pub fn constant(self) -> Option<i64> {
        if let Arg::Imm(n) = self.arg { Some(n) } else { None }
    }

    pub fn assume_real(self) -> Word {
        if self.lo > self.hi { 0.into() } else { Word { nullable: false, ..self }.settled() }
    }

    /// The same word, known for other reasons to be real and in a range.
    pub fn assume(self, lo: i64, hi: i64) -> Word {
        if self.lo > hi || self.hi < lo {
            return lo.into();
        }
        Word { lo: self.lo.max(lo), hi: self.hi.min(hi), nullable: false, ..self }.settled()
    }

    /// Its least and greatest values as a plain signed word.
    pub fn bounds(self) -> (i64, i64) {
        (if self.nullable { NONE } else { self.lo }, self.hi)
    }

    /// The range of a sum, difference or product, unless it may overflow.
    pub fn exact_range(op: Op, a: Word, b: Word) -> Option<Word> {
        let ((a_lo, a_hi), (b_lo, b_hi)) = (a.bounds(), b.bounds());
        let apply = |a: i64, b: i64| match op {
            Op::Add => a.checked_add(b),
            Op::Sub => a.checked_sub(b),
            _ => a.checked_mul(b),
        };
        let corners = [apply(a_lo, b_lo)?, apply(a_lo, b_hi)?, apply(a_hi, b_lo)?, apply(a_hi, b_hi)?];
        let (lo, hi) = (corners.into_iter().min()?, corners.into_iter().max()?);
        (lo != NONE).then_some(Word::range(lo, hi))
    }

    /// How many real values it may have.
    pub fn span(self) -> u64 {
        if self.lo > self.hi { 0 } else { self.hi.abs_diff(self.lo).saturating_add(1) }
    }
}

impl From<i64> for Word {
    fn from(n: i64) -> Word {
        if n == NONE { Word::NONE } else { Word { arg: Arg::Imm(n), lo: n, hi: n, nullable: false } }
    }
}

/// Declares the conversions from smaller constants.
macro_rules! from_small {
    ($($small:ty),*) => {$(
        impl From<$small> for Word {
            fn from(n: $small) -> Word {
                Word::from(n as i64)
            }
        }
    )*};
}

from_small!(bool, i32, u32, usize);

/// The word whose lowest `bits` bits are set.
pub fn low_bits(bits: u32) -> i64 {
    if bits < 64 { ((1u64 << bits) - 1) as i64 } else { -1 }
}
