//! Hands a level over to derived bounds, at once or from inside a plain search that keeps growing.

use super::{Algo, Cache, Options};
use crate::heuristic::{self, Ending, Informed, Request};
use crate::search::{Budget, Review};
use crate::task::Task;
use std::sync::{Arc, Mutex};

/// A plain search is reviewed each time its work has grown this many times. A review that declines costs about an
/// eighth of the work so far.
const GROWTH: u64 = 16;

/// Searches on what can be derived from a task, after plain search has expanded `spent` states and proved a bound.
pub fn consult(task: &Task, options: &Options, cache: &Cache, algo: Algo, spent: u64, proved: u64) -> Informed {
    let algo = match algo {
        Algo::Auto | Algo::Bfs => heuristic::Algo::Auto,
        Algo::AStar => heuristic::Algo::AStar,
        Algo::Ida => heuristic::Algo::Ida,
        Algo::Bidir => heuristic::Algo::Bidir,
    };
    let request = Request { algo, weight: options.weight, passes: options.passes, spent, proved };
    heuristic::solve(task, &request, &options.search, &mut cache.0.lock().expect("no search panics"))
}

/// Looks in on a plain search, and ends it once bounds have given an answer.
pub struct Reviewer(Arc<Shared>);

struct Shared {
    task: Arc<Task>,
    options: Options,
    cache: Cache,
    /// The work at which the next review is due, and the answer of the last if it did not decline.
    state: Mutex<(u64, Option<Informed>)>,
}

impl Reviewer {
    /// `spent` is the work at which bounds last declined.
    pub fn new(task: Arc<Task>, options: &Options, cache: &Cache, spent: u64) -> Reviewer {
        let state = Mutex::new((GROWTH * spent.max(1 << 14), None));
        Reviewer(Arc::new(Shared { task, options: options.clone(), cache: Cache(cache.0.clone()), state }))
    }

    /// Has a search with this budget call in.
    pub fn attend(&self, budget: &mut Budget) {
        let shared = self.0.clone();
        let (given, due) = (budget.expansions, shared.state.lock().expect("no search panics").0);
        budget.expansions = Some(given.map_or(due, |given| given.min(due)));
        budget.review =
            Some(Review(Arc::new(move |expanded| given.is_none_or(|it| expanded <= it) && shared.review(expanded))));
    }

    /// The answer that ended the search, if one did.
    pub fn finish(self) -> Option<(Arc<Task>, Informed)> {
        Some((self.0.task.clone(), self.0.state.lock().expect("no search panics").1.take()?))
    }
}

impl Shared {
    /// Whether the plain search should go on.
    fn review(&self, expanded: u64) -> bool {
        let (due, answer) = &mut *self.state.lock().expect("no search panics");
        if answer.is_none() && expanded > *due {
            *due = GROWTH * expanded;
            let proved = self.options.search.budget.progress.lower_bound();
            let informed = consult(&self.task, &self.options, &self.cache, Algo::Auto, expanded, proved);
            *answer = Some(informed).filter(|it| !matches!(it.ending, Ending::Declined(_)));
        }
        answer.is_none()
    }
}
