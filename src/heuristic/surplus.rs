//! A bound from a value that too many variables hold: how many must lose it, over the most that one move takes away.
//!
//! A jump in peg solitaire empties two holes and fills one, so it takes away one peg.

use super::goal::Case;
use super::normal::{NormalTask, Operator, Rate, contains};
use crate::heuristic::{Evaluator, Heuristic};
use crate::task::{VariableId, only};
use std::collections::BTreeSet;

pub struct Surplus {
    value: u8,
    /// The variables of one family that can change and can hold the value.
    places: Vec<VariableId>,
    /// In no goal do more of them hold it.
    most: usize,
    /// At which moves take it away.
    rate: Rate,
}

impl Surplus {
    /// The one that is highest at the start, among those that the fuel suffices to try.
    pub fn find(normal: &NormalTask, cases: &[Case], fuel: u64) -> Option<Surplus> {
        let held: BTreeSet<_> =
            normal.changing().map(|it| (normal.families[it.index()], normal.start[it.index()])).collect();
        let price = normal.ranges.len() + cases.iter().map(Vec::len).sum::<usize>();
        let tried = held.into_iter().take((fuel / price.max(1) as u64) as usize);
        let all = tried.filter_map(|(family, value)| Surplus::prove(normal, cases, family, value));
        all.max_by_key(|it| it.bound(&normal.start))
    }

    /// It fails if the start has no surplus, or a free move can lessen it.
    fn prove(normal: &NormalTask, cases: &[Case], family: u32, value: u8) -> Option<Surplus> {
        let is_place = |it: VariableId| {
            let range = normal.ranges[it.index()];
            normal.families[it.index()] == family && contains(range, value) && range != only(value)
        };
        let places: Vec<_> = normal.variables().filter(|&it| is_place(it)).collect();
        let barred =
            |case: &Case| case.iter().filter(|it| is_place(it.variable) && !contains(it.values, value)).count();
        let most = places.len() - cases.iter().map(barred).min()?;
        if holders(&places, value, &normal.start) <= most {
            return None;
        }

        let taken = |operator: &Operator| {
            let effects = operator.effects.iter().filter(|(target, _)| is_place(*target));
            let may_lose = effects.clone().filter(|(target, _)| contains(normal.allowed(operator, *target), value));
            let must_gain = effects.filter(|(_, effect)| normal.results(operator, effect) == only(value));
            may_lose.count().saturating_sub(must_gain.count())
        };
        let rate = normal.fastest_rate(taken).filter(|rate| !rate.is_free())?;
        Some(Surplus { value, places, most, rate })
    }

    fn bound(&self, state: &[u8]) -> u64 {
        self.rate.cost_of(holders(&self.places, self.value, state).saturating_sub(self.most) as u64)
    }
}

fn holders(places: &[VariableId], value: u8, state: &[u8]) -> usize {
    places.iter().filter(|place| state[place.index()] == value).count()
}

impl Heuristic<[u8]> for Surplus {
    fn name(&self) -> String {
        "a count of surplus values".into()
    }

    fn evaluator(&self) -> Evaluator<'_, [u8]> {
        Box::new(|state| self.bound(state))
    }
}
