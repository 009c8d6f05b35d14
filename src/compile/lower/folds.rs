//! Lowers quantifiers and comprehensions.

use super::loops::Size;
use super::val::{NOTHING, Val, members_of};
use super::{Binding, Lower};
use crate::ir::{Op, Target, Word};
use crate::model::{Binary, Binder, Expr, ExprKind, Fold, Sort};

/// Code for one member that has passed a binder's `where`. It may jump to the label to be done with that member.
pub type Turn<'a, 'm> = &'a mut dyn FnMut(&mut Lower<'m>, Target);

impl<'m> Lower<'m> {
    pub fn size_of(&self, binder: &Binder, body: Option<&Expr>) -> Size {
        (&self.analysis.exprs(binder.filter.iter().chain(body))).into()
    }

    /// Binds each member of a collection in turn, and runs `turn` for those that pass the filter.
    pub fn turns(&mut self, binder: &'m Binder, over: &Val, filter: Option<&'m Expr>, size: Size, turn: Turn<'_, 'm>) {
        self.each(over, &binder.over.sort, size, &mut |this, member| {
            this.bind(binder.local, Binding::Val(member));
            this.skippable(|this, next| {
                filter.into_iter().for_each(|filter| this.branch(filter, false, next));
                turn(this, next);
            });
        });
        self.bind(binder.local, None);
    }

    /// Runs `turn` for every member, and only then jumps to `ended`, if any turn jumped to the label that it was given.
    pub fn every_turn(&mut self, binder: &'m Binder, over: &Val, size: Size, ended: Target, turn: Turn<'_, 'm>) {
        let has_ended = self.accumulator(false);
        self.turns(binder, over, None, size, &mut |this, next| {
            this.skippable(|this, ends| {
                turn(this, ends);
                this.b.jump(next);
            });
            this.b.store(has_ended, 0, true);
        });
        let has_ended = self.b.load(has_ended, 0, Word::FLAG);
        self.b.branch_on(has_ended, true, ended);
    }

    /// Jumps at the first member for which the body has the wanted truth value.
    pub fn search(&mut self, binder: &'m Binder, body: &'m Expr, wanted: bool, found: Target) {
        let (size, sort) = (self.size_of(binder, Some(body)), &binder.over.sort);
        self.skippable(|this, empty| {
            let mut over = this.real(&binder.over, empty);
            if let Some(passing) = this.members_where(binder, &over, Some((body, wanted))) {
                let any = this.any_bit(&passing.words);
                return this.b.branch_on(any, true, found);
            }
            let search = |this: &mut Self, over: &Val, size, found| {
                this.turns(binder, over, binder.filter.as_ref(), size, &mut |this, _| this.branch(body, wanted, found));
            };
            // The order decides only whether an error is met before the answer.
            let is_unordered = this.unordered.contains(&binder.over.span);
            if (is_unordered || !this.is_in_order(&over, sort))
                && !this.in_dry_run
                && this.dry_run(|this| this.skippable(|this, found| search(this, &over, Size::LARGE, found))).1
            {
                if is_unordered {
                    return this.every_turn(binder, &over, size, found, &mut |this, found| {
                        this.skippable(|this, next| {
                            binder.filter.iter().for_each(|filter| this.branch(filter, false, next));
                            this.branch(body, wanted, found);
                        });
                    });
                }
                over = this.in_order(over, sort);
            }
            search(this, &over, size, found);
        });
    }

    pub fn fold_over(&mut self, expr: &'m Expr, fold: Fold, binder: &'m Binder, body: &'m Expr) -> Val {
        if let Fold::All | Fold::Any = fold {
            return self.flag(expr).into();
        }
        let (over, size, filter) =
            (self.members(&binder.over), self.size_of(binder, Some(body)), binder.filter.as_ref());
        let most = self.most(&over);
        match fold {
            Fold::Count if let Some(passing) = self.members_where(binder, &over, Some((body, true))) => {
                self.len(&Val::Bits(passing)).assume(0, most as i64).into()
            }
            Fold::Count => {
                let (count, like) = (self.accumulator(0), Word::range(0, most as i64));
                self.turns(binder, &over, filter, size, &mut |this, _| {
                    let holds = this.flag(body);
                    this.bump(count, holds, like);
                });
                self.b.load(count, 0, like).into()
            }
            Fold::Sum => self.sum(binder, over, body).into(),
            Fold::Min | Fold::Max => {
                let (best, mut like) = (self.accumulator(Word::NONE), NOTHING);
                self.turns(binder, &over, filter, size, &mut |this, next| {
                    let val = this.real(body, next);
                    let (word, so_far) = (this.boxed(&val, &body.sort), this.b.load(best, 0, this.like_of(&body.sort)));
                    let extreme = this.extreme(fold == Fold::Max, so_far, word, &body.sort);
                    this.b.store(best, 0, extreme);
                    like = like.or(word);
                });
                let best = self.b.load(best, 0, like.or_none());
                self.unboxed(best, &body.sort)
            }
            Fold::Union | Fold::Concat => {
                let over = self.in_order(over, &binder.over.sort);
                let (like, mut each) = (self.like_of(members_of(&expr.sort)), 0);
                let mut collector = self.collector(&expr.sort, like);
                self.turns(binder, &over, filter, size, &mut |this, _| {
                    let inner = this.members(body);
                    each = each.max(this.most(&inner));
                    this.each(&inner, &body.sort, Size::SMALL, &mut |this, it| this.collect(&mut collector, &it, true));
                });
                self.collected(collector, most.saturating_mul(each))
            }
            Fold::List => {
                let over = self.in_order(over, &binder.over.sort);
                self.list_of(&expr.sort, binder, &over, body)
            }
            _ => self.set_over(&expr.sort, binder, &over, body),
        }
    }

