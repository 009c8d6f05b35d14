//! A cost for each state, in as few bytes as the greatest cost needs.

use crate::host::{Pages, prefetch};
use crate::search::Limit;
use std::ops::Range;

/// An array of costs. It starts at one byte each, and doubles that when a cost does not fit.
pub struct Costs {
    bytes: Pages<u8>,
    width: usize,
}

impl Costs {
    pub fn new() -> Costs {
        Costs { bytes: Pages::default(), width: 1 }
    }

    /// How many bytes each cost takes.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn resize(&mut self, len: usize) -> Result<(), Limit> {
        self.bytes.resize(len * self.width)
    }

    #[inline]
    pub fn get(&self, at: usize) -> u64 {
        read(&self.bytes, self.width, at)
    }

    /// Widens the array until it can hold this cost.
    #[inline]
    pub fn admit(&mut self, cost: u64) -> Result<(), Limit> {
        while self.width < Costs::width_of(cost) {
            self.widen()?;
        }
        Ok(())
    }

    pub fn width_of(cost: u64) -> usize {
        ((cost | 1).ilog2() / 8 + 1).next_power_of_two() as usize
    }

    /// Equal parts of the array, for threads to change.
    pub fn parts(&mut self, len: usize) -> impl Iterator<Item = CostsMut<'_>> {
        let width = self.width;
        self.bytes.chunks_mut(len * width).map(move |bytes| CostsMut { bytes, width })
    }

    pub fn all(&mut self) -> CostsMut<'_> {
        CostsMut { bytes: &mut self.bytes, width: self.width }
    }

    #[inline]
    pub fn prefetch(&self, at: usize) {
        prefetch(&self.bytes, at * self.width);
    }

    /// Doubles the width in place. It starts from the last cost, so that none is overwritten before it has moved.
    #[cold]
    fn widen(&mut self) -> Result<(), Limit> {
        let (used, width) = (self.bytes.len(), self.width);
        self.bytes.resize(2 * used)?;
        for at in (0..used).step_by(width).rev() {
            self.bytes.copy_within(at..at + width, 2 * at);
            self.bytes[2 * at + width..][..width].fill(0);
        }
        self.width *= 2;
        Ok(())
    }
}

/// Some of the costs. Each that is set must have been [admitted](Costs::admit).
pub struct CostsMut<'a> {
    bytes: &'a mut [u8],
    width: usize,
}

impl CostsMut<'_> {
    #[inline]
    pub fn get(&self, at: usize) -> u64 {
        read(self.bytes, self.width, at)
    }

    #[inline]
    pub fn set(&mut self, at: usize, cost: u64) {
        match self.width {
            1 => self.bytes[at] = cost as u8,
            2 => self.bytes.as_chunks_mut().0[at] = (cost as u16).to_le_bytes(),
            4 => self.bytes.as_chunks_mut().0[at] = (cost as u32).to_le_bytes(),
            _ => self.bytes.as_chunks_mut().0[at] = cost.to_le_bytes(),
        }
    }

    #[inline]
    pub fn prefetch(&self, at: usize) {
        prefetch(self.bytes, at * self.width);
    }

    pub fn copy_within(&mut self, from: Range<usize>, to: usize) {
        self.bytes.copy_within(from.start * self.width..from.end * self.width, to * self.width);
    }
}

#[inline]
fn read(bytes: &[u8], width: usize, at: usize) -> u64 {
    match width {
        1 => bytes[at].into(),
        2 => u16::from_le_bytes(bytes.as_chunks().0[at]).into(),
        4 => u32::from_le_bytes(bytes.as_chunks().0[at]).into(),
        _ => u64::from_le_bytes(bytes.as_chunks().0[at]),
    }
}

#[cfg(test)]
mod tests {
    use super::Costs;

    #[test]
    fn earlier_costs_survive_each_widening() {
        let wanted = [0, 255, 7, 256, 65_535, 1 << 16, 3, 1 << 32, u64::MAX];
        let mut costs = Costs::new();
        for (id, &cost) in (0..).zip(&wanted) {
            costs.resize(id + 1).unwrap();
            costs.admit(cost).unwrap();
            costs.all().set(id, cost);
            assert_eq!((0..=id).map(|id| costs.get(id)).collect::<Vec<_>>(), wanted[..=id]);
        }
        assert_eq!(costs.width(), 8);
    }
}
