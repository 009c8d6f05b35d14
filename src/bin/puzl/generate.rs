//! `puzl generate`: new levels from the pieces of one.

use super::flags::parse_duration;
use super::progress::ProgressLine;
use super::row;
use super::{Error, Exit, File, Shared, interrupt, output, watchdog};
use puzl::unstable::{Wish, printable_source};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, `-`, or a bundled example
    file: PathBuf,
    /// Search for this long [default: 10s, 30s for a pack, or no limit with --tries]
    #[arg(long, value_parser = parse_duration)]
    time: Option<Duration>,
    /// Explore at most N arrangements, which gives the same levels on any machine
    #[arg(long, value_name = "N")]
    tries: Option<u64>,
    /// Seed the random changes
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print the N hardest levels
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Print N levels of rising difficulty
    #[arg(long, value_name = "N", conflicts_with = "count", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pack: Option<u32>,
    /// Change this static layer too: move its marks, or invent its values
    #[arg(long, value_name = "LAYER", value_delimiter = ',')]
    vary: Vec<String>,
    /// Grow the board to this size first, such as 5x5
    #[arg(long, value_name = "WxH", value_parser = parse_board_size)]
    size: Option<(usize, usize)>,
    /// Keep only levels that start with this true
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    require: Vec<String>,
    /// Keep only levels that cannot be solved without this move
    #[arg(long, value_name = "MOVE", value_delimiter = ',')]
    needs: Vec<String>,
    /// Leave a piece where it is: its symbol, its kind, or its cell as "(x, y)"
    #[arg(long, value_name = "PIECE")]
    pin: Vec<String>,
    /// Move the inner walls too
    #[arg(long)]
    walls: bool,
    /// Keep only levels whose optimum is at least N
    #[arg(long, value_name = "N", default_value_t = 1)]
    min: u64,
    /// Keep only levels whose optimum is at most N
    #[arg(long, value_name = "N")]
    max: Option<u64>,
    /// Keep only levels with one optimal solution, but for the order of its moves
    #[arg(long)]
    unique: bool,
    /// Explore at most N states from one arrangement
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(1..))]
    max_states: u32,
    /// Print the rules above the levels, to make a whole file
    #[arg(long)]
    standalone: bool,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let usual = Duration::from_secs(if args.pack.is_some() { 30 } else { 10 });
    let timeout = args.time.or(args.shared.timeout).or(args.tries.is_none().then_some(usual));
    let (mut file, began) = (File::load(&args.file, &Shared { timeout, ..args.shared.clone() })?, Instant::now());
    file.puzzle = args.require.iter().fold(file.puzzle.clone(), |puzzle, expression| puzzle.require(expression));
    let level = file.first_level()?;
    if args.max.is_some_and(|max| max < args.min) {
        return Err(Error::new("--max is less than --min"));
    }
    let Args { walls, size, unique, seed, tries, .. } = *args;
    let (cost, count, max_states) =
        (args.min..=args.max.unwrap_or(u64::MAX), args.pack.unwrap_or(args.count) as usize, args.max_states as usize);
    let (is_pack, named) = (args.pack.is_some(), level.wish(&args.pin, &args.vary, &args.needs)?);
    let wish = Wish { walls, size, cost, unique, count, is_pack, seed, tries, max_states, ..named };

    let status = Arc::new(Mutex::new(String::new()));
    let shown = status.clone();
    let progress = ProgressLine::new(move || shown.lock().map(|status| status.clone()).unwrap_or_default());
    let made = level.generate(&wish, args.standalone, |summary, so_far| {
        if so_far.is_some() {
            watchdog::disarm();
        }
        let _ = status.lock().map(|mut status| *status = summary);
    })?;
    drop(progress);

    if args.shared.json {
        made.levels.iter().for_each(|made| row::print(made, serde_json::json!({})));
    } else if !made.levels.is_empty() {
        let texts = args.standalone.then_some(&made.rules).into_iter().chain(made.levels.iter().map(|it| &it.text));
        output::text(&texts.map(|text| printable_source(text)).collect::<Vec<_>>().join("\n"));
    }
    if !args.standalone && !made.levels.is_empty() {
        file.note_if_it_has_no_levels();
    }
    output::note(format!("{} in {}", made.summary, output::duration(began.elapsed().as_secs_f64())));
    made.notes.iter().for_each(output::note);
    Ok(if interrupt::pressed() { Exit::Interrupted } else { made.status.into() })
}

fn parse_board_size(text: &str) -> Result<(usize, usize), String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=512).contains(side));
    text.split_once(['x', 'X'])
        .and_then(|(width, height)| side(width).zip(side(height)))
        .ok_or("give a size such as 5x5".into())
}
