//! How a search ends.

use std::fmt;
use std::path::PathBuf;

use super::Limit;

/// What a search for a goal found, and the work that it took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The answer.
    pub outcome: Outcome,
    /// How many states had their successors listed.
    pub expanded: u64,
    /// How many different states were met.
    pub stored: u64,
}

/// The answer of a search for a goal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// A path to a goal. None costs less, unless the search was weighted.
    Solved(Path),
    /// No goal can be reached.
    Unsolvable,
    /// The search ended without an answer.
    Halted(Halt),
}

/// A way through a space.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Path {
    /// The states passed: the start first, and each a successor of the one before.
    pub states: Vec<Vec<u64>>,
    /// The sum of the cheapest edges between them.
    pub cost: u64,
}

/// The size of a space. Counts are of positions, where a state stands for several.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// How many can be reached from the start.
    pub states: u64,
    /// Each least cost that occurs, in rising order, with how many have it.
    pub depths: Vec<(u64, u64)>,
    /// How many states had their successors listed.
    pub expanded: u64,
    /// Why the count ended early, if it did. The other fields then cover the depths that were finished.
    pub halt: Option<Halt>,
}

/// Why a search ended without an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Halt {
    /// The [`Budget`](super::Budget) ran out.
    #[non_exhaustive]
    Limit {
        /// Which part of it.
        limit: Limit,
        /// No solution costs less than this.
        lower_bound: u64,
    },
    /// The space gave a [`Fault`](super::Fault) at the last state of this path.
    Fault(Path),
    /// The space's bound is too high at the last state of `path`, so no optimum can be proved with it.
    #[non_exhaustive]
    Overshoot {
        /// The way to the state.
        path: Path,
        /// The state's bound.
        bound: u64,
        /// The lower cost at which a goal was reached from it.
        actual: u64,
    },
    /// Something outside the puzzle went wrong.
    Failed(Failure),
}

/// A fault in a search's files or peers. Its text names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(pub(crate) Cause);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A path costs more than 64 bits can hold.
    CostOverflow,
    Io {
        path: PathBuf,
        error: String,
    },
    DiskFull {
        path: PathBuf,
    },
    Damaged {
        path: PathBuf,
        why: &'static str,
    },
    Version {
        path: PathBuf,
        found: u32,
    },
    OtherSearch {
        path: PathBuf,
    },
    OtherWorkers {
        path: PathBuf,
        workers: usize,
    },
    Locked {
        path: PathBuf,
    },
    /// The cluster could not be formed.
    Join {
        peer: String,
        why: String,
    },
    /// A connection broke, or a process ended, with no notice.
    PeerLost {
        which: String,
    },
    /// Another worker failed, and this is what it said.
    Peer {
        worker: usize,
        message: String,
        transient: bool,
    },
}

impl Failure {
    /// Whether the machine gave out, so that the same search may succeed later. If not, the request is at fault.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.0, Cause::DiskFull { .. } | Cause::PeerLost { .. } | Cause::Peer { transient: true, .. })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const RESUME: &str = "the same command goes on from the last checkpoint";
        match &self.0 {
            Cause::CostOverflow => write!(f, "the cost of a path does not fit in 64 bits"),
            Cause::Io { path, error } => write!(f, "cannot use {}: {error}", path.display()),
            Cause::DiskFull { path } => write!(f, "no room to write {}; once there is, {RESUME}", path.display()),
            Cause::Damaged { path, why } => {
                write!(f, "{} is damaged ({why}); start again in an empty work directory", path.display())
            }
            Cause::Version { path, found } => {
                write!(f, "{} has file format {found}, which this version cannot read", path.display())
            }
            Cause::OtherSearch { path } => write!(
                f,
                "{} holds another search (the puzzle or its options differ); use another work directory",
                path.display()
            ),
            Cause::OtherWorkers { path, workers } => write!(
                f,
                "{} holds a search split among {workers} workers; run it with the same processes and threads as before",
                path.display()
            ),
            Cause::Locked { path } => write!(f, "{} is in use by another run", path.display()),
            Cause::Join { peer, why } => write!(f, "cannot form the cluster: {peer}: {why}"),
            Cause::PeerLost { which } => write!(f, "a worker of the cluster was lost ({which}); {RESUME}"),
            Cause::Peer { worker, message, .. } => write!(f, "worker {worker} failed: {message}"),
        }
    }
}

impl std::error::Error for Failure {}

/// Why an engine stopped, before the lower bound is known.
#[derive(Clone, Debug)]
pub(super) enum Stop {
    Limit(Limit),
    Failed(Cause),
}

impl Stop {
    pub fn halt(self, lower_bound: u64) -> Halt {
        match self {
            Stop::Limit(limit) => Halt::Limit { limit, lower_bound },
            Stop::Failed(cause) => Halt::Failed(Failure(cause)),
        }
    }
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        Stop::Limit(limit)
    }
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Stop {
        Stop::Failed(cause)
    }
}

/// The memory of a list that grows by doubling, once it has one more entry. That includes the room that it has left.
pub(super) fn doubling_bytes<T>(list: &[T]) -> u64 {
    ((list.len() + 1).next_power_of_two() * size_of::<T>()) as u64 * 3 / 2
}

/// What every engine keeps count of.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub expanded: u64,
    pub stored: u64,
    /// As in [`Census`]; kept only while counting.
    pub depths: Vec<(u64, u64)>,
}

impl Tally {
    /// Adds positions at a cost no lower than any before.
    pub fn add(&mut self, cost: u64, positions: u64) {
        match self.depths.last_mut() {
            Some((last, count)) if *last == cost => *count += positions,
            _ if positions > 0 => self.depths.push((cost, positions)),
            _ => {}
        }
    }

    pub fn report(self, outcome: Outcome) -> Report {
        Report { outcome, expanded: self.expanded, stored: self.stored }
    }

    /// The result of a count, which is a search with no goal.
    pub fn census(self, outcome: Outcome) -> Census {
        let halt = if let Outcome::Halted(halt) = outcome { Some(halt) } else { None };
        let states = self.depths.iter().map(|&(_, count)| count).sum();
        Census { states, depths: self.depths, expanded: self.expanded, halt }
    }
}
