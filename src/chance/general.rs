//! General code as an engine. It runs any level, but knows no afterstates.

use super::Random;
use super::engine::Engine;
use crate::machine::tabulated::{Choice, Ending, Fault, Outcome, Playout, Until};
use crate::machine::{End, GeneralCode, Lister, Moves};
use crate::model::{Label, State};
use crate::search::Budget;
use smallvec::SmallVec;
use std::sync::Arc;

type Words = SmallVec<[u64; 2]>;

/// General code with one thread's scratch memory.
pub struct General {
    code: Arc<dyn GeneralCode>,
    budget: Budget,
    lister: Box<dyn Lister>,
    moves: Moves,
}

impl General {
    pub fn new(code: Arc<dyn GeneralCode>, budget: Budget) -> General {
        General { lister: code.lister(Some(&budget)), moves: Moves::default(), code, budget }
    }

    fn list(&mut self, state: &[u64], seed: Option<u64>) -> Result<(), Fault> {
        self.lister.list(state, seed, &mut self.moves).map_err(|_| Fault)
    }

    fn outcome(&self, end: usize) -> Outcome<Words> {
        let End { probability, score, lost } = self.moves.ends[end];
        Outcome { state: self.moves.state(end).into(), probability, score, lost }
    }

    fn step(&mut self, game: &mut Playout<Words>) -> Result<(), Fault> {
        self.list(&game.state, Some(game.random.below(u64::MAX)))?;
        if self.moves.ways.is_empty() {
            game.ending = Some(Ending::NoMove);
        } else {
            let way = &self.moves.ways[game.random.below(self.moves.ways.len() as u64) as usize];
            game.advance(0, self.outcome(way.ends.start));
        }
        Ok(())
    }
}

impl Clone for General {
    fn clone(&self) -> General {
        General::new(self.code.clone(), self.budget.clone())
    }
}

impl Engine for General {
    type State = Words;
    type After = SmallVec<[Outcome<Words>; 1]>;

    fn encode(&self, state: &State) -> Words {
        self.code.encode(state).into()
    }

    fn decode(&self, state: &Words) -> State {
        self.code.decode(state)
    }

    fn words<'s>(&self, state: &'s Words) -> &'s [u64] {
        state
    }

    fn state_of(&self, words: &[u64]) -> Words {
        words.into()
    }

    fn is_goal(&mut self, state: &Words) -> Result<bool, Fault> {
        self.lister.is_goal(state).map_err(|_| Fault)
    }

    fn choices(&mut self, state: &Words, out: &mut Vec<Choice<Self::After>>) -> Result<(), Fault> {
        out.clear();
        self.list(state, None)?;
        let afters = self.moves.ways.iter().map(|way| way.ends.clone().map(|end| self.outcome(end)).collect());
        out.extend((0..).zip(afters).map(|(index, after)| Choice { index, after, score: 0 }));
        Ok(())
    }

    fn outcomes(&mut self, after: &Self::After, out: &mut Vec<Outcome<Words>>) -> Result<(), Fault> {
        out.clear();
        out.extend_from_slice(after);
        Ok(())
    }

    fn sample(&mut self, after: &Self::After, random: &mut Random) -> Result<Outcome<Words>, Fault> {
        Ok(after[random.by_probability(after.iter().map(|outcome| outcome.probability))].clone())
    }

    fn label(&mut self, state: &Words, index: u32) -> Result<Label, Fault> {
        self.list(state, None)?;
        Ok(self.lister.label(index as usize))
    }

    fn play_out(&mut self, games: &mut [Playout<Words>], until: Until) {
        for game in games {
            game.arrive(|state| self.is_goal(state), until);
            while game.ending.is_none() {
                if self.step(game).is_err() {
                    game.ending = Some(Ending::Fault);
                }
                game.arrive(|state| self.is_goal(state), until);
            }
        }
    }

    fn move_cost(&self) -> u64 {
        500 + 1000 * self.code.words() as u64
    }
}
