//! Shares work among threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// Runs `work` once for each tool, on as many threads as the system gives. Any run must be able to do all the work.
pub fn together<T: Send, R: Send>(mut tools: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let (own, work) = (tools.pop(), &work);
    thread::scope(|scope| {
        let spawn = |tool| thread::Builder::new().spawn_scoped(scope, move || work(tool)).ok();
        let others: Vec<_> = tools.into_iter().map_while(spawn).collect();
        let own = own.map(work);
        let join =
            |other: thread::ScopedJoinHandle<R>| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        others.into_iter().map(join).chain(own).collect()
    })
}

/// Starting a thread, and waiting for it, pays only for this many jobs.
const JOBS_PER_THREAD: usize = 8;

/// The results of `work` on each job, in order.
pub fn map<J: Sync, R: Send>(threads: usize, jobs: &[J], work: impl Fn(&J) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = |()| {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        taken.map_while(|i| Some((i, work(jobs.get(i)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> =
        together(vec![(); threads.min(jobs.len().div_ceil(JOBS_PER_THREAD))], take).into_iter().flatten().collect();
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
