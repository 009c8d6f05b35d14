//! Rush Hour boards, one a line, as in Michael Fogleman's database.

use super::text::{Text, cells, is_comment, number};
use super::{Collection, picture};
use crate::source::Problem;

const SIDE: usize = 6;

pub fn read(text: Text) -> Result<Collection, Problem> {
    let mut collection = Collection::new("use \"rush-hour\"\n");
    let mut lines = text.lines().filter(|line| !is_comment(line) && cells(line).next().is_some()).peekable();
    // Lines above the first board are titles, and the last of them may name the columns.
    let is_title =
        |line: &&str| cells(line).all(|cell| cell.len() < 20) && cells(line).any(|cell| number(cell).is_none());
    let header = std::iter::from_fn(|| lines.next_if(is_title)).last();
    let columns: Vec<String> = header.into_iter().flat_map(cells).map(str::to_lowercase).collect();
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

    let meaning = |index: usize| match columns.get(index) {
        Some(column) if columns.len() == cells.len() && columns[place] == "board" => {
            ["moves", "steps", "states"].into_iter().find(|known| known == column)
        }
        _ if place == 1 && index == 0 => Some("moves"),
        _ if index == place + 1 && index + 1 == cells.len() => Some("states"),
        _ => None,
    };
    let known = |(index, cell): (usize, &&str)| Some(format!("{} = {}", meaning(index)?, cell.parse::<u32>().ok()?));
    let expects: Vec<String> = cells.iter().enumerate().filter_map(known).collect();
    let rows = (0..SIDE).map(|y| board[y * SIDE..][..SIDE].replace('o', ".").replace('x', "#"));
    let map = format!("map {}", picture(rows));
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
