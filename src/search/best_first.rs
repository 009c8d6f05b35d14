//! Dijkstra's algorithm and A*, in rounds of states of equal priority.
//!
//! Threads share a round's expansions, look-ups and bounds. The size of a round depends on counters alone, and its
//! results are merged in order, so the threads change nothing.

use std::collections::BTreeMap;

use super::context::WorkerContext;
use super::costs::Costs;
use super::outcome::{Cause, Stop, Tally, doubling_bytes};
use super::words::Width;
use super::workers::{StepTimer, Workers};
use super::{Break, DEAD_END, Gate, Halt, Limit, Outcome, Path, Question, Search, Settings, Space, StateIndex};
use crate::host::Pages;
use crate::host::threads::Stopwatch;

/// Priorities and weights are in fixed point, with this for 1.
const UNIT: u128 = 1 << 10;

/// The most states in a job.
const JOB: usize = 128;

/// About the most words of successors in a round.
const ROUND_WORDS: usize = 1 << 18;

pub struct BestFirst<'a> {
    settings: &'a Settings,
    question: Question,
    weight: Option<u128>,
    workers: Workers<'a>,
    nodes: Nodes,
    /// An id is stale if its node no longer has the cost of its key.
    open: BTreeMap<Key, Vec<u32>>,
    /// How many ids `open` holds.
    waiting: usize,
    jobs: Vec<Job>,
    /// How many of the jobs are in use, and the first key of their round while it is still to be expanded.
    used: usize,
    dealt: Option<Key>,
    /// Of expanding, and of bounding.
    timers: [StepTimer; 2],
    /// The successors of a state in the last round, rounded up.
    branching: usize,
    proved: u64,
    /// Some path was dropped because its cost did not fit.
    overflowed: bool,
    tally: Tally,
}

/// The order of expansion: among equal priorities, the state that seems nearest to a goal goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    priority: u128,
    bound: u64,
    cost: u64,
}

/// The states met, each with its least cost so far and the parent that gave it.
struct Nodes {
    index: StateIndex,
    parents: Pages<u32>,
    costs: Costs,
}

/// One thread's share of a round.
#[derive(Default)]
struct Job {
    ids: Vec<u32>,
    /// The goal, fault or limit that ends the search.
    end: Option<Result<u32, Break<u32>>>,
    positions: u64,
    successors: usize,
    overflowed: bool,
    /// The successors that were new or cheaper when the round began, and the parent and cost of each.
    states: Vec<u64>,
    edges: Vec<(u32, u64)>,
    /// The ids and costs of those that were still so when they were stored, and their bounds.
    opened: Vec<(u32, u64)>,
    bounds: Vec<u64>,
    found: Vec<u32>,
}

impl Job {
    fn gather(states: &mut Vec<u64>, ids: impl Iterator<Item = u32>, nodes: &Nodes) {
        states.clear();
        ids.for_each(|id| states.extend_from_slice(nodes.index.state(id)));
    }

    fn expand(
        &mut self,
        context: &mut WorkerContext,
        nodes: &Nodes,
        question: Question,
    ) -> Result<Option<u32>, Break<u32>> {
        Job::gather(&mut self.states, self.ids.iter().copied(), nodes);
        if question == Question::Count {
            self.positions = context.positions(&self.states);
        } else if question == Question::Goal
            && let Some(goal) = context.first_goal(&self.states).map_err(|broken| broken.map(|at| self.ids[at]))?
        {
            return Ok(Some(self.ids[goal]));
        }
        context.expand(&self.states).map_err(|broken| broken.map(|at| self.ids[at]))?;
        self.found.clear();
        self.states.clear();
        self.edges.clear();
        nodes.index.find_batch(&context.out.states, &mut self.found);
        self.successors = self.found.len();
        self.found.iter().for_each(|&id| nodes.costs.prefetch(id * u32::from(id != StateIndex::ABSENT)));
        let mut first = 0;
        for (&parent, &end) in self.ids.iter().zip(&context.out.ends) {
            let base = nodes.costs.get(parent);
            for at in std::mem::replace(&mut first, end as usize)..end as usize {
                let id = self.found[at];
                match base.checked_add(context.out.costs.get(at).copied().unwrap_or(1)) {
                    Some(cost) if id == StateIndex::ABSENT || cost < nodes.costs.get(id) => {
                        self.states.extend_from_slice(context.words.at(&context.out.states, at));
                        self.edges.push((parent, cost));
                    }
                    Some(_) => {}
                    None => self.overflowed |= id == StateIndex::ABSENT,
                }
            }
        }
        Ok(None)
    }

