//! Where everything lies: the bits of a packed state, and the words of memory that a move works on.
//!
//! Vars are read and written in the packed words themselves. Pieces are unpacked into slots, and the groups that a move
//! touches are packed again at its end.

mod codec;
mod describe;
mod format;
mod pieces;
mod validate;

pub use format::*;
pub use pieces::{Encoding, Group, Pieces, Shape};

use super::analysis::Effects;
use crate::ir::{Area, NONE, header};
use crate::model::{Cost, KindId, Model, PieceId, State};
use std::ops::Range;
use std::sync::Arc;

/// Up to this many pieces, comparing a cell with each one's is quicker than keeping a board up to date.
const FEW_PIECES: usize = 5;

/// The layout of one level.
#[derive(Debug)]
pub struct Layout {
    /// The state that static data is taken from: the start, or for a random start the map.
    pub base: State,
    /// The format and first bit of each var, unless it is static.
    pub vars: Vec<Option<(Arc<Format>, u32)>>,
    pub kinds: Vec<Pieces>,
    pub groups: Vec<Group>,
    /// The group of each slot.
    pub group_of: Vec<u32>,
    /// The piece that each slot stands for in a decoded state.
    pub ids: Vec<PieceId>,
    /// How many pieces, live or not, a decoded state lists.
    pub id_count: u32,
    /// The formats of each move's parameters.
    pub params: Vec<Vec<Arc<Format>>>,
    /// How many bits of a state are in use, and the highest.
    pub bits: u32,
    pub extent: u32,
    /// The bits of a state that belong to nothing, and are 0.
    padding: Vec<u64>,
    /// A bit for each cell under a solid piece that never changes.
    pub static_solids: Vec<u64>,
    pub memory: Memory,
    /// Whether the first guess at some capacity was the number of pieces at the start.
    pub narrows: bool,
}

/// The areas of memory. An output record is a prefix of `packed`, `cost` and `after`, which lie in that order.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The state, on the way in and on the way out.
    pub packed: Area,
    pub cost: u32,
    /// The run that the move leaves open: one more than the move's number, then its key; or 0.
    pub after: Area,
    /// The run that the move continues.
    pub before: Area,
    /// The move's arguments, each from a new word.
    pub args: Area,
    /// The state at the start of the move.
    pub origin: Area,
    /// All that a move may change apart from `packed`: the score, and the areas below.
    pub working: Area,
    pub score: Area,
    /// The `.cell` of each slot, or `none` if it is empty.
    pub anchors: Area,
    /// The cells that solid pieces cover, unless there are few of them.
    pub solid: Option<Area>,
    /// For each slot, how many pieces this move added before its own, or `none`; and then how many it has added.
    pub births: Area,
}

impl Layout {
    /// `rules` is all the code that can change the base state.
    pub fn new(model: &Model, base: State, rules: &Effects, widenings: u32, may_narrow: bool) -> Layout {
        let narrows =
            may_narrow && (0..model.kinds.len() as u32).any(|id| pieces::is_replaced(rules, &base, KindId(id)));
        let (kinds, groups) = pieces::census(model, &base, rules, widenings, narrows);
        let vars = model.vars.iter().map(|var| var.changing.then(|| (Format::new(model, &var.ty, &|_| 0..0), 0)));
        let group_of = (0..).zip(&groups).flat_map(|(i, group)| group.slots.clone().map(move |_| i)).collect();
        let mut fresh = base.pieces.len() as u32..;
        let mut ids = Vec::new();
        for group in &groups {
            ids.extend(group.members.iter().copied().chain(fresh.by_ref().map(PieceId)).take(group.slots.len()));
        }
        let mut static_solids = vec![0; model.board.cells.len().div_ceil(64)];
        let fixed = base.live_pieces().filter(|(_, it)| kinds[it.kind.index()].is_static() && !it.is_ghost(model));
        fixed.flat_map(|(_, piece)| &piece.cells).for_each(|cell| write_bits(&mut static_solids, cell.0, 1, 1));
        let (vars, id_count, memory) = (vars.collect(), fresh.start, Memory::default());
        let mut layout = Layout {
            base,
            vars,
            kinds,
            groups,
            group_of,
            ids,
            id_count,
            params: Vec::new(),
            bits: 0,
            extent: 0,
            padding: Vec::new(),
            static_solids,
            memory,
            narrows,
        };
        let formats = |routine: &crate::model::Routine| {
            let types = routine.locals[..routine.params].iter().filter_map(|param| param.ty.as_ref());
            types.map(|ty| layout.format(model, ty)).collect()
        };
        layout.params = model.moves.iter().map(formats).collect();
        layout.choose_encodings();
        layout.place_bits();
        layout.place_areas(model);
        layout
    }

