//! Differential testing of compiled code against the reference interpreter, for the tests and the fuzzer.

use super::General;
use crate::compile::{Program, compile};
use crate::machine::{GeneralCode, Lister, Moves, Way};
use crate::model::{Cost, Label, MetricId, Model, State};
use crate::passes::{Pass, Passes};
use crate::plain;
use crate::plain::{Key, Transition, key};
use crate::reference::{Cause, Interpreter, RunError};
use crate::search::{Space, Successors};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// Why a comparison ended early.
enum Stop {
    Differs(String),
    TooNarrow,
    /// The reference gave up.
    TooHard,
}

macro_rules! same {
    ($what:expr, $compiled:expr, $reference:expr) => {
        let (compiled, reference) = (&$compiled, &$reference);
        if compiled != reference {
            return Err(Stop::Differs(format!("{}:\ncompiled  {compiled:?}\nreference {reference:?}", $what)));
        }
    };
}

/// The probability of each state, score and loss, in billionths.
type Odds = BTreeMap<(Key, u64, bool), u64>;

fn odds(outcomes: impl Iterator<Item = (State, u64, bool, f64)>) -> Odds {
    let mut sums = BTreeMap::<_, f64>::new();
    outcomes.for_each(|(state, score, lost, probability)| {
        *sums.entry((key(&state), score, lost)).or_default() += probability
    });
    sums.into_iter().map(|(outcome, probability)| (outcome, (probability * 1e9 + 0.123) as u64)).collect()
}

fn plain_odds(outcomes: &[plain::Outcome]) -> Odds {
    odds(outcomes.iter().map(|end| (end.state.clone(), end.score, end.lost, end.probability)))
}

fn plain<T>(result: Result<T, RunError>) -> Result<Option<T>, Stop> {
    match result {
        Err(RunError { cause: Cause::OutOfWork | Cause::TooManyWays(_), .. }) => Err(Stop::TooHard),
        result => Ok(result.ok()),
    }
}

fn interpreter(model: &Model) -> Interpreter<'_> {
    Interpreter::new(model).max_work(300_000)
}

/// One compiled form of a level, in each of its metrics.
struct Trial {
    program: Arc<Program>,
    codes: Vec<(Option<MetricId>, General, Box<dyn Lister>)>,
}

impl Trial {
    fn new(program: Arc<Program>) -> Trial {
        let count = program.model().metrics.len() as u32;
        let codes = (0..count).map(|id| Some(MetricId(id))).chain((count == 0).then_some(None)).map(|metric| {
            let code = General::new(program.clone(), metric);
            code.warm_up();
            (metric, code.clone(), code.lister(None))
        });
        Trial { codes: codes.collect(), program }
    }

    fn ran<T, E>(&self, result: Result<T, E>) -> Result<Option<T>, Stop> {
        if self.program.is_too_narrow() { Err(Stop::TooNarrow) } else { Ok(result.ok()) }
    }

    fn odds(&self, moves: &Moves, way: &Way) -> Result<Odds, Stop> {
        let mut all = Vec::new();
        for (words, end) in way.ends.clone().map(|at| (moves.state(at), moves.ends[at])) {
            let state = self.program.decode(words);
            same!("a packed state is canonical", words, self.program.encode(&state));
            all.push((state, end.score, end.lost, end.probability));
        }
        Ok(odds(all.into_iter()))
    }

    /// Compares up to this many states, met by a walk that goes both wide and deep, and then some mutants of them.
    fn compare(&mut self, limit: usize) -> Result<usize, Stop> {
        let program = self.program.clone();
        let starts = plain(interpreter(program.model()).starts())?;
        let mut open: Vec<State> = starts.into_iter().flatten().map(|start| start.state).collect();
        let mut seen = BTreeSet::new();
        while seen.len() < limit && !open.is_empty() {
            let state = open
                .remove(open.len() - 1 - seen.len() * 7 % open.len().min(if seen.len() % 4 == 0 { 999 } else { 5 }));
            let words = program.encode(&state);
            self.ran(Ok::<_, ()>(()))?;
            same!("a reachable state is well formed", program.is_state(&words), true);
            same!("decode after encode", key(&program.decode(&words)), key(&state));
            if seen.insert(words.clone()) {
                let transitions = self.compare_words(&words)?;
                open.extend(
                    transitions
                        .into_iter()
                        .flat_map(|transition| transition.outcomes)
                        .filter(|end| !end.lost)
                        .map(|end| end.state),
                );
            }
        }
        match self.compare_mutants(&seen) {
            Err(differs @ Stop::Differs(_)) => Err(differs),
            // A mutant may be fuller, or more work, than any state that is reached.
            Ok(()) | Err(Stop::TooNarrow | Stop::TooHard) => Ok(seen.len()),
        }
    }

