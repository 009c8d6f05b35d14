//! The true space of a task, found the plain way.

use crate::search::DEAD_END;
use crate::task::{Formula, Rule, Task, Test};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Every reachable state with its least cost to a goal or a fault, or [`DEAD_END`]. The start is first.
pub struct Truth {
    pub costs: Vec<(Vec<u8>, u64)>,
    pub meets_fault: bool,
}

impl Truth {
    /// `None` if there are over `limit` pairs of a state and the key of a run.
    pub fn new(task: &Task, limit: usize) -> Option<Truth> {
        let mut nodes = vec![(task.start.clone(), None)];
        let mut ids = FxHashMap::from_iter([(nodes[0].clone(), 0)]);
        let (mut into, mut open, mut meets_fault) = (vec![Vec::new()], BinaryHeap::new(), false);
        for from in 0.. {
            let Some((state, key)) = nodes.get(from).cloned() else { break };
            let is_fault = task.faults.iter().any(|tests| passes(tests, &state));
            meets_fault |= is_fault;
            if is_fault || holds(&task.goal, &state) {
                open.push(Reverse((0, from)));
            }
            let moves = task.rules.iter().filter(|_| !is_fault).filter_map(|rule| {
                let is_free = rule.run.is_some_and(|run| Some(run.before) == key);
                Some(((apply(rule, &state)?, rule.run.map(|run| run.after)), if is_free { 0 } else { rule.cost }))
            });
            for (node, cost) in moves.chain([((state.clone(), None), 0)]) {
                let to = *ids.entry(node.clone()).or_insert_with(|| {
                    nodes.push(node);
                    into.push(Vec::new());
                    nodes.len() - 1
                });
                into[to].push((from, cost));
            }
            if nodes.len() > limit {
                return None;
            }
        }
        let mut costs = vec![DEAD_END; nodes.len()];
        while let Some(Reverse((cost, node))) = open.pop() {
            if cost < costs[node] {
                costs[node] = cost;
                open.extend(into[node].iter().map(|&(from, price)| Reverse((cost + price, from))));
            }
        }
        let between_runs = nodes.into_iter().zip(costs).filter(|((_, key), _)| key.is_none());
        Some(Truth { costs: between_runs.map(|((state, _), cost)| (state, cost)).collect(), meets_fault })
    }

    pub fn optimum(&self) -> u64 {
        self.costs[0].1
    }
}

/// The result of a rule, if it applies and changes the state.
pub fn apply(rule: &Rule, state: &[u8]) -> Option<Vec<u8>> {
    let mut next = passes(&rule.tests, state).then(|| state.to_vec())?;
    for (target, effect) in &rule.effects {
        next[target.index()] = effect.image(effect.source().map_or(0, |source| state[source.index()]));
    }
    (next != state).then_some(next)
}

pub fn holds(formula: &Formula, state: &[u8]) -> bool {
    match formula {
        Formula::Test(test) => passes(&[*test], state),
        Formula::All(parts) => parts.iter().all(|part| holds(part, state)),
        Formula::Any(parts) => parts.iter().any(|part| holds(part, state)),
        Formula::Count(parts, low, high) => {
            (*low..=*high).contains(&(parts.iter().filter(|part| holds(part, state)).count() as u32))
        }
    }
}

pub fn passes(tests: &[Test], state: &[u8]) -> bool {
    tests.iter().all(|test| test.values >> state[test.variable.index()] & 1 == 1)
}
