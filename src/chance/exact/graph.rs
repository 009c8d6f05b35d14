//! Builds a game's Markov decision process (MDP) breadth first: every reachable state, its moves and their outcomes.

use super::size::{self, Sampled};
use crate::chance::engine::Engine;
use crate::chance::{Context, Error, Objective};
use crate::graph::Explorer;
use crate::machine::tabulated::{Fault, Outcome};
use crate::machine::{End, Moves};
use crate::plain::at_least_tiny;
use crate::search::{Break, Limit, StateIndex};
use std::ops::Range;

/// States, their moves, and an edge for each outcome of a move. There are no self-loops: such an outcome only delays
/// the others, so it is left out and their probabilities are scaled up.
#[derive(Default)]
pub struct Graph {
    /// Where each state's moves end, and each move's edges.
    move_ends: Vec<u32>,
    edge_ends: Vec<u32>,
    /// Whether each state is a goal, if the objective is the goal. A goal then has no moves.
    pub goals: Vec<bool>,
    /// The expected score of each move, if the objective is the score.
    pub scores: Vec<f64>,
    /// In a level with no chance, the same as whole numbers.
    pub points: Vec<u64>,
    /// Whether each move may lose the game.
    pub risky: Vec<bool>,
    pub targets: Vec<u32>,
    pub probabilities: Vec<f64>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.move_ends.len()
    }

    pub fn moves(&self, state: u32) -> Range<usize> {
        span(&self.move_ends, state as usize)
    }

    pub fn edges(&self, made: usize) -> Range<usize> {
        span(&self.edge_ends, made)
    }

    /// About how much memory it takes, including what solving it will need.
    fn bytes(&self) -> u64 {
        (self.len() * 60 + self.scores.len() * 14 + self.points.len() * 16 + self.targets.len() * 12) as u64
    }

    /// Adds a move of the state `from`, given its outcomes and the number of each that is not lost.
    fn push(&mut self, from: u32, objective: Objective, outcomes: &[(Option<u32>, End)]) {
        let (first, mut leaving, mut expected) = (self.targets.len(), 0.0, 0.0);
        for &(target, End { probability, score, .. }) in outcomes {
            let probability = at_least_tiny(probability);
            expected += if objective == Objective::Score { probability * score as f64 } else { 0.0 };
            if target != Some(from) {
                leaving += probability;
                self.targets.extend(target);
                self.probabilities.extend(target.map(|_| probability));
            }
        }
        self.probabilities[first..].iter_mut().for_each(|probability| *probability /= leaving);
        self.scores.push(if leaving > 0.0 { expected / leaving } else { 0.0 });
        self.risky.push(outcomes.iter().any(|outcome| outcome.1.lost));
        self.edge_ends.push(self.targets.len() as u32);
    }
}

fn span(ends: &[u32], i: usize) -> Range<usize> {
    i.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[i] as usize
}

/// A reachable space.
pub struct Explored {
    pub index: StateIndex,
    /// Empty if there is no objective.
    pub graph: Graph,
    pub depths: Vec<u64>,
}

/// The budget is checked after this many states and edges.
const BETWEEN_CHECKS: usize = 1 << 12;

/// Explores from the roots. With no objective it only counts.
pub fn explore<E: Engine>(
    context: &Context,
    objective: Option<Objective>,
    engine: &mut E,
    roots: &[E::State],
) -> Result<Explored, Error> {
    let (budget, mut explorer) = (context.budget, Explorer::new(engine.words(&roots[0]).len()));
    for root in roots {
        explorer.insert(engine.words(root), None)?;
    }
    let (mut graph, mut depths, mut choices, mut outcomes) = (Graph::default(), Vec::new(), Vec::new(), Vec::new());
    let (mut depth_end, mut unchecked, mut sampled) = (0, 0, false);
    for id in 0u32.. {
        if id as usize == depth_end {
            if depth_end == explorer.index.len() {
                break;
            }
            depths.push((explorer.index.len() - depth_end) as u64);
            depth_end = explorer.index.len();
        }
        let mut is_goal = false;
        let mut list = |words: &[u64], moves: &mut Moves| {
            let state = engine.state_of(words);
            is_goal = objective == Some(Objective::Goal) && engine.is_goal(&state)?;
            choices.clear();
            moves.clear();
            if !is_goal {
                engine.choices(&state, &mut choices)?;
            }
            for choice in &choices {
                engine.outcomes(&choice.after, &mut outcomes)?;
                moves.push(1, None);
                for &Outcome { ref state, probability, score, lost } in &outcomes {
                    moves.push_end(
                        engine.words(state),
                        End { probability, score: choice.score.saturating_add(score), lost },
                    );
                }
            }
            Ok(())
        };
        if let Err(broken) = explorer.expand(id, |words, moves| list(words, moves).map_err(|Fault| Break::Fault(0))) {
            return Err(context.explain_path(engine, &broken.state()?));
        }
        if let Some(objective) = objective {
            let has_points = objective == Objective::Score && !context.model.has_chance;
            explorer.edges.each(|_, _, ends| {
                graph.push(id, objective, ends);
                graph.points.extend(has_points.then(|| ends[0].1.score));
            });
            graph.goals.push(is_goal);
            graph.move_ends.push(graph.scores.len() as u32);
        }
        if graph.targets.len().max(graph.scores.len()) > u32::MAX as usize {
            return Err(Limit::Memory.into());
        }
        let index = &explorer.index;
        budget.check_expansions(index.len() as u64)?;
        unchecked += 16 + explorer.edges.moves.ends.len();
        if unchecked >= BETWEEN_CHECKS {
            unchecked = 0;
            budget.check().and(budget.check_memory(explorer.bytes() + graph.bytes()))?;
            budget.progress.set(index.len() as u64, depths.len() as u64 - 1);
            if index.len() > size::WORTH_SAMPLING && !std::mem::replace(&mut sampled, true) {
                // Only expanded states have edges so far, so the graph's bytes are averaged over those.
                let each = 4 + index.bytes() / index.len() as u64 + graph.bytes() / u64::from(id + 1) / 2;
                let to_goal = objective == Some(Objective::Goal);
                size::check(budget, each, engine, roots, Sampled { to_goal, layer: None })?;
            }
        }
    }
    Ok(Explored { index: explorer.index, graph, depths })
}
