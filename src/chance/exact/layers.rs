//! Backward induction, layer by layer, for a tabulated game whose states have a weight that only rises.
//!
//! A layer is all the states of one weight: in 2048, of one sum of tiles. The forward pass keeps only each layer's
//! keys, which are packed states. The backward pass makes the moves again, values each afterstate once, and drops a
//! layer's values as soon as no earlier layer can lead to it.

use super::Keep;
use super::size::{self, Sampled};
use super::successors::{Found, spawn};
use crate::chance::engine::Engine;
use crate::chance::{Context, Error, Objective};
use crate::host::threads;
use crate::machine::tabulated::{Cells, Fault, IMAGES, Key, Keys, Symmetry, Tabulated, Weights};
use crate::passes::Pass;
use crate::plain::add_outcome;
use crate::search::{Limit, StateIndex};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

/// How many states one thread takes at a time, and how many such jobs it gets between two rounds of insertions.
const JOB: usize = 1 << 10;
const JOBS: usize = 64;

/// Why the layers give no answer.
pub enum Setback {
    /// The game has no layers, or its rules raise an error. The graph solver takes over, and finds the moves to it.
    Unfit,
    Stop(Error),
}

impl From<Fault> for Setback {
    fn from(_: Fault) -> Setback {
        Setback::Unfit
    }
}

impl From<Limit> for Setback {
    fn from(limit: Limit) -> Setback {
        Setback::Stop(limit.into())
    }
}

/// A game that has layers, and where to explore it from.
pub struct Layers<'a> {
    context: &'a Context<'a>,
    /// `None` when only counting states.
    pub(super) objective: Option<Objective>,
    pub(super) tables: Arc<Tabulated>,
    pub(super) weights: Weights,
    symmetries: Vec<Symmetry>,
    roots: Vec<Cells>,
    /// The amounts by which chance may raise the weight, ascending.
    pub(super) rises: Vec<u64>,
    threads: usize,
}

/// The states of some layers, with their values.
pub struct Values {
    /// How many there were in all the layers.
    pub states: u64,
    /// Whether mirror images were stored once.
    pub merges_images: bool,
    layers: BTreeMap<u64, Layer<f64>>,
    weights: Weights,
    key: Box<KeyOf>,
}

/// Gives the words of a state's key, whatever their number.
type KeyOf = dyn Fn(&Cells) -> Vec<u64> + Send + Sync;

impl Values {
    pub fn of(&self, cells: &Cells) -> Option<f64> {
        let layer = self.layers.get(&self.weights.of(cells))?;
        Some(layer.data[layer.index.find(&(self.key)(cells))? as usize])
    }
}

/// Some keys, and a depth or a value for each.
struct Layer<T> {
    index: StateIndex,
    data: Vec<T>,
}

impl<T> Layer<T> {
    fn new<K: Key>() -> Layer<T> {
        Layer { index: StateIndex::new(K::WORDS), data: Vec::new() }
    }

    fn bytes(&self) -> u64 {
        self.index.bytes() + size_of_val(&self.data[..]) as u64
    }
}

impl Layer<u32> {
    /// Adds the keys that were found. When counting, `depths` has the depth of each source, and a key keeps its least.
    fn insert(&mut self, found: &Found, depths: &[u32], ids: &mut Vec<u32>) -> Result<(), Limit> {
        ids.clear();
        self.index.insert_batch(&found.keys, ids)?;
        if !depths.is_empty() {
            self.data.resize(self.index.len(), u32::MAX);
            for (&id, &source) in ids.iter().zip(&found.sources) {
                self.data[id as usize] = self.data[id as usize].min(depths[source as usize]);
            }
        }
        Ok(())
    }
}

