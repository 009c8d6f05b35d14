//! What a new level must have in common with the given one to be a sound start. The rules do not say that a plank must
//! join two stumps, so it is learnt from the states that the given level reaches.

use crate::graph::Explored;
use crate::model::{KindId, Model, Offset, Piece, PieceId, Sort, State, Value, VarId};
use crate::reference::Interpreter;

/// How many states are looked at to learn where pieces stand.
const SAMPLE: usize = 20_000;

#[derive(Default)]
pub struct Habits {
    pins: Vec<Pin>,
    /// The kinds that are always on a mark, or never.
    footing: Vec<(KindId, VarId, bool)>,
    /// The pairs of kinds that share a cell at the start.
    piled: Vec<(KindId, KindId)>,
    /// The kinds of which every piece can be moved, changed or taken.
    mobile: Vec<KindId>,
    /// The changing vars and layers that no picture shows, with the values that they start with.
    kept: Vec<(VarId, Value)>,
    /// How many pieces of each kind there are.
    counts: Vec<usize>,
    /// If `after` leaves the given start alone, it must do so for each level: nothing starts in mid-air.
    must_rest: bool,
}

/// A pinned piece, by its position: cells are numbered anew when walls move.
struct Pin {
    piece: Piece,
    at: Offset,
    outline: Vec<Offset>,
}

impl Pin {
    /// The piece that stands as this one did.
    fn find(&self, model: &Model, state: &State) -> Option<PieceId> {
        let is_it = |piece: &Piece| {
            model.board.position(piece.cell()) == self.at
                && (piece.kind, &piece.fields, piece.set_apart)
                    == (self.piece.kind, &self.piece.fields, self.piece.set_apart)
                && (!piece.set_apart || piece.symbol == self.piece.symbol)
                && piece.outline(&model.board) == self.outline
        };
        state.live_pieces().find(|(_, piece)| is_it(piece)).map(|(id, _)| id)
    }
}

fn counts(model: &Model, state: &State) -> Vec<usize> {
    let mut counts = vec![0; model.kinds.len()];
    state.live_pieces().for_each(|(_, piece)| counts[piece.kind.index()] += 1);
    counts
}

/// The kinds that have a piece which stays as it starts in every state.
fn idle_kinds(graph: &Explored, start: &State) -> Vec<KindId> {
    let mut idle: Vec<&Piece> = start.live_pieces().map(|(_, piece)| piece).collect();
    for node in graph.nodes() {
        if idle.is_empty() {
            break;
        }
        let state = graph.state(node);
        let is_like = |a: &Piece, b: &Piece| (a.kind, &a.cells, &a.fields) == (b.kind, &b.cells, &b.fields);
        idle.retain(|piece| state.live_pieces().any(|(_, other)| is_like(piece, other)));
    }
    idle.into_iter().map(|piece| piece.kind).collect()
}

