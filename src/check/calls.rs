//! Calls: defs, actions, and the built-in functions and statements.

use super::cause::Cause;
use super::checker::{Checked, Checker, both, every};
use super::expr::{constant, unbracketed};
use super::globals::Global;
use super::infer::{NUMBER, is_collection};
use super::names::built_in;
use super::scope::Space;
use super::wording::{counted, noun, with_article};
use crate::model::{Binary, Expr, ExprKind, FunctionId, KindId, Sort, StmtKind, Type, Unary, Value};
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind};

const STATEMENTS: [&str; 5] = ["step", "add", "remove", "push", "pop"];

impl<'a> Checker<'a> {
    /// The author's def or action that a call names.
    pub fn callee(&self, name: &ast::Name) -> Option<usize> {
        let at = self.entry_named(&name.text, name.span)?;
        matches!(self.scope.entries[at].decl.kind, DeclKind::Def { .. } | DeclKind::Action { .. }).then_some(at)
    }

    /// What a call runs, unless that is built in.
    fn called(&mut self, name: &ast::Name) -> Checked<Option<Global>> {
        if name.text != "super" {
            return self.callee(name).map(|at| self.global(at, name.span)).transpose();
        }
        let Some(outer) = self.scope.super_at(name.span) else { return self.fail(name.span, Cause::NoSuper) };
        let wrap = match outer.decl.kind {
            DeclKind::Def { .. } | DeclKind::Goal(_) | DeclKind::Lose(_) => Global::Def,
            _ if outer.decl.kind.block().is_some() => Global::Action,
            _ => return self.fail(name.span, Cause::NoSuper),
        };
        if let Some(rival) = outer.rival {
            return Err(self.report(Cause::UsedTwice { name: &outer.name }.at(outer.span).at(rival, "and here")));
        }
        let id =
            self.supers.get(&outer.span).copied().unwrap_or_else(|| self.nested(name.span, |it| it.function(outer)));
        self.supers.insert(outer.span, id);
        self.note(name.span, Some(outer.span), |this| {
            let text = this.scope.text(outer.decl.span);
            text.split(['{', '\n']).next().unwrap_or(text).trim_end().to_owned()
        });
        id.map(wrap).map(Some)
    }

    pub fn call(&mut self, name: &ast::Name, args: &'a [ast::Expr], span: Span, hint: Option<&Type>) -> Checked<Expr> {
        let Some(callee) = self.called(name)? else { return self.built_in_call(name, args, span, hint) };
        let Global::Def(id) = callee else {
            return self.fail(name.span, Cause::StatementAsValue { name: &name.text });
        };
        let args = self.arguments(id, name, args, span)?;
        Ok(Expr { kind: ExprKind::Call(id, args), sort: self.signatures[id.index()].sort.clone(), span })
    }

    pub fn call_statement(&mut self, name: &ast::Name, args: &'a [ast::Expr], span: Span) -> Checked<StmtKind> {
        let Some(callee) = self.called(name)? else { return self.built_in_statement(name, args, span) };
        let Global::Action(id) = callee else {
            return self.fail(name.span, Cause::ValueAsStatement { name: &name.text });
        };
        Ok(StmtKind::Call(id, self.arguments(id, name, args, span)?))
    }

    fn arguments(&mut self, id: FunctionId, name: &ast::Name, args: &'a [ast::Expr], span: Span) -> Checked<Vec<Expr>> {
        self.count_arguments(name, self.model.functions[id.index()].params, args, span)?;
        let args = every(args.iter().enumerate().map(|(at, arg)| {
            let ty = self.model.functions[id.index()].locals[at].ty.clone().expect("a parameter has a type");
            self.expect(arg, &ty)
        }))?;
        self.absorb(&self.signatures[id.index()].effects.clone(), span)?;
        Ok(args)
    }

    fn count_arguments(&mut self, name: &ast::Name, wanted: usize, args: &[ast::Expr], span: Span) -> Checked<()> {
        if args.len() == wanted {
            return Ok(());
        }
        let cause = Cause::ArgumentCount { name: &name.text, wanted: &counted(wanted, "argument"), given: &args.len() };
        let form = self.callee(name).map(|at| self.describe_global(at)).or(built_in(&name.text).map(str::to_owned));
        Err(self.report(crate::source::Problem { help: form, ..cause.at(span) }))
    }

    fn built_in_call(
        &mut self,
        name: &ast::Name,
        args: &'a [ast::Expr],
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        let text = name.text.as_str();
        let wanted = match text {
            "abs" | "len" | "first" | "last" | "free" | "neighbors" | "toward" => 1,
            "ray" | "reach" => 2,
            "min" | "max" => args.len().max(2),
            _ if STATEMENTS.contains(&text) => return self.fail(name.span, Cause::StatementAsValue { name: &text }),
            _ => return self.not_callable("def", name),
        };
        self.note(name.span, None, |_| built_in(text).unwrap_or_default().to_owned());
        self.count_arguments(name, wanted, args, span)?;
        match text {
            "abs" => self.expect(&args[0], &NUMBER).and_then(|n| self.unary(Unary::Abs, n, Sort::Int, span)),
            "min" => self.extreme(Binary::Min, args, span, hint),
            "max" => self.extreme(Binary::Max, args, span, hint),
            "len" => self.len(&args[0], span),
            "first" | "last" => {
                let all = self.collection(&args[0], hint.map(super::infer::leaf))?;
                let sort = all.sort.member().cloned().unwrap_or(Sort::Nothing);
                self.unary(if text == "first" { Unary::First } else { Unary::Last }, all, sort, span)
            }
            _ => self.board_call(text, args, span),
        }
    }

