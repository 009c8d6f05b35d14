//! `--states`: puts a command's question to each position of a stream.

use super::{Error, Exit, File, Shared, interrupt, load, report, row, watchdog};
use puzl::Puzzle;
use puzl::unstable::decode_any_length;
use serde_json::Value;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct States {
    /// Answer each line of FILE or `-`, which is a state or a board, with a line of JSON
    #[arg(long, value_name = "FILE", conflicts_with_all = ["board", "state"], help_heading = "Puzzle")]
    states: Option<PathBuf>,
}

impl States {
    pub fn is_on(&self) -> bool {
        self.states.is_some()
    }

    /// Loads a puzzle, and calls `answer` on it as it is, or else once for each position.
    pub fn each(
        &self,
        path: &Path,
        flags: &Shared,
        answer: impl Fn(&File) -> Result<Exit, Error>,
    ) -> Result<Exit, Error> {
        let (file, stdin) = (File::load(path, flags)?, Path::new("-"));
        // A program may wait for each answer before it writes the next line.
        let lines: Box<dyn Iterator<Item = Result<String, Error>>> = match self.states.as_deref() {
            None => return answer(&file),
            Some(states) if states == stdin && path == stdin => {
                return Err(Error::new("standard input cannot hold both the puzzle and its states"));
            }
            Some(states) if states == stdin => Box::new(
                io::stdin()
                    .lock()
                    .split(b'\n')
                    .map_while(Result::ok)
                    .map(|line| Ok(decode_any_length("stdin", &line)?)),
            ),
            Some(states) => {
                let text = load::read_moves_file(states, flags.memory)?;
                Box::new(text.lines().map(|line| Ok(line.to_owned())).collect::<Vec<_>>().into_iter())
            }
        };
        let mut exit = Exit::Done;
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.as_ref().is_ok_and(|it| it.trim().is_empty())) {
            row::begin(true, Some(number));
            let answered = line.and_then(|line| answer(&file.with(positioned(file.puzzle.clone(), &line))));
            exit = exit.max(answered.unwrap_or_else(report));
            watchdog::disarm();
            if interrupt::is_cancelled() {
                return Ok(Exit::Interrupted);
            }
        }
        Ok(exit)
    }
}

/// A line is a state, or a board: as a string, as a list of rows, or as `--board` takes it.
fn positioned(puzzle: Puzzle, line: &str) -> Puzzle {
    let rows = |json: &Value| match json {
        Value::Array(rows) => Some(rows.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("\n")),
        json => json.as_str().map(String::from),
    };
    let json: Value = serde_json::from_str(line).unwrap_or_default();
    let is_list_of_cells =
        json.as_array().is_some_and(|all| all.iter().all(|it| it.as_str().is_some_and(|it| it.len() < 2)));
    match rows(&json).filter(|_| !is_list_of_cells).or_else(|| rows(&json["board"]).filter(|_| json["state"].is_null()))
    {
        Some(board) => puzzle.board(&board),
        None if json.is_object() || line.contains("\":") => puzzle.state(line),
        None => puzzle.board(line),
    }
}
