//! Runs the ground rules of a [`Task`] on packed states.

mod actions;
mod canonical;
mod codec;
mod coordinates;
mod expander;
mod goal;
mod index;
mod layout;
mod lines;
mod listing;
mod naming;
mod ops;
mod proposals;
mod ranking;
mod region;
mod runs;
mod short_runs;
mod symmetry;

pub use codec::{Grounded, Grounding};
pub use coordinates::Coordinates;

use crate::machine::images::{Images, MAX_WORDS};
use crate::passes::{Pass, Passes, Verdict};
use crate::search::{Expander, Facts, Space};
use crate::task::{Formula, IRREVERSIBLE, REVERSIBLE, Task, Test, VariableId, tested};
use actions::Actions;
use canonical::Canonicaliser;
use goal::Check;
use index::{Index, Pivot};
use layout::Layout;
use ops::Op;
use ranking::Ranking;
use region::Region;
use runs::Runs;
use short_runs::ShortRuns;
use symmetry::Kept;

/// A task as a [`Space`]. A `once per` run is one edge.
pub struct RuleMachine {
    layout: Layout,
    /// Faults first, and the rest by the key that begins their run.
    ops: Vec<Op>,
    /// How many ops are faults.
    faults: usize,
    index: Index,
    pivot: Option<Pivot>,
    actions: Actions,
    runs: Option<Runs>,
    short_runs: Option<ShortRuns>,
    formula: Formula,
    goal: Check,
    /// The real start, not its least image.
    start: Vec<u64>,
    region: Option<Region>,
    images: Option<Canonicaliser>,
    /// Takes the place of `images` for states of several words.
    wide_images: Option<Images>,
    /// Whether the images of a reachable state are reachable, at the same cost.
    keeps_start: bool,
    ranking: Option<Ranking>,
    facts: Facts,
    verdicts: Vec<Verdict>,
}

/// With more blocks than this, it pays to look only at those for the value of one field.
const FEW_BLOCKS: usize = 2;

impl RuleMachine {
    /// A machine for finding a goal, in which one state may stand for all that free moves lead to and from.
    pub fn new(task: &Task, passes: Passes) -> RuleMachine {
        let mut machine = RuleMachine::plain(task);
        machine.merge_regions(passes);
        machine
    }

    /// A machine whose states are exactly the task's.
    pub fn plain(task: &Task) -> RuleMachine {
        let layout = Layout::new(task);
        let mut ops = ops::ops(task, &layout);
        let (faults, has_runs) = (ops.iter().filter(|op| op.is_fault()).count(), ops.iter().any(|op| op.run.is_some()));
        let may_pivot = ops.len() > 64 * FEW_BLOCKS && faults == 0 && !has_runs;
        let pivot = may_pivot.then(|| Pivot::field(&layout, &conjunctions(&ops))).flatten();
        let place =
            |op: &Op| (pivot.and_then(|field| tested(&op.tests, field)), op.effects.first().map(|(field, _)| *field));
        ops.sort_by_cached_key(|op| (!op.is_fault(), op.run.map(|run| run.before), place(op)));
        let (tests, actions, formula) = (conjunctions(&ops), Actions::new(&layout, &ops), ops::goal(task, &layout));
        let runs = has_runs.then(|| Runs::new(&ops, &actions, layout.words));
        let facts = Facts {
            unit_cost: ops.iter().all(|op| op.cost == 1),
            bits: (layout.words == 1).then_some(layout.top_bits),
            ..Facts::default()
        };
        let short_runs = runs.as_ref().and_then(|runs| ShortRuns::new(&layout, &ops, &actions, runs));
        let goes_by_block = pivot.is_some() || (has_runs && short_runs.is_none());
        RuleMachine {
            index: if goes_by_block { Index::new(&layout, &tests) } else { Index::wide(&layout, &tests) },
            pivot: pivot.map(|field| Pivot::new(&layout, field, &tests)),
            short_runs,
            runs,
            goal: Check::new(&layout, &formula),
            start: layout.pack(&task.start),
            region: None,
            images: None,
            wide_images: None,
            keeps_start: true,
            ranking: None,
            verdicts: Vec::new(),
            layout,
            ops,
            faults,
            actions,
            formula,
            facts,
        }
    }

    fn merge_regions(&mut self, passes: Passes) {
        let region = passes.run(Pass::Closure, || Region::new(&self.layout, &self.ops, &self.formula));
        self.verdicts
            .push(Verdict::of(Pass::Closure, &region, |_| "one state stands for each region of free moves".into()));
        self.region = region.ok();
        if self.region.is_some() {
            self.facts.unit_cost = self.ops.iter().all(|op| op.cost <= 1);
        }
    }

    /// Merges states with their images under the symmetries of the rules and the goal.
    pub fn merge_images_for_goal(&mut self, of: &Grounding, passes: Passes) {
        self.merge_images(of, passes, Kept::Goal(&self.formula.clone()));
    }

    /// Merges states with their images under the symmetries of the rules and the start. Goal tests then mean nothing.
    pub fn merge_images_for_count(&mut self, of: &Grounding, passes: Passes) {
        self.merge_images(of, passes, Kept::Start(&self.start.clone()));
    }

