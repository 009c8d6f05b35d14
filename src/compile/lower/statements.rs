//! Lowers statements. One that fails jumps to `fail`, and whoever set that label undoes the work.

use super::bits::Spot;
use super::loops::Size;
use super::val::Val;
use super::{Binding, Lower};
use crate::ir::{Cond, Target, Word};
use crate::model::{Binder, Expr, LocalId, Sort, Stmt, StmtKind, Type};

impl<'m> Lower<'m> {
    pub fn block(&mut self, block: &'m [Stmt]) {
        self.statements(block);
        self.end_scope_of(block);
    }

    pub fn statements(&mut self, all: &'m [Stmt]) {
        for (i, stmt) in all.iter().enumerate() {
            if let (StmtKind::Let(local, value), Some(StmtKind::Require(condition))) =
                (&stmt.kind, all.get(i + 1).map(|next| &next.kind))
                && self.type_of(*local).is_none()
            {
                self.hoist_guard(*local, value, condition);
            }
            self.statement(stmt);
        }
    }

    fn type_of(&self, local: LocalId) -> Option<&'m Type> {
        self.frame.routine?.locals[local.index()].ty.as_ref()
    }

    pub fn end_scope_of(&mut self, block: &[Stmt]) {
        for stmt in block {
            if let StmtKind::Let(local, _) | StmtKind::Choose(Binder { local, .. }) = stmt.kind {
                self.bind(local, None);
            }
        }
    }

    pub fn statement(&mut self, stmt: &'m Stmt) {
        if !self.b.is_reachable() {
            return;
        }
        self.work += 1;
        let may_write = !matches!(stmt.kind, StmtKind::Require(_) | StmtKind::Let(..) | StmtKind::If(..));
        // A loop comes round to its start after its writes, and a failure undoes them.
        if matches!(stmt.kind, StmtKind::For(..) | StmtKind::Repeat(_)) {
            self.calls.note_write();
        }
        match &stmt.kind {
            StmtKind::Require(condition) => self.branch(condition, false, self.fail),
            StmtKind::Let(local, value) => self.declare(*local, value),
            StmtKind::Assign(pairs) => self.assign(pairs),
            StmtKind::Step(pieces, dir) => self.step(pieces, dir),
            StmtKind::Add { kind, fields, at } => self.add(*kind, fields, at),
            StmtKind::Remove(piece) => {
                let piece = self.real_word(piece, self.fail);
                self.remove(piece);
            }
            StmtKind::Push(place, value) => self.push_or_pop(place, Some(value)),
            StmtKind::Pop(place) => self.push_or_pop(place, None),
            StmtKind::If(condition, then, otherwise) => self.skippable(|this, done| {
                this.skippable(|this, other| {
                    this.branch(condition, false, other);
                    this.block(then);
                    this.b.jump(done);
                });
                this.block(otherwise);
            }),
            StmtKind::For(binder, body) => self.for_each(binder, body),
            StmtKind::Choose(binder) => self.pick_from_stack(binder, None),
            StmtKind::Random(binder, weight) => self.pick_from_stack(binder, Some(weight.as_ref())),
            StmtKind::Try(block, otherwise) => self.skippable(|this, done| {
                let (mut scope, attempt) = (this.b.open(), this.b.attempt());
                this.failing_to(attempt.fail, |this| this.block(block));
                this.b.jump(done);
                this.b.rewind(&mut scope, attempt);
                this.b.close(scope);
                this.calls.note_write();
                this.block(otherwise);
            }),
            StmtKind::Repeat(block) => self.repeat(block),
            StmtKind::Score(points) => {
                let points = self.real_word(points, self.fail);
                let (points, score) = (self.b.within(points, 0, i64::MAX, Target::ERROR), self.layout.memory.score);
                let so_far = self.b.load(score, 0, Word::range(0, i64::MAX));
                let total = self.b.add(so_far, points);
                self.b.branch(Cond::Lt, total, 0, Target::ERROR);
                self.b.store(score, 0, total);
            }
            StmtKind::Call(id, args) => self.call_action(*id, args),
            StmtKind::Lose => self.b.jump(self.lost),
            StmtKind::Return(result) => self.give_back(result),
        }
        if may_write {
            self.calls.note_write();
        }
    }

    pub fn declare(&mut self, local: LocalId, value: &'m Expr) {
        let Some(ty) = self.type_of(local) else {
            let val = self.value(value);
            let val = self.frozen(val, &value.sort);
            return self.bind(local, Binding::Val(val));
        };
        let format = self.format(ty);
        let val = if format.is_optional() { self.value(value) } else { self.eval(value, self.fail) };
        let mut passed = [(format.clone(), val, &value.sort)];
        self.admit(&mut passed, self.fail);
        let (bits, area) = (self.encode(&format, (&passed[0].1, &value.sort)), self.b.allocate(format.words()));
        self.copy_bits(&Spot::own(area, 0), &bits, format.width);
        self.bind(local, Binding::Var(area, format));
    }

    /// What a binder ranges over, in order, and safe from what its body does.
    pub fn range_of(&mut self, binder: &'m Binder, empty: Target) -> Val {
        let over = self.real(&binder.over, empty);
        let over = self.in_order(over, &binder.over.sort);
        self.frozen(over, &binder.over.sort)
    }

    fn for_each(&mut self, binder: &'m Binder, body: &'m [Stmt]) {
        let effects = self.analysis.block(body).then(&self.analysis.exprs(&binder.filter));
        self.skippable(|this, empty| {
            let over = this.range_of(binder, empty);
            // Each turn of an unrolled loop sees only what came before it, but the two cannot be told apart yet.
            this.expect(&effects);
            let turn = |this: &mut Self, next| {
                if let Sort::Piece(_) = super::val::members_of(&binder.over.sort) {
                    let member = this.local(binder.local, next).word();
                    let present = this.if_alive_now(member);
                    this.b.branch(Cond::Ne, present, member, next);
                }
                binder.filter.iter().for_each(|filter| this.branch(filter, false, next));
                this.block(body);
            };
            let every_turn = |this: &mut Self, size, fail| {
                this.every_turn(binder, &over, size, fail, &mut |this, fail| {
                    this.failing_to(fail, |this| this.skippable(turn));
                });
            };
            if this.unordered.contains(&binder.over.span)
                && !this.in_dry_run
                && this.dry_run(|this| this.skippable(|this, fail| every_turn(this, Size::LARGE, fail))).1
            {
                return every_turn(this, (&effects).into(), this.fail);
            }
            this.turns(binder, &over, None, (&effects).into(), &mut { turn });
        });
    }
}
