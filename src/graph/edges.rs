//! The edges of a graph, in a few bytes each, and the sweeps along and against them.

use super::sweep::{Arc, Distance, LazyGraph, Swept, sweep};
use crate::level::Error;
use crate::machine::Run;
use std::ops::Range;

/// Edges, grouped by source. A column that would say the same for every edge is left empty.
#[derive(Default)]
pub struct Edges {
    /// Where each node's edges end.
    pub ends: Vec<u32>,
    pub targets: Vec<u32>,
    pub costs: Vec<u64>,
    pub probabilities: Vec<f64>,
    pub runs: Vec<Option<Run>>,
}

impl Edges {
    pub fn of(&self, node: usize) -> Range<usize> {
        node.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[node] as usize
    }

    pub fn push(&mut self, Arc { to, cost, run }: Arc) {
        fn note<T: Copy + PartialEq>(column: &mut Vec<T>, edge: usize, entry: T, usual: T) {
            if entry != usual || !column.is_empty() {
                column.resize(edge, usual);
                column.push(entry);
            }
        }
        note(&mut self.costs, self.targets.len(), cost, 1);
        note(&mut self.runs, self.targets.len(), run, None);
        self.targets.push(to);
    }

    pub fn arc(&self, edge: usize) -> Arc {
        Arc {
            to: self.targets[edge],
            cost: self.costs.get(edge).copied().unwrap_or(1),
            run: self.runs.get(edge).copied().flatten(),
        }
    }

    /// About the most memory that these take, with the reversed copy and its distances.
    pub fn bytes(&self) -> u64 {
        let columns = 8 * self.targets.len() + 16 * self.costs.len() + 8 * self.probabilities.len();
        (8 * self.ends.len() + columns + 60 * self.runs.len()) as u64
    }

    /// Gives each target a new number, or drops the edge. Tells which nodes lost edges.
    pub fn renumber(&mut self, number: impl Fn(u32) -> Option<u32>) -> Vec<bool> {
        fn shift<T: Copy>(column: &mut [T], from: usize, to: usize) {
            if let Some(&entry) = column.get(from) {
                column[to] = entry;
            }
        }
        let (mut first, mut kept, mut has_lost) = (0, 0, vec![false; self.ends.len()]);
        for (end, has_lost) in self.ends.iter_mut().zip(&mut has_lost) {
            for edge in first..*end as usize {
                let Some(target) = number(self.targets[edge]) else {
                    *has_lost = true;
                    continue;
                };
                self.targets[kept] = target;
                shift(&mut self.costs, edge, kept);
                shift(&mut self.probabilities, edge, kept);
                shift(&mut self.runs, edge, kept);
                kept += 1;
            }
            first = std::mem::replace(end, kept as u32) as usize;
        }
        self.targets.truncate(kept);
        self.costs.truncate(kept);
        self.probabilities.truncate(kept);
        self.runs.truncate(kept);
        has_lost
    }

    /// The distances from the nearest source, with an entry for every node.
    pub fn distances(&self, sources: impl Iterator<Item = u32>) -> Result<Swept, Error> {
        let mut swept = sweep(&mut &*self, sources)?;
        swept.nodes.resize(self.ends.len(), Distance::NEVER);
        swept.arcs.resize(self.runs.len(), Distance::NEVER);
        Ok(swept)
    }

    /// The same edges the other way round, and, if there are runs, where each edge went.
    pub fn reversed(&self) -> (Edges, Vec<u32>) {
        let mut next = vec![0u32; self.ends.len()];
        self.targets.iter().for_each(|&target| next[target as usize] += 1);
        let mut total = 0;
        next.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let mut back = Edges {
            targets: vec![0; self.targets.len()],
            costs: vec![0; self.costs.len()],
            runs: vec![None; self.runs.len()],
            ..Edges::default()
        };
        let mut places = Vec::with_capacity(self.runs.len());
        for (source, edge) in (0..self.ends.len()).flat_map(|node| self.of(node).map(move |edge| (node, edge))) {
            let place = next[self.targets[edge] as usize] as usize;
            next[self.targets[edge] as usize] += 1;
            back.targets[place] = source as u32;
            if let Some(&cost) = self.costs.get(edge) {
                back.costs[place] = cost;
            }
            if let Some(run) = self.runs.get(edge) {
                back.runs[place] = run.map(|run| Run { before: run.after, after: run.before });
                places.push(place as u32);
            }
        }
        back.ends = next;
        (back, places)
    }
}

impl LazyGraph for &Edges {
    fn arcs(&self, node: u32) -> Range<usize> {
        self.of(node as usize)
    }

    fn arc(&self, arc: usize) -> Arc {
        Edges::arc(self, arc)
    }
}
