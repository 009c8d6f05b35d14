//! `puzl solve`: an optimal solution for each level, or its best chance or score.

use super::flags::Aim;
use super::large::{Large, Site};
use super::output::{self, counted, duration, grouped};
use super::progress::ProgressLine;
use super::row;
use super::states::States;
use super::table::{FEW_LEVELS, Table};
use super::target::Target;
use super::watch::Watch;
use super::{Error, Exit, File, Shared, status};
use puzl::unstable::printable;
use puzl::{Finding, Report};
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// The most steps of the reference interpreter to spend on where an unsolvable level's pieces can go.
const REACH_WORK: u64 = 3_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, `-`, or a bundled example
    file: PathBuf,
    /// Show the board after each move
    #[arg(long)]
    show: bool,
    /// Write the first level's solution as an animated SVG
    #[arg(long, value_name = "FILE.svg", conflicts_with = "states")]
    animate: Option<PathBuf>,
    /// Take the first solution that can be found, which need not be the best
    #[arg(long, conflicts_with_all = ["all", "weight", "algo"])]
    any: bool,
    /// List every optimal solution
    #[arg(long, conflicts_with_all = ["show", "animate", "weight"])]
    all: bool,
    /// With --all, list at most N
    #[arg(long, value_name = "N", default_value_t = 100, requires = "all", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    states: States,
    #[command(flatten)]
    large: Large,
}

/// A report with its boards, which may be millions, and so are made as they are written.
#[derive(Serialize)]
struct Shown<'a, F> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    film: Option<F>,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    if args
        .animate
        .as_ref()
        .is_some_and(|path| path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("svg")))
    {
        return Err(Error::new("--animate writes SVG, so the file's name must end in .svg"));
    }
    let is_blind = args.shared.is_blind();
    if args.large.is_used() && (!is_blind || args.any || args.all || args.watch.is_on() || args.states.is_on()) {
        let error = Error::new("a search on disk or on a cluster is one breadth-first search");
        return Err(error.with_help("leave out --algo, --weight, --any, --all, --states and --watch"));
    }
    args.watch.run(std::slice::from_ref(&args.file), || {
        args.states.each(&args.file, &args.shared, |file| solve_file(args, file))
    })
}

fn solve_file(args: &Args, file: &File) -> Result<Exit, Error> {
    let site = args.large.start(&args.file)?;
    let animation = args.animate.as_deref().map(Target::output).transpose()?;
    if animation.is_some() {
        output::outlive_reader();
    }
    let has_table = !(args.shared.json || args.show || args.all) && file.selected.len() > FEW_LEVELS;
    let table = has_table.then(|| Table::new(file, &[("result", 16), ("expanded", 13), ("time", 8)], "solution"));
    let (mut solved, began) = (0, Instant::now());
    let exit = file.each_level(|index| {
        let animation = animation.as_ref().filter(|_| index == file.selected[0]);
        let exit = solve_level(args, file, index, &site, table.as_ref(), animation).unwrap_or_else(|error| {
            let (name, is_limit) = (file.puzzle.level_name(index), Exit::from(&error) >= Exit::Limit);
            if args.shared.json {
                let bound = if is_limit { json!({ "lower_bound": 0 }) } else { json!({}) };
                row::print(&status::unanswered(&error), bound);
            } else if let Some(table) = &table {
                table.row(name, &[if is_limit { "limit" } else { "error" }.into()], error.message());
            }
            file.report(index, error)
        });
        solved += usize::from(exit == Exit::Done);
        output::follow_reader();
        exit
    });
    if has_table {
        let (levels, time) = (counted(file.selected.len(), "level"), duration(began.elapsed().as_secs_f64()));
        output::text(&format!("\nSolved {} of {levels} in {time}\n", grouped(solved)));
    }
    Ok(exit)
}

