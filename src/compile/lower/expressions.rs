//! Lowers expressions.
//!
//! The language works out every operand before it looks at any, so an error in one is never hidden by a `none` in
//! another. Only the last operand may therefore jump for `none`, unless the later ones cannot be in error.

use super::bits::Spot;
use super::loops::Size;
use super::val::{NOTHING, Seq, Val, members_of};
use super::{Binding, Lower, RuntimeCall};
use crate::compile::layout::rename;
use crate::ir::{Cond, NONE, Target, Word};
use crate::model::ops::{self, MAX_MEMBERS};
use crate::model::{Binary, Expr, ExprKind, Fold, LocalId, Node, Sort, Type, Unary, Value};

/// Whether an expression plainly cannot be in error. It looks only a few levels down.
fn is_safe(expr: &Expr, depth: u32) -> bool {
    use ExprKind as E;
    let safe = match &expr.kind {
        E::Unary(op, a) => *op != Unary::Only && a.sort != Sort::Offset,
        E::Binary(op, ..) => matches!(op, Binary::Equal | Binary::NotEqual | Binary::Next | Binary::Leap),
        E::Call(..) | E::Table(..) | E::Fold(..) => false,
        E::Const(_) | E::Local(_) | E::Var(_) | E::Pieces(_) | E::Named(_) | E::Changed | E::Picture(_) => true,
        E::PieceAt(..) | E::Property(..) | E::Free(_) | E::Index(..) | E::Slice(..) | E::OrElse(..) => true,
        E::And(..) | E::Or(..) | E::If(..) | E::Match(..) | E::Set(_) | E::List(_) => true,
    };
    let is_risky = &mut |child| !matches!(child, Node::Expr(operand) if depth > 0 && is_safe(operand, depth - 1));
    safe && !Node::Expr(expr).any_child(is_risky)
}

impl<'m> Lower<'m> {
    /// The value of an expression. If that is `none`, the code may jump instead.
    pub fn eval(&mut self, expr: &'m Expr, none: Target) -> Val {
        if !self.b.is_reachable() {
            return Val::NONE;
        }
        if let Some(val) = self.hoisted(expr) {
            return val;
        }
        self.work += 1;
        let sort = &expr.sort;
        match &expr.kind {
            ExprKind::Const(value) if sort.holds_pieces() => {
                let val = Val::from(&rename(value, &|id| self.slot_of(id).map(crate::model::PieceId).into()));
                self.pruned(val, sort)
            }
            ExprKind::Const(value) => value.into(),
            ExprKind::Local(id) => {
                let val = self.local(*id, none);
                self.pruned(val, sort)
            }
            ExprKind::Var(id) => match &self.layout.vars[id.index()] {
                Some((format, at)) => self.load(&Spot::shared(self.layout.memory.packed, *at), format, none),
                None => (&self.layout.base.vars[id.index()]).into(),
            },
            &ExprKind::Pieces(kind) => Val::Kind(kind),
            &ExprKind::Named(id) => self.slot_of(id).map_or(Word::NONE, |slot| self.if_alive(slot.into())).into(),
            ExprKind::PieceAt(kind, cell) => {
                let cell = self.real_word(cell, none);
                self.piece_at(*kind, cell, none).into()
            }
            ExprKind::Property(piece, property) => self.property(expr, piece, *property, none),
            ExprKind::Unary(op, a) => self.unary(expr, *op, a, none),
            ExprKind::Binary(op, a, b) => self.binary(expr, *op, a, b, none),
            ExprKind::Free(_) | ExprKind::Changed | ExprKind::Picture(_) | ExprKind::And(..) | ExprKind::Or(..) => {
                self.flag(expr).into()
            }
            ExprKind::If(condition, then, otherwise) => self.conditional(sort, condition, [then, otherwise], none),
            ExprKind::Match(subject, arms, otherwise) => self.matched(sort, subject, arms, otherwise, none),
            ExprKind::Call(id, args) => self.call_def(*id, args, sort, none),
            ExprKind::Index(base, index) => {
                let index_val = self.value(index);
                let entries = self.real(base, none);
                let index_type = if let Sort::Array(index_type, _) = &base.sort { Some(&**index_type) } else { None };
                let i = match index_type {
                    Some(ty) => {
                        let format = self.format(ty);
                        self.position(&format, (&index_val, &index.sort), none)
                    }
                    None => {
                        let len = self.len(&entries);
                        self.list_index(index_val.word(), len, none)
                    }
                };
                self.entry_at(&entries, &base.sort, i, none)
            }
            ExprKind::Slice(base, first, last) => {
                let (entries, first, last) = (self.members(base), self.value(first).word(), self.value(last).word());
                self.val_or(Val::empty(), sort, |this, empty| {
                    let (first, last) = (this.b.real(first, empty), this.b.real(last, empty));
                    this.slice((&entries, &base.sort), first, last, sort)
                })
            }
            ExprKind::OrElse(a, otherwise) => self.val_or(otherwise.into(), sort, |this, other| this.real(a, other)),
            ExprKind::Set(members) => self.set_of(members, sort),
            ExprKind::List(entries) => {
                let entries = entries.iter().map(|entry| self.value(entry)).collect();
                self.tuple(entries, sort)
            }
            ExprKind::Table(rest, entries) => self.table(sort, rest, entries, none),
            ExprKind::Fold(fold, binder, body) => self.fold_over(expr, *fold, binder, body),
        }
    }

