//! When two positions are the same state: interchangeable pieces may have swapped places.

use crate::model::{CellId, KindId, Piece, State, Value};
use smallvec::SmallVec;
use std::sync::Arc;

/// Equal for two positions exactly when they are the same state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    vars: Vec<Value>,
    pieces: Vec<OwnedLikeness>,
}

/// All that the rules can tell of a piece: its cells, kind and fields, and its id if it is set apart.
pub(super) type Likeness<'a> = (&'a [CellId], KindId, &'a [Value], Option<usize>);
type OwnedLikeness = (SmallVec<[CellId; 4]>, KindId, Vec<Value>, Option<usize>);

pub(super) fn likeness(id: usize, piece: &Piece) -> Likeness<'_> {
    (&piece.cells, piece.kind, &piece.fields, piece.set_apart.then_some(id))
}

/// The state that a position stands for.
pub fn key(state: &State) -> Key {
    let own = |(cells, kind, fields, id): Likeness| (cells.into(), kind, fields.to_vec(), id);
    let mut pieces: Vec<OwnedLikeness> =
        state.live_pieces().map(|(id, piece)| own(likeness(id.index(), piece))).collect();
    pieces.sort_unstable();
    Key { vars: state.vars.clone(), pieces }
}

/// Whether `key(a) == key(b)`. It looks only at the pieces that the two do not share.
pub fn same_state(a: &State, b: &State) -> bool {
    a.vars == b.vars && unshared(a, b) == unshared(b, a)
}

fn unshared<'a>(state: &'a State, other: &State) -> SmallVec<[Likeness<'a>; 4]> {
    let mut found = SmallVec::<[Likeness; 4]>::new();
    for (id, piece) in state.pieces.iter().enumerate() {
        let Some(piece) = piece else { continue };
        if !matches!(other.pieces.get(id), Some(Some(twin)) if Arc::ptr_eq(piece, twin)) {
            found.push(likeness(id, piece));
        }
    }
    found.sort_unstable();
    found
}
