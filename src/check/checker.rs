//! What is known of a level while it is checked.

use super::cause::Cause;
use super::frame::Frame;
use super::globals::{Global, Signature};
use super::legend::Legend;
use super::names::Member;
use super::overrides::Position;
use super::picture::Drawing;
use super::scope::Scope;
use super::{Use, limits};
use crate::model::{CellId, EnumId, FunctionId, KindId, Model, PieceId, State, Type, Value};
use crate::source::{Problem, Severity, Span, closest};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::fmt::Display;

/// Stands for a problem that has been reported. Whatever depends on the faulty part fails silently, so nothing echoes.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

/// Declarations may come in any order, so each is checked when it is first needed.
#[derive(Clone, Debug)]
pub enum Stage<T> {
    Waiting,
    Busy,
    Done(Checked<T>),
}

/// Builds the model of one level.
pub struct Checker<'a> {
    pub scope: &'a Scope<'a>,
    pub position: Option<&'a Position<'a>>,
    /// A state from outside that is to take the place of the laid-out one, and of `start`.
    pub state: Option<&'a State>,
    pub model: Model,
    pub frame: Frame<'a>,
    /// One for each entry of the scope.
    pub globals: Vec<Stage<Global>>,
    /// The entries that have been found faulty, in order.
    pub faulty: Vec<usize>,
    /// For a kind, var or enum, its place in the model, by entry of the scope.
    pub ids: Vec<u32>,
    /// For each kind, its entry of the scope.
    pub kind_entries: Vec<usize>,
    /// For each var, its entry of the scope and whether its first value is in the model.
    pub first_values: Vec<(usize, Stage<()>)>,
    /// One for each function of the model.
    pub signatures: Vec<Signature>,
    /// Members of enums, and cells of a graph.
    pub members: FxHashMap<&'a str, SmallVec<[Member; 1]>>,
    /// The values of `Cell` and `Dir`, once they have been asked for.
    pub listed: Vec<(Type, Value)>,
    /// The offsets that are written as `n * d` or `c2 - c1`. Folding would lose the difference from a pair.
    pub leaps: FxHashSet<Span>,
    pub legend: Legend<'a>,
    pub board: Stage<()>,
    pub drawings: Vec<Drawing<'a>>,
    pub layout: Stage<()>,
    /// The pieces that each symbol draws, and where it first stands.
    pub drawn: FxHashMap<&'a str, (SmallVec<[PieceId; 2]>, Span)>,
    /// The one-cell ghosts that have been drawn.
    pub ghosts: FxHashSet<(KindId, CellId, Vec<Value>)>,
    /// The replaced declarations that `super` has called, by their place.
    pub supers: FxHashMap<Span, Checked<FunctionId>>,
    /// For the kinds that a `rewrite` has asked about, whether there is never more than one piece.
    pub sole: FxHashMap<KindId, bool>,
    /// The enum whose members are the texts of `show`.
    pub texts: Option<EnumId>,
    pub has_random_start: bool,
    /// Set while checking what only other levels use, which need not suit this level's map.
    pub idle: bool,
    pub depth: u32,
    pub steps_left: u64,
    values_left: Option<u64>,
    problems: Vec<Problem>,
    warnings: Vec<Problem>,
    uses: Option<Vec<Use>>,
}

impl<'a> Checker<'a> {
    pub fn new(
        scope: &'a Scope<'a>,
        position: Option<&'a Position<'a>>,
        problems: Vec<Problem>,
        uses: Option<Vec<Use>>,
    ) -> Self {
        Checker {
            scope,
            position,
            state: None,
            model: Model::default(),
            frame: Frame::default(),
            globals: vec![Stage::Waiting; scope.entries.len()],
            faulty: Vec::new(),
            ids: vec![0; scope.entries.len()],
            kind_entries: Vec::new(),
            first_values: Vec::new(),
            signatures: Vec::new(),
            members: FxHashMap::default(),
            listed: Vec::new(),
            leaps: FxHashSet::default(),
            legend: Legend::default(),
            board: Stage::Waiting,
            drawings: Vec::new(),
            layout: Stage::Waiting,
            drawn: FxHashMap::default(),
            ghosts: FxHashSet::default(),
            supers: FxHashMap::default(),
            sole: FxHashMap::default(),
            texts: None,
            has_random_start: false,
            idle: false,
            depth: 0,
            steps_left: limits::STEPS,
            values_left: Some(limits::VALUES),
            problems,
            warnings: Vec::new(),
            uses,
        }
    }

