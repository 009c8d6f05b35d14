//! A task cut down to what proofs need: rules without labels, in a normal form.

use crate::task::{Effect, Formula, Origin, Rule, Task, Test, ValueSet, VariableId, members, only, single, tested};

/// The variables, rules and goal of a task, or of an abstraction of one.
#[derive(Clone, Debug, PartialEq)]
pub struct NormalTask {
    /// For each variable, every value that it has in a reachable state.
    pub ranges: Vec<ValueSet>,
    pub families: Vec<u32>,
    pub start: Vec<u8>,
    pub operators: Vec<Operator>,
    /// Also holds where the task has a fault, so that no bound or proof hides an error from the author.
    pub goal: Formula,
    pub has_faults: bool,
}

/// A rule in normal form: no test is implied or impossible, and an effect that can have but one result is a `Set`.
pub type Operator = Rule<()>;

/// No operator gains more for its cost.
#[derive(Clone, Copy)]
pub struct Rate {
    gain: u64,
    cost: u64,
}

impl Rate {
    pub fn is_free(self) -> bool {
        self.cost == 0
    }

    /// A lower bound on the cost of gaining this much.
    pub fn cost_of(self, gain: u64) -> u64 {
        gain.saturating_mul(self.cost.min(1 << 32)).div_ceil(self.gain)
    }
}

impl NormalTask {
    pub fn new(task: &Task) -> NormalTask {
        let mut ranges: Vec<ValueSet> = task.start.iter().map(|&value| only(value)).collect();
        for (variable, _) in task.rules.iter().flat_map(|rule| &rule.effects) {
            ranges[variable.index()] |= task.variables[variable.index()].reachable;
        }
        let mut goal = task.goal.clone();
        if !task.faults.is_empty() {
            let faults =
                task.faults.iter().map(|tests| Formula::All(tests.iter().map(|&t| Formula::Test(t)).collect()));
            goal = Formula::Any(faults.chain([goal]).collect());
        }
        let mut normal = NormalTask {
            ranges,
            families: task.variables.iter().map(|variable| variable.family).collect(),
            start: task.start.clone(),
            operators: Vec::new(),
            goal,
            has_faults: !task.faults.is_empty(),
        };
        let operators = task.rules.iter().filter_map(|&Rule { ref tests, ref effects, cost, run, .. }| {
            normal.normalise(Rule { tests: tests.clone(), effects: effects.clone(), cost, run, label: () })
        });
        let operators = operators.flat_map(|operator| normal.untabulated(task, operator));
        normal.operators = operators.filter(|operator| !operator.effects.is_empty()).collect();
        normal
    }

    /// On a crowded board, one rule may look up in tables where a piece stops. Its cases only move pieces about.
    fn untabulated(&self, task: &Task, operator: Operator) -> Vec<Operator> {
        let mut tables =
            operator.effects.iter().filter(|(_, it)| matches!(it, Effect::Map(..))).filter_map(|it| it.1.source());
        let is_read_twice =
            |source: &VariableId| operator.effects.iter().filter(|it| it.1.source() == Some(*source)).count() > 1;
        let is_cell = |source: &VariableId| matches!(task.variables[source.index()].origin, Origin::Solid(_));
        let Some(source) = tables.find(|source| is_cell(source) && is_read_twice(source)) else {
            return vec![operator];
        };
        members(self.allowed(&operator, source))
            .filter_map(|value| self.restrict(&operator, source, only(value)))
            .collect()
    }

    /// The operator in normal form, unless it applies in no reachable state.
    pub fn normalise(&self, mut operator: Operator) -> Option<Operator> {
        for test in &mut operator.tests {
            test.values &= self.ranges[test.variable.index()];
            if test.values == 0 {
                return None;
            }
        }
        operator.tests.retain(|test| test.values != self.ranges[test.variable.index()]);
        let mut effects = std::mem::take(&mut operator.effects);
        for (target, effect) in &mut effects {
            let results = self.results(&operator, effect) & self.ranges[target.index()];
            if results == 0 {
                return None;
            } else if let Some(value) = single(results) {
                *effect = Effect::Set(value);
            } else if let Effect::Map(source, table) = effect
                && self.families[source.index()] == self.families[target.index()]
                && members(self.allowed(&operator, *source)).all(|value| table[value as usize] == value)
            {
                *effect = Effect::Copy(*source);
            }
        }
        effects.retain(|(target, effect)| !effect.is_idle(*target, self.allowed(&operator, *target)));
        operator.effects = effects;
        Some(operator)
    }

    /// The values that a variable can have where the operator applies.
    pub fn allowed(&self, operator: &Operator, variable: VariableId) -> ValueSet {
        tested(&operator.tests, variable).unwrap_or(self.ranges[variable.index()])
    }

    /// The values that one of the operator's effects can write.
    pub fn results(&self, operator: &Operator, effect: &Effect) -> ValueSet {
        effect.results(|source| self.allowed(operator, source))
    }

    /// The part of the operator in which a variable has one of these values.
    pub fn restrict(&self, operator: &Operator, variable: VariableId, values: ValueSet) -> Option<Operator> {
        let mut operator = operator.clone();
        conjoin(&mut operator.tests, Test { variable, values });
        self.normalise(operator)
    }

    /// The rate of the operator that gains most for its cost, unless none gains anything.
    pub fn fastest_rate(&self, gain: impl Fn(&Operator) -> usize) -> Option<Rate> {
        // A move that continues a run is free.
        let rates = self.operators.iter().map(|it| (gain(it) as u64, if it.run.is_some() { 0 } else { it.cost }));
        let faster = |a: &(u64, u64), b: &(u64, u64)| {
            (u128::from(a.0) * u128::from(b.1)).cmp(&(u128::from(b.0) * u128::from(a.1)))
        };
        rates.filter(|rate| rate.0 > 0).max_by(faster).map(|(gain, cost)| Rate { gain, cost })
    }

    pub fn has_runs(&self) -> bool {
        self.operators.iter().any(|operator| operator.run.is_some())
    }

    pub fn variables(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.ranges.len() as u32).map(VariableId)
    }

    /// The variables that can have more than one value.
    pub fn changing(&self) -> impl Iterator<Item = VariableId> {
        self.variables().filter(|variable| self.ranges[variable.index()].count_ones() > 1)
    }
}

/// Adds a test to an ascending list, and says whether its variable has a value left.
pub fn conjoin(tests: &mut Vec<Test>, test: Test) -> bool {
    match tests.binary_search_by_key(&test.variable, |test| test.variable) {
        Ok(at) => {
            tests[at].values &= test.values;
            tests[at].values != 0
        }
        Err(at) => {
            tests.insert(at, test);
            test.values != 0
        }
    }
}

pub fn contains(values: ValueSet, value: u8) -> bool {
    values >> value & 1 == 1
}
