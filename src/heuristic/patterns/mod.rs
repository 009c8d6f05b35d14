//! Pattern databases (Culberson and Schaeffer, 1998) for any task: exact distances in an abstraction of it.

mod abstraction;
mod choice;
mod dense;
mod digits;
mod sparse;

pub use choice::is_within;

use super::goal::Case;
use super::normal::{NormalTask, Operator};
use super::slots::Slots;
use super::sweep::UNSEEN;
use super::tokens::Tokens;
use crate::heuristic::{Evaluator, Heuristic};
use crate::search::{Budget, DEAD_END, Limit, Settings, prefetch};
use crate::task::{ValueSet, single};
use choice::Pattern;
use dense::Dense;
use sparse::Sparse;

/// A set of pattern databases. The heuristic is their sum where that is proved admissible, and else their maximum.
///
/// Dense tables have a lane for each case of the goal, and the heuristic is that of the nearest case. It is consistent.
pub struct Databases {
    pub slots: Slots,
    /// One of these two is empty.
    dense: Vec<Dense>,
    sparse: Vec<Sparse>,
    is_additive: bool,
    lanes: usize,
    /// What 1 stands for in a dense table.
    unit: u64,
    /// The fuel that they were built with. Fuel counts work: one successor in a sparse table takes 1.
    pub fuel: u64,
}

/// What tables are wanted for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub normal: &'a NormalTask,
    pub tokens: &'a [Tokens],
    pub slots: &'a Slots,
    /// The cases of the goal, if it has few enough.
    pub ends: Option<&'a [Case]>,
    /// If set, the ends are the start, and the tables hold the cost from there. Only dense tables can.
    pub is_from_start: bool,
}

/// About how much fuel building takes for each state of the largest table, the other tables included.
const FUEL_PER_SPARSE_STATE: u64 = 32;
const FUEL_PER_DENSE_STATE: u64 = 2;

/// What the time of one expansion builds of dense tables, and of sparse ones.
const ENTRIES_PER_EXPANSION: u64 = 20;
const FUEL_PER_EXPANSION: u64 = 8;

/// The most memory that sparse tables take for each unit of fuel, if a state is one word.
const BYTES_PER_FUEL: u64 = 64;

/// Further cases of the goal share these lanes.
const MAX_LANES: usize = 64;

impl Request<'_> {
    fn lanes(&self) -> usize {
        self.ends.map_or(1, |ends| ends.len().clamp(1, MAX_LANES))
    }

    /// The greatest common divisor of the costs.
    fn unit(&self) -> u64 {
        self.normal.operators.iter().map(|operator| operator.cost).fold(0, num_integer::gcd).max(1)
    }

    /// A dense table tells equal tokens apart, which wastes room, and has only a byte for a cost.
    fn may_be_dense(&self) -> bool {
        let dearest = self.normal.operators.iter().map(|operator| operator.cost).max().unwrap_or(0);
        let is_plain = self.ends.is_some() && !self.normal.has_runs() && dearest / self.unit() <= 8;
        is_plain && choice::most_alike(self.normal, self.tokens) <= 3
    }

    fn patterns(&self, fuel: u64, is_dense: bool) -> Vec<Pattern> {
        let each = if is_dense { FUEL_PER_DENSE_STATE * self.lanes() as u64 } else { FUEL_PER_SPARSE_STATE };
        choice::patterns(self.normal, self.tokens, (fuel / each) as f64, is_dense)
    }
}

impl Databases {
    /// Builds the largest tables that the fuel pays for, and that the memory holds.
    pub fn build(request: &Request, fuel: u64, settings: &Settings) -> Result<Databases, Limit> {
        let none = || {
            let (slots, lanes, unit) = (request.slots.clone(), request.lanes(), request.unit());
            Databases { slots, dense: Vec::new(), sparse: Vec::new(), is_additive: false, lanes, unit, fuel }
        };
        let kinds = [(true, request.may_be_dense()), (false, !request.is_from_start)];
        for (is_dense, _) in kinds.into_iter().filter(|kind| kind.1) {
            let fuel = Databases::affordable(fuel, is_dense, &settings.budget);
            let mut share = fuel;
            while share > 2 * FUEL_PER_SPARSE_STATE {
                let mut databases = none();
                match databases.fill(request, &request.patterns(share, is_dense), is_dense, Fuel(fuel), settings) {
                    Ok(true) => return Ok(databases),
                    Ok(false) => break,
                    Err(Limit::Expansions | Limit::Memory) => share /= if is_dense { 4 } else { 8 },
                    Err(limit) => return Err(limit),
                }
            }
        }
        Ok(none())
    }

