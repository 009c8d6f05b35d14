//! Works out expressions.

use super::run::{Run, Values};
use super::{Cause, RunError};
use crate::model::ops::{self, Trap};
use crate::model::{
    Binary, Binder, CellTest, Expr, ExprKind, Fold, Property, Routine, Sort, Type, Unary, Value, Wanted, same_state,
};

type Result<T> = std::result::Result<T, Box<RunError>>;
use std::sync::Arc;

impl<'a> Run<'a> {
    /// Numbers are most of the leaves, and need no call.
    #[inline]
    pub fn eval(&mut self, expr: &'a Expr) -> Result<Value> {
        self.interpreter.charge(1, expr.span)?;
        match expr.kind {
            ExprKind::Const(Value::Int(n)) => Ok(Value::Int(n)),
            ExprKind::Local(id) if let &Value::Int(n) = self.local(id) => Ok(Value::Int(n)),
            _ => self.work_out(expr),
        }
    }

    fn work_out(&mut self, expr: &'a Expr) -> Result<Value> {
        let model = self.model;
        Ok(match &expr.kind {
            ExprKind::Const(value) => value.clone(),
            ExprKind::Local(id) => self.present(self.local(*id)),
            ExprKind::Var(id) => self.state.vars[id.index()].clone(),
            ExprKind::Pieces(kind) => {
                Value::set(self.state.live_pieces().filter(|(_, piece)| piece.is_of(*kind)).map(|(id, _)| id.into()))
            }
            ExprKind::Named(id) => self.present(&Value::Piece(*id)),
            ExprKind::PieceAt(kind, cell) => {
                self.eval(cell)?.as_cell().and_then(|cell| self.state.piece_at(model, *kind, cell)).into()
            }
            ExprKind::Property(piece, property) => {
                let piece = self.eval(piece)?;
                self.property(&piece, *property)
            }
            ExprKind::Free(cell) => {
                self.eval(cell)?.as_cell().is_some_and(|cell| self.state.solid_at(model, cell).is_none()).into()
            }
            ExprKind::Changed => (!same_state(self.origin, &self.state)).into(),
            ExprKind::Picture(placements) => {
                self.interpreter.charge(placements.len() as u64, expr.span)?;
                placements.iter().any(|tests| tests.iter().all(|test| self.matches(test))).into()
            }
            ExprKind::Unary(op, a) => {
                let a = self.eval(a)?;
                let a = if matches!(op, Unary::First | Unary::Last) { self.state.in_order(model, &a) } else { a };
                self.made(expr, ops::unary(&model.board, *op, &a))?
            }
            ExprKind::Binary(op, a, b) => self.binary(expr, *op, a, b)?,
            ExprKind::And(a, b) => (self.holds(a)? && self.holds(b)?).into(),
            ExprKind::Or(a, b) => (self.holds(a)? || self.holds(b)?).into(),
            ExprKind::If(condition, then, otherwise) => {
                let branch = if self.holds(condition)? { then } else { otherwise };
                self.eval(branch)?
            }
            ExprKind::Match(subject, arms, otherwise) => {
                let subject = self.eval(subject)?;
                self.eval(arms.iter().find(|(value, _)| *value == subject).map_or(otherwise, |(_, arm)| arm))?
            }
            ExprKind::Call(id, args) => {
                let def = &model.functions[id.index()];
                match self.arguments(def, args)? {
                    Some(args) => self.call_def(def, args)?,
                    None => Value::None,
                }
            }
            ExprKind::Index(base, index) => {
                // A var is read where it lies, which saves counting a reference to it.
                let held = if let ExprKind::Var(id) = base.kind { Err(id) } else { Ok(self.eval(base)?) };
                self.interpreter.charge(held.is_err().into(), base.span)?;
                let index = self.eval(index)?;
                let entries = held.as_ref().unwrap_or_else(|id| &self.state.vars[id.index()]);
                let index_type = if let Sort::Array(index_type, _) = &base.sort { Some(&**index_type) } else { None };
                self.slot(entries, index_type, &index).map_or(Value::None, |slot| entries.members()[slot].clone())
            }
            ExprKind::Slice(base, first, last) => {
                let (base, first, last) = (self.eval(base)?, self.eval(first)?.as_int(), self.eval(last)?.as_int());
                let inside = |i: &i64| first.zip(last).is_some_and(|(first, last)| (first..=last).contains(i));
                let entries = (0..).zip(base.members()).filter(|(i, _)| inside(i)).map(|(_, entry)| entry.clone());
                self.interpreter.charge(base.members().len() as u64, expr.span)?;
                Value::list(entries)
            }
            ExprKind::OrElse(a, otherwise) => {
                Some(self.eval(a)?).filter(|a| !a.is_none()).unwrap_or_else(|| otherwise.clone())
            }
            ExprKind::Set(members) | ExprKind::List(members) => {
                let members = self.eval_all(members)?;
                self.collection(expr, members.into_vec(), matches!(expr.kind, ExprKind::Set(_)))?
            }
            ExprKind::Table(rest, entries) => self.table(expr, rest, entries)?,
            ExprKind::Fold(fold, binder, body) => {
                let result = self.fold(expr, *fold, binder, body)?;
                *self.local_mut(binder.local) = Value::None;
                result
            }
        })
    }

