//! `puzl explore`: the figures of a level's whole space.

use super::large::Large;
use super::output::{self, counted, grouped};
use super::progress::ProgressLine;
use super::status::limit_key;
use super::table::{FEW_LEVELS, Table};
use super::unsolvable::Reach;
use super::watch::Watch;
use super::{Exit, Failure, Level, Puzzle, Shared, Status, ask};
use crate::model::{Model, State};
use crate::reference::{print_piece, starts};
use crate::search::{Budget, Limit, Settings};
use crate::source::printable;
use crate::view;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Instant;

/// The chart has this many bars at most, of at most this many columns.
const BARS: u64 = 20;
const BAR_WIDTH: u64 = 50;
/// The most steps of the reference interpreter to spend on where pieces can go: a few seconds' worth.
const REACH_WORK: u64 = 30_000_000;
/// The most bottlenecks whose boards are given.
const BOTTLENECKS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, `-`, or a bundled example
    file: PathBuf,
    /// Give the states and their depths alone, as fast as can be
    #[arg(long, conflicts_with_all = ["hardest", "show"])]
    count: bool,
    /// Print the reachable position furthest from the goal, as a level to paste
    #[arg(long)]
    hardest: bool,
    /// Show the boards that every solution passes, and the hardest one
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    large: Large,
}

/// What was learned of one level, in each form that it may be printed in.
#[derive(Default)]
struct Findings {
    json: Value,
    text: String,
    figures: Vec<String>,
    remark: String,
    exit: Exit,
}

pub fn run(args: &Args) -> Status {
    if args.large.is_used() && (!args.count || args.watch.is_on()) {
        return Err(Failure::new("on disk or on a cluster, `explore` needs --count and takes no --watch"));
    }
    args.watch.run(std::slice::from_ref(&args.file), || explore(args))
}

fn explore(args: &Args) -> Status {
    const FIGURES: [(&str, usize); 7] = [
        ("states", 11),
        ("depth", 0),
        ("goals", 7),
        ("dead ends", 0),
        ("optimum", 0),
        ("solutions", 0),
        ("hardest", 0),
    ];
    let puzzle = Puzzle::load(&args.file, &args.shared)?;
    let site = args.large.start(&args.file)?;
    let is_text = !args.shared.json;
    let has_table = is_text && !args.hardest && puzzle.selected.len() > 1;
    let has_reports = is_text && (args.hardest || args.show || puzzle.selected.len() <= FEW_LEVELS);
    let header =
        || if args.count { Table::new(&puzzle, &FIGURES[..2], "") } else { Table::new(&puzzle, &FIGURES, "unused") };
    let table = (has_table && !has_reports).then(header);
    let mut rows = Vec::new();
    let exit = puzzle.each_level(|index| {
        let name = puzzle.level_name(index);
        let settings = Settings { work: site.work(index), ..args.shared.settings() };
        let found = explore_level(args, &puzzle, index, settings).unwrap_or_else(|failure| {
            let (json, remark) = (failure.to_json(name), failure.message().to_owned());
            Findings { json, remark, exit: puzzle.report(failure.in_level(&puzzle, index)), ..Findings::default() }
        });
        match &table {
            _ if !is_text => output::json(&found.json),
            Some(table) => table.row(name, &found.figures, &found.remark),
            None if found.text.is_empty() => {}
            None => output::text(&format!("{}{}", if rows.is_empty() { "" } else { "\n" }, found.text)),
        }
        rows.push((name, found.figures, found.remark));
        found.exit
    });
    if has_table && has_reports {
        output::line("");
        let table = header();
        rows.iter().for_each(|(name, figures, remark)| table.row(name, figures, remark));
    }
    Ok(exit)
}

fn explore_level(args: &Args, puzzle: &Puzzle, index: usize, settings: Settings) -> Result<Findings, Failure> {
    let name = puzzle.level_name(index);
    let (budget, began) = (settings.budget.clone(), Instant::now());
    let level = puzzle.level(index)?;
    let progress = ProgressLine::search(name, &budget);
    let mut found = {
        let (depths, limit) = ask::count(puzzle, &level, &args.shared, settings)?;
        census(name, &level, &depths, limit.map(|limit| (limit, ask::advice(limit, args.large.is_used()))))
    };
    drop(progress);
    found.json["seconds"] = began.elapsed().as_secs_f64().into();
    Ok(found)
}

/// The states and their depths. With a limit, they are those that were finished.
fn census(name: &str, level: &Level, depths: &[(u64, u64)], limit: Option<(Limit, String)>) -> Findings {
    let states: u64 = depths.iter().map(|&(_, count)| count).sum();
    let deepest = depths.last().map_or(0, |&(depth, _)| depth);
    let mut json = json!({ "level": name, "status": "done", "metric": level.metric_name(), "states": states });
    // With large costs, a list by depth would be nearly all zeros.
    if deepest < (1 << 20) + 2 * depths.len() as u64 {
        let mut dense = vec![0; if depths.is_empty() { 0 } else { deepest as usize + 1 }];
        depths.iter().for_each(|&(depth, count)| dense[depth as usize] = count);
        json["depths"] = dense.into();
    } else {
        json["depth_counts"] = json!(depths);
    }
    let mut remark = String::new();
    let mut text =
        format!("{}: {}, to depth {deepest} in {}", printable(name), counted(states, "state"), level.metric_name());
    if let Some((limit, advice)) = &limit {
        (json["status"], json["limit"]) = ("limit".into(), limit_key(*limit).into());
        remark = format!("and more: {advice}");
        text += &format!(", {remark}");
    }
    let figures = vec![grouped(states), deepest.to_string()];
    Findings {
        json,
        text: format!("{text}\n\n{}", chart(depths)),
        figures,
        remark,
        exit: limit.map_or(Exit::Done, |(limit, _)| limit.into()),
    }
}

/// A bar for each depth, or for each run of depths where there are many.
fn chart(depths: &[(u64, u64)]) -> String {
    let Some(&(deepest, _)) = depths.last() else { return String::new() };
    let step = deepest / BARS + 1;
    let mut counts = vec![0; (deepest / step) as usize + 1];
    depths.iter().for_each(|&(depth, count)| counts[(depth / step) as usize] += count);
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    let range = |first: u64| match first.saturating_add(step - 1).min(deepest) {
        last if last == first => first.to_string(),
        last => format!("{first}-{last}"),
    };
    let ranges: Vec<String> = (0..counts.len() as u64).map(|bar| range(bar * step)).collect();
    let (left, middle) = (ranges.iter().map(String::len).max().unwrap_or(0).max(5), grouped(most).len().max(6));
    let mut text = format!("  {:>left$}  {:>middle$}\n", "depth", "states");
    for (range, count) in ranges.iter().zip(counts) {
        let eighths = (u128::from(count) * u128::from(8 * BAR_WIDTH)).div_ceil(most.into()) as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        text += format!("  {range:>left$}  {:>middle$}  {bar}", grouped(count)).trim_end();
        text.push('\n');
    }
    text
}
