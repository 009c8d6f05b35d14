//! Replaces what moves the same way whatever the player does by one counter, and by tables that the counter indexes.
//!
//! Such state is written only by statements of `after` that read nothing else that changes. Those are run until they
//! return to an earlier state. A piece among it then becomes a number: its place in the language's order at that tick.

use super::{Rewritten, listed, started};
use crate::model::{
    Binary, Body, Expr, ExprKind, Footprint, KindId, Model, Node, NodeMut, Part, Place, Property, Root,
};
use crate::model::{Routine, Sort, State, Stmt, StmtKind, Type, Value, Var, VarId, key, same_state};
use crate::passes::Why;
use crate::reference::Interpreter;
use crate::source::Span;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

/// With fewer pieces and entries than this, running the statements costs less than finding their period.
const LEAST_SIZE: usize = 24;
const MAX_TICKS: usize = 1 << 12;
/// The most entries in a table, and the most steps of the interpreter for each.
const MAX_ENTRIES: usize = 1 << 22;
const WORK_PER_ENTRY: u64 = 1 << 10;

/// Something that the rules ask of the clocked state.
#[derive(Clone, Copy, PartialEq)]
enum Query {
    Var(VarId),
    All(KindId),
    At(KindId),
    Of(KindId, Property),
}

pub fn clocked(model: &Model) -> Rewritten {
    let none = "no statement of `after` runs the same way whatever the player does";
    let Some(after @ Routine { body: Body::Block(block), .. }) = &model.after else { return Err(none.into()) };
    let (parts, ticking) = autonomous(model, block);
    let Some(ticking) = ticking else { return Err(Why::at(after.span, none)) };
    let (span, statements) = (block[ticking.start].span, Body::Block(block[ticking.clone()].to_vec()));
    let tick = Routine { body: statements, ..after.clone() };
    let mut model = started(model)?;
    let size = |part: &Part| match *part {
        Part::Var(var) => 1 + model.laid_out.vars[var.index()].weight(MAX_ENTRIES),
        Part::Pieces(kind) => model.laid_out.live_pieces().filter(|(_, piece)| piece.kind == kind).count(),
        Part::Field(..) => 0,
    };
    let size: usize = parts.iter().map(size).sum();
    if size < LEAST_SIZE {
        return Err(Why::at(span, "too little of the state moves by itself for a table to pay"));
    }

    let clock = Expr { kind: ExprKind::Var(VarId(model.vars.len() as u32)), sort: Sort::Int, span };
    let blank = Stmt { kind: StmtKind::Require(Expr::constant(true, Sort::Bool, span)), span };
    after_block(&mut model).splice(ticking.clone(), [blank]);
    let queries = queries(&model, &parts, Footprint::of(&model, tick.nodes()).adds)?;
    let most = MAX_TICKS.min(MAX_ENTRIES / size.max(model.board.cells.len()));
    let (tables, ticks) = tabulate(&model, tick, &queries, most).map_err(|why| Why::at(span, why))?;

    let is_clocked = |kind: KindId| parts.contains(&Part::Pieces(kind));
    for routine in model.routines_mut() {
        routine.body.rewrite(&mut |node| {
            let NodeMut::Expr(expr) = node else { return };
            if let Some(at) = query(expr, &parts).and_then(|query| queries.iter().position(|it| *it == query)) {
                *expr = look_up(expr, &tables[at], &clock);
            }
        });
        routine.body.rewrite(&mut |node| {
            if let NodeMut::Expr(expr) = node {
                expr.sort = numbered(&expr.sort, &is_clocked);
            }
        });
        for local in &mut routine.locals {
            local.sort = numbered(&local.sort, &is_clocked);
            local.ty.iter_mut().filter(|ty| matches!(ty, Type::Piece(Some(it)) if is_clocked(*it))).for_each(|ty| {
                *ty = Type::Range(0, MAX_ENTRIES as i64);
            });
        }
    }
    after_block(&mut model)[ticking.start].kind = advance(clock, &ticks);
    let mut names = Vec::new();
    for part in &parts {
        match *part {
            Part::Var(var) => {
                model.vars[var.index()].changing = false;
                names.push(model.vars[var.index()].name.clone());
            }
            Part::Pieces(kind) => {
                model.laid_out.pieces.iter_mut().for_each(|piece| drop(piece.take_if(|it| it.kind == kind)));
                names.push(model.kinds[kind.index()].name.clone());
            }
            Part::Field(..) => {}
        }
    }
    let ty = Type::Range(0, ticks.end as i64 - 1);
    model.vars.push(Var { name: "(clock)".into(), ty, is_layer: false, changing: true });
    model.laid_out.vars.push(Value::Int(0));
    Ok((model, format!("a clock of {} ticks stands for {}", ticks.end, listed(names.into_iter()))))
}

fn after_block(model: &mut Model) -> &mut Vec<Stmt> {
    let Some(Routine { body: Body::Block(block), .. }) = &mut model.after else { unreachable!("`after` ticks") };
    block
}

