//! Finds each level's folder in a work directory by what it holds, since levels may have been added or moved.

use super::engine::{Job, Purpose};
use super::plan::{Kind, Plan, Resume, format_1_identity};
use super::{Level, Options};
use crate::passes::Passes;
use crate::plain::MetricId;
use crate::search::{Question, Stored, fingerprint, stored_in};
use std::path::{Path, PathBuf};

/// Each retry makes four times the room, so no real search gets this far.
const MOST_RETRIES: u32 = 10;

/// A level, in the metric that it is to be searched in.
pub struct Subject {
    pub level: Box<dyn Level>,
    pub metric: MetricId,
    /// The texts that its checkpoints may be known by. New ones take the first.
    pub texts: Vec<String>,
}

/// A search that has checkpoints: its level's folder, its retry within that, and what they say.
type Held = (PathBuf, u32, Stored);

/// Points the options at the folder for the level with this number, and at what is to be resumed there.
///
/// It is the one that holds the level's search, or else `level-N`. If that holds the search of one of the `others`,
/// it is the next that is free. If it holds a search of no level, the search will refuse it.
pub fn place(
    options: &mut Options,
    purpose: Purpose,
    number: usize,
    level: &Subject,
    mut others: impl Iterator<Item = Subject>,
) {
    let (Some(work), passes) = (&mut options.search.work, options.passes) else { return };
    let mut held = Vec::new();
    for (_, folder) in numbered(&work.dir, "level-") {
        for (retry, dir) in [(0, folder.clone())].into_iter().chain(numbered(&folder, "retry-")) {
            held.extend(stored_in(&dir).map(|stored| (folder.clone(), retry.min(MOST_RETRIES), stored)));
        }
    }
    (work.dir, work.identity, options.resume) = find(level, purpose, passes, held.iter()).unwrap_or_else(|| {
        let folder = |number| work.dir.join(format!("level-{number}"));
        let (own, is_taken) = (folder(number), |folder: &PathBuf| held.iter().any(|(taken, ..)| taken == folder));
        let is_there = |other| find(&other, purpose, passes, held.iter().filter(|it| it.0 == own)).is_some();
        let gives_way = is_taken(&own) && others.any(is_there);
        let free = (number..).map(folder).find(|folder| !gives_way || !is_taken(folder));
        (free.unwrap_or(own), level.texts[0].clone(), Resume::Nothing)
    });
    options.passes = options.resume.passes(passes);
}

/// The folder that holds a level's search, the text that it knows the level by, and how it goes on.
fn find<'h>(
    level: &Subject,
    purpose: Purpose,
    passes: Passes,
    held: impl Iterator<Item = &'h Held> + Clone,
) -> Option<(PathBuf, String, Resume)> {
    let (metric, text) = (*level.level.about().metrics.get(level.metric.index())?, &level.texts[0]);
    let by_plan = held.clone().find_map(|(folder, retry, stored)| {
        let plan: Plan = serde_json::from_str(&stored.plan).ok()?;
        let is_sane = !matches!(plan.engine, Kind::General { widenings } if widenings > MOST_RETRIES);
        (is_sane && (plan.level, plan.purpose, plan.metric.as_str()) == (Plan::level_of(text), purpose, metric))
            .then(|| (folder.clone(), text.clone(), Resume::Plan(plan.into(), stored.plan.clone(), *retry)))
    });
    by_plan.or_else(|| {
        let mut old = held.filter(|(.., stored)| stored.plan.is_empty());
        let retries = old.clone().map(|&(_, retry, _)| retry).max()?;
        let options = Options { metric: level.metric, passes: Resume::Format1.passes(passes), ..Options::default() };
        let engines = Job::new(&*level.level, &options).ok()?.format_1_engines(purpose, retries);
        let question = if purpose == Purpose::Goal { Question::Goal } else { Question::Count };
        old.find_map(|(folder, _, stored)| {
            let identity = |text: &String, engine| text.clone() + &format_1_identity(metric, engine);
            let fits = |text: &&String| {
                engines.iter().any(|it| fingerprint(it.machine(), &identity(text, it), question) == stored.fingerprint)
            };
            Some((folder.clone(), level.texts.iter().find(fits)?.clone(), Resume::Format1))
        })
    })
}

/// The folders whose names are a prefix and a number, in order.
fn numbered(dir: &Path, prefix: &str) -> Vec<(u32, PathBuf)> {
    let number = |path: PathBuf| Some((path.file_name()?.to_str()?.strip_prefix(prefix)?.parse().ok()?, path));
    let mut found: Vec<_> = dir.read_dir().into_iter().flatten().flatten().filter_map(|it| number(it.path())).collect();
    tiny_sort::stable::sort(&mut found);
    found
}
