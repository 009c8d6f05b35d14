//! Finds the boards of a file of sliding tiles, and their labels, among its titles and remarks.

use crate::formats::sheet::{self, Block, Kind, Role, Row, Sheet, trimmed};
use crate::formats::text::{Text, is_comment, number, whole_number};
use crate::pasted::{Grid, hex_tile, is_blank, words};

/// One board as it is written.
pub struct Written<'a> {
    pub title: Option<&'a str>,
    pub role: Option<Role>,
    pub first_line: &'a str,
    pub grid: Grid<'a>,
}

pub fn sheet(text: Text<'_>) -> Sheet<'_> {
    // A goal may follow its start on one line.
    let lines: Vec<&str> = sheet::lines(text).into_iter().flat_map(split_before_goal).collect();
    let has_digit = |line: &str| line.contains(|c: char| c.is_ascii_digit());
    let is_hex = |line: &&str| has_digit(line) && line.contains(char::is_alphabetic) && words(line).all(is_tiles);
    let has_hex = lines.iter().any(is_hex);
    sheet::read(&lines, |at| {
        let line = lines[at];
        // A spreadsheet's row may begin with an empty field.
        if is_comment(line.trim()) && (line.matches(';').count() < 2 || line.contains(char::is_alphabetic)) {
            return Kind::Comment;
        }
        let end = ["#", "%", "//"].iter().filter_map(|mark| line.find(mark)).min().unwrap_or(line.len());
        let row = row(&line[..end]).filter(|row| has_hex || has_digit(row.cells));
        sheet::layout(&lines, at).or(row.map(Kind::Row)).unwrap_or(Kind::Title)
    })
}

fn split_before_goal(line: &str) -> Vec<&str> {
    let is_goal = |word: &&str| matches!(sheet::role(word), Some(Role::Goal | Role::End));
    let place = words(line).skip(4).find(is_goal).map(|word| Text::new(line).span(word).range().start);
    match place.map(|at| line.split_at(at)).filter(|(start, goal)| row(start).and(row(goal)).is_some()) {
        Some((start, goal)) => vec![start, goal],
        None => vec![line],
    }
}

/// The tiles on a line, between any label and any remark. A title may have a few numbers in it too.
fn row(line: &str) -> Option<Row<'_>> {
    let is_prose = |word: &str| !is_tiles(word) && word.chars().filter(|c| c.is_alphabetic()).count() > 1;
    let run = |part| {
        let (text, lead) = (Text::new(part), words(part).take_while(|word| !is_tiles(word)).filter(|it| is_prose(it)));
        let rest: &str = &part[lead.last().map_or(0, |word| text.span(word).range().end)..];
        &rest[..words(rest).find(|word| is_prose(word)).map_or(rest.len(), |it| Text::new(rest).span(it).range().start)]
    };
    let numbered = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = [". ", ") "]
        .into_iter()
        .find_map(|mark| numbered.strip_prefix(mark).filter(|_| numbered.len() < line.trim_start().len()));
    let row = Row::of(line, rest.unwrap_or(line).split([':', '=']).map(run).max_by_key(|run| count(run))?);
    let least = match row.label() {
        Some(_) if !is_set_off(&row) && !row.cells.contains('[') => 4,
        None if trimmed(row.after).is_none() => 1,
        _ => 2,
    };
    (count(row.cells) >= least).then_some(row)
}

/// Whether a mark shows where its label ends.
fn is_set_off(row: &Row) -> bool {
    row.before.trim_end().ends_with([':', '=', '.', ')'])
}

pub fn tile(cell: &str) -> Option<usize> {
    let is_blank = is_blank(cell) || ["*", "none", "null"].iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_blank { Some(0) } else { whole_number(hex_tile(cell).unwrap_or(cell)) }
}

/// Whether a word is a tile, or several run together. `Face` is a title, and `DEF_` is a row.
pub fn is_tiles(word: &str) -> bool {
    let is_one_case = !(word.contains(char::is_uppercase) && word.contains(|c: char| c.is_lowercase() && c != 'x'));
    let is_row = word.contains(|c: char| !c.is_alphabetic()) || word.len() == 4;
    tile(word).is_some() || is_one_case && is_row && word.split_inclusive(|_| true).all(|cell| tile(cell).is_some())
}

/// Whether these words are rows of one-character tiles. Numbers that long would repeat their digits.
pub fn is_run_together<'a>(words: impl Iterator<Item = &'a str> + Clone) -> bool {
    let mut cells: Vec<char> = words.clone().flat_map(str::chars).take(21).collect();
    let total = cells.len();
    tiny_sort::stable::sort(&mut cells);
    cells.dedup();
    (3..=20).contains(&total) && cells.len() * 4 >= total * 3 && words.into_iter().all(|word| word.len() > 1)
}

/// How many tiles a part of a line has.
pub fn count(cells: &str) -> usize {
    let tiles = words(cells).filter(|word| is_tiles(word));
    let length = tiles.clone().map(str::len).sum();
    if length > 5 && is_run_together(tiles.clone()) { length } else { tiles.count() }
}

