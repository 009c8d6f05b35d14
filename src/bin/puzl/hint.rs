//! `puzl hint`

use super::player::PlayerArgs;
use super::progress::ProgressLine;
use super::row;
use super::states::States;
use super::{Error, Exit, File, Shared, interrupt, output};
use puzl::search::Limit;
use puzl::unstable::{Hinter, printable};
use puzl::{Hint, Status};
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use unicode_width::UnicodeWidthStr;

/// How long to search, unless `--timeout` says.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, `-`, or the name of a bundled example
    file: PathBuf,
    /// Make these moves first
    #[arg(long, value_name = "MOVES", num_args = 1..)]
    moves: Vec<String>,
    /// Take chance from this seed, at the start and after those moves
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    player: PlayerArgs,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    states: States,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    args.states.each(&args.file, &args.shared, |file| hint(args, file))
}

fn hint(args: &Args, file: &File) -> Result<Exit, Error> {
    let (began, level) = (Instant::now(), file.first_level()?);
    let mut session = level.session(args.seed)?.without_undo();
    session.split_moves(&args.moves.join(" "))?.iter().try_for_each(|text| session.play(text))?;
    let mut hinter = Hinter::new(&level, args.player.load(&level)?)?;

    let mut settings = level.settings().clone();
    settings.budget.deadline = settings.budget.deadline.or(Some(began + PATIENCE));
    let progress = ProgressLine::search(level.name(), &settings.budget);
    let hint = hinter.hint(session.position(), &settings)?;
    drop(progress);
    file.warn(&hint.warnings);
    if args.shared.json {
        row::print(&hint, json!({ "seconds": began.elapsed().as_secs_f64() }));
    } else {
        output::text(&(session.position().draw(output::colors()) + &text(&hint, hinter.searches())));
    }
    if interrupt::pressed() { Err(Limit::Cancelled.into()) } else { Ok(hint.status.into()) }
}

fn text(hint: &Hint, is_by_search: bool) -> String {
    let best = match (hint.status, &hint.best) {
        (Status::Solved, _) => return "already solved\n".into(),
        (Status::Stuck, _) => return "no move is left\n".into(),
        (Status::Unsolvable, _) => return "unsolvable from here\n".into(),
        (_, Some(best)) => format!("best: {}", printable(best)),
        (_, None) => "no solution was found within the limits; --timeout and --memory raise them".to_owned(),
    };
    let exactness = match is_by_search {
        _ if hint.exact => "exact".to_owned(),
        true if hint.from_any_solution => {
            "not proved: the best was out of reach, so this is from any solution".to_owned()
        }
        true if hint.rests_on_estimate => "not proved: some values rest on the `estimate`".to_owned(),
        true => "not all exact: the limits cut some searches short".to_owned(),
        false => format!("estimated, from {}", hint.method),
    };
    let rows: Vec<_> = hint.moves.iter().map(|it| (printable(&it.label), &it.text)).collect();
    let widest = rows.iter().map(|(name, value)| name.width() + value.len()).max().unwrap_or(0);
    let rows: String =
        rows.iter().map(|(name, value)| format!("  {name}  {value:>0$}\n", widest - name.width())).collect();
    format!("{best}\n{} ({exactness}):\n{rows}", hint.measure)
}
