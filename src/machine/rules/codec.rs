//! Ties a rule machine to its model: plain states to packed ones, and rules to labels.

use super::RuleMachine;
use super::layout::StandsFor;
use crate::machine::{Field, Machine};
use crate::model::{CellId, Label, MetricId, Model, PieceId, State, Type, Value};
use crate::passes::Passes;
use crate::search::{Expander, Facts, Space};
use crate::task::{COVERED, ClassId, EMPTY, Meaning, Obstacle, Origin, Task, Variable, ground};
use std::sync::Arc;

/// A level's ground rules, and what they were found from.
pub struct Grounding<'m> {
    pub(super) model: &'m Model,
    /// It has the static vars, and the symbols of the pieces.
    pub(super) start: State,
    /// For each var, the type whose parts are variables of the task.
    pub(super) types: Vec<Type>,
    pub task: Task,
}

impl<'m> Grounding<'m> {
    pub fn new(model: &'m Model, start: &State, metric: MetricId, work: u64, passes: Passes) -> Result<Self, Obstacle> {
        let task = ground(model, start, metric, work, passes)?;
        let types = model.vars.iter().zip(&task.splits).map(|(var, split)| split.ty(model, &var.ty)).collect();
        Ok(Grounding { model, start: start.clone(), types, task })
    }
}

/// A level that runs on ground rules.
pub struct Grounded<'m> {
    pub of: Arc<Grounding<'m>>,
    pub machine: RuleMachine,
}

impl Grounded<'_> {
    /// The move that one of the task's rules makes in a state.
    pub fn label(&self, rule: usize, state: &State) -> Option<Label> {
        let mut label = self.of.task.rules[rule].label.clone();
        for value in label.args.iter_mut().chain(&mut label.choices) {
            if let Value::Piece(anchor) = value {
                *anchor = match self.of.task.variables[anchor.index()].origin {
                    Origin::Solid(cell) => state.solid_at(self.of.model, cell)?,
                    Origin::Ghost(kind, cell) => state.piece_at(self.of.model, Some(kind), cell)?,
                    Origin::Scalar(..) => return None,
                };
            }
        }
        Some(label)
    }
}

impl Grounding<'_> {
    /// The values of the task's variables in a plain state.
    pub fn values(&self, state: &State) -> Vec<u8> {
        let model = self.model;
        let covering = |piece: Option<PieceId>, cell: CellId| {
            let Some((id, piece)) = piece.and_then(|id| Some((id, state.piece(id)?))) else { return EMPTY };
            let (outline, set_apart) = (piece.outline(&model.board), piece.set_apart.then_some(id));
            let wanted = (piece.kind, &outline, &piece.fields, set_apart);
            let class =
                self.task.classes.iter().position(|it| (it.kind, &it.outline, &it.fields, it.set_apart) == wanted);
            if piece.cell() == cell { ClassId(class.unwrap_or(0) as u32).value() } else { COVERED }
        };
        let split = self.task.splits.iter().zip(&model.vars).zip(&state.vars);
        let vars: Vec<Value> = split.map(|((split, var), value)| split.value(model, &var.ty, value)).collect();
        let value = |variable: &Variable| match variable.origin {
            Origin::Solid(cell) => covering(state.solid_at(model, cell), cell),
            Origin::Ghost(kind, cell) => covering(state.piece_at(model, Some(kind), cell), cell),
            Origin::Scalar(var, part, _) => {
                let value = part_of(&self.types[var.index()], &vars[var.index()], part as usize, model);
                variable.values.iter().position(|it| matches!(it, Meaning::Plain(it) if it == value)).unwrap_or(0) as u8
            }
        };
        self.task.variables.iter().map(value).collect()
    }
}

/// How many parts that are not arrays a value of this type has.
pub(super) fn parts(ty: &Type, model: &Model) -> usize {
    if let Type::Array(indices, entry) = ty { indices.count(model) as usize * parts(entry, model) } else { 1 }
}

fn part_of<'v>(ty: &Type, value: &'v Value, part: usize, model: &Model) -> &'v Value {
    let Type::Array(_, entry) = ty else { return value };
    let size = parts(entry, model);
    part_of(entry, &value.members()[part / size], part % size, model)
}

impl Machine for Grounded<'_> {
    fn encode(&self, state: &State) -> Vec<u64> {
        self.machine.pack(&self.of.values(state))
    }

    fn fields(&self) -> Vec<Field> {
        let stored = self.machine.layout.fields.iter().filter(|field| field.bits > 0).map(|field| {
            let (encoding, subject, codes): (_, _, Vec<u32>) = match &field.stands_for {
                StandsFor::Variable(id, values) => ("value", id.0, values.iter().map(|&it| it.into()).collect()),
                StandsFor::Anchor(class, place) => ("anchor", class.0, vec![place.0]),
                StandsFor::Lone(class, places) => ("place", class.0, places.iter().map(|it| it.0).collect()),
            };
            let at = field.word as u32 * 64 + field.shift;
            Field(at, field.bits, encoding.into(), [vec![subject], codes].concat())
        });
        stored.collect()
    }

    fn layout(&self) -> String {
        self.layout_listing()
    }

    fn ir(&self) -> String {
        self.rule_listing()
    }
}

impl Space for Grounded<'_> {
    fn words(&self) -> usize {
        self.machine.words()
    }

    fn start(&self) -> Vec<u64> {
        self.machine.start()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.machine.expander()
    }

    fn facts(&self) -> Facts {
        self.machine.facts()
    }
}