    fn merge_images(&mut self, of: &Grounding, passes: Passes, kept: Kept) {
        let (layout, ops) = (&self.layout, &self.ops);
        if (2..=MAX_WORDS).contains(&layout.words) && self.region.is_none() && passes.allows(Pass::Symmetry) {
            return self.merge_wide_images(of, passes, kept);
        }
        let images = passes.run(Pass::Symmetry, || {
            if layout.words > 1 || self.region.is_some() {
                return Err("it needs states of a few words, with no regions of free moves");
            }
            let group = symmetry::group(layout, ops, kept, proposals::proposals(of, layout));
            self.keeps_start = group.iter().all(|it| it.keeps(layout, Kept::Start(&self.start)));
            (group.len() > 1).then(|| Canonicaliser::new(layout, &group, ops, &self.actions)).ok_or(match kept {
                Kept::Goal(_) => "no turn, mirror or swap keeps the rules and the goal",
                Kept::Start(_) => "no turn, mirror or swap keeps the rules and the start",
            })
        });
        self.verdicts
            .push(Verdict::of(Pass::Symmetry, &images, |it| format!("a state stands for up to {} images", it.order())));
        self.images = images.ok();
    }

    /// Images of a wide state take longer, so only those are used that keep the start too, and so are sure to be met.
    fn merge_wide_images(&mut self, of: &Grounding, passes: Passes, kept: Kept) {
        let (layout, start) = (&self.layout, Kept::Start(&self.start));
        let images = passes.run(Pass::Mirrors, || {
            let proposals = proposals::proposals(of, layout).filter(|it| it.keeps(layout, start));
            let mut images = Images::default();
            symmetry::group(layout, &self.ops, kept, proposals)[1..]
                .iter()
                .for_each(|it| images.add(layout.words, it.carried(layout)));
            (images.order() > 1)
                .then_some(images)
                .ok_or("no turn, mirror or swap keeps the rules, the start and any goal")
        });
        let describe = |it: &Images| format!("a state stands for up to {} images", it.order());
        self.verdicts.extend([Pass::Symmetry, Pass::Mirrors].map(|pass| Verdict::of(pass, &images, describe)));
        self.wide_images = images.ok();
    }

    /// Looks for layers, reversibility and ranks, which let a large search store less. Merge any images first.
    pub fn prove_facts(&mut self, task: &Task, passes: Passes) {
        let is_whole = self.keeps_start && self.region.is_none();
        let whole = || is_whole.then_some(()).ok_or("its states stand for others that may not be reachable");
        let layers = passes.run(Pass::Layers, || {
            self.facts.layered = is_whole && self.facts.unit_cost && ranking::is_layered(&self.layout, &self.ops);
            self.facts.reversible = !self.facts.layered && self.region.is_none() && task.is_reversible();
            match (self.facts.layered, self.facts.reversible) {
                (true, _) => Ok("every move changes a count by the same amount, so no state is met twice"),
                (_, true) => Ok(REVERSIBLE),
                _ => Err(IRREVERSIBLE),
            }
        });
        self.verdicts.push(Verdict::of(Pass::Layers, &layers, |it| it.to_string()));
        let ranking = passes.run(Pass::Rank, || {
            whole()?;
            Ranking::new(&self.layout, &self.ops, &self.actions, &self.start, self.facts.layered)
        });
        self.verdicts.push(Verdict::of(Pass::Rank, &ranking, |it| format!("{} ranks", it.count())));
        self.ranking = ranking.ok();
        self.facts.ranks = self.ranking.as_ref().map(Ranking::count);
    }

    /// What became of each pass so far.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// About how many table lookups it takes to expand a state.
    pub fn lookups(&self) -> usize {
        match self.pivot {
            Some(_) => 2 * self.index.lookups() / self.index.blocks(),
            None => self.index.lookups(),
        }
    }

    /// The state that stands for these values of the task's variables.
    pub fn pack(&self, values: &[u8]) -> Vec<u64> {
        let mut state = self.layout.pack(values);
        self.canonicalise(&mut state);
        state
    }

    /// The values of the task's variables in a state.
    pub fn unpack(&self, state: &[u64], values: &mut [u8]) {
        values.iter_mut().zip(0..).for_each(|(value, at)| *value = self.layout.value(state, VariableId(at)));
    }

    fn canonicalise(&self, state: &mut [u64]) {
        if let Some(region) = &self.region {
            region.settle(&self.layout, state);
        }
        if let Some(images) = &self.images {
            images.to_least(state);
        }
        self.wide_images.iter().for_each(|images| images.to_least(state, |_| {}));
    }
}

fn conjunctions(ops: &[Op]) -> Vec<&[Test]> {
    ops.iter().map(|op| &op.tests[..]).collect()
}

impl Space for RuleMachine {
    fn words(&self) -> usize {
        self.layout.words
    }

    fn start(&self) -> Vec<u64> {
        let mut start = self.start.clone();
        self.canonicalise(&mut start);
        start
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(expander::RuleExpander::new(self))
    }

    fn facts(&self) -> Facts {
        self.facts.clone()
    }
}