    /// The model unless something is wrong, the problems in order of position, and the uses if they were asked for.
    pub fn finish(mut self) -> (Option<Model>, Vec<Problem>, Vec<Use>) {
        tiny_sort::stable::sort_by_key(&mut self.problems, |problem| problem.labels.first().map(|(span, _)| *span));
        let model = self.problems.is_empty().then_some(self.model);
        (model, [self.problems, self.warnings].concat(), self.uses.unwrap_or_default())
    }

    #[cold]
    pub fn warn(&mut self, problem: Problem) {
        self.warnings.push(Problem { severity: Severity::Warning, ..problem });
    }

    pub fn is_sound(&self) -> bool {
        self.problems.is_empty()
    }

    #[cold]
    pub fn report(&mut self, problem: Problem) -> Reported {
        if self.problems.len() < limits::PROBLEMS && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
        Reported
    }

    #[cold]
    pub fn fail<T>(&mut self, span: Span, cause: Cause) -> Checked<T> {
        Err(self.report(cause.at(span)))
    }

    /// Fails for a reason that lies in this level's map, unless this level has no use for the code.
    #[cold]
    pub fn fail_in_level<T>(&mut self, span: Span, cause: Cause) -> Checked<T> {
        if self.idle { Err(Reported) } else { self.fail(span, cause) }
    }

    /// Fails, suggesting the candidate that is nearest to `word`.
    #[cold]
    pub fn misspelt<T>(&mut self, span: Span, cause: Cause, word: &str, candidates: Vec<String>) -> Checked<T> {
        if self.problems.len() >= limits::PROBLEMS {
            return Err(Reported);
        }
        // Comparing every name for every mistake would take seconds in the largest files.
        let affordable = candidates.iter().take(if self.problems.len() < 10 { usize::MAX } else { 500 });
        Err(self.report(cause.suggesting(span, closest(word, affordable.map(String::as_str)))))
    }

    /// Whether so much has been reported that wording more is wasted.
    pub fn is_full(&self) -> bool {
        self.problems.len() >= limits::PROBLEMS
    }

    /// Runs `check` and forgets what it reports. Globals that it finds faulty are left to be checked, and reported, later.
    pub fn quietly<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (known, faulty) = (self.problems.len(), self.faulty.len());
        let result = check(self);
        self.problems.truncate(known);
        for at in self.faulty.split_off(faulty) {
            self.globals[at] = Stage::Waiting;
        }
        result
    }

    pub fn within(&mut self, size: u64, limit: u64, what: &dyn Display, span: Span) -> Checked<()> {
        if size > limit { self.fail(span, Cause::Limit { what, limit: &limit }) } else { Ok(()) }
    }

    /// Fails without a new report once the level has been found to hold too many values.
    pub fn need_room(&self) -> Checked<()> {
        // Running out is reported once, unless that was in a check whose problems are forgotten.
        if self.values_left.is_none() && !self.is_sound() { Err(Reported) } else { Ok(()) }
    }

    /// Takes room for values from what the level may hold.
    pub fn spend(&mut self, values: u64, span: Span) -> Checked<()> {
        self.need_room()?;
        self.values_left = self.values_left.and_then(|left| left.checked_sub(values));
        match self.values_left {
            Some(_) => Ok(()),
            None => self.fail(span, Cause::Limit { what: &"this level holds too many values", limit: &limits::VALUES }),
        }
    }

    /// Checks something one level deeper.
    #[inline]
    pub fn nested<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.depth += 1;
        self.frame.effects.size += 1;
        let result = self.reach_depth(0, span).and_then(|()| check(self));
        self.depth -= 1;
        result
    }

    /// Notes that the code goes `more` levels below the present one.
    pub fn reach_depth(&mut self, more: u32, span: Span) -> Checked<()> {
        let effects = &mut self.frame.effects;
        effects.depth = effects.depth.max(self.depth - self.frame.base_depth + more);
        let depth = effects.depth.max(self.depth);
        self.within(depth.into(), limits::NESTING.into(), &"code, calls and constants are nested too deeply", span)
    }

    /// Records what a name means, if anyone has asked.
    #[inline]
    pub fn note(&mut self, span: Span, definition: Option<Span>, describe: impl FnOnce(&Self) -> String) {
        if self.uses.is_some() {
            let found = Use { span, definition, description: describe(self) };
            self.uses.get_or_insert_default().push(found);
        }
    }
}

/// Both results, having let both report.
pub fn both<A, B>(a: Checked<A>, b: Checked<B>) -> Checked<(A, B)> {
    Ok((a?, b?))
}

/// Every result, having let each report.
pub fn every<T>(results: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    let mut all = Ok(Vec::with_capacity(results.size_hint().0));
    for result in results {
        match (&mut all, result) {
            (Ok(all), Ok(one)) => all.push(one),
            _ => all = Err(Reported),
        }
    }
    all
}
