//! Makes the moves of a path on plain states, which names them and shows them legal at their cost.

use super::{Error, Level, Line, way_there};
use crate::plain::{Label, MetricId, Outcome, State, Transition};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// A game in progress on a level's own rules. It heeds no budget.
pub struct Replay<'a> {
    level: &'a dyn Level,
    metric: Option<MetricId>,
    pub line: Line,
    pub cost: u64,
    pub score: u64,
    /// Says which position it began in, where that need not be the start.
    pub origin: Option<String>,
}

/// A move met on the way across one edge, the visit that it was made from, and what the edge costs.
struct Visit {
    label: Label,
    outcome: Outcome,
    parent: Option<usize>,
    cost: u64,
    is_wanted: bool,
}

impl<'a> Replay<'a> {
    /// With no metric, every move costs 1.
    pub fn new(level: &'a dyn Level, metric: Option<MetricId>, start: State) -> Self {
        Replay { level, metric, line: Line::new(start), cost: 0, score: 0, origin: None }
    }

    /// Makes a move that compiled code has found legal, and takes the first outcome that is wanted.
    pub fn play(&mut self, label: Label, is_wanted: impl Fn(&Outcome) -> bool) -> Result<(), Error> {
        let outcomes = self.level.make(self.line.end(), &label).map_err(|error| self.place(error))?.outcomes;
        self.push(label, outcomes.into_iter().find(is_wanted).ok_or(Error::Disagreement("a move ends elsewhere"))?)
    }

    fn push(&mut self, label: Label, outcome: Outcome) -> Result<(), Error> {
        let (before, last) = (self.line.end(), self.line.labels().next_back());
        let price = self.metric.map_or(Ok(1), |metric| self.level.price(metric, before, &label, last));
        self.cost = self.cost.saturating_add(price.map_err(|error| self.place(error))?);
        self.score = self.score.saturating_add(outcome.score);
        self.line.push(self.level, label, outcome.state);
        Ok(())
    }

    /// Follows packed states, by the cheapest move or run to each. With no metric, it is the move that scores most.
    pub fn follow(&mut self, path: &[Vec<u64>], encode: &dyn Fn(&State) -> Vec<u64>) -> Result<(), Error> {
        path.iter().try_for_each(|target| {
            let visits = self.visits(&|state| encode(state) == *target)?;
            let merit = |&at: &usize| (visits[at].cost, Reverse(self.metric.map_or(visits[at].outcome.score, |_| 0)));
            let last = (0..visits.len()).filter(|&at| visits[at].is_wanted).min_by_key(merit);
            self.push_visits(&visits, Some(last.ok_or(Error::Disagreement("no move leads along a path"))?))
        })
    }

    fn push_visits(&mut self, visits: &[Visit], last: Option<usize>) -> Result<(), Error> {
        let trail: Vec<usize> = std::iter::successors(last, |&at| visits[at].parent).collect();
        trail.into_iter().rev().try_for_each(|at| self.push(visits[at].label.clone(), visits[at].outcome.clone()))
    }

    /// Every move from here, then the rest of each run until some run ends in a wanted state.
    fn visits(&mut self, is_wanted: &dyn Fn(&State) -> bool) -> Result<Vec<Visit>, Error> {
        let (level, metric) = (self.level, self.metric);
        let run = |label: &Label| level.run(metric?, label);
        let (mut visits, mut seen, mut parent) = (Vec::<Visit>::new(), FxHashSet::default(), None::<usize>);
        loop {
            let (earlier, mut found, mut priced) = (parent.map(|at| &visits[at]), Vec::new(), Ok(()));
            let state = earlier.map_or(self.line.end(), |it| &it.outcome.state);
            let listed = level.moves(state, None, &mut |Transition { label, outcomes, .. }| {
                let cost = match (metric.map_or(Ok(1), |metric| level.cost(metric, state, &label, None)), earlier) {
                    (Err(error), _) => return priced = priced.clone().and(Err(error)),
                    (Ok(cost), None) => cost,
                    (_, Some(it)) if metric.is_some_and(|m| level.continues(m, Some(&it.label), &label)) => it.cost,
                    _ => return,
                };
                for (is_wanted, outcome) in outcomes.into_iter().map(|it| (is_wanted(&it.state), it)) {
                    if is_wanted || run(&label).is_some() {
                        found.push(Visit { label: label.clone(), outcome, parent, cost, is_wanted });
                    }
                }
            });
            if let Err(error) = priced.and(listed) {
                return Err(self.push_visits(&visits, parent).err().unwrap_or_else(|| self.place(error)));
            }
            let is_done = found.iter().any(|visit| visit.cost <= 1 && visit.is_wanted);
            found.retain(|it| {
                run(&it.label).is_none_or(|run| seen.insert((it.outcome.state.clone(), it.label.id, run)))
            });
            visits.extend(found);
            parent = (parent.map_or(0, |at| at + 1)..visits.len()).find(|&at| run(&visits[at].label).is_some());
            if is_done || parent.is_none() {
                return Ok(visits);
            }
        }
    }

    pub fn is_goal(&self) -> Result<bool, Error> {
        self.level.is_goal(self.line.end(), None).map_err(|error| self.place(error))
    }

    /// The error that the rules raise here, or within a run from here, where compiled code has met one.
    pub fn fault(&mut self) -> Error {
        let mut raise = || {
            self.visits(&|_| false)?;
            self.is_goal()?;
            let estimate = (self.metric == Some(MetricId(0))).then(|| self.level.estimate(self.line.end()));
            estimate.transpose().map_err(|error| self.place(error))
        };
        raise().err().unwrap_or(Error::Disagreement("only the compiled rules meet an error"))
    }

    /// Adds the moves so far to an error in the rules.
    fn place(&self, error: Error) -> Error {
        let Error::Rules { tried, .. } = &error else { return error };
        let moves = self.line.moves_and(self.level, tried.as_ref());
        match self.origin.clone().filter(|_| self.line.is_empty()) {
            Some(origin) if moves.is_empty() => error.with_help(origin),
            Some(origin) => error.with_help(origin).with_help(way_there(&moves)),
            None => error.with_help(way_there(&moves)),
        }
    }
}
