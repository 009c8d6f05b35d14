//! Likely mistakes that do not stop a puzzle. Each must hold in every level, so they are found for a whole file.

use super::cause::Cause;
use super::scope::{Space, declared_name};
use super::{Document, Overrides, Use};
use crate::model::{Body, Claim, ExprKind, Footprint, MetricId, Model, Node, Routine, Stmt, StmtKind};
use crate::plain;
use crate::reference::{self, Event, Interpreter, Trace};
use crate::source::{Problem, Severity, Span};
use crate::syntax::ast::{self, DeclKind, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

/// Steps of the interpreter spent looking for each move's first success, in all levels together.
const SEARCH_STEPS: u64 = 1_000_000;
/// How many levels are grounded to rule out a move that the search did not see.
const GROUNDED_LEVELS: usize = 4;

/// What the levels seen so far have shown.
#[derive(Default)]
struct Survey {
    /// The description of each declaration in the puzzle's own text.
    declared: BTreeMap<Span, String>,
    used: FxHashSet<Span>,
    /// Each move's name, and whether it is known to fail in every level so far.
    hopeless: BTreeMap<Span, (String, bool)>,
    /// For each kind and layer, whether it can turn up in play, and whether a map draws it.
    things: FxHashMap<String, (bool, bool)>,
    has_cells: bool,
    steps: u64,
    ghost_steps: u64,
    grounded: usize,
    found: Vec<Problem>,
}

impl Document {
    /// Likely mistakes in the whole file, none of which stops it from running. A file with errors has none, and nor has
    /// one that is still being gone through when `stop` says so.
    pub fn warnings(&self, overrides: &Overrides, stop: &dyn Fn() -> bool) -> Vec<Problem> {
        let mut survey = Survey::default();
        for (level, name) in self.names.iter().enumerate() {
            let (Some(model), _, uses) = self.level_with_uses(level, overrides) else { return Vec::new() };
            if stop() {
                return Vec::new();
            }
            survey.names(uses);
            survey.things(&model);
            survey.goal(&model, self.level_decl(level).map(|_| name));
            survey.moves(&model);
            survey.ghosts(&model);
        }
        let decls = || self.tree().decls.iter().chain((0..self.levels.len()).flat_map(|level| self.level_decls(level)));
        // Rules that wait for a map are there for other files to use.
        let is_library = !survey.has_cells && !survey.things.is_empty();
        if !is_library && *overrides == Overrides::default() {
            survey.unused_names(decls());
            survey.unused_symbols(decls());
            let hopeless = survey.hopeless.iter().filter(|(span, (_, hopeless))| *hopeless && span.file.0 == 0);
            survey.found.extend(hopeless.map(|(span, (name, _))| Cause::NeverSucceeds { name }.at(*span)));
        }
        tiny_sort::stable::sort_by_key(&mut survey.found, |problem| problem.labels[0].0);
        survey.found.truncate(super::limits::PROBLEMS);
        survey.found.into_iter().map(|problem| Problem { severity: Severity::Warning, ..problem }).collect()
    }
}

impl Survey {
    fn names(&mut self, uses: Vec<Use>) {
        for Use { span, definition, description } in uses {
            if definition != Some(span) {
                self.used.extend(definition);
            } else if span.file.0 == 0 {
                self.declared.insert(span, description);
            }
        }
    }

    fn things(&mut self, model: &Model) {
        self.has_cells |= !model.board.cells.is_empty();
        let mut kinds = vec![(false, false); model.kinds.len()];
        for routine in model.moves.iter().chain(&model.functions).chain(&model.start).chain(&model.after) {
            routine.walk(&mut |node| {
                if let Node::Stmt(Stmt { kind: StmtKind::Add { kind, .. }, .. }) = node {
                    kinds[kind.index()].0 = true;
                }
            });
        }
        model.laid_out.live_pieces().for_each(|(_, piece)| kinds[piece.kind.index()].1 = true);
        let layers = model.vars.iter().zip(&model.laid_out.vars).filter(|(var, _)| var.is_layer);
        let layers = layers
            .map(|(var, value)| (&var.name, (var.changing || model.start.is_some(), *value != var.ty.default(model))));
        for (name, (turns_up, is_drawn)) in model.kinds.iter().map(|kind| &kind.name).zip(kinds).chain(layers) {
            let known = self.things.entry(name.clone()).or_default();
            *known = (known.0 || turns_up, known.1 || is_drawn);
        }
    }

    fn goal(&mut self, model: &Model, level: Option<&String>) {
        let is_meant = |claim: &Claim| matches!(claim, Claim::Optimum(_, 0));
        let Some(goal) = model.goal.as_ref().filter(|_| !model.expects.iter().any(|expect| is_meant(&expect.claim)))
        else {
            return;
        };
        let interpreter = Interpreter::new(model).max_work(SEARCH_STEPS);
        if interpreter
            .starts()
            .is_ok_and(|starts| starts.iter().all(|start| interpreter.is_goal(&start.state) == Ok(true)))
        {
            let place = level.map_or(String::new(), |name| format!(" of \"{name}\""));
            self.found.push(Cause::SolvedAtStart { place: &place }.at(goal.span));
        }
    }

    fn moves(&mut self, model: &Model) {
        let is_in_doubt = |span| self.hopeless.get(span).is_none_or(|(_, hopeless)| *hopeless);
        let mut unseen: Vec<bool> = model.moves.iter().map(|routine| is_in_doubt(&routine.span)).collect();
        let interpreter = Interpreter::new(model).max_work(SEARCH_STEPS.saturating_sub(self.steps));
        let is_exhausted = search(&interpreter, &mut unseen).is_ok();
        self.steps += interpreter.work();
        let may_ground = !is_exhausted && !model.has_chance && self.grounded < GROUNDED_LEVELS;
        self.grounded += usize::from(may_ground);
        let task = may_ground.then(|| {
            let start = reference::starts(model).ok()?.pop()?.state;
            crate::task::ground(model, &start, MetricId(0), SEARCH_STEPS, Default::default())
                .ok()
                .filter(|task| task.faults.is_empty())
        });
        let task = task.flatten();
        for (id, (routine, unseen)) in model.moves.iter().zip(unseen).enumerate() {
            let has_no_rule =
                task.as_ref().is_some_and(|task| task.rules.iter().all(|rule| rule.label.id.index() != id));
            let hopeless = unseen && (is_exhausted || has_no_rule || requires_false(&routine.body));
            self.hopeless.insert(routine.span, (routine.name.clone(), hopeless));
        }
    }

    /// Looks at the start and the first states for an `add` that meets an equal ghost.
    fn ghosts(&mut self, model: &Model) {
        let code = || model.rules().chain(&model.start).flat_map(Routine::nodes);
        if !model.kinds.iter().any(|kind| kind.ghost) || !Footprint::of(model, code()).adds {
            return;
        }
        let merged = RefCell::new(BTreeMap::new());
        let note = |trace: Trace| {
            if let (Event::Merged, StmtKind::Add { kind, .. }) = (trace.event, &trace.stmt.kind) {
                merged.borrow_mut().insert(trace.stmt.span, *kind);
            }
        };
        let interpreter = Interpreter::new(model).max_work(SEARCH_STEPS.saturating_sub(self.ghost_steps)).trace(&note);
        // One more move than there are is never seen, which keeps the search going.
        let _ = search(&interpreter, &mut vec![true; model.moves.len() + 1]);
        self.ghost_steps += interpreter.work();
        for (span, kind) in merged.take() {
            let warning = Cause::GhostsMerge { kind: &model.kinds[kind.index()].name }.at(span);
            self.found.extend((!self.found.contains(&warning)).then_some(warning));
        }
    }

    fn unused_names<'d>(&mut self, decls: impl Iterator<Item = &'d ast::Decl>) {
        let is_unused = |span: &Span| self.declared.contains_key(span) && !self.used.contains(span);
        let mut unused: Vec<(Span, &str)> = Vec::new();
        for decl in decls {
            match (&decl.kind, declared_name(decl)) {
                (DeclKind::Enum { members, .. }, _) if !members.iter().all(|member| is_unused(&member.span)) => {}
                (_, Some((Space::Value, name, span))) => unused.push((span, name)),
                _ => {}
            }
            unused.extend(decl.kind.params().iter().map(|param| (param.name.span, param.name.text.as_str())));
            let Some(block) = decl.kind.block() else { continue };
            block.walk(&mut |stmt| {
                if let ast::StmtKind::Let { name, .. } | ast::StmtKind::Var { name, .. } = &stmt.kind {
                    unused.push((name.span, &name.text));
                }
            });
        }
        unused.retain(|(span, name)| is_unused(span) && !name.starts_with('_'));
        self.found.extend(unused.into_iter().map(|(span, name)| Cause::Unused { name: &name }.at(span)));
    }

    /// A legend's line also tells how to print a position, so one that no picture uses may still be wanted.
    fn unused_symbols<'d>(&mut self, decls: impl Iterator<Item = &'d ast::Decl>) {
        let lines = decls.filter_map(|decl| if let DeclKind::Legend(lines) = &decl.kind { Some(lines) } else { None });
        for line in lines.flatten().filter(|line| !self.used.contains(&line.span)) {
            let is_spare = |thing: &ast::Thing| match self.things.get(&thing.name.text) {
                Some(&(turns_up, is_drawn)) if line.things.len() > 1 || !thing.fields.is_empty() => {
                    !turns_up && !is_drawn
                }
                Some((turns_up, _)) => !turns_up,
                None => false,
            };
            if line.symbols.iter().all(|symbol| symbol.kind != SymbolKind::Number) && line.things.iter().any(is_spare) {
                let (first, last) = (line.symbols[0].span, line.symbols[line.symbols.len() - 1].span);
                self.found.push(Cause::UnusedSymbol.at(first.to(last)));
            }
        }
    }
}

/// Clears `unseen` for each move that succeeds somewhere, until none is left or every state has been visited.
fn search(interpreter: &Interpreter, unseen: &mut [bool]) -> Result<(), reference::RunError> {
    if !unseen.contains(&true) {
        return Ok(());
    }
    let mut open: VecDeque<_> = interpreter.starts()?.into_iter().map(|start| start.state).collect();
    let mut seen: FxHashSet<_> = open.iter().map(plain::key).collect();
    while let Some(state) = open.pop_front().filter(|_| unseen.contains(&true)) {
        for transition in interpreter.transitions(&state)? {
            unseen[transition.label.id.index()] = false;
            let states = transition.outcomes.into_iter().filter(|outcome| !outcome.lost).map(|outcome| outcome.state);
            open.extend(states.filter(|next| seen.insert(plain::key(next))));
        }
    }
    Ok(())
}

fn requires_false(body: &Body) -> bool {
    let is_false = |kind: &StmtKind| matches!(kind, StmtKind::Require(test) if matches!(&test.kind, ExprKind::Const(value) if !value.is_true()));
    matches!(body, Body::Block(block) if block.iter().any(|stmt| is_false(&stmt.kind)))
}
