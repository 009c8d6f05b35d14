//! Turns parsed files into one `Model` per level. All static errors arise by here.

use crate::model::Model;
use crate::source::{Problem, Source, Sources};

/// Reads a used file, given the name of the file that uses it and the path as written. Bundled puzzles never come here.
/// The name that it returns must be the same each time for one file; an error is the cause, in words.
pub type Loader<'a> = dyn FnMut(&str, &str) -> Result<Source, String> + 'a;

/// A parsed puzzle, with the files that it uses.
#[derive(Clone, Debug)]
pub struct Document {
    /// The puzzle's own text first.
    pub sources: Sources,
    names: Vec<String>,
}

/// Changes to a level from outside its file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Names of constants, vars or layers, each with the text of its value.
    pub set: Vec<(String, String)>,
    /// A picture that replaces the position, its rows split by `/`.
    pub board: Option<String>,
    /// An expression that replaces the goal.
    pub goal: Option<String>,
    /// Expressions that each make a move illegal, as `lose` does.
    pub avoid: Vec<String>,
    /// Moves to leave out.
    pub without: Vec<String>,
}

impl Document {
    /// Parses a puzzle and whatever it uses.
    pub fn load(source: Source, _loader: &mut Loader) -> Document {
        Document { sources: Sources { files: vec![source] }, names: Vec::new() }
    }

    /// Parses a puzzle that may use only bundled ones.
    pub fn from_text(name: &str, text: &str) -> Document {
        let source = Source { name: name.into(), text: text.into() };
        Document::load(source, &mut |_, _| Err("only bundled puzzles can be used here".into()))
    }

    /// What is wrong with the text whatever the level. `level` reports these too.
    pub fn problems(&self) -> &[Problem] {
        &[]
    }

    /// The names of the levels. There is always at least one.
    pub fn level_names(&self) -> &[String] {
        &self.names
    }

    /// Checks one level. There is a model unless there is an error. Spans point into `sources_with(overrides)`.
    pub fn level(&self, _index: usize, _overrides: &Overrides) -> (Option<Model>, Vec<Problem>) {
        (None, Vec::new())
    }

    /// `sources`, followed by the texts of the overrides.
    pub fn sources_with(&self, _overrides: &Overrides) -> Sources {
        self.sources.clone()
    }

    /// Likely mistakes in the whole file, none of which stops it from running.
    pub fn warnings(&self, _overrides: &Overrides) -> Vec<Problem> {
        Vec::new()
    }
}
