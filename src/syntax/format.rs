//! The formatter. It sets spaces, indentation and blank lines, and leaves the author's line breaks where they are.

use super::MAX_BYTES;
use super::builder::Builder;
use super::grammar::{Pair, Rule, extent, tokens};
use crate::source::{FileId, Problem};
use rustc_hash::FxHashSet;

const INDENT: usize = 2;

/// The furthest that a line may hang under the one that it continues.
const MAX_HANG: usize = 40;

/// `text` in the standard layout, with the line ends that it has. A text with a syntax error is refused.
pub fn format(file: FileId, text: &str) -> Result<String, Vec<Problem>> {
    let (_, problems) = super::parse(file, text);
    if !problems.is_empty() {
        return Err(problems);
    }
    let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let root = Builder::new(file, &plain).parse(Rule::file).map_err(|problem| vec![*problem])?;
    let tokens =
        tokens(&plain).map(|pair| Token { rule: pair.as_rule(), text: pair.as_str(), at: pair.as_span().start() });
    let formatted = Printer {
        source: &plain,
        roles: Roles::of(root),
        out: String::new(),
        open: Vec::new(),
        anchor: Margin::default(),
    }
    .print(&tokens.collect::<Vec<_>>());
    let has_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let formatted = if has_crlf { formatted.replace('\n', "\r\n") } else { formatted };
    if formatted.len() > MAX_BYTES {
        let message = format!("once formatted, the file would pass the limit of {} MiB", MAX_BYTES >> 20);
        return Err(vec![Problem::error(message)]);
    }
    Ok(formatted)
}

#[derive(Clone, Copy)]
struct Token<'a> {
    rule: Rule,
    text: &'a str,
    at: usize,
}

impl Token<'_> {
    fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }
}

/// What only the tree knows about tokens, by their places.
#[derive(Default)]
struct Roles {
    /// The first tokens of declarations, statements and entries.
    items: FxHashSet<usize>,
    /// Braces that hold those, where other brackets hold lists.
    blocks: FxHashSet<usize>,
    no_space_before: FxHashSet<usize>,
    no_space_after: FxHashSet<usize>,
}

impl Roles {
    fn of(root: Pair) -> Roles {
        let mut roles = Roles::default();
        let start = |pair: &Pair| pair.as_span().start();
        for pair in std::iter::once(root.clone()).chain(root.into_inner().flatten()) {
            let children = pair.clone().into_inner();
            // The bracket that follows the node's name.
            let bracket = || {
                let from = children
                    .clone()
                    .find(|child| matches!(child.as_rule(), Rule::ident | Rule::kw_super))?
                    .as_span()
                    .end();
                Some(from + pair.get_input()[from..].find('(')?)
            };
            match pair.as_rule() {
                Rule::file => roles.items.extend(children.map(|item| start(&item))),
                Rule::block | Rule::level_body => {
                    roles.blocks.insert(start(&pair));
                    roles.items.extend(children.map(|item| start(&item)));
                }
                Rule::legend | Rule::show | Rule::metric => {
                    let code = pair.as_str().split("//").next().unwrap_or("");
                    roles.blocks.extend(code.find('{').map(|offset| start(&pair) + offset));
                    roles.items.extend(children.map(|item| start(&item)));
                }
                // The brace follows the subject or the picture.
                Rule::match_stmt | Rule::sketch => {
                    let head = children.clone().find(|child| matches!(child.as_rule(), Rule::expr | Rule::picture));
                    let from = head.map_or(0, |head| extent(&head).end);
                    let first = children.clone().map(|child| start(&child)).find(|&at| at >= from);
                    let rest = &pair.get_input()[from..first.unwrap_or(pair.as_span().end())];
                    let brace = tokens(rest).find(|token| token.as_str() == "{");
                    roles.blocks.extend(brace.map(|brace| from + start(&brace)));
                    roles.items.extend(children.map(|item| start(&item)));
                }
                Rule::otherwise => roles.items.extend([start(&pair)]),
                Rule::call | Rule::def | Rule::action | Rule::move_decl | Rule::notation => {
                    roles.no_space_before.extend(bracket())
                }
                Rule::index => roles.no_space_before.extend([start(&pair)]),
                Rule::minus => roles.no_space_after.extend([start(&pair)]),
                // A set has no spaces inside its braces. A table has them if its author began with one.
                Rule::braces => {
                    let is_table = children.clone().any(|child| child.as_rule() == Rule::entry_value);
                    if !(is_table && pair.as_str()[1..].starts_with(char::is_whitespace)) {
                        roles.no_space_after.insert(start(&pair));
                        roles.no_space_before.insert(extent(&pair).end - 1);
                    }
                }
                _ => {}
            }
        }
        roles
    }
}

