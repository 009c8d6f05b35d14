//! Optimistic value iteration (Hartmanns and Kaminski, 2020), on one strongly connected component at a time.
//!
//! Components go in reverse topological order, so a state that is on no cycle needs just one Bellman update.

use super::components::Components;
use super::graph::Graph;
use super::{StateValue, is_tie, unbounded};
use crate::chance::{Error, Objective};
use crate::plain::add_outcome;
use crate::search::{Budget, Limit};

/// Iteration ends once the true values are shown to be within this relative error above those found.
const ERROR: f64 = 1e-12;

/// The relative error that rounding may add to one weighted sum.
const ROUNDING: f64 = 1e-14;

const UNSETTLED: u32 = u32::MAX;

pub fn solve(graph: &Graph, objective: Objective, budget: &Budget) -> Result<Vec<StateValue>, Error> {
    let mut solver = Solver {
        graph,
        budget,
        values: graph.goals.iter().map(|&is_goal| f64::from(u8::from(is_goal))).collect(),
        remoteness: vec![UNSETTLED; graph.len()],
        settled: 0,
        work: 0,
        loops: None,
    };
    let each = |component: &[u32]| {
        match *component {
            [state] => solver.values[state as usize] = solver.best(state)?.max(solver.values[state as usize]),
            _ if objective == Objective::Score && solver.scores_for_ever(component)? => return Err(unbounded()),
            _ => solver.iterate(component)?,
        }
        Ok(solver.settle(component)?)
    };
    Components::new(graph).search(graph, 0..graph.len() as u32, |_| true, each)?;
    Ok(solver
        .values
        .into_iter()
        .zip(solver.remoteness)
        .map(|(value, remoteness)| StateValue { value, remoteness })
        .collect())
}

struct Solver<'a> {
    graph: &'a Graph,
    budget: &'a Budget,
    values: Vec<f64>,
    remoteness: Vec<u32>,
    settled: u32,
    work: u32,
    loops: Option<Loops>,
}

/// Scratch memory for finding end components: sets of states in which the player can stay for ever.
struct Loops {
    components: Components,
    /// Which part each state was last put in, and how many parts there have been.
    part: Vec<u64>,
    parts: u64,
    /// Whether each move may still belong to an end component.
    usable: Vec<bool>,
}

impl Solver<'_> {
    fn tick(&mut self) -> Result<(), Limit> {
        self.work = self.work.wrapping_add(1);
        if self.work.is_multiple_of(1 << 14) { self.budget.check() } else { Ok(()) }
    }

    fn of_move(&self, made: usize) -> f64 {
        let edges = self.graph.edges(made);
        let outcomes = self.graph.targets[edges.clone()].iter().zip(&self.graph.probabilities[edges]);
        outcomes.fold(self.graph.scores[made], |sum, (&target, &probability)| {
            add_outcome(sum, probability, self.values[target as usize])
        })
    }

    fn best(&mut self, state: u32) -> Result<f64, Limit> {
        self.tick()?;
        Ok(self.graph.moves(state).map(|made| self.of_move(made)).fold(0.0, f64::max))
    }

    /// One Gauss-Seidel sweep of Bellman updates. Gives the greatest rise, relative to the new value.
    fn sweep(&mut self, component: &[u32]) -> Result<f64, Limit> {
        let mut greatest = 0f64;
        for &state in component {
            let new = self.best(state)?;
            let old = std::mem::replace(&mut self.values[state as usize], new);
            greatest = greatest.max(if new > old { (new - old) / new } else { 0.0 });
        }
        Ok(greatest)
    }

    /// Sweeps raise the values from 0 towards the true ones. Small rises alone prove nothing, so it then guesses
    /// slightly higher values and sweeps those. Once a sweep raises none of them, they are an upper bound.
    fn iterate(&mut self, component: &[u32]) -> Result<(), Limit> {
        let (mut small, mut sweeps) = (ERROR / 8.0, 0u64);
        loop {
            sweeps += 1;
            if self.sweep(component)? > small {
                continue;
            }
            let lower: Vec<f64> = component.iter().map(|&state| self.values[state as usize]).collect();
            component.iter().for_each(|&state| self.values[state as usize] *= 1.0 + ERROR / 2.0);
            let mut proved = false;
            for _ in 0..=sweeps / 8 {
                proved = proved || self.sweep(component)? <= ROUNDING;
            }
            for (&state, lower) in component.iter().zip(lower) {
                proved &= std::mem::replace(&mut self.values[state as usize], lower) <= lower * (1.0 + ERROR);
            }
            // Below this, a rise may be rounding alone.
            if proved || small < ROUNDING / 8.0 {
                return Ok(());
            }
            small /= 4.0;
        }
    }

    /// Sets `remoteness`, so that each state that can make progress has a best move that may lead to a lower number.
    fn settle(&mut self, component: &[u32]) -> Result<(), Limit> {
        let mut left = if component.len() > 1 { component.to_vec() } else { Vec::new() };
        while !left.is_empty() {
            let before = self.settled;
            for &state in &left {
                self.tick()?;
                let gets_on = |made: usize| {
                    let settled = |edge: usize| self.remoteness[self.graph.targets[edge] as usize] != UNSETTLED;
                    (self.graph.risky[made] || self.graph.edges(made).any(settled))
                        && is_tie(self.of_move(made), self.values[state as usize])
                };
                if self.graph.moves(state).any(gets_on) {
                    self.number(state);
                }
            }
            left.retain(|&state| self.remoteness[state as usize] == UNSETTLED && self.settled > before);
            // Taking them from both ends in turn is quick whichever way a long chain runs.
            left.reverse();
        }
        component.iter().for_each(|&state| self.number(state));
        Ok(())
    }

    fn number(&mut self, state: u32) {
        if self.remoteness[state as usize] == UNSETTLED {
            self.settled += 1;
            self.remoteness[state as usize] = self.settled;
        }
    }

    /// Whether the component holds an end component with a move that scores, which makes the best score unbounded.
    fn scores_for_ever(&mut self, component: &[u32]) -> Result<bool, Limit> {
        let graph = self.graph;
        let loops = self.loops.get_or_insert_with(|| Loops {
            components: Components::new(graph),
            part: vec![0; graph.len()],
            parts: 0,
            usable: graph.risky.iter().map(|risky| !risky).collect(),
        });
        let mut parts = vec![component.to_vec()];
        while let Some(part) = parts.pop() {
            loops.parts += 1;
            if part.len() > 1 << 10 || loops.parts.is_multiple_of(1 << 8) {
                self.budget.check()?;
            }
            part.iter().for_each(|&state| loops.part[state as usize] = loops.parts);
            let mut scores = false;
            for made in part.iter().flat_map(|&state| graph.moves(state)) {
                let stays = graph.edges(made).all(|edge| loops.part[graph.targets[edge] as usize] == loops.parts);
                loops.usable[made] &= stays;
                scores |= loops.usable[made] && graph.scores[made] > 0.0;
            }
            if scores {
                let mut found = Vec::new();
                let keep = |inner: &[u32]| -> Result<(), Limit> {
                    found.extend((inner.len() > 1).then(|| inner.to_vec()));
                    Ok(())
                };
                loops.components.search(graph, part.iter().copied(), |made| loops.usable[made], keep)?;
                if found.first().is_some_and(|inner| inner.len() == part.len()) {
                    return Ok(true);
                }
                parts.extend(found);
            }
        }
        Ok(false)
    }
}
