//! Lowers calls of defs and actions: inlined while the budget lasts, and else as routines of their own.

use super::stored::Passed;
use super::val::{Join, Val};
use super::{Frame, Lower, WORK_LIMIT};
use crate::compile::analysis::INLINE_LIMIT;
use crate::ir::{Area, Arg, Cond, Target, Word, header};
use crate::model::{Body, Expr, Footprint, FunctionId, Routine, Sort};
use rustc_hash::FxHashMap;

/// How deep inlining goes, which bounds the compiler's own stack.
const MAX_DEPTH: u32 = 12;
/// What an action gives back after a `lose`. Otherwise it gives 1, or 0 if it has failed.
const LOST: i64 = 2;

#[derive(Default)]
pub struct Calls {
    /// The label and arguments of each function that is called. Nothing is recursive, so one place for them will do.
    routines: FxHashMap<FunctionId, (Target, Area)>,
    /// Those that are still to be lowered, each with the sort of its result if it is a def.
    pending: Vec<(FunctionId, Option<Sort>)>,
    /// For each block def under way, where its results go, and where `none` may.
    returns: Vec<(Join, Target)>,
    /// The result of each call of a def so far, and its basic block, for reuse where that block dominates.
    results: FxHashMap<(FunctionId, Vec<Arg>, u32), (Val, u32)>,
    /// Numbers the state as it is here, and counts the numbers given out. A result is good only for the same state.
    pub version: u32,
    versions: u32,
}

impl Calls {
    /// Notes that the state may have changed, which it cannot inside a def.
    pub fn note_write(&mut self) {
        if self.returns.is_empty() {
            self.versions += 1;
            self.version = self.versions;
        }
    }
}

impl<'m> Lower<'m> {
    pub fn is_inlined(&self, id: FunctionId) -> bool {
        self.unroll
            && self.work < WORK_LIMIT
            && self.frame.depth < MAX_DEPTH
            && self.analysis.function(id.index()).size <= INLINE_LIMIT
    }

