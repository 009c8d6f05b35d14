//! The name of one way to make a move.

use super::{MoveId, Value};

/// A move with its arguments and choices. Its pieces are those of the state that it is made in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub id: MoveId,
    pub args: Vec<Value>,
    pub choices: Vec<Value>,
}