    /// The value of an expression, `none` or not.
    pub fn value(&mut self, expr: &'m Expr) -> Val {
        self.val_or(Val::NONE, &expr.sort, |this, none| this.eval(expr, none))
    }

    /// The value of an expression, which is not `none`.
    pub fn real(&mut self, expr: &'m Expr, none: Target) -> Val {
        let val = self.eval(expr, none);
        self.present(val, none)
    }

    pub fn real_word(&mut self, expr: &'m Expr, none: Target) -> Word {
        let word = self.eval(expr, none).word();
        self.b.real(word, none)
    }

    /// A collection, with `none` as an empty one.
    pub fn members(&mut self, expr: &'m Expr) -> Val {
        self.val_or(Val::empty(), &expr.sort, |this, none| this.real(expr, none))
    }

    /// The values of two expressions, neither of which is `none`.
    pub fn reals(&mut self, a: &'m Expr, b: &'m Expr, none: Target) -> (Val, Val) {
        let a = if is_safe(b, 3) { self.real(a, none) } else { self.value(a) };
        let b = self.real(b, none);
        (self.present(a, none), b)
    }

    /// A local as it was bound, with any pieces that have since been removed.
    pub fn local(&mut self, id: LocalId, none: Target) -> Val {
        match self.frame.locals.get(id.index()).cloned().flatten() {
            Some(Binding::Val(val)) => val,
            Some(Binding::Var(area, format)) => self.load(&Spot::own(area, 0), &format, none),
            None => Val::NONE,
        }
    }

    /// An index that is inside a list of this length.
    pub fn list_index(&mut self, index: Word, len: Word, outside: Target) -> Word {
        self.b.branch(Cond::NotBelow, index, len, outside);
        index.assume(0, len.hi - 1)
    }

    fn unary(&mut self, expr: &'m Expr, op: Unary, a: &'m Expr, none: Target) -> Val {
        match op {
            Unary::Not => self.flag(expr).into(),
            Unary::Len => Val::Word(self.word_or(0, |this, none| {
                let val = this.real(a, none);
                this.len(&val)
            })),
            Unary::Only
                if let ExprKind::Pieces(kind) = a.kind
                    && self.layout.slots(kind).len() == 1 =>
            {
                self.if_alive(self.layout.slots(kind).start.into()).into()
            }
            Unary::First
                if let ExprKind::Fold(Fold::List, binder, body) = &a.kind
                    && body.sort.depth() == 0 =>
            {
                self.first_of(binder, body).into()
            }
            Unary::First | Unary::Last | Unary::Only => {
                let mut val = self.real(a, none);
                if op == Unary::Only {
                    let len = self.len(&val);
                    self.b.branch(Cond::Gt, len, 1, Target::ERROR);
                } else {
                    val = self.in_order(val, &a.sort);
                }
                self.end_of(&val, &a.sort, op == Unary::Last, none)
            }
            Unary::Neighbors | Unary::Toward => self.val_or(Val::empty(), &expr.sort, |this, empty| {
                let word = this.real_word(a, empty);
                this.apply_unary(op, word, &a.sort, &expr.sort)
            }),
            _ => {
                let word = self.real_word(a, none);
                self.apply_unary(op, word, &a.sort, &expr.sort)
            }
        }
    }

