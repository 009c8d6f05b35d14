//! Path conditions, here called cases: what is assumed of the state before a move, and how a run forks where that is
//! not enough.

use super::world::World;
use super::{Grounder, Halt, Step};
use crate::model::MoveId;
use crate::task::{Test, ValueSet, VariableId, first_values};
use smallvec::SmallVec;

/// One path through a move: tests on the state before it, and the arguments and choices picked so far.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub of_move: u32,
    tests: Vec<Test>,
    /// Which argument or choice is taken, at each in turn.
    picks: SmallVec<[u32; 4]>,
}

impl Case {
    pub fn of(id: MoveId) -> Case {
        Case { of_move: id.0, ..Case::default() }
    }
}

/// The cases still to run.
#[derive(Default)]
pub struct Agenda {
    ready: Vec<Case>,
    /// For each variable, the cases that need a value of it that is not yet reachable.
    waiting: Vec<Vec<(ValueSet, Case)>>,
}

impl Agenda {
    pub fn new(world: &World) -> Agenda {
        Agenda { ready: Vec::new(), waiting: vec![Vec::new(); world.variables.len()] }
    }

    pub fn add(&mut self, case: Case, world: &World) {
        match case.tests.iter().find(|test| test.values & world.reachable(test.variable) == 0) {
            None => self.ready.push(case),
            // An agenda made by `default` is for after the search for rules, when nothing new can be reached.
            Some(_) if self.waiting.is_empty() => {}
            Some(&Test { variable, values }) => self.waiting[variable.index()].push((values, case)),
        }
    }

    pub fn next(&mut self) -> Option<Case> {
        self.ready.pop()
    }

    /// Whether a case that needs this would ever be run.
    fn may_run(&self, test: Test, world: &World) -> bool {
        !self.waiting.is_empty() || test.values & world.reachable(test.variable) != 0
    }

    /// Makes values reachable, and says whether any is new.
    pub fn reach(&mut self, variable: VariableId, values: ValueSet, world: &mut World) -> bool {
        let is_new = values & !world.reachable(variable) != 0;
        if is_new {
            world.variables[variable.index()].reachable |= values;
            let woken = self.waiting[variable.index()].extract_if(.., |(wanted, _)| *wanted & values != 0);
            woken.collect::<SmallVec<[_; 4]>>().into_iter().for_each(|(_, case)| self.add(case, world));
        }
        is_new
    }
}

/// What the running case knows of the state before the move.
#[derive(Clone, Default)]
pub struct Knowledge {
    allowed: Vec<ValueSet>,
    /// The variables that are narrowed, with all their values.
    narrowed: Vec<Test>,
    /// The variables that have met another in one operation.
    pub compared: Vec<VariableId>,
}

impl Knowledge {
    pub fn new(world: &World) -> Knowledge {
        let allowed = world.variables.iter().map(|variable| first_values(variable.values.len())).collect();
        Knowledge { allowed, ..Knowledge::default() }
    }

    #[inline]
    pub fn allowed(&self, variable: VariableId) -> ValueSet {
        self.allowed[variable.index()]
    }

    pub fn tests(&self) -> impl ExactSizeIterator<Item = Test> + '_ {
        self.narrowed.iter().map(|&Test { variable, .. }| Test { variable, values: self.allowed(variable) })
    }

    /// Narrows a variable, whether or not the values are reachable.
    pub fn learn(&mut self, Test { variable, values }: Test) {
        if !self.narrowed.iter().any(|known| known.variable == variable) {
            self.narrowed.push(Test { variable, values: self.allowed(variable) });
        }
        self.allowed[variable.index()] &= values;
    }

    /// Forgets everything, and assumes what a case does.
    pub fn assume(&mut self, case: &Case) {
        self.narrowed.drain(..).for_each(|all| self.allowed[all.variable.index()] = all.values);
        self.compared.clear();
        for test in &case.tests {
            self.narrowed.push(Test { variable: test.variable, values: self.allowed(test.variable) });
            self.allowed[test.variable.index()] = test.values;
        }
    }
}

