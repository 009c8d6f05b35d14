//! Nests used files, the file and the level, leaving the declarations that are in force.

use super::cause::Cause;
use super::overrides::Outside;
use super::{Document, limits};
use crate::source::{FileId, Problem, Span, closest};
use crate::syntax::ast::{self, DeclKind};
use rustc_hash::FxHashMap;

/// Names in different spaces never meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Constants, types, kinds, vars, layers, defs and actions.
    Value,
    Move,
    Metric,
    /// `board`, `map`, `start`, `after`, `goal`, `lose`, `estimate` and `about`.
    Section,
    /// `name = value`
    Setting,
    /// The constants and defs of `show`, which only `show` can see.
    Shown,
}

/// A declaration in force.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub space: Space,
    pub name: &'a str,
    pub span: Span,
    pub decl: &'a ast::Decl,
    /// Which scope declares it: an inner one has a higher rank.
    pub rank: u32,
    /// A bit for each file that declares this name, here or in a declaration that this one replaced.
    pub files: u64,
    pub replaces: bool,
    /// Where another used file declares the same name, if nothing has replaced the two.
    pub rival: Option<Span>,
}

/// The declarations of one level, or of a used file.
pub struct Scope<'a> {
    document: &'a Document,
    /// Outermost first, except that a replacement takes the place of what it replaces.
    pub entries: Vec<Entry<'a>>,
    index: FxHashMap<(Space, &'a str), usize>,
    pub legend: Vec<&'a ast::LegendEntry>,
    pub show: Vec<&'a ast::Shown>,
    /// Where the `show` declarations stand.
    shows: Vec<Span>,
    /// What has been replaced, each with the place of the declaration that replaced it.
    pub replaced: Vec<(Span, Entry<'a>)>,
    pub expects: Vec<&'a ast::Expectation>,
    /// The names that `without` took away.
    pub left_out: Vec<&'a str>,
    /// The rank of the level's own declarations, or of the file's if it has no levels.
    pub level_rank: u32,
    /// The default metric where the estimate was declared.
    pub estimated_in: Option<&'a str>,
}

/// Hands out ranks, and collects problems, while scopes are nested.
struct Nesting<'p> {
    rank: u32,
    problems: &'p mut Vec<Problem>,
}

impl Nesting<'_> {
    fn report(&mut self, problem: impl FnOnce() -> Problem) {
        if self.problems.len() < limits::PROBLEMS {
            self.problems.push(problem());
        }
    }
}

impl<'a> Scope<'a> {
    /// What is in force in one level.
    pub fn of_level(document: &'a Document, level: usize, outside: &'a Outside, problems: &mut Vec<Problem>) -> Self {
        let nesting = &mut Nesting { rank: 0, problems };
        let level = document.level_decls(level);
        let mut scope = Scope::of_file(document, FileId(0), level, nesting);
        if !document.levels.is_empty() {
            scope.declare_all(level.iter(), nesting);
        }
        scope.level_rank = nesting.rank;
        if let Some(title) = level.iter().find(|decl| matches!(decl.kind, DeclKind::Puzzle(_))) {
            nesting.report(|| Cause::TitleInLevel.at(title.span));
        }
        scope.apply(outside, nesting);
        for entry in &scope.entries {
            if let Some(rival) = entry.rival {
                nesting.report(|| Cause::UsedTwice { name: &entry.name }.at(entry.span).at(rival, "and here"));
            }
        }
        scope
    }

    /// The position in `entries` of a name.
    pub fn find(&self, space: Space, name: &str) -> Option<usize> {
        // The map is covariant in its keys, so it can be asked about a shorter-lived name.
        let index: &FxHashMap<(Space, &str), usize> = &self.index;
        index.get(&(space, name)).copied()
    }

