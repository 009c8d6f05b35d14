//! A line of play, in four bytes a move, so that a solution of millions of moves fits wherever its search did.

use super::Level;
use crate::plain::{Label, State};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Serialize, Serializer};

/// Legal moves from a position. It serializes as the list of its printed moves.
#[derive(Clone, Debug)]
pub struct Line {
    start: State,
    end: State,
    /// Each different move, with how it is printed. One label may print in several ways, as a piece goes by its cell.
    distinct: IndexSet<(Label, String), FxBuildHasher>,
    /// Those with no pieces, which always print alike.
    plain: FxHashMap<Label, u32>,
    order: Vec<u32>,
}

impl Line {
    pub fn new(start: State) -> Line {
        Line {
            end: start.clone(),
            start,
            distinct: IndexSet::default(),
            plain: FxHashMap::default(),
            order: Vec::new(),
        }
    }

    /// Adds a move that the reference interpreter has made from [`end`](Line::end), and the state that it led to.
    pub fn push(&mut self, level: &dyn Level, label: Label, after: State) {
        let mut values = label.args.iter().chain(&label.choices);
        let is_plain = values.all(|value| value.as_piece().is_none() && value.members().is_empty());
        let id = self.plain.get(&label).copied().unwrap_or_else(|| {
            let text = level.print(&self.end, &label);
            let id = self.distinct.insert_full((label.clone(), text)).0 as u32;
            self.plain.extend(is_plain.then_some((label, id)));
            id
        });
        self.order.push(id);
        self.end = after;
    }

    /// Takes back the last move, which was made from this state.
    pub fn pop(&mut self, before: State) {
        self.order.pop();
        self.end = before;
    }

    pub fn start(&self) -> &State {
        &self.start
    }

    pub fn end(&self) -> &State {
        &self.end
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn labels(&self) -> impl DoubleEndedIterator<Item = &Label> {
        self.order.iter().map(|&id| &self.distinct[id as usize].0)
    }

    /// Each move as it is printed.
    pub fn moves(&self) -> impl Iterator<Item = &str> + Clone {
        self.order.iter().map(|&id| self.distinct[id as usize].1.as_str())
    }

    /// The printed moves, and then one that was tried at the end, if any was.
    pub fn moves_and(&self, level: &dyn Level, tried: Option<&Label>) -> String {
        let tried = tried.map(|label| level.print(&self.end, label));
        self.moves().chain(tried.as_deref()).collect::<Vec<_>>().join(" ")
    }

    /// The start, and the state after each move, which are made again. The level must have no chance.
    pub fn states<'a>(&'a self, level: &'a dyn Level) -> impl Iterator<Item = State> + 'a {
        let make = move |state: &mut State, label| {
            *state = level.make(state, label).expect("the move has been made before").outcomes.remove(0).state;
            Some(state.clone())
        };
        std::iter::once(self.start.clone()).chain(self.labels().scan(self.start.clone(), make))
    }
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.moves())
    }
}
