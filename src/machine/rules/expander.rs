//! Lists successors for one thread, in passes over a batch that leave few branches to mispredict.

use super::RuleMachine;
use super::actions::Form;
use super::lines::Lines;
use super::runs::{Flood, Runs};
use super::short_runs::Trail;
use crate::machine::cpu::bits;
use crate::machine::cpu::vectorised;
use crate::machine::images::Images;
use crate::search::{Expander, Fault, Successors};

/// States are taken this many at a time, so that the scratch memory stays in the first-level cache.
const CHUNK: usize = 128;

/// Scratch memory for a [`RuleMachine`].
pub struct RuleExpander<'a> {
    machine: &'a RuleMachine,
    /// For each group of the index and each state, the ops that are enabled.
    enabled: Lines,
    /// Each enabled op, with its state's position in the high half. Entries past the last end are stale.
    picks: Vec<u64>,
    /// Where each state's picks end.
    ends: Vec<u32>,
    flood: Flood,
    trail: Trail,
    moved: Vec<u64>,
    images: Lines,
}

impl<'a> RuleExpander<'a> {
    pub fn new(machine: &'a RuleMachine) -> Self {
        let (enabled, picks, ends, flood, trail, moved, images) = Default::default();
        RuleExpander { machine, enabled, picks, ends, flood, trail, moved, images }
    }

    /// `words` is the machine's, and is passed so that it can be a constant.
    #[inline(always)]
    fn expand_all(&mut self, batch: &[u64], words: usize, out: &mut Successors) -> Result<(), Fault> {
        if let Some(region) = &self.machine.region {
            region.expand(self.machine, batch, words, &mut self.moved, out);
            return Ok(());
        }
        for (at, chunk) in batch.chunks(CHUNK * words).enumerate() {
            self.expand_chunk(chunk, words, out).map_err(|state| Fault { index: at * CHUNK + state })?;
        }
        Ok(())
    }

    #[inline(always)]
    fn expand_chunk(&mut self, chunk: &[u64], words: usize, out: &mut Successors) -> Result<(), usize> {
        let (machine, begin) = (self.machine, out.states.len());
        let count = if machine.pivot.is_some() { self.pick_by_pivot(chunk, words) } else { self.pick(chunk, words) };
        let images = machine.images.as_ref().filter(|_| machine.actions.form == Form::Flips);
        if words == 1
            && let Some(short) = &machine.short_runs
            && short.follow(chunk, &self.picks[..count], &mut self.trail)
        {
            self.take_trail(chunk, out);
            return Ok(());
        }
        if let Some(runs) = &machine.runs {
            self.follow_runs(runs, chunk, words, out)?;
        } else {
            let picks = &self.picks[..count];
            if let Some(state) = machine.faulting(picks) {
                return Err(state);
            }
            out.ends.extend(self.ends.iter().map(|end| end + (begin / words) as u32));
            machine.add_costs(picks.iter().map(|&pick| pick as u32), out);
            if let Some(images) = images {
                images.least_flipped::<false>(chunk, picks, &mut self.images, &mut out.states);
                return Ok(());
            }
            apply(machine, chunk, words, picks, &mut out.states);
        }
        if let Some(images) = &machine.images {
            images.to_least(&mut out.states[begin..]);
        } else if let Some(images) = &machine.wide_images {
            out.states[begin..].chunks_exact_mut(words).for_each(|state| images.to_least(state, |_| {}));
        }
        Ok(())
    }

    /// Appends the successors that are in the trail.
    #[inline(always)]
    fn take_trail(&mut self, chunk: &[u64], out: &mut Successors) {
        let (machine, begin, (mut states, picks)) = (self.machine, out.states.len() as u32, self.trail.entries());
        if !machine.facts.unit_cost {
            self.moved.clear();
            self.moved.extend(picks.iter().map(|&pick| machine.ops[usize::from(pick as u16)].cost));
            self.trail.regroup(&self.moved, &mut out.costs);
        }
        if let Some(images) = &machine.images {
            self.moved.clear();
            vectorised(
                #[inline(always)]
                || images.least_flipped::<true>(chunk, picks, &mut self.images, &mut self.moved),
            );
            states = &self.moved;
        }
        self.trail.regroup(states, &mut out.states);
        out.ends.extend(self.trail.ends().map(|end| begin + end));
    }

    /// Appends every state that a pick and the rest of its run lead to.
    #[inline(always)]
    fn follow_runs(&mut self, runs: &Runs, chunk: &[u64], words: usize, out: &mut Successors) -> Result<(), usize> {
        let (machine, mut first) = (self.machine, 0);
        for (at, (state, &end)) in chunk.chunks_exact(words).zip(&self.ends).enumerate() {
            let picks = &self.picks[std::mem::replace(&mut first, end as usize)..end as usize];
            if machine.faulting(picks).is_some() || !self.flood.run(machine, runs, state, picks, &mut out.states) {
                return Err(at);
            }
            machine.add_costs(self.flood.ops.iter().copied(), out);
            out.ends.push((out.states.len() / words) as u32);
        }
        Ok(())
    }