fn has_blank(row: &Row) -> bool {
    let is_spelled = |word: &str| {
        word.len() > 2 && !(word.contains('.') && tile(word).is_some()) && is_run_together([word].into_iter())
    };
    let has = |word: &str| word.split_inclusive(|_| true).any(|cell| tile(cell) == Some(0));
    let (grid, is_empty) = (grid_of(&[*row]), |cell: &str| cell.is_empty());
    words(row.cells).any(|word| tile(word) == Some(0) || is_spelled(word) && has(word))
        || grid.cells().count() > 8 && grid.cells().any(is_empty)
}

fn grid_of<'a>(rows: &[Row<'a>]) -> Grid<'a> {
    Grid::read(&rows.iter().map(|row| row.cells).collect::<Vec<_>>(), &|_| false)
}

/// Parts the rows into boards.
pub fn boards<'a>(text: Text<'a>, blocks: Vec<Block<'a>>) -> Vec<Written<'a>> {
    // A label begins a board too.
    let mut parts: Vec<Block> = Vec::new();
    let is_one_board = blocks.iter().flat_map(|block| &block.rows).filter(|row| has_blank(row)).count() == 1;
    for Block { mut heading, mut rows } in blocks {
        // A number above a list is its size, or a count of boards.
        if matches!(&rows[..], [first, second, ..] if first.cells.trim().len() < 4 && count(first.cells) == 1 && count(second.cells) > 8 && has_blank(second))
        {
            rows.remove(0);
        }
        for rows in rows.chunk_by(|_, next| next.label().is_none()) {
            match parts.last_mut() {
                Some(last) if is_one_board && heading.or(rows[0].label()).is_none() => last.rows.extend(rows),
                _ => parts.push(Block { heading: heading.take(), rows: rows.to_vec() }),
            }
        }
    }
    // Whether boards have a number before them is settled for the whole file, so that a line that has lost a tile is
    // not read with its number in the tile's place.
    let lists = parts.iter().filter(|part| is_one_board_a_line(&part.rows)).flat_map(|part| &part.rows);
    let lengths: Vec<usize> = lists.map(|row| grid_of(&[*row]).cells().count()).collect();
    let squares = |less: usize| lengths.iter().filter(|&&n| n > 3 && (n - less).isqrt().pow(2) == n - less).count();
    let is_numbered = squares(1) >= squares(0).max(1);

    let mut boards = Vec::new();
    for Block { heading, rows } in &parts {
        let groups: Vec<&[Row]> = if is_one_board_a_line(rows) { rows.chunks(1).collect() } else { vec![rows] };
        for (at, rows) in groups.iter().enumerate() {
            let (number, grid) = match rows {
                [row] => without_number(grid_of(rows), is_numbered && !is_set_off(row)),
                _ => (None, without_size(grid_of(rows))),
            };
            let label = number.map_or(rows[0].label(), |number| trimmed(text.between(rows[0].before, number)));
            let heading = heading.filter(|_| at == 0);
            let role = [label, heading].into_iter().flatten().find_map(sheet::role);
            let title = label.or(heading.filter(|it| groups.len() == 1 && !is_comment(it)).and_then(trimmed));
            boards.push(Written { title, role, first_line: rows[0].cells.trim(), grid });
        }
    }
    boards
}

/// A grid has one blank to two rows or more, and a tile higher than its width.
fn is_one_board_a_line(rows: &[Row]) -> bool {
    let is_low = |row: &Row| {
        let count = words(row.cells).count();
        count >= 9 && words(row.cells).skip(1).all(|cell| tile(cell) < Some(count))
    };
    rows.len() == 1 || rows.iter().filter(|row| has_blank(row)).count() * 2 > rows.len() || rows.iter().all(is_low)
}

/// Takes the number off a board on one line.
fn without_number(mut grid: Grid<'_>, is_numbered: bool) -> (Option<&str>, Grid<'_>) {
    let lengths: Vec<usize> = grid.cells().map(str::len).collect();
    let is_set_off = matches!(&grid.rows[..], [first, second, ..] if first.len() == 1 && second.len() > 1);
    if !(is_set_off
        || is_numbered && grid.is_list()
        || matches!(lengths[..], [number, tiles] if number < 9 && tiles >= 9))
    {
        return (None, grid);
    }
    let number = grid.rows[0].remove(0);
    grid.rows.retain(|row| !row.is_empty());
    (Some(number), grid)
}

/// Drops a first line that gives the grid's size, as `3` or as `3 3`.
fn without_size(mut grid: Grid<'_>) -> Grid<'_> {
    let [first, second, _, ..] = &grid.rows[..] else { return grid };
    let across = if let [word] = second[..] { word.len() } else { second.len() };
    let (width, height) = (Some(across), Some(grid.rows.len() - 1));
    let size: Vec<Option<usize>> = first.iter().filter(|cell| !cell.is_empty()).map(|cell| number(cell)).collect();
    if (size == [height] || size == [width, height] || size == [height, width]) && size.len() != across {
        grid.rows.remove(0);
    }
    grid
}
