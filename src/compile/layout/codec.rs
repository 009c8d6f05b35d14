//! Turns plain states into packed ones and back, and reads pieces out of a running move's memory.

use super::validate::ones;
use super::{Encoding, Group, Layout, Shape, read_bits, write_bits};
use crate::ir::NONE;
use crate::model::{CellId, Model, Piece, PieceId, State};
use std::cmp::Ordering;
use std::sync::Arc;

/// A record's words, the lowest first.
type Record = Vec<u64>;

impl Layout {
    /// Packs a reachable state, unless a guessed capacity is too small for it.
    pub fn encode(&self, model: &Model, state: &State) -> Option<Vec<u64>> {
        let mut words = vec![0; self.words()];
        for (var, value) in self.vars.iter().zip(&state.vars) {
            if let Some((format, at)) = var {
                format.write(&mut words, *at, value);
            }
        }
        let mut records = vec![Vec::<Record>::new(); self.groups.len()];
        for (id, piece) in state.live_pieces().filter(|(_, piece)| !self.kinds[piece.kind.index()].is_static()) {
            let index = self.group_for(model, id, piece)?;
            records[index].push(self.record(&self.groups[index], piece)?);
        }
        for (group, mut records) in self.groups.iter().zip(records).filter(|(group, _)| self.is_stored(group)) {
            if records.len() > group.most as usize {
                return None;
            }
            tiny_sort::stable::sort_by(&mut records, |a, b| a.iter().rev().cmp(b.iter().rev()));
            for (i, record) in (0u32..).zip(&records) {
                let (width, places) = (group.record_width(), group.places.len() as u32);
                let place = read_bits(record, group.payload, group.place_width()) as u32;
                match group.encoding {
                    Encoding::Listed => copy_bits(&mut words, group.at + i * width, record, 0, width),
                    Encoding::Board => write_bits(&mut words, group.at + record[0] as u32, 1, 1),
                    Encoding::Mapped => {
                        write_bits(&mut words, group.at + place, 1, 1);
                        copy_bits(&mut words, group.at + places + place * group.payload, record, 0, group.payload);
                    }
                }
            }
            if group.encoding == Encoding::Listed {
                let at = group.at + group.most * group.record_width();
                write_bits(&mut words, at, group.count_width(), records.len() as u64);
            }
        }
        Some(words)
    }

    fn group_for(&self, model: &Model, id: PieceId, piece: &Piece) -> Option<usize> {
        self.kinds[piece.kind.index()].groups.clone().find(|&i| self.holds(model, i, id, piece))
    }

    /// The group of a piece, and its record there, which must fit in a word.
    pub fn record_of(&self, model: &Model, id: PieceId, piece: &Piece) -> Option<(usize, u64)> {
        let index = self.group_for(model, id, piece)?;
        Some((index, self.record(&self.groups[index], piece)?[0]))
    }

    /// The piece that a group's record stands for, unless a field has no value there.
    pub fn piece_of(&self, model: &Model, group: &Group, record: u64) -> Option<Piece> {
        let mut varying = self.kinds[group.kind.index()].fields.iter().filter(|field| field.area.is_some());
        varying.try_fold(0, |at, field| field.format.is_value(&[record], at).then_some(at + field.format.width))?;
        Some(self.piece(model, group.slots.start, &[record]))
    }

    /// Whether a piece of the group's kind belongs to it.
    fn holds(&self, model: &Model, index: usize, id: PieceId, piece: &Piece) -> bool {
        let (group, pieces) = (&self.groups[index], &self.kinds[piece.kind.index()]);
        if group.set_apart || piece.set_apart {
            return group.set_apart && piece.set_apart && group.members == [id];
        }
        let Some(first) = group.members.first().and_then(|&id| self.base.piece(id)) else { return true };
        let mut fields = pieces.fields.iter().zip(first.fields.iter().zip(&piece.fields));
        fields.all(|(field, (own, other))| field.area.is_some() || own == other)
            && (pieces.shape != Shape::Rigid || group.outline == piece.outline(&model.board))
            && (!pieces.is_anchored() || first.cell() == piece.cell())
    }

    fn record(&self, group: &Group, piece: &Piece) -> Option<Record> {
        let pieces = &self.kinds[group.kind.index()];
        let mut record = vec![0; group.record_width().div_ceil(64).max(1) as usize];
        let mut at = 0;
        for (field, value) in pieces.fields.iter().zip(&piece.fields).filter(|(field, _)| field.area.is_some()) {
            field.format.write(&mut record, at, value);
            at += field.format.width;
        }
        if pieces.shape == Shape::Free {
            piece.cells.iter().for_each(|cell| write_bits(&mut record, at + cell.0, 1, 1));
        } else {
            write_bits(&mut record, at, group.place_width(), group.places.binary_search(&piece.cell()).ok()? as u64);
        }
        Some(record)
    }

