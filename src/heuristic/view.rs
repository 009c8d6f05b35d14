//! Another choice of variables for a task: one for each place, whose value is all that is there.
//!
//! A layer of boxes beside a player, a cell for each tile, and pieces on a board then become one task. Its values are the
//! combinations that relaxed reachability finds, so those that exclude each other never occur (compare the mutex groups
//! of Helmert, 2009). A view that leaves out or merges some state is a relaxation, and its distances are lower bounds.

use super::goal::Case;
use super::normal::{NormalTask, Operator, conjoin, contains};
use super::tokens::Tokens;
use super::{Evaluator, Heuristic};
use crate::task::{Effect, Formula, MAX_VALUES, Meaning, Origin, Task, Test, ValueSet, VariableId};
use crate::task::{members, only, set_of, single, tested};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// The most combinations of values that one view may try.
const FUEL: usize = 1 << 17;

/// The most places that a move may change: a push changes three.
const MAX_TOUCHED: usize = 3;

/// A family of variables that says something of places.
#[derive(Clone)]
pub struct Plane {
    variables: Vec<VariableId>,
    /// If its values name places, the place of each. Otherwise it has a variable for each place, in order.
    pointing: Option<Vec<Option<usize>>>,
}

/// What is on a place: the value of each plane that has a variable there, and a bit for each variable that points at it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Content(SmallVec<[u8; 4]>, u64);

pub struct View {
    pub normal: NormalTask,
    /// Whether it has a state for each state of the task, and the same moves.
    pub is_exact: bool,
    layers: Vec<Vec<VariableId>>,
    pointers: Vec<(VariableId, Vec<Option<usize>>)>,
    contents: IndexSet<Content, FxBuildHasher>,
    /// The value that stands for each content.
    values: Vec<u8>,
    /// The task's start, for the variables that never change.
    start: Vec<u8>,
}

/// The families that have a variable for each cell, or cells as values. With none, numbers are taken to name places.
pub fn planes(task: &Task, normal: &NormalTask) -> (Vec<Plane>, usize) {
    let all: Vec<VariableId> = normal.variables().collect();
    let families = all.chunk_by(|a, b| normal.families[a.index()] == normal.families[b.index()]);
    let families: Vec<_> =
        families.filter(|all| all.iter().any(|it| single(normal.ranges[it.index()]).is_none())).collect();
    let plane = |variables: &[VariableId], pointing| Plane { variables: variables.to_vec(), pointing };
    let by_cell = |variables: &&[VariableId]| {
        let first = &task.variables[variables[0].index()];
        let cell =
            |value: &Meaning| if let Meaning::Plain(value) = value { Some(value.as_cell()?.index()) } else { None };
        let cells: Vec<_> = first.values.iter().map(cell).collect();
        let is_layer = !matches!(first.origin, Origin::Scalar(_, _, None)) && variables.len() == task.cells.len();
        (is_layer || cells.iter().any(Option::is_some)).then(|| plane(variables, (!is_layer).then_some(cells)))
    };
    let found: Vec<Plane> = families.iter().filter_map(by_cell).collect();
    let values = |variables: &[VariableId]| &task.variables[variables[0].index()].values;
    let Some(largest) = families.iter().max_by_key(|it| it.len()).filter(|_| found.is_empty()) else {
        return (found, task.cells.len());
    };
    let (alike, places) = (families.iter().filter(|it| values(it) == values(largest)), values(largest).len());
    (alike.map(|variables| plane(variables, Some((0..places).map(Some).collect()))).collect(), places)
}

/// What a place may hold: the values of each layer, then the pointers that must be there, and those that may.
type PlaceTest = (usize, SmallVec<[ValueSet; 4]>, u64, u64);

/// One case of an operator, in which each pointer that moves is on a known place.
#[derive(Clone)]
struct Pinned {
    tests: Vec<PlaceTest>,
    /// The places that are read or written, ascending.
    touched: SmallVec<[usize; 4]>,
    operator: Operator,
}

