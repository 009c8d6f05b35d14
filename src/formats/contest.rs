//! The two contests' inputs as separate puzzles, and their answers in the contests' own words.

use super::abbott::{self, Entrance};
use super::text::Text;
use super::{Collection, Format, Refused, klotski, level, open};
use crate::source::{Problem, Sources};

/// A contest input.
pub struct Contest {
    /// The user's own file, which problems point into.
    original: Sources,
    collection: Collection,
    /// For a maze contest, each maze's entrance.
    entrances: Option<Vec<Option<Entrance>>>,
}

impl Contest {
    /// Reads a Klotski or an Abbott input. A Klotski answer is known only by its place in the line, so there one bad
    /// case refuses them all.
    pub fn read(name: &str, bytes: &[u8], format: Option<Format>) -> Result<Contest, Refused> {
        let (original, format) = open(name, bytes, format)?;
        let text = Text::new(&original.files[0].text);
        let read = match format {
            Format::Klotski => klotski::read(text).map(|collection| (collection, None)),
            Format::Abbott => abbott::read(text).map(|(collection, entrances)| (collection, Some(entrances))),
            _ => Err(Problem::error(format!("{name} is neither a Klotski nor an Abbott's Revenge contest input"))
                .with_help(
                    "`puzl solve` takes any puzzle; `--format klotski` or `--format abbott` shows what is amiss",
                )),
        };
        let problems = match read {
            Ok((collection, None)) if collection.drafts.iter().any(|draft| draft.body.is_err()) => {
                collection.drafts.into_iter().filter_map(|draft| draft.body.err()).collect()
            }
            Ok((collection, entrances)) => return Ok(Contest { original, collection, entrances }),
            Err(problem) => vec![problem],
        };
        Err(Refused { sources: original, problems })
    }

    /// Each case's name, with the text of a puzzle that has it as its only level.
    pub fn cases(&self) -> impl Iterator<Item = (&str, Result<String, Refused>)> {
        self.collection.drafts.iter().map(|draft| {
            let puzzle =
                draft.body.as_ref().map(|body| self.collection.preamble.clone() + &level(&draft.name, &body.text));
            (
                draft.name.as_str(),
                puzzle.map_err(|it| Refused { sources: self.original.clone(), problems: vec![it.clone()] }),
            )
        })
    }

    /// What was not read, and the text that those warnings point into.
    pub fn warnings(&self) -> Refused {
        Refused { sources: self.original.clone(), problems: self.collection.warnings() }
    }

    /// What was assumed of a case.
    pub fn note(&self, case: usize) -> Option<&str> {
        self.collection.drafts[case].body.as_ref().ok()?.note.as_deref()
    }

    /// What the contest prints for a case, given its optimum and printed moves if it has a solution.
    pub fn answer(&self, case: usize, solution: Option<(u64, &[String])>) -> String {
        let Some(entrances) = &self.entrances else {
            let cost = solution.map_or_else(|| "-1".to_owned(), |(cost, _)| cost.to_string());
            return cost + if case + 1 == self.collection.drafts.len() { "\n" } else { " " };
        };
        let route = entrances[case].zip(solution).map(|(entrance, (_, moves))| entrance.route(moves));
        let name = crate::source::printable(&self.collection.drafts[case].name);
        format!("{name}\n{}", route.as_deref().unwrap_or("  No Solution Possible\n"))
    }
}
