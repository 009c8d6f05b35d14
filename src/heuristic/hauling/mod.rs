//! Systems in which one agent walks about and shifts like loads, one at a time.

mod cells;
mod relaxed;
mod space;

pub use relaxed::{Deadlocks, Distances};
pub use space::Hauls;

use super::goal::Case;
use super::system::{Step, System, contains};
use super::tokens::{Carries, Tokens};
use crate::task::{VariableId, members, only};
use cells::Cells;

/// A system that is proved to be of this kind, on cells that fit `W` words with room for the agent's number.
pub struct Hauling<const W: usize> {
    places: Vec<VariableId>,
    roles: Roles,
    /// The task's start.
    start: Vec<u8>,
    pub loads: usize,
    /// For each cell, where the agent can step if no load is there.
    walks: Vec<Cells<W>>,
    walk_cost: u64,
    /// By the cell that the load leaves.
    hauls: Vec<Vec<Haul<W>>>,
    /// The goal holds if the loads are all on allowed cells, and cover the required ones.
    allowed: Cells<W>,
    required: Cells<W>,
}

/// The value that plays each part.
#[derive(Clone, Copy)]
struct Roles {
    agent: u8,
    load: u8,
    floor: u8,
}

/// A step of the agent that shifts a load.
#[derive(Clone, Copy)]
struct Haul<const W: usize> {
    agent_from: usize,
    agent_to: usize,
    from: usize,
    to: usize,
    /// Cells that must have no load, and cells that must have one.
    clear: Cells<W>,
    loaded: Cells<W>,
    cost: u64,
}

/// Costs above this could overflow when they are multiplied by distances.
const MAX_COST: u64 = 1 << 24;

impl<const W: usize> Hauling<W> {
    /// How many bits of a state give the agent's cell.
    const AGENT_BITS: u32 = (64 * W - 1).ilog2() + 1;

    /// The most cells that fit.
    pub const CELLS: usize = 64 * W - Self::AGENT_BITS as usize;

    /// Checks that every step moves the agent and at most one load, and that the goal is about the loads alone.
    pub fn prove(system: &System, tokens: &Tokens, case: &Case) -> Option<Hauling<W>> {
        let values: Vec<u8> = members(tokens.values()).collect();
        let is_all = system.changing().count() == tokens.places.len() && !system.has_faults && !system.has_runs();
        if !is_all || values.len() != 3 || tokens.places.len() > Self::CELLS {
            return None;
        }
        let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        let roles =
            orders.map(|[agent, load, floor]| Roles { agent: values[agent], load: values[load], floor: values[floor] });
        let mut roles = roles.into_iter().filter(|roles| tokens.counts[usize::from(roles.agent)] == 1);
        roles.find_map(|roles| Hauling::cast(system, tokens, case, roles))
    }

    fn cast(system: &System, tokens: &Tokens, case: &Case, roles: Roles) -> Option<Hauling<W>> {
        let cells = tokens.places.len();
        let may_hold =
            |value| (0..cells).filter(move |&cell| contains(system.ranges[tokens.places[cell].index()], value));
        let mut hauling = Hauling {
            places: tokens.places.clone(),
            roles,
            start: system.start.clone(),
            loads: tokens.counts[usize::from(roles.load)],
            walks: vec![Cells::NONE; cells],
            walk_cost: 0,
            hauls: vec![Vec::new(); cells],
            allowed: may_hold(roles.load).collect(),
            required: Cells::NONE,
        };
        for test in case {
            let (cell, range) = (tokens.position(test.variable)?, system.ranges[test.variable.index()]);
            let unloaded = range & (only(roles.agent) | only(roles.floor));
            match test.values & unloaded {
                0 => hauling.required = hauling.required.with(cell),
                values if values != unloaded => return None,
                _ => {}
            }
            if !contains(test.values, roles.load) {
                hauling.allowed = hauling.allowed.without(cell);
            }
        }
        if hauling.required.iter().count() == hauling.loads {
            hauling.allowed = hauling.allowed & hauling.required;
        }
        let mut walk_cost = None;
        for (step, carries) in system.steps.iter().zip(&tokens.carries) {
            hauling.add(tokens, step, carries, &mut walk_cost)?;
        }
        hauling.walk_cost = walk_cost?;
        hauling.hauls.iter().any(|hauls| !hauls.is_empty()).then_some(hauling)
    }

    /// Files a step as a walk or a haul, if it is one.
    fn add(&mut self, tokens: &Tokens, step: &Step, carries: &Carries, walk_cost: &mut Option<u64>) -> Option<()> {
        let Roles { agent, load, floor } = self.roles;
        let of = |value| carries.iter().filter(move |carry| carry.values == only(value));
        let is_plain = of(agent).count() + of(load).count() + of(floor).count() == step.effects.len();
        if !is_plain || of(agent).count() != 1 || of(load).count() > 1 || step.cost > MAX_COST {
            return None;
        }
        let ends = |value| of(value).next().and_then(|it| Some((tokens.position(it.from)?, tokens.position(it.to)?)));
        let (agent_from, agent_to) = ends(agent)?;
        let (mut clear, mut loaded) = (Cells::NONE, Cells::NONE);
        for test in &step.tests {
            // There is one agent, so any other cell has a load or is floor.
            let cell = tokens.position(test.variable).filter(|&cell| cell != agent_from);
            clear = cell.filter(|_| !contains(test.values, load)).map_or(clear, |cell| clear.with(cell));
            loaded = cell.filter(|_| !contains(test.values, floor)).map_or(loaded, |cell| loaded.with(cell));
        }
        match ends(load) {
            Some((from, to)) => {
                self.hauls[from].push(Haul { agent_from, agent_to, from, to, clear, loaded, cost: step.cost });
            }
            None if clear.without(agent_to).is_empty() && loaded.is_empty() => {
                (*walk_cost.get_or_insert(step.cost) == step.cost).then_some(())?;
                self.walks[agent_from] = self.walks[agent_from].with(agent_to);
            }
            None => return None,
        }
        Some(())
    }

    fn cells(&self) -> usize {
        self.places.len()
    }

    /// The loads and the agent of a state of the task.
    fn read(&self, state: &[u8]) -> (Cells<W>, usize) {
        let holding = |value| (0..self.cells()).filter(move |&cell| state[self.places[cell].index()] == value);
        (holding(self.roles.load).collect(), holding(self.roles.agent).next().unwrap_or(0))
    }

    fn write(&self, loads: Cells<W>, agent: usize) -> Vec<u8> {
        let mut state = self.start.clone();
        for (cell, place) in self.places.iter().enumerate() {
            state[place.index()] = if loads.has(cell) { self.roles.load } else { self.roles.floor };
        }
        state[self.places[agent].index()] = self.roles.agent;
        state
    }
}
