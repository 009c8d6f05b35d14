//! Lowers choices in continuation-passing style: the rest of a move is a closure, run once for each pick.
//!
//! A `choose` that always runs becomes a loop around the rest of the move. Any other choice, and any `random`, takes its
//! pick from the machine's choice stack, and the rest of the move is run again until the choice stack is used up.

use super::calls::block_of;
use super::loops::Size;
use super::val::members_of;
use super::{Binding, Frame, Lower, RuntimeCall};
use crate::compile::Entry;
use crate::ir::{Cond, Scope, Target, Word};
use crate::model::{Binder, Expr, Routine, Stmt, StmtKind};

/// The continuation: lowers whatever follows some statements.
pub type Rest<'a, 'm> = &'a dyn Fn(&mut Lower<'m>);

impl<'m> Lower<'m> {
    /// Runs code that always ends by failing, and undoes it.
    pub fn undone(&mut self, scope: &mut Scope, body: impl FnOnce(&mut Self)) {
        let (attempt, frame, touched) = (self.b.attempt(), self.frame.clone(), self.touched.clone());
        let version = self.calls.version;
        // With chance, a lost game is an outcome. Without, it is no move.
        let lost = if self.making.is_some() { self.b.label() } else { attempt.fail };
        let outer = std::mem::replace(&mut self.lost, lost);
        self.failing_to(attempt.fail, body);
        self.lost = outer;
        if let Some(making) = self.making.clone().filter(|_| self.b.is_used(lost)) {
            self.b.jump(attempt.fail);
            self.b.bind(lost);
            self.expect(&self.analysis.routines(self.model.rules()));
            self.list_outcome(&making, true);
        }
        self.b.rewind(scope, attempt);
        (self.frame, self.touched, self.calls.version) = (frame, touched, version);
    }

    /// Runs a routine in a frame, and then the rest in this one. `size` is that of the whole move.
    pub fn ways_through(&mut self, routine: &'m Routine, frame: Frame<'m>, size: Size, rest: Rest<'_, 'm>) {
        let outer = std::mem::replace(&mut self.frame, frame);
        self.ways(block_of(routine), size, &|this| {
            this.frame = outer.clone();
            rest(this);
        });
    }

    fn ways(&mut self, block: &'m [Stmt], size: Size, rest: Rest<'_, 'm>) {
        let branching = block.iter().position(|stmt| self.analysis.block(std::slice::from_ref(stmt)).branches());
        let (plain, others) = block.split_at(branching.unwrap_or(block.len()));
        self.statements(plain);
        if !self.b.is_reachable() {
            return;
        }
        let Some((stmt, later)) = others.split_first() else { return rest(self) };
        let rest = &|this: &mut Self| this.ways(later, size, rest);
        match &stmt.kind {
            // The choice stack gives a label its choices.
            StmtKind::Choose(binder) if matches!(self.entry, Entry::Successors(_) | Entry::Run(..)) => {
                let over = self.range_of(binder, self.fail);
                let mut scope = self.b.open();
                self.each(&over, &binder.over.sort, size, &mut |this, pick| {
                    this.undone(&mut scope, |this| {
                        this.bind(binder.local, Binding::Val(pick));
                        binder.filter.iter().for_each(|filter| this.branch(filter, false, this.fail));
                        rest(this);
                    });
                });
                self.b.close(scope);
            }
            StmtKind::Call(id, args) if self.is_inlined(*id) => {
                let frame = self.enter_action(*id, args);
                self.ways_through(&self.model.functions[id.index()], frame, size, rest);
            }
            StmtKind::If(condition, then, otherwise)
                if let (Some(holds), false) = self.dry_run(|this| this.flag(condition).constant()) =>
            {
                let taken = if holds == 1 { then } else { otherwise };
                self.ways(taken, size, &|this| {
                    this.end_scope_of(taken);
                    rest(this);
                });
            }
            _ => {
                let (depth, mut scope) = (self.b.runtime_call(RuntimeCall::Depth, 0, 0, Word::SIZE), self.b.open());
                let again = self.b.begin_loop();
                self.undone(&mut scope, |this| {
                    this.b.poll();
                    this.statement(stmt);
                    rest(this);
                });
                let more = self.b.runtime_call(RuntimeCall::Advance, depth, 0, Word::FLAG);
                self.b.end_loop(again, Cond::Ne, more, 0);
                self.b.close(scope);
            }
        }
    }

    /// Takes a pick from the choice stack, which is told what is on offer the first time. A draw may have weights.
    pub fn pick_from_stack(&mut self, binder: &'m Binder, draw: Option<Option<&'m Expr>>) {
        let (sort, mut like) = (members_of(&binder.over.sort), None);
        self.skippable(|this, taken| {
            let known = this.b.runtime_call(RuntimeCall::Resume, 0, 0, Word::FLAG);
            this.b.branch_on(known, true, taken);
            let over = this.range_of(binder, this.fail);
            let (mark, size) = (this.begin_sequence(), this.size_of(binder, draw.flatten()));
            this.turns(binder, &over, binder.filter.as_ref(), size, &mut |this, next| {
                let weight = draw.map(|weight| weight.map_or(1.into(), |weight| this.real_word(weight, next)));
                if let Some(weight) = weight {
                    this.b.branch(Cond::Lt, weight, 0, Target::ERROR);
                    this.b.branch(Cond::Eq, weight, 0, next);
                }
                let pick = this.local(binder.local, next);
                this.push(&pick, sort);
                weight.into_iter().for_each(|weight| this.push(&weight.into(), sort));
            });
            like = this.b.is_reachable().then(|| this.member_like(&over));
            let offers = this.end_sequence(mark, RuntimeCall::List);
            let any = this.b.runtime_call(
                if draw.is_some() { RuntimeCall::Draw } else { RuntimeCall::Choose(sort.clone()) },
                offers,
                0,
                Word::FLAG,
            );
            this.b.branch_on(any, false, this.fail);
        });
        let pick = self.b.runtime_call(RuntimeCall::Chosen, 0, 0, like.unwrap_or(self.like_of(sort)));
        self.bind(binder.local, Binding::Val(self.unboxed(pick, sort)));
    }
}