impl<'a> Layers<'a> {
    pub fn new<E: Engine>(
        context: &'a Context<'a>,
        objective: Option<Objective>,
        engine: &E,
        roots: &[E::State],
    ) -> Result<Layers<'a>, Setback> {
        let tables =
            engine.tables().filter(|tables| context.passes.allows(Pass::Layers) && tables.key_bits() <= u128::BITS);
        let tables = tables.ok_or(Setback::Unfit)?.clone();
        let weights = tables.weights().map_err(|_| Setback::Unfit)?;
        let roots: Vec<Cells> = roots.iter().filter_map(E::cells).copied().collect();
        let root_set: FxHashSet<&Cells> = roots.iter().collect();
        let keeps = |symmetry: &Symmetry| match objective {
            Some(Objective::Score) => true,
            Some(Objective::Goal) => tables.keeps_goal(symmetry),
            None => roots.iter().all(|root| root_set.contains(&symmetry.image(root))),
        };
        let symmetries = match context.passes.allows(Pass::Symmetry) {
            true => tables.symmetries(IMAGES, keeps),
            false => vec![tables.identity()],
        };
        let codes = tables.chance_suffixes().iter().flat_map(|chance_suffix| &spawn(chance_suffix).codes);
        let mut rises: Vec<u64> = codes.map(|code| weights.of_code[usize::from(code.0)]).collect();
        tiny_sort::stable::sort(&mut rises);
        rises.dedup();
        Ok(Layers { context, objective, tables, weights, symmetries, roots, rises, threads: context.thread_count() })
    }

    /// How many states are first reached after each number of moves.
    pub fn count(&self) -> Result<Vec<u64>, Setback> {
        if self.tables.key_bits() < u64::BITS { self.count_as::<u64>() } else { self.count_as::<u128>() }
    }

    pub fn solve(&self, keep: Keep) -> Result<Values, Setback> {
        if self.tables.key_bits() < u64::BITS { self.solve_as::<u64>(keep) } else { self.solve_as::<u128>(keep) }
    }

    fn count_as<K: Key>(&self) -> Result<Vec<u64>, Setback> {
        let (keys, mut depths) = (Keys::<K>::new(&self.tables, &self.symmetries), Vec::new());
        let mut boards = Vec::new();
        self.forward(&keys, 0, |_, layer| {
            for (batch, firsts) in layer.index.states().chunks(JOB * K::WORDS).zip(layer.data.chunks(JOB)) {
                keys.unpack_all(batch, &mut boards);
                for (state, &depth) in boards.iter().zip(firsts) {
                    depths.resize(depths.len().max(depth as usize + 1), 0);
                    depths[depth as usize] += keys.orbit(state);
                }
            }
        })?;
        Ok(depths)
    }

    fn solve_as<K: Key + 'static>(&self, keep: Keep) -> Result<Values, Setback> {
        let (keys, mut stored) = (Keys::<K>::new(&self.tables, &self.symmetries), Vec::new());
        let each = size_of::<K>() as u64 + if keep == Keep::All { 16 } else { 0 };
        let states = self.forward(&keys, each, |weight, layer| stored.push((weight, layer.index.states().to_vec())))?;
        let last_root = self.roots.iter().map(|root| self.weights.of(root)).max().unwrap_or(0);
        let mut stored_bytes = states * size_of::<K>() as u64;
        let mut layers = BTreeMap::<u64, Layer<f64>>::new();
        while let Some((weight, states)) = stored.pop() {
            if keep == Keep::Roots {
                let reach = weight + self.rises.last().unwrap_or(&0);
                layers.retain(|&later, _| later <= reach.max(last_root));
            }
            let held = stored_bytes + layers.values().map(Layer::bytes).sum::<u64>();
            let layer = self.backward(&keys, weight, &states, &layers, held)?;
            stored_bytes -= size_of_val(&states[..]) as u64;
            layers.insert(weight, layer);
        }
        let key = move |cells: &Cells| keys.key(cells);
        Ok(Values {
            states,
            merges_images: self.symmetries.len() > 1,
            layers,
            weights: self.weights.clone(),
            key: Box::new(key),
        })
    }

    /// Gives `finished` each layer in turn, and budgets for it to keep `each` bytes a state. Returns the state count.
    fn forward<K: Key>(
        &self,
        keys: &Keys<K>,
        each: u64,
        mut finished: impl FnMut(u64, &Layer<u32>),
    ) -> Result<u64, Setback> {
        let (budget, mut ids) = (self.context.budget, Vec::new());
        let mut open = BTreeMap::<u64, Layer<u32>>::new();
        for root in &self.roots {
            let found = Found { keys: keys.key(root), sources: vec![0], ..Found::default() };
            let depths = if self.objective.is_none() { &[0][..] } else { &[] };
            open.entry(self.weights.of(root)).or_insert_with(Layer::new::<K>).insert(&found, depths, &mut ids)?;
        }
        let (mut states, mut sampled, mut done) = (0, false, 0);
        while let Some((weight, layer)) = open.pop_first() {
            states += layer.index.len() as u64;
            done += 1;
            budget.progress.set(states, done);
            budget.check_expansions(states)?;
            if states > size::WORTH_SAMPLING as u64 && !std::mem::replace(&mut sampled, true) {
                self.sample(keys, each)?;
            }
            let check = |afters: &Layer<u32>, open: &BTreeMap<u64, Layer<u32>>| {
                let bytes =
                    states * each + layer.bytes() + afters.bytes() + open.values().map(Layer::bytes).sum::<u64>();
                budget.check().and(budget.check_memory(bytes))
            };
            let mut afters = Layer::new::<K>();
            for round in self.rounds::<K>(layer.index.states(), &layer.data) {
                let all = self.map(&round, |&(job, _)| self.moves(keys, job));
                for (found, (_, depths)) in all.into_iter().zip(round) {
                    afters.insert(&found?, depths, &mut ids)?;
                }
                check(&afters, &open)?;
            }
            afters.data.iter_mut().for_each(|depth| *depth += 1);
            for round in self.rounds::<K>(afters.index.states(), &afters.data) {
                let all = self.map(&round, |&(job, _)| self.spawns(keys, Some(weight), job));
                for (by_rise, (_, depths)) in all.into_iter().zip(round) {
                    for (rise, found) in self.rises.iter().zip(by_rise?).filter(|(_, found)| !found.keys.is_empty()) {
                        open.entry(weight + rise).or_insert_with(Layer::new::<K>).insert(&found, depths, &mut ids)?;
                    }
                }
                check(&afters, &open)?;
            }
            if self.symmetries.len() > 1 && self.tables.met_poison() {
                return Err(Setback::Unfit);
            }
            finished(weight, &layer);
        }
        Ok(states)
    }

    fn sample<K: Key>(&self, keys: &Keys<K>, each: u64) -> Result<(), Setback> {
        let layer = |cells: &Cells| {
            let least = keys.least(cells);
            (self.weights.of(cells), FxBuildHasher.hash_one(least))
        };
        let sampled = Sampled { to_goal: self.objective == Some(Objective::Goal), layer: Some(&layer) };
        // A count keeps no layers. Charging it 1 byte a state still stops one that would run for far too long.
        let bytes = each.max(1);
        size::check(self.context.budget, bytes, &mut self.tables.clone(), &self.roots, sampled).map_err(Setback::Stop)
    }

    /// Values one layer. `held` is the memory in use apart from this.
    fn backward<K: Key>(
        &self,
        keys: &Keys<K>,
        weight: u64,
        states: &[u64],
        later: &BTreeMap<u64, Layer<f64>>,
        held: u64,
    ) -> Result<Layer<f64>, Setback> {
        let (mut layer, mut afters) = (Layer::<f64>::new::<K>(), Layer::<f64>::new::<K>());
        layer.index.insert_batch(states, &mut Vec::new())?;
        let value_afters = |&(job, _): &Job| {
            let (mut values, mut ids) = (vec![0.0; job.len() / K::WORDS], Vec::new());
            for (rise, found) in self.rises.iter().zip(self.spawns(keys, None, job)?) {
                let Some(next) = later.get(&(weight + rise)) else { continue };
                ids.clear();
                next.index.find_batch(&found.keys, &mut ids);
                found.gather(&ids, &next.data, &mut values, add_outcome);
            }
            Ok::<_, Setback>(values)
        };
        for round in self.rounds::<K>(states, &[]) {
            let mut moves = Vec::new();
            for found in self.map(&round, |&(job, _)| self.moves(keys, job)) {
                let (found, mut ids) = (found?, Vec::new());
                afters.index.insert_batch(&found.keys, &mut ids)?;
                moves.push((found, ids));
            }
            let new = &afters.index.states()[afters.data.len() * K::WORDS..];
            for values in self.map(&self.rounds::<K>(new, &[]).flatten().collect::<Vec<_>>(), value_afters) {
                afters.data.extend(values?);
            }
            for ((found, ids), (job, _)) in moves.iter().zip(round) {
                let first = layer.data.len();
                layer.data.resize(first + job.len() / K::WORDS, 0.0);
                found.gather(ids, &afters.data, &mut layer.data[first..], |best, score, value| best.max(score + value));
            }
            self.context.budget.check().and(self.context.budget.check_memory(held + layer.bytes() + afters.bytes()))?;
        }
        if self.objective == Some(Objective::Goal) {
            let mut boards = Vec::new();
            for (batch, values) in states.chunks(JOB * K::WORDS).zip(layer.data.chunks_mut(JOB)) {
                keys.unpack_all(batch, &mut boards);
                for (state, value) in boards.iter().zip(values) {
                    *value = if Tabulated::is_goal(&self.tables, state)? { 1.0 } else { *value };
                }
            }
        }
        Ok(layer)
    }

    fn map<J: Sync, R: Send>(&self, jobs: &[J], work: impl Fn(&J) -> R + Sync) -> Vec<R> {
        // Starting a thread, and waiting for it, pays only for 8 jobs.
        threads::map(self.threads.min(jobs.len().div_ceil(8)), jobs.iter(), work)
    }

    /// Splits keys and their depths into jobs for threads, and groups the jobs into rounds.
    fn rounds<'k, K: Key>(
        &self,
        keys: &'k [u64],
        depths: &'k [u32],
    ) -> impl Iterator<Item = Vec<Job<'k>>> + use<'k, K> {
        let mut jobs = keys.chunks(JOB * K::WORDS).zip(depths.chunks(JOB).chain(std::iter::repeat(&[][..])));
        let size = if self.threads == 1 { 1 } else { JOBS * self.threads };
        std::iter::from_fn(move || Some(jobs.by_ref().take(size).collect::<Vec<_>>()).filter(|round| !round.is_empty()))
    }
}

/// Some keys, and their depths if there are any.
type Job<'k> = (&'k [u64], &'k [u32]);
