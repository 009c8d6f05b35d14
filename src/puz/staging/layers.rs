//! Layers as sprites: marks, lamps, tiles and signs.

use super::Staging;
use crate::model::{Model, State, Styled, Type, Value, VarId};
use crate::puz::picture::entry_type;
use crate::view::color::Rgb;
use crate::view::scene::{Look, Place, Shape, Sprite};

/// A layer, and the shape that its values take.
pub struct Layer {
    pub var: VarId,
    role: Role,
    /// The value that is drawn as nothing.
    blank: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Mark(usize),
    Lamp,
    Tile,
    Tint,
    Note(usize),
    Signs,
}

/// The layers, bottom first. One of them may fill its cells, or where there are pieces tint them.
pub fn roles(model: &Model) -> Vec<Layer> {
    let ids = || (0..model.vars.len() as u32).map(VarId).filter(|id| model.vars[id.index()].is_layer);
    let entry = |id: VarId| entry_type(&model.vars[id.index()].ty);
    let is_signs = |id: VarId| matches!(entry(id), Type::Array(index, _) if **index == Type::Dir);
    let may_lead = |&id: &VarId| match entry(id) {
        Type::Bool => model.kinds.is_empty() && model.vars[id.index()].changing,
        _ => !is_signs(id),
    };
    let main = ids().filter(may_lead).min_by_key(|&id| (!model.vars[id.index()].changing, *entry(id) == Type::Bool));

    let (mut marks, mut notes, mut has_signs) = (0.., 1.., false);
    let mut role = |id: VarId| match entry(id) {
        Type::Bool if main == Some(id) => Role::Lamp,
        Type::Bool => Role::Mark(marks.next().unwrap_or(0)),
        _ if main == Some(id) && model.kinds.is_empty() => Role::Tile,
        _ if main == Some(id) => Role::Tint,
        _ if is_signs(id) && !std::mem::replace(&mut has_signs, true) => Role::Signs,
        _ => Role::Note(notes.next().unwrap_or(0)),
    };
    let blank = |id: VarId| match entry(id) {
        Type::Range(..) | Type::Among(_) => Value::Int(0),
        Type::Enum(_) | Type::Dir | Type::Cell => Value::None,
        other => other.default(model),
    };
    let mut layers: Vec<_> = ids().map(|var| Layer { var, role: role(var), blank: blank(var) }).collect();
    tiny_sort::stable::sort_by_key(&mut layers, |layer| match layer.role {
        Role::Tint => 0,
        Role::Mark(_) => 1,
        Role::Lamp | Role::Tile => 2,
        Role::Note(_) | Role::Signs => 3,
    });
    layers
}

impl Staging<'_> {
    pub fn is_tray(&self) -> bool {
        self.layers.iter().any(|layer| matches!(layer.role, Role::Lamp | Role::Tile))
    }

    pub fn has_signs(&self) -> bool {
        self.layers.iter().any(|layer| layer.role == Role::Signs)
    }

    /// The marks and lamps of the board, each with the name of its layer.
    pub fn key(&self) -> Vec<(Look, String)> {
        let marks = self.layers.iter().filter(|layer| matches!(layer.role, Role::Mark(_) | Role::Lamp));
        let look = |layer| self.layer_look(layer, &self.model.laid_out, &Value::Bool(true));
        marks.map(|layer| (look(layer), self.model.vars[layer.var.index()].name.clone())).collect()
    }

    pub(super) fn draw_layer(&self, layer: &Layer, state: &State, sprites: &mut Vec<Sprite>) {
        let board = &self.model.board;
        for (cell, value) in board.cell_ids().zip(state.vars[layer.var.index()].members()) {
            let mut put = |look| sprites.push(Sprite { place: Place::Cell(cell), look, piece: None });
            if layer.role == Role::Signs {
                board.dirs().zip(value.members()).filter_map(|(dir, entry)| self.sign(state, dir, entry)).for_each(put);
            } else if *value != layer.blank {
                put(self.layer_look(layer, state, value));
            } else if self.model.show.iter().any(|style| styles(&style.target, layer, value)) {
                let look = Look::new(Shape::Tint, if self.is_tray() { Rgb::TRAY_FLOOR } else { Rgb::FLOOR }, "");
                put(self.styled(look, |target| styles(target, layer, value)));
            }
        }
    }

    /// The look of a value of a layer, unless that is drawn as nothing.
    pub(super) fn value_look(&self, var: VarId, state: &State, value: &Value) -> Option<Look> {
        let layer = self.layers.iter().find(|layer| layer.var == var && layer.blank != *value)?;
        Some(self.layer_look(layer, state, value))
    }

    fn layer_look(&self, layer: &Layer, state: &State, value: &Value) -> Look {
        const MARKS: [u32; 6] = [0xd9503f, 0x3a948e, 0x8b62c0, 0xc98a1b, 0x4279c9, 0x4f9f5f];
        let var = &self.model.vars[layer.var.index()];
        let valued = |shape| {
            let name = self.brief(state, value);
            let symbol = self.symbols.of_value(layer.var, value).filter(|_| name.chars().count() > 3);
            Look::new(shape, self.color_of(entry_type(&var.ty), value), symbol.unwrap_or(&name))
        };
        let look = match layer.role {
            Role::Mark(n) => Look::new(Shape::Mark(n), Rgb::named(&var.name).unwrap_or(Rgb::hex(MARKS[n % 6])), ""),
            Role::Lamp => Look::new(Shape::Lamp, Rgb::LAMP, "●"),
            Role::Tile => valued(Shape::Tile),
            Role::Tint => valued(Shape::Tint),
            Role::Note(corner) => valued(Shape::Note(corner)),
            Role::Signs => valued(Shape::Note(0)),
        };
        self.styled(look, |target| styles(target, layer, value))
    }
}

fn styles(target: &Styled, layer: &Layer, value: &Value) -> bool {
    matches!(target, Styled::Layer(var, wanted) if *var == layer.var && wanted == value)
}
