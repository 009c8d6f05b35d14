//! Finds the states of a level, nearest first, and the moves between them.

use super::edges::Edges;
use super::sweep::{Arc, Distance, LazyGraph};
use super::{Cut, Explorer, Limits};
use crate::level::{Error, Level, Replay};
use crate::machine::{GeneralCode, Lister};
use crate::plain::{MetricId, Outcome, State};
use crate::search::{Break, Budget, Limit};
use std::ops::Range;

/// What `nodes` holds for a state that was met but not taken in.
pub const OUTSIDE: u32 = u32::MAX;

/// A graph being made. Its edges lead to states of the index until it is finished.
pub struct Builder<'a> {
    pub level: &'a dyn Level,
    pub metric: Option<MetricId>,
    pub code: &'a dyn GeneralCode,
    lister: Box<dyn Lister>,
    pub limits: &'a Limits,
    pub budget: &'a Budget,
    has_chance: bool,
    /// For each start, the position that it is first met as, and its probability.
    pub starts: Vec<(State, f64)>,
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

impl<'a> Builder<'a> {
    pub fn new(
        level: &'a dyn Level,
        metric: Option<MetricId>,
        code: &'a dyn GeneralCode,
        outcomes: &[Outcome],
        limits: &'a Limits,
        budget: &'a Budget,
    ) -> Result<Self, Limit> {
        let (mut explorer, mut starts) = (Explorer::new(code.words()), Vec::new());
        for start in outcomes.iter().filter(|start| !start.lost) {
            let id = explorer.insert(&code.encode(&start.state), None)? as usize;
            starts.resize_with(explorer.index.len(), || (start.state.clone(), 0.0));
            starts[id].1 += start.probability;
        }
        let (lister, has_chance, made) = (code.lister(Some(budget)), level.about().has_chance, Made::default());
        Ok(Builder { level, metric, code, lister, limits, budget, has_chance, starts, explorer, made })
    }

    /// Makes the moves from a start along some packed states.
    pub fn replay(&self, path: &[Vec<u64>]) -> Result<Replay<'a>, Error> {
        let start = self.starts.iter().find(|(start, _)| self.code.encode(start) == path[0]);
        let (start, _) =
            start.filter(|_| !self.code.is_too_narrow()).ok_or(Error::Disagreement("a state has no room"))?;
        let mut replay = Replay::new(self.level, self.metric, start.clone());
        replay.follow(&path[1..], &|state| self.code.encode(state)).map(|()| replay)
    }

    /// Words what stopped the work on a state.
    pub fn explain<T>(&self, state: u32, broken: Break<T>) -> Error {
        let fault = |_| self.replay(&self.explorer.path_to(state)).map_or_else(|error| error, |mut it| it.fault());
        broken.state().map_or_else(Error::Limit, fault)
    }

    pub fn is_goal(&mut self, state: u32) -> Result<bool, Error> {
        self.lister.is_goal(self.explorer.index.state(state)).map_err(|broken| self.explain(state, broken))
    }

    fn is_node(&self, state: u32) -> bool {
        self.made.nodes.get(state as usize).is_some_and(|&node| node != OUTSIDE)
    }

    /// `more` is the memory that the caller holds.
    pub fn check_budget(&self, more: usize) -> Result<(), Limit> {
        self.budget.check()?;
        // Edges are numbered in 32 bits. A state takes its place in two lists, the queue and three distances.
        if self.made.edges.targets.len() > 3 << 30 {
            return Err(Limit::Memory);
        }
        let own = self.explorer.bytes() + self.made.edges.bytes() + 72 * self.explorer.index.len() as u64;
        self.budget.check_memory(own + more as u64)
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
        if self.is_node(state) {
            return Ok(true);
        } else if limits.depth.is_some_and(|depth| distance.cost > depth) {
            self.made.cut = Some(Cut::Depth(limits.depth.unwrap_or(0)));
        } else if limits.max_states.is_some_and(|most| nodes >= most.max(1))
            || limits.max_edges.is_some_and(|most| self.made.edges.targets.len() > most)
        {
            self.made.cut = Some(if limits.along.is_empty() { Cut::States(nodes) } else { Cut::Along(nodes) });
        }
        if nodes % 64 == 0 {
            self.budget.progress.set(self.explorer.index.len() as u64, distance.cost);
        }
        Ok(self.made.cut.is_none() && self.open(state).map(|_| true)?)
    }

    fn open(&mut self, state: u32) -> Result<Range<usize>, Error> {
        if !self.is_node(state) {
            let nodes = self.made.states.len();
            if nodes.is_multiple_of(64) {
                self.check_budget(0)?;
            }
            self.made.nodes.resize(self.explorer.index.len(), OUTSIDE);
            self.made.nodes[state as usize] = nodes as u32;
            self.made.states.push(state);
            self.expand(state).map_err(|broken| self.explain(state, broken))?;
        }
        Ok(self.arcs(state))
    }

    fn arcs(&self, state: u32) -> Range<usize> {
        self.made.edges.of(self.made.nodes[state as usize] as usize)
    }

    fn arc(&self, arc: usize) -> Arc {
        self.made.edges.arc(arc)
    }
}
