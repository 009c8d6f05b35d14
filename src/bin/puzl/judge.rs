//! `puzl judge`: a contest's input to exactly the contest's output.

use super::flags::{parse_duration, parse_size};
use super::load::read_bytes;
use super::{Error, Exit, Shared, output, report};
use puzl::unstable::{Contest, Format};
use puzl::{Answer, Puzzle, Solution};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// The contest input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Read the file as `klotski` or `abbott`, whatever it looks like
    #[arg(long, hide_possible_values = true)]
    format: Option<Format>,
    /// Use at most N threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Hold states in at most this much memory, such as 500M or 4G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// Give each case at most this long, such as 60s
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    if args.file.as_os_str() == "-" && std::io::stdin().is_terminal() {
        output::note("reading the contest input from the terminal; end it with Ctrl-D");
    }
    let (name, bytes) = read_bytes(&args.file)?;
    let contest = Contest::read(&name, &bytes, args.format)?;
    let flags = Shared { threads: args.threads, memory: args.memory, timeout: args.timeout, ..Shared::default() };
    output::diagnostics(Error::from(contest.warnings()).diagnostics());
    let mut exit = Exit::Done;
    // A line is printed only when it is whole, so that a run that stops early leaves no answer that looks complete.
    let mut line = String::new();
    for (index, (case, puzzle)) in contest.cases().enumerate() {
        match puzzle {
            Ok(text) => {
                contest.note(index).into_iter().for_each(output::note);
                let solution = optimum(case, &text, &flags)?;
                line += &contest.answer(index, solution.as_ref().map(|it| (it.cost(), it.moves())));
                if line.ends_with('\n') {
                    output::text(&std::mem::take(&mut line));
                }
            }
            Err(refused) => exit = report(refused.into()),
        }
    }
    Ok(exit)
}

/// A best solution to a puzzle of one level, if it has any.
fn optimum(case: &str, text: &str, flags: &Shared) -> Result<Option<Solution>, Error> {
    let (settings, name) = (flags.settings(), format!("case {case}, as .puz"));
    let puzzle = Puzzle::load(&name, text.as_bytes(), Some(Format::Puz), &mut super::load::read_used)?;
    let level = puzzle.level(0)?.with_settings(settings);
    match level.solve()? {
        Answer::Solved(solution) => Ok(Some(solution)),
        Answer::Unsolvable => {
            output::diagnostics(&level.slips());
            Ok(None)
        }
        Answer::Stopped { limit, lower_bound, .. } => {
            Err(Error::from(limit).with_help(format!("case `{case}` takes at least {lower_bound} moves")))
        }
        _ => unreachable!("a contest has no estimate and no weight"),
    }
}
