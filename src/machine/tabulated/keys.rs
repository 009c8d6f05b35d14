//! Canonical keys: packs a tabulated state into a word or two, the same for all its symmetric images.
#![allow(unsafe_code)]

use super::{Cells, Symmetry, Tabulated};
use std::ops::BitXor;

/// How many images are worked out at once. A smaller group of symmetries is repeated to fill them.
pub const IMAGES: usize = 8;

/// A packed state. One word holds at most 63 bits, since vectors compare words as signed.
pub trait Key: Copy + Ord + std::hash::Hash + Default + BitXor<Output = Self> + Send + Sync {
    const WORDS: usize;
    fn field(code: u8, shift: u32) -> Self;
    fn from_words(words: &[u64]) -> Self;
    fn byte_at(self, shift: u32) -> u8;
    fn push_to(self, words: &mut Vec<u64>);

    /// The same images, if vectors can work on them.
    fn narrow(_images: &[Images<Self>]) -> Option<&[Images<u64>]> {
        None
    }

    fn narrow_mut(_images: &mut [Images<Self>]) -> Option<&mut [Images<u64>]> {
        None
    }
}

impl Key for u64 {
    const WORDS: usize = 1;

    fn field(code: u8, shift: u32) -> u64 {
        u64::from(code).unbounded_shl(shift)
    }

    #[inline]
    fn from_words(words: &[u64]) -> u64 {
        words[0]
    }

    #[inline]
    fn byte_at(self, shift: u32) -> u8 {
        self.wrapping_shr(shift) as u8
    }

    #[inline]
    fn push_to(self, words: &mut Vec<u64>) {
        words.push(self);
    }

    fn narrow(images: &[Images<u64>]) -> Option<&[Images<u64>]> {
        Some(images)
    }

    fn narrow_mut(images: &mut [Images<u64>]) -> Option<&mut [Images<u64>]> {
        Some(images)
    }
}

impl Key for u128 {
    const WORDS: usize = 2;

    fn field(code: u8, shift: u32) -> u128 {
        u128::from(code).unbounded_shl(shift)
    }

    fn from_words(words: &[u64]) -> u128 {
        u128::from(words[0]) | u128::from(words[1]) << 64
    }

    fn byte_at(self, shift: u32) -> u8 {
        self.wrapping_shr(shift) as u8
    }

    fn push_to(self, words: &mut Vec<u64>) {
        words.extend([self as u64, (self >> 64) as u64]);
    }
}

/// A state's keys under each symmetry. Those of a board are the exclusive or of those of its slots.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Images<K>([K; IMAGES]);

impl<K: Key> Images<K> {
    #[inline(always)]
    fn with(&self, other: &Images<K>) -> Images<K> {
        Images(std::array::from_fn(|i| self.0[i] ^ other.0[i]))
    }

    /// The key that stands for them all.
    #[inline(always)]
    fn least(&self) -> K {
        let [a, b, c, d, e, f, g, h] = self.0;
        a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h)))
    }
}

/// The layout of keys: a field for each slot, then one for an afterstate's chance suffix.
pub struct Keys<K> {
    /// The shift and mask of each field.
    fields: Vec<(u32, u8)>,
    /// By field, then code.
    images: Vec<Images<K>>,
    stride: usize,
    order: usize,
}

/// How many codes each field has.
fn sizes(tables: &Tabulated) -> impl Iterator<Item = usize> {
    tables.slots().iter().map(|slot| slot.values.len()).chain([tables.chance_suffixes().len()])
}

fn width(codes: usize) -> u32 {
    codes.next_power_of_two().trailing_zeros()
}

impl Tabulated {
    /// How many bits a key needs.
    pub fn key_bits(&self) -> u32 {
        sizes(self).map(width).sum()
    }
}

/// One of some boards, and some bits to flip in one of its fields.
#[derive(Clone, Copy)]
pub struct Edit {
    board: u32,
    row: u32,
}

impl<K: Key> Keys<K> {
    pub fn new(tables: &Tabulated, symmetries: &[Symmetry]) -> Keys<K> {
        let field = |shift: &mut u32, codes: usize| {
            *shift += width(codes);
            Some((*shift - width(codes), (codes.next_power_of_two() - 1) as u8))
        };
        let fields: Vec<(u32, u8)> = sizes(tables).scan(0, field).collect();
        let stride = sizes(tables).max().unwrap_or(0).next_power_of_two();
        let images = |at: usize| {
            let fields = &fields;
            let image = move |code: usize, symmetry: &Symmetry| match symmetry.slots.get(at) {
                Some(&to) => K::field(code as u8, fields[to].0),
                None => K::field(symmetry.chance_suffixes.get(code).copied().unwrap_or(0), fields[at].0),
            };
            (0..stride).map(move |code| Images(std::array::from_fn(|i| image(code, &symmetries[i % symmetries.len()]))))
        };
        Keys { images: (0..fields.len()).flat_map(images).collect(), fields, stride, order: symmetries.len() }
    }