    fn board_call(&mut self, name: &str, args: &'a [ast::Expr], span: Span) -> Checked<Expr> {
        self.need_board(span)?;
        let (set, list) = (|| Sort::Set(Sort::Cell.into()), || Sort::List(Sort::Cell.into()));
        if name == "toward" {
            return self.expect(&args[0], &Type::Dir).and_then(|dir| self.unary(Unary::Toward, dir, list(), span));
        }
        let cell = self.expect(&args[0], &Type::Cell);
        match name {
            "free" => {
                self.frame.effects.looks.get_or_insert(span);
                Ok(Expr { kind: ExprKind::Free(cell?.into()), sort: Sort::Bool, span })
            }
            "neighbors" => self.unary(Unary::Neighbors, cell?, set(), span),
            "ray" => {
                let (cell, dir) = both(cell, self.expect(&args[1], &Type::Dir))?;
                self.binary(Binary::Ray, cell, dir, list(), span)
            }
            _ => {
                let (cell, within) = both(cell, self.cells(&args[1]))?;
                self.binary(Binary::Reach, cell, within, set(), span)
            }
        }
    }

    pub fn cells(&mut self, written: &'a ast::Expr) -> Checked<Expr> {
        let cells = self.expr(written, Some(&Type::set_of(Type::Cell)))?;
        self.set_of(cells, Type::Cell)
    }

    fn extreme(&mut self, op: Binary, args: &'a [ast::Expr], span: Span, hint: Option<&Type>) -> Checked<Expr> {
        self.reach_depth(args.len() as u32, span)?;
        let (args, _) = self.alike(&args.iter().collect::<Vec<_>>(), hint.map(super::infer::leaf))?;
        let mut args = every(args.into_iter().map(|arg| self.ordered(arg)))?;
        let (sort, first) = (self.common_sort(&args)?, args.remove(0));
        args.into_iter().try_fold(first, |best, next| self.binary(op, best, next, sort.clone(), span))
    }

    /// The length of a type, or of an array var, is a constant.
    fn len(&mut self, written: &'a ast::Expr, span: Span) -> Checked<Expr> {
        let number = |count: u64| i64::try_from(count).ok().map(|count| constant(Value::Int(count), Sort::Int, span));
        let mut ty = self.type_named(written)?;
        if let ast::ExprKind::Name(name) = &written.kind
            && self.binding(name).is_none()
            && let Some(at) = self.entry_named(name, written.span)
            && let Global::Var(var) = self.global(at, written.span)?
            && let Type::Array(index, _) = &self.model.vars[var.index()].ty
        {
            ty = Some((**index).clone());
        }
        let fixed = ty.filter(|ty| !matches!(super::infer::leaf(ty), Type::Piece(_)));
        if let Some(count) = fixed.and_then(|ty| number(ty.count(&self.model))) {
            return Ok(count);
        }
        let all = self.collection(written, None)?;
        self.unary(Unary::Len, all, Sort::Int, span)
    }

    fn built_in_statement(&mut self, name: &ast::Name, args: &'a [ast::Expr], span: Span) -> Checked<StmtKind> {
        let text = name.text.as_str();
        if !STATEMENTS.contains(&text) {
            return match built_in(text) {
                Some(_) => self.fail(name.span, Cause::ValueAsStatement { name: &text }),
                None => self.not_callable("action", name),
            };
        }
        self.note(name.span, None, |_| built_in(text).unwrap_or_default().to_owned());
        self.count_arguments(name, if matches!(text, "remove" | "pop") { 1 } else { 2 }, args, span)?;
        if !matches!(text, "push" | "pop") {
            self.writes(span)?;
        }
        match text {
            "step" => {
                self.need_grid("directions", name.span)?;
                let pieces = self.expr(&args[0], None).and_then(|pieces| match &pieces.sort {
                    Sort::List(one) if matches!(**one, Sort::Piece(_)) => {
                        let member = super::infer::loose(one);
                        self.set_of(pieces, member)
                    }
                    sort if is_collection(sort) => self.set_of(pieces, Type::Piece(None)),
                    _ => self.coerce(pieces, &Type::Piece(None)),
                });
                both(pieces, self.expect(&args[1], &Type::Dir)).map(|(pieces, dir)| StmtKind::Step(pieces, dir))
            }
            "add" => self.add(&args[0], &args[1]),
            "remove" => self.expect(&args[0], &Type::Piece(None)).map(StmtKind::Remove),
            _ => {
                let (place, ty) = self.place(&args[0])?;
                let Type::List(entry, _) = ty.required() else {
                    return self.fail(args[0].span, Cause::Mismatch { wanted: &"a list", found: &self.a(&ty.sort()) });
                };
                match args.get(1) {
                    Some(value) => Ok(StmtKind::Push(place, self.expect(value, entry)?)),
                    None => Ok(StmtKind::Pop(place)),
                }
            }
        }
    }

