//! Runs a level on the reference interpreter where it has no ground rules.

use crate::machine::Machine;
use crate::model::{Cost, Label, MetricId, Model, State};
use crate::passes::{Passes, Verdict};
use crate::reference::{self, Key, RunError};
use crate::search::{Expander, Facts, Fault, Space, Successors};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Mutex};

pub struct Program(Model);

pub fn compile(model: &Model, _: Passes) -> Arc<Program> {
    Arc::new(Program(model.clone()))
}

impl Program {
    pub fn layout(&self) -> String {
        "plain values\n".into()
    }
    pub fn ir(&self, _: Option<MetricId>) -> String {
        "plain statements\n".into()
    }
    pub fn verdicts(&self) -> Vec<Verdict> {
        Vec::new()
    }
    pub fn stop_when(&self, _: impl Fn() -> bool) {}
    pub fn widened(&self) -> Option<Arc<Program>> {
        None
    }
    pub fn met_endless_repeat(&self) -> bool {
        false
    }
}

pub struct General(Arc<Program>, MetricId, Mutex<(Vec<State>, FxHashMap<Key, u64>)>);

impl General {
    pub fn new(program: Arc<Program>, metric: MetricId) -> General {
        General(program, metric, Mutex::default())
    }

    fn edges(&self, state: State, out: &mut Successors) -> Result<(), RunError> {
        let (model, mut seen) = (&self.0.0, FxHashSet::default());
        let mut open: Vec<(State, Option<Label>)> = vec![(state, None)];
        while let Some((from, last)) = open.pop() {
            for mut way in reference::ways(model, &from)? {
                let cost = reference::cost(model, self.1, &from, &way.label, last.as_ref())?;
                let next = way.outcomes.remove(0).state;
                let is_run = matches!(model.metrics[self.1.index()].costs[way.label.id.index()], Cost::OncePer(_));
                if last.is_none() || (is_run && cost == 0) {
                    out.states.extend(self.encode(&next));
                    out.costs.push(if is_run { 1 } else { cost });
                    if is_run && seen.insert((next.clone(), way.label.clone())) {
                        open.push((next, Some(way.label)));
                    }
                }
            }
        }
        out.ends.push(out.states.len() as u32);
        Ok(())
    }
}

impl Machine for General {
    fn encode(&self, state: &State) -> Vec<u64> {
        let (states, ids) = &mut *self.2.lock().unwrap();
        vec![*ids.entry(reference::key(state)).or_insert_with(|| {
            states.push(state.clone());
            states.len() as u64 - 1
        })]
    }
    fn decode(&self, words: &[u64]) -> State {
        self.2.lock().unwrap().0[words[0] as usize].clone()
    }
    fn layout(&self) -> String {
        self.0.layout()
    }
    fn ir(&self) -> String {
        self.0.ir(None)
    }
}

impl Space for General {
    fn words(&self) -> usize {
        1
    }
    fn start(&self) -> Vec<u64> {
        self.encode(&reference::starts(&self.0.0).unwrap()[0].state)
    }
    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }
    fn facts(&self) -> Facts {
        Facts { has_bound: self.0.0.estimate.is_some() && self.1 == MetricId(0), ..Facts::default() }
    }
}

impl Expander for &General {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        batch
            .iter()
            .enumerate()
            .try_for_each(|(index, &id)| self.edges(self.decode(&[id]), out).map_err(|_| Fault { index }))
    }
    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        for (index, &id) in batch.iter().enumerate() {
            if reference::is_goal(&self.0.0, &self.decode(&[id])).map_err(|_| Fault { index })? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
    fn bound(&mut self, batch: &[u64], out: &mut Vec<u64>) -> Result<(), Fault> {
        for (index, &id) in batch.iter().enumerate() {
            out.push(reference::estimate(&self.0.0, &self.decode(&[id])).map_err(|_| Fault { index })?);
        }
        Ok(())
    }
}
