//! The sharing of work among threads.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::context::WorkerContext;
use super::{Budget, Settings, Space};
use crate::host::threads::{Stopwatch, locked, together};

/// Runs steps of a search on as many threads as they are worth. No result may depend on how many that is.
pub struct Workers<'a> {
    space: &'a dyn Space,
    settings: &'a Settings,
    /// What may stop the work, until a goal is met.
    budget: Option<&'a Budget>,
    /// The tools of the calling thread.
    pub context: WorkerContext<'a>,
}

/// How long one kind of step takes, as last measured.
#[derive(Clone, Copy, Default)]
pub struct StepTimer {
    nanos_per_item: f64,
    /// All the time spent in such steps.
    spent: Duration,
}

/// A thread is started only for this much work, which is several times what starting it costs.
const NANOS_PER_THREAD: f64 = 200_000.0;

/// A step over fewer items than this is not timed.
const TIMED: usize = 16;

/// Shorter searches never ask how many cores there are.
const LARGE: Duration = Duration::from_millis(5);

impl<'a> Workers<'a> {
    pub fn new(space: &'a dyn Space, settings: &'a Settings) -> Workers<'a> {
        let budget = Some(&settings.budget);
        Workers { space, settings, budget, context: WorkerContext::new(space, budget) }
    }

    /// Lets the work run on past any limit, so that a solution is not lost while its path is traced.
    pub fn finish(&mut self) {
        self.budget = None;
        self.context.ignore_budget();
        self.settings.budget.progress.has_solution.store(true, Relaxed);
    }

    /// How many threads a step over this many items is worth.
    pub fn size(&self, timer: &StepTimer, items: usize) -> usize {
        if self.settings.shares_all {
            return self.settings.thread_count().min(items).max(1);
        }
        let worth = (timer.nanos_per_item * items as f64 / NANOS_PER_THREAD) as usize;
        if worth < 2 || timer.spent < LARGE { 1 } else { worth.min(self.settings.thread_count()) }
    }

    /// Begins a step: a stopwatch, unless the step is too small to repay a look at the clock, and its threads.
    pub fn begin(&self, timer: &StepTimer, items: usize) -> (Option<Stopwatch>, usize) {
        (
            (items >= TIMED).then(Stopwatch::start),
            if items >= TIMED || self.settings.shares_all { self.size(timer, items) } else { 1 },
        )
    }

    /// Runs `work` on `threads` threads, this one among them, and gives each one's result.
    pub fn run<T: Send>(&mut self, threads: usize, work: impl Fn(&mut WorkerContext) -> T + Sync) -> Vec<T> {
        let (space, budget, context) = (self.space, self.budget, &mut self.context);
        together(threads, || work(context), || work(&mut WorkerContext::new(space, budget)))
    }

    /// Runs `work` once on each job.
    pub fn each<J: Send>(&mut self, threads: usize, jobs: &mut [J], work: impl Fn(&mut WorkerContext, &mut J) + Sync) {
        if threads.min(jobs.len()) <= 1 {
            return jobs.iter_mut().for_each(|job| work(&mut self.context, job));
        }
        let threads = threads.min(jobs.len());
        let queue = Mutex::new(jobs.iter_mut());
        let next = || locked(&queue).next();
        self.run(threads, |context| std::iter::from_fn(next).for_each(|job| work(context, job)));
    }
}

impl StepTimer {
    /// How many items a thread should take between two meetings of the workers: a few milliseconds' worth.
    pub fn round(&self) -> usize {
        ((20.0 * NANOS_PER_THREAD / self.nanos_per_item) as usize).clamp(1 << 8, 1 << 14)
    }

    /// Records a step over `items` on `threads` threads that began at `began`.
    pub fn record(&mut self, began: Option<Stopwatch>, items: usize, threads: usize) {
        let Some(took) = began.map(Stopwatch::elapsed) else { return };
        self.spent += took;
        self.nanos_per_item = took.as_nanos() as f64 * threads as f64 / items.max(1) as f64;
    }
}
