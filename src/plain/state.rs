//! A position, in plain values.

use super::{Board, CellId, KindId, Offset, PieceId, Value};
use smallvec::SmallVec;
use std::sync::Arc;

/// A position. `==` tells physical pieces apart; the states of a puzzle merge interchangeable ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    /// Every var and layer, the static ones too.
    pub vars: Vec<Value>,
    /// A piece keeps its place here for life; a removed one leaves `None`.
    pub pieces: Vec<Option<Arc<Piece>>>,
}

/// A piece on the board.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub kind: KindId,
    /// Ascending, so the first is its `.cell`.
    pub cells: SmallVec<[CellId; 4]>,
    pub fields: Vec<Value>,
    /// The symbol it was drawn with.
    pub symbol: Option<Arc<str>>,
    /// Whether the rules name it, so that no other piece can stand in for it. Its `PieceId` is then the one it has as
    /// laid out, in every state.
    pub set_apart: bool,
}

impl State {
    /// A piece, unless it has been removed.
    #[inline]
    pub fn piece(&self, id: PieceId) -> Option<&Piece> {
        self.pieces.get(id.index())?.as_deref()
    }

    /// The pieces on the board, by id.
    #[inline]
    pub fn live_pieces(&self) -> impl Iterator<Item = (PieceId, &Piece)> {
        self.pieces.iter().enumerate().filter_map(|(i, piece)| Some((PieceId(i as u32), piece.as_deref()?)))
    }
}

impl Piece {
    /// The leftmost cell of its top row.
    #[inline]
    pub fn cell(&self) -> CellId {
        self.cells[0]
    }

    #[inline]
    pub fn covers(&self, cell: CellId) -> bool {
        self.cells.contains(&cell)
    }

    /// Whether it is of this kind. `None` is any kind.
    #[inline]
    pub fn is_of(&self, kind: Option<KindId>) -> bool {
        kind.is_none_or(|kind| kind == self.kind)
    }

    /// The number of columns from its leftmost cell to its rightmost.
    pub fn width(&self, board: &Board) -> i64 {
        self.extent(|cell| board.position(cell).x)
    }

    /// The number of rows from its top cell to its bottom one.
    pub fn height(&self, board: &Board) -> i64 {
        self.extent(|cell| board.position(cell).y)
    }

    fn extent(&self, coordinate: impl Fn(CellId) -> i32) -> i64 {
        let all = || self.cells.iter().map(|&cell| i64::from(coordinate(cell)));
        all().max().unwrap_or(0) - all().min().unwrap_or(0) + 1
    }

    /// Each cell's offset from `.cell`.
    pub fn outline(&self, board: &Board) -> Vec<Offset> {
        let anchor = board.position(self.cell());
        let offset = |at: Offset| Offset { x: at.x - anchor.x, y: at.y - anchor.y };
        self.cells.iter().map(|&cell| offset(board.position(cell))).collect()
    }
}
