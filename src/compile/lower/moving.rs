//! Moves, adds and removes pieces, keeping solid ones apart and the boards up to date.

use super::Lower;
use super::constants::Key;
use super::loops::Size;
use super::pieces::CELLS;
use super::stored::Passed;
use super::val::{Val, members_of};
use crate::compile::Entry;
use crate::compile::layout::{Group, Pieces, Shape};
use crate::ir::{Area, Cond, Target, Word};
use crate::model::{Binary, CellId, Expr, KindId, Sort, Value};

/// Up to this many words, a board is changed a word at a time rather than a cell at a time.
const FEW_WORDS: u32 = 4;

/// What is done to a piece.
pub enum Motion {
    Step(Word),
    /// Its `.cell` leaps here.
    To(Word),
    /// It goes to a cell that is known to be free, or its own.
    Slide(Word),
    /// It takes these cells.
    Cover(Val),
}

/// The pieces that have been lifted, each with whether a later motion of the statement has taken over.
pub struct Landing(Vec<(Word, Word)>);

impl<'m> Lower<'m> {
    pub fn boards_of(&self, pieces: &Pieces) -> impl Iterator<Item = Area> + use<> {
        let solid = self.layout.memory.solid.filter(|&solid| !pieces.ghost && Some(solid) != pieces.board);
        pieces.board.into_iter().chain(solid)
    }

    /// Calls `body` with the index and bits of words of a board that make up these cells.
    fn each_word(&mut self, cells: &Val, body: &mut dyn FnMut(&mut Self, Word, Word)) {
        let by_word =
            matches!(cells, Val::Bits(_)) || (self.cells() <= 64 * FEW_WORDS && !matches!(cells, Val::Tuple(_)));
        match by_word.then(|| self.as_bits(cells, &CELLS)).flatten() {
            Some(bits) => bits.words.iter().enumerate().for_each(|(i, &word)| body(self, i.into(), word)),
            None => self.each(cells, &CELLS, Size::SMALL, &mut |this, cell| {
                let (index, bit) = (this.b.shr(cell.word(), 6), this.b.shl(1, cell.word()));
                body(this, index, bit);
            }),
        }
    }

    /// Puts cells on a kind's boards, or takes them off.
    pub fn mark(&mut self, pieces: &Pieces, cells: &Val, on: bool) {
        for board in self.boards_of(pieces) {
            self.each_word(cells, &mut |this, index, bits| match on {
                true => this.splice(board, index, bits, 0.into()),
                false => this.splice(board, index, 0.into(), bits),
            });
        }
    }

    /// Fails if the board of solid pieces has any of these cells.
    fn require_clear(&mut self, solid: Area, cells: &Val) {
        self.each_word(cells, &mut |this, index, bits| {
            let taken = this.b.load(solid, index, Word::BITS);
            this.b.branch(Cond::Meets, taken, bits, this.fail);
        });
    }

    /// A cell or a collection of cells as a set. It fails if that is empty or holds `none`.
    pub fn outline(&mut self, val: Val, sort: &Sort) -> Val {
        let val = self.present(val, self.fail);
        if sort.depth() == 0 {
            return Val::single(val.word());
        }
        let (len, holds_none) = (self.len(&val), self.contains((&val, sort), (&Val::NONE, members_of(sort))));
        self.b.branch(Cond::Eq, len, 0, self.fail);
        self.b.branch_on(holds_none, true, self.fail);
        if let Val::Bits(bits) = val {
            return Val::Bits(super::sets::Bits { none: false.into(), ..bits });
        }
        let mut collector = self.collector(&CELLS, self.cell_like());
        self.each(&val, sort, Size::SMALL, &mut |this, cell| {
            this.collect(&mut collector, &cell.word().assume_real().into(), true)
        });
        self.collected(collector, self.cells().into())
    }

