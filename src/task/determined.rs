//! Removes the variables that other state determines, such as the blank's cell where the tiles already say it.
//!
//! Take a value that exactly one variable of a family has. It is proved by induction over the rules that it stays so,
//! and that some other variables are a function of which one that is. Their tests then become tests of that place.

use super::{Effect, Formula, Meaning, Origin, Rule, Task, Test, ValueSet, VariableId, only, single, tidy_tests};
use crate::model::Value;

/// The most pairs of a rule and a place that are looked at, in all.
const FUEL: usize = 1 << 18;

/// A token, its possible places, and the variables that its place determines.
struct Dependence {
    token: u8,
    places: Vec<VariableId>,
    variables: Vec<VariableId>,
    /// Their values at each place that the token can reach.
    values: Vec<Option<Vec<u8>>>,
}

/// Says whether any variable was removed. Such a variable stays in the task, with `none` as its only value.
pub fn remove_determined(task: &mut Task) -> bool {
    let changing = |task: &Task| -> Vec<VariableId> {
        (0..task.variables.len() as u32).map(VariableId).filter(|&it| single(task.allowed(&[], it)).is_none()).collect()
    };
    let (all, mut fuel) = (changing(task), FUEL);
    let families: Vec<_> =
        all.chunk_by(|a, b| task.variables[a.index()].family == task.variables[b.index()].family).collect();
    let is_scalar = |task: &Task, it: &VariableId| matches!(task.variables[it.index()].origin, Origin::Scalar(..));
    let scalars = families.iter().filter(|family| is_scalar(task, &family[0])).count();
    let mut is_removed = false;
    for &places in families.iter().filter(|places| places.len() > 1) {
        if scalars == usize::from(is_scalar(task, &places[0])) {
            continue;
        }
        let starts: Vec<u8> = places.iter().map(|place| task.start[place.index()]).collect();
        for &token in starts.iter().filter(|&value| starts.iter().filter(|&other| other == value).count() == 1) {
            let mut variables = changing(task);
            let is_intact = places.iter().all(|place| variables.contains(place));
            variables.retain(|it| !places.contains(it) && is_scalar(task, it));
            let mut dependence = Dependence { token, places: places.to_vec(), variables, values: Vec::new() };
            if is_intact && dependence.prove(task, &mut fuel).is_some() {
                dependence.apply(task);
                is_removed = true;
            }
        }
    }
    is_removed
}

impl Dependence {
    /// Drops variables until the rest are determined. It fails if none is left, or the token may be made or lost.
    fn prove(&mut self, task: &Task, fuel: &mut usize) -> Option<()> {
        while !self.variables.is_empty() {
            let first = self.places.iter().position(|place| task.start[place.index()] == self.token)?;
            self.values = vec![None; self.places.len()];
            self.values[first] = Some(self.variables.iter().map(|it| task.start[it.index()]).collect());
            let (mut open, mut is_free) = (vec![first], vec![false; self.variables.len()]);
            while let Some(place) = open.pop().filter(|_| !is_free.contains(&true)) {
                *fuel = fuel.checked_sub(task.rules.len())?;
                for rule in task.rules.iter().filter(|rule| self.may_pass(&rule.tests, place)).collect::<Vec<_>>() {
                    let result = |variable: VariableId| match rule.effects.iter().find(|(it, _)| *it == variable) {
                        Some((_, effect)) => effect.results(|source| self.allowed(task, &rule.tests, place, source)),
                        None => self.allowed(task, &rule.tests, place, variable),
                    };
                    let mut holders =
                        (0..self.places.len()).filter(|&at| result(self.places[at]) & only(self.token) != 0);
                    let next = holders.next().filter(|&at| result(self.places[at]) == only(self.token))?;
                    holders.next().is_none().then_some(())?;
                    let results: Vec<Option<u8>> = self.variables.iter().map(|&it| single(result(it))).collect();
                    let known = self.values[next].get_or_insert_with(|| {
                        open.push(next);
                        results.iter().map(|it| it.unwrap_or(0)).collect()
                    });
                    (0..results.len()).for_each(|at| is_free[at] |= results[at] != Some(known[at]));
                }
            }
            if !is_free.contains(&true) {
                return Some(());
            }
            let mut is_free = is_free.into_iter();
            self.variables.retain(|_| is_free.next() == Some(false));
        }
        None
    }

