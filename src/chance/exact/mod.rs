//! Solves a game of chance exactly, as a Markov decision process: the optimal value of every reachable state.

mod components;
mod graph;
mod layers;
mod longest;
mod size;
mod successors;
mod values;

#[cfg(test)]
mod tests;

use super::engine::{Engine, Rules, with_engine};
use super::{Amount, Context, Error, MISMATCH, Objective};
use crate::level::{Line, Replay};
use crate::machine::tabulated::{Choice, Fault};
use crate::plain::Outcome;
use crate::plain::add_outcome;
use crate::search::StateIndex;
use layers::{Layers, Setback};
use longest::Best;
use std::cmp::Reverse;

/// The best that any player can do from the start.
#[derive(Clone, Debug)]
pub struct Exact {
    pub value: Amount,
    /// For the score of a level with no chance, the fewest moves that earn it, as replayed on the reference.
    pub line: Option<Line>,
    /// How many states were stored, and whether mirror images counted once.
    pub states: u64,
    pub merges_images: bool,
}

/// The states where it is the player's turn, lost games left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub states: u64,
    /// How many are first reached after each number of moves.
    pub depths: Vec<u64>,
}

/// The best probability of reaching the goal, or the best expected score.
pub fn value(context: &Context, objective: Objective) -> Result<Exact, Error> {
    let mut rules = Rules::new(context)?;
    with_engine!(rules, context, mut engine => value_on(context, objective, &mut engine, &rules.starts))
}

/// Counts the reachable states, including those beyond a goal.
pub fn count(context: &Context) -> Result<Count, Error> {
    let mut rules = Rules::new(context)?;
    with_engine!(rules, context, mut engine => count_on(context, &mut engine, &rules.starts))
}

fn value_on<E: Engine>(
    context: &Context,
    objective: Objective,
    engine: &mut E,
    starts: &[Outcome],
) -> Result<Exact, Error> {
    let roots: Vec<E::State> = starts.iter().map(|start| engine.encode(&start.state)).collect();
    let oracle = Oracle::solve(context, objective, engine, &roots, Keep::Roots)?;
    let (states, merges_images) = (oracle.states, matches!(&oracle.known, Known::Layers(it) if it.merges_images));
    if let Some(best) = oracle.best(engine, &roots[0]) {
        let path = oracle.path(engine, &roots[0]).ok_or(MISMATCH)?;
        let path: Vec<_> = path.iter().map(|state| engine.words(state).to_vec()).collect();
        let Replay { line, score: earned, .. } = context.replay(engine, &path)?;
        let line = Some((earned == best.score).then_some(line).ok_or(MISMATCH)?);
        let value = Amount::Whole(starts[0].score.checked_add(earned).ok_or_else(too_high)?);
        return Ok(Exact { value, line, states, merges_images });
    }
    let mut value = 0.0;
    for (start, root) in starts.iter().zip(&roots) {
        let score = if objective == Objective::Score { start.score as f64 } else { 0.0 };
        value = add_outcome(value, start.probability, score + oracle.worth(engine, root).ok_or(MISMATCH)?.value);
    }
    let value = Amount::Real(if objective == Objective::Goal { value.min(1.0) } else { value });
    Ok(Exact { value, line: None, states, merges_images })
}

fn count_on<E: Engine>(context: &Context, engine: &mut E, starts: &[Outcome]) -> Result<Count, Error> {
    let roots: Vec<E::State> = starts.iter().map(|start| engine.encode(&start.state)).collect();
    let depths = match Layers::new(context, None, engine, &roots).and_then(|layers| layers.count()) {
        Ok(depths) => depths,
        Err(Setback::Stop(stop)) => return Err(stop),
        Err(Setback::Unfit) => graph::explore(context, None, engine, &roots)?.depths,
    };
    Ok(Count { states: depths.iter().sum(), depths })
}

/// Which states an [`Oracle`] must know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Roots,
    All,
}

/// The values of the states that can be reached from some roots.
pub struct Oracle {
    objective: Objective,
    states: u64,
    known: Known,
}

enum Known {
    Graph(StateIndex, Vec<StateValue>),
    Layers(Box<layers::Values>),
    /// The scores of a level with no chance.
    Certain(StateIndex, Vec<Best>),
}

/// What a state or a move is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StateValue {
    pub value: f64,
    /// Breaks ties between best moves. Where play can cycle, a move may keep the value and yet make no progress. Of the
    /// moves that keep the value, the one with the least remoteness does make progress.
    pub remoteness: u32,
}

/// Values within this relative distance count as equal. It is above the error of value iteration.
const TIE: f64 = 1e-10;

impl Oracle {
    pub fn solve<E: Engine>(
        context: &Context,
        objective: Objective,
        engine: &mut E,
        roots: &[E::State],
        keep: Keep,
    ) -> Result<Oracle, Error> {
        match Oracle::by_layers(context, objective, engine, roots, keep)? {
            Some(oracle) => Ok(oracle),
            None => Oracle::by_graph(context, objective, engine, roots),
        }
    }

    /// Solves a game that has layers, at 8 bytes a state.
    pub fn by_layers<E: Engine>(
        context: &Context,
        objective: Objective,
        engine: &mut E,
        roots: &[E::State],
        keep: Keep,
    ) -> Result<Option<Oracle>, Error> {
        if !context.model.has_chance {
            return Ok(None);
        }
        match Layers::new(context, Some(objective), engine, roots).and_then(|layers| layers.solve(keep)) {
            Ok(values) => Ok(Some(Oracle { objective, states: values.states, known: Known::Layers(Box::new(values)) })),
            Err(Setback::Stop(stop)) => Err(stop),
            Err(Setback::Unfit) => Ok(None),
        }
    }

