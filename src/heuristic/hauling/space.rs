//! The space whose edges are a walk and then a haul.

use super::relaxed::{Deadlocks, Distances, NO_WAY};
use super::{Cells, Haul, Hauling};
use crate::heuristic::assignment::{Assignment, BARRED};
use crate::search::{DEAD_END, Expander, Facts, Fault, Space, Successors};

/// Leaves out hauls into dead ends, and bounds a state by a cheapest matching of loads to allowed cells.
pub struct Hauls<'a, const W: usize> {
    hauling: &'a Hauling<W>,
    distances: &'a Distances<W>,
    deadlocks: &'a Deadlocks<W>,
    /// Walks are free and can be undone, so the agent's lowest cell stands for all that it can reach.
    merges: bool,
    cheapest_haul: u64,
}

impl<'a, const W: usize> Hauls<'a, W> {
    pub fn new(hauling: &'a Hauling<W>, distances: &'a Distances<W>, deadlocks: &'a Deadlocks<W>) -> Self {
        let walks = &hauling.walks;
        let is_two_way = walks.iter().enumerate().all(|(from, ends)| ends.iter().all(|to| walks[to].has(from)));
        let cheapest_haul = hauling.hauls.iter().flatten().map(|haul| haul.cost).min().unwrap_or(0);
        Hauls { hauling, distances, deadlocks, merges: hauling.walk_cost == 0 && is_two_way, cheapest_haul }
    }

    pub fn describe(&self) -> String {
        match self.deadlocks.size() {
            1 => "dead cells and a cheapest matching of like pieces".into(),
            size => format!("dead cells, deadlocks of up to {size} like pieces, and a cheapest matching"),
        }
    }

    /// A lower bound on the cost of a state of the task, or [`DEAD_END`].
    pub fn bound_at(&self, state: &[u8]) -> u64 {
        let (loads, agent) = self.hauling.read(state);
        let cells: Vec<usize> = loads.iter().collect();
        let is_dead = |&load: &usize| self.deadlocks.is_dead(&cells, load, agent);
        if !(loads - self.distances.live).is_empty() || cells.iter().any(is_dead) {
            return DEAD_END;
        }
        self.worker().matching(loads, agent)
    }

    fn encode(&self, state: &[u8]) -> Vec<u64> {
        let (loads, agent) = self.hauling.read(state);
        self.pack(loads, agent).to_vec()
    }

    /// The task's states along a path from the start, one rule apart.
    pub fn path(&self, states: &[Vec<u64>]) -> Vec<Vec<u8>> {
        let hauling = self.hauling;
        let (mut loads, mut agent) = hauling.read(&hauling.start);
        let (mut path, mut worker) = (vec![hauling.start.clone()], self.worker());
        for next in &states[1..] {
            let mut best: Option<(u64, Haul<W>)> = None;
            worker.each_haul(loads, agent, |haul, cost, after| {
                if self.pack(after, haul.agent_to)[..] == next[..] && best.is_none_or(|(least, _)| cost < least) {
                    best = Some((cost, *haul));
                }
            });
            let (_, haul) = best.expect("the path follows edges of this space");
            let mut trail = vec![haul.agent_from];
            for steps in (1..worker.steps[haul.agent_from]).rev() {
                let leads_on =
                    |&cell: &usize| worker.steps[cell] == steps && hauling.walks[cell].has(trail[trail.len() - 1]);
                let before = worker.reach.iter().find(leads_on);
                trail.extend(before);
            }
            path.extend(trail.iter().rev().filter(|&&cell| cell != agent).map(|&cell| hauling.write(loads, cell)));
            (loads, agent) = (loads.without(haul.from).with(haul.to), haul.agent_to);
            path.push(hauling.write(loads, agent));
        }
        path
    }

    #[inline]
    fn pack(&self, loads: Cells<W>, mut agent: usize) -> [u64; W] {
        if self.merges {
            agent = Cells::NONE.with(agent).flood(&self.hauling.walks, loads).first().unwrap_or(agent);
        }
        let mut words = loads.0;
        words[W - 1] |= (agent as u64) << (64 - Hauling::<W>::AGENT_BITS);
        words
    }

