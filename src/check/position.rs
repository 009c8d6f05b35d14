//! Reads a position that was typed or pasted from outside the file, in whatever style the legend makes sense of.

use super::cause::Cause;
use super::checker::{Checked, Checker};
use super::picture::{Drawing, Mark, rows};
use crate::model::{Board, Geometry, MapStyle, Model, Offset};
use crate::pasted::{self, Grid};
use crate::source::Span;
use crate::syntax::ast::{Picture, Style};

impl<'a> Checker<'a> {
    pub fn position_drawing(&mut self, picture: &'a Picture) -> Checked<(Style, Drawing<'a>)> {
        let usual = self.position.and_then(|position| position.usual.as_ref()).map(|(model, _)| model);
        let lines = rows(picture);
        let is_framed = lines.first().is_some_and(|top| {
            !self.legend.defines(&top[..top.ceil_char_boundary(1)])
                && (top.starts_with('+') || pasted::maze::is_top(top))
        });
        let is_maze = |model: &Model| is_framed || lines.len() == 2 * model.board.height + 1;
        if usual.is_some_and(|model| model.map_style == MapStyle::Maze && is_maze(model)) {
            return Ok((Style::Maze, self.drawing(picture, Style::Maze)?));
        }
        if usual.is_some_and(|model| !model.board.floors.is_empty()) {
            return Ok((Style::Floors, self.drawing(picture, Style::Floors)?));
        }
        let hex = usual.map(|model| &model.board).filter(|board| board.geometry == Geometry::Hex);
        let listed = hex.and_then(|board| self.hex_list(&lines, board));
        let is_listed = listed.is_some();
        let (style, mut drawing) = match listed.or_else(|| self.marked_grid(&lines, usual)) {
            Some((style, grid)) => (style, self.grid_drawing(picture, &grid, style)?),
            None => (Style::Chars, self.drawing(picture, Style::Chars)?),
        };
        for mark in &mut drawing.marks {
            if let Mark::Symbol(symbol, span) = *mark {
                *mark = self.mark_for(symbol, span).unwrap_or(*mark);
            }
        }
        if self.model.board.geometry != Geometry::Hex || is_listed {
            let usual = usual.map(|model| &model.board);
            self.warn_if_ragged(&drawing, usual);
            usual.into_iter().for_each(|board| self.take_shape(&mut drawing, board));
        }
        Ok((style, drawing))
    }