    /// Where a motion takes a piece: its `.cell` and its cells. It fails at a wall.
    fn destination(&mut self, pieces: &Pieces, piece: Word, motion: &Motion) -> (Word, Val) {
        let (from, fail) = (self.anchor(piece), self.fail);
        let carry = |this: &mut Self, op, cell, by: (Word, &Sort)| {
            let next = this.apply_binary(op, (cell, &Sort::Cell), by, &Sort::Cell).word();
            this.b.real(next, fail)
        };
        let cells = match (pieces.shape, motion) {
            (_, Motion::Cover(cells)) => cells.clone(),
            (Shape::Single, &Motion::Step(dir)) => Val::single(carry(self, Binary::Next, from, (dir, &Sort::Dir))),
            (Shape::Single, &(Motion::To(to) | Motion::Slide(to))) => Val::single(to),
            (Shape::Rigid, _) => {
                let to = self.rigid_destination(piece, from, motion);
                return (to, self.cover_at(pieces, piece, to));
            }
            (Shape::Free, &Motion::Step(dir))
                if let old = self.cover(pieces, piece)
                    && let Some(moved) = self.shifted(&old, dir) =>
            {
                self.b.branch_on(moved.none, true, fail);
                Val::Bits(super::sets::Bits { none: false.into(), ..moved })
            }
            (Shape::Free, &(Motion::Step(word) | Motion::To(word) | Motion::Slide(word))) => {
                let (op, by) = match motion {
                    Motion::Step(_) => (Binary::Next, (word, &Sort::Dir)),
                    _ => {
                        let by =
                            self.apply_binary(Binary::Between, (word, &Sort::Cell), (from, &Sort::Cell), &Sort::Offset);
                        (Binary::Leap, (by.word(), &Sort::Offset))
                    }
                };
                let (old, mut collector) = (self.cover(pieces, piece), self.collector(&CELLS, self.cell_like()));
                self.each(&old, &CELLS, Size::LARGE, &mut |this, cell| {
                    let next = carry(this, op, cell.word(), by);
                    this.collect(&mut collector, &next.into(), true);
                });
                self.collected(collector, self.cells().into())
            }
        };
        (self.end_of(&cells, &CELLS, false, fail).word().assume_real(), cells)
    }

    /// The table has a row of cells for a step in each direction, and a last one for staying where the outline fits.
    fn rigid_destination(&mut self, piece: Word, from: Word, motion: &Motion) -> Word {
        let (groups, board, layout, cells) = (self.groups_about(piece), &self.model.board, self.layout, self.cells());
        let rows = board.dir_count() as u32 + 1;
        let destination = |group: &Group, row: u32, cell: CellId| {
            let carry = |cell| if row + 1 == rows { Some(cell) } else { board.next(cell, crate::model::DirId(row)) };
            Value::from(
                carry(cell).filter(|_| group.outline.iter().all(|&by| board.leap(cell, by).and_then(carry).is_some())),
            )
        };
        let table = self.made(Key::Steps(groups.clone()), || {
            let each = layout.groups[groups].iter().flat_map(|group| (0..rows).map(move |row| (group, row)));
            each.flat_map(|(group, row)| board.cell_ids().map(move |cell| destination(group, row, cell)))
        });
        let (row, cell) = match *motion {
            Motion::To(to) | Motion::Slide(to) => ((rows - 1).into(), to),
            Motion::Step(dir) => (dir, from),
            Motion::Cover(_) => unreachable!("a kind that takes new outlines is not rigid"),
        };
        let row = self.b.mul(row, cells);
        let at = self.b.add(row, cell);
        let index = self.in_group_row(piece, rows * cells, at);
        let to = self.pick_word(&table, index);
        self.b.real(to, self.fail)
    }

    /// Writes where a piece stands, but not on the boards.
    fn place(&mut self, pieces: &Pieces, piece: Word, anchor: Word, cells: &Val) {
        if pieces.shape == Shape::Free {
            let (spot, format) = self.cover_spot(pieces, piece);
            let bits = self.encode(&format, (cells, &CELLS));
            self.copy_bits(&spot, &bits, format.width);
        }
        self.b.store(self.layout.memory.anchors, piece, anchor);
        self.touch(piece);
    }

