//! A task cut down to what proofs need: rules without labels, in a normal form.

use crate::task::{Effect, Formula, Run, Task, Test, ValueSet, VariableId, members, only, set_of, single, tested};

/// The variables, rules and goal of a task, or of an abstraction of one.
#[derive(Clone, Debug, PartialEq)]
pub struct System {
    /// For each variable, every value that it has in a reachable state.
    pub ranges: Vec<ValueSet>,
    pub families: Vec<u32>,
    pub start: Vec<u8>,
    pub steps: Vec<Step>,
    /// Also holds where the task has a fault, so that no bound or proof hides an error from the author.
    pub goal: Formula,
    pub has_faults: bool,
}

/// A rule in normal form: no test is implied or impossible, and an effect that can have but one result is a `Set`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// Ascending by variable.
    pub tests: Vec<Test>,
    /// Ascending by variable.
    pub effects: Vec<(VariableId, Effect)>,
    pub cost: u64,
    pub run: Option<Run>,
}

impl System {
    pub fn new(task: &Task) -> System {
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
        let mut system = System {
            ranges,
            families: task.variables.iter().map(|variable| variable.family).collect(),
            start: task.start.clone(),
            steps: Vec::new(),
            goal,
            has_faults: !task.faults.is_empty(),
        };
        let steps = task.rules.iter().filter_map(|rule| {
            system.normalise(Step {
                tests: rule.tests.clone(),
                effects: rule.effects.clone(),
                cost: rule.cost,
                run: rule.run,
            })
        });
        system.steps = steps.filter(|step| !step.effects.is_empty()).collect();
        system
    }

    /// The step in normal form, unless it applies in no reachable state.
    pub fn normalise(&self, mut step: Step) -> Option<Step> {
        for test in &mut step.tests {
            test.values &= self.ranges[test.variable.index()];
            if test.values == 0 {
                return None;
            }
        }
        step.tests.retain(|test| test.values != self.ranges[test.variable.index()]);
        let mut effects = std::mem::take(&mut step.effects);
        for (target, effect) in &mut effects {
            let results = self.results(&step, effect) & self.ranges[target.index()];
            if results == 0 {
                return None;
            } else if let Some(value) = single(results) {
                *effect = Effect::Set(value);
            } else if let Effect::Map(source, table) = effect
                && self.families[source.index()] == self.families[target.index()]
                && members(self.allowed(&step, *source)).all(|value| table[value as usize] == value)
            {
                *effect = Effect::Copy(*source);
            }
        }
        effects.retain(|(target, effect)| !effect.is_idle(*target, self.allowed(&step, *target)));
        step.effects = effects;
        Some(step)
    }

    /// The values that a variable can have where the step applies.
    pub fn allowed(&self, step: &Step, variable: VariableId) -> ValueSet {
        tested(&step.tests, variable).unwrap_or(self.ranges[variable.index()])
    }

    /// The values that one of the step's effects can write.
    pub fn results(&self, step: &Step, effect: &Effect) -> ValueSet {
        match effect {
            Effect::Set(value) => only(*value),
            Effect::Copy(source) => self.allowed(step, *source),
            Effect::Map(source, _) => set_of(members(self.allowed(step, *source)).map(|value| effect.image(value))),
        }
    }

    /// The part of the step in which a variable has one of these values.
    pub fn restrict(&self, step: &Step, variable: VariableId, values: ValueSet) -> Option<Step> {
        let mut step = step.clone();
        conjoin(&mut step.tests, Test { variable, values });
        self.normalise(step)
    }

    pub fn has_runs(&self) -> bool {
        self.steps.iter().any(|step| step.run.is_some())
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
