//! A task with what is proved about it, and the views of it in which it is a puzzle of a known kind.

use crate::heuristic::box_pushing::BoxPushing;
use crate::heuristic::goal::{self, Case};
use crate::heuristic::matching::Matching;
use crate::heuristic::reversal::Reversible;
use crate::heuristic::sliding_tile::SlidingTile;
use crate::heuristic::view::{self, Plane, View};
use crate::heuristic::{normal::NormalTask, tokens::Tokens};
use crate::task::Task;

/// Views are made of up to this many planes.
const MAX_PLANES: usize = 6;

pub struct Subject<'a> {
    pub task: &'a Task,
    pub normal: NormalTask,
    pub tokens: Vec<Tokens>,
    pub cases: Option<Vec<Case>>,
    /// The view whose variables these are, if they are not the task's own.
    pub view: Option<View>,
}

impl<'a> Subject<'a> {
    pub fn new(task: &'a Task, view: Option<View>) -> Self {
        let normal = view.as_ref().map_or_else(|| NormalTask::new(task), |view| view.normal.clone());
        Subject { task, tokens: Tokens::find(&normal), cases: goal::cases(&normal), normal, view }
    }

    pub fn sliding_tile(&self) -> Option<SlidingTile> {
        SlidingTile::prove(&self.normal, &self.tokens, self.cases.as_deref()?)
    }

    pub fn box_pushing<const W: usize>(&self) -> Option<BoxPushing<W>> {
        let ([tokens], [case]) = (&self.tokens[..], self.cases.as_deref()?) else { return None };
        BoxPushing::prove(&self.normal, tokens, case)
    }

    /// The name of its kind, if it has a solver of its own.
    fn kind(&self) -> Option<&'static str> {
        let tiles = self.sliding_tile().map(|_| "sliding-tile databases");
        tiles.or_else(|| self.box_pushing::<32>().map(|_| "Sokoban deadlocks"))
    }

    /// A view in which the task, or failing that a relaxation of it, is of a known kind, unless it is so as it stands.
    pub fn known_view(&self) -> Option<Subject<'a>> {
        let cases = self.cases.as_deref().filter(|_| !self.normal.has_faults && self.kind().is_none())?;
        let (planes, places) = view::planes(self.task, &self.normal);
        let planes: Vec<&Plane> = planes.iter().take(MAX_PLANES).collect();
        let pairs = (0..planes.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
        let few = pairs.map(|(a, b)| if a == b { vec![planes[a]] } else { vec![planes[b], planes[a]] });
        let relaxations = few.flat_map(|some| [(some.clone(), false), (some, true)]);
        [(planes.clone(), false)].into_iter().chain(relaxations).find_map(|(some, relaxed)| {
            let view = View::new(&self.normal, &self.tokens, cases, &some, places, relaxed)?;
            Some(Subject::new(self.task, Some(view))).filter(|subject| subject.kind().is_some())
        })
    }

    /// A path of this subject's states as one of the task's.
    pub fn original(&self, path: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let Some(view) = &self.view else { return path };
        path.iter().map(|state| view.original(state)).collect()
    }

    pub fn is_exact(&self) -> bool {
        self.view.as_ref().is_none_or(|view| view.is_exact)
    }

    /// The heuristics and searches that apply, in words.
    pub fn describe(&self) -> String {
        let viewed = self.known_view();
        let special = viewed.as_ref().unwrap_or(self);
        let mut all = Vec::new();
        match special.kind() {
            Some(kind) if special.is_exact() => return kind.into(),
            kind => all.extend(kind.map(|kind| format!("{kind} for a part of the rules"))),
        }
        let (normal, cases) = (&self.normal, self.cases.as_deref());
        let matches = |tokens| cases.and_then(|cases| Matching::new(normal, tokens, cases, 1 << 22)).is_some();
        all.push("pattern databases".into());
        all.extend(self.tokens.iter().any(matches).then(|| "matching".into()));
        all.extend(Reversible::new(normal, &self.tokens, cases).is_ok().then(|| "search from both ends".into()));
        all.join(", ") + "; tried once a search has grown, and kept if they pay"
    }
}
