//! The seeded pseudorandom generator, SplitMix64. A seed gives the same draws on every machine.

use crate::plain::Outcome;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// A stream of draws. A clone repeats them, which is how a move is undone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random(SplitMix64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(SplitMix64::seed_from_u64(seed))
    }

    /// One of many unrelated streams from one seed, so that each game has its own whichever thread plays it.
    pub fn stream(seed: u64, number: u64) -> Random {
        Random::new(Random::new(Random::new(seed).draw() ^ number).draw())
    }

    #[inline]
    pub fn draw(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number under `count`, evenly.
    #[inline]
    pub fn below(&mut self, count: u64) -> u64 {
        scale(self.draw(), count).0
    }

    /// One of the outcomes of a move or a start, by their probabilities. A lone outcome takes no draw.
    pub fn pick<'a>(&mut self, outcomes: &'a [Outcome]) -> &'a Outcome {
        &outcomes[self.by_probability(outcomes.iter().map(|outcome| outcome.probability))]
    }

    /// The position of one of some probabilities that add up to 1.
    pub fn by_probability(&mut self, probabilities: impl ExactSizeIterator<Item = f64>) -> usize {
        let last = probabilities.len().saturating_sub(1);
        let mut left = if last == 0 { 0.0 } else { self.fraction() };
        let spent = |probability: &f64| {
            left -= probability;
            left >= 0.0
        };
        probabilities.take(last).take_while(spent).count()
    }

    /// The position of one of some whole weights, not all 0.
    pub fn by_weight(&mut self, weights: &[u64]) -> usize {
        let mut left = self.below(weights.iter().sum());
        weights.iter().take_while(|&&weight| left.checked_sub(weight).map(|rest| left = rest).is_some()).count()
    }

    /// A number from 0 up to but not including 1.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        (self.draw() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// A number under `count`, and what is left of the draw to pick something else with.
#[inline]
pub fn scale(draw: u64, count: u64) -> (u64, u64) {
    let product = u128::from(draw) * u128::from(count);
    ((product >> 64) as u64, product as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_draws() {
        // The first output of SplitMix64 from 0, as published with the generator.
        assert_eq!(Random::new(0).draw(), 0xE220_A839_7B1D_CDAF);
        assert_eq!(Random::new(0).below(1000), 883);
    }

    #[test]
    fn picks_follow_their_odds() {
        let mut random = Random::new(7);
        let (mut weighted, mut probable) = ([0i32; 3], [0i32; 3]);
        for _ in 0..10_000 {
            weighted[random.by_weight(&[1, 0, 3])] += 1;
            probable[random.by_probability([0.25, 0.0, 0.75].into_iter())] += 1;
        }
        for counts in [weighted, probable] {
            assert!((counts[0] - 2500).abs() < 200 && counts[1] == 0, "{counts:?}");
        }
    }
}
