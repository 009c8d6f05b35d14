//! Expressions: the dispatch, conditions and `if`.

use super::cause::Cause;
use super::checker::{Checked, Checker, both, every};
use crate::model::{Expr, ExprKind, Sort, Type, Value};
use crate::source::Span;
use crate::syntax::ast;

pub fn constant(value: Value, sort: Sort, span: Span) -> Expr {
    Expr { kind: ExprKind::Const(value), sort, span }
}

pub fn nothing(span: Span) -> Expr {
    constant(Value::None, Sort::Nothing, span)
}

pub fn truth(value: bool, span: Span) -> Expr {
    constant(Value::Bool(value), Sort::Bool, span)
}

pub fn value_of(expr: &Expr) -> Option<&Value> {
    if let ExprKind::Const(value) = &expr.kind { Some(value) } else { None }
}

pub fn unbracketed(written: &ast::Expr) -> &ast::Expr {
    if let ast::ExprKind::Paren(inner) = &written.kind { unbracketed(inner) } else { written }
}

impl<'a> Checker<'a> {
    /// Checks an expression. `hint` is the type that is wanted, if one is; it only guides, and is not enforced.
    pub fn expr(&mut self, written: &'a ast::Expr, hint: Option<&Type>) -> Checked<Expr> {
        use ast::ExprKind::*;
        let span = written.span;
        self.nested(span, |this| match &written.kind {
            Int(n) => Ok(constant(Value::Int(*n), Sort::Int, span)),
            Bool(value) => Ok(truth(*value, span)),
            None => Ok(nothing(span)),
            Wildcard => this.fail(span, Cause::Wildcard),
            Name(name) => this.name(name, span, hint),
            Symbol(text) if this.scope.is_shown(span) && this.scope.text(span).starts_with('"') => {
                Ok(this.text(text, span))
            }
            Symbol(symbol) => this.symbol(symbol, span),
            Paren(inner) => this.expr(inner, hint),
            Pair(x, y) => this.pair(x, y, span),
            Unary(op, operand) => this.prefix(*op, operand, span),
            Binary { op, op_span, left, right } => this.infix(*op, *op_span, left, right, span, hint),
            Call { name, args } => this.call(name, args, span, hint),
            Index(all, index) => this.index(all, index, span, hint),
            Field(owner, name) => this.field(owner, name, span),
            Piece { .. } => this.fail(span, Cause::PieceLiteral),
            If { condition, then, otherwise } => this.conditional(condition, then, otherwise, span, hint),
            Match { subject, arms } => this.matching(subject, arms, span, hint),
            Quantifier { kind, binders, body } => this.quantifier(*kind, binders, body, span, hint),
            Set(members) => this.listing(members, Sort::Set, span, hint),
            List(entries) => this.listing(entries, Sort::List, span, hint),
            Table(pairs) => this.table_literal(pairs, span, hint),
            SetOf { element, binders } => this.comprehension(element, binders, Sort::Set, span, hint),
            ListOf { element, binders } => this.comprehension(element, binders, Sort::List, span, hint),
            Picture { style, anywhere, picture } => this.picture_test(*style, *anywhere, picture, span),
            Type(ty) => this.declared_type(ty).and_then(|ty| this.values_of(&ty, span)),
        })
    }

    /// A bool where `none` counts as false.
    pub fn condition(&mut self, written: &'a ast::Expr) -> Checked<Expr> {
        let expr = self.expect(written, &Type::Bool)?;
        Ok(match expr.kind {
            // The guard that `entry` puts round an index, which alone shares its span, makes no difference here.
            ExprKind::If(_, _, entry) if entry.span == expr.span => *entry,
            ExprKind::Const(Value::None) => truth(false, expr.span),
            _ => expr,
        })
    }

    /// Checks expressions that must share a sort. Those that need a type to be understood take it from the others.
    pub fn alike(&mut self, written: &[&'a ast::Expr], hint: Option<&Type>) -> Checked<(Vec<Expr>, Sort)> {
        let leader = written.iter().position(|one| !self.is_flexible(one)).unwrap_or(0);
        let Some(first) = written.get(leader) else { return Ok((Vec::new(), Sort::Nothing)) };
        let first = self.expr(first, hint);
        let led = first.as_ref().ok().and_then(|first| self.hint_from(first));
        let hint = hint.or(led.as_ref());
        let mut first = Some(first);
        let exprs = every(written.iter().enumerate().map(|(at, one)| match first.take_if(|_| at == leader) {
            Some(first) => first,
            None => self.expr(one, hint),
        }))?;
        // Where an array is wanted, one branch may give a list and another a table or a scalar.
        let exprs = match hint.map(Type::required) {
            Some(array @ Type::Array(..)) if exprs.iter().any(|expr| expr.sort != exprs[0].sort) => {
                every(exprs.into_iter().map(|expr| self.coerce_if_possible(expr, array)))?
            }
            _ => exprs,
        };
        let sort = self.common_sort(&exprs)?;
        Ok((every(exprs.into_iter().map(|expr| self.convert(expr, &sort)))?, sort))
    }

    fn conditional(
        &mut self,
        condition: &'a ast::Expr,
        then: &'a ast::Expr,
        otherwise: &'a ast::Expr,
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        let (condition, (mut branches, sort)) = both(self.condition(condition), self.alike(&[then, otherwise], hint))?;
        let (otherwise, then) = (branches.remove(1), branches.remove(0));
        Ok(choose_between(condition, then, otherwise, sort, span))
    }

    /// Counts code that is about to be written out again.
    pub fn copies(&mut self, size: u64, span: Span) -> Checked<()> {
        self.frame.effects.size = self.frame.effects.size.saturating_add(size);
        self.within(
            self.frame.effects.size,
            super::limits::CODE_SIZE,
            &"this code is too long once it is written out",
            span,
        )
    }
}

/// `if`, folded when the condition is known.
pub fn choose_between(condition: Expr, then: Expr, otherwise: Expr, sort: Sort, span: Span) -> Expr {
    match value_of(&condition) {
        Some(value) => resorted(if value.is_true() { then } else { otherwise }, sort),
        None => Expr { kind: ExprKind::If(condition.into(), then.into(), otherwise.into()), sort, span },
    }
}

/// A constant takes the sort that it shares with other branches, so that `none` or `{}` is still told apart.
pub fn resorted(expr: Expr, sort: Sort) -> Expr {
    if value_of(&expr).is_some() { Expr { sort, ..expr } } else { expr }
}
