//! Makes harder levels from the pieces of one.
//!
//! It explores everything that one arrangement can reach, takes the state that is furthest from a goal, and then
//! changes that state a little, keeping changes that are about as hard or harder. No state is explored twice.

mod arrange;

use crate::analysis::{Draft, Solutions, Template};
use crate::chance::Random;
use crate::graph::{Explored, Limits, NodeId};
use crate::level::Error;
use crate::model::{MetricId, Model, Offset, Piece, PieceId, State};
use crate::passes::Passes;
use crate::plain::key;
use crate::reference::Interpreter;
use crate::search::{Budget, Limit};
use arrange::Arranger;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

/// After this many arrangements in a row that were known or did not fit, there is taken to be no new one.
const PATIENCE: u32 = 20_000;
/// After this many, all that is near the best is taken to be known, and the climb starts again.
const NEARBY: u32 = 100;
/// After this many explored arrangements with no gain, the climb starts again from a random one.
const RESTART: u32 = 400;
/// The hashes of known states are forgotten at this many, which is about 300 MB.
const MAX_KNOWN: usize = 28 << 20;

/// What to look for.
pub struct Wish {
    pub metric: MetricId,
    /// Pieces of the start that stay where they are.
    pub pinned: Vec<PieceId>,
    /// Whether inner walls move too.
    pub walls: bool,
    pub cost: RangeInclusive<u64>,
    /// Whether a level must have just one optimal solution.
    pub unique: bool,
    /// How many levels to keep.
    pub count: usize,
    pub seed: u64,
    /// The most arrangements to explore.
    pub tries: Option<u64>,
    /// An arrangement that reaches more states is passed over.
    pub max_states: usize,
    pub passes: Passes,
}

/// A level that was found.
pub struct Found {
    pub draft: Draft,
    pub cost: u64,
}

/// A search for levels.
pub struct Generator<'a> {
    wish: &'a Wish,
    template: &'a Template<'a>,
    /// The hash of the level as given, which is never a result.
    given: u64,
    /// If `after` leaves the given start alone, it must do so for each level: nothing starts in mid-air.
    must_rest: bool,
    known: FxHashSet<u64>,
    /// The optimum of the level as given, once that is known.
    pub given_cost: Option<u64>,
    /// The hardest first.
    pub found: Vec<Found>,
    /// How many arrangements were explored, and how many of those were too large.
    pub tries: u64,
    pub too_large: u64,
    pub states: u64,
}

/// Whether a level has any inner wall that [`Wish::walls`] could move.
pub fn has_inner_walls(model: &Model) -> bool {
    !arrange::inner_walls(&model.board).is_empty() || !arrange::edges(&model.board, true).is_empty()
}

impl<'a> Generator<'a> {
    pub fn new(wish: &'a Wish, template: &'a Template<'a>) -> Self {
        Generator {
            wish,
            template,
            given: 0,
            must_rest: false,
            given_cost: None,
            known: FxHashSet::default(),
            found: Vec::new(),
            tries: 0,
            too_large: 0,
            states: 0,
        }
    }

    /// Searches from a level and its start until the wish is met, nothing new turns up, or the budget ends.
    /// It calls `report` after each arrangement.
    pub fn run(
        &mut self,
        model: &Model,
        start: &State,
        budget: &Budget,
        mut report: impl FnMut(&Self),
    ) -> Result<(), Limit> {
        let pinned = self.wish.pinned.iter().filter_map(|&id| Some(Pin::of(model, start.piece(id)?))).collect();
        let mut arranger = Arranger { random: Random::new(self.wish.seed), pinned };
        let mut current = Model { laid_out: start.clone(), start: None, ..model.clone() };
        self.given = fingerprint(model, start);
        let stop = || budget.check().is_err();
        self.must_rest = model.after.is_some() && Interpreter::new(model).stop_when(&stop).is_at_rest(start);
        let (mut candidate, mut height) = (Some(current.clone()), 0);
        let (mut repeats, mut stalled) = (0, 0);
        while repeats < PATIENCE && !self.is_done() {
            budget.check()?;
            repeats += 1;
            if let Some(mut model) = candidate {
                let (state, cost) = self.explore(&model, &arranger.pinned, budget)?.unzip();
                report(self);
                let cost = cost.unwrap_or(0);
                (repeats, stalled) = (0, if cost > height { 0 } else { stalled + 1 });
                // A step down is taken now and then, the less often the longer it is, to get off small hills.
                let mut is_lucky = || (0..=(height - cost) * 20 / height).all(|_| arranger.random.below(3) == 0);
                if cost >= height || cost > 0 && is_lucky() {
                    model.laid_out = state.unwrap_or(model.laid_out);
                    (current, height) = (model, cost);
                }
            }
            if stalled == RESTART || repeats == NEARBY {
                (height, stalled) = (0, 0);
            }
            candidate = self.next(&mut arranger, &current, height == 0);
        }
        Ok(())
    }