/// A line's indentation, as it was and as it is to be.
#[derive(Clone, Copy, Default)]
struct Margin {
    old: usize,
    new: usize,
}

/// An open bracket.
struct Open {
    is_block: bool,
    /// Where its closing bracket stands, if that begins a line.
    indent: usize,
    outer_anchor: Margin,
}

struct Printer<'a> {
    source: &'a str,
    roles: Roles,
    out: String,
    open: Vec<Open>,
    /// The line that began the present statement or entry.
    anchor: Margin,
}

impl Printer<'_> {
    fn print(mut self, tokens: &[Token]) -> String {
        // The last token that is not a comment, the last of any kind, and the next that is not a comment.
        let (mut previous_code, mut previous, mut next_code): (Option<Token>, Option<Token>, usize) = (None, None, 0);
        let (mut breaks, mut line_start, mut indent) = (0, 0, 0);
        for (index, token) in tokens.iter().enumerate() {
            // The caller refuses so long a text, and deep indentation could make it a hundred times longer still.
            if self.out.len() > MAX_BYTES {
                break;
            }
            if token.rule == Rule::line_end {
                (breaks, line_start) = (breaks + 1, token.at + token.text.len());
                continue;
            }
            match previous {
                Some(previous) if breaks == 0 => self.pad(self.gap(&previous, token)),
                _ => {
                    if let Some(previous) = previous {
                        let keeps_blank = breaks > 1 && !previous.opens() && !token.closes();
                        self.out.push_str(if keeps_blank { "\n\n" } else { "\n" });
                    }
                    next_code = next_code.max(index);
                    while tokens.get(next_code).is_some_and(|next| matches!(next.rule, Rule::line_end | Rule::remark)) {
                        next_code += 1;
                    }
                    let old = self.source[line_start..token.at].chars().count();
                    indent = self.indent(previous_code, token, tokens.get(next_code), old);
                    self.pad(indent);
                }
            }
            self.write(token, indent);
            (breaks, previous) = (0, Some(*token));
            previous_code = previous.filter(|token| token.rule != Rule::remark).or(previous_code);
        }
        if previous.is_some() {
            self.out.push('\n');
        }
        self.out
    }

    fn pad(&mut self, spaces: usize) {
        self.out.extend(std::iter::repeat_n(' ', spaces));
    }

    /// The spaces between two tokens of one line.
    fn gap(&self, left: &Token, right: &Token) -> usize {
        if right.rule == Rule::remark {
            // Authors line their comments up.
            return self.source[left.at + left.text.len()..right.at].chars().count().max(1);
        }
        let is_tight = matches!(left.text, "(" | "[" | "." | "..")
            || matches!(right.text, ")" | "]" | "," | ";" | ":" | "?" | "." | "..")
            || self.roles.no_space_after.contains(&left.at)
            || self.roles.no_space_before.contains(&right.at);
        usize::from(!is_tight)
    }

    /// The indentation of the line that `first` begins. A comment is placed by `code`, the next token that is not one.
    fn indent(&mut self, previous: Option<Token>, first: &Token, code: Option<&Token>, old: usize) -> usize {
        let open = self.open.last();
        if first.closes() {
            return open.map_or(0, |open| open.indent);
        }
        let begins_entry = match (code, open) {
            (Some(code), _) if code.closes() || code.text == ";" => true,
            (Some(_), Some(open)) if !open.is_block => previous.is_some_and(|token| token.opens() || token.text == ","),
            (Some(code), _) => self.roles.items.contains(&code.at),
            (None, _) => true,
        };
        if begins_entry {
            self.anchor = Margin { old, new: open.map_or(0, |open| open.indent + INDENT) };
            return self.anchor.new;
        }
        // A line that goes on from the one above stands further in, and as much further as its author put it.
        self.anchor.new + old.saturating_sub(self.anchor.old).clamp(INDENT, MAX_HANG)
    }

    fn write(&mut self, token: &Token, indent: usize) {
        if token.opens() {
            let is_block = self.roles.blocks.contains(&token.at);
            let indent = if is_block { self.anchor.new } else { indent };
            self.open.push(Open { is_block, indent, outer_anchor: self.anchor });
        } else if token.closes() {
            self.anchor = self.open.pop().map_or(self.anchor, |open| open.outer_anchor);
        }
        match token.rule {
            Rule::picture => self.out.push_str(&shifted(token.text, indent).unwrap_or_else(|| token.text.to_owned())),
            Rule::remark => self.out.push_str(token.text.trim_end()),
            _ => self.out.push_str(token.text),
        }
    }
}

