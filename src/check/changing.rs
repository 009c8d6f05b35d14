//! Finds the vars and layers that change, from the text alone: picture tests need this before any move is checked.

use super::checker::Checker;
use super::rewrite::letter;
use super::scope::Space;
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind, StmtKind};
use rustc_hash::FxHashSet;

/// A walk through some routines and the actions that they call.
struct Walk<'c, 'a> {
    checker: &'c Checker<'a>,
    /// Entries of the scope that are assigned or called, by position.
    reached: Vec<bool>,
    open: Vec<&'a ast::Decl>,
    locals: Vec<&'a str>,
    supers: FxHashSet<Span>,
    has_random: bool,
}

impl Checker<'_> {
    /// Marks what a move, `after` or a `start` with `random` assigns.
    pub fn mark_changing(&mut self) {
        if self.model.vars.is_empty() {
            return;
        }
        let section = |name| self.scope.get(Space::Section, name);
        let moves = self.scope.all(Space::Move).chain(section("after"));
        let (in_moves, _) = Walk::from(self, moves.map(|entry| entry.decl).collect());
        let start = section("start").filter(|_| self.position.is_none());
        let in_start = start.map(|start| Walk::from(self, vec![start.decl])).filter(|(_, has_random)| *has_random);
        for (var, (at, _)) in self.model.vars.iter_mut().zip(&self.first_values) {
            var.changing = in_moves[*at] || in_start.as_ref().is_some_and(|(reached, _)| reached[*at]);
        }
    }
}

impl<'c, 'a> Walk<'c, 'a> {
    fn from(checker: &'c Checker<'a>, open: Vec<&'a ast::Decl>) -> (Vec<bool>, bool) {
        let reached = vec![false; checker.scope.entries.len()];
        let mut walk =
            Walk { checker, reached, open, locals: Vec::new(), supers: FxHashSet::default(), has_random: false };
        while let Some(decl) = walk.open.pop() {
            // A def cannot assign a var, and calling one as a statement is reported elsewhere.
            if let Some(block) = decl.kind.block().filter(|_| !matches!(decl.kind, DeclKind::Def { .. })) {
                walk.locals = decl.kind.params().iter().map(|param| param.name.text.as_str()).collect();
                walk.block(block);
            }
        }
        (walk.reached, walk.has_random)
    }

    fn block(&mut self, block: &'a ast::Block) {
        let outer = self.locals.len();
        block.stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.locals.truncate(outer);
    }

    fn stmt(&mut self, stmt: &'a ast::Stmt) {
        let outer = self.locals.len();
        self.has_random |= matches!(stmt.kind, StmtKind::Random(_));
        match &stmt.kind {
            StmtKind::Let { name, .. } | StmtKind::Var { name, .. } => return self.locals.push(&name.text),
            StmtKind::Random(binder) => return self.locals.push(&binder.name.text),
            StmtKind::Choose(binders) => return self.locals.extend(binders.iter().map(|it| it.name.text.as_str())),
            StmtKind::Call { name, .. } if name.text == "super" => {
                let outer = self.checker.scope.super_at(name.span).filter(|outer| self.supers.insert(outer.span));
                self.open.extend(outer.map(|outer| outer.decl));
            }
            StmtKind::Assign { places, .. } => places.iter().for_each(|place| self.place(place)),
            StmtKind::Call { name, args } => match self.checker.callee(name) {
                Some(at) if !std::mem::replace(&mut self.reached[at], true) => {
                    self.open.push(self.checker.scope.entries[at].decl);
                }
                None if matches!(name.text.as_str(), "push" | "pop") => {
                    args.iter().take(1).for_each(|list| self.place(list))
                }
                _ => {}
            },
            StmtKind::For { binders, .. } => self.locals.extend(binders.iter().map(|it| it.name.text.as_str())),
            StmtKind::Redraw(redraw) => {
                let layers = self.checker.redrawn_names(redraw);
                let entries = layers.iter().filter_map(|name| self.checker.entry_named(&name.text, name.span));
                let is_layer = |at: &usize| matches!(self.checker.scope.entries[*at].decl.kind, DeclKind::Layer { .. });
                entries.filter(is_layer).for_each(|at| self.reached[at] = true);
                self.locals.extend(redraw.at.iter().map(|at| at.text.as_str()));
            }
            StmtKind::Rewrite(rewrite) => {
                self.assign(&rewrite.layer.text, rewrite.layer.span);
                self.locals.extend(rewrite.at.iter().map(|at| at.text.as_str()));
                self.locals.extend(rewrite.from.iter().filter_map(letter));
            }
            StmtKind::Require(_) | StmtKind::Score(_) | StmtKind::Return(_) | StmtKind::Error { .. } => {}
            StmtKind::If { .. }
            | StmtKind::Try { .. }
            | StmtKind::Repeat(_)
            | StmtKind::Match { .. }
            | StmtKind::Lose => {}
        }
        stmt.blocks().for_each(|block| self.block(block));
        self.locals.truncate(outer);
    }

    fn place(&mut self, place: &ast::Expr) {
        match &place.kind {
            ast::ExprKind::Name(name) => self.assign(name, place.span),
            ast::ExprKind::Paren(inner) | ast::ExprKind::Index(inner, _) => self.place(inner),
            _ => {}
        }
    }

    fn assign(&mut self, name: &str, span: Span) {
        // With more locals than this the routine is refused anyway.
        if !self.locals.iter().take(super::limits::LOCALS).any(|local| *local == name)
            && let Some(at) = self.checker.entry_named(name, span)
        {
            self.reached[at] = true;
        }
    }
}
