//! Words the syntax errors.

use super::grammar::{Pair, Rule, first_token, is_reserved};
use super::{DECLARATION_WORDS, MAX_BYTES, MAX_DEPTH, MAX_TOKENS, STATEMENT_WORDS, advice};
use crate::source::{FileId, Problem, Span, closest};

/// What the grammar lets through and the language does not.
pub enum Mistake {
    TooLong,
    TooManyTokens,
    TooDeep,
    StrayBrace,
    OpenPicture,
    SecondExpression,
    HugeNumber,
    LongCharacter(String),
    BackwardRange(char, char),
    SecondLook,
    LeadingOperator,
    ComparisonChain,
    RangeChain,
    LongPair,
    KeyAlone,
    TableComprehension,
    MazeTest,
    NoMax,
    UnevenPatterns(usize, usize),
    UnevenAssignment(usize, usize),
    BareName(String),
    UnusedTest,
    UnusedValue,
}

impl Mistake {
    pub fn at(self, span: Span) -> Box<Problem> {
        let error = |message: &str, label: &str| Problem::error(message).at(span, label);
        Box::new(match self {
            Mistake::TooLong => error(&format!("the file is longer than the limit of {} MiB", MAX_BYTES >> 20), "")
                .with_help("move some levels to another file, which can `use` this one"),
            Mistake::TooManyTokens => {
                error(&format!("the file has more tokens than the limit of {MAX_TOKENS}"), "too many by here")
                    .with_help("words, marks and line ends all count, but a whole picture counts as one")
            }
            Mistake::TooDeep => error(&format!("nesting is deeper than the limit of {MAX_DEPTH}"), "too deep by here")
                .with_help("brackets, blocks, operators and `else if`s all count; try `match`, `sum` or a table"),
            Mistake::StrayBrace => error("this `}` closes nothing", "remove it"),
            Mistake::OpenPicture => error("this picture is never closed", "it needs a `\"\"\"` after its last row"),
            Mistake::SecondExpression => error("expected one expression, and nothing after it", ""),
            Mistake::HugeNumber => error("this number is too large", &format!("the largest is {}", i64::MAX)),
            Mistake::LongCharacter(text) => {
                error("single quotes hold one character", &format!("for a word, write \"{}\"", brief(&text)))
            }
            Mistake::BackwardRange(first, last) => {
                error("this range of symbols runs backwards", &format!("did you mean `'{last}'..'{first}'`?"))
            }
            Mistake::SecondLook => error("an entry of `show` takes one colour and one glyph", "this is one too many"),
            Mistake::LeadingOperator => error("a line cannot begin with this operator", "the line above has ended")
                .with_help("put the operator at the end of the line above, or the whole expression in `( )`"),
            Mistake::ComparisonChain => error("comparisons do not chain", "this is a second one")
                .with_help("write `a < b and b < c`, or `b in lo..hi`"),
            Mistake::RangeChain => error("a range has two ends and no step", "this is a second `..`")
                .with_help("for every other number, write `{2 * k for k in 0..4}`"),
            Mistake::LongPair => error("a pair has two parts", "").with_help("a list is written `[1, 2, 3]`"),
            Mistake::KeyAlone => error("this entry of a table has no value", "expected `key: value`"),
            Mistake::TableComprehension => error("`for` makes sets and lists, but not tables", "")
                .with_help("a list such as `[2 * k for k in 1..4]` fills an array too"),
            Mistake::MazeTest => error("a picture test cannot be a maze", "")
                .with_help("thin walls never change, so draw only the cells, one character each"),
            Mistake::NoMax => error("this list has no `max`", "expected `max` and a length after this")
                .with_help("a list needs a bound, as in `list of Dir max 4`"),
            Mistake::UnevenPatterns(from, to) => {
                error("the two sides of a `rewrite` differ in length", &format!("{to} here, but {from} on the left"))
            }
            Mistake::UnevenAssignment(places, values) => error(
                "an assignment needs one value for each place",
                &format!("{places} on the left, but {values} on the right"),
            ),
            Mistake::BareName(name) => unknown_statement(&name, span),
            Mistake::UnusedTest => error("`==` compares, and the answer is not used", "to assign, write `=`")
                .with_help("to make the move depend on it, put `require` before it"),
            Mistake::UnusedValue => error("this value is not used", "expected an assignment or a call")
                .with_help("a condition needs `require` before it, and the result of a `def` needs `return`"),
        })
    }
}

