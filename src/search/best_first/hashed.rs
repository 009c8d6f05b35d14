//! The nodes of a best-first search of one-word states: a quotiented hash table, with a cost beside each slot.
//!
//! The hash is a bijection, so it stands for the state. Its top 8 bits choose a shard and need not be stored. In their
//! place a slot names the shard of the state's parent, so that a path is found again by a look at 1 state in 256. Each
//! thread stores into shards of its own.

use super::costs::{Costs, CostsMut};
use super::{Job, Nodes};
use crate::host::{Pages, prefetch, threads};
use crate::search::Limit;
use crate::search::context::WorkerContext;
use crate::search::words::{mix, scale, unmix};
use rustc_hash::FxHashSet;

const TAG_BITS: u32 = 8;
const SHARDS: usize = 1 << TAG_BITS;
/// A slot's low bits are 0 if it is free. Otherwise they are its parent's shard, where 1 stands for 0 too.
const TAG: u64 = SHARDS as u64 - 1;

/// How many look-ups are prefetched.
const AHEAD: usize = 16;

/// Up to this many states, the table is kept sparse for short probes.
const SMALL: usize = 1 << 20;

pub struct Hashed {
    slots: Pages<u64>,
    costs: Costs,
    /// How many slots each shard has, and how many of them it uses.
    room: usize,
    used: [usize; SHARDS],
    fullest: usize,
    /// The room that the next offers need.
    planned: usize,
    len: usize,
}

/// Consecutive shards.
struct Shards<'a> {
    first: usize,
    room: usize,
    slots: &'a mut [u64],
    costs: CostsMut<'a>,
    used: &'a mut [usize],
}

fn shard_of(hash: u64) -> usize {
    (hash >> (64 - TAG_BITS)) as usize
}

/// Where the search for a hash begins in its shard, which has these many slots.
#[inline(always)]
fn home(key: u64, room: usize) -> usize {
    scale(key & !TAG, room)
}

/// The slot of a shard that holds a key, or else the free one where it belongs.
#[inline(always)]
fn probe(shard: &[u64], key: u64) -> usize {
    let mut at = home(key, shard.len());
    while shard[at] != 0 && (shard[at] ^ key) > TAG {
        at = if at + 1 == shard.len() { 0 } else { at + 1 };
    }
    at
}

impl Hashed {
    pub fn new() -> Hashed {
        Hashed {
            slots: Pages::default(),
            costs: Costs::new(),
            room: 0,
            used: [0; SHARDS],
            fullest: 0,
            planned: 0,
            len: 0,
        }
    }

    #[inline]
    fn find(&self, state: u64) -> usize {
        let (hash, first) = (mix(state), shard_of(mix(state)) * self.room);
        first + probe(&self.slots[first..][..self.room], hash << TAG_BITS)
    }

    fn state_at(&self, at: usize) -> u64 {
        unmix(((at / self.room) as u64) << (64 - TAG_BITS) | self.slots[at] >> TAG_BITS)
    }

    /// How many slots a shard needs before these jobs are stored.
    fn room_for(&self, jobs: &[Job]) -> usize {
        // Load factors in percent: after growth, and before the next. A state then takes under 13 bytes.
        let (after, before) = match self.costs.width() {
            _ if self.len < SMALL => (20, 55),
            1 => (73, 85),
            _ => (78, 88),
        };
        let (offered, mut fullest) = (jobs.iter().map(|job| job.states.len()).sum::<usize>(), self.fullest);
        if fullest + offered >= self.room {
            let mut used = self.used;
            jobs.iter().flat_map(|job| &job.states).for_each(|&state| used[shard_of(mix(state))] += 1);
            fullest = used.into_iter().max().unwrap_or(0);
        }
        match fullest < self.room && self.len * 100 <= self.room * SHARDS * before {
            true => self.room,
            false => (self.len * 100 / after / SHARDS).max(fullest + fullest / 16 + 4).max(self.room),
        }
    }

