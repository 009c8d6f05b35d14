//! Takes out of a finished level the invented values that no move ever uses, such as signs that point off the board.

use super::habits::Habits;
use super::judge::Judge;
use super::{Found, Wish, explored};
use crate::analysis::Template;
use crate::model::{Model, Value};
use crate::search::Budget;

/// The most states to explore in all for one level. It counts each try as this many more, for its compiling.
const MOST_STATES: usize = 1_000_000;
const EACH_TRY: usize = 1000;

pub struct Tidier<'a> {
    pub wish: &'a Wish,
    pub template: &'a Template<'a>,
    pub habits: &'a Habits,
    pub budget: &'a Budget,
}

/// A value with the `nth` of all the members of its sets left out, if it has so many. It counts `nth` down.
fn without(value: &Value, nth: &mut usize) -> Option<Value> {
    match value {
        Value::Set(members) if *nth < members.len() => {
            Some(Value::set(members.iter().enumerate().filter(|(at, _)| at != nth).map(|(_, it)| it.clone())))
        }
        Value::Set(members) => {
            *nth -= members.len();
            None
        }
        _ => value.members().iter().enumerate().find_map(|(at, entry)| {
            let less = without(entry, nth)?;
            let mut entries = value.members().to_vec();
            entries[at] = less;
            Some(Value::list(entries))
        }),
    }
}

impl Tidier<'_> {
    /// The level with less in it, if that has as many states and moves, and is still what was wished for.
    pub fn tidied(&self, found: &Found) -> Option<Found> {
        let mut model = Model { laid_out: found.draft.start.clone(), start: None, ..found.draft.model.clone() };
        self.wish.varied.iter().find_map(|layer| without(&model.laid_out.vars[layer.index()], &mut 0))?;
        let size = |model: &Model| {
            let graph = explored(model, self.wish, self.wish.max_states, self.budget).ok()??;
            graph.cut().is_none().then(|| (graph.len(), graph.edge_count(), graph.optimum()))
        };
        let whole = size(&model)?;
        let mut tries = MOST_STATES / (whole.0 + EACH_TRY);
        for layer in self.wish.varied.iter().map(|layer| layer.index()) {
            let mut nth = 0;
            while let Some(less) = without(&model.laid_out.vars[layer], &mut { nth }).filter(|_| tries > 0) {
                let more = std::mem::replace(&mut model.laid_out.vars[layer], less);
                if size(&model) != Some(whole) {
                    (model.laid_out.vars[layer], nth) = (more, nth + 1);
                }
                tries -= 1;
            }
        }
        let graph = explored(&model, self.wish, self.wish.max_states, self.budget).ok()??;
        let flaw = Judge::new(&model, &graph, self.wish, self.habits).flaw(graph.starts()[0].0, self.budget).ok()?;
        flaw.is_none().then_some(())?;
        Some(Found { draft: self.template.draft(&model, &model.laid_out)?, ..*found })
    }
}