impl Plane {
    /// Whether it holds tokens, none of which takes part in every move as a blank or a player does. That is quickly seen,
    /// and no view of it alone is then of any use.
    fn lacks_walker(&self, normal: &NormalTask, tokens: &[Tokens]) -> bool {
        let is_own = |variable: &VariableId| self.variables.binary_search(variable).is_ok();
        let written = normal.operators.iter().map(|operator| {
            let own = operator.effects.iter().filter(|(target, _)| is_own(target));
            own.fold(0, |all, (_, effect)| all | normal.results(operator, effect))
        });
        let always = written.filter(|&values| values != 0).fold(ValueSet::MAX, |all, values| all & values);
        let is_lone = |value| self.variables.iter().filter(|it| normal.start[it.index()] == value).count() == 1;
        self.pointing.is_none() && tokens.iter().any(|it| it.places.iter().any(is_own)) && !members(always).any(is_lone)
    }
}

impl View {
    /// The view of some planes. If it is to be `relaxed`, it merges like pointers and what is not conserved, and its moves
    /// ask nothing of places that they leave alone.
    pub fn new(
        normal: &NormalTask,
        tokens: &[Tokens],
        goal: &[Case],
        planes: &[&Plane],
        places: usize,
        relaxed: bool,
    ) -> Option<View> {
        let layers = planes.iter().filter(|it| it.pointing.is_none()).map(|it| it.variables.clone()).collect();
        let pointers = planes.iter().filter_map(|it| {
            Some(it.variables.iter().map({
                let places = it.pointing.clone()?;
                move |&variable| (variable, places.clone())
            }))
        });
        let is_exact = !relaxed && normal.changing().all(|it| planes.iter().any(|plane| plane.variables.contains(&it)));
        let (ranges, families, start, operators) = Default::default();
        let viewed =
            NormalTask { ranges, families, start, operators, goal: Formula::FALSE, has_faults: normal.has_faults };
        let (contents, values, start) = (IndexSet::default(), Vec::new(), normal.start.clone());
        let mut view =
            View { normal: viewed, is_exact, layers, pointers: pointers.flatten().collect(), contents, values, start };
        if view.pointers.len() > 64 || normal.has_runs() || matches!(planes, [one] if one.lacks_walker(normal, tokens))
        {
            return None;
        }
        for content in view.contents_of(&normal.start, places) {
            let value = view.intern(content)?;
            view.normal.start.push(value);
        }
        (view.normal.ranges, view.normal.families) =
            (view.normal.start.iter().map(|&it| only(it)).collect(), vec![0; places]);

        // In a puzzle of a known kind, a move shifts at most two things, each to one of a few places nearby.
        let (mut cases, mut pins) = (Vec::new(), 4 * normal.operators.len() + 16 * places * view.pointers.len());
        let shifted = |it: &Operator| it.effects.iter().filter(|(target, _)| view.pointer(*target).is_some()).count();
        if normal.operators.iter().any(|operator| shifted(operator) > 2) {
            return None;
        }
        for operator in &normal.operators {
            view.pin(normal, tokens, operator.clone(), &mut cases, &mut pins)?;
        }
        let (mut before, mut fuel) = (Vec::new(), FUEL);
        while std::mem::replace(&mut before, view.normal.ranges.clone()) != view.normal.ranges {
            view.normal.operators.clear();
            cases.iter().try_for_each(|case| view.add_operators(case, &mut fuel))?;
        }
        let goal =
            goal.iter().map(|case| view.tests(&view.place_tests(normal, &[], case)).map(Formula::Test).collect());
        view.normal.goal = Formula::Any(goal.map(Formula::All).collect());
        view.values = (0..view.contents.len() as u8).collect();
        if relaxed {
            view.relax(normal);
        }
        let operators =
            std::mem::take(&mut view.normal.operators).into_iter().filter_map(|it| view.normal.normalise(it));
        let operators: IndexSet<_, FxBuildHasher> = operators.filter(|it| !it.effects.is_empty()).collect();
        view.normal.operators = operators.into_iter().collect();
        view.normal.goal = view.normal.goal.clone().normal(&|it| view.normal.ranges[it.index()]);
        Some(view)
    }

