//! The plainest possible answers: Dijkstra's algorithm over a state and the move that led to it.

use crate::machine::Machine;
use crate::model::{Cost, Label, MetricId, Model, State};
use crate::plain;
use crate::reference::{self, RunError};
use crate::search::Successors;
use std::collections::{BTreeMap, HashMap, HashSet};

pub enum Truth {
    Explored {
        optimum: Option<u64>,
        depths: Vec<(u64, u64)>,
    },
    /// Some reachable state raises an error in its moves.
    Raises,
}

/// The truth about a level, unless it has too many states or its goal raises an error.
pub fn explore(model: &Model, metric: MetricId, max_states: usize) -> Option<Truth> {
    let start = reference::starts(model).ok()?.remove(0).state;
    let mut open = BTreeMap::from([(0, vec![start])]);
    let (mut done, mut depths, mut optimum) = (HashSet::new(), BTreeMap::new(), None);
    while let Some((cost, states)) = open.pop_first() {
        let states: Vec<_> = states.into_iter().filter(|state| done.insert(plain::key(state))).collect();
        if done.len() > max_states {
            return None;
        }
        for state in states {
            *depths.entry(cost).or_insert(0) += 1;
            if reference::Interpreter::new(model).is_goal(&state).ok()? {
                optimum.get_or_insert(cost);
            }
            let Ok(edges) = edges(model, metric, &state) else { return Some(Truth::Raises) };
            edges.into_iter().for_each(|(next, price)| open.entry(cost + price).or_default().push(next));
        }
    }
    Some(Truth::Explored { optimum, depths: depths.into_iter().collect() })
}

/// Where each move leads, and each run, with its cost.
fn edges(model: &Model, metric: MetricId, state: &State) -> Result<Vec<(State, u64)>, RunError> {
    let (mut edges, mut seen) = (Vec::new(), HashSet::new());
    let mut open: Vec<(State, Option<Label>)> = vec![(state.clone(), None)];
    while let Some((from, last)) = open.pop() {
        for mut transition in reference::Interpreter::new(model).transitions(&from)? {
            let cost = reference::Interpreter::new(model).cost(metric, &from, &transition.label, last.as_ref())?;
            let next = transition.outcomes.remove(0).state;
            match &model.metrics[metric.index()].costs[transition.label.id.index()] {
                Cost::OncePer(listed) if last.is_none() || cost == 0 => {
                    let args: Vec<_> = listed.iter().map(|&at| transition.label.args[at].clone()).collect();
                    let stands: Vec<_> = args.iter().map(|arg| next.piece(arg.as_piece()?).cloned()).collect();
                    if seen.insert((plain::key(&next), transition.label.id, args, stands)) {
                        edges.push((next.clone(), 1));
                        open.push((next, Some(transition.label)));
                    }
                }
                _ if last.is_none() => edges.push((next, cost)),
                _ => {}
            }
        }
    }
    Ok(edges)
}

/// Compares the packing, the goal test and the cheapest edges of every reachable state.
pub fn same_successors(model: &Model, metric: MetricId, machine: &dyn Machine) -> Result<(), String> {
    let mut states = vec![reference::starts(model).unwrap().remove(0).state];
    let (mut seen, mut expander) = (HashSet::from([plain::key(&states[0])]), machine.expander());
    let mut packings = HashSet::new();
    while let Some(state) = states.pop() {
        let (packed, mut out) = (machine.encode(&state), Successors::default());
        let cheapest = |edges: Vec<(Vec<u64>, u64)>| {
            let mut least = HashMap::new();
            for (next, cost) in edges.into_iter().filter(|(next, _)| *next != packed) {
                least.entry(next).and_modify(|known: &mut u64| *known = cost.min(*known)).or_insert(cost);
            }
            least
        };
        let wanted = edges(model, metric, &state).unwrap();
        let costs = expander.expand(&packed, &mut out).map(|()| out.costs.iter().copied().chain(std::iter::repeat(1)));
        let found =
            costs.map(|costs| cheapest(out.states.chunks(packed.len()).map(<[u64]>::to_vec).zip(costs).collect()));
        if !packings.insert(packed.clone())
            || expander.find_goal(&packed).map(|at| at.is_some())
                != Ok(reference::Interpreter::new(model).is_goal(&state).unwrap())
            || found != Ok(cheapest(wanted.iter().map(|(next, cost)| (machine.encode(next), *cost)).collect()))
        {
            return Err(format!("the machine differs from the reference in {state:?}"));
        }
        states.extend(wanted.into_iter().map(|(next, _)| next).filter(|next| seen.insert(plain::key(next))));
    }
    Ok(())
}
