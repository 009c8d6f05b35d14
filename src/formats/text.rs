//! The user's file, as importers see it: any slice of it knows its own place.

use crate::source::{FileId, Problem, Span};

#[derive(Clone, Copy)]
pub struct Text<'a>(&'a str);

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        Text(text)
    }

    pub fn all(self) -> &'a str {
        self.0
    }

    /// The lines that are not blank, trimmed.
    pub fn lines(self) -> impl Iterator<Item = &'a str> + Clone {
        self.0.lines().map(str::trim).filter(|line| !line.is_empty())
    }

    /// The place of `part`, which must be a slice of this text.
    pub fn span(self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.0.as_ptr().addr();
        Span::new(FileId(0), start..start + part.len())
    }

    /// An error that points at `part`.
    pub fn error(self, part: &str, message: impl Into<String>, label: impl Into<String>) -> Problem {
        Problem::error(message).at(self.span(part), label)
    }
}

/// The empty slice at the end of `part`.
pub fn end_of(part: &str) -> &str {
    &part[part.len()..]
}

/// Whether a trimmed line is a comment, in any of the usual spellings.
pub fn is_comment(line: &str) -> bool {
    line.starts_with(['#', ';', '%']) || line.starts_with("//")
}

/// The cells of a line that a person or a spreadsheet wrote, up to any comment.
pub fn cells(line: &str) -> impl Iterator<Item = &str> + Clone {
    let parts = line.split(|c: char| c.is_whitespace() || ",;|\"".contains(c));
    parts.filter(|cell| !cell.is_empty()).take_while(|cell| !is_comment(cell))
}

/// The value of a cell that holds a whole number, which a spreadsheet may have written as `7.0`.
pub fn whole_number(cell: &str) -> Option<usize> {
    match cell.split_once('.') {
        Some((whole, zeros)) if number(zeros) == Some(0) => number(whole),
        _ => number(cell),
    }
}

/// The value of a word that is all digits. One too large to hold is the largest, and so fails any limit.
pub fn number(word: &str) -> Option<usize> {
    (!word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())).then(|| word.parse().unwrap_or(usize::MAX))
}
