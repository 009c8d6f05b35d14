//! Bitboards: works out a condition for all cells at once, and moves a set of cells, by shifts and masks.

use super::bits::Spot;
use super::constants::Key;
use super::loops::Size;
use super::moving::Motion;
use super::pieces::CELLS;
use super::sets::Bits;
use super::val::Val;
use super::{Binding, Lower};
use crate::compile::layout::{Form, Pieces, Shape};
use crate::ir::{Cond, Op, Target, Word};
use crate::model::{Binary, Binder, Body, CellId, DirId, Expr, ExprKind, Footprint, KindId, LocalId, Node, Sort, Type};
use crate::model::{Unary, Value};

/// On a larger board, a few cells cost less than all its words.
const MAX_CELLS: u32 = 256;
/// Walls have no numbers, so a step changes a cell's number by one of several amounts. Each takes a shift.
const MAX_SHIFTS: usize = 8;
/// Up to this many pieces are put on a board one by one, where none is kept.
const FEW_SLOTS: usize = 8;

/// A bit for each cell, and no others.
type Board = Vec<Word>;

impl<'m> Lower<'m> {
    pub fn has_bitboards(&self) -> bool {
        self.unroll && !self.in_dry_run && (1..=MAX_CELLS).contains(&self.cells())
    }

    fn constant_board(&self, cells: impl Iterator<Item = CellId>) -> Board {
        let mut words = vec![0i64; self.cells().div_ceil(64) as usize];
        cells.for_each(|cell| words[cell.index() / 64] |= 1 << (cell.0 % 64));
        words.into_iter().map(Word::from).collect()
    }

    fn full_board(&self) -> Board {
        self.constant_board(self.model.board.cell_ids())
    }

    fn pairwise(&mut self, op: Op, a: &[Word], b: &[Word]) -> Board {
        a.iter().zip(b).map(|(&a, &b)| self.b.binary(op, a, b)).collect()
    }

    fn complement(&mut self, board: &[Word]) -> Board {
        self.pairwise(Op::Xor, board, &self.full_board())
    }

    fn both(&mut self, a: &[Word], b: &[Word]) -> Board {
        self.pairwise(Op::And, a, b)
    }

    fn either(&mut self, a: &[Word], b: &[Word]) -> Board {
        self.pairwise(Op::Or, a, b)
    }

    /// Every cell if a flag is set, and else none.
    fn all_if(&mut self, flag: Word) -> Board {
        self.full_board().into_iter().map(|word| self.b.select(flag, word, 0)).collect()
    }

    /// A collection of cells as a board, and whether it holds `none`.
    fn as_board(&mut self, cells: &Val, sort: &Sort) -> Option<(Board, Word)> {
        let bits = self.as_bits(cells, sort)?;
        Some(((0..self.cells().div_ceil(64) as usize).map(|i| bits.word(i)).collect(), bits.none))
    }