    fn binary(&mut self, expr: &'m Expr, op: Binary, a: &'m Expr, b: &'m Expr, none: Target) -> Val {
        let sort = &expr.sort;
        match op {
            Binary::Equal | Binary::NotEqual | Binary::Less | Binary::LessEqual | Binary::In => self.flag(expr).into(),
            Binary::Min | Binary::Max => {
                let [a, b] = [a, b].map(|operand| {
                    let val = self.value(operand);
                    self.boxed(&val, &operand.sort)
                });
                let extreme = self.extreme(op == Binary::Max, a, b, sort);
                self.unboxed(extreme, sort)
            }
            Binary::Union | Binary::Difference | Binary::Intersection | Binary::Concat => {
                match (self.members(a), self.members(b)) {
                    (Val::Const(a), Val::Const(b)) => self.fold(ops::binary(&self.model.board, op, &a, &b)),
                    (x, y) if op == Binary::Concat => self.concat((&x, &a.sort), (&y, &b.sort), sort),
                    (x, y) => self.combine(op, (&x, &a.sort), (&y, &b.sort), sort),
                }
            }
            Binary::Reach => {
                let (from, within) = (self.value(a).word(), self.members(b));
                self.val_or(Val::empty(), sort, |this, empty| {
                    let from = this.b.real(from, empty);
                    this.reach(from, &within, &b.sort)
                })
            }
            Binary::Range | Binary::Ray => self.val_or(Val::empty(), sort, |this, empty| {
                let (x, y) = this.reals(a, b, empty);
                match op {
                    _ if !this.b.is_reachable() => Val::NONE,
                    Binary::Range => this.range(x.word(), y.word()),
                    _ => this.apply_binary(op, (x.word(), &a.sort), (y.word(), &b.sort), sort),
                }
            }),
            _ => {
                let (x, y) = self.reals(a, b, none);
                self.apply_binary(op, (x.word(), &a.sort), (y.word(), &b.sort), sort)
            }
        }
    }

    /// The lesser or greater of two words, either of which may be `none` and is then passed over.
    pub fn extreme(&mut self, greater: bool, a: Word, b: Word, sort: &Sort) -> Word {
        let like = Word { nullable: a.nullable && b.nullable, ..a.or(b) };
        if *sort == Sort::Int && !a.nullable && !b.nullable {
            return if greater { self.b.max(a, b) } else { self.b.min(a, b) };
        }
        // `none` is the least in every order.
        let less = self.compare(Cond::Lt, a, b, sort);
        let (a_none, b_none) = (self.b.is_none(a), self.b.is_none(b));
        let picked = if greater { self.b.select(less, b, a) } else { self.b.select(less, a, b) };
        let picked = if greater { picked } else { self.b.select(a_none, b, picked) };
        let picked = if greater { picked } else { self.b.select(b_none, a, picked) };
        if like.nullable { picked } else { picked.assume_real() }
    }

