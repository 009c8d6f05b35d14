//! Chooses the bounds and the search, and grows the tables as the work grows.

use super::bidirectional::Bidirectional;
use super::driver::Driver;
use super::goal::{self, Case};
use super::guided::{Bounds, Guided, Scratch};
use super::hauling::{Deadlocks, Distances, Hauling, Hauls};
use super::matching::Matching;
use super::patterns::Databases;
use super::sliding::{Board, Deepening, Sliding, Tables};
use super::system::System;
use super::tokens::Tokens;
use super::{Algo, Cache, Ending};
use crate::machine::rules::RuleMachine;
use crate::search::Limit;
use crate::task::Task;

/// The tables of a board, and the expansions that all its levels have taken.
pub struct SharedTables {
    board: Board,
    tables: Tables,
    work: u64,
}

/// A task, and what is proved about it.
struct Subject<'a> {
    task: &'a Task,
    system: System,
    tokens: Vec<Tokens>,
    cases: Option<Vec<Case>>,
}

/// A search that starts again with better tables gets this many times the work so far.
const GROWTH: u64 = 4;

/// Tables are built as if at least this many states had been expanded.
const LEAST_WORK: u64 = 1 << 11;

pub fn solve(task: &Task, driver: &mut Driver, cache: &mut Cache) -> Result<Ending, Limit> {
    let system = System::new(task);
    let subject = Subject { task, tokens: Tokens::find(&system), cases: goal::cases(&system), system };
    let Subject { system, tokens, cases, .. } = &subject;
    if driver.request.algo == Algo::Bidir {
        return match Bidirectional::new(system, tokens, cases.as_deref()) {
            Ok(search) => meet(search, driver),
            Err(why) => Ok(Ending::Declined(why.into())),
        };
    }
    if let Some(cases) = cases.as_deref().filter(|_| driver.may_bound()) {
        if let Some(sliding) = Sliding::prove(system, tokens, cases) {
            return slide(&subject, &sliding, driver, cache);
        }
        if let ([tokens], [case]) = (&tokens[..], cases) {
            let ending = match tokens.places.len() {
                cells if cells <= Hauling::<1>::CELLS => haul::<1>(system, tokens, case, driver),
                cells if cells <= Hauling::<2>::CELLS => haul::<2>(system, tokens, case, driver),
                cells if cells <= Hauling::<8>::CELLS => haul::<8>(system, tokens, case, driver),
                _ => haul::<32>(system, tokens, case, driver),
            };
            if let Some(ending) = ending? {
                return Ok(ending);
            }
        }
    }
    general(&subject, driver, cache)
}

fn meet(mut search: Bidirectional, driver: &mut Driver) -> Result<Ending, Limit> {
    driver.method = "bidirectional search".into();
    let result = search.run(&driver.capped(None));
    driver.expanded += search.expanded;
    driver.proved = driver.proved.max(search.proved);
    let Some((cost, path)) = result? else {
        return Ok(Ending::Unsolvable("every state that leads from the start, or to a goal, was tried".into()));
    };
    driver.proved = cost;
    Ok(Ending::Solved { cost, path })
}