    pub fn holds(&mut self, condition: &'a Expr) -> Result<bool> {
        Ok(self.eval(condition)?.is_true())
    }

    pub fn eval_all(&mut self, exprs: &'a [Expr]) -> Result<Values> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    /// The arguments of a call, unless one is `none` where its parameter has no `?`.
    pub fn arguments(&mut self, routine: &Routine, args: &'a [Expr]) -> Result<Option<Values>> {
        let values = self.eval_all(args)?;
        let passed = routine.locals.iter().zip(&values).zip(args);
        let admitted =
            self.admits(passed.filter_map(|((param, value), arg)| Some((param.ty.as_ref()?, value, arg.span))))?;
        Ok(admitted.then_some(values))
    }

    /// What a binder ranges over, in order, before its `where`.
    pub fn range_of(&mut self, binder: &'a Binder) -> Result<Value> {
        let over = self.eval(&binder.over)?;
        Ok(self.state.in_order(self.model, &over))
    }

    /// Gives a binder's name a value, and tests its `where`.
    pub fn bind(&mut self, binder: &'a Binder, member: &Value) -> Result<bool> {
        self.interpreter.charge(1, binder.over.span)?;
        *self.local_mut(binder.local) = member.clone();
        binder.filter.as_ref().map_or(Ok(true), |filter| self.holds(filter))
    }

    /// Where an array with this index type, or else a list, keeps an entry.
    pub fn slot(&self, entries: &Value, index_type: Option<&Type>, index: &Value) -> Option<usize> {
        let slot = match index_type {
            Some(ty) => ty.position(self.model, index)?,
            None => usize::try_from(index.as_int()?).ok()?,
        };
        (slot < entries.members().len()).then_some(slot)
    }

    /// Charges for the result of an operator, or turns its trap into an error.
    #[inline]
    fn made(&self, expr: &Expr, result: std::result::Result<Value, Trap>) -> Result<Value> {
        let value = result.map_err(|trap| RunError::boxed(expr.span, Cause::Trap(trap)))?;
        if value.members().is_empty() { Ok(value) } else { self.weighed(expr, value) }
    }

    fn weighed(&self, expr: &Expr, value: Value) -> Result<Value> {
        // Lists of shared lists are cheap to make, but whatever looks at one goes through all of it.
        let weight = value.weight(ops::MAX_MEMBERS);
        if weight > ops::MAX_MEMBERS {
            return Err(RunError::boxed(expr.span, Cause::Trap(Trap::HugeCollection)));
        }
        self.interpreter.charge(weight as u64, expr.span)?;
        Ok(value)
    }

    fn collection(&self, expr: &Expr, members: Vec<Value>, is_set: bool) -> Result<Value> {
        Ok(match self.made(expr, Ok(Value::list(members)))? {
            Value::List(all) if is_set => Value::set(Arc::unwrap_or_clone(all)),
            list => list,
        })
    }

    fn binary(&mut self, expr: &Expr, op: Binary, a: &'a Expr, b: &'a Expr) -> Result<Value> {
        let a = self.eval(a)?;
        // A range that is only tested is never built, so it may be of any size.
        if let (Binary::In, ExprKind::Binary(Binary::Range, lo, hi)) = (op, &b.kind) {
            let (lo, hi) = (self.eval(lo)?, self.eval(hi)?);
            return Ok((!lo.is_none() && lo <= a && a <= hi).into());
        }
        let b = self.eval(b)?;
        if let (Value::Piece(_), Value::Piece(_)) = (&a, &b) {
            let order = || self.state.compare(self.model, &a, &b);
            match op {
                Binary::Less => return Ok(order().is_lt().into()),
                Binary::LessEqual => return Ok(order().is_le().into()),
                Binary::Min | Binary::Max => return Ok(if order().is_le() == (op == Binary::Min) { a } else { b }),
                _ => {}
            }
        }
        // These walk an operand however small their result is.
        if !matches!((op, &b), (Binary::In, Value::Set(_))) {
            self.interpreter.charge(a.members().len().max(b.members().len()) as u64 / 8, expr.span)?;
        }
        let value = self.made(expr, ops::binary(&self.model.board, op, &a, &b))?;
        if op == Binary::Reach {
            // It has searched the set for each neighbour of each cell.
            let searches = value.members().len() * (b.members().len() + 1).ilog2() as usize / 6;
            self.interpreter.charge(searches as u64, expr.span)?;
        }
        Ok(value)
    }

    fn property(&self, piece: &Value, property: Property) -> Value {
        let Some(piece) = piece.as_piece().and_then(|id| self.state.piece(id)) else {
            return if property == Property::Cells { Value::set([]) } else { Value::None };
        };
        piece.property(self.model, property)
    }

    fn matches(&self, test: &CellTest) -> bool {
        match &test.wanted {
            Wanted::NoSolid => self.state.solid_at(self.model, test.cell).is_none(),
            Wanted::Kind(kind, fields) => self.state.live_pieces().any(|(_, piece)| {
                piece.kind == *kind
                    && piece.covers(test.cell)
                    && fields.iter().all(|(i, value)| piece.fields[*i] == *value)
            }),
            Wanted::Piece(id) => self.state.piece(*id).is_some_and(|piece| piece.covers(test.cell)),
            Wanted::Layer(layer, value) => self.state.vars[layer.index()].members()[test.cell.index()] == *value,
        }
    }

    fn table(&mut self, expr: &Expr, rest: &'a Expr, entries: &'a [(Expr, Expr)]) -> Result<Value> {
        let Sort::Array(index_type, _) = &expr.sort else { unreachable!("a table has an array's sort") };
        let len = index_type.count(self.model);
        if len > ops::MAX_MEMBERS as u64 {
            return self.made(expr, Err(Trap::HugeCollection));
        }
        let mut all = vec![self.eval(rest)?; len as usize];
        for (key, value) in entries {
            let (index, value) = (self.eval(key)?, self.eval(value)?);
            match index_type.position(self.model, &index) {
                Some(slot) => all[slot] = value,
                None if index.is_none() => return Ok(Value::None),
                None => return Err(self.outside(index_type, &index, key.span)),
            }
        }
        self.made(expr, Ok(Value::list(all)))
    }

    fn fold(&mut self, expr: &Expr, fold: Fold, binder: &'a Binder, body: &'a Expr) -> Result<Value> {
        let mut values = Vec::new();
        for member in self.range_of(binder)?.members() {
            if self.bind(binder, member)? {
                let value = self.eval(body)?;
                match fold {
                    Fold::All | Fold::Any if value.is_true() == (fold == Fold::Any) => {
                        return Ok(value.is_true().into());
                    }
                    Fold::All | Fold::Any => {}
                    _ => values.push(value),
                }
            }
        }
        let real = || values.iter().filter(|value| !value.is_none());
        let order = |a: &&Value, b: &&Value| self.state.compare(self.model, a, b);
        Ok(match fold {
            Fold::All | Fold::Any => (fold == Fold::All).into(),
            Fold::Count => Value::Int(values.iter().filter(|value| value.is_true()).count() as i64),
            Fold::Sum => {
                let sum = real().filter_map(Value::as_int).try_fold(0, |a, b| ops::arithmetic(Binary::Add, a, b));
                self.made(expr, sum.map(Value::Int))?
            }
            Fold::Min => real().min_by(order).cloned().unwrap_or_default(),
            Fold::Max => real().max_by(order).cloned().unwrap_or_default(),
            Fold::Union | Fold::Concat => {
                let members = values.iter().flat_map(Value::members).take(ops::MAX_MEMBERS + 1).cloned();
                self.collection(expr, members.collect(), fold == Fold::Union)?
            }
            Fold::Set | Fold::List => self.collection(expr, values, fold == Fold::Set)?,
        })
    }
}
