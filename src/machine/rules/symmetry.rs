//! Symmetry reduction: proves which proposed maps of the state take the rules onto themselves.

use super::canonical::MAX_IMAGES;
use super::layout::{Field, Layout};
use super::ops::Op;
use crate::machine::images::Carried;
use crate::model::extend_group;
use crate::task::{Effect, Formula, Test, ValueSet, VariableId, members, set_of};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// For each field, the field that it goes to and the image of each code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symmetry(pub Vec<(VariableId, Codes)>);

pub type Codes = SmallVec<[u8; 16]>;

/// What a symmetry must leave as it is, besides the rules.
#[derive(Clone, Copy)]
pub enum Kept<'a> {
    Goal(&'a Formula),
    Start(&'a [u64]),
}

/// The largest group, up to [`MAX_IMAGES`], that is found by adding proved proposals in turn. The identity is first.
pub fn group(layout: &Layout, ops: &[Op], kept: Kept, proposals: impl Iterator<Item = Symmetry>) -> Vec<Symmetry> {
    let mut group = vec![Symmetry::identity(layout)];
    let mut table = None;
    for proposal in proposals {
        if 2 * group.len() > MAX_IMAGES {
            break;
        }
        if group.contains(&proposal) || !proposal.is_bijection(layout) || !proposal.keeps(layout, kept) {
            continue;
        }
        let Some(larger) = extend_group(&group, &proposal, MAX_IMAGES, Symmetry::then) else { continue };
        if proposal.keeps_ops(layout, ops, table.get_or_insert_with(|| by_meaning(ops))) {
            group = larger;
        }
    }
    group
}

type Meaning<'a> = (&'a [Test], &'a [(VariableId, Effect)], u64);

/// The ops by their tests, effects and cost. A fault has no effects, and any other op has some.
fn by_meaning(ops: &[Op]) -> FxHashMap<Meaning<'_>, SmallVec<[u32; 1]>> {
    let mut table = FxHashMap::<_, SmallVec<_>>::with_capacity_and_hasher(ops.len(), Default::default());
    for (at, op) in ops.iter().enumerate() {
        table.entry((&op.tests[..], &op.effects[..], op.cost)).or_default().push(at as u32);
    }
    table
}

impl Symmetry {
    fn identity(layout: &Layout) -> Symmetry {
        let fields = layout.fields.iter().zip(0..);
        Symmetry(
            fields
                .map(|(field, at)| (VariableId(at), (0..field.stands_for.size()).map(|it| it as u8).collect()))
                .collect(),
        )
    }

    fn then(&self, next: &Symmetry) -> Symmetry {
        let composed = |(field, codes): &(VariableId, Codes)| {
            let (to, images) = &next.0[field.index()];
            (*to, codes.iter().map(|&code| images[usize::from(code)]).collect())
        };
        Symmetry(self.0.iter().map(composed).collect())
    }

    /// The image of a field's code, at its place in a one-word state.
    pub fn placed(&self, layout: &Layout, field: usize, code: usize) -> u64 {
        let (to, codes) = &self.0[field];
        codes.get(code).map_or(0, |&image| layout.field(*to).placed(image))
    }

    /// Where each field goes, in a state of any width.
    pub fn carried(&self, layout: &Layout) -> Vec<Carried> {
        let at = |field: &Field| field.word as u32 * 64 + field.shift;
        let carried = |(from, (to, codes)): (&Field, &(VariableId, Codes))| {
            let codes = codes.iter().map(|&code| code.into()).collect();
            Carried { from: at(from), to: at(layout.field(*to)), width: from.bits, codes }
        };
        layout.fields.iter().zip(&self.0).map(carried).collect()
    }

    fn set(&self, field: VariableId, values: ValueSet) -> ValueSet {
        set_of(members(values).map(|code| self.0[field.index()].1[usize::from(code)]))
    }

    fn test(&self, test: Test) -> Test {
        Test { variable: self.0[test.variable.index()].0, values: self.set(test.variable, test.values) }
    }

    fn is_bijection(&self, layout: &Layout) -> bool {
        let mut is_hit = vec![false; self.0.len()];
        self.0.iter().zip(&layout.fields).zip(0..).all(|(((to, codes), from), at)| {
            !std::mem::replace(&mut is_hit[to.index()], true)
                && set_of(codes.iter().copied()).count_ones() as usize == layout.field(*to).stands_for.size()
                && codes.len() == layout.field(*to).stands_for.size()
                && self.set(VariableId(at), from.domain) == layout.field(*to).domain
        })
    }

    pub fn keeps(&self, layout: &Layout, kept: Kept) -> bool {
        match kept {
            Kept::Start(state) => {
                let mut fields = layout.fields.iter().zip(&self.0);
                fields.all(|(from, (to, codes))| {
                    codes.get(usize::from(from.get(state))) == Some(&layout.field(*to).get(state))
                })
            }
            Kept::Goal(goal) => {
                goal.substituted(&|test| Formula::Test(self.test(test))).normal(&|it| layout.field(it).domain) == *goal
            }
        }
    }

    /// Whether each op has an image of its own, and runs go to runs.
    fn keeps_ops(&self, layout: &Layout, ops: &[Op], table: &FxHashMap<Meaning, SmallVec<[u32; 1]>>) -> bool {
        let keys =
            ops.iter().filter_map(|op| op.run).map(|run| run.before.max(run.after) as usize + 1).max().unwrap_or(0);
        let (mut forward, mut backward) = (vec![None; keys], vec![None; keys]);
        let mut is_taken = vec![false; ops.len()];
        let (mut tests, mut effects) = (Vec::new(), Vec::new());
        ops.iter().all(|op| {
            tests.clear();
            tests.extend(op.tests.iter().map(|&test| self.test(test)));
            tiny_sort::stable::sort_by_key(&mut tests, |test| test.variable);
            effects.clear();
            effects.extend(op.effects.iter().map(|(target, effect)| self.effect(layout, op, *target, effect)));
            tiny_sort::stable::sort(&mut effects);
            let mut images =
                table.get(&(&tests[..], &effects[..], op.cost)).into_iter().flatten().map(|&it| it as usize);
            let Some(image) = images.find(|&image| !is_taken[image]) else { return false };
            is_taken[image] = true;
            let mut pairs = |from: u32, to: u32| {
                *forward[from as usize].get_or_insert(to) == to && *backward[to as usize].get_or_insert(from) == from
            };
            match (op.run, ops[image].run) {
                (Some(from), Some(to)) => pairs(from.before, to.before) && pairs(from.after, to.after),
                (from, to) => from == to,
            }
        })
    }

    fn effect(&self, layout: &Layout, op: &Op, target: VariableId, effect: &Effect) -> (VariableId, Effect) {
        let (to, results) = &self.0[target.index()];
        let Some(source) = effect.source() else { return (*to, Effect::Set(results[usize::from(effect.image(0))])) };
        let (from, codes) = &self.0[source.index()];
        let original = |image: u8| codes.iter().position(|&it| it == image).unwrap_or(0) as u8;
        let (allowed, may_copy) =
            (self.set(source, op.allowed(layout, source)), layout.codes(*from) == layout.codes(*to));
        (
            *to,
            Effect::of(*from, codes.len(), allowed, may_copy, |image| {
                results[usize::from(effect.image(original(image)))]
            }),
        )
    }
}