    fn add(&mut self, piece: &'a ast::Expr, at: &'a ast::Expr) -> Checked<StmtKind> {
        let (name, span, given) = match &unbracketed(piece).kind {
            ast::ExprKind::Piece { kind, fields } => (kind.text.as_str(), kind.span, &fields[..]),
            ast::ExprKind::Name(name) => (name.as_str(), piece.span, &[][..]),
            _ => return self.expr(piece, None).and_then(|found| self.mismatch(&found, "a kind of piece")),
        };
        let kind = self.kind_named(name, span)?;
        let given = self.given_fields(kind, given, |this, value, ty| this.expect(value, ty));
        let at = if self.model.kinds[kind.index()].shaped {
            self.expr(at, Some(&Type::set_of(Type::Cell))).and_then(|at| match at.sort {
                Sort::Cell | Sort::Offset | Sort::Nothing => {
                    let (span, cell) = (at.span, self.coerce(at, &Type::Cell)?);
                    self.literal(vec![cell], Sort::Set(Sort::Cell.into()), span)
                }
                _ => self.set_of(at, Type::Cell),
            })
        } else {
            self.expect(at, &Type::Cell)
        };
        let (given, at) = both(given, at)?;
        let types = self.model.kinds[kind.index()].fields.iter().map(|(_, ty)| ty);
        self.spend(types.clone().map(|ty| self.entries_of(ty)).sum(), span)?;
        let types = self.model.kinds[kind.index()].fields.iter().map(|(_, ty)| ty);
        let mut fields: Vec<Expr> = types.map(|ty| constant(ty.default(&self.model), ty.sort(), span)).collect();
        for (field, value) in given {
            fields[field] = value;
        }
        Ok(StmtKind::Add { kind, fields, at })
    }

    fn kind_named(&mut self, name: &str, span: Span) -> Checked<KindId> {
        let wanted = &"a kind of piece";
        if self.binding(name).is_some() {
            return self.fail(span, Cause::Mismatch { wanted, found: &"a local" });
        }
        let Some(at) = self.entry_named(name, span) else {
            return self
                .unknown("kind of piece", name, span, |entry| matches!(entry.decl.kind, DeclKind::Piece { .. }));
        };
        match self.global(at, span)? {
            Global::Kind(kind) | Global::Type(Type::Piece(Some(kind))) => Ok(kind),
            _ => self.fail(span, Cause::Mismatch { wanted, found: &with_article(noun(&self.scope.entries[at])) }),
        }
    }

    /// The fields in `Kind { name: value }`, each with its position in the kind.
    pub fn given_fields<T>(
        &mut self,
        kind: KindId,
        given: &'a [(ast::Name, ast::Expr)],
        mut check: impl FnMut(&mut Self, &'a ast::Expr, &Type) -> Checked<T>,
    ) -> Checked<Vec<(usize, T)>> {
        let mut seen = Vec::new();
        every(given.iter().map(|(name, value)| {
            let Some(&(_, field)) = self.kinds_with_field(Some(kind), name)?.first() else {
                return self.no_field(Some(kind), name, &[]);
            };
            if let Some(&(_, first)) = seen.iter().find(|(known, _)| *known == field) {
                let what = format!("the value of `{}`", name.text);
                return Err(self.report(Cause::Twice { what: &what }.at(name.span).at(first, "first here")));
            }
            seen.push((field, name.span));
            let ty = self.model.kinds[kind.index()].fields[field].1.clone();
            Ok((field, check(self, value, &ty)?))
        }))
    }

    #[cold]
    fn not_callable<T>(&mut self, what: &str, name: &ast::Name) -> Checked<T> {
        let text = name.text.as_str();
        let found = match self.entry_named(text, name.span) {
            _ if self.binding(text).is_some() => "a local".to_owned(),
            Some(at) => with_article(noun(&self.scope.entries[at])),
            None if self.scope.find(Space::Move, text).is_some() => {
                return self.fail(name.span, Cause::MoveCalled { name: &text });
            }
            None if built_in(text).is_some() => "a built-in value".to_owned(),
            None => {
                let is_callable = |kind: &DeclKind| matches!(kind, DeclKind::Def { .. } | DeclKind::Action { .. });
                return self.unknown(what, text, name.span, |entry| is_callable(&entry.decl.kind));
            }
        };
        let mut problem = Cause::NotCallable { name: &text, what: &found }.at(name.span);
        if matches!(found.as_str(), "a layer" | "a kind of piece") {
            problem = problem.with_help(format!("to look at a cell, write `{text}[c]`"));
        }
        Err(self.report(problem))
    }
}
