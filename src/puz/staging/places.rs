//! Vars that hold cells, drawn on the board: a cell as a ring or a disc, a set as marks, and a list as a path.

use super::Staging;
use crate::model::{Model, State, Type, Value, VarId};
use crate::view::color::Rgb;
use crate::view::scene::{Look, Place, Shape, Sprite};

/// An array with more entries than this is a table to look things up in.
const MOST_ENTRIES: u64 = 10;

pub fn is_path(ty: &Type) -> bool {
    matches!(ty.required(), Type::List(entry, _) if *entry.required() == Type::Cell)
}

/// The type of the things that a var names: its own, or that of its entries.
fn each_type<'t>(model: &Model, ty: &'t Type) -> &'t Type {
    match ty {
        Type::Array(index, entry) if **index != Type::Cell && index.count(model) <= MOST_ENTRIES => entry.required(),
        _ => ty.required(),
    }
}

/// The vars that are drawn on the board.
pub fn on_board(model: &Model) -> impl Iterator<Item = VarId> {
    let is_placed =
        |ty: &Type| *ty == Type::Cell || is_path(ty) || matches!(ty, Type::Set(it, _) if *it.required() == Type::Cell);
    let vars = (0..).map(VarId).zip(&model.vars).filter(|_| !model.board.cells.is_empty());
    vars.filter(move |(_, var)| is_placed(each_type(model, &var.ty))).map(|(id, _)| id)
}

impl Staging<'_> {
    /// The look of a var, or of each of its entries, with its name.
    fn place_looks(&self, id: VarId) -> Vec<(Look, String)> {
        let (model, var) = (self.model, &self.model.vars[id.index()]);
        let (ty, nth) = (each_type(model, &var.ty), on_board(model).position(|it| it == id).unwrap_or(0));
        let shape = match ty {
            Type::Cell if var.changing && model.kinds.is_empty() && !self.is_tray() => Shape::Disc,
            Type::Cell => Shape::Pin,
            Type::Set(..) => Shape::Mark(5 - nth % 6),
            _ => Shape::Path,
        };
        let look = |color, text: &str| Look::new(shape.clone(), color, if *ty == Type::Cell { text } else { "" });
        let Type::Array(index, _) = &var.ty else {
            let color = Rgb::named(&var.name).unwrap_or(Rgb::distinct(nth + 3 * usize::from(!model.kinds.is_empty())));
            return vec![(look(color, &var.name[..var.name.ceil_char_boundary(1)]), var.name.clone())];
        };
        let entry = |(at, key): (usize, Value)| {
            let name = self.brief(&model.laid_out, &key);
            let short = if key.as_int().is_some() { &name } else { &name[..name.ceil_char_boundary(1)] };
            (look(self.named_color(&key).unwrap_or(Rgb::distinct(nth + at)), short), format!("{}[{name}]", var.name))
        };
        index.values(model).into_iter().enumerate().map(entry).collect()
    }

    pub(super) fn places_key(&self) -> Vec<(Look, String)> {
        on_board(self.model)
            .flat_map(|var| self.place_looks(var))
            .filter(|(look, _)| look.shape != Shape::Path)
            .collect()
    }

    pub(super) fn draw_place(&self, var: VarId, state: &State, sprites: &mut Vec<Sprite>) {
        let value = &state.vars[var.index()];
        let is_array = matches!(self.model.vars[var.index()].ty, Type::Array(..));
        for ((look, _), value) in
            self.place_looks(var).into_iter().zip(if is_array { value.members() } else { std::slice::from_ref(value) })
        {
            let cells: Vec<_> = value.members().iter().chain([value]).filter_map(Value::as_cell).collect();
            let (spots, trail) = if look.shape == Shape::Path { (1, cells.clone()) } else { (cells.len(), Vec::new()) };
            let look = Look { trail, ..look };
            sprites.extend(cells.into_iter().take(spots).map(|it| Sprite {
                place: Place::Cell(it),
                look: look.clone(),
                piece: None,
            }));
        }
    }
}
