//! Finds boards on which each piece is drawn with a symbol of its own: as grids, or each on one line.

use super::sheet::{self, Kind, Role, Row, trimmed};
use super::text::{Text, is_comment, number, whole_number};
use super::{Collection, check_size};
use crate::pasted::{Grid, is_blank, is_mark, words};
use crate::source::Problem;

/// A word of this many characters is a whole board, unless the lines round it say otherwise.
const LONG: usize = 16;

/// One board as it is written.
pub struct Written<'a> {
    /// The title above it, if it is the only board under that.
    pub heading: Option<&'a str>,
    pub first: Row<'a>,
    pub is_one_line: bool,
    pub grid: Grid<'a>,
}

/// A cell by column and row.
pub type Place = (usize, usize);

/// Every board, and the lines that belong to none. Below the line `header`, whatever has a number is meant as a board.
pub fn boards<'a>(text: Text<'a>, header: Option<&str>) -> (Vec<Written<'a>>, Vec<&'a str>) {
    let lines: Vec<&str> = sheet::lines(text).iter().map(|line| line.split(" //").next().unwrap_or(line)).collect();
    let is_in_table = |line: &str| header.is_some_and(|header| text.span(line) > text.span(header));
    // Where blanks are spelled, a line of empty fields is no row of a board.
    let is_spelled =
        |line: &str, word: &str| word.len() >= LONG || ".o0_-".contains(word) && words(line).nth(2).is_some();
    let spells_blanks = lines.iter().any(|line| words(line).any(|word| is_spelled(line, word)));
    let sheet = sheet::read(&lines, |at| {
        let line = lines[at];
        let (count, numbers) = (words(line).count(), words(line).filter_map(whole_number).count());
        let row = Row::of(line, line.rsplit([':', '=']).next().unwrap_or(line));
        let is_size =
            numbers == count && line.trim().len() <= 5 && sheet::beside(&lines, at).all(|it| it.len() != line.len());
        match (sheet::layout(&lines, at), whole_board(line).filter(|_| !is_in_wide_grid(&lines, at))) {
            _ if count == 0 && !spells_blanks && line.matches([',', ';', '|', '\t']).count() > 1 => Kind::Row(row),
            (Some(kind), _) => kind,
            _ if is_remark(line.trim()) => Kind::Comment,
            (_, Some(board)) => Kind::Row(Row::of(line, board)),
            _ if is_size => [Kind::Title, Kind::Comment][usize::from(count > 1)],
            _ if numbers > usize::from(!is_in_table(line)) && row.before.is_empty() => Kind::Row(row),
            _ if is_title(row, &lines, at) => Kind::Title,
            _ => Kind::Row(row),
        }
    });

    let mut boards = Vec::new();
    for block in &sheet.blocks {
        let is_wide_row =
            |row: &Row| words(row.cells).count() == 1 && is_grid(row.cells.trim().len(), block.rows.len());
        let is_whole = |row: &Row| whole_board(row.cells).is_some() && (row.label().is_some() || !is_wide_row(row));
        let groups: Vec<&[Row]> =
            block.rows.chunk_by(|a, b| !is_whole(a) && !is_whole(b) && b.label().is_none()).collect();
        for rows in &groups {
            let heading = block.heading.filter(|it| groups.len() == 1 && Some(*it) != header);
            let grid = grid(&rows.iter().map(|row| row.cells).collect::<Vec<_>>());
            boards.push(Written { heading, first: rows[0], is_one_line: rows.len() == 1, grid });
        }
    }
    (boards, sheet.unread)
}

fn length(text: &str) -> usize {
    text.chars().count()
}

/// A row may begin with a wall, but then it has no word in it, or is one word with a blank or another wall.
fn is_remark(line: &str) -> bool {
    let is_row = words(line).count() > 2 && words(line).all(is_cell)
        || !line.contains("# ") && line.matches(['#', '.', '_']).count() > 1
        || line.len() > 2 && line.ends_with('#') && !line.contains(char::is_lowercase);
    line.contains("://") || is_comment(line) && !(line.starts_with('#') && is_row)
}

/// Whether so many lines of one length, with no spaces, are the rows of one board.
fn is_grid(width: usize, height: usize) -> bool {
    height > 1 && width < 30 && (width == height || width != 20 && width.isqrt().pow(2) != width)
}

fn is_in_wide_grid(lines: &[&str], at: usize) -> bool {
    let is_alike = |line: &&&str| line.trim().len() == lines[at].trim().len() && words(line).count() == 1;
    let below = lines[at..].iter().take(30).take_while(is_alike).count();
    is_grid(lines[at].trim().len(), below + lines[..at].iter().rev().take(30).take_while(is_alike).count())
}

