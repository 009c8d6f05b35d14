//! What the planner gives back.

use crate::model::{Label, Model, State};
use crate::passes::Verdict;
use crate::reference::{RunError, print_label};
use crate::search::{Failure, Limit};
use crate::source::{Problem, Severity, Span};

/// The result of a search for a goal.
#[derive(Clone, Debug)]
pub struct Answer {
    pub ending: Ending,
    /// The algorithm and the bound, in words.
    pub method: String,
    pub expanded: u64,
    pub warnings: Vec<Problem>,
}

/// The three ways in which a search ends.
#[derive(Clone, Debug)]
pub enum Ending {
    Solved(Solution),
    /// With the proof, in words.
    Unsolvable(String),
    Stopped {
        limit: Limit,
        lower_bound: u64,
    },
}

/// Moves that reach a goal, as replayed on the reference interpreter.
#[derive(Clone, Debug)]
pub struct Solution {
    pub start: State,
    pub steps: Vec<Step>,
    pub cost: u64,
    /// No solution costs less.
    pub lower_bound: u64,
    /// Whether the lower bound holds only if the author's `estimate` never overshoots.
    pub rests_on_estimate: bool,
}

/// One move of a solution.
#[derive(Clone, Debug)]
pub struct Step {
    pub label: Label,
    pub cost: u64,
    /// The state after the move.
    pub state: State,
}

impl Solution {
    pub fn is_optimal(&self) -> bool {
        self.cost == self.lower_bound
    }

    /// Each move as it is printed.
    pub fn moves(&self, model: &Model) -> Vec<String> {
        printed(model, &self.start, &self.steps)
    }
}

pub(super) fn printed(model: &Model, start: &State, steps: &[Step]) -> Vec<String> {
    let before = std::iter::once(start).chain(steps.iter().map(|step| &step.state));
    before.zip(steps).map(|(state, step)| print_label(model, state, &step.label)).collect()
}

/// The size of a space.
#[derive(Clone, Debug)]
pub struct Count {
    /// Each least cost that occurs, in rising order, with how many states have it.
    pub depths: Vec<(u64, u64)>,
    /// What ended the count early. The depths are then those that were finished.
    pub limit: Option<Limit>,
    pub warnings: Vec<Problem>,
}

/// What the compiler makes of a level.
#[derive(Clone, Debug)]
pub struct Description {
    pub layout: String,
    pub ir: String,
    pub verdicts: Vec<Verdict>,
}

/// Why there is no answer.
#[derive(Clone, Debug)]
pub enum Error {
    /// The rules cannot be run after these moves, the last of which may be the one that goes wrong.
    Rules {
        error: Box<RunError>,
        moves: Vec<String>,
    },
    /// The author's estimate is too high after these moves.
    Overshoot {
        span: Span,
        moves: Vec<String>,
        estimate: u64,
        actual: u64,
    },
    Search(Failure),
    /// The question cannot be put to this level.
    Unsuited(String),
    /// Compiled code and the reference interpreter differ.
    Disagreement(&'static str),
}

impl Error {
    pub fn problem(&self) -> Problem {
        let plain = |message, help| Problem { severity: Severity::Error, message, labels: Vec::new(), help };
        match self {
            Error::Rules { error, moves } => {
                let problem = error.problem();
                let help = [Some(way_there(moves)), problem.help].into_iter().flatten().collect::<Vec<_>>().join("\n");
                Problem { help: Some(help), ..problem }
            }
            Error::Overshoot { span, moves, estimate, actual } => Problem {
                labels: vec![(*span, format!("this gives {estimate} where a goal can be reached for {actual}"))],
                ..plain("the estimate is not a lower bound".into(), Some(way_there(moves)))
            },
            Error::Search(failure) => plain(failure.to_string(), None),
            Error::Unsuited(why) => plain(why.clone(), None),
            Error::Disagreement(what) => plain(
                format!("the compiled rules and the reference interpreter disagree: {what}"),
                Some("this is a bug in puzl, and no answer is given; `--no-opt all` may get round it".into()),
            ),
        }
    }

    /// Whether the machine gave out, so that the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Error::Search(failure) if failure.is_transient())
    }
}

fn way_there(moves: &[String]) -> String {
    match moves {
        [] => "this happens at the start".into(),
        _ => format!("the moves that lead here: {}", moves.join(" ")),
    }
}
