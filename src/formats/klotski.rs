//! Klotski contest input: a count, then for each case a header and its rows.

use super::text::{Text, end_of, number};
use super::{Collection, blocks, check_size, legend, picture};
use crate::source::Problem;

pub const PREAMBLE: &str = "use \"klotski\"\n";

const EXAMPLE: &str = "a case begins with a line such as `field 4 by 5 ; move B to 1 : 3`";

pub fn read(text: Text) -> Result<Collection, Problem> {
    if !text.lines().any(is_header) {
        return blocks::read(text);
    }
    let mut collection = Collection::new(PREAMBLE);
    let mut lines = text.lines().peekable();
    let count = lines.next_if(|line| number(line).is_some());
    while let Some(header) = lines.next() {
        if !is_header(header) {
            return Err(text.error(header, "expected the first line of a case", "").with_help(EXAMPLE));
        }
        let rows: Vec<&str> = std::iter::from_fn(|| lines.next_if(|line| !is_header(line))).collect();
        collection.push(None, text.span(header), case(text, header, &rows))?;
    }
    let found = collection.drafts.len();
    match count {
        Some(count) if number(count) != Some(found) => {
            let problem = text.error(count, "the count of cases is wrong", format!("the input holds {found}"));
            Err(problem.with_help("mend the count, or leave it out"))
        }
        _ => Ok(collection),
    }
}

/// Whether a trimmed line is meant to begin a case: most of its words are those of one. `Field 2` is a title.
pub fn is_header(line: &str) -> bool {
    let words = || line.split(is_gap);
    let has = |keyword: &&&str| words().any(|word| word.eq_ignore_ascii_case(keyword));
    let numbers = words().filter_map(number).count();
    numbers > 1 && ["field", "by", "move", "to"].iter().filter(has).count() > 2 && !line.starts_with(';')
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == ';' || c == ':'
}

fn case(text: Text, header: &str, rows: &[&str]) -> Result<String, Problem> {
    let mut words = header.split(is_gap).filter(|word| !word.is_empty());
    let mut expect = |what: &str, fits: &dyn Fn(&str) -> bool| {
        let word = words.next().unwrap_or(end_of(header));
        if fits(word) { Ok(word) } else { Err(text.error(word, format!("expected {what}"), "").with_help(EXAMPLE)) }
    };
    let keyword = |keyword: &'static str| move |word: &str| word.eq_ignore_ascii_case(keyword);
    let positive = |word: &str| number(word).is_some_and(|value| value > 0);
    expect("`field`", &keyword("field"))?;
    let width = number(expect("the width", &positive)?).unwrap_or(0);
    expect("`by`", &keyword("by"))?;
    let height = number(expect("the height", &positive)?).unwrap_or(0);
    expect("`move`", &keyword("move"))?;
    let piece = expect("the letter of a piece", &|word| word.parse().is_ok_and(char::is_alphanumeric))?;
    expect("`to`", &keyword("to"))?;
    let below = |bound: usize| move |word: &str| number(word).is_some_and(|value| value < bound);
    let x = number(expect(&format!("a column from 0 to {}", width - 1), &below(width))?).unwrap_or(0);
    let y = number(expect(&format!("a row from 0 to {}", height - 1), &below(height))?).unwrap_or(0);
    expect("the end of the line", &str::is_empty)?;
    check_size(width, height, text.span(header))?;

    if rows.len() != height {
        let place = rows.get(height).copied().unwrap_or(header);
        return Err(text.error(place, format!("the field is {height} high, but the rows number {}", rows.len()), ""));
    }
    let rows = rows.iter().map(|row| cells(text, row, width)).collect::<Result<Vec<_>, _>>()?;
    if !rows.iter().any(|row| row.contains(piece)) {
        return Err(text.error(piece, format!("there is no piece `{piece}` on the field"), ""));
    }

    Ok(declarations(&rows, piece.parse().unwrap_or('?'), (x, y)))
}

/// The map, and the goal that a piece's first cell is at a column and row.
pub fn declarations(rows: &[String], piece: char, (x, y): (usize, usize)) -> String {
    let goal = match rows[y].chars().nth(x) {
        Some('#') => "false  // The piece would have to stand on a wall.".to_owned(),
        _ => format!("'{piece}'.cell == ({x}, {y})"),
    };
    format!("{}map {}\ngoal {goal}", legend(rows.concat().chars().filter(|c| !c.is_ascii()), "Block"), picture(rows))
}

fn cells(text: Text, row: &str, width: usize) -> Result<String, Problem> {
    if let Some(odd) = row.matches(|c: char| !(c.is_alphanumeric() || c.is_whitespace() || c == '.' || c == '#')).next()
    {
        return Err(text.error(odd, format!("`{odd}` is no cell"), "expected a letter, a digit, `.` or `#`"));
    }
    let cells = row.replace(char::is_whitespace, "");
    match cells.chars().count() {
        length if length == width => Ok(cells),
        length => Err(text.error(row, format!("the field is {width} wide, but this row is {length}"), "")),
    }
}
