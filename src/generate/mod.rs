//! Makes new levels from the pieces of one, by hill climbing with random restarts.
//!
//! It explores everything that one arrangement can reach, takes the state that is furthest from a goal, and then
//! changes that state a little, keeping changes that are about as hard or harder. No state is explored twice. Where
//! random arrangements are rarely solvable, a climb begins from a solved one, and so works back from the goal.

mod arrange;
mod habits;
mod judge;
mod shelf;
mod tidy;
mod walls;

pub use judge::Flaw;
pub use shelf::{Found, Shelf};
pub use walls::{enlarge, has_inner_walls};

use crate::analysis::Template;
use crate::chance::Random;
use crate::graph::{Explored, Limits, NodeId};
use crate::level::Error;
use crate::model::{MetricId, Model, MoveId, PieceId, State, VarId};
use crate::passes::Passes;
use crate::plain::key;
use crate::reference::Interpreter;
use crate::search::{Budget, Limit};
use arrange::{Arranger, Change};
use habits::Habits;
use judge::Judge;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

/// After this many arrangements in a row that were known or did not fit, there is taken to be no new one.
const PATIENCE: u32 = 20_000;
/// After this many, all that is near the best is taken to be known, and the climb starts again.
const NEARBY: u32 = 100;
/// After this many explored arrangements with no gain, the climb starts again.
const RESTART: u32 = 400;
/// The hashes of known states are forgotten at this many, which is about 300 MB.
const MAX_KNOWN: usize = 28 << 20;
/// If the given level is too large to explore whole, so are most others, and each gets only this share of the limit.
const GLANCE: usize = 8;
/// Random arrangements count as rarely solvable once this many have failed for each that has not.
const RARE: u64 = 8;

/// An arrangement's state of most merit with that merit, and why it gave no level if it gave none.
type Harvest = (Option<(NodeId, u64)>, Option<Flaw>);

/// What to look for.
pub struct Wish {
    pub metric: MetricId,
    /// Pieces of the start that stay where they are.
    pub pinned: Vec<PieceId>,
    /// Static layers that change too.
    pub varied: Vec<VarId>,
    /// Whether inner walls move too.
    pub walls: bool,
    /// The width and height that the board grows to.
    pub size: Option<(usize, usize)>,
    pub cost: RangeInclusive<u64>,
    /// Moves without each of which a level must be unsolvable.
    pub needs: Vec<MoveId>,
    /// Whether a level must have just one optimal solution, but for the order of its moves.
    pub unique: bool,
    /// How many levels to keep.
    pub count: usize,
    /// Whether they are to rise in difficulty. Otherwise they are the longest.
    pub is_pack: bool,
    pub seed: u64,
    /// The most arrangements to explore.
    pub tries: Option<u64>,
    /// No more states than this are explored from one arrangement.
    pub max_states: usize,
    pub passes: Passes,
}

/// A search for levels.
pub struct Generator<'a> {
    wish: &'a Wish,
    template: &'a Template<'a>,
    arranger: Arranger<'a>,
    habits: Habits,
    /// The hash of the level as given, which is never a result.
    given: u64,
    known: FxHashSet<u64>,
    max_states: usize,
    /// The latest arrangement that was seen to be solved.
    solved: Option<Model>,
    shelf: Shelf,
    pub tally: Tally,
}

/// How a search has gone.
#[derive(Clone, Default)]
pub struct Tally {
    /// The optimum of the level as given, once that is known.
    pub given_cost: Option<u64>,
    pub longest: Option<u64>,
    /// How many arrangements were explored, and how many of those gave no level for each reason.
    pub tries: u64,
    pub flaws: BTreeMap<Flaw, u64>,
    pub states: u64,
    /// How many random arrangements were explored, and how many of those could be solved.
    pub shuffles: (u64, u64),
    /// How many were made by working back from a solved one.
    pub backwards: u64,
}

impl<'a> Generator<'a> {
    pub fn new(wish: &'a Wish, template: &'a Template<'a>) -> Self {
        let arranger = Arranger { random: Random::new(wish.seed), varied: &wish.varied };
        let (habits, given, known, solved, tally) = Default::default();
        let (max_states, shelf) = (wish.max_states, Shelf::new(wish.count, wish.is_pack));
        Generator { wish, template, arranger, habits, given, known, max_states, solved, shelf, tally }
    }