    fn intern(&mut self, content: Content) -> Option<u8> {
        Some(self.contents.insert_full(content).0).filter(|&at| at < MAX_VALUES).map(|at| at as u8)
    }

    fn contents_of(&self, state: &[u8], places: usize) -> Vec<Content> {
        let content = |place: usize| Content(self.layers.iter().map(|layer| state[layer[place].index()]).collect(), 0);
        let mut contents: Vec<Content> = (0..places).map(content).collect();
        for (bit, (variable, places)) in self.pointers.iter().enumerate() {
            places[usize::from(state[variable.index()])].into_iter().for_each(|place| contents[place].1 |= 1 << bit);
        }
        contents
    }

    /// The task's state for a state of an exact view.
    pub fn original(&self, state: &[u8]) -> Vec<u8> {
        let (mut values, content) = (self.start.clone(), |place: usize| &self.contents[usize::from(state[place])]);
        for (nth, layer) in self.layers.iter().enumerate() {
            layer.iter().enumerate().for_each(|(place, variable)| values[variable.index()] = content(place).0[nth]);
        }
        for (bit, (variable, places)) in self.pointers.iter().enumerate() {
            let place = (0..state.len()).find(|&place| content(place).1 >> bit & 1 == 1);
            values[variable.index()] = places.iter().position(|it| *it == place).unwrap_or(0) as u8;
        }
        values
    }

    /// The layer and place of a variable that is no pointer.
    fn entry(&self, variable: VariableId) -> Option<(usize, usize)> {
        self.layers.iter().enumerate().find_map(|(nth, layer)| Some((nth, layer.binary_search(&variable).ok()?)))
    }

    fn pointer(&self, variable: VariableId) -> Option<usize> {
        self.pointers.iter().position(|(it, _)| *it == variable)
    }

    /// Splits an operator until each effect on the view reads only layers, and each pointer that moves is pinned.
    fn pin(
        &self,
        normal: &NormalTask,
        tokens: &[Tokens],
        mut operator: Operator,
        cases: &mut Vec<Pinned>,
        fuel: &mut usize,
    ) -> Option<()> {
        *fuel = fuel.checked_sub(1)?;
        operator.effects.retain(|(target, _)| self.entry(*target).is_some() || self.pointer(*target).is_some());
        let open = operator.effects.iter().flat_map(|(target, effect)| {
            let is_layer = self.entry(*target).is_some();
            [(!is_layer).then_some(*target), effect.source().filter(|&it| !is_layer || self.entry(it).is_none())]
        });
        if let Some(variable) = open.flatten().find(|&it| single(normal.allowed(&operator, it)).is_none()) {
            let parts = members(normal.allowed(&operator, variable))
                .filter_map(|it| normal.restrict(&operator, variable, only(it)));
            return parts.into_iter().try_for_each(|part| self.pin(normal, tokens, part, cases, fuel));
        }
        let mut touched = SmallVec::<[usize; 4]>::new();
        for (target, effect) in &operator.effects {
            touched.extend([Some(*target), effect.source()].into_iter().filter_map(|it| Some(self.entry(it?)?.1)));
            if let Some((_, places)) = self.pointer(*target).map(|bit| &self.pointers[bit]) {
                touched.extend(
                    [single(normal.allowed(&operator, *target))?, effect.image(0)]
                        .iter()
                        .filter_map(|&it| places[usize::from(it)]),
                );
            }
        }
        touched.sort_unstable();
        touched.dedup();
        (touched.len() <= MAX_TOUCHED).then_some(())?;
        // A token that the tests have placed is on none of the other places.
        let mut tests = operator.tests.clone();
        for tokens in tokens {
            let narrowed = tokens.places.iter().zip(tokens.narrow(normal, &operator.tests));
            let wanted = narrowed.filter(|(it, _)| self.entry(**it).is_some_and(|(_, place)| touched.contains(&place)));
            wanted.for_each(|(&variable, values)| _ = conjoin(&mut tests, Test { variable, values }));
        }
        cases.extend((!touched.is_empty()).then(|| Pinned {
            tests: self.place_tests(normal, &touched, &tests),
            touched,
            operator,
        }));
        Some(())
    }

