//! What can be told of an expression without running it.

use super::checker::Checker;
use super::frame::Facts;
use crate::model::{Binary, Expr, ExprKind, Fold, Offset, Property, Sort, Type, Unary, Value};
use std::sync::Arc;

/// The type of the members of a collection.
pub fn member_type(ty: &Type) -> Option<&Type> {
    match ty.required() {
        Type::Array(_, inner) | Type::Set(inner, _) | Type::List(inner, _) => Some(inner),
        _ => None,
    }
}

/// The scalar type at the bottom of any collections.
pub fn leaf(ty: &Type) -> &Type {
    member_type(ty).map_or(ty.required(), leaf)
}

pub fn is_collection(sort: &Sort) -> bool {
    sort.member().is_some()
}

/// The sort of the piece or cell that a set stands for; any other sort is itself.
pub fn single(sort: &Sort) -> &Sort {
    match sort {
        Sort::Set(member) if matches!(**member, Sort::Piece(_) | Sort::Cell) => member,
        _ => sort,
    }
}

pub const NUMBER: Type = Type::Range(i64::MIN, i64::MAX);

/// A type that stands for a sort where a type is wanted. Conversions look only at its shape, never at its bounds.
pub fn loose(sort: &Sort) -> Type {
    match sort {
        Sort::Nothing | Sort::Int => NUMBER,
        Sort::Bool => Type::Bool,
        Sort::Enum(id) => Type::Enum(*id),
        Sort::Cell => Type::Cell,
        Sort::Dir => Type::Dir,
        Sort::Offset => Type::Among(Arc::new(vec![Value::Offset(Offset::default())])),
        Sort::Piece(kind) => Type::Piece(*kind),
        Sort::Array(index, entry) => Type::Array(index.clone(), loose(entry).into()),
        Sort::Set(member) => Type::set_of(loose(member)),
        Sort::List(entry) => Type::List(loose(entry).into(), usize::MAX),
    }
}

/// The sort that both can be turned into.
pub fn join(a: &Sort, b: &Sort) -> Option<Sort> {
    use Sort::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Nothing, other) | (other, Nothing) => other.clone(),
        (Cell, Offset) | (Offset, Cell) => Cell,
        (Piece(_), Piece(_)) => Piece(None),
        (Set(a), Set(b)) => Set(join(a, b)?.into()),
        (List(a), List(b)) => List(join(a, b)?.into()),
        (Array(index, a), Array(_, b) | List(b)) | (List(a), Array(index, b)) => {
            Array(index.clone(), join(a, b)?.into())
        }
        (set @ Set(_), one @ (Piece(_) | Cell | Offset)) | (one @ (Piece(_) | Cell | Offset), set @ Set(_))
            if single(set) != set =>
        {
            join(single(set), one)?
        }
        _ => return None,
    })
}

