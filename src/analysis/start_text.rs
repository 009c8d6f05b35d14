//! Writes what a map cannot say of a position, as settings and as the statements of a `start`.

use crate::model::{Model, Piece, State, Type, Value, Var};
use crate::reference::print_value;
use crate::syntax::quote;

/// `name = value`, at a depth of indentation. A layer is a table, with a line for each cell that it has something on.
pub fn setting(model: &Model, state: &State, var: &Var, value: &Value, depth: usize) -> String {
    if !var.is_layer {
        return format!("{} = {}", var.name, print_value(model, state, value));
    }
    let margin = "  ".repeat(depth);
    let lines =
        entries(model, state, &var.ty, value).into_iter().flat_map(|it| [format!("{margin}  "), it, ",\n".into()]);
    format!("{} = {{\n{}{margin}}}", var.name, lines.collect::<String>())
}

/// Each `key: value` of an array that is not the default.
fn entries(model: &Model, state: &State, ty: &Type, array: &Value) -> Vec<String> {
    let Type::Array(index, entry) = ty else { return Vec::new() };
    let (blank, show) = (entry.default(model), |value: &Value| print_value(model, state, value));
    let written = |(key, value): (Value, &Value)| match **entry {
        Type::Array(..) => format!("{}: {{ {} }}", show(&key), entries(model, state, entry, value).join(", ")),
        _ => format!("{}: {}", show(&key), show(value)),
    };
    index.values(model).into_iter().zip(array.members()).filter(|(_, value)| **value != blank).map(written).collect()
}

/// The `start` that turns one position into another.
pub fn start_block(model: &Model, base: &State, wanted: &State) -> String {
    let vars = model.vars.iter().zip(&wanted.vars).zip(&base.vars).filter(|((_, value), first)| value != first);
    let statements =
        pieces(model, base, wanted).into_iter().chain(vars.map(|((var, it), _)| setting(model, wanted, var, it, 2)));
    format!("start {{\n{}  }}", statements.flat_map(|it| ["    ".into(), it, "\n".into()]).collect::<String>())
}

/// A piece that is in its place keeps it. Those that the rules name are moved, and others are removed and added.
fn pieces(model: &Model, base: &State, wanted: &State) -> Vec<String> {
    let show = |value: &Value| print_value(model, wanted, value);
    let (kind, in_order) =
        (|piece: &Piece| &model.kinds[piece.kind.index()], |state: &State| state.pieces_in_order(model, None));
    let place = |piece: &Piece| match kind(piece).shaped {
        true => ("cells", show(&Value::set(piece.cells.iter().map(|&cell| cell.into())))),
        false => ("cell", show(&piece.cell().into())),
    };
    let symbol = |piece: &Piece| {
        let symbol = piece.symbol.as_deref().filter(|_| piece.set_apart)?;
        Some(if symbol.chars().count() == 1 { format!("'{symbol}'") } else { quote(symbol) })
    };
    let mut spare: Vec<&Piece> = in_order(base).into_iter().filter_map(|id| base.piece(id)).collect();
    let mut pairs: Vec<(&Piece, Option<&Piece>)> = Vec::new();
    for piece in in_order(wanted).into_iter().filter_map(|id| wanted.piece(id)) {
        let is_it = |old: &&Piece| {
            let is_there = (old.kind, &old.cells) == (piece.kind, &piece.cells);
            symbol(old) == symbol(piece)
                && (piece.set_apart || is_there && (old.fields == piece.fields || !kind(old).ghost))
        };
        pairs.push((piece, spare.iter().position(is_it).map(|at| spare.remove(at))));
    }
    let (mut statements, mut assigned, mut added) = (Vec::new(), Vec::new(), Vec::new());
    if !spare.is_empty() {
        let spared: Vec<String> =
            pairs.iter().filter_map(|(piece, _)| Some(format!("p != {}", symbol(piece)?))).collect();
        let filter = if spared.is_empty() { String::new() } else { format!(" where {}", spared.join(" and ")) };
        statements.push(format!("for p in Piece{filter} {{ remove(p) }}"));
    }
    for (piece, old) in pairs {
        let fields = kind(piece).fields.iter().map(|(name, _)| name).zip(&piece.fields);
        let Some(old) = old.filter(|_| spare.is_empty() || piece.set_apart) else {
            let fields: Vec<String> = fields.map(|(name, value)| format!("{name}: {}", show(value))).collect();
            let fields = if fields.is_empty() { String::new() } else { format!(" {{ {} }}", fields.join(", ")) };
            added.push(format!("add({}{fields}, {})", kind(piece).name, place(piece).1));
            continue;
        };
        let name = symbol(piece).unwrap_or_else(|| format!("{}[{}]", kind(piece).name, show(&piece.cell().into())));
        let (property, at) = place(piece);
        assigned.extend((old.cells != piece.cells).then(|| (format!("{name}.{property}"), at)));
        let changed = fields.zip(&old.fields).filter(|((_, value), was)| value != was);
        added.extend(changed.map(|((field, value), _)| format!("{name}.{field} = {}", show(value))));
    }
    // One assignment lifts them all before any lands.
    let (places, values): (Vec<_>, Vec<_>) = assigned.into_iter().unzip();
    statements.extend((!places.is_empty()).then(|| format!("{} = {}", places.join(", "), values.join(", "))));
    [statements, added].concat()
}
