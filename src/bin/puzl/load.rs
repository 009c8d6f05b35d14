//! From a FILE argument and the flags to levels.

use super::watch::note_file;
use super::{Error, Exit, Shared, interrupt, output, row, watchdog};
use puzl::search::{Budget, Settings};
use puzl::unstable::{self, EXAMPLES, MAX_BYTES, Source, example, files, suggest};
use puzl::{Diagnostic, Level, Puzzle};
use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// A puzzle file, as the flags change it.
#[derive(Clone)]
pub struct File {
    pub puzzle: Puzzle,
    /// The levels that `--level` picks, or else the first if a position is given, or else all of them.
    pub selected: Arc<[usize]>,
    flags: Arc<Shared>,
    /// Levels share their rules, and so their problems. Each is shown once.
    shown: Arc<Mutex<HashSet<Diagnostic>>>,
    told: Arc<Mutex<HashSet<String>>>,
}

impl File {
    /// Reads and parses a path, `-`, or a bundled example.
    pub fn load(path: &Path, flags: &Shared) -> Result<File, Error> {
        row::begin(flags.json, None);
        if flags.algo.len() > 1 {
            return Err(Error::new("only `graph --explored` takes more than one --algo"));
        }
        let (name, bytes) = read_puzzle(path)?;
        let puzzle = flags.change(Puzzle::load(&name, &bytes, flags.format, &mut read_used)?);
        let selected = match &flags.level {
            Some(wanted) => [puzzle.find_level(wanted)?].into(),
            None if flags.board.is_some() || flags.state.is_some() => [0].into(),
            None => (0..puzzle.level_count()).collect(),
        };
        let file =
            File { puzzle, selected, flags: Arc::new(flags.clone()), shown: Arc::default(), told: Arc::default() };
        file.warn(&file.puzzle.unread());
        file.warn(flags.level.as_ref().and_then(|wanted| file.puzzle.doubt_level(wanted)).as_slice());
        Ok(file)
    }

    /// The same file with another puzzle, and only the first of its selected levels.
    pub fn with(&self, puzzle: Puzzle) -> File {
        File { puzzle, selected: self.selected.iter().take(1).copied().collect(), ..self.clone() }
    }

    /// Makes the next rows of JSON be about a level.
    pub fn turn_to(&self, index: usize) {
        row::begin_level(index, self.puzzle.level_name(index));
    }

    /// Turns to a level, and prints what was assumed of it, unless that has been said of another.
    pub fn tell(&self, index: usize) {
        self.turn_to(index);
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        self.puzzle.note(index).filter(|note| told.insert((*note).into())).into_iter().for_each(output::note);
    }

    /// Does the work of each selected level until Ctrl-C, and returns the highest exit code.
    pub fn each_level(&self, mut work: impl FnMut(usize) -> Exit) -> Exit {
        let mut exit = Exit::Done;
        for &index in self.selected.iter() {
            if interrupt::is_cancelled() {
                return Exit::Interrupted;
            }
            exit = exit.max(work(index));
        }
        if interrupt::pressed() { Exit::Interrupted } else { exit }
    }

    /// The level that `--level` picks, or else the first, with a new budget.
    pub fn first_level(&self) -> Result<Level, Error> {
        self.level(*self.selected.first().ok_or_else(|| Error::new("the file has no levels"))?, self.flags.settings())
    }

    /// Checks a level, and prints any warnings that have not been shown.
    pub fn level(&self, index: usize, settings: Settings) -> Result<Level, Error> {
        self.tell(index);
        self.flags.level(&self.puzzle, index, settings).inspect(|level| self.warn(level.warnings()))
    }

    /// Puts a question to a level. If that runs far past `--timeout`, it is left behind, and the later levels go on.
    pub fn ask<T: Send + 'static>(
        &self,
        index: usize,
        settings: Settings,
        question: impl FnOnce(Level) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let file = self.clone();
        watchdog::abandonable(move || question(file.level(index, settings)?))
    }

    /// Prints those of these that have not been shown.
    pub fn warn(&self, diagnostics: &[Diagnostic]) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        output::diagnostics(diagnostics.iter().filter(|&diagnostic| shown.insert(diagnostic.clone())));
    }

    /// Prints what is new in the error of a level, naming the level if there are several.
    pub fn report(&self, index: usize, error: Error) -> Exit {
        let error = if self.selected.len() > 1 { error.in_level(self.puzzle.level_name(index)) } else { error };
        self.warn(error.diagnostics());
        Exit::from(&error)
    }

    /// Warns that a `level` pasted into a file with none would take over from the file's own position.
    pub fn note_if_it_has_no_levels(&self) {
        if !self.puzzle.declares_levels() {
            output::note(
                "This file is its own only level. To add this one, move its `expect` and position into a level.",
            );
        }
    }
}

/// The name to show for a path, `-` or a bundled example, and its bytes. A file wins over an example of its name.
pub fn read_puzzle(file: &Path) -> Result<(String, Vec<u8>), Error> {
    let name = file.to_string_lossy();
    if let Some(text) = example(&name).filter(|_| !file.is_file()) {
        return Ok((format!("{name}.puz"), text.into()));
    }
    read_bytes(file).map_err(|error| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        match example(&stem) {
            _ if file.exists() => error,
            Some(_) => error.with_help(format!("the bundled example is called `{stem}`")),
            None if name == stem => {
                error.with_help(suggest(&stem, EXAMPLES.iter().map(|(name, _)| *name), "bundled examples"))
            }
            None => error,
        }
    })
}

/// The name to show for a path or `-`, and its bytes. It stops one byte past the most that a puzzle may have.
pub fn read_bytes(file: &Path) -> Result<(String, Vec<u8>), Error> {
    read_past(MAX_BYTES as u64, file)
}

fn read_past(limit: u64, file: &Path) -> Result<(String, Vec<u8>), Error> {
    let (name, bytes) = if file == Path::new("-") {
        ("stdin".into(), files::read_past(limit, io::stdin()))
    } else {
        note_file(file);
        (file.display().to_string(), files::read(limit, file))
    };
    match bytes {
        Ok(bytes) => Ok((name, bytes)),
        Err(error) => Err(Error::new(format!("cannot read {name}: {}", files::cause(&error)))),
    }
}

/// The text of a path or `-` that holds moves or states. There may be very many, so only memory limits it.
pub fn read_moves_file(file: &Path, memory: Option<u64>) -> Result<String, Error> {
    // The bytes, their text and the moves in it are held together.
    let mut budget = Budget::default();
    budget.memory = memory;
    let limit = (budget.memory_limit() / 4).clamp(MAX_BYTES as u64, 1 << 30);
    let (name, bytes) = read_past(limit, file)?;
    if bytes.len() as u64 > limit {
        return Err(Error::new(format!("{name} is longer than the limit of {} MiB", limit >> 20))
            .with_help("such a file may take a quarter of --memory, up to 1 GiB"));
    }
    Ok(unstable::decode_any_length(&name, &bytes)?)
}

/// Reads the file that a `use` names, from the folder of the file that has the `use`.
pub fn read_used(user: &str, path: &str) -> Result<Source, String> {
    note_file(&files::used_path(user, path));
    unstable::read_used(user, path)
}
