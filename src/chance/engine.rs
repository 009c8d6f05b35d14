//! What solvers and players need of a game, whichever machine runs it.

use super::{Context, Error, Level, Player, Random};
use crate::machine::tabulated::{Cells, Choice, Fault, Outcome, Playout, Tabulated, Until};
use crate::model::{Label, State};
use crate::passes::{Pass, Passes};
use crate::plain;
use crate::solve::Compiler;
use std::hash::Hash;
use std::sync::Arc;

/// A game, for one thread. A clone serves another.
pub trait Engine: Clone + Send {
    type State: Clone + Eq + Hash + Send + Sync + 'static;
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

    /// The board of an afterstate, if the game is tabulated.
    fn board(_after: &Self::After) -> Option<&Self::State> {
        None
    }

    /// An afterstate's codes, if the game is tabulated.
    fn afterstate(after: &Self::After) -> Option<&Cells> {
        Self::board(after).and_then(Self::cells)
    }
}

/// A level's starts, and the fastest engine that can run it.
pub struct Rules<'a> {
    pub starts: Vec<plain::Outcome>,
    pub tables: Option<Arc<Tabulated>>,
    pub compiler: Compiler<'a>,
}

/// Gives `$engine` an engine of its own for some [`Rules`], and runs `$body`, which returns a `Result<_, Error>`.
macro_rules! with_engine {
    ($rules:expr, $context:expr, $engine:pat => $body:expr) => {
        match $rules.tables.clone() {
            Some($engine) => $body,
            None => $rules.compiler.run(|code| {
                let $engine = $crate::chance::general::General::new(code, $context.budget.clone());
                $body
            }),
        }
    };
}
pub(super) use with_engine;

impl<'a> Rules<'a> {
    pub fn new(&Context { model, passes, budget, .. }: &Context<'a>) -> Result<Self, Error> {
        let starts = model.starts(budget)?;
        let tables = passes
            .run(Pass::Tabulate, || Tabulated::new(model, &starts[0].state).map_err(|it| it.to_string()))
            .ok()
            .map(Arc::new);
        Ok(Rules { starts, tables, compiler: Compiler::new(model, None, passes) })
    }

    /// A network values afterstates if the level can be tabulated, so for it that pass is always on.
    pub fn for_network(context: &Context<'a>) -> Result<Self, Error> {
        let passes = if context.passes.allows(Pass::Tabulate) { context.passes } else { Passes::default() };
        Rules::new(&Context { passes, ..*context })
    }

    pub fn for_player(context: &Context<'a>, player: &Player) -> Result<Self, Error> {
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
    pub fn new<E: Engine<State = S>>(engine: &E, starts: &[plain::Outcome]) -> Self {
        let add = |sum: &mut f64, start: &plain::Outcome| {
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

    fn board(after: &Cells) -> Option<&Cells> {
        Some(after)
    }
}