    fn worker(&self) -> Worker<'_, W> {
        Worker {
            space: self,
            reach: Cells::NONE,
            steps: vec![0; self.hauling.cells()],
            loads: Vec::new(),
            assignment: Assignment::default(),
        }
    }
}

/// The loads and the agent of each state of a batch.
fn unpack<const W: usize>(batch: &[u64]) -> impl Iterator<Item = (Cells<W>, usize)> {
    batch.as_chunks::<W>().0.iter().map(|words| {
        let mut loads = *words;
        loads[W - 1] &= u64::MAX >> Hauling::<W>::AGENT_BITS;
        (Cells(loads), (words[W - 1] >> (64 - Hauling::<W>::AGENT_BITS)) as usize)
    })
}

impl<const W: usize> Space for Hauls<'_, W> {
    fn words(&self) -> usize {
        W
    }

    fn start(&self) -> Vec<u64> {
        self.encode(&self.hauling.start)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self.worker())
    }

    fn facts(&self) -> Facts {
        Facts { has_bound: true, ..Facts::default() }
    }
}

struct Worker<'a, const W: usize> {
    space: &'a Hauls<'a, W>,
    /// Where the agent can walk, and in how many steps.
    reach: Cells<W>,
    steps: Vec<u64>,
    loads: Vec<usize>,
    assignment: Assignment,
}

impl<const W: usize> Worker<'_, W> {
    fn matching(&mut self, loads: Cells<W>, agent: usize) -> u64 {
        let Hauls { hauling, distances, cheapest_haul, .. } = self.space;
        self.assignment.costs.clear();
        for load in loads.iter() {
            let row = distances.of(load, agent).iter();
            self.assignment.costs.extend(row.map(|&hauls| if hauls == NO_WAY { BARRED } else { hauls.into() }));
        }
        self.assignment.solve(hauling.loads, distances.goals).map_or(DEAD_END, |hauls| hauls * cheapest_haul)
    }

    /// Gives each haul that the agent can walk to and that may lead to a goal, its whole cost, and the loads after it.
    #[inline]
    fn each_haul(&mut self, loads: Cells<W>, agent: usize, mut visit: impl FnMut(&Haul<W>, u64, Cells<W>)) {
        let Hauls { hauling, distances, deadlocks, .. } = self.space;
        let (mut layer, mut steps) = (Cells::NONE.with(agent), 0);
        self.reach = layer;
        while !layer.is_empty() {
            layer.iter().for_each(|cell| self.steps[cell] = steps);
            layer = layer.around(&hauling.walks) - loads - self.reach;
            (self.reach, steps) = (self.reach | layer, steps + 1);
        }
        for haul in loads.iter().flat_map(|load| &hauling.hauls[load]).filter(|haul| self.reach.has(haul.agent_from)) {
            let after = loads.without(haul.from).with(haul.to);
            if (loads & haul.clear | (haul.loaded - loads) | (after - distances.live)).is_empty() {
                self.loads.clear();
                self.loads.extend(after.iter());
                if !deadlocks.is_dead(&self.loads, haul.to, haul.agent_to) {
                    visit(haul, self.steps[haul.agent_from] * hauling.walk_cost + haul.cost, after);
                }
            }
        }
    }
}

impl<const W: usize> Expander for Worker<'_, W> {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        let space = self.space;
        for (loads, agent) in unpack(batch) {
            self.each_haul(loads, agent, |haul, cost, after| {
                out.states.extend(space.pack(after, haul.agent_to));
                out.costs.push(cost);
            });
            out.ends.push(out.costs.len() as u32);
        }
        Ok(())
    }

    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        let Hauling { allowed, required, .. } = *self.space.hauling;
        Ok(unpack(batch).position(|(loads, _)| ((loads - allowed) | (required - loads)).is_empty()))
    }

    fn bound(&mut self, batch: &[u64], out: &mut Vec<u64>) -> Result<(), Fault> {
        out.extend(unpack(batch).map(|(loads, agent)| self.matching(loads, agent)));
        Ok(())
    }
}
