//! Rows of cells, parted by spaces, commas, brackets or other marks, or run together.

const OPENERS: [char; 3] = ['[', '(', '{'];
const CLOSERS: [char; 3] = [']', ')', '}'];
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];
pub const BARS: [char; 4] = ['|', '│', '┃', '║'];
/// These part cells. Between two of them, an empty field is a cell too.
const DELIMITERS: [char; 10] = ['/', '|', ';', ',', '，', '、', '│', '┃', '║', '\t'];
/// These may part the rows of a board on one line.
const ROW_MARKS: [char; 3] = ['/', '|', ';'];

/// Rows of cells, which need not be of one length.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grid<'t> {
    pub rows: Vec<Vec<&'t str>>,
}

/// Whether a character stands between or round cells.
pub fn is_mark(c: char) -> bool {
    c.is_whitespace() || [&OPENERS[..], &CLOSERS, &QUOTES, &DELIMITERS].iter().any(|marks| marks.contains(&c))
}

/// What stands between the marks of a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(is_mark).filter(|word| !word.is_empty())
}

/// Whether a cell is one of the usual ways to write an empty one.
pub fn is_blank(cell: &str) -> bool {
    matches!(cell, "." | "·" | "-" | "x" | "X" | "0" | " ") || cell.bytes().all(|byte| byte == b'_')
}

/// The number that a hex digit above 9 stands for.
pub fn hex_tile(cell: &str) -> Option<&'static str> {
    let value = cell.parse::<char>().ok()?.to_digit(16)?.checked_sub(10)?;
    Some(["10", "11", "12", "13", "14", "15"][value as usize])
}

/// Whether a line is drawn across a page or a table, as `+---+---+` is.
pub fn is_rule(line: &str) -> bool {
    let is_drawn = |c: char| "+-=|: ".contains(c) || ('─'..='╿').contains(&c);
    line.trim().chars().all(is_drawn) && ["--", "+-", "==", "─", "━", "═"].iter().any(|stroke| line.contains(stroke))
}

impl<'t> Grid<'t> {
    /// Cuts lines at their marks. A character for which `is_symbol` holds is no mark.
    ///
    /// A row is a line, or what a pair of brackets holds. A single line may have one of [`ROW_MARKS`] between its rows.
    pub fn read(lines: &[&'t str], is_symbol: &dyn Fn(char) -> bool) -> Grid<'t> {
        let is_in = |c: char, marks: &[char]| marks.contains(&c) && !is_symbol(c);
        let mut rows: Vec<&str> = lines.iter().flat_map(|line| unbracketed(line, &is_in)).collect();
        if let [line] = rows[..]
            && let Some(mark) = row_mark(line, &is_in)
        {
            rows = line.split(mark).filter(|row| !row.trim().is_empty()).collect();
        }
        let grid = Grid { rows: rows.into_iter().map(|row| cells(row, &is_in)).collect() };
        grid.without_padding().unwrap_or(grid)
    }

    /// On a board that spells its blanks, or has a word for each row, an empty field comes of a comma too many.
    fn without_padding(&self) -> Option<Grid<'t>> {
        let filled = |row: &Vec<&'t str>| row.iter().copied().filter(|cell| !cell.is_empty()).collect::<Vec<_>>();
        let grid = Grid { rows: self.rows.iter().map(filled).filter(|row| !row.is_empty()).collect() };
        let has_hole = matches!(&self.rows[..], [row] if row.split(|cell| cell.is_empty()).filter(|run| !run.is_empty()).count() > 1);
        let spells_blanks = grid.cells().any(|cell| !cell.eq_ignore_ascii_case("x") && is_blank(cell));
        let is_of_rows = grid.width() == 1 && grid.cells().all(|cell| cell.len() > 2 && cell.parse::<u64>().is_err());
        ((spells_blanks || is_of_rows) && grid.ragged_row().is_none() && !has_hole).then_some(grid)
    }

    /// Each word as a row, and each of its characters as a cell.
    pub fn spelled(&self) -> Grid<'t> {
        let words = self.cells().filter(|word| !word.is_empty());
        Grid { rows: words.map(|word| word.split_inclusive(|_| true).collect()).collect() }
    }

    /// The same cells in rows of this width.
    pub fn reshaped(&self, width: usize) -> Grid<'t> {
        Grid { rows: self.cells().collect::<Vec<_>>().chunks(width).map(<[_]>::to_vec).collect() }
    }

    /// A list as a square, if it has the cells for one.
    pub fn squared(&self) -> Option<Grid<'t>> {
        let count = self.cells().count();
        (count > 1 && count.isqrt().pow(2) == count).then(|| self.reshaped(count.isqrt()))
    }

    /// The cell at a column and row, if there is one.
    pub fn at(&self, (x, y): (usize, usize)) -> Option<&'t str> {
        self.rows.get(y)?.get(x).copied()
    }

    /// Row by row.
    pub fn cells(&self) -> impl Iterator<Item = &'t str> + Clone {
        self.rows.iter().flatten().copied()
    }

    /// The length of the longest row.
    pub fn width(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Whether it is one row or one column.
    pub fn is_list(&self) -> bool {
        self.rows.len() == 1 || self.width() <= 1
    }

    /// The first row that is shorter than another.
    pub fn ragged_row(&self) -> Option<usize> {
        let width = self.width();
        self.rows.iter().position(|row| row.len() < width)
    }
}

