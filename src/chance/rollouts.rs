//! Flat Monte Carlo search, with sequential halving (Karnin, Koren and Somekh, 2013): rates moves by random games.

use super::engine::Engine;
use super::{Objective, Random};
use crate::machine::tabulated::{Choice, Fault, Playout, Until};

/// The work for one decision, by [`Engine::move_cost`].
const WORK: u64 = 1_500_000;

/// A game with slow rules still gets `FEWEST_MOVES` moves for a decision, unless they cost more than `MOST_WORK`.
const FEWEST_MOVES: u64 = 10_000;
const MOST_WORK: u64 = 20_000_000;

/// What starting a game costs, in moves.
const SET_UP: u64 = 4;

/// Random games stop after this many moves, since they say little about what lies further off.
const HORIZON: u64 = 500;

/// The totals of the random games after one move.
#[derive(Clone, Copy, Default)]
struct Record {
    games: f64,
    score: f64,
    wins: f64,
    /// Wins, discounted by their length, so that a player who is sure to win does not put it off.
    quick_wins: f64,
}

/// The index and mean result of each move, the best first, and how many games that took. An error in the rules only
/// ends the random game that meets it, since real play may never get there.
pub fn rank<E: Engine>(
    engine: &mut E,
    objective: Objective,
    choices: &[Choice<E::After>],
    random: &mut Random,
) -> Result<(Vec<(usize, f64)>, u64), Fault> {
    let cost = engine.move_cost();
    let moves = (WORK / cost).max(FEWEST_MOVES.min(MOST_WORK / cost));
    let until = Until { goal: objective == Objective::Goal, moves: HORIZON };
    let mut records = vec![Record::default(); choices.len()];
    // Shuffle to break ties at random, so that a player who sees no difference does not go round in a cycle.
    let mut order: Vec<usize> = (0..choices.len()).collect();
    (1..order.len()).for_each(|i| order.swap(i, random.below(i as u64 + 1) as usize));
    // Each stage has an equal share of the work, and drops the worse half of the moves.
    let stages = u64::from(choices.len().next_power_of_two().ilog2().max(1));
    let (mut games, mut spent, mut played) = (Vec::new(), 0, 0u64);
    for stage in 0..stages {
        let running = &mut order[..choices.len().div_ceil(1 << stage)];
        while spent < moves * (stage + 1) / stages && !running.is_empty() {
            let left = moves * (stage + 1) / stages - spent;
            let each = (left * played / spent.max(1) / running.len() as u64).clamp(1, 64) as usize;
            games.clear();
            for _ in 0..each {
                // Common random numbers: the same draws after each move make the differences less noisy.
                let seed = random.draw();
                for choice in running.iter().map(|&i| &choices[i]) {
                    let mut random = Random::new(seed);
                    let outcome = engine.sample(&choice.after, &mut random)?;
                    let mut game = Playout::new(outcome.state.clone(), random);
                    game.advance(choice.score, outcome);
                    games.push(game);
                }
            }
            engine.play_out(&mut games, until);
            for (game, &i) in games.iter().zip(running.iter().cycle()) {
                let (record, won) = (&mut records[i], f64::from(u8::from(game.won)));
                record.games += 1.0;
                record.score += game.score as f64;
                record.wins += won;
                record.quick_wins += won / (1.0 + game.moves as f64 / HORIZON as f64);
                spent += game.moves + SET_UP;
            }
            played += games.len() as u64;
        }
        tiny_sort::stable::sort_by(running, |&a, &b| {
            let (a, b) = (records[a], records[b]);
            let (by_score, by_wins) = (b.score.total_cmp(&a.score), b.quick_wins.total_cmp(&a.quick_wins));
            if objective == Objective::Score { by_score.then(by_wins) } else { by_wins.then(by_score) }
        });
    }
    let mean = |record: Record| if objective == Objective::Score { record.score } else { record.wins } / record.games;
    Ok((order.into_iter().map(|i| (i, mean(records[i]))).collect(), played))
}
