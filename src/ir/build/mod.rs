//! Builds code and optimises it in the same pass: constant folding, range analysis, common subexpression elimination
//! over the dominator tree, and store-to-load forwarding.
//!
//! Code that cannot be reached is dropped, and the words that it would make mean nothing.

mod arithmetic;
mod memory;
mod tidy;
mod undo;
mod word;

pub use memory::Table;
pub use undo::Scope;
pub use word::{Word, low_bits};

use crate::ir::{Area, Arg, Code, Cond, Instr, Op, Reg, Request, Tally, Target, Test};
use memory::Known;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Appends instructions to a [`Code`].
pub struct Builder<R> {
    code: Code<R>,
    reachable: bool,
    /// How each register was made, where that lets its uses be simplified.
    origins: Vec<Origin>,
    labels: Vec<Edges>,
    /// The immediate dominator and depth of each block.
    blocks: Vec<(u32, u32)>,
    /// The blocks that dominate this point, outermost first.
    dominators: Vec<u32>,
    /// Results that are good wherever their block dominates.
    computed: FxHashMap<Formula, (Reg, u32)>,
    /// Tests that hold wherever their block dominates.
    proved: FxHashMap<Test, u32>,
    known: Vec<Known>,
    tables: FxHashMap<Rc<[i64]>, Rc<Table>>,
    runtime_calls: FxHashMap<R, u32>,
    /// Memory that is read from outside the code.
    kept: Vec<Area>,
    undo: undo::Log,
}

#[derive(Clone)]
enum Origin {
    Unknown,
    /// A [`Counter`]'s: it holds other values at other times.
    Changing,
    Plus(Word, i64),
    Is(Cond, Word, Word),
    Lookup(Rc<Table>, Word),
    /// The real word if the flag is set, and else `none`.
    RealIf(Word, Word),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Formula {
    Binary(Op, Arg, Arg),
    Count(Tally, Arg),
    Is(Test),
    Select(Test, Arg, Arg),
    Constant(i32, Reg),
}

/// What all the jumps to a label have in common.
#[derive(Default)]
struct Edges {
    count: u32,
    dominator: u32,
    known: Vec<Known>,
    test: Option<Test>,
}

/// A register that is assigned many times, and so is never folded.
#[derive(Clone, Copy)]
pub struct Counter(Reg);

/// A word that comes from one of several branches: in SSA form, a phi node.
pub struct Merge {
    reg: Reg,
    done: Target,
    so_far: Option<Word>,
    /// The words of the last two branches.
    latest: [Word; 2],
}

/// An open loop.
pub struct Loop {
    head: Target,
    position: usize,
}

/// The state of the builder before a dry run.
pub struct DryRun {
    position: usize,
    reachable: bool,
    block: u32,
    known: Vec<Known>,
    log: [usize; 3],
}

impl<R: Request> Builder<R> {
    /// `image` is the start of memory; its first `state` words are those that moves change.
    pub fn new(image: Vec<i64>, state: u32) -> Self {
        let (instrs, sequences, runtime_calls) = Default::default();
        Builder {
            code: Code { instrs, image, sequences, runtime_calls, regs: 0, labels: 0 },
            reachable: true,
            origins: Vec::new(),
            labels: vec![Edges::default(), Edges::default()],
            blocks: vec![(0, 0)],
            dominators: vec![0],
            computed: FxHashMap::default(),
            proved: FxHashMap::default(),
            known: Vec::new(),
            tables: FxHashMap::default(),
            runtime_calls: FxHashMap::default(),
            kept: Vec::new(),
            undo: undo::Log::new(state),
        }
    }

    pub fn finish(mut self) -> Code<R> {
        self.undo.splice(&mut self.code.instrs);
        (self.code.regs, self.code.labels) = (self.origins.len() as u32, self.labels.len() as u32);
        tidy::tidy(&mut self.code, &self.kept);
        self.code
    }

    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// How many instructions there are so far.
    pub fn size(&self) -> usize {
        self.code.instrs.len()
    }

    fn emit(&mut self, instr: Instr) {
        if self.reachable {
            self.code.instrs.push(instr);
        }
    }