    /// Searches from a level that starts as it is laid out, until the wish is met, nothing new turns up, or the budget
    /// ends. It calls `report` after each arrangement.
    pub fn run(&mut self, given: &Model, budget: &Budget, report: impl Fn(&Tally, &Shelf)) -> Result<(), Limit> {
        self.given = fingerprint(given, &given.laid_out);
        let (mut current, mut candidate, mut height) = (given.clone(), Some((given.clone(), Change::Few)), 0);
        let (mut repeats, mut stalled) = (0, 0);
        while repeats < PATIENCE && !self.is_done() {
            budget.check()?;
            repeats += 1;
            if let Some((mut model, change)) = candidate {
                let (state, merit) = self.explore(&model, budget)?.unzip();
                let merit = merit.unwrap_or(0);
                if change == Change::All {
                    self.tally.shuffles = (self.tally.shuffles.0 + 1, self.tally.shuffles.1 + u64::from(merit > 0));
                }
                self.tally.backwards += u64::from(change == Change::Cells);
                report(&self.tally, &self.shelf);
                (repeats, stalled) = (0, if merit > height { 0 } else { stalled + 1 });
                // A step down is taken now and then, the less often the longer it is, to get off small hills.
                let mut is_lucky = || (0..=(height - merit) * 20 / height).all(|_| self.arranger.random.below(3) == 0);
                if merit >= height || merit > 0 && is_lucky() {
                    model.laid_out = state.unwrap_or(model.laid_out);
                    (current, height) = (model, merit);
                }
            }
            if stalled == RESTART || repeats == NEARBY {
                (height, stalled) = (0, 0);
            }
            candidate = match height {
                0 => self.restart(if self.wish.walls { &current } else { given }, budget),
                _ => self.next(&current, Change::Few).map(|model| (model, Change::Few)),
            };
        }
        Ok(())
    }

    /// The levels, with what was invented to no effect taken out of them while the budget lasts.
    pub fn finish(self, budget: &Budget) -> Vec<Found> {
        let tidier = tidy::Tidier { wish: self.wish, template: self.template, habits: &self.habits, budget };
        self.shelf.pick().into_iter().map(|found| tidier.tidied(found).unwrap_or_else(|| found.clone())).collect()
    }

    /// A random arrangement, or one that is a little way from a solved one.
    fn restart(&mut self, from: &Model, budget: &Budget) -> Option<(Model, Change)> {
        let (shuffles, solvable) = self.tally.shuffles;
        if shuffles < RARE * (solvable + 1) || self.arranger.random.below(RARE) == 0 {
            return self.next(from, Change::All).map(|model| (model, Change::All));
        }
        // Trying the goal costs far less than exploring, so many arrangements are tried for it.
        let (change, mut solved) = self.solved.clone().map_or((Change::All, from.clone()), |it| (Change::Cells, it));
        let stop = || budget.check().is_err();
        for _ in 0..8 * solved.board.cells.len().min(100) {
            let state = self.arranger.rearrange(&solved, &self.habits, change);
            if let Some(state) = state.filter(|it| Interpreter::new(&solved).stop_when(&stop).is_goal(it) == Ok(true)) {
                solved.laid_out = state;
                self.solved.get_or_insert_with(|| solved.clone());
            }
        }
        let change = if self.solved.is_some() { (Change::Few, Change::Cells) } else { (Change::All, Change::All) };
        self.next(&solved, change.0).map(|model| (model, change.1))
    }

    /// A random change to an arrangement, unless the result is known or does not fit.
    fn next(&mut self, current: &Model, change: Change) -> Option<Model> {
        let moves_wall = self.wish.walls && self.arranger.random.below(3) == 0;
        let state = match change {
            Change::Few if moves_wall => current.laid_out.clone(),
            _ => self.arranger.rearrange(current, &self.habits, change)?,
        };
        if !moves_wall {
            return (!self.known.contains(&fingerprint(current, &state)))
                .then(|| Model { laid_out: state, ..current.clone() });
        }
        let moved = walls::move_wall(&Model { laid_out: state, ..current.clone() }, &mut self.arranger.random)?;
        self.known.insert(fingerprint(&moved, &moved.laid_out)).then_some(())?;
        // Rules name cells by number, so a level with other walls has to be checked anew.
        let draft = self.template.draft(&moved, &moved.laid_out)?;
        Some(Model { laid_out: draft.start, start: None, ..draft.model })
    }

    fn is_done(&self) -> bool {
        self.shelf.is_full(*self.wish.cost.end()) || self.wish.tries.is_some_and(|tries| self.tally.tries >= tries)
    }

    /// Explores an arrangement, keeps what is good enough of it, and returns the state to climb on from, with its merit.
    fn explore(&mut self, model: &Model, budget: &Budget) -> Result<Option<(State, u64)>, Limit> {
        self.tally.tries += 1;
        if self.known.len() > MAX_KNOWN {
            self.known.clear();
        }
        self.known.insert(fingerprint(model, &model.laid_out));
        let graph = explored(model, self.wish, self.max_states, budget)?;
        self.tally.states += graph.as_ref().map_or(0, |graph| graph.len() as u64);
        if self.tally.tries == 1 {
            let (Wish { pinned, varied, .. }, stop) = (self.wish, || budget.check().is_err());
            self.habits = Habits::new(model, pinned, varied, graph.as_ref(), &Interpreter::new(model).stop_when(&stop));
            if let Some(graph) = graph.as_ref().filter(|graph| graph.cut().is_some() && graph.optimum().is_some()) {
                let needed = graph.nodes().filter(|&node| Some(graph.cost_from_start(node)) <= graph.optimum()).count();
                self.max_states = (2 * needed).clamp(self.max_states.div_ceil(GLANCE), self.max_states);
            }
        }
        let (best, flaw) = match &graph {
            Some(graph) => self.harvest(model, graph, budget)?,
            None => (None, Some(Flaw::Broken)),
        };
        flaw.into_iter().for_each(|flaw| *self.tally.flaws.entry(flaw).or_default() += 1);
        self.tally.longest = self.shelf.levels.first().map(|best| best.cost);
        Ok(best.zip(graph).map(|((node, merit), graph)| (graph.state(node), merit)))
    }