    pub fn words(&self) -> usize {
        self.extent.div_ceil(64).max(1) as usize
    }

    /// The slots of a kind, or of all kinds.
    pub fn slots(&self, kind: Option<KindId>) -> Range<u32> {
        kind.map_or(0..self.group_of.len() as u32, |kind| self.kinds[kind.index()].slots.clone())
    }

    pub fn group(&self, slot: u32) -> &Group {
        &self.groups[self.group_of[slot as usize] as usize]
    }

    pub fn is_stored(&self, group: &Group) -> bool {
        !self.kinds[group.kind.index()].is_static()
    }

    fn widths(&self) -> Vec<u32> {
        let vars = self.vars.iter().map(|var| var.as_ref().map_or(0, |(format, _)| format.width));
        vars.chain(self.groups.iter().map(|group| if self.is_stored(group) { group.width() } else { 0 })).collect()
    }

    /// Takes the fewest words, and within those the encodings that are quickest.
    fn choose_encodings(&mut self) {
        for group in &mut self.groups {
            let encodings = group.encodings(&self.kinds[group.kind.index()]);
            group.encoding =
                encodings.into_iter().min_by_key(|&encoding| group.width_as(encoding)).unwrap_or(group.encoding);
        }
        let least: u32 = self.widths().iter().sum();
        let mut spare = least.max(1).next_multiple_of(64) - least;
        for group in self.groups.iter_mut().filter(|group| !self.kinds[group.kind.index()].is_static()) {
            let extra = |encoding| group.width_as(encoding) - group.width();
            let mut encodings = group.encodings(&self.kinds[group.kind.index()]).into_iter();
            // Two or three records are sorted in as few instructions as a board takes.
            if let Some(encoding) = encodings.find(|&encoding| extra(encoding) <= spare).filter(|_| group.most > 3) {
                spare -= extra(encoding);
                group.encoding = encoding;
            }
        }
    }

    /// Keeps things from straddling words where that costs no word.
    fn place_bits(&mut self) {
        let widths = self.widths();
        self.bits = widths.iter().sum();
        let mut order: Vec<usize> = (0..widths.len()).collect();
        if self.bits > 64 {
            tiny_sort::stable::sort_by_key(&mut order, |&i| std::cmp::Reverse(widths[i]));
        }
        let mut starts = vec![0; widths.len()];
        let mut filled: Vec<u32> = Vec::new();
        for &i in order.iter().filter(|&&i| widths[i] > 0) {
            let word = filled.iter().position(|&bits| bits + widths[i] <= 64).unwrap_or(filled.len());
            starts[i] = word as u32 * 64 + filled.get(word).copied().unwrap_or(0);
            let end = starts[i] + widths[i];
            filled.resize(filled.len().max(end.div_ceil(64) as usize), 64);
            filled[(end - 1) as usize / 64] = (end - 1) % 64 + 1;
        }
        if filled.len() as u32 > self.bits.div_ceil(64) {
            order.iter().fold(0, |at, &i| {
                starts[i] = at;
                at + widths[i]
            });
        }
        self.extent = starts.iter().zip(&widths).map(|(start, width)| start + width).max().unwrap_or(0);
        self.padding = vec![u64::MAX; self.words()];
        let used = starts.iter().zip(&widths).flat_map(|(&start, width)| start..start + width);
        used.for_each(|bit| self.padding[bit as usize / 64] ^= 1 << (bit % 64));
        let (vars, groups) = starts.split_at(self.vars.len());
        self.vars
            .iter_mut()
            .zip(vars)
            .filter_map(|(var, &start)| Some((var.as_mut()?, start)))
            .for_each(|(var, start)| var.1 = start);
        self.groups.iter_mut().zip(groups).for_each(|(group, &start)| group.at = start);
    }

