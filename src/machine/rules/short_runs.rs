//! Follows short `once per` runs on one-word states with no branch for each move, where rules test fixed bits.
//!
//! It does not look for repeats, so a run that can go round a ring soon overflows and is left to a proper flood.

use super::actions::{Actions, Form};
use super::index::bits;
use super::layout::Layout;
use super::ops::Op;
use super::runs::Runs;
use crate::task::single;

/// The most ops that may follow one, and the most successors of one state.
const MAX_FOLLOWERS: usize = 8;
const MAX_SUCCESSORS: usize = 48;

/// First moves are copied this many at a time, however many there are. Picks must have as many to spare.
pub const STRIDE: usize = 16;

/// For each op, the same number of candidates to continue its run.
pub struct ShortRuns {
    width: usize,
    followers: Vec<Follower>,
}

#[derive(Clone, Copy)]
struct Follower {
    mask: u64,
    value: u64,
    op: u64,
}

/// Successors and the ops that led to them, for a batch. Entries from `len` on are stale.
#[derive(Default)]
pub struct Trail {
    states: Vec<u64>,
    /// An op, and in the high half what it followed: a state of the batch, or an entry numbered on from those.
    picks: Vec<u64>,
    len: usize,
    parents: usize,
}

impl ShortRuns {
    pub fn new(layout: &Layout, ops: &[Op], actions: &Actions, runs: &Runs) -> Option<ShortRuns> {
        if layout.words > 1 || actions.form != Form::Flips || ops.iter().any(|op| op.rule.is_none()) {
            return None;
        }
        let follower = |(op, at): (&Op, u64)| {
            op.tests.iter().try_fold(Follower { mask: 0, value: 0, op: at }, |it, test| {
                let field = layout.field(test.variable);
                Some(Follower {
                    mask: it.mask | field.mask(),
                    value: it.value | field.placed(single(test.values)?),
                    ..it
                })
            })
        };
        let all: Vec<Follower> = ops.iter().zip(0..).map(follower).collect::<Option<_>>()?;
        let after = |op: usize| {
            runs.follow(op).iter().flat_map(|&(block, mask)| bits(mask).map(move |it| 64 * block as usize + it))
        };
        let width = (0..ops.len()).map(|op| after(op).count()).max().filter(|&width| width <= MAX_FOLLOWERS)?;
        let mut followers = vec![Follower { mask: 0, value: 1, op: 0 }; width * ops.len()];
        for op in 0..ops.len() {
            followers[op * width..].iter_mut().zip(after(op)).for_each(|(place, next)| *place = all[next]);
        }
        Some(ShortRuns { width, followers })
    }

    /// Adds a state's successors to the trail, unless there are too many. Its first moves are the first `count` picks.
    #[inline(always)]
    pub fn follow(&self, flips: &[u64], state: u64, picks: &[u64], count: usize, trail: &mut Trail) -> bool {
        match self.width {
            1 => self.follow_in(1, flips, state, picks, count, trail),
            3 => self.follow_in(3, flips, state, picks, count, trail),
            width => self.follow_in(width, flips, state, picks, count, trail),
        }
    }

    #[inline(always)]
    fn follow_in(
        &self,
        width: usize,
        flips: &[u64],
        state: u64,
        picks: &[u64],
        count: usize,
        trail: &mut Trail,
    ) -> bool {
        const ROOM: usize = 64;
        const { assert!(MAX_SUCCESSORS + MAX_FOLLOWERS <= ROOM && MAX_SUCCESSORS + STRIDE <= ROOM) };
        if count > MAX_SUCCESSORS {
            return false;
        }
        if trail.states.len() < trail.len + ROOM {
            trail.states.resize(2 * trail.len + 8 * ROOM, 0);
            trail.picks.resize(2 * trail.len + 8 * ROOM, 0);
        }
        // An entry holds the state before its op until its turn comes.
        let (states, ops) = (&mut trail.states[trail.len..][..ROOM], &mut trail.picks[trail.len..][..ROOM]);
        let mut copied = 0;
        while copied < count.max(1) {
            states[copied..][..STRIDE].fill(state);
            ops[copied..][..STRIDE].copy_from_slice(&picks[copied..][..STRIDE]);
            copied += STRIDE;
        }
        let (mut done, mut len) = (0, count);
        while done < len {
            if len > MAX_SUCCESSORS {
                return false;
            }
            let op = ops[done] as u32 as usize;
            let result = states[done] ^ flips[op];
            states[done] = result;
            let source = ((trail.parents + trail.len + done) as u64) << 32;
            for follower in &self.followers[op * width..][..width] {
                (states[len % ROOM], ops[len % ROOM]) = (result, follower.op | source);
                len += usize::from(result & follower.mask == follower.value);
            }
            done += 1;
        }
        trail.len += len;
        true
    }
}

impl Trail {
    /// Empties the trail, for the successors of this many states.
    pub fn begin(&mut self, states: usize) {
        (self.len, self.parents) = (0, states);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The successors, and the pick that led to each.
    pub fn entries(&self) -> (&[u64], &[u64]) {
        (&self.states[..self.len], &self.picks[..self.len])
    }
}
