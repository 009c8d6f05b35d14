//! Finds the states of a level, nearest first, and the moves between them.

use super::edges::Edges;
use super::sweep::{Arc, Distance, LazyGraph};
use super::{Cut, Explorer, Limits};
use crate::level::Error;
use crate::machine::Lister;
use crate::search::{Break, Budget, Limit};
use std::ops::Range;

/// What `nodes` holds for a state that was met but not taken in.
pub const OUTSIDE: u32 = u32::MAX;

/// A graph being made. Its edges lead to states of the index until it is finished.
pub struct Builder<'a> {
    pub lister: Box<dyn Lister>,
    pub limits: &'a Limits,
    pub budget: &'a Budget,
    pub has_chance: bool,
    /// Words the fault at the end of a path.
    pub explain: &'a dyn Fn(&[Vec<u64>]) -> Error,
    pub explorer: Explorer,
    pub made: Made,
}

#[derive(Default)]
pub struct Made {
    /// Each node's state in the index.
    pub states: Vec<u32>,
    /// Each state's node.
    pub nodes: Vec<u32>,
    pub edges: Edges,
    pub goals: Vec<bool>,
    pub cut: Option<Cut>,
}

impl Builder<'_> {
    fn check_budget(&self, distance: Distance) -> Result<(), Limit> {
        self.budget.progress.set(self.explorer.index.len() as u64, distance.cost);
        self.budget.check()?;
        // Edges are numbered in 32 bits. A state takes its place in two lists, the queue and three distances.
        if self.made.edges.targets.len() > 3 << 30 {
            return Err(Limit::Memory);
        }
        self.budget
            .check_memory(self.explorer.bytes() + self.made.edges.bytes() + 72 * self.explorer.index.len() as u64)
    }

    fn expand(&mut self, state: u32) -> Result<(), Break<Vec<Vec<u64>>>> {
        let Made { goals, edges, .. } = &mut self.made;
        self.explorer.expand(state, |words, moves| {
            goals.push(self.lister.is_goal(words)?);
            self.lister.list(words, None, moves)
        })?;
        self.explorer.edges.merged(|_, way, to, probability| {
            edges.push(Arc { to, cost: way.cost, run: way.run });
            edges.probabilities.extend(self.has_chance.then_some(probability));
        });
        edges.ends.push(edges.targets.len() as u32);
        Ok(())
    }
}

impl LazyGraph for Builder<'_> {
    fn settle(&mut self, state: u32, distance: Distance) -> Result<bool, Error> {
        let (limits, nodes) = (self.limits, self.made.states.len());
        if limits.depth.is_some_and(|depth| distance.cost > depth) {
            self.made.cut = Some(Cut::Depth(limits.depth.unwrap_or(0)));
        } else if limits.max_states.is_some_and(|most| nodes >= most.max(1))
            || limits.max_edges.is_some_and(|most| self.made.edges.targets.len() > most)
        {
            self.made.cut = Some(if limits.along.is_empty() { Cut::States(nodes) } else { Cut::Along(nodes) });
        }
        if self.made.cut.is_some() {
            return Ok(false);
        }
        if nodes % 64 == 0 {
            self.check_budget(distance)?;
        }
        self.made.nodes.resize(self.explorer.index.len(), OUTSIDE);
        self.made.nodes[state as usize] = nodes as u32;
        self.made.states.push(state);
        self.expand(state).map_err(|broken| broken.state().map_or_else(Error::Limit, |path| (self.explain)(&path)))?;
        Ok(true)
    }

    fn arcs(&self, state: u32) -> Range<usize> {
        self.made.edges.of(self.made.nodes[state as usize] as usize)
    }

    fn arc(&self, arc: usize) -> Arc {
        self.made.edges.arc(arc)
    }
}