    /// The cells one step on from those of a board, or going `back`, the cells from which a step leads onto it.
    fn stepped(&mut self, board: &[Word], dir: DirId, back: bool) -> Option<Board> {
        let grid = &self.model.board;
        let steps = grid.cell_ids().filter_map(|cell| Some((cell, grid.next(cell, dir)?)));
        let steps = steps.map(|(from, to)| if back { (to, from) } else { (from, to) });
        let mut steps: Vec<_> = steps.map(|(from, to)| (i64::from(to.0) - i64::from(from.0), from)).collect();
        tiny_sort::stable::sort(&mut steps);
        let mut result = self.constant_board([].into_iter());
        for (nth, alike) in steps.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let movers = self.both(board, &self.constant_board(alike.iter().map(|step| step.1)));
            let (words, bits) = (alike[0].0.div_euclid(64), alike[0].0.rem_euclid(64));
            for (at, &word) in (0..).zip(&movers) {
                let (low, high) =
                    (self.b.shl(word, bits), if bits == 0 { 0.into() } else { self.b.shr(word, 64 - bits) });
                for (to, part) in [(at + words, low), (at + words + 1, high)] {
                    if let Some(known) = usize::try_from(to).ok().and_then(|to| result.get_mut(to)) {
                        *known = self.b.or(*known, part);
                    }
                }
            }
            (nth < MAX_SHIFTS).then_some(())?;
        }
        Some(result)
    }

    /// A set of cells after a step. It holds `none` if a wall stops any.
    pub fn shifted(&mut self, cells: &Val, dir: Word) -> Option<Bits> {
        let dir = DirId(dir.constant().filter(|_| self.has_bitboards())? as u32);
        let (board, none) = self.as_board(cells, &CELLS)?;
        let (moved, grid) = (self.stepped(&board, dir, false)?, &self.model.board);
        let mut stopped =
            self.both(&board, &self.constant_board(grid.cell_ids().filter(|&it| grid.next(it, dir).is_none())));
        stopped.push(none);
        Some(Bits { none: self.any_bit(&stopped), ..Bits::new(moved, self.cells()) })
    }

    /// The cells that the pieces of some kinds cover.
    fn covered(&mut self, kinds: impl Iterator<Item = &'m Pieces>) -> Option<Board> {
        let mut all = self.constant_board([].into_iter());
        for pieces in kinds {
            let own = match pieces.board {
                _ if pieces.is_static() => {
                    let own = self.layout.base.live_pieces().filter(|(_, piece)| piece.kind == pieces.id);
                    self.constant_board(own.flat_map(|(_, piece)| piece.cells.iter().copied()))
                }
                Some(board) => self.read_words(&Spot::own(board, 0), self.cells()),
                None if pieces.slots.len() > FEW_SLOTS => return None,
                None => {
                    let mut own = self.constant_board([].into_iter());
                    for slot in pieces.slots.clone() {
                        let cover = self.board_of(pieces, slot)?;
                        own = self.either(&own, &cover);
                    }
                    own
                }
            };
            all = self.either(&all, &own);
        }
        Some(all)
    }

    /// The cells of a slot, which may be empty.
    fn board_of(&mut self, pieces: &Pieces, slot: u32) -> Option<Board> {
        let anchor = self.anchor_or_none(slot.into());
        let is_gone = self.b.is_none(anchor);
        let anchor = self.b.select(is_gone, 0, anchor).assume_real();
        let cover = self.cover_at(pieces, slot.into(), anchor);
        Some(self.as_board(&cover, &CELLS)?.0.into_iter().map(|word| self.b.select(is_gone, 0, word)).collect())
    }

    fn free_cells(&mut self) -> Option<Board> {
        let taken = match self.layout.memory.solid {
            Some(solid) => self.read_words(&Spot::own(solid, 0), self.cells()),
            None => self.covered(self.layout.kinds.iter().filter(|pieces| !pieces.ghost))?,
        };
        Some(self.complement(&taken))
    }

    /// The cells of a collection, or of the board, for which each condition on `cell` is as wanted. It gives nothing
    /// if a condition has no such form, may be in error, or costs more this way than cell by cell.
    pub fn cells_where(&mut self, cell: LocalId, conditions: &[(&'m Expr, bool)], among: Option<&Val>) -> Option<Bits> {
        let most = among.map_or(self.cells().into(), |all| self.most(all));
        let is_board = |all: &Val| matches!(all, Val::Const(_) | Val::Pick(..) | Val::Bits(_));
        if !self.has_bitboards()
            || most < 3
            || !among.is_none_or(|all| is_board(all) && !self.member_like(all).nullable)
        {
            return None;
        }
        let make = |this: &mut Self| {
            let mut found = among.map_or(Some(this.full_board()), |all| Some(this.as_board(all, &CELLS)?.0))?;
            for &(condition, wanted) in conditions {
                let holds = this.mask(cell, condition)?;
                let kept = if wanted { holds } else { this.complement(&holds) };
                found = this.both(&found, &kept);
            }
            Some(found)
        };
        let budget = 12 * if let Some(Val::Bits(_)) = among { most.min(8) } else { most } as usize;
        let pays = |this: &mut Self| {
            let before = this.b.size();
            make(this).is_some() && this.b.size() - before <= budget
        };
        (self.dry_run(pays) == (true, false)).then(|| Some(Bits::new(make(self)?, self.cells())))?
    }

    /// [`cells_where`](Lower::cells_where) for the members of a binder that pass its filter and one more test.
    pub fn members_where(&mut self, binder: &'m Binder, over: &Val, test: Option<(&'m Expr, bool)>) -> Option<Bits> {
        let conditions: Vec<_> = binder.filter.iter().map(|filter| (filter, true)).chain(test).collect();
        (binder.over.sort == *CELLS).then(|| self.cells_where(binder.local, &conditions, Some(over)))?
    }

    /// The cells at which a condition holds.
    fn mask(&mut self, cell: LocalId, condition: &'m Expr) -> Option<Board> {
        let mentions = |expr| Footprint::locals_of([Node::Expr(expr)]).contains(&cell);
        let is_none = |expr: &Expr| matches!(expr.kind, ExprKind::Const(Value::None));
        if self.lacks_local_but(condition, Some(cell)) {
            return None;
        } else if !mentions(condition) {
            let holds = self.flag(condition);
            return Some(self.all_if(holds));
        }
        let shaped = match &condition.kind {
            ExprKind::Unary(Unary::Not, a) => self.mask(cell, a).map(|it| self.complement(&it)),
            ExprKind::OrElse(a, Value::Bool(false)) => return self.mask(cell, a),
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                let (a, b) = (self.mask(cell, a)?, self.mask(cell, b)?);
                Some(if let ExprKind::And(..) = condition.kind { self.both(&a, &b) } else { self.either(&a, &b) })
            }
            ExprKind::Free(at) => self.free_cells().and_then(|free| self.leading_to(cell, at, free)),
            ExprKind::Index(layer, at)
                if let ExprKind::Var(var) = layer.kind
                    && let Some((format, first)) = &self.layout.vars[var.index()]
                    && matches!(&format.form, Form::Array(index, entry) if index.sort == Sort::Cell && entry.count == 2)
                    && format.width == self.cells()
                    && condition.sort == Sort::Bool =>
            {
                let lit = self.read_words(&Spot::shared(self.layout.memory.packed, *first), self.cells());
                self.leading_to(cell, at, lit)
            }
            ExprKind::Binary(op @ (Binary::Equal | Binary::NotEqual), a, b)
                if let ExprKind::PieceAt(kind, at) = &a.kind
                    && is_none(b) =>
            {
                let taken = self.covered(self.kinds(*kind).iter()).and_then(|it| self.leading_to(cell, at, it))?;
                Some(if *op == Binary::Equal { self.complement(&taken) } else { taken })
            }
            ExprKind::Binary(op @ (Binary::In | Binary::Equal | Binary::NotEqual), at, other)
                if at.sort == Sort::Cell && !mentions(other) =>
            {
                let all = if *op == Binary::In { self.members(other) } else { Val::single(self.value(other).word()) };
                let (board, none) = self.as_board(&all, if *op == Binary::In { &other.sort } else { &CELLS })?;
                let (onto, anywhere) =
                    (self.leading_to(cell, at, board)?, self.leading_to(cell, at, self.full_board())?);
                let (nowhere, none) = (self.complement(&anywhere), self.all_if(none));
                let off = self.both(&nowhere, &none);
                let found = self.either(&onto, &off);
                Some(if *op == Binary::NotEqual { self.complement(&found) } else { found })
            }
            ExprKind::Call(id, args)
                if let (def, [at]) = (&self.model.functions[id.index()], &args[..])
                    && let (Body::Expr(body), Some(Type::Cell)) = (&def.body, &def.locals[0].ty)
                    && self.is_inlined(*id) =>
            {
                let holds = self.in_frame(self.frame_for(def, []), |this| this.mask(LocalId(0), body));
                holds.and_then(|holds| self.leading_to(cell, at, holds))
            }
            _ => None,
        };
        // Whatever reads only static data folds to a constant on each cell.
        shaped.or_else(|| {
            let (frame, work, mut found) = (self.frame.clone(), self.work, Vec::new());
            for at in self.model.board.cell_ids() {
                let holds = self.in_frame(frame.clone(), |this| {
                    this.bind(cell, Binding::Val(Word::from(at.0).into()));
                    this.flag(condition)
                });
                found.extend((holds.constant()? == 1).then_some(at));
            }
            self.work = work;
            Some(self.constant_board(found.into_iter()))
        })
    }

    /// The cells for which an expression, which is `cell` and some steps from it, lies on a board.
    fn leading_to(&mut self, cell: LocalId, at: &'m Expr, board: Board) -> Option<Board> {
        match &at.kind {
            ExprKind::Local(local) if *local == cell => Some(board),
            ExprKind::Binary(Binary::Next, from, dir) => {
                let dir = self.constant_dir(cell, dir)?;
                let before = self.stepped(&board, DirId(dir.constant()? as u32), true)?;
                self.leading_to(cell, from, before)
            }
            _ => None,
        }
    }

    fn constant_dir(&mut self, cell: LocalId, dir: &'m Expr) -> Option<Word> {
        let is_own = Footprint::locals_of([Node::Expr(dir)]).contains(&cell);
        (!is_own).then(|| self.value(dir).word()).filter(|dir| dir.constant().is_some() && !dir.nullable)
    }

    /// `{e for c in S}`, where `e` is a step from `c`, or the piece that is there.
    pub fn mapped(&mut self, binder: &'m Binder, over: &Val, body: &'m Expr) -> Option<Bits> {
        let is_board = matches!(over, Val::Pick(..) | Val::Bits(_)) && binder.over.sort == *CELLS;
        let (kind, at) =
            if let ExprKind::PieceAt(kind, at) = &body.kind { (Some((*kind)?), &**at) } else { (None, body) };
        let ExprKind::Binary(Binary::Next, from, dir) = &at.kind else { return None };
        let is_own = matches!(from.kind, ExprKind::Local(local) if local == binder.local) && binder.filter.is_none();
        let pieces = kind.map(|kind| &self.layout.kinds[kind.index()]);
        let are_few = pieces.is_none_or(|it| it.exclusive && it.slots.len() <= FEW_SLOTS && it.slots.end < 64);
        let is_steady =
            |this: &mut Self| this.dry_run(|this| this.constant_dir(binder.local, dir).is_some()) == (true, false);
        (self.has_bitboards() && is_board && is_own && are_few && is_steady(self)).then_some(())?;
        let dir = self.constant_dir(binder.local, dir)?;
        let cells = self.shifted(over, dir)?;
        let Some(pieces) = pieces else { return Some(cells) };
        let (mut met, mut bare) = (Word::from(0), cells.words.clone());
        for slot in pieces.slots.clone() {
            let cover = self.board_of(pieces, slot)?;
            let shared = self.both(&cover, &cells.words);
            let is_met = self.any_bit(&shared);
            let bit = self.b.shl(is_met, slot);
            (met, bare) = (self.b.or(met, bit), self.pairwise(Op::Xor, &bare, &shared));
        }
        bare.push(cells.none);
        Some(Bits { words: vec![met], lo: pieces.slots.start, size: pieces.slots.end, none: self.any_bit(&bare) })
    }

    /// Whether one-cell solid pieces of a kind can [`drop`](Lower::drop) and [`fall`](Lower::fall).
    pub fn can_drop(&self, kind: Option<KindId>) -> bool {
        let is_plain = |pieces: &Pieces| !pieces.ghost && pieces.shape == Shape::Single;
        self.has_bitboards()
            && !self.model.board.wrap
            && self.kinds(kind).iter().all(is_plain)
            && self.layout.memory.solid.is_some()
    }

    /// Moves a piece as far as it can go: up to the nearest solid bit on its ray.
    pub fn drop(&mut self, piece: Word, dir: DirId) {
        let (grid, from, solid) = (&self.model.board, self.anchor(piece), self.layout.memory.solid);
        let rays =
            self.made(Key::Lane(dir.0, 3), || grid.cell_ids().map(|it| Value::set(grid.ray(it, dir).map(Value::Cell))));
        let ray = self.pick(&rays, from, Target::ERROR);
        let Some(((ray, _), solid)) = self.as_board(&ray, &CELLS).zip(solid) else { return };
        let taken = self.read_words(&Spot::own(solid, 0), self.cells());
        let mut blockers = self.both(&ray, &taken);
        let (is_blocked, rises) = (self.any_bit(&blockers), grid.dir_offset(dir) > Default::default());
        let nearest = if rises { self.take_lowest(&mut blockers) } else { self.highest(&blockers) };
        let nearest = self.b.select(is_blocked, nearest, 0);
        let mut look_up = |at: Word, of: &dyn Fn(CellId) -> Option<CellId>| {
            let table = self.b.table(grid.cell_ids().map(|cell| of(cell).unwrap_or(cell).0.into()));
            self.b.lookup(&table, at)
        };
        let (short, end) =
            (look_up(nearest, &|it| grid.next(it, grid.opposite(dir))), look_up(from, &|it| grid.ray(it, dir).last()));
        let to = self.b.select(is_blocked, short, end);
        self.failing_to(Target::ERROR, |this| this.move_one(piece, &Motion::Slide(to)));
    }

    /// Drops the pieces of a kind until none can move. The order makes no difference to where they end.
    pub fn fall(&mut self, kind: Option<KindId>, dir: DirId) -> Option<()> {
        let loose = |this: &mut Self| {
            let kinds = this.kinds(kind);
            let (free, own) =
                (this.free_cells()?, if kind.is_some() { Some(this.covered(kinds.iter())?) } else { None });
            let (own, ahead) = (own.unwrap_or_else(|| this.complement(&free)), this.stepped(&free, dir, true)?);
            Some(this.both(&own, &ahead))
        };
        self.dry_run(loose).0?;
        self.skippable(|this, done| {
            let round = this.b.begin_loop();
            let loose = loose(this).unwrap_or_default();
            let any = this.any_bit(&loose);
            this.b.branch_on(any, false, done);
            this.each(&Val::Bits(Bits::new(loose, this.cells())), &CELLS, Size::LARGE, &mut |this, cell| {
                this.skippable(|this, none| {
                    let piece = this.piece_at(kind, cell.word(), none);
                    let piece = this.b.real(piece, none);
                    this.drop(piece, dir);
                });
            });
            this.b.end_loop(round, Cond::Eq, 0, 0);
        });
        Some(())
    }
}
