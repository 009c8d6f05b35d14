//! Follows an engine's states on the reference, to name their moves or to word a fault.

use super::engine::Engine;
use super::{Context, Error, Level};
use crate::level::Replay;
use crate::puz::Symbols;

impl<'a> Context<'a> {
    /// Follows some packed states of an engine, by the move that scores most between each two.
    pub(super) fn replay<E: Engine>(&self, engine: &E, path: &[Vec<u64>]) -> Result<Replay<'a>, Error> {
        let encode = |state: &_| engine.words(&engine.encode(state)).to_vec();
        // Pieces keep their names only if the line begins at one of the reference's own starts.
        let start = self.model.starts(self.budget)?.into_iter().map(|it| it.state).find(|it| encode(it) == path[0]);
        let start = start.unwrap_or_else(|| engine.decode(&engine.state_of(&path[0])));
        let symbols = Symbols::new(self.model);
        let origin = match symbols.rows(&start).join("/") {
            rows if rows.is_empty() => None,
            rows if rows == symbols.picture(&start).rows.join("/") => {
                Some(format!("the position is --board \"{rows}\""))
            }
            rows => Some(format!("the position is {rows}")),
        };
        let mut replay = Replay::new(self.model, None, start);
        replay.origin = origin;
        replay.follow(&path[1..], &encode).map(|()| replay)
    }

    /// Why an engine faulted on the last of these states.
    pub(super) fn explain_path<E: Engine>(&self, engine: &E, path: &[Vec<u64>]) -> Error {
        let replay = self.budget.check().map_err(Error::Limit).and_then(|()| self.replay(engine, path));
        replay.map_or_else(|error| error, |mut replay| replay.fault())
    }

    pub(super) fn explain<E: Engine>(&self, engine: &E, state: &E::State) -> Error {
        self.explain_path(engine, &[engine.words(state).to_vec()])
    }
}
