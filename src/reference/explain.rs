//! Words a failure: why the statement failed, and the values that it saw.

use super::run::{Reason, Run};
use super::{Failure, print_piece, print_value};
use crate::model::{Binder, Expr, ExprKind, Fold, LocalId, Place, Root, Stmt, StmtKind, Unary, Value};
use crate::source::Span;

/// A longer value is cut here, in characters.
const LONGEST_VALUE: usize = 60;

impl Failure {
    pub(super) fn plain(span: Span, reason: &str) -> Box<Failure> {
        Box::new(Failure { span, reason: reason.into(), values: Vec::new(), locals: Vec::new() })
    }
}

impl<'a> Run<'a> {
    /// Must be called before anything else runs, while the locals are those that the statement saw.
    pub fn explain(&mut self, stmt: &'a Stmt, reason: Reason) -> Box<Failure> {
        let name = |piece| print_piece(self.model, &self.state, piece);
        let reason = match reason {
            Reason::NotTrue => "this does not hold".into(),
            Reason::NoValue => "this needs a value, and gets none".into(),
            Reason::NoPlace => "there is no such place to assign".into(),
            Reason::Wall(piece) => format!("{} would hit a wall or the edge", name(piece)),
            Reason::Taken(cell, by) => format!("{} is taken by {}", self.shown(&cell.into()), name(by)),
            Reason::Full => "the list is full".into(),
            Reason::Empty => "the list is empty".into(),
            Reason::NothingToPick => "there is nothing to pick".into(),
            Reason::Endless => "this would go round for ever".into(),
        };
        let parts = match &stmt.kind {
            StmtKind::Require(condition) => self.culprits(condition),
            StmtKind::Let(_, value) | StmtKind::Remove(value) | StmtKind::Score(value) => vec![value],
            StmtKind::Assign(pairs) => pairs.iter().flat_map(|(place, value)| parts_of(place).chain([value])).collect(),
            StmtKind::Step(pieces, dir) => vec![pieces, dir],
            StmtKind::Add { fields, at, .. } => fields.iter().chain([at]).collect(),
            StmtKind::Push(place, value) => parts_of(place).chain([value]).collect(),
            StmtKind::Pop(place) => parts_of(place).collect(),
            StmtKind::Call(_, args) => args.iter().collect(),
            _ => Vec::new(),
        };
        self.failure(stmt, reason, parts)
    }

    /// Like [`explain`](Run::explain), for a pick that is not on offer.
    pub fn explain_choice(&mut self, stmt: &Stmt, binder: &'a Binder, pick: &Value) -> Box<Failure> {
        let parts = match &binder.filter {
            Some(filter) if self.local(binder.local) == pick => self.culprits(filter),
            _ => vec![&binder.over],
        };
        self.failure(stmt, format!("{} cannot be chosen here", self.shown(pick)), parts)
    }

    fn failure(&mut self, stmt: &Stmt, reason: String, parts: Vec<&'a Expr>) -> Box<Failure> {
        // What the checker wrote out for a `rewrite` or a `+=` has no place of its own in the text.
        let is_inside =
            |span: Span| span.file == stmt.span.file && stmt.span.start < span.start && span.end <= stmt.span.end;
        // A constant shows its own value, and a local that has one is listed anyway.
        let is_plain = |part: &Expr| match part.kind {
            ExprKind::Local(id) => !self.local(id).is_none(),
            _ => matches!(part.kind, ExprKind::Const(_)),
        };
        let parts: Vec<&Expr> = parts.into_iter().filter(|part| is_inside(part.span) && !is_plain(part)).collect();
        let mut values: Vec<(Span, String)> = Vec::new();
        for part in parts {
            if let (Ok(value), false) = (
                self.eval(part),
                values.iter().any(|(span, _)| span.start < part.span.end && part.span.start < span.end),
            ) {
                values.push((part.span, self.shown(&value)));
            }
        }
        let declared = self.scope.routine.iter().flat_map(|routine| &routine.locals);
        let locals = (0..)
            .zip(declared)
            .map(|(id, local)| (local, self.local(LocalId(id))))
            .filter(|(local, value)| !value.is_none() && local.name.starts_with(char::is_alphabetic))
            .map(|(local, value)| (local.name.clone(), self.shown(value)))
            .collect();
        Box::new(Failure { span: stmt.span, reason, values, locals })
    }

    /// The parts of a false condition that show why it is false. A name that `all` binds is left at its bad member.
    fn culprits(&mut self, condition: &'a Expr) -> Vec<&'a Expr> {
        match &condition.kind {
            ExprKind::And(a, b) => {
                let culprit = if self.holds(a) == Ok(true) { b } else { a };
                self.culprits(culprit)
            }
            ExprKind::Or(a, b) => [self.culprits(a), self.culprits(b)].concat(),
            ExprKind::Binary(_, a, b) => vec![a, b],
            ExprKind::Unary(Unary::Not, a) => vec![a],
            ExprKind::Fold(Fold::All, binder, body) => {
                for member in self.range_of(binder).unwrap_or_default().members() {
                    if self.bind(binder, member) == Ok(true) && self.holds(body) == Ok(false) {
                        return self.culprits(body);
                    }
                }
                vec![condition]
            }
            _ => vec![condition],
        }
    }

    fn shown(&self, value: &Value) -> String {
        let text = print_value(self.model, &self.state, &self.present(value));
        match text.char_indices().nth(LONGEST_VALUE) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }
}

fn parts_of(place: &Place) -> impl Iterator<Item = &Expr> {
    let piece = match &place.root {
        Root::Field(piece, _) | Root::Cell(piece) | Root::Cells(piece) => Some(piece),
        Root::Var(_) | Root::Local(_) => None,
    };
    piece.into_iter().chain(&place.path)
}
