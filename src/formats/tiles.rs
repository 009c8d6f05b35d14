//! Sliding tiles: grids of numbers, or one board a line, perhaps with a goal.

use super::sheet::{self, Block, Kind, Role, Row, Sheet, trimmed};
use super::text::{Text, is_comment, number, whole_number};
use super::{Body, Collection, check_size, picture};
use crate::pasted::{Grid, hex_tile, is_blank, is_mark};
use crate::source::Problem;

const RULES: &str = "use \"tiles\"\n";

const USUAL_GOALS: &str = "
// The goal has the tiles in order and the blank last, or first with `--set blank_first=true`.
const blank_first = false
";

pub const BLANK_LAST: &str =
    "the goal has the tiles in order, then the blank last; for the blank first, add `--set blank_first=true`";
pub const BLANK_FIRST: &str = "the goal has the blank first, then the tiles in order";

/// One board as it is written.
struct Written<'a> {
    title: Option<&'a str>,
    role: Option<Role>,
    first_line: &'a str,
    grid: Grid<'a>,
}

/// The tiles row by row, with 0 for the blank.
#[derive(Clone)]
struct Board {
    tiles: Vec<usize>,
    width: usize,
}

pub fn read(text: Text) -> Result<Collection, Problem> {
    let (mut collection, sheet) = (Collection::new(RULES), sheet(text));
    let afters = sheet.blocks.iter().flat_map(|block| &block.rows).filter_map(|row| trimmed(row.after));
    afters.chain(sheet.unread).for_each(|words| collection.skip(text, words));

    let boards = boards(text, sheet.blocks);
    let has_start = boards.iter().any(|board| board.role == Some(Role::Start));
    let is_goal = |board: &Written| board.role == Some(Role::Goal) || has_start && board.role == Some(Role::End);
    let is_goal = |board: &Written| is_goal(board) && !boards.iter().all(is_goal);
    // A goal is for the boards above it, unless the file begins with one.
    let groups: Vec<&[Written]> = match boards.first().is_some_and(is_goal) {
        true => boards.chunk_by(|_, next| !is_goal(next)).collect(),
        false => boards.chunk_by(|last, _| !is_goal(last)).collect(),
    };
    for group in groups {
        let goal = group.iter().find(|board| is_goal(board)).map(|goal| (goal.first_line, check(text, goal)));
        match goal {
            Some((line, _)) if group.len() == 1 => collection.skip(text, line),
            None if collection.preamble == RULES => collection.preamble += USUAL_GOALS,
            _ => {}
        }
        for start in group.iter().filter(|board| !is_goal(board)) {
            let body = check(text, start).and_then(|board| level(text, &board, goal.clone()));
            collection.push(
                start.title.filter(|_| start.role != Some(Role::Start)),
                text.span(start.first_line),
                body,
            )?;
        }
    }
    Ok(collection)
}

/// Whether it has a sound board, too large to have come about by chance.
pub fn has_board(text: Text) -> bool {
    boards(text, sheet(text).blocks).iter().any(|board| check(text, board).is_ok_and(|board| board.tiles.len() > 5))
}

/// Whether it is mostly lines of tiles.
pub fn resembles(text: Text) -> bool {
    let Sheet { blocks, unread } = sheet(text);
    let rows = || blocks.iter().flat_map(|block| &block.rows);
    let is_row = |row: &&Row| words(row.cells).filter(|word| is_tiles(word)).count() * 2 >= words(row.cells).count();
    rows().filter(is_row).count() * 2 > rows().count() + unread.len()
        && (rows().any(|row| count(row.cells) > 1 && row.label().is_none())
            || boards(text, blocks).iter().any(|board| check(text, board).is_ok()))
}

fn sheet(text: Text<'_>) -> Sheet<'_> {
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

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(is_mark).filter(|word| !word.is_empty())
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

fn tile(cell: &str) -> Option<usize> {
    let is_blank = is_blank(cell) || ["*", "none", "null"].iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_blank { Some(0) } else { whole_number(hex_tile(cell).unwrap_or(cell)) }
}

/// Whether a word is a tile, or several run together. `Face` is a title, and `DEF_` is a row.
fn is_tiles(word: &str) -> bool {
    let is_one_case = !(word.contains(char::is_uppercase) && word.contains(|c: char| c.is_lowercase() && c != 'x'));
    let is_row = word.contains(|c: char| !c.is_alphabetic()) || word.len() == 4;
    tile(word).is_some() || is_one_case && is_row && word.split_inclusive(|_| true).all(|cell| tile(cell).is_some())
}

/// Whether these words are rows of one-character tiles. Numbers that long would repeat their digits.
fn is_run_together<'a>(words: impl Iterator<Item = &'a str> + Clone) -> bool {
    let mut cells: Vec<char> = words.clone().flat_map(str::chars).take(21).collect();
    let total = cells.len();
    tiny_sort::stable::sort(&mut cells);
    cells.dedup();
    (3..=20).contains(&total) && cells.len() * 4 >= total * 3 && words.into_iter().all(|word| word.len() > 1)
}

/// How many tiles a part of a line has.
fn count(cells: &str) -> usize {
    let tiles = words(cells).filter(|word| is_tiles(word));
    let length = tiles.clone().map(str::len).sum();
    if length > 5 && is_run_together(tiles.clone()) { length } else { tiles.count() }
}

fn has_blank(row: &Row) -> bool {
    let is_spelled = |word: &str| word.len() > 2 && is_run_together([word].into_iter());
    let has = |word: &str| word.split_inclusive(|_| true).any(|cell| tile(cell) == Some(0));
    let (grid, is_empty) = (grid_of(&[*row]), |cell: &str| cell.is_empty());
    words(row.cells).any(|word| tile(word) == Some(0) || is_spelled(word) && has(word))
        || grid.cells().count() > 8 && grid.cells().any(is_empty)
}

fn grid_of<'a>(rows: &[Row<'a>]) -> Grid<'a> {
    Grid::read(&rows.iter().map(|row| row.cells).collect::<Vec<_>>(), &|_| false)
}

