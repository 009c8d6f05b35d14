//! TD(λ) learning by self-play, with each weight's learning rate set by temporal coherence (Jaśkowski, 2018).

use super::{Lookahead, Network, load, store};
use crate::chance::engine::{Engine, Rules, Starts, with_engine};
use crate::chance::{Context, Ending, Error, Objective, Played, Random};
use crate::machine::tabulated::{Choice, Fault, Playout, Until};
use crate::plain::Outcome;
use crate::search::{Limit, prefetch};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The λ of the λ-return: the share of a target that comes from the next position's own target, not its estimate.
const LAMBDA: f32 = 0.5;

/// How long to train for. The budget's deadline ends it too.
#[derive(Clone, Copy, Debug)]
pub struct TrainingConfig {
    pub games: u64,
    pub seed: u64,
    /// A game is cut short after this many moves.
    pub most_moves: u64,
}

/// Trains a network that was made or read to be trained, and tells `on_game` of each game. Gives the limit that ended
/// it, if any did. On one thread, the same games and seed give the same network.
pub fn train(
    context: &Context,
    network: &Network,
    config: TrainingConfig,
    on_game: &(dyn Fn(&Played) + Sync),
) -> Result<Option<Limit>, Error> {
    let mut rules = Rules::for_network(context)?;
    let games = network.games()..network.games().saturating_add(config.games);
    let result = with_engine!(rules, context, engine => train_on(context, network, (config, games.end), engine, &rules.starts, on_game));
    match result {
        Ok(()) => Ok(None),
        Err(Error::Limit(limit)) => Ok(Some(limit)),
        Err(stop) => Err(stop),
    }
}

fn train_on<E: Engine>(
    context: &Context,
    network: &Network,
    (config, end): (TrainingConfig, u64),
    engine: E,
    starts: &[Outcome],
    on_game: &(dyn Fn(&Played) + Sync),
) -> Result<(), Error> {
    let (starts, next) = (Starts::new(&engine, starts), AtomicU64::new(network.games()));
    let until = Until { goal: network.objective == Objective::Goal, moves: config.most_moves };
    let work = |engine: E| {
        let mut learner = Learner {
            network,
            engine,
            lookahead: Lookahead::new(context.budget),
            entries: Vec::new(),
            gains: Vec::new(),
        };
        while let Ok(number) = next.try_update(Relaxed, Relaxed, |number| (number < end).then(|| number + 1)) {
            let mut game = starts.game(Random::stream(config.seed ^ TRAINING, number));
            learner.play(context, &mut game, until)?;
            if game.ending == Some(Ending::Fault) {
                next.store(end, Relaxed);
                return Err(context.explain(&learner.engine, &game.state));
            }
            learner.learn();
            network.games.fetch_add(1, Relaxed);
            network.moves.fetch_add(game.moves, Relaxed);
            on_game(&Played::of(&game));
        }
        Ok(())
    };
    let results = context.share(usize::MAX, engine, work);
    results.into_iter().filter_map(Result::err).min_by_key(|stop| matches!(stop, Error::Limit(_))).map_or(Ok(()), Err)
}

/// Mixed into the seed, so that training does not play the games that `autoplay` plays from the same seed.
const TRAINING: u64 = 0x7472_6169_6E69_6E67;

/// One thread's learner, and the game that it has just played.
struct Learner<'a, E: Engine> {
    network: &'a Network,
    engine: E,
    lookahead: Lookahead<'a, E>,
    /// The weight indices of each position, end to end.
    entries: Vec<u32>,
    /// The reward between each position and the next.
    gains: Vec<f32>,
}

impl<E: Engine> Learner<'_, E> {
    fn play(&mut self, context: &Context, game: &mut Playout<E::State>, until: Until) -> Result<(), Limit> {
        self.entries.clear();
        self.gains.clear();
        let mut choices = Vec::new();
        game.arrive(|state| self.engine.is_goal(state), until);
        context.budget.check()?;
        while game.ending.is_none() {
            if game.moves % 64 == 63 {
                context.budget.check()?;
            }
            if self.step(game, until, &mut choices).is_err() {
                game.ending = Some(Ending::Fault);
            }
        }
        Ok(())
    }

    fn step(
        &mut self,
        game: &mut Playout<E::State>,
        until: Until,
        choices: &mut Vec<Choice<E::After>>,
    ) -> Result<(), Fault> {
        let (network, by_afterstates) = (self.network, self.engine.tables().is_some());
        if !by_afterstates {
            network.locate(&network.encoder.view(&self.engine.decode(&game.state)), &mut self.entries);
            self.gains.push(0.0);
        }
        self.engine.choices(&game.state, choices)?;
        // Ties are broken at random. That is the only exploration, and it gets a network of zeros started.
        let (mut best, mut best_value, mut ties, mut seen) = (0, f32::NEG_INFINITY, 0, 0);
        self.lookahead.rate(network, &mut self.engine, choices, 1, &mut |value| {
            ties = if value > best_value { 1 } else { ties + u64::from(value == best_value) };
            if value > best_value || value == best_value && game.random.below(ties) == 0 {
                (best, best_value) = (seen, value);
            }
            seen += 1;
        })?;
        let Some(choice) = choices.get(best) else {
            game.ending = Some(Ending::NoMove);
            return Ok(());
        };
        self.gain(network.points(choice.score));
        if by_afterstates {
            let width = network.projector.len();
            self.entries.extend_from_slice(&self.lookahead.entries[best * width..][..width]);
            self.gains.push(0.0);
        }
        let outcome = self.engine.sample(&choice.after, &mut game.random)?;
        self.gain(network.points(outcome.score));
        game.advance(choice.score, outcome);
        game.arrive(|state| self.engine.is_goal(state), until);
        self.gain(f32::from(u8::from(game.ending == Some(Ending::Won))));
        Ok(())
    }

    fn gain(&mut self, amount: f32) {
        if let Some(last) = self.gains.last_mut() {
            *last += amount;
        }
    }

    /// Updates the game's positions from last to first, so that each learns from a successor that is already updated.
    fn learn(&mut self) {
        let (network, width) = (self.network, self.network.projector.len());
        let coherence = network.coherence.as_ref().expect("the network was made or read to be trained");
        let (weights, coherence) = (&network.weights[..], coherence.as_chunks::<2>().0);
        let (mut to_come, share) = (0.0, 1.0 / width as f32);
        for (i, gain) in self.gains.iter().enumerate().rev() {
            for &entry in &self.entries[i.saturating_sub(2) * width..][..width] {
                prefetch(coherence, entry as usize);
                prefetch(weights, entry as usize);
            }
            let (entries, target) = (&self.entries[i * width..][..width], gain + to_come);
            let mut value = network.sum(entries);
            let error = target - value;
            for &entry in entries {
                // Temporal coherence: the rate is |sum of errors| / sum of |errors|, so it falls as errors cancel out.
                let (weight, [sum, size]) = (&weights[entry as usize], &coherence[entry as usize]);
                let (new_sum, new_size) = (load(sum) + error, load(size) + error.abs());
                let step = share * error * new_sum.abs() / new_size.max(f32::MIN_POSITIVE);
                store(weight, load(weight) + step);
                store(sum, new_sum);
                store(size, new_size);
                value += step;
            }
            to_come = LAMBDA * target + (1.0 - LAMBDA) * value;
        }
    }
}
