//! Bytes to text.

use crate::source::Problem;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// The longest input of any format.
pub const MAX_BYTES: usize = 4 << 20;

/// The text of a file, with `\n` for every line end and no byte-order mark.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    if bytes.get(2..).is_some_and(|rest| rest.starts_with(b"ACROSS&DOWN")) {
        let problem = Problem::error(format!("{name} is a crossword, which puzl cannot read"));
        return Err(
            problem.with_help("Across Lite crosswords share the extension .puz; open it in a crossword program")
        );
    }
    if bytes.len() > MAX_BYTES {
        return Err(Problem::error(format!("{name} is longer than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    decode_any_length(name, bytes)
}

/// `decode` for a text that is no puzzle, and has a limit of its own.
pub fn decode_any_length(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    let (text, ..) = encoding_of(bytes).decode(bytes);
    // DOS editors end a file with Ctrl-Z.
    let text = text.trim_end_matches('\x1a');
    if text.contains('\0') {
        return Err(Problem::error(format!("{name} is a binary file, not text"))
            .with_help("if it is UTF-16 with no byte-order mark, save it as UTF-8"));
    }
    // A mark inside the text is where two files were joined, and `\r\r\n` is a line end that was converted twice.
    let line_ends = ["\r\r\n", "\r\n", "\r"].into_iter();
    Ok(line_ends.fold(text.replace('\u{feff}', ""), |text, end| text.replace(end, "\n")))
}

/// The encoding that some bytes are likeliest to be in. A byte-order mark overrides it when they are decoded.
pub fn encoding_of(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}
