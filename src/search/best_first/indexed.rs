//! The nodes of a best-first search of wide states: each state has an id, with its cost and its parent's id beside it.

use super::costs::Costs;
use super::{Job, Nodes};
use crate::host::Pages;
use crate::search::context::WorkerContext;
use crate::search::{Limit, StateIndex};

pub struct Indexed {
    index: StateIndex,
    parents: Pages<u32>,
    costs: Costs,
}

impl Indexed {
    pub fn new(words: usize) -> Indexed {
        Indexed { index: StateIndex::new(words), parents: Pages::default(), costs: Costs::new() }
    }
}

impl Nodes for Indexed {
    fn len(&self) -> usize {
        self.index.len()
    }

    fn plan(&mut self, jobs: &[Job]) -> u64 {
        let offered: usize = jobs.iter().map(|job| job.successors).sum();
        self.index.bytes_after(offered) + ((self.parents.len() + offered) * (4 + self.costs.width())) as u64
    }

    fn gather(&self, nodes: &[(u64, u64)], states: &mut Vec<u64>) {
        nodes.iter().for_each(|&(id, _)| states.extend_from_slice(self.index.state(id as u32)));
    }

    fn retain_current(&self, nodes: &mut Vec<(u64, u64)>) {
        nodes.retain(|&(id, cost)| self.costs.get(id as usize) == cost);
    }

    /// One thread stores all the states, so the others leave it only those that are new or cheaper.
    fn sift(&self, job: &mut Job) {
        let (words, mut kept) = (job.states.len() / job.edges.len().max(1), 0);
        job.found.clear();
        self.index.find_batch(&job.states, &mut job.found);
        job.found.iter().filter(|&&id| id != StateIndex::ABSENT).for_each(|&id| self.costs.prefetch(id as usize));
        for (at, &id) in job.found.iter().enumerate() {
            if id == StateIndex::ABSENT || job.edges[at].1 < self.costs.get(id as usize) {
                job.states.copy_within(at * words..(at + 1) * words, kept * words);
                job.edges[kept] = job.edges[at];
                kept += 1;
            }
        }
        job.states.truncate(kept * words);
        job.edges.truncate(kept);
    }

    fn store(&mut self, jobs: &mut [Job], _: usize) -> Result<(), Limit> {
        for job in jobs {
            job.found.clear();
            let mut next = self.index.len() as u32;
            self.index.insert_batch(&job.states, &mut job.found)?;
            self.parents.resize(self.index.len())?;
            self.costs.resize(self.index.len())?;
            self.costs.admit(job.dearest)?;
            let mut costs = self.costs.all();
            for (&id, &(parent, cost)) in job.found.iter().zip(&job.edges) {
                if id == next || cost < costs.get(id as usize) {
                    next += u32::from(id == next);
                    self.parents[id as usize] = parent as u32;
                    costs.set(id as usize, cost);
                    job.opened.push((id.into(), cost));
                }
            }
        }
        Ok(())
    }

    fn contains(&self, state: &[u64]) -> bool {
        self.index.find(state).is_some()
    }

    fn trail(&mut self, last: u64, _: &[u64], _: &mut WorkerContext) -> Vec<Vec<u64>> {
        let ids = std::iter::successors(Some(last as u32), |&id| (id != 0).then(|| self.parents[id as usize]));
        ids.map(|id| self.index.state(id).to_vec()).collect()
    }
}