    /// The images of a state, or of an afterstate less its chance suffix.
    fn of_slots(&self, cells: &Cells) -> Images<K> {
        let codes = cells.0[..self.fields.len() - 1].iter().enumerate();
        let rows = codes.map(|(slot, &code)| &self.images[slot * self.stride + usize::from(code)]);
        rows.fold(Images([K::default(); IMAGES]), |images, row| images.with(row))
    }

    /// The key of a state.
    pub fn least(&self, cells: &Cells) -> K {
        self.of_slots(cells).least()
    }

    /// The same, as words.
    pub fn key(&self, cells: &Cells) -> Vec<u64> {
        let mut words = Vec::new();
        self.least(cells).push_to(&mut words);
        words
    }

    #[inline]
    pub fn edit(&self, board: usize, slot: usize, flipped: u8) -> Edit {
        Edit { board: board as u32, row: (slot * self.stride) as u32 + u32::from(flipped) }
    }

    /// The edit that gives an afterstate its chance suffix.
    #[inline]
    pub fn suffix_edit(&self, board: usize, chance_suffix: u8) -> Edit {
        self.edit(board, self.fields.len() - 1, chance_suffix)
    }

    /// Replaces `out` with the images of each board, less any chance suffix.
    pub fn images_of<'c>(&self, boards: impl ExactSizeIterator<Item = &'c Cells>, out: &mut Vec<Images<K>>) {
        out.resize(boards.len(), Images([K::default(); IMAGES]));
        #[cfg(target_arch = "x86_64")]
        if let (Some(rows), Some(out), true) =
            (K::narrow(&self.images), K::narrow_mut(out), is_x86_feature_detected!("avx2"))
        {
            // SAFETY: the processor has AVX2.
            return unsafe { vector::images_of(rows, self.stride, self.fields.len() - 1, boards, out) };
        }
        boards.zip(out).for_each(|(board, images)| *images = self.of_slots(board));
    }

    /// Appends the key that each edit gives.
    pub fn least_of(&self, boards: &[Images<K>], edits: &[Edit], out: &mut Vec<u64>) {
        #[cfg(target_arch = "x86_64")]
        if let (Some(rows), Some(boards), true) =
            (K::narrow(&self.images), K::narrow(boards), is_x86_feature_detected!("avx2"))
        {
            // SAFETY: the processor has AVX2.
            return unsafe { vector::least_of(rows, boards, edits, out) };
        }
        edits
            .iter()
            .for_each(|edit| boards[edit.board as usize].with(&self.images[edit.row as usize]).least().push_to(out));
    }

    /// Replaces `out`, which holds nothing but what this gave before, with the boards of some keys.
    pub fn unpack_all(&self, words: &[u64], out: &mut Vec<Cells>) {
        out.resize(words.len() / K::WORDS, Cells::ZERO);
        for (field, &(shift, mask)) in self.fields.iter().enumerate() {
            let at = if field + 1 == self.fields.len() { Cells::CHANCE_SUFFIX } else { field % 64 };
            for (cells, key) in out.iter_mut().zip(words.chunks_exact(K::WORDS)) {
                cells.0[at] = K::from_words(key).byte_at(shift) & mask;
            }
        }
    }

    /// How many different images a state has.
    pub fn orbit(&self, cells: &Cells) -> u64 {
        let images = self.of_slots(cells).0;
        (self.order / images[..self.order].iter().filter(|&&image| image == images[0]).count()) as u64
    }
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use super::{Cells, Edit, Images};
    use bytemuck::cast;
    use std::arch::x86_64::*;

    #[inline]
    #[target_feature(enable = "avx2")]
    fn with([low, high]: [__m256i; 2], row: &Images<u64>) -> [__m256i; 2] {
        let row: [__m256i; 2] = cast(row.0);
        [_mm256_xor_si256(low, row[0]), _mm256_xor_si256(high, row[1])]
    }

    #[target_feature(enable = "avx2")]
    pub fn images_of<'c>(
        rows: &[Images<u64>],
        stride: usize,
        slots: usize,
        boards: impl Iterator<Item = &'c Cells>,
        out: &mut [Images<u64>],
    ) {
        for (board, out) in boards.zip(out) {
            let mut images = [_mm256_setzero_si256(); 2];
            for (slot, &code) in board.0[..slots].iter().enumerate() {
                images = with(images, &rows[slot * stride + usize::from(code)]);
            }
            out.0 = cast(images);
        }
    }

    #[target_feature(enable = "avx2")]
    pub fn least_of(rows: &[Images<u64>], boards: &[Images<u64>], edits: &[Edit], out: &mut Vec<u64>) {
        let first = out.len();
        out.resize(first + edits.len(), 0);
        for (edit, key) in edits.iter().zip(&mut out[first..]) {
            let [low, high] = with(cast(boards[edit.board as usize].0), &rows[edit.row as usize]);
            let [low, high]: [__m128i; 2] = cast(_mm256_blendv_epi8(low, high, _mm256_cmpgt_epi64(low, high)));
            let [low, high]: [u64; 2] = cast(_mm_blendv_epi8(low, high, _mm_cmpgt_epi64(low, high)));
            *key = low.min(high);
        }
    }
}
