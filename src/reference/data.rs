//! A position as JSON, with each part that can change under its name.

use super::{print_type, print_value};
use crate::model::{CellId, Geometry, KindId, Model, Offset, Piece, Routine, Sort, State, Type, Value};
use serde_json::{Map, Value as Json, json};
use std::sync::Arc;

/// Each var and layer that can change, and the pieces of each kind.
pub fn write_state(model: &Model, state: &State) -> Json {
    let vars = model.vars.iter().zip(&state.vars).filter(|(var, _)| var.changing);
    let vars = vars.map(|(var, value)| (var.name.clone(), write(model, &var.ty, value)));
    let kinds = (0..).map(KindId).zip(&model.kinds).map(|(id, kind)| {
        let pieces = state.pieces_in_order(model, Some(id)).into_iter().filter_map(|id| state.piece(id));
        (kind.name.clone(), pieces.map(|piece| write_piece(model, piece)).collect())
    });
    Json::Object(vars.chain(kinds).collect())
}

fn write_piece(model: &Model, piece: &Piece) -> Json {
    let (kind, mut object) = (&model.kinds[piece.kind.index()], Map::new());
    let cell = |&cell: &CellId| write(model, &Type::Cell, &cell.into());
    object.extend(piece.symbol.as_deref().map(|symbol| (symbol_key(&kind.fields), symbol.into())));
    match kind.shaped {
        true => object.insert("cells".into(), piece.cells.iter().map(cell).collect()),
        false => object.insert("cell".into(), cell(&piece.cell())),
    };
    object.extend(kind.fields.iter().zip(&piece.fields).map(|((name, ty), it)| (name.clone(), write(model, ty, it))));
    Json::Object(object)
}

/// The key for what a piece is drawn with, which gives way to a field of that name.
fn symbol_key(fields: &[(String, Type)]) -> String {
    if fields.iter().any(|(name, _)| name == "symbol") { "drawn with" } else { "symbol" }.into()
}

fn is_by_rows(model: &Model, index: &Type) -> bool {
    *index == Type::Cell && model.board.geometry != Geometry::Graph
}

fn keys(model: &Model, index: &Type) -> impl Iterator<Item = String> {
    index.values(model).into_iter().map(move |key| print_value(model, &model.laid_out, &key))
}

fn write(model: &Model, ty: &Type, value: &Value) -> Json {
    let (board, members) = (&model.board, value.members());
    match (ty.required(), value) {
        (_, Value::None) => Json::Null,
        (_, Value::Bool(flag)) => json!(flag),
        (_, Value::Int(number)) => json!(number),
        (_, Value::Offset(at)) => json!([at.x, at.y]),
        (_, &Value::Cell(cell)) if board.names.is_empty() => json!([board.position(cell).x, board.position(cell).y]),
        (Type::Array(index, entry), _) if is_by_rows(model, index) => {
            let at = |x, y| board.cell_at(Offset { x, y }).map(|cell| write(model, entry, &members[cell.index()]));
            (0..board.height as i32).map(|y| (0..board.width as i32).map(|x| at(x, y)).collect::<Json>()).collect()
        }
        (Type::Array(index, entry), _) if !matches!(**index, Type::Range(..)) => {
            keys(model, index).zip(members.iter().map(|member| write(model, entry, member))).collect()
        }
        (Type::Array(_, entry) | Type::Set(entry, _) | Type::List(entry, _), _) => {
            members.iter().map(|member| write(model, entry, member)).collect()
        }
        _ => print_value(model, &model.laid_out, value).into(),
    }
}

