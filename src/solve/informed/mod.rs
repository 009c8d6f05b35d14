//! The stage of the planner that searches on what can be derived from ground rules.
//!
//! Tables grow with the work already spent, and a search starts again whenever better ones have become affordable.

mod any;
mod boxes;
mod general;
mod race;
mod special;
mod subject;
mod trial;

pub use general::with_heuristic;
pub use subject::Subject;

use super::Algorithm;
use super::ledger::{self, Ledger};
use crate::heuristic::sliding_tile::SharedTables;
use crate::heuristic::{self, Heuristic, Unpacked, WithHeuristic, normal::NormalTask, patterns::Databases};
use crate::machine::rules::RuleMachine;
use crate::passes::Pass;
use crate::search::{self, Budget, IdaStar, Limit, Pace, Pause, Report, Search, Settings, Space};
use crate::task::Task;

/// A search that starts again with better tables gets this many times the work so far.
const GROWTH: u64 = 4;

/// Tables are built as if at least this many states had been expanded.
const LEAST_WORK: u64 = 1 << 11;

/// A search for any solution first looks for the best, for at most this many expansions.
const TRY_FOR_BEST: u64 = 1 << 13;

/// A state is the values of the task's variables. Neighbours on a path are one rule, or one edge of a [`RuleMachine`],
/// apart.
type Found = ledger::Found<Vec<u8>>;

/// The latest tables, which a level takes over if it has the same rules and goal.
#[derive(Default)]
pub struct Tables {
    sliding_tile: Option<SharedTables>,
    /// With the numbers of tokens that they are for.
    general: Option<(NormalTask, Vec<Vec<usize>>, Databases)>,
}

/// Solves a task after plain search has got as far as `plain`. Only `Auto` and `Bidir` ever decline.
pub fn search(task: &Task, ledger: &mut Ledger, algo: Algorithm, plain: Pause, tables: &mut Tables) -> Found {
    if let Some(proof) = ledger.options.passes.allows(Pass::Invariants).then(|| heuristic::refute(task)).flatten() {
        ledger.enter("an invariant of the moves".into(), 0, 0, true);
        return Found::Unsolvable(proof);
    }
    let subject = Subject::new(task, None);
    let (must_use_ida_star, allowance) =
        (algo == Algorithm::Ida, ledger.options.any.then_some(plain.expanded.min(TRY_FOR_BEST)));
    let mut driver =
        Driver { began: ledger.spent, ledger, algo, plain, must_use_ida_star, allowance, takes_any: false };
    match solve(&subject, &mut driver, tables).unwrap_or_else(Found::Stopped) {
        Found::Declined(_) | Found::Stopped(Limit::Expansions | Limit::Memory)
            if allowance.is_some() && driver.may_bound() =>
        {
            (driver.allowance, driver.takes_any) = (None, true);
            solve(&subject, &mut driver, tables).unwrap_or_else(Found::Stopped)
        }
        found => found,
    }
}

/// Uses the first method that applies.
fn solve(subject: &Subject, driver: &mut Driver, tables: &mut Tables) -> Result<Found, Limit> {
    if driver.algo == Algorithm::Bidir {
        return match subject.ends() {
            Ok(_) => general::solve(subject, None, driver, tables),
            Err(why) => Ok(Found::Declined((*why).into())),
        };
    }
    let viewed = driver.may_bound().then(|| subject.known_view()).flatten();
    let special = Some(viewed.as_ref().unwrap_or(subject)).filter(|it| it.is_exact() && driver.may_bound());
    let relaxation = viewed.as_ref().filter(|it| !it.is_exact());
    for (method, special) in [special::sliding_tile, boxes::solve].into_iter().zip(special.into_iter().cycle()) {
        if let Some(found) = method(special, driver, tables)? {
            return Ok(found);
        }
    }
    let permuted =
        if driver.takes_any { any::by_macros(subject, driver)? } else { special::permutations(subject, driver)? };
    match permuted {
        Some(found) => Ok(found),
        None if driver.takes_any => any::greedily(subject, viewed.as_ref(), driver, tables),
        None => general::solve(subject, relaxation, driver, tables),
    }
}

/// Runs the searches of this stage.
struct Driver<'a, 'o> {
    ledger: &'a mut Ledger<'o>,
    algo: Algorithm,
    plain: Pause,
    /// The ledger's work when the stage began.
    began: u64,
    /// IDA* was asked for, or memory has run short.
    must_use_ida_star: bool,
    /// The most states that this stage may expand, whatever the budget.
    allowance: Option<u64>,
    /// The best solution has been given up.
    takes_any: bool,
}

