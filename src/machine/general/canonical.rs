//! Symmetry reduction on general code: one packed state stands for all that the proved symmetries make of it.

use super::mirror;
use super::scalarset::Orbit;
use crate::compile::Program;
use crate::machine::images::{Images, MAX_WORDS};
use crate::model::{MetricId, Model};
use crate::passes::{Pass, Verdict, Why};
use crate::source::Span;
use crate::symmetry::{Scalarset, Symmetries};
use std::sync::Arc;

/// A count adds up the images of its states in 64 bits, so it permutes no more values than give this many.
const MAX_COUNTED: u64 = 1 << 27;

pub struct Canonical {
    program: Arc<Program>,
    orbits: Vec<Orbit>,
    mirrors: Images,
    /// The loops and quantifiers that must look at every member: see [`Symmetries::unordered`].
    pub unordered: Arc<[Span]>,
    pub verdicts: [Verdict; 2],
}

impl Canonical {
    /// For a search that `keeps_goal`, or else for a count.
    pub fn new(program: &Arc<Program>, metric: MetricId, keeps_goal: bool) -> Canonical {
        let (layout, passes) = (program.plan(), program.passes());
        let model = Model { laid_out: layout.base.clone(), ..program.model().clone() };
        let symmetries = passes.run(Pass::Symmetry, || Ok::<_, Why>(Symmetries::new(&model, metric, keeps_goal)));
        let proved = || symmetries.as_ref().map_err(Why::clone);
        let sets = passes.run(Pass::Scalarsets, || sortable(program, proved()?.scalarsets()?, keeps_goal));
        let mirrors = passes.run(Pass::Mirrors, || {
            let mut images = Images::default();
            for map in proved()?.mirrors()? {
                let fields = (layout.words() <= MAX_WORDS).then(|| mirror::fields(&model, layout, &map)).flatten();
                images.add(layout.words(), fields.ok_or("a part of the state is too wide to be turned by a table")?);
            }
            Ok::<_, Why>(images)
        });
        let verdicts = [
            Verdict::of(Pass::Scalarsets, &sets, |(sets, _)| {
                let orbits =
                    sets.iter().flat_map(|set| set.orbits.iter().map(move |orbit| (orbit.len(), set.holders[0].0)));
                let each = orbits.map(|(len, var)| format!("{len} of `{}`", model.vars[var.index()].name));
                format!("interchangeable indices or values are sorted: {}", each.collect::<Vec<_>>().join(", "))
            }),
            Verdict::of(Pass::Mirrors, &mirrors, |it| format!("a state stands for up to {} images", it.order())),
        ];
        let (sets, orbits) = sets.unwrap_or_default();
        let unordered = proved().map_or(Vec::new(), |it| it.unordered(&sets, mirrors.is_ok())).into();
        Canonical { program: program.clone(), orbits, mirrors: mirrors.unwrap_or_default(), unordered, verdicts }
    }

    /// For how many states one may stand.
    pub fn order(&self) -> u64 {
        self.orbits.iter().map(Orbit::order).fold(self.mirrors.order() as u64, u64::saturating_mul)
    }

    fn tidy(&self, image: &mut [u64]) {
        mirror::tidy(self.program.plan(), image);
        self.orbits.iter().for_each(|orbit| orbit.sort(image));
    }

    /// Replaces each state by the one that stands for it.
    pub fn settle(&self, states: &mut [u64]) {
        for state in states.chunks_exact_mut(self.program.words()) {
            self.orbits.iter().for_each(|orbit| orbit.sort(state));
            self.mirrors.to_least(state, |image| self.tidy(image));
        }
    }

    /// How many positions some settled states stand for.
    pub fn positions(&self, states: &[u64]) -> u64 {
        let positions = |state| {
            let permuted: u64 = self.orbits.iter().map(|orbit| orbit.count(state)).product();
            permuted * self.mirrors.count(state, |image| self.tidy(image))
        };
        states.chunks_exact(self.program.words()).map(positions).sum()
    }
}

/// The scalarsets that can be sorted, the largest first. Two that share a var would undo each other's order.
fn sortable(
    program: &Program,
    mut found: Vec<Scalarset>,
    keeps_goal: bool,
) -> Result<(Vec<Scalarset>, Vec<Orbit>), Why> {
    tiny_sort::stable::sort_by_key(&mut found, |set| std::cmp::Reverse(set.orbits.iter().map(Vec::len).max()));
    let (mut taken, mut orbits, mut order) = (Vec::<Scalarset>::new(), Vec::new(), 1);
    for mut set in found {
        let shares_var = |other: &Scalarset| other.holders.iter().any(|it| set.holders.iter().any(|own| own.0 == it.0));
        if taken.iter().any(shares_var) {
            continue;
        }
        let mut left = order;
        for orbit in set.orbits.iter_mut().filter(|_| !keeps_goal) {
            let fits = |&nth: &u64| (left * nth <= MAX_COUNTED).then(|| left *= nth).is_some();
            orbit.truncate((1..=orbit.len() as u64).take_while(fits).count());
        }
        set.orbits.retain(|orbit| orbit.len() > 1);
        let own: Option<Vec<_>> = set.orbits.iter().map(|values| Orbit::new(program.plan(), &set, values)).collect();
        if let Some(own) = own.filter(|own| !own.is_empty()) {
            orbits.extend(own);
            taken.push(set);
            order = left;
        }
    }
    let unsorted = "interchangeable values lie in a list, index themselves, or have over 128 bits of state each";
    if taken.is_empty() { Err(unsorted.into()) } else { Ok((taken, orbits)) }
}