    /// A random change to an arrangement, or with `shuffle` a random arrangement, unless it is known or does not fit.
    fn next(&mut self, arranger: &mut Arranger, current: &Model, shuffle: bool) -> Option<Model> {
        let moves_wall = self.wish.walls && arranger.random.below(3) == 0;
        let state =
            if moves_wall && !shuffle { current.laid_out.clone() } else { arranger.rearrange(current, shuffle)? };
        if !moves_wall {
            return (!self.known.contains(&fingerprint(current, &state)))
                .then(|| Model { laid_out: state, ..current.clone() });
        }
        let moved = arranger.move_wall(&Model { laid_out: state, ..current.clone() })?;
        self.known.insert(fingerprint(&moved, &moved.laid_out)).then_some(())?;
        // Rules name cells by number, so a level with other walls has to be checked anew.
        let draft = self.template.draft(&moved, &moved.laid_out)?;
        Some(Model { laid_out: draft.start, start: None, ..draft.model })
    }

    fn is_done(&self) -> bool {
        let is_full = self.found.get(self.wish.count - 1).is_some_and(|last| last.cost == *self.wish.cost.end());
        is_full || self.wish.tries.is_some_and(|tries| self.tries >= tries)
    }

    /// Explores an arrangement, keeps its best level if that is good enough, and returns its hardest state.
    fn explore(&mut self, model: &Model, pinned: &[Pin], budget: &Budget) -> Result<Option<(State, u64)>, Limit> {
        self.tries += 1;
        if self.known.len() > MAX_KNOWN {
            self.known.clear();
        }
        self.known.insert(fingerprint(model, &model.laid_out));
        let limits = Limits { max_states: Some(self.wish.max_states), passes: self.wish.passes, ..Limits::default() };
        let graph = match Explored::new(model, Some(self.wish.metric), &limits, budget) {
            Ok(graph) => graph,
            Err(Error::Limit(limit)) if limit != Limit::Memory => return Err(limit),
            // A level that is lost at its start, or whose rules raise an error, is no level.
            Err(_) => return Ok(None),
        };
        self.states += graph.len() as u64;
        if graph.cut().is_some() {
            self.too_large += 1;
            return Ok(None);
        }
        let (mut choices, stop) = (Vec::new(), || budget.check().is_err());
        let interpreter = Interpreter::new(model).stop_when(&stop);
        for node in graph.nodes() {
            if node.0 % 4096 == 0 {
                budget.check()?;
            }
            let state = graph.state(node);
            let hash = fingerprint(model, &state);
            let is_new = self.known.insert(hash) || graph.is_start(node);
            if hash == self.given {
                self.given_cost = graph.to_goal(node);
            } else if let Some(cost) = graph.to_goal(node).filter(|cost| is_new && cost <= self.wish.cost.end())
                && pinned.iter().all(|pin| pin.find(model, &state).is_some())
                && (!self.must_rest || interpreter.is_at_rest(&state))
            {
                choices.push((cost, node));
            }
        }
        tiny_sort::stable::sort_by_key(&mut choices, |&(cost, _)| std::cmp::Reverse(cost));
        self.keep_best(model, &graph, &choices, budget)?;
        Ok(choices.first().map(|&(cost, node)| (graph.state(node), cost)))
    }

    fn keep_best(
        &mut self,
        model: &Model,
        graph: &Explored,
        choices: &[(u64, NodeId)],
        budget: &Budget,
    ) -> Result<(), Limit> {
        let least = self.found.get(self.wish.count - 1).map_or(*self.wish.cost.start(), |last| last.cost + 1);
        let mut solutions = Solutions::new(graph);
        for &(cost, node) in choices.iter().take_while(|&&(cost, _)| cost >= least) {
            if !self.wish.unique || solutions.count(node, budget)? == 1u8.into() {
                let is_new = |draft: &Draft| self.found.iter().all(|found| found.draft.lines != draft.lines);
                if let Some(draft) = self.template.draft(model, &graph.state(node)).filter(is_new) {
                    self.found.insert(self.found.partition_point(|other| other.cost >= cost), Found { draft, cost });
                    self.found.truncate(self.wish.count);
                }
                break;
            }
        }
        Ok(())
    }
}

/// A clash of hashes only passes an arrangement over.
fn fingerprint(model: &Model, state: &State) -> u64 {
    let board = &model.board;
    let walls = (
        &board.cells,
        board
            .cell_ids()
            .map(|cell| board.neighbors(cell).len())
            .fold(0u64, |hash, links| hash.wrapping_mul(31) ^ links as u64),
    );
    FxBuildHasher.hash_one((key(state), walls))
}

/// A pinned piece, by its position: cells are numbered anew when walls move.
struct Pin {
    piece: Piece,
    at: Offset,
    outline: Vec<Offset>,
}

impl Pin {
    fn of(model: &Model, piece: &Piece) -> Pin {
        Pin { piece: piece.clone(), at: model.board.position(piece.cell()), outline: piece.outline(&model.board) }
    }

    /// The piece that stands as this one did.
    fn find(&self, model: &Model, state: &State) -> Option<PieceId> {
        let is_it = |piece: &Piece| {
            model.board.position(piece.cell()) == self.at
                && (piece.kind, &piece.fields, piece.set_apart)
                    == (self.piece.kind, &self.piece.fields, self.piece.set_apart)
                && (!piece.set_apart || piece.symbol == self.piece.symbol)
                && piece.outline(&model.board) == self.outline
        };
        state.live_pieces().find(|(_, piece)| is_it(piece)).map(|(id, _)| id)
    }
}
