//! Rush Hour boards, one a line, as in Michael Fogleman's database.

use super::text::{Text, cells, is_comment, whole_number};
use super::{Collection, picture};
use crate::source::Problem;

const SIDE: usize = 6;

/// The columns that say what a board's answers are.
const EXPECTS: [&str; 3] = ["moves", "steps", "states"];

pub fn read(text: Text) -> Result<Collection, Problem> {
    let mut collection = Collection::new("use \"rush-hour\"\n");
    let mut lines = text.lines().filter(|line| !is_comment(line) && cells(line).next().is_some()).peekable();
    // Titles may stand above the first board, and then a line that names the columns.
    let is_title = |line: &&str| {
        let numbers = cells(line).filter_map(whole_number).count();
        cells(line).all(|cell| cell.len() < 20) && numbers < 2 && numbers < cells(line).count()
    };
    let words = |line: &str| cells(line).map(str::to_lowercase).collect::<Vec<_>>();
    let mut titles = std::iter::from_fn(|| lines.next_if(is_title)).map(words);
    let is_header = |words: &Vec<String>| {
        words.iter().any(|word| word == "board") && words.iter().any(|word| EXPECTS.contains(&&**word))
    };
    let columns = titles.find(is_header).unwrap_or_default();
    for line in lines {
        collection.push(None, text.span(line), level(text, line, &columns))?;
    }
    Ok(collection)
}

/// Whether a line holds a board, or something a few cells away from one.
pub fn has_board(line: &str) -> bool {
    let is_board = |cell: &str| {
        let letters = cell.bytes().filter(|byte| byte.is_ascii_uppercase() || b"ox.".contains(byte)).count();
        (30..=42).contains(&letters)
            && cell.len() <= letters + 2
            && cell.contains(['o', '.'])
            && cell.contains(char::is_uppercase)
    };
    !is_comment(line) && cells(line).any(is_board)
}

fn level(text: Text, line: &str, columns: &[String]) -> Result<String, Problem> {
    let cells: Vec<&str> = cells(line).collect();
    let (place, board) = cells.iter().enumerate().max_by_key(|(_, cell)| cell.len()).unwrap_or((0, &line));
    check(text, board)?;
    if let Some(second) = cells[..place].iter().find(|cell| cell.len() == board.len()) {
        return Err(text.error(second, "a line holds one board", "another follows this one"));
    }

    let column = |name: &str| match name {
        _ if !columns.is_empty() => {
            columns.iter().position(|column| column == name).filter(|_| columns.len() == cells.len())
        }
        "moves" if place == 1 => Some(0),
        "states" if place + 2 == cells.len() => Some(place + 1),
        _ => None,
    };
    let expect = |name: &str| Some(format!("{name} = {}", u32::try_from(whole_number(cells[column(name)?])?).ok()?));
    let expects: Vec<String> = EXPECTS.into_iter().filter_map(expect).collect();
    let rows = (0..SIDE).map(|y| board[y * SIDE..][..SIDE].replace('o', ".").replace('x', "#"));
    let mut map = format!("map {}", picture(rows));
    if expects.len() + 1 < cells.len() {
        map += "\n// The line held more than could be read as `expect`s.";
    }
    Ok(if expects.is_empty() { map } else { format!("{map}\nexpect {}", expects.join(", ")) })
}

fn check(text: Text, board: &str) -> Result<(), Problem> {
    if let Some(odd) = board.matches(|c: char| !c.is_ascii_uppercase() && !"ox.".contains(c)).next() {
        return Err(text.error(odd, format!("`{odd}` is no cell"), "expected a capital letter, `o`, `.` or `x`"));
    }
    if board.len() != SIDE * SIDE {
        return Err(text.error(board, "a board has 36 cells", format!("this has {}", board.len())));
    }
    for car in 'A'..='Z' {
        let places: Vec<usize> = board.match_indices(car).map(|(place, _)| place).collect();
        let across = places.windows(2).all(|pair| pair[1] == pair[0] + 1 && pair[1] % SIDE != 0);
        let down = places.windows(2).all(|pair| pair[1] == pair[0] + SIDE);
        let message = match places.len() {
            0 if car == 'A' => return Err(text.error(board, "there is no car `A` to bring out", "")),
            0 => continue,
            1 => format!("car `{car}` has one cell, so it has no direction"),
            _ if !across && !down => format!("car `{car}` is not one straight line"),
            _ if car == 'A' && down => "car `A` stands upright, so it cannot drive to the right".to_owned(),
            _ => continue,
        };
        return Err(text.error(&board[places[0]..=places[0]], message, "it begins here"));
    }
    Ok(())
}
