//! Least costs over single moves, where a run of moves costs 1. One algorithm serves both directions.
//!
//! Under `once per` the cost of going on depends on the move just made, so Dijkstra's algorithm runs over the arcs
//! that belong to runs as well as over the nodes.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

/// A distance: by cost, and among equal costs by single moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Far {
    pub cost: u64,
    pub steps: u32,
}

impl Far {
    pub const ZERO: Far = Far { cost: 0, steps: 0 };
    pub const NEVER: Far = Far { cost: u64::MAX, steps: u32::MAX };

    /// One move further, unless the cost overflows.
    pub fn then(self, cost: u64) -> Option<Far> {
        Some(Far { cost: self.cost.checked_add(cost).filter(|&sum| sum < u64::MAX)?, steps: self.steps + 1 })
    }

    pub fn reached(self) -> Option<Far> {
        (self != Far::NEVER).then_some(self)
    }
}

/// The keys of a move that belongs to a run. A move continues the one before if its `before` is that one's `after`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub before: u32,
    pub after: u32,
}

/// A move, in the direction of the sweep.
pub struct Arc {
    pub to: u32,
    pub cost: u64,
    pub run: Option<Run>,
}

/// A graph to sweep, which may be made as the sweep goes.
pub trait Terrain {
    type Error: From<Overflow>;

    /// Called once for each node, nearest first, before its arcs are asked for. False ends the sweep.
    fn settle(&mut self, node: u32, far: Far) -> Result<bool, Self::Error>;

    fn arcs(&self, node: u32) -> Range<usize>;

    fn arc(&self, arc: usize) -> Arc;
}

/// A path costs more than 64 bits hold.
pub struct Overflow;

/// The distances that a sweep found. Both lists stop early where the rest is [`Far::NEVER`].
#[derive(Default)]
pub struct Swept {
    pub nodes: Vec<Far>,
    /// For an arc of a run, the least distance of a path that ends with it.
    pub arcs: Vec<Far>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Node(u32),
    Arc(u32),
}

/// Items in order of distance. Those that come in order, as all do when every move costs 1, bypass the heap.
#[derive(Default)]
struct Queue {
    ordered: VecDeque<(Far, Item)>,
    heap: BinaryHeap<Reverse<(Far, Item)>>,
}

impl Queue {
    fn offer(&mut self, best: &mut Vec<Far>, item: Item, far: Far) {
        let (Item::Node(index) | Item::Arc(index)) = item;
        best.resize(best.len().max(index as usize + 1), Far::NEVER);
        if far < best[index as usize] {
            best[index as usize] = far;
            if self.ordered.back().is_none_or(|(last, _)| *last <= far) {
                self.ordered.push_back((far, item));
            } else {
                self.heap.push(Reverse((far, item)));
            }
        }
    }

    fn pop(&mut self) -> Option<(Far, Item)> {
        match (self.ordered.front(), self.heap.peek()) {
            (Some(first), Some(Reverse(least))) if first < least => self.ordered.pop_front(),
            (_, Some(_)) => self.heap.pop().map(|Reverse(least)| least),
            (_, None) => self.ordered.pop_front(),
        }
    }
}

/// The distance of everything from the nearest source.
pub fn sweep<T: Terrain>(terrain: &mut T, sources: impl Iterator<Item = u32>) -> Result<Swept, T::Error> {
    let (mut swept, mut queue, mut settled) = (Swept::default(), Queue::default(), Vec::new());
    sources.for_each(|source| queue.offer(&mut swept.nodes, Item::Node(source), Far::ZERO));
    while let Some((far, item)) = queue.pop() {
        let (node, run) = match item {
            Item::Node(node) => (node, None),
            Item::Arc(arc) if swept.arcs[arc as usize] < far => continue,
            Item::Arc(arc) => {
                let arc = terrain.arc(arc as usize);
                (arc.to, arc.run)
            }
        };
        settled.resize(settled.len().max(node as usize + 1), false);
        let is_new = !std::mem::replace(&mut settled[node as usize], true);
        if is_new {
            swept.nodes.resize(swept.nodes.len().max(node as usize + 1), Far::NEVER);
            swept.nodes[node as usize] = far;
            if !terrain.settle(node, far)? {
                break;
            }
        } else if run.is_none() {
            continue;
        }
        for index in terrain.arcs(node) {
            let arc = terrain.arc(index);
            let goes_on = run.zip(arc.run).is_some_and(|(last, next)| last.after == next.before);
            if goes_on || is_new {
                let far = far.then(if goes_on { 0 } else { arc.cost }).ok_or(Overflow)?;
                match arc.run {
                    Some(_) => queue.offer(&mut swept.arcs, Item::Arc(index as u32), far),
                    None => queue.offer(&mut swept.nodes, Item::Node(arc.to), far),
                }
            }
        }
    }
    Ok(swept)
}
