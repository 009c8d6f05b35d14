//! Sokoban search by pushes, with a minimum-matching heuristic (Junghanns and Schaeffer, 2001).
//!
//! An edge is a walk and then a push.

use super::relaxed::{Deadlocks, Distances, NO_WAY};
use super::{BoxPushing, Cells, Push};
use crate::heuristic::assignment::{Assignment, BARRED};
use crate::heuristic::{Evaluator, Heuristic};
use crate::search::{DEAD_END, Expander, Facts, Fault, Space, Successors};

/// Prunes pushes into deadlocks. Its heuristic is a minimum-cost matching of boxes to allowed cells.
pub struct PushSpace<'a, const W: usize> {
    box_pushing: &'a BoxPushing<W>,
    distances: &'a Distances<W>,
    deadlocks: &'a Deadlocks<W>,
    /// Walks are free and can be undone, so the agent's lowest cell stands for all that it can reach.
    merges: bool,
    cheapest_push: u64,
}

impl<'a, const W: usize> PushSpace<'a, W> {
    pub fn new(box_pushing: &'a BoxPushing<W>, distances: &'a Distances<W>, deadlocks: &'a Deadlocks<W>) -> Self {
        let walks = &box_pushing.walks;
        let is_two_way = walks.iter().enumerate().all(|(from, ends)| ends.iter().all(|to| walks[to].has(from)));
        let cheapest_push = box_pushing.pushes.iter().flatten().map(|push| push.cost).min().unwrap_or(0);
        PushSpace { box_pushing, distances, deadlocks, merges: box_pushing.walk_cost == 0 && is_two_way, cheapest_push }
    }

    fn encode(&self, state: &[u8]) -> Vec<u64> {
        let (boxes, agent) = self.box_pushing.read(state);
        self.pack(boxes, agent).to_vec()
    }

    /// Expands a path of pushes from the start into the task's states, one operator apart.
    pub fn path(&self, states: &[Vec<u64>]) -> Vec<Vec<u8>> {
        let box_pushing = self.box_pushing;
        let (mut boxes, mut agent) = box_pushing.read(&box_pushing.start);
        let (mut path, mut worker) = (vec![box_pushing.start.clone()], self.worker());
        for next in &states[1..] {
            let mut best: Option<(u64, Push<W>)> = None;
            worker.each_push(boxes, agent, |push, cost, after| {
                if self.pack(after, push.agent_to)[..] == next[..] && best.is_none_or(|(least, _)| cost < least) {
                    best = Some((cost, *push));
                }
            });
            let (_, push) = best.expect("the path follows edges of this space");
            let mut trail = vec![push.agent_from];
            for steps in (1..worker.steps[push.agent_from]).rev() {
                let leads_on =
                    |&cell: &usize| worker.steps[cell] == steps && box_pushing.walks[cell].has(trail[trail.len() - 1]);
                let before = worker.reach.iter().find(leads_on);
                trail.extend(before);
            }
            path.extend(trail.iter().rev().filter(|&&cell| cell != agent).map(|&cell| box_pushing.write(boxes, cell)));
            (boxes, agent) = (boxes.without(push.from).with(push.to), push.agent_to);
            path.push(box_pushing.write(boxes, agent));
        }
        path
    }

    #[inline]
    fn pack(&self, boxes: Cells<W>, mut agent: usize) -> [u64; W] {
        if self.merges {
            agent = Cells::NONE.with(agent).flood(&self.box_pushing.walks, boxes).first().unwrap_or(agent);
        }
        let mut words = boxes.0;
        words[W - 1] |= (agent as u64) << (64 - BoxPushing::<W>::AGENT_BITS);
        words
    }

    fn worker(&self) -> Worker<'_, W> {
        Worker {
            space: self,
            reach: Cells::NONE,
            steps: vec![0; self.box_pushing.cells()],
            boxes: Vec::new(),
            assignment: Assignment::default(),
        }
    }
}

