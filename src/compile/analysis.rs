//! Effect analysis: which pieces some code may change, whether it branches, and how large it is once inlined.

use crate::model::{Expr, ExprKind, KindId, Model, Node, Place, Root, Routine, Sort, Stmt, StmtKind, Unary};

/// A def or action bigger than this is called, not inlined, so that defs that double at each level stay small.
pub const INLINE_LIMIT: u64 = 4000;

/// The effects of each def and action of a level.
pub struct EffectAnalysis {
    cells: u64,
    kinds: usize,
    functions: Vec<Option<Effects>>,
}

/// What some code does.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// Its statements and expressions, with calls inlined.
    pub size: u64,
    /// Its size with loops of known length unrolled.
    pub unrolled: u64,
    pub chooses: bool,
    pub draws: bool,
    /// By kind; empty if it changes no piece.
    kinds: Vec<PieceEffects>,
}

/// What code does to the pieces of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PieceEffects {
    pub moves: bool,
    pub reshapes: bool,
    /// About how many it may add in one run.
    pub adds: u64,
    pub removes: u64,
    /// The fields that it assigns.
    pub fields: Vec<usize>,
}

impl Effects {
    pub fn on(&self, kind: KindId) -> PieceEffects {
        self.kinds.get(kind.index()).cloned().unwrap_or_default()
    }

    pub fn touches(&self, kind: KindId) -> bool {
        self.kinds.get(kind.index()).is_some_and(|effects| *effects != PieceEffects::default())
    }

    pub fn branches(&self) -> bool {
        self.chooses || self.draws
    }

    /// Adds code that runs after this, up to `rounds` times, and in `copies` copies if it is unrolled.
    fn repeat(&mut self, other: &Effects, rounds: u64, copies: u64) {
        self.size = self.size.saturating_add(other.size);
        self.unrolled = self.unrolled.saturating_add(other.unrolled.saturating_mul(copies));
        self.chooses |= other.chooses;
        self.draws |= other.draws;
        self.kinds.resize(self.kinds.len().max(other.kinds.len()), PieceEffects::default());
        for (own, other) in self.kinds.iter_mut().zip(&other.kinds) {
            own.moves |= other.moves;
            own.reshapes |= other.reshapes;
            own.adds = own.adds.saturating_add(other.adds.saturating_mul(rounds));
            own.removes = own.removes.saturating_add(other.removes.saturating_mul(rounds));
            own.fields.extend(&other.fields);
            tiny_sort::stable::sort(&mut own.fields);
            own.fields.dedup();
        }
    }

    /// Adds code that runs after this.
    pub fn then(mut self, other: &Effects) -> Effects {
        self.repeat(other, 1, 1);
        self
    }
}

impl EffectAnalysis {
    pub fn new(model: &Model) -> EffectAnalysis {
        let functions = vec![None; model.functions.len()];
        let mut analysis =
            EffectAnalysis { cells: model.board.cells.len() as u64, kinds: model.kinds.len(), functions };
        // A function is analysed once all that it calls have been. Nothing is recursive, so this ends.
        let mut open: Vec<usize> = (0..model.functions.len()).rev().collect();
        while let Some(&id) = open.last() {
            let mut walk = Walk { analysis: &analysis, found: Effects::default(), missing: Vec::new() };
            if analysis.functions[id].is_none() {
                walk.routine(&model.functions[id]);
                if !walk.missing.is_empty() {
                    open.extend(walk.missing);
                    continue;
                }
                analysis.functions[id] = Some(walk.found);
            }
            open.pop();
        }
        analysis
    }

    fn walk(&self, visit: impl FnOnce(&mut Walk)) -> Effects {
        let mut walk = Walk { analysis: self, found: Effects::default(), missing: Vec::new() };
        visit(&mut walk);
        walk.found
    }

    pub fn function(&self, id: usize) -> &Effects {
        self.functions[id].as_ref().expect("every function is analysed")
    }

    pub fn routines<'a>(&self, routines: impl IntoIterator<Item = &'a Routine>) -> Effects {
        self.walk(|walk| routines.into_iter().for_each(|routine| walk.routine(routine)))
    }

    pub fn block(&self, block: &[Stmt]) -> Effects {
        self.walk(|walk| block.iter().for_each(|stmt| walk.stmt(stmt)))
    }

    pub fn exprs<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Effects {
        self.walk(|walk| exprs.into_iter().for_each(|expr| walk.expr(expr)))
    }
}

struct Walk<'a> {
    analysis: &'a EffectAnalysis,
    found: Effects,
    /// Functions that are called, and not yet analysed.
    missing: Vec<usize>,
}

