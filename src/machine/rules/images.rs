//! Works out all the images of a one-word state at once, a lane each, to find the least.

use super::actions::Actions;
use super::layout::Layout;
use super::ops::Op;
use super::symmetry::Symmetry;
use crate::machine::cpu::vectorised;
use crate::task::single;

/// The most symmetries, the identity among them, that are used. Eight words are one cache line and one AVX-512 vector.
pub const MAX_IMAGES: usize = 8;

/// Tables from parts of a state to their images. Lanes beyond the group repeat the identity.
pub struct Images {
    order: usize,
    lanes: usize,
    /// For each run of fields: its shift, its mask, and its first row.
    parts: Vec<(u32, u64, usize)>,
    rows: Vec<u64>,
    /// For each op that only flips bits, the bits that it flips in each image.
    flips: Vec<u64>,
}

/// Calls a method with the number of lanes as a constant.
macro_rules! in_lanes {
    ($images:ident.$method:ident($($arg:expr),*)) => {
        match $images.lanes {
            2 => $images.$method::<2>($($arg),*),
            4 => $images.$method::<4>($($arg),*),
            _ => $images.$method::<MAX_IMAGES>($($arg),*),
        }
    };
}

impl Images {
    /// `group` begins with the identity.
    pub fn new(layout: &Layout, group: &[Symmetry], ops: &[Op], actions: &Actions) -> Images {
        let lanes = group.len().next_power_of_two();
        let mut images = Images { order: group.len(), lanes, parts: Vec::new(), rows: Vec::new(), flips: Vec::new() };
        let mut fields = (0..layout.fields.len()).filter(|&field| layout.fields[field].bits > 0).peekable();
        while let Some(&first) = fields.peek() {
            let (shift, start) = (layout.fields[first].shift, images.rows.len());
            images.rows.resize(start + lanes, 0);
            while let Some(field) = fields.next_if(|&it| layout.fields[it].shift + layout.fields[it].bits <= shift + 8)
            {
                let (below, codes) = (images.rows.len() - start, 1 << layout.fields[field].bits);
                (1..codes).for_each(|_| images.rows.extend_from_within(start..start + below));
                for (code, rows) in images.rows[start..].chunks_exact_mut(below).enumerate() {
                    for lane in 0..lanes {
                        let image = group.get(lane).unwrap_or(&group[0]).placed(layout, field, code);
                        rows.iter_mut().skip(lane).step_by(lanes).for_each(|row| *row |= image);
                    }
                }
            }
            images.parts.push((shift, ((images.rows.len() - start) / lanes - 1) as u64, start / lanes));
        }
        if ops.iter().all(|op| op.run.is_none()) {
            in_lanes!(images.add_flips(layout, ops, actions));
        }
        images
    }

    fn add_flips<const L: usize>(&mut self, layout: &Layout, ops: &[Op], actions: &Actions) {
        for (op, flip) in ops.iter().zip(actions.flips()) {
            let fixed = op
                .effects
                .iter()
                .filter_map(|(field, _)| Some(layout.field(*field).placed(single(op.allowed(layout, *field))?)));
            let before = fixed.fold(0, |state, bits| state | bits);
            let (before, after) = (self.of::<L>(before), self.of::<L>(before ^ flip));
            self.flips.extend((0..L).map(|lane| before[lane] ^ after[lane]));
        }
    }

    pub fn order(&self) -> usize {
        self.order
    }

    #[inline(always)]
    fn of<const L: usize>(&self, state: u64) -> [u64; L] {
        let (rows, mut images) = (self.rows.as_chunks::<L>().0, [0; L]);
        for &(shift, mask, first) in &self.parts {
            let row = &rows[first + (state >> shift & mask) as usize];
            for lane in 0..L {
                images[lane] |= row[lane];
            }
        }
        images
    }

    /// Replaces each state by its least image.
    #[inline(always)]
    pub fn to_least(&self, states: &mut [u64]) {
        in_lanes!(self.to_least_in(states));
    }

    #[inline(always)]
    fn to_least_in<const L: usize>(&self, states: &mut [u64]) {
        for state in states {
            *state = least(self.of::<L>(*state));
        }
    }

    /// Appends the least image of the result of each pick, where ops only flip bits.
    #[inline(always)]
    pub fn least_flipped(&self, states: &[u64], picks: &[u64], scratch: &mut Vec<u64>, out: &mut Vec<u64>) {
        in_lanes!(self.least_flipped_in(states, picks, scratch, out));
    }

    #[inline(always)]
    fn least_flipped_in<const L: usize>(
        &self,
        states: &[u64],
        picks: &[u64],
        scratch: &mut Vec<u64>,
        out: &mut Vec<u64>,
    ) {
        scratch.resize(states.len() * L, 0);
        let (parents, flips, begin) = (scratch.as_chunks_mut::<L>().0, self.flips.as_chunks::<L>().0, out.len());
        for (images, &state) in parents.iter_mut().zip(states) {
            *images = self.of(state);
        }
        out.resize(begin + picks.len(), 0);
        for (result, &pick) in out[begin..].iter_mut().zip(picks) {
            let (mut images, flip) = (parents[(pick >> 32) as usize], &flips[pick as u32 as usize]);
            for lane in 0..L {
                images[lane] ^= flip[lane];
            }
            *result = least(images);
        }
    }

    /// How many different images the states have in all.
    pub fn positions(&self, states: &[u64]) -> u64 {
        vectorised(
            #[inline(always)]
            || in_lanes!(self.positions_in(states)),
        )
    }

    #[inline(always)]
    fn positions_in<const L: usize>(&self, states: &[u64]) -> u64 {
        let mut by_matches = [0; MAX_IMAGES + 1];
        for &state in states {
            by_matches[self.of::<L>(state).iter().filter(|&&image| image == state).count()] += 1;
        }
        let padding = L - self.order;
        (1..=self.order).map(|fixing| by_matches[fixing + padding] * (self.order / fixing) as u64).sum()
    }
}

#[inline(always)]
fn least<const L: usize>(images: [u64; L]) -> u64 {
    images.into_iter().fold(u64::MAX, u64::min)
}
