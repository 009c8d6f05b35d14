//! Signs that a level is not what its author meant, though it runs.

use crate::model::{CellId, CellTest, Claim, ExprKind, Model, Node, Offset, Piece, PieceId, Routine, State, Wanted};
use crate::reference::{Interpreter, print_piece};
use crate::source::Problem;

/// The most steps of the interpreter, and the most tries at placing a piece, to spend on one doubt.
const WORK: u64 = 1_000_000;

fn warning(model: &Model, message: &str, help: &str) -> Problem {
    Problem::warning(format!("level `{}`: {message}", model.name)).with_help(help)
}

/// Warns if every start is a goal, or has no legal move.
pub fn idle_start(model: &Model) -> Option<Problem> {
    let rules = Interpreter::new(model).max_work(WORK);
    let starts = rules.starts().ok()?;
    if starts.iter().all(|start| rules.is_goal(&start.state) == Ok(true)) {
        let is_meant = model.expects.iter().any(|expect| matches!(expect.claim, Claim::Optimum(_, 0)));
        let help = "see that the board and the goal are as you meant; `puzl apply` draws the board";
        return (!is_meant).then(|| warning(model, "the goal already holds at the start", help));
    }
    let is_stuck = starts.iter().all(|start| rules.transitions(&start.state).is_ok_and(|moves| moves.is_empty()));
    let help =
        "see that the empty cells are read as empty; `puzl apply` draws the board, and says why a move is illegal";
    is_stuck.then(|| warning(model, "no move is legal at the start", help))
}

/// Warns of each of these vars that `start` does not leave at its first value.
pub fn overwritten<'n>(model: &Model, names: impl Iterator<Item = &'n str>) -> Vec<Problem> {
    let vars: Vec<usize> = names.filter_map(|name| model.vars.iter().position(|var| var.name == name)).collect();
    let start = model.start.as_ref().filter(|_| !vars.is_empty());
    let Some((start, Ok(starts))) = start.map(|it| (it, Interpreter::new(model).max_work(WORK).starts())) else {
        return Vec::new();
    };
    let is_changed = |var: &usize| starts.iter().any(|it| it.state.vars[*var] != model.laid_out.vars[*var]);
    let problem = |var: usize| {
        let message = format!("`start` overwrites the value that `--set` gave to `{}`", model.vars[var].name);
        Problem::warning(message).at(start.span, "this runs afterwards")
    };
    vars.into_iter().filter(is_changed).map(problem).collect()
}

/// What is likely to be amiss in a level that has no solution.
pub fn slips(model: &Model, start: &State) -> Vec<Problem> {
    let name = |id| print_piece(model, start, id);
    let parted = start.live_pieces().find(|(_, piece)| is_in_parts(model, piece)).map(|(id, _)| {
        let message = format!("{} is in separate parts, which move as one", name(id));
        warning(model, &message, "give each piece a symbol of its own")
    });
    let crowded = homeless(model, start).map(|id| {
        let message = format!("the goal picture has no room for {}", name(id));
        warning(model, &message, "in a goal picture `.` is an empty cell, and `?` is one that may hold anything")
    });
    parted.into_iter().chain(crowded).collect()
}

fn is_in_parts(model: &Model, piece: &Piece) -> bool {
    piece.cells.len() > 1
        && model.board.reach(piece.cell(), |cell| piece.cells.binary_search(&cell).is_ok()).len() < piece.cells.len()
}

/// A solid piece that cannot stand anywhere in the goal's picture, alone or with the others that need the same cells.
fn homeless(model: &Model, start: &State) -> Option<PieceId> {
    let mut pictures = Vec::new();
    model.goal.as_ref()?.walk(&mut |node| {
        if let Node::Expr(expr) = node
            && let ExprKind::Picture(placements) = &expr.kind
        {
            pictures.extend(placements.first().filter(|_| placements.len() == 1).cloned());
        }
    });
    let can_vanish = model.rules().chain(&model.functions).any(Routine::removes_pieces);
    let solids: Vec<_> = start.live_pieces().filter(|(_, piece)| !piece.is_ghost(model)).collect();
    let size: usize = solids.iter().map(|(_, piece)| piece.cells.len()).sum();
    if can_vanish || (size * solids.len()).saturating_mul(model.board.cells.len()) as u64 > WORK * 10 {
        return None;
    }
    let area = |room: &[bool]| room.iter().filter(|it| **it).count();
    pictures.iter().find_map(|tests| {
        let rooms: Vec<Vec<bool>> = solids.iter().map(|&(id, piece)| room(model, tests, id, piece)).collect();
        let any: Vec<bool> = (0..model.board.cells.len()).map(|cell| rooms.iter().any(|room| room[cell])).collect();
        let is_crowded = |room: &[bool]| {
            let is_within = |other: &[bool]| other.iter().zip(room).all(|(other, own)| !other || *own);
            let sharing = solids.iter().zip(&rooms).filter(|(_, other)| is_within(other));
            sharing.map(|((_, piece), _)| piece.cells.len()).sum::<usize>() > area(room)
        };
        let drawn = |id| {
            tests
                .iter()
                .filter(|it| matches!(it.wanted, Wanted::Piece(own) if own == id))
                .map(|it| it.cell)
                .collect::<Vec<_>>()
        };
        let pieces = solids.iter().zip(&rooms);
        let found = pieces.clone().find(|((id, piece), room)| !fits(model, piece, room, &drawn(*id)));
        let found = found.or_else(|| pieces.filter(|(_, room)| is_crowded(room)).min_by_key(|(_, room)| area(room)));
        found.map(|((id, _), _)| *id).or(solids.last().filter(|_| is_crowded(&any)).map(|(id, _)| *id))
    })
}

/// For each cell, whether a picture lets this piece cover it.
fn room(model: &Model, tests: &[CellTest], id: PieceId, piece: &Piece) -> Vec<bool> {
    let is_solid = |kind: crate::model::KindId| !model.kinds[kind.index()].ghost;
    let mut room = vec![true; model.board.cells.len()];
    for test in tests {
        room[test.cell.index()] &= match test.wanted {
            Wanted::NoSolid => false,
            Wanted::Kind(kind, _) => kind == piece.kind || !is_solid(kind),
            Wanted::Piece(other) => other == id || model.laid_out.piece(other).is_some_and(|it| !is_solid(it.kind)),
            Wanted::Layer(..) => true,
        };
    }
    room
}

/// Whether the piece, as it is shaped now, can lie within some cells, and on all those where it is drawn.
fn fits(model: &Model, piece: &Piece, room: &[bool], drawn: &[CellId]) -> bool {
    let (board, outline) = (&model.board, piece.outline(&model.board));
    let is_free = |at: CellId, by: &Offset| board.leap(at, *by).is_some_and(|cell| room[cell.index()]);
    let covers = |at: CellId, cell: &CellId| outline.iter().any(|by| board.leap(at, *by) == Some(*cell));
    board.cell_ids().any(|at| outline.iter().all(|by| is_free(at, by)) && drawn.iter().all(|cell| covers(at, cell)))
}
