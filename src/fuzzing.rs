//! What the fuzz targets in `fuzz/` run. Each function takes any bytes, and panics only at a bug.

use crate::check::{Document, Overrides};
use crate::formats::{self, Contest, Format, lurd};
use crate::source::{FileId, Problem, Sources, render};
use crate::syntax;
use clap::ValueEnum;

/// Parses and formats a text.
pub fn parser(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut sources = Sources::default();
    let file = sources.add("fuzz.puz", &*text);
    draw(&sources, &syntax::parse_expr(file, &text).err().unwrap_or_default());
    match syntax::format(file, &text) {
        Ok(once) => {
            assert_eq!(syntax::format(file, &once).as_ref(), Ok(&once), "formatting twice differs from once");
            let letters = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\u{feff}', "");
            assert_eq!(letters(&once), letters(&text), "formatting changed more than spaces");
        }
        Err(problems) => draw(&sources, &problems),
    }
}

/// Checks the first levels of a text, as the command and the language server do.
pub fn checker(bytes: &[u8]) {
    let document = Document::from_text("fuzz.puz", &String::from_utf8_lossy(bytes));
    for level in 0..document.level_names().len().min(2) {
        let (model, problems, _) = document.level_with_uses(level, &Overrides::default());
        assert!(model.is_some() || !problems.is_empty(), "no model and no reason");
        draw(&document.sources, &problems);
    }
}

/// Reads bytes as whatever they look like, and as one format that their length picks.
pub fn importers(bytes: &[u8]) {
    let formats = Format::value_variants();
    for format in [None, Some(formats[bytes.len() % formats.len()])] {
        match formats::read("fuzz", bytes, format) {
            Ok(input) if input.format == Format::Puz => {}
            Ok(input) => {
                let problems: Vec<Problem> =
                    input.levels.iter().filter_map(|level| level.index.clone().err()).collect();
                draw(&input.original, &problems);
                // Every mistake is to be found in the user's own file, and none in the text that stands for it.
                assert_eq!(syntax::parse(FileId(0), &input.text).1, [], "{}", input.text);
                if problems.len() < input.levels.len() {
                    let (model, problems) = Document::from_text("fuzz", &input.text).level(0, &Overrides::default());
                    assert!(model.is_some(), "{problems:?}\n{}", input.text);
                }
            }
            Err(refused) => draw(&refused.sources, &refused.problems),
        }
    }
    if let Ok(contest) = Contest::read("fuzz", bytes, None) {
        (0..contest.cases().count()).for_each(|case| drop(contest.answer(case, Some((0, &[])))));
    }
    drop(lurd::read(&String::from_utf8_lossy(bytes)));
}

fn draw(sources: &Sources, problems: &[Problem]) {
    for problem in problems.iter().take(3) {
        for (span, _) in &problem.labels {
            assert!(sources.files[span.file.0 as usize].text.get(span.range()).is_some(), "a bad span in {problem:?}");
        }
        let text = render(sources, problem, false);
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Inputs that once made a target fail.
    const FINDINGS: &[&[u8]] = &[];

    #[test]
    fn the_examples_and_past_findings_pass_every_target() {
        for bytes in crate::bundled::ALL.iter().map(|(_, text)| text.as_bytes()).chain(FINDINGS.iter().copied()) {
            parser(bytes);
            checker(bytes);
            importers(bytes);
        }
    }
}