fn slide(subject: &Subject, sliding: &Sliding, driver: &mut Driver, cache: &mut Cache) -> Result<Ending, Limit> {
    let (board, budget, start) = (&sliding.board, driver.budget(), &subject.system.start);
    let shared = match cache.sliding.take().filter(|shared| shared.board == *board) {
        Some(shared) => shared,
        None => SharedTables { board: board.clone(), tables: Tables::build(board, 1, budget)?, work: LEAST_WORK },
    };
    let SharedTables { tables, work, .. } = cache.sliding.insert(shared);
    *work += driver.request.spent;
    let mut deepening = Deepening::new(board, sliding.tiles(start).collect());
    let mut machine = None;
    // A search that remembers nothing has lost once it has had time to see every position several times.
    let patience = board.placements(board.cells()).saturating_mul(16);
    loop {
        let price = |size| Tables::price(board, size, budget);
        if let Some(size) = (tables.size + 1..).take_while(|&size| price(size).is_some_and(|it| it <= *work)).last() {
            *tables = Tables::build(board, size, budget)?;
        }
        let cap = price(tables.size + 1).map(|price| price - *work);
        let (bounds, before) = (Bounds::Sliding(sliding, tables), driver.expanded);
        if let Some(ending) = driver.start_bound(bounds.at(start, &mut Scratch::default()), &bounds.describe()) {
            return Ok(ending);
        }
        if driver.request.algo == Algo::AStar || driver.is_weighted() || before >= patience {
            // An expansion that is remembered takes about this many times as long as one that is made in place.
            const DEARER: u64 = 8;
            let machine = machine.get_or_insert_with(|| RuleMachine::plain(subject.task));
            let guided = Guided { machine, bounds, variables: start.len() };
            let cap = cap.map(|cap| (cap / DEARER).max(GROWTH * before).max(LEAST_WORK));
            let ending = driver.search(&guided, &bounds.describe(), cap, &|states| guided.path(states));
            *work += DEARER * (driver.expanded - before);
            if let Some(ending) = ending {
                return Ok(ending);
            }
            continue;
        }
        driver.method = format!("IDA* with {}", bounds.describe());
        let cap = Some(cap.unwrap_or(u64::MAX).min(patience - before));
        deepening.threshold = driver.proved.div_ceil(sliding.cost);
        let result = deepening.run(tables, &driver.capped(cap));
        (*work, driver.expanded) = (*work + deepening.expanded, before + deepening.expanded);
        driver.proved = driver.proved.max(deepening.threshold * sliding.cost);
        match result {
            Ok(Some(trail)) => return Ok(Ending::Solved { cost: driver.proved, path: sliding.path(start, &trail) }),
            Ok(None) => return Ok(Ending::Unsolvable("every reachable state was tried".into())),
            Err(limit) if driver.is_pause(limit, cap, before) => {}
            Err(limit) => return Err(limit),
        }
    }
}

/// Solves a puzzle of one agent and like loads, if it is one.
fn haul<const W: usize>(
    system: &System,
    tokens: &Tokens,
    case: &Case,
    driver: &mut Driver,
) -> Result<Option<Ending>, Limit> {
    let budget = driver.budget();
    let Some(hauling) = Hauling::<W>::prove(system, tokens, case) else { return Ok(None) };
    let distances = match Distances::new(&hauling, budget) {
        Err(Limit::Memory) => return Ok(None),
        distances => distances?,
    };
    let mut deadlocks = Deadlocks::new(&hauling, &distances, 1, budget)?;
    loop {
        // An expansion of plain search takes a small part of the time of one here.
        let work = (driver.request.spent / 16 + driver.expanded).max(LEAST_WORK);
        let price = |size| Deadlocks::price(&hauling, &distances, size, budget);
        if let Some(size) = (deadlocks.size() + 1..).take_while(|&size| price(size).is_some_and(|it| it <= work)).last()
        {
            deadlocks = Deadlocks::new(&hauling, &distances, size, budget)?;
        }
        let cap = price(deadlocks.size() + 1).map(|price| price.max(GROWTH * work));
        let hauls = Hauls::new(&hauling, &distances, &deadlocks);
        let ending = driver.start_bound(hauls.bound_at(&system.start), &hauls.describe());
        if let Some(ending) = ending.or_else(|| driver.search(&hauls, &hauls.describe(), cap, &|it| hauls.path(it))) {
            return Ok(Some(ending));
        }
    }
}

