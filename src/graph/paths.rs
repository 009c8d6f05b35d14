//! Best moves and optimal paths in an explored graph, and their replay on the reference interpreter.

use super::sweep::Distance;
use super::textbook::Search;
use super::{EdgeId, Explored, NodeId};
use crate::level::{Error, Line, Replay};
use crate::plain::{Label, PieceId, State, Value, twins};

/// A start, and the edges that lead on from it.
#[derive(Clone, Debug)]
pub struct Route {
    pub start: NodeId,
    pub edges: Vec<EdgeId>,
}

impl Explored<'_> {
    /// The least cost from a start to a goal.
    pub fn optimum(&self) -> Option<u64> {
        self.starts().iter().filter_map(|&(start, _)| self.to_goal(start)).min()
    }

    /// What a move costs when it comes straight after another.
    pub fn cost_after(&self, last: Option<EdgeId>, edge: EdgeId) -> u64 {
        let runs = last.and_then(|last| self.run(last)).zip(self.run(edge));
        if runs.is_some_and(|(last, next)| last.after == next.before) { 0 } else { self.cost(edge) }
    }

    /// The least cost to a goal that begins with this move, its own cost included.
    pub fn to_goal_by(&self, last: Option<EdgeId>, edge: EdgeId) -> Option<u64> {
        self.distance_by(last, edge).map(|distance| distance.cost)
    }

    pub(super) fn distance_by(&self, last: Option<EdgeId>, edge: EdgeId) -> Option<Distance> {
        let fresh = match self.run(edge) {
            Some(_) => self.by_edge[edge.index()].reached()?,
            None => self.to_goal[self.target(edge).index()].reached()?.then(self.cost(edge))?,
        };
        Some(Distance { cost: fresh.cost - (self.cost(edge) - self.cost_after(last, edge)), ..fresh })
    }

    /// The move from a node that leads to a goal at the least cost, and then in the fewest single moves.
    pub fn best_move(&self, node: NodeId, last: Option<EdgeId>) -> Option<EdgeId> {
        let moves = self.edges(node).filter_map(|edge| Some((self.distance_by(last, edge)?, edge)));
        moves.min().map(|(_, edge)| edge).filter(|_| !self.is_goal(node))
    }

    /// One optimal path: of those, one with the fewest single moves.
    pub fn solution(&self) -> Option<Route> {
        let starts =
            self.starts().iter().filter_map(|&(start, _)| Some((self.to_goal[start.index()].reached()?, start)));
        let (_, start) = starts.min()?;
        let next = |&edge: &EdgeId| self.best_move(self.target(edge), Some(edge));
        Some(Route { start, edges: std::iter::successors(self.best_move(start, None), next).collect() })
    }

    /// For each edge, whether some optimal path takes it. A path ends at the first goal that it meets. In a game of
    /// chance with values, it is whether the best play may take it.
    pub fn optimal_edges(&self) -> Vec<bool> {
        let mut is_optimal = vec![false; self.edge_count()];
        if let Some(values) = &self.values {
            let mut stack: Vec<NodeId> = self.starts().iter().map(|&(start, _)| start).collect();
            while let Some(node) = stack.pop() {
                let best = self.edges(node).filter(|edge| values.edges[edge.index()].1);
                let new = best.filter(|edge| !std::mem::replace(&mut is_optimal[edge.index()], true));
                stack.extend(new.map(|edge| self.target(edge)));
            }
            return is_optimal;
        }
        let Some(optimum) = self.optimum() else { return is_optimal };
        let mut stack: Vec<_> = self.starts().iter().map(|&(start, _)| (start, None, optimum)).collect();
        while let Some((node, last, left)) = stack.pop() {
            for edge in self.edges(node).filter(|_| !self.is_goal(node)) {
                if !is_optimal[edge.index()] && self.to_goal_by(last, edge) == Some(left) {
                    is_optimal[edge.index()] = true;
                    stack.push((self.target(edge), Some(edge), left - self.cost_after(last, edge)));
                }
            }
        }
        is_optimal
    }

    /// A path to a node with the fewest single moves.
    pub fn route_to(&self, goal: NodeId) -> Route {
        let mut came_by = vec![None; self.len()];
        let mut queue: std::collections::VecDeque<_> = self.starts().iter().map(|&(start, _)| start).collect();
        while let Some(node) = queue.pop_front().filter(|&node| node != goal) {
            for edge in self.edges(node) {
                let target = self.target(edge);
                if came_by[target.index()].is_none() && !self.is_start(target) {
                    came_by[target.index()] = Some((node, edge));
                    queue.push_back(target);
                }
            }
        }
        let mut route = Route { start: goal, edges: Vec::new() };
        while let Some((node, edge)) = came_by[route.start.index()] {
            route.start = node;
            route.edges.push(edge);
        }
        route.edges.reverse();
        route
    }

    /// Makes a route's moves on the level's own rules, which shows them to be legal and names the pieces as drawn.
    pub fn replay(&self, route: &Route) -> Result<Line, Error> {
        let (mut replay, mut node) =
            (Replay::new(self.level, None, self.drawn[route.start.index()].clone()), route.start);
        for &edge in &route.edges {
            let position = edge.index() - self.edges.of(node.index()).start;
            let label = self.labels_in(replay.line.end(), node).swap_remove(position);
            node = self.target(edge);
            replay.play(label, |outcome| !outcome.lost && self.find(&outcome.state) == Some(node))?;
        }
        Ok(replay.line)
    }

    /// The way that a search found, made on the level's own rules, and its cost.
    pub fn found_by(&self, search: &Search) -> Result<Option<(Line, u64)>, Error> {
        let path: Vec<_> = search.path(self.len()).iter().map(|&node| self.words(NodeId(node)).to_vec()).collect();
        let Some((_, rest)) = path.split_first() else { return Ok(None) };
        let mut replay = Replay::new(self.level, self.metric(), self.drawn[0].clone());
        replay.follow(rest, &|state| self.code.encode(state))?;
        Ok(Some((replay.line, replay.cost)))
    }

    /// The move of each of a node's edges, with the pieces of any position that the node stands for.
    pub fn labels_in(&self, state: &State, node: NodeId) -> Vec<Label> {
        let twins = twins(&self.state(node), state);
        self.labels(node).into_iter().map(|label| relabelled(label, &twins)).collect()
    }
}

/// A move with each piece replaced by its twin.
pub(super) fn relabelled(mut label: Label, twins: &[PieceId]) -> Label {
    label.args.iter_mut().chain(&mut label.choices).for_each(|value| *value = renamed(value, twins));
    label
}

fn renamed(value: &Value, twins: &[PieceId]) -> Value {
    match value {
        Value::Piece(id) => Value::Piece(twins.get(id.index()).copied().unwrap_or(*id)),
        Value::Set(members) => Value::set(members.iter().map(|member| renamed(member, twins))),
        Value::List(entries) => Value::list(entries.iter().map(|entry| renamed(entry, twins))),
        other => other.clone(),
    }
}
