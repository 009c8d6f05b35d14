//! Holds every bound, dead end, invariant and search against the true space, on random programs and levels.

use super::levels::{KIND_COUNT, random_group, random_level, random_warehouse};
use super::truth::{Truth, apply, holds, passes};
use super::{Algo, Cache, Ending, Request, solve};
use super::{request, tasks};
use crate::heuristic::box_pushing::{BoxPushing, Deadlocks, Distances, PushSpace};
use crate::heuristic::counting::Counting;
use crate::heuristic::matching::Matching;
use crate::heuristic::normal::NormalTask;
use crate::heuristic::patterns::{self, Databases};
use crate::heuristic::permutation::{self, PermutationTree};
use crate::heuristic::sliding_tile::{SlidingTile, Tables};
use crate::heuristic::surplus::Surplus;
use crate::heuristic::tokens::Tokens;
use crate::heuristic::{Heuristic, Max, goal, refute};
use crate::machine::rules::RuleMachine;
use crate::passes::Passes;
use crate::search::{self, Budget, DEAD_END, Deepening, Outcome, Search, Settings, Tree, shortest_path};
use crate::solve::informed::Subject;
use crate::task::{Task, Test, only};
use crate::testing::{model, random_program};
use std::collections::BTreeMap;

#[test]
fn random_programs_obey_all_that_is_derived() {
    let seen = check_all((0..seeds(120)).map(random_program));
    seen.require(&["database bound", "database dead end", "matching bound", "refutation", "fault", "Bidir"]);
    seen.require(&["dense bound", "counting bound", "any"]);
}

#[test]
fn random_levels_obey_all_that_is_derived() {
    let seen = check_all((0..seeds(5 * KIND_COUNT)).map(random_level));
    seen.require(&["database bound", "database dead end", "additive", "run bound", "matching bound", "refutation"]);
    seen.require(&["matching dead end", "sliding bound", "hauling bound", "hauling dead end", "pulls", "Bidir"]);
    seen.require(&["surplus bound"]);
}

#[test]
fn random_groups_obey_all_that_is_derived() {
    let seen = check_all((0..seeds(20)).map(random_group));
    seen.require(&["group bound", "group refutation", "macro moves", "subtrees", "cost from the start"]);
}

/// Corrals and frozen boxes prune only in levels that are too large to check every bound on.
#[test]
fn random_warehouses_keep_their_fewest_pushes() {
    let (mut solved, mut reversed) = (0, 0);
    for text in (0..seeds(60)).map(random_warehouse) {
        let (task, settings) = (super::task(&model(&text), 0), Settings::default());
        let plain = shortest_path(&RuleMachine::new(&task, Passes::default()), &settings).outcome;
        let least = if let Outcome::Solved(path) = plain { Some(path.cost) } else { None };
        let [best, any] = [request(Algo::AStar), Request { any: true, ..request(Algo::Auto) }].map(|request| {
            match solve(&task, &request, &settings, &mut Cache::default()).ending {
                Ending::Solved { cost, .. } => Some(cost),
                Ending::Unsolvable(_) => None,
                other => panic!("{other:?} for {text}"),
            }
        });
        assert!(best == least && any.is_some() == least.is_some(), "{best:?} and {any:?}, not {least:?}, for {text}");
        solved += u64::from(least.is_some());
        if let Some(puzzle) = Subject::new(&task, None).box_pushing::<2>() {
            let pulled = pull(&puzzle, 3).inspect(|_| reversed += u64::from(least.is_some()));
            assert!(pulled.is_none_or(|it| it.map(|it| it.0) == least), "pulls do not give {least:?} for {text}");
        }
    }
    assert!(solved >= seeds(60) / 8 && reversed >= seeds(60) / 8, "{solved} and {reversed}");
}

/// The cost and the task's states of a solution.
type Solution = (u64, Vec<Vec<u8>>);

