//! `puzl check`: errors and warnings, with no search.

use super::output::{self, counted};
use super::watch::Watch;
use super::{Exit, Failure, Puzzle, Shared, Status};
use crate::source::{Problem, Severity, Sources, printable};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The puzzles: paths, `-`, or bundled examples
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: &Args) -> Status {
    let check_all = || args.files.iter().map(|file| check(file, &args.shared).unwrap_or_else(Failure::report)).max();
    args.watch.run(&args.files, || Ok(check_all().unwrap_or_default()))
}

fn check(file: &Path, flags: &Shared) -> Status {
    let puzzle = Puzzle::load(file, flags)?;
    // What is said of the whole file is listed with its first level.
    let mut warnings = puzzle.document.warnings(&puzzle.overrides);
    let (mut exit, mut all) = (Exit::Done, HashSet::new());
    for &index in &puzzle.selected {
        let mut found = check_level(&puzzle, index, flags).unwrap_or_else(|failure| failure);
        if found.exit == Exit::Done {
            found.problems.append(&mut warnings);
        }
        if flags.json {
            let problems: Vec<Value> = found.problems.iter().map(|problem| to_json(&found.sources, problem)).collect();
            let ok = found.exit == Exit::Done;
            output::json(
                &json!({ "file": file.to_string_lossy(), "level": puzzle.level_name(index), "ok": ok, "problems": problems }),
            );
        }
        all.extend(found.problems.iter().cloned());
        exit = exit.max(puzzle.report(found));
        if exit == Exit::Interrupted {
            return Ok(exit);
        }
    }
    if !flags.json {
        let errors = all.iter().filter(|problem| problem.severity == Severity::Error).count();
        let counts = [(errors, "error"), (all.len() - errors, "warning")].into_iter().filter(|&(count, _)| count > 0);
        let counts: Vec<String> = counts.map(|(count, noun)| counted(count, noun)).collect();
        let verdict = if counts.is_empty() { "no problems".into() } else { counts.join(", ") };
        output::line(format!(
            "{}: {}, {verdict}",
            printable(&file.to_string_lossy()),
            counted(puzzle.selected.len(), "level")
        ));
    }
    Ok(exit)
}

/// Both ways it gives the level's problems: warnings alone, or with errors.
fn check_level(puzzle: &Puzzle, index: usize, flags: &Shared) -> Result<Failure, Failure> {
    let budget = flags.budget();
    let (level, warnings) = puzzle.check_level(index)?;
    puzzle.starts(&level.model, &budget)?;
    Ok(Failure::at(&puzzle.sources, warnings).with_exit(Exit::Done))
}

fn to_json(sources: &Sources, problem: &Problem) -> Value {
    let severity = if problem.severity == Severity::Error { "error" } else { "warning" };
    let mut object = json!({ "severity": severity, "message": problem.message, "help": problem.help });
    if let Some((name, line, column)) = problem.labels.first().and_then(|&(span, _)| output::locate(sources, span)) {
        (object["file"], object["line"], object["column"]) = (name.into(), line.into(), column.into());
    }
    object
}