    /// Tests of the task, as tests of places. Those that are `touched` are listed in any case.
    fn place_tests(&self, normal: &NormalTask, touched: &[usize], tests: &[Test]) -> Vec<PlaceTest> {
        let pointers = self.pointers.iter().map(|(variable, places)| {
            let values = tested(tests, *variable).unwrap_or(normal.ranges[variable.index()]);
            (
                members(values).map(|value| places[usize::from(value)]).collect::<SmallVec<[_; 1]>>(),
                tested(tests, *variable).is_some(),
            )
        });
        let pointers: Vec<_> = pointers.collect();
        let test = |place: usize| {
            let layers = self.layers.iter().map(|layer| tested(tests, layer[place]).unwrap_or(ValueSet::MAX));
            let (mut must, mut may) = (0, u64::MAX);
            for (bit, (places, _)) in pointers.iter().enumerate().filter(|(_, (_, is_tested))| *is_tested) {
                must |= u64::from(places[..] == [Some(place)]) << bit;
                // Where a pointer is pinned to another place, that test says it all.
                let is_said = matches!(places[..], [Some(_)]) && !touched.contains(&place);
                may &= !(u64::from(!places.contains(&Some(place)) && !is_said) << bit);
            }
            (place, layers.collect::<SmallVec<[ValueSet; 4]>>(), must, may)
        };
        let asks = |(place, layers, must, may): &PlaceTest| {
            touched.contains(place) || layers.iter().any(|&it| it != ValueSet::MAX) || (*must, *may) != (0, u64::MAX)
        };
        (0..self.normal.start.len()).map(test).filter(asks).collect()
    }

    /// The same tests, on the contents that have been found so far.
    fn tests<'a>(&'a self, tests: &'a [PlaceTest]) -> impl Iterator<Item = Test> + 'a {
        tests.iter().map(|(place, layers, must, may)| {
            let passes = |&value: &u8| {
                let Content(held, pointers) = &self.contents[usize::from(value)];
                pointers & must == *must
                    && pointers & !may == 0
                    && layers.iter().zip(held).all(|(&all, &it)| contains(all, it))
            };
            Test {
                variable: VariableId(*place as u32),
                values: set_of(members(self.normal.ranges[*place]).filter(passes)),
            }
        })
    }

    /// Adds an operator for each way in which the touched places can be filled, and notes what it puts there.
    fn add_operators(&mut self, Pinned { tests, touched, operator }: &Pinned, fuel: &mut usize) -> Option<()> {
        let tests: Vec<Test> = self.tests(tests).collect();
        let options = |place: usize| tested(&tests, VariableId(place as u32)).unwrap_or(0);
        let count = touched.iter().fold(1usize, |all, &it| all.saturating_mul(options(it).count_ones() as usize));
        *fuel = fuel.checked_sub(count.checked_add(1)?)?;
        for mut rank in (0..count).filter(|_| tests.iter().all(|test| test.values != 0)) {
            let mut viewed =
                Operator { tests: tests.clone(), effects: Vec::new(), cost: operator.cost, run: None, label: () };
            let mut before = SmallVec::<[Content; 4]>::new();
            for &place in touched {
                let choices = options(place).count_ones() as usize;
                let value = members(options(place)).nth(rank % choices)?;
                conjoin(&mut viewed.tests, Test { variable: VariableId(place as u32), values: only(value) });
                before.push(self.contents[usize::from(value)].clone());
                rank /= choices;
            }
            let (mut after, at) = (before.clone(), |place: usize| touched.binary_search(&place).ok());
            for (target, effect) in &operator.effects {
                let source = effect.source().and_then(|it| self.entry(it));
                let value = effect.image(source.map_or(Some(0), |(layer, place)| Some(before[at(place)?].0[layer]))?);
                if let Some((layer, place)) = self.entry(*target) {
                    after[at(place)?].0[layer] = value;
                } else if let Some(bit) = self.pointer(*target) {
                    let to = self.pointers[bit].1[usize::from(value)];
                    touched
                        .iter()
                        .zip(&mut after)
                        .for_each(|(&it, own)| own.1 = own.1 & !(1 << bit) | u64::from(to == Some(it)) << bit);
                }
            }
            for (&place, content) in touched.iter().zip(after) {
                let value = self.intern(content)?;
                self.normal.ranges[place] |= only(value);
                viewed.effects.push((VariableId(place as u32), Effect::Set(value)));
            }
            self.normal.operators.push(viewed);
        }
        Some(())
    }

