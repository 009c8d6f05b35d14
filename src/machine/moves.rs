//! The single moves of one packed state, in flat lists that are used again for the next.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Moves {
    pub ways: Vec<Way>,
    /// The outcomes of all the ways, in order. Equal ones are not merged.
    pub ends: Vec<End>,
    /// The state of each end.
    pub states: Vec<u64>,
}

/// One legal way to make a move.
#[derive(Clone, Debug)]
pub struct Way {
    /// What it costs if it continues no run.
    pub cost: u64,
    pub run: Option<Run>,
    pub ends: Range<usize>,
}

/// The keys of a move that belongs to a run. A move continues the one before if its `before` is that one's `after`.
/// Only keys from one lister can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub before: u32,
    pub after: u32,
}

/// Where a move may end.
#[derive(Clone, Copy, Debug)]
pub struct End {
    pub probability: f64,
    /// What the whole move scored.
    pub score: u64,
    pub lost: bool,
}

impl Moves {
    pub fn clear(&mut self) {
        self.ways.clear();
        self.ends.clear();
        self.states.clear();
    }

    /// Begins a way, which has no end yet.
    pub fn push(&mut self, cost: u64, run: Option<Run>) {
        self.ways.push(Way { cost, run, ends: self.ends.len()..self.ends.len() });
    }

    /// Adds an end to the last way.
    pub fn push_end(&mut self, state: &[u64], end: End) {
        self.states.extend_from_slice(state);
        self.ends.push(end);
        self.ways.last_mut().expect("a way has been begun").ends.end += 1;
    }

    /// Takes back the last way.
    pub fn pop(&mut self) {
        if let Some(Way { ends, .. }) = self.ways.pop() {
            self.states.truncate(ends.start * (self.states.len() / ends.end));
            self.ends.truncate(ends.start);
        }
    }

    /// The state of an end.
    pub fn state(&self, end: usize) -> &[u64] {
        let words = self.states.len() / self.ends.len();
        &self.states[end * words..][..words]
    }
}
