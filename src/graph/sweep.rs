//! Dijkstra's algorithm over single moves, where a `once per` run costs 1. It serves forward and backward sweeps.
//!
//! The cost of a move depends on whether it continues the run of the move before. So the arcs that belong to runs get
//! distances of their own, as the nodes do.

use crate::level::Error;
use crate::machine::Run;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

/// A distance: by cost, and among equal costs by single moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    pub cost: u64,
    pub steps: u32,
}

impl Distance {
    pub const ZERO: Distance = Distance { cost: 0, steps: 0 };
    pub const NEVER: Distance = Distance { cost: u64::MAX, steps: u32::MAX };

    /// One move further, unless the cost overflows.
    pub fn then(self, cost: u64) -> Option<Distance> {
        Some(Distance { cost: self.cost.checked_add(cost).filter(|&sum| sum < u64::MAX)?, steps: self.steps + 1 })
    }

    pub fn reached(self) -> Option<Distance> {
        (self != Distance::NEVER).then_some(self)
    }
}

/// A move, in the direction of the sweep.
pub struct Arc {
    pub to: u32,
    pub cost: u64,
    pub run: Option<Run>,
}

/// A graph to sweep, which may be built as the sweep goes.
pub trait LazyGraph {
    /// Called once for each node, nearest first, before its arcs are asked for. False ends the sweep.
    fn settle(&mut self, _node: u32, _distance: Distance) -> Result<bool, Error> {
        Ok(true)
    }

    fn arcs(&self, node: u32) -> Range<usize>;

    fn arc(&self, arc: usize) -> Arc;

    /// The arcs of a node that need not have been settled.
    fn open(&mut self, node: u32) -> Result<Range<usize>, Error> {
        Ok(self.arcs(node))
    }
}

/// What counts as one move from a node: a single one, or under `once per` a run of them.
#[derive(Clone, Copy)]
pub struct Hop {
    pub to: u32,
    pub cost: u64,
    /// Its last arc, and the hop that this continues, by its place in the list.
    pub arc: usize,
    pub before: Option<usize>,
}

/// Replaces `out` with the hops from a node: first its arcs, then the longer runs.
pub fn hops(graph: &mut impl LazyGraph, from: u32, out: &mut Vec<Hop>) -> Result<(), Error> {
    out.clear();
    let mut seen = FxHashSet::default();
    for arc in graph.open(from)? {
        let Arc { to, cost, run } = graph.arc(arc);
        seen.extend(run.map(|run| (to, run.after)));
        out.push(Hop { to, cost, arc, before: None });
    }
    for at in 0.. {
        let Some(&hop) = out.get(at) else { break };
        let Some(last) = graph.arc(hop.arc).run else { continue };
        for arc in graph.open(hop.to)? {
            let Arc { to, run, .. } = graph.arc(arc);
            if to != from && run.is_some_and(|run| run.before == last.after && seen.insert((to, run.after))) {
                out.push(Hop { to, arc, before: Some(at), ..hop });
            }
        }
    }
    Ok(())
}

/// The distances that a sweep found. Entries past the end of either list are [`Distance::NEVER`].
#[derive(Default)]
pub struct Swept {
    pub nodes: Vec<Distance>,
    /// For an arc of a run, the least distance of a path that ends with it.
    pub arcs: Vec<Distance>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Node(u32),
    Arc(u32),
}

/// A priority queue by distance. Items that arrive in order, as all do when every move costs 1, bypass the heap.
#[derive(Default)]
struct Queue {
    ordered: VecDeque<(Distance, Item)>,
    heap: BinaryHeap<Reverse<(Distance, Item)>>,
}

impl Queue {
    fn offer(&mut self, best: &mut Vec<Distance>, item: Item, distance: Distance) {
        let (Item::Node(index) | Item::Arc(index)) = item;
        best.resize(best.len().max(index as usize + 1), Distance::NEVER);
        if distance < best[index as usize] {
            best[index as usize] = distance;
            if self.ordered.back().is_none_or(|(last, _)| *last <= distance) {
                self.ordered.push_back((distance, item));
            } else {
                self.heap.push(Reverse((distance, item)));
            }
        }
    }

    fn pop(&mut self) -> Option<(Distance, Item)> {
        match (self.ordered.front(), self.heap.peek()) {
            (Some(first), Some(Reverse(least))) if first < least => self.ordered.pop_front(),
            (_, Some(_)) => self.heap.pop().map(|Reverse(least)| least),
            (_, None) => self.ordered.pop_front(),
        }
    }
}

/// The distance of everything from the nearest source.
pub fn sweep<T: LazyGraph>(graph: &mut T, sources: impl Iterator<Item = u32>) -> Result<Swept, Error> {
    let (mut swept, mut queue, mut settled) = (Swept::default(), Queue::default(), Vec::new());
    sources.for_each(|source| queue.offer(&mut swept.nodes, Item::Node(source), Distance::ZERO));
    while let Some((distance, item)) = queue.pop() {
        let (node, run) = match item {
            Item::Node(node) => (node, None),
            Item::Arc(arc) if swept.arcs[arc as usize] < distance => continue,
            Item::Arc(arc) => {
                let arc = graph.arc(arc as usize);
                (arc.to, arc.run)
            }
        };
        settled.resize(settled.len().max(node as usize + 1), false);
        let is_new = !std::mem::replace(&mut settled[node as usize], true);
        if is_new {
            swept.nodes.resize(swept.nodes.len().max(node as usize + 1), Distance::NEVER);
            swept.nodes[node as usize] = distance;
            if !graph.settle(node, distance)? {
                break;
            }
        } else if run.is_none() {
            continue;
        }
        for index in graph.arcs(node) {
            let arc = graph.arc(index);
            let goes_on = run.zip(arc.run).is_some_and(|(last, next)| last.after == next.before);
            if goes_on || is_new {
                let distance = distance.then(if goes_on { 0 } else { arc.cost }).ok_or_else(overflow)?;
                match arc.run {
                    Some(_) => queue.offer(&mut swept.arcs, Item::Arc(index as u32), distance),
                    None => queue.offer(&mut swept.nodes, Item::Node(arc.to), distance),
                }
            }
        }
    }
    Ok(swept)
}

pub fn overflow() -> Error {
    Error::in_rules("the cost of a path does not fit in 64 bits")
}