    /// Lists the enabled ops of each state, and says how many there are.
    #[inline(always)]
    fn pick(&mut self, chunk: &[u64], words: usize) -> usize {
        match self.machine.index.lanes() {
            1 => self.pick_in::<1>(chunk, words, self.machine.index.blocks(), 1),
            2 => self.pick_in::<2>(chunk, words, 1, 2),
            _ => self.pick_in::<4>(chunk, words, 1, self.machine.index.blocks()),
        }
    }

    /// The index has `groups` of blocks that are looked up together, in the first `blocks` of `L` lanes.
    #[inline(always)]
    fn pick_in<const L: usize>(&mut self, chunk: &[u64], words: usize, groups: usize, blocks: usize) -> usize {
        let (index, states) = (&self.machine.index, chunk.len() / words);
        let enabled = self.enabled.at_least(groups * states * L).as_chunks_mut::<L>().0;
        for (group, enabled) in enabled.chunks_exact_mut(states).enumerate() {
            index.holding_each(group, chunk, words, enabled);
        }
        let total: u32 = enabled.as_flattened().iter().map(|ops| ops.count_ones()).sum();
        self.picks.resize(self.picks.len().max(total as usize + 4), 0);
        self.ends.resize(states, 0);
        let (picks, mut count) = (&mut self.picks[..], 0);
        for (state, end) in self.ends.iter_mut().enumerate() {
            for group in 0..groups {
                for (lane, mut ops) in enabled[group * states + state].into_iter().enumerate().take(blocks) {
                    let base = (state as u64) << 32 | (64 * (group + lane) as u64);
                    let (mut at, next) = (count, count + ops.count_ones() as usize);
                    // Writing four whether or not there are four is cheaper than a branch for each.
                    loop {
                        for pick in &mut picks[at..at + 4] {
                            *pick = base + u64::from(ops.trailing_zeros());
                            ops &= ops.wrapping_sub(1);
                        }
                        at += 4;
                        if ops == 0 {
                            break;
                        }
                    }
                    count = next;
                }
            }
            *end = count as u32;
        }
        count
    }

    #[inline(always)]
    fn pick_by_pivot(&mut self, chunk: &[u64], words: usize) -> usize {
        let RuleMachine { index, layout, pivot: Some(pivot), .. } = self.machine else { return 0 };
        self.picks.clear();
        self.ends.clear();
        for (at, state) in chunk.chunks_exact(words).enumerate() {
            for block in pivot.blocks[usize::from(layout.field(pivot.field).get(state))].clone() {
                let base = (at as u64) << 32 | (64 * block as u64);
                bits(index.holding(block, state)).for_each(|bit| self.picks.push(base + bit as u64));
            }
            self.ends.push(self.picks.len() as u32);
        }
        self.picks.len()
    }
}

impl RuleMachine {
    #[inline(always)]
    fn add_costs(&self, ops: impl Iterator<Item = u32>, out: &mut Successors) {
        if !self.facts.unit_cost {
            out.costs.extend(ops.map(|op| self.ops[op as usize].cost));
        }
    }

    /// The first state that has a fault among its picks.
    #[inline(always)]
    fn faulting(&self, picks: &[u64]) -> Option<usize> {
        if self.faults == 0 {
            return None;
        }
        picks.iter().find(|&&pick| (pick as u32 as usize) < self.faults).map(|pick| (pick >> 32) as usize)
    }
}

#[inline(always)]
fn apply(machine: &RuleMachine, chunk: &[u64], words: usize, picks: &[u64], out: &mut Vec<u64>) {
    let (actions, begin) = (&machine.actions, out.len());
    out.resize(begin + picks.len() * words, 0);
    let results = picks
        .iter()
        .map(|&pick| (pick as u32 as usize, (pick >> 32) as usize))
        .zip(out[begin..].chunks_exact_mut(words));
    match (words, actions.form) {
        (1, Form::Flips) => {
            for ((op, state), result) in results {
                result[0] = actions.on_word(Form::Flips, op, chunk[state]);
            }
        }
        (1, Form::OneCarry) => {
            for ((op, state), result) in results {
                result[0] = actions.on_word(Form::OneCarry, op, chunk[state]);
            }
        }
        _ => {
            for ((op, state), result) in results {
                actions.apply(op, &chunk[state * words..][..words], result);
            }
        }
    }
}

impl Expander for RuleExpander<'_> {
    fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
        match self.machine.layout.words {
            1 => vectorised(
                #[inline(always)]
                || self.expand_all(batch, 1, out),
            ),
            words => vectorised(
                #[inline(always)]
                || self.expand_all(batch, words, out),
            ),
        }
    }

    fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
        Ok(match self.machine.layout.words {
            1 => self.machine.goal.find(batch, 1),
            words => self.machine.goal.find(batch, words),
        })
    }

    fn rank(&mut self, batch: &[u64], out: &mut Vec<u64>) {
        self.machine.ranking.as_ref().expect("ranks are promised only with a ranking").rank(batch, out);
    }

    fn positions(&mut self, batch: &[u64]) -> Option<u64> {
        let RuleMachine { images, wide_images, layout, .. } = self.machine;
        let wide = |images: &Images| batch.chunks_exact(layout.words).map(|state| images.count(state, |_| {})).sum();
        images.as_ref().map(|images| images.positions(batch)).or_else(|| wide_images.as_ref().map(wide))
    }
}
