//! A thread's tools, and the sharing of work among threads.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use super::{Expander, Fault, Settings, Space, Successors};

/// One thread's expander and its buffers.
pub struct Hand<'a> {
    pub expander: Box<dyn Expander + 'a>,
    pub out: Successors,
    pub words: usize,
}

impl<'a> Hand<'a> {
    pub fn new(space: &'a dyn Space) -> Hand<'a> {
        Hand { expander: space.expander(), out: Successors::default(), words: space.words() }
    }

    /// Replaces `out` with the successors of a batch.
    pub fn expand(&mut self, batch: &[u64]) -> Result<(), Fault> {
        self.out.states.clear();
        self.out.costs.clear();
        self.out.ends.clear();
        self.expander.expand(batch, &mut self.out)
    }

    /// The cost of the cheapest edge from one state to another.
    pub fn edge(&mut self, from: &[u64], to: &[u64]) -> Option<u64> {
        self.expand(from).ok()?;
        let edges = self.out.states.chunks_exact(self.words).enumerate().filter(|&(_, state)| state == to);
        edges.map(|(index, _)| self.out.costs.get(index).copied().unwrap_or(1)).min()
    }

    /// How many positions a batch stands for.
    pub fn positions(&mut self, batch: &[u64]) -> u64 {
        let states = (batch.len() / self.words) as u64;
        if states == 0 { 0 } else { self.expander.positions(batch).unwrap_or(states) }
    }

    /// The first state of a batch that is a goal (`Ok`) or whose goal test faults (`Err`).
    pub fn first_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        if batch.is_empty() || self.expander.find_goal(batch) == Ok(None) {
            return Ok(None);
        }
        // A batch may report its goals and faults in any order, so the states are asked one by one.
        for (index, state) in batch.chunks_exact(self.words).enumerate() {
            if self.expander.find_goal(state).map_err(|_| Fault { index })?.is_some() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The first state whose expansion faults, in a batch that gave `fault`.
    pub fn first_fault(&mut self, batch: &[u64], fault: Fault) -> usize {
        batch.chunks_exact(self.words).position(|state| self.expand(state).is_err()).unwrap_or(fault.index)
    }
}

/// Runs steps of a search on as many threads as they are worth. No result may depend on how many that is.
pub struct Crew<'a> {
    space: &'a dyn Space,
    settings: &'a Settings,
    /// The tools of the calling thread.
    pub hand: Hand<'a>,
}

/// How long one kind of step takes, as last measured.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    nanos_per_item: f64,
    /// All the time spent in such steps.
    spent: Duration,
}

/// A thread is started only for this much work, which is some ten times what starting it costs.
const NANOS_PER_THREAD: f64 = 400_000.0;

/// Shorter searches never ask how many cores there are.
const LARGE: Duration = Duration::from_millis(5);

impl<'a> Crew<'a> {
    pub fn new(space: &'a dyn Space, settings: &'a Settings) -> Crew<'a> {
        Crew { space, settings, hand: Hand::new(space) }
    }

    /// How many threads a step over this many items is worth.
    pub fn size(&self, pace: &Pace, items: usize) -> usize {
        if cfg!(test) && self.settings.threads > 1 {
            return self.settings.threads.min(items).max(1); // Tests must reach the shared paths on small spaces.
        }
        let worth = (pace.nanos_per_item * items as f64 / NANOS_PER_THREAD) as usize;
        if worth < 2 || pace.spent < LARGE { 1 } else { worth.min(self.settings.thread_count()) }
    }

    /// Runs `work` on `threads` threads, this one among them, and gives each one's result.
    pub fn run<T: Send>(&mut self, threads: usize, work: impl Fn(&mut Hand) -> T + Sync) -> Vec<T> {
        let (space, hand) = (self.space, &mut self.hand);
        together(threads, || work(hand), || work(&mut Hand::new(space)))
    }

    /// Runs `work` once on each job.
    pub fn each<J: Send>(&mut self, threads: usize, jobs: &mut [J], work: impl Fn(&mut Hand, &mut J) + Sync) {
        if threads.min(jobs.len()) <= 1 {
            return jobs.iter_mut().for_each(|job| work(&mut self.hand, job));
        }
        let threads = threads.min(jobs.len());
        let queue = Mutex::new(jobs.iter_mut());
        let next = || queue.lock().expect("taking a job does not panic").next();
        self.run(threads, |hand| std::iter::from_fn(next).for_each(|job| work(hand, job)));
    }
}

impl Pace {
    /// Records a step over `items` on `threads` threads that began at `began`.
    pub fn record(&mut self, began: Instant, items: usize, threads: usize) {
        let took = began.elapsed();
        self.spent += took;
        self.nanos_per_item = took.as_nanos() as f64 * threads as f64 / items.max(1) as f64;
    }
}

/// Runs `here` on this thread and `there` on up to `threads - 1` others. Any of them must be able to do all the work.
pub fn together<T: Send>(threads: usize, here: impl FnOnce() -> T, there: impl Fn() -> T + Sync) -> Vec<T> {
    if threads <= 1 {
        return vec![here()];
    }
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).map_while(|_| thread::Builder::new().spawn_scoped(scope, &there).ok()).collect();
        let mine = here();
        let theirs =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(mine).chain(theirs).collect()
    })
}