    fn relax(&mut self, original: &NormalTask) {
        let family = |bit: usize| original.families[self.pointers[bit].0.index()];
        let look = |Content(layers, pointers): &Content| {
            (
                layers.clone(),
                (0..self.pointers.len()).filter(|bit| pointers >> bit & 1 == 1).map(family).collect::<Vec<_>>(),
            )
        };
        let looks: Vec<_> = self.contents.iter().map(look).collect();
        let alike = |value: usize| looks.iter().position(|it| *it == looks[value]).unwrap_or(value) as u8;
        self.values = (0..looks.len()).map(alike).collect();
        let (task, mut uneven) = (&mut self.normal, 0);
        for Operator { tests, effects, .. } in &task.operators {
            let mut gains = [0i8; MAX_VALUES];
            for (place, effect) in effects {
                gains[usize::from(self.values[usize::from(effect.image(0))])] += 1;
                members(tested(tests, *place).unwrap_or(0))
                    .for_each(|old| gains[usize::from(self.values[usize::from(old)])] -= 1);
            }
            uneven |= set_of((0..MAX_VALUES as u8).filter(|&value| gains[usize::from(value)] != 0));
        }
        self.values.iter_mut().filter(|it| contains(uneven, **it)).for_each(|it| *it = uneven.trailing_zeros() as u8);

        let value = |old: u8| self.values[usize::from(old)];
        let all = |old: ValueSet| set_of(members(old).map(value));
        task.start.iter_mut().for_each(|it| *it = value(*it));
        task.ranges.iter_mut().for_each(|it| *it = all(*it));
        task.goal = task.goal.substituted(&|test| Formula::Test(Test { values: all(test.values), ..test }));
        for Operator { tests, effects, .. } in &mut task.operators {
            tests.iter_mut().for_each(|test| test.values = all(test.values));
            effects.iter_mut().for_each(|(_, effect)| *effect = Effect::Set(value(effect.image(0))));
            effects.retain(|(place, effect)| tested(tests, *place) != Some(only(effect.image(0))));
            tests.retain(|test| effects.iter().any(|(place, _)| *place == test.variable));
        }
        // Moves that change as many places get one cost, as the solvers for tiles and boxes need.
        let sizes: Vec<_> = task.operators.iter().map(|it| (it.effects.len(), it.cost)).collect();
        let least: Vec<_> = (0..=3).map(|size| sizes.iter().filter(|it| it.0 == size).map(|it| it.1).min()).collect();
        task.operators
            .iter_mut()
            .for_each(|it| it.cost = least.get(it.effects.len()).copied().flatten().unwrap_or(it.cost));
    }
}

/// A heuristic on a view, as one on the task's variables.
pub struct Viewed<'a, H>(pub &'a View, pub H);

impl<H: Heuristic<[u8]>> Heuristic<[u8]> for Viewed<'_, H> {
    fn name(&self) -> String {
        self.1.name()
    }

    fn evaluator(&self) -> Evaluator<'_, [u8]> {
        let (view, mut inner, mut values) = (self.0, self.1.evaluator(), Vec::new());
        Box::new(move |state| {
            let contents = view.contents_of(state, view.normal.start.len());
            values.clear();
            values.extend(contents.iter().map(|it| view.contents.get_index_of(it).map_or(0, |at| view.values[at])));
            inner(&values)
        })
    }
}
