//! Exact values for the states and moves of an explored game.

use super::engine::{Engine, Rules, with_engine};
use super::exact::{Keep, Oracle};
use super::{Context, Error, MISMATCH, Objective};
use crate::graph::{Explored, Values};
use crate::machine::tabulated::Fault;
use crate::plain::{Outcome, add_outcome};

/// It solves the whole game, even where the graph is only a part of it.
pub fn graph_values(context: &Context, objective: Objective, graph: &Explored) -> Result<Values, Error> {
    let mut rules = Rules::new(context)?;
    with_engine!(rules, context, mut engine => values_on(context, objective, &mut engine, &rules.starts, graph))
}

fn values_on<E: Engine>(
    context: &Context,
    objective: Objective,
    engine: &mut E,
    starts: &[Outcome],
    graph: &Explored,
) -> Result<Values, Error> {
    // A game for the goal is not followed past one, so what lies beyond must be asked for.
    let states: Vec<E::State> = graph.nodes().map(|node| engine.encode(&graph.state(node))).collect();
    let unshown = starts.iter().filter(|start| !start.lost && graph.find(&start.state).is_none());
    let roots: Vec<E::State> = unshown.map(|start| engine.encode(&start.state)).chain(states.clone()).collect();
    let oracle = Oracle::solve(context, objective, engine, &roots, Keep::All)?;
    let mut values = Values { are_chances: objective == Objective::Goal, ..Values::default() };
    let (mut choices, mut labels_of) = (Vec::new(), graph.labeller());
    for (node, state) in graph.nodes().zip(&states) {
        context.budget.check()?;
        let (is_won, mut moves) = (values.are_chances && graph.is_goal(node), Vec::new());
        let mut rank = || {
            engine.choices(state, &mut choices)?;
            for (at, value) in oracle.rank(engine, &choices)?.ok_or(Fault)? {
                moves.push((engine.label(state, choices[at].index)?, value.to_f64()));
            }
            Ok(())
        };
        if !is_won {
            rank().map_err(|Fault| MISMATCH)?;
        }
        for label in labels_of(node) {
            let at = moves.iter().position(|(known, _)| *known == label);
            values.edges.push(if is_won { (1.0, false) } else { (moves[at.ok_or(MISMATCH)?].1, at == Some(0)) });
        }
        values.nodes.push((oracle.value(engine, state).ok_or(MISMATCH)?, moves.into_iter().next().map(|it| it.0)));
    }
    for start in starts.iter().filter(|start| !start.lost) {
        let value = oracle.value(engine, &engine.encode(&start.state)).ok_or(MISMATCH)?;
        let score = if values.are_chances { 0.0 } else { start.score as f64 };
        values.start = add_outcome(values.start, start.probability, score + value);
    }
    Ok(values)
}
