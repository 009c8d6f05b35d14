//! A parsed file, and the way from it to its levels.

use super::{Error, ErrorKind::Input, Level, files};
use crate::bundled;
use crate::check::{Document, Loader, Overrides};
use crate::formats::{self, Format};
use crate::source::{Severity, Source};
use std::path::Path;

/// A puzzle file: rules, and one or more levels.
///
/// ```
/// use puzl::{Answer, Puzzle};
///
/// let puzzle = Puzzle::parse(
///     "var n: 0..99 = 1
///      move double() { require n < 50; n *= 2 }
///      move less() { require n > 0; n -= 1 }
///      goal n == 7",
/// )?;
/// let Answer::Solved(solution) = puzzle.level(0)?.solve()? else { panic!("it has a solution") };
/// assert_eq!(solution.moves(), ["double()", "double()", "double()", "less()"]);
/// # Ok::<(), puzl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Puzzle {
    input: formats::Input,
    document: Document,
    overrides: Overrides,
}

impl Puzzle {
    /// Reads text in the puzzle language, or in any other format that the command takes.
    ///
    /// It touches no file, so the text may `use` bundled examples only.
    pub fn parse(text: &str) -> Result<Puzzle, Error> {
        Puzzle::read("puzzle", text.as_bytes(), &mut |_, _| Err("only `Puzzle::open` reads other files".into()))
    }

    /// Reads a file of any format, and the files that it uses.
    pub fn open(path: impl AsRef<Path>) -> Result<Puzzle, Error> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::File::open(path).and_then(files::read_limited);
        let bytes =
            bytes.map_err(|error| Error::new(Input, format!("cannot read {name}: {}", files::cause(&error))))?;
        Puzzle::read(&name, &bytes, &mut files::read_used)
    }

    /// One of the bundled examples, such as `"klotski"` or `"2048"`.
    pub fn example(name: &str) -> Result<Puzzle, Error> {
        Puzzle::parse(bundled::get(name).ok_or_else(|| Error::new(Input, format!("no example is called `{name}`")))?)
    }

    fn read(name: &str, bytes: &[u8], loader: &mut Loader) -> Result<Puzzle, Error> {
        let input =
            formats::read(name, bytes, None).map_err(|refused| Error::at(Input, &refused.sources, refused.problems))?;
        let document = Document::load(Source { name: name.into(), text: input.text.as_str().into() }, loader);
        if document.problems().iter().any(|problem| problem.severity == Severity::Error) {
            return Err(Error::at(Input, &document.sources, document.problems().to_vec()));
        }
        Ok(Puzzle { input, document, overrides: Overrides::default() })
    }

    /// Changes a constant, or the first value of a var, in every level. The value is written as in a file.
    pub fn set(mut self, name: &str, value: &str) -> Puzzle {
        self.overrides.set.retain(|(known, _)| known != name);
        self.overrides.set.push((name.into(), value.into()));
        self
    }

    /// Starts every level from this picture, which has `/` between its rows.
    pub fn board(mut self, rows: &str) -> Puzzle {
        self.overrides.board = Some(rows.into());
        self
    }

    /// The names of the levels, in order.
    pub fn level_names(&self) -> Vec<&str> {
        match self.input.format {
            Format::Puz => self.document.level_names().iter().map(String::as_str).collect(),
            _ => self.input.levels.iter().map(|level| level.name.as_str()).collect(),
        }
    }

    /// Checks the level at an index, from 0. Errors of names and types arise here.
    pub fn level(&self, index: usize) -> Result<Level, Error> {
        let index = match self.input.levels.get(index).map(|level| &level.index) {
            Some(Ok(index)) => *index,
            Some(Err(problem)) => return Err(Error::at(Input, &self.input.original, vec![problem.clone()])),
            None if index < self.document.level_names().len() => index,
            None => return Err(Error::new(Input, format!("there is no level at index {index}"))),
        };
        let sources = self.document.sources_with(&self.overrides);
        match self.document.level(index, &self.overrides) {
            (Some(model), _) => Ok(Level::new(model, sources)),
            (None, problems) => Err(Error::at(Input, &sources, problems)),
        }
    }

    /// Checks the level with this name.
    pub fn level_named(&self, name: &str) -> Result<Level, Error> {
        let index = self.level_names().iter().position(|known| *known == name);
        self.level(index.ok_or_else(|| Error::new(Input, format!("no level is called `{name}`")))?)
    }
}
