//! The outermost code of each entry: the moves, and what is done at the end of a way.

use super::bits::Spot;
use super::loops::Size;
use super::val::{Val, members_of};
use super::{Lower, ROOM, RuntimeCall};
use crate::compile::Entry;
use crate::ir::{Area, Cond, Scope, Target, Word, header};
use crate::model::{Cost, MoveId, Sort};

/// A move whose arguments are known.
#[derive(Clone)]
pub struct Making<'m> {
    id: MoveId,
    args: Vec<Val>,
    cost: &'m Cost,
    /// A word that is set once a way has been emitted.
    emitted: u32,
    /// Where the record of the move's only way waits for its cost.
    held: Option<Area>,
}

impl<'m> Lower<'m> {
    pub fn entry(&mut self) {
        let (model, memory) = (self.model, &self.layout.memory);
        self.b.copy(memory.origin, memory.packed.at);
        if let Entry::Run(..) = self.entry {
            self.b.copy(memory.before, memory.after.at);
        }
        self.unpack();
        if let Entry::Moves(_) = self.entry {
            self.b.keep(Area { at: memory.packed.at, len: memory.score.end() - memory.packed.at });
            self.b.keep(memory.births);
        }
        let (metric, only) = match self.entry {
            Entry::Goal => {
                let holds =
                    model.goal.as_ref().map(|goal| self.passes(|this, no| this.branch_on_routine(goal, false, no)));
                return self.b.put(header::RESULT, holds.unwrap_or(false.into()));
            }
            Entry::Estimate => {
                let estimate =
                    model.estimate.as_ref().map(|estimate| self.inline_def(estimate, [], &Sort::Int, Target::ERROR));
                let estimate = self.b.real(estimate.map_or(0.into(), |val| val.word()), Target::ERROR);
                let bound = self.b.max(estimate, 0);
                return self.b.put(header::RESULT, bound);
            }
            Entry::Moves(metric) => (metric, None),
            Entry::Successors(metric) => (Some(metric), None),
            Entry::Run(metric, id) => (Some(metric), Some(id)),
        };
        let mut scope = self.b.open();
        let moves: Vec<MoveId> =
            (0..model.moves.len() as u32).map(MoveId).filter(|&id| only.is_none_or(|only| only == id)).collect();
        self.room = ROOM / moves.len().max(1) as u64;
        for id in moves {
            let cost = metric.map_or(&Cost::Fixed(1), |metric| &model.metrics[metric.index()].costs[id.index()]);
            let effects =
                self.analysis.routines([&model.moves[id.index()]].into_iter().chain(&model.after).chain(&model.lose));
            let size = Size::from(&effects).plus(16 + 4 * self.layout.words() as u64);
            let branches = effects.branches();
            self.each_combination(id, cost, size, &mut |this, args| {
                this.make(&mut scope, id, args, cost, size, branches)
            });
        }
        self.b.close(scope);
    }

    /// Makes a move in every way.
    fn make(&mut self, scope: &mut Scope, id: MoveId, args: &[Val], cost: &'m Cost, size: Size, branches: bool) {
        let (model, emitted) = (self.model, self.b.allocate(1).at);
        let held = match (self.entry, cost) {
            (Entry::Successors(metric), Cost::Computed(_)) if !branches => {
                Some(self.b.allocate(self.program.record_len(metric) as u32))
            }
            _ => None,
        };
        let (routine, making) = (&model.moves[id.index()], Making { id, args: args.to_vec(), cost, emitted, held });
        self.making = model.has_chance.then(|| making.clone());
        self.b.put(emitted, 0);
        self.undone(scope, |this| {
            this.ways_through(routine, this.frame_for(routine, args.to_vec()), size, &|this| match &model.after {
                Some(after) => this.ways_through(after, this.frame_for(after, []), size, &|this| this.finish(&making)),
                None => this.finish(&making),
            });
        });
        // A cost is worked out in the state before the move, but it may be in error only if the move is legal.
        let Cost::Computed(cost) = cost else { return };
        let (owed, record_len) = match self.entry {
            Entry::Successors(metric) => (self.b.fetch(emitted, Word::FLAG), self.program.record_len(metric)),
            _ => (self.b.runtime_call(RuntimeCall::Unpriced, 0, 0, Word::FLAG), 0),
        };
        self.when(owed, |this| {
            let cost = this.inline_def(cost, args.to_vec(), &Sort::Int, Target::ERROR).word();
            this.b.branch(Cond::Lt, cost, 0, Target::ERROR);
            let Some(record) = held else {
                this.b.runtime_call(RuntimeCall::Price, cost, record_len, Word::FLAG);
                return;
            };
            this.b.store(record, this.layout.words(), cost);
            this.b.output(record, true.into());
        });
    }

