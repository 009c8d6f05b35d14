//! Tells a format from its content. A file with a mistake in it must still be told, so that its error makes sense.

use super::text::Text;
use super::{Format, abbott, klotski, rush, sokoban, tiles};
use crate::source::FileId;
use crate::syntax::{self, DECLARATION_WORDS};

pub fn format(text: &str) -> Format {
    let text = Text::new(text);
    if text.all().trim_start().starts_with('<') {
        Format::Sokoban
    } else if abbott::begins(text) {
        Format::Abbott
    } else if text.lines().any(is_declaration) || is_well_formed_puz(text) {
        Format::Puz
    } else if text.lines().any(klotski::is_header) {
        Format::Klotski
    } else if abbott::resembles(text) {
        Format::Abbott
    } else if text.lines().any(rush::has_board) {
        Format::Rush
    } else if tiles::resembles(text) {
        Format::Tiles
    } else if text.lines().any(sokoban::is_row) {
        Format::Sokoban
    } else {
        Format::Puz
    }
}

/// For a file such as `map 4 by 4`, none of whose lines is unmistakable.
fn is_well_formed_puz(text: Text) -> bool {
    let first_line = text.lines().find(|line| !line.starts_with("//")).unwrap_or("");
    DECLARATION_WORDS.iter().any(|word| first_line.starts_with(word))
        && syntax::parse(FileId(0), text.all()).1.is_empty()
}

/// Whether a line has the shape of a declaration, and not merely of a title or a note that begins with its word.
fn is_declaration(line: &str) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let rest = line.trim_start_matches(in_name);
    let (word, rest) = (&line[..line.len() - rest.len()], rest.trim_start());
    let after_name = rest.trim_start_matches(in_name);
    match word {
        "use" => rest.starts_with('"'),
        "level" => rest.starts_with('"') && rest.contains('{'),
        "move" | "action" | "def" => after_name.starts_with('('),
        "var" | "layer" => after_name.starts_with(':'),
        _ => {
            DECLARATION_WORDS.contains(&word)
                && (rest.contains("\"\"\"") || after_name.trim_start().starts_with(['{', '=']))
        }
    }
}
