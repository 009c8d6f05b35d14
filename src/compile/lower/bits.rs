//! Reads and writes runs of bits, at positions that may be known only at run time.

use super::Lower;
use super::loops::Size;
use crate::ir::{Area, Cond, Word, low_bits};
use num_integer::gcd;

/// Where some bits begin.
#[derive(Clone, Copy)]
pub struct Spot {
    source: Source,
    /// The position of the first bit: its least, plus a multiple of `step`.
    offset: Word,
    step: u32,
    /// Whether these bits have their words to themselves, and the rest of those is 0.
    alone: bool,
}

#[derive(Clone, Copy)]
enum Source {
    Word(Word),
    /// An area, and the word of it that offsets count from.
    Memory(Area, Word),
}

impl Spot {
    /// The low bits of a word that has no others.
    pub fn word(word: Word) -> Spot {
        Spot { source: Source::Word(word), offset: 0.into(), step: 0, alone: true }
    }

    /// Words that hold one value and nothing else, from a word of an area on.
    pub fn own(area: Area, word: impl Into<Word>) -> Spot {
        Spot { source: Source::Memory(area, word.into()), offset: 0.into(), step: 0, alone: true }
    }

    /// Bits among others.
    pub fn shared(area: Area, offset: u32) -> Spot {
        Spot { offset: offset.into(), alone: false, ..Spot::own(area, 0) }
    }

    pub fn is_in_memory(&self) -> bool {
        matches!(self.source, Source::Memory(..))
    }

    /// Whether this many bits from here may lie in two words.
    fn may_straddle(&self, width: u32) -> bool {
        let offsets = (self.offset.lo..=self.offset.hi).step_by(self.step.max(1) as usize);
        offsets.take(64).any(|offset| offset as u32 % 64 + width > 64)
    }
}

