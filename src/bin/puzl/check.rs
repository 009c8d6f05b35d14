//! `puzl check`: errors and warnings, with no search.

use super::output::{self, counted};
use super::watch::Watch;
use super::{Error, Exit, File, Shared, report, row, watchdog};
use puzl::search::Limit;
use serde_json::json;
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

pub fn run(args: &Args) -> Result<Exit, Error> {
    let check_all = || args.files.iter().map(|file| check(file, &args.shared).unwrap_or_else(report)).max();
    args.watch.run(&args.files, || Ok(check_all().unwrap_or_default()))
}

fn check(path: &Path, flags: &Shared) -> Result<Exit, Error> {
    let (file, shown) = (File::load(path, flags)?, path.to_string_lossy());
    // What is said of the whole file is listed with its first level.
    file.turn_to(0);
    let budget = flags.settings().budget;
    let mut warnings = file.puzzle.warnings_within(&budget);
    match budget.check() {
        Err(Limit::Cancelled) => return Err(Limit::Cancelled.into()),
        Err(_) => output::note("There was no time to look for warnings."),
        Ok(()) => {}
    }
    let (mut exit, mut all) = (Exit::Done, HashSet::new());
    for &index in file.selected.iter() {
        let (puzzle, name, own, settings) =
            (file.puzzle.clone(), file.puzzle.level_name(index), flags.clone(), flags.settings());
        file.tell(index);
        let checked = watchdog::abandonable(move || {
            own.level(&puzzle, index, settings).and_then(|it| it.check_start().map(|()| it))
        });
        let problems = match &checked {
            Ok(level) => level.warnings().iter().cloned().chain(warnings.drain(..)).collect(),
            Err(error) => error.diagnostics().to_vec(),
        };
        if flags.json {
            row::print(
                &json!({ "file": shown, "level": name, "ok": checked.is_ok(), "problems": problems }),
                json!({}),
            );
        }
        file.warn(&problems);
        all.extend(problems);
        exit = exit.max(checked.as_ref().err().map(Exit::from).unwrap_or_default());
        if exit == Exit::Interrupted {
            return Ok(exit);
        }
    }
    if !flags.json {
        let errors = all.iter().filter(|problem| problem.is_error()).count();
        let counts = [(errors, "error"), (all.len() - errors, "warning")].into_iter().filter(|&(count, _)| count > 0);
        let counts: Vec<String> = counts.map(|(count, noun)| counted(count, noun)).collect();
        let verdict = if counts.is_empty() { "no problems".into() } else { counts.join(", ") };
        output::line(format!("{shown}: {}, {verdict}", counted(file.selected.len(), "level")));
    }
    Ok(exit)
}
