//! Sets, lists and tables, and the forms that go through them.

use super::cause::Cause;
use super::checker::{Checked, Checker, both, every};
use super::expr::{constant, nothing, value_of};
use super::frame::Role;
use super::infer::{NUMBER, is_collection, loose, member_type, single};
use crate::model::{Binder, Expr, ExprKind, Fold, Sort, Type, Value};
use crate::source::Span;
use crate::syntax::ast::{self, Quantifier};
use std::sync::Arc;

/// Expressions, and the sort that they share.
type Alike = (Vec<Expr>, Sort);

/// `Sort::Set` or `Sort::List`.
type Wrap = fn(Arc<Sort>) -> Sort;

impl<'a> Checker<'a> {
    /// A set, list, array or type.
    pub fn collection(&mut self, written: &'a ast::Expr, hint: Option<&Type>) -> Checked<Expr> {
        let expr = self.expr(written, hint)?;
        self.as_collection(expr)
    }

    pub fn as_collection(&mut self, expr: Expr) -> Checked<Expr> {
        match expr.sort {
            Sort::Nothing => Ok(constant(Value::set([]), Sort::Set(Sort::Nothing.into()), expr.span)),
            _ if is_collection(&expr.sort) => Ok(expr),
            _ => self.mismatch(&expr, "a set, a list or a type"),
        }
    }

    /// A set of cells or pieces, for which a list will do.
    pub fn set_of(&mut self, expr: Expr, member: Type) -> Checked<Expr> {
        match expr.sort {
            Sort::List(_) | Sort::Array(..) => self.convert_members(expr, &member, Sort::Set(member.sort().into())),
            _ => self.coerce(expr, &Type::set_of(member)),
        }
    }

    /// `x in S where e`, leaving `x` in sight.
    pub fn binder(&mut self, written: &'a ast::Binder, hint: Option<&Type>) -> Checked<Binder> {
        let over = self.collection(&written.domain, hint);
        self.bind_over(written, over)
    }

    pub fn bind_over(&mut self, written: &'a ast::Binder, over: Checked<Expr>) -> Checked<Binder> {
        let local = over.as_ref().map_err(|error| *error).map(|over| {
            let sort = over.sort.member().cloned().unwrap_or(Sort::Nothing);
            self.new_local(&written.name.text, sort, self.member_facts(over))
        });
        let local = self.bind(&written.name.text, written.name.span, Role::Bound, local);
        let filter = written.filter.as_ref().map(|filter| self.condition(filter)).transpose();
        Ok(Binder { local: local?, over: over?, filter: filter? })
    }

    pub fn quantifier(
        &mut self,
        kind: Quantifier,
        binders: &'a [ast::Binder],
        body: &'a ast::Expr,
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        let (binder, body) = self.scoped(|this| {
            let binder = this.binder(&binders[0], None);
            let body = match kind {
                _ if binders.len() > 1 => {
                    this.nested(span, |this| this.quantifier(kind, &binders[1..], body, span, hint))
                }
                Quantifier::All | Quantifier::Any | Quantifier::Count => this.condition(body),
                Quantifier::Sum => this.expect(body, &NUMBER),
                Quantifier::Min | Quantifier::Max => this.expr(body, hint).and_then(|body| this.ordered(body)),
            };
            both(binder, body)
        })?;
        let (fold, sort) = match kind {
            Quantifier::All => (Fold::All, Sort::Bool),
            Quantifier::Any => (Fold::Any, Sort::Bool),
            Quantifier::Count if binders.len() == 1 => (Fold::Count, Sort::Int),
            Quantifier::Count | Quantifier::Sum => (Fold::Sum, Sort::Int),
            Quantifier::Min => (Fold::Min, body.sort.clone()),
            Quantifier::Max => (Fold::Max, body.sort.clone()),
        };
        Ok(Expr { kind: ExprKind::Fold(fold, binder.into(), body.into()), sort, span })
    }

    /// Something that `min` and `max` can take.
    pub fn ordered(&mut self, expr: Expr) -> Checked<Expr> {
        match single(&expr.sort) {
            Sort::Nothing | Sort::Int | Sort::Enum(_) | Sort::Cell | Sort::Dir | Sort::Offset => self.one(expr),
            _ => self.mismatch(&expr, "a number, or another value with an order,"),
        }
    }

    pub fn comprehension(
        &mut self,
        element: &'a ast::Expr,
        binders: &'a [ast::Binder],
        wrap: Wrap,
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        let (binder, inner) = (&binders[0], &binders[1..]);
        let is_copy =
            inner.is_empty() && matches!(&element.kind, ast::ExprKind::Name(name) if *name == binder.name.text);
        let (binder, body) = self.scoped(|this| {
            let binder = this.binder(binder, hint.filter(|ty| is_copy && matches!(ty, Type::Set(..) | Type::List(..))));
            let body = match inner {
                [] => this.expr(element, hint.and_then(member_type).or(hint)),
                _ => this.nested(span, |this| this.comprehension(element, inner, wrap, span, hint)),
            };
            both(binder, body)
        })?;
        let sort = if inner.is_empty() { wrap(body.sort.clone().into()) } else { body.sort.clone() };
        self.check_depth(&sort, span)?;
        let folds = if matches!(sort, Sort::Set(_)) { [Fold::Set, Fold::Union] } else { [Fold::List, Fold::Concat] };
        let fold = folds[inner.len().min(1)];
        Ok(Expr { kind: ExprKind::Fold(fold, binder.into(), body.into()), sort, span })
    }

