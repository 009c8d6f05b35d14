//! The one error type of the library.

use crate::reference::RunError;
use crate::source::{Problem, Severity, Sources, render};
use std::fmt;

/// Why a call has no result. It displays as the `puzl` command would print it, with the source, and without colour.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    problems: Vec<Problem>,
    sources: Sources,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, a name or a move could not be read, or the question does not suit the level.
    Input,
    /// A move is not legal in this position.
    IllegalMove,
    /// The rules went wrong while running, say by dividing by zero.
    Rules,
    /// The budget ran out.
    Limit,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The first error in one line.
    pub fn message(&self) -> &str {
        self.problems.iter().find(|problem| problem.severity == Severity::Error).map_or("", |problem| &problem.message)
    }

    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::at(kind, &Sources::default(), vec![Problem::error(message)])
    }

    pub(super) fn at(kind: ErrorKind, sources: &Sources, problems: Vec<Problem>) -> Error {
        Error { kind, problems, sources: sources.clone() }
    }

    pub(super) fn in_rules(sources: &Sources, error: &RunError) -> Error {
        Error::at(ErrorKind::Rules, sources, vec![error.problem()])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text: String = self.problems.iter().map(|problem| render(&self.sources, problem, false)).collect();
        f.write_str(text.trim_end())
    }
}

/// The same as `Display`, so that `unwrap` and an error returned from `main` read well.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}\n{self}", self.kind)
    }
}

impl std::error::Error for Error {}
