//! Sliding tiles: grids of numbers, or one board a line, perhaps with a goal.

mod written;

use super::sheet::{Role, Row, Sheet, trimmed};
use super::text::Text;
use super::{Body, Collection, check_size, picture};
use crate::pasted::{Grid, words};
use crate::source::Problem;
use written::{Written, boards, count, is_run_together, is_tiles, sheet, tile};

const RULES: &str = "use \"tiles\"\n";

const USUAL_GOALS: &str = "
// The goal has the tiles in order and the blank last, or first with `--set blank_first=true`.
const blank_first = false
";

pub const BLANK_LAST: &str =
    "the goal has the tiles in order, then the blank last; for the blank first, add `--set blank_first=true`";
pub const BLANK_FIRST: &str = "the goal has the blank first, then the tiles in order";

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
    let has_level = !boards.iter().all(is_goal);
    let is_goal = |board: &Written| has_level && is_goal(board);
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
