//! Sorts pieces into groups of interchangeable ones, and gives each piece a slot.
//!
//! While a move runs, a piece is its slot, and keeps it wherever it goes. Between moves only the group's sorted
//! records are kept, which is what makes like pieces interchangeable.

use super::format::{Format, bits_for, length_width};
use crate::compile::analysis::{Effects, PieceEffects};
use crate::ir::Area;
use crate::model::{CellId, KindId, Model, Offset, Piece, PieceId, State};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// The pieces of one kind.
#[derive(Debug)]
pub struct Pieces {
    pub id: KindId,
    pub ghost: bool,
    pub shape: Shape,
    pub effects: PieceEffects,
    pub slots: Range<u32>,
    pub groups: Range<usize>,
    pub fields: Vec<Field>,
    /// Whether no two can cover one cell.
    pub exclusive: bool,
    /// Whether no two start with the same cells and fields.
    starts_distinct: bool,
    /// The cells that they cover, if that is kept.
    pub board: Option<Area>,
    /// For a free shape, the cells of each slot.
    pub covers: Area,
}

/// What is known of a kind's outlines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single,
    /// A piece's `.cell` and group tell its cells.
    Rigid,
    Free,
}

/// One field of a kind.
#[derive(Debug)]
pub struct Field {
    pub format: Arc<Format>,
    /// Its words for each slot, unless it never varies within a group.
    pub area: Option<Area>,
}

/// Pieces that are stored together. A piece's record is its varying fields, and then its place or its cells.
#[derive(Debug)]
pub struct Group {
    pub kind: KindId,
    pub slots: Range<u32>,
    /// The pieces that it starts with, ascending.
    pub members: Vec<PieceId>,
    pub set_apart: bool,
    pub outline: Vec<Offset>,
    /// The cells that may be a member's `.cell`, ascending; none for a free shape.
    pub places: Vec<CellId>,
    /// How many it holds at most between moves.
    pub most: u32,
    /// Whether pieces come or go.
    pub varies: bool,
    /// The bits of a record below its place.
    pub payload: u32,
    pub encoding: Encoding,
    /// Its first bit in a state.
    pub at: u32,
    /// The word that counts its slots in use, if it varies. A removed piece's slot stays in use until the move ends.
    pub used: u32,
}

/// How a group is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Sorted records, and then their number if it varies.
    Listed,
    /// A bit for each possible record.
    Board,
    /// A bit for each place, and then a payload for each.
    Mapped,
}

impl Pieces {
    pub fn is_static(&self) -> bool {
        self.effects == PieceEffects::default()
    }

    pub fn varies(&self) -> bool {
        self.effects.adds > 0 || self.effects.removes > 0
    }

    /// Whether a slot's `.cell` is the same in every state.
    pub fn is_anchored(&self) -> bool {
        !self.effects.moves && !self.varies()
    }
}

impl Group {
    pub fn place_width(&self) -> u32 {
        bits_for(self.places.len() as u64)
    }

    pub fn record_width(&self) -> u32 {
        self.payload + self.place_width()
    }

    pub fn count_width(&self) -> u32 {
        if self.varies { length_width(self.most) } else { 0 }
    }

    pub fn width(&self) -> u32 {
        self.width_as(self.encoding)
    }

    pub(super) fn width_as(&self, encoding: Encoding) -> u32 {
        let places = self.places.len() as u32;
        match encoding {
            Encoding::Listed => self.most.saturating_mul(self.record_width()).saturating_add(self.count_width()),
            Encoding::Board => places << self.payload,
            Encoding::Mapped => places.saturating_mul(1 + self.payload),
        }
    }

    /// The encodings that it may have, the quickest to pack first.
    pub(super) fn encodings(&self, pieces: &Pieces) -> Vec<Encoding> {
        let distinct = pieces.exclusive || has_distinct_records(pieces);
        let by_place = pieces.shape != Shape::Free && self.most > 1 && self.record_width() > 0;
        let mut all = Vec::new();
        all.extend((by_place && distinct && self.payload <= 4).then_some(Encoding::Board));
        all.extend((by_place && pieces.exclusive && self.payload > 0).then_some(Encoding::Mapped));
        all.push(Encoding::Listed);
        all
    }
}

/// Ghosts that start apart and are only added and removed never coincide, as adding a twin does nothing.
pub(super) fn has_distinct_records(pieces: &Pieces) -> bool {
    pieces.starts_distinct && !pieces.effects.moves && pieces.effects.fields.is_empty()
}

