//! Writes what `test --update` has measured into a file, and leaves all its other bytes as they are.

use super::target::Target;
use super::{Error, load};
use puzl::Puzzle;
use std::path::Path;

/// A file that is being updated, perhaps several times.
pub struct Update<'a> {
    file: &'a Path,
    puzzle: &'a Puzzle,
    /// The text as it was last read or written, and the claims of each level that have gone into it.
    written: String,
    measured: Vec<(usize, Vec<String>)>,
}

impl<'a> Update<'a> {
    pub fn new(file: &'a Path, puzzle: &'a Puzzle) -> Self {
        Update { file, puzzle, written: puzzle.text().unwrap_or_default().into(), measured: Vec::new() }
    }

    /// Writes the claims of some more levels, in the file's own encoding and line ends.
    pub fn write(&mut self, news: Vec<(usize, Vec<String>)>) -> Result<(), Error> {
        if news.is_empty() {
            return Ok(());
        }
        let measured = [&self.measured[..], &news].concat();
        let (new, (_, bytes)) = (self.puzzle.with_expects(&measured), load::read_bytes(self.file)?);
        let encoding = puzl::unstable::encoding_of(&bytes);
        let forms = ["", "\u{feff}"].into_iter().flat_map(|mark| {
            ["\n", "\r\n", "\r"].map(|end| {
                move |text: &str| encoding.encode(&(mark.to_owned() + &text.replace('\n', end))).0.into_owned()
            })
        });
        let encode = forms.into_iter().find(|encode| encode(&self.written) == bytes).ok_or_else(|| {
            Error::new(format!("{} is left as it is", self.file.display())).with_help(
                "it has changed since it was read, or it is UTF-16, or it has more than one kind of line end",
            )
        })?;
        if new != self.written {
            Target::new(self.file)?.write_bytes(&encode(&new))?;
        }
        (self.written, self.measured) = (new, measured);
        Ok(())
    }
}