/// Solves any task, unless plain search promises to be faster.
fn general(subject: &Subject, driver: &mut Driver, cache: &mut Cache) -> Result<Ending, Limit> {
    let Subject { task, system, tokens, cases } = subject;
    let mut trial = (driver.is_auto() && !driver.is_weighted()).then(|| Trial::new(system, driver));
    if !driver.may_bound() && trial.is_some() {
        return Ok(Ending::Declined("derived bounds are switched off".into()));
    }
    let mut fuel = match &trial {
        Some(trial) if trial.growth < Trial::NARROW => {
            return Ok(Ending::Declined("the space is too narrow for a bound to pay".into()));
        }
        Some(trial) if trial.growth < Trial::STEEP => driver.work() / 16,
        _ => GROWTH * driver.work().max(1 << 15),
    };
    let (mut machine, mut is_last) = (None, !driver.may_bound());
    loop {
        fuel = if driver.may_bound() { fuel } else { 0 };
        let affordable = Databases::affordable(fuel, driver.budget());
        is_last |= affordable < fuel;
        let databases = databases(subject, affordable, driver, cache)?;
        let matching = |tokens| Matching::new(system, tokens, cases.as_deref()?, fuel);
        let matchings: Vec<Matching> = tokens.iter().filter_map(matching).collect();
        let bounds = Bounds::General(databases, &matchings);
        let (name, first) = (bounds.describe(), bounds.at(&system.start, &mut Scratch::default()));
        if let Some(ending) = driver.start_bound(first, &name) {
            return Ok(ending);
        }
        let mut cap = (!is_last).then(|| GROWTH * driver.work().max(LEAST_WORK));
        if let Some(trial) = &trial {
            if trial.favours_meeting(first)
                && let Ok(search) = Bidirectional::new(system, tokens, cases.as_deref())
            {
                match meet(search, driver) {
                    Err(limit) if driver.turns_to_deepening(limit) => {}
                    ending => return ending,
                }
            } else if trial.is_promising(first) {
                cap = Some(driver.work() / 32);
            } else {
                return Ok(Ending::Declined("the derived bounds are too low to pay".into()));
            }
        }
        let machine = machine.get_or_insert_with(|| RuleMachine::new(task, driver.request.passes));
        let guided = Guided { machine, bounds, variables: system.start.len() };
        if let Some(ending) = driver.search(&guided, &name, cap, &|states| guided.path(states)) {
            return Ok(ending);
        }
        if trial.take().is_some() && !driver.must_deepen && driver.proved <= driver.request.proved {
            return Ok(Ending::Declined("a trial with the derived bounds fell behind plain search".into()));
        }
        fuel = 2 * GROWTH * driver.work().max(1 << 15);
    }
}

/// Databases made with at least this much fuel, from an earlier level if they fit this one.
fn databases<'c>(subject: &Subject, fuel: u64, driver: &Driver, cache: &'c mut Cache) -> Result<&'c Databases, Limit> {
    let Subject { system, tokens, .. } = subject;
    let fits = |(known, databases): &(System, Databases)| {
        let is_alike = (&known.ranges, &known.steps, &known.goal) == (&system.ranges, &system.steps, &system.goal);
        databases.fuel >= fuel && fuel > 0 && is_alike && databases.cover(&system.start)
    };
    let entry = match cache.general.take().filter(fits) {
        Some(entry) => entry,
        None => (system.clone(), Databases::build(system, tokens, fuel, driver.budget())?),
    };
    Ok(&cache.general.insert(entry).1)
}

/// What plain search has shown about the shape of the space.
struct Trial {
    /// By how much the number of states grows with each move.
    growth: f64,
    /// The cost of the cheapest move that is not free.
    unit: f64,
    proved: u64,
}

impl Trial {
    /// Below this growth, even a good bound saves less than it costs to read.
    const NARROW: f64 = 1.05;
    /// From this growth on, two searches of half the depth beat one.
    const WIDE: f64 = 1.25;
    /// From this growth on, plain search will not get much further, so tables may cost as much as it has.
    const STEEP: f64 = 2.0;

    fn new(system: &System, driver: &Driver) -> Trial {
        let unit = system.steps.iter().map(|step| step.cost).filter(|&cost| cost > 0).min().unwrap_or(1) as f64;
        let (spent, proved) = (driver.request.spent.max(2), driver.request.proved);
        Trial { growth: (spent as f64).powf(unit / (proved as f64).max(unit)), unit, proved }
    }

    /// A bound that is far ahead of plain search is worth more than a search from both ends.
    fn favours_meeting(&self, bound: u64) -> bool {
        self.growth >= Trial::WIDE && bound as f64 <= 1.5 * self.proved as f64
    }

    /// Whether the layers that the bound cuts off hold enough states to pay for it.
    fn is_promising(&self, bound: u64) -> bool {
        self.growth.powf(bound as f64 / self.unit) >= 16.0
    }
}
