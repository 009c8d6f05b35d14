//! Guesses at what an author meant, mostly from the habits of other languages.

use super::grammar::Rule;
use crate::source::closest;

/// What surrounds a mistake.
pub struct Context<'a> {
    pub marker: Rule,
    pub parent: Rule,
    /// The declaration or statement up to the mistake, trimmed.
    pub before: &'a str,
    /// The token at the mistake; empty at the end of a line.
    pub found: &'a str,
    /// The rest of the file, from that token on.
    pub rest: &'a str,
}

/// Operators and marks of other languages: what the text before the mistake ends with, what the rest begins with, and
/// the advice. The first that fits is taken.
const FOREIGN_MARKS: &[(&str, &str, &str)] = &[
    ("", "&&", "write `and`"),
    ("", "||", "write `or`"),
    ("", "|", "write `or` for conditions, or `+` to join sets"),
    ("", "/*", "a comment begins with `//` and ends with its line"),
    ("", "#", "a comment begins with `//`; a picture needs `\"\"\"` round it"),
    ("", "/=", "write it out: `a = a / b`"),
    ("", "%=", "write it out: `a = a % b`"),
    ("", "<-", "a one-way link is written from its start: `a -> b`"),
    ("", "::", "write `.`"),
    ("", "~=", "write `!=`"),
    ("", ":=", "write `=`"),
    ("+", "+", "to add one, write `+= 1`"),
    ("*", "*", "a power is written `^`"),
    ("<", ">", "write `!=`"),
    ("==", "=", "write `==`"),
    ("!=", "=", "write `!=`"),
    ("..", "=", "`..` includes both ends already"),
    ("..", ".", "a range has two dots"),
    ("..", "<", "`..` includes both ends, so write `0..n - 1`"),
    ("", "=<", "write `<=`"),
    ("", "!=", ""),
    ("", "!", "write `not`"),
    ("", "\"\"\"", ""),
];

/// A label that says how to mend the mistake, if its cause can be guessed.
pub fn for_mistake(context: &Context) -> Option<String> {
    let Context { marker, before, found, rest, .. } = *context;
    if marker == Rule::no_symbol && found.chars().count() == 1 && !",=".contains(found) {
        return Some(format!("write `'{found}'`"));
    }
    let foreign = FOREIGN_MARKS.iter().find(|(end, start, _)| before.ends_with(end) && rest.starts_with(start));
    match foreign {
        Some((_, _, advice)) if !advice.is_empty() => Some((*advice).to_owned()),
        _ => for_place(context).map(str::to_owned).or_else(|| for_spelling(context)),
    }
}