/// What A* finds backwards with deadlocks of this size, if the puzzle can be reversed.
fn pull(puzzle: &BoxPushing<2>, size: usize) -> Option<Option<Solution>> {
    let (reversed, settings, deadlocks) =
        (puzzle.reversed()?, Settings::default(), [(); 2].map(|()| Deadlocks::default()));
    let distances = [puzzle, &reversed].map(|it| Distances::new(it, &settings.budget).unwrap());
    deadlocks[1].add(&reversed, &distances[1], size.min(puzzle.boxes), &settings.budget).unwrap();
    let pulls = PushSpace::new(&reversed, &distances[1], &deadlocks[1]);
    let outcome = search::checked(&pulls, search::best_first(&pulls, &settings, 1.0).finish()).outcome;
    Some(match outcome {
        Outcome::Solved(path) => {
            Some((path.cost, PushSpace::new(puzzle, &distances[0], &deadlocks[0]).path(&pulls.forwards(&path.states))))
        }
        Outcome::Unsolvable => None,
        other => panic!("{other:?}"),
    })
}

/// `PUZL_SEEDS` asks for a longer run.
fn seeds(usual: u64) -> u64 {
    std::env::var("PUZL_SEEDS").map_or(usual, |count| count.parse().expect("a number"))
}

/// How often each kind of claim was put to the test.
#[derive(Default, Debug)]
struct Seen(BTreeMap<String, usize>);

impl Seen {
    fn note(&mut self, claim: &str) {
        *self.0.entry(claim.into()).or_default() += 1;
    }

    fn require(&self, claims: &[&str]) {
        claims.iter().for_each(|claim| assert!(self.0.contains_key(*claim), "no {claim} was tested: {self:#?}"));
    }
}

fn check_all(texts: impl Iterator<Item = String>) -> Seen {
    let mut seen = Seen::default();
    for text in texts {
        for (metric, task) in tasks(&model(&text), 400_000).into_iter().enumerate() {
            let Some((task, truth)) = task.and_then(|task| Truth::new(&task, 2500).map(|truth| (task, truth))) else {
                continue;
            };
            let mut check =
                Check { task: &task, truth, seen: &mut seen, context: format!("metric {metric} of\n{text}") };
            check.invariants();
            check.bounds();
            check.group();
            check.searches();
        }
    }
    seen
}

struct Check<'a> {
    task: &'a Task,
    truth: Truth,
    seen: &'a mut Seen,
    context: String,
}