/// A kind and its fields are clocked together or not at all.
fn whole(part: &Part) -> Part {
    if let Part::Field(kind, _) = *part { Part::Pieces(kind) } else { *part }
}

/// The state that evolves by itself, and the statements of `after` that write it, if they follow one another.
fn autonomous(model: &Model, block: &[Stmt]) -> (Vec<Part>, Option<Range<usize>>) {
    let each: Vec<_> = block.iter().map(|stmt| Footprint::of(model, [Node::Stmt(stmt)])).collect();
    let by_moves = Footprint::of(model, model.moves.iter().flat_map(Routine::nodes)).writes;
    let changing: Vec<Part> = each.iter().flat_map(|it| &it.writes).chain(&by_moves).map(whole).collect();
    let mut parts = changing.clone();
    tiny_sort::stable::sort(&mut parts);
    parts.dedup();
    // Solid pieces get in the way of others.
    parts.retain(|part| !matches!(part, Part::Pieces(kind) if !model.kinds[kind.index()].ghost));
    parts.retain(|part| by_moves.iter().all(|other| whole(other) != *part));
    let ticks = |it: &Footprint, parts: &[Part]| {
        let is_own = |part: Part| parts.contains(&part) || !changing.contains(&part);
        let is_closed = !it.compares && !it.chooses && it.locals.is_empty();
        is_closed && !it.writes.is_empty() && it.reads.iter().chain(&it.writes).map(whole).all(is_own)
    };
    let writes_any = |it: &Footprint, parts: &[Part]| it.writes.iter().any(|part| parts.contains(&whole(part)));
    while let Some(other) = each.iter().find(|it| writes_any(it, &parts) && !ticks(it, &parts)) {
        parts.retain(|part| other.writes.iter().all(|written| whole(written) != *part));
    }
    let ticking: Vec<usize> = (0..each.len()).filter(|&at| ticks(&each[at], &parts)).collect();
    let run = ticking.first().map(|&first| first..first + ticking.len());
    (parts, run.filter(|run| run.clone().eq(ticking)))
}

fn query(expr: &Expr, parts: &[Part]) -> Option<Query> {
    let (part, query) = match expr.kind {
        ExprKind::Var(var) => (Part::Var(var), Query::Var(var)),
        ExprKind::Pieces(Some(kind)) => (Part::Pieces(kind), Query::All(kind)),
        ExprKind::PieceAt(Some(kind), _) => (Part::Pieces(kind), Query::At(kind)),
        ExprKind::Property(ref piece, property) => {
            let kind = piece.sort.pieces()??;
            (Part::Pieces(kind), Query::Of(kind, property))
        }
        _ => return None,
    };
    parts.contains(&part).then_some(query)
}

/// All that the rules ask of the clocked state, unless a table cannot answer some of it.
fn queries(model: &Model, parts: &[Part], ticks_add: bool) -> Result<Vec<Query>, Why> {
    let rest = Footprint::of(model, model.rules().flat_map(Routine::nodes));
    let holds = |sort: &Sort| {
        let is_of =
            |kind: Option<KindId>, part: &Part| matches!(*part, Part::Pieces(it) if kind.is_none_or(|k| k == it));
        sort.pieces().is_some_and(|kind| parts.iter().any(|part| is_of(kind, part)))
    };
    let (mut queries, mut obstacle) = (Vec::new(), None::<Span>);
    for routine in model.rules().chain(rest.called().iter().map(|it| &model.functions[it.index()])) {
        let is_move = model.moves.iter().any(|it| std::ptr::eq(it, routine));
        let mut typed = routine.locals.iter().filter(|local| holds(&local.sort)).filter_map(|local| local.ty.as_ref());
        let is_kept = |node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Let(_, it), .. }) if holds(&it.sort));
        let crosses_tick = model.after.iter().any(|it| std::ptr::eq(it, routine)) && routine.nodes().any(is_kept);
        if crosses_tick || typed.any(|ty| is_move || !matches!(ty, Type::Piece(Some(_)))) {
            obstacle = Some(routine.span);
        }
        routine.walk(&mut |node| match node {
            Node::Expr(expr) => {
                let is_named = matches!(expr.kind, ExprKind::Named(_) | ExprKind::Const(_)) && holds(&expr.sort);
                let is_pictured = matches!(expr.kind, ExprKind::Picture(_))
                    && Footprint::of_one(model, node).reads.iter().any(|part| parts.contains(part));
                let is_mixed = expr.sort.pieces() == Some(None) && holds(&expr.sort);
                obstacle = obstacle.or((is_named || is_pictured || is_mixed).then_some(expr.span));
                queries.extend(query(expr, parts).filter(|query| !queries.contains(query)));
            }
            // Labels name pieces by their order of birth.
            Node::Stmt(Stmt { kind: StmtKind::Choose(binder), span }) if holds(&binder.over.sort) => {
                obstacle = Some(*span)
            }
            Node::Stmt(Stmt { kind: StmtKind::Add { .. }, span }) if ticks_add => obstacle = Some(*span),
            _ => {}
        });
    }
    obstacle.map_or(Ok(queries), |span| Err(Why::at(span, "no table can answer this of what moves by itself")))
}

