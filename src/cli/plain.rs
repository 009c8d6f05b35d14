//! Reads plain UTF-8 .puz text, the only format so far.

use crate::source::{Problem, Sources};

pub const MAX_BYTES: usize = crate::syntax::MAX_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Puz,
}

pub struct Input {
    pub format: Format,
    pub text: String,
    pub original: Sources,
    pub levels: Vec<ImportedLevel>,
}

pub struct ImportedLevel {
    pub name: String,
    pub index: Result<usize, Problem>,
}

pub struct Refused {
    pub sources: Sources,
    pub problems: Vec<Problem>,
}

impl Input {
    pub fn note(&self, _set: &[(String, String)]) -> Option<String> {
        None
    }
}

pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    String::from_utf8(bytes.into()).map_err(|_| Problem::error(format!("{name} is not UTF-8")))
}

pub fn read(name: &str, bytes: &[u8], _format: Option<Format>) -> Result<Input, Refused> {
    let text =
        decode(name, bytes).map_err(|problem| Refused { sources: Sources::default(), problems: vec![problem] })?;
    Ok(Input { format: Format::Puz, text, original: Sources::default(), levels: Vec::new() })
}
