//! `puzl draw`: levels as they start, in the terminal, as a still picture, or as a sheet to print with its answers.

use super::progress::ProgressLine;
use super::target::Target;
use super::{Error, Exit, File, Shared, output, row, solve};
use puzl::unstable::Print;
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, `-`, or a bundled example
    file: PathBuf,
    /// Write one level as .svg, or a sheet of all of them as .html
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Solve the levels, and write their moves and routes to this .svg or .html
    #[arg(long, value_name = "OUT")]
    answers: Option<PathBuf>,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let file = File::load(&args.file, &args.shared)?;
    if args.output.is_some() && args.output == args.answers {
        return Err(Error::new("the answers need a file of their own"));
    }
    let [sheet, answers] = [&args.output, &args.answers].map(|path| path.as_deref().map(begin).transpose());
    let (mut sheet, mut answers, is_listed) = (sheet?, answers?, args.output.is_none() && args.answers.is_none());
    let mut told = None;
    let mut draw = |index: usize| {
        let [sheet, answers] =
            [&mut sheet, &mut answers].map(|it| it.as_mut().map(|it| &mut it.1).filter(|it| it.has_room()));
        if sheet.is_none() && answers.is_none() && !is_listed {
            return Ok(Exit::Done);
        }
        let level = file.level(index, args.shared.settings())?;
        sheet.map_or(Ok(()), |sheet| sheet.add_level(&level))?;
        if args.shared.json {
            let start = level.session(0)?.position().clone();
            row::print(
                &json!({ "level": level, "about": level.about(), "board": start, "state": start.state() }),
                json!({}),
            );
        } else if is_listed {
            let (board, key) = level.draw(output::colors())?;
            let about = level.about().filter(|about| told.replace(about.to_string()).as_deref() != Some(about));
            output::text(if index == file.selected[0] { "" } else { "\n" });
            output::line(level.name());
            output::text(&board);
            key.iter().for_each(output::line);
            about.into_iter().flat_map(str::lines).for_each(|it| output::text(&output::wrapped("", it.split(' '))));
        }
        let Some(answers) = answers else { return Ok(Exit::Done) };
        if level.has_chance() {
            return Err(Error::new("a game of chance has no one solution to draw").with_help("leave out --answers"));
        }
        let _progress = ProgressLine::search(level.name(), level.budget());
        let report = level.report()?;
        file.warn(&report.warnings);
        let (result, caveat) = solve::headline(&report, &args.shared, false, false);
        answers.add_answer(&report, &format!("{result} ({caveat})"))?;
        Ok(report.status.into())
    };
    let mut is_whole = true;
    let exit = file.each_level(|index| {
        draw(index).inspect_err(|_| is_whole = false).unwrap_or_else(|error| file.report(index, error))
    });
    // An old file is worth more than one that lacks levels.
    if !is_whole || exit == Exit::Interrupted {
        return Ok(exit);
    }
    for (path, (target, print)) in args.output.iter().zip(sheet).chain(args.answers.iter().zip(answers)) {
        target.write_bytes(print.finish().as_bytes())?;
        if !args.shared.json && !target.is_stdout() {
            output::line(format!("wrote {}", path.display()));
        }
    }
    Ok(exit)
}

fn begin(path: &Path) -> Result<(Target, Print), Error> {
    let is_page = match path.extension().and_then(|it| it.to_str()).map(str::to_lowercase).as_deref() {
        Some("html" | "htm") => true,
        Some("svg") => false,
        _ => {
            return Err(Error::new(format!("cannot tell a format from the name {}", path.display()))
                .with_help("end it in .svg or .html"));
        }
    };
    Ok((Target::output(path)?, Print::new(is_page)))
}