/// The part of a line that holds a whole board: the words of whatever length makes up most of it.
fn whole_board(line: &str) -> Option<&str> {
    let run = |part| {
        let mut lengths: Vec<usize> = words(part).map(length).collect();
        tiny_sort::stable::sort(&mut lengths);
        let most = lengths.chunk_by(|a, b| a == b).max_by_key(|alike| alike[0] * alike.len())?;
        let mut alike = words(part).filter(|word| length(word) == most[0]);
        let (first, text) = (alike.next()?, Text::new(part));
        let run = text.between(first, alike.last().unwrap_or(first));
        // With `/` between the rows, a row of another length is part of the board too.
        let Row { before, after, .. } = Row::of(part, run);
        let start = if before.ends_with('/') { before.rsplit(' ').next().unwrap_or(run) } else { run };
        Some((most[0], most.len(), text.between(start, if after.starts_with('/') { after } else { run })))
    };
    let (length, count, run) =
        line.split([':', '=']).filter_map(run).max_by_key(|(length, count, _)| length * count)?;
    let is_board = match length {
        LONG.. => {
            let lower = run.matches(|c: char| c.is_lowercase() && !"ox".contains(c)).count();
            let pairs = run.as_bytes().windows(2).filter(|pair| pair[0] == pair[1]).count();
            run.matches(char::is_uppercase).count() >= lower || pairs * 6 >= length
        }
        1 => count >= LONG || Grid::read(&[run], &|_| false).rows.len() > 1,
        _ => {
            let is_parted = run.contains('/') || length > 2 && (count > 2 || !run.contains(' '));
            count > 1 && is_parted && is_drawn(&grid(&[run]))
        }
    };
    is_board.then_some(run)
}

/// A title shares little with the lines beside it. If it is as wide as one of them, it must also read as words.
fn is_title(row: Row, lines: &[&str], at: usize) -> bool {
    let (cells, own) = (row.cells.trim(), lines[at].trim_end().chars().collect::<Vec<_>>());
    if words(cells).next().is_none() || sheet::role(cells).is_some() {
        return true;
    } else if words(cells).all(is_cell) && cells.contains(is_mark) {
        return false;
    }
    let beside: Vec<Vec<char>> = sheet::beside(lines, at).map(|line| line.trim_end().chars().collect()).collect();
    let is_joined = |x: &usize| {
        let mut round = beside.iter().map(|line| line.get(*x)).chain([own.get(x.wrapping_sub(1)), own.get(x + 1)]);
        is_mark(own[*x]) || is_ground(own[*x].encode_utf8(&mut [0; 4])) || round.any(|c| c == Some(&own[*x]))
    };
    let (joined, width) = ((own.len() - length(cells)..own.len()).filter(is_joined).count(), length(cells));
    let is_small = cells.chars().nth(1).is_some_and(char::is_lowercase)
        && !cells.contains(['.', '_'])
        && (0..own.len()).any(|x| own[x].is_lowercase() && !is_joined(&x));
    if beside.iter().any(|line| line.len() == own.len()) {
        let has_capitals = beside.iter().flatten().chain(&own).any(|c| c.is_uppercase());
        let is_numbered = cells.rsplit_once(' ').is_some_and(|(word, last)| word.len() > 2 && number(last).is_some());
        joined * 2 <= width && (is_small && has_capitals || is_numbered)
    } else {
        joined * 2 < width || is_small && joined * 4 < width * 3
    }
}

/// Whether a word is one cell, where marks part them.
fn is_cell(word: &str) -> bool {
    length(word) < 2 || word.len() == 2 && (is_blank(word) || number(word).is_some())
}

fn is_ground(cell: &str) -> bool {
    is_blank(cell) || cell == "#" || cell == "o"
}

/// Whether it looks like a board: half its cells are blank, wall, or beside another with the same symbol.
pub fn is_drawn(grid: &Grid) -> bool {
    let is_joined = |place: &Place| {
        grid.at(*place).is_some_and(is_ground) || round(*place).any(|it| grid.at(it) == grid.at(*place))
    };
    places(grid).filter(is_joined).count() * 2 >= grid.cells().count().max(1)
}

pub fn places(grid: &Grid) -> impl Iterator<Item = Place> {
    grid.rows.iter().enumerate().flat_map(|(y, row)| (0..row.len()).map(move |x| (x, y)))
}

/// The four places beside one. Some may be off the board.
pub fn round((x, y): Place) -> impl Iterator<Item = Place> {
    [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)].into_iter()
}

