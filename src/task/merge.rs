//! Joins and splits the cases of a move into one form, so that wording does not decide the rules.

use super::{Effect, Origin, Rule, Task, Test, ValueSet, VariableId, members, only, single, tidy_tests};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

/// Merges rules until no two can be joined.
pub fn merge_rules(task: &mut Task) {
    let carries_pieces = is_crowded(task);
    let mut rules: Vec<(u64, Rule)> =
        std::mem::take(&mut task.rules).into_iter().map(|rule| (form(&rule), rule)).collect();
    let mut sizes: FxHashMap<u64, u32> = FxHashMap::default();
    rules.iter().for_each(|(form, _)| *sizes.entry(*form).or_default() += 1);
    let mut alike: Vec<(u64, Rule)> = rules.extract_if(.., |(form, _)| sizes[form] > 1).collect();
    let mut merged: Vec<Rule> = rules.into_iter().map(|(_, rule)| rule).collect();
    tiny_sort::stable::sort_by_key(&mut alike, |(form, _)| *form);
    let mut alike = alike.into_iter().peekable();
    while let Some((form, first)) = alike.next() {
        let mut group = vec![first];
        group.extend(std::iter::from_fn(|| alike.next_if(|(other, _)| *other == form).map(|(_, rule)| rule)));
        merged.extend(merge_group(task, group, carries_pieces));
    }
    task.rules = Vec::with_capacity(merged.len());
    merged.into_iter().for_each(|rule| add_split(task, rule));
}

/// The most rules that one is split into.
const MAX_SPLIT: u32 = 8;

/// Adds a rule, split by the values that it overwrites unseen. It then flips fixed bits, and may have an inverse.
fn add_split(task: &mut Task, rule: Rule) {
    let is_read = |variable| rule.effects.iter().any(|(_, effect)| effect.source() == Some(variable));
    let overwritten = rule.effects.iter().filter(|(it, effect)| effect.source().is_none() && !is_read(*it));
    let mut unseen =
        overwritten.map(|(it, _)| (*it, task.allowed(&rule.tests, *it))).filter(|(_, old)| single(*old).is_none());
    let cases = unseen.clone().fold(1u32, |cases, (_, old)| cases.saturating_mul(old.count_ones()));
    let Some((variable, old)) = unseen.next().filter(|_| cases <= MAX_SPLIT) else { return task.rules.push(rule) };
    for values in members(old).map(only) {
        let mut case = rule.clone();
        case.tests.push(Test { variable, values });
        tidy_tests(&mut case.tests);
        case.effects.retain(|(target, effect)| *target != variable || !effect.is_idle(variable, values));
        if !case.effects.is_empty() {
            add_split(task, case);
        }
    }
}

/// Whether the board is mostly one-cell pieces of many classes. They are then best seen as values that rules copy.
fn is_crowded(task: &Task) -> bool {
    let solids = || task.variables.iter().zip(&task.start).filter(|(it, _)| matches!(it.origin, Origin::Solid(_)));
    task.classes.len() >= 3
        && task.classes.iter().all(|class| class.outline.len() == 1)
        && 2 * solids().filter(|(_, value)| **value != super::EMPTY).count() >= solids().count()
}

/// A hash of what two rules must share to be joined.
fn form(rule: &Rule) -> u64 {
    let mut hasher = FxHasher::default();
    (&rule.label, rule.cost, rule.run).hash(&mut hasher);
    rule.tests.iter().for_each(|test| test.variable.hash(&mut hasher));
    hasher.finish()
}

fn merge_group(task: &Task, mut group: Vec<Rule>, carries_pieces: bool) -> Vec<Rule> {
    let variables: Vec<VariableId> = group[0].tests.iter().map(|test| test.variable).collect();
    loop {
        let before = group.len();
        for &variable in variables.iter().rev() {
            let is_scalar = matches!(task.variables[variable.index()].origin, Origin::Scalar(..));
            group = merge_on(task, group, variable, is_scalar || carries_pieces);
        }
        if group.len() == before || group.len() == 1 {
            return group;
        }
    }
}

/// Joins rules whose tests differ in `variable` alone. Their effects may differ only if `may_tabulate`.
fn merge_on(task: &Task, mut rules: Vec<Rule>, variable: VariableId, may_tabulate: bool) -> Vec<Rule> {
    fn others(rule: &Rule, variable: VariableId) -> impl Iterator<Item = &Test> {
        rule.tests.iter().filter(move |test| test.variable != variable)
    }
    tiny_sort::stable::sort_by(&mut rules, |a, b| others(a, variable).cmp(others(b, variable)));
    let mut merged: Vec<Rule> = Vec::with_capacity(rules.len());
    for rule in rules {
        let candidates = merged.iter_mut().rev().take_while(|kept| others(kept, variable).eq(others(&rule, variable)));
        let joined = candidates.into_iter().any(|kept| join(task, kept, &rule, variable, may_tabulate).is_some());
        if !joined {
            merged.push(rule);
        }
    }
    merged
}

/// Widens `kept` to cover `other` too, if one rule can do the work of both.
fn join(task: &Task, kept: &mut Rule, other: &Rule, variable: VariableId, may_tabulate: bool) -> Option<()> {
    let (ours, theirs) = (task.allowed(&kept.tests, variable), task.allowed(&other.tests, variable));
    if ours & theirs != 0 || (&kept.label, kept.cost, kept.run) != (&other.label, other.cost, other.run) {
        return None;
    }
    let is_constant = |rule: &Rule| rule.effects.iter().all(|(_, effect)| effect.source() != Some(variable));
    if kept.effects != other.effects || !is_constant(kept) {
        if !may_tabulate {
            return None;
        }
        kept.effects = joined_effects(task, [(kept, ours), (other, theirs)], variable)?;
    }
    kept.tests.iter_mut().find(|test| test.variable == variable)?.values = ours | theirs;
    kept.tests.retain(|test| test.values != task.variables[test.variable.index()].reachable);
    Some(())
}

fn joined_effects(
    task: &Task,
    pair: [(&Rule, ValueSet); 2],
    variable: VariableId,
) -> Option<Vec<(VariableId, Effect)>> {
    let mut targets: Vec<VariableId> = pair.iter().flat_map(|(rule, _)| &rule.effects).map(|(it, _)| *it).collect();
    targets.sort_unstable();
    targets.dedup();
    let source = &task.variables[variable.index()];
    let mut effects = Vec::with_capacity(targets.len());
    for target in targets {
        let [a, b] = pair.map(|(rule, _)| effect_on(task, rule, target));
        if a == b && a.source() != Some(variable) {
            effects.push((target, a));
            continue;
        }
        if [&a, &b].iter().any(|effect| effect.source().is_some_and(|source| source != variable)) {
            return None;
        }
        let image = |value| if members(pair[0].1).any(|it| it == value) { a.image(value) } else { b.image(value) };
        let may_copy = source.family == task.variables[target.index()].family;
        let effect = Effect::of(variable, source.values.len(), pair[0].1 | pair[1].1, may_copy, image);
        if effect != Effect::Copy(target) {
            effects.push((target, effect));
        }
    }
    Some(effects)
}

/// What a rule does to a variable, written out even where it does nothing.
fn effect_on(task: &Task, rule: &Rule, target: VariableId) -> Effect {
    match rule.effects.iter().find(|(written, _)| *written == target) {
        Some((_, effect)) => effect.clone(),
        None => single(task.allowed(&rule.tests, target)).map_or(Effect::Copy(target), Effect::Set),
    }
}
