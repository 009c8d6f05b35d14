//! The rows of `--json`. Each says which file, line of `--states` and level it is about, and each failure gets one.

use super::output;
use puzl::unstable::write_json;
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What the next row is about.
struct Subject {
    is_json: bool,
    line: Option<usize>,
    /// Its index and its name.
    level: Option<(usize, String)>,
    has_row: bool,
}

fn subject() -> MutexGuard<'static, Subject> {
    static SUBJECT: Mutex<Subject> = Mutex::new(Subject { is_json: false, line: None, level: None, has_row: false });
    SUBJECT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Turns to a new file, or to the line of `--states` with this number.
pub fn begin(is_json: bool, line: Option<usize>) {
    *subject() = Subject { is_json, line, level: None, has_row: false };
}

/// Turns to a level.
pub fn begin_level(index: usize, name: &str) {
    let mut subject = subject();
    (subject.level, subject.has_row) = (Some((index, name.into())), false);
}

pub fn level_name() -> Option<String> {
    subject().level.clone().map(|(_, name)| name)
}

/// Whether a failure now would be left without a row.
pub fn is_owed() -> bool {
    let subject = subject();
    subject.is_json && !subject.has_row
}

/// Prints a row with the keys of a result, and then those of `more`.
pub fn print(result: &impl Serialize, more: Value) {
    output::stream(|out| write(out, result, more));
}

pub fn write(out: &mut dyn Write, result: &impl Serialize, mut more: Value) -> io::Result<()> {
    #[derive(Serialize)]
    struct Row<'a, T> {
        #[serde(flatten)]
        result: &'a T,
        #[serde(flatten)]
        more: Value,
    }
    let mut subject = subject();
    subject.has_row = true;
    more["level_number"] = json!(subject.level.as_ref().map(|(index, _)| index + 1));
    subject.line.into_iter().for_each(|line| more["line"] = json!(line));
    drop(subject);
    write_json(out, &Row { result, more }).and_then(|()| writeln!(out))
}
