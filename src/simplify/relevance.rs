//! Cone-of-influence reduction (Clarke, Grumberg and Peled, 1999): drops the vars and fields that cannot reach a guard, a
//! cost, the goal, `lose` or an error.
//!
//! A store may itself fail or be in error. So a store to dropped state is made to a local of the same type instead. A
//! statement that reads only to update dropped state, such as `n = min(n + 1, 99)`, is deleted if it is seen to run
//! through for every value of what it reads.

use super::{Rewritten, listed, started};
use crate::model::{Body, Cost, Expr, ExprKind, Footprint, FunctionId, KindId, Local, LocalId, MetricId, Model, Node};
use crate::model::{NodeMut, Part, Place, Property, Root, Routine, Sort, Stmt, StmtKind, Type, Value, VarId};
use crate::reference::Interpreter;
use std::sync::Arc;

/// The most combinations of values on which a statement is tried.
const MAX_TRIALS: u64 = 1 << 17;

pub fn cone(model: &Model, metric: MetricId) -> Rewritten {
    let nothing = "the rules read all of the state";
    // This first look saves most levels the copy.
    let parts = droppable(model);
    let unread = if parts.is_empty() { parts } else { Cone::new(model, metric, parts, &|_, _| true).dead };
    if unread.is_empty() {
        return Err(nothing.into());
    }
    let mut model = started(model)?;
    let Cone { dead, idle, .. } =
        Cone::new(&model, metric, unread, &|routine, stmt| always_runs(&model, routine, stmt));
    let name = |part: &Part| match *part {
        Part::Var(var) => model.vars[var.index()].name.clone(),
        Part::Field(kind, field) => model.kinds[kind.index()].fields[field].0.clone(),
        Part::Pieces(kind) => model.kinds[kind.index()].name.clone(),
    };
    let done = format!("a search for the goal leaves out {}", listed(dead.iter().map(name)));
    if dead.is_empty() {
        return Err(nothing.into());
    }
    let dropped: Vec<_> = dead.into_iter().map(|part| forget(&mut model, part)).collect();
    model.routines_mut().for_each(|routine| redirect(routine, &dropped, &idle));
    Ok((model, done))
}

/// The changing vars, and the fields of solid pieces. Those of ghosts decide which is first on a cell.
fn droppable(model: &Model) -> Vec<Part> {
    let vars = (0..).zip(&model.vars).filter(|(_, var)| var.changing).map(|(id, _)| Part::Var(VarId(id)));
    let solids = (0..).map(KindId).zip(&model.kinds).filter(|(_, kind)| !kind.ghost);
    vars.chain(solids.flat_map(|(id, kind)| (0..kind.fields.len()).map(move |field| Part::Field(id, field)))).collect()
}

struct Cone<'m> {
    model: &'m Model,
    dead: Vec<Part>,
    /// The statements that can be deleted.
    idle: Vec<*const Stmt>,
    /// The defs and actions that are called, each with whether its stores are observed.
    called: Vec<(FunctionId, bool)>,
    always_runs: &'m dyn Fn(&Routine, &Stmt) -> bool,
}

impl<'m> Cone<'m> {
    fn new(
        model: &'m Model,
        metric: MetricId,
        dead: Vec<Part>,
        always_runs: &'m dyn Fn(&Routine, &Stmt) -> bool,
    ) -> Self {
        let costs = &model.metrics[metric.index()].costs;
        let mut cone = Cone { model, dead, idle: Vec::new(), called: Vec::new(), always_runs };
        // A move that changes nothing has no cost, continues no run, and ends a `repeat`.
        let is_computed = |cost: &Cost| matches!(cost, Cost::Computed(_));
        if costs.iter().any(|cost| !matches!(cost, Cost::Fixed(_))) {
            (0..model.kinds.len() as u32).for_each(|kind| cone.tell_apart(KindId(kind)));
        }
        let mut before = usize::MAX;
        while !cone.dead.is_empty() && std::mem::replace(&mut before, cone.dead.len()) != cone.dead.len() {
            (cone.idle, cone.called) = Default::default();
            for (at, routine) in model.rules().enumerate() {
                let is_priced = costs.get(at).map_or(costs.iter().any(is_computed), is_computed);
                routine.nodes().for_each(|node| cone.scan(routine, node, is_priced));
            }
            let mut done = 0;
            while let Some(&(function, is_observed)) = cone.called.get(done) {
                let routine = &model.functions[function.index()];
                routine.nodes().for_each(|node| cone.scan(routine, node, is_observed));
                done += 1;
            }
        }
        cone
    }

