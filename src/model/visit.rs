//! The one visitor of a model's code. A walker names the forms that it cares about, and leaves the descent to this
//! file.

#![deny(clippy::wildcard_enum_match_arm)]

use super::{Binder, Block, Body, Expr, ExprKind, Place, Root, Routine, Stmt, StmtKind};
use crate::source::Span;

/// Declares a reference to a part of a routine, shared or with `mut`, and the descent into it.
macro_rules! visitor {
    ($(#[$attribute:meta])* $Node:ident, $Visit:ident, $iter:ident $(, $mut:tt)?) => {
        $(#[$attribute])*
        pub enum $Node<'a> {
            Stmt(&'a $($mut)? Stmt),
            Expr(&'a $($mut)? Expr),
            /// What an assignment, a `push` or a `pop` writes to.
            Place(&'a $($mut)? Place),
        }

        impl<'a> $Node<'a> {
            /// Calls `visit` with each part directly inside this one. It does not follow calls.
            pub fn children(self, visit: &mut dyn FnMut($Node<'a>)) {
                let mut visit = $Visit(visit);
                match self {
                    $Node::Stmt(stmt) => visit.inside_stmt(stmt),
                    $Node::Expr(expr) => visit.inside_expr(expr),
                    $Node::Place(Place { root, path }) => match root {
                        Root::Var(_) | Root::Local(_) => visit.exprs(path),
                        Root::Field(piece, _) | Root::Cell(piece) | Root::Cells(piece) => visit.expr(piece).exprs(path),
                    },
                };
            }
        }

        struct $Visit<'a, 'v>(&'v mut dyn FnMut($Node<'a>));

        impl<'a> $Visit<'a, '_> {
            fn inside_stmt(&mut self, Stmt { kind, .. }: &'a $($mut)? Stmt) -> &mut Self {
                use StmtKind::*;
                match kind {
                    Require(a) | Let(_, a) | Remove(a) | Score(a) | Return(a) => self.expr(a),
                    Assign(pairs) => pairs.$iter().fold(self, |this, (place, a)| this.node($Node::Place(place)).expr(a)),
                    Step(pieces, dir) => self.expr(pieces).expr(dir),
                    Add { kind: _, fields, at } => self.exprs(fields).expr(at),
                    Push(place, entry) => self.node($Node::Place(place)).expr(entry),
                    Pop(place) => self.node($Node::Place(place)),
                    If(condition, then, otherwise) => self.expr(condition).block(then).block(otherwise),
                    For(binder, body) => self.binder(binder).block(body),
                    Choose(binder) => self.binder(binder),
                    Random(binder, weight) => self.binder(binder).exprs(weight),
                    Try(body, otherwise) => self.block(body).block(otherwise),
                    Repeat(body) => self.block(body),
                    Call(_, args) => self.exprs(args),
                    Lose => self,
                }
            }

            fn inside_expr(&mut self, Expr { kind, .. }: &'a $($mut)? Expr) -> &mut Self {
                use ExprKind::*;
                match kind {
                    Const(_) | Local(_) | Var(_) | Pieces(_) | Named(_) | Changed | Picture(_) => self,
                    PieceAt(_, a) | Property(a, _) | Free(a) | Unary(_, a) | OrElse(a, _) => self.expr(a),
                    Binary(_, a, b) | And(a, b) | Or(a, b) | Index(a, b) => self.expr(a).expr(b),
                    If(a, b, c) | Slice(a, b, c) => self.expr(a).expr(b).expr(c),
                    Match(subject, arms, rest) => self.expr(subject).expr(rest).exprs(arms.$iter().map(|(_, arm)| arm)),
                    Call(_, all) | Set(all) | List(all) => self.exprs(all),
                    Table(rest, entries) => self.expr(rest).exprs(entries.$iter().flat_map(|(key, value)| [key, value])),
                    Fold(_, binder, body) => self.binder(binder).expr(body),
                }
            }

            fn binder(&mut self, Binder { local: _, over, filter }: &'a $($mut)? Binder) -> &mut Self {
                self.expr(over).exprs(filter)
            }

            fn block(&mut self, block: &'a $($mut)? Block) -> &mut Self {
                block.$iter().fold(self, |this, stmt| this.node($Node::Stmt(stmt)))
            }

            fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a $($mut)? Expr>) -> &mut Self {
                exprs.into_iter().fold(self, Self::expr)
            }

            fn expr(&mut self, expr: &'a $($mut)? Expr) -> &mut Self {
                self.node($Node::Expr(expr))
            }

            fn node(&mut self, node: $Node<'a>) -> &mut Self {
                self.0(node);
                self
            }
        }
    };
}

visitor! {
    /// A part of a routine.
    #[derive(Clone, Copy)]
    Node, Visit, iter
}

visitor! {
    /// A part of a routine, for a pass that rewrites it.
    NodeMut, VisitMut, iter_mut, mut
}

impl NodeMut<'_> {
    /// Calls `rewrite` with each part at any depth inside this one, innermost first, and then with this one.
    fn rewrite(mut self, rewrite: &mut dyn FnMut(NodeMut)) {
        let again = match &mut self {
            NodeMut::Stmt(stmt) => NodeMut::Stmt(stmt),
            NodeMut::Expr(expr) => NodeMut::Expr(expr),
            NodeMut::Place(place) => NodeMut::Place(place),
        };
        again.children(&mut |child| child.rewrite(rewrite));
        rewrite(self);
    }
}

impl Body {
    /// Calls `rewrite` with every part, innermost first.
    pub fn rewrite(&mut self, rewrite: &mut dyn FnMut(NodeMut)) {
        match self {
            Body::Expr(expr) => NodeMut::Expr(expr).rewrite(rewrite),
            Body::Block(block) => block.iter_mut().for_each(|stmt| NodeMut::Stmt(stmt).rewrite(rewrite)),
        }
    }
}

impl<'a> Node<'a> {
    pub fn span(self) -> Option<Span> {
        match self {
            Node::Stmt(Stmt { span, .. }) | Node::Expr(Expr { span, .. }) => Some(*span),
            Node::Place(_) => None,
        }
    }

    /// Whether some part directly inside this one passes a test.
    pub fn any_child(self, test: &mut dyn FnMut(Node<'a>) -> bool) -> bool {
        let mut found = false;
        self.children(&mut |child| found = found || test(child));
        found
    }

    /// Whether this part, or one at any depth inside it, passes a test.
    pub fn any(self, test: &mut dyn FnMut(Node<'a>) -> bool) -> bool {
        test(self) || self.any_child(&mut |child| child.any(test))
    }

    /// Calls `visit` with this part, and with each at any depth inside it.
    pub fn walk(self, visit: &mut dyn FnMut(Node<'a>)) {
        visit(self);
        self.children(&mut |child| child.walk(visit));
    }
}

impl Routine {
    /// Whether it has a `remove` of its own. What it calls is not looked at.
    pub fn removes_pieces(&self) -> bool {
        self.any(&mut |node| matches!(node, Node::Stmt(it) if matches!(it.kind, StmtKind::Remove(_))))
    }

    /// The outermost parts of its body.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let (expr, block) = match &self.body {
            Body::Expr(expr) => (Some(expr), &[][..]),
            Body::Block(block) => (None, &block[..]),
        };
        expr.map(Node::Expr).into_iter().chain(block.iter().map(Node::Stmt))
    }

    /// Whether any part of its body passes a test.
    pub fn any<'a>(&'a self, test: &mut dyn FnMut(Node<'a>) -> bool) -> bool {
        self.nodes().any(|node| node.any(test))
    }

    /// Calls `visit` with every part of its body.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        self.nodes().for_each(|node| node.walk(visit));
    }
}

impl Stmt {
    /// The blocks directly inside it, for a pass that rewrites them.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        use StmtKind::*;
        let blocks = match &mut self.kind {
            If(_, first, second) | Try(first, second) => [Some(first), Some(second)],
            For(_, body) | Repeat(body) => [Some(body), None],
            Require(_) | Let(..) | Assign(_) | Step(..) | Add { .. } | Remove(_) | Push(..) | Pop(_) => [None, None],
            Choose(_) | Random(..) | Score(_) | Call(..) | Return(_) | Lose => [None, None],
        };
        blocks.into_iter().flatten()
    }
}