    pub fn get(&self, space: Space, name: &str) -> Option<&Entry<'a>> {
        self.find(space, name).map(|at| &self.entries[at])
    }

    pub fn all(&self, space: Space) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(move |entry| entry.space == space)
    }

    /// The first metric of the innermost scope that declares one.
    pub fn default_metric(&self) -> Option<&Entry<'a>> {
        self.all(Space::Metric).min_by_key(|entry| (std::cmp::Reverse(entry.rank), entry.span.start))
    }

    /// Whether a name that `files` declare hides a built-in at `place`. It does not in a file that they use.
    pub fn hides_built_in(&self, files: u64, place: Span) -> bool {
        match self.document.files.get(place.file.0 as usize) {
            Some(file) => file.sees & files != 0,
            None => true,
        }
    }

    /// Whether a place is inside `show`.
    pub fn is_shown(&self, place: Span) -> bool {
        self.shows.iter().any(|show| show.contains(place))
    }

    /// What `super` means at a place.
    pub fn super_at(&self, place: Span) -> Option<&Entry<'a>> {
        self.replaced.iter().find(|(by, _)| by.contains(place)).map(|(_, entry)| entry)
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.document.sources.text(span)
    }

    /// Whether other levels share the declaration.
    pub fn is_shared(&self, entry: &Entry) -> bool {
        entry.rank < self.level_rank && self.document.levels.len() > 1
    }

    /// Whether a metric that levels share may list this name, as the move of some other level.
    pub fn is_move_elsewhere(&self, metric: &Entry, name: &str) -> bool {
        self.is_shared(metric) && self.document.some_level_declares(Space::Move, name)
    }

    /// Whether this level or another has a move of this name, or has had it taken away.
    pub fn is_move_anywhere(&self, name: &str) -> bool {
        self.find(Space::Move, name).is_some()
            || self.left_out.contains(&name)
            || self.document.some_level_declares(Space::Move, name)
    }

    fn of_file(document: &'a Document, id: FileId, level: &'a [ast::Decl], nesting: &mut Nesting) -> Self {
        let file = &document.files[id.0 as usize];
        let rules = file.rules.iter().map(|&at| &file.tree.decls[at]);
        let size = file.rules.len() + level.len();
        let mut scope = Scope {
            document,
            entries: Vec::with_capacity(size),
            index: FxHashMap::with_capacity_and_hasher(size, Default::default()),
            legend: Vec::new(),
            show: Vec::new(),
            shows: Vec::new(),
            replaced: Vec::new(),
            expects: Vec::new(),
            left_out: Vec::new(),
            level_rank: 0,
            estimated_in: None,
        };
        for decl in rules.clone().chain(level) {
            if let DeclKind::Use { path, without } = &decl.kind
                && let Some(&used) = file.uses.get(&path.span.start)
            {
                let mut used = Scope::of_file(document, used, &[], nesting);
                used.leave_out(without, nesting);
                scope.take_in(used);
            }
        }
        let taken = |decl: &&ast::Decl| id.0 == 0 || !matches!(decl.kind, DeclKind::Estimate(_) | DeclKind::Expect(_));
        scope.declare_all(rules.filter(taken), nesting);
        scope
    }

    /// Opens an inner scope with these declarations.
    fn declare_all(&mut self, decls: impl Iterator<Item = &'a ast::Decl>, nesting: &mut Nesting) {
        nesting.rank += 1;
        let (outer_expects, mut has_estimate) = (self.expects.len(), false);
        for decl in decls {
            match &decl.kind {
                DeclKind::Legend(entries) => self.legend.extend(entries),
                DeclKind::Show(entries) => {
                    self.show.extend(entries);
                    self.shows.push(decl.span);
                    for entry in entries {
                        if let ast::Shown::Decl(own) = entry
                            && let Some((_, name, span)) = declared_name(own)
                        {
                            self.declare(own, (Space::Shown, name, span), nesting);
                        }
                    }
                }
                DeclKind::Expect(claims) => claims.iter().for_each(|claim| self.expect(claim, outer_expects, nesting)),
                DeclKind::Estimate(_) => has_estimate = true,
                _ => {}
            }
            declared_name(decl).into_iter().for_each(|name| self.declare(decl, name, nesting));
        }
        if has_estimate {
            self.estimated_in = self.default_metric().map(|metric| metric.name);
        }
    }

    fn declare(&mut self, decl: &'a ast::Decl, (space, name, span): (Space, &'a str, Span), nesting: &mut Nesting) {
        let files = 1u64.checked_shl(span.file.0).unwrap_or(0);
        let entry = Entry { space, name, span, decl, rank: nesting.rank, files, replaces: false, rival: None };
        match self.find(space, name).map(|at| &mut self.entries[at]) {
            Some(first) if first.rank == entry.rank => nesting.report(|| {
                let verb = if space == Space::Setting { "the value of " } else { "" };
                Cause::Twice { what: &format!("{verb}`{name}`") }.at(span).at(first.span, "first here")
            }),
            Some(outer) => {
                self.replaced.push((decl.span, *outer));
                *outer = Entry { files: files | outer.files, replaces: true, ..entry };
            }
            None => self.push(entry),
        }
    }

    fn expect(&mut self, claim: &'a ast::Expectation, outer: usize, nesting: &mut Nesting) {
        match self.expects.iter().position(|known| known.name.text == claim.name.text) {
            Some(at) if at < outer => self.expects[at] = claim,
            Some(at) => nesting.report(|| {
                let what = format!("the answer for `{}`", claim.name.text);
                Cause::Twice { what: &what }.at(claim.span).at(self.expects[at].span, "first here")
            }),
            None if self.expects.len() < limits::LOCALS => self.expects.push(claim),
            None => {
                nesting.report(|| Cause::Limit { what: &"too many answers", limit: &limits::LOCALS }.at(claim.span))
            }
        }
    }

    fn push(&mut self, entry: Entry<'a>) {
        self.index.insert((entry.space, entry.name), self.entries.len());
        self.entries.push(entry);
    }

    fn take_in(&mut self, used: Scope<'a>) {
        for entry in used.entries {
            match self.find(entry.space, entry.name).map(|at| &mut self.entries[at]) {
                Some(known)
                    if entry.space == Space::Shown || (entry.space, entry.name) == (Space::Section, "about") =>
                {
                    *known = entry;
                }
                Some(known) if known.span != entry.span => known.rival = Some(entry.span),
                Some(_) => {}
                None => self.push(entry),
            }
        }
        self.legend.extend(used.legend);
        self.show.extend(used.show);
        self.shows.extend(used.shows);
        self.replaced.extend(used.replaced);
        self.left_out.extend(used.left_out);
    }

    fn retain(&mut self, keep: impl Fn(&Entry) -> bool) {
        self.index.clear();
        std::mem::take(&mut self.entries).into_iter().filter(keep).for_each(|entry| self.push(entry));
    }

    fn leave_out(&mut self, without: &'a [ast::Name], nesting: &mut Nesting) {
        const SPACES: [Space; 4] = [Space::Value, Space::Move, Space::Metric, Space::Section];
        for name in without {
            match name.text.as_str() {
                text if SPACES.iter().any(|&space| self.find(space, text).is_some()) => self.left_out.push(text),
                "legend" => self.legend.clear(),
                "show" => self.show.clear(),
                "estimate" | "about" => {}
                text => nesting.report(|| {
                    let meant = closest(text, self.entries.iter().map(|entry| entry.name));
                    Cause::NothingToLeaveOut { name: &text }.suggesting(name.span, meant)
                }),
            }
        }
        if !without.is_empty() {
            let names: rustc_hash::FxHashSet<&str> = without.iter().map(|name| name.text.as_str()).collect();
            self.retain(|entry| !names.contains(entry.name));
        }
    }

    /// Applies the overrides. One that names something of another level leaves this level alone.
    fn apply(&mut self, outside: &'a Outside, nesting: &mut Nesting) {
        let document = self.document;
        let in_some_level = |space, name: &str| document.some_level_declares(space, name);
        let applies = |decl: &&ast::Decl| match &decl.kind {
            DeclKind::Set { name, .. } => {
                self.find(Space::Value, &name.text).is_some() || !in_some_level(Space::Value, &name.text)
            }
            _ => true,
        };
        let decls: Vec<&ast::Decl> = outside.decls.iter().filter(applies).collect();
        self.declare_all(decls.into_iter(), nesting);
        for name in &outside.without {
            let text = name.text.as_str();
            if self.find(Space::Move, text).is_some() {
                self.retain(|entry| (entry.space, entry.name) != (Space::Move, text));
                self.left_out.push(text);
            } else if !self.left_out.contains(&text) && !in_some_level(Space::Move, text) {
                let meant = closest(text, self.all(Space::Move).map(|entry| entry.name));
                nesting.report(|| Cause::Unknown { what: &"move", name: &text }.suggesting(name.span, meant));
            }
        }
    }
}