/// Parts the rows into boards.
fn boards<'a>(text: Text<'a>, blocks: Vec<Block<'a>>) -> Vec<Written<'a>> {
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

/// The board's cells in their rows, with a cell for the blank.
fn shaped<'a>(text: Text<'a>, written: &Written<'a>) -> Result<Grid<'a>, Problem> {
    let mut grid = written.grid.clone();
    if grid.is_list() && is_run_together(grid.cells()) {
        grid = grid.spelled();
    }
    if grid.rows.len() > 1 {
        // With one blank to a board, a column with nothing in it is a margin.
        let is_filled = |x: &usize| grid.rows.iter().any(|row| row.get(*x).is_some_and(|cell| !cell.is_empty()));
        let columns: Vec<usize> = (0..grid.width().min(super::MAX_SIDE * 2)).filter(is_filled).collect();
        grid.rows.iter_mut().for_each(|row| *row = columns.iter().filter_map(|x| row.get(*x).copied()).collect());
    }
    if grid.is_list() {
        return grid.squared().ok_or_else(|| {
            let message = format!("{} tiles do not make a square board", grid.cells().count());
            let help =
                "a list has 4, 9, 16 or 25 tiles and so on; write any other as a grid, or with `/` between its rows";
            text.error(written.first_line, message, "").with_help(help)
        });
    }
    let Some(short) = grid.ragged_row() else { return Ok(grid) };
    let full = grid.rows.iter().find(|row| row.len() == grid.width()).cloned().unwrap_or_default();
    // A blank that is written as spaces is known by the columns of the other tiles.
    let row = &grid.rows[short];
    let hole = (0..full.len()).find(|&x| row.get(x).is_none_or(|cell| text.column(cell) > text.column(full[x]) + 1));
    if let Some(hole) = hole.filter(|_| !grid.cells().any(|cell| tile(cell) == Some(0))) {
        grid.rows[short].insert(hole, &written.first_line[..0]);
    }
    let Some(short) = grid.ragged_row().map(|y| &grid.rows[y]) else { return Ok(grid) };
    let place = |row: &[&'a str]| row.first().zip(row.last()).map_or(written.first_line, |(a, b)| text.between(a, b));
    let problem = text.error(place(short), "the rows differ in length", format!("this has {}", short.len()));
    Err(problem.at(text.span(place(&full)), format!("this has {}", full.len())))
}

/// Sees that each tile is there once.
fn check<'a>(text: Text<'a>, written: &Written<'a>) -> Result<Board, Problem> {
    check_size(written.grid.width().isqrt(), written.grid.rows.len().isqrt(), text.span(written.first_line))?;
    let grid = shaped(text, written)?;
    check_size(grid.width(), grid.rows.len(), text.span(written.first_line))?;
    let cells: Vec<&str> = grid.cells().collect();
    let read = |cell: &&str| {
        tile(cell).ok_or_else(|| text.error(cell, "expected a tile", "a number, or `.`, `_` or `x` for the blank"))
    };
    let (tiles, count) = (cells.iter().map(read).collect::<Result<Vec<usize>, _>>()?, cells.len());

    let mut first_place = vec![None; count];
    let misfits: Vec<usize> = (0..count)
        .filter(|place| first_place.get_mut(tiles[*place]).is_none_or(|first| *first.get_or_insert(*place) != *place))
        .collect();
    let (Some(&place), Some(missing)) = (misfits.first(), first_place.iter().position(Option::is_none)) else {
        return Ok(Board { tiles, width: grid.width() });
    };
    let name = |tile: usize| if tile == 0 { "the blank".to_owned() } else { format!("tile {tile}") };
    let (odd, missing) = (name(tiles[place]), name(missing));
    Err(match first_place.get(tiles[place]) {
        Some(Some(first)) => text
            .error(cells[place], format!("{odd} is repeated, and {missing} is missing"), "again here")
            .at(text.span(cells[*first]), "first here"),
        _ => text.error(
            cells[place],
            format!("{odd} is too high, and {missing} is missing"),
            format!("tiles go up to {}", count - 1),
        ),
    })
}

fn level(text: Text, start: &Board, goal: Option<(&str, Result<Board, Problem>)>) -> Result<Body, Problem> {
    let count = start.tiles.len();
    let draw = |tiles: &[usize]| {
        let digits = (count - 1).to_string().len();
        let word = |tile: &usize| format!("{:>digits$}", if *tile == 0 { ".".to_owned() } else { tile.to_string() });
        picture(tiles.chunks(start.width).map(|row| row.iter().map(word).collect::<Vec<_>>().join(" ")))
    };
    let map = format!("map words {}", draw(&start.tiles));
    let Some((line, goal)) = goal else {
        let (first, last): (Vec<usize>, Vec<usize>) = (0..count).map(|place| (place, (place + 1) % count)).unzip();
        let text = format!("{map}\ngoal if blank_first then map words {} else map words {}", draw(&first), draw(&last));
        return Ok(Body { text, note: Some(BLANK_LAST.into()) });
    };
    match goal? {
        goal if (goal.width, goal.tiles.len()) == (start.width, count) => {
            Ok(format!("{map}\ngoal map words {}", draw(&goal.tiles)).into())
        }
        _ => Err(text.error(line, "the goal has another shape than the start", "")),
    }
}
