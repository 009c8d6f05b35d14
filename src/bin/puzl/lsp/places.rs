//! Between our bytes and paths, and the protocol's positions and URIs.

use gen_lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use puzl::unstable::Span;

/// A text, indexed by line. The protocol counts columns in UTF-16 units.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        Lines { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    pub fn position(&self, byte: usize) -> Position {
        let byte = self.text.floor_char_boundary(byte);
        let line = self.starts.partition_point(|start| *start <= byte) - 1;
        Position { line: line as u32, character: self.text[self.starts[line]..byte].encode_utf16().count() as u32 }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start as usize), end: self.position(span.end as usize) }
    }

    /// A position past the end of its line, or of the text, is at that end.
    pub fn byte(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let is_there = |c: char| {
            units += c.len_utf16();
            c == '\n' || c == '\r' || units > position.character as usize
        };
        self.text[start..].find(is_there).map_or(self.text.len(), |offset| start + offset)
    }

    pub fn bytes(&self, range: Range) -> std::ops::Range<usize> {
        let start = self.byte(range.start);
        start..self.byte(range.end).max(start)
    }
}

/// The path that a `file:` URI names. Any other URI is its own name.
pub fn name_of(uri: &Uri) -> String {
    let Some((_, rest)) = uri.0.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file")) else {
        return uri.0.clone();
    };
    // RFC 8089 has three ways to say "on this machine". Any other host stays, as the start of a network path.
    let mut local = ["//localhost", "//"].into_iter().filter_map(|host| rest.strip_prefix(host));
    let path = percent_decode_str(local.find(|path| path.starts_with('/')).unwrap_or(rest)).decode_utf8_lossy();
    // A Windows path has a slash before its drive.
    canonical(if cfg!(windows) {
        path.strip_prefix('/').filter(|rest| !rest.starts_with('/')).unwrap_or(&path)
    } else {
        &path
    })
}

/// One name for a file, however it is reached.
pub fn canonical(path: &str) -> String {
    std::fs::canonicalize(path).map_or_else(|_| path.to_owned(), |path| path.display().to_string())
}

/// The URI of an absolute path.
pub fn uri_of(path: &str) -> Uri {
    let path = if cfg!(windows) {
        format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"))
    } else {
        path.to_owned()
    };
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');
    Uri(format!("file://{}", utf8_percent_encode(&path, ESCAPED)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_utf16_units_after_any_line_end() {
        let lines = Lines::of("a\r\n😀曹b\rc\n");
        for (byte, line, character) in [(1, 0, 1), (3, 1, 0), (7, 1, 2), (10, 1, 3), (12, 2, 0), (14, 3, 0)] {
            assert_eq!(lines.position(byte), Position { line, character });
            assert_eq!(lines.byte(Position { line, character }), byte);
        }
        assert_eq!(
            [(0, 9), (1, 1), (9, 0)].map(|(line, character)| lines.byte(Position { line, character })),
            [1, 3, 14]
        );
    }

    #[cfg(unix)]
    #[test]
    fn paths_come_back_from_uris() {
        assert_eq!(uri_of("/no such/é%.puz").0, "file:///no%20such/%C3%A9%25.puz");
        assert_eq!(name_of(&uri_of("/no such/é%.puz")), "/no such/é%.puz");
        assert_eq!(name_of(&Uri("untitled:1".into())), "untitled:1");
        for start in ["file:", "FILE://", "file://localhost"] {
            assert_eq!(name_of(&Uri(format!("{start}/no%20such/a.puz"))), "/no such/a.puz");
        }
    }
}
