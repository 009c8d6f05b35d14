//! What running code can read and change, and how it passes from one routine to another.

use super::{Cause, Interpreter, RunError, print_type, print_value};
use crate::model::ops::MAX_MEMBERS;
use crate::model::{Body, CellId, Fit, LocalId, Model, PieceId, Routine, State, Stmt, Type, Value};
use crate::source::Span;
use smallvec::SmallVec;
use std::borrow::Cow;

/// Code in the middle of running. A clone is a snapshot, to branch from or to go back to.
#[derive(Clone)]
pub(super) struct Run<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub model: &'a Model,
    /// The state at the start of the move.
    pub origin: &'a State,
    pub state: Cow<'a, State>,
    pub score: u64,
    /// The locals of every routine under way. One that is out of scope is `none`.
    pub locals: Values,
    pub scope: Scope<'a>,
    /// Whether statements go to the trace hook.
    pub traced: bool,
}

/// The routine that is running, and where its locals begin.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub routine: Option<&'a Routine>,
    pub base: usize,
}

pub(super) type Values = SmallVec<[Value; 4]>;

/// Why statements ended early.
pub(super) enum Halt<'a> {
    Fail(&'a Stmt, Reason),
    Return(Value),
    /// At the `lose` that stands here.
    Lost(Span),
    Error(Box<RunError>),
}

/// Why a statement failed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reason {
    NotTrue,
    NoValue,
    NoPlace,
    Wall(PieceId),
    Taken(CellId, PieceId),
    Full,
    Empty,
    NothingToPick,
    Endless,
}

impl From<Box<RunError>> for Halt<'_> {
    fn from(error: Box<RunError>) -> Self {
        Halt::Error(error)
    }
}

impl<'a> Run<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, state: &'a State) -> Run<'a> {
        Run {
            interpreter,
            model: interpreter.model,
            origin: state,
            state: Cow::Borrowed(state),
            score: 0,
            locals: Values::new(),
            scope: Scope { routine: None, base: 0 },
            traced: interpreter.trace.is_some(),
        }
    }

    /// What it takes to hold the state beside an earlier one: its pieces, and each array that has been written to.
    pub fn copied_since(&self, earlier: &State) -> u64 {
        let vars = self.state.vars.iter().zip(&earlier.vars).map(|(now, then)| (now.members(), then.members()));
        let copied: usize = vars.filter(|&(now, then)| !std::ptr::eq(now, then)).map(|(now, _)| now.len()).sum();
        (copied + self.state.pieces.len()) as u64
    }

    pub fn local(&self, id: LocalId) -> &Value {
        self.locals.get(self.scope.base + id.index()).unwrap_or(&Value::None)
    }

    pub fn local_mut(&mut self, id: LocalId) -> &mut Value {
        let slot = self.scope.base + id.index();
        // A constant is worked out with no routine to say how many locals it has.
        if slot >= self.locals.len() {
            self.locals.resize(slot + 1, Value::None);
        }
        &mut self.locals[slot]
    }

    pub fn local_type(&self, id: LocalId) -> Option<&'a Type> {
        self.scope.routine?.locals[id.index()].ty.as_ref()
    }

    /// Starts a routine, and returns the scope to [`leave`](Run::leave) it for.
    pub fn enter(&mut self, routine: &'a Routine, args: impl IntoIterator<Item = Value>) -> Scope<'a> {
        let base = self.locals.len();
        self.locals.extend(args);
        self.locals.resize(base + routine.locals.len(), Value::None);
        std::mem::replace(&mut self.scope, Scope { routine: Some(routine), base })
    }

    pub fn leave(&mut self, outer: Scope<'a>) {
        self.locals.truncate(self.scope.base);
        self.scope = outer;
    }

    /// Runs a routine that has no effects. A block that fails, or ends with no `return`, gives `none`.
    pub fn call_def(&mut self, routine: &'a Routine, args: Values) -> Result<Value, Box<RunError>> {
        let outer = self.enter(routine, args);
        let (inner, traced) = (self.scope, std::mem::replace(&mut self.traced, false));
        let result = match &routine.body {
            Body::Expr(expr) => self.eval(expr),
            Body::Block(block) => match self.run_block(block) {
                Ok(()) | Err(Halt::Fail(..)) => Ok(Value::None),
                Err(Halt::Return(value)) => Ok(value),
                Err(Halt::Error(error)) => Err(error),
                Err(Halt::Lost(_)) => unreachable!("a def cannot lose"),
            },
        };
        (self.scope, self.traced) = (inner, traced);
        self.leave(outer);
        result
    }

    /// Whether values may be stored in their types. One that is missing makes this false; else one outside is an error.
    pub fn admits<'v>(
        &self,
        stores: impl IntoIterator<Item = (&'v Type, &'v Value, Span)>,
    ) -> Result<bool, Box<RunError>> {
        let mut outside = None;
        for (ty, value, span) in stores {
            if !value.members().is_empty() {
                self.interpreter.charge(value.weight(MAX_MEMBERS) as u64 / 8, span)?;
            }
            match ty.fit(self.model, value) {
                Fit::Missing => return Ok(false),
                Fit::Inside if self.has_kinds_of(ty, value) => {}
                Fit::Inside | Fit::Outside => outside = outside.or(Some((ty, value, span))),
            }
        }
        outside.map_or(Ok(true), |(ty, value, span)| Err(self.outside(ty, value, span)))
    }

    pub fn outside(&self, ty: &Type, value: &Value, span: Span) -> Box<RunError> {
        let (value, ty) = (print_value(self.model, &self.state, value), print_type(self.model, ty));
        RunError::boxed(span, Cause::Outside { value, ty })
    }

    fn has_kinds_of(&self, ty: &Type, value: &Value) -> bool {
        match (ty, value) {
            (&Type::Piece(kind), &Value::Piece(id)) => self.state.piece(id).is_some_and(|piece| piece.is_of(kind)),
            (Type::Optional(inner), _) => self.has_kinds_of(inner, value),
            (Type::Set(inner, _) | Type::List(inner, _) | Type::Array(_, inner), _) if inner.sort().holds_pieces() => {
                value.members().iter().all(|member| self.has_kinds_of(inner, member))
            }
            _ => true,
        }
    }

    /// Whether a value is a piece that has been removed.
    pub fn is_removed(&self, value: &Value) -> bool {
        value.as_piece().is_some_and(|id| self.state.piece(id).is_none())
    }

    /// A value as it now reads: a removed piece is `none`, and drops out of a set.
    pub fn present(&self, value: &Value) -> Value {
        match value {
            Value::Piece(_) if self.is_removed(value) => Value::None,
            Value::Set(members) if self.holds_removed(value) => {
                Value::set(members.iter().filter(|member| !self.is_removed(member)).map(|member| self.present(member)))
            }
            Value::List(entries) if self.holds_removed(value) => {
                Value::list(entries.iter().map(|entry| self.present(entry)))
            }
            _ => value.clone(),
        }
    }

    fn holds_removed(&self, value: &Value) -> bool {
        match value {
            Value::Piece(_) => self.is_removed(value),
            // Members are of one sort, so the first that is a plain scalar rules pieces out.
            _ => (value.members().iter())
                .take_while(|member| matches!(member, Value::None | Value::Piece(_) | Value::Set(_) | Value::List(_)))
                .any(|member| self.holds_removed(member)),
        }
    }
}
