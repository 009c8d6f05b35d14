//! Plays a series of games. Each has its own random stream, so the results do not depend on the number of threads.

use super::engine::{Engine, Rules, Starts, with_engine};
use super::learned::quick_network;
use super::player::{Judge, Method};
use super::{Context, Ending, Error, Objective, Player, Random};
use crate::machine::tabulated::{Fault, Playout, Until};
use crate::model::{Label, Sort, State, Value, VarId};
use crate::plain::Outcome;
use crate::search::Limit;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Threads take random games `BLOCK` at a time, and check the budget every `STRETCH` moves.
const BLOCK: u64 = 256;
const STRETCH: u64 = 1024;

/// Which games to play.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub games: u64,
    pub seed: u64,
    /// A game played for the goal ends there.
    pub objective: Objective,
    /// A game is cut short after this many moves.
    pub most_moves: u64,
}

/// One game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Played {
    pub score: u64,
    pub moves: u64,
    /// Whether it was ever at a goal.
    pub won: bool,
    pub ending: Ending,
    /// The largest number on its last board, if that is one of numbers.
    pub largest: Option<i64>,
}

/// Totals over some games.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub games: u64,
    pub wins: u64,
    pub moves: u64,
    /// How many were cut short.
    pub cut: u64,
    pub best: u64,
    /// How many ended with each number as the largest on the board.
    largest: BTreeMap<i64, u64>,
    score: u128,
    squares: u128,
    /// Why there are fewer games than asked for.
    pub halt: Option<Limit>,
}

/// A position of a game that is being watched.
pub struct Frame {
    pub game: u64,
    /// The move that led here, and the position that it was made in.
    pub last: Option<(Label, State)>,
    pub state: State,
    pub score: u64,
    pub moves: u64,
    pub won: bool,
}

impl Played {
    pub(super) fn of<S>(game: &Playout<S>, largest: Option<i64>) -> Played {
        let Playout { score, moves, won, ending, .. } = *game;
        Played { score, moves, won, ending: ending.unwrap_or(Ending::Cut), largest }
    }
}

impl Tally {
    pub fn add(&mut self, game: &Played) {
        self.merge(&Tally {
            games: 1,
            wins: game.won.into(),
            moves: game.moves,
            cut: (game.ending == Ending::Cut).into(),
            best: game.score,
            score: game.score.into(),
            squares: u128::from(game.score).pow(2),
            ..Tally::default()
        });
        game.largest.into_iter().for_each(|largest| *self.largest.entry(largest).or_default() += 1);
    }

    fn merge(&mut self, other: &Tally) {
        self.games += other.games;
        self.wins += other.wins;
        self.moves += other.moves;
        self.cut += other.cut;
        self.best = self.best.max(other.best);
        self.score += other.score;
        self.squares = self.squares.saturating_add(other.squares);
        self.halt = self.halt.or(other.halt);
        other.largest.iter().for_each(|(&largest, games)| *self.largest.entry(largest).or_default() += games);
    }

    /// Each number that was the largest at the end of some game, from the least up, and how many got at least so far.
    pub fn reached(&self) -> impl Iterator<Item = (i64, u64)> {
        self.largest.keys().map(|&value| (value, self.largest.range(value..).map(|(_, games)| games).sum()))
    }

    pub fn mean_score(&self) -> f64 {
        self.score as f64 / self.games.max(1) as f64
    }

    pub fn goal_rate(&self) -> f64 {
        self.wins as f64 / self.games.max(1) as f64
    }

    /// Half the width of a 95% confidence interval for the mean score, by Student's t. It needs at least two games.
    pub fn margin(&self) -> Option<f64> {
        const FEW: [f64; 4] = [12.706, 4.303, 3.182, 2.776];
        let (games, freedom) = (self.games as f64, self.games.checked_sub(1).filter(|&freedom| freedom > 0)?);
        let series = |n: f64| 1.96 + 2.372 / n + 2.823 / (n * n) + 2.556 / (n * n * n);
        let t = FEW.get(freedom as usize - 1).copied().unwrap_or(series(freedom as f64));
        let variance = (self.squares as f64 - self.score as f64 * self.mean_score()).max(0.0) / freedom as f64;
        Some(t * (variance / games).sqrt())
    }
}

/// Plays the games, and counts each finished one in the budget's progress. With `watch`, they are played in order on
/// this thread. If the budget runs out, the tally has the games that were finished.
pub fn autoplay(
    context: &Context,
    player: &Player,
    series: Series,
    mut watch: Option<&mut dyn FnMut(Frame)>,
) -> Result<Tally, Error> {
    let mut rules = Rules::for_player(context, player)?;
    with_engine!(rules, context, engine => play_series(context, player, series, engine, &rules.starts, &mut watch))
}

