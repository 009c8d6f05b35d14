//! `puzl train`

use super::autoplay::{MOST_MOVES, points};
use super::flags::parse_duration;
use super::output::{self, counted, grouped};
use super::player::read_network;
use super::progress::ProgressLine;
use super::target::{Target, is_same_file};
use super::{Error, Exit, File, Shared};
use puzl::search::Limit;
use puzl::unstable::{Played, Tally, TrainingConfig};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How many rows the learning curve has.
const ROWS: u32 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The game
    file: PathBuf,
    /// Write the player here
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace that file if it is there
    #[arg(long)]
    force: bool,
    /// Also write the player this often while it trains
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "2m")]
    save_every: Duration,
    /// Train for this long, such as 60s or 20m [default: 60s, unless --games is given]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time: Option<Duration>,
    /// Train on at most N games
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    games: Option<u64>,
    /// Go on from this player, which may be the output file
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Draw chance from this seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Cut a game short after N moves
    #[arg(long, value_name = "N", default_value_t = MOST_MOVES, value_parser = clap::value_parser!(u64).range(1..))]
    max_moves: u64,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let level = File::load(&args.file, &args.shared)?.first_level()?;
    let goes_on = args.from.as_deref().is_some_and(|from| is_same_file(from, &args.output));
    let target = Target::output(&args.output)?.unless_taken(args.force || goes_on)?;
    let is_quiet = args.shared.json || target.is_stdout();
    output::outlive_reader();
    // What has been learned by the deadline is still to be saved.
    super::watchdog::disarm();
    let network = args.from.as_ref().map_or_else(|| level.new_network(), |path| read_network(&level, path, true))?;
    level.objective(Some(network.objective))?;

    let (began, time) = (Instant::now(), args.time.or(args.games.is_none().then_some(Duration::from_secs(60))));
    let planned_end = time.and_then(|time| began.checked_add(time));
    let mut settings = level.settings().clone();
    settings.budget.deadline = settings.budget.deadline.into_iter().chain(planned_end).min();
    let level = level.with_settings(settings);
    let budget = level.budget();
    if !is_quiet {
        output::line(format!("{}: {}", level.name(), network.describe()));
        output::line(format!("{:>9} {:>12} {:>11} {:>10}", "time", "games", "mean score", "goal rate"));
    }
    let curve = Mutex::new(Curve::new(began, time, args.games, is_quiet, network.games()));
    let config = TrainingConfig { games: args.games.unwrap_or(u64::MAX), seed: args.seed, most_moves: args.max_moves };
    let saved = Mutex::new(began);
    let trained = level.train(&network, config, &|game| {
        let mut curve = curve.lock().expect("no game panics");
        curve.add(game);
        // Nobody reads on. The first row is waited for, so that there is a player to save.
        if output::failed().is_some() && !curve.rows.is_empty() {
            budget.cancel.store(true, Relaxed);
        }
        let mut saved = saved.lock().expect("no game panics");
        if target.is_file() && saved.elapsed() >= args.save_every {
            // The training goes on after a error, which may have been mended by its end.
            let _ = target.write_bytes(&network.to_bytes()).map_err(super::report);
            *saved = Instant::now();
        }
    });
    let (seconds, mut curve) = (began.elapsed().as_secs_f64(), curve.into_inner().expect("no game panics"));
    curve.end_row();
    curve.line = None;

    // What was learned is kept, whatever ended the training.
    if curve.all.games > 0 || matches!(trained, Ok(Some(Limit::Time))) {
        target.write_bytes(&network.to_bytes())?;
        if !target.is_stdout() {
            report(args, level.name(), &curve, seconds);
        }
    }
    match trained? {
        Some(Limit::Time) if budget.deadline == planned_end => Ok(Exit::Done),
        Some(Limit::Cancelled) if output::failed().is_some() => Ok(Exit::Done),
        Some(limit) => Err(Error::from(limit)),
        None => Ok(Exit::Done),
    }
}

fn report(args: &Args, level: &str, curve: &Curve, seconds: f64) {
    let Curve { all, before, rows, .. } = curve;
    if args.shared.json {
        let last = |key: &str| rows.last().map_or(Value::Null, |row| row[key].clone());
        let result = json!({
            "level": level,
            "games": all.games,
            "total_games": before + all.games,
            "moves": all.moves,
            "mean_score": last("mean_score"),
            "goal_rate": last("goal_rate"),
            "curve": rows,
            "seconds": seconds,
        });
        super::row::print(&result, json!({}));
    } else {
        let (games, moves) = (counted(all.games, "game"), counted(all.moves, "move"));
        output::line(format!(
            "wrote {} after {games} and {moves} in {}",
            args.output.display(),
            output::duration(seconds)
        ));
    }
}

/// The results of the games so far, a row for each tenth of the training.
struct Curve {
    began: Instant,
    time: Option<Duration>,
    games: Option<u64>,
    quiet: bool,
    /// How many games the player had learned from when this training began.
    before: u64,
    all: Tally,
    row: Tally,
    rows: Vec<Value>,
    /// What the progress line shows: the games so far, and the row in hand.
    shown: Arc<Mutex<(u64, Tally)>>,
    line: Option<ProgressLine>,
}

impl Curve {
    fn new(began: Instant, time: Option<Duration>, games: Option<u64>, quiet: bool, before: u64) -> Curve {
        let (all, row, rows, shown) = Default::default();
        let mut curve = Curve { began, time, games, quiet, before, all, row, rows, shown, line: None };
        curve.show_progress();
        curve
    }

    fn show_progress(&mut self) {
        let shown = self.shown.clone();
        self.line = Some(ProgressLine::new(move || {
            let (games, row) = &*shown.lock().expect("no game panics");
            format!("{}, lately a mean score of {}", counted(games, "game"), points(row.mean_score()))
        }));
    }

    fn add(&mut self, game: &Played) {
        self.all.add(game);
        self.row.add(game);
        *self.shown.lock().expect("no game panics") = (self.before + self.all.games, self.row.clone());
        let by_time = self.time.map_or(0.0, |time| self.began.elapsed().div_duration_f64(time));
        let by_games = self.games.map_or(0.0, |games| self.all.games as f64 / games as f64);
        let next = self.rows.len() as u32 + 1;
        if next < ROWS && by_time.max(by_games) >= f64::from(next) / f64::from(ROWS) {
            self.end_row();
            self.show_progress();
        }
    }

    fn end_row(&mut self) {
        let (row, seconds, games) =
            (std::mem::take(&mut self.row), self.began.elapsed().as_secs_f64(), self.before + self.all.games);
        self.line = None;
        if row.games == 0 {
            return;
        }
        let (mean, rate) = (row.mean_score(), row.goal_rate());
        self.rows.push(json!({ "seconds": seconds, "games": games, "mean_score": mean, "goal_rate": rate }));
        if !self.quiet {
            output::line(format!(
                "{:>9} {:>12} {:>11} {:>9.1}%",
                output::duration(seconds),
                grouped(games),
                points(mean),
                100.0 * rate
            ));
        }
    }
}