    fn reg(&mut self, origin: Origin) -> Reg {
        self.origins.push(origin);
        Reg(self.origins.len() as u32 - 1)
    }

    fn origin(&self, word: Word) -> &Origin {
        match word.arg {
            Arg::Reg(reg) => &self.origins[reg.0 as usize],
            Arg::Imm(_) => &Origin::Unknown,
        }
    }

    /// The basic block that is being written.
    pub fn block(&self) -> u32 {
        self.dominators[self.dominators.len() - 1]
    }

    /// Whether every way here has passed through a block.
    pub fn dominates(&self, block: u32) -> bool {
        self.dominators.get(self.blocks[block as usize].1 as usize) == Some(&block)
    }

    fn begin_block(&mut self, dominator: u32) {
        let mut missing = Vec::new();
        let mut at = dominator;
        while !self.dominates(at) {
            missing.push(at);
            at = self.blocks[at as usize].0;
        }
        self.dominators.truncate(self.blocks[at as usize].1 as usize + 1);
        self.dominators.extend(missing.into_iter().rev());
        self.blocks.push((dominator, self.dominators.len() as u32));
        self.dominators.push(self.blocks.len() as u32 - 1);
        // Facts from other branches seldom come into force again, and would crowd these tables out of the cache.
        if self.blocks.len().is_multiple_of(1 << 10) {
            let (mut computed, mut proved) = (std::mem::take(&mut self.computed), std::mem::take(&mut self.proved));
            computed.retain(|_, &mut (_, block)| self.dominates(block));
            proved.retain(|_, &mut block| self.dominates(block));
            (self.computed, self.proved) = (computed, proved);
        }
    }

    /// A label for jumps forwards.
    pub fn label(&mut self) -> Target {
        self.labels.push(Edges::default());
        Target(self.labels.len() as u32 - 1)
    }

    /// Whether anything has jumped to the label.
    pub fn is_used(&self, label: Target) -> bool {
        self.labels[label.0 as usize].count > 0
    }

    fn add_edge(&mut self, to: Target, test: Option<Test>) {
        if to.0 <= Target::TOO_NARROW.0 {
            return;
        }
        let mut edges = std::mem::take(&mut self.labels[to.0 as usize]);
        if edges.count == 0 {
            edges = Edges { count: 0, dominator: self.block(), known: self.known.clone(), test };
        } else {
            while !self.dominates(edges.dominator) {
                edges.dominator = self.blocks[edges.dominator as usize].0;
            }
            edges.known.retain(|fact| self.known.contains(fact));
            edges.test = None;
        }
        edges.count += 1;
        self.labels[to.0 as usize] = edges;
    }

    /// Puts a label here. Nothing may jump to it afterwards.
    pub fn bind(&mut self, label: Target) {
        if !self.is_used(label) {
            return;
        }
        if self.reachable {
            self.add_edge(label, None);
        }
        let edges = &mut self.labels[label.0 as usize];
        let (dominator, test) = (edges.dominator, edges.test);
        self.known = std::mem::take(&mut edges.known);
        self.reachable = true;
        self.begin_block(dominator);
        self.proved.extend(test.map(|test| (test, self.blocks.len() as u32 - 1)));
        self.emit(Instr::Label(label));
    }

    pub fn jump(&mut self, to: Target) {
        if self.reachable {
            self.add_edge(to, None);
            self.emit(Instr::Jump(to));
            self.reachable = false;
        }
    }

    pub fn branch(&mut self, cond: Cond, a: impl Into<Word>, b: impl Into<Word>, to: Target) {
        match self.decide(cond, a.into(), b.into()) {
            Ok(true) => self.jump(to),
            Ok(false) => {}
            Err((cond, a, b)) => {
                let test = Test(cond, a.arg, b.arg);
                let lasting = self.is_lasting(a) && self.is_lasting(b);
                self.add_edge(to, lasting.then_some(test));
                self.emit(Instr::Branch(test, to));
                self.begin_block(self.block());
                if lasting {
                    self.proved.insert(test.negated(), self.block());
                }
            }
        }
    }

