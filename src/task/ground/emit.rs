//! Runs one case of a move to its end, and writes down the rule that it makes.

use super::cases::Knowledge;
use super::pieces::{Held, Stand};
use super::symbol::Symbol;
use super::world::World;
use super::{Declined, Grounder, Halt, Step};
use crate::model::{Cost, Label, Model, MoveId, PieceId, Type, Value};
use crate::passes::Pass;
use crate::task::{COVERED, ClassId, EMPTY, Effect, Formula, Rule, Run, Split, Task, Test, VariableId};
use crate::task::{members, only, set_of, tested, tidy_tests};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// The rules and faults found so far.
pub struct Found {
    rules: Vec<Rule>,
    faults: Vec<Vec<Test>>,
    run_keys: FxHashMap<(MoveId, RunKey), u32>,
    /// The values of each parameter of each move, once asked for.
    domains: Vec<Vec<Option<Vec<Value>>>>,
}

/// The listed arguments of a run. A shaped piece has its class too, as the anchor alone has no mirror image.
type RunKey = SmallVec<[(Value, Option<ClassId>); 2]>;

type Effects = Vec<(VariableId, Effect)>;

impl Grounder<'_> {
    pub(super) fn run_move(&mut self, found: &mut Found) -> Step {
        let (model, id) = (self.model, MoveId(self.case.of_move));
        let args = self.arguments(id, found)?;
        let symbols = || args.iter().cloned().map(Symbol::Known).collect();
        self.perform(&model.moves[id.index()], symbols())?;
        if let Some(after) = &model.after {
            self.perform(after, Vec::new())?;
        }
        if let Some(lose) = &model.lose {
            let lost = self.call(lose, Vec::new())?;
            self.insist(&lost, |lost| !lost.is_true())?;
        }
        let effects = self.effects()?;
        if effects.is_empty() {
            return Ok(());
        }
        let label = Label { id, args: self.portable(&args)?, choices: self.portable(&self.choices)? };
        let (cost, run) = match &model.metrics[self.metric.index()].costs[id.index()] {
            Cost::Fixed(cost) => (*cost, None),
            Cost::OncePer(listed) => {
                let key = |stand: fn(&Held) -> &Option<Stand>| {
                    listed.iter().map(|&at| self.keyed(&args[at], stand)).collect()
                };
                let (before, after) = (key(|held| &held.before), key(|held| &held.now));
                (1, Some(Run { before: found.run_key(id, before), after: found.run_key(id, after) }))
            }
            Cost::Computed(routine) => {
                self.vars.clone_from(&self.world.vars);
                self.restore_pieces(&[]);
                let cost = self.call(routine, symbols())?;
                (self.known(cost)?.as_int().and_then(|cost| u64::try_from(cost).ok()).ok_or(Halt::Fault)?, None)
            }
        };
        for (variable, effect) in &effects {
            // A class that is new in this round has no value yet.
            match *effect {
                Effect::Set(value) if usize::from(value) < self.world.variables[variable.index()].values.len() => {
                    self.agenda.reach(*variable, only(value), &mut self.world);
                }
                _ => {}
            }
        }
        let tests = sorted_tests(&self.knowledge);
        self.spend(tests.len() + effects.len())?;
        found.rules.push(Rule { tests, effects, cost, run, label });
        Ok(())
    }

    fn arguments(&mut self, id: MoveId, found: &mut Found) -> Step<SmallVec<[Value; 3]>> {
        let routine = &self.model.moves[id.index()];
        let mut args = SmallVec::new();
        self.at = routine.span;
        for (param, domain) in routine.locals.iter().zip(&mut found.domains[id.index()]) {
            args.push(match (&param.ty, domain) {
                (Some(Type::Piece(kind)), _) => self.pick_piece(*kind)?,
                (_, Some(values)) => values[self.pick(values.len())?].clone(),
                (Some(ty), domain) if !param.sort.holds_pieces() => {
                    self.spend(ty.count(self.model) as usize)?;
                    let values = domain.insert(ty.values(self.model));
                    values[self.pick(values.len())?].clone()
                }
                _ => return Err(Declined::ManyPieces.into()),
            });
        }
        Ok(args)
    }

    /// A value that means the same outside this case: a piece becomes the variable that anchors it, or `none`.
    fn anchored(&self, value: &Value, stand: Option<&Stand>) -> Value {
        match value {
            Value::Piece(_) => stand.map_or(Value::None, |stand| Value::Piece(PieceId(self.anchor(stand).0))),
            other => other.clone(),
        }
    }

    fn keyed(&self, value: &Value, stand: fn(&Held) -> &Option<Stand>) -> (Value, Option<ClassId>) {
        let stand = value.as_piece().and_then(|piece| stand(&self.pieces[piece.index()]).as_ref());
        (self.anchored(value, stand), stand.filter(|it| it.cells.len() > 1).map(|it| it.class))
    }

    /// Arguments or choices, with pieces taken where they stand before the move.
    fn portable(&self, values: &[Value]) -> Result<Vec<Value>, Declined> {
        let portable = |value: &Value| match value.as_piece().map(|piece| &self.pieces[piece.index()].before) {
            Some(None) => Err(Declined::ManyPieces),
            None if value.members().first().is_some_and(|it| it.as_piece().is_some()) => Err(Declined::ManyPieces),
            before => Ok(self.anchored(value, before.and_then(Option::as_ref))),
        };
        values.iter().map(portable).collect()
    }

    /// What the move has changed.
    fn effects(&mut self) -> Step<Effects> {
        let mut effects = Effects::new();
        for at in 0..self.vars.len() {
            match self.world.split(at) {
                Split::Holders { descending } => self.holders(at, descending, &mut effects)?,
                _ => self.compare(&self.world.vars[at].clone(), &self.vars[at].clone(), &mut effects)?,
            }
        }
        for (stands, is_now) in [(self.pieces.iter(), true), (self.pieces.iter(), false)] {
            for stand in stands.filter_map(|held| if is_now { held.now.as_ref() } else { held.before.as_ref() }) {
                for (at, &cell) in stand.cells.iter().enumerate() {
                    let value = if !is_now {
                        EMPTY
                    } else if at == 0 {
                        stand.class.value()
                    } else {
                        COVERED
                    };
                    effects.push((self.world.place(self.class(stand).kind, cell), Effect::Set(value)));
                }
            }
        }
        // The sort is stable, so a cell that is left and entered keeps what entered it.
        tiny_sort::stable::sort_by_key(&mut effects, |(variable, _)| *variable);
        effects.dedup_by_key(|(variable, _)| *variable);
        effects.retain(|(variable, effect)| !effect.is_idle(*variable, self.knowledge.allowed(*variable)));
        Ok(effects)
    }

    fn compare(&mut self, before: &Symbol, now: &Symbol, effects: &mut Effects) -> Step {
        match (before, now) {
            (Symbol::Known(_), _) => {}
            (Symbol::Items(before), Symbol::Items(now)) if Rc::ptr_eq(before, now) => {}
            (Symbol::Slots(_) | Symbol::Subset(_), _) if before == now => {}
            (Symbol::Slots(_) | Symbol::Subset(_), _) => {
                self.parts(before, now)?.iter().try_for_each(|(before, now)| self.compare(before, now, effects))?;
            }
            (Symbol::Items(before), _) => {
                self.spend(before.len())?;
                let now = self.members(now.clone())?;
                before.iter().zip(&now).try_for_each(|(before, now)| self.compare(before, now, effects))?;
            }
            (Symbol::Of(target, values), Symbol::Of(source, table)) if Rc::ptr_eq(values, table) => {
                effects.extend((source != target).then_some((*target, Effect::Copy(*source))));
            }
            (Symbol::Of(target, values), Symbol::Of(source, table)) => {
                self.spend(table.len())?;
                let allowed = self.knowledge.allowed(*source);
                let image = |value: u8| number(values, &table[usize::from(value)]);
                effects.push((*target, Effect::of(*source, table.len(), allowed, source == target, image)));
            }
            (Symbol::Of(target, values), _) => {
                effects.push((*target, Effect::Set(number(values, &self.known(now.clone())?))))
            }
        }
        Ok(())
    }

    /// Makes reachable what the rules can carry from one variable to another, and says whether anything is new.
    pub(super) fn spread_copies(&mut self, found: &Found) -> Result<bool, Declined> {
        let mut grew = false;
        for rule in &found.rules {
            for (target, effect) in &rule.effects {
                let Some(source) = effect.source() else { continue };
                let inputs = tested(&rule.tests, source).unwrap_or(!0) & self.world.reachable(source);
                let outputs = match effect {
                    Effect::Copy(_) => inputs,
                    _ => set_of(members(inputs).map(|value| effect.image(value))),
                };
                grew |= self.agenda.reach(*target, outputs, &mut self.world);
            }
        }
        self.spend(found.rules.len())?;
        Ok(grew)
    }
}