impl Habits {
    /// The model starts as it is laid out. `graph` is its own, unless that could not be explored.
    pub fn new(
        model: &Model,
        pinned: &[PieceId],
        varied: &[VarId],
        graph: Option<&Explored>,
        rules: &Interpreter,
    ) -> Habits {
        let (start, vars) = (&model.laid_out, || (0..).map(VarId).zip(&model.vars));
        let pin = |piece: &Piece| Pin {
            piece: piece.clone(),
            at: model.board.position(piece.cell()),
            outline: piece.outline(&model.board),
        };
        let pins = pinned.iter().filter_map(|&id| start.piece(id)).map(pin).collect();
        // With nothing on a board to arrange, the vars are the position.
        let has_picture = !model.kinds.is_empty() || vars().any(|(id, var)| var.changing && model.is_drawn(id));
        let holds_cells = |sort: &Sort| std::iter::successors(Some(sort), |it| it.member()).any(|it| *it == Sort::Cell);
        let kept = vars().filter(|(id, var)| {
            has_picture && var.changing && !model.is_drawn(*id) && !varied.contains(id) && !holds_cells(&var.ty.sort())
        });
        let kept = kept.map(|(id, _)| (id, start.vars[id.index()].clone())).collect();
        let must_rest = model.after.is_some() && rules.is_at_rest(start);
        let piled = start.live_pieces().flat_map(|(_, piece)| piles(start, piece)).collect();
        let mut habits = Habits { pins, piled, kept, counts: counts(model, start), must_rest, ..Habits::default() };
        let Some(graph) = graph.filter(|graph| graph.len() > 1) else { return habits };
        let (kinds, idle) = (|| (0..model.kinds.len() as u32).map(KindId), idle_kinds(graph, start));
        habits.mobile = kinds().filter(|kind| !idle.contains(kind)).collect();
        let marks = vars().filter(|(_, var)| var.is_layer && var.ty.sort().member() == Some(&Sort::Bool));
        habits.footing =
            marks.flat_map(|(id, _)| kinds().flat_map(move |kind| [(kind, id, true), (kind, id, false)])).collect();
        // A piece that only had no way to a mark in this level may stand on one in another.
        let is_tried = |kind: KindId| habits.mobile.contains(&kind) && habits.counts[kind.index()] > 0;
        habits.footing.retain(|it| is_tried(it.0));
        for state in graph
            .nodes()
            .step_by(graph.len().div_ceil(SAMPLE))
            .chain(graph.nodes().filter(|&it| graph.is_goal(it)).take(1))
            .map(|it| graph.state(it))
        {
            habits.footing.retain(|footing| state.live_pieces().all(|(_, piece)| stands(footing, &state, piece)));
        }
        habits
    }

    pub fn pinned(&self, model: &Model, state: &State) -> Vec<PieceId> {
        self.pins.iter().filter_map(|pin| pin.find(model, state)).collect()
    }

    pub fn keeps(&self, var: VarId) -> bool {
        self.kept.iter().any(|(kept, _)| *kept == var)
    }

    /// Whether a piece is on the marks that its kind is always on, on none that it never is, and in no new kind of pile.
    pub fn suits(&self, state: &State, piece: &Piece) -> bool {
        self.footing.iter().all(|footing| stands(footing, state, piece))
            && piles(state, piece).all(|pair| self.piled.contains(&pair))
    }

    /// Whether an arrangement has a piece that nothing can stir, of a kind that the given level has no such piece of.
    pub fn has_idle_piece(&self, graph: &Explored, start: &State) -> bool {
        graph.cut().is_none()
            && !self.mobile.is_empty()
            && idle_kinds(graph, start).iter().any(|kind| self.mobile.contains(kind))
    }

    /// Whether a state looks like a start, and not like the middle of a game.
    pub fn is_start(&self, model: &Model, state: &State, rules: &Interpreter) -> bool {
        // Cells are numbered anew when walls move, so a layer is known by what it holds.
        let is_kept = |(var, value): &(VarId, Value)| {
            let (mut now, mut then) = (state.vars[var.index()].members().to_vec(), value.members().to_vec());
            [&mut now, &mut then].into_iter().for_each(|it| it.sort_unstable());
            state.vars[var.index()] == *value || model.vars[var.index()].is_layer && now == then
        };
        self.pins.iter().all(|pin| pin.find(model, state).is_some())
            && self.kept.iter().all(is_kept)
            && counts(model, state) == self.counts
            && state.live_pieces().all(|(_, piece)| self.suits(state, piece))
            && (!self.must_rest || rules.is_at_rest(state))
    }
}

fn stands(&(kind, layer, is_on): &(KindId, VarId, bool), state: &State, piece: &Piece) -> bool {
    piece.kind != kind
        || piece.cells.iter().all(|cell| state.vars[layer.index()].members()[cell.index()].is_true() == is_on)
}

/// A piece's kind, with that of each other piece that shares a cell with it.
fn piles(state: &State, piece: &Piece) -> impl Iterator<Item = (KindId, KindId)> {
    let shares = |other: &&Piece| !std::ptr::eq(*other, piece) && piece.cells.iter().any(|&cell| other.covers(cell));
    state.live_pieces().map(|(_, other)| other).filter(shares).map(|other| (piece.kind, other.kind))
}
