//! A position, in plain values.

use super::{CellId, KindId, Value};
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
    /// Whether the rules name it, so that no other piece can stand in for it. Its `PieceId` is then the one it has in
    /// `Model::laid_out`, in every state.
    pub set_apart: bool,
}
