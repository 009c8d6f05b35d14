//! Sliding tiles: grids of numbers, or one square board a line.

use super::text::{Text, cells, is_comment, number, whole_number};
use super::{Collection, check_size, picture};
use crate::source::Problem;

const PREAMBLE: &str = "use \"tiles\"

// The goal has the tiles in order and the blank last, or first with `--set blank_first=true`.
const blank_first = false
";

/// A line of numbers.
struct Row<'a> {
    line: &'a str,
    cells: Vec<&'a str>,
    /// Whether a blank line, a comment or a title stands above it.
    after_gap: bool,
}

pub fn read(text: Text) -> Result<Collection, Problem> {
    let (mut rows, mut after_gap) = (Vec::new(), true);
    for line in text.all().lines().map(str::trim) {
        let cells: Vec<&str> = cells(line).collect();
        if is_comment(line) || cells.is_empty() || after_gap && is_title(line) {
            after_gap = true;
        } else {
            rows.push(Row { line, cells, after_gap: std::mem::take(&mut after_gap) });
        }
    }

    let mut collection = Collection::new(PREAMBLE);
    let blanks = rows.iter().filter(|row| row.cells.iter().any(|cell| tile(cell) == Some(0))).count();
    if is_one_board_a_line(&rows, blanks) {
        // Whether boards have a number before them is settled for the whole file, so that a line that has lost a tile
        // is not read with its number in the tile's place.
        let count = |numbers: usize| rows.iter().filter(|row| side(row.cells.len() - numbers).is_some()).count();
        let numbered = count(1) >= count(0).max(1);
        for row in &rows {
            let (title, cells) = row.cells.split_at(usize::from(numbered));
            let title =
                title.first().map(|title| title.trim_end_matches(['.', ':', ')'])).filter(|title| !title.is_empty());
            let body = side(cells.len())
                .map_or_else(|| Err(not_square(text, row, cells.len())), |side| level(text, row.line, cells, side));
            collection.push(title, text.span(row.line), body)?;
        }
    } else {
        // With one blank in the file there is one grid, however its rows are spaced.
        for rows in rows.chunk_by(|_, below| blanks <= 1 || !below.after_gap) {
            collection.push(None, text.span(rows[0].line), grid(text, without_size(rows)))?;
        }
    }
    Ok(collection)
}

/// Whether most lines are mostly tiles.
pub fn resembles(text: Text) -> bool {
    let lines = text.lines().filter(|line| !is_comment(line) && cells(line).next().is_some());
    let is_row = |line: &&str| {
        cells(line).filter_map(tile).count() * 2 >= cells(line).count()
            && cells(line).any(|cell| whole_number(cell).is_some())
    };
    let rows = lines.clone().filter(|line| !is_title(line)).filter(is_row);
    rows.clone().any(|line| cells(line).filter_map(tile).count() > 1) && rows.count() * 2 >= lines.count()
}

/// Says which goal is taken, given the values of `--set`.
pub fn note(set: &[(String, String)]) -> &'static str {
    match set.iter().rfind(|(name, _)| name == "blank_first") {
        Some((_, value)) if value.trim() == "true" => "the goal has the blank first, then the tiles in order",
        _ => "the goal has the tiles in order, then the blank last; for the blank first, add `--set blank_first=true`",
    }
}

fn tile(cell: &str) -> Option<usize> {
    if cell == "." || cell == "_" { Some(0) } else { whole_number(cell) }
}

fn is_title(line: &str) -> bool {
    line.starts_with(char::is_alphabetic) && line.chars().filter(|c| c.is_alphabetic()).count() > 1
}

fn side(count: usize) -> Option<usize> {
    Some(count.isqrt()).filter(|side| *side > 1 && side * side == count)
}

/// A grid has one blank to two rows or more, and a tile higher than its width.
fn is_one_board_a_line(rows: &[Row], blanks: usize) -> bool {
    let is_low =
        |row: &Row| row.cells.len() >= 9 && row.cells[1..].iter().all(|cell| tile(cell) < Some(row.cells.len()));
    rows.len() == 1 || blanks * 2 > rows.len() || rows.iter().all(is_low)
}

fn not_square(text: Text, row: &Row, count: usize) -> Problem {
    let problem = text.error(row.line, format!("{count} tiles do not make a square board"), "");
    problem.with_help("a board on one line has 4, 9, 16 or 25 tiles and so on; write any other as a grid")
}

/// Drops a first line that gives the grid's size, as `3` or as `3 3`.
fn without_size<'a>(rows: &'a [Row<'a>]) -> &'a [Row<'a>] {
    let [first, second, ..] = rows else { return rows };
    let (width, height) = (Some(second.cells.len()), Some(rows.len() - 1));
    let size: Vec<Option<usize>> = first.cells.iter().map(|cell| number(cell)).collect();
    let is_size = size == [height] || size == [width, height] || size == [height, width];
    if is_size && first.cells.len() != second.cells.len() { &rows[1..] } else { rows }
}

fn grid(text: Text, rows: &[Row]) -> Result<String, Problem> {
    let width = rows[0].cells.len();
    if let Some(row) = rows.iter().find(|row| row.cells.len() != width) {
        let problem = text.error(row.line, "the rows differ in length", format!("this has {}", row.cells.len()));
        return Err(problem.at(text.span(rows[0].line), format!("this has {width}")));
    }
    level(text, rows[0].line, &rows.iter().flat_map(|row| row.cells.iter().copied()).collect::<Vec<_>>(), width)
}

fn level(text: Text, first_line: &str, cells: &[&str], width: usize) -> Result<String, Problem> {
    let count = cells.len();
    check_size(width, count / width, text.span(first_line))?;
    let read = |cell: &&str| {
        tile(cell).ok_or_else(|| text.error(cell, "expected a tile", "a number, or `.` or `_` for the blank"))
    };
    let tiles = cells.iter().map(read).collect::<Result<Vec<usize>, _>>()?;

    let mut first_place = vec![None; count];
    let misfits: Vec<usize> = (0..count)
        .filter(|place| first_place.get_mut(tiles[*place]).is_none_or(|first| *first.get_or_insert(*place) != *place))
        .collect();
    if let (Some(&place), Some(missing)) = (misfits.first(), first_place.iter().position(Option::is_none)) {
        let name = |tile: usize| if tile == 0 { "the blank".to_owned() } else { format!("tile {tile}") };
        let (odd, missing) = (name(tiles[place]), name(missing));
        return Err(match first_place.get(tiles[place]) {
            Some(Some(first)) => text
                .error(cells[place], format!("{odd} is repeated, and {missing} is missing"), "again here")
                .at(text.span(cells[*first]), "first here"),
            _ => text.error(
                cells[place],
                format!("{odd} is too high, and {missing} is missing"),
                format!("tiles go up to {}", count - 1),
            ),
        });
    }

    let draw = |tiles: &[usize]| {
        let digits = (count - 1).to_string().len();
        let word = |tile: &usize| format!("{:>digits$}", if *tile == 0 { ".".to_owned() } else { tile.to_string() });
        picture(tiles.chunks(width).map(|row| row.iter().map(word).collect::<Vec<_>>().join(" ")))
    };
    let (blank_first, blank_last): (Vec<usize>, Vec<usize>) =
        (0..count).map(|place| (place, (place + 1) % count)).unzip();
    Ok(format!(
        "map words {}\ngoal if blank_first then map words {} else map words {}",
        draw(&tiles),
        draw(&blank_first),
        draw(&blank_last)
    ))
}
