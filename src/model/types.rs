//! The finite types that authors declare, and the looser sorts that expressions have.

use super::{EnumId, KindId, Value};
use std::sync::Arc;

/// A declared type: a finite set of values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    /// Both ends included.
    Range(i64, i64),
    /// A constant set of numbers or of offsets, ascending.
    Among(Arc<Vec<Value>>),
    Enum(EnumId),
    Cell,
    Dir,
    /// A piece of one kind, or of any. Only parameters and locals have this type.
    Piece(Option<KindId>),
    /// Index type, then entry type.
    Array(Arc<Type>, Arc<Type>),
    Set(Arc<Type>),
    /// Entry type, then the greatest length.
    List(Arc<Type>, usize),
    Optional(Arc<Type>),
}

/// What an expression gives. A value of any sort may also be `none`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// Of `none` itself, and of the members of `{}` and `[]`.
    Nothing,
    Bool,
    Int,
    Enum(EnumId),
    Cell,
    Dir,
    Offset,
    Piece(Option<KindId>),
    /// Index type, then entry sort.
    Array(Arc<Type>, Arc<Sort>),
    Set(Arc<Sort>),
    List(Arc<Sort>),
}