    /// Solves any game, keeping every edge.
    pub fn by_graph<E: Engine>(
        context: &Context,
        objective: Objective,
        engine: &mut E,
        roots: &[E::State],
    ) -> Result<Oracle, Error> {
        let explored = graph::explore(context, Some(objective), engine, roots)?;
        let known = if objective == Objective::Score && !context.model.has_chance {
            Known::Certain(explored.index, longest::solve(&explored.graph, context.budget)?)
        } else {
            Known::Graph(explored.index, values::solve(&explored.graph, objective, context.budget)?)
        };
        Ok(Oracle { objective, states: explored.graph.len() as u64, known })
    }

    pub fn knows<E: Engine>(&self, engine: &E, state: &E::State) -> bool {
        self.worth(engine, state).is_some() || self.best(engine, state).is_some()
    }

    /// What a state of a game of chance is worth.
    pub fn value<E: Engine>(&self, engine: &E, state: &E::State) -> Option<f64> {
        self.worth(engine, state).map(|it| if self.objective == Objective::Goal { it.value.min(1.0) } else { it.value })
    }

    fn worth<E: Engine>(&self, engine: &E, state: &E::State) -> Option<StateValue> {
        match &self.known {
            Known::Graph(index, worths) => Some(worths[index.find(engine.words(state))? as usize]),
            Known::Layers(values) => Some(StateValue { value: values.of(E::cells(state)?)?, remoteness: 0 }),
            Known::Certain(..) => None,
        }
    }

    fn best<E: Engine>(&self, engine: &E, state: &E::State) -> Option<Best> {
        let Known::Certain(index, best) = &self.known else { return None };
        Some(best[index.find(engine.words(state))? as usize])
    }

    /// In a level with no chance: the best result of play that begins with this move, and the state after the move.
    fn best_by<E: Engine>(&self, engine: &mut E, choice: &Choice<E::After>) -> Result<Option<(Best, E::State)>, Fault> {
        let mut outcomes = Vec::new();
        engine.outcomes(&choice.after, &mut outcomes)?;
        Ok(outcomes.pop().and_then(|outcome| {
            let rest = self.best(engine, &outcome.state)?;
            let score = choice.score.saturating_add(outcome.score).saturating_add(rest.score);
            Some((Best { score, moves: Reverse(rest.moves.0 + 1) }, outcome.state))
        }))
    }

    /// The index and value of each move, a best one first. `None` if the value of some outcome is not known.
    pub fn rank<E: Engine>(
        &self,
        engine: &mut E,
        choices: &[Choice<E::After>],
    ) -> Result<Option<Vec<(usize, Amount)>>, Fault> {
        if let Known::Certain(..) = self.known {
            let mut ranked = Vec::new();
            for (i, choice) in choices.iter().enumerate() {
                let Some((best, _)) = self.best_by(engine, choice)? else { return Ok(None) };
                ranked.push((i, best));
            }
            tiny_sort::stable::sort_by_key(&mut ranked, |&(_, best)| Reverse(best));
            return Ok(Some(ranked.into_iter().map(|(i, best)| (i, Amount::Whole(best.score))).collect()));
        }
        let points = |score: u64| if self.objective == Objective::Score { score as f64 } else { 0.0 };
        let (mut ranked, mut outcomes) = (Vec::new(), Vec::new());
        for (i, choice) in choices.iter().enumerate() {
            engine.outcomes(&choice.after, &mut outcomes)?;
            let mut total = StateValue { value: points(choice.score), remoteness: u32::MAX };
            for outcome in &outcomes {
                let known = if outcome.lost { Some(StateValue::default()) } else { self.worth(engine, &outcome.state) };
                let Some(worth) = known else { return Ok(None) };
                total.value = add_outcome(total.value, outcome.probability, points(outcome.score) + worth.value);
                total.remoteness = total.remoteness.min(worth.remoteness);
            }
            ranked.push((i, total));
        }
        tiny_sort::stable::sort_by(&mut ranked, |a, b| b.1.value.total_cmp(&a.1.value));
        let ties = ranked.iter().take_while(|other| is_tie(other.1.value, ranked[0].1.value)).count();
        tiny_sort::stable::sort_by_key(&mut ranked[..ties], |(_, worth)| worth.remoteness);
        Ok(Some(ranked.into_iter().map(|(i, worth)| (i, Amount::Real(worth.value))).collect()))
    }

    /// The states of a shortest way to the best score, in a level with no chance.
    fn path<E: Engine>(&self, engine: &mut E, root: &E::State) -> Option<Vec<E::State>> {
        let (mut path, mut choices) = (vec![root.clone()], Vec::new());
        while let best @ Best { score: 1.., .. } = self.best(engine, path.last()?)? {
            engine.choices(path.last()?, &mut choices).ok()?;
            let mut transitions = choices.iter().filter_map(|choice| self.best_by(engine, choice).ok()?);
            path.push(transitions.find(|(by, _)| *by == best)?.1);
        }
        Some(path)
    }
}

/// Whether a value is as good as the best. Whole numbers come from sums with no rounding, so they must be equal.
fn is_tie(value: f64, best: f64) -> bool {
    value >= best || value >= best * (1.0 - TIE) && best - value < 0.5
}

fn unbounded() -> Error {
    Error::in_rules("the best score has no bound: play can go round for ever and score each time")
}

fn too_high() -> Error {
    Error::in_rules("the best score does not fit in 64 bits")
}
