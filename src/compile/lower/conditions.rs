//! Lowers conditions, as jumps or as flags.

use super::Lower;
use super::bits::Spot;
use super::val::Val;
use crate::ir::{Cond, Target, Word};
use crate::model::{Binary, Expr, ExprKind, Fold, Footprint, LocalId, Node, Unary, Value};

fn is_none(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Const(Value::None))
}

impl<'m> Lower<'m> {
    /// Jumps if the condition is true, or with `when` false, if it is not.
    pub fn branch(&mut self, condition: &'m Expr, when: bool, to: Target) {
        if !self.b.is_reachable() {
            return;
        }
        self.work += 1;
        match &condition.kind {
            _ if self.hoisted(condition).is_some() => {
                let holds = self.flag(condition);
                self.b.branch_on(holds, when, to);
            }
            ExprKind::Unary(Unary::Not, a) => self.branch(a, !when, to),
            ExprKind::And(..) | ExprKind::Or(..) if self.is_plain(condition) => {
                let holds = self.flag(condition);
                self.b.branch_on(holds, when, to);
            }
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                let settles = matches!(condition.kind, ExprKind::Or(..));
                self.skippable(|this, skip| {
                    this.branch(a, settles, if when == settles { to } else { skip });
                    this.branch(b, when, to);
                });
            }
            ExprKind::Fold(fold @ (Fold::All | Fold::Any), binder, body) => {
                let settles = *fold == Fold::Any;
                self.unless_jumped(when == settles, to, |this, settled| this.search(binder, body, settles, settled));
            }
            ExprKind::Picture(placements) => {
                self.unless_jumped(when, to, |this, found| this.picture(placements, found))
            }
            ExprKind::Binary(op @ (Binary::Equal | Binary::NotEqual), a, b) if is_none(b) => {
                self.unless_jumped(when == (*op == Binary::Equal), to, |this, none| drop(this.real(a, none)));
            }
            _ => self.skippable(|this, skip| {
                let holds = this.test(condition, if when { skip } else { to });
                this.b.branch_on(holds, when, to);
            }),
        }
    }

    /// Whether both sides of an `and` or an `or` are so cheap that one jump for the two beats one for each.
    fn is_plain(&mut self, condition: &'m Expr) -> bool {
        let (ExprKind::And(a, b) | ExprKind::Or(a, b)) = &condition.kind else { return false };
        if !self.unroll || self.in_dry_run || self.analysis.exprs([condition]).size > 32 {
            return false;
        }
        let is_plain = |this: &mut Self| {
            let size = this.b.size();
            let known = [a, b].iter().any(|side| this.flag(side).constant().is_some());
            !known && this.b.is_plain_since(size, 16)
        };
        self.dry_run(is_plain).0
    }

    /// Tests those parts of a condition now that can be, ahead of a costly `let` that comes before it.
    pub fn hoist_guard(&mut self, local: LocalId, value: &'m Expr, mut condition: &'m Expr) {
        let mentions = |expr, local| Footprint::locals_of([Node::Expr(expr)]).contains(&local);
        while let (ExprKind::And(first, _), true) = (&condition.kind, mentions(condition, local)) {
            condition = first;
        }
        let (guard, cost) = (self.analysis.exprs([condition]).unrolled, self.analysis.exprs([value]).unrolled);
        let is_worth_it = self.unroll && !self.in_dry_run && !mentions(condition, local) && guard * 4 < cost;
        if is_worth_it && !self.dry_run(|this| this.value(value)).1 {
            self.branch(condition, false, self.fail);
        }
    }

    /// Like `branch`, for a condition that holds if `body` jumps to the label that it is given.
    fn unless_jumped(&mut self, when: bool, to: Target, body: impl FnOnce(&mut Self, Target)) {
        if when {
            return body(self, to);
        }
        self.skippable(|this, skip| {
            body(this, skip);
            this.b.jump(to);
        });
    }

    /// Whether a condition holds.
    pub fn flag(&mut self, condition: &'m Expr) -> Word {
        match &condition.kind {
            _ if !self.b.is_reachable() => false.into(),
            _ if let Some(val) = self.hoisted(condition) => self.b.is(Cond::Eq, val.word(), 1),
            ExprKind::Unary(Unary::Not, a) => {
                let holds = self.flag(a);
                self.b.not(holds)
            }
            ExprKind::And(a, b) | ExprKind::Or(a, b) if self.is_plain(condition) => {
                let (a, b) = (self.flag(a), self.flag(b));
                if let ExprKind::And(..) = condition.kind { self.b.and(a, b) } else { self.b.or(a, b) }
            }
            ExprKind::And(a, b) => self.word_or(false, |this, no| {
                this.branch(a, false, no);
                this.flag(b)
            }),
            ExprKind::Or(a, b) => self.word_or(true, |this, yes| {
                this.branch(a, true, yes);
                this.flag(b)
            }),
            ExprKind::Fold(Fold::All | Fold::Any, ..) | ExprKind::Picture(_) => {
                self.passes(|this, no| this.branch(condition, false, no))
            }
            ExprKind::Binary(Binary::Equal | Binary::NotEqual, _, b) if is_none(b) => {
                self.passes(|this, no| this.branch(condition, false, no))
            }
            _ => self.word_or(false, |this, no| this.test(condition, no)),
        }
    }

    /// Whether a condition with no jumps of its own holds. If it does not, the code may jump instead.
    fn test(&mut self, condition: &'m Expr, no: Target) -> Word {
        match &condition.kind {
            ExprKind::Free(cell) => {
                let cell = self.real_word(cell, no);
                let taken = self.is_taken(cell);
                self.b.not(taken)
            }
            ExprKind::Changed => self.has_changed(),
            ExprKind::Binary(Binary::Equal, a, b) => self.are_equal(a, b, no),
            ExprKind::Binary(Binary::NotEqual, a, b) => {
                let same = self.word_or(false, |this, differ| this.are_equal(a, b, differ));
                self.b.not(same)
            }
            ExprKind::Binary(op @ (Binary::Less | Binary::LessEqual), a, b) => {
                let (x, y) = self.reals(a, b, no);
                let (x, y) = (self.boxed(&x, &a.sort), self.boxed(&y, &b.sort));
                self.compare(if *op == Binary::Less { Cond::Lt } else { Cond::Le }, x, y, &a.sort)
            }
            ExprKind::Binary(Binary::In, a, b) => self.is_in(a, b, no),
            ExprKind::OrElse(a, Value::Bool(false)) => self.real_word(a, no),
            _ => self.real_word(condition, no),
        }
    }

    fn are_equal(&mut self, a: &'m Expr, b: &'m Expr, differ: Target) -> Word {
        let (a, b) = if matches!(a.kind, ExprKind::Const(_) | ExprKind::Local(_)) { (b, a) } else { (a, b) };
        let y = self.value(b);
        let x = if y.may_be_none() { self.value(a) } else { self.eval(a, differ) };
        self.equal((&x, &a.sort), (&y, &b.sort))
    }

    fn is_in(&mut self, a: &'m Expr, b: &'m Expr, no: Target) -> Word {
        let member = self.value(a);
        match &b.kind {
            // A range that is only tested is never built, so it may be of any size.
            ExprKind::Binary(Binary::Range, lo, hi) => {
                let (lo, hi) = self.reals(lo, hi, no);
                let (above, below) =
                    (self.b.is(Cond::Le, lo.word(), member.word()), self.b.is(Cond::Le, member.word(), hi.word()));
                self.b.and(above, below)
            }
            ExprKind::Set(all) | ExprKind::List(all) => all.iter().fold(false.into(), |found, other| {
                let val: Val = self.value(other);
                let same = self.equal((&member, &a.sort), (&val, &other.sort));
                self.b.or(found, same)
            }),
            _ => {
                let all = self.real(b, no);
                self.contains((&all, &b.sort), (&member, &a.sort))
            }
        }
    }

    /// Whether the state differs from the move's start.
    pub fn has_changed(&mut self) -> Word {
        self.pack_touched(None);
        let memory = &self.layout.memory;
        self.bits_differ(&Spot::own(memory.packed, 0), &Spot::own(memory.origin, 0), memory.packed.len * 64)
    }
}
