//! Types as authors write them.

use super::cause::Cause;
use super::checker::{Checked, Checker, both};
use super::expr::{constant, value_of};
use super::limits;
use crate::model::{Expr, ExprKind, Sort, Type, Value};
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind, TypeKind};
use std::sync::Arc;

impl<'a> Checker<'a> {
    pub fn declared_type(&mut self, written: &'a ast::Type) -> Checked<Type> {
        let ty = self.nested(written.span, |this| match &written.kind {
            TypeKind::Expr(expr) => this.simple_type(expr),
            TypeKind::Array { index, element } => {
                let (keys, entry) = both(this.declared_type(index), this.declared_type(element))?;
                if matches!(keys, Type::Piece(_) | Type::Array(..) | Type::Set(..) | Type::List(..) | Type::Optional(_))
                {
                    return this.fail(index.span, Cause::BadIndexType { ty: &this.type_text(&keys) });
                }
                Ok(Type::Array(keys.into(), entry.into()))
            }
            TypeKind::Set { element, max } => {
                let most = max.as_ref().map_or(Ok(usize::MAX), |max| this.bound(max, "the size of a set"));
                Ok(Type::Set(this.declared_type(element)?.into(), most?))
            }
            TypeKind::List { element, max } => {
                let (entry, most) = both(this.declared_type(element), this.bound(max, "the length of a list"))?;
                Ok(Type::List(entry.into(), most))
            }
            TypeKind::Optional(inner) => Ok(match this.declared_type(inner)? {
                optional @ Type::Optional(_) => optional,
                inner => Type::Optional(inner.into()),
            }),
        })?;
        if !matches!(written.kind, TypeKind::Expr(_)) {
            self.check_depth(&ty.sort(), written.span)?;
            self.check_entries(&ty, written.span)?;
        }
        Ok(ty)
    }

    fn bound(&mut self, max: &'a ast::Expr, what: &str) -> Checked<usize> {
        let most = self.constant_number(max, "a type")?;
        usize::try_from(most).or_else(|_| self.fail(max.span, Cause::Negative { what: &what, value: &most }))
    }

    fn simple_type(&mut self, written: &'a ast::Expr) -> Checked<Type> {
        match &written.kind {
            ast::ExprKind::Paren(inner) => return self.simple_type(inner),
            ast::ExprKind::Type(ty) => return self.declared_type(ty),
            ast::ExprKind::Binary { op: ast::BinaryOp::Range, left, right, .. } => {
                let (lo, hi) = self.closed("a type", |this| this.ends(left, right, None))?;
                if !matches!(lo.sort, Sort::Enum(_)) {
                    let number = |this: &mut Self, end: &Expr| {
                        this.evaluate(end)?.as_int().map_or_else(|| this.mismatch(end, "a number"), Ok)
                    };
                    return both(number(self, &lo), number(self, &hi)).map(|(lo, hi)| Type::Range(lo, hi));
                }
            }
            ast::ExprKind::Table(_) => return self.record(written.span),
            ast::ExprKind::Pair(first, _) if self.quietly(|this| this.simple_type(first)).is_ok() => {
                return self.record(written.span);
            }
            _ => {}
        }
        if let Some(ty) = self.type_named(written)? {
            return Ok(ty);
        }
        if let ast::ExprKind::Name(name) = &written.kind
            && self.is_unknown(written)
        {
            return self.unknown("type", name, written.span, |entry| {
                use DeclKind::*;
                matches!(entry.decl.kind, Const { .. } | Enum { .. } | Type { .. } | Piece { .. })
            });
        }
        let set = self.constant(written, None, "a type")?;
        let (Sort::Set(member), Some(Value::Set(values))) = (&set.sort, value_of(&set)) else {
            return self.fail(written.span, Cause::NotAType { found: &self.a(&set.sort) });
        };
        if !matches!(**member, Sort::Nothing | Sort::Int | Sort::Offset | Sort::Enum(_) | Sort::Dir) {
            return self.fail(written.span, Cause::SubsetType { found: &self.a(&set.sort) });
        }
        Ok(match values.split_first() {
            Some((Value::None, others)) => Type::Optional(among(others.to_vec().into()).into()),
            _ => among(values.clone()),
        })
    }

