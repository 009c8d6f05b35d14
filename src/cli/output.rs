//! Results go to standard output, diagnostics to standard error, and files are written whole or not at all.

use super::{Exit, Failure, watchdog};
pub use crate::library::files::cause;
use crate::source::{self, Problem, Sources, Span};
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use unicode_width::UnicodeWidthStr;

/// Lists are wrapped to this many columns, or to a narrower terminal.
const WIDTH: usize = 100;

/// Writes text to standard output as it is. If the reader has gone, the process ends quietly.
pub fn text(text: &str) {
    watchdog::disarm();
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(Exit::Done as i32),
        Err(error) => std::process::exit(Failure::new(format!("cannot write the output: {error}")).report() as i32),
    }
}

/// Writes a line to standard output. Pass a user's text through [`source::printable`] first.
pub fn line(line: impl Display) {
    text(&format!("{line}\n"));
}

/// Writes one line of JSON to standard output.
pub fn json(value: &serde_json::Value) {
    line(value);
}

/// Writes a line to standard error.
pub fn note(line: impl Display) {
    to_stderr(&format!("{line}\n"));
}

/// Draws errors and warnings on standard error.
pub fn problems(sources: &Sources, problems: &[Problem]) {
    for problem in problems {
        to_stderr(&source::render(sources, problem, wants_color(&io::stderr())));
    }
}

fn to_stderr(text: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether standard output may be coloured.
pub fn color() -> bool {
    wants_color(&io::stdout())
}

fn wants_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Replaces a file in one step, keeping its permissions and any link to it.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    watchdog::disarm();
    replace(path, contents).map_err(|error| Failure::new(format!("cannot write {}: {}", path.display(), cause(&error))))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let old = std::fs::metadata(path).ok();
    // A device or a pipe cannot be replaced, only written to.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return std::fs::write(path, contents);
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".puzl-").make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// The file, line and column where a span starts, from 1.
pub fn locate(sources: &Sources, span: Span) -> Option<(&str, usize, usize)> {
    let source = sources.files.get(span.file.0 as usize)?;
    let before = source.text.get(..span.start as usize)?;
    let line = before.rsplit('\n').next().unwrap_or_default();
    Some((&source.name, source::count_lines(before) + 1, line.chars().count() + 1))
}

/// Lines of text, moved to the right.
pub fn indented(text: &str, by: usize) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("{:by$}{line}\n", "") }).collect()
}

/// Items with spaces between them, after a lead, in lines that all start under the first item.
pub fn wrapped(lead: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let (mut text, indent, mut column) = (lead.to_owned(), lead.width(), lead.width());
    let terminal = io::stdout().is_terminal().then(ratatui::crossterm::terminal::size).and_then(Result::ok);
    let width = terminal.filter(|(columns, _)| *columns > 0).map_or(WIDTH, |(columns, _)| WIDTH.min(columns.into()));
    for item in items {
        let item = source::printable(item.as_ref());
        if column > indent && column + 1 + item.width() > width {
            text += &format!("\n{:indent$}", "");
            column = indent;
        } else if column > indent {
            text.push(' ');
            column += 1;
        }
        text += &item;
        column += item.width();
    }
    text + "\n"
}

/// A count with its thousands set off: `25,955`.
pub fn grouped(count: impl Display) -> String {
    let digits = count.to_string();
    let comma = |i: usize| (i > 0 && (digits.len() - i).is_multiple_of(3)).then_some(',');
    digits.chars().enumerate().flat_map(|(i, digit)| comma(i).into_iter().chain([digit])).collect()
}

/// A count and its noun: `1 state`, `25,955 states`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = grouped(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A time to two or three digits: `0.8 ms`, `41 ms`, `12.3 s`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.00995 => format!("{:.1} ms", seconds * 1e3),
        ..0.9995 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.1} s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!([grouped(0), grouped(999), grouped(1000), grouped(25_955_000)], ["0", "999", "1,000", "25,955,000"]);
        assert_eq!([counted(1, "state"), counted(1001, "state")], ["1 state", "1,001 states"]);
        assert_eq!([duration(0.00081), duration(0.0412), duration(0.9999)], ["0.8 ms", "41 ms", "1.0 s"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_replaced_file_keeps_its_link_and_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        std::fs::write(&file, "old").unwrap();
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write_file(&link, b"new").unwrap();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "new");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert!(link.is_symlink());
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
