//! The images of packed states of any width under a few symmetries, by one table lookup for each byte or so.

use crate::compile::layout::{read_bits, write_bits};
use smallvec::{SmallVec, smallvec};

/// The widest state whose images are worth their tables.
pub const MAX_WORDS: usize = 8;

type Words = SmallVec<[u64; MAX_WORDS]>;

/// Where a symmetry takes one field of a state, and the image of each of its codes.
pub struct Carried {
    pub from: u32,
    pub to: u32,
    pub width: u32,
    pub codes: Vec<u64>,
}

impl Carried {
    /// Bits that move as they are.
    pub fn bits(from: u32, to: u32, width: u32) -> impl Iterator<Item = Carried> {
        (0..width).map(move |bit| Carried { from: from + bit, to: to + bit, width: 1, codes: vec![0, 1] })
    }
}

/// For each symmetry but the identity: each run of bits, by its start and width, with the image of each of its values.
#[derive(Default)]
pub struct Images(Vec<Vec<(u32, u32, Vec<u64>)>>);

impl Images {
    /// Adds a symmetry. With the identity, all of them must form a group.
    pub fn add(&mut self, words: usize, mut fields: Vec<Carried>) {
        tiny_sort::stable::sort_by_key(&mut fields, |field| field.from);
        let mut runs: Vec<(u32, u32, Vec<u64>)> = Vec::new();
        for Carried { from, to, width, codes } in fields.into_iter().filter(|field| field.width > 0) {
            if !runs.last().is_some_and(|&(at, len, _)| at + len == from && len + width <= 8) {
                runs.push((from, 0, vec![0; words]));
            }
            let (_, len, rows) = runs.last_mut().expect("there is a run");
            let below = rows.len();
            (1..1 << width).for_each(|_| rows.extend_from_within(..below));
            for (rows, &code) in rows.chunks_exact_mut(below).zip(&codes) {
                rows.chunks_exact_mut(words).for_each(|row| write_bits(row, to, width, code));
            }
            *len += width;
        }
        self.0.push(runs);
    }

    /// How many symmetries there are, with the identity.
    pub fn order(&self) -> usize {
        1 + self.0.len()
    }

    /// Calls `visit` with each image of a state but itself.
    #[inline]
    fn each(&self, state: &[u64], mut visit: impl FnMut(&mut [u64])) {
        let mut image: Words = smallvec![0; state.len()];
        for runs in &self.0 {
            image.fill(0);
            for (at, width, rows) in runs {
                let row = &rows[read_bits(state, *at, *width) as usize * state.len()..];
                image.iter_mut().zip(row).for_each(|(word, bits)| *word |= bits);
            }
            visit(&mut image);
        }
    }

    /// Replaces a state by its least image. `tidy` puts an image in the form that the state has.
    #[inline]
    pub fn to_least(&self, state: &mut [u64], tidy: impl Fn(&mut [u64])) {
        if self.0.is_empty() {
            return;
        }
        self.each(&Words::from_slice(state), |image| {
            tidy(image);
            if *image < *state {
                state.copy_from_slice(image);
            }
        });
    }

    /// How many different images a state has.
    pub fn count(&self, state: &[u64], tidy: impl Fn(&mut [u64])) -> u64 {
        let mut fixing = 1;
        self.each(state, |image| {
            tidy(image);
            fixing += usize::from(image == state);
        });
        (self.order() / fixing) as u64
    }
}