    /// Moves one piece, if it can with no write before the last test.
    pub fn move_one(&mut self, piece: Word, motion: &Motion) {
        self.by_kind(piece, &mut |this, pieces, piece| {
            let (from, old) = (this.anchor(piece), this.cover(pieces, piece));
            let (to, new) = this.destination(pieces, piece, motion);
            let mut lifted = false;
            match (this.layout.memory.solid, pieces.shape) {
                _ if pieces.ghost || matches!(motion, Motion::Slide(_)) => {}
                (solid, Shape::Single) => this.skippable(|this, clear| {
                    let others_only = solid.is_none() && piece.constant().is_some();
                    if !others_only && (this.model.board.wrap || !matches!(motion, Motion::Step(_))) {
                        this.b.branch(Cond::Eq, to, from, clear);
                    }
                    let taken = if solid.is_some() { this.is_taken(to) } else { this.solids_at(to, piece.constant()) };
                    this.b.branch_on(taken, true, this.fail);
                }),
                (Some(solid), _) if solid.len <= FEW_WORDS => {
                    let entered = this.combine(Binary::Difference, (&new, &CELLS), (&old, &CELLS), &CELLS);
                    this.require_clear(solid, &entered);
                }
                (solid, _) => {
                    this.mark(pieces, &old, false);
                    solid.into_iter().for_each(|solid| this.require_clear(solid, &new));
                    lifted = true;
                }
            }
            if !lifted {
                this.mark(pieces, &old, false);
            }
            this.mark(pieces, &new, true);
            this.place(pieces, piece, to, &new);
        });
    }

    fn lift(&mut self, piece: Word) {
        self.by_kind(piece, &mut |this, pieces, piece| {
            let cells = this.cover(pieces, piece);
            this.mark(pieces, &cells, false);
        });
    }

    /// Carries a lifted piece. If it is to `stay`, only the walls are tested.
    fn carry(&mut self, piece: Word, motion: &Motion, stay: Word) {
        self.by_kind(piece, &mut |this, pieces, piece| {
            let ((to, cells), goes) = (this.destination(pieces, piece, motion), this.b.not(stay));
            this.when(goes, |this| this.place(pieces, piece, to, &cells));
        });
    }

    /// Puts down a piece once all have been carried. It fails if another is in the way.
    fn land(&mut self, piece: Word) {
        self.by_kind(piece, &mut |this, pieces, piece| {
            let cells = this.cover(pieces, piece);
            match this.layout.memory.solid {
                _ if pieces.ghost => {}
                Some(solid) => this.require_clear(solid, &cells),
                None => {
                    let anchor = this.anchor(piece);
                    let count = this.solids_at(anchor, None);
                    this.b.branch(Cond::Gt, count, 1, this.fail);
                }
            }
            this.mark(pieces, &cells, true);
        });
    }

    /// Lifts and carries the pieces of one assignment. Of two motions of one piece, the last counts.
    pub fn lift_all(&mut self, motions: &[(Word, Motion)]) -> Landing {
        motions.iter().for_each(|&(piece, _)| self.lift(piece));
        let mut landing = Vec::new();
        for (i, (piece, motion)) in motions.iter().enumerate() {
            let overruled = motions[i + 1..].iter().fold(false.into(), |overruled, &(other, _)| {
                let same = self.b.is(Cond::Eq, *piece, other);
                self.b.or(overruled, same)
            });
            self.carry(*piece, motion, overruled);
            landing.push((*piece, overruled));
        }
        Landing(landing)
    }

    pub fn land_all(&mut self, landing: &Landing) {
        for &(piece, overruled) in &landing.0 {
            let lands = self.b.not(overruled);
            self.when(lands, |this| this.land(piece));
        }
    }

