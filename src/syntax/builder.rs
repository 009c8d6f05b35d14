//! What turning pest's tree into ours needs throughout: spans, names, the depth limit and the list of problems.

use super::ast::{Decl, DeclKind, Expr, Name, Picture};
use super::grammar::{Grammar, Pair, Parts, Rule, extent, token_after};
use super::mistakes::{self, Mistake};
use super::{MAX_BYTES, MAX_DEPTH, MAX_TOKENS};
use crate::source::{FileId, Problem, Span};
use pest::Parser;
use pest::error::InputLocation;

/// After this many syntax errors the text is probably not a puzzle at all.
const MAX_PROBLEMS: usize = 20;

pub type Built<T> = Result<T, Box<Problem>>;

pub struct Builder<'a> {
    pub file: FileId,
    pub text: &'a str,
    problems: Vec<Problem>,
    /// How deep the node being built stands.
    depth: usize,
    /// How deep the deepest node of the operand being built stands.
    peak: usize,
    /// How many brackets are open, inside which lines may break anywhere.
    pub brackets: usize,
    /// A picture that seems to have swallowed the code up to the next one.
    runaway_picture: Option<Span>,
}

impl<'a> Builder<'a> {
    pub fn new(file: FileId, text: &'a str) -> Self {
        Builder { file, text, problems: Vec::new(), depth: 0, peak: 0, brackets: 0, runaway_picture: None }
    }

    /// Runs the grammar, which refuses only what is too long or too deep.
    pub fn parse(&mut self, rule: Rule) -> Built<Pair<'a>> {
        if self.text.len() > MAX_BYTES {
            return Err(Mistake::TooLong.at(Span::new(self.file, 0..0)));
        }
        if let Some(at) = token_after(self.text, MAX_TOKENS) {
            return Err(Mistake::TooManyTokens.at(Span::new(self.file, at..at)));
        }
        let too_deep = |at: usize| Mistake::TooDeep.at(Span::new(self.file, at..at));
        let mut pairs = Grammar::parse(rule, self.text).map_err(|error| match error.location {
            InputLocation::Pos(at) | InputLocation::Span((at, _)) => too_deep(at),
        })?;
        for pair in pairs.clone().flatten() {
            match pair.as_rule() {
                Rule::too_deep => return Err(too_deep(pair.as_span().start())),
                Rule::picture if self.runaway_picture.is_none() && mistakes::ends_in_map(pair.as_str()) => {
                    let start = pair.as_span().start();
                    self.runaway_picture = Some(Span::new(self.file, start..start + 3));
                }
                _ => {}
            }
        }
        pairs.next().ok_or_else(|| too_deep(0))
    }

    /// Reports a file of which nothing could be read, and gives the declaration that stands for it.
    pub fn unreadable(&mut self, problem: Problem) -> Decl {
        self.problems.push(problem);
        let span = Span::new(self.file, 0..0);
        Decl { kind: DeclKind::Error { name: None }, span, keyword: span }
    }

    pub fn lone_expression(&mut self) -> Built<Expr> {
        let root = self.parse(Rule::lone_expression)?;
        self.well_formed(&root)?;
        let expr = self.expr(Parts::of(root).one(Rule::expr))?;
        let rest = self.text[expr.span.end as usize..].lines().map(|line| line.split("//").next().unwrap_or(""));
        if rest.map(str::trim).any(|line| !line.is_empty()) {
            return Err(Mistake::SecondExpression.at(Span {
                start: expr.span.end,
                end: self.text.len() as u32,
                ..expr.span
            }));
        }
        Ok(expr)
    }

    /// The problems found, in the order of the text.
    pub fn finish(mut self) -> Vec<Problem> {
        let start = |problem: &Problem| problem.labels.first().map_or(0, |(span, _)| span.start);
        if let Some(span) = self.runaway_picture
            && self.problems.iter().any(|problem| start(problem) > span.start)
        {
            self.problems.retain(|problem| start(problem) < span.start);
            self.problems.push(*Mistake::OpenPicture.at(span));
        }
        tiny_sort::stable::sort_by_key(&mut self.problems, start);
        self.problems
    }

    pub fn report(&mut self, problem: Problem) {
        if !self.is_full() {
            self.problems.push(problem);
        }
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Whether further problems would be dropped, and so are not worth wording.
    pub fn is_full(&self) -> bool {
        self.problems.len() >= MAX_PROBLEMS
    }

    /// Fails with the first mistake that the grammar marked in `item`. The blocks inside it answer for themselves.
    pub fn well_formed(&self, item: &Pair<'a>) -> Built<()> {
        let Some((marker, parent)) = first_marker(item) else { return Ok(()) };
        if self.is_full() {
            return Err(Box::new(Problem::error("")));
        }
        Err(Box::new(mistakes::explain(self.file, item, &parent, &marker)))
    }

    /// Builds what stands one level further down.
    pub fn nested<T>(&mut self, at: Span, build: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Mistake::TooDeep.at(at));
        }
        self.depth += 1;
        self.peak = self.peak.max(self.depth);
        let built = build(self);
        self.depth -= 1;
        built
    }

    /// Builds an expression that grows at its root, by [`Builder::sink`].
    pub fn growing<T>(&mut self, build: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        let outer = std::mem::replace(&mut self.peak, self.depth);
        let built = build(self);
        self.peak = self.peak.max(outer);
        built
    }

    /// Notes that all of the growing expression so far moves down by `levels`.
    pub fn sink(&mut self, levels: usize, at: Span) -> Built<()> {
        self.peak += levels;
        if self.peak > MAX_DEPTH { Err(Mistake::TooDeep.at(at)) } else { Ok(()) }
    }

    pub fn span(&self, pair: &Pair) -> Span {
        Span::new(self.file, extent(pair))
    }

    pub fn name(&self, pair: Pair) -> Name {
        Name { text: pair.as_str().to_owned(), span: self.span(&pair) }
    }

    pub fn names(&self, parts: &mut Parts) -> Vec<Name> {
        parts.all(Rule::ident).into_iter().map(|pair| self.name(pair)).collect()
    }

    /// The contents of a string or of a character in quotes.
    pub fn quoted(&self, pair: Pair) -> Name {
        let inner = &pair.as_str()[1..pair.as_str().len() - 1];
        let text = if pair.as_rule() == Rule::string {
            inner.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
        } else {
            inner.to_owned()
        };
        Name { text, span: self.span(&pair) }
    }

    pub fn character(&self, pair: Pair) -> Built<char> {
        let Name { text, span } = self.quoted(pair);
        text.parse().map_err(|_| Mistake::LongCharacter(text).at(span))
    }

    /// A picture, or a string that stands for a picture of one row and so has no escapes.
    pub fn picture(&self, pair: Pair) -> Picture {
        if pair.as_rule() == Rule::string {
            let inside = pair.as_span().start() + 1..pair.as_span().end() - 1;
            return Picture { text: self.text[inside.clone()].to_owned(), span: Span::new(self.file, inside) };
        }
        let Name { text, span } = self.name(Parts::of(pair).one(Rule::picture_text));
        Picture { text, span }
    }
}

/// The first node below `pair` that marks a mistake, and its parent.
fn first_marker<'a>(pair: &Pair<'a>) -> Option<(Pair<'a>, Pair<'a>)> {
    pair.clone().into_inner().find_map(|child| match child.as_rule() {
        Rule::block | Rule::level_body => None,
        rule if mistakes::is_marker(rule) => Some((child, pair.clone())),
        _ => first_marker(&child),
    })
}