    fn parts(&mut self, count: usize) -> impl Iterator<Item = Shards<'_>> + Send {
        let (each, room) = (SHARDS.div_ceil(count), self.room);
        let parts =
            self.slots.chunks_mut(each * room).zip(self.costs.parts(each * room)).zip(self.used.chunks_mut(each));
        parts.enumerate().map(move |(nth, ((slots, costs), used))| Shards {
            first: nth * each,
            room,
            slots,
            costs,
            used,
        })
    }

    /// Spreads the shards out, and then rehashes each in its new place.
    #[cold]
    fn grow(&mut self, room: usize, threads: usize) -> Result<(), Limit> {
        self.slots.resize(room * SHARDS)?;
        self.costs.resize(room * SHARDS)?;
        let old = std::mem::replace(&mut self.room, room);
        for shard in (0..SHARDS).rev() {
            self.slots.copy_within(shard * old..(shard + 1) * old, shard * room);
            self.costs.all().copy_within(shard * old..(shard + 1) * old, shard * room);
        }
        let threads = if self.len < SMALL / 8 { 1 } else { threads };
        threads::map(threads, self.parts(threads), |Shards { slots, mut costs, .. }| {
            let mut held = vec![(0, 0); old + 1];
            for (first, shard) in (0..).step_by(room).zip(slots.chunks_exact_mut(room)) {
                let mut count = 0;
                for (at, &slot) in shard[..old].iter().enumerate() {
                    held[count] = (slot, costs.get(first + at));
                    count += usize::from(slot != 0);
                }
                shard.fill(0);
                for &(slot, cost) in &held[..count] {
                    let at = probe(shard, slot);
                    shard[at] = slot;
                    costs.set(first + at, cost);
                }
            }
        });
        Ok(())
    }

    /// Sorts a shard by cost, with its free slots last, which ends its use as a hash table.
    fn sort(&mut self, shard: usize) {
        let range = shard * self.room..(shard + 1) * self.room;
        let held = range.clone().filter(|&at| self.slots[at] != 0);
        let mut held: Vec<_> = held.map(|at| (self.costs.get(at), self.slots[at])).collect();
        held.sort_unstable();
        for (at, (cost, slot)) in range.zip(held) {
            self.slots[at] = slot;
            self.costs.all().set(at, cost);
        }
    }
}

impl Shards<'_> {
    /// Stores the offers that belong here. Gives the job and the position of each that was new or cheaper.
    fn store(&mut self, jobs: &[Job], kept: &mut Vec<(u32, u32)>) {
        let mut own = Vec::new();
        for (number, job) in (0..).zip(jobs) {
            own.resize(own.len().max(job.states.len() + 1), (0, 0, 0));
            let mut count = 0;
            for (at, &state) in (0u32..).zip(&job.states) {
                let (hash, shard) = (mix(state), shard_of(mix(state)).wrapping_sub(self.first));
                own[count] = (hash << TAG_BITS, shard as u32, at);
                count += usize::from(shard < self.used.len());
            }
            let own = &own[..count];
            own.iter().take(AHEAD).for_each(|offer| self.fetch(offer));
            for (turn, &(key, shard, nth)) in own.iter().enumerate() {
                own.get(turn + AHEAD).into_iter().for_each(|offer| self.fetch(offer));
                let (first, (parent, cost)) = (shard as usize * self.room, job.edges[nth as usize]);
                let at = first + probe(&self.slots[first..][..self.room], key);
                if self.slots[at] == 0 || cost < self.costs.get(at) {
                    self.used[shard as usize] += usize::from(self.slots[at] == 0);
                    self.slots[at] = key | shard_of(mix(parent)).max(1) as u64;
                    self.costs.set(at, cost);
                    kept.push((number, nth));
                }
            }
        }
    }

    #[inline(always)]
    fn fetch(&self, &(key, shard, _): &(u64, u32, u32)) {
        let at = shard as usize * self.room + home(key, self.room);
        prefetch(self.slots, at);
        prefetch(self.slots, (at + 6).min(self.slots.len() - 1));
        self.costs.prefetch(at);
    }
}

impl Nodes for Hashed {
    fn len(&self) -> usize {
        self.len
    }

