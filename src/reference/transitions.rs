//! Follows a move through its choices and its chance to every end.

use super::run::{Halt, Reason, Run};
use super::statements::{Frame, Frames};
use super::{Cause, Event, Failure, Interpreter, Refusal, RunError};
use crate::model::{Binder, Expr, Label, MoveId, Outcome, State, Stmt, StmtKind, Transition, Value, key, same_state};
use crate::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// The most ways that one state may have, and the most outcomes of one way. Each is a whole state in memory.
const MAX_WAYS: usize = 1 << 20;

/// A move under way.
#[derive(Clone)]
pub(super) struct Branch<'a> {
    pub run: Run<'a>,
    pub frames: Frames<'a>,
}

/// Why a move under way gives no successor. Few are ever shown, so it is worded only on demand.
enum DeadEnd<'a> {
    Failed(&'a Stmt, Reason),
    /// Where, and in words why.
    Lost(Span, &'static str),
    Unchanged,
    Error(Box<RunError>),
}

/// The outcomes of a way, and its afterstate.
type Ends = (SmallVec<[Outcome; 1]>, Option<(State, u64)>);

impl<'a> From<Halt<'a>> for DeadEnd<'a> {
    fn from(halt: Halt<'a>) -> Self {
        match halt {
            Halt::Fail(stmt, reason) => DeadEnd::Failed(stmt, reason),
            Halt::Error(error) => DeadEnd::Error(error),
            Halt::Lost(span) => DeadEnd::Lost(span, "this loses"),
            Halt::Return(_) => unreachable!("only a def returns"),
        }
    }
}

impl From<Box<RunError>> for DeadEnd<'_> {
    fn from(error: Box<RunError>) -> Self {
        DeadEnd::Error(error)
    }
}

