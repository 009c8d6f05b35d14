//! What an importer makes of a file, and that as .puz text.

use super::text::Text;
use super::{ImportedLevel, MAX_SIDE};
use crate::source::{Problem, Span};
use crate::syntax;
use rustc_hash::FxHashMap;

/// The most levels in one file of another format.
pub const MAX_LEVELS: usize = 20_000;

/// The most warnings that are shown for one file. The rest are counted.
const MAX_WARNINGS: usize = 10;

/// What an importer makes of a file.
pub struct Collection {
    /// The declarations above the levels.
    pub preamble: String,
    pub drafts: Vec<Draft>,
    warnings: Vec<Problem>,
    unshown: usize,
}

/// What an importer makes of one level.
pub struct Draft {
    pub name: String,
    span: Span,
    pub body: Result<Body, Problem>,
}

pub struct Body {
    /// The level's declarations, one a line and not yet indented.
    pub text: String,
    /// What the file did not say, and was assumed.
    pub note: Option<String>,
}

impl From<String> for Body {
    fn from(text: String) -> Body {
        Body { text, note: None }
    }
}

impl Collection {
    pub fn new(preamble: impl Into<String>) -> Collection {
        Collection { preamble: preamble.into(), drafts: Vec::new(), warnings: Vec::new(), unshown: 0 }
    }

    /// Adds a level, which is named by its number unless it has a title. Its problem comes to name it.
    pub fn push(
        &mut self,
        title: Option<&str>,
        span: Span,
        body: Result<impl Into<Body>, Problem>,
    ) -> Result<(), Problem> {
        if self.drafts.len() == MAX_LEVELS {
            let problem = Problem::error(format!("the file holds more than the limit of {MAX_LEVELS} levels"));
            return Err(problem.at(span, "split it before here"));
        }
        let name = title.map_or_else(|| (self.drafts.len() + 1).to_string(), str::to_owned);
        let named = |problem: Problem| Problem { message: format!("level `{name}`: {}", problem.message), ..problem };
        let body = body.map(Into::into).map_err(named);
        self.drafts.push(Draft { name, span, body });
        Ok(())
    }

    /// Adds a warning, unless it has one with the same words.
    pub fn warn(&mut self, problem: Problem) {
        match self.warnings.iter().any(|known| known.message == problem.message) {
            false if self.warnings.len() < MAX_WARNINGS => self.warnings.push(problem),
            is_known => self.unshown += usize::from(!is_known),
        }
    }

    /// Warns that some words of the file have no part in any level.
    pub fn skip(&mut self, text: Text, words: &str) {
        let shown = words.char_indices().nth(60).map_or(words.to_owned(), |(end, _)| format!("{}…", &words[..end]));
        self.warn(Problem::warning(format!("`{shown}` is not read")).at(text.span(words), ""));
    }

    pub fn warnings(&self) -> Vec<Problem> {
        let more =
            (self.unshown > 0).then(|| Problem::warning(format!("there are {} more such warnings", self.unshown)));
        self.warnings.iter().cloned().chain(more).collect()
    }

    pub fn write(self, file_name: &str) -> Result<(String, Vec<ImportedLevel>), Problem> {
        if self.drafts.is_empty() {
            return Err(Problem::error(format!("there is no level in {file_name}")));
        }
        let (mut text, mut levels, mut written) = (self.preamble, Vec::new(), 0);
        let mut taken = FxHashMap::default();
        for Draft { name, span, body } in self.drafts {
            let name = distinct(name.replace(char::is_control, " "), &mut taken);
            let note = body.as_ref().ok().and_then(|body| body.note.clone());
            let index = body.map(|body| {
                text.push_str(&level(&name, &body.text));
                written += 1;
                written - 1
            });
            if text.len() > syntax::MAX_BYTES {
                let message = format!("as .puz text the levels pass the limit of {} MiB", syntax::MAX_BYTES >> 20);
                return Err(Problem::error(message).at(span, "split the file before here"));
            }
            levels.push(ImportedLevel { name, index, note });
        }
        Ok((text, levels))
    }
}

/// `name`, or `name (2)` and so on if it is taken. `taken` holds each name with the last number tried after it.
fn distinct(name: String, taken: &mut FxHashMap<String, usize>) -> String {
    let mut candidate = name.clone();
    while taken.contains_key(&candidate) {
        let number = taken.entry(name.clone()).or_insert(1);
        *number += 1;
        candidate = format!("{name} ({number})");
    }
    taken.insert(candidate.clone(), 1);
    candidate
}

pub fn level(name: &str, body: &str) -> String {
    format!("\nlevel {} {{\n{}}}\n", syntax::quote(name), indented(body.lines()))
}

/// A line that makes each of these symbols a piece of a kind, if there are any.
pub fn legend(symbols: impl Iterator<Item = impl std::fmt::Display>, kind: &str) -> String {
    let mut symbols: Vec<String> = symbols.map(|symbol| format!("'{symbol}'")).collect();
    tiny_sort::stable::sort(&mut symbols);
    symbols.dedup();
    if symbols.is_empty() { String::new() } else { format!("legend {{ {} = {kind} }}\n", symbols.join(", ")) }
}

pub fn picture(rows: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("\"\"\"\n{}\"\"\"", indented(rows))
}

fn indented(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().fold(String::new(), |text, line| text + "  " + line.as_ref() + "\n")
}

/// Refuses a board with a side longer than [`MAX_SIDE`].
pub fn check_size(width: usize, height: usize, span: Span) -> Result<(), Problem> {
    if width.max(height) <= MAX_SIDE {
        return Ok(());
    }
    let problem = Problem::error(format!("the board is larger than the limit of {MAX_SIDE} by {MAX_SIDE}"));
    Err(problem.at(span, format!("it is {width} by {height}")))
}