    /// How many bits the key of a run of this move has.
    pub fn key_width(&self, id: usize, keyed: &[usize]) -> u32 {
        keyed.iter().map(|&param| self.params[id][param].width).sum()
    }

    fn place_areas(&mut self, model: &Model) {
        let mut next = header::LEN;
        let mut take = |len: u32| {
            next += len;
            Area { at: next - len, len }
        };
        let costs = model.metrics.iter().flat_map(|metric| metric.costs.iter().enumerate());
        let keys = costs.map(|(id, cost)| if let Cost::OncePer(keyed) = cost { self.key_width(id, keyed) } else { 0 });
        let run = 1 + keys.max().unwrap_or(0).div_ceil(64);
        let args =
            self.params.iter().map(|formats| formats.iter().map(|format| format.words()).sum()).max().unwrap_or(0);
        let (words, slots) = (self.words() as u32, self.group_of.len() as u32);
        let board_words = (model.board.cells.len() as u32).div_ceil(64);
        let (packed, cost, after, before) = (take(words), take(1).at, take(run), take(run));
        let (args, origin, score, anchors) = (take(args), take(words), take(1), take(slots));

        let solids = || self.kinds.iter().filter(|pieces| !pieces.ghost && !pieces.slots.is_empty());
        let (count, kinds) = (solids().map(|pieces| pieces.slots.len()).sum::<usize>(), solids().count());
        let shaped = solids().any(|pieces| pieces.shape != Shape::Single);
        let solid = (shaped || count > FEW_PIECES).then(|| take(board_words));
        for pieces in &mut self.kinds {
            let slots = pieces.slots.len() as u32;
            let groups = &mut self.groups[pieces.groups.clone()];
            let packs_as_board = groups.iter().any(|group| group.encoding == Encoding::Board);
            pieces.board = match solid {
                Some(_) if kinds == 1 && !pieces.ghost && slots > 0 => solid,
                _ if pieces.exclusive && (slots as usize > FEW_PIECES || packs_as_board) => Some(take(board_words)),
                _ => None,
            };
            pieces.covers = take(if pieces.shape == Shape::Free { slots * board_words } else { 0 });
            for field in &mut pieces.fields {
                field.area = field.area.map(|_| take(slots * field.format.words()));
            }
            groups.iter_mut().filter(|group| group.varies).for_each(|group| group.used = take(1).at);
        }
        let births = take(if self.kinds.iter().any(|pieces| pieces.effects.adds > 0) { slots + 1 } else { 0 });
        let working = Area { at: score.at, len: births.end() - score.at };
        self.memory = Memory { packed, cost, after, before, args, origin, working, score, anchors, solid, births };
    }

    /// Memory before any code has run, with the pieces that never move in place.
    pub fn image(&self) -> Vec<i64> {
        let mut image = vec![0; self.memory.working.end() as usize];
        for (slot, anchor) in image[self.memory.anchors.range()].iter_mut().enumerate() {
            *anchor = self.base.piece(self.ids[slot]).map_or(NONE, |piece| piece.cell().0.into());
        }
        image[self.memory.births.range()].iter_mut().rev().skip(1).for_each(|birth| *birth = NONE);
        image
    }
}