    fn conditional(&mut self, sort: &Sort, condition: &'m Expr, [then, otherwise]: [&'m Expr; 2], none: Target) -> Val {
        let is_plain = |expr: &Expr| matches!(expr.kind, ExprKind::Const(_) | ExprKind::Local(_));
        if sort.depth() == 0 && is_plain(then) && is_plain(otherwise) {
            let (flag, then, otherwise) = (self.flag(condition), self.value(then).word(), self.value(otherwise).word());
            return self.b.select(flag, then, otherwise).into();
        }
        let (mut join, other) = (self.join(sort), self.b.label());
        self.branch(condition, false, other);
        let val = self.eval(then, none);
        self.give(&mut join, val);
        self.b.bind(other);
        let val = self.eval(otherwise, none);
        self.give(&mut join, val);
        self.joined(join, sort)
    }

    fn matched(
        &mut self,
        sort: &Sort,
        subject: &'m Expr,
        arms: &'m [(Value, Expr)],
        otherwise: &'m Expr,
        none: Target,
    ) -> Val {
        let val = self.value(subject);
        let constant = |expr: &Expr| if let ExprKind::Const(value) = &expr.kind { Some(value.clone()) } else { None };
        let word = val.word();
        if let Val::Word(Word { nullable: false, .. }) = val
            && (2..=256).contains(&word.span())
            && sort.pieces().is_none()
            && let Some(results) = (word.lo..=word.hi)
                .map(|word| {
                    constant(
                        arms.iter()
                            .find(|(key, _)| Val::from(key).word().constant() == Some(word))
                            .map_or(otherwise, |arm| &arm.1),
                    )
                })
                .collect::<Option<Vec<_>>>()
        {
            let (choices, index) = (self.choices_among(&Value::list(results)), self.b.sub(word, word.lo));
            return self.pick(&choices, index, none);
        }
        let mut join = self.join(sort);
        for (key, arm) in arms {
            let same = self.equal((&val, &subject.sort), (&key.into(), &subject.sort));
            self.when(same, |this| {
                let val = this.eval(arm, none);
                this.give(&mut join, val);
            });
        }
        let val = self.eval(otherwise, none);
        self.give(&mut join, val);
        self.joined(join, sort)
    }

    fn set_of(&mut self, members: &'m [Expr], sort: &Sort) -> Val {
        let members: Vec<Val> = members.iter().map(|member| self.value(member)).collect();
        let all = Val::Tuple(members.as_slice().into());
        if let Some(value) = self.constant(&all, sort) {
            return Val::Const(value);
        } else if members.len() <= 1 {
            return all;
        }
        let like = self.member_like(&all);
        let mut collector = self.collector(sort, like);
        members.iter().for_each(|member| self.collect(&mut collector, member, true));
        self.collected(collector, members.len() as u64)
    }

    fn table(&mut self, sort: &'m Sort, rest: &'m Expr, entries: &'m [(Expr, Expr)], none: Target) -> Val {
        let Sort::Array(index_type, entry_sort) = sort else { unreachable!("a table has an array's sort") };
        let index: &'m Type = index_type;
        let index = self.format(index);
        if index.count > MAX_MEMBERS as u64 {
            self.b.jump(Target::ERROR);
        }
        let rest = self.value(rest);
        let mut keyed = Vec::new();
        for (key, value) in entries {
            let (mut key_val, value) = (self.value(key), self.value(value));
            if !index.is_optional() {
                key_val = self.present(key_val, none);
            }
            keyed.push((self.position(&index, (&key_val, &key.sort), Target::ERROR), value));
        }
        if !self.b.is_reachable() {
            return Val::NONE;
        }
        let is_constant = |val: &Val| self.constant(val, entry_sort).is_some();
        let is_short = index.count <= 256 || (is_constant(&rest) && keyed.iter().all(|(_, val)| is_constant(val)));
        if is_short && keyed.iter().all(|(position, _)| position.constant().is_some()) {
            let mut all = vec![rest; index.count as usize];
            keyed.into_iter().for_each(|(position, val)| all[position.constant().unwrap_or(NONE) as usize] = val);
            return self.tuple(all, sort);
        }
        let rest = self.boxed(&rest, entry_sort);
        let keyed: Vec<_> =
            keyed.iter().map(|(position, val)| (*position, self.boxed(val, members_of(sort)))).collect();
        let (mark, like) =
            (self.begin_sequence(), keyed.iter().fold(NOTHING.or(rest), |like, &(_, word)| like.or(word)));
        self.count_up((index.count as i64).into(), Size::LARGE, &mut |this, i| {
            let entry = keyed.iter().fold(rest, |entry, &(position, word)| {
                let here = this.b.is(Cond::Eq, i, position);
                this.b.select(here, word, entry)
            });
            this.push(&entry.into(), entry_sort);
        });
        Val::Seq(Seq { at: self.end_sequence(mark, RuntimeCall::List), like, most: index.count })
    }
}