    /// The least fuel, of some larger amounts, that buys other patterns, and their price in expansions of A*.
    pub fn next_fuel(&self, request: &Request, budget: &Budget) -> Option<(u64, u64)> {
        let is_dense = self.sparse.is_empty() && request.may_be_dense();
        let patterns = |fuel| request.patterns(Databases::affordable(fuel, is_dense, budget), is_dense);
        let known = patterns(self.fuel);
        let fuel =
            (3..16).map(|doublings| self.fuel.max(1 << 10) << doublings).find(|&fuel| patterns(fuel) != known)?;
        let entries = patterns(fuel).iter().map(|pattern| pattern.size as u64).sum::<u64>() * request.lanes() as u64;
        Some((fuel, if is_dense { entries / ENTRIES_PER_EXPANSION } else { fuel / FUEL_PER_EXPANSION }))
    }

    /// The most fuel that can be used within half of the memory.
    fn affordable(fuel: u64, is_dense: bool, budget: &Budget) -> u64 {
        let (fuel, bytes) = if is_dense { (fuel.min(1 << 31), 2) } else { (fuel.min(1 << 28), BYTES_PER_FUEL) };
        budget.check_memory(2 * fuel * bytes).map_or_else(|_| budget.memory_limit() / 2 / bytes, |()| fuel)
    }

    /// Adds a table for each pattern, and says whether they all have one of that kind.
    fn fill(
        &mut self,
        request: &Request,
        patterns: &[Pattern],
        is_dense: bool,
        mut fuel: Fuel,
        settings: &Settings,
    ) -> Result<bool, Limit> {
        let normal = request.normal;
        let payers = if patterns.len() > 1 { payers(normal, request.tokens, patterns) } else { None };
        self.is_additive = payers.is_some();
        // Dense tables are sized one by one, and all get built.
        fuel.0 *= if is_dense { patterns.len().min(4) as u64 } else { 1 };
        for (number, pattern) in patterns.iter().enumerate() {
            let operators: Vec<(&Operator, u64)> = match &payers {
                Some(payers) => payers
                    .iter()
                    .map(|(operator, payer)| (operator, operator.cost * u64::from(*payer == number)))
                    .collect(),
                None => normal.operators.iter().map(|operator| (operator, operator.cost)).collect(),
            };
            if is_dense {
                let Some(table) = Dense::build(request, &pattern.kept, &operators, &mut fuel, settings)? else {
                    return Ok(false);
                };
                self.dense.push(table);
            } else {
                self.sparse.push(Sparse::build(normal, &pattern.kept, &operators, &mut fuel, &settings.budget)?);
            }
        }
        Ok(true)
    }

    pub fn is_dense(&self) -> bool {
        !self.dense.is_empty()
    }

    /// Appends a lower bound on the cost of each packed state, or [`DEAD_END`].
    pub fn bounds(&self, batch: &[u64], out: &mut Vec<u64>) {
        let states = batch.chunks_exact(self.slots.words);
        if !self.is_dense() {
            let (mut values, mut node) = (Vec::new(), Vec::new());
            return out.extend(states.map(|state| {
                self.slots.unpack_into(state, &mut values);
                self.sparse_bound(&values, &mut node)
            }));
        }
        let (mut numbers, first, lanes) = (vec![0; states.len()], out.len(), self.lanes);
        // For each state and lane. A dead end is far more than any sum of entries.
        const DEAD: u32 = 1 << 16;
        let mut totals = vec![0; states.len() * lanes];
        for table in &self.dense {
            // The table may be larger than the cache, so let the misses of a batch overlap.
            for (number, state) in numbers.iter_mut().zip(states.clone()) {
                *number = table.number(state) * lanes;
                prefetch(&table.entries, *number);
            }
            for (totals, &number) in totals.chunks_exact_mut(lanes).zip(&numbers) {
                for (total, &entry) in totals.iter_mut().zip(&table.entries[number..][..lanes]) {
                    let entry = if entry == UNSEEN { DEAD } else { entry.into() };
                    *total = if self.is_additive { *total + entry } else { entry.max(*total) };
                }
            }
        }
        out.resize(first + numbers.len(), DEAD_END);
        for (bound, totals) in out[first..].iter_mut().zip(totals.chunks_exact(lanes)) {
            let least = totals.iter().fold(DEAD, |least, &total| least.min(total));
            *bound = if least < DEAD { u64::from(least) * self.unit } else { DEAD_END };
        }
    }