impl Lower<'_> {
    /// The spot `count * stride` bits further on.
    pub fn past(&mut self, spot: &Spot, count: impl Into<Word>, stride: u32) -> Spot {
        let bits = self.b.mul(count, stride);
        let step = if bits.constant().is_some() { spot.step } else { gcd(spot.step, stride) };
        Spot { offset: self.b.add(spot.offset, bits), step, alone: false, ..*spot }
    }

    /// The index of the word that holds the bit this far past a spot's offset.
    fn word_index(&mut self, spot: &Spot, first: Word, bit: u32) -> Word {
        let bit = self.b.add(spot.offset, bit);
        let word = self.b.shr(bit, 6);
        self.b.add(first, word)
    }

    /// The position of a spot in its word, modulo 64.
    fn shift(spot: &Spot) -> Word {
        if spot.step.is_multiple_of(64) { (spot.offset.lo % 64).into() } else { spot.offset }
    }

    /// Up to 64 bits.
    pub fn read(&mut self, spot: &Spot, width: u32) -> Word {
        let shift = Self::shift(spot);
        let bits = match spot.source {
            _ if width == 0 => return 0.into(),
            Source::Word(word) => self.b.shr(word, shift),
            Source::Memory(area, first) => {
                let index = self.word_index(spot, first, 0);
                let low = self.b.load(area, index, if spot.alone { Word::of_width(width) } else { Word::BITS });
                let low = self.b.shr(low, shift);
                if spot.may_straddle(width) {
                    // If both words are one, what it adds lies above the mask.
                    let index = self.word_index(spot, first, width - 1);
                    let (high, rest) = (self.b.load(area, index, Word::BITS), self.b.xor(shift, 63));
                    let high = self.b.shl(high, 1);
                    let high = self.b.shl(high, rest);
                    self.b.or(low, high)
                } else {
                    low
                }
            }
        };
        self.b.and(bits, low_bits(width))
    }

    /// Writes up to 64 bits to memory.
    pub fn write(&mut self, spot: &Spot, width: u32, bits: Word) {
        self.change(spot, width, bits, low_bits(width));
    }

    /// Writes over bits that are 0.
    pub fn write_fresh(&mut self, spot: &Spot, width: u32, bits: Word) {
        self.change(spot, width, bits, 0);
    }

    fn change(&mut self, spot: &Spot, width: u32, bits: Word, mask: i64) {
        let Source::Memory(area, first) = spot.source else { unreachable!("only memory is written") };
        if width == 0 {
            return;
        }
        let (index, shift) = (self.word_index(spot, first, 0), Self::shift(spot));
        if spot.alone {
            return self.b.store(area, index, bits);
        }
        let (low, low_mask) = (self.b.shl(bits, shift), self.b.shl(mask, shift));
        self.splice(area, index, low, low_mask);
        if spot.may_straddle(width) {
            let (index, rest) = (self.word_index(spot, first, width - 1), self.b.xor(shift, 63));
            let [high, high_mask] = [bits, mask.into()].map(|word| {
                let half = self.b.shr(word, 1);
                self.b.shr(half, rest)
            });
            self.splice(area, index, high, high_mask);
        }
    }

    /// Clears a mask in a word of memory, and sets some bits.
    pub fn splice(&mut self, area: Area, index: Word, bits: Word, mask: Word) {
        let (old, kept) = (self.b.load(area, index, Word::BITS), self.b.xor(mask, -1));
        let cleared = self.b.and(old, kept);
        let new = self.b.or(cleared, bits);
        self.b.store(area, index, new);
    }

    /// Calls `body` with the position, in words, and the width of each 64 bits of a run.
    pub fn chunks(&mut self, width: u32, mut body: impl FnMut(&mut Self, Word, u32)) {
        let whole = width / 64;
        if whole <= 16 {
            (0..whole).for_each(|i| body(self, i.into(), 64));
        } else {
            self.count_up(whole.into(), Size::LARGE, &mut |this, i| body(this, i, 64));
        }
        if !width.is_multiple_of(64) {
            body(self, whole.into(), width % 64);
        }
    }

    /// The part of a run that [`chunks`](Lower::chunks) names.
    pub fn chunk(&mut self, spot: &Spot, i: Word) -> Spot {
        Spot { alone: spot.alone, ..self.past(spot, i, 64) }
    }

    pub fn read_chunk(&mut self, spot: &Spot, i: Word, width: u32) -> Word {
        let spot = self.chunk(spot, i);
        self.read(&spot, width)
    }

    /// A short run, as words.
    pub fn read_words(&mut self, spot: &Spot, width: u32) -> Vec<Word> {
        (0..width.div_ceil(64)).map(|i| self.read_chunk(spot, i.into(), (width - 64 * i).min(64))).collect()
    }

    pub fn copy_bits(&mut self, to: &Spot, from: &Spot, width: u32) {
        self.chunks(width, |this, i, width| {
            let (bits, to) = (this.read_chunk(from, i, width), this.chunk(to, i));
            this.write(&to, width, bits);
        });
    }

    /// A copy of a run, which nothing else writes to.
    pub fn copied(&mut self, from: &Spot, width: u32) -> Spot {
        if width <= 64 {
            return Spot::word(self.read(from, width));
        }
        let copy = Spot::own(self.b.allocate(width.div_ceil(64)), 0);
        self.copy_bits(&copy, from, width);
        copy
    }

    /// Fresh memory for this many bits, all 0.
    pub fn zeroed(&mut self, width: u32) -> Area {
        let area = self.b.allocate(width.div_ceil(64));
        self.b.fill(area, 0);
        area
    }

    /// Whether two runs differ.
    pub fn bits_differ(&mut self, a: &Spot, b: &Spot, width: u32) -> Word {
        let differences = self.accumulator(0);
        self.chunks(width, |this, i, width| {
            let (a, b) = (this.read_chunk(a, i, width), this.read_chunk(b, i, width));
            let difference = this.b.xor(a, b);
            this.splice(differences, 0.into(), difference, 0.into());
        });
        let differences = self.b.load(differences, 0, Word::BITS);
        self.b.is(Cond::Ne, differences, 0)
    }

    /// A fresh word of memory with a first value. Where its uses are unrolled, it ends up in registers.
    pub fn accumulator(&mut self, first: impl Into<Word>) -> Area {
        let area = self.b.allocate(1);
        self.b.store(area, 0, first);
        area
    }

    /// Adds to an accumulator, and gives what it held.
    pub fn bump(&mut self, accumulator: Area, by: impl Into<Word>, like: Word) -> Word {
        let old = self.b.load(accumulator, 0, like);
        let new = self.b.add(old, by);
        self.b.store(accumulator, 0, new);
        old
    }
}