fn for_place(context: &Context) -> Option<&'static str> {
    let Context { marker, parent, before, found, rest } = *context;
    let after_value = matches!(
        marker,
        Rule::junk
            | Rule::no_open
            | Rule::no_then
            | Rule::no_colon
            | Rule::no_comma
            | Rule::no_paren
            | Rule::no_brace
            | Rule::no_square
    );
    let is_number = found.starts_with(|c: char| c.is_ascii_digit());
    let last_word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
    Some(match (marker, found) {
        (_, "“" | "”" | "‘" | "’") => "use straight quotes",
        (_, "\"") => "this string is not closed on its line",
        (_, "'") => "a symbol is one character between single quotes",
        (Rule::no_open | Rule::no_def_body, "") if rest.trim_start().starts_with('{') => "move the `{` up to this line",
        (Rule::no_map, "") if rest.trim_start().starts_with("\"\"\"") => "move the `\"\"\"` up to this line",
        (Rule::no_open, "then" | ":" | "do") if matches!(parent, Rule::if_stmt | Rule::for_stmt) => {
            "the statements go in `{ }`"
        }
        (Rule::no_def_body, "->" | ":") => "the type of the result is worked out, not written",
        (Rule::no_equals, ":") if parent == Rule::const_decl => "a constant takes its type from its value",
        (Rule::no_equals, "==" | ":" | "=>" | "->") => "write `=`",
        (Rule::no_colon, "=") if matches!(parent, Rule::metric_entry | Rule::field_value) => "write `:`",
        (Rule::no_arrow, "=>" | "=") => "write `->`",
        (Rule::no_fat_arrow, "->" | ":" | "=") => "write `=>`",
        (Rule::no_brace | Rule::no_comma, "=" | "+=" | "-=") if parent == Rule::match_expr => {
            "here `match` gives a value; as a statement, it stands alone and each arm is a block"
        }
        (Rule::no_statement, "else") => "an `else` follows the `}` of an `if` or a `try`",
        (Rule::junk, ",") if parent == Rule::random => "`random` picks one thing; write a second `random` below it",
        (Rule::junk, _) if before == "lose" => "in a block `lose` stands alone: write `if … { lose }`",
        (Rule::no_statement | Rule::no_declaration, "{") => "a `{` stays on the line that it belongs to",
        (Rule::no_value, "super") => "call it, as in `super(d)`",
        (Rule::no_value, _) if parent == Rule::return_stmt => {
            "a def ends with `return none`; a move or action cannot return, so put the rest under an `if`"
        }
        (Rule::no_value | Rule::no_map, _) if is_number && found.contains('.') => "numbers are whole",
        (Rule::no_map, _) if is_number && found.contains('x') => "write the size as `4 by 3`",
        (Rule::no_by, "x" | ",") => "write the size as `4 by 3`",
        (Rule::no_name | Rule::no_value, _) if is_number => "a name cannot begin with a digit",
        (Rule::junk, ",") if matches!(parent, Rule::metric_entry | Rule::legend_entry | Rule::show_entry) => {
            "entries are split by `;` or by lines"
        }
        (Rule::no_thing, _)
            if parent == Rule::legend_entry && before.ends_with(',') && found.starts_with(['\'', '"']) =>
        {
            "entries are split by `;` or by lines, not by commas"
        }
        (Rule::junk, ":") if parent == Rule::expect => "write `=`",
        (Rule::junk, _) if parent == Rule::metric_entry && last_word == "once" => "write `once per`, then parameters",
        (Rule::junk, "\"\"\"") if matches!(parent, Rule::goal | Rule::lose) => "a picture test begins with `map`",
        (Rule::no_value, "\"\"\"") => "a picture test begins with `map`",
        (Rule::no_comma | Rule::no_brace, ";") => "these entries are split by commas",
        _ if !after_value => return None,
        (_, "=") if !matches!(parent, Rule::enum_decl | Rule::level) => "to compare, write `==`",
        (_, "=>") => "write `>=` to compare, or `not a or b` for \"implies\"",
        (_, "if") if matches!(parent, Rule::list | Rule::braces | Rule::quantifier | Rule::choose | Rule::random) => {
            "write `where`"
        }
        (_, "for") if matches!(parent, Rule::list | Rule::braces) => "write `for x in A, y in B`",
        (_, "is") => "write `==`",
        (_, "mod") => "write `%`",
        (_, "xor") => "write `!=`",
        (_, "AND" | "And") => "write `and`",
        (_, "OR" | "Or") => "write `or`",
        _ if before.ends_with('?') && !found.is_empty() => "a choice of values is written `if a then b else c`",
        _ if ["all", "any", "count", "sum", "exists", "forall", "every", "some"].contains(&last_word) => {
            "a quantifier is `all`, `any`, `count`, `sum`, `min` or `max`, then `x in S: …`"
        }
        _ => return None,
    })
}

fn for_spelling(context: &Context) -> Option<String> {
    let is_word = context.found.starts_with(char::is_alphanumeric);
    let words: &[&str] = match (context.marker, context.parent) {
        (Rule::no_string, _) if is_word => return Some(format!("write `\"{}\"`", context.found)),
        (Rule::no_string, _) if context.found.starts_with('\'') => return Some("use double quotes".to_owned()),
        (Rule::no_shape, _) => &["square", "square8", "hex", "graph"],
        (Rule::no_along, _) => &["along"],
        (Rule::no_then, _) => &["then"],
        (Rule::no_else, _) => &["else"],
        (Rule::junk, Rule::piece) => &["shaped", "ghost"],
        (Rule::junk, Rule::board) => &["wrap"],
        (Rule::junk, Rule::use_decl) => &["without"],
        (Rule::junk | Rule::no_open | Rule::no_colon, _) => &["where", "and"],
        _ => &[],
    };
    closest(context.found, words.iter().copied()).map(|meant| format!("did you mean `{meant}`?"))
}

/// The declaration that does what `word` does elsewhere.
pub fn declaration_for(word: &str) -> Option<&'static str> {
    Some(match word {
        "fn" | "func" | "function" => "def",
        "import" | "include" => "use",
        "title" | "name" | "game" => "puzzle",
        "win" | "solved" => "goal",
        "rule" | "rules" => "move",
        "object" => "piece",
        "description" | "help" => "about",
        "grid" => "map",
        "init" | "setup" => "start",
        "heuristic" => "estimate",
        _ => return None,
    })
}

/// How to say what the statement `word` says elsewhere.
pub fn statement_for(word: &str) -> Option<&'static str> {
    Some(match word {
        "while" | "loop" | "until" => "write `repeat { require …; … }`",
        "elif" | "elsif" | "elseif" => "write `else if`",
        "assert" | "ensure" | "guard" => "write `require`",
        "break" | "continue" => "a `repeat` ends when a round fails, and a `for` skips by `where`",
        "fail" => "write `require false`",
        "die" | "cancel" | "abort" => "write `lose`",
        "switch" | "case" => "write `match`",
        "const" => "in a block, name a value with `let`",
        "catch" | "except" => "write `else`",
        "foreach" => "write `for`",
        _ => return None,
    })
}
