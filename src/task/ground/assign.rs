//! Assignments, `push` and `pop` in one case.

use super::pieces::Cells;
use super::stmt::outline_cells;
use super::symbol::Symbol;
use super::{Grounder, Halt, Step};
use crate::model::{Expr, Offset, PieceId, Place, Root, Routine, Type, Value, ops};
use crate::task::Class;
use smallvec::SmallVec;
use std::rc::Rc;

/// A place with its piece and indices worked out.
struct Slot<'r> {
    root: &'r Root,
    piece: Option<PieceId>,
    path: SmallVec<[usize; 2]>,
    /// `None` for a piece's cell or cells.
    ty: Option<&'r Type>,
}

impl<'a> Grounder<'a> {
    pub(super) fn assign<'r>(&mut self, routine: &'r Routine, pairs: &'r [(Place, Expr)]) -> Step
    where
        'a: 'r,
    {
        let mut worked_out = SmallVec::<[_; 2]>::new();
        for (place, value) in pairs {
            worked_out.push((self.slot(routine, place)?, self.eval(value)?));
        }
        let (mut stores, mut landings) = (Vec::new(), SmallVec::<[(PieceId, Cells); 2]>::new());
        for (slot, value) in worked_out {
            match slot.ok_or(Halt::Failed)? {
                slot @ Slot { ty: Some(ty), .. } => stores.push((slot, value, ty)),
                Slot { root, piece, .. } => {
                    let (piece, to) = (piece.ok_or(Halt::Failed)?, self.known(value)?);
                    let cells = if let Root::Cell(_) = root { self.leapt(piece, &to) } else { outline_cells(&to) }?;
                    landings.retain(|(earlier, _)| *earlier != piece);
                    landings.push((piece, cells));
                }
            }
        }
        self.admit(stores.iter().map(|(_, value, ty)| (value, *ty)))?;
        let lifted =
            landings.iter().map(|(piece, _)| self.lift(&Value::Piece(*piece))).collect::<Step<SmallVec<[_; 2]>>>()?;
        for ((piece, cells), stand) in landings.into_iter().zip(lifted) {
            self.land(piece, stand.class, cells)?;
        }
        stores.into_iter().try_for_each(|(slot, value, _)| self.store(&slot, value))
    }

    /// The cells of a piece once its `.cell` has leapt to another.
    fn leapt(&self, piece: PieceId, to: &Value) -> Step<Cells> {
        let (board, stand) = (&self.model.board, self.stand(&Value::Piece(piece)).ok_or(Halt::Failed)?);
        let (from, to) = (board.position(stand.cells[0]), board.position(to.as_cell().ok_or(Halt::Failed)?));
        let by = Offset { y: to.y - from.y, x: to.x - from.x };
        stand.cells.iter().map(|&cell| board.leap(cell, by).ok_or(Halt::Failed)).collect()
    }

    pub(super) fn push_or_pop<'r>(&mut self, routine: &'r Routine, place: &'r Place, pushed: Option<&Expr>) -> Step
    where
        'a: 'r,
    {
        let (slot, pushed) = (self.slot(routine, place)?, pushed.map(|value| self.eval(value)).transpose()?);
        let slot = slot.ok_or(Halt::Failed)?;
        let Some(Type::List(entry, max)) = slot.ty.map(Type::required) else { return Err(Halt::Failed) };
        let list = slot.path.iter().try_fold(self.root(&slot), |outer, &at| self.entry(outer, at))?;
        let list = match self.opened(list)? {
            Symbol::Subset(list) => {
                let changed = self.pushed_or_popped(&list, pushed, entry, *max)?;
                return self.store(&slot, changed);
            }
            Symbol::Items(mut items) if self.world.splits() => {
                match pushed {
                    Some(value) if items.len() < *max => {
                        self.admit([(&value, &**entry)]).map(|()| Rc::make_mut(&mut items).push(value))?
                    }
                    None if Rc::make_mut(&mut items).pop().is_some() => {}
                    _ => return Err(Halt::Failed),
                }
                return self.store(&slot, Symbol::Items(items));
            }
            items @ Symbol::Items(_) => self.known(items)?.into(),
            other => other,
        };
        let lengths = if pushed.is_some() { 0..*max } else { 1..usize::MAX };
        self.insist(&list, |list| !list.is_none() && lengths.contains(&list.members().len()))?;
        let changed = match pushed {
            Some(value) => {
                self.admit([(&value, &**entry)])?;
                self.combine(list, value, |list, value| Ok(Value::list(list.members().iter().chain([value]).cloned())))?
            }
            None => {
                self.map(list, |list| Ok(Value::list(list.members()[..list.members().len() - 1].iter().cloned())))?
            }
        };
        self.store(&slot, changed)
    }

