//! Where a turn or mirror of the board takes each field of a packed state.

use crate::compile::Layout;
use crate::compile::layout::{Encoding, Form, Format, Group, Shape, read_bits, replace_bits};
use crate::machine::images::Carried;
use crate::model::{Automorphism, Model, Sort};
use crate::symmetry::mirrored;
use smallvec::SmallVec;

/// The widest field whose images are tabulated.
const MAX_WIDTH: u32 = 14;

/// Fails if some field is too wide, or has no image of its own.
pub fn fields(model: &Model, layout: &Layout, map: &Automorphism) -> Option<Vec<Carried>> {
    let mut mirror = Mirror { model, layout, map, fields: Vec::new() };
    layout.vars.iter().flatten().try_for_each(|(format, at)| mirror.value(format, *at, *at))?;
    (0..layout.groups.len()).filter(|&at| layout.is_stored(&layout.groups[at])).try_for_each(|at| mirror.group(at))?;
    Some(mirror.fields)
}

/// Sorts the records of each list of pieces in an image, and clears those that are not in use.
pub fn tidy(layout: &Layout, state: &mut [u64]) {
    let is_list = |group: &&Group| group.encoding == Encoding::Listed && (group.most > 1 || group.varies);
    for group in layout.groups.iter().filter(is_list).filter(|group| layout.is_stored(group)) {
        let (width, at) = (group.record_width(), |i: u32| group.at + i * group.record_width());
        let len = if group.varies { read_bits(state, at(group.most), group.count_width()) as u32 } else { group.most };
        let mut records: SmallVec<[u64; 16]> = (0..len).map(|i| read_bits(state, at(i), width)).collect();
        tiny_sort::stable::sort(&mut records);
        records.resize(group.most as usize, 0);
        (0..).zip(records).for_each(|(i, record)| replace_bits(state, at(i), width, record));
    }
}

struct Mirror<'a> {
    model: &'a Model,
    layout: &'a Layout,
    map: &'a Automorphism,
    fields: Vec<Carried>,
}

/// Whether a turn may change a value of this sort.
fn turns(sort: &Sort) -> bool {
    matches!(sort, Sort::Cell | Sort::Dir | Sort::Offset)
        || matches!(sort, Sort::Array(index, _) if turns(&index.sort()))
        || sort.member().is_some_and(turns)
}

impl Mirror<'_> {
    /// The image of each code of a scalar.
    fn codes(&self, format: &Format) -> Option<Vec<u64>> {
        let is_small = matches!(format.form, Form::Scalar(_)) && format.width <= MAX_WIDTH;
        let values = is_small.then(|| format.values())?.iter();
        values.map(|value| format.position(&self.map.scalar(&self.model.board, value))).collect()
    }

    fn value(&mut self, format: &Format, from: u32, to: u32) -> Option<()> {
        match &format.form {
            _ if !turns(&format.sort) => self.fields.extend(Carried::bits(from, to, format.width)),
            Form::Scalar(_) => self.fields.push(Carried { from, to, width: format.width, codes: self.codes(format)? }),
            Form::Array(index, entry) => {
                for (at, image) in (0..).zip(self.codes(index)?) {
                    self.value(entry, from + at * entry.width, to + image as u32 * entry.width)?;
                }
            }
            Form::Set(member, _) => {
                let images = (0..).zip(self.codes(member)?);
                self.fields.extend(images.flat_map(|(at, image)| Carried::bits(from + at, to + image as u32, 1)));
            }
            Form::List(..) | Form::Optional(_) => return None,
        }
        Some(())
    }

    fn group(&mut self, index: usize) -> Option<()> {
        let (model, layout, group) = (self.model, self.layout, &self.layout.groups[index]);
        let pieces = &layout.kinds[group.kind.index()];
        let width = group.record_width();
        if group.slots.is_empty() || pieces.shape == Shape::Free || width > MAX_WIDTH {
            return group.slots.is_empty().then_some(());
        }
        let varying = || pieces.fields.iter().filter(|field| field.area.is_some());
        // Each record's group and record in the image. One that stands for no piece has none.
        let image = |record: u64| {
            let piece = layout.piece_of(model, group, record)?;
            layout.record_of(model, layout.ids[group.slots.start as usize], &mirrored(model, self.map, &piece))
        };
        let images: Vec<_> = (0..(group.places.len() as u64) << group.payload).map(image).collect();
        let other = &layout.groups[images.iter().flatten().next()?.0];
        let shape = |it: &Group| (it.encoding, it.most, it.varies, it.places.len());
        if shape(other) != shape(group) || images.iter().flatten().any(|it| layout.groups[it.0].slots != other.slots) {
            return None;
        }
        let codes: Vec<u64> = images.iter().map(|it| it.map_or(0, |(_, record)| record)).collect();
        let (from, to, places) = (group.at, other.at, group.places.len() as u32);
        match group.encoding {
            Encoding::Listed => {
                let record =
                    |i: u32| Carried { from: from + i * width, to: to + i * width, width, codes: codes.clone() };
                let count = Carried::bits(from + group.most * width, to + group.most * width, group.count_width());
                self.fields.extend((0..group.most).map(record).chain(count));
            }
            Encoding::Board => {
                let images = (0..).zip(&images).filter_map(|(key, image)| Some((key, image.as_ref()?.1 as u32)));
                self.fields.extend(images.flat_map(|(key, image)| Carried::bits(from + key, to + image, 1)));
            }
            Encoding::Mapped if varying().any(|field| turns(&field.format.sort)) => return None,
            Encoding::Mapped => {
                for place in 0..places {
                    let image = (codes[(place as usize) << group.payload] >> group.payload) as u32;
                    let payload = |place: u32| places + place * group.payload;
                    self.fields.extend(Carried::bits(from + place, to + image, 1));
                    self.fields.extend(Carried::bits(from + payload(place), to + payload(image), group.payload));
                }
            }
        }
        Some(())
    }
}
