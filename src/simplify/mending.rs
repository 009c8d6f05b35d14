//! Proves how much one move can change a measure, by counting the writes in its text.
//!
//! One write changes one entry of a var, or one piece. If a var is a counter, which only ever has constants added to it,
//! adding `k` counts as `k` writes.

use crate::model::{Binary, Binder, Body, Cost, Expr, ExprKind, Footprint, KindId, MetricId, Model, Node, Part, Place};
use crate::model::{Root, Sort, Stmt, StmtKind, VarId};

/// For parts of the state, the most that one write changes a number. A part may be listed twice, and then adds up.
pub type Sensitivity = Vec<(Part, u64)>;

/// Any number of writes.
const ENDLESS: u64 = u64::MAX;

/// The changing state that some code reads. A piece's fields count as the piece.
pub fn reads(model: &Model, node: Node) -> Vec<Part> {
    changing(model, &Footprint::of(model, [node]))
}

fn changing(model: &Model, footprint: &Footprint) -> Vec<Part> {
    let whole =
        footprint.reads.iter().map(|&part| if let Part::Field(kind, _) = part { Part::Pieces(kind) } else { part });
    let mut parts: Vec<_> =
        whole.filter(|part| !matches!(part, Part::Var(var) if !model.vars[var.index()].changing)).collect();
    tiny_sort::stable::sort(&mut parts);
    parts.dedup();
    parts
}

/// The var that an expression reads an entry of, and the indices, outermost first.
fn entry(expr: &Expr) -> Option<(VarId, Vec<&Expr>)> {
    match &expr.kind {
        ExprKind::Var(var) => Some((*var, Vec::new())),
        ExprKind::Index(all, index) => entry(all).map(|(var, path)| (var, [path, vec![index]].concat())),
        ExprKind::OrElse(inner, _) => entry(inner),
        _ => None,
    }
}

/// The part that an amount is kept in, if one write changes it by at most 1: a fixed entry of a counter, or else a
/// collection whose length is meant.
pub fn counted_part(model: &Model, expr: &Expr, is_counter: bool) -> Option<Part> {
    if let ExprKind::Pieces(Some(kind)) = expr.kind {
        return Some(Part::Pieces(kind));
    }
    let (var, _) =
        entry(expr).filter(|(_, path)| path.iter().all(|index| reads(model, Node::Expr(index)).is_empty()))?;
    let is_own = |place: &Place| matches!(place.root, Root::Var(it) if it == var);
    let mut overwrites = |node: Node| match node {
        Node::Stmt(Stmt { kind: StmtKind::Assign(all), .. }) => {
            all.iter().any(|it| is_own(&it.0) && increment(&it.0, &it.1).is_none())
        }
        Node::Stmt(Stmt { kind: StmtKind::Push(place, _) | StmtKind::Pop(place), .. }) => is_own(place),
        _ => false,
    };
    let is_overwritten = model.rules().chain(&model.functions).any(|routine| routine.any(&mut overwrites));
    (!is_counter || !is_overwritten).then_some(Part::Var(var))
}

/// By how much an assignment changes a number, or the size of a set, if it adds or takes away something that it spells out.
fn increment(place: &Place, value: &Expr) -> Option<u64> {
    let ExprKind::Binary(operator, old, by) = &value.kind else { return None };
    let is_same = |(a, b): (&&Expr, &Expr)| match (&a.kind, &b.kind) {
        (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
        (ExprKind::Const(a), ExprKind::Const(b)) => a == b,
        // `+=` reads the very text that it writes to.
        _ => a.span == b.span,
    };
    let (var, path) = entry(old).filter(|(_, path)| path.len() == place.path.len())?;
    (matches!(place.root, Root::Var(it) if it == var) && path.iter().zip(&place.path).all(is_same)).then_some(())?;
    match (operator, &by.kind) {
        (Binary::Add | Binary::Subtract, ExprKind::Const(by)) => Some(by.as_int()?.unsigned_abs()),
        (Binary::Union | Binary::Difference, ExprKind::Const(members)) => Some(members.members().len() as u64),
        (Binary::Union | Binary::Difference, ExprKind::Set(members)) => Some(members.len() as u64),
        _ => None,
    }
}

/// For how many members of a fold one write can change the term.
pub struct Spread {
    /// The parts that are read only at the member itself, each with the depths of index at which that is.
    pointwise: Vec<(Part, usize)>,
    /// The others, which count for every member.
    wide: Vec<Part>,
    members: Option<u64>,
    /// What decides whether a member counts.
    gate: Vec<Part>,
}

impl Spread {
    /// `None` unless the members are a constant set, or the pieces of a kind. If they can change, the term is 0 or 1.
    pub fn of(model: &Model, binder: &Binder, body: &Expr) -> Option<Spread> {
        let gate = binder.filter.iter().flat_map(|it| reads(model, Node::Expr(it))).collect();
        let mut spread = Spread { pointwise: Vec::new(), wide: Vec::new(), members: None, gate };
        match (&binder.over.kind, &binder.over.sort) {
            (ExprKind::Const(all), Sort::Set(member)) if !member.holds_pieces() => {
                spread.members = Some(all.members().len() as u64)
            }
            (&ExprKind::Pieces(Some(kind)), _) => {
                spread.pointwise.push((Part::Pieces(kind), 0));
                spread.gate.push(Part::Pieces(kind));
            }
            _ => return None,
        }
        binder.filter.iter().chain([body]).for_each(|expr| spread.visit(model, binder, expr));
        Some(spread)
    }

    fn visit(&mut self, model: &Model, binder: &Binder, expr: &Expr) {
        let is_member = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if local == binder.local);
        let own =
            entry(expr).and_then(|(var, path)| Some((Part::Var(var), path.iter().position(|it| is_member(it))?, path)));
        match (own, &expr.kind) {
            (Some((part, depth, path)), _) => {
                self.pointwise.extend(Some((part, depth)).filter(|it| !self.pointwise.contains(it)));
                path.into_iter().for_each(|index| self.visit(model, binder, index));
            }
            (_, ExprKind::Property(piece, _)) if is_member(piece) => {}
            (_, ExprKind::Call(..)) => self.wide.extend(reads(model, Node::Expr(expr))),
            _ => {
                self.wide.extend(changing(model, &Footprint::of_one(model, Node::Expr(expr))));
                Node::Expr(expr).children(&mut |child| {
                    if let Node::Expr(child) = child {
                        self.visit(model, binder, child);
                    }
                });
            }
        }
    }

    /// The sensitivity of the sum, from that of one term.
    pub fn apply(&self, mut each: Sensitivity) -> Option<Sensitivity> {
        let unread: Vec<_> =
            self.gate.iter().filter(|part| each.iter().all(|it| it.0 != **part)).map(|&part| (part, 1)).collect();
        each.extend(unread);
        let spread = |(part, change): (Part, u64)| {
            let depths = self.pointwise.iter().filter(|it| it.0 == part).count() as u64;
            Some((part, change.saturating_mul(if self.wide.contains(&part) { self.members? } else { depths })))
        };
        each.into_iter().map(spread).collect()
    }
}

