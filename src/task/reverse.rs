//! Proves that every move can be undone.

use super::{Effect, Rule, Run, Task, Test, VariableId, members, only, set_of, single, tidy_tests};
use rustc_hash::FxHashSet;

type Effects = Vec<(VariableId, Effect)>;

/// What [`Task::is_reversible`] means for a search, either way.
pub const REVERSIBLE: &str = "every move can be undone, so a count keeps only its last layers";
pub const IRREVERSIBLE: &str = "a move may lead back to any earlier layer";

impl Task {
    /// Whether each rule is undone by another of the same cost, and each run by a run.
    pub fn is_reversible(&self) -> bool {
        let known: FxHashSet<_> =
            self.rules.iter().map(|rule| (&rule.tests, &rule.effects, rule.cost, rule.run)).collect();
        self.rules.iter().all(|rule| {
            let run = rule.run.map(|run| Run { before: run.after, after: run.before });
            self.inverse(rule).is_some_and(|(tests, effects)| known.contains(&(&tests, &effects, rule.cost, run)))
        })
    }

    /// Tests that every result of the rule passes, and effects that lead from there back to where it began.
    fn inverse(&self, rule: &Rule) -> Option<(Vec<Test>, Effects)> {
        let allowed = |variable| self.allowed(&rule.tests, variable);
        let is_written = |variable| rule.effects.iter().any(|(target, _)| *target == variable);
        let mut tests: Vec<Test> = rule.tests.iter().filter(|test| !is_written(test.variable)).copied().collect();
        let mut effects = Vec::new();
        for (target, effect) in &rule.effects {
            let inputs = effect.source().map_or(only(0), allowed);
            let values = set_of(members(inputs).map(|value| effect.image(value)));
            if values != self.variables[target.index()].reachable {
                tests.push(Test { variable: *target, values });
            }
            effects.push((*target, self.recovered(rule, *target)?));
        }
        tidy_tests(&mut tests).then_some((tests, effects))
    }

    /// The effect that gives a written variable its old value back.
    fn recovered(&self, rule: &Rule, variable: VariableId) -> Option<Effect> {
        let old = self.allowed(&rule.tests, variable);
        if let Some(value) = single(old) {
            return Some(Effect::Set(value));
        }
        let (holder, effect) = rule.effects.iter().find(|(_, effect)| effect.source() == Some(variable))?;
        let new = set_of(members(old).map(|value| effect.image(value)));
        let (to, from) = (&self.variables[variable.index()], &self.variables[holder.index()]);
        let back = |image| members(old).find(|&value| effect.image(value) == image).unwrap_or(0);
        (new.count_ones() == old.count_ones())
            .then(|| Effect::of(*holder, from.values.len(), new, to.family == from.family, back))
    }
}
