//! Lowers a model to register code by online partial evaluation (Jones, Gomard and Sestoft, 1993): what is known at
//! compile time is worked out, and code is emitted for the rest.
//!
//! Static data, constant parameters and the members of unrolled loops fold away. `none` is mostly a jump rather than a
//! value. A budget bounds unrolling and inlining; past it, loops stay loops and calls stay calls.

mod arguments;
mod assign;
mod bitboards;
mod bits;
mod calls;
mod collections;
mod conditions;
mod constants;
mod entries;
mod expressions;
mod folds;
mod guards;
mod loops;
mod moving;
mod operators;
mod packing;
mod pictures;
mod pieces;
mod repeat;
mod sets;
mod statements;
mod stored;
mod val;
mod ways;

use super::analysis::{EffectAnalysis, Effects};
use super::layout::{Format, Layout};
use super::{Code, Entry, Program, RuntimeCall};
use crate::ir::{Area, Arg, Builder, Target, Word, header};
use crate::model::{Expr, Footprint, KindId, LocalId, Model, Node, Routine, Type};
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use val::Val;

/// How many statements and expressions unrolling may make of one entry. Their code then about fills a level 1 cache.
const ROOM: u64 = 24_000;
/// Once this many have been lowered, nothing more is unrolled or inlined.
const WORK_LIMIT: u64 = 3 * ROOM;

pub fn lower(program: &Program, entry: Entry, unroll: bool, unordered: &[Span]) -> Code {
    let layout = &program.layout;
    let mut lower = Lower {
        program,
        model: &program.model,
        layout,
        analysis: &program.analysis,
        entry,
        b: Builder::new(layout.image(), layout.memory.working.end()),
        unroll,
        unordered,
        room: ROOM,
        work: 0,
        frame: Frame::default(),
        fail: Target::ERROR,
        lost: Target::ERROR,
        making: None,
        touched: Touched { groups: vec![false; layout.groups.len()], removed: false },
        in_dry_run: false,
        sequences: 0,
        hoisted: Vec::new(),
        pairs: FxHashMap::default(),
        calls: calls::Calls::default(),
        constants: constants::Cache::default(),
        formats: FxHashMap::default(),
    };
    lower.b.keep(Area { at: 0, len: header::LEN });
    lower.entry();
    lower.b.end_routine();
    lower.called_routines();
    lower.b.finish()
}

/// The state of the lowering of one entry.
struct Lower<'m> {
    program: &'m Program,
    model: &'m Model,
    layout: &'m Layout,
    analysis: &'m EffectAnalysis,
    entry: Entry,
    b: Builder<RuntimeCall>,
    unroll: bool,
    /// The collections whose loops may not end before a member that raises an error.
    unordered: &'m [Span],
    /// How many statements and expressions the current construct may unroll to.
    room: u64,
    work: u64,
    frame: Frame<'m>,
    /// Where a statement that fails goes.
    fail: Target,
    /// Where a `lose` goes, past any `try` or `repeat`.
    lost: Target,
    /// The move in hand, if it is of a game of chance.
    making: Option<entries::Making<'m>>,
    touched: Touched,
    /// Whether the code being written will be dropped.
    in_dry_run: bool,
    /// How many places in the code so far may build a sequence.
    sequences: usize,
    /// The parts of the move's guards that have been worked out ahead of it.
    hoisted: Vec<(&'m Expr, Val)>,
    /// The `.x` and `.y` of offsets that have been put together, and the basic block from which they are good.
    pairs: FxHashMap<Arg, ([Word; 2], u32)>,
    calls: calls::Calls,
    constants: constants::Cache,
    formats: FxHashMap<&'m Type, Arc<Format>>,
}

/// One use of a routine.
#[derive(Clone, Default)]
struct Frame<'m> {
    routine: Option<&'m Routine>,
    /// The value of each local that is in scope.
    locals: Vec<Option<Binding>>,
    /// How many routines it is inlined in.
    depth: u32,
}

#[derive(Clone)]
enum Binding {
    Val(Val),
    Var(Area, Arc<Format>),
}

/// What may have happened to the pieces since they were unpacked.
#[derive(Clone)]
struct Touched {
    groups: Vec<bool>,
    removed: bool,
}

