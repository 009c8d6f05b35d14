//! Boards, values, positions and moves as plain data, which belongs to no one language.

mod amount;
mod automorphisms;
mod board;
mod key;
mod moves;
mod state;
mod value;

pub use amount::*;
pub use automorphisms::{Automorphism, extend_group};
pub use board::*;
pub use key::*;
pub use moves::*;
pub use state::*;
pub use value::*;

/// Declares `u32` newtypes that index the lists of a larger structure.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in the list that this indexes.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use ids;

ids! {
    /// Indexes [`Board::cells`]: reading order, or a graph's declared order. Walls have none.
    CellId,
    /// Indexes the board's directions, clockwise from the first that the language lists.
    DirId,
    /// Indexes a level's enums.
    EnumId,
    /// Indexes a level's kinds of piece.
    KindId,
    /// Indexes [`State::vars`].
    VarId,
    /// Indexes a level's moves.
    MoveId,
    /// Indexes a level's metrics.
    MetricId,
    /// Indexes [`State::pieces`]: a physical piece, wherever it moves.
    PieceId,
}
