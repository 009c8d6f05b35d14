//! When two positions are the same state: interchangeable pieces may have swapped places.

use super::{CellId, KindId, Piece, PieceId, State, Value};
use smallvec::SmallVec;
use std::sync::Arc;

/// Equal for two positions exactly when they are the same state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    vars: Vec<Value>,
    pieces: Vec<OwnedLikeness>,
}

/// All that the rules can tell of a piece: its cells, kind and fields, and its id if it is set apart.
pub type Likeness<'a> = (&'a [CellId], KindId, &'a [Value], Option<usize>);
type OwnedLikeness = (SmallVec<[CellId; 4]>, KindId, Vec<Value>, Option<usize>);

pub fn likeness(id: usize, piece: &Piece) -> Likeness<'_> {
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

/// For each piece of a position, the piece that stands as it does in another position of the same state.
pub fn twins(of: &State, within: &State) -> Vec<PieceId> {
    let in_order = |state: &State| {
        let mut pieces: Vec<_> = state.live_pieces().collect();
        tiny_sort::stable::sort_by_key(&mut pieces, |&(id, piece)| likeness(id.index(), piece));
        pieces.into_iter().map(|(id, _)| id).collect::<Vec<_>>()
    };
    let mut twins = vec![PieceId(0); of.pieces.len()];
    in_order(of).into_iter().zip(in_order(within)).for_each(|(piece, twin)| twins[piece.index()] = twin);
    twins
}
