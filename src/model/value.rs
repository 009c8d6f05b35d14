//! Plain values.

use super::{CellId, DirId, EnumId, PieceId};
use std::sync::Arc;

/// Any value of the language. The derived order is the language's, except between pieces, which go by where they stand.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Enum(EnumId, u32),
    Cell(CellId),
    Dir(DirId),
    Offset(Offset),
    Piece(PieceId),
    /// Ascending and without repeats.
    Set(Arc<Vec<Value>>),
    /// A list, or an array with its entries in the order of its index type.
    List(Arc<Vec<Value>>),
}

/// A leap across the board, ordered like cells: by row, then column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Offset {
    pub y: i32,
    pub x: i32,
}
