//! Where each piece of a level could ever stand, which often shows why the level cannot be solved.

use crate::model::{CellId, Model, PieceId, State};
use crate::plain::key;
use crate::reference::Interpreter;
use crate::search::Budget;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The cells that one piece of the start can cover.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roaming {
    pub piece: PieceId,
    pub cells: BTreeSet<CellId>,
}

/// A state, its pieces in order, and for each way out the next state and the rank that each piece has there.
struct Node {
    cells: Vec<Box<[CellId]>>,
    ways: Vec<(usize, Box<[Option<u32>]>)>,
}

/// Follows each physical piece, which compiled states do not tell from its equals, so it runs on the reference.
///
/// There is no answer if that takes more than `max_work` steps, the budget ends, or the rules raise an error.
pub fn roaming(model: &Model, start: &State, max_work: u64, budget: &Budget) -> Option<Vec<Roaming>> {
    let pieces = start.pieces_in_order(model, None);
    if pieces.is_empty() {
        return Some(Vec::new());
    }
    let nodes = explore(model, start, max_work, budget)?;
    let follow = |(rank, piece)| {
        let mut cells = BTreeSet::new();
        let mut open = vec![(0, rank)];
        let mut seen = FxHashSet::from_iter([(0, rank)]);
        while let Some((node, rank)) = open.pop() {
            let Node { cells: covered, ways } = &nodes[node];
            cells.extend(&covered[rank as usize]);
            open.extend(
                ways.iter()
                    .filter_map(|(next, ranks)| Some((*next, ranks[rank as usize]?)))
                    .filter(|&at| seen.insert(at)),
            );
        }
        budget.check().ok().map(|()| Roaming { piece, cells })
    };
    (0..).zip(pieces).map(follow).collect()
}

fn explore(model: &Model, start: &State, max_work: u64, budget: &Budget) -> Option<Vec<Node>> {
    let stop = || budget.check().is_err();
    let interpreter = Interpreter::new(model).max_work(max_work).stop_when(&stop);
    let mut index = FxHashMap::from_iter([(key(start), 0)]);
    let mut open = std::collections::VecDeque::from([start.clone()]);
    let mut nodes = Vec::new();
    while let Some(state) = open.pop_front() {
        let pieces = state.pieces_in_order(model, None);
        let mut ways = Vec::new();
        for outcome in interpreter
            .transitions(&state)
            .ok()?
            .into_iter()
            .flat_map(|made| made.outcomes)
            .filter(|outcome| !outcome.lost)
        {
            let mut rank_of = vec![None; outcome.state.pieces.len()];
            for (rank, id) in (0..).zip(outcome.state.pieces_in_order(model, None)) {
                rank_of[id.index()] = Some(rank);
            }
            let known = index.len();
            let next = *index.entry(key(&outcome.state)).or_insert(known);
            ways.push((next, pieces.iter().map(|id| rank_of[id.index()]).collect()));
            open.extend((next == known).then_some(outcome.state));
        }
        nodes.push(Node {
            cells: pieces.iter().filter_map(|&id| Some(state.piece(id)?.cells[..].into())).collect(),
            ways,
        });
    }
    Some(nodes)
}
