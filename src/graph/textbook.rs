//! The searches of a textbook, one state at a time, with a record of all that they saw.
//!
//! They are one loop, and differ in which state of the frontier is next. A goal ends the search when its turn comes, and
//! is not expanded. Ties go to the state that was reached first, but for A*, which first takes the lower `h`.

use super::Limits;
use super::builder::Builder;
use super::sweep::{Hop, hops, overflow};
use crate::level::{Error, Level};
use crate::machine::GeneralCode;
use crate::search::{Break, DEAD_END, Limit, Settings};
use crate::solve::{Algorithm, Answer, Bound, Compiler, Ending, Options, Solution, with_bound};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// What one search did. States go by their numbers in the index, and in a finished graph by their nodes.
pub struct Search {
    pub algo: Algorithm,
    /// The search and its heuristic, in words.
    pub method: String,
    /// Each time that a state was reached for the first time, or by a way that replaces the last.
    pub arrivals: Vec<Arrival>,
    /// The states that were expanded, in order. One that A* opens again is listed once.
    pub expanded: Vec<u32>,
    pub largest_frontier: usize,
    pub goal: Option<u32>,
    /// It is proved that no solution costs less.
    pub lower_bound: u64,
    /// What ended it early.
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy)]
pub struct Arrival {
    pub state: u32,
    /// The start is its own.
    pub parent: u32,
    pub g: u64,
    /// How many states had been expanded, the parent included.
    pub step: u32,
}

/// What became of a state that a search saw.
#[derive(Clone, Copy)]
pub struct Visit {
    pub parent: u32,
    pub g: u64,
    /// From 1. There is none on the frontier.
    pub order: Option<u32>,
}

impl Search {
    /// For each of so many states, its visit if it was seen.
    pub fn visits(&self, count: usize) -> Vec<Option<Visit>> {
        let mut visits = vec![None; count];
        for &Arrival { state, parent, g, .. } in &self.arrivals {
            visits[state as usize] = Some(Visit { parent, g, order: None });
        }
        for (&state, order) in self.expanded.iter().zip(1..) {
            visits[state as usize].iter_mut().for_each(|visit| visit.order = Some(order));
        }
        visits
    }

    /// The states from the start to the goal, if it found one.
    pub fn path(&self, count: usize) -> Vec<u32> {
        let visits = self.visits(count);
        let parent = |&state: &u32| visits[state as usize].map(|visit| visit.parent).filter(|&parent| parent != state);
        let mut path: Vec<u32> = std::iter::successors(self.goal, parent).collect();
        path.reverse();
        path
    }

    pub(super) fn renumber(&mut self, nodes: &[u32]) {
        let arrivals = self.arrivals.iter_mut().flat_map(|arrival| [&mut arrival.state, &mut arrival.parent]);
        arrivals.chain(&mut self.expanded).chain(&mut self.goal).for_each(|state| *state = nodes[*state as usize]);
    }
}

/// Runs some searches on one graph, each until it has seen `most` states. Also gives `h` for every state of the index.
pub(super) fn run_all(
    builder: &mut Builder,
    code: &Arc<dyn GeneralCode>,
    algos: &[Algorithm],
    most: usize,
) -> Result<(Vec<Search>, Vec<u64>), Error> {
    let metric =
        builder.metric.ok_or(Error::Unsuited("a game of chance has values, and no search for a goal".into()))?;
    let search = Settings { budget: builder.budget.clone(), threads: 1, ..Settings::default() };
    let options = Options { metric, passes: builder.limits.passes, search, ..Options::default() };
    with_bound(builder.level, &options, code, |bound| {
        let mut searcher = Searcher { builder, bound, h: Vec::new() };
        let searches = algos.iter().map(|&algo| searcher.run(algo, most)).collect::<Result<_, _>>()?;
        Ok((searches, searcher.h))
    })?
}

/// Solves a level by the algorithm of the options.
pub fn answer(level: &dyn Level, options: &Options) -> Result<Answer, Error> {
    let (budget, metric) = (&options.search.budget, Some(options.metric));
    let (starts, limits) = (level.starts(budget)?, Limits { passes: options.passes, ..Limits::default() });
    Compiler::new(level, metric, options.passes).run(|code| {
        let mut builder = Builder::new(level, metric, &*code, &starts, &limits, budget)?;
        let search = match options.algo {
            Algorithm::Greedy => run_all(&mut builder, &code, &[options.algo], usize::MAX)?.0.remove(0),
            blind => {
                let bound = Bound { name: String::new(), is_proved: true, of: &mut |_| Some(0) };
                Searcher { builder: &mut builder, bound, h: Vec::new() }.run(blind, usize::MAX)?
            }
        };
        let (index, lower_bound) = (&builder.explorer.index, search.lower_bound);
        let ending = match (search.goal, search.limit) {
            (Some(_), _) => {
                budget.progress.has_solution.store(true, std::sync::atomic::Ordering::Relaxed);
                let path: Vec<_> = search.path(index.len()).iter().map(|&it| index.state(it).to_vec()).collect();
                let replay = builder.replay(&path)?;
                if !replay.is_goal()? || replay.cost < lower_bound {
                    return Err(Error::Disagreement("a solution has another cost or another end"));
                }
                let (line, cost) = (replay.line, replay.cost);
                Ending::Solved(Box::new(Solution { line, cost, lower_bound, rests_on_estimate: false }))
            }
            (None, Some(limit)) => Ending::Stopped { limit, lower_bound },
            (None, None) => Ending::Unsolvable("every reachable state was searched or proved a dead end".into()),
        };
        Ok(Answer { ending, method: search.method, expanded: search.expanded.len() as u64, warnings: code.warnings() })
    })
}