/// A picture moved as a whole to stand under a line, if its rows are on lines of their own and none is blank.
fn shifted(picture: &str, indent: usize) -> Option<String> {
    let lines: Vec<&str> = picture[3..picture.len() - 3].split('\n').collect();
    let [first, rows @ .., last] = lines.as_slice() else { return None };
    let is_blank = |line: &&str| line.trim_matches(' ').is_empty();
    if !is_blank(first) || !is_blank(last) || rows.iter().any(|row| is_blank(row) || row.contains(['\t', '\r'])) {
        return None;
    }
    let common = rows.iter().map(|row| row.len() - row.trim_start_matches(' ').len()).min()?;
    let margin = " ".repeat(indent + INDENT);
    let rows: String = rows.iter().flat_map(|row| [&margin, &row[common..], "\n"]).collect();
    Some(format!("\"\"\"\n{rows}{:indent$}\"\"\"", ""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    fn formatted(text: &str) -> String {
        let once = format(FileId(0), text).unwrap();
        assert_eq!(format(FileId(0), &once).unwrap(), once, "not idempotent");
        once
    }

    /// The same tokens with other spaces between them, and a comment on every third line.
    fn scrambled(text: &str) -> String {
        let mut out = String::new();
        for (index, token) in tokens(text).enumerate() {
            match token.as_rule() {
                Rule::line_end if index % 3 == 0 => out += "// note\n\n\n",
                Rule::picture if token.as_str().starts_with("\"\"\"\n") => {
                    out += &token.as_str().replace('\n', "\n   ")
                }
                _ => out += token.as_str(),
            }
            // `score[i]` is a place, but `score [i]` a statement.
            if token.as_str() != "score" || !text[token.as_span().end()..].starts_with('[') {
                out += [" ", "\t", "    "][index % 3];
            }
        }
        out
    }

    /// Every level's model, printed with its spans left out.
    fn meaning(text: &str) -> String {
        let printed = format!("{:?}", testing::models(text));
        printed.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect()
    }

    #[test]
    fn sets_spaces_indentation_and_blank_lines() {
        let text = "\n\nvar  a:[ 0 .. 2 ]set of Dir ?={ }\t// kept  \n\n\nmove m (d:Dir){\n\n\
            if a [0]=={ d,- d }\nand f (1 , [2]){score (1)-2 ;b . c=P{x:-1}\n// last\n}\nelse{}\n\n}\n\
            level\"L\"{\nmap \"\"\"\n #\n# # \n\"\"\"\nt={\n1:{ 2:3},\n4:{5:\n6 },\n}}";
        let expected = "var a: [0..2] set of Dir? = {} // kept\n\nmove m(d: Dir) {\n  \
            if a[0] == {d, -d}\n    and f(1, [2]) { score (1) - 2; b.c = P { x: -1 }\n    // last\n  }\n  else { }\n}\n\
            level \"L\" {\n  map \"\"\"\n     #\n    # # \n  \"\"\"\n  t = {\n    1: { 2: 3 },\n    4: {5:\n      6},\n  } }\n";
        assert_eq!(formatted(text), expected);
    }

    #[test]
    fn keeps_line_ends_and_odd_pictures() {
        for text in [
            "",
            "// only\n",
            "goal true\r\nmap \"\"\"\r\n  .\r\n\"\"\"\r\n",
            "map \"\"\".\n .\"\"\"\n",
            "map \"\"\"\n.\n\n.\n   \"\"\"\n",
        ] {
            assert_eq!(formatted(text), text);
        }
        assert!(format(FileId(0), "goal (").is_err());
    }

    #[test]
    fn the_examples_are_in_the_standard_layout() {
        for (name, text) in crate::bundled::ALL.iter().chain(&[("corners", testing::CORNERS)]) {
            assert_eq!(formatted(text), *text, "{name}");
        }
    }

    fn assert_keeps_meaning(text: &str) {
        let untidy = scrambled(text);
        let tidy = formatted(&untidy);
        assert_eq!(tidy.matches("//").count(), untidy.matches("//").count());
        assert!(meaning(&tidy) == meaning(text), "{tidy}");
    }

    #[test]
    fn keeps_the_meaning_of_every_example() {
        crate::bundled::ALL.iter().map(|(_, text)| *text).chain([testing::CORNERS]).for_each(assert_keeps_meaning);
    }

    #[test]
    fn keeps_the_meaning_of_random_programs() {
        (0..16).for_each(|seed| assert_keeps_meaning(&testing::random_program(seed)));
    }
}
