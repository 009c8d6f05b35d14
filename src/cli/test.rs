//! `puzl test`: checks the `expect` lines, or writes them.

use super::output::{self, counted};
use super::progress::ProgressLine;
use super::watch::Watch;
use super::{Exit, Failure, Level, Puzzle, Shared, Status, ask, interrupt, load};
use crate::analysis::{Measured, with_expects};
use crate::chance::Objective;
use crate::check::Overrides;
use crate::formats::Format;
use crate::model::{Claim, Decimal, MetricId, Model};
use crate::search::Settings;
use crate::solve::{self, Cache, Ending, Options};
use crate::source::{Problem, printable};
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The puzzles: paths, `-`, or bundled examples
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the measured answers into the files' `expect` lines
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    shared: Shared,
}

/// What became of a level. Of several, the last listed here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    Untested,
    Updated,
    Stopped,
    Failed,
}

impl Verdict {
    const ALL: [Verdict; 5] = [Verdict::Passed, Verdict::Untested, Verdict::Updated, Verdict::Stopped, Verdict::Failed];

    fn word(self) -> &'static str {
        ["passed", "untested", "updated", "stopped", "failed"][self as usize]
    }
}

pub fn run(args: &Args) -> Status {
    args.watch.run(&args.files, || {
        let (mut verdicts, mut exit) = (Vec::new(), Exit::Done);
        for file in args.files.iter().take_while(|_| !interrupt::is_cancelled()) {
            exit = exit.max(test_file(args, file, &mut verdicts).unwrap_or_else(|failure| {
                verdicts.push(Verdict::Failed);
                failure.report()
            }));
        }
        if !args.shared.json {
            let counts =
                Verdict::ALL.map(|verdict| (verdict, verdicts.iter().filter(|&&found| found == verdict).count()));
            let shown = counts
                .iter()
                .filter(|(verdict, count)| *count > 0 || matches!(verdict, Verdict::Passed | Verdict::Failed));
            let shown: Vec<String> = shown.map(|(verdict, count)| format!("{count} {}", verdict.word())).collect();
            output::line(format!("{}: {}", counted(verdicts.len(), "level"), shown.join(", ")));
        }
        Ok(exit)
    })
}

fn test_file(args: &Args, file: &Path, verdicts: &mut Vec<Verdict>) -> Status {
    let puzzle = Puzzle::load(file, &args.shared)?;
    if args.update && (!file.is_file() || puzzle.input.format != Format::Puz) {
        return Err(Failure::new(format!("--update needs a .puz file on disk, and {} is not one", file.display())));
    }
    if args.update && puzzle.overrides != Overrides::default() {
        return Err(Failure::new("--update records the file's own answers, so no flag may change the puzzle"));
    }
    let (mut cache, mut measured) = (Cache::default(), Vec::new());
    let exit = puzzle.each_level(|index| {
        let mut trial = Trial { args, puzzle: &puzzle, verdict: Verdict::Passed, claims: Vec::new(), failures: Vec::new() };
        if let Err(failure) = trial.run(index, &mut cache) {
            trial.note(failure);
        }
        let Trial { verdict, claims, failures, .. } = trial;
        let (file, name) = (file.to_string_lossy(), puzzle.level_name(index));
        if args.shared.json {
            let problems: Vec<_> = failures.iter().flat_map(Failure::problems_to_json).collect();
            output::json(&json!({ "file": file, "level": name, "status": verdict.word(), "expects": claims, "problems": problems }));
        } else {
            let line = format!("{:8}  {file}: {name}: {}", verdict.word(), claims.join(", "));
            output::line(printable(line.trim_end_matches([':', ' '])));
        }
        verdicts.push(verdict);
        if args.update && !claims.is_empty() && matches!(verdict, Verdict::Updated | Verdict::Stopped) {
            measured.push(Measured { level: index, claims });
        }
        failures.into_iter().map(|failure| puzzle.report(failure.in_level(&puzzle, index))).max().unwrap_or_default()
    });
    if !measured.is_empty() {
        rewrite(file, &puzzle.input.text, &with_expects(&puzzle.input.text, &measured))?;
    }
    Ok(exit)
}

/// Replaces the text of a file, keeping its byte order mark and its kind of line end.
fn rewrite(file: &Path, old: &str, new: &str) -> Result<(), Failure> {
    let (_, bytes) = load::read_bytes(file)?;
    let forms = [("", "\n"), ("", "\r\n"), ("\u{feff}", "\n"), ("\u{feff}", "\r\n")];
    let encode =
        |text: &str, (mark, newline): (&str, &str)| format!("{mark}{}", text.replace('\n', newline)).into_bytes();
    let form = forms.into_iter().find(|&form| encode(old, form) == bytes).ok_or_else(|| {
        let failure = Failure::new(format!("{} is left as it is", file.display()));
        failure.with_help("it has changed since it was read, or it is not UTF-8 with one kind of line end")
    })?;
    if old == new { Ok(()) } else { output::write_file(file, &encode(new, form)) }
}

/// The test of one level.
struct Trial<'a> {
    args: &'a Args,
    puzzle: &'a Puzzle,
    verdict: Verdict,
    /// The level's claims as they should be written, or as they are where they could not be measured.
    claims: Vec<String>,
    failures: Vec<Failure>,
}

