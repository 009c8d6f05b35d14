//! Looks for a potential function, such as the sum of the tiles in 2048: a weight that moves keep and chance raises.
//! States of one weight then form a layer that play never returns to.

use super::chance_suffix::ChanceSuffix;
use super::table::Effect;
use super::{Cells, Slot, Tabulated};
use crate::model::VarId;
use std::collections::BTreeSet;

/// The weights come from the entries with at most this many slots that are not blank.
const MOST_FILLED: usize = 3;

/// How many of those entries to look at for each form.
const MOST_ENTRIES: usize = 1 << 14;

/// What each code of one var weighs. It fits the entries that it was derived from, and its user tests it on every move.
#[derive(Clone, Debug)]
pub struct Weights {
    pub of_code: [u64; 256],
    /// The var's slots.
    pub slots: std::ops::Range<usize>,
    /// The same entries, where they change the codes or score.
    pub changes: BTreeSet<Change>,
}

/// The codes of a var before and after a table's entry, sorted, and whether it scores.
pub type Change = (Vec<u8>, Vec<u8>, bool);

impl Weights {
    #[inline]
    pub fn of(&self, cells: &Cells) -> u64 {
        cells.0[self.slots.clone()].iter().map(|&code| self.of_code[usize::from(code)]).sum()
    }
}

impl Tabulated {
    /// The codes that a spawn may replace weigh 0, and the others start at 1. Then, wherever an entry would lose weight,
    /// the code that it makes takes up the loss.
    pub fn weights(&self) -> Result<Weights, &'static str> {
        let (var, blanks) = self.blanks()?;
        let first = self.slots.iter().position(|slot| slot.var == var).unwrap_or(0);
        let slots = first..first + self.slots.iter().filter(|slot| slot.var == var).count();
        let mut of_code = std::array::from_fn(|code| u64::from(!blanks.contains(&(code as u8))));
        let changes = self.changes(var, *blanks.first().ok_or("chance has nowhere to act")?);
        let weigh =
            |of_code: &[u64; 256], codes: &[u8]| codes.iter().map(|&code| of_code[usize::from(code)]).sum::<u64>();
        for _ in 0..=self.slots[first].values.len() {
            let before = of_code;
            for (old, new, _) in &changes {
                if let Some(&made) = new.iter().filter(|code| !old.contains(code) && !blanks.contains(code)).max() {
                    let loss = weigh(&of_code, old).saturating_sub(weigh(&of_code, new));
                    of_code[usize::from(made)] = (of_code[usize::from(made)] + loss).min(1 << 56);
                }
            }
            if of_code == before {
                break;
            }
        }
        let kept = changes.iter().all(|(old, new, _)| weigh(&of_code, old) == weigh(&of_code, new));
        if kept {
            Ok(Weights { of_code, slots, changes })
        } else {
            Err("no weight of the values is kept by every move")
        }
    }

    /// The var that chance writes, and the codes that it writes over.
    fn blanks(&self) -> Result<(VarId, BTreeSet<u8>), &'static str> {
        let (mut vars, mut blanks, mut spawned) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for chance_suffix in &self.chance_suffixes {
            let ChanceSuffix::Spawn(spawn) = chance_suffix else { return Err("chance does more than fill one cell") };
            spawned.extend(spawn.codes.iter().map(|code| code.0));
            for (slot, passing) in self.slots.iter().zip(&spawn.sites.passing).filter(|(_, all)| all.contains(&true)) {
                vars.insert(slot.var);
                blanks.extend((0..=u8::MAX).zip(passing).filter(|(_, passes)| **passes).map(|(code, _)| code));
            }
        }
        match vars.first() {
            Some(&var) if vars.len() == 1 && blanks.is_disjoint(&spawned) => Ok((var, blanks)),
            _ => Err("chance does not always add to one layer"),
        }
    }

    /// What the sparse entries of each table do to a var.
    fn changes(&self, var: VarId, blank: u8) -> BTreeSet<Change> {
        let (mut changes, mut done) = (BTreeSet::new(), Vec::new());
        for group in self.moves.iter().flat_map(|made| &made.groups) {
            if done.contains(&&group.form) {
                continue;
            }
            done.push(&group.form);
            let ours = |slot: &Slot| slot.var == var;
            let mut empty = Cells::ZERO;
            group.slots.iter().filter(|&&slot| ours(&self.slots[slot])).for_each(|&slot| empty.0[slot] = blank);
            // Fewer filled slots come first. Each entry comes with the first of its slots that may yet be filled.
            let mut entries = vec![(empty, 0, 0)];
            let mut next = 0;
            while let Some(&(cells, from, filled)) = entries.get(next).filter(|_| next < MOST_ENTRIES) {
                next += 1;
                for (i, &slot) in group.slots.iter().enumerate().skip(from).filter(|_| filled < MOST_FILLED) {
                    for code in (0..self.slots[slot].values.len() as u8).filter(|&code| code != empty.0[slot]) {
                        let mut more = cells;
                        more.0[slot] = code;
                        entries.extend((entries.len() < MOST_ENTRIES).then_some((more, i + 1, filled + 1)));
                    }
                }
                if let Effect::Gives(new, score) = group.effect(&self.model, &self.slots, &cells) {
                    let pairs = group.slots.iter().zip(new).filter(|(slot, _)| ours(&self.slots[**slot]));
                    let (mut old, mut new): (Vec<u8>, Vec<u8>) =
                        pairs.map(|(&slot, code)| (cells.0[slot], code)).unzip();
                    tiny_sort::stable::sort(&mut old);
                    tiny_sort::stable::sort(&mut new);
                    changes.extend((old != new || score > 0).then_some((old, new, score > 0)));
                }
            }
        }
        changes
    }
}
