//! Estimates the number of states by counting collisions (the birthday paradox), to stop early if they cannot fit.
//!
//! Two draws from `n` states are equal with probability at least `1 / n`, however uneven the odds. So if many random
//! games hardly ever stand on the same state, there must be many states.

use crate::chance::engine::Engine;
use crate::chance::{Error, Random};
use crate::machine::tabulated::{Ending, Playout, Until};
use crate::search::{Budget, Limit};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::BTreeMap;
use std::hash::BuildHasher;

/// Sampling takes about as long as exploring this many states.
pub const WORTH_SAMPLING: usize = 300_000;

const MOST_MOVES: u64 = 400;

/// A copied game is not sampled for this many moves, so that it can diverge from its original.
const PARTING: u64 = 12;

/// The most that one round may cost, by [`Engine::move_cost`].
const MOST_COST: u64 = 3_000_000_000;

/// What the sampled games count as one state, and where they end.
pub struct Sampled<'a, S> {
    pub to_goal: bool,
    /// Gives a state's layer and a hash of its key. Layers share no state, so their sizes add up. Without layers, games
    /// are grouped by their number of moves. Those groups may overlap, so only the largest counts.
    pub layer: Option<LayerOf<'a, S>>,
}

type LayerOf<'a, S> = &'a dyn Fn(&S) -> (u64, u64);

/// Fails if it is statistically clear that more states can be reached than fit in memory at `bytes` each.
pub fn check<E: Engine>(
    budget: &Budget,
    bytes: u64,
    engine: &mut E,
    roots: &[E::State],
    sampled: Sampled<E::State>,
) -> Result<(), Error> {
    let fit = budget.memory_limit() / bytes;
    let room = fit.min(budget.expansions.unwrap_or(u64::MAX)) as f64;
    let needed = (room * if sampled.layer.is_some() { 2.0 } else { 32.0 }).sqrt().clamp(2048.0, 262_144.0) as usize;
    for games in [2048, 8192].into_iter().filter(|&games| 2 * games <= needed).chain([needed]) {
        let (least, most) = round(budget, engine, roots, &sampled, games, (room, games == needed))?;
        if least > fit as f64 {
            let unit = 10f64.powf(least.log10().floor());
            return Err(Error::TooLarge { at_least: (least / unit).floor() * unit });
        } else if least > room {
            return Err(Limit::Expansions.into());
        } else if most <= room {
            break;
        }
    }
    Ok(())
}

/// The games that have been seen in one layer, or after one number of moves.
#[derive(Default)]
struct Stratum {
    seen: FxHashMap<u64, u32>,
    games: f64,
    /// The collisions: how many pairs of them were at the same state.
    meetings: f64,
}

/// Plays some games side by side, and gives a low and a high estimate of the number of states. It stops once the low
/// one is past `room`. Unless this is the `last` round, it also stops once the high one is.
fn round<E: Engine>(
    budget: &Budget,
    engine: &mut E,
    roots: &[E::State],
    sampled: &Sampled<E::State>,
    count: usize,
    (room, last): (f64, bool),
) -> Result<(f64, f64), Limit> {
    let mut random = Random::new(count as u64);
    // A game's `moves` counts the moves since it was copied.
    let mut copy =
        |state: &E::State, moves| Playout { moves, ..Playout::new(state.clone(), Random::new(random.draw())) };
    let mut games: Vec<_> = roots.iter().cycle().take(count).map(|root| copy(root, PARTING)).collect();
    let (mut strata, mut least, mut most) = (BTreeMap::<u64, Stratum>::new(), 0f64, 0f64);
    // The last layer that was added to the estimates. No layer may count twice.
    let mut closed = None;
    let combine = |total: f64, size: f64| if sampled.layer.is_some() { total + size } else { total.max(size) };
    for moves in 0..MOST_MOVES.min(MOST_COST / engine.move_cost() / count as u64) {
        budget.check()?;
        let ages: Vec<u64> = games.iter_mut().map(|game| std::mem::take(&mut game.moves)).collect();
        engine.play_out(&mut games, Until { goal: sampled.to_goal, moves: 1 });
        games.iter_mut().zip(ages).for_each(|(game, age)| game.moves += age);
        games.retain_mut(|game| game.ending.take() == Some(Ending::Cut));
        let mut lowest = u64::MAX;
        for game in games.iter().filter(|game| game.moves >= PARTING) {
            let (layer, hash) =
                sampled.layer.map_or_else(|| (moves, FxBuildHasher.hash_one(&game.state)), |layer| layer(&game.state));
            if closed.is_some_and(|closed| layer <= closed) {
                continue;
            }
            let stratum = strata.entry(layer).or_default();
            let seen = stratum.seen.entry(hash).or_default();
            (stratum.games, stratum.meetings, *seen) =
                (stratum.games + 1.0, stratum.meetings + f64::from(*seen), *seen + 1);
            lowest = lowest.min(layer);
        }
        while let Some(done) = strata.first_entry().filter(|first| *first.key() <= lowest) {
            closed = Some(*done.key());
            let Stratum { games, meetings, .. } = done.remove();
            let pairs = games * (games - 1.0) / 2.0;
            least = combine(least, pairs / (meetings + 4.0 * meetings.sqrt() + 12.0));
            most = combine(
                most,
                if games * 4.0 > count as f64 { pairs / (meetings - 2.0 * meetings.sqrt()).max(0.0) } else { 0.0 },
            );
        }
        if games.is_empty() || least > room || most > room && !last {
            break;
        }
        // Replace each finished game with a copy of a live one. Copies collide more, which only lowers the estimate.
        let going = games.len();
        for i in going..count {
            games.push(copy(&games[(i + moves as usize * 7919) % going].state, 0));
        }
    }
    Ok((least, most))
}
