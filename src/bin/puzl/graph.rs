//! `puzl graph`

use super::progress::ProgressLine;
use super::row;
use super::table::Table;
use super::target::Target;
use super::{Error, Exit, File, Shared, output};
use clap::ValueEnum;
use puzl::Algorithm;
use puzl::unstable::{Export, GraphFormat, Layout};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, `-`, or the name of a bundled example
    file: PathBuf,
    /// The file to write: .dot, .graphml, .json, .svg or .html
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write this format whatever the file is called; with `-o -`, to standard output
    #[arg(long, value_name = "FORMAT")]
    to: Option<GraphFormat>,
    /// Keep at most N states, the nearest [default: 200000 for .svg, 600000 for .html, else 1000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_states: Option<u32>,
    /// Keep only the states within this cost of the start
    #[arg(long, value_name = "COST")]
    depth: Option<u64>,
    /// Keep only what lies on optimal paths
    #[arg(long)]
    optimal: bool,
    /// Make one counted node of each region whose states can all reach each other
    #[arg(long)]
    fold: bool,
    /// Lay a .svg or .html out in layers, by distance from the start
    #[arg(long)]
    layers: bool,
    /// Lay it out in layers from the top down, by the number of moves from the start
    #[arg(long, conflicts_with = "layers")]
    top_down: bool,
    /// Write what a search saw: --algo bfs, dijkstra, astar, greedy or dfs, or several for a .svg or .html
    #[arg(long, conflicts_with_all = ["depth", "optimal", "fold", "weight"])]
    explored: bool,
    /// Show the value of this expression in each node, in place of the board
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    label: Option<String>,
    /// Mark no solution and no best move
    #[arg(long, alias = "no-solution", conflicts_with = "optimal")]
    hide_solution: bool,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let mut flags = args.shared.clone();
    let algos = std::mem::take(&mut flags.algo);
    let (format, mut file) = (args.format()?, File::load(&args.file, &flags)?);
    file.puzzle = args.label.iter().fold(file.puzzle.clone(), |puzzle, label| puzzle.label(label));
    let (target, began, level) = (Target::output(&args.output)?, Instant::now(), file.first_level()?);
    if !args.explored && algos.iter().any(|algo| *algo != Algorithm::Auto) {
        output::note("This is the whole graph. To see what --algo makes of it, add --explored.");
    }
    let export = Export {
        format,
        max_states: args.max_states.map(|most| most as usize),
        depth: args.depth,
        optimal: args.optimal,
        fold: args.fold,
        layout: match (args.layers, args.top_down) {
            (true, _) => Layout::Layers,
            (_, true) => Layout::TopDown,
            _ => Layout::Shape,
        },
        hides_solution: args.hide_solution,
        searches: match algos[..] {
            _ if !args.explored => Vec::new(),
            [] | [Algorithm::Auto] => vec![Algorithm::Bfs],
            _ => algos,
        },
    };
    let progress = ProgressLine::search(level.name(), level.budget());
    let graph = level.export(export)?;
    drop(progress);
    file.warn(&graph.warnings);

    let progress = (!target.is_stdout()).then(|| ProgressLine::new(|| "laying out and writing".to_owned()));
    let written = graph.write(|fill| target.write(level.budget(), fill))?;
    drop(progress);
    let name = args.output.to_string_lossy();
    if !target.is_stdout() && args.shared.json {
        row::print(&written, json!({ "file": name, "seconds": began.elapsed().as_secs_f64() }));
    } else if !target.is_stdout() {
        let note = if written.note.is_empty() { String::new() } else { format!(" ({})", written.note) };
        let (nodes, edges) = (output::counted(written.nodes, "node"), output::counted(written.edges, "edge"));
        output::line(format!("wrote {name}: {nodes}, {edges}{note}"));
        if args.explored {
            let table = Table::headed("search", 8, &[("cost", 8), ("expanded", 10), ("largest frontier", 0)], "");
            for search in &written.searches {
                let cost = search.cost.map_or("-".into(), output::grouped);
                let figures = [cost, output::grouped(search.expanded), output::grouped(search.largest_frontier)];
                table.row(search.algo, &figures, search.verdict);
            }
        }
    }
    Ok(Exit::Done)
}

impl Args {
    fn format(&self) -> Result<GraphFormat, Error> {
        let by_name = || GraphFormat::from_str(self.output.extension()?.to_str()?, true).ok();
        let format = self.to.or_else(by_name).ok_or_else(|| {
            Error::new(format!("cannot tell a format from the name {}", self.output.display()))
                .with_help("end it in .dot, .graphml, .json, .svg or .html, or give --to")
        })?;
        if self.shared.json && self.output == Path::new("-") && format != GraphFormat::Json {
            return Err(Error::new("--json keeps standard output for JSON").with_help("give -o a file"));
        }
        if format == GraphFormat::Html && self.fold {
            let error = Error::new("a page cannot be folded, as each of its nodes is a position to play from");
            return Err(error.with_help("--fold goes with .svg, .dot, .graphml and .json"));
        }
        let most = if matches!(format, GraphFormat::Svg | GraphFormat::Html) { 5 } else { 1 };
        if self.explored && self.shared.algo.len() > most {
            let error = Error::new("there are too many searches for this format");
            return Err(error.with_help("a .svg or .html shows up to five side by side, and any other file holds one"));
        }
        Ok(format)
    }
}