    /// Jumps if a bool is as given.
    pub fn branch_on(&mut self, flag: Word, when: bool, to: Target) {
        self.branch(if when { Cond::Ne } else { Cond::Eq }, flag, 0, to);
    }

    /// Jumps if the word is `none`, and otherwise gives it as a real word: one that cannot be `none`.
    pub fn real(&mut self, word: Word, none: Target) -> Word {
        let is_none = self.is_none(word);
        self.branch_on(is_none, true, none);
        match *self.origin(word) {
            _ if !self.reachable => 0.into(),
            Origin::RealIf(_, real) => real,
            _ => word.assume_real(),
        }
    }

    /// Jumps unless a real word is in a range, and gives it narrowed.
    pub fn within(&mut self, word: Word, lo: i64, hi: i64, outside: Target) -> Word {
        if word.lo < lo && word.hi > hi && lo == 0 && hi >= 0 {
            self.branch(Cond::NotBelow, word, hi + 1, outside);
        } else {
            self.branch(Cond::Lt, word, lo, outside);
            self.branch(Cond::Gt, word, hi, outside);
        }
        if self.reachable && lo <= hi { word.assume(lo, hi) } else { lo.into() }
    }

    fn is_lasting(&self, word: Word) -> bool {
        !matches!(self.origin(word), Origin::Changing)
    }

    pub fn counter(&mut self, first: impl Into<Word>) -> Counter {
        let reg = self.reg(Origin::Changing);
        self.emit(Instr::Move(reg, first.into().arg));
        Counter(reg)
    }

    pub fn set(&mut self, counter: Counter, value: impl Into<Word>) {
        self.emit(Instr::Move(counter.0, value.into().arg));
    }

    /// The counter's value now, which is known to be like `like`.
    pub fn get(&mut self, counter: Counter, like: Word) -> Word {
        let reg = self.reg(Origin::Unknown);
        self.emit(Instr::Move(reg, Arg::Reg(counter.0)));
        like.held_in(reg)
    }

    /// The counter's value, good only until it is next set.
    pub fn peek(&self, counter: Counter) -> Word {
        Word::BITS.held_in(counter.0)
    }

    /// Sets the counter to `counter op by`.
    pub fn update(&mut self, counter: Counter, op: Op, by: impl Into<Word>) {
        self.emit(Instr::Binary(counter.0, op, Arg::Reg(counter.0), by.into().arg));
    }

    /// Begins a merge, at a point that dominates all its branches.
    pub fn merge(&mut self) -> Merge {
        let reg = self.reg(Origin::Unknown);
        self.emit(Instr::Declare(reg));
        Merge { reg, done: self.label(), so_far: None, latest: [Word::NONE; 2] }
    }

    /// Ends a branch with its value.
    pub fn give(&mut self, merge: &mut Merge, word: impl Into<Word>) {
        if self.reachable {
            let word = word.into();
            merge.so_far = Some(merge.so_far.map_or(word, |so_far| Word {
                arg: if so_far.arg == word.arg { word.arg } else { Arg::Reg(merge.reg) },
                ..so_far.or(word)
            }));
            merge.latest = [merge.latest[1], word];
            self.emit(Instr::Move(merge.reg, word.arg));
            self.jump(merge.done);
        }
    }

    pub fn merged(&mut self, merge: Merge) -> Word {
        let diamond = self.diamond(&merge);
        self.bind(merge.done);
        // If-conversion. Later tests can see through a selection, and the branches are left to die.
        let Some(Test(cond, a, b)) = diamond else { return merge.so_far.unwrap_or(0.into()) };
        let is_taken = self.is(cond, Word::any(a), Word::any(b));
        self.select(is_taken, merge.latest[1], merge.latest[0])
    }

    /// The test that picks the second of a merge's two branches, if neither does any work.
    fn diamond(&self, merge: &Merge) -> Option<Test> {
        use Instr::{Branch, Jump, Label, Move};
        let &[Branch(test, to), Move(..), Jump(first), Label(other), Move(..), Jump(second)] =
            self.code.instrs.last_chunk()?
        else {
            return None;
        };
        let edges = [other, merge.done].map(|label| self.labels[label.0 as usize].count);
        (to == other && [first, second] == [merge.done; 2] && edges == [1, 2]).then_some(test)
    }