/// Whether a character is one of these marks, and no symbol of the board.
type IsIn<'a> = &'a dyn Fn(char, &[char]) -> bool;

/// The parts of a line that its brackets leave, less the commas between them and any frame of bars.
fn unbracketed<'t>(line: &'t str, is_in: IsIn) -> Vec<&'t str> {
    let is_bracket = |c: char| is_in(c, &OPENERS) || is_in(c, &CLOSERS);
    let (mut parts, mut before) = (Vec::new(), None);
    for piece in line.split_inclusive(is_bracket) {
        let after = piece.chars().next_back().filter(|c| is_bracket(*c));
        let part = piece.strip_suffix(is_bracket).unwrap_or(piece);
        let is_between = before.is_some_and(|c| is_in(c, &CLOSERS)) || after.is_some_and(|c| is_in(c, &OPENERS));
        let is_empty = |c: char| c == ' ' && before.and(after).is_none() || is_between && is_mark(c);
        if !part.chars().all(is_empty) {
            let framed = part.trim().strip_prefix(|c| is_in(c, &BARS));
            parts.push(framed.and_then(|rest| rest.strip_suffix(|c| is_in(c, &BARS))).unwrap_or(part));
        }
        before = after;
    }
    parts
}

/// The mark that parts the rows of a line: the rarest, where another parts the cells. A `/` always does.
fn row_mark(line: &str, is_in: IsIn) -> Option<char> {
    let marks = ROW_MARKS.into_iter().filter(|&mark| is_in(mark, &ROW_MARKS) && line.contains(mark));
    let mark = marks.min_by_key(|&mark| line.matches(mark).count())?;
    (mark == '/' || line.split(mark).any(|row| cells(row, is_in).len() > 1)).then_some(mark)
}

fn cells<'t>(row: &'t str, is_in: IsIn) -> Vec<&'t str> {
    // Beside another delimiter, a tab only lines things up.
    let has_other = row.contains(|c| c != '\t' && is_in(c, &DELIMITERS));
    let mut cells = Vec::new();
    for field in row.split(|c| is_in(c, &DELIMITERS) && !(c == '\t' && has_other)) {
        let (before, is_quoted) = (cells.len(), field.contains(|c| is_in(c, &QUOTES)));
        let words = if is_quoted { field.trim() } else { field };
        let is_gap = |c: char| is_in(c, &QUOTES) || c.is_whitespace() && is_in(c, &[c]);
        cells.extend(words.split(is_gap).filter(|word| !word.is_empty()));
        cells.extend((cells.len() == before).then(|| &field[..0]));
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, symbols: &str) -> String {
        let grid = Grid::read(&text.lines().collect::<Vec<_>>(), &|c| symbols.contains(c));
        grid.rows.iter().map(|row| row.join("~")).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn any_marks_give_the_same_rows() {
        let spellings = [
            "1 2 3/4 0 5",
            "1,2,3;4,0,5;",
            "1 2 3 | 4 0 5",
            "1;2;3|4;0;5",
            "1|2|3;4|0|5",
            "[1 2 3; 4 0 5]",
            "((1, 2, 3), (4, 0, 5))",
            "[[1 2 3]\n [4 0 5]]",
            "{\n  {1, 2, 3,},\n  {4, 0, 5},\n};",
            "[['1', '2', '3'], [\"4\", \"0\", \"5\"]]",
            "| 1 | 2 | 3 |\n| 4 | 0 | 5 |",
            "1;2;3;\n4;0;5",
            ",1,2,3,,\n,4,0,5,,\n,,,,,",
            "\t1\t\t2\t3 \t\n4\t0\t5",
            "1,\t2,\t3\n4，0，5",
        ];
        for text in spellings {
            assert_eq!(read(text, ""), "1~2~3\n4~0~5", "{text}");
        }
    }

    #[test]
    fn one_mark_makes_a_list() {
        for text in ["1;2;0;3", "1 | 2 | 0 | 3", "(1, 2, 0, 3,)"] {
            assert_eq!(read(text, ""), "1~2~0~3", "{text}");
        }
        assert_eq!(read("AB/C.", ""), "AB\nC.");
    }

    #[test]
    fn an_empty_field_is_a_cell_and_a_symbol_is_no_mark() {
        for text in ["2,,/,,", "2\t\t\n\t\t", "[[2, '', ' '], [,,]]", "| 2 |   |   |\n|   |   |   |"] {
            assert_eq!(read(text, ""), "2~~\n~~", "{text}");
        }
        assert_eq!(read("2,,0,4", ""), "2~~0~4");
        assert_eq!(read("(|, .|", "(|"), "(|~.|");
        assert_eq!(read("[\"# #\", \"#@#\"]", " "), "# #~#@#");
    }
}
