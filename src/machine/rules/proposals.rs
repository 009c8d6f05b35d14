//! Guesses maps that might be symmetries: turns and mirrors of the board, and swaps of two values or two indices.

use super::codec::{Grounding, parts};
use super::layout::{Home, Layout, StandsFor};
use super::symmetry::{Codes, Symmetry};
use crate::model::{Automorphism, CellId, EnumId, Geometry, Model, Offset, Type, Value, VarId};
use crate::task::{COVERED, Class, ClassId, Meaning, Origin, Task, VariableId};

/// Only this many first members of a type are swapped, as no more than a few swaps can be used.
const MAX_SWAPPED: usize = 6;

/// The board's automorphisms to try, by [`Automorphism::mirrored`] and [`Automorphism::turns`]. The others are their
/// products. A group is capped in size, so this order decides which states are stored, and checkpoints depend on it.
const ON_SQUARES: &[(bool, usize)] = &[(true, 0), (true, 2), (false, 2), (true, 3), (true, 1), (false, 1)];
const ON_HEXES: &[(bool, usize)] =
    &[(true, 0), (true, 3), (false, 3), (false, 2), (true, 4), (true, 5), (true, 2), (true, 1)];

/// A renaming of what a puzzle is made of.
enum Renaming {
    Board(Automorphism),
    Members(EnumId, u32, u32),
    /// Two numbers, where they are values of one var.
    Values(VarId, i64, i64),
    /// Two numbers, where they are indices of one var.
    Indices(VarId, i64, i64),
}

/// Maps of the fields that are worth trying. None is yet known to be a symmetry, or even one to one.
pub fn proposals<'a>(of: &'a Grounding, layout: &'a Layout) -> impl Iterator<Item = Symmetry> + 'a {
    let Grounding { model, task, types, .. } = of;
    let all: Vec<Automorphism> = model.board.automorphisms().collect();
    let order = if model.board.geometry == Geometry::Hex { ON_HEXES } else { ON_SQUARES };
    let boards =
        order.iter().filter_map(move |&name| all.iter().find(|map| (map.mirrored, map.turns) == name).cloned());
    let members = model.enums.iter().zip(0..).flat_map(|(it, id)| {
        pairs((0..it.members.len() as u32).collect()).map(move |(a, b)| Renaming::Members(EnumId(id), a, b))
    });
    let numbers =
        model.vars.iter().zip(types).zip(0..).filter(|((var, _), _)| var.changing).flat_map(|((_, ty), id)| {
            let values = pairs(numbers_of(ty)).map(move |(a, b)| Renaming::Values(VarId(id), a, b));
            let indices = if let Type::Array(indices, _) = ty { numbers_of(indices) } else { Vec::new() };
            values.chain(pairs(indices).map(move |(a, b)| Renaming::Indices(VarId(id), a, b)))
        });
    boards
        .map(Renaming::Board)
        .chain(members)
        .chain(numbers)
        .filter_map(move |renaming| Renamer { model, task, types, layout, renaming }.fields())
}

fn pairs<T: Copy>(items: Vec<T>) -> impl Iterator<Item = (T, T)> {
    let count = items.len().min(MAX_SWAPPED);
    (0..count).flat_map(|b| (0..b).map(move |a| (a, b))).map(move |(a, b)| (items[a], items[b]))
}

/// The first numbers that a type holds, at any depth.
fn numbers_of(ty: &Type) -> Vec<i64> {
    match ty {
        Type::Range(lo, hi) => (*lo..=*hi).take(MAX_SWAPPED).collect(),
        Type::Among(values) => values.iter().filter_map(Value::as_int).collect(),
        Type::Array(_, inner) | Type::Set(inner, _) | Type::List(inner, _) | Type::Optional(inner) => numbers_of(inner),
        _ => Vec::new(),
    }
}

struct Renamer<'a> {
    model: &'a Model,
    task: &'a Task,
    types: &'a [Type],
    layout: &'a Layout,
    renaming: Renaming,
}

