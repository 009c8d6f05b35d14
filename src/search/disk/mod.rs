//! External-memory breadth-first search with delayed duplicate detection (Korf, "Best-first frontier search with
//! delayed duplicate detection", 2004), on one machine or many. A stopped run goes on from its last checkpoint.
//!
//! Each worker owns the states that hash to it, and has its own files. `docs/large-searches.md` has their format.

mod checkpoint;
mod exchange;
mod folder;
mod join;
mod link;
mod peers;
mod recover;
mod run;
mod sorting;
mod vetted;
mod worker;

use std::thread;

use timely::communication::Hooks;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};

use super::outcome::{Cause, Stop, Tally};
use super::words::hash;
use super::{Facts, Failure, Gate, Halt, Outcome, Question, Search, Settings, Space, Work};
pub use checkpoint::{Stored, stored_in};
use link::Lost;
use peers::Peers;
use sorting::Shape;
use worker::Worker;

/// The version of the files. Version 1 differs only in that a checkpoint has no plan.
const FORMAT: u32 = 2;

/// What all the workers of a search agree on.
struct Plan<'a> {
    space: &'a dyn Space,
    facts: Facts,
    settings: &'a Settings,
    work: &'a Work,
    question: Question,
    /// Covers all that the meaning of a stored state rests on.
    fingerprint: u64,
    /// The workers in each process.
    threads: usize,
}

impl Plan<'_> {
    /// The shape of a state that has been met but is in no layer yet.
    fn shape(&self) -> Shape {
        let key = self.space.words();
        Shape { key, width: key + usize::from(!self.facts.unit_cost) }
    }
}

/// It never pauses. Its checkpoints are how it goes on.
pub struct OnDisk<'a> {
    pub space: &'a dyn Space,
    pub settings: &'a Settings,
    pub work: &'a Work,
    pub question: Question,
}

impl Search for OnDisk<'_> {
    fn through(&mut self, _: &mut Gate) -> (Outcome, Tally) {
        let OnDisk { space, settings, work, question } = *self;
        let (facts, fingerprint) = (space.facts(), fingerprint(space, &work.identity, question));
        let threads = match &work.cluster {
            Some(_) => settings.threads.max(1), // Machines may differ in cores, and must not differ in workers.
            None => stored_in(&work.dir).map_or_else(|| local_workers(settings, work), |stored| stored.workers),
        };
        vetted::vetted(space, &work.dir, |space| {
            let plan = Plan { space, facts, settings, work, question, fingerprint, threads };
            run_workers(&plan).unwrap_or_else(|stop| (Outcome::Halted(stop.halt(0)), Tally::default()))
        })
    }
}

/// What the checkpoints of a search are known by.
pub fn fingerprint(space: &dyn Space, identity: &str, question: Question) -> u64 {
    let (facts, mut words) = (space.facts(), vec![question as u64]);
    words.extend([facts.unit_cost, facts.reversible, facts.layered].map(u64::from));
    words.extend(identity.bytes().map(u64::from).chain(space.start()));
    hash(&words)
}

fn local_workers(settings: &Settings, work: &Work) -> usize {
    // Each worker holds up to 60 files open, and most systems allow a process 1024.
    const MOST: u64 = 16;
    let afforded = (settings.budget.memory_limit() / work.tuning.worker_memory).clamp(1, MOST);
    settings.thread_count().min(afforded as usize)
}

fn run_workers(plan: &Plan) -> Result<(Outcome, Tally), Stop> {
    let (local, lost) =
        (ProcessBuilder::new_typed_vector(plan.threads, Hooks::default().refill, None), Lost::default());
    let (builders, network) = match plan.work.cluster.as_ref().filter(|cluster| cluster.hosts.len() > 1) {
        Some(cluster) => {
            join::join(plan, cluster, local, &lost).map(|(builders, network)| (builders, Some(network)))?
        }
        None => (local.into_iter().map(AllocatorBuilder::Process).collect(), None),
    };
    let ends: Vec<_> = thread::scope(|scope| {
        let work = |builder| Worker::search(plan, Peers::new(builder, &lost, plan));
        let workers: Vec<_> = builders.into_iter().map(|builder| scope.spawn(move || work(builder))).collect();
        workers.into_iter().map(|worker| worker.join()).collect()
    });
    if let Some(network) = network {
        network.close(join::MOMENT);
    }
    let ends = ends.into_iter().map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    // The workers all end alike, but one that failed has the cause, where the others have only its text.
    let is_secondhand =
        |(outcome, _): &(Outcome, Tally)| matches!(outcome, Outcome::Halted(Halt::Failed(Failure(Cause::Peer { .. }))));
    Ok(ends.min_by_key(is_secondhand).expect("there is at least one worker"))
}