impl Walk<'_> {
    fn count(&mut self, nodes: u64) {
        self.found.size = self.found.size.saturating_add(nodes);
        self.found.unrolled = self.found.unrolled.saturating_add(nodes);
    }

    fn routine(&mut self, routine: &Routine) {
        routine.nodes().for_each(|node| self.node(node));
    }

    fn affect(&mut self, sort: &Sort, effect: impl Fn(&mut PieceEffects)) {
        let Some(kind) = sort.pieces() else { return };
        self.found.kinds.resize(self.analysis.kinds, PieceEffects::default());
        let kinds = self.found.kinds.iter_mut().enumerate();
        kinds.filter(|(id, _)| kind.is_none_or(|kind| kind.index() == *id)).for_each(|(_, effects)| effect(effects));
        self.count(12);
    }

    fn call(&mut self, id: usize) {
        match &self.analysis.functions[id] {
            Some(callee) if callee.size <= INLINE_LIMIT => self.found.repeat(callee, 1, 1),
            Some(callee) => self.found.repeat(&Effects { size: 8, unrolled: 8, ..callee.clone() }, 1, 1),
            None => self.missing.push(id),
        }
    }

    fn node(&mut self, node: Node) {
        match node {
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Expr(expr) => self.expr(expr),
            Node::Place(place) => self.place(place),
        }
    }

    fn children(&mut self, node: Node) {
        node.children(&mut |child| self.node(child));
    }

    /// Walks a loop. Its collection is worked out once, and all else in each round.
    fn in_loop(&mut self, node: Node, over: Option<&Expr>) {
        over.iter().for_each(|over| self.expr(over));
        let known = match over.map(|over| &over.kind) {
            Some(ExprKind::Const(members)) => Some(members.members().len() as u64),
            Some(ExprKind::Unary(Unary::Toward, _)) => Some(self.analysis.cells),
            _ => None,
        };
        let outer = std::mem::take(&mut self.found);
        node.children(&mut |child| {
            if !matches!((child, over), (Node::Expr(expr), Some(over)) if std::ptr::eq(expr, over)) {
                self.node(child);
            }
        });
        let inner = std::mem::replace(&mut self.found, outer);
        self.found.repeat(&inner, known.unwrap_or(self.analysis.cells).max(1), known.unwrap_or(1).max(1));
    }

    fn place(&mut self, place: &Place) {
        self.count(3);
        match &place.root {
            Root::Var(_) | Root::Local(_) => {}
            Root::Field(piece, field) => self.affect(&piece.sort, |effects| effects.fields.push(*field)),
            Root::Cell(piece) => self.affect(&piece.sort, |effects| effects.moves = true),
            Root::Cells(piece) => self.affect(&piece.sort, |effects| (effects.moves, effects.reshapes) = (true, true)),
        }
        self.children(Node::Place(place));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        use StmtKind::*;
        self.count(1);
        match &stmt.kind {
            Require(_) | Let(..) | Assign(_) | Push(..) | Pop(_) | If(..) | Try(..) | Score(_) | Return(_) | Lose => {}
            Step(pieces, _) => self.affect(&pieces.sort, |effects| effects.moves = true),
            &Add { kind, .. } => self.affect(&Sort::Piece(Some(kind)), |it| it.adds = it.adds.saturating_add(1)),
            Remove(piece) => self.affect(&piece.sort, |it| it.removes = it.removes.saturating_add(1)),
            Choose(_) => self.found.chooses = true,
            Call(id, _) => self.call(id.index()),
            For(binder, _) | Random(binder, _) => {
                self.found.draws |= matches!(stmt.kind, Random(..));
                return self.in_loop(Node::Stmt(stmt), Some(&binder.over));
            }
            Repeat(_) => {
                self.count(16);
                return self.in_loop(Node::Stmt(stmt), None);
            }
        }
        self.children(Node::Stmt(stmt));
    }

    /// An expression has no effects, so only its size is in question.
    fn expr(&mut self, expr: &Expr) {
        self.count(1);
        if let ExprKind::Fold(_, binder, _) = &expr.kind {
            return self.in_loop(Node::Expr(expr), Some(&binder.over));
        } else if let ExprKind::Call(id, _) = expr.kind {
            self.call(id.index());
        } else if let ExprKind::Picture(placements) = &expr.kind {
            self.count(placements.iter().map(Vec::len).sum::<usize>().min(500) as u64);
        }
        self.children(Node::Expr(expr));
    }
}