    /// Any words that pass for a state must be one, reachable or not.
    fn compare_mutants(&mut self, states: &BTreeSet<Vec<u64>>) -> Result<(), Stop> {
        let (program, mut random) = (self.program.clone(), SplitMix64::seed_from_u64(0));
        let mutants = states.iter().cycle().take(16 * states.len()).map(|state| mutant(&program, state, &mut random));
        let mut mutants = mutants.filter(|words| program.is_state(words) && !states.contains(words));
        for words in mutants.by_ref().take(states.len().div_ceil(4)) {
            self.compare_words(&words)?;
        }
        for words in mutants {
            same!("encode after decode", program.encode(&program.decode(&words)), words);
        }
        Ok(())
    }

    fn compare_words(&mut self, words: &[u64]) -> Result<Vec<Transition>, Stop> {
        let decoded = self.program.decode(words);
        same!("encode after decode", self.program.encode(&decoded), words);
        self.compare_state(words, &decoded).map_err(|stop| match stop {
            Stop::Differs(how) => Stop::Differs(format!("{how}\nin {decoded:?}")),
            stop => stop,
        })
    }

    fn compare_state(&mut self, words: &[u64], state: &State) -> Result<Vec<Transition>, Stop> {
        let program = self.program.clone();
        let model = program.model();
        let reference = interpreter(model);
        let (transitions, goal) = (plain(reference.transitions(state))?, plain(reference.is_goal(state))?);
        for i in 0..self.codes.len() {
            let (metric, _, lister) = &mut self.codes[i];
            let (metric, mut moves, mut drawn) = (*metric, Moves::default(), Moves::default());
            let cost = |transition: &Transition| {
                metric.map_or(Ok(1), |metric| reference.cost(metric, state, &transition.label, None))
            };
            let priced = transitions.iter().flatten().map(|transition| {
                Ok((transition.label.clone(), (cost(transition)?, plain_odds(&transition.outcomes))))
            });
            let wanted = plain(priced.collect::<Result<HashMap<Label, _>, _>>())?.filter(|_| transitions.is_some());
            same!("goal", lister.is_goal(words).ok(), goal);
            let mut list = |seed, out: &mut Moves| {
                lister
                    .list(words, seed, out)
                    .map(|()| (0..out.ways.len()).map(|at| lister.label(at)).collect::<Vec<_>>())
            };
            let listed = list(None, &mut moves).and_then(|labels| Ok((labels, list(Some(words[0]), &mut drawn)?)));
            let listed = self.ran(listed)?;
            same!("whether the moves are in error", listed.is_none(), wanted.is_none());
            let Some(((labels, sampled), wanted)) = listed.zip(wanted) else { continue };
            same!("labels", labels.iter().collect::<HashSet<_>>(), wanted.keys().collect::<HashSet<_>>());
            same!("number of moves", labels.len(), wanted.len());
            same!("sampled moves", sampled, labels);
            for ((way, one), label) in moves.ways.iter().zip(&drawn.ways).zip(labels) {
                same!(format!("{label:?}"), (way.cost, self.odds(&moves, way)?), wanted[&label]);
                let is = |a, b| (moves.state(a), moves.ends[a].score) == (drawn.state(b), drawn.ends[b].score);
                let known = one.ends.clone().map(|end| way.ends.clone().any(|other| is(other, end)));
                same!("a drawn outcome", known.collect::<Vec<_>>(), [true]);
            }
        }
        for (metric, space) in self.codes.iter().filter_map(|(metric, code, _)| Some(((*metric)?, code))) {
            let wanted = plain(edges(model, metric, state))?;
            let (mut expander, mut out, mut bound) = (space.expander(), Successors::default(), Vec::new());
            let expanded = self.ran(expander.expand(words, &mut out))?.map(|()| {
                let costs = out.costs.iter().copied().chain(std::iter::repeat(1));
                out.states
                    .chunks(words.len())
                    .map(|next| key(&program.decode(next)))
                    .zip(costs)
                    .collect::<BTreeSet<_>>()
            });
            same!(format!("successors in {metric:?}"), expanded, wanted);
            same!("goal of the space", expander.find_goal(words).ok().map(|found| found.is_some()), goal);
            if space.facts().has_bound {
                same!(
                    "estimate",
                    expander.bound(words, &mut bound).ok().map(|()| bound[0]),
                    plain(reference.estimate(state))?
                );
            }
        }
        Ok(transitions.unwrap_or_default())
    }
}

