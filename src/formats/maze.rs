//! Mazes with a start and an end: one cell for each character, or one between each pair of posts.

use super::sheet::{self, Block, Kind, Row, Sheet, trimmed};
use super::text::{Text, is_comment};
use super::{Body, Collection, check_size, letters, picture};
use crate::pasted::{self, Grid, is_blank, is_mark};
use crate::source::Problem;

const PREAMBLE: &str = "piece Walker
layer exit: bool
legend { 'S' = Walker; 'E' = exit }

move go(d: Dir) { step(Walker, d) }
goal exit[Walker.cell]
";

pub fn read(text: Text) -> Result<Collection, Problem> {
    let (mut collection, Sheet { blocks, unread }) = (Collection::new(PREAMBLE), sheet(text));
    unread.into_iter().for_each(|line| collection.skip(text, line));
    for Block { heading, rows } in blocks {
        let lines: Vec<&str> = rows.iter().map(|row| row.cells).collect();
        let body = level(text, &lines, &mut |problem| collection.warn(problem));
        collection.push(heading.filter(|it| !is_comment(it)).and_then(trimmed), text.span(lines[0]), body)?;
    }
    Ok(collection)
}

/// Whether some lines are a maze, or a slip or two away from one.
pub fn resembles(text: Text) -> bool {
    sheet(text).blocks.iter().any(|block| {
        let cells = || block.rows.iter().flat_map(|row| row.cells.chars());
        let ends = cells().filter_map(meaning).filter(char::is_ascii_uppercase).count();
        let has_posts = block.rows.len() > 2 && pasted::maze::is_top(block.rows[0].cells);
        let has_walls = cells().any(|c| meaning(c) == Some('#')) || ends == 2 && cells().any(|c| c == '.');
        cells().filter(|c| is_odd(*c)).count() <= ends.min(2) && (has_posts || has_walls && (1..=4).contains(&ends))
    })
}

fn sheet(text: Text<'_>) -> Sheet<'_> {
    let lines = sheet::lines(text);
    sheet::read(&lines, |at| {
        let line = lines[at];
        let walls = line.matches(|c| meaning(c) == Some('#') || "|-│─".contains(c)).count();
        match line.matches(is_odd).count() {
            0 if !line.contains(|c| !is_mark(c) || c == '|' || c == '│') => Kind::Gap,
            odd if odd == 0 || odd <= 2 && walls > odd => Kind::Row(Row::of(line, line)),
            _ if is_comment(line.trim()) => Kind::Comment,
            _ => Kind::Title,
        }
    })
}

/// The symbol of the map for a cell.
fn meaning(cell: char) -> Option<char> {
    match cell {
        '#' | '▀'..='▟' | '■' | '⬛' => Some('#'),
        'S' | 's' => Some('S'),
        'E' | 'e' | 'G' | 'g' => Some('E'),
        _ => (cell.is_whitespace() || cell == '⬜' || is_blank(cell.encode_utf8(&mut [0; 4]))).then_some('.'),
    }
}

fn is_odd(c: char) -> bool {
    meaning(c).is_none() && !is_mark(c) && !"+o*=".contains(c) && !('─'..='╿').contains(&c)
}

fn level<'a>(text: Text<'a>, lines: &[&'a str], warn: &mut dyn FnMut(Problem)) -> Result<Body, Problem> {
    let first = lines[0].trim();
    let (style, grid) = if pasted::maze::is_top(first) && !first.contains('#') {
        ("maze ", between_posts(text, lines)?)
    } else {
        let mut grid = letters::grid(lines);
        letters::fill_up(text, &mut grid, first, warn)?;
        ("", grid)
    };
    let is_cell = |(x, y): letters::Place| style.is_empty() || x % 2 == 1 && y % 2 == 1;
    let (mut rows, mut starts, mut ends) = (vec![String::new(); grid.rows.len()], Vec::new(), Vec::new());
    for ((x, y), cell) in letters::places(&grid).zip(grid.cells()) {
        let symbol = if is_blank(cell) { Some('.') } else { cell.parse().ok().and_then(meaning) };
        rows[y].push(match symbol {
            Some('S' | 'E') if !is_cell((x, y)) => {
                return Err(text.error(cell, format!("`{cell}` is not in a cell"), "it stands between two posts"));
            }
            _ if !is_cell((x, y)) && cell.is_empty() && (x + y) % 2 == 1 => ' ',
            _ if !is_cell((x, y)) => ['+', '-', '|'][x % 2 + 2 * (y % 2)],
            Some(symbol) => symbol,
            None => {
                return Err(text.error(cell, format!("`{cell}` is no cell"), "expected `#`, `.`, a space, `S` or `E`"));
            }
        });
        starts.extend((symbol == Some('S')).then_some(cell));
        ends.extend((symbol == Some('E')).then_some(cell));
    }
    let (start, end) = match (&starts[..], ends.first()) {
        ([start], Some(end)) => (start, end),
        ([_, second, ..], _) => return Err(text.error(second, "the maze has more than one start", "another")),
        _ => return Err(text.error(first, "the maze needs an `S` for its start and an `E` for its end", "")),
    };
    let cells = if style.is_empty() { "each character is a cell" } else { "one cell lies between each pair of posts" };
    let note = format!("read as a maze in which {cells}: the way leads from `{start}` to `{end}`");
    Ok(Body { text: format!("map {style}{}", picture(rows)), note: Some(note) })
}

/// The maze with one character for each post, wall and cell. A gap is an empty one.
fn between_posts<'a>(text: Text<'a>, lines: &[&'a str]) -> Result<Grid<'a>, Problem> {
    let indent = lines.iter().map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
    let lines: Vec<&str> = lines.iter().map(|line| &line[indent..]).collect();
    check_size(lines[0].chars().count() / 10, lines.len() / 10, text.span(lines[0]))?;
    let maze = pasted::maze::read(&lines).ok_or_else(|| text.error(lines[0], "the posts are not evenly spaced", ""))?;
    if let Some((part, why)) = maze.misfit {
        return Err(text.error(part, "the maze must have one cell between each pair of posts", why));
    }
    let row = |line: Vec<Option<&'a str>>| line.into_iter().map(|part| part.unwrap_or(&lines[0][..0])).collect();
    let grid = Grid { rows: maze.lines.into_iter().map(row).collect() };
    if grid.width().min(grid.rows.len()) < 3 {
        return Err(text.error(lines[0], "the maze has no cells", ""));
    }
    check_size(grid.width() / 2, grid.rows.len() / 2, text.span(lines[0])).map(|()| grid)
}