    fn harvest(&mut self, model: &Model, graph: &Explored, budget: &Budget) -> Result<Harvest, Limit> {
        let (wish, mut judge) = (self.wish, Judge::new(model, graph, self.wish, &self.habits));
        let mut choices = match judge.solvable() {
            Ok(_) if self.habits.has_idle_piece(graph, &model.laid_out) => return Ok((None, Some(Flaw::IdlePiece))),
            Ok(nodes) => nodes,
            Err(flaw) => return Ok((None, Some(flaw))),
        };
        if let Some(&goal) = choices.iter().find(|&&node| graph.is_goal(node)) {
            self.solved = Some(Model { laid_out: graph.state(goal), ..model.clone() });
        }
        let cost = |node| graph.to_goal(node).unwrap_or(0);
        choices.retain(|&node| {
            let hash = budget.check().map_or(self.given, |()| fingerprint(model, &graph.state(node)));
            self.tally.given_cost = self.tally.given_cost.or((hash == self.given).then(|| cost(node)));
            (self.known.insert(hash) || graph.is_start(node)) && hash != self.given && cost(node) > 0
        });
        budget.check()?;
        tiny_sort::stable::sort_by_key(&mut choices, |&node| std::cmp::Reverse(cost(node)));
        let (mut best, mut worst, mut wanted) = (None::<(NodeId, u64)>, Flaw::Known, Vec::new());
        // Below a pack's longest level, one is taken at each of these costs in case no other turns up.
        let mut fillers: Vec<u64> = Vec::new();
        for node in choices {
            if !wanted.is_empty() && fillers.last().is_none_or(|&next| cost(node) > next) {
                continue;
            }
            let flaw = if cost(node) > *wish.cost.end() { Some(Flaw::TooLong) } else { judge.flaw(node, budget)? };
            // A state that falls short of the wish is still a foothold, at a part of its cost.
            let merit = cost(node).saturating_mul(match flaw {
                None => 4,
                Some(Flaw::SeveralSolutions) => 3,
                Some(Flaw::Needless) => 2,
                Some(Flaw::Unrequired) => 1,
                Some(_) => 0,
            });
            best = if merit > best.map_or(0, |best| best.1) { Some((node, merit)) } else { best };
            worst = worst.max(flaw.unwrap_or(Flaw::TooShort));
            if flaw.is_none() && cost(node) < *wish.cost.start() {
                break;
            } else if flaw.is_none() {
                if wanted.is_empty() && wish.is_pack && cost(node) > self.shelf.longest() {
                    let (steps, least) = (2 * wish.count as u64, *wish.cost.start());
                    fillers =
                        (0..steps).map(|step| least + (cost(node) - least).saturating_mul(step) / steps).collect();
                }
                fillers.retain(|&next| next < cost(node));
                wanted.push(node);
            }
        }
        let mut flaw = wanted.is_empty().then_some(worst);
        for (at, node) in wanted.into_iter().enumerate() {
            let (cost, is_filler) = (cost(node), at > 0 || graph.cut().is_some() && !graph.is_start(node));
            if self.shelf.wants(cost, is_filler, || judge.difficulty(node)) {
                match self.template.draft(model, &graph.state(node)) {
                    Some(draft) => self.shelf.add(Found { draft, cost, difficulty: judge.difficulty(node), is_filler }),
                    None => flaw = flaw.or((!is_filler).then_some(Flaw::Undrawable)),
                }
            }
        }
        Ok((best, flaw))
    }
}

/// The graph of an arrangement. One that is lost at its start, or whose rules raise an error, has none.
fn explored<'m>(
    model: &'m Model,
    wish: &Wish,
    max_states: usize,
    budget: &Budget,
) -> Result<Option<Explored<'m>>, Limit> {
    let limits = Limits { max_states: Some(max_states), passes: wish.passes, ..Limits::default() };
    match Explored::new(model, Some(wish.metric), &limits, budget) {
        Err(Error::Limit(limit)) if limit != Limit::Memory => Err(limit),
        graph => Ok(graph.ok()),
    }
}

/// A clash of hashes only passes an arrangement over.
fn fingerprint(model: &Model, state: &State) -> u64 {
    let board = &model.board;
    let links = board
        .cell_ids()
        .map(|cell| board.neighbors(cell).len())
        .fold(0u64, |hash, links| hash.wrapping_mul(31) ^ links as u64);
    FxBuildHasher.hash_one((key(state), &board.cells, links))
}
