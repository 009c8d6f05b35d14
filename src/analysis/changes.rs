//! What differs between a position and a later one, in words.

use crate::model::{Model, PieceId, State, Type, Value};
use crate::reference::{print_piece, print_value};

/// One phrase for each piece, scalar and list that differs, such as `tile[(1, 0)] = 2` or `Box (1, 1) to (2, 1)`.
pub fn changes(model: &Model, before: &State, after: &State) -> Vec<String> {
    let mut found = Vec::new();
    let show = |value: Value| print_value(model, after, &value);
    for id in (0..after.pieces.len() as u32).map(PieceId) {
        let (old, new) = (before.piece(id), after.piece(id));
        let Some(piece) = old.or(new).filter(|_| old != new) else { continue };
        let kind = &model.kinds[piece.kind.index()];
        let name = print_piece(model, if old.is_some() { before } else { after }, id);
        let Some(new) = new else {
            found.push(format!("remove {name}"));
            continue;
        };
        match old {
            None => found.push(format!("add {name}")),
            Some(old) if old.cells == new.cells => {}
            Some(old) if old.outline(&model.board) == new.outline(&model.board) => {
                found.push(format!("{name} to {}", show(new.cell().into())));
            }
            Some(_) => found.push(format!("{name} to {}", show(Value::set(new.cells.iter().map(|&cell| cell.into()))))),
        }
        for (i, (field, _)) in
            kind.fields.iter().enumerate().filter(|&(i, _)| old.is_none_or(|old| old.fields[i] != new.fields[i]))
        {
            found.push(format!("{name}.{field} = {}", show(new.fields[i].clone())));
        }
    }
    let mut open: Vec<_> = (0..model.vars.len())
        .rev()
        .map(|i| (model.vars[i].name.clone(), &model.vars[i].ty, &before.vars[i], &after.vars[i]))
        .collect();
    while let Some((name, ty, old, new)) = open.pop() {
        match ty {
            _ if old == new => {}
            Type::Array(index, entry) => {
                let entries = index.values(model).into_iter().zip(old.members().iter().zip(new.members())).rev();
                let differing = entries.filter(|(_, (old, new))| old != new);
                open.extend(differing.map(|(at, (old, new))| (format!("{name}[{}]", show(at)), &**entry, old, new)));
            }
            _ => found.push(format!("{name} = {}", show(new.clone()))),
        }
    }
    found
}
