//! Maps a system onto a smaller one by merging values.
//!
//! Nothing is deleted. A merged value passes every test that any of its members passes, and where its members would
//! give different results the step forks. So every path of the system maps to a path of the abstraction.

use super::Fuel;
use crate::heuristic::system::{Step, System, contains};
use crate::search::Limit;
use crate::task::{Effect, Formula, MAX_VALUES, Test, ValueSet, VariableId, members, only, set_of};
use rustc_hash::FxHashMap;

/// What it takes to abstract a step, in the fuel that one abstract move takes.
const STEP_FUEL: usize = 4;

pub struct Abstraction<'a> {
    concrete: &'a System,
    /// For each variable, what becomes of each value.
    pub maps: Vec<[u8; MAX_VALUES]>,
    /// Its goal is not used: the concrete goal is read on the [`members`](Abstraction::members) of a state.
    pub system: System,
}

impl<'a> Abstraction<'a> {
    /// Keeps the given values of each variable apart, and gives each step the cost that comes with it.
    pub fn new(
        concrete: &'a System,
        kept: &[ValueSet],
        steps: &[(&Step, u64)],
        fuel: &mut Fuel,
    ) -> Result<Self, Limit> {
        let map = |(range, kept): (&ValueSet, &ValueSet)| {
            let mut map = [0; MAX_VALUES];
            let first = u8::from(range & !kept != 0);
            members(range & kept).zip(first..).for_each(|(value, image)| map[usize::from(value)] = image);
            map
        };
        let maps: Vec<_> = concrete.ranges.iter().zip(kept).map(map).collect();
        let system = System {
            ranges: concrete.ranges.iter().zip(&maps).map(|(&range, map)| image(map, range)).collect(),
            families: concrete.variables().map(|variable| variable.0).collect(),
            start: concrete.start.iter().zip(&maps).map(|(&value, map)| map[usize::from(value)]).collect(),
            steps: Vec::new(),
            goal: Formula::TRUE,
            has_faults: concrete.has_faults,
        };
        let mut abstraction = Abstraction { concrete, maps, system };
        let mut costs = FxHashMap::default();
        for &(step, cost) in steps {
            abstraction.add(step, cost, &mut costs, fuel)?;
        }
        abstraction.system.steps = costs.into_iter().map(|(step, cost)| Step { cost, ..step }).collect();
        abstraction.drop_idle_runs();
        Ok(abstraction)
    }

    /// The concrete values that an abstract value stands for.
    pub fn members(&self, variable: usize, value: u8) -> ValueSet {
        set_of(members(self.concrete.ranges[variable]).filter(|&it| self.maps[variable][usize::from(it)] == value))
    }

    fn add(&self, step: &Step, cost: u64, costs: &mut FxHashMap<Step, u64>, fuel: &mut Fuel) -> Result<(), Limit> {
        fuel.burn(STEP_FUEL)?;
        let mut effects = Vec::new();
        for (target, effect) in step.effects.iter().filter(|(target, _)| self.system.ranges[target.index()] != only(0))
        {
            let result = |value| self.maps[target.index()][usize::from(effect.image(value))];
            let Some(source) = effect.source() else {
                effects.push((*target, Effect::Set(result(0))));
                continue;
            };
            let is_in_range = |&value: &u8| contains(self.concrete.ranges[target.index()], effect.image(value));
            let inputs = members(self.concrete.allowed(step, source)).filter(is_in_range);
            if let Some(table) = self.table(source, inputs.clone(), result) {
                effects.push((*target, Effect::Map(source, table)));
                continue;
            }
            for wanted in members(set_of(inputs.clone().map(result))) {
                let values = set_of(inputs.clone().filter(|&value| result(value) == wanted));
                if let Some(fork) = self.concrete.restrict(step, source, values) {
                    self.add(&fork, cost, costs, fuel)?;
                }
            }
            return Ok(());
        }
        let test = |test: &Test| Test { values: image(&self.maps[test.variable.index()], test.values), ..*test };
        let step = Step { tests: step.tests.iter().map(test).collect(), effects, cost: 0, run: step.run };
        if let Some(step) = self.system.normalise(step).filter(|step| !step.effects.is_empty() || step.run.is_some()) {
            costs.entry(step).and_modify(|least| *least = cost.min(*least)).or_insert(cost);
        }
        Ok(())
    }

    /// The result for each abstract value of the source, if that value settles it.
    fn table(
        &self,
        source: VariableId,
        inputs: impl Iterator<Item = u8>,
        result: impl Fn(u8) -> u8,
    ) -> Option<Vec<u8>> {
        let mut table = vec![None; self.system.ranges[source.index()].ilog2() as usize + 1];
        for value in inputs {
            let entry = &mut table[usize::from(self.maps[source.index()][usize::from(value)])];
            (*entry.get_or_insert(result(value)) == result(value)).then_some(())?;
        }
        Some(table.into_iter().map(|entry| entry.unwrap_or(0)).collect())
    }

    /// A step that changes nothing matters only in the middle of a run, after a step that changes something.
    fn drop_idle_runs(&mut self) {
        let (mut idle, mut kept): (Vec<_>, Vec<_>) =
            self.system.steps.drain(..).partition(|step| step.effects.is_empty());
        idle.sort_by_key(|step| step.run);
        let mut is_kept = vec![false; idle.len()];
        let mut keys: Vec<u32> = kept.iter().filter_map(|step| Some(step.run?.after)).collect();
        while let Some(key) = keys.pop() {
            let first = idle.partition_point(|step| step.run.is_some_and(|run| run.before < key));
            let runs = idle[first..].iter().map_while(|step| step.run.filter(|run| run.before == key));
            for (run, is_kept) in runs.zip(&mut is_kept[first..]).take_while(|(_, is_kept)| !**is_kept) {
                *is_kept = true;
                keys.push(run.after);
            }
        }
        kept.extend(idle.into_iter().zip(is_kept).filter_map(|(step, is_kept)| is_kept.then_some(step)));
        self.system.steps = kept;
    }
}

fn image(map: &[u8; MAX_VALUES], values: ValueSet) -> ValueSet {
    set_of(members(values).map(|value| map[usize::from(value)]))
}
