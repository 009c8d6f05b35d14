//! `puzl compile`: what the compiler made of a level, and which passes applied.

use super::watch::Watch;
use super::{Exit, Puzzle, Shared, Status, output};
use crate::passes::Verdict;
use crate::solve;
use crate::source::printable;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, `-`, or a bundled example
    file: PathBuf,
    /// What to print [default: the layout and the passes]
    #[arg(long, value_delimiter = ',')]
    emit: Vec<Part>,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// Where each part of a state lies in its words
    Layout,
    /// The code that makes a state's successors
    Ir,
    /// What each optional pass did, or why it did not apply
    Passes,
}

pub fn run(args: &Args) -> Status {
    args.watch.run(std::slice::from_ref(&args.file), || compile(args))
}

fn compile(args: &Args) -> Status {
    let puzzle = Puzzle::load(&args.file, &args.shared)?;
    let settings = args.shared.settings();
    let level = puzzle.first_level()?;
    puzzle.starts(&level.model, &settings.budget)?;
    let made = solve::describe(&level.model, &args.shared.options(level.metric, settings));
    let made = made.map_err(|error| puzzle.solve_failure(&error))?;
    let parts = if args.emit.is_empty() { &[Part::Layout, Part::Passes][..] } else { &args.emit };
    let outcome = |verdict: &Verdict| {
        (verdict.pass.name(), verdict.result.is_ok(), verdict.result.clone().unwrap_or_else(|why| why))
    };
    if args.shared.json {
        let passes = made
            .verdicts
            .iter()
            .map(outcome)
            .map(|(pass, applied, detail)| json!({ "pass": pass, "applied": applied, "detail": detail }));
        let mut object =
            json!({ "level": level.model.name, "layout": made.layout, "passes": passes.collect::<Vec<_>>() });
        if parts.contains(&Part::Ir) {
            object["ir"] = made.ir.into();
        }
        output::json(&object);
        return Ok(Exit::Done);
    }
    let line = |(pass, applied, detail)| format!("{pass:12} {:4} {detail}\n", if applied { "yes" } else { "no" });
    let passes: String = made.verdicts.iter().map(outcome).map(line).collect();
    let text = |part: &Part| {
        let text = match part {
            Part::Layout => &made.layout,
            Part::Ir => &made.ir,
            Part::Passes => &passes,
        };
        text.lines().map(|line| format!("{}\n", printable(line))).collect::<String>()
    };
    output::text(&parts.iter().map(text).collect::<Vec<_>>().join("\n"));
    Ok(Exit::Done)
}
