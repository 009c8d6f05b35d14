//! Depth-limited expectimax with a transposition table, and a network's values at the leaves.

use super::Network;
use crate::chance::Objective;
use crate::chance::engine::Engine;
use crate::machine::tabulated::{Choice, Fault, Outcome};
use crate::search::Budget;
use rustc_hash::FxHashMap;

/// The most values to remember during one decision.
const MOST_KNOWN: usize = 1 << 20;

/// One thread's scratch memory for the search.
pub struct Lookahead<'a, E: Engine> {
    budget: &'a Budget,
    /// Spare buffers, one of each for each ply of the search.
    choices: Vec<Vec<Choice<E::After>>>,
    outcomes: Vec<Vec<Outcome<E::State>>>,
    /// The weight indices of the afterstates that were valued last, end to end.
    pub(super) entries: Vec<u32>,
    known: FxHashMap<(E::State, u32), f32>,
}

impl<'a, E: Engine> Lookahead<'a, E> {
    pub fn new(budget: &'a Budget) -> Self {
        Lookahead {
            budget,
            choices: Vec::new(),
            outcomes: Vec::new(),
            entries: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// The index and value of each move, the best first. It also faults if the budget runs out.
    pub fn rank(
        &mut self,
        network: &Network,
        engine: &mut E,
        choices: &[Choice<E::After>],
        depth: u32,
    ) -> Result<Vec<(usize, f64)>, Fault> {
        self.known.clear();
        let mut ranked = Vec::new();
        self.rate(network, engine, choices, depth, &mut |value| ranked.push((ranked.len(), f64::from(value))))?;
        self.budget.check().map_err(|_| Fault)?;
        tiny_sort::stable::sort_by(&mut ranked, |a, b| b.1.total_cmp(&a.1));
        let most = if network.objective == Objective::Goal { 1.0 } else { f64::INFINITY };
        Ok(ranked.into_iter().map(|(i, value)| (i, value.clamp(0.0, most))).collect())
    }

    /// Gives `each` the value of each move in turn.
    pub(super) fn rate(
        &mut self,
        network: &Network,
        engine: &mut E,
        choices: &[Choice<E::After>],
        depth: u32,
        each: &mut dyn FnMut(f32),
    ) -> Result<(), Fault> {
        if depth <= 1 && engine.tables().is_some() {
            // Prefetch the weights of all afterstates before reading any, so that their cache misses overlap.
            self.entries.clear();
            choices
                .iter()
                .filter_map(|choice| E::afterstate(&choice.after))
                .for_each(|after| network.locate(after, &mut self.entries));
            for (choice, entries) in choices.iter().zip(self.entries.chunks_exact(network.projector.len())) {
                each(network.points(choice.score) + network.sum(entries));
            }
            return Ok(());
        }
        let mut outcomes = self.outcomes.pop().unwrap_or_default();
        for choice in choices {
            engine.outcomes(&choice.after, &mut outcomes)?;
            let mut total = network.points(choice.score);
            for outcome in &outcomes {
                let value = if outcome.lost { 0.0 } else { self.value(network, engine, &outcome.state, depth - 1) };
                total += outcome.probability as f32 * (network.points(outcome.score) + value);
            }
            each(total);
        }
        self.outcomes.push(outcomes);
        Ok(())
    }

    /// The value of a state. An error in the rules gives 0 and is not raised, since real play may never get there.
    fn value(&mut self, network: &Network, engine: &mut E, state: &E::State, depth: u32) -> f32 {
        if network.objective == Objective::Goal && engine.is_goal(state) == Ok(true) {
            return 1.0;
        } else if depth == 0 {
            self.entries.clear();
            network.locate(&network.encoder.view(&engine.decode(state)), &mut self.entries);
            return network.sum(&self.entries);
        } else if depth > 1 {
            if let Some(&known) = self.known.get(&(state.clone(), depth)) {
                return known;
            } else if self.budget.check().is_err() {
                return 0.0;
            }
        }
        let (mut choices, mut best) = (self.choices.pop().unwrap_or_default(), 0f32);
        let rated = engine.choices(state, &mut choices);
        if rated
            .and_then(|()| self.rate(network, engine, &choices, depth, &mut |value| best = best.max(value)))
            .is_err()
        {
            best = 0.0;
        }
        self.choices.push(choices);
        if depth > 1 && self.known.len() < MOST_KNOWN {
            self.known.insert((state.clone(), depth), best);
        }
        best
    }
}

impl Network {
    /// The reward for a score: the score itself, or 0 if the network plays for the goal.
    #[inline]
    pub(super) fn points(&self, score: u64) -> f32 {
        if self.objective == Objective::Score { score as i64 as f32 } else { 0.0 }
    }
}