    /// One line with a symbol for each cell of a hex board, whose picture would have gaps.
    fn hex_list(&self, lines: &[&'a str], usual: &Board) -> Option<(Style, Grid<'a>)> {
        let marks = self.legend.marks();
        let words = Grid::read(lines, &|c| c != ' ' && marks.contains(&c));
        let fits = |grid: &Grid| usual.height > 1 && grid.rows.len() == 1 && grid.width() == usual.cells.len();
        [words.spelled(), words].into_iter().find(fits).map(|grid| (Style::Chars, grid))
    }

    /// What a symbol is taken for, if anything.
    fn mark_for(&self, symbol: &'a str, span: Span) -> Option<Mark<'a>> {
        match pasted::hex_tile(symbol).filter(|number| self.legend.defines(number)) {
            _ if self.legend.knows(symbol) => Some(Mark::Symbol(symbol, span)),
            Some(number) => Some(Mark::Symbol(number, span)),
            None => pasted::is_blank(symbol).then_some(Mark::Floor),
        }
    }

    /// The cells, unless the lines are a plain picture with one for each character.
    fn marked_grid(&self, lines: &[&'a str], usual: Option<&Model>) -> Option<(Style, Grid<'a>)> {
        let is_known = |symbol: &'a str| self.mark_for(symbol, Span::default()).is_some();
        let is_picture = |line: &&'a str| line.split_inclusive(|_| true).all(is_known);
        let has_symbol_rules = ["+", "-"].iter().all(|stroke| self.legend.defines(stroke));
        let lines: Vec<&str> = (lines.iter().copied())
            .filter(|line| has_symbol_rules || line.trim().bytes().all(|byte| byte == b'-') || !pasted::is_rule(line))
            .collect();
        let marks = self.legend.marks();
        let words = Grid::read(&lines, &|c| c != ' ' && marks.contains(&c));
        let is_column = usual.is_some_and(|model| model.map_style == MapStyle::Words && model.board.width == 1);
        let has_gaps = words.width() > 1 && self.model.board.geometry != Geometry::Hex;
        let (is_even, has_floor) = (words.ragged_row().is_none(), self.legend.defines(" "));
        let is_marked =
            lines.iter().any(|line| line.contains(|c| c != ' ' && pasted::is_mark(c) && !marks.contains(&c)));
        // Numbers as long as the level's rows, with no digit twice, are those rows.
        let (spelled, mut digits) = (words.spelled(), rustc_hash::FxHashSet::default());
        let is_alike = |model: &Model| (model.board.width, model.board.height) == (spelled.width(), spelled.rows.len());
        if words.is_list()
            && spelled.width() > 2
            && spelled.rows.len() > 1
            && usual.is_some_and(is_alike)
            && spelled.cells().all(|digit| digit.parse::<u8>().is_ok() && digits.insert(digit))
        {
            return Some((Style::Chars, spelled));
        }
        if is_column || has_gaps && (is_even || is_marked || !has_floor) && words.cells().all(is_known) {
            return Some((Style::Words, words));
        }
        if !is_marked && (!has_gaps || has_floor || !is_even) {
            return None;
        }
        let runs = Grid::read(&lines, &|c| marks.contains(&c));
        let is_run = |word: &'a str| word.chars().count() > 1 && is_picture(&word);
        match runs.is_list() && (!has_gaps || runs.cells().all(is_run)) {
            true => Some((Style::Chars, runs.spelled())),
            false => Some((Style::Words, words)),
        }
    }

    fn grid_drawing(&mut self, picture: &'a Picture, grid: &Grid<'a>, style: Style) -> Checked<Drawing<'a>> {
        self.check_style(style, picture.span)?;
        let mut drawing = self.blank_drawing(grid.width(), grid.rows.len(), picture.span)?;
        for row in &grid.rows {
            drawing.push_row(row.iter().map(|cell| Mark::Symbol(cell, picture.span_of(cell))), Mark::Wall);
        }
        Ok(drawing)
    }

    /// A short row is filled up with wall. That is no surprise after a wall, or where the level has one.
    fn warn_if_ragged(&mut self, drawing: &Drawing<'a>, usual: Option<&Board>) {
        let is_short = |(y, row): (usize, &[Mark<'a>])| {
            let end = row.iter().rposition(|mark| !matches!(mark, Mark::Wall))?;
            let after = Offset { x: end as i32 + 1, y: y as i32 };
            let is_usual = usual.is_some_and(|board| board.width == row.len() && board.cell_at(after).is_none());
            (end + 1 < row.len() && !self.is_wall(row[end]) && !is_usual).then_some((y + 1, end + 1))
        };
        if let Some((row, length)) = drawing.marks.chunks(drawing.width).enumerate().find_map(is_short) {
            self.warn(Cause::ShortRow { row: &row, length: &length, width: &drawing.width }.at(drawing.span));
        }
    }

    /// One row takes the level's shape if it has a symbol for each of its places, or for each that is no wall.
    fn take_shape(&mut self, drawing: &mut Drawing<'a>, usual: &Board) {
        let (given, places) = (drawing.marks.len(), usual.width * usual.height);
        if drawing.height > 1 || usual.height < 2 {
            return;
        }
        if given == usual.cells.len() && given != places && !drawing.marks.iter().any(|mark| self.is_wall(*mark)) {
            let listed = std::mem::replace(&mut drawing.marks, vec![Mark::Wall; places]);
            for (at, mark) in usual.cells.iter().zip(listed) {
                drawing.marks[at.y as usize * usual.width + at.x as usize] = mark;
            }
        }
        if drawing.marks.len() == places {
            (drawing.width, drawing.height) = (usual.width, usual.height);
            self.model.is_reshaped = true;
        } else if places >= 9 && given.abs_diff(places) == 1 {
            self.warn(Cause::OneRow { given: &given, places: &places }.at(drawing.span));
        }
    }
}
