//! Counts and lists the optimal solutions of an explored level.
//!
//! A solution is the sequence of states after its paid moves, where a `once per` run is one move. So two ways to walk
//! to the same push, or to slide a block to the same place, are one solution. It ends at the first goal that it meets.

use crate::graph::{EdgeId, Explored, NodeId};
use crate::search::{Budget, Limit};
use num_bigint::BigUint;
use rustc_hash::{FxHashMap, FxHashSet};

/// Counts the optimal solutions from any state, and remembers what it has counted.
pub struct Solutions<'g> {
    graph: &'g Explored<'g>,
    counts: FxHashMap<NodeId, BigUint>,
}

impl<'g> Solutions<'g> {
    pub fn new(graph: &'g Explored<'g>) -> Self {
        Solutions { graph, counts: FxHashMap::default() }
    }

    pub fn count(&mut self, from: NodeId, budget: &Budget) -> Result<BigUint, Limit> {
        // Each node is taken twice: to find where it leads, and to add up once those are counted.
        let mut open: Vec<(NodeId, Option<Vec<NodeId>>)> = vec![(from, None)];
        while let Some((node, targets)) = open.pop() {
            budget.check()?;
            let count = match (self.graph.to_goal(node), targets) {
                (_, Some(targets)) => targets.iter().map(|target| &self.counts[target]).sum(),
                _ if self.counts.contains_key(&node) => continue,
                (None, _) => BigUint::from(0u8),
                (Some(0), _) => BigUint::from(1u8),
                (Some(_), None) => {
                    let targets: Vec<NodeId> = Strides::new(self.graph, node).ends.iter().map(|end| end.0).collect();
                    open.push((node, Some(targets.clone())));
                    open.extend(targets.into_iter().map(|target| (target, None)));
                    continue;
                }
            };
            self.counts.insert(node, count);
        }
        Ok(self.counts[&from].clone())
    }

    /// The edges of one route for each solution, in a fixed order.
    pub fn routes(&self, start: NodeId) -> impl Iterator<Item = Vec<EdgeId>> + use<'g> {
        let graph = self.graph;
        let mut edges = Vec::new();
        // A node to go on from, how many edges come before its stride, and the stride.
        let mut open = Vec::from_iter(graph.to_goal(start).map(|_| (start, 0, Vec::new())));
        std::iter::from_fn(move || {
            loop {
                let (node, before, stride) = open.pop()?;
                edges.truncate(before);
                edges.extend(stride);
                if graph.to_goal(node) == Some(0) {
                    let free = std::iter::successors(graph.best_move(node, None), |&edge| {
                        graph.best_move(graph.target(edge), None)
                    });
                    return Some(edges.iter().copied().chain(free).collect());
                }
                let strides = Strides::new(graph, node);
                open.extend(
                    strides.ends.iter().rev().map(|&(target, step)| (target, edges.len(), strides.edges_to(step))),
                );
            }
        })
    }
}

/// The ways to make progress from one state: any free moves, and then one paid move or run on an optimal path.
pub(super) struct Strides {
    /// A tree of single moves, each with the position of the one before it.
    steps: Vec<(EdgeId, Option<usize>)>,
    /// Each state that a stride ends in, with the step that first got there.
    pub ends: Vec<(NodeId, usize)>,
}

impl Strides {
    pub fn new(graph: &Explored, from: NodeId) -> Strides {
        let left = graph.to_goal(from);
        let is_best = |edge: &EdgeId| graph.to_goal_by(None, *edge) == left;
        let mut strides =
            Strides { steps: graph.edges(from).filter(is_best).map(|edge| (edge, None)).collect(), ends: Vec::new() };
        let mut taken: FxHashSet<EdgeId> = strides.steps.iter().map(|&(edge, _)| edge).collect();
        let mut ended = FxHashSet::default();
        let mut step = 0;
        while let Some(&(last, _)) = strides.steps.get(step) {
            let (node, paid) = (graph.target(last), graph.cost(last));
            if paid > 0 && graph.to_goal(node).map(|rest| rest + paid) == left && ended.insert(node) {
                strides.ends.push((node, step));
            }
            let continues_run = |edge: &EdgeId| graph.run(*edge).is_some() && graph.cost_after(Some(last), *edge) == 0;
            let goes_on = |edge: &EdgeId| !graph.is_goal(node) && (paid == 0 || continues_run(edge)) && is_best(edge);
            strides.steps.extend(
                graph.edges(node).filter(goes_on).filter(|&edge| taken.insert(edge)).map(|edge| (edge, Some(step))),
            );
            step += 1;
        }
        strides
    }

    pub fn edges_to(&self, step: usize) -> Vec<EdgeId> {
        let mut edges: Vec<EdgeId> =
            std::iter::successors(Some(step), |&step| self.steps[step].1).map(|step| self.steps[step].0).collect();
        edges.reverse();
        edges
    }
}