    /// Keeps the fields of a kind if it has several pieces, since it matters whether two of those have swapped.
    fn tell_apart(&mut self, kind: KindId) {
        let is_alone = |model: &Model| {
            let by_start = model.start.iter().any(|start| Footprint::of(model, start.nodes()).adds);
            !by_start && model.laid_out.live_pieces().filter(|(_, piece)| piece.kind == kind).count() <= 1
        };
        self.dead.retain(|part| !matches!(part, Part::Field(of, _) if *of == kind) || is_alone(self.model));
    }

    /// Keeps what a node reads, and also what it writes if any change `is_observed`.
    fn scan(&mut self, routine: &Routine, node: Node, mut is_observed: bool) {
        let own = Footprint::of_one(self.model, node);
        match node {
            Node::Stmt(stmt) if !is_observed && self.is_idle(routine, stmt) => return self.idle.push(stmt),
            // A `push` fails on a full list, so it reads what it writes.
            Node::Stmt(Stmt { kind: StmtKind::Repeat(_) | StmtKind::Push(..) | StmtKind::Pop(_), .. }) => {
                is_observed = true;
            }
            Node::Place(place) => is_observed |= !self.is_always_there(place),
            _ => {}
        }
        self.dead
            .retain(|part| !(own.compares || own.reads.contains(part) || is_observed && own.writes.contains(part)));
        for part in own.writes.iter().filter(|_| is_observed) {
            if let Part::Pieces(kind) = *part {
                self.tell_apart(kind);
            }
        }
        let calls: Vec<_> =
            own.called().iter().map(|&it| (it, is_observed)).filter(|it| !self.called.contains(it)).collect();
        self.called.extend(calls);
        node.children(&mut |child| self.scan(routine, child, is_observed));
    }

    /// Whether a place exists whatever the state, as an entry of an array does and one of a list does not.
    fn is_always_there(&self, Place { root, path }: &Place) -> bool {
        fn entry<'t>(ty: &'t Type, _: &Expr) -> Option<&'t Type> {
            if let Type::Array(_, entry) = ty { Some(entry) } else { None }
        }
        match root {
            Root::Var(var) => path.iter().try_fold(&self.model.vars[var.index()].ty, entry).is_some(),
            Root::Field(piece, _) => path.is_empty() && matches!(piece.sort, Sort::Piece(Some(_))),
            _ => true,
        }
    }

    fn is_idle(&self, routine: &Routine, stmt: &Stmt) -> bool {
        let is_other = &mut |node| match node {
            Node::Stmt(Stmt { kind, .. }) => !matches!(kind, StmtKind::Assign(_) | StmtKind::If(..)),
            Node::Place(Place { root, .. }) => !matches!(root, Root::Var(var) if self.dead.contains(&Part::Var(*var))),
            Node::Expr(_) => false,
        };
        !Node::Stmt(stmt).any(is_other)
            && Footprint::of(self.model, [Node::Stmt(stmt)]).reads.iter().any(|part| self.dead.contains(part))
            && (self.always_runs)(routine, stmt)
    }
}