    pub fn step(&mut self, pieces: &'m Expr, dir: &'m Expr) {
        let (val, dir) = self.reals(pieces, dir, self.fail);
        let (sort, motion) = (&pieces.sort, Motion::Step(dir.word()));
        if sort.depth() == 0 {
            return self.move_one(val.word(), &motion);
        } else if self.most(&val) <= 1 {
            let piece = self.end_of(&val, sort, false, self.fail).word();
            let piece = self.b.real(piece, self.fail);
            return self.move_one(piece, &motion);
        }
        let (len, like) = (self.len(&val), Word { nullable: false, ..self.member_like(&val) });
        self.b.branch(Cond::Eq, len, 0, self.fail);
        let set = Sort::Set(members_of(sort).clone().into());
        let all = if let Val::Kind(_) = val {
            val
        } else {
            let mut collector = self.collector(&set, like);
            self.each(&val, sort, Size::SMALL, &mut |this, piece| {
                let piece = this.present(piece, this.fail);
                this.collect(&mut collector, &piece, true);
            });
            self.collected(collector, self.most(&val))
        };
        let size = Size::SMALL.plus(24);
        self.each(&all, &set, size, &mut |this, piece| this.lift(piece.word()));
        self.each(&all, &set, size, &mut |this, piece| this.carry(piece.word(), &motion, false.into()));
        self.each(&all, &set, size, &mut |this, piece| this.land(piece.word()));
    }

    pub fn remove(&mut self, piece: Word) {
        self.lift(piece);
        self.b.store(self.layout.memory.anchors, piece, Word::NONE);
        self.touch(piece);
        self.touched.removed = true;
    }

    pub fn add(&mut self, kind: KindId, fields: &'m [Expr], at: &'m Expr) {
        let pieces = &self.layout.kinds[kind.index()];
        let values = pieces.fields.iter().zip(fields);
        let mut passed: Vec<Passed> =
            values.map(|(field, expr)| (field.format.clone(), self.value(expr), &expr.sort)).collect();
        let cells = self.eval(at, self.fail);
        let cells = self.outline(cells, &at.sort);
        self.admit(&mut passed, self.fail);
        let encoded: Vec<_> = passed.iter().map(|(format, val, sort)| self.encode(format, (val, sort))).collect();
        let anchor = self.end_of(&cells, &CELLS, false, self.fail).word().assume_real();
        self.skippable(|this, twin| {
            match this.layout.memory.solid {
                _ if pieces.ghost && pieces.shape == Shape::Single && fields.is_empty() => {
                    let covered = this.is_covered(pieces, anchor);
                    this.b.branch_on(covered, true, twin);
                }
                _ if pieces.ghost => this.each_piece(Some(kind), Size::LARGE, &mut |this, other| {
                    this.skippable(|this, differs| {
                        let cover = this.cover(pieces, other);
                        let same = this.equal((&cover, &CELLS), (&cells, &CELLS));
                        this.b.branch_on(same, false, differs);
                        for (i, bits) in encoded.iter().enumerate() {
                            let Some((spot, format)) = this.field_spot(pieces, i, other) else { continue };
                            let differ = this.bits_differ(&spot, bits, format.width);
                            this.b.branch_on(differ, true, differs);
                        }
                        this.b.jump(twin);
                    });
                }),
                Some(solid) => this.require_clear(solid, &cells),
                None => {
                    let taken = this.is_taken(anchor);
                    this.b.branch_on(taken, true, this.fail);
                }
            }
            let piece = this.fresh_slot(&this.layout.groups[pieces.groups.end - 1]);
            for (i, bits) in encoded.iter().enumerate() {
                if let Some((spot, format)) = this.field_spot(pieces, i, piece) {
                    this.copy_bits(&spot, bits, format.width);
                }
            }
            this.mark(pieces, &cells, true);
            this.place(pieces, piece, anchor, &cells);
        });
    }

    /// A slot that no piece has had in this move, so that one that was removed stays `none`.
    fn fresh_slot(&mut self, group: &Group) -> Word {
        let (used, births) = (self.used(group), self.layout.memory.births);
        let used = self.b.within(used, 0, group.slots.len() as i64 - 1, Target::TOO_NARROW);
        let (more, slot) = (self.b.add(used, 1), self.b.add(used, group.slots.start));
        self.b.store(Area::word(group.used), 0, more);
        if let Entry::Moves(_) = self.entry {
            let older = self.bump(Area::word(births.end() - 1), 1, Word::SIZE);
            self.b.store(births, slot, older);
        }
        slot
    }
}
