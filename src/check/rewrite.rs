//! Turns `rewrite` into plainer statements.
//!
//! ```text
//! rewrite L along d: [a, 0] -> [0, a] if e { … }
//!
//! choose c in Cell where c + d != none and L[c + d] == 0
//! let a = L[c]
//! require e
//! L[c], L[c + d] = 0, a
//! …
//! ```
//!
//! With `all`, the `choose` is a `for` over `toward(d)` and the `require` is an `if`.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, both, every};
use super::expr::{nothing, truth, value_of};
use super::frame::{Facts, Role};
use super::limits;
use super::operators::and;
use crate::model::{Binary, Binder, Block, Expr, ExprKind, LocalId, Place, Root, Sort, Stmt, StmtKind, Type, Unary};
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOp};

/// The layer that is rewritten, and the cells of one run.
struct Run {
    root: Root,
    layer: Expr,
    entry: Type,
    first: LocalId,
    cells: Vec<Expr>,
}

impl Run {
    fn value(&self, at: usize, span: Span) -> Expr {
        let index = ExprKind::Index(self.layer.clone().into(), self.cells[at].clone().into());
        Expr { kind: index, sort: self.entry.sort(), span }
    }
}

/// The name that a pattern binds: a single lower-case letter.
pub fn letter(pattern: &ast::Expr) -> Option<&str> {
    let ast::ExprKind::Name(name) = &pattern.kind else { return None };
    let mut chars = name.chars();
    (chars.next()?.is_lowercase() && chars.next().is_none()).then_some(name)
}

impl<'a> Checker<'a> {
    pub fn rewrite(&mut self, written: &'a ast::Rewrite, span: Span, block: &mut Block) -> Checked<()> {
        let head = Span { end: written.to.last().map_or(span.end, |last| last.span.end + 1).min(span.end), ..span };
        let head = if written.body.is_some() { head } else { span };
        self.within(written.from.len() as u64, limits::PATTERN as u64, &"this pattern has too many cells", span)?;
        self.need_grid("directions", written.along.span)?;
        self.need_board(span)?;
        let (layer, dir) = both(self.rewritten(&written.layer), self.expect(&written.along, &Type::Dir))?;
        let dir = self.steady(dir, head, block);
        let run = self.run_along(layer, &dir, written, head)?;
        if !written.all {
            self.choice(head)?;
        }
        let check = |this: &mut Self| this.scoped(|this| this.rewrite_run(written, &run, head));
        let (filter, mut steps) = if written.all { self.looping(check) } else { check(self) }?;
        let filter = Some(filter).filter(|filter| value_of(filter).is_none_or(|known| !known.is_true()));
        if written.all {
            let over = self.unary(Unary::Toward, dir, Sort::List(Sort::Cell.into()), head)?;
            block.push(Stmt { kind: StmtKind::For(Binder { local: run.first, over, filter }, steps), span: head });
        } else {
            let over = self.values_of(&Type::Cell, head)?;
            block.push(Stmt { kind: StmtKind::Choose(Binder { local: run.first, over, filter }), span: head });
            block.append(&mut steps);
        }
        Ok(())
    }

    fn rewritten(&mut self, name: &ast::Name) -> Checked<(Root, Expr, Type)> {
        let (root, ty) = self.variable(&name.text, name.span)?;
        match ty.required() {
            Type::Array(index, entry) if **index == Type::Cell => {
                Ok((root, self.name(&name.text, name.span, None)?, (**entry).clone()))
            }
            _ => self.fail(name.span, Cause::NotALayer { name: &name.text }),
        }
    }

    /// An expression whose value no later statement can change. If need be, a `let` is added for it.
    pub fn steady(&mut self, expr: Expr, span: Span, block: &mut Block) -> Expr {
        let is_var = |local| self.frame.bindings.iter().any(|b| b.role == Role::Var && b.local.ok() == Some(local));
        match expr.kind {
            ExprKind::Local(local) if !is_var(local) && !expr.sort.holds_pieces() => expr,
            ExprKind::Const(_) => expr,
            _ => {
                let local = self.new_local("_", expr.sort.clone(), Facts::default());
                let named = self.local(local, expr.span);
                block.push(Stmt { kind: StmtKind::Let(local, expr), span });
                named
            }
        }
    }

