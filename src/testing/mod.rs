//! Puzzles for unit tests.

mod grammar;
mod plain;
mod random;
mod wild;
mod worded;

pub use random::{random_program, worded_program};

use crate::bundled;
use crate::check::{Document, Overrides};
use crate::model::Model;
use std::sync::LazyLock;

/// The levels that pin the fine points of the language.
pub const CORNERS: &str = include_str!("../../tests/data/corners.puz");

/// The first level of a text, which must have no errors.
pub fn model(text: &str) -> Model {
    checked(&Document::from_text("test.puz", text), 0)
}

/// Every level of a text, which must have no errors.
pub fn models(text: &str) -> Vec<Model> {
    let document = Document::from_text("test.puz", text);
    (0..document.level_names().len()).map(|level| checked(&document, level)).collect()
}

/// One level, counted from 0, of a bundled puzzle or of `corners`.
pub fn example(name: &str, level: usize) -> Model {
    let text = if name == "corners" { CORNERS } else { bundled::get(name).expect("a bundled puzzle") };
    checked(&Document::from_text(name, text), level)
}

/// Every level of the bundled puzzles and of `corners`, each with its file's name. Some have huge spaces.
pub fn all_levels() -> Vec<(&'static str, Model)> {
    static ALL: LazyLock<Vec<(&str, Model)>> = LazyLock::new(|| {
        let files = bundled::ALL.iter().copied().chain([("corners", CORNERS)]);
        files.flat_map(|(name, text)| models(text).into_iter().map(move |model| (name, model))).collect()
    });
    ALL.clone()
}

fn checked(document: &Document, level: usize) -> Model {
    let (model, problems) = document.level(level, &Overrides::default());
    model.unwrap_or_else(|| panic!("{problems:#?}"))
}
