//! Plans for a task of no special kind: whether bounds pay at all, and whether to search from one end or from both.

use super::{Algorithm, Driver, Found, GROWTH, LEAST_WORK, Subject, Tables, special};
use crate::heuristic::patterns::{self, Databases};
use crate::heuristic::{Heuristic, Max, matching::Matching, normal::NormalTask, reversal::Reversible};
use crate::machine::rules::RuleMachine;
use crate::search::Limit;
use std::cell::LazyCell;

/// The fuel for tables that are sure to be used: a few milliseconds.
const LEAST_FUEL: u64 = 1 << 17;

/// Solves any task, unless the choice is ours and plain search promises to be faster. A `relaxation` that is of a known
/// kind is taken to pay, as the puzzle itself would.
pub(super) fn solve(
    subject: &Subject,
    relaxation: Option<&Subject>,
    driver: &mut Driver,
    cache: &mut Tables,
) -> Result<Found, Limit> {
    let is_ours = driver.algo == Algorithm::Auto && !driver.is_weighted();
    let mut trial = is_ours.then(|| Trial::new(subject, driver)).filter(|it| relaxation.is_none() || it.is_small);
    let mut fuel = match &trial {
        Some(_) if !driver.may_bound() => return Ok(declined("derived bounds are switched off")),
        Some(trial) if trial.growth < Trial::NARROW => {
            return Ok(declined("the space is too narrow for a bound to pay"));
        }
        Some(trial) => trial.fuel(),
        None => LEAST_FUEL.max(GROWTH * driver.work()),
    };
    let machine = LazyCell::new({
        let passes = driver.ledger.options.passes;
        move || RuleMachine::new(subject.task, passes)
    });
    loop {
        let found = special::with_bound(relaxation, fuel, driver.budget(), |more| {
            search(subject, &|| &machine, more, fuel, trial.as_ref(), driver, cache)
        });
        if let Some(found) = found? {
            return Ok(found);
        }
        if trial.take().is_some_and(|trial| trial.is_small || driver.ledger.proved <= trial.proved)
            && !driver.must_use_ida_star
        {
            return Ok(declined("a trial with the derived bounds did not outrun plain search"));
        }
        fuel = LEAST_FUEL.max(2 * GROWTH * driver.work());
    }
}

fn declined(why: &str) -> Found {
    Found::Declined(why.into())
}

/// One search, on tables for this much fuel. `None` if it has run for long enough to pay for better ones.
fn search<'m>(
    subject: &Subject,
    machine: &dyn Fn() -> &'m RuleMachine,
    more: Option<&dyn Heuristic<[u8]>>,
    fuel: u64,
    trial: Option<&Trial>,
    driver: &mut Driver,
    cache: &mut Tables,
) -> Result<Option<Found>, Limit> {
    let Subject { normal, tokens, cases, .. } = subject;
    let affordable = if driver.may_bound() { Databases::affordable(fuel, driver.budget()) } else { 0 };
    let databases = databases(subject, affordable, driver, cache)?;
    let matching = |tokens| Matching::new(normal, tokens, cases.as_deref().filter(|_| driver.may_bound())?, fuel);
    let matchings: Vec<Matching> = tokens.iter().filter_map(matching).collect();
    let heuristic = Max(more.into_iter().chain([databases as _]).chain(matchings.iter().map(|it| it as _)).collect());
    let first = heuristic.evaluator()(&normal.start[..]);
    if let Some(found) = driver.start_bound(first, heuristic.name()) {
        return Ok(Some(found));
    }
    let mut cap = (affordable == fuel).then(|| GROWTH * driver.work().max(LEAST_WORK));
    if let Some(trial) = trial {
        if trial.favours_meeting(first)
            && let Ok(ends) = Reversible::new(normal, tokens, cases.as_deref())
        {
            match driver.meet(&ends, trial.meeting_cap(normal))? {
                None => return Ok(Some(declined("the two ends are far apart"))),
                Some(Found::Stopped(limit)) if driver.turns_to_ida_star(limit) => {}
                found => return Ok(found),
            }
        } else if !trial.is_promising(first) {
            return Ok(Some(declined("the derived bounds are too low to pay")));
        }
        // The bound of each successor reads all the variables.
        cap = Some(trial.spent / (normal.start.len() as u64 / 2).max(32));
    }
    Ok(driver.search_rules(machine(), &normal.start, &heuristic, cap))
}

/// Databases made with at least this much fuel, from an earlier level if they fit this one.
fn databases<'c>(subject: &Subject, fuel: u64, driver: &Driver, cache: &'c mut Tables) -> Result<&'c Databases, Limit> {
    let Subject { normal, tokens, .. } = subject;
    let fits = |(known, databases): &(NormalTask, Databases)| {
        let is_alike =
            (&known.ranges, &known.operators, &known.goal) == (&normal.ranges, &normal.operators, &normal.goal);
        databases.fuel >= fuel && fuel > 0 && is_alike && databases.cover(&normal.start)
    };
    let entry = match cache.general.take().filter(fits) {
        Some(entry) => entry,
        None => (normal.clone(), Databases::build(normal, tokens, fuel, driver.budget())?),
    };
    Ok(&cache.general.insert(entry).1)
}

/// What plain search has shown about the shape of the space.
struct Trial {
    spent: u64,
    proved: u64,
    /// By how much the number of states grows with each move.
    growth: f64,
    /// The cost of the cheapest move that is not free.
    unit: f64,
    /// Plain search can see the whole space, at a tenth of our time for a state. So it is never given up for us.
    is_small: bool,
}

impl Trial {
    /// Below this growth, even a good bound saves less than it costs to read.
    const NARROW: f64 = 1.05;
    /// From this growth on, two searches of half the depth beat one.
    const WIDE: f64 = 1.25;
    /// From this growth on, plain search will not get much further, so tables may cost as much as it has.
    const STEEP: f64 = 2.0;
    /// The most arrangements in a small space.
    const SMALL: f64 = (1 << 28) as f64;
    /// The moves that a search from both ends may try in a small space, whatever has been spent.
    const LEAST_MOVES: u64 = 300_000;

    fn new(subject: &Subject, driver: &Driver) -> Trial {
        let Subject { normal, tokens, .. } = subject;
        let unit =
            normal.operators.iter().map(|operator| operator.cost).filter(|&cost| cost > 0).min().unwrap_or(1) as f64;
        let (spent, proved) = (driver.plain.expanded.max(2), driver.plain.proved);
        let growth = (spent as f64).powf(unit / (proved as f64).max(unit));
        Trial { spent, proved, growth, unit, is_small: patterns::is_within(normal, tokens, Trial::SMALL) }
    }

    fn fuel(&self) -> u64 {
        match (self.growth >= Trial::STEEP, self.is_small) {
            (true, false) => LEAST_FUEL.max(GROWTH * self.spent),
            (true, true) => LEAST_FUEL.max(self.spent / 16),
            (false, _) => self.spent / 16,
        }
    }

    /// A bound that is far ahead of plain search is worth more than a search from both ends.
    fn favours_meeting(&self, bound: u64) -> bool {
        self.growth >= Trial::WIDE && bound as f64 <= 1.5 * self.proved as f64
    }

    fn meeting_cap(&self, normal: &NormalTask) -> Option<u64> {
        self.is_small.then(|| Trial::LEAST_MOVES.max(self.spent / 4) / normal.operators.len().max(1) as u64)
    }

    /// Whether the layers that the bound cuts off hold enough states to pay for it.
    fn is_promising(&self, bound: u64) -> bool {
        self.growth.powf(bound as f64 / self.unit) >= 16.0
    }
}
