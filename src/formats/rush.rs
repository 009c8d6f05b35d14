//! Rush Hour boards: one a line, as in Michael Fogleman's database, or as grids.

use super::letters::{self, Place, Written};
use super::sheet::trimmed;
use super::text::{Text, is_comment, number, whole_number};
use super::{Body, Collection, legend, picture};
use crate::pasted::{Grid, is_blank};
use crate::source::Problem;
use indexmap::IndexMap;

/// The columns that say what a board's answers are.
const EXPECTS: [&str; 3] = ["moves", "steps", "states"];

/// The columns that say what it is called.
const TITLES: [&str; 5] = ["name", "title", "id", "level", "card"];

const DELIMITERS: [char; 4] = ['\t', ';', '|', ','];

pub fn read(text: Text) -> Result<Collection, Problem> {
    let (mut collection, header) = (Collection::new("use \"rush-hour\"\n"), header(text));
    let columns = header.map(columns).unwrap_or_default();
    let (boards, unread) = letters::boards(text, header);
    unread.into_iter().for_each(|line| collection.skip(text, line));
    for board in boards {
        let (mut title, mut expects) = (board.title(), Vec::new());
        for (column, field) in fields(&board, &columns) {
            title.take_if(|title| {
                text.span(title).range().contains(&text.span(field).range().start) && !column.is_empty()
            });
            match count(field) {
                Some(count) if EXPECTS.contains(&column) => expects.push((column, count)),
                _ if TITLES.contains(&column) => title = Some(field),
                _ if column.is_empty() || EXPECTS.contains(&column) => collection.skip(text, field),
                _ => collection
                    .warn(Problem::warning(format!("the column `{column}` is not read")).at(text.span(field), "")),
            }
        }
        let expect =
            |name| expects.iter().find(|(column, _)| *column == name).map(|(_, count)| format!("{name} = {count}"));
        let expects = EXPECTS.into_iter().filter_map(expect).collect::<Vec<_>>().join(", ");
        let grid = board.rectangle(text, &mut |problem| collection.warn(problem));
        let body = grid.and_then(|grid| level(text, &board, &grid)).map(|body| match expects.is_empty() {
            true => body,
            false => Body { text: format!("{}\nexpect {expects}", body.text), ..body },
        });
        collection.push(title, text.span(board.first.cells), body)?;
    }
    Ok(collection)
}

/// The line that names the columns of a table.
pub fn header(text: Text<'_>) -> Option<&str> {
    text.lines().filter(|line| !is_comment(line)).take(20).find(|line| {
        let columns = columns(line);
        let is_known = |column: &String| EXPECTS.contains(&&**column) || TITLES.contains(&&**column);
        columns.iter().any(|column| column == "board") && (columns.iter().any(is_known) || line.contains(DELIMITERS))
    })
}

fn columns(header: &str) -> Vec<String> {
    let delimiter = DELIMITERS.into_iter().find(|&delimiter| header.contains(delimiter));
    split(header, delimiter).into_iter().map(str::to_lowercase).collect()
}

/// The fields of a line, which spaces part if nothing else does. One in quotes may hold the delimiter.
fn split(line: &str, delimiter: Option<char>) -> Vec<&str> {
    let mut is_quoted = false;
    let fields = line.split(|c| {
        is_quoted ^= c == '"';
        !is_quoted && c == delimiter.unwrap_or(' ')
    });
    let fields = fields.map(|field| field.trim().trim_matches('"').trim()).take_while(|field| !is_comment(field));
    fields.filter(|field| delimiter.is_some() || !field.is_empty()).collect()
}

