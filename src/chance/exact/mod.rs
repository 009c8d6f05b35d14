//! Exact values over every reachable state.

mod components;
mod graph;
mod layers;
mod size;
mod successors;
mod values;

#[cfg(test)]
mod tests;

use super::engine::{Engine, Rules, with_engine};
use super::{Context, Objective, Stop};
use crate::machine::tabulated::{Choice, Fault};
use crate::model::Label;
use crate::reference::Outcome;
use crate::search::StateIndex;
use layers::{Layers, Setback};

/// The best that any player can do from the start.
#[derive(Clone, Debug, PartialEq)]
pub struct Exact {
    pub value: f64,
    /// For the score of a level with no chance, moves that get it. They have been replayed on the reference.
    pub moves: Option<Vec<Label>>,
    /// How many states were stored. Mirror images may count once.
    pub states: u64,
}

/// The states where it is the player's turn, lost games left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub states: u64,
    /// How many are first reached after each number of moves.
    pub depths: Vec<u64>,
}

/// The best probability of reaching the goal, or the best expected score.
pub fn value(context: &Context, objective: Objective) -> Result<Exact, Stop> {
    let mut rules = Rules::new(context)?;
    with_engine!(rules, mut engine => value_on(context, objective, &mut engine, &rules.starts))
}

/// Counts what can be reached, going on through goals.
pub fn count(context: &Context) -> Result<Count, Stop> {
    let mut rules = Rules::new(context)?;
    with_engine!(rules, mut engine => count_on(context, &mut engine, &rules.starts))
}

fn value_on<E: Engine>(
    context: &Context,
    objective: Objective,
    engine: &mut E,
    starts: &[Outcome],
) -> Result<Exact, Stop> {
    let roots: Vec<E::State> = starts.iter().map(|start| engine.encode(&start.state)).collect();
    let oracle = Oracle::solve(context, objective, engine, &roots, Keep::Roots)?;
    let mut value = 0.0;
    for (start, root) in starts.iter().zip(&roots) {
        let score = if objective == Objective::Score { start.score as f64 } else { 0.0 };
        value += start.probability * (score + oracle.worth(engine, root).ok_or(Stop::Mismatch)?.value);
    }
    let mut moves = None;
    if objective == Objective::Goal {
        value = value.min(1.0);
    } else if !context.model.has_chance {
        let line = oracle.line(engine, &roots[0]).ok_or(Stop::Mismatch)?;
        let replay = context.replay(engine, &line)?;
        let agrees = (starts[0].score as f64 + replay.score - value).abs() <= value * 1e-15 * replay.path.len() as f64;
        moves = Some(agrees.then_some(replay.path).ok_or(Stop::Mismatch)?);
    }
    Ok(Exact { value, moves, states: oracle.states })
}

fn count_on<E: Engine>(context: &Context, engine: &mut E, starts: &[Outcome]) -> Result<Count, Stop> {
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
    Graph(StateIndex, Vec<Worth>),
    Layers(Box<layers::Values>),
}

/// What a state or a move is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Worth {
    pub value: f64,
    /// Where play can go round, a move may keep the value and get nowhere. Of the moves that keep it, the one with the
    /// least of this does get somewhere.
    pub remoteness: u32,
}

/// Values this close, as a share of the greater, count as equal. It is above the error of value iteration.
const TIE: f64 = 1e-10;

impl Oracle {
    pub fn solve<E: Engine>(
        context: &Context,
        objective: Objective,
        engine: &mut E,
        roots: &[E::State],
        keep: Keep,
    ) -> Result<Oracle, Stop> {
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
    ) -> Result<Option<Oracle>, Stop> {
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
    ) -> Result<Oracle, Stop> {
        let explored = graph::explore(context, Some(objective), engine, roots)?;
        let worths = values::solve(&explored.graph, objective, context.budget)?;
        Ok(Oracle { objective, states: worths.len() as u64, known: Known::Graph(explored.index, worths) })
    }

    pub fn knows<E: Engine>(&self, engine: &E, state: &E::State) -> bool {
        self.worth(engine, state).is_some()
    }

    fn worth<E: Engine>(&self, engine: &E, state: &E::State) -> Option<Worth> {
        match &self.known {
            Known::Graph(index, worths) => Some(worths[index.find(engine.words(state))? as usize]),
            Known::Layers(values) => Some(Worth { value: values.of(E::cells(state)?)?, remoteness: 0 }),
        }
    }

    /// The position and value of each move, a best one first, if every outcome is known.
    pub fn rank<E: Engine>(
        &self,
        engine: &mut E,
        choices: &[Choice<E::After>],
    ) -> Result<Option<Vec<(usize, f64)>>, Fault> {
        let points = |score: u64| if self.objective == Objective::Score { score as f64 } else { 0.0 };
        let (mut ranked, mut outcomes) = (Vec::new(), Vec::new());
        for (i, choice) in choices.iter().enumerate() {
            engine.outcomes(&choice.after, &mut outcomes)?;
            let mut total = Worth { value: points(choice.score), remoteness: u32::MAX };
            for outcome in &outcomes {
                let known = if outcome.lost { Some(Worth::default()) } else { self.worth(engine, &outcome.state) };
                let Some(worth) = known else { return Ok(None) };
                total.value += outcome.probability * (points(outcome.score) + worth.value);
                total.remoteness = total.remoteness.min(worth.remoteness);
            }
            ranked.push((i, total));
        }
        ranked.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
        let ties = ranked.iter().take_while(|other| is_tie(other.1.value, ranked[0].1.value)).count();
        ranked[..ties].sort_by_key(|(_, worth)| worth.remoteness);
        Ok(Some(ranked.into_iter().map(|(i, worth)| (i, worth.value)).collect()))
    }

    /// The states of best play in a level with no chance, until no move is left or play can only go round.
    fn line<E: Engine>(&self, engine: &mut E, root: &E::State) -> Option<Vec<E::State>> {
        let (mut line, mut choices, mut outcomes) = (vec![root.clone()], Vec::new(), Vec::new());
        loop {
            let here = line.last()?;
            engine.choices(here, &mut choices).ok()?;
            let Some(&(best, _)) = self.rank(engine, &choices).ok()??.first() else { return Some(line) };
            engine.outcomes(&choices[best].after, &mut outcomes).ok()?;
            let next = outcomes.pop()?.state;
            if self.worth(engine, &next)?.remoteness >= self.worth(engine, here)?.remoteness {
                return Some(line);
            }
            line.push(next);
        }
    }
}

/// Whether a value is as good as the best. Whole numbers come from sums with no rounding, so they must be equal.
fn is_tie(value: f64, best: f64) -> bool {
    value >= best || value >= best * (1.0 - TIE) && best - value < 0.5
}