/// The name that a declaration gives, and where.
pub fn declared_name(decl: &ast::Decl) -> Option<(Space, &str, Span)> {
    let section = |name| Some((Space::Section, name, decl.keyword));
    let (space, name) = match &decl.kind {
        DeclKind::Const { name, .. }
        | DeclKind::Enum { name, .. }
        | DeclKind::Type { name, .. }
        | DeclKind::Piece { name, .. }
        | DeclKind::Layer { name, .. }
        | DeclKind::Var { name, .. }
        | DeclKind::Def { name, .. }
        | DeclKind::Action { name, .. } => (Space::Value, name),
        DeclKind::Move { name, .. } => (Space::Move, name),
        DeclKind::Metric { name, .. } => (Space::Metric, name),
        DeclKind::Set { name, .. } => (Space::Setting, name),
        DeclKind::Board { .. } => return section("board"),
        DeclKind::BlankMap { .. } | DeclKind::DrawnMap { .. } => return section("map"),
        DeclKind::About(_) => return section("about"),
        DeclKind::Start(_) => return section("start"),
        DeclKind::After(_) => return section("after"),
        DeclKind::Goal(_) => return section("goal"),
        DeclKind::Lose(_) => return section("lose"),
        DeclKind::Estimate(_) => return section("estimate"),
        _ => return None,
    };
    Some((space, &name.text, name.span))
}