    fn store(&mut self, nodes: &mut Nodes) -> Result<(), Limit> {
        self.found.clear();
        self.opened.clear();
        let mut next = nodes.index.len() as u32;
        nodes.index.insert_batch(&self.states, &mut self.found)?;
        nodes.parents.resize(nodes.index.len())?;
        nodes.costs.resize(nodes.index.len())?;
        for (&id, &(parent, cost)) in self.found.iter().zip(&self.edges) {
            if id == next || cost < nodes.costs.get(id) {
                next += u32::from(id == next);
                nodes.parents[id as usize] = parent;
                nodes.costs.set(id, cost)?;
                self.opened.push((id, cost));
            }
        }
        Ok(())
    }

    fn bound(&mut self, context: &mut WorkerContext, nodes: &Nodes) -> Result<(), Break<u32>> {
        Job::gather(&mut self.states, self.opened.iter().map(|&(id, _)| id), nodes);
        context.bounds(&self.states, &mut self.bounds).map_err(|broken| broken.map(|at| self.opened[at].0))
    }
}

impl Search for BestFirst<'_> {
    fn through(&mut self, gate: &mut Gate) -> (Outcome, Tally) {
        let ended = self.advance(gate);
        let mut tally = Tally { stored: self.nodes.index.len() as u64, ..gate.take(&mut self.tally) };
        tally.depths.pop_if(|&mut (cost, _)| ended.is_err() && cost >= self.proved);
        (ended.unwrap_or_else(|stop| Outcome::Halted(stop.halt(self.proved))), tally)
    }
}

impl<'a> BestFirst<'a> {
    /// A search in order of cost plus `weight` times the bound, or of cost alone if there is no weight.
    pub fn new(space: &'a dyn Space, settings: &'a Settings, question: Question, weight: Option<f64>) -> Self {
        BestFirst {
            settings,
            question,
            weight: weight.map(|weight| (weight.clamp(1.0, 1e6).max(1.0) * UNIT as f64) as u128),
            workers: Workers::new(space, settings),
            nodes: Nodes { index: StateIndex::new(space.words()), parents: Pages::default(), costs: Costs::new() },
            open: BTreeMap::new(),
            waiting: 0,
            jobs: vec![Job { states: space.start(), edges: vec![(0, 0)], ..Job::default() }],
            used: 1,
            dealt: None,
            timers: Default::default(),
            branching: 1,
            proved: 0,
            overflowed: false,
            tally: Tally::default(),
        }
    }

    fn advance(&mut self, gate: &mut Gate) -> Result<Outcome, Stop> {
        loop {
            if self.dealt.is_none() {
                if let Some(faulty) = self.open_successors(self.used)? {
                    return Ok(Outcome::Halted(Halt::Fault(self.path(faulty))));
                }
                (self.dealt, self.used) = self.take_round();
            }
            let (Some(key), used) = (self.dealt, self.used) else {
                return if self.overflowed { Err(Cause::CostOverflow.into()) } else { Ok(Outcome::Unsolvable) };
            };
            // Some open state lies on a best path, and its priority is at most the weight times that path's cost.
            let proved = key.priority.div_ceil(self.weight.unwrap_or(UNIT));
            self.proved = self.proved.max(proved.try_into().unwrap_or(u64::MAX));
            let states: usize = self.jobs[..used].iter().map(|job| job.ids.len()).sum();
            let budget = &self.settings.budget;
            budget.progress.set(self.nodes.index.len() as u64, self.proved);
            budget.check()?;
            gate.pass(budget, self.tally.expanded, states, self.proved)?;
            self.dealt = None;

            let (nodes, question) = (&self.nodes, self.question);
            let (began, threads) = (Stopwatch::start(), self.workers.size(&self.timers[0], states));
            self.workers.each(threads, &mut self.jobs[..used], |context, job| {
                job.end = job.expand(context, nodes, question).transpose();
            });
            self.timers[0].record(began, states, threads);
            match self.jobs[..used].iter().find_map(|job| job.end) {
                Some(Ok(goal)) => return Ok(Outcome::Solved(self.path(goal))),
                Some(Err(broken)) => return Ok(Outcome::Halted(Halt::Fault(self.path(broken.state()?)))),
                None => {}
            }
            self.tally.expanded += states as u64;
            self.tally.add(key.cost, self.jobs[..used].iter().map(|job| job.positions).sum());
            self.branching = self.jobs[..used].iter().map(|job| job.successors).sum::<usize>() / states + 1;
            self.overflowed |= self.jobs[..used].iter().any(|job| job.overflowed);
        }
    }

