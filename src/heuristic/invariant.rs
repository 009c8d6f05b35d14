//! Parity invariants, by Gaussian elimination over GF(2). They prove a task unsolvable without a search.
//!
//! A parity is a sum modulo 2 of facts "this variable has this value", and of the signs of permutations. Each operator
//! gives linear equations that say that it keeps the sum. If the difference between the start and a goal is not in the
//! span of those equations, then some parity that all operators keep tells the two apart.

use super::goal::{self, Case};
use super::normal::{NormalTask, Operator};
use super::tokens::{Carry, Tokens};
use crate::task::{Effect, Test, ValueSet, VariableId, members, single, tested};

/// With more facts than this, the equations would take over 32 MB.
const MAX_FACTS: usize = 1 << 14;

/// How many word operations the elimination may take: about a tenth of a second.
const FUEL: usize = 1 << 27;

/// Says why no goal can be reached, if a parity or a count of tokens shows it.
pub fn refute(normal: &NormalTask, tokens: &[Tokens]) -> Option<String> {
    let mut cases = goal::cases(normal)?;
    if cases.is_empty() {
        return Some("the goal asks for values that no move brings about".into());
    }
    cases.retain(|case| tokens.iter().all(|tokens| has_room(normal, tokens, case)));
    if cases.is_empty() {
        return Some(
            "no move changes how many pieces or values there are of each kind, and the goal needs other numbers".into(),
        );
    }
    if separates(normal, tokens, &[], &cases)? {
        return Some("a parity invariant: every move keeps a count of facts about the state odd or even, and the goal differs from the start in it".into());
    }
    let signed: Vec<&Tokens> = tokens.iter().filter(|tokens| tokens.all_differ()).collect();
    (!signed.is_empty() && separates(normal, tokens, &signed, &cases)?).then(|| {
        "a parity invariant: every move keeps the permutation's sign in step with where things stand, and the goal differs from the start in it".into()
    })
}

/// Whether each value has enough places, and enough tokens, for the case to hold.
fn has_room(normal: &NormalTask, tokens: &Tokens, case: &Case) -> bool {
    let (mut may, mut must) = (vec![0; tokens.counts.len()], vec![0; tokens.counts.len()]);
    for values in tokens.narrow(normal, case) {
        if values == 0 {
            return false;
        }
        members(values).for_each(|value| may[value as usize] += 1);
        single(values).into_iter().for_each(|value| must[value as usize] += 1);
    }
    tokens.counts.iter().enumerate().all(|(value, count)| (must[value]..=may[value]).contains(count))
}

/// Whether each case has a parity that tells it from the start. `None` if that is too much work to find out.
fn separates(normal: &NormalTask, tokens: &[Tokens], signed: &[&Tokens], cases: &[Case]) -> Option<bool> {
    let facts = Facts::new(normal, tokens, signed)?;
    let mut equations = Span::new(facts.signs + signed.len());
    for (index, operator) in normal.operators.iter().enumerate() {
        facts.keep(operator, index, &mut equations)?;
    }
    let rank = equations.rank();
    for case in cases {
        if !facts.differs(case, &mut equations)? {
            return Some(false);
        }
        equations.truncate(rank);
    }
    Some(true)
}

/// Numbers the unknowns: one for each value of each variable, then one for each sign.
struct Facts<'a> {
    normal: &'a NormalTask,
    tokens: &'a [Tokens],
    signed: &'a [&'a Tokens],
    firsts: Vec<usize>,
    signs: usize,
}

