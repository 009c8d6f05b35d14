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

impl Value {
    /// The set of these members, in any order and with any repeats.
    pub fn set(members: impl IntoIterator<Item = Value>) -> Value {
        let mut members: Vec<Value> = members.into_iter().collect();
        members.sort_unstable();
        members.dedup();
        Value::Set(Arc::new(members))
    }

    /// A list or an array.
    pub fn list(entries: impl IntoIterator<Item = Value>) -> Value {
        Value::List(Arc::new(entries.into_iter().collect()))
    }

    /// The members of a set, list or array. `none` has none.
    #[inline]
    pub fn members(&self) -> &[Value] {
        match self {
            Value::Set(members) | Value::List(members) => members,
            _ => &[],
        }
    }

    /// How many members it has, with theirs and so on. Shared parts count each time. It stops counting past `most`.
    pub fn weight(&self, most: usize) -> usize {
        let mut total = self.members().len();
        for member in self.members() {
            match member {
                _ if total > most => break,
                Value::Set(_) | Value::List(_) => total += member.weight(most - total),
                Value::None => {}
                // Members are of one sort.
                _ => break,
            }
        }
        total
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        matches!(self, Value::None)
    }

    /// Whether it holds as a condition, where `none` is false.
    #[inline]
    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(n) = *self { Some(n) } else { None }
    }

    #[inline]
    pub fn as_cell(&self) -> Option<CellId> {
        if let Value::Cell(cell) = *self { Some(cell) } else { None }
    }

    #[inline]
    pub fn as_dir(&self) -> Option<DirId> {
        if let Value::Dir(dir) = *self { Some(dir) } else { None }
    }

    #[inline]
    pub fn as_offset(&self) -> Option<Offset> {
        if let Value::Offset(offset) = *self { Some(offset) } else { None }
    }

    #[inline]
    pub fn as_piece(&self) -> Option<PieceId> {
        if let Value::Piece(piece) = *self { Some(piece) } else { None }
    }
}

/// Declares the conversions from what a [`Value`] wraps.
macro_rules! wraps {
    ($($inner:ty => $variant:ident),*) => {$(
        impl From<$inner> for Value {
            #[inline]
            fn from(inner: $inner) -> Value {
                Value::$variant(inner)
            }
        }
    )*};
}

wraps!(bool => Bool, i64 => Int, CellId => Cell, DirId => Dir, Offset => Offset, PieceId => Piece);

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::None, Into::into)
    }
}