impl Checker<'_> {
    /// The type to want of something that is to go with `expr`.
    pub fn hint_from(&self, expr: &Expr) -> Option<Type> {
        match &expr.sort {
            Sort::Nothing => None,
            Sort::Array(..) => self.type_of(expr).or_else(|| Some(loose(&expr.sort))),
            sort => Some(loose(sort)),
        }
    }

    pub fn facts(&self, expr: &Expr) -> Facts {
        let ty = self.type_of(expr).or_else(|| self.bounds(expr).map(|(lo, hi)| Type::Range(lo, hi)));
        Facts { ty, never_none: self.is_never_none(expr) }
    }

    /// What is known of each member of a collection.
    pub fn member_facts(&self, over: &Expr) -> Facts {
        match &over.kind {
            ExprKind::Const(Value::Set(values)) => {
                let never_none = values.first() != Some(&Value::None);
                let is_type = never_none && matches!(over.sort.member(), Some(Sort::Int | Sort::Enum(_) | Sort::Dir));
                Facts { ty: is_type.then(|| super::types::among(values.clone())), never_none }
            }
            ExprKind::Const(values) => {
                let numbers = || values.members().iter().filter_map(Value::as_int);
                let ty = numbers().min().zip(numbers().max()).map(|(lo, hi)| Type::Range(lo, hi));
                Facts { ty, never_none: !values.members().contains(&Value::None) }
            }
            ExprKind::Binary(Binary::Range, lo, hi) => {
                let ty = self.bounds(lo).zip(self.bounds(hi)).map(|(lo, hi)| Type::Range(lo.0, hi.1));
                Facts { ty, never_none: true }
            }
            _ => {
                let ty = self.type_of(over).as_ref().and_then(member_type).cloned();
                Facts { never_none: !matches!(ty, None | Some(Type::Optional(_) | Type::Piece(_))), ty }
            }
        }
    }

    /// The declared type of the place that the value comes from.
    pub fn type_of(&self, expr: &Expr) -> Option<Type> {
        match &expr.kind {
            ExprKind::Var(var) => Some(self.model.vars[var.index()].ty.clone()),
            ExprKind::Local(local) => self.frame.facts[local.index()].ty.clone(),
            ExprKind::Call(function, _) => self.signatures[function.index()].facts.ty.clone(),
            ExprKind::Index(all, _) | ExprKind::Unary(Unary::First | Unary::Last | Unary::Only, all) => {
                self.member_facts(all).ty
            }
            ExprKind::Slice(all, ..) => Some(Type::List(self.member_facts(all).ty?.into(), usize::MAX)),
            ExprKind::OrElse(inner, _) => self.type_of(inner),
            ExprKind::Property(piece, Property::Field(field)) => match piece.sort {
                Sort::Piece(Some(kind)) => Some(self.model.kinds[kind.index()].fields[*field].1.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// The least and greatest value of a number.
    pub fn bounds(&self, expr: &Expr) -> Option<(i64, i64)> {
        if expr.sort != Sort::Int {
            return None;
        }
        let either = |a: (i64, i64), b: (i64, i64)| (a.0.min(b.0), a.1.max(b.1));
        let board = &self.model.board;
        match &expr.kind {
            ExprKind::Const(value) => value.as_int().map(|n| (n, n)),
            ExprKind::Unary(Unary::X, cell) if cell.sort == Sort::Cell => Some((0, board.width as i64 - 1)),
            ExprKind::Unary(Unary::Y, cell) if cell.sort == Sort::Cell => Some((0, board.height as i64 - 1)),
            ExprKind::Unary(Unary::Negate, n) => {
                self.bounds(n).and_then(|(lo, hi)| hi.checked_neg().zip(lo.checked_neg()))
            }
            ExprKind::Unary(Unary::Abs, n) => {
                self.bounds(n).and_then(|(lo, hi)| Some((lo.max(hi.checked_neg()?).max(0), hi.max(lo.checked_neg()?))))
            }
            ExprKind::Unary(Unary::Len, all) => Some((0, self.longest(all)?)),
            ExprKind::Fold(Fold::Count, binder, _) => Some((0, self.longest(&binder.over)?)),
            ExprKind::Binary(op, a, b) => self.binary_bounds(*op, a, b),
            ExprKind::If(_, then, otherwise) => Some(either(self.bounds(then)?, self.bounds(otherwise)?)),
            ExprKind::Match(_, arms, otherwise) => {
                let results = arms.iter().map(|(_, result)| result).chain([&**otherwise]);
                let real = results.filter(|result| !matches!(result.kind, ExprKind::Const(Value::None)));
                real.map(|result| self.bounds(result)).reduce(|a, b| Some(either(a?, b?)))?
            }
            _ => match self.type_of(expr)?.required() {
                Type::Range(lo, hi) => Some((*lo, *hi)),
                Type::Among(values) => values.first()?.as_int().zip(values.last()?.as_int()),
                _ => None,
            },
        }
    }

    fn binary_bounds(&self, op: Binary, a: &Expr, b: &Expr) -> Option<(i64, i64)> {
        let b = self.bounds(b)?;
        if op == Binary::Remainder {
            return (b.0 > 0).then(|| (0, b.1 - 1));
        }
        let a = self.bounds(a)?;
        let apply = |x: i64, y: i64| match op {
            Binary::Min => Some(x.min(y)),
            Binary::Max => Some(x.max(y)),
            Binary::Add | Binary::Subtract | Binary::Multiply => crate::model::ops::arithmetic(op, x, y).ok(),
            Binary::Divide if b.0 > 0 => crate::model::ops::arithmetic(op, x, y).ok(),
            _ => None,
        };
        let corners = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
        corners.into_iter().min().zip(corners.into_iter().max())
    }

    pub fn longest(&self, all: &Expr) -> Option<i64> {
        let most = match (self.length(all), self.type_of(all).as_ref().map(Type::required)) {
            (Some(length), _) => length,
            (_, Some(Type::List(_, max))) => *max as u64,
            (_, Some(Type::Set(member, max))) if !matches!(leaf(member), Type::Piece(_)) => {
                member.count(&self.model).min(*max as u64)
            }
            _ => return None,
        };
        most.try_into().ok()
    }

    /// How many members a collection has, if that is the same in every state.
    pub fn length(&self, all: &Expr) -> Option<u64> {
        match (&all.kind, &all.sort) {
            (ExprKind::Const(value), _) => Some(value.members().len() as u64),
            (_, Sort::Array(index, _)) => Some(index.count(&self.model)),
            (ExprKind::List(entries), _) => Some(entries.len() as u64),
            (ExprKind::Fold(Fold::List, binder, _), _)
                if binder.filter.is_none() && self.is_never_none(&binder.over) =>
            {
                self.length(&binder.over)
            }
            _ => None,
        }
    }

    pub fn is_never_none(&self, expr: &Expr) -> bool {
        use Binary::*;
        match &expr.kind {
            ExprKind::Const(value) => !value.is_none(),
            ExprKind::Local(local) => self.frame.facts[local.index()].never_none,
            ExprKind::Var(var) => !matches!(self.model.vars[var.index()].ty, Type::Optional(_)),
            ExprKind::Unary(Unary::Negate | Unary::Abs | Unary::X | Unary::Y | Unary::Cw | Unary::Ccw, a) => {
                self.is_never_none(a)
            }
            ExprKind::Binary(Add | Subtract | Multiply | Divide | Remainder | Power | Min | Max | Pair, a, b)
            | ExprKind::If(_, a, b) => self.is_never_none(a) && self.is_never_none(b),
            ExprKind::Binary(Range | Union | Difference | Intersection | Concat | Ray | Reach, ..)
            | ExprKind::Unary(Unary::Len | Unary::Neighbors | Unary::Toward, _)
            | ExprKind::Fold(Fold::Count | Fold::Sum | Fold::Set | Fold::List | Fold::Union | Fold::Concat, ..)
            | ExprKind::Pieces(_)
            | ExprKind::Set(_)
            | ExprKind::List(_)
            | ExprKind::OrElse(..) => true,
            ExprKind::Index(all, index) => {
                let Sort::Array(keys, _) = &all.sort else { return false };
                let inside = match **keys {
                    Type::Range(lo, hi) => self.bounds(index).is_some_and(|(least, most)| lo <= least && most <= hi),
                    Type::Among(_) => false,
                    _ => true,
                };
                inside && self.is_never_none(all) && self.is_never_none(index) && self.member_facts(all).never_none
            }
            _ => false,
        }
    }
}