impl<'o> Driver<'_, 'o> {
    fn budget(&self) -> &'o Budget {
        &self.ledger.options.search.budget
    }

    /// The expansions of this stage.
    fn expanded(&self) -> u64 {
        self.ledger.spent - self.began
    }

    /// The same, with those of plain search.
    fn work(&self) -> u64 {
        self.plain.expanded + self.expanded()
    }

    /// The settings of the next search, which gets what is left of the budget.
    fn settings(&self) -> Settings {
        let mut settings = Settings { work: None, ..self.ledger.options.search.clone() };
        let most = self.budget().expansions.into_iter().chain(self.allowance).min();
        settings.budget.expansions = most.map(|most| most.saturating_sub(self.expanded()));
        settings
    }

    /// Enters a search that has ended, or that has paused at its cap and is now given up.
    fn record(&mut self, method: String, ran: Result<Report, Pause>, weight: f64) -> Option<ledger::Found<Vec<u64>>> {
        let report = ran.map_err(|pause| self.ledger.enter(method.clone(), pause.done, pause.proved, false)).ok()?;
        Some(self.ledger.record(method, report, Some(weight)))
    }

    fn is_weighted(&self) -> bool {
        self.ledger.options.weight > 1.0
    }

    fn may_bound(&self) -> bool {
        self.ledger.options.passes.allows(Pass::Bounds)
    }

    /// A* or IDA* on a space that has a bound, and its method in words.
    fn one_way<'s>(&self, space: &'s dyn Space, settings: &'s Settings, bound: &str) -> (Box<dyn Search + 's>, String) {
        let weight = self.ledger.options.weight;
        let (name, search): (_, Box<dyn Search>) = match self.must_use_ida_star {
            true => ("IDA*", Box::new(IdaStar::new(space, &settings.budget, weight, self.ledger.proved))),
            false => ("A*", search::best_first(space, settings, weight)),
        };
        (search, format!("{}{name} with {bound}", if self.is_weighted() { "weighted " } else { "" }))
    }

    /// Searches a space that has a bound. `None` if it should be searched again, with better tables if there are any.
    fn search(&mut self, space: &dyn Space, bound: &str, cap: Option<u64>) -> Option<ledger::Found<Vec<u64>>> {
        let settings = self.settings();
        let (mut search, method) = self.one_way(space, &settings, bound);
        let ran = self.run(&mut *search, space, cap);
        self.conclude(method, ran.map_err(|(pause, _)| pause))
    }

    /// Runs such a search, and keeps its bound: a weighted one may prove more on the way than its solution does.
    fn run(&mut self, search: &mut dyn Search, space: &dyn Space, until: Option<u64>) -> Result<Report, (Pause, u64)> {
        let mut pace = Pace::default();
        let ran = search.run_paced(until, &mut pace);
        self.ledger.proved = self.ledger.proved.max(pace.proved);
        ran.map(|report| search::checked(space, report))
    }

    /// What such a search has shown, once it has ended or met its cap.
    fn conclude(&mut self, method: String, ran: Result<Report, Pause>) -> Option<ledger::Found<Vec<u64>>> {
        match self.record(method, ran, self.ledger.options.weight)? {
            ledger::Found::Stopped(limit) if self.turns_to_ida_star(limit) => None,
            ledger::Found::Unsolvable(proof) => Some(ledger::Found::Unsolvable(proof + " or proved a dead end")),
            found => Some(found),
        }
    }

    /// [`search`](Driver::search) on a task's machine, with a heuristic on its variables.
    fn search_rules(
        &mut self,
        machine: &RuleMachine,
        start: &[u8],
        inner: &dyn Heuristic<[u8]>,
        cap: Option<u64>,
    ) -> Option<Found> {
        let heuristic = Unpacked { machine, variables: start.len(), inner };
        let found = self.search(&WithHeuristic(machine, &heuristic), &heuristic.name(), cap)?;
        Some(found.map(|path| path.iter().map(|state| heuristic.values(state)).collect()))
    }

    /// Changes method if memory has run short and the choice is ours.
    fn turns_to_ida_star(&mut self, limit: Limit) -> bool {
        let turns = limit == Limit::Memory && self.algo == Algorithm::Auto && !self.must_use_ida_star;
        self.must_use_ida_star |= turns;
        turns
    }

    /// Takes in the start's bound, and ends the search if the start is a dead end.
    fn start_bound(&mut self, bound: u64, name: String) -> Option<Found> {
        let is_dead = bound == search::DEAD_END;
        if bound > self.ledger.proved {
            self.ledger.enter(name, 0, if is_dead { 0 } else { bound }, is_dead);
        }
        is_dead.then(|| Found::Unsolvable("the goal is out of reach even when part of the state is forgotten".into()))
    }
}
