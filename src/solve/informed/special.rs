//! Methods for tasks that are proved to be of a known kind: sliding tiles, and box pushing.

use super::{Algorithm, Driver, Found, GROWTH, LEAST_WORK, Subject};
use crate::heuristic::Heuristic;
use crate::heuristic::box_pushing::{BoxPushing, Deadlocks, Distances, PushSpace};
use crate::heuristic::sliding_tile::{Board, IdaStar, Tables};
use crate::heuristic::view::Viewed;
use crate::machine::rules::RuleMachine;
use crate::search::{Budget, Gate, Limit};

/// The tables of a board, and the expansions that all its levels have taken.
pub struct SharedTables {
    board: Board,
    tables: Tables,
    work: u64,
}

pub(super) fn box_pushing(
    subject: &Subject,
    driver: &mut Driver,
    _: &mut super::Tables,
) -> Result<Option<Found>, Limit> {
    match subject.tokens.first().map_or(0, |tokens| tokens.places.len()) {
        cells if cells <= BoxPushing::<1>::CELLS => push::<1>(subject, driver),
        cells if cells <= BoxPushing::<2>::CELLS => push::<2>(subject, driver),
        cells if cells <= BoxPushing::<8>::CELLS => push::<8>(subject, driver),
        _ => push::<32>(subject, driver),
    }
}

pub(super) fn sliding_tile(
    subject: &Subject,
    driver: &mut Driver,
    cache: &mut super::Tables,
) -> Result<Option<Found>, Limit> {
    let Some(sliding_tile) = &subject.sliding_tile() else { return Ok(None) };
    let (board, budget, start) = (&sliding_tile.board, driver.budget(), &subject.normal.start);
    let shared = match cache.sliding_tile.take().filter(|shared| shared.board == *board) {
        Some(shared) => shared,
        None => SharedTables { board: board.clone(), tables: Tables::build(board, 1, budget)?, work: LEAST_WORK },
    };
    let SharedTables { tables, work, .. } = cache.sliding_tile.insert(shared);
    *work += driver.plain.expanded;
    let mut ida_star = IdaStar::new(board, sliding_tile.tiles(start).collect());
    let mut machine = None;
    // A search that remembers nothing has lost once it has had time to see every position several times.
    let patience = board.placements(board.cells()).saturating_mul(16);
    loop {
        let price = |size| Tables::price(board, size, budget);
        if let Some(size) = (tables.size + 1..).take_while(|&size| price(size).is_some_and(|it| it <= *work)).last() {
            *tables = Tables::build(board, size, budget)?;
        }
        let cap = price(tables.size + 1).map(|price| price - *work);
        let (heuristic, before) = ((sliding_tile, &*tables), driver.expanded());
        if let Some(found) = driver.start_bound(heuristic.evaluator()(start), heuristic.name()) {
            return Ok(Some(found));
        }
        if driver.algo == Algorithm::AStar || driver.is_weighted() || before >= patience {
            // An expansion that is remembered takes about this many times as long as one that is made in place.
            const DEARER: u64 = 8;
            let machine = machine.get_or_insert_with(|| RuleMachine::plain(subject.task));
            let cap = cap.map(|cap| (cap / DEARER).max(GROWTH * before).max(LEAST_WORK));
            let found = match &subject.view {
                Some(view) => driver.search_rules(machine, &subject.task.start, &Viewed(view, heuristic), cap),
                None => driver.search_rules(machine, start, &heuristic, cap),
            };
            *work += DEARER * (driver.expanded() - before);
            if found.is_some() {
                return Ok(found);
            }
            continue;
        }
        let mut gate = Gate { until: Some(cap.unwrap_or(u64::MAX).min(patience - before)), pause: None };
        ida_star.threshold = driver.ledger.proved.div_ceil(sliding_tile.cost);
        let result = ida_star.run(tables, &driver.settings().budget, &mut gate);
        let cost = ida_star.threshold * sliding_tile.cost;
        driver.ledger.enter(format!("IDA* with {}", heuristic.name()), ida_star.expanded, cost, result.is_ok());
        *work += ida_star.expanded;
        match result {
            Ok(Some(trail)) => {
                return Ok(Some(Found::Solved { cost, path: subject.original(sliding_tile.path(start, &trail)) }));
            }
            Ok(None) => return Ok(Some(Found::Unsolvable("every reachable state was tried".into()))),
            Err(_) if gate.pause.is_some() => {}
            Err(limit) => return Err(limit),
        }
    }
}

/// Solves a puzzle of one agent and like boxes, if it is one.
fn push<const W: usize>(subject: &Subject, driver: &mut Driver) -> Result<Option<Found>, Limit> {
    let budget = driver.budget();
    let Some(box_pushing) = subject.box_pushing::<W>() else { return Ok(None) };
    let distances = match Distances::new(&box_pushing, budget) {
        Err(Limit::Memory) => return Ok(None),
        distances => distances?,
    };
    let mut deadlocks = Deadlocks::new(&box_pushing, &distances, 1, budget)?;
    loop {
        // An expansion of plain search takes a small part of the time of one here.
        let work = (driver.plain.expanded / 16 + driver.expanded()).max(LEAST_WORK);
        let price = |size| Deadlocks::price(&box_pushing, &distances, size, budget);
        if let Some(size) = (deadlocks.size() + 1..).take_while(|&size| price(size).is_some_and(|it| it <= work)).last()
        {
            deadlocks = Deadlocks::new(&box_pushing, &distances, size, budget)?;
        }
        let cap = price(deadlocks.size() + 1).map(|price| price.max(GROWTH * work));
        let pushes = PushSpace::new(&box_pushing, &distances, &deadlocks);
        let found = driver.start_bound(pushes.evaluator()(&subject.normal.start), pushes.name());
        let found = found
            .or_else(|| Some(driver.search(&pushes, &pushes.name(), cap)?.map(|it| subject.original(pushes.path(it)))));
        if found.is_some() {
            return Ok(found);
        }
    }
}

/// Gives `search` the heuristic of a relaxation that is of a known kind, if there is one, with tables for this much fuel.
pub(super) fn with_bound<T>(
    relaxation: Option<&Subject>,
    fuel: u64,
    budget: &Budget,
    search: impl FnOnce(Option<&dyn Heuristic<[u8]>>) -> Result<T, Limit>,
) -> Result<T, Limit> {
    let Some((subject, view)) = relaxation.and_then(|it| Some((it, it.view.as_ref()?))) else { return search(None) };
    let largest = |price: &dyn Fn(usize) -> Option<u64>, most| {
        (2..).take_while(|&size| price(size).is_some_and(|it| it <= most)).last().unwrap_or(1)
    };
    if let Some(tiles) = subject.sliding_tile() {
        let tables =
            Tables::build(&tiles.board, largest(&|size| Tables::price(&tiles.board, size, budget), 4 * fuel), budget)?;
        return search(Some(&Viewed(view, (&tiles, &tables))));
    }
    let Some(boxes) = subject.box_pushing::<2>() else { return search(None) };
    let distances = Distances::new(&boxes, budget)?;
    let size = largest(&|size| Deadlocks::price(&boxes, &distances, size, budget), fuel / 16);
    let deadlocks = Deadlocks::new(&boxes, &distances, size, budget)?;
    search(Some(&Viewed(view, PushSpace::new(&boxes, &distances, &deadlocks))))
}
