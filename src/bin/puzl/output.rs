//! Results go to standard output, and diagnostics to standard error.

use super::{Error, Exit, interrupt, report, watchdog};
use puzl::Diagnostic;
use puzl::unstable::{Colors, printable, printable_source};
pub use puzl::unstable::{counted, files::cause, grouped, indented};
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use unicode_width::UnicodeWidthStr;

/// Lists are wrapped to this many columns, or to a narrower terminal.
const WIDTH: usize = 100;

static OUTLIVES_READER: AtomicBool = AtomicBool::new(false);
/// How the command must end, once standard output has failed.
static FAILED: OnceLock<Exit> = OnceLock::new();

/// Standard output, which never reports an error. If it fails, the process ends: quietly, if the reader has gone.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        watchdog::disarm();
        let mut stdout = io::stdout().lock();
        if let Some(Err(error)) = failed().is_none().then(|| stdout.write_all(bytes).and_then(|()| stdout.flush())) {
            FAILED.get_or_init(|| match error.kind() {
                // The terminal has closed, or Ctrl-C has ended the reader too.
                _ if interrupt::pressed() => Exit::Interrupted,
                io::ErrorKind::BrokenPipe => Exit::Done,
                _ => report(Error::new(format!("cannot write the output: {error}"))),
            });
        }
        if let Some(exit) = failed().filter(|_| !OUTLIVES_READER.load(Relaxed)) {
            std::process::exit(exit as i32);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// For a command that has files to write: a failure of standard output no longer ends the process.
pub fn outlive_reader() {
    OUTLIVES_READER.store(true, Relaxed);
}

/// Undoes [`outlive_reader`] once the files are written.
pub fn follow_reader() {
    OUTLIVES_READER.store(false, Relaxed);
}

/// The exit code that a failure of standard output calls for, if there has been one.
pub fn failed() -> Option<Exit> {
    FAILED.get().copied()
}

/// Writes a result of any length to standard output, as it is made.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = BufWriter::with_capacity(1 << 16, Stdout);
    write(&mut out).and_then(|()| out.flush()).expect("`Stdout` reports no error, and every result serializes");
}

/// Writes text to standard output as it is. Pass a user's text through [`printable`] first.
pub fn text(text: &str) {
    stream(|out| out.write_all(text.as_bytes()));
}

/// Writes a line to standard output. It may hold a user's text.
pub fn line(line: impl Display) {
    text(&format!("{}\n", printable(&line.to_string())));
}

/// Writes a whole file's text to standard output: unchanged, unless that is a terminal.
pub fn file_text(contents: &str) {
    if io::stdout().is_terminal() { text(&printable_source(contents)) } else { text(contents) }
}

/// Writes a line to standard error. It may hold a user's text.
pub fn note(line: impl Display) {
    to_stderr(&format!("{}\n", printable(&line.to_string())));
}

/// Draws errors and warnings on standard error.
pub fn diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    diagnostics.into_iter().for_each(|diagnostic| to_stderr(&diagnostic.render(wants_color(&io::stderr()))));
}

fn to_stderr(text: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// The colours that standard output may have.
pub fn colors() -> Colors {
    match std::env::var("COLORTERM").as_deref() {
        _ if !wants_color(&io::stdout()) => Colors::None,
        Ok("truecolor" | "24bit") => Colors::True,
        _ => Colors::Indexed,
    }
}

fn wants_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Items with spaces between them, after a lead, in lines that all start under the first item.
pub fn wrapped(lead: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let (mut text, indent, mut column) = (lead.to_owned(), lead.width(), lead.width());
    let terminal = io::stdout().is_terminal().then(ratatui::crossterm::terminal::size).and_then(Result::ok);
    let width = terminal.filter(|(columns, _)| *columns > 0).map_or(WIDTH, |(columns, _)| WIDTH.min(columns.into()));
    for item in items {
        let item = printable(item.as_ref());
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
}