/// Reads what [`write_state`] writes. What it leaves out stays as at the `start`, unless that is one of several.
pub fn read_state(model: &Model, json: &Json, start: &State, is_only_start: bool) -> Result<State, String> {
    let given = json.as_object().ok_or("a state is one JSON object, and in a stream each has a line to itself")?;
    let vars = model.vars.iter().filter(|var| var.changing).map(|var| var.name.as_str());
    let names: Vec<&str> = vars.chain(model.kinds.iter().map(|kind| kind.name.as_str())).collect();
    check_keys("the state", given, &names)?;
    if let Some(name) = names.iter().find(|name| !is_only_start && !given.contains_key(**name)) {
        return Err(format!("the level starts at random, so the state must give `{name}`"));
    }
    let mut state = start.clone();
    for (var, value) in model.vars.iter().zip(&mut state.vars) {
        if let Some(json) = given.get(&var.name) {
            *value = read(model, &var.ty, json, &var.name)?;
        }
    }
    for (id, kind) in (0..).map(KindId).zip(&model.kinds) {
        let Some(json) = given.get(&kind.name) else { continue };
        state.pieces.iter_mut().for_each(|piece| drop(piece.take_if(|it| it.kind == id)));
        let pieces = json.as_array().ok_or_else(|| format!("`{}` must be a list of pieces", kind.name))?;
        for (at, json) in pieces.iter().enumerate() {
            let mut piece = read_piece(model, id, json, &format!("{}[{at}]", kind.name))?;
            // The rules know a piece that they name by its place in the list.
            let own = model.laid_out.live_pieces().find(|(own, it)| {
                it.set_apart && (it.kind, &it.symbol) == (id, &piece.symbol) && state.piece(*own).is_none()
            });
            piece.set_apart = own.is_some();
            match own {
                Some((own, _)) => state.pieces[own.index()] = Some(Arc::new(piece)),
                None => state.pieces.push(Some(Arc::new(piece))),
            }
        }
    }
    check_pieces(model, &state)?;
    // A move calls a piece by its symbol if only one was drawn so. That must not come to hold of any other.
    let drawn = |state: &State, symbol| state.live_pieces().filter(|(_, it)| it.symbol == symbol).count();
    for at in 0..state.pieces.len() {
        let symbol = state.pieces[at].as_ref().and_then(|piece| piece.symbol.clone());
        if drawn(&model.laid_out, symbol.clone()) > 1 && drawn(&state, symbol) == 1 {
            state.pieces[at].iter_mut().for_each(|piece| Arc::make_mut(piece).symbol = None);
        }
    }
    Ok(state)
}

fn check_keys(owner: &str, given: &Map<String, Json>, known: &[impl AsRef<str>]) -> Result<(), String> {
    let Some(key) = given.keys().find(|key| known.iter().all(|it| it.as_ref() != *key)) else { return Ok(()) };
    let listed: Vec<String> = known.iter().take(12).map(|name| format!("`{}`", name.as_ref())).collect();
    Err(format!("{owner} has no part `{key}` that can change; it has {}", listed.join(", ")))
}

fn check_pieces(model: &Model, state: &State) -> Result<(), String> {
    let mut is_taken = vec![false; model.board.cells.len()];
    let solids = state.live_pieces().filter(|(_, piece)| !piece.is_ghost(model));
    let mut cells = solids.flat_map(|(_, piece)| &piece.cells);
    if let Some(&cell) = cells.find(|cell| std::mem::replace(&mut is_taken[cell.index()], true)) {
        return Err(format!("two solid pieces are on {}", print_value(model, state, &cell.into())));
    }
    let can_vanish = model.rules().chain(&model.functions).chain(&model.start).any(Routine::removes_pieces);
    match model.laid_out.live_pieces().find(|(id, piece)| piece.set_apart && state.piece(*id).is_none()) {
        Some((_, Piece { symbol: Some(symbol), .. })) if !can_vanish => {
            Err(format!("the rules name the piece `{symbol}`, and no piece has that `symbol`"))
        }
        _ => Ok(()),
    }
}