impl Check<'_> {
    fn invariants(&mut self) {
        for proof in [refute(self.task), permutation::refute(&NormalTask::new(self.task))].into_iter().flatten() {
            assert_eq!(self.truth.optimum(), DEAD_END, "{proof}: {}", self.context);
            self.seen.note(if proof.contains("group") { "group refutation" } else { "refutation" });
        }
    }

    fn admissible(&mut self, name: &str, mut bound: impl FnMut(&[u8]) -> u64) {
        let bounds: Vec<u64> = self.truth.costs.iter().map(|(state, _)| bound(state)).collect();
        for ((state, cost), bound) in self.truth.costs.iter().zip(&bounds) {
            assert!(bound <= cost, "{name} gives {bound}, over {cost}, at {state:?}: {}", self.context);
        }
        if bounds.contains(&DEAD_END) {
            self.seen.note(&format!("{name} dead end"));
        }
        if bounds.iter().any(|bound| (2..DEAD_END).contains(bound)) {
            self.seen.note(&format!("{name} bound"));
        }
    }

    /// Along each move, the first of the two bounds is at most the second plus the move's cost.
    fn consistent(&self, databases: &Databases, order: fn(u64, u64) -> (u64, u64)) {
        let mut bound = databases.evaluator();
        for (state, _) in self.truth.costs.iter().filter(|_| self.task.faults.is_empty()).take(200) {
            for (rule, next) in self.task.rules.iter().filter_map(|rule| Some((rule, apply(rule, state)?))) {
                let (high, low) = order(bound(state), bound(&next));
                assert!(high <= low.saturating_add(rule.cost), "{high} and {low} at {state:?}: {}", self.context);
            }
        }
    }

    /// Holds the bound of a permutation task to the truth along a long walk, and its rounds to one answer on any threads.
    fn group(&mut self) {
        let subject = Subject::new(self.task, None);
        let Some(puzzle) = subject.permutations().filter(|_| self.truth.optimum() != DEAD_END) else { return };
        let costs: BTreeMap<_, _> = self.truth.costs.iter().cloned().collect();
        let walk: Vec<u8> = (0..100usize).map(|at| (at * at / 7 % subject.normal.operators.len()) as u8).collect();
        for memory in [200, 1000, 1 << 20] {
            let (mut tree, mut settings) = (PermutationTree::new(&puzzle), Settings::default());
            settings.budget.memory = Some(memory);
            tree.prepare(0, 0, &settings).unwrap();
            for (made, state) in puzzle.path(&walk).iter().enumerate() {
                let (bound, cost) = (tree.bound_after(&walk[..made]), costs[state]);
                assert!(bound <= cost, "{} gives {bound}, over {cost}, at {state:?}: {}", tree.name(), self.context);
                (bound > 1).then(|| self.seen.note("group bound"));
            }
            let [alone, shared] = [1, 3].map(|threads| {
                let settings = Settings { threads, shares_all: true, ..settings.clone() };
                let report = Deepening::new(PermutationTree::new(&puzzle), &settings, 0).run(Some(20_000)).ok()?;
                Some((report.outcome, report.expanded))
            });
            assert_eq!(alone, shared, "{}", self.context);
            if let Some((outcome, _)) = alone {
                assert!(
                    matches!(&outcome, Outcome::Solved(it) if it.cost == self.truth.optimum()),
                    "{outcome:?}: {}",
                    self.context
                );
                self.seen.note("subtrees");
            }
        }
    }

    fn bounds(&mut self) {
        let (normal, budget) = (NormalTask::new(self.task), Budget::default());
        let (tokens, subject, settings) = (Tokens::find(&normal), Subject::new(self.task, None), Settings::default());
        for fuel in [1 << 9, 1 << 11, 1 << 13] {
            let databases = Databases::build(&subject.request(), fuel, &settings).unwrap();
            let name = if normal.has_runs() { "run" } else { "database" };
            self.admissible(name, databases.evaluator());
            if databases.is_dense() {
                self.admissible("dense", databases.evaluator());
                self.consistent(&databases, |before, after| (before, after));
            }
            let origin =
                [normal.changing().map(|it| Test { variable: it, values: only(normal.start[it.index()]) }).collect()];
            let request = patterns::Request { ends: Some(&origin), is_from_start: true, ..subject.request() };
            if let Some(databases) = Databases::build(&request, fuel, &settings).ok().filter(Databases::is_dense) {
                assert_eq!(databases.evaluator()(&normal.start), 0, "{}", self.context);
                self.consistent(&databases, |before, after| (after, before));
                self.seen.note("cost from the start");
            }
            if databases.name().contains("additive") {
                self.seen.note("additive");
            }
        }
        self.admissible("counting", Counting::new(&normal, u64::MAX).evaluator());
        let Some(cases) = goal::cases(&normal) else { return };
        for (state, _) in &self.truth.costs {
            assert_eq!(cases.iter().any(|case| passes(case, state)), holds(&normal.goal, state), "{}", self.context);
        }
        if let Some(surplus) = Surplus::find(&normal, &cases, u64::MAX) {
            self.admissible("surplus", surplus.evaluator());
        }
        let matchings: Vec<_> = tokens.iter().filter_map(|it| Matching::new(&normal, it, &cases, u64::MAX)).collect();
        self.admissible("matching", Max(matchings.iter().map(|it| it as _).collect()).evaluator());
        if let Some(sliding_tile) = SlidingTile::prove(&normal, &tokens, &cases) {
            for size in 1..sliding_tile.board.cells().min(5) {
                let tables = Tables::build(&sliding_tile.board, size, &settings).unwrap();
                self.admissible("sliding", (&sliding_tile, &tables).evaluator());
            }
        }
        if let ([tokens], [case]) = (&tokens[..], &cases[..])
            && let Some(box_pushing) = BoxPushing::<2>::prove(&normal, tokens, case)
        {
            let distances = Distances::new(&box_pushing, &budget).unwrap();
            for size in 1..=box_pushing.boxes.min(4) {
                let deadlocks = Deadlocks::default();
                deadlocks.add(&box_pushing, &distances, size, &budget).unwrap();
                let pushes = PushSpace::new(&box_pushing, &distances, &deadlocks);
                self.admissible("hauling", pushes.evaluator());
                if let Some(pulled) = pull(&box_pushing, size) {
                    let (cost, paid) = pulled.map_or((DEAD_END, None), |(cost, path)| (cost, self.cost_of(&path)));
                    assert_eq!([cost, paid.unwrap_or(DEAD_END)], [self.truth.optimum(); 2], "{}", self.context);
                    self.seen.note("pulls");
                }
            }
        }
    }

    fn searches(&mut self) {
        let (optimum, mut cache) = (self.truth.optimum(), Cache::default());
        let any = solve(self.task, &Request { any: true, ..request(Algo::Auto) }, &Settings::default(), &mut cache);
        match &any.ending {
            Ending::Solved { cost, path } => {
                assert!(self.cost_of(path).is_some_and(|paid| paid <= *cost), "{any:?}: {}", self.context);
                assert!(self.truth.meets_fault || any.lower_bound <= optimum, "{any:?}: {}", self.context);
                self.seen.note(if any.method.starts_with("macro moves") { "macro moves" } else { "any" });
            }
            Ending::Unsolvable(_) => assert_eq!(optimum, DEAD_END, "{any:?}: {}", self.context),
            ending => {
                assert!(matches!(ending, Ending::Fault(_)) && self.truth.meets_fault, "{any:?}: {}", self.context)
            }
        }
        for (algo, weight) in
            [(Algo::AStar, 1.0), (Algo::Ida, 1.0), (Algo::Bidir, 1.0), (Algo::Auto, 2.0), (Algo::Ida, 1.5)]
        {
            let found = solve(self.task, &Request { weight, ..request(algo) }, &Settings::default(), &mut cache);
            let context = format!("{} at weight {weight}: {}", found.method, self.context);
            match found.ending {
                Ending::Solved { cost, path } => {
                    // Two edges of a weighted search may turn out to be one run.
                    let paid = self.cost_of(&path).unwrap_or_else(|| panic!("no solution from {context}"));
                    assert!(paid == cost || weight > 1.0 && paid < cost, "{paid} is not {cost} for {context}");
                    if !self.truth.meets_fault {
                        assert!(found.lower_bound <= optimum && cost as f64 <= weight * optimum as f64, "{context}");
                        assert!(weight > 1.0 || found.lower_bound == cost, "{context}");
                    }
                    self.seen.note(&format!("{algo:?}"));
                }
                Ending::Unsolvable(_) => assert_eq!(optimum, DEAD_END, "{context}"),
                Ending::Fault(_) if self.truth.meets_fault => self.seen.note("fault"),
                Ending::Declined(_) if algo == Algo::Bidir => {}
                ending => panic!("{ending:?} from {context}"),
            }
        }
    }

    /// What the rules along a path cost, if they are legal and end in a goal.
    fn cost_of(&self, path: &[Vec<u8>]) -> Option<u64> {
        let machine = RuleMachine::new(self.task, Passes::default());
        let mut packed: Vec<_> = path.iter().map(|state| machine.pack(state)).collect();
        packed.dedup();
        let (mut state, mut cost, mut key) = (self.task.start.clone(), 0, None);
        for rule in machine.rules_along(&packed)?.into_iter().map(|rule| &self.task.rules[rule]) {
            cost += if rule.run.is_some_and(|run| Some(run.before) == key) { 0 } else { rule.cost };
            (state, key) = (apply(rule, &state)?, rule.run.map(|run| run.after));
        }
        holds(&self.task.goal, &state).then_some(cost)
    }
}
