//! How a command ends.

use super::{Puzzle, output};
use crate::search::Limit;
use crate::source::{self, Problem, Sources};
use serde_json::{Value, json};

/// What a subcommand returns.
pub type Status = Result<Exit, Failure>;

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

/// What stopped a command or one of its levels.
#[derive(Clone, Debug)]
pub struct Failure {
    pub exit: Exit,
    pub problems: Vec<Problem>,
    pub sources: Sources,
    /// Set if it is a limit that was reached.
    pub limit: Option<Limit>,
}

impl Failure {
    /// Bad input or usage, with no place to point at.
    pub fn new(message: impl Into<String>) -> Failure {
        Failure::at(&Sources::default(), vec![Problem::error(message)])
    }

    /// Bad input, with problems that point into `sources`.
    pub fn at(sources: &Sources, problems: Vec<Problem>) -> Failure {
        Failure { exit: Exit::BadInput, problems, sources: sources.clone(), limit: None }
    }

    /// A limit was reached, or the user pressed Ctrl-C.
    pub fn limit(limit: Limit) -> Failure {
        Failure { limit: Some(limit), ..Failure::new(describe_limit(limit)).with_exit(limit.into()) }
    }

    pub fn with_exit(self, exit: Exit) -> Failure {
        Failure { exit, ..self }
    }

    /// Adds a line of advice to the first problem.
    pub fn with_help(mut self, help: impl Into<String>) -> Failure {
        if let Some(problem) = self.problems.first_mut() {
            problem.help = Some(problem.help.take().into_iter().chain([help.into()]).collect::<Vec<_>>().join("\n"));
        }
        self
    }

    /// The first error in one line.
    pub fn message(&self) -> &str {
        let error = self.problems.iter().find(|problem| problem.severity == source::Severity::Error);
        error.map_or("", |problem| &problem.message)
    }

    /// Names the level in a problem that points nowhere, if there are several levels.
    pub fn in_level(mut self, puzzle: &Puzzle, index: usize) -> Failure {
        for problem in self.problems.iter_mut().filter(|problem| problem.labels.is_empty() && puzzle.selected.len() > 1)
        {
            problem.message = format!("level `{}`: {}", puzzle.level_name(index), problem.message);
        }
        self
    }

    /// The line of JSON for a level that has no answer.
    pub fn to_json(&self, level: &str) -> Value {
        let status = match self.exit {
            Exit::No => "unsolvable",
            Exit::Limit | Exit::Interrupted => "limit",
            Exit::Done | Exit::BadInput => "error",
        };
        match self.limit {
            Some(limit) => json!({ "level": level, "status": status, "limit": limit_key(limit) }),
            None => json!({ "level": level, "status": status, "error": self.message() }),
        }
    }

    /// Each problem with its place, as `check` and `test` list them.
    pub fn problems_to_json(&self) -> Vec<Value> {
        self.problems.iter().map(|problem| problem_to_json(&self.sources, problem)).collect()
    }

    /// Prints it on standard error.
    pub fn report(self) -> Exit {
        output::problems(&self.sources, &self.problems);
        self.exit
    }
}

/// A limit in a few words.
pub fn describe_limit(limit: Limit) -> &'static str {
    match limit {
        Limit::Time => "out of time",
        Limit::Memory => "out of memory",
        Limit::Expansions => "too many states",
        Limit::Cancelled => "interrupted",
    }
}

/// A limit as JSON names it.
pub fn limit_key(limit: Limit) -> &'static str {
    match limit {
        Limit::Time => "time",
        Limit::Memory => "memory",
        Limit::Expansions => "states",
        Limit::Cancelled => "interrupted",
    }
}

fn problem_to_json(sources: &Sources, problem: &Problem) -> Value {
    let severity = if problem.severity == source::Severity::Error { "error" } else { "warning" };
    let mut object = json!({ "severity": severity, "message": problem.message, "help": problem.help });
    if let Some((name, line, column)) = problem.labels.first().and_then(|&(span, _)| output::locate(sources, span)) {
        (object["file"], object["line"], object["column"]) = (name.into(), line.into(), column.into());
    }
    object
}
