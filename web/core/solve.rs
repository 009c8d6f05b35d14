//! The questions that take a search. They report their progress, and the page stops one by ending its worker.

use crate::{Core, line, progress};
use puzl::search::{Poll, Settings};
use puzl::unstable::{Export, Generated, GraphFormat, Layout, Objective, Tabletop, Wish};
use puzl::{Error, Level};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use web_time::{Duration, Instant};

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
pub struct Limits {
    seconds: Option<f64>,
    bytes: u64,
}

/// A level to search.
#[derive(Deserialize)]
pub struct Task {
    level: usize,
    metric: String,
    limits: Limits,
    /// Whether any solution will do.
    #[serde(default)]
    any: bool,
}

/// What generated levels are to be like.
#[derive(Deserialize)]
pub struct Wishes {
    count: usize,
    pack: bool,
    walls: bool,
    unique: bool,
    seed: u64,
}

/// Makes a function that reports what it is given, unless it did so a moment ago.
fn reporter() -> impl Fn(&dyn Fn() -> Value) + Send + Sync {
    let last = Mutex::new(Instant::now());
    move |state| {
        let mut last = last.lock().expect("there is one thread");
        if last.elapsed() >= BETWEEN_REPORTS {
            progress(&state().to_string());
            *last = Instant::now();
        }
    }
}

impl Limits {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        let (seen, report) = (settings.budget.progress.clone(), reporter());
        settings.budget.memory = Some(self.bytes);
        settings.budget.deadline = self.seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds));
        settings.budget.poll = Some(Poll(Arc::new(move || {
            report(&|| json!({"states": seen.states(), "bound": seen.lower_bound()}));
            false
        })));
        settings
    }
}

impl Task {
    pub fn level(&self, core: &mut Core) -> Result<Level, Error> {
        let level = core.level(self.level, &self.metric)?.with_settings(self.limits.settings());
        Ok(if self.any { level.with_any_solution() } else { level })
    }
}

/// The JSON of `puzl solve`, with its warnings. A level with no goal is solved for its score, if it keeps one.
pub fn solve(level: &Level) -> Result<Value, Error> {
    let aim = (!level.has_goal() && level.is_played_for_score()).then_some(Objective::Score);
    let report = match level.aiming_for(aim).report() {
        Err(error) if error.limit().is_some() => return Ok(json!({"status": "limit", "limit": error.limit()})),
        report => report?,
    };
    let mut answer = json!(report);
    answer["warnings"] = report.warnings.iter().map(line).collect();
    Ok(answer)
}

/// The JSON of `puzl explore`, with a picture of the hardest position.
pub fn explore(level: &Level) -> Result<Value, Error> {
    let all = match level.explore() {
        Err(error) if error.limit().is_some() => return Ok(json!({"status": "limit", "limit": error.limit()})),
        all => all?,
    };
    let mut answer = json!(all);
    answer["depths"] = json!(all.count.depths);
    answer["reach"] = json!(all.reach.map(|reach| reach.to_string()));
    if let (Some(solvable), Ok(_)) = (all.solvable, Tabletop::new(level, 0)) {
        answer["hardest"]["picture"] = json!(solvable.hardest.board.to_svg());
    }
    Ok(answer)
}

/// The page of `puzl graph`.
pub fn graph(level: &Level) -> Result<Value, Error> {
    // What is too large for the studio's board is too large for that page's.
    Tabletop::new(level, 0).and_then(|top| top.view())?;
    let (format, layout) = (GraphFormat::Html, Layout::default());
    let (max_states, depth, optimal, fold, hides_solution, searches) = Default::default();
    let mut page = Vec::new();
    level
        .export(Export { format, max_states, depth, optimal, fold, layout, hides_solution, searches })?
        .write(|fill| fill(&mut page).map(|()| page.len() as u64).map_err(|error| Error::new(error.to_string())))?;
    Ok(json!(String::from_utf8_lossy(&page)))
}

/// The levels of `puzl generate`, each with a picture. Its reports hold the best so far, for a page that stops it.
pub fn generate(level: &Level, wishes: &Wishes) -> Result<Value, Error> {
    let &Wishes { count, pack, walls, unique, seed } = wishes;
    let (wish, report) = (Wish { count, is_pack: pack, walls, unique, seed, ..level.wish(&[], &[], &[])? }, reporter());
    let pictured = |made: Generated| {
        let mut answer = json!(made);
        answer["picture"] = json!(made.picture());
        answer
    };
    let all = |levels: Vec<Generated>| Value::from_iter(levels.into_iter().map(pictured));
    let made = level.generate(&wish, false, |summary, so_far| {
        report(&|| json!({"levels": all(so_far.map_or(Vec::new(), |list| list())), "summary": summary}));
    })?;
    Ok(json!({"levels": all(made.levels), "summary": made.summary, "notes": made.notes}))
}
