//! Runs statements, up to the next point where the player or chance has a say.

use super::pieces::Landings;
use super::run::{Halt, Reason, Run, Scope};
use super::{Cause, Event, RunError, Trace};
use crate::model::ops::Trap;
use crate::model::{
    Binder, Body, Expr, Likeness, LocalId, PieceId, Place, Root, Routine, Stmt, StmtKind, Type, Value, VarId, likeness,
    same_state,
};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

/// Work that is still to do. It is data, so that a choice can copy it and go on once for each pick.
#[derive(Clone)]
pub(super) enum Frame<'a> {
    /// A block, and how many of its statements have begun.
    Block(&'a [Stmt], usize),
    /// A `for`, its members, and how many have had their turn.
    Loop(&'a Binder, &'a [Stmt], Value, usize),
    Enter(&'a Routine),
    Leave(Scope<'a>),
}

/// The frame to run next is last.
pub(super) type Frames<'a> = SmallVec<[Frame<'a>; 4]>;

/// A place with its indices worked out.
struct Slot<'a> {
    owner: Owner,
    path: SmallVec<[usize; 2]>,
    ty: &'a Type,
}

#[derive(Clone, Copy)]
enum Owner {
    Var(VarId),
    Local(LocalId),
    Field(PieceId, usize),
}

/// The left side of an assignment, worked out.
enum Target<'a> {
    Slot(Slot<'a>),
    Cell(PieceId),
    Cells(PieceId),
}

impl<'a> Run<'a> {
    /// Runs until nothing is left to do, or else up to a `choose` or a `random`, which it returns.
    pub fn advance(&mut self, frames: &mut Frames<'a>) -> Result<Option<&'a Stmt>, Halt<'a>> {
        while let Some(frame) = frames.last_mut() {
            match frame {
                Frame::Block(block, begun) => {
                    let block: &'a [Stmt] = block;
                    let Some(stmt) = block.get(*begun) else {
                        self.end_scope_of(block);
                        frames.pop();
                        continue;
                    };
                    *begun += 1;
                    if matches!(stmt.kind, StmtKind::Choose(_) | StmtKind::Random(..)) {
                        return Ok(Some(stmt));
                    }
                    self.statement(stmt, frames)?;
                }
                Frame::Loop(binder, body, members, done) => {
                    let (binder, body) = (*binder, *body);
                    let Some(member) = members.members().get(*done) else {
                        *self.local_mut(binder.local) = Value::None;
                        frames.pop();
                        continue;
                    };
                    *done += 1;
                    if !self.is_removed(member) && self.bind(binder, member)? {
                        frames.push(Frame::Block(body, 0));
                    }
                }
                &mut Frame::Enter(routine) => {
                    frames.pop();
                    self.begin(routine, [], frames);
                }
                &mut Frame::Leave(outer) => {
                    frames.pop();
                    self.leave(outer);
                }
            }
        }
        Ok(None)
    }

    /// Makes a move, action, `start` or `after` the next thing to run.
    pub fn begin(&mut self, routine: &'a Routine, args: impl IntoIterator<Item = Value>, frames: &mut Frames<'a>) {
        let Body::Block(block) = &routine.body else { unreachable!("`{}` has statements", routine.name) };
        frames.push(Frame::Leave(self.enter(routine, args)));
        frames.push(Frame::Block(block, 0));
    }