impl<'m> Lower<'m> {
    fn format(&mut self, ty: &'m Type) -> Arc<Format> {
        self.formats.entry(ty).or_insert_with(|| self.layout.format(self.model, ty)).clone()
    }

    fn bind(&mut self, local: LocalId, binding: impl Into<Option<Binding>>) {
        let locals = &mut self.frame.locals;
        locals.resize(locals.len().max(local.index() + 1), None);
        locals[local.index()] = binding.into();
    }

    /// Whether an expression mentions a local that has no value here.
    fn lacks_local(&self, expr: &Expr) -> bool {
        self.lacks_local_but(expr, None)
    }

    fn lacks_local_but(&self, expr: &Expr, but: Option<LocalId>) -> bool {
        let lacks = |id: LocalId| Some(id) != but && self.frame.locals.get(id.index()).is_none_or(Option::is_none);
        Footprint::locals_of([Node::Expr(expr)]).into_iter().any(lacks)
    }

    fn hoisted(&self, expr: &Expr) -> Option<Val> {
        self.hoisted.iter().find(|(known, _)| std::ptr::eq(*known, expr)).map(|(_, val)| val.clone())
    }

    /// The frame for a routine that is called from this one.
    fn frame_for(&self, routine: &'m Routine, args: impl IntoIterator<Item = Val>) -> Frame<'m> {
        let locals = args.into_iter().map(|arg| Some(Binding::Val(arg))).collect();
        Frame { routine: Some(routine), locals, depth: self.frame.depth + 1 }
    }

    fn in_frame<T>(&mut self, frame: Frame<'m>, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = body(self);
        self.frame = outer;
        result
    }

    fn failing_to<T>(&mut self, fail: Target, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.fail, fail);
        let result = body(self);
        self.fail = outer;
        result
    }

    /// Runs code that may skip the rest of itself by jumping to the label that it is given.
    fn skippable(&mut self, body: impl FnOnce(&mut Self, Target)) {
        let skip = self.b.label();
        body(self, skip);
        self.b.bind(skip);
    }

    /// Runs code if a flag is set.
    fn when(&mut self, flag: Word, body: impl FnOnce(&mut Self)) {
        self.skippable(|this, skip| {
            this.b.branch_on(flag, false, skip);
            if this.b.is_reachable() {
                body(this);
            }
        });
    }

    /// The word that `body` gives, or else `otherwise` if it jumps to the label that it is given.
    fn word_or(&mut self, otherwise: impl Into<Word>, body: impl FnOnce(&mut Self, Target) -> Word) -> Word {
        let (mut merge, other) = (self.b.merge(), self.b.label());
        let word = body(self, other);
        if !self.b.is_used(other) {
            return word;
        }
        self.b.give(&mut merge, word);
        self.b.bind(other);
        self.b.give(&mut merge, otherwise);
        self.b.merged(merge)
    }

    /// Whether `body` runs to its end rather than jumping to the label that it is given.
    fn passes(&mut self, body: impl FnOnce(&mut Self, Target)) -> Word {
        self.word_or(false, |this, no| {
            body(this, no);
            true.into()
        })
    }

    /// Lowers code and drops it again. Gives its result, and whether it may end in a run-time error.
    fn dry_run<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let (dry_run, outer) = (self.b.dry_run(), std::mem::replace(&mut self.in_dry_run, true));
        let result = body(self);
        self.in_dry_run = outer;
        (result, self.b.discard(dry_run))
    }

    /// Notes what code may do to the pieces, before code that runs again or that is not inlined.
    fn expect(&mut self, effects: &Effects) {
        for pieces in self.layout.kinds.iter().filter(|pieces| effects.touches(pieces.id)) {
            self.touched.groups[pieces.groups.clone()].fill(true);
            self.touched.removed |= effects.on(pieces.id).removes > 0;
        }
    }

    fn kinds(&self, kind: Option<KindId>) -> &'m [super::layout::Pieces] {
        kind.map_or(&self.layout.kinds[..], |kind| &self.layout.kinds[kind.index()..=kind.index()])
    }

    fn cells(&self) -> u32 {
        self.model.board.cells.len() as u32
    }

    fn cell_like(&self) -> Word {
        Word::range(0, i64::from(self.cells()) - 1)
    }
}
