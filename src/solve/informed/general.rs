//! Plans for a task of no special kind: whether bounds pay at all, which to use, and which searches to race.

use super::race::Racer;
use super::trial::Trial;
use super::{Algorithm, Driver, Found, GROWTH, Subject, Tables, special};
use crate::heuristic::counting::Counting;
use crate::heuristic::patterns::{Databases, Request};
use crate::heuristic::space::TaskSpace;
use crate::heuristic::surplus::Surplus;
use crate::heuristic::{Heuristic, Max, Unpacked, WithHeuristic, matching::Matching, normal::NormalTask};
use crate::machine::rules::RuleMachine;
use crate::search::{Bidirectional, Limit, Pace, Settings, Space};
use crate::task::{Task, Test, only};
use std::cell::OnceCell;

/// The fuel for tables that are sure to be used: a few milliseconds.
pub const LEAST_FUEL: u64 = 1 << 17;

/// What stays the same while the tables grow.
struct Plan<'a> {
    subject: &'a Subject<'a>,
    machine: OnceCell<RuleMachine>,
    /// Set until the searches here have outrun plain search.
    trial: Option<Trial>,
    /// The start's bound on the tables before these.
    last_bound: Option<u64>,
}

/// Solves any task, unless the choice is ours and plain search promises to be faster. A `relaxation` that is of a known
/// kind is taken to pay, as the puzzle itself would.
pub(super) fn solve(
    subject: &Subject,
    relaxation: Option<&Subject>,
    driver: &mut Driver,
    cache: &mut Tables,
) -> Result<Found, Limit> {
    let is_ours = driver.algo == Algorithm::Auto && !driver.is_weighted();
    let trial = is_ours.then(|| Trial::new(subject, driver)).filter(|it| relaxation.is_none() || it.is_small);
    let mut fuel = match &trial {
        Some(_) if !driver.may_bound() => return Ok(declined("derived bounds are switched off")),
        Some(trial) if trial.is_narrow() => return Ok(declined("the space is too narrow for a bound to pay")),
        Some(trial) => trial.fuel(),
        None => LEAST_FUEL.max(GROWTH * driver.work()),
    };
    let mut plan = Plan { subject, machine: OnceCell::new(), trial, last_bound: None };
    loop {
        let settings = driver.settings();
        match special::with_bound(relaxation, fuel, &settings, |more| {
            plan.search(more, fuel, &settings, driver, cache)
        })? {
            Ok(found) => return Ok(found),
            Err(more) => fuel = more,
        }
    }
}

/// Gives `work` the greatest of the heuristics that apply, with tables of one small size.
pub fn with_heuristic<T>(
    task: &Task,
    settings: &Settings,
    work: impl FnOnce(&dyn Heuristic<[u8]>) -> T,
) -> Result<T, Limit> {
    let (subject, fuel, cache) = (&Subject::new(task, None), 4 * LEAST_FUEL, &mut Tables::default());
    special::with_bound(subject.known_view().as_ref(), fuel, settings, |more| {
        let databases = databases(subject, fuel, settings, cache)?;
        let derived = others(subject, databases, fuel);
        Ok(work(&Max([databases as _].into_iter().chain(more).chain(derived.iter().map(|it| &**it)).collect())))
    })
}

fn declined(why: &str) -> Found {
    Found::Declined(why.into())
}