    fn plan(&mut self, jobs: &[Job]) -> u64 {
        self.planned = self.room_for(jobs);
        let width = jobs.iter().map(|job| Costs::width_of(job.dearest)).fold(self.costs.width(), usize::max);
        (self.planned * SHARDS * (8 + width)) as u64
    }

    fn gather(&self, nodes: &[(u64, u64)], states: &mut Vec<u64>) {
        states.extend(nodes.iter().map(|&(state, _)| state));
    }

    fn retain_current(&self, nodes: &mut Vec<(u64, u64)>) {
        let fetch = |state: u64| {
            let at = shard_of(mix(state)) * self.room + home(mix(state) << TAG_BITS, self.room);
            prefetch(&self.slots, at);
            prefetch(&self.slots, (at + 6).min(self.slots.len() - 1));
            self.costs.prefetch(at);
        };
        nodes.iter().for_each(|&(state, _)| fetch(state));
        nodes.retain(|&(state, cost)| self.costs.get(self.find(state)) == cost);
    }

    fn store(&mut self, jobs: &mut [Job], threads: usize) -> Result<(), Limit> {
        if self.planned > self.room {
            self.grow(self.planned, threads)?;
        }
        jobs.iter().try_for_each(|job| self.costs.admit(job.dearest))?;
        let store = |mut shards: Shards| {
            let mut kept = Vec::new();
            shards.store(jobs, &mut kept);
            kept
        };
        let parts = self.parts(threads);
        let kept: Vec<Vec<_>> =
            if threads == 1 { parts.map(store).collect() } else { threads::map(threads, parts, store) };
        // They are opened in the order of the offers, however many threads there are.
        for job in &mut *jobs {
            job.found.clear();
            job.found.resize(job.states.len(), 0);
        }
        kept.iter().flatten().for_each(|&(job, at)| jobs[job as usize].found[at as usize] = 1);
        for Job { states, edges, found, opened, .. } in jobs {
            opened.resize(states.len() + 1, (0, 0));
            let mut count = 0;
            for ((&state, &(_, cost)), &is_kept) in states.iter().zip(&*edges).zip(&*found) {
                opened[count] = (state, cost);
                count += is_kept as usize;
            }
            opened.truncate(count);
        }
        (self.len, self.fullest) = self.used.iter().fold((0, 0), |(len, most), &used| (len + used, most.max(used)));
        Ok(())
    }

    fn contains(&self, state: &[u64]) -> bool {
        self.slots[self.find(state[0])] != 0
    }

    /// A state is a parent if it leads to the child for no more than the child's cost. Where moves are free, that may go
    /// round in a circle, so the search backtracks.
    fn trail(&mut self, last: u64, start: &[u64], context: &mut WorkerContext) -> Vec<Vec<u64>> {
        let look = |this: &Self, at: usize| (this.state_at(at), this.costs.get(at), (this.slots[at] & TAG) as usize);
        let (mut is_sorted, mut seen) = ([false; SHARDS], FxHashSet::from_iter([last]));
        let mut trail = vec![look(self, self.find(last))];
        while let Some(&(child, cost, tag)) = trail.last().filter(|step| step.0 != start[0]) {
            let parent = [tag, 0].into_iter().take(1 + usize::from(tag == 1)).find_map(|shard| {
                if !std::mem::replace(&mut is_sorted[shard], true) {
                    self.sort(shard);
                }
                let (first, mut end) = (shard * self.room, shard * self.room + self.used[shard]);
                let mut low = first;
                while low < end {
                    let middle = low.midpoint(end);
                    if self.costs.get(middle) <= cost { low = middle + 1 } else { end = middle }
                }
                (first..end).rev().map(|at| look(self, at)).find(|&(state, before, _)| {
                    !seen.contains(&state) && context.edge(&[state], &[child]).is_some_and(|it| it <= cost - before)
                })
            });
            match parent.inspect(|parent| _ = seen.insert(parent.0)) {
                Some(parent) => trail.push(parent),
                None => _ = trail.pop(),
            }
        }
        assert!(!trail.is_empty(), "successors do not change");
        trail.into_iter().map(|(state, ..)| vec![state]).collect()
    }
}