/// Whether the grammar uses this rule to mark a mistake.
pub fn is_marker(rule: Rule) -> bool {
    expected(rule).is_some()
}

/// What was wanted at a marker, and an example of it or other help.
fn expected(marker: Rule) -> Option<(&'static str, &'static str)> {
    const REWRITE: &str = "for example, `rewrite tile along d: [a, 0] -> [0, a]`";
    const MAP: &str = "a map is `map 4 by 3`, or `map \"\"\"` with rows below it and `\"\"\"` after them";
    const CONDITIONAL: &str = "as a value, it is `if a then b else c`";
    Some(match marker {
        Rule::junk => ("the end of the line", ""),
        Rule::no_along => ("`along` and a direction", REWRITE),
        Rule::no_arrow => ("`->`", REWRITE),
        Rule::no_pattern => ("a pattern in `[ ]`", REWRITE),
        Rule::no_block_end => ("`}`", ""),
        Rule::no_brace => ("`,` or `}`", ""),
        Rule::no_paren => ("`,` or `)`", ""),
        Rule::no_square => ("`,` or `]`", ""),
        Rule::no_comma => ("`,`", ""),
        Rule::no_by => ("`by` and a height", MAP),
        Rule::no_map => ("a size or a picture", MAP),
        Rule::no_picture => ("a picture", ""),
        Rule::no_picture_end => ("`\"\"\"`", ""),
        Rule::no_colon => ("`:`", ""),
        Rule::no_declaration => ("a declaration", ""),
        Rule::no_def_body => ("`=` or `{`", "for example, `def twice(n: 0..9) = 2 * n`"),
        Rule::no_then => ("`then`", CONDITIONAL),
        Rule::no_else => ("`else`", CONDITIONAL),
        Rule::no_equals => ("`=`", ""),
        Rule::no_fat_arrow => ("`=>`", "for example, `match d { left => -1, right => 1, _ => 0 }`"),
        Rule::no_in => ("`in`", ""),
        Rule::no_look => ("a colour or a glyph", "for example, `Box = \"brown\", '#'`"),
        Rule::no_arm => ("`{`", "as a statement, each arm is a block: `match d { left => { … } _ => { … } }`"),
        Rule::no_text => ("text in double quotes", "for example, `about \"Push each box onto a target.\"`"),
        Rule::no_name => ("a name", ""),
        Rule::no_number => ("a number", "for example, `expect moves = 12`, or `expect unsolvable`"),
        Rule::no_open => ("`{`", ""),
        Rule::no_parameters => ("`(`", "with no parameters, write `()`"),
        Rule::no_shape => ("`square`, `square8`, `hex` or `graph`", ""),
        Rule::no_statement => ("a statement", ""),
        Rule::no_string => ("a name in double quotes", ""),
        Rule::no_symbol => ("a symbol in quotes", "for example, `'$' = Box`"),
        Rule::no_thing => ("a piece or a layer", ""),
        Rule::no_type => ("a type", "for example `bool`, `0..9`, `Cell` or `Dir`"),
        Rule::no_typed => ("`:` and a type", "for example, `fuel: 0..9` or `d: Dir`"),
        Rule::no_value => ("a value", ""),
        _ => return None,
    })
}

