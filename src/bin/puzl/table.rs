//! The table of a file of many levels. Each row is printed as soon as its level is done.

use super::{File, output};
use puzl::unstable::printable;
use std::io::IsTerminal;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A file with more levels than this gets a table and no report for each.
pub const FEW_LEVELS: usize = 4;

/// A longer name pushes its own row out of line, and not all the others.
const LONGEST_NAME: usize = 40;

/// A level's name, figures that are set to the right, and then any text.
pub struct Table {
    name_width: usize,
    widths: Vec<usize>,
}

impl Table {
    /// Prints the header. Each figure's column has a title and a least width.
    pub fn new(file: &File, figures: &[(&str, usize)], last: &str) -> Table {
        let names = file.selected.iter().map(|&index| printable(file.puzzle.level_name(index)).width());
        Table::headed("level", names.max().unwrap_or(0).clamp(5, LONGEST_NAME), figures, last)
    }

    /// The same for rows that are not levels, whose names have this title and this width.
    pub fn headed(title: &str, name_width: usize, figures: &[(&str, usize)], last: &str) -> Table {
        let widths = figures.iter().map(|&(title, width)| width.max(title.len())).collect();
        let table = Table { name_width, widths };
        table.row(title, &figures.iter().map(|(title, _)| title.to_string()).collect::<Vec<_>>(), last);
        table
    }

    /// Missing figures show as `-`. On a terminal the row is cut to fit.
    pub fn row(&self, name: &str, figures: &[String], last: &str) {
        let name = printable(name);
        let mut row = format!("{name}{:1$}", "", self.name_width.saturating_sub(name.width()));
        for (i, width) in self.widths.iter().enumerate() {
            row += &format!("  {:>width$}", figures.get(i).map_or("-", String::as_str));
        }
        row += &format!("  {}", printable(last));
        let terminal = std::io::stdout().is_terminal().then(ratatui::crossterm::terminal::size).and_then(Result::ok);
        if let Some(columns) =
            terminal.map(|(columns, _)| usize::from(columns)).filter(|&columns| columns > 1 && row.width() > columns)
        {
            let mut used = 0;
            row.retain(|c| {
                used += c.width().unwrap_or(0);
                used < columns
            });
            row.push('…');
        }
        output::line(row.trim_end());
    }
}