/// The answers to each query at each tick, and the ticks that repeat.
fn tabulate(
    model: &Model,
    tick: Routine,
    queries: &[Query],
    most: usize,
) -> Result<(Vec<Value>, Range<usize>), String> {
    let mut runner = Model { start: Some(tick), lose: None, ..model.clone() };
    let mut work = MAX_ENTRIES as u64 * WORK_PER_ENTRY;
    let mut next = |state: State| {
        runner.laid_out = state;
        let rules = Interpreter::new(&runner).max_work(work);
        let state = rules.starts().map_err(|_| "this fails, or takes too long, at some tick")?.remove(0).state;
        work -= rules.work();
        Ok::<_, String>(state)
    };
    let (mut state, mut seen, mut tables) = (model.laid_out.clone(), FxHashMap::default(), vec![vec![]; queries.len()]);
    for tick in 0..=most {
        if let Some(earlier) = seen.insert(FxBuildHasher.hash_one(key(&state)), tick)
            && same_state(&state, &(0..earlier).try_fold(model.laid_out.clone(), |state, _| next(state))?)
        {
            return Ok((tables.into_iter().map(Value::list).collect(), earlier..tick));
        }
        tables.iter_mut().zip(queries).for_each(|(table, &query)| table.push(answer(model, &state, query)));
        state = next(state)?;
    }
    Err(format!("this does not come round within {most} ticks"))
}

fn answer(model: &Model, state: &State, query: Query) -> Value {
    let pieces = |kind| state.pieces_in_order(model, Some(kind)).into_iter().filter_map(|id| state.piece(id));
    match query {
        Query::Var(var) => state.vars[var.index()].clone(),
        Query::All(kind) => Value::set((0..pieces(kind).count() as i64).map(Value::Int)),
        Query::Of(kind, property) => Value::list(pieces(kind).map(|piece| piece.property(model, property))),
        Query::At(kind) => {
            let mut first = vec![Value::None; model.board.cells.len()];
            for (number, cell) in (0..).zip(pieces(kind)).flat_map(|(at, it)| it.cells.iter().map(move |c| (at, c))) {
                if first[cell.index()].is_none() {
                    first[cell.index()] = Value::Int(number);
                }
            }
            Value::list(first)
        }
    }
}

/// An expression that asks a query, as a look in its table.
fn look_up(expr: &Expr, table: &Value, clock: &Expr) -> Expr {
    let (span, sort) = (expr.span, Arc::new(expr.sort.clone()));
    let index = |all: Expr, at: &Expr| {
        let sort = all.sort.member().cloned().unwrap_or(Sort::Nothing);
        Expr { kind: ExprKind::Index(all.into(), at.clone().into()), sort, span }
    };
    let now = |sort: Sort| index(Expr::constant(table.clone(), Sort::List(sort.into()), span), clock);
    match &expr.kind {
        ExprKind::PieceAt(_, cell) => index(now(Sort::Array(Type::Cell.into(), sort)), cell),
        ExprKind::Property(piece, Property::Cells) => {
            Expr { kind: ExprKind::OrElse(index(now(Sort::List(sort)), piece).into(), Value::set([])), ..expr.clone() }
        }
        ExprKind::Property(piece, _) => index(now(Sort::List(sort)), piece),
        _ => now(expr.sort.clone()),
    }
}

/// A sort with numbers for clocked pieces.
fn numbered(sort: &Sort, is_clocked: &dyn Fn(KindId) -> bool) -> Sort {
    match sort {
        Sort::Piece(Some(kind)) if is_clocked(*kind) => Sort::Int,
        Sort::Array(index, entry) => Sort::Array(index.clone(), numbered(entry, is_clocked).into()),
        Sort::Set(member) => Sort::Set(numbered(member, is_clocked).into()),
        Sort::List(entry) => Sort::List(numbered(entry, is_clocked).into()),
        other => other.clone(),
    }
}

/// The statement that takes the clock to its next tick.
fn advance(clock: Expr, ticks: &Range<usize>) -> StmtKind {
    let (span, ExprKind::Var(var)) = (clock.span, clock.kind.clone()) else { unreachable!("the clock is a var") };
    let number = |n: usize| Box::new(Expr::constant(n as i64, Sort::Int, span));
    let with = |op, n, sort| Box::new(Expr { kind: ExprKind::Binary(op, clock.clone().into(), number(n)), sort, span });
    let is_last = with(Binary::Equal, ticks.end - 1, Sort::Bool);
    let next =
        Expr { kind: ExprKind::If(is_last, number(ticks.start), with(Binary::Add, 1, Sort::Int)), ..clock.clone() };
    StmtKind::Assign(vec![(Place { root: Root::Var(var), path: Vec::new() }, next)])
}