struct Searcher<'s, 'b, 'h> {
    builder: &'s mut Builder<'b>,
    bound: Bound<'h>,
    /// For each state of the index, as far as any has been asked for.
    h: Vec<u64>,
}

/// One search under way.
struct Run {
    search: Search,
    /// For each state, its latest arrival, and whether it has been expanded.
    known: Vec<(Option<u32>, bool)>,
    seen: usize,
    /// Arrivals by their priority. One that has been replaced is skipped.
    queue: BinaryHeap<Reverse<([u64; 2], u32)>>,
}

impl Searcher<'_, '_, '_> {
    fn h(&mut self, state: u32) -> Result<u64, Error> {
        for next in self.h.len() as u32..=state {
            let value = (self.bound.of)(self.builder.explorer.index.state(next));
            self.h.push(value.ok_or_else(|| self.builder.explain(next, Break::Fault(0)))?);
        }
        Ok(self.h[state as usize])
    }

    fn run(&mut self, algo: Algorithm, most: usize) -> Result<Search, Error> {
        let (name, is_informed) = (algo.names().1, matches!(algo, Algorithm::AStar | Algorithm::Greedy));
        let method = if is_informed { format!("{name} {}", self.bound.name) } else { name.into() };
        let (arrivals, expanded, goal, limit) = Default::default();
        let search = Search { algo, method, arrivals, expanded, largest_frontier: 1, goal, lower_bound: 0, limit };
        let mut run = Run { search, known: Vec::new(), seen: 0, queue: BinaryHeap::new() };
        match self.search(&mut run, most) {
            Err(Error::Limit(limit)) => run.search.limit = Some(limit),
            ended => ended?,
        }
        Ok(run.search)
    }

    fn search(&mut self, run: &mut Run, most: usize) -> Result<(), Error> {
        let (algo, mut next, mut has_unit_costs) = (run.search.algo, Vec::<Hop>::new(), true);
        self.arrive(run, Arrival { state: 0, parent: 0, g: 0, step: 0 })?;
        while let Some(Reverse((_, at))) = run.queue.pop() {
            let Arrival { state, g, .. } = run.search.arrivals[at as usize];
            if run.known[state as usize].0 != Some(at) {
                continue;
            }
            let h = if self.bound.is_proved { self.h(state)? } else { 0 };
            let proved = match algo {
                Algorithm::AStar if self.bound.is_proved => g.saturating_add(h),
                Algorithm::Greedy if state == 0 => h,
                Algorithm::Dijkstra => g,
                Algorithm::Bfs if has_unit_costs => g,
                _ => 0,
            };
            run.search.lower_bound = run.search.lower_bound.max(proved);
            if self.builder.is_goal(state)? {
                run.search.goal = Some(state);
                break;
            }
            let done = run.search.expanded.len();
            self.builder.budget.check_expansions(done as u64 + 1)?;
            if run.seen >= most {
                return Err(Limit::Expansions.into());
            } else if at.is_multiple_of(64) || done.is_multiple_of(64) {
                self.builder.budget.progress.set(run.seen as u64, run.search.lower_bound);
                self.builder.check_budget(96 * run.search.arrivals.len())?;
            }
            hops(self.builder, state, &mut next)?;
            if !std::mem::replace(&mut run.known[state as usize].1, true) {
                run.search.expanded.push(state);
            }
            for hop in &next {
                has_unit_costs &= hop.cost == 1;
                let (g, step) = (g.checked_add(hop.cost).ok_or_else(overflow)?, run.search.expanded.len() as u32);
                self.arrive(run, Arrival { state: hop.to, parent: state, g, step })?;
            }
            run.search.largest_frontier = run.search.largest_frontier.max(run.seen - run.search.expanded.len());
        }
        Ok(())
    }

    /// Puts a state on the frontier, unless the search keeps to the way by which it came there before.
    fn arrive(&mut self, run: &mut Run, arrival: Arrival) -> Result<(), Error> {
        let (Search { algo, arrivals, .. }, h) = (&mut run.search, self.h(arrival.state)?);
        run.known.resize(self.h.len(), (None, false));
        let (latest, is_expanded) = &mut run.known[arrival.state as usize];
        let turn = u32::try_from(arrivals.len()).map_err(|_| Limit::Memory)?;
        if let Some((at, before)) = latest.map(|at| (at, arrivals[at as usize])) {
            let (is_cheaper, is_twin) = (arrival.g < before.g, before.parent == arrival.parent);
            let is_taken = match algo {
                Algorithm::AStar => is_cheaper,
                _ if *is_expanded => false,
                Algorithm::Bfs => is_cheaper && is_twin,
                Algorithm::Dfs => is_cheaper || !is_twin,
                _ => is_cheaper,
            };
            if !is_taken {
                return Ok(());
            } else if is_twin && matches!(algo, Algorithm::Bfs | Algorithm::Dfs) {
                arrivals[at as usize].g = arrival.g;
                return Ok(());
            }
        }
        run.seen += usize::from(latest.replace(turn).is_none());
        arrivals.push(arrival);
        let priority = match algo {
            Algorithm::AStar | Algorithm::Greedy if h == DEAD_END => return Ok(()),
            Algorithm::AStar => [arrival.g.saturating_add(h), h],
            Algorithm::Greedy => [h, 0],
            Algorithm::Dijkstra => [arrival.g, 0],
            Algorithm::Dfs => [u64::MAX - u64::from(arrival.step), 0],
            _ => [0, 0],
        };
        run.queue.push(Reverse((priority, turn)));
        Ok(())
    }
}