/// Lists the kinds and groups of a level. Each of the `widenings` makes guessed capacities four times as large.
/// If `narrows`, the first guess for a kind that is both added and removed is that it never has more than at the start.
pub(super) fn census(
    model: &Model,
    base: &State,
    rules: &Effects,
    widenings: u32,
    narrows: bool,
) -> (Vec<Pieces>, Vec<Group>) {
    let (mut kinds, mut groups) = (Vec::new(), Vec::<Group>::new());
    let cells = model.board.cells.len() as u32;
    let (mut slot, widening) = (0, 2 * widenings.saturating_sub(narrows.into()));
    for (id, kind) in (0..).map(KindId).zip(&model.kinds) {
        let effects = rules.on(id);
        let own = || base.live_pieces().filter(|(_, piece)| piece.kind == id);
        let shape = match kind.shaped {
            false => Shape::Single,
            true if effects.adds > 0 || effects.reshapes || (effects.moves && model.board.wrap) => Shape::Free,
            true => Shape::Rigid,
        };
        let fields: Vec<Field> = (kind.fields.iter().enumerate())
            .map(|(i, (_, ty))| Field {
                format: Format::new(model, ty, &|_| 0..0),
                area: (effects.adds > 0 || effects.fields.contains(&i)).then_some(Area::default()),
            })
            .collect();
        let varying = fields.iter().filter(|field| field.area.is_some()).map(|field| field.format.width);
        let payload = varying.fold(if shape == Shape::Free { cells } else { 0 }, u32::saturating_add);
        let starts_distinct = is_distinct(own().map(|(_, piece)| (&piece.cells, &piece.fields)));
        let starts_apart = is_distinct(own().flat_map(|(_, piece)| &piece.cells));
        let stays_apart = !effects.moves && (effects.adds == 0 || payload == 0);
        let mut pieces = Pieces {
            id,
            ghost: kind.ghost,
            shape,
            exclusive: !kind.ghost || (starts_apart && stays_apart),
            starts_distinct,
            effects,
            slots: slot..slot,
            groups: groups.len()..groups.len(),
            fields,
            board: None,
            covers: Area::default(),
        };
        for members in classes(model, &pieces, own()) {
            let first = members.first().and_then(|&id| base.piece(id));
            let set_apart = first.is_some_and(|piece| piece.set_apart);
            let outline = first.filter(|_| shape == Shape::Rigid).map_or(vec![], |piece| piece.outline(&model.board));
            let grows = pieces.effects.adds > 0 && !set_apart;
            let mut group = Group {
                kind: id,
                slots: 0..0,
                places: places(model, base, &pieces, &members, &outline, grows),
                most: members.len() as u32,
                varies: grows || pieces.effects.removes > 0,
                members,
                set_apart,
                outline,
                payload,
                encoding: Encoding::Listed,
                at: 0,
                used: 0,
            };
            let mut spare = 0;
            if grows && narrows && widenings == 0 && is_replaced(rules, base, id) {
                group.most = group.most.max(1);
                spare = pieces.effects.adds.min(group.most.into()) as u32;
            } else if grows {
                group.most = capacity(&pieces, &group, cells, widening);
                spare = (pieces.effects.adds.min(pieces.effects.removes).min(u64::from(cells) * 2) as u32) << widening;
            }
            group.slots = slot..slot + group.most + spare;
            slot = group.slots.end;
            groups.push(group);
        }
        (pieces.slots.end, pieces.groups.end) = (slot, groups.len());
        kinds.push(pieces);
    }
    (kinds, groups)
}

/// Whether the rules both add and remove pieces of a kind that the level starts with.
pub fn is_replaced(rules: &Effects, base: &State, kind: KindId) -> bool {
    let effects = rules.on(kind);
    effects.adds > 0 && effects.removes > 0 && base.live_pieces().any(|(_, piece)| piece.kind == kind)
}

fn is_distinct<T: Ord>(items: impl Iterator<Item = T>) -> bool {
    let mut items: Vec<T> = items.collect();
    tiny_sort::stable::sort(&mut items);
    items.windows(2).all(|pair| pair[0] != pair[1])
}

/// The members of each group: the pieces set apart first, and last the group that added pieces join.
fn classes<'a>(model: &Model, pieces: &Pieces, own: impl Iterator<Item = (PieceId, &'a Piece)>) -> Vec<Vec<PieceId>> {
    let (apart, alike): (Vec<_>, Vec<_>) = own.partition(|(_, piece)| piece.set_apart);
    let mut classes: Vec<Vec<PieceId>> = apart.iter().map(|&(id, _)| vec![id]).collect();
    if pieces.effects.adds > 0 {
        classes.push(alike.iter().map(|&(id, _)| id).collect());
        return classes;
    }
    let mut known = FxHashMap::default();
    for (id, piece) in alike {
        let fixed = piece.fields.iter().zip(&pieces.fields).filter(|(_, field)| field.area.is_none());
        let likeness = (
            fixed.map(|(value, _)| value).collect::<Vec<_>>(),
            (pieces.shape == Shape::Rigid).then(|| piece.outline(&model.board)),
            // Pieces that stay put need no place, and only their fields are stored.
            (pieces.is_anchored() && !pieces.is_static()).then(|| piece.cell()),
        );
        let class = *known.entry(likeness).or_insert(classes.len());
        classes.resize(classes.len().max(class + 1), Vec::new());
        classes[class].push(id);
    }
    classes
}

fn places(
    model: &Model,
    base: &State,
    pieces: &Pieces,
    members: &[PieceId],
    outline: &[Offset],
    grows: bool,
) -> Vec<CellId> {
    if pieces.shape == Shape::Free {
        Vec::new()
    } else if pieces.effects.moves || grows {
        model.board.cell_ids().filter(|&cell| outline.iter().all(|&by| model.board.leap(cell, by).is_some())).collect()
    } else {
        let mut places: Vec<CellId> = members.iter().filter_map(|&id| Some(base.piece(id)?.cell())).collect();
        tiny_sort::stable::sort(&mut places);
        places.dedup();
        places
    }
}

/// How many pieces a group that grows has room for: all that there can be, if that is affordable, or else a guess.
fn capacity(pieces: &Pieces, group: &Group, cells: u32, widening: u32) -> u32 {
    let guess = (group.members.len() as u32 + 8).max(cells.min(16)) << widening;
    if pieces.exclusive && (pieces.shape == Shape::Single || cells <= 64) {
        cells
    } else if pieces.exclusive {
        guess.min(cells)
    } else if pieces.shape == Shape::Single && has_distinct_records(pieces) && group.payload <= 4 {
        cells << group.payload
    } else {
        guess
    }
}