/// The cells of some lines. Where nothing else parts them, each character is one, and a space is a blank.
pub fn grid<'a>(lines: &[&'a str]) -> Grid<'a> {
    let lines: Vec<&str> = lines.iter().map(|line| line.strip_suffix(" \t").unwrap_or(line)).collect();
    let (marked, runs) = (Grid::read(&lines, &|_| false), Grid::read(&lines, &|c| c == ' '));
    let is_spaced = marked.cells().all(is_cell) && marked.cells().any(|word| length(word) < 2);
    if is_spaced && marked.ragged_row().is_none() || !runs.is_list() {
        return marked;
    }
    if lines.len() == 1 && runs.cells().count() == 1 || runs.cells().any(|run| run.starts_with(' ')) && marked.is_list()
    {
        return marked.spelled();
    }
    let runs = runs.cells().filter(|run| !run.is_empty());
    let indent = runs.clone().map(|run| run.len() - run.trim_start_matches(' ').len()).min().unwrap_or(0);
    let width = runs.clone().map(|run| length(run[indent..].trim_end())).max().unwrap_or(0);
    let is_gapped = width > 1 && runs.clone().all(|run| run[indent..].chars().skip(1).step_by(2).all(|c| c == ' '));
    let row = |run: &'a str| run[indent..].split_inclusive(|_| true).take(width).step_by(1 + usize::from(is_gapped));
    Grid { rows: runs.map(|run| row(run).collect()).collect() }
}

impl<'a> Written<'a> {
    pub fn title(&self) -> Option<&'a str> {
        let title = self.first.label().or(self.heading.filter(|it| !is_comment(it)).and_then(trimmed));
        title.filter(|title| sheet::role(title) != Some(Role::Start))
    }

    /// Its rows, all of one length, without any frame of walls. A list makes a square, or else Klotski's usual 4 by 5.
    pub fn rectangle(&self, text: Text<'a>, warn: &mut dyn FnMut(Problem)) -> Result<Grid<'a>, Problem> {
        let (place, count) = (self.first.cells.trim(), self.grid.cells().count());
        if let Some(goal) =
            [self.first.label(), self.heading].into_iter().flatten().find(|it| sheet::role(it) == Some(Role::Goal))
        {
            let problem = text.error(goal, "only sliding tiles may have their goal drawn", "");
            return Err(problem.with_help("leave this board out, and give the goal with `--goal`"));
        }
        let is_odd = |cell: &&str| !is_ground(cell) && !cell.chars().all(|c| c.is_alphanumeric() || c.is_whitespace());
        if let Some(odd) = self.grid.cells().find(is_odd) {
            return Err(text.error(odd, format!("`{odd}` is no cell"), "expected a letter, a digit, `.` or `#`"));
        }
        let mut grid = match self.grid.rows.len() {
            1 if count == 20 => self.grid.reshaped(4),
            1 => self.grid.squared().ok_or_else(|| {
                let problem = text.error(place, format!("{count} cells do not make a square board"), "");
                problem.with_help("write any other shape as a grid, or with `/` between its rows")
            })?,
            _ => self.grid.clone(),
        };
        // A frame may have a gap for the exit.
        if let [top, inner @ .., bottom] = &grid.rows[..]
            && top.len() > 2
            && !inner.is_empty()
            && top.iter().chain(inner.iter().filter_map(|row| row.first())).all(|cell| *cell == "#")
            && inner.iter().flat_map(|row| row.iter().skip(top.len() - 1)).chain(bottom).all(|cell| is_ground(cell))
        {
            grid.rows = inner.iter().map(|row| row.iter().copied().take(top.len() - 1).skip(1).collect()).collect();
        }
        fill_up(text, &mut grid, place, warn).map(|()| grid)
    }

    /// Warns of the words after it.
    pub fn skip_rest(&self, text: Text, collection: &mut Collection) {
        trimmed(self.first.after).filter(|rest| !is_comment(rest)).into_iter().for_each(|it| collection.skip(text, it));
    }
}

/// Ends each short row with blanks, and warns of the first.
pub fn fill_up<'a>(
    text: Text<'a>,
    grid: &mut Grid<'a>,
    place: &'a str,
    warn: &mut dyn FnMut(Problem),
) -> Result<(), Problem> {
    let width = grid.width();
    check_size(width, grid.rows.len(), text.span(place))?;
    if let Some(row) = grid.ragged_row().map(|y| &grid.rows[y]) {
        let message = format!("this row has {} cells where another has {width}, so it ends in empty cells", row.len());
        let place = row.first().zip(row.last()).map_or(place, |(first, last)| text.between(first, last));
        warn(Problem::warning(message).at(text.span(place), ""));
    }
    grid.rows.iter_mut().for_each(|row| row.resize(width, &place[..0]));
    Ok(())
}
