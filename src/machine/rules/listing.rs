//! A rule machine's layout and rules as text.

use super::codec::{Grounded, parts};
use super::layout::{Field, StandsFor};
use crate::model::{CellId, Label, Type, Value};
use crate::reference::print_value;
use crate::task::{ClassId, Effect, Formula, Meaning, Origin, Test, VariableId, members, single};
use std::fmt::Write;

impl Grounded<'_> {
    /// One line on what grounding made.
    pub fn summary(&self) -> String {
        format!("{} rules, found by {} table lookups a state", self.machine.ops.len(), self.machine.lookups())
    }

    pub(super) fn layout_listing(&self) -> String {
        let layout = &self.machine.layout;
        let fields: Vec<&Field> = layout.fields.iter().filter(|field| field.bits > 0).collect();
        let bits: u32 = fields.iter().map(|field| field.bits).sum();
        let mut text = format!("{bits} bits in {} word{}\n", layout.words, if layout.words == 1 { "" } else { "s" });
        for alike in fields.chunk_by(|a, b| a.word == b.word && a.bits == b.bits && self.holder(a) == self.holder(b)) {
            let (first, count) = (alike[0], alike.len());
            let how = match &first.stands_for {
                StandsFor::Anchor(..) => format!("a bit for each of {count} places"),
                StandsFor::Lone(_, places) => format!("one of {} places", places.len()),
                StandsFor::Variable(_, codes) if count == 1 => format!("one of {} values", codes.len()),
                StandsFor::Variable(..) => {
                    format!("{count} fields of {} bit{}", first.bits, if first.bits == 1 { "" } else { "s" })
                }
            };
            let last = first.shift + first.bits * count as u32 - 1;
            let _ = writeln!(
                text,
                "  word {} bits {:>2}..{last:<2}  {}: {how}",
                first.word,
                first.shift,
                self.holder(first)
            );
        }
        text
    }

    pub(super) fn rule_listing(&self) -> String {
        let mut text = String::new();
        for op in &self.machine.ops {
            let name = op.label.map_or("error".into(), |rule| self.move_name(&self.of.task.rules[rule as usize].label));
            let run = op.run.map_or(String::new(), |run| format!(", run {} -> {}", run.before, run.after));
            let _ = writeln!(text, "{name}: cost {}{run}", op.cost);
            if !op.tests.is_empty() {
                let _ = writeln!(text, "  if {}", joined(op.tests.iter().map(|test| self.test(test)), ", "));
            }
            if !op.effects.is_empty() {
                let _ = writeln!(
                    text,
                    "  do {}",
                    joined(op.effects.iter().map(|(field, it)| self.effect(*field, it)), ", ")
                );
            }
        }
        let _ = writeln!(text, "goal {}", self.formula(&self.machine.formula));
        if let Some(images) = &self.machine.images {
            let _ = writeln!(text, "keep the least of {} images", images.order());
        }
        if let Some(region) = &self.machine.region {
            let _ = writeln!(text, "keep the first place that {} can walk to", self.field(region.walker));
        }
        text
    }

    fn value(&self, value: &Value) -> String {
        match value {
            Value::Piece(anchor) => self.cell_of(VariableId(anchor.0)),
            _ => print_value(self.of.model, &self.of.start, value),
        }
    }

    fn cell_of(&self, variable: VariableId) -> String {
        self.value(&Value::Cell(CellId(variable.0 - self.of.task.variables[variable.index()].family)))
    }

    fn move_name(&self, label: &Label) -> String {
        let list = |values: &[Value]| joined(values.iter().map(|value| self.value(value)), ", ");
        let between = if label.choices.is_empty() { "" } else { "; " };
        format!(
            "{}({}{between}{})",
            self.of.model.moves[label.id.index()].name,
            list(&label.args),
            list(&label.choices)
        )
    }

    fn class(&self, id: ClassId) -> String {
        let class = &self.of.task.classes[id.index()];
        let kind = &self.of.model.kinds[class.kind.index()];
        let mut name = kind.name.clone();
        if let Some(symbol) = class.set_apart.and_then(|id| self.of.start.piece(id)?.symbol.as_ref()) {
            let _ = write!(name, " '{symbol}'");
        } else if kind.shaped {
            let _ = write!(name, " shape {}", id.0 + 1);
        }
        if !class.fields.is_empty() {
            let _ = write!(name, " {{{}}}", joined(class.fields.iter().map(|field| self.value(field)), ", "));
        }
        name
    }

    /// The var or the pieces that a field is part of.
    fn holder(&self, field: &Field) -> String {
        match &field.stands_for {
            StandsFor::Anchor(class, _) | StandsFor::Lone(class, _) => self.class(*class),
            StandsFor::Variable(variable, _) => match self.of.task.variables[variable.index()].origin {
                Origin::Scalar(var, ..) => self.of.model.vars[var.index()].name.clone(),
                Origin::Ghost(kind, _) => self.of.model.kinds[kind.index()].name.clone(),
                Origin::Solid(_) => "Piece".into(),
            },
        }
    }

    fn field(&self, id: VariableId) -> String {
        let field = self.machine.layout.field(id);
        let mut name = self.holder(field);
        let (StandsFor::Anchor(_, variable) | StandsFor::Variable(variable, _)) = field.stands_for else { return name };
        let Origin::Scalar(var, part, _) = self.of.task.variables[variable.index()].origin else {
            return format!("{name}[{}]", self.cell_of(variable));
        };
        let (mut ty, mut part) = (&self.of.types[var.index()], part as usize);
        while let Type::Array(indices, entry) = ty {
            let size = parts(entry, self.of.model);
            let _ = write!(name, "[{}]", self.value(&indices.values(self.of.model)[part / size]));
            (ty, part) = (entry, part % size);
        }
        name
    }

    fn code(&self, field: VariableId, code: u8) -> String {
        match &self.machine.layout.field(field).stands_for {
            StandsFor::Anchor(..) => code.to_string(),
            StandsFor::Lone(_, places) => self.cell_of(places[usize::from(code)]),
            StandsFor::Variable(variable, codes) => {
                match &self.of.task.variables[variable.index()].values[usize::from(codes[usize::from(code)])] {
                    Meaning::Plain(value) => self.value(value),
                    Meaning::Anchor(class) => self.class(*class),
                    Meaning::Covered => "covered".into(),
                    Meaning::Empty => "none".into(),
                }
            }
        }
    }

    fn test(&self, &Test { variable, values }: &Test) -> String {
        let (name, others) = (self.field(variable), self.machine.layout.field(variable).domain & !values);
        let list = |codes| joined(members(codes).map(|code| self.code(variable, code)), ", ");
        match (single(values), single(others)) {
            (Some(_), _) => format!("{name} == {}", list(values)),
            (_, Some(_)) => format!("{name} != {}", list(others)),
            _ if others.count_ones() < values.count_ones() => format!("not {name} in {{{}}}", list(others)),
            _ => format!("{name} in {{{}}}", list(values)),
        }
    }

    fn effect(&self, target: VariableId, effect: &Effect) -> String {
        let value = match effect {
            Effect::Set(code) => self.code(target, *code),
            Effect::Copy(source) => self.field(*source),
            Effect::Map(source, table) => {
                format!(
                    "[{}][{}]",
                    joined(table.iter().map(|&code| self.code(target, code)), ", "),
                    self.field(*source)
                )
            }
        };
        format!("{} = {value}", self.field(target))
    }

    fn formula(&self, formula: &Formula) -> String {
        let list = |parts: &[Formula]| joined(parts.iter().map(|part| self.formula(part)), ", ");
        match formula {
            Formula::Test(test) => self.test(test),
            Formula::All(parts) => format!("all({})", list(parts)),
            Formula::Any(parts) => format!("any({})", list(parts)),
            Formula::Count(parts, least, most) => format!("count({}) in {least}..{most}", list(parts)),
        }
    }
}

fn joined(parts: impl Iterator<Item = String>, between: &str) -> String {
    parts.collect::<Vec<_>>().join(between)
}
