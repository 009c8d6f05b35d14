//! Lowers `repeat`: a loop to a fixed point, with Brent's cycle detection.

use super::bits::Spot;
use super::constants::Key;
use super::loops::Size;
use super::moving::Motion;
use super::val::{Val, members_of};
use super::{Lower, RuntimeCall};
use crate::compile::analysis::Effects;
use crate::compile::layout::Shape;
use crate::ir::{Area, Cond, Op, Scope, Target, Word, header};
use crate::model::{Binder, Board, CellId, DirId, Expr, ExprKind, KindId, LocalId, Sort, Stmt, StmtKind, Unary, Value};

/// Nearly every `repeat` ends before this round, so cycles are looked for only from here on. It is a power of 2.
const FIRST_LANDMARK: i64 = 32;
/// Up to this many solid pieces, a slide is worked out with no loop.
const MAX_BLOCKERS: usize = 32;

/// A local that holds pieces, and the memory that tells where they stand.
type Watch<'m> = (LocalId, &'m Sort, Area);

impl<'m> Lower<'m> {
    pub fn repeat(&mut self, block: &'m [Stmt]) {
        let effects = self.analysis.block(block);
        match block {
            [Stmt { kind: StmtKind::Step(piece, dir), .. }] if self.slides(piece, dir) => return,
            [Stmt { kind: StmtKind::For(binder, body), .. }] if self.falls(binder, body, &effects) => return,
            _ => {}
        }
        // Rounds are compared packed, so that like pieces may swap places.
        self.pack_touched(Some(&effects));
        self.expect(&effects);
        let watches = self.watches(&effects);
        watches.iter().for_each(|watch| self.watch(watch));
        let (rounds, done) = (self.b.counter(0), self.b.label());
        let (heap, sequences) = (self.b.fetch(header::HEAP, Word::SIZE), self.sequences);

        let round = self.b.begin_loop();
        let (mut scope, attempt) = (self.b.open(), self.b.attempt());
        self.failing_to(attempt.fail, |this| this.block(block));
        self.pack_touched(Some(&effects));
        watches.iter().for_each(|watch| self.watch(watch));
        if self.sequences != sequences {
            self.b.put(header::HEAP, heap);
        }
        let memory = &self.layout.memory;
        let mut areas = self.b.written(&scope, &attempt);
        areas.retain(|area| area.meets(memory.packed) || !area.meets(memory.working));
        let changed = self.differs_from_saved(&mut scope, &areas);
        self.b.branch_on(changed, false, done);
        self.b.update(rounds, Op::Add, 1);
        self.b.repeat_if(&round, Cond::Lt, self.b.peek(rounds), FIRST_LANDMARK);
        let count = self.b.get(rounds, Word::range(FIRST_LANDMARK, i64::MAX));
        self.look_for_cycle(count, &areas);
        self.b.end_loop(round, Cond::Eq, 0, 0);

        self.b.rewind(&mut scope, attempt);
        self.b.close(scope);
        self.b.bind(done);
    }

    fn differs_from_saved(&mut self, scope: &mut Scope, areas: &[Area]) -> Word {
        areas.iter().fold(false.into(), |differs, &area| {
            let saved = self.b.saved(scope, area);
            self.b.forget(saved);
            let here = self.bits_differ(&Spot::own(area, 0), &Spot::own(saved, 0), area.len * 64);
            self.b.or(differs, here)
        })
    }

    /// Brent's method: compares each round with the last one whose number was a power of 2.
    fn look_for_cycle(&mut self, round: Word, areas: &[Area]) {
        self.b.poll();
        let landmarks: Vec<Area> = areas.iter().map(|area| self.b.allocate(area.len)).collect();
        self.skippable(|this, fresh| {
            this.b.branch(Cond::Eq, round, FIRST_LANDMARK, fresh);
            for (&area, &landmark) in areas.iter().zip(&landmarks) {
                let differs = this.bits_differ(&Spot::own(area, 0), &Spot::own(landmark, 0), area.len * 64);
                this.b.branch_on(differs, true, fresh);
            }
            this.b.runtime_call(RuntimeCall::Endless, 0, 0, Word::FLAG);
            this.b.jump(this.fail);
        });
        let before = self.b.sub(round, 1);
        let is_power = self.b.is(Cond::Misses, round, before);
        self.when(is_power, |this| {
            areas.iter().zip(&landmarks).for_each(|(area, &landmark)| this.b.copy(landmark, area.at))
        });
    }