    /// Works out a call's arguments, and holds them to their types.
    fn arguments(&mut self, routine: &'m Routine, args: &'m [Expr], missing: Target) -> Vec<Passed<'m>> {
        let types = routine.locals.iter().filter_map(|param| param.ty.as_ref());
        let mut passed: Vec<Passed> =
            types.zip(args).map(|(ty, arg)| (self.format(ty), self.value(arg), &arg.sort)).collect();
        self.admit(&mut passed, missing);
        passed
    }

    pub fn call_def(&mut self, id: FunctionId, args: &'m [Expr], sort: &Sort, none: Target) -> Val {
        let def = &self.model.functions[id.index()];
        let args = self.arguments(def, args, none);
        if self.is_inlined(id) {
            // Until the state changes, a second call with the same arguments has the same result.
            let key: Option<Vec<_>> =
                args.iter().map(|(_, val, _)| if let Val::Word(word) = val { Some(word.arg) } else { None }).collect();
            let key = key.map(|args| (id, args, self.calls.version));
            if let Some((val, block)) = key.as_ref().and_then(|key| self.calls.results.get(key))
                && self.b.dominates(*block)
            {
                return val.clone();
            }
            let val = self.inline_def(def, args.into_iter().map(|(_, val, _)| val), sort, none);
            if let (Some(key), Val::Word(_) | Val::Bits(_), true) = (key, &val, self.b.is_reachable()) {
                self.calls.results.insert(key, (val.clone(), self.b.block()));
            }
            return val;
        }
        // `changed` packs the pieces that have moved.
        let packs = self.touched.groups.contains(&true).then_some(self.layout.memory.packed);
        let result = self.call(id, args, Some(sort), packs.as_slice());
        self.unboxed(result, sort)
    }

    /// A def, goal, cost or other routine with no effects.
    pub fn inline_def(
        &mut self,
        def: &'m Routine,
        args: impl IntoIterator<Item = Val>,
        sort: &Sort,
        none: Target,
    ) -> Val {
        self.in_frame(self.frame_for(def, args), |this| match &def.body {
            Body::Expr(expr) => this.eval(expr, none),
            Body::Block(block) => {
                let join = this.join(sort);
                this.calls.returns.push((join, none));
                this.failing_to(none, |this| this.block(block));
                this.b.jump(none);
                this.calls.returns.pop().map_or(Val::NONE, |(join, _)| this.joined(join, sort))
            }
        })
    }

    pub fn give_back(&mut self, result: &'m Expr) {
        let none = self.calls.returns.last().expect("only a def returns").1;
        let val = self.eval(result, none);
        if let Some((mut join, none)) = self.calls.returns.pop() {
            self.give(&mut join, val);
            self.calls.returns.push((join, none));
        }
    }

    /// Like `branch`, for a goal or a `lose`.
    pub fn branch_on_routine(&mut self, routine: &'m Routine, when: bool, to: Target) {
        match &routine.body {
            Body::Expr(expr) => self.in_frame(self.frame_for(routine, []), |this| this.branch(expr, when, to)),
            Body::Block(_) => {
                let holds = self.word_or(false, |this, no| {
                    let word = this.inline_def(routine, [], &Sort::Bool, no).word();
                    this.b.real(word, no)
                });
                self.b.branch_on(holds, when, to);
            }
        }
    }

    /// The frame in which an action's block is inlined.
    pub fn enter_action(&mut self, id: FunctionId, args: &'m [Expr]) -> Frame<'m> {
        let action = &self.model.functions[id.index()];
        let args = self.arguments(action, args, self.fail);
        let args: Vec<Val> = args.into_iter().map(|(_, val, sort)| self.frozen(val, sort)).collect();
        self.frame_for(action, args)
    }

    pub fn call_action(&mut self, id: FunctionId, args: &'m [Expr]) {
        let action = &self.model.functions[id.index()];
        if self.is_inlined(id) {
            let frame = self.enter_action(id, args);
            return self.in_frame(frame, |this| this.block(block_of(action)));
        }
        let (args, memory) = (self.arguments(action, args, self.fail), &self.layout.memory);
        let ended = self.call(id, args, None, &[memory.packed, memory.working]);
        self.expect(self.analysis.function(id.index()));
        self.b.branch(Cond::Eq, ended, 0, self.fail);
        if Footprint::of(self.model, action.nodes()).loses {
            self.b.branch(Cond::Eq, ended, LOST, self.lost);
        }
    }

    fn call(&mut self, id: FunctionId, args: Vec<Passed>, sort: Option<&Sort>, writes: &[Area]) -> Word {
        if !self.b.is_reachable() {
            return 0.into();
        }
        let (label, area) = *self.calls.routines.entry(id).or_insert_with(|| {
            self.calls.pending.push((id, sort.cloned()));
            (self.b.label(), self.b.allocate(args.len() as u32))
        });
        for (at, (_, val, sort)) in (area.at..).zip(args) {
            let word = self.boxed(&val, sort);
            self.b.put(at, word);
        }
        self.sequences += 1;
        self.b.call(label, writes);
        self.b.fetch(header::RESULT, sort.map_or(Word::range(0, LOST), |sort| self.like_of(sort)))
    }

    /// Lowers the functions that have been called, and those that they call.
    pub fn called_routines(&mut self) {
        self.touched.groups = self.layout.groups.iter().map(|group| self.layout.is_stored(group)).collect();
        self.touched.removed = true;
        while let Some((id, sort)) = self.calls.pending.pop() {
            let (routine, (label, area)) = (&self.model.functions[id.index()], self.calls.routines[&id]);
            self.b.begin_routine(label);
            self.calls.results.clear();
            self.b.poll();
            let mut args = Vec::new();
            for (at, ty) in area.range().zip(routine.locals.iter().filter_map(|param| param.ty.as_ref())) {
                let format = self.format(ty);
                let word = self.b.fetch(at as u32, self.like_stored(&format));
                args.push(self.unboxed(word, &format.sort));
            }
            let result = match &sort {
                Some(sort) => self.word_or(Word::NONE, |this, none| {
                    let val = this.inline_def(routine, args, sort, none);
                    this.boxed(&val, sort)
                }),
                None => self.word_or(LOST, |this, lost| {
                    this.lost = lost;
                    this.passes(|this, fail| {
                        this.in_frame(this.frame_for(routine, args), |this| {
                            this.failing_to(fail, |this| this.block(block_of(routine)))
                        });
                    })
                }),
            };
            self.b.put(header::RESULT, result);
            self.b.end_routine();
        }
    }
}

/// The statements of a move, an action, `start` or `after`.
pub fn block_of(routine: &Routine) -> &[crate::model::Stmt] {
    let Body::Block(block) = &routine.body else { unreachable!("`{}` has statements", routine.name) };
    block
}