impl Plan<'_> {
    /// Races the searches on tables for this much fuel. Fails with the fuel for better ones, once those are paid for.
    fn search(
        &mut self,
        more: Option<&dyn Heuristic<[u8]>>,
        fuel: u64,
        settings: &Settings,
        driver: &mut Driver,
        cache: &mut Tables,
    ) -> Result<Result<Found, u64>, Limit> {
        let (subject, fuel) = (self.subject, if driver.may_bound() { fuel } else { 0 });
        let (normal, start) = (&subject.normal, &subject.normal.start[..]);
        let databases = databases(subject, fuel, settings, cache)?;
        let derived = others(subject, databases, fuel);
        let others = Max(more.into_iter().chain(derived.iter().map(|it| &**it)).collect());
        let heuristic = Max([databases as _].into_iter().chain(others.0.iter().copied()).collect());
        let first = heuristic.evaluator()(start);
        if let Some(found) = driver.start_bound(first, heuristic.name()) {
            return Ok(Ok(found));
        }

        let may_meet = driver.algo == Algorithm::Bidir
            || driver.algo == Algorithm::Auto && !driver.is_weighted() && !driver.must_use_ida_star && more.is_none();
        let ends = may_meet.then(|| subject.ends().as_ref().ok()).flatten();
        let origin = [normal.changing().map(|it| Test { variable: it, values: only(start[it.index()]) }).collect()];
        let request = Request { ends: Some(&origin), is_from_start: true, ..subject.request() };
        let from_start = ends.filter(|_| databases.is_dense()).map(|_| Databases::build(&request, fuel, settings));
        let from_start = from_start.transpose()?.filter(Databases::is_dense);
        let (forward, backward) =
            (subject.space(from_start.as_ref().map(|_| databases), None), subject.space(from_start.as_ref(), None));
        let backward = ends.zip(backward).map(|(ends, space)| TaskSpace { generator: &ends.generator, ..space });

        // Runs, faults and regions of free moves need the rule machine.
        let has_others = !others.0.is_empty();
        let own = subject.space(Some(databases), has_others.then_some(&others)).filter(|_| subject.cheapest() > 0);
        let passes = driver.ledger.options.passes;
        let machine = own.is_none().then(|| self.machine.get_or_init(|| RuleMachine::new(subject.task, passes)));
        let unpacked = machine.map(|machine| Unpacked { machine, variables: start.len(), inner: &heuristic });
        let ruled = unpacked.as_ref().map(|it| WithHeuristic(it.machine, it));
        let space: &dyn Space = own.as_ref().map_or_else(|| ruled.as_ref().expect("one of the two") as _, |it| it as _);
        let unpack = |state: &[u64]| subject.slots.unpack(state);
        let values = |state: &[u64]| unpacked.as_ref().map_or_else(|| unpack(state), |it| it.values(state));

        // A bound that reads all the variables of each successor is slow.
        let is_quick = own.is_some() && databases.is_dense() && !has_others;
        let weight = if is_quick { 3 } else { (start.len() as u64 / 2).max(32) };
        let (mut racers, bytes_per_state) = (Vec::new(), 8 * subject.slots.words as u64 + 24);
        if let (Some(ends), Some(forward), Some(backward)) = (ends, &forward, &backward)
            && self.trial.as_ref().is_none_or(Trial::favours_meeting)
        {
            let search = Bidirectional::new([forward, backward], &ends.goals, subject.cheapest(), &settings.budget)?;
            let bound = if from_start.is_some() { format!(" with {}", databases.name()) } else { String::new() };
            let search = Box::new((Box::new(search) as _, format!("bidirectional search{bound}")));
            racers.push(Racer {
                search,
                weight: 3,
                space: None,
                values: &unpack,
                bytes_per_state,
                pace: Pace::default(),
            });
        }
        if driver.algo != Algorithm::Bidir
            && self.trial.as_ref().is_none_or(|trial| trial.is_promising(first, !racers.is_empty()))
        {
            let search = Box::new(driver.one_way(space, settings, &heuristic.name()));
            racers.push(Racer {
                search,
                weight,
                space: Some(space),
                values: &values,
                bytes_per_state,
                pace: Pace::default(),
            });
        }
        let Some(lightest) = racers.iter().map(|racer| racer.weight).min() else {
            return Ok(Ok(declined("the derived bounds are too low to pay")));
        };

        let mut found = None;
        if let Some(trial) = self.trial.take() {
            found = driver.race(&mut racers, Some(trial.cap(lightest, forward.as_ref().and(ends).map(|_| normal))));
            if found.is_none() && !trial.is_outrun(&racers[0], driver) {
                return Ok(Ok(declined("a trial with the derived bounds did not outrun plain search")));
            }
        }
        let next = databases.next_fuel(&subject.request(), driver.budget()).filter(|_| fuel > 0);
        let next = next.or(more.and(Some((2 * GROWTH * fuel, fuel))).filter(|_| fuel < 1 << 25));
        let cap = next.map(|(_, price)| (price << usize::from(from_start.is_some())).max(driver.expanded()));
        // What the last step up in size did for the start's bound says what the next is worth.
        let cap = cap.map(|cap| match self.last_bound.replace(first) {
            Some(last) if first <= last => 4 * GROWTH * cap,
            Some(last) if first - last >= last / 8 => cap / 2,
            _ => cap,
        });
        Ok(match found.or_else(|| driver.race(&mut racers, cap)) {
            Some(Found::Stopped(limit)) if driver.turns_to_ida_star(limit) => Err(fuel),
            Some(Found::Unsolvable(proof)) => Ok(Found::Unsolvable(proof + " or proved a dead end")),
            found => found.ok_or_else(|| next.expect("only a cap ends a race early").0),
        })
    }
}

/// The other heuristics that apply. Beside dense tables, which are far quicker to read, only those that know more.
pub(super) fn others(subject: &Subject, databases: &Databases, fuel: u64) -> Vec<Box<dyn Heuristic<[u8]>>> {
    let Subject { normal, tokens, cases, .. } = subject;
    let bound = |heuristic: &dyn Heuristic<[u8]>| heuristic.evaluator()(&normal.start);
    let (least, cases) = (bound(databases), cases.as_deref().filter(|_| fuel > 0));
    let matchings = tokens.iter().filter_map(|tokens| Matching::new(normal, tokens, cases?, fuel));
    let mut all: Vec<Box<dyn Heuristic<[u8]>>> =
        matchings.filter(|it| !databases.is_dense() || bound(it) > least).map(|it| Box::new(it) as _).collect();
    let counting = (fuel > 0).then(|| Box::new(Counting::new(normal, fuel)) as Box<dyn Heuristic<[u8]>>);
    let surplus = cases.and_then(|cases| Surplus::find(normal, cases, fuel)).map(|it| Box::new(it) as _);
    for count in [counting, surplus].into_iter().flatten() {
        let best = all.iter().map(|it| bound(&**it)).fold(least, u64::max);
        all.extend((bound(&*count) > best).then_some(count));
    }
    all
}

/// Databases made with at least this much fuel, from an earlier level if they fit this one.
pub(super) fn databases<'c>(
    subject: &Subject,
    fuel: u64,
    settings: &Settings,
    cache: &'c mut Tables,
) -> Result<&'c Databases, Limit> {
    let Subject { normal, slots, tokens, .. } = subject;
    let counts: Vec<_> = tokens.iter().map(|tokens| tokens.counts.clone()).collect();
    let fits = |(known, their_counts, databases): &(NormalTask, Vec<Vec<usize>>, Databases)| {
        let is_alike =
            (&known.ranges, &known.operators, &known.goal) == (&normal.ranges, &normal.operators, &normal.goal);
        let has_room = *their_counts == counts && databases.slots == *slots && databases.cover(&normal.start);
        databases.fuel >= fuel && fuel > 0 && is_alike && has_room
    };
    let entry = match cache.general.take().filter(fits) {
        Some(entry) => entry,
        None => (normal.clone(), counts, Databases::build(&subject.request(), fuel, settings)?),
    };
    Ok(&cache.general.insert(entry).2)
}