/// Random words, or more often a state with a few bits flipped, which is likelier to be another.
pub fn mutant(program: &Program, state: &[u64], random: &mut SplitMix64) -> Vec<u64> {
    let (mut words, extent) = (state.to_vec(), u64::from(program.extent().max(1)));
    let flips = [1, 1, 2, 2, 2, 4, 2 * extent, 0][random.next_u32() as usize % 8];
    if flips == 0 {
        words.fill_with(|| random.next_u64());
    }
    (0..flips).map(|_| random.next_u64() % extent).for_each(|bit| words[bit as usize / 64] ^= 1 << (bit % 64));
    words
}

/// The other states that one move or one run leads to, with their costs.
fn edges(model: &Model, metric: MetricId, origin: &State) -> Result<BTreeSet<(Key, u64)>, RunError> {
    let reference = interpreter(model);
    let (mut edges, mut seen) = (BTreeSet::new(), HashSet::new());
    let mut open = vec![(origin.clone(), None::<Label>)];
    while let Some((state, last)) = open.pop() {
        let transitions = match &last {
            None => reference.transitions(&state)?,
            Some(last) => continuations(&reference, model, metric, &state, last)?,
        };
        for mut transition in transitions {
            let next = transition.outcomes.remove(0).state;
            if plain::same_state(&next, origin) {
                continue;
            }
            edges.insert((key(&next), reference.cost(metric, &state, &transition.label, None)?));
            if let Cost::OncePer(keyed) = &model.metrics[metric.index()].costs[transition.label.id.index()] {
                let run: Vec<_> = keyed.iter().map(|&i| transition.label.args[i].clone()).collect();
                let mut live = next.clone();
                live.pieces.retain(Option::is_some);
                let held: Vec<_> =
                    run.iter().map(|arg| arg.as_piece().and_then(|id| next.piece(id).cloned())).collect();
                if seen.insert((live, transition.label.id, run, held)) {
                    open.push((next, Some(transition.label)));
                }
            }
        }
    }
    Ok(edges)
}

/// The ways that continue a run. An error in another move is that state's own, and does not concern the run.
fn continuations(
    reference: &Interpreter,
    model: &Model,
    metric: MetricId,
    state: &State,
    last: &Label,
) -> Result<Vec<Transition>, RunError> {
    let routine = &model.moves[last.id.index()];
    let types = routine.locals[..routine.params].iter().filter_map(|param| param.ty.as_ref());
    let all = types.fold(vec![vec![]], |all, ty| {
        let values = ty.values_among(model, state);
        all.iter()
            .flat_map(|args: &Vec<_>| values.iter().map(move |value| [&args[..], std::slice::from_ref(value)].concat()))
            .collect()
    });
    let mut transitions = Vec::new();
    for label in all.into_iter().map(|args| Label { id: last.id, args, choices: Vec::new() }) {
        if reference.cost(metric, state, &label, Some(last))? == 0 {
            reference.ways_of(state, label, &mut transitions)?;
        }
    }
    Ok(transitions)
}

/// Compares a level with each pass on and off, and gives the number of states compared.
pub fn compare(name: &str, model: &Model, limit: usize) -> usize {
    let all = Passes::default();
    let mut compared = 0;
    for passes in
        [all.without(Pass::Native), all.without(Pass::Native).without(Pass::Unroll), all, all.without(Pass::Unroll)]
    {
        for widenings in 0..5 {
            match Trial::new(compile(model, passes, widenings)).compare(limit) {
                Ok(states) => compared += states,
                Err(Stop::TooHard) => {}
                Err(Stop::TooNarrow) => continue,
                Err(Stop::Differs(how)) => {
                    let (unroll, native) = (passes.allows(Pass::Unroll), passes.allows(Pass::Native));
                    panic!("{name}\nwith unroll {unroll} and native {native}, {how}")
                }
            }
            break;
        }
    }
    compared
}