/// What stands round a board on its line, each part with the name of its column if it has one.
fn fields<'a, 'c>(board: &Written<'a>, columns: &'c [String]) -> Vec<(&'c str, &'a str)> {
    let is_padding = |c: char| c == ' ' || c == '"';
    let (before, after) =
        (board.first.before.trim_end_matches(is_padding), board.first.after.trim_start_matches(is_padding));
    let (left, right) = (before.chars().next_back(), after.chars().next());
    let [left, right] = [left, right].map(|mark| mark.filter(|mark| DELIMITERS.contains(mark)));
    let before = left.map_or(before, |_| &before[..before.len() - 1]);
    let (firsts, lasts) = (split(before, left), split(right.map_or(after, |_| &after[1..]), right));
    let filled = |fields: &[&'a str]| fields.iter().copied().filter(|it| trimmed(it).is_some()).collect::<Vec<_>>();

    let own = columns.iter().position(|column| column == "board").unwrap_or(0);
    let (names_before, names_after) = (&columns[..own], columns.get(own + 1..).unwrap_or_default());
    let fits = |fields: &[&'a str], names: usize| filled(fields.get(names..).unwrap_or_default()).is_empty();
    let firsts: Vec<&str> = firsts.into_iter().rev().collect();
    if !columns.is_empty() && fits(&firsts, own) && fits(&lasts, names_after.len()) {
        let named = names_before.iter().rev().zip(firsts).chain(names_after.iter().zip(lasts));
        return named.map(|(name, field)| (name.as_str(), field)).filter(|(_, field)| !field.is_empty()).collect();
    }
    let alone = |fields: &[&'a str], name| match filled(fields)[..] {
        [field] if columns.is_empty() && count(field).is_some() => Some((name, field)),
        _ => None,
    };
    let rest = trimmed(after).filter(|_| !filled(&lasts).is_empty()).map(|rest| ("", rest));
    alone(&firsts, "moves").into_iter().chain(alone(&lasts, "states").or(rest)).collect()
}

/// A whole number, which a spreadsheet may have written as `7.0` or `1,234`.
fn count(field: &str) -> Option<u32> {
    let groups: Vec<&str> = field.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    let ungrouped = || number(&groups.concat()).filter(|_| is_grouped);
    u32::try_from(whole_number(field).or_else(ungrouped).or_else(|| whole_number(&field.replace(',', ".")))?).ok()
}

/// The cells of each symbol that is a car, and the symbol for a wall besides `#`.
///
/// Among capitals, `o` is empty and `x` is wall. Among small letters each is a car, if it is drawn as one.
fn cars<'a>(grid: &Grid<'a>) -> (IndexMap<&'a str, Vec<Place>>, Option<&'a str>) {
    let mut cars: IndexMap<&str, Vec<Place>> = IndexMap::new();
    letters::places(grid).for_each(|(x, y)| cars.entry(grid.rows[y][x]).or_default().push((x, y)));
    let is_ground = |symbol: &str| symbol.trim().is_empty() || is_blank(symbol) && !symbol.eq_ignore_ascii_case("x");
    let (has_blanks, has_capitals) =
        (cars.keys().any(|symbol| is_ground(symbol)), cars.keys().any(|symbol| symbol.contains(char::is_uppercase)));
    let is_car = |symbol| !has_capitals && cars.get(symbol).is_some_and(|cells| fault(cells).is_none());
    let wall = (!is_car("x") && (has_capitals || cars.contains_key("a"))).then_some("x");
    let blank =
        if has_blanks || cars.contains_key("o") { (!(has_blanks && is_car("o"))).then_some("o") } else { Some("O") };
    let blank = blank.filter(|&symbol| symbol == "o" || cars.get(symbol).is_some_and(|cells| fault(cells).is_some()));
    cars.retain(|&symbol, _| !is_ground(symbol) && symbol != "#" && Some(symbol) != wall && Some(symbol) != blank);
    (cars, wall)
}

/// What keeps some cells, in reading order, from being a car.
fn fault(cells: &[Place]) -> Option<&'static str> {
    let is_line = |dx, dy| cells.windows(2).all(|pair| pair[1] == (pair[0].0 + dx, pair[0].1 + dy));
    match cells.len() {
        1 => Some("has one cell, so it has no direction"),
        _ => (!is_line(1, 0) && !is_line(0, 1)).then_some("is not one straight line"),
    }
}

/// How many of a board's symbols are drawn as cars, and how many are not.
pub fn census(grid: &Grid) -> (usize, usize) {
    let (cars, _) = cars(grid);
    let sound = cars.values().filter(|cells| fault(cells).is_none()).count();
    (sound, cars.len() - sound)
}

fn level(text: Text, board: &Written, grid: &Grid) -> Result<Body, Problem> {
    let (cars, wall) = cars(grid);
    let error = |car: &str, what: &str| {
        text.error(cars.get_key_value(car).map_or(car, |it| it.0), format!("car `{car}` {what}"), "it begins here")
    };
    for (car, cells) in &cars {
        let fault = fault(cells).or((car.chars().count() > 1).then_some("has more than one letter"));
        fault.map_or(Ok(()), |fault| Err(error(car, fault)))?;
    }
    let (width, height) = (grid.width(), grid.rows.len());
    let row_of = |car: &str| cars.get(car).filter(|cells| cells[0].1 == cells[1].1).map(|cells| cells[0].1);
    let [cross, first] = [["X", "x"], ["A", "a"]].map(|names| names.into_iter().find(|name| cars.contains_key(name)));
    // An upright `X` is one car among others, if `A` stands where the red car does.
    let is_plain = first.is_some_and(|car| row_of(car) == Some((height - 1) / 2));
    let Some(red) = cross.filter(|car| row_of(car).is_some() || !is_plain).or(first) else {
        return Err(text.error(board.first.cells.trim(), "there is no car `X` or `A` to bring out", ""));
    };
    row_of(red).ok_or_else(|| error(red, "stands upright, so it cannot drive to the right"))?;

    let draw = |cell: &&str| match *cell {
        _ if cars.contains_key(cell) => (*cell).to_owned(),
        _ if *cell == "#" || Some(*cell) == wall => "#".into(),
        _ => ".".into(),
    };
    let others = cars.keys().copied().filter(|car| !car.starts_with(|c: char| c.is_ascii_uppercase()));
    let mut body =
        legend(others, "Car") + "map " + &picture(grid.rows.iter().map(|row| row.iter().map(draw).collect::<String>()));
    if red != "A" {
        body += &format!("\ngoal '{red}'.cell.x + '{red}'.width == width");
    }
    let is_database = red == "A" && is_plain && board.is_one_line && (width, height) == (6, 6);
    let note =
        format!("read as Rush Hour on {width} by {height}: `{red}` is the red car, and must reach the right edge");
    Ok(Body { text: body, note: (!is_database).then_some(note) })
}
