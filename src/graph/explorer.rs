//! Builds an explicit graph, one state at a time: lists its moves, and numbers the states that they lead to.

use crate::machine::{End, Moves, Way};
use crate::search::{Break, Limit, StateIndex};

/// Its caller chooses the order, and what to keep of the edges.
pub struct Explorer {
    pub index: StateIndex,
    /// The state from which each was first reached. A root is its own.
    parents: Vec<u32>,
    pub edges: OutEdges,
}

/// The moves of one state, and where they lead.
#[derive(Default)]
pub struct OutEdges {
    pub moves: Moves,
    /// The outcomes that are not lost, end to end.
    states: Vec<u64>,
    /// The number of each of those.
    ids: Vec<u32>,
}

impl Explorer {
    pub fn new(words: usize) -> Explorer {
        Explorer { index: StateIndex::new(words), parents: Vec::new(), edges: OutEdges::default() }
    }

    /// Numbers a root, or a state that is known to follow another.
    pub fn insert(&mut self, state: &[u64], parent: Option<u32>) -> Result<u32, Limit> {
        let (id, _) = self.index.insert(state)?;
        self.parents.resize(self.index.len(), parent.unwrap_or(id));
        Ok(id)
    }

    /// Sets `edges` to those of a state, which `list` gives. A fault comes with the states from a root to it.
    pub fn expand(
        &mut self,
        id: u32,
        list: impl FnOnce(&[u64], &mut Moves) -> Result<(), Break>,
    ) -> Result<(), Break<Vec<Vec<u64>>>> {
        list(self.index.state(id), &mut self.edges.moves).map_err(|broken| broken.map(|_| self.path_to(id)))?;
        self.edges.gather();
        self.index.insert_batch(&self.edges.states, &mut self.edges.ids)?;
        self.parents.resize(self.index.len(), id);
        Ok(())
    }

    pub fn path_to(&self, id: u32) -> Vec<Vec<u64>> {
        let ids = std::iter::successors(Some(id), |&id| Some(self.parents[id as usize]).filter(|&parent| parent != id));
        let mut path: Vec<_> = ids.map(|id| self.index.state(id).to_vec()).collect();
        path.reverse();
        path
    }

    pub fn bytes(&self) -> u64 {
        self.index.bytes() + size_of_val(&self.parents[..]) as u64
    }
}

impl OutEdges {
    fn gather(&mut self) {
        let OutEdges { moves, states, ids } = self;
        states.clear();
        ids.clear();
        let kept = moves.ways.iter().flat_map(|way| way.ends.clone()).filter(|&end| !moves.ends[end].lost);
        kept.for_each(|end| states.extend_from_slice(moves.state(end)));
    }

    /// Looks up where `moves` lead, in a graph that is already built.
    pub fn find(&mut self, index: &StateIndex) {
        self.gather();
        index.find_batch(&self.states, &mut self.ids);
    }

    /// Visits each move by its position, with its outcomes and the number of each that is not lost.
    pub fn each(&self, mut visit: impl FnMut(usize, &Way, &mut [(Option<u32>, End)])) {
        let (mut ids, mut ends) = (self.ids.iter().copied(), smallvec::SmallVec::<[_; 4]>::new());
        for (position, way) in self.moves.ways.iter().enumerate() {
            ends.clear();
            ends.extend(
                self.moves.ends[way.ends.clone()].iter().map(|&end| (if end.lost { None } else { ids.next() }, end)),
            );
            visit(position, way, &mut ends);
        }
    }

    /// Visits each edge as its move, its target and its probability. A move's equal outcomes are one edge.
    pub fn merged(&self, mut visit: impl FnMut(usize, &Way, u32, f64)) {
        self.each(|position, way, ends| {
            tiny_sort::stable::sort_by_key(ends, |end| end.0);
            for equal in ends.chunk_by(|a, b| a.0 == b.0) {
                let probability = equal.iter().map(|end| end.1.probability).sum();
                equal[0].0.into_iter().for_each(|target| visit(position, way, target, probability));
            }
        });
    }
}