fn read_piece(model: &Model, id: KindId, json: &Json, path: &str) -> Result<Piece, String> {
    let (kind, given) = (&model.kinds[id.index()], json.as_object().ok_or(format!("`{path}` must be an object"))?);
    let (place, ty) = if kind.shaped { ("cells", Type::set_of(Type::Cell)) } else { ("cell", Type::Cell) };
    let (symbol, names) = (symbol_key(&kind.fields), kind.fields.iter().map(|(name, _)| name.as_str()));
    check_keys(&format!("`{path}`"), given, &[&symbol, place].into_iter().chain(names).collect::<Vec<_>>())?;
    let at = read(model, &ty, &json[place], &format!("{path}.{place}"))?;
    let field = |(name, ty): &(String, Type)| {
        given.get(name).map_or_else(|| Ok(ty.default(model)), |json| read(model, ty, json, &format!("{path}.{name}")))
    };
    let piece = Piece {
        kind: id,
        cells: at.members().iter().chain([&at]).filter_map(Value::as_cell).collect(),
        fields: kind.fields.iter().map(field).collect::<Result<_, _>>()?,
        symbol: json[&symbol].as_str().map(Into::into),
        set_apart: false,
    };
    if piece.cells.is_empty() { Err(format!("`{path}` has no cells")) } else { Ok(piece) }
}

fn read(model: &Model, ty: &Type, json: &Json, path: &str) -> Result<Value, String> {
    let (board, list) = (&model.board, json.as_array().map(Vec::as_slice));
    let whole =
        |json: &Json| json.as_i64().or_else(|| json.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64));
    let offset = || {
        let [x, y] = list? else { return None };
        Some(Offset { x: whole(x)?.try_into().ok()?, y: whole(y)?.try_into().ok()? })
    };
    let each = |entry: &Type| {
        let read = |(at, json)| read(model, entry, json, &format!("{path}[{at}]"));
        list.map(|list| list.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()).transpose()
    };
    let value = match (ty.required(), json) {
        (_, Json::Null) => Some(Value::None),
        (Type::Array(index, entry), _) if is_by_rows(model, index) => {
            let is_row = |row: &Json| row.as_array().is_some_and(|row| row.len() == board.width);
            if !list.is_some_and(|rows| rows.len() == board.height && rows.iter().all(is_row)) {
                return Err(format!("`{path}` must be {} rows of {} entries", board.height, board.width));
            }
            let at = |&Offset { x, y }| read(model, entry, &json[y as usize][x as usize], &format!("{path}[{y}][{x}]"));
            Some(Value::list(board.cells.iter().map(at).collect::<Result<Vec<_>, _>>()?))
        }
        (Type::Array(index, entry), Json::Object(given)) => {
            let keys: Vec<String> = keys(model, index).collect();
            check_keys(&format!("`{path}`"), given, &keys)?;
            let at = |key: &String| read(model, entry, &json[key], &format!("{path}.{key}"));
            Some(Value::list(keys.iter().map(at).collect::<Result<Vec<_>, _>>()?))
        }
        (Type::Array(_, entry) | Type::List(entry, _), _) => each(entry)?.map(Value::list),
        (Type::Set(member, _), _) => each(member)?.map(Value::set),
        (_, Json::Bool(flag)) => Some(Value::Bool(*flag)),
        (_, Json::Number(_)) => whole(json).map(Value::Int),
        (Type::Cell, Json::Array(_)) => offset().and_then(|at| board.cell_at(at)).map(Value::Cell),
        (Type::Cell, Json::String(name)) => board.cell_named(name).map(Value::Cell),
        (named, _) if matches!(named.sort(), Sort::Enum(_) | Sort::Dir) => {
            named.values(model).into_iter().find(|it| write(model, ty, it) == *json)
        }
        _ => offset().map(Value::Offset),
    };
    value.filter(|value| ty.contains(model, value)).ok_or_else(|| {
        let shown: String = json.to_string().chars().take(60).collect();
        format!("`{path}` is {shown}, which is not a value of `{}`", print_type(model, ty))
    })
}