impl<const W: usize> Heuristic<[u8]> for PushSpace<'_, W> {
    fn name(&self) -> String {
        match self.deadlocks.size() {
            1 => "dead cells and a cheapest matching of like pieces".into(),
            size => format!("dead cells, deadlocks of up to {size} like pieces, and a cheapest matching"),
        }
    }

    fn evaluator(&self) -> Evaluator<'_, [u8]> {
        let (mut worker, mut cells) = (self.worker(), Vec::new());
        Box::new(move |state| {
            let (boxes, agent) = self.box_pushing.read(state);
            cells.clear();
            cells.extend(boxes.iter());
            let is_dead = |&box_: &usize| self.deadlocks.is_dead(&cells, box_, agent);
            let is_stuck = !(boxes - self.distances.live).is_empty() || cells.iter().any(is_dead);
            if is_stuck { DEAD_END } else { worker.matching(boxes, agent) }
        })
    }
}

/// The boxes and the agent of each state of a batch.
fn unpack<const W: usize>(batch: &[u64]) -> impl Iterator<Item = (Cells<W>, usize)> {
    batch.as_chunks::<W>().0.iter().map(|words| {
        let mut boxes = *words;
        boxes[W - 1] &= u64::MAX >> BoxPushing::<W>::AGENT_BITS;
        (Cells(boxes), (words[W - 1] >> (64 - BoxPushing::<W>::AGENT_BITS)) as usize)
    })
}

impl<const W: usize> Space for PushSpace<'_, W> {
    fn words(&self) -> usize {
        W
    }

    fn start(&self) -> Vec<u64> {
        self.encode(&self.box_pushing.start)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self.worker())
    }

    fn facts(&self) -> Facts {
        Facts { has_bound: true, ..Facts::default() }
    }
}

struct Worker<'a, const W: usize> {
    space: &'a PushSpace<'a, W>,
    /// Where the agent can walk, and in how many steps.
    reach: Cells<W>,
    steps: Vec<u64>,
    boxes: Vec<usize>,
    assignment: Assignment,
}

impl<const W: usize> Worker<'_, W> {
    fn matching(&mut self, boxes: Cells<W>, agent: usize) -> u64 {
        let PushSpace { box_pushing, distances, cheapest_push, .. } = self.space;
        self.assignment.costs.clear();
        for box_ in boxes.iter() {
            let row = distances.of(box_, agent).iter();
            self.assignment.costs.extend(row.map(|&pushes| if pushes == NO_WAY { BARRED } else { pushes.into() }));
        }
        self.assignment.solve(box_pushing.boxes, distances.goals).map_or(DEAD_END, |pushes| pushes * cheapest_push)
    }

    /// Visits each push that the agent can walk to and that makes no deadlock, with its cost and the boxes after it.
    /// The cost includes the walk.
    #[inline]
    fn each_push(&mut self, boxes: Cells<W>, agent: usize, mut visit: impl FnMut(&Push<W>, u64, Cells<W>)) {
        let PushSpace { box_pushing, distances, deadlocks, .. } = self.space;
        let (mut layer, mut steps) = (Cells::NONE.with(agent), 0);
        self.reach = layer;
        while !layer.is_empty() {
            layer.iter().for_each(|cell| self.steps[cell] = steps);
            layer = layer.around(&box_pushing.walks) - boxes - self.reach;
            (self.reach, steps) = (self.reach | layer, steps + 1);
        }
        for push in
            boxes.iter().flat_map(|box_| &box_pushing.pushes[box_]).filter(|push| self.reach.has(push.agent_from))
        {
            let after = boxes.without(push.from).with(push.to);
            if (boxes & push.clear | (push.occupied - boxes) | (after - distances.live)).is_empty() {
                self.boxes.clear();
                self.boxes.extend(after.iter());
                if !deadlocks.is_dead(&self.boxes, push.to, push.agent_to) {
                    visit(push, self.steps[push.agent_from] * box_pushing.walk_cost + push.cost, after);
                }
            }
        }
    }
}

impl<const W: usize> Expander for Worker<'_, W> {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        let space = self.space;
        for (boxes, agent) in unpack(batch) {
            self.each_push(boxes, agent, |push, cost, after| {
                out.states.extend(space.pack(after, push.agent_to));
                out.costs.push(cost);
            });
            out.ends.push(out.costs.len() as u32);
        }
        Ok(())
    }

    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        let BoxPushing { allowed, required, .. } = *self.space.box_pushing;
        Ok(unpack(batch).position(|(boxes, _)| ((boxes - allowed) | (required - boxes)).is_empty()))
    }

    fn bound(&mut self, batch: &[u64], out: &mut Vec<u64>) -> Result<(), Fault> {
        out.extend(unpack(batch).map(|(boxes, agent)| self.matching(boxes, agent)));
        Ok(())
    }
}
