//! Macro moves by flood fill: follows each run of a `once per` move to every state that it can pass.
//!
//! A run's key names pieces by the slots that they will be unpacked to, so it follows the physical piece among its
//! equals. A state is met again under each key that reaches it.

use super::runner::{Runner, Unit};
use crate::search::{Break, Budget, same};
use std::sync::Arc;

/// One thread's memory for floods. A record is a state, a cost, one more than its run's move or 0, and its key.
pub struct Flood {
    runners: Vec<Runner>,
    words: usize,
    seen: Seen,
}

/// The records of this flood, in the order that they were met.
struct Seen {
    record_len: usize,
    records: Vec<u64>,
    /// A hash table of positions in `records`. An entry counts only if it bears this flood's stamp.
    table: Vec<(u32, usize)>,
    stamp: u32,
}

impl Flood {
    pub fn new(runs: &[Arc<Unit>], words: usize, record_len: usize) -> Flood {
        let seen = Seen { record_len, records: Vec::new(), table: vec![(0, 0); 256], stamp: 0 };
        Flood { runners: runs.iter().map(Runner::new).collect(), words, seen }
    }

    pub fn watch(&mut self, budget: Option<&Budget>) {
        self.runners.iter_mut().for_each(|runner| runner.runtime.budget = budget.cloned());
    }

    /// Emits the records of a state's single moves, and all that their runs lead to.
    pub fn fill(&mut self, origin: &[u64], first: &[u64], mut emit: impl FnMut(&[u64])) -> Result<(), Break> {
        let (words, record_len) = (self.words, self.seen.record_len);
        self.seen.clear();
        for record in first.chunks_exact(record_len) {
            if record[words + 1] == 0 || self.seen.insert(record) {
                emit(record);
            }
        }
        let mut next = 0;
        while let Some(&run) = self.seen.records.get(next + words + 1) {
            // The records that are waiting go in one batch, as far as they are of one move.
            let waiting = self.seen.records[next..].chunks_exact(record_len).take(256);
            let len = waiting.take_while(|record| record[words + 1] == run).count() * record_len;
            let runner = &mut self.runners[run as usize - 1];
            runner.runtime.output.clear();
            runner.run_batch(&self.seen.records[next..next + len], 0)?;
            runner.runtime.poll().map_err(|halt| halt.at(0))?;
            for record in runner.runtime.output.chunks_exact(record_len) {
                // Whatever follows a return to the origin is a first move from it.
                if !same(&record[..words], origin) && (record[words + 1] == 0 || self.seen.insert(record)) {
                    emit(record);
                }
            }
            next += len;
        }
        Ok(())
    }
}

impl Seen {
    fn clear(&mut self) {
        self.records.clear();
        self.stamp = self.stamp.checked_add(1).unwrap_or_else(|| {
            self.table.fill((0, 0));
            1
        });
    }

    /// Whether the record is new.
    #[inline]
    fn insert(&mut self, record: &[u64]) -> bool {
        let Some(free) = self.vacancy(record) else { return false };
        self.table[free] = (self.stamp, self.records.len());
        record.iter().for_each(|&word| self.records.push(word));
        if self.records.len() * 4 > self.table.len() * self.record_len {
            self.grow();
        }
        true
    }

    #[inline]
    fn vacancy(&self, record: &[u64]) -> Option<usize> {
        let hash =
            record.iter().fold(0u64, |hash, &word| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut at = (hash >> (64 - self.table.len().trailing_zeros())) as usize;
        while self.table[at].0 == self.stamp {
            if same(record, &self.records[self.table[at].1..]) {
                return None;
            }
            at = (at + 1) & (self.table.len() - 1);
        }
        Some(at)
    }

    #[cold]
    fn grow(&mut self) {
        self.table = vec![(0, 0); self.table.len() * 2];
        for position in (0..self.records.len()).step_by(self.record_len) {
            if let Some(free) = self.vacancy(&self.records[position..][..self.record_len]) {
                self.table[free] = (self.stamp, position);
            }
        }
    }
}
