//! Writes measured answers into a file's `expect` lines, and leaves all its other bytes alone.

use crate::source::FileId;
use crate::syntax::{self, ast::Decl, ast::DeclKind};
use std::ops::Range;

/// The claims that a level should make, such as `moves = 81`.
pub struct Measured {
    pub level: usize,
    pub claims: Vec<String>,
}

/// The text with these levels' claims replaced one by one. If their number differs, they go in one `expect` line.
pub fn with_expects(text: &str, measured: &[Measured]) -> String {
    let (file, _) = syntax::parse(FileId(0), text);
    let mut scopes: Vec<(&[Decl], Option<&Decl>)> = Vec::new();
    for decl in &file.decls {
        if let DeclKind::Level { decls, .. } = &decl.kind {
            scopes.push((decls, Some(decl)));
        }
    }
    if scopes.is_empty() {
        scopes.push((&file.decls, None));
    }
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for Measured { level, claims } in measured {
        let (decls, level) = scopes[*level];
        let expects = decls.iter().filter_map(|decl| match &decl.kind {
            DeclKind::Expect(claims) => Some((decl.span.range(), claims)),
            _ => None,
        });
        let places = expects.clone().flat_map(|(_, claims)| claims).map(|claim| claim.span.range());
        if places.clone().count() == claims.len() {
            edits.extend(places.zip(claims.iter().cloned()));
            continue;
        }
        let mut old = expects.map(|(place, _)| place);
        let inner = old.clone().flat_map(|place| syntax::token_texts(&text[place]));
        let comments = inner.filter(|token| token.starts_with("//"));
        let line = format!("expect {}", claims.join(", "));
        edits.push(match (old.next(), level) {
            (Some(first), _) => {
                let indent = indentation(text, first.start);
                (first, comments.map(|comment| format!("{comment}\n{indent}")).collect::<String>() + &line)
            }
            (None, None) => (text.trim_end().len()..text.len(), format!("\n{line}\n")),
            (None, Some(level)) => {
                let brace = level.span.range().end - 1;
                let end = text[..brace].trim_end().len();
                match decls.last() {
                    _ if text[end..brace].contains('\n') => {
                        let indent = decls.last().map_or("  ", |last| indentation(text, last.span.range().start));
                        (end..end, format!("\n{indent}{line}"))
                    }
                    _ if text[..end].ends_with([';', '{']) => (end..brace, format!(" {line} ")),
                    _ => (end..brace, format!("; {line} ")),
                }
            }
        });
        edits.extend(old.map(|later| (with_separator(text, later), String::new())));
    }
    tiny_sort::stable::sort_by_key(&mut edits, |(range, _)| range.start);
    let (mut written, mut copied) = (String::new(), 0);
    for (range, new) in edits {
        written.extend([&text[copied..range.start], &new]);
        copied = range.end;
    }
    written + &text[copied..]
}

fn indentation(text: &str, at: usize) -> &str {
    let line = &text[text[..at].rfind('\n').map_or(0, |newline| newline + 1)..at];
    &line[..line.len() - line.trim_start().len()]
}

/// A declaration together with the line break or `;` before it, unless a comment after it needs that line.
fn with_separator(text: &str, decl: Range<usize>) -> Range<usize> {
    let before = text[..decl.start].trim_end_matches([' ', '\t']);
    let stands_alone = text[decl.end..].lines().next().is_none_or(|rest| rest.trim().is_empty());
    let kept = match before.strip_suffix('\n') {
        Some(line) if stands_alone => line,
        Some(_) => return decl.start..text.len() - text[decl.end..].trim_start_matches([' ', '\t']).len(),
        None => before.strip_suffix(';').unwrap_or(before),
    };
    kept.len()..decl.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_goes_where_an_author_would_put_it() {
        let cases = [
            ("goal true // why", "goal true // why\nexpect moves = 1\n"),
            ("expect moves = 2 // par\nexpect states = 3\ngoal true\n", "expect moves = 1 // par\ngoal true\n"),
            ("level \"a\" { }", "level \"a\" { expect moves = 1 }"),
            ("level \"a\" { goal true }", "level \"a\" { goal true; expect moves = 1 }"),
            ("level \"a\" { expect unsolvable; expect states = 2 }", "level \"a\" { expect moves = 1 }"),
            ("level \"a\" {\n\tgoal true // why\n}\n", "level \"a\" {\n\tgoal true // why\n\texpect moves = 1\n}\n"),
        ];
        for (before, after) in cases {
            assert_eq!(with_expects(before, &[Measured { level: 0, claims: vec!["moves = 1".into()] }]), after);
        }
    }

    #[test]
    fn comments_among_the_claims_are_kept() {
        let text = "level \"a\" {\n  expect moves = 3, // par\n    pushes = 2\n  expect states = 9 // all\n}";
        let written = |claims: &[&str]| {
            with_expects(text, &[Measured { level: 0, claims: claims.iter().map(|it| it.to_string()).collect() }])
        };
        assert_eq!(written(&["moves = 4", "pushes = 2", "states = 9"]), text.replace('3', "4"));
        let merged = "level \"a\" {\n  // par\n  expect unsolvable, states = 5\n  // all\n}";
        assert_eq!(written(&["unsolvable", "states = 5"]), merged);
    }
}
