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

    /// From the start of one slice to the end of a later one.
    pub fn between(self, first: &str, last: &str) -> &'a str {
        let (first, last) = (self.span(first).range(), self.span(last).range());
        &self.0[first.start..last.end.max(first.end)]
    }

    /// The line that `part` is on, or as much of it as is near.
    pub fn line_of(self, part: &str) -> &'a str {
        const NEAR: usize = 1000;
        let range = self.span(part).range();
        let before = &self.0[self.0.ceil_char_boundary(range.start.saturating_sub(NEAR))..range.start];
        let after = &self.0[range.end..self.0.floor_char_boundary(range.end + NEAR)];
        self.between(before.rsplit('\n').next().unwrap_or(before), after.split('\n').next().unwrap_or(after))
    }

    /// How many bytes of its line lead up to the end of `part`.
    pub fn column(self, part: &str) -> usize {
        self.between(&self.line_of(part)[..0], part).len()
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

/// Whether a trimmed line is a comment, in any of the usual spellings, or a spreadsheet's note of its separator.
pub fn is_comment(line: &str) -> bool {
    line.starts_with(['#', ';', '%']) || line.starts_with("//") || line.starts_with("sep=")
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
