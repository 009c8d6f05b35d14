//! Assignments, and the places that they write.

use super::cause::Cause;
use super::checker::{Checked, Checker, every};
use super::expr::unbracketed;
use super::frame::Role;
use super::globals::Global;
use super::infer::NUMBER;
use super::wording::{noun, with_article};
use crate::model::{Expr, Place, Root, Sort, StmtKind, Type};
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOp};

impl<'a> Checker<'a> {
    pub fn assignment(
        &mut self,
        places: &'a [ast::Expr],
        op: Option<BinaryOp>,
        values: &'a [ast::Expr],
    ) -> Checked<StmtKind> {
        let pairs = places.iter().zip(values).map(|(target, value)| {
            let (place, ty) = match self.place(target) {
                Ok(place) => place,
                Err(error) => return self.guided(value, Err(error)).and(Err(error)),
            };
            let value = match op {
                Some(op) => {
                    let old = self.expr(target, None)?;
                    let by = self.right_operand(Ok(&old), value, Some(&ty))?;
                    let between =
                        Span { start: target.span.end.min(value.span.start), end: value.span.start, ..target.span };
                    self.arithmetic(op, between, old, by, target.span.to(value.span), Some(&ty))?
                }
                None => self.expr(value, Some(&ty))?,
            };
            let value = if matches!(place.root, Root::Cells(_)) {
                self.set_of(value, Type::Cell)
            } else {
                self.coerce(value, &ty)
            };
            Ok((place, value?))
        });
        every(pairs).map(StmtKind::Assign)
    }

    /// A place, and the type of what it holds.
    pub fn place(&mut self, written: &'a ast::Expr) -> Checked<(Place, Type)> {
        let span = written.span;
        let (root, ty) = match &unbracketed(written).kind {
            ast::ExprKind::Name(name) => self.variable(name, unbracketed(written).span)?,
            ast::ExprKind::Field(owner, name) => {
                let piece = self.expr(owner, None).and_then(|owner| self.one(owner))?;
                self.piece_place(piece, name, span)?
            }
            ast::ExprKind::Index(all, index) => {
                if self.type_named(all)?.is_some() {
                    return self.fail(span, Cause::NotAPlace);
                }
                let (mut place, ty) = self.place(all)?;
                let (index, entry) = match ty.required() {
                    _ if matches!(index.kind, ast::ExprKind::Binary { op: BinaryOp::Range, .. }) => {
                        return self.fail(span, Cause::NotAPlace);
                    }
                    Type::Array(keys, entry) => (self.key(index, keys)?, entry),
                    Type::List(entry, _) => (self.expect(index, &NUMBER)?, entry),
                    other => {
                        let found = self.a(&other.sort());
                        return self
                            .fail(all.span, Cause::Mismatch { wanted: &"a layer, an array or a list", found: &found });
                    }
                };
                place.path.push(index);
                return Ok((place, (**entry).clone()));
            }
            _ => return self.fail(span, Cause::NotAPlace),
        };
        Ok((Place { root, path: Vec::new() }, ty))
    }

    /// A var, a layer or a local var.
    pub fn variable(&mut self, name: &str, span: Span) -> Checked<(Root, Type)> {
        if let Some((_, binding)) = self.binding(name) {
            self.note(span, Some(binding.span), |this| this.describe_local(binding));
            let local = binding.local?;
            let what = match (binding.role, &self.frame.locals[local.index()].ty) {
                (Role::Var, Some(ty)) => return Ok((Root::Local(local), ty.clone())),
                (Role::Parameter, _) => "a parameter",
                (Role::Bound, _) => "bound by a loop, a choice or a pattern",
                _ => "a `let`",
            };
            let help = format!("only a `var` can change: declare one with `var {name}: T = …`");
            let problem = Cause::ReadOnly { name: &name, what: &what }.at(span).at(binding.span, "declared here");
            return Err(self.report(problem.with_help(help)));
        }
        let Some(at) = self.entry_named(name, span) else {
            return self.name(name, span, None).and_then(|_| self.fail(span, Cause::NotAPlace));
        };
        match self.global(at, span)? {
            Global::Var(var) => self.writes(span).map(|()| (Root::Var(var), self.model.vars[var.index()].ty.clone())),
            Global::Const(_) => {
                self.fail(span, Cause::ReadOnly { name: &name, what: &with_article(noun(&self.scope.entries[at])) })
            }
            _ => self.fail(span, Cause::NotAPlace),
        }
    }

    fn piece_place(&mut self, piece: Expr, name: &ast::Name, span: Span) -> Checked<(Root, Type)> {
        let Sort::Piece(of) = piece.sort else { return self.fail(span, Cause::NotAPlace) };
        self.writes(span)?;
        match (&self.kinds_with_field(of, name)?[..], name.text.as_str()) {
            (&[(kind, field)], _) => {
                let piece = if of.is_some() { piece } else { self.narrow(piece, kind) };
                Ok((Root::Field(piece, field), self.model.kinds[kind.index()].fields[field].1.clone()))
            }
            ([], "cell") => Ok((Root::Cell(piece), Type::Cell)),
            ([], "cells") => {
                let mut kinds =
                    self.model.kinds.iter().enumerate().filter(|(at, _)| of.is_none_or(|kind| kind.index() == *at));
                match kinds.find(|(_, kind)| !kind.shaped).map(|(_, kind)| with_article(&kind.name)) {
                    Some(kind) => self.fail(span, Cause::NotShaped { kind: &kind }),
                    None => Ok((Root::Cells(piece), Type::set_of(Type::Cell))),
                }
            }
            ([], "width" | "height") => self.fail(span, Cause::NotAPlace),
            ([], _) => self.no_field(of, name, &["cell", "cells"]),
            _ => self.fail(name.span, Cause::WhichKind { name: &name.text }),
        }
    }
}
