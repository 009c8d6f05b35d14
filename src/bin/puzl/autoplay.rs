//! `puzl autoplay`: many games of chance, and their scores.

use super::flags::parse_duration;
use super::output::{self, counted, grouped};
use super::player::PlayerArgs;
use super::progress::ProgressLine;
use super::row;
use super::{Error, Exit, File, Shared};
use puzl::Position;
use puzl::search::Budget;
use puzl::unstable::{Frame, Tally, TrainingConfig, printable};
use serde_json::json;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A game that goes on longer than this is cut short, unless `--max-moves` says otherwise.
pub const MOST_MOVES: u64 = 100_000;

/// The most rows for the largest numbers that games reached.
const MOST_ROWS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The game
    file: PathBuf,
    /// Play N games [default: 10, or 1 with --watch]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1 << 48))]
    games: Option<u64>,
    /// Draw chance from this seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    player: PlayerArgs,
    /// Cut a game short after N moves
    #[arg(long, value_name = "N", default_value_t = MOST_MOVES, value_parser = clap::value_parser!(u64).range(1..))]
    max_moves: u64,
    /// Show the board after each move
    #[arg(long, conflicts_with = "json")]
    watch: bool,
    /// With --watch, wait this long between moves [default: 50ms on a terminal]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, requires = "watch")]
    delay: Option<Duration>,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let file = File::load(&args.file, &args.shared)?;
    let (began, level) = (Instant::now(), file.first_level()?);
    let (player, budget) = (args.player.load(&level)?, level.budget());
    let games = args.games.unwrap_or(if args.watch { 1 } else { 10 });
    let series = TrainingConfig { games, seed: args.seed, most_moves: args.max_moves };
    let scores = if args.watch {
        level.autoplay(
            &player,
            series,
            Some(&mut |frame, made, position| show(frame, made, &position, args.delay, budget)),
        )
    } else {
        let progress = budget.progress.clone();
        // While an exact player solves the game, the counters are those of a search.
        let _line = ProgressLine::new(move || match progress.lower_bound() {
            0 => format!("{} of {} played", grouped(progress.states()), counted(games, "game")),
            _ => format!("solving: {}", counted(progress.states(), "state")),
        });
        level.autoplay(&player, series, None)
    }?;
    let seconds = began.elapsed().as_secs_f64();
    if scores.games > 0 && args.shared.json {
        row::print(&scores, json!({ "moves_per_second": scores.moves as f64 / seconds, "seconds": seconds }));
    } else if scores.games > 0 {
        report(level.name(), &scores.tally, seconds, args);
    }
    scores.tally.halt.map_or(Ok(Exit::Done), |limit| Err(limit.into()))
}

fn report(name: &str, tally: &Tally, seconds: f64, args: &Args) {
    let (mean, speed) = (tally.mean_score(), tally.moves as f64 / seconds);
    let margin = tally.margin().map_or(String::new(), |margin| format!(" ± {} (95%)", points(margin)));
    output::line(format!("{name}: {}", counted(tally.games, "game")));
    output::line(format!("mean score  {}{margin}, best {}", points(mean), grouped(tally.best)));
    output::line(format!("goal rate   {:.1}% ({})", 100.0 * tally.goal_rate(), counted(tally.wins, "game")));
    // Of many numbers, the largest say the most.
    let reached: Vec<_> = tally.reached().collect();
    for (row, (value, games)) in reached[reached.len().saturating_sub(MOST_ROWS)..].iter().enumerate() {
        let (heading, share) = (if row == 0 { "reached" } else { "" }, 100.0 * *games as f64 / tally.games as f64);
        output::line(format!("{heading:<12}{value:<7} {share:>5.1}%"));
    }
    output::line(format!(
        "speed       {} in {}, {} a second",
        counted(tally.moves, "move"),
        output::duration(seconds),
        grouped(speed as u64)
    ));
    if tally.cut > 0 {
        output::line(format!("cut short   {} at --max-moves {}", counted(tally.cut, "game"), args.max_moves));
    }
}

/// A mean score, to about four digits or to the unit.
pub fn points(score: f64) -> String {
    match score {
        ..10.0 => format!("{score:.3}"),
        ..999.95 => format!("{score:.1}"),
        _ => grouped(format!("{score:.0}")),
    }
}

/// On a terminal each frame replaces the last. Elsewhere they follow one another.
fn show(frame: &Frame, made: Option<String>, position: &Position, delay: Option<Duration>, budget: &Budget) {
    let terminal = std::io::stdout().is_terminal();
    let made = made.unwrap_or("start".into());
    let goal = if frame.won { ", goal reached" } else { "" };
    let (game, moves, score) = (frame.game + 1, frame.moves, grouped(frame.score));
    let board = position.draw(output::colors());
    let text = format!(
        "game {game}, move {moves}: {}, score {score}{goal}\n{}\n\n",
        printable(&made),
        board.trim_end_matches('\n')
    );
    output::text(&if terminal { format!("\x1b[H{}\x1b[J", text.replace('\n', "\x1b[K\n")) } else { text });
    let (delay, began) = (delay.unwrap_or(Duration::from_millis(if terminal { 50 } else { 0 })), Instant::now());
    while let Some(left) = delay.checked_sub(began.elapsed()).filter(|_| budget.check().is_ok()) {
        std::thread::sleep(left.min(Duration::from_millis(50)));
    }
}