    /// Deals open states of the least priority to jobs. Gives the first one's key, and the number of jobs.
    fn take_round(&mut self) -> (Option<Key>, usize) {
        // A round may hold states that one at a time would never have come up, so it is a small part of the work done.
        let most =
            (ROUND_WORDS / self.workers.context.words / self.branching).min(self.tally.expanded as usize / 32).max(1);
        let (mut first, mut taken) = (None::<Key>, 0);
        while taken < most
            && let Some(mut entry) = self.open.first_entry()
            && first.is_none_or(|first| first.priority == entry.key().priority)
        {
            let key = *entry.key();
            let ids = entry.get_mut();
            while taken < most
                && let Some(id) = ids.pop()
            {
                self.waiting -= 1;
                if self.nodes.costs.get(id) != key.cost {
                    continue;
                }
                if taken / JOB == self.jobs.len() {
                    self.jobs.push(Job::default());
                }
                let job = &mut self.jobs[taken / JOB];
                job.ids.truncate(taken % JOB);
                job.ids.push(id);
                first.get_or_insert(key);
                taken += 1;
            }
            if ids.is_empty() {
                entry.remove();
            }
        }
        (first, taken.div_ceil(JOB))
    }

    /// Stores and queues what the first `used` jobs found. Gives the state whose bound faults, if one does.
    fn open_successors(&mut self, used: usize) -> Result<Option<u32>, Limit> {
        let jobs = &mut self.jobs[..used];
        let offered: usize = jobs.iter().map(|job| job.edges.len()).sum();
        let nodes = (self.nodes.parents.len() + offered) * (4 + self.nodes.costs.width());
        let depths = doubling_bytes(&self.tally.depths);
        let open = (self.waiting + offered) * 6 + self.open.len() * 128;
        self.settings.budget.check_memory(self.nodes.index.bytes_after(offered) + (nodes + open) as u64 + depths)?;
        jobs.iter_mut().try_for_each(|job| job.store(&mut self.nodes))?;
        if self.weight.is_some() {
            let (began, threads) = (Stopwatch::start(), self.workers.size(&self.timers[1], offered));
            self.workers.each(threads, jobs, |context, job| job.end = job.bound(context, &self.nodes).err().map(Err));
            self.timers[1].record(began, offered, threads);
        }
        for job in jobs {
            if let Some(Err(broken)) = job.end {
                return broken.state().map(Some);
            }
            for (at, &(id, cost)) in job.opened.iter().enumerate() {
                let bound = job.bounds.get(at).copied().unwrap_or(0);
                if bound != DEAD_END {
                    let priority = u128::from(cost) * UNIT + u128::from(bound) * self.weight.unwrap_or(0);
                    self.open.entry(Key { priority, bound, cost }).or_default().push(id);
                    self.waiting += 1;
                }
            }
        }
        Ok(None)
    }

    fn path(&mut self, last: u32) -> Path {
        self.workers.finish();
        let ids = std::iter::successors(Some(last), |&id| (id != 0).then(|| self.nodes.parents[id as usize]));
        let mut states: Vec<_> = ids.map(|id| self.nodes.index.state(id).to_vec()).collect();
        states.reverse();
        // An ancestor may have become cheaper since a node's own cost was stored.
        Path { cost: edge_costs(&mut self.workers.context, &states).iter().sum(), states }
    }
}

fn edge_costs(context: &mut WorkerContext, states: &[Vec<u64>]) -> Vec<u64> {
    states.windows(2).map(|pair| context.edge(&pair[0], &pair[1]).expect("successors do not change")).collect()
}

/// The path to a goal, unless it shows the bound to be too high.
pub fn check_bounds(space: &dyn Space, mut path: Path) -> Outcome {
    let (mut context, mut bounds) = (WorkerContext::new(space, None), Vec::new());
    if context.bounds(&path.states.concat(), &mut bounds).is_err() {
        return Outcome::Solved(path);
    }
    let (edges, mut actual) = (edge_costs(&mut context, &path.states), 0);
    for (at, &bound) in bounds.iter().enumerate().rev() {
        actual += edges.get(at).unwrap_or(&0);
        if bound > actual {
            path.states.truncate(at + 1);
            path.cost -= actual;
            return Outcome::Halted(Halt::Overshoot { path, bound, actual });
        }
    }
    Outcome::Solved(path)
}
