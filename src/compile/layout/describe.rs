//! Describes a layout, for `puzl compile`.

use super::{Encoding, Group, Layout, Shape};
use crate::model::Model;
use crate::reference::{print_type, print_value};

impl Layout {
    /// The size of a state, what each run of its bits holds, and what takes none.
    pub fn describe(&self, model: &Model) -> String {
        let mut rows = Vec::new();
        let mut fixed = Vec::new();
        for (var, stored) in model.vars.iter().zip(&self.vars) {
            match stored {
                Some((format, at)) => {
                    rows.push((*at, format.width, format!("{}: {}", var.name, print_type(model, &var.ty))))
                }
                None => fixed.push(var.name.clone()),
            }
        }
        let stored = self.groups.iter().filter(|group| self.is_stored(group));
        rows.extend(stored.map(|group| (group.at, group.width(), self.describe_group(model, group))));
        let still = self.kinds.iter().filter(|pieces| pieces.is_static() && !pieces.slots.is_empty());
        fixed.extend(still.map(|pieces| model.kinds[pieces.id.index()].name.clone()));
        rows.retain(|&(_, width, _)| width > 0);
        tiny_sort::stable::sort(&mut rows);

        let mut text = format!("{} in {}\n", plural(self.bits as usize, "bit"), plural(self.words(), "word"));
        for (at, width, what) in rows {
            let bits = if width == 1 { at.to_string() } else { format!("{at}..{}", at + width - 1) };
            text += &format!("  {bits:<9} {what}\n");
        }
        if !fixed.is_empty() {
            text += &format!("  static    {}\n", fixed.join(", "));
        }
        text
    }

    fn describe_group(&self, model: &Model, group: &Group) -> String {
        let (kind, pieces) = (&model.kinds[group.kind.index()], &self.kinds[group.kind.index()]);
        let mut name = format!("{}{} {}", if group.varies { "up to " } else { "" }, group.most, kind.name);
        if let Some(first) = group.members.first().and_then(|&id| self.base.piece(id)) {
            let fields =
                kind.fields.iter().zip(&first.fields).zip(&pieces.fields).filter(|(_, field)| field.area.is_none());
            let fields: Vec<String> = fields
                .map(|(((name, _), value), _)| format!("{name}: {}", print_value(model, &self.base, value)))
                .collect();
            if !fields.is_empty() {
                name += &format!(" {{ {} }}", fields.join(", "));
            }
            if pieces.shape == Shape::Rigid {
                name += &format!(" {}x{}", first.width(&model.board), first.height(&model.board));
            }
            if let (true, Some(symbol)) = (group.set_apart, &first.symbol) {
                name += &format!(" `{symbol}`");
            }
        }
        let places = plural(group.places.len(), "place");
        let fields = group.payload - if pieces.shape == Shape::Free { model.board.cells.len() as u32 } else { 0 };
        let how = match group.encoding {
            Encoding::Listed if pieces.shape == Shape::Free => "a bit for each cell covered".to_string(),
            Encoding::Listed if group.most == 1 => format!("an index among {places}"),
            Encoding::Listed => format!("sorted indices among {places}"),
            Encoding::Board => format!("a bitboard of {places}"),
            Encoding::Mapped => format!("a code for each of {places}"),
        };
        let with =
            if fields > 0 { format!(", with {} of fields", plural(fields as usize, "bit")) } else { String::new() };
        format!("{name}: {how}{with}")
    }
}

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