    /// The first entry of a list comprehension of scalars, with no list made.
    pub fn first_of(&mut self, binder: &'m Binder, body: &'m Expr) -> Word {
        let (over, size) = (self.members(&binder.over), self.size_of(binder, Some(body)));
        let over = self.in_order(over, &binder.over.sort);
        let each = |this: &mut Self, size, take: &mut dyn FnMut(&mut Self, Word)| {
            this.turns(binder, &over, binder.filter.as_ref(), size, &mut |this, _| {
                let entry = this.value(body).word();
                take(this, entry);
            });
        };
        // The later entries matter only for the errors that they may raise.
        let may_stop = !self.in_dry_run && !self.dry_run(|this| each(this, Size::LARGE, &mut |_, _| {})).1;
        let (first, is_empty, mut like) = (self.accumulator(Word::NONE), self.accumulator(true), NOTHING);
        self.skippable(|this, done| {
            each(this, size, &mut |this, entry| {
                like = like.or(entry);
                if may_stop {
                    this.b.store(first, 0, entry);
                    return this.b.jump(done);
                }
                let was_empty = this.b.load(is_empty, 0, Word::FLAG);
                this.when(was_empty, |this| {
                    this.b.store(first, 0, entry);
                    this.b.store(is_empty, 0, false);
                });
            });
        });
        self.b.load(first, 0, like.or_none())
    }

    /// The range of a fold's body.
    fn body_like(&mut self, binder: &'m Binder, over: &Val, body: &'m Expr) -> Word {
        if matches!(body.kind, ExprKind::Local(id) if id == binder.local) {
            return self.member_like(over);
        } else if self.in_dry_run || body.sort != Sort::Int {
            return self.like_of(&body.sort);
        }
        let mut like = NOTHING;
        self.dry_run(|this| {
            this.turns(binder, over, None, Size::LARGE, &mut |this, _| like = like.or(this.value(body).word()));
        });
        like
    }

    fn sum(&mut self, binder: &'m Binder, over: Val, body: &'m Expr) -> Word {
        let (size, most) = (self.size_of(binder, Some(body)), self.most(&over) as i64);
        let term = self.body_like(binder, &over, body).or(0.into());
        let bound = Word::exact_range(Op::Mul, Word { nullable: false, ..term }, Word::range(0, most));
        // With terms of both signs, whether the sum overflows depends on their order.
        let over = if bound.is_some() { over } else { self.in_order(over, &binder.over.sort) };
        let (total, like) = (self.accumulator(0), bound.unwrap_or(Word::NUMBER));
        self.turns(binder, &over, binder.filter.as_ref(), size, &mut |this, next| {
            let term = this.real_word(body, next);
            if bound.is_some() {
                this.bump(total, term, like);
            } else {
                let so_far = this.b.load(total, 0, like);
                let sum = this.apply_binary(Binary::Add, (so_far, &Sort::Int), (term, &Sort::Int), &Sort::Int);
                this.b.store(total, 0, sum.word());
            }
        });
        self.b.load(total, 0, like)
    }

    fn list_of(&mut self, sort: &Sort, binder: &'m Binder, over: &Val, body: &'m Expr) -> Val {
        let (size, most, len) = (self.size_of(binder, Some(body)), self.most(over), self.len(over));
        let is_indexed = matches!(over, Val::Const(_) | Val::Tuple(_) | Val::Range(..) | Val::Row(_));
        if binder.filter.is_none() && is_indexed && len.constant() == Some(most as i64) && self.affords(most, size) {
            let mut entries = Vec::new();
            self.turns(binder, over, None, size, &mut |this, _| entries.push(this.value(body)));
            return self.tuple(entries, sort);
        }
        let like = self.body_like(binder, over, body);
        let mut collector = self.list_collector(sort, like, most);
        self.turns(binder, over, binder.filter.as_ref(), size, &mut |this, _| {
            let entry = this.value(body);
            this.collect(&mut collector, &entry, true);
        });
        self.collected(collector, most)
    }

    fn set_over(&mut self, sort: &Sort, binder: &'m Binder, over: &Val, body: &'m Expr) -> Val {
        let is_subset = matches!(body.kind, ExprKind::Local(id) if id == binder.local);
        if let Some(bits) =
            if is_subset { self.members_where(binder, over, None) } else { self.mapped(binder, over, body) }
        {
            return Val::Bits(bits);
        }
        let (size, like) = (self.size_of(binder, Some(body)), self.body_like(binder, over, body));
        let mut collector = self.collector(sort, like);
        // A filter that only picks members needs no jump.
        let picks = binder.filter.as_ref().filter(|_| matches!(body.kind, ExprKind::Local(_)));
        self.turns(binder, over, binder.filter.as_ref().filter(|_| picks.is_none()), size, &mut |this, _| {
            let (kept, member) = (picks.map_or(true.into(), |filter| this.flag(filter)), this.value(body));
            this.collect(&mut collector, &member, kept);
        });
        self.collected(collector, self.most(over))
    }
}
