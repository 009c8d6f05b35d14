//! The public face of the crate: load a puzzle, pick a level, then solve it or walk through it.

mod error;
pub(crate) mod files;
mod level;
mod position;
mod puzzle;

pub use crate::graph::{Edge, Node, StateGraph};
pub use error::{Error, ErrorKind};
pub use level::{Answer, Level, Solution};
pub use petgraph;
pub use position::{Dice, Move, Position};
pub use puzzle::Puzzle;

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
