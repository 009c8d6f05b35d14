//! A program as a space to search.

use super::Halt;
use super::flood::Flood;
use super::runner::{Runner, Unit};
use crate::compile::{Entry, Program};
use crate::machine::Machine;
use crate::model::{Cost, MetricId, MoveId, State};
use crate::search::{Expander, Facts, Fault, Space, Successors};
use std::sync::Arc;

/// Any level without chance, in one metric.
pub struct General {
    program: Arc<Program>,
    metric: MetricId,
    successors: Arc<Unit>,
    /// By move, the code that continues its runs.
    runs: Vec<Arc<Unit>>,
    goal: Arc<Unit>,
    estimate: Arc<Unit>,
}

impl General {
    pub fn new(program: Arc<Program>, metric: MetricId) -> General {
        let unit = |entry| Unit::new(&program, entry);
        let moves = program.runs(metric).last().map_or(0, |id| id.0 + 1);
        let runs = (0..moves).map(|id| unit(Entry::Run(metric, MoveId(id)))).collect();
        let (successors, goal, estimate) = (unit(Entry::Successors(metric)), unit(Entry::Goal), unit(Entry::Estimate));
        General { program, metric, successors, runs, goal, estimate }
    }

    #[cfg(test)]
    pub(super) fn warm_up(&self) {
        self.runs.iter().chain([&self.successors, &self.goal, &self.estimate]).for_each(|unit| unit.warm_up());
    }

    fn has_unit_cost(&self) -> bool {
        let costs = &self.program.model().metrics[self.metric.index()].costs;
        costs.iter().all(|cost| matches!(cost, Cost::Fixed(1) | Cost::OncePer(_)))
    }
}

impl Space for General {
    fn words(&self) -> usize {
        self.program.words()
    }

    fn start(&self) -> Vec<u64> {
        self.program.encode(&self.program.plan().base)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        let (words, record_len) = (self.words(), self.program.record_len(self.metric));
        Box::new(Worker {
            words,
            record_len,
            unit_cost: self.has_unit_cost(),
            successors: Runner::new(&self.successors),
            flood: (!self.runs.is_empty()).then(|| Flood::new(&self.runs, words, record_len)),
            goal: Runner::new(&self.goal),
            estimate: Runner::new(&self.estimate),
        })
    }

    fn facts(&self) -> Facts {
        Facts {
            unit_cost: self.has_unit_cost(),
            has_bound: self.metric.index() == 0 && self.program.model().estimate.is_some(),
            bits: (self.words() == 1).then(|| self.program.bits().max(1)),
            ..Facts::default()
        }
    }
}

impl Machine for General {
    fn encode(&self, state: &State) -> Vec<u64> {
        self.program.encode(state)
    }

    fn decode(&self, words: &[u64]) -> State {
        self.program.decode(words)
    }

    fn layout(&self) -> String {
        self.program.layout()
    }

    fn ir(&self) -> String {
        self.program.ir(Some(self.metric))
    }
}

struct Worker {
    words: usize,
    record_len: usize,
    unit_cost: bool,
    successors: Runner,
    flood: Option<Flood>,
    goal: Runner,
    estimate: Runner,
}

impl Worker {
    /// Records that are bare states go straight to the caller's buffer.
    fn expand_bare(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        let runner = &mut self.successors;
        std::mem::swap(&mut runner.library.output, &mut out.states);
        let mut len = runner.library.output.len();
        let mut count = (len / self.words) as u32;
        let ended = batch.chunks_exact(self.words).enumerate().try_for_each(|(index, state)| {
            runner.run(state).map_err(|_| Fault { index })?;
            // Both are small, and a 32-bit division is the quicker.
            count += (runner.library.output.len() - len) as u32 / self.words as u32;
            len = runner.library.output.len();
            out.ends.push(count);
            Ok(())
        });
        runner.library.output.truncate(len);
        std::mem::swap(&mut runner.library.output, &mut out.states);
        ended
    }

    fn expand_one(&mut self, state: &[u64], out: &mut Successors) -> Result<usize, Halt> {
        self.successors.library.output.clear();
        self.successors.run(state)?;
        let (words, unit_cost) = (self.words, self.unit_cost);
        let mut count = 0;
        let mut emit = |record: &[u64]| {
            record[..words].iter().for_each(|&word| out.states.push(word));
            if !unit_cost {
                out.costs.push(record[words]);
            }
            count += 1;
        };
        let records = &self.successors.library.output;
        match &mut self.flood {
            Some(flood) => flood.fill(state, records, emit)?,
            None => records.chunks_exact(self.record_len).for_each(&mut emit),
        }
        Ok(count)
    }
}

impl Expander for Worker {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        prepare(&mut self.successors)?;
        if self.record_len == self.words {
            return self.expand_bare(batch, out);
        }
        let mut count = out.states.len() / self.words;
        for (index, state) in batch.chunks_exact(self.words).enumerate() {
            count += self.expand_one(state, out).map_err(|_| {
                out.states.truncate(count * self.words);
                out.costs.truncate(count);
                Fault { index }
            })?;
            out.ends.push(count as u32);
        }
        Ok(())
    }

    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        prepare(&mut self.goal)?;
        for (index, state) in batch.chunks_exact(self.words).enumerate() {
            if self.goal.run(state).map_err(|_| Fault { index })? != 0 {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn bound(&mut self, batch: &[u64], out: &mut Vec<u64>) -> Result<(), Fault> {
        prepare(&mut self.estimate)?;
        for (index, state) in batch.chunks_exact(self.words).enumerate() {
            out.push(self.estimate.run(state).map_err(|_| Fault { index })? as u64);
        }
        Ok(())
    }
}

fn prepare(runner: &mut Runner) -> Result<(), Fault> {
    runner.prepare().map_err(|_| Fault { index: 0 })
}
