//! What can go wrong while the rules run.

use crate::model::Label;
use crate::model::ops::Trap;
use crate::source::{Problem, Severity, Span};
use std::fmt;

/// The rules cannot be run. Unlike a failure, `try` does not catch it.
#[derive(Clone, Debug, PartialEq)]
pub struct RunError {
    pub span: Span,
    pub cause: Cause,
    /// The move that was being made, with the choices made so far.
    pub label: Option<Label>,
}

/// Why the rules cannot be run.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Trap(Trap),
    /// A value was stored or passed outside its type. Both are as printed.
    Outside {
        value: String,
        ty: String,
    },
    /// A cost, score or weight is under 0.
    Negative(&'static str, i64),
    /// A cost or an estimate is `none`.
    IsNone(&'static str),
    FailedAfterRandom(Box<Failure>),
    StartFailed(Box<Failure>),
    /// One state has more ways and outcomes than this.
    TooManyWays(usize),
    /// See [`Interpreter::max_work`](super::Interpreter::max_work).
    OutOfWork,
    /// See [`Interpreter::stop_when`](super::Interpreter::stop_when).
    Stopped,
}

/// Why a move is illegal.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The statement that failed; else the `lose` that holds, or the move itself.
    pub span: Span,
    pub reason: String,
    /// Parts of the statement, and the values that they had.
    pub values: Vec<(Span, String)>,
    /// The names and values of the locals in force.
    pub locals: Vec<(String, String)>,
}

/// Why a label gives no successor.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Illegal(Box<Failure>),
    Error(RunError),
}

impl From<RunError> for Refusal {
    fn from(error: RunError) -> Refusal {
        Refusal::Error(error)
    }
}

impl RunError {
    pub(super) fn new(span: Span, cause: Cause) -> RunError {
        RunError { span, cause, label: None }
    }

    #[cold]
    pub(super) fn boxed(span: Span, cause: Cause) -> Box<RunError> {
        Box::new(RunError::new(span, cause))
    }

    pub(super) fn during(self, label: &Label) -> RunError {
        RunError { label: Some(label.clone()), ..self }
    }

    /// The error in words. The caller adds the moves that lead to it.
    pub fn problem(&self) -> Problem {
        let message = self.cause.to_string();
        let help = match &self.cause {
            Cause::FailedAfterRandom(failure) | Cause::StartFailed(failure) => return failure.problem(message),
            Cause::Outside { .. } => Some("widen the type, or `require` that the value fits before storing it".into()),
            _ => None,
        };
        Problem { severity: Severity::Error, message, labels: vec![(self.span, "here".into())], help }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::Trap(trap) => trap.fmt(f),
            Cause::Outside { value, ty } => write!(f, "{value} is outside the type `{ty}`"),
            Cause::Negative(what, n) => write!(f, "a {what} must be 0 or more, but this is {n}"),
            Cause::IsNone(what) => write!(f, "the {what} is `none`"),
            Cause::FailedAfterRandom(_) => write!(f, "a move may not fail after a `random`"),
            Cause::StartFailed(_) => write!(f, "the level cannot start"),
            Cause::TooManyWays(limit) => write!(f, "one state may have at most {limit} moves and outcomes"),
            Cause::OutOfWork => write!(f, "this takes too many steps to work out"),
            Cause::Stopped => write!(f, "stopped while running this"),
        }
    }
}

impl Failure {
    /// The statement and its values, under a headline.
    pub fn problem(&self, message: String) -> Problem {
        // Labels that overlap are drawn badly, so the statement's own ends where the first value begins.
        let end = self.values.iter().map(|(span, _)| span.start).fold(self.span.end, u32::min);
        let labels =
            [(Span { end, ..self.span }, self.reason.clone())].into_iter().chain(self.values.iter().cloned()).collect();
        let locals: Vec<String> = self.locals.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let help = (!locals.is_empty()).then(|| format!("here {}", locals.join(", ")));
        Problem { severity: Severity::Error, message, labels, help }
    }
}

/// The warning for a `repeat` that comes back to an earlier state.
pub(super) fn endless_repeat(span: Option<Span>) -> Problem {
    Problem {
        severity: Severity::Warning,
        message: format!("{} `repeat` can go round for ever", if span.is_some() { "this" } else { "a" }),
        labels: span.into_iter().map(|span| (span, "it comes back to an earlier state".into())).collect(),
        help: Some("a move that would never end counts as illegal".into()),
    }
}
