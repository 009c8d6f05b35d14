//! What solvers and players need of a game, whichever machine runs it.

use super::general::General;
use super::{Context, Player, Random, Stop};
use crate::machine::tabulated::{Cells, Choice, Fault, Outcome, Playout, Tabulated, Until};
use crate::model::{Label, State};
use crate::passes::{Pass, Passes};
use crate::reference;
use std::hash::Hash;
use std::sync::Arc;

/// A game, for one thread. A clone serves another.
pub trait Engine: Clone + Send {
    type State: Clone + Eq + Hash + Send + Sync;
    /// Stands for a move that has been made, until chance has answered it.
    type After;

    fn encode(&self, state: &State) -> Self::State;
    fn decode(&self, state: &Self::State) -> State;
    /// The state as words, always as many.
    fn words<'s>(&self, state: &'s Self::State) -> &'s [u64];
    fn state_of(&self, words: &[u64]) -> Self::State;

    fn is_goal(&mut self, state: &Self::State) -> Result<bool, Fault>;
    /// Replaces `out` with the legal moves.
    fn choices(&mut self, state: &Self::State, out: &mut Vec<Choice<Self::After>>) -> Result<(), Fault>;
    /// Replaces `out` with what may follow a move.
    fn outcomes(&mut self, after: &Self::After, out: &mut Vec<Outcome<Self::State>>) -> Result<(), Fault>;
    fn sample(&mut self, after: &Self::After, random: &mut Random) -> Result<Outcome<Self::State>, Fault>;
    /// The move with this [`Choice::index`], for `decode(state)`.
    fn label(&mut self, state: &Self::State, index: u32) -> Result<Label, Fault>;
    /// Plays each game to its end, with moves drawn evenly from the legal ones.
    fn play_out(&mut self, games: &mut [Playout<Self::State>], until: Until);
    /// Roughly the nanoseconds that a move of `play_out` takes. It is the same on every machine, since it sets budgets.
    fn move_cost(&self) -> u64;

    fn tables(&self) -> Option<&Arc<Tabulated>> {
        None
    }

    /// A state's codes, if the game is tabulated.
    fn cells(_state: &Self::State) -> Option<&Cells> {
        None
    }

    /// An afterstate's codes, if the game is tabulated.
    fn afterstate(_after: &Self::After) -> Option<&Cells> {
        None
    }
}

/// A level's starts, and the fastest engine that can run it.
pub struct Rules {
    pub starts: Vec<reference::Outcome>,
    pub machine: Machine,
}

/// One of the engines.
pub enum Machine {
    Tables(Arc<Tabulated>),
    General(General),
}

/// Gives `$engine` an engine of its own for some [`Rules`], and runs `$body`, which returns a `Result<_, Stop>`. It runs
/// again if general code turns out to need wider states.
macro_rules! with_engine {
    ($rules:expr, $engine:pat => $body:expr) => {
        loop {
            match &$rules.machine {
                $crate::chance::engine::Machine::Tables(tables) => {
                    let $engine = tables.clone();
                    break $body;
                }
                $crate::chance::engine::Machine::General(general) => {
                    let $engine = general.clone();
                    let result = $body;
                    match general.widened().filter(|_| result.is_err()) {
                        Some(wider) => $rules.machine = $crate::chance::engine::Machine::General(wider),
                        None => break result,
                    }
                }
            }
        }
    };
}
pub(super) use with_engine;

impl Rules {
    pub fn new(context: &Context) -> Result<Rules, Stop> {
        let starts = context.refer(&context.model.laid_out, |reference| reference.starts())?;
        let tables = context.passes.allows(Pass::Tabulate).then(|| Tabulated::new(context.model, &starts[0].state));
        let machine = match tables {
            Some(Ok(tables)) => Machine::Tables(Arc::new(tables)),
            _ => Machine::General(General::new(context)),
        };
        Ok(Rules { starts, machine })
    }

    /// A network values afterstates if the level can be tabulated, so for it that pass is always on.
    pub fn for_network(context: &Context) -> Result<Rules, Stop> {
        let passes = if context.passes.allows(Pass::Tabulate) { context.passes } else { Passes::default() };
        Rules::new(&Context { passes, ..*context })
    }

    pub fn for_player(context: &Context, player: &Player) -> Result<Rules, Stop> {
        if matches!(player, Player::Learned { .. }) { Rules::for_network(context) } else { Rules::new(context) }
    }
}

/// Draws where games begin.
pub struct Starts<S> {
    /// Each with its score.
    states: Vec<(S, u64)>,
    /// The probability of each and all before it.
    sums: Vec<f64>,
}

impl<S: Clone> Starts<S> {
    pub fn new<E: Engine<State = S>>(engine: &E, starts: &[reference::Outcome]) -> Self {
        let add = |sum: &mut f64, start: &reference::Outcome| {
            *sum += start.probability;
            Some(*sum)
        };
        Starts {
            states: starts.iter().map(|start| (engine.encode(&start.state), start.score)).collect(),
            sums: starts[..starts.len() - 1].iter().scan(0.0, add).collect(),
        }
    }

    pub fn game(&self, mut random: Random) -> Playout<S> {
        let fraction = random.fraction();
        let (state, score) = self.states[self.sums.partition_point(|&sum| sum <= fraction)].clone();
        Playout { score, ..Playout::new(state, random) }
    }
}

impl Engine for Arc<Tabulated> {
    type State = Cells;
    type After = Cells;

    fn encode(&self, state: &State) -> Cells {
        Tabulated::encode(self, state)
    }

    fn decode(&self, state: &Cells) -> State {
        Tabulated::decode(self, state)
    }

    fn words<'s>(&self, state: &'s Cells) -> &'s [u64] {
        bytemuck::cast_slice(&state.0[..self.slots().len().next_multiple_of(8)])
    }

    fn state_of(&self, words: &[u64]) -> Cells {
        let mut cells = Cells::ZERO;
        cells.0[..size_of_val(words)].copy_from_slice(bytemuck::cast_slice(words));
        cells
    }

    #[inline]
    fn is_goal(&mut self, state: &Cells) -> Result<bool, Fault> {
        Tabulated::is_goal(self, state)
    }

    #[inline]
    fn choices(&mut self, state: &Cells, out: &mut Vec<Choice<Cells>>) -> Result<(), Fault> {
        out.clear();
        Tabulated::choices(self, state, out)
    }

    #[inline]
    fn outcomes(&mut self, after: &Cells, out: &mut Vec<Outcome<Cells>>) -> Result<(), Fault> {
        out.clear();
        Tabulated::outcomes(self, after, out)
    }

    #[inline]
    fn sample(&mut self, after: &Cells, random: &mut Random) -> Result<Outcome<Cells>, Fault> {
        Tabulated::sample(self, after, random)
    }

    fn label(&mut self, _state: &Cells, index: u32) -> Result<Label, Fault> {
        Ok(Tabulated::label(self, index).clone())
    }

    fn play_out(&mut self, games: &mut [Playout<Cells>], until: Until) {
        Tabulated::play_out(self, games, until);
    }

    fn move_cost(&self) -> u64 {
        match (self.is_all_lookups(), self.slots().len()) {
            (true, ..=16) => 30,
            (true, slots) => 4 * slots as u64,
            (false, slots) => 100 * slots as u64,
        }
    }

    fn tables(&self) -> Option<&Arc<Tabulated>> {
        Some(self)
    }

    fn cells(state: &Cells) -> Option<&Cells> {
        Some(state)
    }

    fn afterstate(after: &Cells) -> Option<&Cells> {
        Some(after)
    }
}