    /// Works out a place. There is none if its piece is `none`, or an index is out of range.
    fn slot<'r>(&mut self, routine: &'r Routine, place: &'r Place) -> Step<Option<Slot<'r>>>
    where
        'a: 'r,
    {
        let (model, root) = (self.model, &place.root);
        let piece = match root {
            Root::Field(piece, _) | Root::Cell(piece) | Root::Cells(piece) => self.value(piece)?,
            Root::Var(_) | Root::Local(_) => Value::None,
        };
        let indices = place.path.iter().map(|index| self.value(index)).collect::<Step<SmallVec<[_; 2]>>>()?;
        let ty = match (root, self.stand(&piece)) {
            (Root::Var(var), _) => Some(&model.vars[var.index()].ty),
            (Root::Local(local), _) => routine.locals[local.index()].ty.as_ref(),
            (_, None) => return Ok(None),
            (Root::Field(_, field), Some(stand)) => Some(&model.kinds[self.class(stand).kind.index()].fields[*field].1),
            (Root::Cell(_) | Root::Cells(_), _) => None,
        };
        let mut slot = Slot { root, piece: piece.as_piece(), path: SmallVec::new(), ty };
        let mut held = if indices.is_empty() { Symbol::NONE } else { self.root(&slot) };
        for index in &indices {
            let (indexed_by, entry) = match slot.ty.map(Type::required) {
                Some(Type::Array(indexed_by, entry)) => (Some(&**indexed_by), entry),
                Some(Type::List(entry, _)) => (None, entry),
                _ => return Ok(None),
            };
            let Some(at) = ops::position(model, indexed_by, index) else { return Ok(None) };
            held = self.indexable(held)?;
            let is_inside = match &held {
                Symbol::Items(items) => at < items.len(),
                list => self.satisfies(list, |list| at < list.members().len())?,
            };
            if !is_inside {
                return Ok(None);
            }
            held = self.entry(held, at)?;
            slot.path.push(at);
            slot.ty = Some(entry);
        }
        Ok(Some(slot))
    }

    fn entry(&mut self, list: Symbol, at: usize) -> Step<Symbol> {
        match self.indexable(list)? {
            list @ Symbol::Of(..) => self.map(list, |list| Ok(list.members().get(at).cloned().unwrap_or_default())),
            list => Ok(list.entry(at)),
        }
    }

    /// The same list, in a form whose entries have fixed positions.
    fn indexable(&mut self, list: Symbol) -> Step<Symbol> {
        if let Symbol::Subset(_) = list { self.known(list).map(Symbol::Known) } else { self.opened(list) }
    }

    fn root(&self, slot: &Slot) -> Symbol {
        match slot.root {
            Root::Var(var) => self.vars[var.index()].clone(),
            Root::Local(local) => self.locals[self.frame + local.index()].clone(),
            Root::Field(_, field) => {
                let stand = slot.piece.and_then(|piece| self.stand(&Value::Piece(piece)));
                stand.map_or(Symbol::NONE, |stand| self.class(stand).fields[*field].clone().into())
            }
            Root::Cell(_) | Root::Cells(_) => Symbol::NONE,
        }
    }

    fn store(&mut self, slot: &Slot, value: Symbol) -> Step {
        let whole = self.replaced(self.root(slot), &slot.path, value)?;
        match (slot.root, slot.piece) {
            (Root::Var(var), _) => self.vars[var.index()] = whole,
            (Root::Local(local), _) => self.bind(*local, whole),
            (Root::Field(_, field), Some(piece)) => {
                let value = self.known(whole)?;
                let mut stand = self.lift(&Value::Piece(piece))?;
                let mut class: Class = self.class(&stand).clone();
                class.fields[*field] = value;
                stand.class = self.world.intern(class)?;
                self.pieces[piece.index()].now = Some(stand);
            }
            _ => {}
        }
        Ok(())
    }

    /// A value with the part at a path replaced. An earlier store may have shortened a list; that part is then left.
    fn replaced(&mut self, whole: Symbol, path: &[usize], part: Symbol) -> Step<Symbol> {
        let Some((&at, rest)) = path.split_first() else { return Ok(part) };
        let whole = self.indexable(whole)?;
        let old = self.entry(whole.clone(), at)?;
        let part = self.replaced(old, rest, part)?;
        let Some(mut items) = whole.entries() else {
            return self.combine(whole, part, |list, part| {
                let entries =
                    list.members().iter().enumerate().map(|(i, old)| if i == at { part } else { old }.clone());
                Ok(if list.is_none() { Value::None } else { Value::list(entries) })
            });
        };
        self.spend(items.len() / 8)?;
        if let Some(entry) = Rc::make_mut(&mut items).get_mut(at) {
            *entry = part;
        }
        Ok(Symbol::Items(items))
    }
}
