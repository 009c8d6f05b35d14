//! Backtracking, with its saves and restores planned at compile time. Only the words that an attempt may write are
//! saved, and a failure that comes before the first write restores nothing.

use super::Builder;
use super::memory::Known;
use crate::ir::{Area, Instr, Request, Target};

/// What has been written where, and the saves still to be put in.
pub(super) struct Log {
    /// The words below this are the state's. A scope saves them in a mirror that is shared by all scopes of its depth.
    state: u32,
    mirrors: Vec<u32>,
    depth: usize,
    /// Each write, with the position of its instruction.
    writes: Vec<(usize, Area)>,
    /// The first and last position of each closed loop.
    loops: Vec<(usize, usize)>,
    saves: Vec<(usize, Instr)>,
}

/// A point that attempts go back to.
pub struct Scope {
    position: usize,
    reachable: bool,
    depth: usize,
    /// Memory from here on did not exist yet, so there is nothing to put back.
    fresh: u32,
    /// Each saved area, and where its copy is.
    saved: Vec<(Area, u32)>,
}

/// Code that may fail by jumping to `fail`.
pub struct Attempt {
    pub fail: Target,
    position: usize,
    writes: usize,
    loops: usize,
    known: Vec<Known>,
}

impl Log {
    pub fn new(state: u32) -> Log {
        Log { state, mirrors: Vec::new(), depth: 0, writes: Vec::new(), loops: Vec::new(), saves: Vec::new() }
    }

    pub fn note_loop(&mut self, first: usize, last: usize) {
        self.loops.push((first, last));
    }

    pub fn mark(&self) -> [usize; 3] {
        [self.writes.len(), self.loops.len(), self.saves.len()]
    }

    pub fn truncate(&mut self, [writes, loops, saves]: [usize; 3]) {
        self.writes.truncate(writes);
        self.loops.truncate(loops);
        self.saves.truncate(saves);
    }

    pub fn begin_routine(&mut self) {
        self.mirrors.clear();
    }

    pub fn splice(&mut self, instrs: &mut Vec<Instr>) {
        tiny_sort::stable::sort_by_key(&mut self.saves, |&(position, _)| position);
        let mut saves = self.saves.iter().peekable();
        let mut all = Vec::with_capacity(instrs.len() + self.saves.len());
        for (position, &instr) in instrs.iter().enumerate() {
            while let Some(&(_, save)) = saves.next_if(|save| save.0 == position) {
                all.push(save);
            }
            all.push(instr);
        }
        *instrs = all;
    }
}

impl<R: Request> Builder<R> {
    pub(super) fn note_write(&mut self, area: Area) {
        if self.reachable {
            self.forget(area);
            self.undo.writes.push((self.size(), area));
        }
    }

    /// Whether a loop has ended since the code had this size.
    pub fn has_loop_since(&self, size: usize) -> bool {
        self.undo.loops.last().is_some_and(|&(_, last)| last >= size)
    }

    pub fn open(&mut self) -> Scope {
        self.undo.depth += 1;
        let (fresh, depth) = (self.code.image.len() as u32, self.undo.depth - 1);
        Scope { position: self.size(), reachable: self.reachable, depth, fresh, saved: Vec::new() }
    }

    pub fn close(&mut self, scope: Scope) {
        self.undo.depth -= 1;
        if !scope.reachable {
            return;
        }
        let (state, locals): (Vec<_>, Vec<_>) =
            scope.saved.into_iter().partition(|(area, _)| area.at < self.undo.state);
        let state = self.joined(state.into_iter().map(|(area, _)| area).collect());
        let state = state.into_iter().map(|area| (area, self.undo.mirrors[scope.depth] + area.at)).collect::<Vec<_>>();
        for (area, at) in state.into_iter().chain(locals) {
            self.undo.saves.push((scope.position, Instr::Copy(Area { at, ..area }, area.at)));
        }
    }

    /// Where the scope keeps a copy of an area as it was. Other scopes write there too, so it must be fetched.
    pub fn saved(&mut self, scope: &mut Scope, area: Area) -> Area {
        if let Some(&(_, at)) = scope.saved.iter().find(|(known, _)| *known == area) {
            return Area { at, ..area };
        }
        let at = if area.at < self.undo.state {
            while self.undo.mirrors.len() <= scope.depth {
                let mirror = self.allocate(self.undo.state).at;
                self.undo.mirrors.push(mirror);
            }
            self.undo.mirrors[scope.depth] + area.at
        } else {
            self.allocate(area.len).at
        };
        scope.saved.push((area, at));
        Area { at, ..area }
    }

    /// Begins an attempt. Memory must be as it was when its scope was opened.
    pub fn attempt(&mut self) -> Attempt {
        let (writes, loops) = (self.undo.writes.len(), self.undo.loops.len());
        Attempt { fail: self.label(), position: self.size(), writes, loops, known: self.known.clone() }
    }

    /// What an attempt may have written so far, of the memory that its scope knew.
    pub fn written(&self, scope: &Scope, attempt: &Attempt) -> Vec<Area> {
        self.joined(self.writes_of(scope, attempt).map(|(_, area)| area).collect())
    }

    fn writes_of(&self, scope: &Scope, attempt: &Attempt) -> impl Iterator<Item = (usize, Area)> {
        let fresh = scope.fresh;
        self.undo.writes[attempt.writes..].iter().copied().filter(move |(_, area)| area.at < fresh)
    }

    /// The same words, in as few areas as may be.
    fn joined(&self, mut areas: Vec<Area>) -> Vec<Area> {
        tiny_sort::stable::sort(&mut areas);
        areas.dedup_by(|next, last| {
            let joins = next.at <= last.end() && next.at != self.undo.state;
            if joins {
                last.len = last.end().max(next.end()) - last.at;
            }
            joins
        });
        areas
    }

    /// Binds the attempt's `fail`, and puts back what it wrote. Code that runs into this point counts as failing.
    pub fn rewind(&mut self, scope: &mut Scope, attempt: Attempt) {
        self.jump(attempt.fail);
        let fails = |instr: &Instr| instr.target() == Some(attempt.fail);
        let Some(last) = self.code.instrs[attempt.position..].iter().rposition(fails) else { return };
        // In a loop, what comes later has also come earlier.
        let loops = &self.undo.loops[attempt.loops..];
        let around = |at: usize| {
            loops.iter().filter(move |&&(first, last)| first >= attempt.position && (first..=last).contains(&at))
        };
        let last = around(attempt.position + last).map(|open| open.1).fold(attempt.position + last, usize::max);
        let writes: Vec<_> = self.writes_of(scope, &attempt).filter(|&(position, _)| position <= last).collect();
        let first = writes.first().map(|&(first, _)| around(first).map(|open| open.0).fold(first, usize::min));
        self.bind(attempt.fail);
        if let Some(first) = first {
            let clean = self.label();
            let early = self.code.instrs[attempt.position..first].iter_mut().filter_map(Instr::target_mut);
            early.filter(|to| **to == attempt.fail).for_each(|to| *to = clean);
            for area in self.joined(writes.into_iter().map(|(_, area)| area).collect()) {
                let copy = self.saved(scope, area);
                self.emit(Instr::Copy(area, copy.at));
            }
            self.emit(Instr::Label(clean));
        }
        self.known = attempt.known;
    }
}