    fn sparse_bound(&self, state: &[u8], scratch: &mut Vec<u64>) -> u64 {
        let entries = self.sparse.iter().map(|table| table.entry(state, scratch).unwrap_or(0));
        if self.is_additive { entries.fold(0, u64::saturating_add) } else { entries.max().unwrap_or(0) }
    }

    /// Whether tables that were built from another start also cover every state that this start can reach.
    pub fn cover(&self, start: &[u8]) -> bool {
        self.sparse.iter().all(|table| table.entry(start, &mut Vec::new()).is_some_and(|entry| entry != DEAD_END))
    }
}

/// The work that building may still take.
struct Fuel(u64);

impl Fuel {
    fn burn(&mut self, amount: usize) -> Result<(), Limit> {
        self.0 = self.0.checked_sub(amount as u64).ok_or(Limit::Expansions)?;
        Ok(())
    }
}

/// Zero-one cost partitioning. Splits the operators into cases that each change what at most one pattern owns, and
/// gives each case with the pattern that pays its whole cost.
///
/// Any partition is admissible, but it is weak if a pattern's own moves are free in it. Gives `None` in that case.
fn payers(normal: &NormalTask, tokens: &[Tokens], patterns: &[Pattern]) -> Option<Vec<(Operator, usize)>> {
    if normal.has_runs() {
        return None;
    }
    let mut payers = Vec::new();
    for operator in &normal.operators {
        // An operator that moves whatever token it finds is paid for by that token's pattern.
        let mut open = operator.effects.iter().filter_map(|(_, effect)| effect.source());
        let is_token = |variable| tokens.iter().any(|tokens| tokens.position(variable).is_some());
        let cases = match open.find(|&source| is_token(source) && single(normal.allowed(operator, source)).is_none()) {
            Some(source) => {
                let owned = patterns.iter().map(|pattern| pattern.owned[source.index()]);
                let unowned: ValueSet = !owned.clone().fold(0, |all, owned| all | owned);
                owned.chain([unowned]).filter_map(|values| normal.restrict(operator, source, values)).collect()
            }
            None => vec![operator.clone()],
        };
        for case in cases {
            let changes = |pattern: &Pattern| {
                case.effects
                    .iter()
                    .any(|(target, _)| normal.allowed(&case, *target) & pattern.owned[target.index()] != 0)
            };
            let mut owners = (0..patterns.len()).filter(|&number| changes(&patterns[number]));
            let (payer, None) = (owners.next().unwrap_or(0), owners.next()) else { return None };
            payers.push((case, payer));
        }
    }
    Some(payers)
}

impl Heuristic<[u8]> for Databases {
    fn name(&self) -> String {
        let sizes = self.dense.iter().map(|table| table.entries.len()).chain(self.sparse.iter().map(Sparse::len));
        let entries: usize = sizes.sum();
        match (self.dense.len() + self.sparse.len(), self.is_additive) {
            (0, _) => String::new(),
            (1, _) => format!("a pattern database of {entries} entries"),
            (count, true) => format!("{count} additive pattern databases of {entries} entries in all"),
            (count, false) => format!("the greatest of {count} pattern databases of {entries} entries in all"),
        }
    }

    fn evaluator(&self) -> Evaluator<'_, [u8]> {
        let (mut packed, mut scratch) = (vec![0; self.slots.words], Vec::new());
        if !self.is_dense() {
            return Box::new(move |state| self.sparse_bound(state, &mut scratch));
        }
        Box::new(move |state| {
            self.slots.pack_into(state, &mut packed);
            self.bounds(&packed, &mut scratch);
            scratch.pop().unwrap_or(0)
        })
    }
}
