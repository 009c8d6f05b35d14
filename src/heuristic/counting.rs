//! A counting bound: how many flaws a state has, over the most that one move can mend.
//!
//! A flaw is a value that no goal has in a variable, such as a misplaced token, or a pair of values that no goal has in
//! two neighbouring variables, such as a break in a stack.

use super::goal::may_be;
use super::normal::{NormalTask, Operator, Rate, contains};
use crate::heuristic::{Evaluator, Heuristic};
use crate::task::{ValueSet, VariableId, members, only, set_of};

/// Reading the goal for a pair of values takes about as much fuel as this many of its tests.
const TESTS_PER_FUEL: u64 = 8;

pub struct Counting {
    /// Each kind of flaw is counted alone, as one move may mend both.
    kinds: Vec<Kind>,
}

struct Kind {
    name: &'static str,
    checks: Vec<Check>,
    /// At which moves mend flaws.
    rate: Rate,
}

/// Two variables, which may be the same, and for each value of the first those of the second that are flawed.
struct Check(VariableId, VariableId, Vec<ValueSet>);

impl Counting {
    /// Pairs are left out if there is too little fuel for them.
    pub fn new(normal: &NormalTask, fuel: u64) -> Counting {
        let mut tests = 0;
        super::goal::each_test(&normal.goal, &mut |_| tests += 1);
        let (variables, range): (Vec<_>, _) = (normal.changing().collect(), |it: VariableId| normal.ranges[it.index()]);
        let singles: Vec<_> = variables.iter().map(|&it| (it, it)).collect();
        let are_kin = |(a, b): &(VariableId, VariableId)| normal.families[a.index()] == normal.families[b.index()];
        let pairs: Vec<_> = variables.windows(2).map(|pair| (pair[0], pair[1])).filter(are_kin).collect();
        let kind = |(name, pairs): (&'static str, Vec<(VariableId, VariableId)>)| {
            let size =
                |&(a, b): &(_, _)| u64::from(range(a).count_ones() * if a == b { 1 } else { range(b).count_ones() });
            (pairs.iter().map(size).sum::<u64>() * tests / TESTS_PER_FUEL <= fuel).then_some(())?;
            let checks: Vec<_> = pairs.into_iter().filter_map(|(a, b)| Check::new(normal, a, b)).collect();
            let rate =
                normal.fastest_rate(|operator| checks.iter().filter(|it| it.may_mend(normal, operator)).count())?;
            Some(Kind { name, checks, rate })
        };
        Counting { kinds: [("misplaced values", singles), ("breaks", pairs)].into_iter().filter_map(kind).collect() }
    }

    /// All the flaws of a state, which is a measure of progress and no bound.
    pub fn flaws(&self, state: &[u8]) -> u64 {
        self.kinds.iter().map(|kind| kind.flaws(state)).sum()
    }
}

impl Kind {
    fn flaws(&self, state: &[u8]) -> u64 {
        let is_flawed =
            |Check(a, b, flawed): &&Check| contains(flawed[usize::from(state[a.index()])], state[b.index()]);
        self.checks.iter().filter(is_flawed).count() as u64
    }
}

impl Check {
    fn new(normal: &NormalTask, a: VariableId, b: VariableId) -> Option<Check> {
        let mut known = normal.ranges.clone();
        let mut flawed = vec![0; normal.ranges[a.index()].ilog2() as usize + 1];
        for first in members(normal.ranges[a.index()]) {
            let seconds = if a == b { only(first) } else { normal.ranges[b.index()] };
            flawed[usize::from(first)] = set_of(members(seconds).filter(|&second| {
                (known[a.index()], known[b.index()]) = (only(first), only(second));
                !may_be(&normal.goal, true, &known)
            }));
        }
        flawed.iter().any(|&values| values != 0).then_some(Check(a, b, flawed))
    }

    /// Whether some pair that may be there before the operator is flawed, and some pair after it is not.
    fn may_mend(&self, normal: &NormalTask, operator: &Operator) -> bool {
        let Check(a, b, flawed) = self;
        let before = |variable| normal.allowed(operator, variable);
        let after = |variable: VariableId| match operator.effects.iter().find(|(target, _)| *target == variable) {
            Some((_, effect)) => normal.results(operator, effect) & normal.ranges[variable.index()],
            None => before(variable),
        };
        let seconds = |first: u8, values| if a == b { only(first) } else { values };
        (operator.writes(*a) || operator.writes(*b))
            && members(before(*a)).any(|it| flawed[usize::from(it)] & seconds(it, before(*b)) != 0)
            && members(after(*a)).any(|it| !flawed[usize::from(it)] & seconds(it, after(*b)) != 0)
    }
}

impl Heuristic<[u8]> for Counting {
    fn name(&self) -> String {
        let names: Vec<_> = self.kinds.iter().filter(|kind| !kind.rate.is_free()).map(|kind| kind.name).collect();
        if names.is_empty() { String::new() } else { format!("a count of {}", names.join(" or ")) }
    }

    fn evaluator(&self) -> Evaluator<'_, [u8]> {
        let bound = |kind: &Kind, state: &[u8]| kind.rate.cost_of(kind.flaws(state));
        Box::new(move |state| self.kinds.iter().map(|kind| bound(kind, state)).max().unwrap_or(0))
    }
}
