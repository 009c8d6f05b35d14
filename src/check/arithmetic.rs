//! `+ - * / % ^ &`: picks the form that suits numbers, collections, cells or offsets.

use super::checker::{Checked, Checker, both};
use super::expr::{constant, unbracketed, value_of};
use super::infer::{join, loose, single};
use crate::model::{Binary, Expr, Sort, Type, Value};
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOp};

impl<'a> Checker<'a> {
    pub fn arithmetic_operands(
        &mut self,
        op: BinaryOp,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        hint: Option<&Type>,
    ) -> Checked<(Expr, Expr)> {
        let hint = match (op, hint.map(Type::required)) {
            (BinaryOp::Mul, _) => Some(Type::Dir),
            // The parts of a joined list are shorter than the array that it fills.
            (_, Some(Type::Array(_, entry))) => Some(Type::List(entry.clone(), usize::MAX)),
            (_, hint) => hint.cloned(),
        };
        if op != BinaryOp::Mul && hint.is_none() && self.is_flexible(left) && !self.is_flexible(right) {
            return self.operands(left, right, None);
        }
        let a = self.expr(left, hint.as_ref());
        let b = self.right_operand(a.as_ref().map_err(|error| *error), right, hint.as_ref());
        both(a, b)
    }

    /// What follows `+`, `-`, `&` or `*`: a bare name there is a direction, and a collection is like the left operand.
    pub fn right_operand(&mut self, left: Checked<&Expr>, right: &'a ast::Expr, hint: Option<&Type>) -> Checked<Expr> {
        let is_name = matches!(unbracketed(right).kind, ast::ExprKind::Name(_));
        let hint = left.map(|left| match left.sort.member() {
            Some(Sort::Nothing) => hint.cloned(),
            Some(member) if !is_name => Some(Type::List(loose(member).into(), usize::MAX)),
            _ => Some(Type::Dir),
        });
        self.guided(right, hint)
    }

    pub fn arithmetic(
        &mut self,
        op: BinaryOp,
        op_span: Span,
        a: Expr,
        b: Expr,
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        use {BinaryOp::*, Sort::*};
        let sum = matches!(op, Add | Sub);
        let (form, sort) = match (op, &a.sort, &b.sort) {
            (Add | Sub | Intersect, Set(_) | Nothing, Set(_)) | (Add | Sub | Intersect, Set(_), Nothing) => {
                let form = match op {
                    Add => Binary::Union,
                    Sub => Binary::Difference,
                    _ => Binary::Intersection,
                };
                (form, join(&a.sort, &b.sort))
            }
            (Add, List(_) | Array(..) | Nothing, List(_) | Array(..)) | (Add, List(_) | Array(..), Nothing) => {
                let entry = |expr: &Expr| expr.sort.member().cloned().unwrap_or(Nothing);
                (Binary::Concat, join(&entry(&a), &entry(&b)).map(|entry| List(entry.into())))
            }
            (_, Nothing, Int | Nothing) | (_, Int, Nothing) => return Ok(constant(Value::None, Nothing, span)),
            (_, Nothing, Cell | Offset | Dir) | (_, Cell | Offset | Dir, Nothing) if sum || op == Mul => {
                return Ok(constant(Value::None, Nothing, span));
            }
            (Add, Int, Int) => (Binary::Add, Some(Int)),
            (Sub, Int, Int) => (Binary::Subtract, Some(Int)),
            (Mul, Int, Int) => (Binary::Multiply, Some(Int)),
            (Div, Int, Int) => (Binary::Divide, Some(Int)),
            (Rem, Int, Int) => (Binary::Remainder, Some(Int)),
            (Pow, Int, Int) => (Binary::Power, Some(Int)),
            (Mul, Int, Dir | Offset) => return self.leap(Binary::Scale, a, b, span),
            (Mul, Dir | Offset, Int) => return self.leap(Binary::Scale, b, a, span),
            (_, Set(_), _) if matches!(hint.map(Type::required), Some(Type::Set(..))) => (Binary::Add, None),
            _ if sum => return self.geometry(op, op_span, a, b, span, hint),
            _ => (Binary::Add, None),
        };
        let Some(sort) = sort else { return self.bad_operands(op, op_span, &a, &b) };
        let (a, b) = both(self.convert(a, &sort), self.convert(b, &sort))?;
        self.binary(form, a, b, sort, span)
    }

    /// `+` and `-` among cells, directions and offsets.
    fn geometry(
        &mut self,
        op: BinaryOp,
        op_span: Span,
        a: Expr,
        b: Expr,
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        use Sort::*;
        let is_sum = op == BinaryOp::Add;
        let offsets = if is_sum { Binary::Add } else { Binary::Subtract };
        let is_leap = self.leaps.contains(&a.span);
        let on_board = |at| self.model.board.cell_at(at).is_some();
        let starts_at_cell = !is_leap
            && hint.map(Type::required) == Some(&Type::Cell)
            && value_of(&a).and_then(Value::as_offset).map_or(self.model.board.wrap, on_board);
        let (form, a, b) = match (single(&a.sort), single(&b.sort)) {
            (Offset, Dir) if is_leap => {
                let (one, at) = (constant(Value::Int(1), Int, b.span), b.span);
                let b = self.binary(Binary::Scale, one, b, Offset, at)?;
                return self.leap(offsets, a, b, span);
            }
            (Offset, Offset) if is_leap && self.leaps.contains(&b.span) => return self.leap(offsets, a, b, span),
            (Offset, Offset) if !starts_at_cell => return self.binary(offsets, a, b, Offset, span),
            (Cell | Offset, Dir) => (Binary::Next, a, b),
            (Cell | Offset, Offset) => (Binary::Leap, a, b),
            (Offset, Cell) if is_sum => (Binary::Leap, b, a),
            (Cell | Offset, Cell) if !is_sum => {
                self.need_grid("coordinates", op_span)?;
                let (a, b) = both(self.coerce(a, &Type::Cell), self.coerce(b, &Type::Cell))?;
                return self.leap(Binary::Between, a, b, span);
            }
            _ => return self.bad_operands(op, op_span, &a, &b),
        };
        let (cell, at) = (self.coerce(a, &Type::Cell)?, b.span);
        let by = if is_sum { b } else { self.negate(b, at)? };
        if form == Binary::Leap { self.leap_on_floor(cell, by, span) } else { self.binary(form, cell, by, Cell, span) }
    }

    /// An offset that is not written as a pair, and so never names a cell.
    fn leap(&mut self, op: Binary, a: Expr, b: Expr, span: Span) -> Checked<Expr> {
        if b.sort != Sort::Offset || self.leaps.contains(&b.span) {
            self.leaps.insert(span);
        }
        self.binary(op, a, b, Sort::Offset, span)
    }
}