impl Grounder<'_> {
    /// Goes back to before the move, for another case.
    pub(super) fn begin(&mut self, case: Case) {
        self.knowledge.assume(&case);
        self.case = case;
        self.vars.clone_from(&self.world.vars);
        self.pieces.clear();
        self.locals.clear();
        self.choices.clear();
        (self.picks_used, self.frame, self.catchers) = (0, 0, 0);
    }

    /// The running case as far as it has come.
    pub(super) fn so_far(&self) -> Case {
        let mut tests = Vec::with_capacity(self.knowledge.narrowed.len() + 1);
        tests.extend(self.knowledge.tests());
        Case { of_move: self.case.of_move, tests, picks: self.case.picks.clone() }
    }

    /// Leaves for later the part of this case that passes a test, and then makes the pick if there is one.
    pub(super) fn defer(&mut self, test: Option<Test>, pick: Option<u32>) -> Step {
        if test.is_some_and(|test| !self.agenda.may_run(test, &self.world)) {
            return Ok(());
        }
        let mut case = self.so_far();
        case.picks.extend(pick);
        if let Some(test) = test {
            case.tests.retain(|known| known.variable != test.variable);
            case.tests.push(test);
        }
        *self.forks.entry(self.at).or_default() += 1;
        self.spend(case.tests.len() + 4)?;
        self.agenda.add(case, &self.world);
        Ok(())
    }

    /// Whether the variable has one of these values, splitting the case if that is open.
    pub(super) fn decide(&mut self, variable: VariableId, values: ValueSet) -> Step<bool> {
        let allowed = self.knowledge.allowed(variable);
        if allowed & values == 0 || allowed & !values == 0 {
            return Ok(allowed & values != 0);
        }
        let holds = allowed & values & self.world.reachable(variable) != 0;
        let taken = allowed & if holds { values } else { !values };
        self.spend(self.knowledge.narrowed.len() / 16)?;
        self.defer(Some(Test { variable, values: allowed & !taken }), None)?;
        self.knowledge.learn(Test { variable, values: taken });
        Ok(holds)
    }

    /// Goes on only where the variable has one of these values, and drops the rest of the case.
    pub(super) fn narrow(&mut self, variable: VariableId, values: ValueSet) -> Step {
        let allowed = self.knowledge.allowed(variable);
        let test = Test { variable, values: allowed & values };
        if test.values == allowed {
            Ok(())
        } else if test.values == 0 {
            Err(Halt::Left)
        } else if test.values & self.world.reachable(variable) == 0 {
            self.defer(Some(test), None).and(Err(Halt::Left))
        } else {
            self.knowledge.learn(test);
            Ok(())
        }
    }

    /// Fails unless the variable has one of these values.
    pub(super) fn need(&mut self, variable: VariableId, values: ValueSet) -> Step {
        if self.catchers == 0 {
            return self.narrow(variable, values);
        }
        if self.decide(variable, values)? { Ok(()) } else { Err(Halt::Failed) }
    }

    /// The pick that this case has already made here, if any.
    pub(super) fn picked(&mut self) -> Option<u32> {
        let pick = self.case.picks.get(self.picks_used).copied();
        self.picks_used += usize::from(pick.is_some());
        pick
    }

    /// One of `count` alternatives. Each of the others gets a case of its own.
    pub(super) fn pick(&mut self, count: usize) -> Step<usize> {
        if let Some(pick) = self.picked() {
            return Ok(pick as usize);
        }
        if count == 0 {
            return Err(Halt::Failed);
        }
        (1..count as u32).rev().try_for_each(|other| self.defer(None, Some(other)))?;
        self.case.picks.push(0);
        self.picks_used += 1;
        Ok(0)
    }
}
