//! A successor generator for any [`NormalTask`], such as an abstract or a reversed one, on packed states.

use super::normal::{NormalTask, Operator, conjoin, contains};
use crate::task::{Run, Test, ValueSet, first_values, members, set_of, single};

/// Operators made ready to run. All generators of tasks with equal ranges pack states alike.
pub struct SuccessorGenerator {
    pub words: usize,
    fields: Vec<Field>,
    ops: Vec<Op>,
    /// For some variables, the ops that need each value. An op is listed once, under its rarest need.
    triggers: Vec<(Field, Vec<Vec<u32>>)>,
    /// The ops that need no one value.
    others: Vec<u32>,
    /// Takes the place of those where ops are few: for each 128 ops, those that each value of each field lets through.
    sieves: Vec<Vec<(Field, Vec<u128>)>>,
}

/// Sieves are used if they take no more than this many lookups for each variable.
const SIEVE_LOOKUPS: usize = 3;

#[derive(Clone, Copy, Default, PartialEq)]
struct Field {
    word: u32,
    shift: u8,
    mask: u8,
}

/// An operator compiled to bit fields and tables.
struct Op {
    tests: Vec<(Field, ValueSet)>,
    /// The target, the source, and the result for each value of the source.
    writes: Vec<(Field, Field, Box<[u8]>)>,
    cost: u64,
    run: Option<Run>,
}

impl Field {
    #[inline]
    fn get(self, state: &[u64]) -> u8 {
        (state[self.word as usize] >> self.shift) as u8 & self.mask
    }

    #[inline]
    fn set(self, state: &mut [u64], value: u8) {
        let word = &mut state[self.word as usize];
        *word = *word & !(u64::from(self.mask) << self.shift) | u64::from(value) << self.shift;
    }
}

impl SuccessorGenerator {
    /// Results outside the task's ranges are left out, since no reachable state has them.
    pub fn new(normal: &NormalTask, operators: &[Operator]) -> SuccessorGenerator {
        let (mut word, mut used) = (0, 0);
        let field = |range: &ValueSet| {
            let width = range.ilog2().checked_ilog2().map_or(0, |top| top + 1);
            if used + width > 64 {
                (word, used) = (word + 1, 0);
            }
            used += width;
            Field { word, shift: (used - width) as u8 % 64, mask: (1 << width) - 1 }
        };
        let fields: Vec<Field> = normal.ranges.iter().map(field).collect();
        let mut common = [0; ValueSet::BITS as usize];
        normal.changing().for_each(|variable| common[usize::from(normal.start[variable.index()])] += 1);
        let (mut lists, mut others) = (vec![Vec::new(); fields.len()], Vec::new());
        for (operator, op) in operators.iter().zip(0..) {
            let needs = operator.tests.iter().filter_map(|test| Some((test.variable.index(), single(test.values)?)));
            match needs.min_by_key(|&(_, value)| common[usize::from(value)]) {
                Some((variable, value)) => {
                    lists[variable].resize(usize::from(fields[variable].mask) + 1, Vec::new());
                    lists[variable][usize::from(value)].push(op);
                }
                None => others.push(op),
            }
        }
        let triggers = fields.iter().copied().zip(lists).filter(|(_, lists)| !lists.is_empty()).collect();
        let ops: Vec<Op> = operators.iter().map(|operator| Op::new(normal, &fields, operator)).collect();
        let are_few = ops.len() <= 128 * 2 * SIEVE_LOOKUPS;
        let mut sieves: Vec<_> = ops.chunks(128).filter(|_| are_few).map(sieve).collect();
        if sieves.iter().map(Vec::len).sum::<usize>() > SIEVE_LOOKUPS * fields.len() {
            sieves.clear();
        }
        SuccessorGenerator { words: word as usize + 1, fields, ops, triggers, others, sieves }
    }

    pub fn pack(&self, values: &[u8]) -> Vec<u64> {
        let mut state = vec![0; self.words];
        values.iter().enumerate().for_each(|(variable, &value)| self.set(&mut state, variable, value));
        state
    }

    pub fn unpack<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = u8> + 'a {
        self.fields.iter().map(|field| field.get(state))
    }

    #[inline]
    pub fn set(&self, state: &mut [u64], variable: usize, value: u8) {
        self.fields[variable].set(state, value);
    }

    /// Offers each operator that applies to `accept`, and appends the results of those that it takes. Words after the
    /// generator's own are copied.
    #[inline]
    pub fn expand(&self, state: &[u64], out: &mut Vec<u64>, mut accept: impl FnMut(u64, Option<Run>) -> bool) {
        let mut offer = |op: &Op| {
            if accept(op.cost, op.run) {
                let first = out.len();
                state.iter().for_each(|&word| out.push(word));
                let next = &mut out[first..];
                op.writes.iter().for_each(|(to, from, table)| to.set(next, table[usize::from(from.get(state))]));
            }
        };
        for (sieve, ops) in self.sieves.iter().zip(self.ops.chunks(128)) {
            let enabled =
                sieve.iter().fold(first_values(ops.len()), |all, (field, by)| all & by[usize::from(field.get(state))]);
            members(enabled).for_each(|op| offer(&ops[usize::from(op)]));
        }
        if self.sieves.is_empty() {
            let triggered = self.triggers.iter().map(|(field, lists)| &lists[usize::from(field.get(state))]);
            let ops = triggered.chain([&self.others]).flatten().map(|&op| &self.ops[op as usize]);
            ops.filter(|op| op.tests.iter().all(|(field, values)| contains(*values, field.get(state)))).for_each(offer);
        }
    }
}

/// For each field that some of these ops test, the ops that pass with each of its values.
fn sieve(ops: &[Op]) -> Vec<(Field, Vec<u128>)> {
    let mut sieve: Vec<(Field, Vec<u128>)> = Vec::new();
    for (bit, &(field, values)) in ops.iter().enumerate().flat_map(|(bit, op)| op.tests.iter().map(move |it| (bit, it)))
    {
        let at = sieve.iter().position(|known| known.0 == field).unwrap_or_else(|| {
            sieve.push((field, vec![u128::MAX; usize::from(field.mask) + 1]));
            sieve.len() - 1
        });
        (0..=field.mask).filter(|&it| !contains(values, it)).for_each(|it| sieve[at].1[usize::from(it)] &= !(1 << bit));
    }
    sieve
}

impl Op {
    fn new(normal: &NormalTask, fields: &[Field], operator: &Operator) -> Op {
        let mut tests = operator.tests.clone();
        let mut writes = Vec::new();
        for (target, effect) in &operator.effects {
            let Some(source) = effect.source() else {
                writes.push((fields[target.index()], Field::default(), [effect.image(0)].into()));
                continue;
            };
            let allowed = normal.allowed(operator, source);
            let values =
                set_of(members(allowed).filter(|&it| contains(normal.ranges[target.index()], effect.image(it))));
            if values != allowed {
                conjoin(&mut tests, Test { variable: source, values });
            }
            let from = fields[source.index()];
            let table = (0..=from.mask).map(|value| if contains(values, value) { effect.image(value) } else { 0 });
            writes.push((fields[target.index()], from, table.collect()));
        }
        let tests = tests.iter().map(|test| (fields[test.variable.index()], test.values)).collect();
        Op { tests, writes, cost: operator.cost, run: operator.run }
    }
}
