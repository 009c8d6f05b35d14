//! Unpacks pieces into their slots, and packs the groups that a move has touched.

use super::bits::Spot;
use super::loops::Size;
use super::pieces::CELLS;
use super::{Lower, RuntimeCall};
use crate::compile::analysis::Effects;
use crate::compile::layout::{Encoding, Group, Pieces, Shape};
use crate::ir::{Area, Cond, NONE, Target, Word, low_bits};
use crate::model::CellId;

/// Up to this many records are sorted in registers, with no jump.
const MAX_NETWORK: u32 = 12;

impl<'m> Lower<'m> {
    fn pieces_of(&self, group: &Group) -> &'m Pieces {
        &self.layout.kinds[group.kind.index()]
    }

    fn spot_of_group(&self, group: &Group) -> Spot {
        Spot::shared(self.layout.memory.packed, group.at)
    }

    /// Whether a group's bits are just the cells that it covers.
    fn is_own_board(&self, group: &Group) -> bool {
        group.encoding == Encoding::Board
            && group.payload == 0
            && self.pieces_of(group).shape == Shape::Single
            && group.places.len() == self.cells() as usize
    }

    pub fn unpack(&mut self) {
        let layout = self.layout;
        let own =
            layout.kinds.iter().filter(|pieces| pieces.board != layout.memory.solid).filter_map(|pieces| pieces.board);
        own.for_each(|board| self.b.fill(board, 0));
        if let Some(solid) = layout.memory.solid {
            let words: &[i64] = bytemuck::cast_slice(&layout.static_solids);
            if words.len() <= 4 {
                words.iter().enumerate().for_each(|(i, &word)| self.b.store(solid, i, word));
            } else {
                let from = self.b.constants(words);
                self.b.copy(solid, from);
            }
        }
        layout.groups.iter().filter(|group| layout.is_stored(group)).for_each(|group| self.unpack_group(group));
    }

    fn unpack_group(&mut self, group: &'m Group) {
        let (pieces, spot, width) = (self.pieces_of(group), self.spot_of_group(group), group.record_width());
        if group.varies {
            let anchors = Area { at: self.layout.memory.anchors.at + group.slots.start, len: group.slots.len() as u32 };
            self.b.fill(anchors, NONE);
        }
        if group.encoding == Encoding::Listed {
            let count = self.past(&spot, group.most, width);
            let count = if group.varies {
                self.read(&count, group.count_width()).assume(0, group.most.into())
            } else {
                group.most.into()
            };
            if group.varies {
                self.b.store(Area::word(group.used), 0, count);
            }
            return self.count_up(count, Size::SMALL, &mut |this, i| {
                let record = this.past(&spot, i, width);
                let place = this.past(&record, group.payload, 1);
                let place = this.read(&place, group.place_width());
                this.unpack_piece(group, i, place, &record, true);
            });
        }
        let marks = !self.is_own_board(group);
        if !marks {
            for board in self.boards_of(pieces) {
                self.chunks(self.cells(), |this, i, width| {
                    let bits = this.read_chunk(&spot, i, width);
                    this.splice(board, i, bits, 0.into());
                });
            }
        }
        let keys = if group.encoding == Encoding::Board { group.width() } else { group.places.len() as u32 };
        let unpack = |this: &mut Self, i: Word, key: Word| {
            let (place, payload) = match group.encoding {
                Encoding::Board => (this.b.shr(key, group.payload), Spot::word(key)),
                _ => {
                    let payloads = this.past(&spot, keys, 1);
                    (key, this.past(&payloads, key, group.payload))
                }
            };
            this.unpack_piece(group, i, place, &payload, marks);
        };
        if !group.varies && keys <= 192 && self.affords(group.most.into(), Size::SMALL) {
            let mut words = self.read_words(&spot, keys);
            return self.copies(0..group.most, |this, i| {
                let key = this.take_lowest(&mut words).assume(0, i64::from(keys) - 1);
                unpack(this, i.into(), key);
            });
        }
        let (count, like) = (self.accumulator(0), Word::range(0, group.most.into()));
        self.each_bit(&spot, keys, &mut |this, key| {
            let i = this.bump(count, 1, like).assume(0, i64::from(group.most) - 1);
            unpack(this, i, key);
        });
        if group.varies {
            self.b.copy(Area::word(group.used), count.at);
        }
    }

    /// Fills a group's slot `i`, and if it `marks`, puts the piece on the boards.
    fn unpack_piece(&mut self, group: &Group, i: Word, place: Word, payload: &Spot, marks: bool) {
        let (pieces, piece) = (self.pieces_of(group), self.b.add(i, group.slots.start));
        let mut at = 0;
        for (spot, width) in self.payload_spots(pieces, piece) {
            let bits = self.past(payload, at, 1);
            self.copy_bits(&spot, &bits, width);
            at += width;
        }
        let anchor = if pieces.shape == Shape::Free {
            let cells = self.cover_at(pieces, piece, 0.into());
            self.end_of(&cells, &CELLS, false, Target::ERROR).word()
        } else {
            let cells = self.b.table(group.places.iter().map(|cell| cell.0.into()));
            self.b.lookup(&cells, place)
        };
        self.b.store(self.layout.memory.anchors, piece, anchor);
        if marks && self.boards_of(pieces).next().is_some() {
            let cells = self.cover_at(pieces, piece, anchor);
            self.mark(pieces, &cells, true);
        }
    }

    /// Where the parts of a piece's payload lie, and their widths.
    fn payload_spots(&mut self, pieces: &Pieces, piece: Word) -> Vec<(Spot, u32)> {
        let mut spots: Vec<_> = (0..pieces.fields.len()).filter_map(|i| self.field_spot(pieces, i, piece)).collect();
        spots.extend((pieces.shape == Shape::Free).then(|| self.cover_spot(pieces, piece)));
        spots.into_iter().map(|(spot, format)| (spot, format.width)).collect()
    }

    fn place_of(&mut self, group: &Group, piece: Word) -> Word {
        let (anchor, last) = (self.anchor(piece), group.places.len() as i64 - 1);
        if group.places.len() == self.cells() as usize {
            return anchor;
        }
        let places =
            (0..self.cells()).map(|cell| group.places.binary_search(&CellId(cell)).map_or(0, |place| place as i64));
        let places = self.b.table(places);
        self.b.lookup(&places, anchor).assume(0, last.max(0))
    }

    /// The words of the record of a piece that is there, the lowest first.
    pub fn record(&mut self, group: &Group, piece: Word) -> Vec<Word> {
        let (record, mut at) = (self.zeroed(group.record_width()), 0);
        for (spot, width) in self.payload_spots(self.pieces_of(group), piece) {
            self.copy_bits(&Spot::shared(record, at), &spot, width);
            at += width;
        }
        if group.place_width() > 0 {
            let place = self.place_of(group, piece);
            self.write_fresh(&Spot::shared(record, at), group.place_width(), place);
        }
        self.read_words(&Spot::own(record, 0), group.record_width())
    }

    /// Brings the packed state up to date, for all kinds or for those that some code touches.
    pub fn pack_touched(&mut self, only: Option<&Effects>) {
        for (index, group) in self.layout.groups.iter().enumerate() {
            if self.touched.groups[index]
                && only.is_none_or(|effects| effects.touches(group.kind))
                && self.b.is_reachable()
            {
                let (to, from) = (self.spot_of_group(group), self.packed_group(group));
                self.copy_bits(&to, &from, group.width());
            }
        }
    }

    fn packed_group(&mut self, group: &'m Group) -> Spot {
        let (pieces, width) = (self.pieces_of(group), group.record_width());
        if group.varies
            && group.encoding != Encoding::Listed
            && self.layout.narrows
            && group.most < group.slots.len() as u32
        {
            let (count, like) = (self.accumulator(0), Word::range(0, group.slots.len() as i64));
            self.each_member(group, Size::SMALL, &mut |this, _| _ = this.bump(count, 1, like));
            let count = self.b.load(count, 0, like);
            self.b.branch(Cond::Gt, count, group.most, Target::TOO_NARROW);
        }
        if let Some(board) = pieces.board.filter(|_| self.is_own_board(group) && pieces.groups.len() == 1) {
            return Spot::own(board, 0);
        }
        let area = self.zeroed(group.width());
        let bits = Spot::shared(area, 0);
        match group.encoding {
            Encoding::Listed
                if !group.varies && group.most <= MAX_NETWORK && width < 64 && (self.unroll || group.most == 1) =>
            {
                let records: Vec<Word> = group
                    .slots
                    .clone()
                    .map(|slot| self.record(group, slot.into()).first().copied().unwrap_or(0.into()))
                    .collect();
                (0..)
                    .zip(self.sorted_words(records))
                    .for_each(|(i, record)| self.write_fresh(&Spot::shared(area, i * width), width, record));
            }
            Encoding::Listed
                if group.varies && group.slots.len() <= MAX_NETWORK as usize / 2 && width < 62 && self.unroll =>
            {
                self.pack_few(group, area);
            }
            Encoding::Listed => self.pack_listed(group, &bits),
            Encoding::Board | Encoding::Mapped => self.each_member(group, Size::SMALL, &mut |this, piece| {
                let record = this.record(group, piece);
                let key = if group.encoding == Encoding::Board {
                    record[0].assume(0, i64::from(group.width()) - 1)
                } else {
                    this.place_of(group, piece)
                };
                let bit = this.past(&bits, key, 1);
                this.write_fresh(&bit, 1, 1.into());
                if group.encoding == Encoding::Mapped {
                    let (payloads, record) = (this.past(&bits, group.places.len(), 1), this.spot_of(&record));
                    let (to, payload) = (this.past(&payloads, key, group.payload), this.past(&record, 0, 0));
                    this.copy_bits(&to, &payload, group.payload);
                }
            }),
        }
        Spot::own(area, 0)
    }

    /// Packs a few pieces that come and go. An empty slot gets a record above all others, whose low bits are 0.
    fn pack_few(&mut self, group: &'m Group, area: Area) {
        let (width, mut count, mut records) = (group.record_width(), Word::from(0), Vec::new());
        for slot in group.slots.clone() {
            let record = self.word_or(1i64 << width, |this, empty| {
                let piece = this.if_alive(slot.into());
                this.b.real(piece, empty);
                this.record(group, slot.into()).first().copied().unwrap_or(0.into())
            });
            let is_there = self.b.is(Cond::Lt, record, 1i64 << width);
            count = self.b.add(count, is_there);
            records.push(record);
        }
        let count = self.b.within(count, 0, group.most.into(), Target::TOO_NARROW);
        for (i, record) in (0..group.most).zip(self.sorted_words(records)) {
            let record = self.b.and(record, low_bits(width));
            self.write_fresh(&Spot::shared(area, i * width), width, record);
        }
        self.write_fresh(&Spot::shared(area, group.most * width), group.count_width(), count);
    }

    fn sorted_words(&mut self, mut words: Vec<Word>) -> Vec<Word> {
        for (i, j) in network(words.len()) {
            (words[i], words[j]) = (self.b.min(words[i], words[j]), self.b.max(words[i], words[j]));
        }
        words
    }

    fn pack_listed(&mut self, group: &'m Group, bits: &Spot) {
        let (width, slots) = (group.record_width(), group.slots.len() as u32);
        let words = width.div_ceil(64);
        let (records, count, like) =
            (self.b.allocate(slots * words), self.accumulator(0), Word::range(0, slots.into()));
        self.each_member(group, Size::SMALL, &mut |this, piece| {
            let i = this.bump(count, 1, like).assume(0, i64::from(slots) - 1);
            let first = this.b.mul(i, words);
            for (offset, word) in this.record(group, piece).into_iter().enumerate() {
                let index = this.b.add(first, offset);
                this.b.store(records, index, word);
            }
        });
        let count = if group.varies { self.b.load(count, 0, like) } else { slots.into() };
        let count = self.b.within(count, 0, group.most.into(), Target::TOO_NARROW);
        if slots > 1 && words > 0 {
            self.b.keep(records);
            self.b.runtime_call(RuntimeCall::SortRecords(words), records.at, count, Word::FLAG);
            self.b.forget(records);
        }
        self.count_up(count, Size::SMALL, &mut |this, i| {
            let (to, first) = (this.past(bits, i, width), this.b.mul(i, words));
            this.copy_bits(&to, &Spot::own(records, first), width);
        });
        let spot = self.past(bits, group.most, width);
        self.write_fresh(&spot, group.count_width(), count);
    }

    /// The slot that a piece will be unpacked to: its place among its group's records.
    pub fn next_slot(&mut self, piece: Word) -> Word {
        let mut merge = self.b.merge();
        self.by_group(piece, &mut |this, group, piece| {
            let pieces = this.pieces_of(group);
            let by_anchor = pieces.exclusive && pieces.shape != Shape::Free;
            let key =
                |this: &mut Self, piece| if by_anchor { vec![this.anchor(piece)] } else { this.record(group, piece) };
            let like = Word::range(0, group.slots.len() as i64 - 1);
            let (own, earlier) = (key(this, piece), this.accumulator(0));
            if this.layout.is_stored(group) && group.slots.len() > 1 {
                this.each_member(group, Size::SMALL, &mut |this, other| {
                    let tie = if by_anchor { false.into() } else { this.b.is(Cond::Lt, other, piece) };
                    let before = key(this, other).into_iter().zip(&own).fold(tie, |before, (theirs, &own)| {
                        let (less, same) = (this.b.is(Cond::Below, theirs, own), this.b.is(Cond::Eq, theirs, own));
                        let tied = this.b.and(same, before);
                        this.b.or(less, tied)
                    });
                    this.bump(earlier, before, like);
                });
                let earlier = this.b.load(earlier, 0, like);
                let slot = this.b.add(earlier, group.slots.start);
                this.b.give(&mut merge, slot);
            }
            this.b.give(&mut merge, piece);
        });
        self.b.give(&mut merge, piece);
        self.b.merged(merge)
    }
}

/// Batcher's odd-even network: the pairs to put in order, in turn, to sort this many things.
fn network(len: usize) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for run in (0..).map(|power| 1 << power).take_while(|&run| run < len) {
        for gap in std::iter::successors(Some(run), |&gap| (gap > 1).then_some(gap / 2)) {
            let firsts = (gap % run..len - gap).step_by(2 * gap).flat_map(|block| block..(block + gap).min(len - gap));
            pairs.extend(firsts.filter(|i| i / (2 * run) == (i + gap) / (2 * run)).map(|i| (i, i + gap)));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_network_sorts_every_list_of_bits() {
        for len in 0..=super::MAX_NETWORK as usize {
            let pairs = super::network(len);
            for bits in 0..1u32 << len {
                let mut list: Vec<u32> = (0..len).map(|i| bits >> i & 1).collect();
                pairs.iter().for_each(|&(i, j)| (list[i], list[j]) = (list[i].min(list[j]), list[i].max(list[j])));
                assert!(list.is_sorted(), "{bits:b}");
            }
        }
    }
}
