//! The canonical form of a packed state under any permutation of some values: it sorts all that the state says of each.

use crate::compile::Layout;
use crate::compile::layout::{Form, Format, read_bits, replace_bits};
use crate::model::Value;
use crate::symmetry::Scalarset;
use smallvec::SmallVec;

/// One orbit of a scalarset. A value's record is its entries, and then a bit for each scalar that holds it.
#[derive(Default)]
pub struct Orbit {
    /// The width of each entry, and where each value's lies: an entry of an array, or a bit of a set.
    entries: Vec<(u32, Vec<u32>)>,
    /// The scalars that may hold a value: where each lies, its width, and the code of each value.
    scalars: Vec<(u32, u32, Vec<u64>)>,
    len: usize,
}

type Records = SmallVec<[u128; 32]>;

impl Orbit {
    /// Fails if renaming the values would move one record into another, or a record is over 128 bits.
    pub fn new(layout: &Layout, set: &Scalarset, values: &[Value]) -> Option<Orbit> {
        let mut orbit = Orbit { len: values.len(), ..Orbit::default() };
        let is_once = set.holders.windows(2).all(|pair| pair[0].0 != pair[1].0);
        for &(var, depth) in &set.holders {
            let (format, at) = layout.vars[var.index()].as_ref().filter(|_| is_once)?;
            orbit.add(format, *at, depth, values)?;
        }
        (orbit.width() <= u128::BITS).then_some(orbit)
    }

    fn width(&self) -> u32 {
        self.entries.iter().map(|(width, _)| width).sum::<u32>() + self.scalars.len() as u32
    }

    fn add(&mut self, format: &Format, at: u32, depth: usize, values: &[Value]) -> Option<()> {
        // A type has all the values of an orbit or none.
        let codes = |format: &Format| values.iter().map(|it| format.position(it)).collect::<Option<Vec<u64>>>();
        let mut add_entries = |index: &Format, width: u32| {
            for (codes, done) in codes(index).iter().flat_map(|it| (0..width).step_by(64).map(move |done| (it, done))) {
                let starts = codes.iter().map(|&code| at + code as u32 * width + done);
                self.entries.push(((width - done).min(64), starts.collect()));
            }
        };
        match (&format.form, depth) {
            (Form::Array(index, entry), 0) => add_entries(index, entry.width),
            (Form::Set(member, _), 1) if matches!(member.form, Form::Scalar(_)) => add_entries(member, 1),
            (Form::Scalar(_), 0) => self.scalars.extend(codes(format).map(|codes| (at, format.width, codes))),
            (Form::Array(index, entry), _) if self.width() <= u128::BITS => {
                (0..index.count as u32).try_for_each(|i| self.add(entry, at + i * entry.width, depth - 1, values))?;
            }
            _ => return None,
        }
        Some(())
    }

    /// How many permutations there are, or `u64::MAX` for that many and more.
    pub fn order(&self) -> u64 {
        (1..=self.len as u64).fold(1, u64::saturating_mul)
    }

    #[inline]
    fn records(&self, state: &[u64]) -> Records {
        let (mut records, mut shift) = (Records::from_elem(0, self.len), 0);
        for (width, starts) in &self.entries {
            for (record, &at) in records.iter_mut().zip(starts) {
                *record |= u128::from(read_bits(state, at, *width)) << shift;
            }
            shift += width;
        }
        for ((at, width, codes), bit) in self.scalars.iter().zip(shift..) {
            let code = read_bits(state, *at, *width);
            codes.iter().position(|&it| it == code).into_iter().for_each(|value| records[value] |= 1 << bit);
        }
        records
    }

    #[inline]
    pub fn sort(&self, state: &mut [u64]) {
        // A move leaves most records in order, so they are sorted by insertion, and only those that moved are written.
        let (mut records, mut moved) = (self.records(state), self.len..0);
        for next in 1..self.len {
            let (record, mut at) = (records[next], next);
            while at > 0 && records[at - 1] > record {
                records[at] = records[at - 1];
                at -= 1;
                moved = moved.start.min(at)..next + 1;
            }
            records[at] = record;
        }
        for value in moved {
            let mut record = records[value];
            for (width, starts) in &self.entries {
                replace_bits(state, starts[value], *width, record as u64);
                record >>= width;
            }
            while record != 0 {
                let (at, width, codes) = &self.scalars[record.trailing_zeros() as usize];
                replace_bits(state, *at, *width, codes[value]);
                record &= record - 1;
            }
        }
    }

    /// How many different states the permutations make of a sorted one.
    pub fn count(&self, state: &[u64]) -> u64 {
        let records = self.records(state);
        let fixing = records.chunk_by(|a, b| a == b).flat_map(|equal| 1..=equal.len() as u64);
        self.order() / fixing.product::<u64>()
    }
}
