//! Breadth-first search in memory: which store holds the states, and when it gives way to another.
//!
//! Every search begins in [`listed`], which costs nothing to set up. A large one of one-word states moves on to a
//! [`table`] or a [`bitmap`], which threads fill in any order. Those two choose the same path, and the counters that
//! end the first stage depend on the space alone.

mod bitmap;
mod listed;
mod queue;
mod sweep;
mod table;

use super::outcome::Tally;
use super::{Facts, Gate, Limit, Outcome, Question, Search, Settings, Space};
use bitmap::{Bitmap, Ranking};
use sweep::Sweep;
use table::Table;

/// A search of more states than this is worth a table on huge pages.
pub const LARGE: u64 = 1 << 16;

/// A search of a space of unit costs.
pub struct Breadth<'a> {
    sweep: Sweep<'a>,
    facts: Facts,
    settings: &'a Settings,
    question: Question,
    ranking: Option<Ranking>,
    /// How many states the first stage takes, and from how many a bitmap is worth having.
    first_stage: u64,
    bitmap_from: u64,
    store: Stored<'a>,
}

/// Where the states are. A search that outgrows its table and its bitmap goes back to the list for good.
enum Stored<'a> {
    List { until: u64 },
    Table(Table<'a>),
    Bitmap(Bitmap<'a>),
}

impl Search for Breadth<'_> {
    fn through(&mut self, gate: &mut Gate) -> (Outcome, Tally) {
        loop {
            let sweep = &mut self.sweep;
            let ended = match &mut self.store {
                Stored::List { until } => match sweep.first_stage.run(&mut sweep.workers, gate, *until) {
                    Some(outcome) => return (outcome, gate.take(&mut sweep.first_stage.tally)),
                    None => Ok(None),
                },
                Stored::Table(table) => sweep.run(table, gate, self.bitmap_from),
                Stored::Bitmap(bitmap) => sweep.run(bitmap, gate, u64::MAX),
            };
            if let Some(ended) = ended.transpose().or_else(|| self.next_store().err().map(Err)) {
                return self.sweep.ended(ended, gate);
            }
        }
    }
}

impl<'a> Breadth<'a> {
    /// It leaves the first stage at about `large` states.
    pub fn new(space: &'a dyn Space, settings: &'a Settings, question: Question, large: u64) -> Self {
        let (facts, is_narrow) = (space.facts(), space.words() == 1);
        let ranking = Ranking::of(&facts).filter(|ranking| is_narrow && ranking.fits(question, &settings.budget));
        let bitmap_from = ranking.map_or(u64::MAX, |ranking| ranking.worth_from(question));
        let first_stage = match question {
            _ if !is_narrow => u64::MAX,
            // A table finds its path by expanding every layer again, which costs more than a list until it is large.
            Question::Goal if bitmap_from > 4 * large => 8 * large,
            _ if bitmap_from > 4 * large => large,
            Question::Count => bitmap_from.max(large / 16), // A count has no path to recover, so it gains sooner.
            _ => bitmap_from.max(large),
        };
        let (sweep, store) = (Sweep::new(space, &facts, settings, question), Stored::List { until: first_stage });
        Breadth { sweep, facts, settings, question, ranking, first_stage, bitmap_from, store }
    }

    fn next_store(&mut self) -> Result<(), Limit> {
        let Breadth { sweep, facts, settings, question, bitmap_from, first_stage, .. } = self;
        let last = std::mem::replace(&mut self.store, Stored::List { until: u64::MAX });
        let (was_list, was_bitmap) = (matches!(last, Stored::List { .. }), matches!(last, Stored::Bitmap(_)));
        drop(last);
        if was_list
            && bitmap_from > first_stage
            && let Some(table) = sweep.begin(Table::new(facts, settings, *question))?
        {
            self.store = Stored::Table(table);
        // The bitmap begins again from the first stage, which repeats a small part of the work and copies nothing.
        } else if let Some(ranking) =
            self.ranking.filter(|_| !was_bitmap && *bitmap_from <= sweep.stored().max(*first_stage))
            && let Some(bitmap) = sweep.begin(Bitmap::new(ranking, facts, settings, *question))?
        {
            self.store = Stored::Bitmap(bitmap);
        }
        Ok(())
    }
}
