//! Tells whether all the optimal solutions from a state are the same moves in different orders.
//!
//! A paid move is known by its name, its arguments and the places that it changes. So two blocks may slide in either
//! order, but two ways round a pillar are different moves, even if they are the same steps. A solution is known by the sum
//! of its moves' hashes.

use super::solutions::Strides;
use crate::graph::{EdgeId, Explored, NodeId};
use crate::model::{Label, State, Value};
use crate::search::{Budget, Limit};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

pub struct Reorderings<'g> {
    graph: &'g Explored<'g>,
    labels_of: Box<dyn FnMut(NodeId) -> Vec<Label> + 'g>,
    /// The sum that all the solutions from a state have, or `None` if they differ.
    sums: FxHashMap<NodeId, Option<u64>>,
}

/// A state whose strides are being gone through.
struct Visit {
    node: NodeId,
    strides: Strides,
    sum: Option<u64>,
}

impl<'g> Reorderings<'g> {
    pub fn new(graph: &'g Explored<'g>) -> Self {
        Reorderings { graph, labels_of: Box::new(graph.labeller()), sums: FxHashMap::default() }
    }

    /// Whether a state that leads to a goal has one solution, but for its order.
    pub fn is_unique(&mut self, from: NodeId, budget: &Budget) -> Result<bool, Limit> {
        let graph = self.graph;
        let visit = |node| Visit {
            node,
            strides: Strides::new(graph, node),
            sum: (graph.to_goal(node) == Some(0)).then_some(0),
        };
        let mut open = Vec::from_iter((!self.sums.contains_key(&from)).then(|| visit(from)));
        while let Some(top) = open.last_mut() {
            budget.check()?;
            // One way on that is known to be ambiguous settles it.
            let mut is_ambiguous = top.strides.ends.iter().any(|(target, _)| self.sums.get(target) == Some(&None));
            if let Some(&(target, step)) = top.strides.ends.last().filter(|_| !is_ambiguous) {
                let Some(&Some(rest)) = self.sums.get(&target) else {
                    open.push(visit(target));
                    continue;
                };
                let sum = rest.wrapping_add(self.hash(top.node, &top.strides.edges_to(step)));
                is_ambiguous = top.sum.replace(sum).is_some_and(|other| other != sum);
                top.strides.ends.pop();
            }
            if is_ambiguous || top.strides.ends.is_empty() {
                self.sums.insert(top.node, top.sum.filter(|_| !is_ambiguous));
                open.pop();
            }
        }
        Ok(self.sums[&from].is_some())
    }

    /// Of the move or run that ends a stride.
    fn hash(&mut self, from: NodeId, edges: &[EdgeId]) -> u64 {
        let graph = self.graph;
        let paid = edges.iter().position(|&edge| graph.cost(edge) > 0).unwrap_or(0);
        let source = edges[..paid].last().map_or(from, |&edge| graph.target(edge));
        let label =
            (self.labels_of)(source).swap_remove(graph.edges(source).position(|it| it == edges[paid]).unwrap_or(0));
        // The steps of a run, and the names of like pieces, do not matter.
        let is_telling = |value: &&Value| {
            graph.run(edges[paid]).is_none() && value.members().iter().chain([*value]).all(|it| it.as_piece().is_none())
        };
        let args: Vec<&Value> = label.args.iter().chain(&label.choices).filter(is_telling).collect();
        let (before, after) = (graph.state(source), graph.state(graph.target(edges[edges.len() - 1])));
        hashed((label.id, args, changed_entries(&before, &after), pieces(&after).wrapping_sub(pieces(&before))))
    }
}

/// The hashes are added up, so every bit of them must be well mixed.
fn hashed(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn pieces(state: &State) -> u64 {
    state.live_pieces().map(|(_, piece)| hashed((piece.kind, &piece.cells))).fold(0, u64::wrapping_add)
}

/// Each var that differs, with the entries of it that do. The place of a `Cell` var counts as a piece's does.
fn changed_entries(before: &State, after: &State) -> Vec<(usize, Vec<Value>)> {
    let differing = |was: &Value, now: &Value| match (was, now) {
        (Value::List(was), Value::List(now)) => (0..was.len().max(now.len()))
            .filter(|&at| was.get(at) != now.get(at))
            .map(|at| Value::Int(at as i64))
            .collect(),
        (Value::Set(was), Value::Set(now)) => {
            was.iter().chain(now.iter()).filter(|it| was.contains(it) != now.contains(it)).cloned().collect()
        }
        _ => [was, now].into_iter().filter(|it| it.as_cell().is_some()).cloned().collect(),
    };
    let vars = before.vars.iter().zip(&after.vars).enumerate().filter(|(_, (was, now))| was != now);
    vars.map(|(at, (was, now))| (at, differing(was, now))).collect()
}
