//! How a command ends.

use super::{Error, ErrorKind, Shared, output, row};
use puzl::search::Limit;
use puzl::{Algorithm, Status};
use serde_json::{Value, json};

/// The exit codes. Over several levels the highest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Done = 0,
    /// Unsolvable, an illegal move or a failed `expect`.
    No = 1,
    BadInput = 2,
    Limit = 3,
    Interrupted = 130,
}

impl From<Limit> for Exit {
    fn from(limit: Limit) -> Exit {
        if limit == Limit::Cancelled { Exit::Interrupted } else { Exit::Limit }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Exit {
        match status {
            Status::Stuck | Status::Unsolvable => Exit::No,
            Status::Limit => Exit::Limit,
            _ => Exit::Done,
        }
    }
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Exit {
        match error.kind() {
            ErrorKind::IllegalMove | ErrorKind::Refuted => Exit::No,
            ErrorKind::Limit => error.limit().map_or(Exit::Limit, Exit::from),
            _ => Exit::BadInput,
        }
    }
}

/// Prints an error on standard error. With `--json` it also gets a row, unless its level has had one.
pub fn report(error: Error) -> Exit {
    if row::is_owed() {
        row::print(&unanswered(&error), json!({}));
    }
    output::diagnostics(error.diagnostics());
    Exit::from(&error)
}

/// The row of JSON for a question that has no answer.
pub fn unanswered(error: &Error) -> Value {
    let status = match error.kind() {
        ErrorKind::Refuted => "unsolvable",
        ErrorKind::Limit => "limit",
        _ => "error",
    };
    let mut object = json!({ "level": row::level_name(), "status": status });
    match error.limit() {
        Some(limit) => object["limit"] = json!(limit),
        None => (object["error"], object["problems"]) = (json!(error.message()), json!(error.diagnostics())),
    }
    object
}

/// A limit in words, with the flag that is most likely to get past it. A search for the best solution can settle for any.
pub fn advice(limit: Limit, flags: &Shared, is_on_disk: bool, seeks_best: bool) -> String {
    let way_round = match limit {
        Limit::Cancelled | Limit::Expansions => return limit.to_string(),
        _ if !flags.no_opt.is_empty() => "it may get further without --no-opt",
        Limit::Memory if is_on_disk || flags.algo() == Algorithm::Ida => "a larger --memory may be enough",
        Limit::Memory if flags.is_blind() => "--work-dir DIR lets it use the disk",
        Limit::Memory => "--algo ida needs little memory",
        _ if is_on_disk => "the same --work-dir goes on from the last checkpoint",
        _ if flags.algo() != Algorithm::Auto => "--algo auto may pick a faster method",
        _ if seeks_best => "--any may find a solution that is not the best",
        _ => "a longer --timeout lets it go further",
    };
    format!("{limit}; {way_round}")
}
