//! Bidirectional uniform-cost search (Pohl, 1971): Dijkstra's algorithm from the start and from the goals at once.

use super::outcome::Tally;
use super::{Budget, Gate, Halt, Limit, Outcome, Pages, Path, Search, StateIndex, Successors};
use std::collections::BTreeMap;

/// How many states are expanded together.
const BATCH: usize = 128;

pub struct Bidirectional<'a> {
    /// Forwards, then backwards.
    sides: [Side<'a>; 2],
    budget: &'a Budget,
    cheapest_edge: u64,
    /// The layer in hand: its side, its cost and its states, and how many of those have been taken.
    layer: (usize, u64, Vec<u32>),
    taken: usize,
    /// The cheapest meeting so far: its cost, and its state's id on each side.
    best: Option<(u64, [u32; 2])>,
    expanded: u64,
    /// No solution costs less.
    proved: u64,
}

/// Appends the neighbours of a state, and the cost of each.
type Expand<'a> = Box<dyn Fn(&[u64], &mut Successors) + 'a>;

pub struct Side<'a> {
    expand: Expand<'a>,
    states: StateIndex,
    /// The least cost so far of each state, and the state that gave it, which for a root is itself.
    links: Pages<[u64; 2]>,
    open: BTreeMap<u64, Vec<u32>>,
}

impl Search for Bidirectional<'_> {
    fn through(&mut self, gate: &mut Gate) -> (Outcome, Tally) {
        let outcome = match (self.advance(gate), self.best) {
            (Err(limit), _) => Outcome::Halted(Halt::Limit { limit, lower_bound: self.proved }),
            (Ok(()), None) => Outcome::Unsolvable,
            (Ok(()), Some((cost, [forward, backward]))) => {
                let mut states: Vec<_> = self.sides[0].trail(forward).collect();
                states.reverse();
                states.extend(self.sides[1].trail(backward).skip(1));
                Outcome::Solved(Path { states, cost })
            }
        };
        (outcome, Tally { expanded: self.expanded, stored: self.stored(), depths: Vec::new() })
    }
}

impl<'a> Bidirectional<'a> {
    /// The second side has exactly the edges of the first, reversed. The first has one root.
    pub fn new(sides: [Side<'a>; 2], cheapest_edge: u64, budget: &'a Budget) -> Self {
        let best = sides[1].states.find(sides[0].states.state(0)).map(|id| (0, [0, id]));
        Bidirectional {
            sides,
            budget,
            cheapest_edge,
            layer: Default::default(),
            taken: 0,
            best,
            expanded: 0,
            proved: 0,
        }
    }

    fn stored(&self) -> u64 {
        self.sides.iter().map(|side| side.states.len() as u64).sum()
    }

    fn advance(&mut self, gate: &mut Gate) -> Result<(), Limit> {
        let mut out = Successors::default();
        loop {
            if self.taken == self.layer.2.len() {
                let [Some((ahead, forward)), Some((behind, backward))] = self.sides.each_ref().map(Side::nearest)
                else {
                    return Ok(());
                };
                // A path that has not been met has a state still open on each side, and an edge between them.
                self.proved = ahead + self.cheapest_edge + behind;
                let side = usize::from(backward < forward);
                let (cost, ids) = self.sides[side].open.pop_first().unwrap_or_default();
                (self.layer, self.taken) = ((side, cost, ids), 0);
            }
            if self.best.is_some_and(|(cost, _)| cost <= self.proved) {
                return Ok(());
            }
            let count = BATCH.min(self.layer.2.len() - self.taken);
            self.budget.progress.set(self.stored(), self.proved);
            self.budget.check()?;
            gate.pass(self.budget, self.expanded, count, self.proved)?;
            // One of the tables may double.
            self.budget.check_memory(self.sides.iter().map(Side::bytes).sum::<u64>() * 3 / 2)?;
            self.expand(count, &mut out)?;
        }
    }

    fn expand(&mut self, count: usize, out: &mut Successors) -> Result<(), Limit> {
        let (&(side, cost, ref layer), [forward, backward]) = (&self.layer, &mut self.sides);
        let (ours, theirs) = if side == 0 { (forward, backward) } else { (backward, forward) };
        let (mut parents, mut ids, mut met) = (Vec::with_capacity(out.costs.capacity()), Vec::new(), Vec::new());
        out.states.clear();
        out.costs.clear();
        for &id in layer[self.taken..][..count].iter().filter(|&&id| ours.links[id as usize][0] == cost) {
            self.expanded += 1;
            (ours.expand)(ours.states.state(id), out);
            parents.resize(out.costs.len(), id);
        }
        self.taken += count;
        ours.states.insert_batch(&out.states, &mut ids)?;
        let (words, mut improved) = (out.states.len() / ids.len().max(1), 0);
        for at in 0..ids.len() {
            let (id, link) = (ids[at], [cost + out.costs[at], parents[at].into()]);
            match ours.links.get_mut(id as usize) {
                Some(known) if known[0] <= link[0] => continue,
                Some(known) => *known = link,
                None => ours.links.push(link)?,
            }
            (0..words).for_each(|word| out.states[improved * words + word] = out.states[at * words + word]);
            (ids[improved], out.costs[improved]) = (id, link[0]);
            improved += 1;
        }
        let mut first = 0;
        for alike in out.costs[..improved].chunk_by(|a, b| a == b) {
            ours.open.entry(alike[0]).or_default().extend_from_slice(&ids[first..][..alike.len()]);
            first += alike.len();
        }
        theirs.states.find_batch(&out.states[..improved * words], &mut met);
        for ((id, other), cost) in ids.into_iter().zip(met).zip(&out.costs) {
            if let Some(total) = theirs.links.get(other as usize).map(|rest| cost + rest[0])
                && self.best.is_none_or(|(least, _)| total < least)
            {
                self.best = Some((total, if side == 0 { [id, other] } else { [other, id] }));
            }
        }
        Ok(())
    }
}

impl<'a> Side<'a> {
    pub fn new(words: usize, roots: impl Iterator<Item = Vec<u64>>, expand: Expand<'a>) -> Result<Self, Limit> {
        let mut side = Side { expand, states: StateIndex::new(words), links: Pages::default(), open: BTreeMap::new() };
        for root in roots {
            if let (id, true) = side.states.insert(&root)? {
                side.links.push([0, id.into()])?;
                side.open.entry(0).or_default().push(id);
            }
        }
        Ok(side)
    }

    /// The cost and the size of the next layer.
    fn nearest(&self) -> Option<(u64, usize)> {
        self.open.first_key_value().map(|(&cost, layer)| (cost, layer.len()))
    }

    fn bytes(&self) -> u64 {
        self.states.bytes() + self.links.bytes() + 4 * self.states.len() as u64
    }

    /// The states from this one back to a root.
    fn trail(&self, id: u32) -> impl Iterator<Item = Vec<u64>> {
        let parent = |&id: &u32| Some(self.links[id as usize][1] as u32).filter(|&parent| parent != id);
        std::iter::successors(Some(id), parent).map(|id| self.states.state(id).to_vec())
    }
}
