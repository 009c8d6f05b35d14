//! Builds types.

use super::ast::*;
use super::builder::{Builder, Built};
use super::grammar::{Pair, Parts, Rule};
use super::mistakes::Mistake;
use crate::source::Span;

impl<'a> Builder<'a> {
    pub fn collection_type(&mut self, parts: &mut Parts<'a>, span: Span) -> Built<ExprKind> {
        let mut element = Box::new(self.ty(parts.one(Rule::ty))?);
        let (max, is_set) = (self.maybe_value(parts)?, parts.has(Rule::kw_set));
        let max = max.or_else(|| (!is_set).then(|| take_max(&mut element, span.end))?);
        // A `?` after the bound belongs to the collection.
        let (max, is_optional) = match max.as_ref().map(|max| &max.kind) {
            Some(ExprKind::Type(ty))
                if let TypeKind::Optional(inner) = &ty.kind
                    && let TypeKind::Expr(max) = &inner.kind =>
            {
                (Some(max.clone()), true)
            }
            _ => (max, false),
        };
        let kind = match max {
            _ if is_set => TypeKind::Set { element, max },
            Some(max) => TypeKind::List { element, max },
            None => return Err(Mistake::NoMax.at(span)),
        };
        let ty = Box::new(Type { kind, span });
        Ok(ExprKind::Type(if is_optional { Box::new(Type { kind: TypeKind::Optional(ty), span }) } else { ty }))
    }

    pub fn ty(&mut self, pair: Pair<'a>) -> Built<Type> {
        let span = self.span(&pair);
        let mut parts = Parts::of(pair);
        if let Some(expr) = parts.maybe(Rule::expr) {
            return self.expr(expr).map(as_type);
        }
        self.nested(Span { end: span.start + 1, ..span }, |this| {
            let mut parts = Parts::of(parts.maybe(Rule::array_type).unwrap_or_else(|| parts.one(Rule::inner_type)));
            let first = this.bracketed(|this| this.ty(parts.one(Rule::ty)))?;
            let kind = match parts.maybe(Rule::ty) {
                Some(element) => TypeKind::Array { index: Box::new(first), element: Box::new(this.ty(element)?) },
                None if parts.has(Rule::optional) => TypeKind::Optional(Box::new(first)),
                None => first.kind,
            };
            Ok(Type { kind, span })
        })
    }
}

/// Takes the `max` with which a type ends at `end`, if a set can spare it. Each list between them takes the one before.
fn take_max(ty: &mut Type, end: u32) -> Option<Expr> {
    match &mut ty.kind {
        // It is in brackets.
        _ if ty.span.end != end => None,
        TypeKind::Set { element, max } => max.take().or_else(|| take_max(element, end)),
        TypeKind::List { element, max } => Some(std::mem::replace(max, take_max(element, element.span.end)?)),
        TypeKind::Array { element, .. } => take_max(element, end),
        TypeKind::Optional(inner) => {
            let max = take_max(inner, end)?;
            *ty = (**inner).clone();
            let bound = Box::new(Type { span: max.span, kind: TypeKind::Expr(max) });
            let span = bound.span;
            Some(Expr { kind: ExprKind::Type(Box::new(Type { kind: TypeKind::Optional(bound), span })), span })
        }
        TypeKind::Expr(_) => None,
    }
}

pub fn as_type(expr: Expr) -> Type {
    match expr.kind {
        ExprKind::Type(ty) => *ty,
        ExprKind::Paren(inner) => as_type(*inner),
        _ => Type { span: expr.span, kind: TypeKind::Expr(expr) },
    }
}
