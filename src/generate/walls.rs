//! Changes to a level's board. Only the model's board and `laid_out` are updated, so it is then only fit to draw.

use super::arrange::{index, with_cells};
use crate::chance::Random;
use crate::model::{Board, CellId, DirId, Geometry, Model, Offset, Value};
use std::sync::Arc;

/// Whether a level has any inner wall that could move.
pub fn has_inner_walls(model: &Model) -> bool {
    !inner_walls(&model.board).is_empty() || !edges(&model.board, true).is_empty()
}

/// The model with one inner wall moved.
pub fn move_wall(model: &Model, random: &mut Random) -> Option<Model> {
    let old = &model.board;
    let (walls, mut thin, mut positions) = (inner_walls(old), edges(old, true), old.cells.clone());
    match index(random, walls.len() + thin.len())? {
        pick if pick < walls.len() => {
            let is_bare = |&cell: &CellId| {
                let mut marks =
                    model.vars.iter().zip(&model.laid_out.vars).filter(|(var, _)| var.is_layer && !var.changing);
                model.laid_out.piece_at(model, None, cell).is_none()
                    && marks.all(|(var, values)| values.members()[cell.index()] == var.ty.default(model).members()[0])
            };
            let bare: Vec<CellId> = old.cell_ids().filter(is_bare).collect();
            positions[bare[index(random, bare.len())?].index()] = walls[pick];
        }
        pick => {
            let open = edges(old, false);
            thin[pick - walls.len()] = open[index(random, open.len())?];
        }
    }
    let is_cell = |x: usize, y: usize| positions.contains(&Offset { x: x as i32, y: y as i32 });
    let mut board = Board::grid(old.geometry, old.wrap, old.width, old.height, is_cell);
    board.floors.clone_from(&old.floors);
    on_board(model, board, &positions, thin.into_iter().map(|(cell, dir)| (old.position(cell), dir)))
}

/// The model on a larger board. Its last column and row stay last, and those before them are repeated, but bare.
pub fn enlarge(model: &Model, (width, height): (usize, usize)) -> Option<Model> {
    let old = &model.board;
    (matches!(old.geometry, Geometry::Square | Geometry::Square8) && old.floors.is_empty() && !old.cells.is_empty())
        .then_some(())?;
    let (across, down) = (width.checked_sub(old.width)? as i32, height.checked_sub(old.height)? as i32);
    let (right, bottom) = (old.width as i32 - 1, old.height as i32 - 1);
    let source = |at: usize, last: i32, more: i32| {
        if at as i32 == last + more { last } else { (at as i32).min(last - 1).max(0) }
    };
    let is_cell = |x, y| old.cell_at(Offset { x: source(x, right, across), y: source(y, bottom, down) }).is_some();
    let moved = |at: &Offset| Offset {
        x: at.x + if at.x == right { across } else { 0 },
        y: at.y + if at.y == bottom { down } else { 0 },
    };
    let positions: Vec<Offset> = old.cells.iter().map(moved).collect();
    let thin = edges(old, true).into_iter().map(|(cell, dir)| (positions[cell.index()], dir));
    let larger = on_board(model, Board::grid(old.geometry, old.wrap, width, height, is_cell), &positions, thin)?;
    let mut pieces = model.laid_out.live_pieces().zip(larger.laid_out.live_pieces());
    pieces.all(|((_, was), (_, now))| was.outline(old) == now.outline(&larger.board)).then(|| larger.clone())
}

/// The model on a new board, with each of its cells at a new position, and with these thin walls.
fn on_board(
    model: &Model,
    mut board: Board,
    positions: &[Offset],
    thin: impl Iterator<Item = (Offset, DirId)>,
) -> Option<Model> {
    for (at, dir) in thin {
        board.cell_at(at).into_iter().for_each(|cell| board.add_thin_wall(cell, dir));
    }
    let cells: Vec<CellId> = positions.iter().map(|&at| board.cell_at(at)).collect::<Option<_>>()?;
    let (mut moved, renumber) = (Model { board, ..model.clone() }, |cell: CellId| Some(cells[cell.index()]));
    for (at, (var, held)) in model.vars.iter().zip(&model.laid_out.vars).enumerate() {
        let mut held = with_cells(held, &renumber)?;
        if var.is_layer {
            let mut entries = var.ty.default(&moved).members().to_vec();
            cells.iter().zip(held.members()).for_each(|(cell, entry)| entries[cell.index()] = entry.clone());
            held = Value::list(entries);
        }
        moved.laid_out.vars[at] = held;
    }
    for piece in moved.laid_out.pieces.iter_mut().flatten().map(Arc::make_mut) {
        piece.cells.iter_mut().for_each(|cell| *cell = cells[cell.index()]);
        piece.cells.sort_unstable();
        piece.fields = piece.fields.iter().map(|field| with_cells(field, &renumber)).collect::<Option<_>>()?;
    }
    Some(moved)
}

/// The walls that are next to a cell and within the cells' bounding box, and so are not part of the frame.
fn inner_walls(board: &Board) -> Vec<Offset> {
    let span = |part: fn(&Offset) -> i32| {
        board.cells.iter().map(part).min().unwrap_or(0)..=board.cells.iter().map(part).max().unwrap_or(0)
    };
    let (columns, rows) = (span(|at| at.x), span(|at| at.y));
    let beside = |&at: &Offset| {
        board.dirs().map(move |dir| board.dir_offset(dir)).map(move |by| Offset { x: at.x + by.x, y: at.y + by.y })
    };
    let mut walls: Vec<Offset> = board.cells.iter().flat_map(beside).collect();
    walls.retain(|at| {
        columns.contains(&at.x) && rows.contains(&at.y) && board.cell_at(*at).is_none() && !board.is_gap(at.x)
    });
    tiny_sort::stable::sort(&mut walls);
    walls.dedup();
    walls
}

/// The edges between two cells of a square board that have a thin wall if `walled`, and otherwise those that have none.
fn edges(board: &Board, walled: bool) -> Vec<(CellId, DirId)> {
    let dirs = ["right", "down"]
        .into_iter()
        .filter(|_| board.geometry == Geometry::Square)
        .filter_map(|name| board.dir_named(name));
    let all = board.cell_ids().flat_map(|cell| dirs.clone().map(move |dir| (cell, dir)));
    all.filter(|&(cell, dir)| if walled { board.has_thin_wall(cell, dir) } else { board.next(cell, dir).is_some() })
        .collect()
}