impl Trial<'_> {
    fn run(&mut self, index: usize, cache: &mut Cache) -> Result<(), Failure> {
        let settings = self.args.shared.settings();
        if self.args.update {
            // The answers of the earlier levels are still to be written.
            super::watchdog::disarm();
        }
        let level = self.puzzle.level(index)?;
        let model = &level.model;
        let _progress = ProgressLine::search(&model.name, &settings.budget);
        let mut wanted: Vec<_> = model.expects.iter().map(|expect| (expect.claim.clone(), Some(expect.span))).collect();
        if wanted.is_empty() {
            self.verdict = Verdict::Untested;
            wanted.extend(usual_claims(model).into_iter().filter(|_| self.args.update).map(|claim| (claim, None)));
        }
        for (claim, span) in wanted {
            let found = self.measure(&level, &claim, &settings, cache).unwrap_or_else(|failure| {
                self.note(failure);
                claim.clone()
            });
            let (expected, text) = (written(model, &claim), written(model, &found));
            match span {
                Some(_) if text == expected => {}
                Some(span) if !self.args.update => {
                    let problem = Problem::error(format!("level `{}` expects {expected}", model.name));
                    self.note(self.puzzle.failure(problem.at(span, format!("found {text}"))).with_exit(Exit::No));
                }
                None if text == expected => continue,
                _ => self.verdict = self.verdict.max(Verdict::Updated),
            }
            // Each metric of a level that has become unsolvable says so.
            if !self.claims.contains(&text) {
                self.claims.push(text);
            }
        }
        Ok(())
    }

    fn note(&mut self, failure: Failure) {
        self.verdict = self.verdict.max(if failure.exit >= Exit::Limit { Verdict::Stopped } else { Verdict::Failed });
        self.failures.push(failure);
    }

    /// The true claim that answers the same question. It is the given one if that holds.
    fn measure(&self, level: &Level, claim: &Claim, settings: &Settings, cache: &mut Cache) -> Result<Claim, Failure> {
        let (puzzle, flags, model) = (self.puzzle, &self.args.shared, &level.model);
        let value = |objective| ask::value(puzzle, model, objective, flags, settings).map(|exact| exact.value);
        let nearest = |value: f64, given: Decimal| {
            let holds = (value - given.value).abs() <= 0.5 * 0.1f64.powi(given.places as i32) + 1e-12 * value.abs();
            if holds { given } else { Decimal { value, ..given } }
        };
        let metric = match *claim {
            Claim::States(_) => {
                let (depths, limit) = ask::count(puzzle, level, flags, settings.clone())?;
                return limit.map_or(Ok(Claim::States(depths.iter().map(|(_, count)| count).sum())), |limit| {
                    Err(Failure::limit(limit))
                });
            }
            Claim::Chance(given) => return Ok(Claim::Chance(nearest(value(Objective::Goal)?, given))),
            Claim::Score(given) => return Ok(Claim::Score(nearest(value(Objective::Score)?, given))),
            Claim::Unsolvable if model.has_chance => {
                let value = value(Objective::Goal)?;
                return Ok(if value == 0.0 { Claim::Unsolvable } else { Claim::Chance(Decimal { value, ..UNKNOWN }) });
            }
            Claim::Unsolvable => MetricId(0),
            Claim::Optimum(metric, _) => metric,
        };
        let options = Options { weight: 1.0, ..flags.options(Some(metric), settings.clone()) };
        let answer = solve::optimum(model, &options, cache).map_err(|error| puzzle.solve_failure(&error))?;
        puzzle.warn(answer.warnings);
        match answer.ending {
            Ending::Solved(solution) => Ok(Claim::Optimum(metric, solution.cost)),
            Ending::Unsolvable(_) => Ok(Claim::Unsolvable),
            Ending::Stopped { limit, .. } => Err(Failure::limit(limit)),
        }
    }
}

/// A number that no measurement equals.
const UNKNOWN: Decimal = Decimal { value: -1.0, places: 6 };

/// The questions to ask of a level that has no `expect`, each with an answer that is wrong.
fn usual_claims(model: &Model) -> Vec<Claim> {
    let optima = (0..model.metrics.len() as u32).map(|metric| Claim::Optimum(MetricId(metric), u64::MAX));
    let mut claims: Vec<Claim> =
        optima.chain(model.has_chance.then_some(Claim::Chance(UNKNOWN))).filter(|_| model.goal.is_some()).collect();
    if Objective::to_play(model) == Objective::Score && (model.has_chance || model.goal.is_none()) {
        claims.push(Claim::Score(Decimal { places: if model.has_chance { UNKNOWN.places } else { 0 }, ..UNKNOWN }));
    }
    claims.push(Claim::States(0));
    claims
}

fn written(model: &Model, claim: &Claim) -> String {
    match claim {
        Claim::Optimum(metric, cost) => format!("{} = {cost}", model.metrics[metric.index()].name),
        Claim::Unsolvable => "unsolvable".into(),
        Claim::States(count) => format!("states = {count}"),
        Claim::Chance(Decimal { value, places }) => format!("chance = {value:.*}", *places as usize),
        Claim::Score(Decimal { value, places }) => format!("score = {value:.*}", *places as usize),
    }
}