impl Interpreter<'_> {
    /// Where the level begins: one state, unless `start` runs a `random`.
    pub fn starts(&self) -> Result<Vec<Outcome>, RunError> {
        let run = Run::new(self, &self.model.laid_out);
        let mut branch = Branch { run, frames: self.model.start.iter().map(Frame::Enter).collect() };
        let paused = branch.run.advance(&mut branch.frames).map_err(DeadEnd::from);
        let failure = match paused.and_then(|paused| branch.roll(paused)) {
            Ok((outcomes, _)) if outcomes.iter().all(|outcome| !outcome.lost) => return Ok(outcomes.into_vec()),
            Ok(_) => {
                let blamed = self.model.lose.iter().chain(&self.model.start).next();
                Failure::plain(
                    blamed.map_or(Span::default(), |it| it.span),
                    if self.model.lose.is_some() { LOST } else { "this may lose" },
                )
            }
            Err(dead_end) => match branch.refusal(dead_end, Span::default()) {
                Refusal::Illegal(failure) => failure,
                Refusal::Error(RunError { cause: Cause::FailedAfterRandom(failure), .. }) => failure,
                Refusal::Error(error) => return Err(error),
            },
        };
        Err(RunError::new(failure.span, Cause::StartFailed(failure)))
    }

    /// Whether `after` would run through on a state, with nothing to pick, and leave it as it is.
    pub fn is_at_rest(&self, state: &State) -> bool {
        let (mut run, mut frames) = (Run::new(self, state), self.model.after.iter().map(Frame::Enter).collect());
        matches!(run.advance(&mut frames), Ok(None)) && same_state(&run.state, state)
    }

    /// Every legal way to move: by move, then by arguments, then by choices, each in order.
    pub fn transitions(&self, state: &State) -> Result<Vec<Transition>, RunError> {
        let mut transitions = Vec::new();
        self.each_transition(state, &mut |transition| transitions.push(transition))?;
        Ok(transitions)
    }

    /// Like [`transitions`](Interpreter::transitions), but holds only those of one move and its arguments at a time.
    pub fn each_transition(&self, state: &State, take: &mut dyn FnMut(Transition)) -> Result<(), RunError> {
        let (mut transitions, mut taken) = (Vec::new(), 0);
        for label in self.labels(state, |_| true) {
            let span = self.model.moves[label.id.index()].span;
            self.ways_of(state, label, &mut transitions)?;
            taken += transitions.len();
            if taken > MAX_WAYS {
                return Err(RunError::new(span, Cause::TooManyWays(MAX_WAYS)));
            }
            transitions.drain(..).for_each(&mut *take);
        }
        Ok(())
    }

    /// Some of the moves, with each combination of arguments in order, whether or not it is legal.
    pub(super) fn labels(&self, state: &State, is_wanted: impl Fn(MoveId) -> bool) -> impl Iterator<Item = Label> {
        let moves = (0..).map(MoveId).zip(&self.model.moves).filter(move |(id, _)| is_wanted(*id));
        moves.flat_map(move |(id, routine)| {
            let types =
                routine.locals[..routine.params].iter().map(|param| param.ty.as_ref().expect("a parameter has a type"));
            let count = types.clone().map(|ty| ty.count_among(self.model, state)).fold(1, u64::saturating_mul);
            let domains: Vec<_> = types.filter(|_| count > 0).map(|ty| ty.values_among(self.model, state)).collect();
            (0..count).map(move |mut rank| {
                let mut args = vec![Value::None; domains.len()];
                for (arg, domain) in args.iter_mut().zip(&domains).rev() {
                    *arg = domain[(rank % domain.len() as u64) as usize].clone();
                    rank /= domain.len() as u64;
                }
                Label { id, args, choices: Vec::new() }
            })
        })
    }

    /// Adds every legal way that has this label's move and arguments.
    pub fn ways_of(&self, state: &State, label: Label, transitions: &mut Vec<Transition>) -> Result<(), RunError> {
        let span = self.model.moves[label.id.index()].span;
        let mut open = SmallVec::<[_; 1]>::from_buf([(self.branch(state, &label), label)]);
        while let Some((mut branch, label)) = open.pop() {
            let paused = branch.run.advance(&mut branch.frames).map_err(DeadEnd::from);
            if let Ok(Some(Stmt { kind: StmtKind::Choose(binder), .. })) = paused {
                for pick in branch.offers(binder).map_err(|error| error.during(&label))?.into_iter().rev() {
                    let (mut branch, mut label) = (branch.clone(), label.clone());
                    *branch.run.local_mut(binder.local) = pick.clone();
                    label.choices.push(pick);
                    open.push((branch, label));
                }
                continue;
            }
            match paused.and_then(|paused| branch.finish(paused)) {
                Ok(_) if transitions.len() == MAX_WAYS => {
                    return Err(RunError::new(span, Cause::TooManyWays(MAX_WAYS)));
                }
                Ok((outcomes, afterstate)) => transitions.push(Transition { label, outcomes, afterstate }),
                Err(DeadEnd::Error(error)) => return Err(error.during(&label)),
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Makes one move, or says why it is illegal.
    pub fn run_label(&self, state: &State, label: &Label) -> Result<Transition, Refusal> {
        let routine = &self.model.moves[label.id.index()];
        let illegal = |span, reason| Refusal::Illegal(Failure::plain(span, reason));
        let mut branch = self.branch(state, label);
        let args = routine
            .locals
            .iter()
            .zip(&label.args)
            .filter_map(|(param, arg)| Some((param.ty.as_ref()?, arg, routine.span)));
        if label.args.len() != routine.params || branch.run.admits(args) != Ok(true) {
            return Err(illegal(routine.span, "the arguments are not values of these parameters"));
        }
        let mut choices = label.choices.iter();
        let ends = loop {
            match branch.run.advance(&mut branch.frames) {
                Ok(Some(stmt @ Stmt { kind: StmtKind::Choose(binder), .. })) => {
                    let Some(pick) = choices.next() else {
                        let mut transitions = Vec::new();
                        let quiet = Interpreter { stop: self.stop, ..Interpreter::new(self.model) };
                        quiet.ways_of(state, Label { choices: Vec::new(), ..label.clone() }, &mut transitions)?;
                        let reason =
                            if transitions.is_empty() { "no choice here is legal" } else { "this needs a choice" };
                        return Err(illegal(stmt.span, reason));
                    };
                    if !branch.pick(stmt, binder, pick).map_err(|error| error.during(label))? {
                        return Err(Refusal::Illegal(branch.run.explain_choice(stmt, binder, pick)));
                    }
                }
                Ok(_) if choices.len() > 0 => {
                    return Err(illegal(routine.span, "more choices are given than this makes"));
                }
                Ok(paused) => break branch.finish(paused),
                Err(halt) => break Err(halt.into()),
            }
        };
        match ends {
            Ok((outcomes, afterstate)) => Ok(Transition { label: label.clone(), outcomes, afterstate }),
            Err(DeadEnd::Error(error)) => Err(error.during(label).into()),
            Err(dead_end) => Err(branch.refusal(dead_end, routine.span)),
        }
    }

    /// A move that is about to run, with `after` to follow it.
    pub(super) fn branch<'a>(&'a self, state: &'a State, label: &Label) -> Branch<'a> {
        let mut branch = Branch { run: Run::new(self, state), frames: Frames::new() };
        branch.frames.extend(self.model.after.iter().map(Frame::Enter));
        branch.run.begin(&self.model.moves[label.id.index()], label.args.iter().cloned(), &mut branch.frames);
        branch
    }
}

const LOST: &str = "this would hold";

impl<'a> Branch<'a> {
    /// What the player may pick at a `choose`.
    pub fn offers(&mut self, binder: &'a Binder) -> Result<Vec<Value>, Box<RunError>> {
        let mut offers = Vec::new();
        for member in self.run.range_of(binder)?.members() {
            if self.run.bind(binder, member)? {
                offers.push(member.clone());
            }
        }
        let mut seen = FxHashSet::default();
        offers.retain(|offer| seen.insert(offer.clone()));
        Ok(offers)
    }

    /// Makes a choice, if it is on offer.
    pub fn pick(&mut self, stmt: &Stmt, binder: &'a Binder, pick: &Value) -> Result<bool, Box<RunError>> {
        let offered = self.run.eval(&binder.over)?.members().contains(pick) && self.run.bind(binder, pick)?;
        self.run.report(stmt, if offered { Event::Ran } else { Event::Failed });
        Ok(offered)
    }

    /// Ends a move whose choices are all made. It is `paused` at its first `random`, or else has run to its end.
    fn finish(&mut self, paused: Option<&'a Stmt>) -> Result<Ends, DeadEnd<'a>> {
        let (outcomes, afterstate) = self.roll(paused)?;
        match &self.run.model.lose {
            Some(lose) if afterstate.is_none() && outcomes[0].lost => Err(DeadEnd::Lost(lose.span, LOST)),
            _ if outcomes.iter().all(|outcome| same_state(&outcome.state, self.run.origin)) => Err(DeadEnd::Unchanged),
            _ => Ok((outcomes, afterstate)),
        }
    }

    /// Follows every outcome of chance from here to its end.
    fn roll(&mut self, paused: Option<&'a Stmt>) -> Result<Ends, DeadEnd<'a>> {
        let Some(first) = paused else { return Ok((SmallVec::from_buf([self.outcome(1.0, false)?]), None)) };
        let afterstate = (self.run.state.clone().into_owned(), self.run.score);
        let mut open = Vec::new();
        self.spread(first, 1.0, &mut open)?;
        let mut outcomes = SmallVec::<[Outcome; 1]>::new();
        let mut known = FxHashMap::default();
        while let Some((mut branch, probability)) = open.pop() {
            let spread = branch.run.advance(&mut branch.frames).and_then(|paused| match paused {
                Some(stmt) => branch.spread(stmt, probability, &mut open).map(|()| true),
                None => Ok(false),
            });
            match spread {
                Ok(true) => {}
                Ok(false) | Err(Halt::Lost(_)) if outcomes.len() == MAX_WAYS => {
                    return Err(RunError::boxed(first.span, Cause::TooManyWays(MAX_WAYS)).into());
                }
                Ok(false) | Err(Halt::Lost(_)) => {
                    let outcome = branch.outcome(probability, spread.is_err())?;
                    match *known.entry((key(&outcome.state), outcome.score, outcome.lost)).or_insert(outcomes.len()) {
                        i if i < outcomes.len() => outcomes[i].probability += probability,
                        _ => outcomes.push(outcome),
                    }
                }
                Err(Halt::Fail(stmt, reason)) => {
                    return Err(
                        RunError::boxed(stmt.span, Cause::FailedAfterRandom(branch.run.explain(stmt, reason))).into()
                    );
                }
                Err(halt) => return Err(halt.into()),
            }
        }
        Ok((outcomes, Some(afterstate)))
    }

    /// Adds a branch for each pick of a `random`, the first on top.
    fn spread(&mut self, stmt: &'a Stmt, probability: f64, open: &mut Vec<(Branch<'a>, f64)>) -> Result<(), Halt<'a>> {
        let StmtKind::Random(binder, weight) = &stmt.kind else {
            unreachable!("the checker allows no choice after a `random`")
        };
        let picks = self.weighted(binder, weight.as_ref())?;
        if picks.is_empty() {
            return Err(self.run.fail(stmt, Reason::NothingToPick));
        }
        self.run.traced = false;
        let total: f64 = picks.iter().map(|(_, weight)| weight).sum();
        for (pick, weight) in picks.into_iter().rev() {
            let mut branch = self.clone();
            *branch.run.local_mut(binder.local) = pick;
            open.push((branch, probability * weight / total));
        }
        Ok(())
    }

    fn weighted(&mut self, binder: &'a Binder, weight: Option<&'a Expr>) -> Result<Vec<(Value, f64)>, Box<RunError>> {
        let mut picks = Vec::new();
        for member in self.run.range_of(binder)?.members() {
            if self.run.bind(binder, member)? {
                let weight = match weight {
                    None => 1,
                    Some(expr) => match self.run.eval(expr)?.as_int().unwrap_or(0) {
                        weight @ 0.. => weight,
                        weight => return Err(RunError::boxed(expr.span, Cause::Negative("weight", weight))),
                    },
                };
                picks.extend((weight > 0).then(|| (member.clone(), weight as f64)));
            }
        }
        Ok(picks)
    }

    /// Tests `lose` at the end of a branch, unless it `is_lost` already, and takes its state.
    fn outcome(&mut self, probability: f64, is_lost: bool) -> Result<Outcome, Box<RunError>> {
        // Whoever asked may keep it, so the steps that are allowed bound the memory too.
        self.run.interpreter.charge(self.run.copied_since(self.run.origin), Span::default())?;
        let lost = match &self.run.model.lose {
            Some(lose) if !is_lost => self.run.call_def(lose, SmallVec::new())?.is_true(),
            _ => is_lost,
        };
        Ok(Outcome {
            state: std::mem::take(&mut self.run.state).into_owned(),
            probability,
            score: self.run.score,
            lost,
        })
    }

    fn refusal(&mut self, dead_end: DeadEnd<'a>, routine: Span) -> Refusal {
        Refusal::Illegal(match dead_end {
            DeadEnd::Failed(stmt, reason) => self.run.explain(stmt, reason),
            DeadEnd::Lost(span, why) => Failure::plain(span, why),
            DeadEnd::Unchanged => Failure::plain(routine, "this would change nothing"),
            DeadEnd::Error(error) => return Refusal::Error(*error),
        })
    }
}
