//! Runs statements in one case.

use super::pieces::{Cells, Held};
use super::symbol::Symbol;
use super::{Declined, Grounder, Halt, Step};
use crate::model::{Binder, Body, Expr, ExprKind, Fold, KindId, PieceId, Routine, Stmt, StmtKind, Value};
use crate::task::Class;

/// A `repeat` that goes on for longer is left to general code, which can tell whether it ever ends.
const MAX_ROUNDS: usize = 1000;

/// All that a block can change.
struct Snapshot {
    vars: Vec<Symbol>,
    pieces: Vec<Held>,
    locals: Vec<Symbol>,
}

impl Grounder<'_> {
    /// Runs a move, an action or `after`.
    pub(super) fn perform(&mut self, routine: &Routine, args: Vec<Symbol>) -> Step {
        let Body::Block(block) = &routine.body else { unreachable!("`{}` has statements", routine.name) };
        self.within(routine, args, |this| this.run(routine, block).map(drop))
    }

    /// Runs a block of the routine, and gives what it returns, if it does.
    pub(super) fn run(&mut self, routine: &Routine, block: &[Stmt]) -> Step<Option<Symbol>> {
        for stmt in block {
            self.at = stmt.span;
            if let Some(result) = self.statement(routine, &stmt.kind)? {
                return Ok(Some(result));
            }
        }
        // So that `repeat` sees no change in a local that is out of scope.
        for stmt in block {
            if let StmtKind::Let(local, _) = stmt.kind {
                self.bind(local, Symbol::NONE);
            }
        }
        Ok(None)
    }

    fn statement(&mut self, routine: &Routine, stmt: &StmtKind) -> Step<Option<Symbol>> {
        self.spend(1)?;
        match stmt {
            StmtKind::Require(condition) => self.require(condition)?,
            StmtKind::Let(local, value) => {
                let value = self.eval(value)?;
                if let Some(ty) = &routine.locals[local.index()].ty {
                    self.admit([(&value, ty)])?;
                }
                self.bind(*local, value);
            }
            StmtKind::Assign(pairs) => self.assign(routine, pairs)?,
            StmtKind::Step(pieces, dir) => self.step(pieces, dir)?,
            StmtKind::Add { kind, fields, at } => self.add(*kind, fields, at)?,
            StmtKind::Remove(piece) => {
                let piece = self.value(piece)?;
                let stand = self.lift(&piece)?;
                self.world.recount(self.model, self.class(&stand).kind)?;
            }
            StmtKind::Push(place, value) => self.push_or_pop(routine, place, Some(value))?,
            StmtKind::Pop(place) => self.push_or_pop(routine, place, None)?,
            StmtKind::If(condition, yes, no) => {
                let taken = if self.holds(condition)? { yes } else { no };
                return self.run(routine, taken);
            }
            StmtKind::For(binder, body) => {
                let all = self.eval(&binder.over)?;
                return self.each(binder, all, |this| this.run(routine, body));
            }
            StmtKind::Choose(binder) => self.choose(binder)?,
            StmtKind::Random(..) => unreachable!("a game of chance has no metric to ground it in"),
            StmtKind::Try(block, otherwise) => {
                let before = self.snapshot()?;
                return self.attempt(routine, block, &before)?.map_or_else(|| self.run(routine, otherwise), Ok);
            }
            StmtKind::Repeat(block) => return self.repeat(routine, block),
            StmtKind::Score(points) => {
                let points = self.eval(points)?;
                self.insist(&points, |points| !points.is_none())?;
                if self.satisfies(&points, |points| points.as_int() < Some(0))? {
                    return Err(Halt::Fault);
                }
            }
            StmtKind::Call(action, args) => {
                let args = self.eval_all(args)?;
                self.perform(&self.model.functions[action.index()], args)?;
            }
            StmtKind::Lose => return Err(Halt::Lost),
            StmtKind::Return(value) => return self.eval(value).map(Some),
        }
        Ok(None)
    }

    /// Takes a conjunction part by part, so that no case is made for a part that fails.
    fn require(&mut self, condition: &Expr) -> Step {
        match &condition.kind {
            ExprKind::And(a, b) => self.require(a).and_then(|()| self.require(b)),
            ExprKind::Fold(Fold::All, binder, body) => match self.eval(&binder.over)? {
                Symbol::Subset(subset) if self.has_member(&subset, binder, body, false)? => Err(Halt::Failed),
                Symbol::Subset(_) => Ok(()),
                all => self.each::<()>(binder, all, |this| this.require(body).map(|()| None)).map(drop),
            },
            _ => {
                let holds = self.eval(condition)?;
                self.insist(&holds, Value::is_true)
            }
        }
    }

    fn choose(&mut self, binder: &Binder) -> Step {
        let pick = match binder.over.kind {
            ExprKind::Pieces(kind) => self.pick_piece(kind)?,
            _ => {
                let offers = self.eval(&binder.over).and_then(|all| self.as_subset(&all))?;
                let (pick, presence) = &offers.members[self.pick(offers.members.len())?];
                self.insist(presence, Value::is_true)?;
                pick.clone()
            }
        };
        self.choices.push(pick.clone());
        self.bind(binder.local, pick.into());
        binder.filter.as_ref().map_or(Ok(()), |filter| self.require(filter))
    }

    fn step(&mut self, pieces: &Expr, dir: &Expr) -> Step {
        let (pieces, dir) = (self.value(pieces)?, self.value(dir)?.as_dir().ok_or(Halt::Failed)?);
        let piece = pieces.members().first().unwrap_or(&pieces);
        let stand = self.lift(piece)?;
        let cells = stand.cells.iter().map(|&cell| self.model.board.next(cell, dir)).collect::<Option<Cells>>();
        self.land(piece.as_piece().ok_or(Halt::Failed)?, stand.class, cells.ok_or(Halt::Failed)?)
    }

    fn add(&mut self, kind: KindId, fields: &[Expr], at: &Expr) -> Step {
        let (fields, at) = (self.eval_all(fields)?, self.value(at)?);
        let cells = outline_cells(&at)?;
        self.admit(fields.iter().zip(self.model.kinds[kind.index()].fields.iter().map(|(_, ty)| ty)))?;
        let fields = fields.into_iter().map(|field| self.known(field)).collect::<Step<_>>()?;
        self.world.recount(self.model, kind)?;
        let outline = self.outline(&cells).collect();
        let class = self.world.intern(Class { kind, outline, fields, set_apart: None })?;
        self.pieces.push(Held { before: None, now: None });
        self.land(PieceId(self.pieces.len() as u32 - 1), class, cells)
    }

    /// Runs code whose failure is not the end of the way, and gives nothing if it fails.
    pub(super) fn catching<T>(&mut self, code: impl FnOnce(&mut Self) -> Step<T>) -> Step<Option<T>> {
        self.catchers += 1;
        let result = code(self);
        self.catchers -= 1;
        match result {
            Err(Halt::Failed) => Ok(None),
            other => other.map(Some),
        }
    }

    fn snapshot(&mut self) -> Step<Snapshot> {
        self.spend(self.vars.len() + self.pieces.len())?;
        Ok(Snapshot {
            vars: self.vars.clone(),
            pieces: self.pieces.clone(),
            locals: self.locals[self.frame..].to_vec(),
        })
    }

    /// Runs a block, or undoes it and gives nothing if it fails.
    fn attempt(&mut self, routine: &Routine, block: &[Stmt], before: &Snapshot) -> Step<Option<Option<Symbol>>> {
        let result = self.catching(|this| this.run(routine, block))?;
        if result.is_none() {
            self.vars.clone_from(&before.vars);
            self.restore_pieces(&before.pieces);
            self.locals[self.frame..].clone_from_slice(&before.locals);
        }
        Ok(result)
    }

    fn repeat(&mut self, routine: &Routine, block: &[Stmt]) -> Step<Option<Symbol>> {
        for _ in 0..MAX_ROUNDS {
            let before = self.snapshot()?;
            match self.attempt(routine, block, &before)? {
                Some(None) if self.has_changed_since(&before)? => {}
                result => return Ok(result.flatten()),
            }
        }
        Err(Declined::EndlessRepeat.into())
    }

    fn has_changed_since(&mut self, before: &Snapshot) -> Step<bool> {
        if self.pieces_differ(&before.pieces) {
            return Ok(true);
        }
        let moved =
            |(at, held): (usize, &Held)| held.now != *before.pieces.get(at).map_or(&held.before, |was| &was.now);
        if self.pieces.iter().enumerate().any(moved) {
            // Like pieces have changed places, which counts only if a local holds one.
            return Err(Declined::ManyPieces.into());
        }
        let locals = self.locals[self.frame..].to_vec();
        Ok(self.differ(&before.locals, &locals)? || self.vars_differ(&before.vars)?)
    }

    pub(super) fn vars_differ(&mut self, earlier: &[Symbol]) -> Step<bool> {
        self.differ(earlier, &self.vars.clone())
    }
}

/// A cell or a set of cells as the cells of a piece. It fails if there is none, or one is `none`.
pub fn outline_cells(value: &Value) -> Step<Cells> {
    let given = if value.as_cell().is_some() { std::slice::from_ref(value) } else { value.members() };
    let mut cells: Cells = given.iter().map(Value::as_cell).collect::<Option<_>>().ok_or(Halt::Failed)?;
    cells.sort_unstable();
    cells.dedup();
    if cells.is_empty() { Err(Halt::Failed) } else { Ok(cells) }
}