    /// The values that the invariant lets a variable have while the token is at a place.
    fn implied(&self, place: usize, variable: VariableId) -> ValueSet {
        match (self.places.binary_search(&variable), self.variables.binary_search(&variable), &self.values[place]) {
            (Ok(at), ..) if at == place => only(self.token),
            (Ok(_), ..) => !only(self.token),
            (_, Ok(at), Some(values)) => only(values[at]),
            _ => ValueSet::MAX,
        }
    }

    fn allowed(&self, task: &Task, tests: &[Test], place: usize, variable: VariableId) -> ValueSet {
        task.allowed(tests, variable) & self.implied(place, variable)
    }

    fn may_pass(&self, tests: &[Test], place: usize) -> bool {
        self.values[place].is_some() && tests.iter().all(|test| test.values & self.implied(place, test.variable) != 0)
    }

    fn is_removed(&self, variable: VariableId) -> bool {
        self.variables.binary_search(&variable).is_ok()
    }

    /// The same tests on the token's place in place of the removed variables, once for each place that passes.
    fn cases<'a>(&'a self, tests: &'a [Test]) -> impl Iterator<Item = (usize, Vec<Test>)> + 'a {
        (0..self.places.len()).filter(|&place| self.may_pass(tests, place)).map(|place| {
            let mut tests: Vec<Test> = tests.iter().filter(|test| !self.is_removed(test.variable)).copied().collect();
            tests.push(Test { variable: self.places[place], values: only(self.token) });
            tidy_tests(&mut tests);
            (place, tests)
        })
    }

    fn apply(&self, task: &mut Task) {
        let are_tested = |tests: &[Test]| tests.iter().any(|test| self.is_removed(test.variable));
        for mut rule in std::mem::take(&mut task.rules) {
            rule.effects.retain(|(target, _)| !self.is_removed(*target));
            if !are_tested(&rule.tests)
                && !rule.effects.iter().any(|(_, it)| it.source().is_some_and(|it| self.is_removed(it)))
            {
                task.rules.push(rule);
                continue;
            }
            for (place, tests) in self.cases(&rule.tests) {
                let simplest = |(target, effect): &(VariableId, Effect)| {
                    let known = effect.source().and_then(|it| single(self.implied(place, it)));
                    let effect = known.map_or(effect.clone(), |value| Effect::Set(effect.image(value)));
                    (!effect.is_idle(*target, task.allowed(&tests, *target))).then_some((*target, effect))
                };
                let effects = rule.effects.iter().filter_map(simplest).collect();
                task.rules.push(Rule { tests, effects, ..rule.clone() });
            }
        }
        task.rules.retain(|rule| !rule.effects.is_empty());
        for fault in std::mem::take(&mut task.faults) {
            match are_tested(&fault) {
                true => task.faults.extend(self.cases(&fault).map(|(_, tests)| tests)),
                false => task.faults.push(fault),
            }
        }
        let restated = |test: Test| match self.is_removed(test.variable) {
            true => Formula::Any(self.cases(&[test]).map(|(_, tests)| Formula::Test(tests[0])).collect()),
            false => Formula::Test(test),
        };
        task.goal = task.goal.substituted(&restated).normal(&|it| task.variables[it.index()].reachable);
        for variable in self.variables.iter().map(|it| it.index()) {
            (task.variables[variable].values, task.variables[variable].reachable) =
                (vec![Meaning::Plain(Value::None)], only(0));
            task.start[variable] = 0;
        }
    }
}