    /// Ends a way.
    fn finish(&mut self, making: &Making<'m>) {
        let memory = &self.layout.memory;
        let (Entry::Successors(metric) | Entry::Run(metric, _)) = self.entry else {
            return self.list_outcome(making, false);
        };
        self.model.lose.iter().for_each(|lose| self.branch_on_routine(lose, true, self.fail));
        let changed = self.has_changed();
        if !matches!(making.cost, Cost::Fixed(_)) || self.layout.words() > 4 {
            self.b.branch_on(changed, false, self.fail);
        }
        self.b.put(making.emitted, 1);
        if let Some(record) = making.held {
            return self.b.copy(Area { at: record.at, ..memory.packed }, memory.packed.at);
        }
        self.put_cost_and_run(making);
        self.b.output(Area { at: memory.packed.at, len: self.program.record_len(metric) as u32 }, changed);
    }

    /// Lists the end of a way. Unless it `is_lost` already, `lose` is tested.
    pub fn list_outcome(&mut self, making: &Making<'m>, is_lost: bool) {
        let memory = &self.layout.memory;
        self.put_cost_and_run(making);
        self.put_key(memory.before, making, false);
        let mut at = memory.args.at;
        for (format, arg) in self.layout.params[making.id.index()].iter().zip(&making.args) {
            let bits = self.encode(format, (arg, &format.sort));
            self.read_words(&bits, format.width).into_iter().zip(at..).for_each(|(word, at)| self.b.put(at, word));
            at += format.words();
        }
        (at..memory.args.end()).for_each(|at| self.b.put(at, 0));
        let lose = self.model.lose.as_ref().filter(|_| !is_lost);
        let lost = lose.map(|lose| self.passes(|this, no| this.branch_on_routine(lose, false, no)));
        self.pack_touched(None);
        self.b.runtime_call(RuntimeCall::Outcome, Word::from(making.id.0), lost.unwrap_or(is_lost.into()), Word::FLAG);
    }

    fn put_cost_and_run(&mut self, making: &Making) {
        let cost = match *making.cost {
            Cost::Fixed(cost) => Word::from(cost as i64),
            Cost::OncePer(_) => 1.into(),
            Cost::Computed(_) => Word::NONE,
        };
        self.b.put(self.layout.memory.cost, cost);
        self.put_key(self.layout.memory.after, making, true);
    }

    /// Writes the move's run, with its pieces named by their slots in the state before it or `after` it.
    fn put_key(&mut self, to: Area, making: &Making, after: bool) {
        self.skippable(|this, done| {
            if let Cost::OncePer(keyed) = making.cost {
                this.skippable(|this, ended| {
                    let key = this.zeroed(to.len * 64);
                    this.b.store(key, 0, making.id.0 + 1);
                    let mut at = 64;
                    for &i in keyed {
                        let (format, arg) = (&this.layout.params[making.id.index()][i], making.args[i].clone());
                        let arg = if after { this.renamed(arg, &format.sort, ended) } else { arg };
                        let bits = this.encode(format, (&arg, &format.sort));
                        this.copy_bits(&Spot::shared(key, at), &bits, format.width);
                        at += format.width;
                    }
                    let words = this.read_words(&Spot::own(key, 0), to.len * 64);
                    words.into_iter().zip(to.at..).for_each(|(word, at)| this.b.put(at, word));
                    this.b.jump(done);
                });
            }
            (to.at..to.end()).for_each(|at| this.b.put(at, 0));
        });
    }

    /// A value with each piece as the slot that it will be unpacked to. It jumps if one has been removed.
    fn renamed(&mut self, val: Val, sort: &Sort, removed: Target) -> Val {
        if sort.pieces().is_none() {
            return val;
        }
        self.val_or(Val::NONE, sort, |this, none| match this.present(val, none) {
            Val::Word(piece) => {
                let present = this.if_alive_now(piece);
                let piece = this.b.real(present, removed);
                this.next_slot(piece).into()
            }
            all => {
                let like = this.like_of(members_of(sort));
                let mut collector = this.collector(sort, like);
                this.each(&all, sort, Size::LARGE, &mut |this, member| {
                    let member = this.renamed(member, members_of(sort), removed);
                    this.collect(&mut collector, &member, true);
                });
                this.collected(collector, this.most(&all))
            }
        })
    }
}
