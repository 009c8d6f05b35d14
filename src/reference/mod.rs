//! Runs a [`Model`] directly, on plain values. It is the meaning of the language: compiled code must agree with it.

mod data;
mod errors;
mod explain;
mod expressions;
mod figures;
mod parse;
mod pieces;
mod print;
mod run;
mod short;
mod statements;
#[cfg(test)]
mod tests;
mod transitions;

pub use data::{read_state, write_state};
pub use errors::*;
pub use figures::{counts, notate};
pub use parse::*;
pub use print::*;

use crate::model::{Cost, Expr, Label, MetricId, Model, Outcome, Routine, State, Stmt, Value, key};
use crate::source::{Problem, Span};
use run::Run;
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

/// Runs one level.
pub struct Interpreter<'a> {
    model: &'a Model,
    /// Counts statements, expressions and the members of collections made.
    work: Cell<u64>,
    max_work: u64,
    stop: Option<&'a dyn Fn() -> bool>,
    trace: Option<&'a dyn Fn(Trace)>,
    endless: RefCell<Vec<Span>>,
}

/// One step of a move, up to its first `random`. Statements inside defs are not reported.
#[derive(Clone, Copy, Debug)]
pub struct Trace<'a> {
    pub stmt: &'a Stmt,
    pub event: Event,
    /// The state after the event.
    pub state: &'a State,
}

/// What became of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A statement with no block ran.
    Ran,
    Failed,
    /// The block of this `try`, or the last round of this `repeat`, was undone.
    Undone,
    /// This `add` found an equal ghost in its place, and so does nothing. `Ran` follows.
    Merged,
}

impl<'a> Interpreter<'a> {
    pub fn new(model: &'a Model) -> Self {
        Interpreter {
            model,
            work: Cell::new(0),
            max_work: u64::MAX,
            stop: None,
            trace: None,
            endless: RefCell::default(),
        }
    }

    /// Asks `stop` every few thousand steps, and ends with [`Cause::Stopped`] once it says so.
    pub fn stop_when(self, stop: &'a dyn Fn() -> bool) -> Self {
        Interpreter { stop: Some(stop), ..self }
    }

    /// Ends with [`Cause::OutOfWork`] after this many steps in all.
    pub fn max_work(self, max_work: u64) -> Self {
        Interpreter { max_work, ..self }
    }

    /// How many steps it has taken.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Tells `hook` of each statement.
    pub fn trace(self, hook: &'a dyn Fn(Trace)) -> Self {
        Interpreter { trace: Some(hook), ..self }
    }

    /// One warning for each `repeat` that has been found never to end.
    pub fn endless_repeats(&self) -> Vec<Problem> {
        self.endless.borrow().iter().map(|&span| endless_repeat(Some(span))).collect()
    }

    pub fn is_goal(&self, state: &State) -> Result<bool, RunError> {
        let Some(goal) = &self.model.goal else { return Ok(false) };
        Ok(self.value_of(goal, state, &[])?.is_true())
    }

    /// The author's lower bound in the default metric, or 0.
    pub fn estimate(&self, state: &State) -> Result<u64, RunError> {
        let Some(estimate) = &self.model.estimate else { return Ok(0) };
        let bound = self.value_of(estimate, state, &[])?.as_int();
        bound.map(|bound| bound.max(0) as u64).ok_or_else(|| RunError::new(estimate.span, Cause::IsNone("estimate")))
    }

    /// What a move costs in the state `before` it. `previous` is the move that led there, for `once per`.
    pub fn cost(
        &self,
        metric: MetricId,
        before: &State,
        label: &Label,
        previous: Option<&Label>,
    ) -> Result<u64, RunError> {
        match &self.model.metrics[metric.index()].costs[label.id.index()] {
            Cost::Fixed(cost) => Ok(*cost),
            Cost::OncePer(params) => {
                let same_run =
                    |last: &Label| last.id == label.id && params.iter().all(|&i| last.args[i] == label.args[i]);
                Ok(u64::from(!previous.is_some_and(same_run)))
            }
            Cost::Computed(routine) => {
                let cause = match self.value_of(routine, before, &label.args).map_err(|e| e.during(label))?.as_int() {
                    Some(cost @ 0..) => return Ok(cost as u64),
                    Some(cost) => Cause::Negative("cost", cost),
                    None => Cause::IsNone("cost"),
                };
                Err(RunError::new(routine.span, cause).during(label))
            }
        }
    }

    /// What a def, goal, cost or other routine with no effects gives in a state.
    pub fn value_of(&self, routine: &Routine, state: &State, args: &[Value]) -> Result<Value, RunError> {
        Run::new(self, state).call_def(routine, args.iter().cloned().collect()).map_err(|error| *error)
    }

    #[inline]
    fn charge(&self, work: u64, span: Span) -> Result<(), Box<RunError>> {
        let (before, after) = (self.work.get(), self.work.get() + work);
        self.work.set(after);
        if after > self.max_work {
            Err(RunError::boxed(span, Cause::OutOfWork))
        } else if before >> 12 != after >> 12 && self.stop.is_some_and(|stop| stop()) {
            Err(RunError::boxed(span, Cause::Stopped))
        } else {
            Ok(())
        }
    }
}

/// The warning for a `repeat` that compiled code has found not to end, at its place if a short search meets it again.
pub fn find_endless_repeat(model: &Model) -> Problem {
    let (rules, mut seen) = (Interpreter::new(model).max_work(20_000_000), FxHashSet::default());
    let mut open = VecDeque::from_iter(rules.starts().into_iter().flatten());
    while let Some(Outcome { state, .. }) = open.pop_front().filter(|_| rules.endless.borrow().is_empty()) {
        if seen.len() < 2000 && seen.insert(key(&state)) {
            open.extend(rules.transitions(&state).into_iter().flatten().flat_map(|transition| transition.outcomes));
        }
    }
    endless_repeat(rules.endless.take().first().copied())
}

/// Works out an expression in `model.laid_out`, counting `work` down. The model may be half built.
pub fn eval(model: &Model, expr: &Expr, work: &mut u64) -> Result<Value, RunError> {
    let interpreter = Interpreter::new(model).max_work(*work);
    let value = Run::new(&interpreter, &model.laid_out).eval(expr);
    *work = work.saturating_sub(interpreter.work.get());
    value.map_err(|error| *error)
}

/// See [`Interpreter::starts`].
pub fn starts(model: &Model) -> Result<Vec<Outcome>, RunError> {
    Interpreter::new(model).starts()
}
