//! Sokoban collections, as text or as XML.

mod board;
mod plain;
mod slc;

pub use plain::{has_level, is_row};

use super::Collection;
use super::text::Text;
use crate::source::{Problem, Span};
use board::Board;

/// The most cells in one file, once counts and groups are written out.
const MAX_CELLS: usize = 2_000_000;

/// One level as it is written.
struct Written<'a> {
    title: Option<String>,
    span: Span,
    /// Each line's cells, and its place.
    lines: Vec<(std::borrow::Cow<'a, str>, Span)>,
}

pub fn read(text: Text) -> Result<Collection, Problem> {
    let levels = if text.all().trim_start().starts_with('<') { slc::levels(text)? } else { plain::levels(text) };
    let mut collection = Collection::new("use \"sokoban\"\n");
    let mut cells = 0;
    for level in levels {
        let body = Board::read(&level, &mut cells).and_then(Board::declarations);
        if cells > MAX_CELLS {
            let problem = Problem::error(format!("the levels expand to more than the limit of {MAX_CELLS} cells"));
            return Err(problem.at(level.span, "split the file before here"));
        }
        collection.push(level.title.as_deref(), level.span, body)?;
    }
    Ok(collection)
}
