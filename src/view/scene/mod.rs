//! What to draw for a position, whatever it is drawn on. Every choice here follows from types and the legend.

mod layers;
mod panels;
mod pieces;
mod plane;

pub use panels::{Form, Panel};
pub use plane::{CELL, Point, bounds};

use super::color::Rgb;
use super::picture::Symbols;
use crate::model::{CellId, DirId, Model, Offset, PieceId, State, Styled, Type, Value};
use crate::reference::print_value;
use crate::source::printable;

/// How one level is drawn: worked out once, then used for any of its positions.
pub struct Stage<'m> {
    pub model: &'m Model,
    /// The middle of each cell.
    pub centres: Vec<Point>,
    /// The tables that show vars.
    pub panels: Vec<Panel>,
    /// Whether the cells hold tiles or lamps, rather than pieces.
    pub is_tray: bool,
    pub floor: Rgb,
    /// The colour between cells.
    pub gutter: Rgb,
    symbols: Symbols<'m>,
    layers: Vec<layers::Layer>,
    cast: pieces::Cast,
}

/// One thing to draw.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sprite {
    pub place: Place,
    pub look: Look,
    pub piece: Option<PieceId>,
}

/// Where a sprite is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Cell(CellId),
    /// In one of [`Stage::panels`], counting from its top left.
    Slot {
        panel: usize,
        column: usize,
        row: usize,
    },
}

/// What a sprite looks like, wherever it is. Looks that differ in meaning differ in shape or text, not only in colour.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Look {
    pub shape: Shape,
    pub color: Rgb,
    /// Free of control characters.
    pub text: String,
    pub facing: Option<DirId>,
}

/// The outlines of sprites.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A tinted cell with the `n`th emblem, or with the text if there is any.
    Mark(usize),
    /// A tinted cell with its text in a corner, where a piece does not hide it.
    Tint,
    /// Text alone, in the `n`th corner.
    Note(usize),
    /// Text on the side by which one comes in when heading this way.
    Sign(DirId),
    Lamp,
    Tile,
    /// A shaped piece, by the offsets of its cells.
    Block(Vec<Offset>),
    Disc,
    Crate,
    Ghost,
    /// A bar in a slot, as a percentage of the slot's width.
    Chip(u8),
    Ball,
    /// A column filled to a percentage.
    Gauge(u8),
    /// A line of text in a panel.
    Line,
}

impl Shape {
    /// Whether it is a thing that travels, rather than a property of its place.
    pub fn travels(&self) -> bool {
        use Shape::*;
        matches!(self, Tile | Block(_) | Disc | Crate | Ghost | Chip(_) | Ball)
    }
}

impl Look {
    fn new(shape: Shape, color: Rgb, text: &str) -> Look {
        Look { shape, color, text: printable(text).to_string(), facing: None }
    }
}

impl<'m> Stage<'m> {
    pub fn new(model: &'m Model) -> Self {
        let layers = layers::roles(model);
        let is_tray = layers.iter().any(layers::Layer::fills_cells);
        Stage {
            model,
            centres: plane::centres(&model.board),
            panels: panels::panels(model),
            is_tray,
            floor: if is_tray { Rgb::TRAY_FLOOR } else { Rgb::FLOOR },
            gutter: if is_tray { Rgb::TRAY_GUTTER } else { Rgb::GUTTER },
            symbols: Symbols::new(model),
            layers,
            cast: pieces::Cast::new(model),
        }
    }

    /// Everything to draw for a position, bottom first.
    pub fn scene(&self, state: &State) -> Vec<Sprite> {
        let mut sprites = self.scenery(state);
        sprites.extend(self.actors(state));
        sprites
    }

    /// The part of the scene that is the same in every position.
    pub fn scenery(&self, state: &State) -> Vec<Sprite> {
        self.vars(state, false)
    }

    /// The part of the scene that moves can change.
    pub fn actors(&self, state: &State) -> Vec<Sprite> {
        let mut sprites = self.vars(state, true);
        self.draw_pieces(state, &mut sprites);
        sprites
    }

    fn vars(&self, state: &State, changing: bool) -> Vec<Sprite> {
        let mut sprites = Vec::new();
        for layer in self.layers.iter().filter(|layer| self.model.vars[layer.var.index()].changing == changing) {
            self.draw_layer(layer, state, &mut sprites);
        }
        for (index, panel) in self.panels.iter().enumerate() {
            if self.model.vars[panel.var.index()].changing == changing {
                self.draw_panel(index, state, &mut sprites);
            }
        }
        sprites
    }

    /// Lays the author's colours and glyphs over a look.
    fn styled(&self, mut look: Look, applies: impl Fn(&Styled) -> bool) -> Look {
        for style in self.model.show.iter().filter(|style| applies(&style.target)) {
            look.color = style.color.map_or(look.color, Rgb);
            if let Some(glyph) = &style.glyph {
                look.text = printable(glyph).to_string();
            }
        }
        look
    }

    /// A value in few characters.
    fn brief(&self, state: &State, value: &Value) -> String {
        match value {
            Value::Dir(dir) => self.arrow(*dir).to_owned(),
            Value::Set(members) | Value::List(members) => {
                let members: Vec<_> = members.iter().map(|member| self.brief(state, member)).collect();
                members.join(if members.iter().all(|member| member.chars().count() == 1) { "" } else { "," })
            }
            _ => print_value(self.model, state, value),
        }
    }

    /// The arrow that points along a direction.
    pub fn arrow(&self, dir: DirId) -> &'static str {
        let step = self.model.board.dir_offset(dir);
        arrow(step.x, step.y)
    }

    /// The colour that an enum member's name asks for.
    fn named_color(&self, value: &Value) -> Option<Rgb> {
        let Value::Enum(id, member) = value else { return None };
        Rgb::named(&self.model.enums[id.index()].members[*member as usize])
    }

    /// A colour for one value of a type: a scale for many numbers, and otherwise one colour each.
    fn color_of(&self, ty: &Type, value: &Value) -> Rgb {
        if let Some(color) = self.named_color(value) {
            return color;
        }
        match (ty, value) {
            (Type::Optional(ty), _) => self.color_of(ty, value),
            (Type::Range(low, high), Value::Int(n)) if high.abs_diff(*low) > 5 => {
                Rgb::spectrum(n.abs_diff(*low) as f32 / high.abs_diff(*low) as f32)
            }
            (Type::Among(values), Value::Int(_)) => {
                Rgb::heat(values.iter().filter(|other| *other < value && **other != Value::Int(0)).count())
            }
            (_, Value::Set(_) | Value::List(_) | Value::None) => Rgb::heat(0),
            _ => Rgb::distinct(ty.position(self.model, value).unwrap_or(0)),
        }
    }
}

/// The arrow with these signs of `x` and `y`.
pub fn arrow(x: i32, y: i32) -> &'static str {
    [["↖", "↑", "↗"], ["←", "·", "→"], ["↙", "↓", "↘"]][(y.signum() + 1) as usize][(x.signum() + 1) as usize]
}