fn play_series<E: Engine>(
    context: &Context,
    player: &Player,
    series: Series,
    mut engine: E,
    starts: &[Outcome],
    watch: &mut Option<&mut dyn FnMut(Frame)>,
) -> Result<Tally, Error> {
    let roots: Vec<E::State> = starts.iter().map(|start| engine.encode(&start.state)).collect();
    let method = Method::new(
        context,
        series.objective,
        (player, &|| quick_network(context, series.objective).map(Arc::new)),
        &mut engine,
        &roots,
    )?;
    let starts = Starts::new(&engine, starts);
    context.budget.progress.set(0, 0);
    let (next, block) = (AtomicU64::new(0), if matches!(method, Method::Random) { BLOCK } else { 1 });
    let mut vars = (0..).map(VarId).zip(&context.model.vars);
    let numbers = vars.find(|(_, it)| it.changing && it.is_layer && it.ty.sort().member() == Some(&Sort::Int));
    let numbers = numbers.map(|(id, _)| id);
    let work = |engine: E, mut watch: Option<&mut dyn FnMut(Frame)>| {
        let judge = Judge::new(method.clone(), series.objective, context.budget);
        let mut table = Table { context, series, engine, judge, starts: &starts, numbers, tally: Tally::default() };
        loop {
            let first = next.fetch_add(block, Relaxed);
            let mut games = first..series.games.min(first + block);
            let before = table.tally.games;
            let played = match &mut watch {
                _ if games.is_empty() => return Ok(table.tally),
                None if block > 1 => table.at_random(games),
                _ => games.try_for_each(|game| table.play(game, &mut watch)),
            };
            context.budget.progress.add_states(table.tally.games - before);
            match played {
                Ok(()) => {}
                Err(Error::Limit(limit)) => return Ok(Tally { halt: Some(limit), ..table.tally }),
                Err(stop) => {
                    next.fetch_max(series.games, Relaxed);
                    return Err((first, stop));
                }
            }
        }
    };
    let tallies = match watch {
        Some(watch) => vec![work(engine, Some(*watch))],
        None => context
            .share(series.games.div_ceil(block).try_into().unwrap_or(usize::MAX), engine, |engine| work(engine, None)),
    };
    let mut total = Tally::default();
    tallies.iter().flatten().for_each(|tally| total.merge(tally));
    tallies.into_iter().filter_map(Result::err).min_by_key(|failed| failed.0).map_or(Ok(total), |failed| Err(failed.1))
}

/// One thread's games.
struct Table<'a, E: Engine> {
    context: &'a Context<'a>,
    series: Series,
    engine: E,
    judge: Judge<'a, E>,
    starts: &'a Starts<E::State>,
    /// The first changing layer of numbers.
    numbers: Option<VarId>,
    tally: Tally,
}

impl<E: Engine> Table<'_, E> {
    fn until(&self, moves: u64) -> Until {
        Until { goal: self.series.objective == Objective::Goal, moves: moves.min(self.series.most_moves) }
    }

    fn record(&mut self, game: &Playout<E::State>) -> Result<(), Error> {
        if game.ending == Some(Ending::Fault) {
            return Err(self.context.explain(&self.engine, &game.state));
        }
        self.tally.add(&Played::of(game, self.numbers.and_then(|layer| self.largest(layer, &game.state))));
        Ok(())
    }

    /// Decoding a state would take half as long as a random game, so codes are read where there are any.
    fn largest(&self, layer: VarId, state: &E::State) -> Option<i64> {
        let Some((tables, cells)) = self.engine.tables().zip(E::cells(state)) else {
            return self.engine.decode(state).vars[layer.index()].members().iter().filter_map(Value::as_int).max();
        };
        let codes = tables.slots().iter().zip(&cells.0).filter(|(slot, _)| slot.var == layer);
        codes.max_by_key(|(_, code)| **code).and_then(|(slot, &code)| slot.values[usize::from(code)].as_int())
    }

    fn at_random(&mut self, numbers: Range<u64>) -> Result<(), Error> {
        let mut games: Vec<_> = numbers.map(|game| self.starts.game(Random::stream(self.series.seed, game))).collect();
        for stretch in 1.. {
            self.context.budget.check()?;
            let until = self.until(stretch * STRETCH);
            self.engine.play_out(&mut games, until);
            let paused = |game: &Playout<_>| game.ending == Some(Ending::Cut) && until.moves < self.series.most_moves;
            let going: Vec<_> =
                games.extract_if(.., |game| paused(game)).map(|game| Playout { ending: None, ..game }).collect();
            games.iter().try_for_each(|game| self.record(game))?;
            games = going;
            if games.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn play(&mut self, number: u64, watch: &mut Option<&mut dyn FnMut(Frame)>) -> Result<(), Error> {
        let mut game = self.starts.game(Random::stream(self.series.seed, number));
        // The player has its own random stream, so that its rollouts do not change the game's draws.
        let mut whim = Random::stream(!self.series.seed, number);
        let (until, mut choices, mut last) = (self.until(u64::MAX), Vec::new(), None);
        let Table { context, engine, judge, .. } = self;
        loop {
            game.arrive(|state| engine.is_goal(state), until);
            if let Some(watch) = watch {
                let Playout { score, moves, won, .. } = game;
                watch(Frame { game: number, last: last.take(), state: engine.decode(&game.state), score, moves, won });
            }
            if game.ending.is_some() {
                return self.record(&game);
            }
            context.budget.check()?;
            let mut step = || -> Result<Option<Ending>, Fault> {
                engine.choices(&game.state, &mut choices)?;
                if choices.is_empty() {
                    return Ok(Some(Ending::NoMove));
                }
                let choice = &choices[judge.choose(engine, &choices, &mut whim)?];
                if watch.is_some() {
                    last = Some((engine.label(&game.state, choice.index)?, engine.decode(&game.state)));
                }
                let outcome = engine.sample(&choice.after, &mut game.random)?;
                game.advance(choice.score, outcome);
                Ok(None)
            };
            if let Some(ending) = step().unwrap_or(Some(Ending::Fault)) {
                return self.record(&Playout { ending: Some(ending), ..game });
            }
        }
    }
}
