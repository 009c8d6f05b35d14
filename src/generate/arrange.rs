//! The mutations of the level generator's hill climbing: move pieces, swap values of a layer, or move a wall.

use super::Pin;
use crate::chance::Random;
use crate::model::{Board, CellId, DirId, Geometry, Model, Offset, Piece, PieceId, State, Value};
use std::sync::Arc;

pub(super) struct Arranger {
    pub random: Random,
    pub pinned: Vec<Pin>,
}

impl Arranger {
    /// `model.laid_out` with a few things moved, or with `shuffle` all of them. `None` if the pieces did not fit.
    pub fn rearrange(&mut self, model: &Model, shuffle: bool) -> Option<State> {
        let mut state = model.laid_out.clone();
        let pinned: Vec<PieceId> = self.pinned.iter().filter_map(|pin| pin.find(model, &state)).collect();
        let mut loose: Vec<PieceId> = state.live_pieces().map(|(id, _)| id).filter(|id| !pinned.contains(id)).collect();
        let layers: Vec<usize> =
            (0..model.vars.len()).filter(|&i| model.vars[i].is_layer && model.vars[i].changing).collect();
        let mut changes = 1;
        while if shuffle { changes < 2 * model.board.cells.len() } else { self.random.below(2) == 0 } {
            changes += 1;
        }
        let mut lifted: Vec<(PieceId, Arc<Piece>)> = Vec::new();
        for _ in 0..changes {
            let pick = self.index(loose.len() + layers.len())?;
            if pick < loose.len() {
                let id = loose.swap_remove(pick);
                lifted.extend(state.pieces[id.index()].take().map(|piece| (id, piece)));
            } else if let Value::List(values) = &mut state.vars[layers[pick - loose.len()]] {
                let (a, b) = (self.index(values.len())?, self.index(values.len())?);
                Arc::make_mut(values).swap(a, b);
            }
            if loose.is_empty() && layers.is_empty() {
                break;
            }
        }
        // The largest go first, while there is room.
        tiny_sort::stable::sort_by_key(&mut lifted, |(_, piece)| std::cmp::Reverse(piece.cells.len()));
        for (id, piece) in lifted {
            state.pieces[id.index()] = Some(Arc::new(self.placed(model, &state, &piece)?));
        }
        Some(state)
    }

    fn placed(&mut self, model: &Model, state: &State, piece: &Piece) -> Option<Piece> {
        let outline = piece.outline(&model.board);
        let is_free = |&cell: &CellId| piece.is_ghost(model) || state.solid_at(model, cell).is_none();
        let at =
            |anchor| outline.iter().map(|&by| model.board.leap(anchor, by).filter(is_free)).collect::<Option<Vec<_>>>();
        let mut places: Vec<Vec<CellId>> = model.board.cell_ids().filter_map(at).collect();
        let mut cells = places.swap_remove(self.index(places.len())?);
        cells.sort_unstable();
        Some(Piece { cells: cells.into(), ..piece.clone() })
    }

    /// The model with one inner wall moved. Only its board and `laid_out` are updated, so it is only fit to draw.
    pub fn move_wall(&mut self, model: &Model) -> Option<Model> {
        let old = &model.board;
        let (walls, mut thin) = (inner_walls(old), edges(old, true));
        let mut positions = old.cells.clone();
        match self.index(walls.len() + thin.len())? {
            pick if pick < walls.len() => {
                let is_bare = |&cell: &CellId| {
                    let mut marks =
                        model.vars.iter().zip(&model.laid_out.vars).filter(|(var, _)| var.is_layer && !var.changing);
                    model.laid_out.piece_at(model, None, cell).is_none()
                        && marks
                            .all(|(var, values)| values.members()[cell.index()] == var.ty.default(model).members()[0])
                };
                let bare: Vec<CellId> = old.cell_ids().filter(is_bare).collect();
                positions[bare[self.index(bare.len())?].index()] = walls[pick];
            }
            pick => {
                let open = edges(old, false);
                thin[pick - walls.len()] = open[self.index(open.len())?];
            }
        }
        let is_cell = |x: usize, y: usize| positions.contains(&Offset { x: x as i32, y: y as i32 });
        let mut board = Board::grid(old.geometry, old.wrap, old.width, old.height, is_cell);
        for (cell, dir) in thin {
            if let Some(cell) = board.cell_at(old.position(cell)) {
                board.add_thin_wall(cell, dir);
            }
        }
        let cells: Vec<CellId> = positions.iter().map(|&at| board.cell_at(at)).collect::<Option<_>>()?;
        Some(Model { laid_out: renumbered(model, &cells), board, ..model.clone() })
    }

    fn index(&mut self, len: usize) -> Option<usize> {
        (len > 0).then(|| self.random.below(len as u64) as usize)
    }
}

/// The walls that are next to a cell and within the cells' bounding box, and so are not part of the frame.
pub(super) fn inner_walls(board: &Board) -> Vec<Offset> {
    let span = |part: fn(&Offset) -> i32| {
        board.cells.iter().map(part).min().unwrap_or(0)..=board.cells.iter().map(part).max().unwrap_or(0)
    };
    let (columns, rows) = (span(|at| at.x), span(|at| at.y));
    let beside = |&at: &Offset| {
        board.dirs().map(move |dir| board.dir_offset(dir)).map(move |by| Offset { x: at.x + by.x, y: at.y + by.y })
    };
    let mut walls: Vec<Offset> = board.cells.iter().flat_map(beside).collect();
    walls.retain(|at| columns.contains(&at.x) && rows.contains(&at.y) && board.cell_at(*at).is_none());
    tiny_sort::stable::sort(&mut walls);
    walls.dedup();
    walls
}

/// The edges between two cells of a square board that have a thin wall if `walled`, and otherwise those that have none.
pub(super) fn edges(board: &Board, walled: bool) -> Vec<(CellId, DirId)> {
    let dirs = ["right", "down"]
        .into_iter()
        .filter(|_| board.geometry == Geometry::Square)
        .filter_map(|name| board.dir_named(name));
    let all = board.cell_ids().flat_map(|cell| dirs.clone().map(move |dir| (cell, dir)));
    all.filter(|&(cell, dir)| if walled { board.has_thin_wall(cell, dir) } else { board.next(cell, dir).is_some() })
        .collect()
}

/// `model.laid_out` on a board where cell `i` has become `cells[i]`.
fn renumbered(model: &Model, cells: &[CellId]) -> State {
    fn value(old: &Value, cells: &[CellId]) -> Value {
        match old {
            Value::Cell(cell) => cells[cell.index()].into(),
            Value::Set(members) => Value::set(members.iter().map(|member| value(member, cells))),
            Value::List(entries) => Value::list(entries.iter().map(|entry| value(entry, cells))),
            _ => old.clone(),
        }
    }
    let mut state = model.laid_out.clone();
    for (var, held) in model.vars.iter().zip(&mut state.vars) {
        *held = value(held, cells);
        if var.is_layer {
            let mut entries: Vec<_> = cells.iter().zip(held.members()).collect();
            tiny_sort::stable::sort_by_key(&mut entries, |&(cell, _)| cell);
            *held = Value::list(entries.into_iter().map(|(_, entry)| entry.clone()));
        }
    }
    for piece in state.pieces.iter_mut().flatten().map(Arc::make_mut) {
        piece.cells.iter_mut().for_each(|cell| *cell = cells[cell.index()]);
        piece.cells.sort_unstable();
        piece.fields.iter_mut().for_each(|field| *field = value(field, cells));
    }
    state
}