    /// Runs the block of a `try`, a `repeat` or a def, where nobody has a say.
    pub fn run_block(&mut self, block: &'a [Stmt]) -> Result<(), Halt<'a>> {
        let paused = self.advance(&mut smallvec![Frame::Block(block, 0)])?;
        assert!(paused.is_none(), "the checker allows no `choose` or `random` here");
        Ok(())
    }

    fn end_scope_of(&mut self, block: &[Stmt]) {
        for stmt in block {
            if let StmtKind::Let(local, _) | StmtKind::Choose(Binder { local, .. }) = stmt.kind {
                *self.local_mut(local) = Value::None;
            }
        }
    }

    pub fn report(&self, stmt: &Stmt, event: Event) {
        if let (true, Some(hook)) = (self.traced, self.interpreter.trace) {
            hook(Trace { stmt, event, state: &self.state });
        }
    }

    /// The failure of a statement, once the trace has been told.
    pub fn fail(&self, stmt: &'a Stmt, reason: Reason) -> Halt<'a> {
        self.report(stmt, Event::Failed);
        Halt::Fail(stmt, reason)
    }

    fn statement(&mut self, stmt: &'a Stmt, frames: &mut Frames<'a>) -> Result<(), Halt<'a>> {
        // Whether a piece fits takes a look at every other.
        let is_fitted = matches!(stmt.kind, StmtKind::Add { .. } | StmtKind::Step(..));
        self.interpreter.charge(1 + if is_fitted { self.state.pieces.len() as u64 / 8 } else { 0 }, stmt.span)?;
        match &stmt.kind {
            StmtKind::If(condition, then, otherwise) => {
                frames.push(Frame::Block(if self.holds(condition)? { then } else { otherwise }, 0));
            }
            StmtKind::For(binder, body) => frames.push(Frame::Loop(binder, body, self.range_of(binder)?, 0)),
            // A step that fails has changed nothing, which saves a copy of the state.
            StmtKind::Try(block, otherwise) if let [step @ Stmt { kind: StmtKind::Step(..), .. }] = &block[..] => {
                match self.statement(step, frames) {
                    Err(Halt::Fail(..)) => {
                        self.report(stmt, Event::Undone);
                        frames.push(Frame::Block(otherwise, 0));
                    }
                    ended => ended?,
                }
            }
            StmtKind::Try(block, otherwise) => {
                if self.attempt(stmt, block)?.is_none() {
                    frames.push(Frame::Block(otherwise, 0));
                }
            }
            StmtKind::Repeat(block) => self.repeat(stmt, block)?,
            StmtKind::Call(id, args) => {
                let action = &self.model.functions[id.index()];
                let args = self.arguments(action, args)?.ok_or_else(|| self.fail(stmt, Reason::NoValue))?;
                self.begin(action, args, frames);
            }
            StmtKind::Lose => {
                self.report(stmt, Event::Failed);
                return Err(Halt::Lost(stmt.span));
            }
            StmtKind::Return(value) => return Err(Halt::Return(self.eval(value)?)),
            _ => {
                self.simple(stmt)?.map_err(|reason| self.fail(stmt, reason))?;
                self.report(stmt, Event::Ran);
            }
        }
        Ok(())
    }

    /// Runs a block and returns how things stood before it, or undoes it if it fails.
    fn attempt(&mut self, stmt: &Stmt, block: &'a [Stmt]) -> Result<Option<Run<'a>>, Halt<'a>> {
        let before = self.clone();
        let ended = self.run_block(block);
        // The snapshot takes as long as several statements, however small the state.
        self.interpreter.charge(8 + self.copied_since(&before.state) / 16, stmt.span)?;
        match ended {
            Ok(()) => Ok(Some(before)),
            Err(Halt::Fail(..)) => {
                *self = before;
                self.report(stmt, Event::Undone);
                Ok(None)
            }
            Err(halt) => Err(halt),
        }
    }

    fn repeat(&mut self, stmt: &'a Stmt, block: &'a [Stmt]) -> Result<(), Halt<'a>> {
        // Brent's method finds a cycle with one snapshot: that from before the last round numbered by a power of 2.
        let mut landmark = None;
        for round in 1u64.. {
            self.interpreter.charge(1, stmt.span)?;
            let Some(before) = self.attempt(stmt, block)?.filter(|before| !self.is_like(before)) else { break };
            if landmark.as_ref().is_some_and(|landmark| self.is_like(landmark)) {
                let mut endless = self.interpreter.endless.borrow_mut();
                if !endless.contains(&stmt.span) {
                    endless.push(stmt.span);
                }
                return Err(self.fail(stmt, Reason::Endless));
            }
            if round.is_power_of_two() {
                landmark = Some(before);
            }
        }
        Ok(())
    }