fn solve_level(
    args: &Args,
    file: &File,
    index: usize,
    site: &Site,
    table: Option<&Table>,
    animation: Option<&Target>,
) -> Result<Exit, Error> {
    let (settings, name) = (args.shared.settings(), file.puzzle.level_name(index));
    let tip = Arc::new(OnceLock::new());
    let (progress, began) = (ProgressLine::search_with_tip(name, &settings.budget, tip.clone()), Instant::now());
    let (place, all, any) = (site.placer(), args.all.then_some(args.limit as usize), args.any);
    let is_for_score = args.shared.aim == Some(Aim::Score);
    let report = file.ask(index, settings, move |level| match all {
        Some(most) => level.report_all(most),
        None if any => level.with_any_solution().report(),
        None => {
            if !level.has_chance() && !is_for_score {
                tip.get_or_init(|| "--any finds some solution sooner");
            }
            place(level).report()
        }
    })?;
    let seconds = began.elapsed().as_secs_f64();
    drop(progress);
    file.warn(&report.warnings);

    // A solution that was found at the deadline still gets a moment to be drawn.
    let mut drawing = report.level.budget().clone();
    drawing.deadline = drawing.deadline.map(|deadline| deadline.max(Instant::now() + Duration::from_millis(250)));
    let (film, (result, caveat)) =
        (report.film(&drawing), headline(&report, &args.shared, args.large.is_used(), !args.any));
    let exit =
        if let Finding::Stopped { limit, .. } = report.finding { Exit::from(limit) } else { report.status.into() };
    if args.shared.json {
        row::print(&Shown { report: &report, film: args.show.then_some(&film) }, json!({ "seconds": seconds }));
    } else if let Some(table) = table {
        let moves = report.moves.as_ref().map(|line| report.level.words(line).collect::<Vec<_>>().join(" "));
        let remark: Vec<String> =
            (caveat != "optimal").then(|| format!("({caveat})")).into_iter().chain(moves).collect();
        table.row(name, &[result, grouped(report.expanded), duration(seconds)], &remark.join(" "));
    } else {
        let gap = if index == file.selected[0] { "" } else { "\n" };
        output::text(&format!("{gap}{}\n", printable(&format!("{name}: {result} ({caveat})"))));
        for (number, line) in (1..).zip(report.solutions.as_deref().unwrap_or(report.moves.as_slice())) {
            let lead = if args.all { format!("{number:3}. ") } else { "  ".into() };
            if args.show {
                output::stream(|out| film.write(out, output::colors()));
            } else if !line.is_empty() {
                output::text(&output::wrapped(&lead, report.level.words(line)));
            }
        }
        let (method, expanded) = (&report.method, counted(report.expanded, "state"));
        output::line(format!("  {method}; {expanded} expanded in {}", duration(seconds)));
        if let Some(reach) = (exit == Exit::No).then(|| report.level.reach(REACH_WORK)).flatten() {
            output::text(&output::indented(&reach.to_string(), 2));
        }
    }
    // The answer has been printed, so what fails from here on gets no second line of it.
    let animate = |target: &Target| film.animation().and_then(|write| target.write(&drawing, write));
    let unwritten = animation.map(animate).and_then(Result::err).map(|it| it.with_help("no animation was written"));
    Ok(film.finish().err().into_iter().chain(unwritten).map(|error| file.report(index, error)).fold(exit, Exit::max))
}

/// The result, such as `moves = 81`, and what to know about it, such as that it is optimal.
pub fn headline(report: &Report, shared: &Shared, is_on_disk: bool, may_take_any: bool) -> (String, String) {
    let best = if report.level.has_chance() { "with the best play" } else { "optimal" }.to_owned();
    match &report.finding {
        Finding::Cost { metric, cost, lower_bound, rests_on_estimate, optimal_solutions, .. } => {
            let listed = report.solutions.as_ref().map_or(0, Vec::len).to_string();
            let caveat = match (optimal_solutions, lower_bound) {
                (Some(count), _) if *count == listed => counted(count, "optimal solution"),
                (Some(count), _) => {
                    format!(
                        "{}; these are the first {listed}, and --limit gives more",
                        counted(count, "optimal solution")
                    )
                }
                (_, Some(least)) => format!("not proved optimal; the least is at least {least}"),
                (None, None) => best,
            };
            let blame = if *rests_on_estimate { ", and only the `estimate` says more" } else { "" };
            (format!("{metric} = {cost}"), caveat + blame)
        }
        Finding::Chance { chance, .. } => (format!("chance = {}", chance.to_text(9)), best),
        Finding::Score { score, .. } => (format!("score = {}", score.to_text(6)), best),
        Finding::Unsolvable { proof, .. } => ("unsolvable".into(), proof.clone()),
        Finding::Stopped { metric, limit, lower_bound, .. } => {
            (format!("{metric} >= {lower_bound}"), status::advice(*limit, shared, is_on_disk, may_take_any))
        }
        _ => unreachable!("the command and the library are of one release"),
    }
}
