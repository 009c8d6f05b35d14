//! The parser that pest makes from `grammar/puz.pest`, and ways to walk its trees.

use pest::Parser;
use std::ops::Range;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/puz.pest"]
pub struct Grammar;

pub type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The children of a node, to be taken by their rule.
pub struct Parts<'a>(Vec<Pair<'a>>);

impl<'a> Parts<'a> {
    pub fn of(pair: Pair<'a>) -> Self {
        Parts(pair.into_inner().collect())
    }

    /// Takes the first child of this rule, if there is one.
    pub fn maybe(&mut self, rule: Rule) -> Option<Pair<'a>> {
        let index = self.0.iter().position(|pair| pair.as_rule() == rule)?;
        Some(self.0.remove(index))
    }

    /// Takes a child that the grammar promises to a node with no mistake in it.
    pub fn one(&mut self, rule: Rule) -> Pair<'a> {
        self.maybe(rule).unwrap_or_else(|| unreachable!("the grammar promises a {rule:?}"))
    }

    /// Takes every child of this rule.
    pub fn all(&mut self, rule: Rule) -> Vec<Pair<'a>> {
        self.0.extract_if(.., |pair| pair.as_rule() == rule).collect()
    }

    /// Takes all that are left.
    pub fn rest(&mut self) -> impl Iterator<Item = Pair<'a>> + use<'a> {
        std::mem::take(&mut self.0).into_iter()
    }

    /// Whether a child of this rule is left.
    pub fn has(&self, rule: Rule) -> bool {
        self.0.iter().any(|pair| pair.as_rule() == rule)
    }
}

/// The bytes of a node, less the spaces and comments that pest skipped at its end while it looked for more.
pub fn extent(pair: &Pair) -> Range<usize> {
    let start = pair.as_span().start();
    let mut node = pair.clone();
    loop {
        let Some(last) = node.clone().into_inner().next_back() else {
            return start..node.as_span().end();
        };
        // Strings are nodes, so two slashes after the last node can only open a comment.
        let from = last.as_span().end();
        let tail = &node.get_input()[from..node.as_span().end()];
        let mut offset = tail.len();
        for line in tail.rsplit(['\n', '\r']) {
            offset -= line.len();
            let code = line.split("//").next().unwrap_or("").trim_end();
            if !code.is_empty() {
                return start..from + offset + code.len();
            }
            offset = offset.saturating_sub(1);
        }
        node = last;
    }
}

/// Every token of any text, comments and line ends among them.
pub fn tokens(text: &str) -> impl Iterator<Item = Pair<'_>> {
    Grammar::parse(Rule::tokens, text).into_iter().flatten().flat_map(Pair::into_inner)
}

/// The token that `text` begins with.
pub fn first_token(text: &str) -> Option<Pair<'_>> {
    Grammar::parse(Rule::first_token, text).ok()?.next()?.into_inner().next()
}

/// Where a text passes `count` words, marks, comments and line ends, if it does. The grammar's own tokens would take
/// half as long to count as to parse.
pub fn token_after(text: &str, count: usize) -> Option<usize> {
    let mut rest = Some(text).filter(|text| text.len() > count)?.trim_start_matches([' ', '\t']);
    for _ in 0..count {
        let up_to = |found: Option<usize>| found.unwrap_or(rest.len());
        let len = match rest.as_bytes() {
            [b'"', b'"', b'"', ..] => up_to(rest[3..].find("\"\"\"").map(|at| at + 6)),
            [b'"', ..] => up_to(rest[1..].find(['"', '\n', '\r']).map(|at| at + 2)),
            [b'/', b'/', ..] => up_to(rest.find(['\n', '\r'])),
            [b'\'', ..=0x7f, b'\'', ..] => 3,
            [b'\r', b'\n', ..] => 2,
            _ => up_to(rest.find(|c: char| !c.is_alphanumeric() && c != '_')).max(rest.chars().next()?.len_utf8()),
        };
        rest = rest[len..].trim_start_matches([' ', '\t']);
    }
    (!rest.is_empty()).then(|| text.len() - rest.len())
}

/// Whether `word` is one that can never be a name.
pub fn is_reserved(word: &str) -> bool {
    Grammar::parse(Rule::reserved, word).is_ok()
}
