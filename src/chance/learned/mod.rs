//! An n-tuple network (Szubert and Jaśkowski, 2014): a value function that sums table entries for small sets of cells.

mod encoder;
mod file;
mod growth;
mod lookahead;
mod train;
mod tuples;

#[cfg(test)]
mod tests;

pub use lookahead::Lookahead;
pub use train::{TrainingConfig, quick_network, train};

use super::engine::Rules;
use super::{Context, Error, Objective};
use crate::machine::tabulated::{Cells, Projector, Words};
use crate::passes::Pass;
use crate::search::{Limit, prefetch};
use encoder::FeatureEncoder;
use growth::Growth;
use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use tuples::Shape;

/// Estimates the reward still to come, from an afterstate if the level is tabulated, and otherwise from a state. An
/// afterstate is the board after a move and before chance. Threads train it together, without locks.
pub struct Network {
    pub objective: Objective,
    /// Identifies the rules that it is for.
    fingerprint: u64,
    encoder: FeatureEncoder,
    shape: Shape,
    growth: Option<Growth>,
    projector: Projector,
    /// One `f32` for each entry of each table.
    weights: Words,
    /// Two for each weight: the sum of its errors, and of their absolute values. Only training has them.
    coherence: Option<Words>,
    games: AtomicU64,
    moves: AtomicU64,
}

/// Why a network cannot be made or loaded.
#[derive(Clone, Debug)]
pub enum Unusable {
    Stop(Error),
    /// The level has no cells or values that a table could be made of, or too many.
    NothingToSee,
    TooMuchToSee {
        limit: usize,
    },
    NotAPlayer,
    Version(u32),
    Damaged,
    OtherRules,
}

impl From<Error> for Unusable {
    fn from(stop: Error) -> Unusable {
        Unusable::Stop(stop)
    }
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Unusable::Stop(stop) => f.write_str(&stop.problem().message),
            Unusable::NothingToSee => write!(f, "this level has no changing cells or small values to learn from"),
            Unusable::TooMuchToSee { limit } => write!(f, "a player can learn from at most {limit} cells and values"),
            Unusable::NotAPlayer => write!(f, "it is not a file that `puzl train` wrote"),
            Unusable::Version(found) => write!(f, "it has file format {found}, which this version cannot read"),
            Unusable::Damaged => write!(f, "it is cut short or damaged"),
            Unusable::OtherRules => write!(f, "it was trained for other rules or another board"),
        }
    }
}

impl Network {
    /// A network that has learned nothing yet, ready to train.
    pub fn new(context: &Context, objective: Objective) -> Result<Network, Unusable> {
        Network::of_size(context, &Rules::for_network(context)?, objective, tuples::MOST_ENTRIES)
    }

    fn of_size(context: &Context, rules: &Rules, objective: Objective, entries: u64) -> Result<Network, Unusable> {
        let encoder = FeatureEncoder::new(context.model)?;
        let growth = rules.tables.as_deref().filter(|_| objective == Objective::Score).and_then(Growth::derive);
        let symmetries = match &rules.tables {
            Some(tables) if context.passes.allows(Pass::Symmetry) => {
                let proved =
                    tables.symmetries(usize::MAX, |map| objective == Objective::Score || tables.keeps_goal(map));
                proved.into_iter().map(|symmetry| symmetry.slots).collect()
            }
            _ => vec![(0..encoder.len()).collect()],
        };
        let shape = Shape::choose(&context.model.board, &encoder, &symmetries, entries);
        let fingerprint = encoder.fingerprint(context, rules, objective)?;
        Ok(Network { growth, ..Network::empty(context, objective, fingerprint, encoder, shape, true)? })
    }

    fn empty(
        context: &Context,
        objective: Objective,
        fingerprint: u64,
        encoder: FeatureEncoder,
        shape: Shape,
        to_train: bool,
    ) -> Result<Network, Unusable> {
        let (projector, entries) = shape.lay_out(&encoder).ok_or(Unusable::Damaged)?;
        let bytes = (entries * size_of::<f32>() * if to_train { 3 } else { 1 }) as u64;
        context.budget.check_memory(bytes).map_err(Error::Limit)?;
        let zeroed = |len| Words::zeroed(len).map(Words::with_huge_pages).map_err(|_| Error::Limit(Limit::Memory));
        let (weights, coherence) = (zeroed(entries)?, to_train.then(|| zeroed(2 * entries)).transpose()?);
        Ok(Network {
            objective,
            fingerprint,
            encoder,
            shape,
            growth: None,
            projector,
            weights,
            coherence,
            games: 0.into(),
            moves: 0.into(),
        })
    }

    /// How many games it has learned from.
    pub fn games(&self) -> u64 {
        self.games.load(Relaxed)
    }

    /// Describes its tables, for the user.
    pub fn describe(&self) -> String {
        let widest = self.shape.tables.iter().map(|places| places[0].len()).max().unwrap_or(0);
        format!("{} tables of up to {widest} cells, read in {} places", self.shape.tables.len(), self.projector.len())
    }

    /// Appends the indices of the weights whose sum is a board's value, and prefetches those weights.
    #[inline]
    fn locate(&self, cells: &Cells, entries: &mut Vec<u32>) {
        let first = entries.len();
        match &self.growth {
            Some(growth) => self.projector.project(&growth.closed(cells), entries),
            None => self.projector.project(cells, entries),
        }
        entries[first..].iter().for_each(|&entry| prefetch(&self.weights, entry as usize));
    }

    #[inline]
    fn sum(&self, entries: &[u32]) -> f32 {
        let weights = &self.weights[..];
        let weight = |entry: &u32| load(&weights[*entry as usize]);
        let (fours, rest) = entries.as_chunks::<4>();
        let [a, b, c, d] =
            fours.iter().fold([0.0; 4], |sums, four| std::array::from_fn(|i| sums[i] + weight(&four[i])));
        (a + b) + (c + d) + rest.iter().map(weight).sum::<f32>()
    }

    /// The reward for a score: the score itself, unless the network plays for the goal or to last.
    #[inline]
    fn points(&self, score: u64) -> f32 {
        if self.objective == Objective::Score && self.growth.is_none() { score as i64 as f32 } else { 0.0 }
    }

    /// The value of a move, from its score and the value of what follows.
    #[inline]
    fn worth(&self, score: u64, later: f32) -> f32 {
        self.growth.as_ref().map_or_else(|| self.points(score) + later, |growth| 1.0 + growth.discount * later)
    }
}

#[inline]
fn load(word: &AtomicU32) -> f32 {
    f32::from_bits(word.load(Relaxed))
}

#[inline]
fn store(word: &AtomicU32, value: f32) {
    word.store(value.to_bits(), Relaxed);
}
