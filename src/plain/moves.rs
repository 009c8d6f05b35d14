//! One way to make a move: its name, and what may come of it.

use super::{MoveId, State, Value};
use smallvec::SmallVec;

/// A move with its arguments and choices. Its pieces are those of the state that it is made in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub id: MoveId,
    pub args: Vec<Value>,
    pub choices: Vec<Value>,
}

/// One legal way to make a move, and what may come of it.
#[derive(Clone, Debug)]
pub struct Transition {
    pub label: Label,
    /// Exactly one, unless a `random` ran. No two are equal in state, score and `lost`.
    pub outcomes: SmallVec<[Outcome; 1]>,
    /// The state and the score so far at the first `random`, if one ran.
    pub afterstate: Option<(State, u64)>,
}

/// Where a move or the start ends.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub state: State,
    pub probability: f64,
    /// What the whole move scored.
    pub score: u64,
    /// Whether `lose` holds here, after a `random`.
    pub lost: bool,
}
