//! A position, in plain values.

use super::{Board, CellId, KindId, Model, Offset, PieceId, Value};
use smallvec::SmallVec;
use std::cmp::Ordering;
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
    /// Whether the rules name it, so that no other piece can stand in for it. Its `PieceId` is then the one it has in
    /// `Model::laid_out`, in every state.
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

    /// The pieces of a kind, or of all kinds, in the language's order.
    pub fn pieces_in_order(&self, model: &Model, kind: Option<KindId>) -> Vec<PieceId> {
        let mut ids: Vec<PieceId> = self.live_pieces().filter(|(_, p)| p.is_of(kind)).map(|(id, _)| id).collect();
        ids.sort_by(|&a, &b| self.compare_pieces(model, a, b));
        ids
    }

    /// The first piece of a kind, or of any kind, that covers a cell.
    pub fn piece_at(&self, model: &Model, kind: Option<KindId>, cell: CellId) -> Option<PieceId> {
        let covering = self.live_pieces().filter(|(_, piece)| piece.is_of(kind) && piece.covers(cell));
        covering.map(|(id, _)| id).min_by(|&a, &b| self.compare_pieces(model, a, b))
    }

    /// The solid piece that covers a cell.
    #[inline]
    pub fn solid_at(&self, model: &Model, cell: CellId) -> Option<PieceId> {
        self.live_pieces().find(|(_, piece)| piece.covers(cell) && !piece.is_ghost(model)).map(|(id, _)| id)
    }

    /// The language's order: by `.cell`, then solid first, kind, fields and outline. Of ghosts that are equal in all
    /// that, those set apart come first, and then the oldest.
    pub fn compare_pieces(&self, model: &Model, a: PieceId, b: PieceId) -> Ordering {
        let rank = |id| {
            self.piece(id).map(|p| (p.cell(), p.is_ghost(model), p.kind, &p.fields, &p.cells[..], !p.set_apart, id))
        };
        rank(a).cmp(&rank(b))
    }

    /// The language's order of any two values of one sort, with pieces going by where they stand.
    pub fn compare(&self, model: &Model, a: &Value, b: &Value) -> Ordering {
        match (a, b) {
            (&Value::Piece(a), &Value::Piece(b)) => self.compare_pieces(model, a, b),
            (Value::Set(_), Value::Set(_)) | (Value::List(_), Value::List(_)) => {
                let (a, b) = (self.in_order(model, a), self.in_order(model, b));
                let mut pairs = a.members().iter().zip(b.members()).map(|(a, b)| self.compare(model, a, b));
                pairs.find(|order| order.is_ne()).unwrap_or(a.members().len().cmp(&b.members().len()))
            }
            _ => a.cmp(b),
        }
    }

    /// A collection whose members are in the language's order. A set that holds pieces becomes a list.
    pub fn in_order(&self, model: &Model, collection: &Value) -> Value {
        match collection {
            Value::Set(members) if members.len() > 1 && holds_pieces(collection) => {
                let mut members = members.to_vec();
                members.sort_by(|a, b| self.compare(model, a, b));
                Value::List(Arc::new(members))
            }
            _ => collection.clone(),
        }
    }
}

fn holds_pieces(value: &Value) -> bool {
    match value {
        Value::Piece(_) => true,
        // `none` comes first, so a set of scalars is told by its last member.
        Value::Set(members) if members.last().is_some_and(|last| last.members().is_empty()) => {
            members.last().is_some_and(holds_pieces)
        }
        _ => value.members().iter().any(holds_pieces),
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

    #[inline]
    pub fn is_ghost(&self, model: &Model) -> bool {
        model.kinds[self.kind.index()].ghost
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