/// Words the mistake that `marker`, a child of `parent`, marks in the declaration or statement `item`.
pub fn explain(file: FileId, item: &Pair, parent: &Pair, marker: &Pair) -> Problem {
    let (text, rule) = (item.get_input(), marker.as_rule());
    let (item_start, at) = (item.as_span().start(), marker.as_span().start());
    // A line that ends in an operator goes on. If nothing on the next will do, the fault is more likely on this one.
    let line_above = text[item_start..at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    let at = match text[at..].chars().next() {
        Some('}') | None if line_above && rule == Rule::no_value => item_start + text[item_start..at].trim_end().len(),
        _ => at,
    };
    let found = Found::at(file, text, at);
    let first = Found::at(file, text, item_start);
    let after_first_word = text.get(first.span.end as usize..at).is_some_and(|between| between.trim().is_empty());
    match rule {
        Rule::no_picture_end => {
            let start = parent.as_span().start();
            return *Mistake::OpenPicture.at(Span::new(file, start..start + 3));
        }
        Rule::no_block_end => return unclosed(file, parent, marker),
        Rule::no_declaration if found.is_word => return unknown_declaration(found.text, found.span),
        Rule::junk
            if item.as_rule() == Rule::simple
                && after_first_word
                && first.is_word
                && first.text != "lose"
                && found.may_follow_a_keyword() =>
        {
            return unknown_statement(first.text, first.span);
        }
        Rule::no_name if is_reserved(found.text) => {
            return Problem::error(format!("`{}` is a reserved word", found.text))
                .at(found.span, "choose another name");
        }
        _ => {}
    }

    let (mut wanted, example) = expected(rule).unwrap_or_default();
    let in_list = matches!(rule, Rule::no_comma | Rule::no_paren | Rule::no_square | Rule::no_brace);
    let opener = in_list.then(|| opener(parent)).flatten();
    if let Some((_, bracket)) = opener {
        wanted = match (bracket, parent.as_rule()) {
            (_, Rule::index | Rule::array_type) => "`]`",
            ('(', Rule::parens | Rule::inner_type) => "`)`",
            ('(', _) => "`,` or `)`",
            ('[', _) => "`,` or `]`",
            _ => "`,` or `}`",
        };
    }
    let message = match rule {
        Rule::junk => format!("unexpected {}", found.description()),
        _ => format!("expected {wanted}, found {}", found.description()),
    };
    let context = advice::Context {
        marker: rule,
        parent: parent.as_rule(),
        before: text[item_start..at].trim_end(),
        found: found.text,
        rest: &text[at..],
    };
    let advice = advice::for_mistake(&context);
    let mut problem = Problem::error(message).at(found.span, advice.clone().unwrap_or(format!("expected {wanted}")));
    if let Some((start, _)) = opener.filter(|_| advice.is_none()) {
        problem = problem.at(Span::new(file, start..start + 1), "opened here");
    }
    if example.is_empty() || advice.is_some() { problem } else { problem.with_help(example) }
}

/// The place and the character of the bracket that `list` itself opens, which is the first outside its children.
fn opener(list: &Pair) -> Option<(usize, char)> {
    let mut from = list.as_span().start();
    for child in list.clone().into_inner() {
        let between = &list.get_input()[from..child.as_span().start()];
        if let Some((offset, bracket)) = between.char_indices().find(|(_, c)| "([{".contains(*c)) {
            return Some((from + offset, bracket));
        }
        from = child.as_span().end();
    }
    None
}

/// Words a missing `}`. Indentation tells which block lost it: the first whose brace stands further left than it does.
pub fn unclosed(file: FileId, block: &Pair, marker: &Pair) -> Problem {
    let text = block.get_input();
    let indent = |at: usize| {
        let line = &text[text[..at].rfind('\n').map_or(0, |newline| newline + 1)..=at];
        line.len() - line.trim_start().len()
    };
    let outdented = |inner: &Pair| {
        let span = inner.as_span();
        inner.as_rule() == Rule::block
            && inner.as_str().strip_suffix('}').is_some_and(|body| body.trim_end_matches([' ', '\t']).ends_with('\n'))
            && indent(span.end() - 1) < indent(span.start())
    };
    let culprit = block.clone().into_inner().flatten().filter(outdented).min_by_key(|inner| inner.as_span().end());
    let start = culprit.map_or_else(|| opener(block).map_or(0, |(start, _)| start), |inner| inner.as_span().start());
    let problem = Problem::error("this `{` is never closed").at(Span::new(file, start..start + 1), "opened here");
    let found = Found::at(file, text, marker.as_span().start());
    if found.is_word { problem.at(found.span, "a `}` is missing before this declaration") } else { problem }
}

fn unknown_declaration(word: &str, span: Span) -> Problem {
    if STATEMENT_WORDS.contains(&word) {
        let problem = Problem::error(format!("`{word}` stands only in a block")).at(span, "");
        return problem.with_help(match word {
            "let" => "outside a block, name a value with `const`",
            _ => "put it in a `move`, an `action`, `start` or `after`",
        });
    }
    let problem = Problem::error(format!("no declaration begins with `{}`", brief(word)));
    if ["struct", "record", "tuple", "class"].contains(&word) {
        return problem.at(span, "there are no records").with_help(super::NO_RECORDS);
    }
    match advice::declaration_for(word).or_else(|| closest(word, DECLARATION_WORDS)) {
        Some(meant) => problem.at(span, format!("did you mean `{meant}`?")),
        None => {
            problem.at(span, "").with_help("statements go in a `move` or in `start`; a first value is `name = value`")
        }
    }
}

fn unknown_statement(word: &str, span: Span) -> Problem {
    let problem = Problem::error(format!("no statement begins with `{}`", brief(word)));
    let label = match (advice::statement_for(word), closest(word, STATEMENT_WORDS)) {
        (Some(advice), _) => advice.to_owned(),
        _ if DECLARATION_WORDS.contains(&word) => "this declaration cannot stand in a block".to_owned(),
        (_, Some(meant)) => format!("did you mean `{meant}`?"),
        _ => format!("a call needs brackets: `{}(…)`", brief(word)),
    };
    problem.at(span, label)
}

/// Whether a picture's last line is the start of another map, so that its closing quotes were meant to open that one.
pub fn ends_in_map(picture: &str) -> bool {
    let Some((_, last_line)) = picture.trim_end_matches('"').rsplit_once('\n') else { return false };
    last_line.split_whitespace().rev().find(|word| !["words", "maze", "floors", "anywhere"].contains(word))
        == Some("map")
}

/// The token at a marker.
struct Found<'a> {
    /// Empty at the end of a line or of the file.
    text: &'a str,
    span: Span,
    is_word: bool,
    at_end_of_file: bool,
}

impl<'a> Found<'a> {
    fn at(file: FileId, source: &'a str, at: usize) -> Self {
        let at = source.len() - source[at..].trim_start_matches([' ', '\t']).len();
        let token = first_token(&source[at..]);
        let text = match &token {
            Some(token) if token.as_rule() == Rule::picture => &token.as_str()[..3],
            Some(token) if token.as_rule() != Rule::line_end => token.as_str(),
            _ => "",
        };
        let is_word = token.is_some_and(|token| token.as_rule() == Rule::word);
        Found { text, span: Span::new(file, at..at + text.len()), is_word, at_end_of_file: at == source.len() }
    }

    fn may_follow_a_keyword(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphanumeric() || "{'\"_".contains(c))
    }

    fn description(&self) -> String {
        match self.text {
            "" if self.at_end_of_file => "the end of the file".to_owned(),
            "" => "the end of the line".to_owned(),
            "\"\"\"" => "a picture".to_owned(),
            text => format!("`{}`", brief(text)),
        }
    }
}

/// At most the first 40 characters of `text`.
fn brief(text: &str) -> String {
    text.char_indices().nth(40).map_or_else(|| text.to_owned(), |(cut, _)| format!("{}…", &text[..cut]))
}