    pub fn begin_loop(&mut self) -> Loop {
        let open = Loop { head: self.label(), position: self.size() };
        self.emit(Instr::Label(open.head));
        self.known.clear();
        open
    }

    /// Ends a loop, going round again if the test holds.
    pub fn end_loop(&mut self, open: Loop, cond: Cond, a: impl Into<Word>, b: impl Into<Word>) {
        self.repeat_if(&open, cond, a, b);
        self.undo.note_loop(open.position, self.size().saturating_sub(1));
    }

    /// Goes round again if the test holds.
    pub fn repeat_if(&mut self, open: &Loop, cond: Cond, a: impl Into<Word>, b: impl Into<Word>) {
        match self.decide(cond, a.into(), b.into()) {
            Ok(true) => {
                self.emit(Instr::Jump(open.head));
                self.reachable = false;
            }
            Ok(false) => {}
            Err((cond, a, b)) => self.emit(Instr::Branch(Test(cond, a.arg, b.arg), open.head)),
        }
    }

    pub fn poll(&mut self) {
        self.emit(Instr::Poll);
    }

    /// Calls the runtime. Its result is known to be like `like`.
    pub fn runtime_call(&mut self, runtime_call: R, a: impl Into<Word>, b: impl Into<Word>, like: Word) -> Word {
        let runtime_calls = &mut self.code.runtime_calls;
        let index = *self.runtime_calls.entry(runtime_call).or_insert_with_key(|runtime_call| {
            runtime_calls.push(runtime_call.clone());
            runtime_calls.len() as u32 - 1
        });
        let reg = self.reg(Origin::Unknown);
        self.emit(Instr::RuntimeCall(reg, index, a.into().arg, b.into().arg));
        like.held_in(reg)
    }

    /// Begins code that is written only to learn about it, and that jumps to no label from before it.
    pub fn dry_run(&mut self) -> DryRun {
        let (block, known) = (self.block(), self.known.clone());
        self.begin_block(block);
        DryRun { position: self.size(), reachable: self.reachable, block, known, log: self.undo.mark() }
    }

    /// Whether the code since it had this size is at most this many instructions that merely work out values.
    pub fn is_plain_since(&self, size: usize, most: usize) -> bool {
        let mut instrs = self.code.instrs[size..].iter().filter(|instr| !matches!(instr, Instr::Declare(_)));
        instrs.clone().count() <= most
            && instrs.all(|instr| instr.def().is_some() && !matches!(instr, Instr::RuntimeCall(..) | Instr::Find(..)))
    }

    /// Drops the code of a dry run, and tells whether it might have ended in a run-time error.
    pub fn discard(&mut self, dry_run: DryRun) -> bool {
        let runtime_calls = &self.code.runtime_calls;
        let may_fault = self.code.instrs.drain(dry_run.position..).any(|instr| match instr {
            Instr::RuntimeCall(_, runtime_call, ..) => runtime_calls[runtime_call as usize].may_fault(),
            Instr::Call(_) => true,
            _ => instr.target() == Some(Target::ERROR),
        });
        self.undo.truncate(dry_run.log);
        (self.reachable, self.known) = (dry_run.reachable, dry_run.known);
        self.begin_block(dry_run.block);
        may_fault
    }

    /// Calls a routine, which may write these areas as well as its own.
    pub fn call(&mut self, routine: Target, writes: &[Area]) {
        writes.iter().for_each(|&area| self.note_write(area));
        self.known.clear();
        self.emit(Instr::Call(routine));
    }

    /// Begins a routine, which knows nothing of the code before it.
    pub fn begin_routine(&mut self, routine: Target) {
        self.reachable = true;
        self.known.clear();
        self.computed.clear();
        self.proved.clear();
        self.begin_block(0);
        self.undo.begin_routine();
        self.emit(Instr::Label(routine));
    }

    pub fn end_routine(&mut self) {
        self.emit(Instr::Return);
        self.reachable = false;
    }
}
