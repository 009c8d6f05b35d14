//! `puzl compile`: what the compiler made of a level, and which passes applied.

use super::watch::Watch;
use super::{Error, Exit, File, Shared, output, row};
use puzl::unstable::printable;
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

pub fn run(args: &Args) -> Result<Exit, Error> {
    args.watch.run(std::slice::from_ref(&args.file), || compile(args))
}

fn compile(args: &Args) -> Result<Exit, Error> {
    let level = File::load(&args.file, &args.shared)?.first_level()?;
    let made = level.describe()?;
    let parts = if args.emit.is_empty() { &[Part::Layout, Part::Passes][..] } else { &args.emit };
    let outcomes = made.verdicts.iter().map(|it| match &it.result {
        Ok(done) => (it.pass.name(), true, done, None),
        Err(why) => (it.pass.name(), false, &why.text, why.at.and_then(|span| level.site(span))),
    });
    if args.shared.json {
        let passes = outcomes
            .map(|(pass, applied, detail, at)| json!({ "pass": pass, "applied": applied, "detail": detail, "at": at }));
        let mut object = json!({ "level": level, "layout": made.layout, "passes": passes.collect::<Vec<_>>() });
        if parts.contains(&Part::Ir) {
            object["ir"] = made.ir.into();
        }
        row::print(&object, json!({}));
        return Ok(Exit::Done);
    }
    let passes: String = outcomes
        .map(|(pass, applied, detail, at)| {
            let at = at.map_or(String::new(), |site| format!(" ({site})"));
            format!("{pass:12} {:4} {detail}{at}\n", if applied { "yes" } else { "no" })
        })
        .collect();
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