    /// `{a, b}` or `[a, b]`.
    pub fn listing(&mut self, written: &'a [ast::Expr], wrap: Wrap, span: Span, hint: Option<&Type>) -> Checked<Expr> {
        let wanted = hint.and_then(member_type);
        let (mut members, mut sort) = self.alike(&written.iter().collect::<Vec<_>>(), wanted.or(hint))?;
        // Converting now, before they are folded into one value, lets an error point at the pair.
        if sort == Sort::Offset && wanted.map(Type::required) == Some(&Type::Cell) {
            members = every(members.into_iter().map(|pair| self.coerce(pair, &Type::Cell)))?;
            sort = Sort::Cell;
        }
        let sort = wrap(sort.into());
        self.check_depth(&sort, span)?;
        self.literal(members, sort, span)
    }

    /// A set, list or array of these members.
    pub fn literal(&mut self, members: Vec<Expr>, sort: Sort, span: Span) -> Checked<Expr> {
        let is_set = matches!(sort, Sort::Set(_));
        if members.iter().any(|member| value_of(member).is_none()) {
            return Ok(Expr {
                kind: if is_set { ExprKind::Set(members) } else { ExprKind::List(members) },
                sort,
                span,
            });
        }
        let values = members.iter().filter_map(value_of).cloned();
        let value = if is_set { Value::set(values) } else { Value::list(values) };
        self.weigh(&value, span)?;
        Ok(constant(value, sort, span))
    }

    /// `{key: value}`: an array of the type that is wanted, or else one with `none` for the keys that it lacks.
    pub fn table_literal(
        &mut self,
        pairs: &'a [(ast::Expr, ast::Expr)],
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        if let Some(array @ Type::Array(index, entry)) = hint.map(Type::required) {
            let pairs =
                pairs.iter().map(|(key, value)| both(self.expr(key, Some(index)), self.expr(value, Some(entry))));
            let pairs = every(pairs)?;
            return self.array_from_table(pairs, array, span);
        }
        self.loose_table(pairs, span, None, hint)
    }

    /// A table that has the keys that it lists, and `none` for any other. The hints are for a key and for a value.
    pub fn loose_table(
        &mut self,
        pairs: &'a [(ast::Expr, ast::Expr)],
        span: Span,
        key: Option<&Type>,
        value: Option<&Type>,
    ) -> Checked<Expr> {
        if key.is_none() && pairs.iter().all(|(key, _)| self.is_unknown(key)) && pairs.len() > 1 {
            return self.record(span);
        }
        let (keys, values) = self.table_parts(pairs, key, value)?;
        if let Some(key) = keys.0.iter().find(|key| value_of(key).is_none_or(Value::is_none)) {
            return self.fail(key.span, Cause::LooseKey);
        }
        let index = match keys.1 {
            Sort::Int | Sort::Offset => {
                super::types::among(Value::set(keys.0.iter().filter_map(value_of).cloned()).members().to_vec().into())
            }
            Sort::Bool | Sort::Enum(_) | Sort::Cell | Sort::Dir => loose(&keys.1),
            _ => return self.fail(keys.0[0].span, Cause::BadIndexType { ty: &self.sort_text(&keys.1) }),
        };
        let array = Type::Array(index.into(), loose(&values.1).into());
        self.check_depth(&array.sort(), span)?;
        self.table(nothing(span), keys.0.into_iter().zip(values.0).collect(), &array, span)
    }

    /// The keys and the values of a table that no type guides, each with their sort.
    pub fn table_parts(
        &mut self,
        pairs: &'a [(ast::Expr, ast::Expr)],
        key: Option<&Type>,
        value: Option<&Type>,
    ) -> Checked<(Alike, Alike)> {
        let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().map(|(key, value)| (key, value)).unzip();
        both(self.alike(&keys, key), self.alike(&values, value))
    }

    /// An array of a declared type, with its default at the keys that are not given.
    pub fn array_from_table(&mut self, pairs: Vec<(Expr, Expr)>, array: &Type, span: Span) -> Checked<Expr> {
        let Type::Array(index, entry) = array else { unreachable!("only arrays are filled from tables") };
        let pairs =
            every(pairs.into_iter().map(|(key, value)| both(self.coerce(key, index), self.coerce(value, entry))))?;
        self.table(constant(entry.default(&self.model), entry.sort(), span), pairs, array, span)
    }

    /// An array with `fill` at every index but the keys given.
    pub fn table(&mut self, fill: Expr, pairs: Vec<(Expr, Expr)>, array: &Type, span: Span) -> Checked<Expr> {
        let Type::Array(index, _) = array else { unreachable!("only arrays are filled from tables") };
        let mut known = rustc_hash::FxHashMap::default();
        for (key, value) in &pairs {
            let Some(constant) = value_of(key) else { continue };
            self.check_fit(constant, index, key.span)?;
            if let Some((first, _)) = known.insert(index.position(&self.model, constant), (key.span, value_of(value))) {
                return Err(self
                    .report(Cause::KeyTwice { key: &self.value_text(constant) }.at(key.span).at(first, "first here")));
            }
        }
        let is_constant = known.len() == pairs.len() && known.values().all(|(_, value)| value.is_some());
        let Some(default) = value_of(&fill).filter(|_| is_constant) else {
            return Ok(Expr { kind: ExprKind::Table(fill.into(), pairs), sort: array.sort(), span });
        };
        let entry = |at: usize| known.get(&Some(at)).and_then(|(_, value)| *value).unwrap_or(default).clone();
        let value = Value::list((0..index.count(&self.model) as usize).map(entry));
        self.weigh(&value, span)?;
        Ok(constant(value, array.sort(), span))
    }
}