    fn run_along(
        &mut self,
        (root, layer, entry): (Root, Expr, Type),
        dir: &Expr,
        written: &ast::Rewrite,
        span: Span,
    ) -> Checked<Run> {
        let length = written.from.len();
        self.copies(3 * (length * length) as u64, span)?;
        self.reach_depth(2 * length as u32, span)?;
        let name = written.at.as_ref().map_or("_", |name| &name.text);
        let first = self.new_local(name, Sort::Cell, Facts { ty: Some(Type::Cell), never_none: true });
        let next = |cell: &Expr| {
            Some(Expr {
                kind: ExprKind::Binary(Binary::Next, cell.clone().into(), dir.clone().into()),
                sort: Sort::Cell,
                span,
            })
        };
        let cells = std::iter::successors(Some(self.local(first, span)), next).take(length).collect();
        Ok(Run { root, layer, entry, first, cells })
    }

    /// The test that picks a run without naming its values, and the statements for a run that passes it.
    fn rewrite_run(&mut self, written: &'a ast::Rewrite, run: &Run, span: Span) -> Checked<(Expr, Block)> {
        let mut filter = self.is_whole(run, span)?;
        let mut steps = Vec::new();
        let mut sound = written.at.as_ref().map_or(Ok(()), |name| self.bind_fresh(&name.text, name.span, run.first));
        for (at, pattern) in written.from.iter().enumerate() {
            let Some(name) = letter(pattern) else { continue };
            let value = run.value(at, pattern.span);
            if let Some(earlier) = written.from[..at].iter().position(|other| letter(other) == Some(name)) {
                let first = run.value(earlier, written.from[earlier].span);
                filter = and(filter, self.binary(Binary::Equal, value, first, Sort::Bool, pattern.span)?, span);
                self.name(name, pattern.span, None)?;
            } else {
                let facts = Facts { never_none: !matches!(run.entry, Type::Optional(_)), ty: Some(run.entry.clone()) };
                let local = self.new_local(name, run.entry.sort(), facts);
                sound = self.bind_fresh(name, pattern.span, local).and(sound);
                steps.push(Stmt { kind: StmtKind::Let(local, value), span });
            }
        }
        let mut test = truth(true, span);
        for (at, pattern) in written.from.iter().enumerate() {
            if letter(pattern).is_some() || pattern.kind == ast::ExprKind::Wildcard {
                continue;
            }
            let Ok(wanted) = self.expect(pattern, &run.entry) else {
                sound = Err(Reported);
                continue;
            };
            let is_early = value_of(&wanted).is_some();
            let equal = self.equality(BinaryOp::Eq, pattern.span, run.value(at, pattern.span), wanted, pattern.span)?;
            if is_early { filter = and(filter, equal, span) } else { test = and(test, equal, span) }
        }
        let writes = written.to.iter().enumerate().filter(|(_, value)| value.kind != ast::ExprKind::Wildcard);
        let writes = every(writes.map(|(at, value)| {
            Ok((Place { root: run.root.clone(), path: vec![run.cells[at].clone()] }, self.expect(value, &run.entry)?))
        }));
        let condition = written.condition.as_ref().map(|condition| self.condition(condition)).transpose();
        let body = self.optional_block(written.body.as_ref());
        let (writes, condition, body) = (writes?, condition?, body?);
        sound?;
        if let Some(condition) = condition {
            test = and(test, condition, span);
        }
        let assign = (!writes.is_empty()).then_some(Stmt { kind: StmtKind::Assign(writes), span });
        let effect = assign.into_iter().chain(body);
        if value_of(&test).is_some_and(|known| known.is_true()) {
            steps.extend(effect);
        } else if written.all {
            steps.push(Stmt { kind: StmtKind::If(test, effect.collect(), Vec::new()), span });
        } else {
            steps.push(Stmt { kind: StmtKind::Require(test), span });
            steps.extend(effect);
        }
        Ok((filter, steps))
    }

    /// Whether all the cells of the run exist and, on a torus, none is met twice.
    fn is_whole(&mut self, run: &Run, span: Span) -> Checked<Expr> {
        let [first, others @ ..] = &run.cells[..] else { unreachable!("a pattern is never empty") };
        let Some(last) = others.last() else { return Ok(truth(true, span)) };
        let mut whole = self.binary(Binary::NotEqual, last.clone(), nothing(span), Sort::Bool, span)?;
        let board = &self.model.board;
        if board.wrap && board.width.min(board.height) < run.cells.len() {
            for cell in others {
                whole = and(whole, self.binary(Binary::NotEqual, cell.clone(), first.clone(), Sort::Bool, span)?, span);
            }
        }
        Ok(whole)
    }

    pub fn bind_fresh(&mut self, name: &'a str, span: Span, local: LocalId) -> Checked<()> {
        let hidden = self.binding(name).filter(|_| name != "_");
        self.bind(name, span, Role::Bound, Ok(local))?;
        match hidden {
            Some((_, outer)) => {
                Err(self.report(Cause::HidesLocal { name: &name }.at(span).at(outer.span, "declared here")))
            }
            None => Ok(()),
        }
    }
}
