//! Keeps users' text as text in SVG, HTML and XML.

use crate::source::printable;

/// Text that is safe between tags and in a quoted attribute.
pub fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&#39;"),
            // XML has no way to write these.
            '\u{fffe}' | '\u{ffff}' | '\t' | '\n' => out.push(' '),
            _ => out.push(c),
        }
    }
    out
}

/// Each line of a text as a paragraph of HTML.
pub fn paragraphs(text: Option<&str>) -> String {
    text.into_iter().flat_map(str::lines).flat_map(|line| ["<p>".into(), escape(line), "</p>".into()]).collect()
}
