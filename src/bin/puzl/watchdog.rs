//! The last line of defence for `--timeout` and `--memory`.
//!
//! A search looks at its budget and ends cleanly. Checking, compiling, drawing and the work on a single state look less
//! often or never. If that runs far past the deadline, the level is left behind on its thread. If it cannot be left, or
//! takes far too much memory, the main thread ends the process.

use super::{Error, ErrorKind, Shared, row, status};
use puzl::search::{Budget, Limit};
use puzl::unstable::{DEEP_STACK, resident_memory};
use std::io::stdout;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How often [`patrol`] is to be called.
const ROUND: Duration = Duration::from_millis(25);

struct Post {
    /// The budget of the work under way, and how long it may still run past the deadline. That is counted down in
    /// rounds, so that a process which was suspended gets all of it.
    watched: Option<(Budget, Duration)>,
    can_abandon: bool,
}

fn post() -> MutexGuard<'static, Post> {
    static POST: Mutex<Post> = Mutex::new(Post { watched: None, can_abandon: false });
    POST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Holds the work that begins now to a budget.
pub fn arm(budget: &Budget, flags: &Shared) {
    // Time enough for a search to stop, give back its memory and report.
    let grace = Duration::from_secs(1) + flags.timeout.unwrap_or_default() / 20;
    post().watched = Some((budget.clone(), grace));
}

/// Lets the work run on. Nothing is ended while it writes a result.
pub fn disarm() {
    post().watched = None;
}

/// Does work that is given up if it runs far past the deadline. It goes on unheard until it next looks at its budget.
pub fn abandonable<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    if post().watched.as_ref().is_none_or(|(budget, _)| budget.deadline.is_none()) {
        return work();
    }
    post().can_abandon = true;
    let result = supervise(work, || match post().watched.take_if(|(_, grace)| grace.is_zero()) {
        Some(_) => Err(Limit::Time.into()),
        None => Ok(()),
    });
    // Work that ended just as its grace did must not be taken for overdue.
    let mut post = post();
    post.watched.take_if(|(_, grace)| grace.is_zero());
    post.can_abandon = false;
    result
}

/// Does work on a thread with a deep stack, and calls `each_round` meanwhile. If that fails, the thread is left behind.
pub fn supervise<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    each_round: impl Fn() -> Result<(), Error>,
) -> Result<T, Error> {
    let (running, ended) = mpsc::channel::<()>();
    let worker = std::thread::Builder::new().stack_size(DEEP_STACK).spawn(move || {
        let _running = running;
        work()
    });
    let worker =
        worker.map_err(|error| Error::new(format!("cannot start a thread: {error}")).with_kind(ErrorKind::Limit))?;
    while ended.recv_timeout(ROUND) == Err(RecvTimeoutError::Timeout) {
        each_round()?;
    }
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Ends the process if the work is far past its budget.
pub fn patrol() {
    let mut post = post();
    let can_abandon = post.can_abandon;
    let Some((budget, grace)) = &mut post.watched else { return };
    if budget.deadline.is_some_and(|deadline| Instant::now() > deadline) && !budget.progress.has_solution() {
        *grace = grace.saturating_sub(ROUND);
    }
    let most = match budget.memory {
        Some(given) => given.saturating_add(given / 2).saturating_add(256 << 20),
        None => budget.memory_limit() / 5 * 6,
    };
    let limit = match resident_memory() {
        Some(bytes) if bytes > most => Limit::Memory,
        _ if grace.is_zero() && !can_abandon => Limit::Time,
        _ => return,
    };
    let level = row::level_name().unwrap_or_default();
    let error = Error::from(limit)
        .with_help(format!("the work on `{level}` could not be stopped cleanly, so the whole run has ended"));
    if row::is_owed() {
        let _ = row::write(&mut stdout(), &status::unanswered(&error), serde_json::json!({}));
    }
    std::process::exit(status::report(error) as i32);
}
