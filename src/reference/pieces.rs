//! Moves pieces and adds them, keeping solid ones apart.

use super::Event;
use super::run::{Reason, Run};
use crate::model::{CellId, KindId, Offset, Piece, PieceId, Stmt, Value};
use smallvec::SmallVec;
use std::sync::Arc;

pub(super) type Cells = SmallVec<[CellId; 4]>;

/// Pieces that move at once, and the cells where each is to land.
pub(super) type Landings = SmallVec<[(PieceId, Cells); 2]>;

/// A cell or a set of cells as an outline, unless it is empty or holds `none`.
pub(super) fn cells_of(value: &Value) -> Option<Cells> {
    let mut cells: Cells = one_or_many(value).iter().map(Value::as_cell).collect::<Option<_>>()?;
    cells.sort_unstable();
    cells.dedup();
    (!cells.is_empty()).then_some(cells)
}

fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Set(members) | Value::List(members) => members,
        _ => std::slice::from_ref(value),
    }
}

impl Run<'_> {
    pub fn step(&mut self, pieces: &Value, dir: &Value) -> Result<(), Reason> {
        let dir = dir.as_dir().ok_or(Reason::NoValue)?;
        let mut landings = Landings::new();
        for piece in one_or_many(pieces) {
            let id = piece.as_piece().ok_or(Reason::NoValue)?;
            if landings.iter().all(|(earlier, _)| *earlier != id) {
                landings.push((id, self.carried(id, |cell| self.model.board.next(cell, dir))?));
            }
        }
        if landings.is_empty() { Err(Reason::NoValue) } else { self.land(landings) }
    }

    /// The cells of a piece once its `.cell` has leapt to another.
    pub fn moved(&self, id: PieceId, to: CellId) -> Result<Cells, Reason> {
        let board = &self.model.board;
        let (from, to) = (board.position(self.piece(id).cell()), board.position(to));
        self.carried(id, |cell| board.leap(cell, Offset { x: to.x - from.x, y: to.y - from.y }))
    }

    fn carried(&self, id: PieceId, carry: impl Fn(CellId) -> Option<CellId>) -> Result<Cells, Reason> {
        let mut cells = Cells::new();
        for &cell in &self.piece(id).cells {
            cells.push(carry(cell).ok_or(Reason::Wall(id))?);
        }
        // Across the seam of a torus the order changes.
        cells.sort_unstable();
        Ok(cells)
    }

    /// Lifts all these pieces and puts them down, if they fit.
    pub fn land(&mut self, landings: Landings) -> Result<(), Reason> {
        for (id, cells) in landings.iter().filter(|(id, _)| !self.piece(*id).is_ghost(self.model)) {
            self.clear_for(Some(*id), cells, &landings)?;
        }
        for (id, cells) in landings {
            self.piece_mut(id).cells = cells;
        }
        Ok(())
    }

    pub fn add(&mut self, stmt: &Stmt, kind: KindId, fields: Vec<Value>, cells: Cells) -> Result<(), Reason> {
        let identical = |piece: &Piece| piece.kind == kind && piece.cells == cells && piece.fields == fields;
        if !self.model.kinds[kind.index()].ghost {
            self.clear_for(None, &cells, &Landings::new())?;
        } else if self.state.live_pieces().any(|(_, piece)| identical(piece)) {
            self.report(stmt, Event::Merged);
            return Ok(());
        }
        self.state.to_mut().pieces.push(Some(Arc::new(Piece { kind, cells, fields, symbol: None, set_apart: false })));
        Ok(())
    }

    /// Fails if a solid piece other than `own` will be on one of the cells.
    fn clear_for(&self, own: Option<PieceId>, cells: &[CellId], landings: &Landings) -> Result<(), Reason> {
        for (id, piece) in
            self.state.live_pieces().filter(|(id, piece)| Some(*id) != own && !piece.is_ghost(self.model))
        {
            let theirs = landings.iter().find(|(lifted, _)| *lifted == id).map_or(&piece.cells, |(_, cells)| cells);
            if let Some(&cell) = theirs.iter().find(|cell| cells.binary_search(cell).is_ok()) {
                return Err(Reason::Taken(cell, id));
            }
        }
        Ok(())
    }

    fn piece(&self, id: PieceId) -> &Piece {
        self.state.piece(id).expect("a removed piece reads as `none`")
    }

    pub fn piece_mut(&mut self, id: PieceId) -> &mut Piece {
        Arc::make_mut(self.state.to_mut().pieces[id.index()].as_mut().expect("a removed piece reads as `none`"))
    }
}
