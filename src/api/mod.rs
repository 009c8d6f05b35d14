//! The one way into the crate, for Rust programs and for puzl's own front ends alike: load a [`Puzzle`], pick a
//! [`Level`], then ask it a question or play it. Results serialize to the JSON that the command prints.
//!
//! Hidden modules and methods are for the front ends alone.

#[doc(hidden)]
pub(crate) mod apply;
#[doc(hidden)]
pub(crate) mod draw;
mod error;
mod explore;
#[doc(hidden)]
pub(crate) mod export;
#[doc(hidden)]
mod film;
#[doc(hidden)]
pub(crate) mod generate;
mod graph;
pub(crate) mod hint;
mod level;
#[doc(hidden)]
pub(crate) mod paint;
#[doc(hidden)]
pub(crate) mod play;
#[doc(hidden)]
mod players;
mod position;
pub(crate) mod puzzle;
mod reach;
mod report;
pub(crate) mod rewrite;
mod session;
#[doc(hidden)]
pub(crate) mod test;
#[doc(hidden)]
mod written;

pub use crate::graph::{Edge, Node, StateGraph};
pub use crate::plain::Amount;
pub use crate::solve::Algorithm;
pub use error::{Diagnostic, Error, ErrorKind};
pub use explore::{Bottleneck, Count, Exploration, Hardest, Solvable, UnusedRule};
pub use hint::{Hint, MoveHint};
pub use level::Level;
pub use petgraph;
pub use position::{Dice, Move, Position};
pub use puzzle::Puzzle;
pub use reach::Reach;
pub use report::{Answer, Finding, Report, Solution, Status};
pub use rewrite::format;
pub use serde_json;
pub use session::Session;

/// Runs the examples of the manual's page as doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn every_type_can_go_to_another_thread() {
        fn sendable<T: Clone + Send + Sync + std::fmt::Debug>() {}
        sendable::<(Puzzle, Level, Answer, Position, Move, Dice, Error)>();
        sendable::<(Session, Report, Count, Exploration, Hint, Diagnostic)>();
    }

    #[test]
    #[expect(clippy::mutable_key_type, reason = "a position's hash does not read its level's cancel flag")]
    fn positions_merge_interchangeable_pieces() -> Result<(), Error> {
        let mut open = vec![Puzzle::example("knights")?.level(0)?.start()?];
        let mut seen: HashSet<Position> = open.iter().cloned().collect();
        while let Some(position) = open.pop() {
            let next = position.moves()?.into_iter().map(|legal| legal.outcomes()[0].1.clone());
            open.extend(next.filter(|next| seen.insert(next.clone())));
        }
        assert_eq!(seen.len(), 280);
        Ok(())
    }

    #[test]
    fn each_error_has_its_kind() -> Result<(), Error> {
        let counter = Puzzle::parse("var n: 0..1\nmove inc() { n += 1 }\ngoal n < 0")?;
        let random = Puzzle::example("2048")?.level_named("2x2")?;
        let kinds = [
            Puzzle::parse("move (").unwrap_err().kind(),
            Puzzle::parse("use \"./other.puz\"").unwrap_err().kind(),
            counter.level(1).unwrap_err().kind(),
            random.start().unwrap_err().kind(),
            random.solve().unwrap_err().kind(),
            counter.level(0)?.solve().unwrap_err().kind(),
            random.graph(10).unwrap_err().kind(),
        ];
        use ErrorKind::{Input, Limit, Rules};
        assert_eq!(kinds, [Input, Input, Input, Input, Input, Rules, Limit]);
        Ok(())
    }
}