    #[cold]
    pub fn record<T>(&mut self, span: Span) -> Checked<T> {
        self.fail(span, Cause::Record { advice: &crate::syntax::NO_RECORDS })
    }

    /// Fails unless the state can hold a value of the type.
    pub fn storable(&mut self, ty: &Type, span: Span) -> Checked<()> {
        if matches!(super::infer::leaf(ty), Type::Piece(_)) {
            return self.fail(span, Cause::PieceInState);
        }
        self.check_entries(ty, span)?;
        self.has_default(ty, span)
    }

    pub fn has_default(&mut self, ty: &Type, span: Span) -> Checked<()> {
        match ty {
            Type::Array(index, entry) if index.count(&self.model) > 0 => self.has_default(entry, span),
            Type::Array(..) | Type::Set(..) | Type::List(..) | Type::Optional(_) | Type::Piece(_) => Ok(()),
            _ if ty.count(&self.model) > 0 => Ok(()),
            Type::Cell => self.fail_in_level(span, Cause::NoMap { what: &"a stored `Cell`" }),
            _ => self.fail(span, Cause::EmptyType { ty: &self.type_text(ty) }),
        }
    }

    fn check_entries(&mut self, ty: &Type, span: Span) -> Checked<()> {
        self.within(self.entries_of(ty), limits::MEMBERS, &"a value of this type has too many entries", span)
    }

    /// How many scalars it takes to store a value of the type. A set takes one for each possible member.
    pub fn entries_of(&self, ty: &Type) -> u64 {
        match ty {
            Type::Array(index, entry) => index.count(&self.model).saturating_mul(self.entries_of(entry).max(1)),
            Type::Set(member, _) => member.count(&self.model),
            Type::List(entry, max) => (*max as u64).saturating_mul(self.entries_of(entry).max(1)),
            Type::Optional(inner) => self.entries_of(inner),
            _ => 1,
        }
    }

    pub fn check_depth(&mut self, sort: &Sort, span: Span) -> Checked<()> {
        self.within(sort.depth().into(), limits::COLLECTION_DEPTH.into(), &"collections are nested too deeply", span)
    }

    /// A type as the set of its values.
    pub fn values_of(&mut self, ty: &Type, span: Span) -> Checked<Expr> {
        let sort = Sort::Set(Arc::new(ty.sort()));
        match ty {
            Type::Piece(kind) => {
                self.frame.effects.looks.get_or_insert(span);
                return Ok(Expr { kind: ExprKind::Pieces(*kind), sort, span });
            }
            _ if matches!(super::infer::leaf(ty), Type::Piece(_)) => {
                let found = format!("the type `{}`, whose values come and go", self.type_text(ty));
                return self.fail(span, Cause::Mismatch { wanted: &"a value", found: &found });
            }
            _ => {}
        }
        if let Some((_, values)) = self.listed.iter().find(|(known, _)| known == ty) {
            return Ok(constant(values.clone(), sort, span));
        }
        let count = ty.count(&self.model);
        self.within(count, limits::MEMBERS, &"this type has too many values to go through", span)?;
        let each = if let Type::Set(_, max) = ty { self.entries_of(ty).min(*max as u64) } else { self.entries_of(ty) };
        self.spend(count.saturating_mul(each.max(1)), span)?;
        let values = Value::Set(Arc::new(ty.values(&self.model)));
        if matches!(ty, Type::Cell | Type::Dir) {
            self.listed.push((ty.clone(), values.clone()));
        }
        Ok(constant(values, sort, span))
    }
}

/// The type of these ascending scalars.
pub fn among(values: Arc<Vec<Value>>) -> Type {
    match (values.first(), values.last()) {
        (Some(&Value::Int(lo)), Some(&Value::Int(hi))) if hi.abs_diff(lo) == values.len() as u64 - 1 => {
            Type::Range(lo, hi)
        }
        (None, _) => Type::Range(1, 0),
        _ => Type::Among(values),
    }
}