    /// Whether the state and the running routine's locals are as in another snapshot.
    fn is_like(&self, other: &Run) -> bool {
        fn look<'r>(run: &'r Run, id: PieceId) -> Option<Likeness<'r>> {
            run.state.piece(id).map(|piece| likeness(id.index(), piece))
        }
        fn stands_alike(value: &Value, a: &Run, b: &Run) -> bool {
            match value {
                &Value::Piece(id) => look(a, id) == look(b, id),
                _ => value.members().iter().all(|member| stands_alike(member, a, b)),
            }
        }
        let base = self.scope.base;
        self.locals[base..] == other.locals[base..]
            && same_state(&self.state, &other.state)
            && self.locals[base..].iter().all(|value| stands_alike(value, self, other))
    }

    /// Runs a statement that has no block. If it fails, it has changed nothing.
    fn simple(&mut self, stmt: &'a Stmt) -> Result<Result<(), Reason>, Box<RunError>> {
        match &stmt.kind {
            StmtKind::Require(condition) => {
                if !self.holds(condition)? {
                    return Ok(Err(Reason::NotTrue));
                }
            }
            StmtKind::Let(local, value) => {
                let value = self.eval(value)?;
                if !self.admits(self.local_type(*local).map(|ty| (ty, &value, stmt.span)))? {
                    return Ok(Err(Reason::NoValue));
                }
                *self.local_mut(*local) = value;
            }
            StmtKind::Assign(pairs) => return self.assign(stmt, pairs),
            StmtKind::Step(pieces, dir) => {
                let (pieces, dir) = (self.eval(pieces)?, self.eval(dir)?);
                return Ok(self.step(&pieces, &dir));
            }
            StmtKind::Add { kind, fields, at } => {
                let (values, at) = (self.eval_all(fields)?, self.eval(at)?);
                let types = self.model.kinds[kind.index()].fields.iter().map(|(_, ty)| ty);
                let Some(cells) = super::pieces::cells_of(&at) else { return Ok(Err(Reason::NoValue)) };
                if !self.admits(types.zip(&values).map(|(ty, value)| (ty, value, stmt.span)))? {
                    return Ok(Err(Reason::NoValue));
                }
                return Ok(self.add(stmt, *kind, values.into_vec(), cells));
            }
            StmtKind::Remove(piece) => {
                let Some(id) = self.eval(piece)?.as_piece() else { return Ok(Err(Reason::NoValue)) };
                self.state.to_mut().pieces[id.index()] = None;
            }
            StmtKind::Push(place, value) => return self.push_or_pop(stmt, place, Some(value)),
            StmtKind::Pop(place) => return self.push_or_pop(stmt, place, None),
            StmtKind::Score(points) => {
                let Some(points) = self.eval(points)?.as_int() else { return Ok(Err(Reason::NoValue)) };
                if points < 0 {
                    return Err(RunError::boxed(stmt.span, Cause::Negative("score", points)));
                }
                let total = (self.score as i64).checked_add(points);
                self.score = total.ok_or_else(|| RunError::boxed(stmt.span, Cause::Trap(Trap::Overflow)))? as u64;
            }
            StmtKind::If(..)
            | StmtKind::For(..)
            | StmtKind::Choose(_)
            | StmtKind::Random(..)
            | StmtKind::Try(..)
            | StmtKind::Repeat(_)
            | StmtKind::Call(..)
            | StmtKind::Lose
            | StmtKind::Return(_) => unreachable!("these statements need frames"),
        }
        Ok(Ok(()))
    }

    fn assign(&mut self, stmt: &Stmt, pairs: &'a [(Place, Expr)]) -> Result<Result<(), Reason>, Box<RunError>> {
        let mut worked_out = SmallVec::<[_; 2]>::new();
        for (place, value) in pairs {
            worked_out.push((self.target(place)?, self.eval(value)?));
        }
        let mut stores = SmallVec::<[_; 2]>::new();
        let mut landings = Landings::new();
        for (target, value) in worked_out {
            let (id, cells) = match target {
                None => return Ok(Err(Reason::NoPlace)),
                Some(Target::Slot(slot)) => {
                    stores.push((slot, value));
                    continue;
                }
                Some(Target::Cell(id)) => {
                    (id, value.as_cell().ok_or(Reason::NoValue).and_then(|to| self.moved(id, to)))
                }
                Some(Target::Cells(id)) => (id, super::pieces::cells_of(&value).ok_or(Reason::NoValue)),
            };
            landings.retain(|(earlier, _)| *earlier != id);
            match cells {
                Ok(cells) => landings.push((id, cells)),
                Err(reason) => return Ok(Err(reason)),
            }
        }
        if !self.admits(stores.iter().map(|(slot, value)| (slot.ty, value, stmt.span)))? {
            return Ok(Err(Reason::NoValue));
        }
        if let Err(reason) = self.land(landings) {
            return Ok(Err(reason));
        }
        for (slot, value) in stores {
            // An earlier store of this statement may have shortened the list that holds the slot.
            if let Some(held) = self.held_mut(&slot) {
                *held = value;
            }
        }
        Ok(Ok(()))
    }

    fn push_or_pop(
        &mut self,
        stmt: &Stmt,
        place: &'a Place,
        pushed: Option<&'a Expr>,
    ) -> Result<Result<(), Reason>, Box<RunError>> {
        let (target, pushed) = (self.target(place)?, pushed.map(|value| self.eval(value)).transpose()?);
        let Some(Target::Slot(slot)) = target else { return Ok(Err(Reason::NoPlace)) };
        let (Type::List(entry, max), Some(Value::List(list))) = (slot.ty.required(), self.held(&slot)) else {
            return Ok(Err(Reason::NoPlace));
        };
        match &pushed {
            None if list.is_empty() => return Ok(Err(Reason::Empty)),
            Some(_) if list.len() >= *max => return Ok(Err(Reason::Full)),
            Some(value) if !self.admits([(&**entry, value, stmt.span)])? => return Ok(Err(Reason::NoValue)),
            _ => {}
        }
        if let Some(Value::List(list)) = self.held_mut(&slot) {
            match pushed {
                Some(value) => Arc::make_mut(list).push(value),
                None => drop(Arc::make_mut(list).pop()),
            }
        }
        Ok(Ok(()))
    }

    /// Works out a place. There is none if its piece is `none`, or an index is out of range.
    fn target(&mut self, place: &'a Place) -> Result<Option<Target<'a>>, Box<RunError>> {
        let model = self.model;
        let root = match &place.root {
            Root::Cell(piece) => return Ok(self.eval(piece)?.as_piece().map(Target::Cell)),
            Root::Cells(piece) => return Ok(self.eval(piece)?.as_piece().map(Target::Cells)),
            Root::Var(id) => Some((Owner::Var(*id), &model.vars[id.index()].ty)),
            Root::Local(id) => Some((Owner::Local(*id), self.local_type(*id).expect("only a `var` is assigned"))),
            Root::Field(piece, field) => self.eval(piece)?.as_piece().and_then(|id| {
                Some((Owner::Field(id, *field), &model.kinds[self.state.piece(id)?.kind.index()].fields[*field].1))
            }),
        };
        let indices = self.eval_all(&place.path)?;
        let slot = root.and_then(|(owner, ty)| {
            indices.iter().try_fold(Slot { owner, path: SmallVec::new(), ty }, |mut slot, index| {
                let (index_type, entry) = match slot.ty.required() {
                    Type::Array(index_type, entry) => (Some(&**index_type), entry),
                    Type::List(entry, _) => (None, entry),
                    other => unreachable!("{other:?} has no entries"),
                };
                slot.path.push(self.slot(self.held(&slot)?, index_type, index)?);
                Some(Slot { ty: entry, ..slot })
            })
        });
        Ok(slot.map(Target::Slot))
    }

    fn held(&self, slot: &Slot) -> Option<&Value> {
        let root = match slot.owner {
            Owner::Var(id) => &self.state.vars[id.index()],
            Owner::Local(id) => self.local(id),
            Owner::Field(id, field) => &self.state.piece(id)?.fields[field],
        };
        slot.path.iter().try_fold(root, |value, &i| value.members().get(i))
    }

    fn held_mut(&mut self, slot: &Slot) -> Option<&mut Value> {
        let root = match slot.owner {
            Owner::Var(id) => &mut self.state.to_mut().vars[id.index()],
            Owner::Local(id) => self.local_mut(id),
            Owner::Field(id, field) => &mut self.piece_mut(id).fields[field],
        };
        slot.path.iter().try_fold(root, |value, &i| match value {
            Value::List(entries) => Arc::make_mut(entries).get_mut(i),
            _ => None,
        })
    }
}