    /// The locals whose pieces may change places with like ones in a round, which then counts as a change.
    fn watches(&mut self, effects: &Effects) -> Vec<Watch<'m>> {
        let declared = self.frame.routine.map_or(&[][..], |routine| &routine.locals);
        let mut watches = Vec::new();
        for (id, local) in (0..self.frame.locals.len() as u32).map(LocalId).zip(declared) {
            let kinds = local.sort.pieces().map_or(&[][..], |kind| self.kinds(kind));
            let has_twins = |pieces: &&crate::compile::layout::Pieces| {
                effects.touches(pieces.id)
                    && self.layout.groups[pieces.groups.clone()].iter().any(|group| group.slots.len() > 1)
            };
            if self.frame.locals[id.index()].is_some() && kinds.iter().any(|pieces| has_twins(&pieces)) {
                let slots = if let Sort::Piece(_) = local.sort { 1 } else { self.layout.group_of.len() as u32 };
                watches.push((id, &local.sort, self.b.allocate(slots * self.watch_len())));
            }
        }
        watches
    }

    fn watch_len(&self) -> u32 {
        1 + self.layout.groups.iter().map(|group| group.record_width().div_ceil(64)).max().unwrap_or(0)
    }

    fn watch(&mut self, &(local, sort, area): &Watch) {
        let len = self.watch_len();
        self.b.fill(area, 0);
        self.skippable(|this, none| {
            let val = this.local(local, none);
            this.each_held(&val, sort, &mut |this, piece| {
                let first = if area.len == len { 0.into() } else { this.b.mul(piece, len) };
                this.skippable(|this, removed| {
                    let present = this.if_alive(piece);
                    let piece = this.b.real(present, removed);
                    this.by_group(piece, &mut |this, group, piece| {
                        for (i, word) in [Word::from(1)].into_iter().chain(this.record(group, piece)).enumerate() {
                            let index = this.b.add(first, i);
                            this.b.store(area, index, word);
                        }
                    });
                });
            });
        });
    }

    /// Goes through the pieces that a value is or holds, however deep.
    pub fn each_held(&mut self, val: &Val, sort: &Sort, body: &mut dyn FnMut(&mut Self, Word)) {
        self.skippable(|this, none| match this.present(val.clone(), none) {
            Val::Word(piece) if this.b.is_reachable() => body(this, piece),
            all => {
                this.each(&all, sort, Size::LARGE, &mut |this, member| this.each_held(&member, members_of(sort), body))
            }
        });
    }

    /// Lowers a `repeat` of just this step as one slide, if the piece has one cell, and says whether it did.
    fn slides(&mut self, piece: &'m Expr, dir: &'m Expr) -> bool {
        let kind = match (&piece.sort, &piece.kind) {
            (&Sort::Piece(Some(kind)), _) if is_steady(piece) && is_steady(dir) => kind,
            (_, &ExprKind::Pieces(Some(kind))) if self.layout.slots(Some(kind)).len() == 1 && is_steady(dir) => kind,
            _ => return false,
        };
        let solids = || self.layout.kinds.iter().filter(|pieces| !pieces.ghost);
        let has_few_blockers = self.unroll
            && !self.model.board.wrap
            && self.layout.kinds[kind.index()].shape == Shape::Single
            && solids().all(|pieces| pieces.shape == Shape::Single && !pieces.varies())
            && solids().map(|pieces| pieces.slots.len()).sum::<usize>() <= MAX_BLOCKERS;
        let on_board = self.can_drop(Some(kind)).then(|| self.fixed_dir(dir)).flatten();
        if on_board.is_none() && !has_few_blockers {
            return false;
        }
        self.skippable(|this, stays| {
            let dir = this.value(dir).word();
            let val = this.real(piece, stays);
            let piece = if let Val::Word(_) = val { val } else { this.end_of(&val, &piece.sort, false, stays) }.word();
            let dir = this.b.real(dir, stays);
            match on_board {
                Some(dir) => this.drop(piece, dir),
                None => this.slide(kind, piece, dir),
            }
        });
        true
    }

    /// Likewise for gravity: a `repeat` of `for p in Kind { try { step(p, d) } }`.
    fn falls(&mut self, binder: &'m Binder, body: &'m [Stmt], effects: &Effects) -> bool {
        if let (&ExprKind::Pieces(kind), None) = (&binder.over.kind, &binder.filter)
            && let [Stmt { kind: StmtKind::Try(block, otherwise), .. }] = body
            && let ([Stmt { kind: StmtKind::Step(piece, dir), .. }], []) = (&block[..], &otherwise[..])
            && matches!(piece.kind, ExprKind::Local(local) if local == binder.local)
            && self.can_drop(kind)
            && let Some(dir) = self.fixed_dir(dir)
        {
            self.expect(effects);
            return self.fall(kind, dir).is_some();
        }
        false
    }

    /// A direction that is known here, and that no step changes.
    fn fixed_dir(&mut self, dir: &'m Expr) -> Option<DirId> {
        let word = is_steady(dir).then(|| self.dry_run(|this| this.value(dir).word()).0)?;
        word.constant().filter(|_| !word.nullable).map(|dir| DirId(dir as u32))
    }

    /// With the cells numbered along their lines, a piece goes as far as the least gap to a piece ahead of it.
    fn slide(&mut self, kind: KindId, piece: Word, dir: Word) {
        let board = &self.model.board;
        let dirs = dir.constant().map_or(0..board.dir_count() as u32, |dir| dir as u32..dir as u32 + 1);
        let first = if dirs.len() == 1 { 0.into() } else { self.b.mul(dir, self.cells()) };
        let look_up = |this: &mut Self, part: u8, at: Word| {
            let all = || {
                dirs.clone().flat_map(|dir| lanes(board, DirId(dir)).map(|lane| Value::Int(lane[usize::from(part)])))
            };
            let (table, index) = (this.made(Key::Lane(dirs.start * 16 + dirs.end, part), all), this.b.add(first, at));
            this.pick_word(&table, index)
        };
        let from = self.anchor(piece);
        let (number, mut gap) = (look_up(self, 0, from), look_up(self, 1, from));
        let next = self.b.add(number, 1);
        let solids = self.layout.kinds.iter().filter(|pieces| !pieces.ghost && !self.layout.kinds[kind.index()].ghost);
        for other in
            solids.flat_map(|pieces| pieces.slots.clone()).filter(|&slot| piece.constant() != Some(slot.into()))
        {
            let cell = self.anchor(other.into());
            let ahead = look_up(self, 0, cell);
            let distance = self.b.sub(ahead, next);
            let nearer = self.b.is(Cond::Below, distance, gap);
            gap = self.b.select(nearer, distance, gap).assume(0, gap.hi);
        }
        let end = self.b.add(number, gap).assume(0, i64::from(self.cells()) - 1);
        let to = look_up(self, 2, end);
        self.failing_to(Target::ERROR, |this| this.move_one(piece, &Motion::Slide(to)));
    }
}

/// Whether no step can change an expression's value.
fn is_steady(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(Unary::Only, all) => matches!(all.kind, ExprKind::Pieces(_)),
        kind => matches!(kind, ExprKind::Const(_) | ExprKind::Local(_) | ExprKind::Named(_) | ExprKind::Var(_)),
    }
}

/// For each `i`: the number of cell `i` along the lines of a direction, the steps that are open from it, and the cell
/// with number `i`.
fn lanes(board: &Board, dir: DirId) -> impl Iterator<Item = [i64; 3]> + use<> {
    let mut lanes = vec![[0; 3]; board.cells.len()];
    let mut number = 0;
    for first in board.cell_ids().filter(|&cell| board.next(cell, board.opposite(dir)).is_none()) {
        let line: Vec<CellId> = [first].into_iter().chain(board.ray(first, dir)).collect();
        for (open, cell) in (0..line.len()).rev().zip(&line) {
            lanes[cell.index()][..2].copy_from_slice(&[number as i64, open as i64]);
            lanes[number][2] = cell.0.into();
            number += 1;
        }
    }
    lanes.into_iter()
}
