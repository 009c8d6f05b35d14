//! Domain abstraction: maps a task onto a smaller one by merging values of its variables.
//!
//! Nothing is deleted. A merged value passes every test that any of its members passes, and where its members would
//! give different results the operator forks. So every path of the task maps to a path of the abstraction.

use super::Fuel;
use crate::heuristic::normal::{NormalTask, Operator, contains};
use crate::search::Limit;
use crate::task::{Effect, Formula, MAX_VALUES, Test, ValueSet, VariableId, members, only, set_of};
use rustc_hash::FxHashMap;

/// The fuel that abstracting one operator takes. Generating one abstract successor takes 1.
const STEP_FUEL: usize = 4;

pub struct Abstraction<'a> {
    concrete: &'a NormalTask,
    /// For each variable, the abstract value of each concrete value.
    pub maps: Vec<[u8; MAX_VALUES]>,
    /// Its goal is not used: the concrete goal is read on the [`members`](Abstraction::members) of a state.
    pub normal: NormalTask,
}

impl<'a> Abstraction<'a> {
    /// Keeps the `kept` values of each variable distinct, and merges the rest. Each operator comes with its cost here.
    pub fn new(
        concrete: &'a NormalTask,
        kept: &[ValueSet],
        operators: &[(&Operator, u64)],
        fuel: &mut Fuel,
    ) -> Result<Self, Limit> {
        let map = |(range, kept): (&ValueSet, &ValueSet)| {
            let mut map = [0; MAX_VALUES];
            let first = u8::from(range & !kept != 0);
            members(range & kept).zip(first..).for_each(|(value, image)| map[usize::from(value)] = image);
            map
        };
        let maps: Vec<_> = concrete.ranges.iter().zip(kept).map(map).collect();
        let normal = NormalTask {
            ranges: concrete.ranges.iter().zip(&maps).map(|(&range, map)| image(map, range)).collect(),
            families: concrete.variables().map(|variable| variable.0).collect(),
            start: concrete.start.iter().zip(&maps).map(|(&value, map)| map[usize::from(value)]).collect(),
            operators: Vec::new(),
            goal: Formula::TRUE,
            has_faults: concrete.has_faults,
        };
        let mut abstraction = Abstraction { concrete, maps, normal };
        let mut costs = FxHashMap::default();
        for &(operator, cost) in operators {
            abstraction.add(operator, cost, &mut costs, fuel)?;
        }
        abstraction.normal.operators =
            costs.into_iter().map(|(operator, cost)| Operator { cost, ..operator }).collect();
        abstraction.drop_idle_runs();
        Ok(abstraction)
    }

    /// The concrete values that an abstract value stands for.
    pub fn members(&self, variable: usize, value: u8) -> ValueSet {
        set_of(members(self.concrete.ranges[variable]).filter(|&it| self.maps[variable][usize::from(it)] == value))
    }

    fn add(
        &self,
        operator: &Operator,
        cost: u64,
        costs: &mut FxHashMap<Operator, u64>,
        fuel: &mut Fuel,
    ) -> Result<(), Limit> {
        fuel.burn(STEP_FUEL)?;
        let mut effects = Vec::new();
        for (target, effect) in
            operator.effects.iter().filter(|(target, _)| self.normal.ranges[target.index()] != only(0))
        {
            let result = |value| self.maps[target.index()][usize::from(effect.image(value))];
            let Some(source) = effect.source() else {
                effects.push((*target, Effect::Set(result(0))));
                continue;
            };
            let is_in_range = |&value: &u8| contains(self.concrete.ranges[target.index()], effect.image(value));
            let inputs = members(self.concrete.allowed(operator, source)).filter(is_in_range);
            if let Some(table) = self.table(source, inputs.clone(), result) {
                effects.push((*target, Effect::Map(source, table)));
                continue;
            }
            for wanted in members(set_of(inputs.clone().map(result))) {
                let values = set_of(inputs.clone().filter(|&value| result(value) == wanted));
                if let Some(fork) = self.concrete.restrict(operator, source, values) {
                    self.add(&fork, cost, costs, fuel)?;
                }
            }
            return Ok(());
        }
        let test = |test: &Test| Test { values: image(&self.maps[test.variable.index()], test.values), ..*test };
        let operator = Operator {
            tests: operator.tests.iter().map(test).collect(),
            effects,
            cost: 0,
            run: operator.run,
            label: (),
        };
        if let Some(operator) =
            self.normal.normalise(operator).filter(|operator| !operator.effects.is_empty() || operator.run.is_some())
        {
            costs.entry(operator).and_modify(|least| *least = cost.min(*least)).or_insert(cost);
        }
        Ok(())
    }

    /// The result for each abstract value of the source. `None` if values that were merged give different results.
    fn table(
        &self,
        source: VariableId,
        inputs: impl Iterator<Item = u8>,
        result: impl Fn(u8) -> u8,
    ) -> Option<Vec<u8>> {
        let mut table = vec![None; self.normal.ranges[source.index()].ilog2() as usize + 1];
        for value in inputs {
            let entry = &mut table[usize::from(self.maps[source.index()][usize::from(value)])];
            (*entry.get_or_insert(result(value)) == result(value)).then_some(())?;
        }
        Some(table.into_iter().map(|entry| entry.unwrap_or(0)).collect())
    }

    /// Drops operators with no effect, unless they can continue a `once per` run that an operator with an effect began.
    fn drop_idle_runs(&mut self) {
        let (mut idle, mut kept): (Vec<_>, Vec<_>) =
            self.normal.operators.drain(..).partition(|operator| operator.effects.is_empty());
        tiny_sort::stable::sort_by_key(&mut idle, |operator| operator.run);
        let mut is_kept = vec![false; idle.len()];
        let mut keys: Vec<u32> = kept.iter().filter_map(|operator| Some(operator.run?.after)).collect();
        while let Some(key) = keys.pop() {
            let first = idle.partition_point(|operator| operator.run.is_some_and(|run| run.before < key));
            let runs = idle[first..].iter().map_while(|operator| operator.run.filter(|run| run.before == key));
            for (run, is_kept) in runs.zip(&mut is_kept[first..]).take_while(|(_, is_kept)| !**is_kept) {
                *is_kept = true;
                keys.push(run.after);
            }
        }
        kept.extend(idle.into_iter().zip(is_kept).filter_map(|(operator, is_kept)| is_kept.then_some(operator)));
        self.normal.operators = kept;
    }
}

fn image(map: &[u8; MAX_VALUES], values: ValueSet) -> ValueSet {
    set_of(members(values).map(|value| map[usize::from(value)]))
}
