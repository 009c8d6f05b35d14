//! What an export says of the graph as a whole.

use super::Attributes;
use crate::graph::values::brief;
use crate::graph::{Explored, Selection};
use crate::level::{Error, Line};
use serde::Serialize;
use serde_json::json;

pub struct Summary {
    /// The puzzle and the level.
    pub name: String,
    pub metric: String,
    /// How many states were explored.
    pub states: usize,
    /// A game of chance has none.
    pub optimum: Option<u64>,
    /// The moves of the marked path, as `puzl apply` reads them.
    pub solution: Option<Line>,
    /// For a game of chance that has been solved: what its value measures, and that value.
    pub value: Option<(&'static str, f64)>,
    pub searches: Vec<Searched>,
    pub is_cut: bool,
    pub has_chance: bool,
    pub hides_solution: bool,
    /// What was left out or folded, in words. Empty if nothing was.
    pub note: String,
}

/// How a search went.
#[derive(Clone, Serialize)]
pub struct Searched {
    pub algo: &'static str,
    pub method: String,
    /// `solved`, `unsolvable` or `limit`.
    pub status: &'static str,
    pub cost: Option<u64>,
    /// Whether it is proved that no solution is cheaper.
    pub optimal: bool,
    pub expanded: usize,
    pub largest_frontier: usize,
    /// What is known of its solution, or why it has none, in a few words.
    #[serde(skip)]
    pub verdict: &'static str,
}

impl Searched {
    /// Its cost, if it has one, and its verdict.
    pub fn result(&self, metric: &str) -> String {
        self.cost.map_or(self.verdict.into(), |cost| format!("{metric} = {cost}, {}", self.verdict))
    }
}

impl Summary {
    pub fn new(explored: &Explored, selection: Selection) -> Result<Summary, Error> {
        let (about, cut) = (explored.level.about(), explored.cut());
        let metric = explored.metric().map_or("moves", |id| about.metrics[id.index()]).to_owned();
        let optimum = explored.optimum().filter(|_| !about.has_chance);
        let (mut searches, mut lines) = (Vec::new(), Vec::new());
        for search in &explored.searches {
            let (line, cost) = explored.found_by(search)?.unzip();
            let optimal = cost.is_some_and(|cost| cost == search.lower_bound || cut.is_none() && Some(cost) == optimum);
            let (status, verdict) = match (cost, optimum) {
                _ if optimal => ("solved", "optimal"),
                (Some(cost), Some(least)) if least < cost => ("solved", "not optimal"),
                (Some(_), _) => ("solved", "not proved optimal"),
                _ if search.limit.is_some() => ("limit", "stopped before a goal"),
                _ => ("unsolvable", "no goal can be reached"),
            };
            let (algo, method, largest_frontier) =
                (search.algo.names().0, search.method.clone(), search.largest_frontier);
            let expanded = search.expanded.len();
            searches.push(Searched { algo, method, status, cost, optimal, expanded, largest_frontier, verdict });
            lines.push(line);
        }
        let solution = match selection.search {
            _ if about.has_chance || selection.hides_solution => None,
            Some(at) => lines.swap_remove(at),
            None => explored.solution().map(|route| explored.replay(&route)).transpose()?,
        };
        let notes = [
            cut.filter(|_| searches.is_empty() || searches.iter().any(|it| it.status == "limit"))
                .map(|it| it.to_string()),
            (about.has_chance && explored.values.is_none()).then(|| "exact values are out of reach".to_owned()),
            selection
                .optimal
                .then(|| if explored.values.is_some() { "best play only" } else { "optimal paths only" }.into()),
            selection.fold.then(|| "reversible regions folded".to_owned()),
        ];
        Ok(Summary {
            name: about.full_name(),
            metric,
            states: explored.len(),
            optimum,
            solution,
            value: explored.values.as_ref().map(|values| (values.measure(), values.start)),
            searches,
            is_cut: cut.is_some(),
            has_chance: about.has_chance,
            hides_solution: selection.hides_solution,
            note: notes.into_iter().flatten().collect::<Vec<_>>().join("; "),
        })
    }

    /// The figures in a line: those of a search, or else of the graph.
    pub fn line(&self, search: usize) -> String {
        let (states, metric) = (crate::view::words::counted(self.states, "state"), &self.metric);
        // The name of a derived bound can be wider than the picture.
        let method = |it: &Searched| match it.method.split_once(" with ") {
            Some((name, bound)) if bound.len() > 24 => format!("{name} with a derived bound"),
            _ => it.method.clone(),
        };
        let line = match (self.searches.get(search), self.value, self.optimum) {
            (Some(it), ..) if self.hides_solution => format!("{}: {} expanded", method(it), it.expanded),
            (Some(it), ..) => format!("{}: {} expanded, {}", method(it), it.expanded, it.result(metric)),
            (_, Some((measure, value)), _) => format!("{states}, {measure} = {} with the best play", brief(value)),
            _ if self.hides_solution || self.has_chance => states,
            (.., Some(cost)) if self.is_cut => format!("{states}, best here: {metric} = {cost}"),
            (.., Some(cost)) => format!("{states}, optimum: {metric} = {cost}"),
            _ if self.is_cut => format!("{states}, no goal among them"),
            _ => format!("{states}, no goal can be reached"),
        };
        if self.note.is_empty() { line } else { format!("{line} ({})", self.note) }
    }

    pub(super) fn attributes(&self) -> Attributes {
        let mut all = vec![
            ("name", json!(self.name)),
            ("metric", json!(self.metric)),
            ("explored", json!(self.states)),
            ("optimum", json!(self.optimum)),
            ("solution", json!(self.solution)),
            ("cut", json!(self.is_cut)),
            ("note", json!(self.note)),
        ];
        all.extend(
            self.value.into_iter().flat_map(|(measure, it)| [("measure", json!(measure)), ("value", json!(it))]),
        );
        if let Some(search) = self.searches.first().map(|search| json!(search)) {
            let keys = ["algo", "method", "status", "cost", "optimal", "expanded", "largest_frontier"];
            all.extend(keys.map(|key| (key, search[key].clone())));
        }
        all
    }
}