impl<'a> Facts<'a> {
    fn new(normal: &'a NormalTask, tokens: &'a [Tokens], signed: &'a [&'a Tokens]) -> Option<Facts<'a>> {
        let mut signs = 0;
        let mut firsts = Vec::with_capacity(normal.ranges.len());
        for range in &normal.ranges {
            firsts.push(signs);
            signs += range.count_ones() as usize;
        }
        (signs <= MAX_FACTS).then_some(Facts { normal, tokens, signed, firsts, signs })
    }

    /// The unknown for "this variable has this value". `None` if no reachable state has that value.
    fn fact(&self, variable: VariableId, value: u8) -> Option<usize> {
        let range = self.normal.ranges[variable.index()];
        let below = (range & ((1 << value) - 1)).count_ones() as usize;
        (range >> value & 1 == 1).then_some(self.firsts[variable.index()] + below)
    }

    /// What a variable can hold in a reachable state that passes the tests.
    fn narrow(&self, tests: &[Test], variable: VariableId) -> ValueSet {
        let values = tested(tests, variable).unwrap_or(self.normal.ranges[variable.index()]);
        match self.tokens.iter().find(|tokens| tokens.family == self.normal.families[variable.index()]) {
            Some(tokens) if single(values).is_none() => values & !tokens.used_up(tests),
            _ => values,
        }
    }

    /// Adds the equations under which the operator keeps the sum.
    ///
    /// The change is a sum of terms, one for each variable that is read or written. It is 0 everywhere if no term
    /// depends on its variable's value and it is 0 at one choice of values.
    fn keep(&self, operator: &Operator, index: usize, equations: &mut Span) -> Option<()> {
        let mut involved: Vec<VariableId> =
            operator.effects.iter().flat_map(|(to, e)| e.source().into_iter().chain([*to])).collect();
        tiny_sort::stable::sort(&mut involved);
        involved.dedup();
        let term = |variable: VariableId, value: u8| {
            operator.effects.iter().flat_map(move |(target, effect)| {
                let lost = (*target == variable).then(|| self.fact(variable, value));
                let gained = (effect.source() == Some(variable)).then(|| self.fact(*target, effect.image(value)));
                lost.flatten().into_iter().chain(gained.flatten())
            })
        };
        let mut total = Vec::new();
        for variable in involved {
            let mut values = members(self.narrow(&operator.tests, variable));
            let Some(first) = values.next() else { return Some(()) };
            for value in values {
                equations.insert(term(variable, first).chain(term(variable, value)))?;
            }
            total.extend(term(variable, first));
        }
        for (target, effect) in &operator.effects {
            if let Effect::Set(value) = effect {
                total.extend(self.fact(*target, *value));
            }
        }
        for (sign, tokens) in self.signed.iter().enumerate() {
            if is_odd(&tokens.carries[index]) {
                total.push(self.signs + sign);
            }
        }
        equations.insert(total).map(drop)
    }

    /// Whether some invariant parity is the same on all states of the case, and different at the start.
    fn differs(&self, case: &Case, equations: &mut Span) -> Option<bool> {
        let mut difference = Vec::new();
        for variable in self.normal.changing() {
            let mut facts = members(self.narrow(case, variable)).filter_map(|value| self.fact(variable, value));
            let Some(first) = facts.next() else { return Some(true) };
            for fact in facts {
                equations.insert([first, fact])?;
            }
            difference.push(first);
            difference.extend(self.fact(variable, self.normal.start[variable.index()]));
        }
        for (sign, tokens) in self.signed.iter().enumerate() {
            match self.journey(tokens, case) {
                Some(carries) if is_odd(&carries) => difference.push(self.signs + sign),
                Some(_) => {}
                None => drop(equations.insert([self.signs + sign])?),
            }
        }
        equations.insert(difference)
    }

    /// The permutation that takes the start to the case, if the case places every token.
    fn journey(&self, tokens: &Tokens, case: &Case) -> Option<Vec<Carry>> {
        let mut unmoved = tokens.places.clone();
        let carry = |(&to, values): (&VariableId, ValueSet)| {
            let value = single(values)?;
            let at = unmoved.iter().position(|from| self.normal.start[from.index()] == value)?;
            Some(Carry { from: unmoved.swap_remove(at), to, values })
        };
        tokens.places.iter().zip(tokens.narrow(self.normal, case)).map(carry).collect()
    }
}

fn is_odd(permutation: &[Carry]) -> bool {
    let crossed = |a: &Carry, b: &Carry| (a.from < b.from) != (a.to < b.to);
    let crossings =
        permutation.iter().enumerate().map(|(i, a)| permutation[..i].iter().filter(|b| crossed(a, b)).count());
    crossings.sum::<usize>() % 2 == 1
}

/// A basis of a vector space over GF(2), in echelon form: no two rows have the same highest bit.
struct Span {
    words: usize,
    rows: Vec<u64>,
    /// For each bit, the row that has it as its highest.
    row_of: Vec<Option<u32>>,
    row: Vec<u64>,
    fuel: usize,
}

impl Span {
    fn new(bits: usize) -> Span {
        let words = bits / 64 + 1;
        Span { words, rows: Vec::new(), row_of: vec![None; bits], row: vec![0; words], fuel: FUEL }
    }

    fn rank(&self) -> usize {
        self.rows.len() / self.words
    }

    /// Drops the latest rows, to leave `rank` of them.
    fn truncate(&mut self, rank: usize) {
        self.rows.truncate(rank * self.words);
        self.row_of.iter_mut().for_each(|row| *row = row.filter(|&row| (row as usize) < rank));
    }

    /// Adds the vector with these bits flipped, and says whether it was independent. `None` if the fuel has run out.
    fn insert(&mut self, bits: impl IntoIterator<Item = usize>) -> Option<bool> {
        self.fuel = self.fuel.checked_sub(self.words)?;
        self.row.fill(0);
        bits.into_iter().for_each(|bit| self.row[bit / 64] ^= 1 << (bit % 64));
        for word in (0..self.words).rev() {
            while self.row[word] != 0 {
                let highest = word * 64 + self.row[word].ilog2() as usize;
                let Some(other) = self.row_of[highest] else {
                    self.row_of[highest] = Some(self.rank() as u32);
                    self.rows.extend_from_slice(&self.row);
                    return Some(true);
                };
                self.fuel = self.fuel.checked_sub(word + 4)?;
                let other = &self.rows[other as usize * self.words..][..=word];
                self.row.iter_mut().zip(other).for_each(|(ours, theirs)| *ours ^= theirs);
            }
        }
        Some(false)
    }
}
