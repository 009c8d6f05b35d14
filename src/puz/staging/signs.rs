//! Signs: a layer with a value for each way of coming into a cell. Which way a value turns you is found by playing it.

use super::{PROBING_STEPS, Staging};
use crate::model::{DirId, Label, Model, MoveId, Piece, State, Value};
use crate::reference::Interpreter;
use crate::view::color::Rgb;
use crate::view::scene::{Look, Shape, dir_arrow};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// For each value that a move takes as its one argument, by how many directions clockwise it turns the piece that has a
/// facing, if that is always the same.
pub type Turns = FxHashMap<Value, Option<usize>>;

pub fn turns(model: &Model, start: &State) -> Turns {
    let (mut turns, board) = (Turns::default(), &model.board);
    let facing = |piece: &Piece| piece.fields.iter().position(|value| value.as_dir().is_some());
    let Some((id, walker, field)) = start.live_pieces().find_map(|(id, it)| Some((id, it, facing(it)?))) else {
        return turns;
    };
    let rules = Interpreter::new(model).max_work(PROBING_STEPS);
    let moves = (0..).map(MoveId).zip(&model.moves).filter(|(_, routine)| routine.params == 1);
    let types =
        moves.filter_map(|(id, it)| Some((id, it.locals[0].ty.as_ref()?))).filter(|(_, ty)| ty.count(model) <= 16);
    let labels: Vec<Label> = types
        .flat_map(|(id, ty)| {
            ty.values(model).into_iter().map(move |it| Label { id, args: vec![it], choices: Vec::new() })
        })
        .collect();
    let free = board.cell_ids().filter(|&cell| start.solid_at(model, cell).is_none_or(|it| it == id));
    for (cell, heading) in
        free.flat_map(|cell| board.dirs().map(move |dir| (cell, dir))).take_while(|_| rules.work() < PROBING_STEPS)
    {
        let (mut state, mut piece) = (start.clone(), Piece { cells: [cell][..].into(), ..walker.clone() });
        piece.fields[field] = heading.into();
        state.pieces[id.index()] = Some(Arc::new(piece));
        for label in &labels {
            let after = rules
                .run_label(&state, label)
                .ok()
                .and_then(|it| it.outcomes[0].state.piece(id)?.fields[field].as_dir());
            let Some(turn) = after.map(|dir| (dir.index() + board.dir_count() - heading.index()) % board.dir_count())
            else {
                continue;
            };
            turns.entry(label.args[0].clone()).or_insert(Some(turn)).take_if(|known| *known != turn);
        }
    }
    turns
}

impl Staging<'_> {
    /// The sign for those who come in with a heading, unless it is empty.
    pub(super) fn sign(&self, state: &State, heading: DirId, entry: &Value) -> Option<Look> {
        let board = &self.model.board;
        let values = match entry {
            Value::None | Value::Bool(false) => return None,
            Value::Set(members) | Value::List(members) => Some(&members[..]).filter(|it| !it.is_empty())?,
            _ => std::slice::from_ref(entry),
        };
        let exit = |value: &Value| match value {
            Value::Dir(exit) => Some(*exit),
            _ => Some(DirId(((heading.index() + (*self.turns.get(value)?)?) % board.dir_count()) as u32)),
        };
        let exits = values.iter().map(exit).collect::<Option<Vec<_>>>().unwrap_or_default();
        let text = match entry {
            Value::Bool(_) => dir_arrow(board, heading).to_owned(),
            _ if exits.is_empty() => format!("{}{}", dir_arrow(board, heading), self.brief(state, entry)),
            _ => exits.iter().map(|&exit| bend(dir_arrow(board, heading), dir_arrow(board, exit))).collect(),
        };
        Some(Look::new(Shape::Sign(heading, exits), Rgb::INK, &text))
    }
}

/// The arrow that goes one way and then another, or else just the second.
fn bend(first: &str, then: &'static str) -> &'static str {
    match (first, then) {
        ("↑", "←") => "↰",
        ("↑", "→") => "↱",
        ("↓", "←") => "↲",
        ("↓", "→") => "↳",
        ("→", "↑") => "⬏",
        ("→", "↓") => "⬎",
        ("←", "↑") => "⬑",
        ("←", "↓") => "⬐",
        _ => then,
    }
}
