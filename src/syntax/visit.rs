//! The one visitor of the syntax tree. It stops at statements, since no expression holds a statement or has an effect.

#![deny(clippy::wildcard_enum_match_arm)]

use super::ast::{Block, DeclKind, DefBody, Stmt, StmtKind};

impl DeclKind {
    /// Its statements, if it has any.
    pub fn block(&self) -> Option<&Block> {
        use DeclKind::*;
        match self {
            Move { body, .. } | Action { body, .. } | Start(body) | After(body) => Some(body),
            Def { body: DefBody::Block(body), .. } => Some(body),
            Def { body: DefBody::Expr(_), .. } | Goal(_) | Lose(_) | Estimate(_) | Metric { .. } | Expect(_) => None,
            Const { .. } | Enum { .. } | Type { .. } | Piece { .. } | Layer { .. } | Var { .. } | Set { .. } => None,
            Board { .. } | BlankMap { .. } | DrawnMap { .. } | Legend(_) | Show(_) => None,
            Puzzle(_) | About(_) | Use { .. } | Level { .. } | Error { .. } => None,
        }
    }
}

impl Block {
    /// Calls `visit` with each of its statements at any depth, in the order written.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Stmt)) {
        for stmt in &self.stmts {
            visit(stmt);
            stmt.blocks().for_each(|block| block.walk(visit));
        }
    }
}

impl Stmt {
    /// The blocks directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        use StmtKind::*;
        let blocks = match &self.kind {
            Redraw(redraw) => [redraw.body.as_ref(), None],
            If { then: first, otherwise, .. } | Try { body: first, otherwise } => [Some(first), otherwise.as_ref()],
            For { body, .. } | Repeat(body) => [Some(body), None],
            Rewrite(rewrite) => [rewrite.body.as_ref(), None],
            Require(_) | Let { .. } | Var { .. } | Assign { .. } | Call { .. } => [None, None],
            Choose(_) | Random(_) | Score(_) | Return(_) | Lose | Match { .. } | Error { .. } => [None, None],
        };
        let arms = if let Match { arms, .. } = &self.kind { &arms[..] } else { &[] };
        blocks.into_iter().flatten().chain(arms.iter().map(|arm| &arm.value))
    }
}
