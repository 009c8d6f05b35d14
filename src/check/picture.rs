//! Cuts the text of a picture into cells.

use super::cause::Cause;
use super::checker::{Checked, Checker};
use super::limits;
use crate::model::Geometry;
use crate::source::Span;
use crate::syntax::ast::{Picture, Style};

/// A rectangle of marks.
pub struct Drawing<'a> {
    pub width: usize,
    pub height: usize,
    /// Row by row.
    pub marks: Vec<Mark<'a>>,
    /// In a maze, every character, row by row, with its place.
    pub lines: Vec<Vec<(char, Span)>>,
    pub span: Span,
}

/// What is drawn in one place.
#[derive(Clone, Copy)]
pub enum Mark<'a> {
    /// Outside the row, or between the cells of a hex board.
    Wall,
    /// A space in a maze.
    Floor,
    Symbol(&'a str, Span),
}

/// A row without its indentation or trailing spaces.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub text: &'a str,
    span: Span,
}

impl<'a> Row<'a> {
    fn part(self, part: &'a str) -> (&'a str, Span) {
        let start = self.span.start as usize + (part.as_ptr() as usize - self.text.as_ptr() as usize);
        (part, Span::new(self.span.file, start..start + part.len()))
    }

    fn chars(self) -> impl Iterator<Item = (&'a str, Span)> {
        self.text.split_inclusive(|_| true).map(move |part| self.part(part))
    }

    pub fn words(self) -> impl Iterator<Item = (&'a str, Span)> {
        self.text.split(' ').filter(|word| !word.is_empty()).map(move |word| self.part(word))
    }
}

/// The rows, less a blank first and last one and the indentation that they share.
pub fn rows(picture: &Picture) -> Vec<Row<'_>> {
    let whole = Row { text: &picture.text, span: picture.span };
    let mut lines: Vec<&str> = picture.text.split('\n').map(|line| line.trim_end_matches([' ', '\r'])).collect();
    lines.pop_if(|last| last.trim().is_empty());
    let lines = &lines[usize::from(lines.first().is_some_and(|first| first.trim().is_empty()))..];
    let indent = |line: &&str| line.len() - line.trim_start_matches(' ').len();
    let shared = lines.iter().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    let row = |line: &&'_ str| line.len().min(shared);
    lines.iter().map(|line| whole.part(&line[row(line)..])).map(|(text, span)| Row { text, span }).collect()
}

impl Drawing<'_> {
    pub fn size(&self) -> String {
        format!("{} by {}", self.width, self.height)
    }
}

impl<'a> Checker<'a> {
    pub fn drawing(&mut self, picture: &'a Picture, style: Style) -> Checked<Drawing<'a>> {
        let (rows, span) = (rows(picture), picture.span);
        if let Some((_, tab)) = rows.iter().find_map(|row| row.text.matches('\t').next().map(|tab| row.part(tab))) {
            return self.fail(tab, Cause::Tab);
        }
        self.check_style(style, span)?;
        let length = |row: &Row| if style == Style::Words { row.words().count() } else { row.text.chars().count() };
        let (mut width, mut height) = (rows.iter().map(length).max().unwrap_or(0), rows.len());
        if style == Style::Maze {
            (width, height) = (width / 2, height / 2);
        }
        self.within((width * height) as u64, limits::CELLS, &"this picture has too many cells", span)?;
        if width == 0 || height == 0 {
            return self.fail(span, Cause::EmptyMap);
        }
        let mut drawing = Drawing { width, height, marks: Vec::with_capacity(width * height), lines: Vec::new(), span };
        let symbol = |(text, span)| Mark::Symbol(text, span);
        for y in 0..height {
            let marks = &mut drawing.marks;
            match style {
                Style::Words => marks.extend(rows[y].words().map(symbol)),
                Style::Chars => {
                    let indent = rows[y].text.len() - rows[y].text.trim_start_matches(' ').len();
                    marks.extend(
                        std::iter::repeat_n(Mark::Wall, indent).chain(rows[y].chars().skip(indent).map(symbol)),
                    );
                }
                Style::Maze => {
                    let cells = rows[2 * y + 1].chars().skip(1).step_by(2);
                    marks.extend(cells.map(|cell| if cell.0 == " " { Mark::Floor } else { symbol(cell) }));
                }
            }
            marks.resize((y + 1) * width, if style == Style::Maze { Mark::Floor } else { Mark::Wall });
        }
        if style == Style::Maze {
            let line = |row: &Row| row.text.chars().zip(row.chars().map(|(_, span)| span)).collect();
            drawing.lines = rows.iter().map(line).collect();
        }
        if self.model.board.geometry == Geometry::Hex {
            self.drop_gaps(&mut drawing)?;
        }
        Ok(drawing)
    }

    fn check_style(&mut self, style: Style, span: Span) -> Checked<()> {
        let (style, board) = match (style, self.model.board.geometry) {
            (_, Geometry::Graph) => return self.fail(span, Cause::NotOnGraph { what: &"map" }),
            (Style::Words, Geometry::Hex) => ("a map of words", "hex"),
            (Style::Maze, Geometry::Hex) => ("a maze", "hex"),
            (Style::Maze, Geometry::Square8) => ("a maze", "square8"),
            _ => return Ok(()),
        };
        self.fail(span, Cause::MapStyle { style: &style, board: &board })
    }

    /// Walls off the places between hex cells. The first cell that is drawn tells which those are.
    fn drop_gaps(&mut self, drawing: &mut Drawing<'a>) -> Checked<()> {
        let width = drawing.width;
        let parity = |at: usize| (at % width + at / width) % 2;
        let is_cell = |mark: &Mark| matches!(*mark, Mark::Symbol(text, _) if text != " " && text != "?" && !self.legend.is_wall(text));
        let cells = drawing.marks.iter().position(is_cell).map(parity);
        let gaps =
            drawing.marks.iter_mut().enumerate().filter(|(at, _)| cells.is_some_and(|cells| cells != parity(*at)));
        let mut stray = None;
        for (_, mark) in gaps {
            match *mark {
                Mark::Symbol(_, span) if is_cell(mark) => stray = stray.or(Some(span)),
                Mark::Symbol("?", _) => {}
                _ => *mark = Mark::Wall,
            }
        }
        stray.map_or(Ok(()), |span| self.fail(span, Cause::OffColumn))
    }
}
