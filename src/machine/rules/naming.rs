//! Finds the rules behind a path, whose edges may be whole runs and whose states may be images of the real ones.

use super::RuleMachine;
use crate::search::same;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

type Words = SmallVec<[u64; 2]>;

/// A state met on the way across one edge.
struct Visit {
    state: Words,
    /// The visit before, and the op from there.
    parent: Option<(usize, usize)>,
    /// What the edge has cost so far, once its paid move is made.
    cost: Option<u64>,
}

impl RuleMachine {
    /// The positions of the task's rules that lead along a path from the real start, each edge at its least cost.
    pub fn rules_along(&self, path: &[Vec<u64>]) -> Option<Vec<usize>> {
        let (mut state, mut rules) = (Words::from_slice(&self.start), Vec::new());
        let (mut visits, mut seen) = (Vec::new(), FxHashSet::default());
        // Then an edge is one op, and the first that fits is as cheap as any.
        let merges = self.region.is_some() || self.images.is_some() || self.wide_images.is_some();
        let is_plain = self.facts.unit_cost && self.runs.is_none() && !merges;
        for pair in path.windows(2) {
            if is_plain {
                let mut result = state.clone();
                let op = self.index.all_holding(&state).filter(|&op| op >= self.faults).find(|&op| {
                    result.copy_from_slice(&state);
                    self.actions.apply(op, &state, &mut result);
                    same(&result, &pair[1])
                });
                rules.push(self.ops[op?].label? as usize);
                state = result;
                continue;
            }
            visits.clear();
            visits.push(Visit { state, parent: None, cost: None });
            seen.clear();
            let mut at = self.cross(&mut visits, &mut seen, &pair[1])?;
            state = visits[at].state.clone();
            let first = rules.len();
            while let Some((parent, op)) = visits[at].parent {
                rules.push(self.ops[op].label? as usize);
                at = parent;
            }
            rules[first..].reverse();
        }
        Some(rules)
    }

    /// Visits what one edge can reach, by fewest moves, and gives the cheapest visit that `target` stands for.
    fn cross(
        &self,
        visits: &mut Vec<Visit>,
        seen: &mut FxHashSet<(Words, Option<u32>, bool)>,
        target: &[u64],
    ) -> Option<usize> {
        let (mut best, mut at) = (None::<(u64, usize)>, 0);
        while let Some(Visit { state, parent, cost }) = visits.get(at) {
            let (state, cost, key) =
                (state.clone(), *cost, parent.and_then(|(_, op)| self.ops[op].run).map(|run| run.after));
            for op in
                self.index.all_holding(&state).filter(|&op| op >= self.faults && (cost.is_none() || key.is_some()))
            {
                let (price, run) = (self.ops[op].cost, self.ops[op].run);
                if cost.is_some() && run.map(|run| run.before) != key {
                    continue;
                }
                let mut result = state.clone();
                self.actions.apply(op, &state, &mut result);
                let cost = cost.or((price > 0 || self.region.is_none()).then_some(price));
                let is_last = cost.is_some() && run.is_none();
                if result == state
                    || !(is_last || seen.insert((result.clone(), run.map(|run| run.after), cost.is_some())))
                {
                    continue;
                }
                visits.push(Visit { state: result.clone(), parent: Some((at, op)), cost });
                let Some(cost) = cost else { continue };
                self.canonicalise(&mut result);
                if *result == *target && best.is_none_or(|(least, _)| cost < least) {
                    best = Some((cost, visits.len() - 1));
                    if self.facts.unit_cost {
                        return Some(visits.len() - 1);
                    }
                }
            }
            at += 1;
        }
        best.map(|(_, visit)| visit)
    }
}