/// No move changes a number by more for its cost than the first amount for the second.
pub fn rate(model: &Model, metric: MetricId, sensitivity: &Sensitivity) -> Option<(u64, u64)> {
    let counter = Counter { model, sensitivity };
    let after = model.after.as_ref().map_or(0, |after| counter.body(&after.body));
    let mut fastest = (0, 1);
    for (routine, cost) in model.moves.iter().zip(&model.metrics.get(metric.index())?.costs) {
        let change = counter.body(&routine.body).saturating_add(after);
        match *cost {
            _ if change == 0 => {}
            Cost::Fixed(cost @ 1..) if change < 1 << 32 => {
                let cost = cost.min(1 << 31);
                fastest = if change * fastest.1 > fastest.0 * cost { (change, cost) } else { fastest };
            }
            _ => return None,
        }
    }
    (fastest.0 > 0).then_some(fastest)
}

struct Counter<'a> {
    model: &'a Model,
    sensitivity: &'a Sensitivity,
}

impl Counter<'_> {
    fn body(&self, body: &Body) -> u64 {
        if let Body::Block(block) = body { self.block(block) } else { 0 }
    }

    fn block(&self, block: &[Stmt]) -> u64 {
        block.iter().map(|stmt| self.stmt(stmt)).fold(0, u64::saturating_add)
    }

    fn writes(&self, is_written: impl Fn(Part) -> bool, count: u64) -> u64 {
        let changes = self.sensitivity.iter().filter(|it| is_written(it.0)).map(|it| it.1);
        changes.fold(0, u64::saturating_add).saturating_mul(count)
    }

    fn kind(&self, kind: Option<KindId>, count: u64) -> u64 {
        self.writes(|part| matches!(part, Part::Pieces(own) if kind.is_none_or(|kind| kind == own)), count)
    }

    fn pieces(&self, pieces: &Expr) -> u64 {
        self.kind(pieces.sort.pieces().flatten(), if matches!(pieces.sort, Sort::Piece(_)) { 1 } else { ENDLESS })
    }

    fn place(&self, place: &Place, count: u64) -> u64 {
        match &place.root {
            Root::Var(var) => self.writes(|part| part == Part::Var(*var), count),
            Root::Local(_) => 0,
            Root::Field(piece, _) | Root::Cell(piece) | Root::Cells(piece) => self.pieces(piece),
        }
    }

    /// Whether a place holds no collection.
    fn is_scalar(&self, place: &Place) -> bool {
        matches!(place.root, Root::Var(var) if self.model.vars[var.index()].ty.sort().depth() as usize == place.path.len())
    }

    fn stmt(&self, stmt: &Stmt) -> u64 {
        match &stmt.kind {
            StmtKind::Assign(all) => {
                let count =
                    |place, value| increment(place, value).unwrap_or(if self.is_scalar(place) { 1 } else { ENDLESS });
                all.iter().map(|(place, value)| self.place(place, count(place, value))).fold(0, u64::saturating_add)
            }
            StmtKind::Push(place, _) | StmtKind::Pop(place) => {
                let depth = if let Root::Var(var) = place.root {
                    self.model.vars[var.index()].ty.sort().depth() as usize
                } else {
                    0
                };
                self.place(place, if depth == place.path.len() + 1 { 1 } else { ENDLESS })
            }
            StmtKind::Step(pieces, _) | StmtKind::Remove(pieces) => self.pieces(pieces),
            StmtKind::Add { kind, .. } => self.kind(Some(*kind), 1),
            StmtKind::If(_, first, second) | StmtKind::Try(first, second) => self.block(first).max(self.block(second)),
            StmtKind::For(Binder { over: Expr { kind: ExprKind::Const(all), .. }, .. }, body) => {
                self.block(body).saturating_mul(all.members().len() as u64)
            }
            StmtKind::For(_, body) | StmtKind::Repeat(body) => self.block(body).saturating_mul(ENDLESS),
            StmtKind::Call(action, _) => self.body(&self.model.functions[action.index()].body),
            StmtKind::Require(_) | StmtKind::Let(..) | StmtKind::Choose(_) | StmtKind::Random(..) => 0,
            StmtKind::Score(_) | StmtKind::Return(_) | StmtKind::Lose => 0,
        }
    }
}
