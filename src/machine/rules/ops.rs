//! The task's rules and goal, restated on the fields of a layout.

use super::layout::{Home, Layout, codes_of};
use crate::task::{ClassId, EMPTY, Effect, Formula, Rule, Task, Test, ValueSet, VariableId};
use crate::task::{only, single, tested, tidy_tests};
use smallvec::SmallVec;

/// A rule, or one case of it, on fields. Its label is its position among the task's rules, or `None` for a fault.
pub type Op = Rule<Option<u32>>;

impl Op {
    /// Whether it stands for an error in the rules, and is no move.
    pub fn is_fault(&self) -> bool {
        self.label.is_none()
    }

    /// The codes that its tests let a field have.
    pub fn allowed(&self, layout: &Layout, field: VariableId) -> ValueSet {
        tested(&self.tests, field).unwrap_or(layout.field(field).domain)
    }
}

/// An op for each rule and fault, or several where a test does not say which piece covers a cell.
pub fn ops(task: &Task, layout: &Layout) -> Vec<Op> {
    let mut ops = Vec::with_capacity(task.rules.len() + task.faults.len());
    let mut tests = Vec::new();
    for (at, rule) in task.rules.iter().enumerate() {
        let effects = effects(task, layout, rule, &mut tests);
        for tests in cases(layout, &rule.tests, &mut tests) {
            ops.push(Op { tests, effects: effects.clone(), cost: rule.cost, run: rule.run, label: Some(at as u32) });
        }
    }
    for fault in &task.faults {
        let cases = cases(layout, fault, &mut tests).into_iter();
        ops.extend(cases.map(|tests| Op { tests, effects: Vec::new(), cost: 1, run: None, label: None }));
    }
    ops
}

/// The goal, on fields.
pub fn goal(task: &Task, layout: &Layout) -> Formula {
    let restate = |Test { variable, values }| match &layout.homes[variable.index()] {
        Home::Field(field) => Formula::Test(Test { variable: *field, values: codes_of(layout.codes(*field), values) }),
        Home::Covers(covers) => {
            let may_be_empty = values & only(EMPTY) != 0;
            let differing = covers.iter().filter(|(value, _)| (values & only(*value) != 0) != may_be_empty);
            let any = Formula::Any(differing.map(|(_, test)| Formula::Test(*test)).collect());
            if may_be_empty { any.negated() } else { any }
        }
    };
    task.goal.substituted(&restate).normal(&|field| layout.field(field).domain)
}

/// Conjunctions of tests on fields that together mean the task's tests. Each includes `known`, which is emptied.
fn cases(layout: &Layout, tests: &[Test], known: &mut Vec<Test>) -> SmallVec<[Vec<Test>; 1]> {
    let mut choices = SmallVec::<[SmallVec<[Test; 4]>; 4]>::new();
    for &Test { variable, values } in tests {
        match &layout.homes[variable.index()] {
            Home::Field(field) => known.push(Test { variable: *field, values: codes_of(layout.codes(*field), values) }),
            Home::Covers(covers) if values & only(EMPTY) != 0 => {
                let barred = covers.iter().filter(|(value, _)| values & only(*value) == 0).map(|(_, test)| test);
                known.extend(
                    barred.map(|test| Test { values: layout.field(test.variable).domain & !test.values, ..*test }),
                );
            }
            Home::Covers(covers) => {
                let ways = covers.iter().filter(|(value, _)| values & only(*value) != 0).map(|(_, test)| *test);
                match ways.collect::<SmallVec<[Test; 4]>>() {
                    ways if ways.len() == 1 => known.push(ways[0]),
                    ways => choices.push(ways),
                }
            }
        }
    }
    let mut cases = SmallVec::<[Vec<Test>; 1]>::new();
    if tidy_tests(known) {
        cases.push(known.clone());
    }
    known.clear();
    for ways in choices {
        let is_met = |case: &[Test]| {
            let allowed = |way: &Test| tested(case, way.variable).unwrap_or(layout.field(way.variable).domain);
            ways.iter().any(|way| allowed(way) & !way.values == 0)
        };
        for case in std::mem::take(&mut cases) {
            if is_met(&case) {
                cases.push(case);
                continue;
            }
            let narrowed = ways.iter().map(|way| case.iter().chain([way]).copied().collect::<Vec<_>>());
            cases.extend(narrowed.filter_map(|mut case| tidy_tests(&mut case).then_some(case)));
        }
    }
    cases.iter_mut().for_each(|case| case.retain(|test| test.values != layout.field(test.variable).domain));
    cases
}

/// A rule's effects on fields. Adds to `implied` that a bit to be set is clear, which makes the effect a flip.
fn effects(task: &Task, layout: &Layout, rule: &Rule, implied: &mut Vec<Test>) -> Vec<(VariableId, Effect)> {
    let mut effects = Vec::with_capacity(2);
    for (target, effect) in &rule.effects {
        match &layout.homes[target.index()] {
            Home::Field(field) => effects.push((*field, recoded(task, layout, rule, *field, effect))),
            Home::Covers(covers) => {
                let anchor = |value: u8| {
                    let found = covers.iter().find(|(it, _)| *it == value && ClassId::anchored(value).is_some());
                    found.map(|(_, test)| (*test, layout.field(test.variable).is_anchor_bit()))
                };
                if let Some((test, true)) = single(task.allowed(&rule.tests, *target)).and_then(anchor) {
                    effects.push((test.variable, Effect::Set(0)));
                }
                if let Some((test, is_bit)) = anchor(effect.image(0)) {
                    effects.push((test.variable, Effect::Set(test.values.trailing_zeros() as u8)));
                    implied.extend(is_bit.then_some(Test { values: only(0), ..test }));
                }
            }
        }
    }
    tiny_sort::stable::sort(&mut effects);
    effects
}

fn recoded(task: &Task, layout: &Layout, rule: &Rule, target: VariableId, effect: &Effect) -> Effect {
    let code = |value: u8| layout.codes(target).iter().position(|&it| it == value).unwrap_or(0) as u8;
    let Some((variable, Home::Field(source))) = effect.source().map(|it| (it, &layout.homes[it.index()])) else {
        return Effect::Set(code(effect.image(0)));
    };
    let codes = layout.codes(*source);
    let allowed = codes_of(codes, task.allowed(&rule.tests, variable));
    let may_copy = codes == layout.codes(target);
    Effect::of(*source, codes.len(), allowed, may_copy, |it| code(effect.image(codes[usize::from(it)])))
}
