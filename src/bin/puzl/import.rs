//! `puzl import`: a file of another format, as .puz.

use super::load::read_puzzle;
use super::target::Target;
use super::{Error, Exit, output};
use puzl::unstable::{Format, import};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The input: a path, or `-`
    file: PathBuf,
    /// Read the file as this format, whatever it looks like
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace that file if it is there
    #[arg(long, requires = "output")]
    force: bool,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let (name, bytes) = read_puzzle(&args.file)?;
    let target = args.output.as_deref().map(|path| Target::output(path)?.unless_taken(args.force)).transpose()?;
    let (text, notes, problems) = import(&name, &bytes, args.format)?;
    notes.iter().for_each(output::note);
    output::diagnostics(&problems);
    match target {
        Some(target) if !target.is_stdout() => target.write_bytes(text.as_bytes())?,
        _ => output::file_text(&text),
    }
    Ok(if problems.iter().any(puzl::Diagnostic::is_error) { Exit::BadInput } else { Exit::Done })
}