/// Whether a statement neither fails nor raises an error, for any values of the vars and parameters that it reads.
fn always_runs(model: &Model, routine: &Routine, stmt: &Stmt) -> bool {
    let Footprint { reads, locals, compares, .. } = Footprint::of(model, [Node::Stmt(stmt)]);
    let vars = reads.iter().map(|part| if let Part::Var(var) = *part { Some(var.index()) } else { None });
    let Some(mut vars) = vars.collect::<Option<Vec<_>>>().filter(|_| !compares) else { return false };
    vars.retain(|&var| model.vars[var].changing);
    let types = vars.iter().map(|&var| Some(&model.vars[var].ty));
    let types = types.chain(locals.iter().map(|local| routine.locals[local.index()].ty.as_ref()));
    let Some(types) = types.collect::<Option<Vec<_>>>() else { return false };
    let trials = types.iter().fold(1, |all: u64, ty| all.saturating_mul(ty.count(model)));
    if !(1..=MAX_TRIALS).contains(&trials) {
        return false;
    }
    let ran = Stmt { kind: StmtKind::Return(Expr::constant(true, Sort::Bool, stmt.span)), span: stmt.span };
    let trial = Routine { body: Body::Block(vec![stmt.clone(), ran]), ..routine.clone() };
    let domains: Vec<_> = types.iter().map(|ty| ty.values(model)).collect();
    let (mut state, mut args) = (model.laid_out.clone(), vec![Value::None; routine.locals.len()]);
    let rules = Interpreter::new(model).max_work(32 * MAX_TRIALS);
    // Errors lie at the ends of a range, so the last values come straight after the first.
    [0].into_iter().chain((1..trials as usize).rev()).all(|mut rank| {
        for (at, domain) in domains.iter().enumerate() {
            let held =
                vars.get(at).map_or_else(|| &mut args[locals[at - vars.len()].index()], |&it| &mut state.vars[it]);
            *held = domain[rank % domain.len()].clone();
            rank /= domain.len();
        }
        rules.value_of(&trial, &state, &args).is_ok_and(|ran| ran.is_true())
    })
}

/// A part that keeps one value from now on, with its type and that value.
type Dropped = (Part, Type, Value);

fn forget(model: &mut Model, part: Part) -> Dropped {
    match part {
        Part::Var(var) => {
            model.vars[var.index()].changing = false;
            (part, model.vars[var.index()].ty.clone(), model.laid_out.vars[var.index()].clone())
        }
        Part::Field(kind, field) => {
            let ty = model.kinds[kind.index()].fields[field].1.clone();
            let value = ty.default(model);
            let own = model.laid_out.pieces.iter_mut().flatten().filter(|piece| piece.kind == kind);
            own.for_each(|piece| Arc::make_mut(piece).fields[field] = value.clone());
            (part, ty, value)
        }
        Part::Pieces(_) => unreachable!("where pieces stand is never dropped"),
    }
}

/// Deletes the idle statements of a routine, and sends its stores to dropped state to new locals.
fn redirect(Routine { locals, body, .. }: &mut Routine, dropped: &[Dropped], idle: &[*const Stmt]) {
    body.rewrite(&mut |node| {
        let NodeMut::Stmt(stmt) = node else { return };
        let (span, mut block) = (stmt.span, Vec::new());
        let always = || Expr::constant(true, Sort::Bool, span);
        if idle.contains(&std::ptr::from_ref(stmt)) {
            return stmt.kind = StmtKind::Require(always());
        }
        let StmtKind::Assign(pairs) = &mut stmt.kind else { return };
        for at in 0..pairs.len() {
            let is_it = |(part, ..): &&Dropped| match (&pairs[at].0.root, *part) {
                (Root::Var(var), Part::Var(other)) => *var == other,
                (Root::Field(piece, field), Part::Field(kind, other)) => {
                    (&piece.sort, *field) == (&Sort::Piece(Some(kind)), other)
                }
                _ => false,
            };
            let Some((_, ty, value)) = dropped.iter().find(is_it) else { continue };
            let local = LocalId(locals.len() as u32);
            locals.push(Local { name: "_".into(), sort: ty.sort(), ty: Some(ty.clone()) });
            block.push(Stmt { kind: StmtKind::Let(local, Expr::constant(value.clone(), ty.sort(), span)), span });
            // The store must still fail if there is no piece.
            if let Root::Field(piece, field) = std::mem::replace(&mut pairs[at].0.root, Root::Local(local)) {
                let kind = ExprKind::Property(piece.clone().into(), Property::Field(field));
                let place = Place { root: Root::Field(piece, field), path: Vec::new() };
                pairs.push((place, Expr { kind, sort: ty.sort(), span }));
            }
        }
        if !block.is_empty() {
            block.push(stmt.clone());
            stmt.kind = StmtKind::If(always(), block, Vec::new());
        }
    });
}