impl Found {
    pub fn new(model: &Model) -> Found {
        let domains = model.moves.iter().map(|routine| vec![None; routine.params]).collect();
        Found { rules: Vec::new(), faults: Vec::new(), run_keys: FxHashMap::default(), domains }
    }

    pub fn add_fault(&mut self, knowledge: &Knowledge) {
        self.faults.push(sorted_tests(knowledge));
    }

    fn run_key(&mut self, id: MoveId, values: RunKey) -> u32 {
        let next = self.run_keys.len() as u32;
        *self.run_keys.entry((id, values)).or_insert(next)
    }

    /// Cuts tests and effects down to the values that turned out to be reachable.
    pub fn into_task(mut self, world: World, goal: Formula) -> Task {
        for tests in self.rules.iter_mut().map(|rule| &mut rule.tests).chain(&mut self.faults) {
            tests.iter_mut().for_each(|test| test.values &= world.reachable(test.variable));
            tests.retain(|test| test.values != world.reachable(test.variable));
        }
        for Rule { tests, effects, .. } in &mut self.rules {
            let allowed = |variable| tested(tests, variable).unwrap_or(world.reachable(variable));
            effects.retain_mut(|(target, effect)| {
                if let Some(source) = effect.source() {
                    let (to, from) = (&world.variables[target.index()], &world.variables[source.index()]);
                    *effect = Effect::of(source, from.values.len(), allowed(source), to.family == from.family, |it| {
                        effect.image(it)
                    });
                }
                !effect.is_idle(*target, allowed(*target))
            });
        }
        self.rules.retain(|rule| !rule.effects.is_empty());
        tiny_sort::stable::sort(&mut self.faults);
        self.faults.dedup();
        let splits = (0..world.vars.len()).map(|var| world.split(var)).collect();
        let passes = Vec::from_iter(world.has_split.then_some(Pass::Collections));
        let World { cells, variables, classes, start, .. } = world;
        Task { cells, variables, classes, start, rules: self.rules, faults: self.faults, goal, splits, passes }
    }
}

fn sorted_tests(knowledge: &Knowledge) -> Vec<Test> {
    let mut tests: Vec<Test> = knowledge.tests().collect();
    tidy_tests(&mut tests);
    tests
}

/// The number of a value that is known to be among a variable's.
fn number(values: &[Value], value: &Value) -> u8 {
    values.iter().position(|it| it == value).unwrap_or(0) as u8
}