impl Renamer<'_> {
    fn fields(&self) -> Option<Symmetry> {
        let classes: Vec<_> = self.task.classes.iter().map(|class| self.class(class)).collect();
        let field = |stands_for: &StandsFor| match stands_for {
            StandsFor::Variable(variable, values) => self.variable_field(*variable, values, &classes),
            _ => self.anchor_field(stands_for, &classes),
        };
        self.layout.fields.iter().map(|it| field(&it.stands_for)).collect::<Option<_>>().map(Symmetry)
    }

    fn variable_field(&self, variable: VariableId, values: &[u8], classes: &[Image]) -> Option<(VariableId, Codes)> {
        let (from, to) = (&self.task.variables[variable.index()], self.variable(variable)?);
        let Home::Field(field) = self.layout.homes[to.index()] else { return None };
        let code = |&value: &u8| {
            let value = match (&from.values[usize::from(value)], &from.origin) {
                (Meaning::Plain(plain), Origin::Scalar(var, ..)) => {
                    let image = Meaning::Plain(self.value(plain, Some(*var))?);
                    from.values.iter().position(|it| *it == image)? as u8
                }
                (Meaning::Anchor(class), _) => classes[class.index()]?.0.value(),
                _ => (value != COVERED).then_some(value)?,
            };
            Some(self.layout.codes(field).iter().position(|&it| it == value)? as u8)
        };
        Some((field, values.iter().map(code).collect::<Option<_>>()?))
    }

    fn anchor_field(&self, stands_for: &StandsFor, classes: &[Image]) -> Option<(VariableId, Codes)> {
        let (mut field, mut codes) = (None, Codes::from_elem(0, stands_for.size()));
        for (class, place, code) in stands_for.anchors() {
            let (image, corner) = classes[class.index()]?;
            let plane = self.task.variables[place.index()].family;
            let cells = self.task.classes[class.index()].placed(&self.task.cells, CellId(place.0 - plane))?;
            let Home::Covers(covers) = &self.layout.homes[(plane + self.cell(cells[corner]).0) as usize] else {
                return None;
            };
            let (_, test) = covers.iter().find(|(value, _)| *value == image.value())?;
            if *field.get_or_insert(test.variable) != test.variable {
                return None;
            }
            codes[usize::from(code)] = test.values.trailing_zeros() as u8;
        }
        Some((field?, codes))
    }

    fn class(&self, class: &Class) -> Image {
        let turn = |by: Offset| if let Renaming::Board(map) = &self.renaming { map.offset(by) } else { by };
        let (corner, first) = class.outline.iter().map(|&by| turn(by)).enumerate().min_by_key(|(_, by)| *by)?;
        let mut outline: Vec<Offset> = class
            .outline
            .iter()
            .map(|&by| turn(by))
            .map(|by| Offset { y: by.y - first.y, x: by.x - first.x })
            .collect();
        tiny_sort::stable::sort(&mut outline);
        let fields = class.fields.iter().map(|field| self.value(field, None)).collect::<Option<_>>()?;
        let image = Class { outline, fields, ..*class };
        Some((ClassId(self.task.classes.iter().position(|it| *it == image)? as u32), corner))
    }

    fn cell(&self, cell: CellId) -> CellId {
        if let Renaming::Board(map) = &self.renaming { map.cells[cell.index()] } else { cell }
    }

    fn variable(&self, variable: VariableId) -> Option<VariableId> {
        let own = &self.task.variables[variable.index()];
        let offset = match own.origin {
            Origin::Solid(cell) | Origin::Ghost(_, cell) => self.cell(cell).0,
            Origin::Scalar(var, part, _) => self.part(var, &self.types[var.index()], part.into(), true)? as u32,
        };
        Some(VariableId(own.family + offset))
    }

    /// Where one of the parts of a value of this type goes.
    fn part(&self, var: VarId, ty: &Type, part: u64, is_outermost: bool) -> Option<u64> {
        let Type::Array(indices, entry) = ty else { return Some(0) };
        let size = parts(entry, self.model) as u64;
        let index = match **indices {
            Type::Cell => Value::Cell(CellId((part / size) as u32)),
            _ => indices.values(self.model).swap_remove((part / size) as usize),
        };
        let image = match (&self.renaming, index) {
            (&Renaming::Indices(of, a, b), Value::Int(index)) if of == var && is_outermost => {
                Value::Int(swapped(index, a, b))
            }
            (_, index) => self.value(&index, None)?,
        };
        Some(indices.position(self.model, &image)? as u64 * size + self.part(var, entry, part % size, false)?)
    }

    /// The image of a value, which may be held in a var.
    fn value(&self, value: &Value, var: Option<VarId>) -> Option<Value> {
        let board = &self.model.board;
        let members = || value.members().iter().map(|member| self.value(member, var)).collect::<Option<Vec<_>>>();
        Some(match (value, &self.renaming) {
            (Value::Set(_), _) => Value::set(members()?),
            (Value::List(_), _) => Value::list(members()?),
            (_, Renaming::Board(map)) => map.scalar(board, value),
            (&Value::Enum(id, member), &Renaming::Members(of, a, b)) if id == of => {
                Value::Enum(id, swapped(member, a, b))
            }
            (&Value::Int(number), &Renaming::Values(of, a, b)) if var == Some(of) => Value::Int(swapped(number, a, b)),
            _ => value.clone(),
        })
    }
}

/// The class that a class goes to, and which of its cells becomes the anchor.
type Image = Option<(ClassId, usize)>;

fn swapped<T: PartialEq>(it: T, a: T, b: T) -> T {
    if it == a {
        b
    } else if it == b {
        a
    } else {
        it
    }
}
