//! Packs a tabulated state into a word or two, the same for all its images.

use crate::machine::tabulated::{Cells, Symmetry, Tabulated};
use std::ops::BitXor;

/// How many images are worked out at once. A smaller group of symmetries is repeated to fill them.
pub const IMAGES: usize = 8;

/// A packed state.
pub trait Key: Copy + Ord + std::hash::Hash + Default + BitXor<Output = Self> + Send + Sync {
    const WORDS: usize;
    fn field(code: u8, shift: u32) -> Self;
    fn from_words(words: &[u64]) -> Self;
    fn byte_at(self, shift: u32) -> u8;
    fn push_to(self, words: &mut Vec<u64>);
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
    pub fn with(&self, other: &Images<K>) -> Images<K> {
        Images(std::array::from_fn(|i| self.0[i] ^ other.0[i]))
    }

    /// The key that stands for them all.
    #[inline(always)]
    pub fn least(&self) -> K {
        let [a, b, c, d, e, f, g, h] = self.0;
        a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h)))
    }
}

/// The layout of keys: a field for each slot, then one for an afterstate's tail.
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
    tables.slots().iter().map(|slot| slot.values.len()).chain([tables.tails().len()])
}

fn width(codes: usize) -> u32 {
    codes.next_power_of_two().trailing_zeros()
}

/// How many bits a key needs.
pub fn bits(tables: &Tabulated) -> u32 {
    sizes(tables).map(width).sum()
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
                None => K::field(symmetry.tails.get(code).copied().unwrap_or(0), fields[at].0),
            };
            (0..stride).map(move |code| Images(std::array::from_fn(|i| image(code, &symmetries[i % symmetries.len()]))))
        };
        Keys { images: (0..fields.len()).flat_map(images).collect(), fields, stride, order: symmetries.len() }
    }

    #[inline(always)]
    pub fn of_field(&self, field: usize, code: u8) -> &Images<K> {
        &self.images[field * self.stride + usize::from(code)]
    }

    /// The images of a state, or of an afterstate less its tail.
    #[inline(always)]
    pub fn of_slots(&self, cells: &Cells) -> Images<K> {
        let codes = cells.0[..self.fields.len() - 1].iter().enumerate();
        codes.fold(Images([K::default(); IMAGES]), |images, (slot, &code)| images.with(self.of_field(slot, code)))
    }

    #[inline(always)]
    pub fn of_afterstate(&self, cells: &Cells) -> K {
        self.of_slots(cells).with(self.of_field(self.fields.len() - 1, cells.0[Cells::TAIL])).least()
    }

    #[inline(always)]
    pub fn unpack(&self, words: &[u64]) -> Cells {
        let (key, mut cells) = (K::from_words(words), Cells::ZERO);
        let (&(shift, mask), slots) = self.fields.split_last().expect("there is a field for the tail");
        cells.0[Cells::TAIL] = key.byte_at(shift) & mask;
        slots.iter().zip(&mut cells.0).for_each(|(&(shift, mask), code)| *code = key.byte_at(shift) & mask);
        cells
    }

    /// How many different images a state has.
    pub fn orbit(&self, cells: &Cells) -> u64 {
        let images = self.of_slots(cells).0;
        (self.order / images[..self.order].iter().filter(|&&image| image == images[0]).count()) as u64
    }
}