    /// A plain state that packs to these words. The piece in each slot has that slot's id.
    pub fn decode(&self, model: &Model, words: &[u64]) -> State {
        let vars = self.vars.iter().zip(&self.base.vars);
        let vars =
            vars.map(|(var, fixed)| var.as_ref().map_or_else(|| fixed.clone(), |(format, at)| format.read(words, *at)));
        let mut pieces = self.base.pieces.clone();
        pieces.resize(self.id_count as usize, None);
        for group in self.groups.iter().filter(|group| self.is_stored(group)) {
            let mut records = records_of(group, words).into_iter();
            for slot in group.slots.clone() {
                pieces[self.ids[slot as usize].index()] =
                    records.next().map(|record| Arc::new(self.piece(model, slot, &record)));
            }
        }
        State { vars: vars.collect(), pieces }
    }

    fn piece(&self, model: &Model, slot: u32, record: &[u64]) -> Piece {
        let group = self.group(slot);
        let pieces = &self.kinds[group.kind.index()];
        let member = self.base.piece(self.ids[slot as usize]);
        let mut at = 0;
        let mut fields = Vec::new();
        for (i, field) in pieces.fields.iter().enumerate() {
            match member {
                Some(member) if field.area.is_none() => fields.push(member.fields[i].clone()),
                _ => {
                    fields.push(field.format.read(record, at));
                    at += field.format.width;
                }
            }
        }
        let anchor = || group.places[read_bits(record, at, group.place_width()) as usize];
        let cells = match pieces.shape {
            Shape::Single => [anchor()].into_iter().collect(),
            Shape::Rigid => group.outline.iter().filter_map(|&by| model.board.leap(anchor(), by)).collect(),
            Shape::Free => model.board.cell_ids().filter(|cell| read_bits(record, at + cell.0, 1) == 1).collect(),
        };
        // In a group of mixed pieces, another's symbol would mislead.
        let drawn = member.filter(|member| group.set_apart || pieces.effects.adds == 0 || member.fields == fields);
        let symbol = drawn.and_then(|member| member.symbol.clone());
        Piece { kind: group.kind, cells, fields, symbol, set_apart: group.set_apart }
    }

    /// The `.cell` of a slot of a running move.
    pub fn anchor(&self, memory: &[i64], slot: u32) -> Option<CellId> {
        let anchor = memory[(self.memory.anchors.at + slot) as usize];
        (anchor != NONE).then_some(CellId(anchor as u32))
    }

    /// The language's order of two slots of a running move.
    pub fn compare_slots(&self, model: &Model, memory: &[i64], a: u32, b: u32) -> Ordering {
        let coarse = |slot| {
            let kind = self.group(slot).kind;
            (self.anchor(memory, slot), self.kinds[kind.index()].ghost, kind)
        };
        let fine = |slot| self.working_piece(model, memory, slot).map(|piece| (piece.fields, piece.cells));
        if a == b { Ordering::Equal } else { coarse(a).cmp(&coarse(b)).then_with(|| (fine(a), a).cmp(&(fine(b), b))) }
    }

    fn working_piece(&self, model: &Model, memory: &[i64], slot: u32) -> Option<Piece> {
        let (group, anchor) = (self.group(slot), self.anchor(memory, slot)?);
        let pieces = &self.kinds[group.kind.index()];
        let (memory, nth) = (bytemuck::cast_slice(memory), slot - pieces.slots.start);
        let mut record = vec![0; group.record_width().div_ceil(64) as usize];
        let mut at = 0;
        for field in &pieces.fields {
            if let Some(area) = field.area {
                copy_bits(&mut record, at, &memory[area.range()], nth * field.format.words() * 64, field.format.width);
                at += field.format.width;
            }
        }
        if pieces.shape == Shape::Free {
            let cells = model.board.cells.len() as u32;
            copy_bits(&mut record, at, &memory[pieces.covers.range()], nth * cells.next_multiple_of(64), cells);
        } else {
            write_bits(&mut record, at, group.place_width(), group.places.binary_search(&anchor).ok()? as u64);
        }
        Some(self.piece(model, slot, &record))
    }
}

/// A group's records, ascending.
fn records_of(group: &Group, words: &[u64]) -> Vec<Record> {
    let (width, places) = (group.record_width(), group.places.len() as u32);
    let record = |from: u32, bits: u32, place: u32| {
        let mut record = vec![0; width.div_ceil(64) as usize];
        copy_bits(&mut record, 0, words, from, bits);
        write_bits(&mut record, bits, width - bits, place.into());
        record
    };
    let ones = |len: u32| ones(words, group.at, len);
    match group.encoding {
        Encoding::Listed => {
            let count = read_bits(words, group.at + group.most * width, group.count_width()) as u32;
            (0..if group.varies { count } else { group.most }).map(|i| record(group.at + i * width, width, 0)).collect()
        }
        Encoding::Board => ones(group.width()).map(|bit| vec![bit.into()]).collect(),
        Encoding::Mapped => {
            ones(places).map(|place| record(group.at + places + place * group.payload, group.payload, place)).collect()
        }
    }
}

fn copy_bits(to: &mut [u64], at: u32, from: &[u64], start: u32, width: u32) {
    for done in (0..width).step_by(64) {
        let chunk = (width - done).min(64);
        write_bits(to, at + done, chunk, read_bits(from, start + done, chunk));
    }
}
