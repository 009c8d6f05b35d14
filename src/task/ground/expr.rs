//! Evaluates expressions in one case.

use super::symbol::Symbol;
use super::{Declined, Grounder, Halt, Step};
use crate::model::{Binary, Body, CellTest, Expr, ExprKind, Fold, LocalId, Piece, Property};
use crate::model::{Routine, Sort, Unary, Value, Wanted, ops};
use crate::task::Class;
use std::rc::Rc;

impl Grounder<'_> {
    pub(super) fn eval(&mut self, expr: &Expr) -> Step<Symbol> {
        self.at = expr.span;
        self.spend(1)?;
        let symbol = match &expr.kind {
            ExprKind::Const(value) => value.clone().into(),
            ExprKind::Local(local) => self.local(*local)?,
            ExprKind::Var(var) => self.vars[var.index()].clone(),
            ExprKind::Pieces(kind) => Value::set(self.pieces_of(*kind)?.map(Value::Piece)).into(),
            ExprKind::Named(id) => self.named(*id)?.map_or(Symbol::NONE, |piece| Value::Piece(piece).into()),
            ExprKind::PieceAt(kind, cell) => match self.value(cell)?.as_cell() {
                Some(cell) => self.piece_at(*kind, cell)?.map_or(Symbol::NONE, |piece| Value::Piece(piece).into()),
                None => Symbol::NONE,
            },
            ExprKind::Property(piece, property) => {
                let piece = self.value(piece)?;
                self.property(&piece, *property).into()
            }
            ExprKind::Free(cell) => match self.value(cell)?.as_cell() {
                Some(cell) => truth(self.is_free(cell)?),
                None => truth(false),
            },
            ExprKind::Changed => truth(self.pieces_differ(&[]) || self.vars_differ(&self.world.vars.clone())?),
            ExprKind::Picture(placements) => truth(self.looks_like(placements)?),
            ExprKind::Unary(op, operand) => self.unary(*op, operand)?,
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right)?,
            ExprKind::And(left, right) => match self.holds(left)? {
                true => self.as_bool(right)?,
                false => truth(false),
            },
            ExprKind::Or(left, right) => match self.holds(left)? {
                true => truth(true),
                false => self.as_bool(right)?,
            },
            ExprKind::If(test, yes, no) => {
                let taken = if self.holds(test)? { yes } else { no };
                self.eval(taken)?
            }
            ExprKind::Match(subject, arms, otherwise) => {
                let subject = self.value(subject)?;
                self.eval(arms.iter().find(|(value, _)| *value == subject).map_or(otherwise, |(_, arm)| arm))?
            }
            ExprKind::Call(function, args) => {
                let args = self.eval_all(args)?;
                self.call(&self.model.functions[function.index()], args)?
            }
            ExprKind::Index(base, index) => {
                let (entries, index) = (self.eval(base)?, self.eval(index)?);
                self.index(entries, &base.sort, index)?
            }
            ExprKind::Slice(list, first, last) => {
                let (list, first, last) = (self.eval(list)?, self.value(first)?, self.value(last)?);
                self.slice(list, first.as_int().zip(last.as_int()))?
            }
            ExprKind::OrElse(inner, otherwise) => match self.eval(inner)? {
                Symbol::Known(Value::None) => otherwise.clone().into(),
                Symbol::Of(variable, table) if self.such_that(variable, &table, Value::is_none) != 0 => {
                    self.map(Symbol::Of(variable, table), |it| Ok(if it.is_none() { otherwise } else { it }.clone()))?
                }
                other => other,
            },
            ExprKind::Set(members) => {
                let members = self.eval_all(members)?;
                self.set(members)?
            }
            ExprKind::List(entries) => list(self.eval_all(entries)?),
            ExprKind::Table(fill, entries) => self.table(&expr.sort, fill, entries)?,
            ExprKind::Fold(fold, binder, body) => self.fold(*fold, binder, body)?,
        };
        refuse_many_pieces(&expr.sort, self.opened(symbol)?)
    }

    pub(super) fn eval_all(&mut self, exprs: &[Expr]) -> Step<Vec<Symbol>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Step<Value> {
        let symbol = self.eval(expr)?;
        self.known(symbol)
    }

    pub(super) fn holds(&mut self, expr: &Expr) -> Step<bool> {
        let symbol = self.eval(expr)?;
        self.satisfies(&symbol, Value::is_true)
    }

    fn as_bool(&mut self, expr: &Expr) -> Step<Symbol> {
        let symbol = self.eval(expr)?;
        self.map(symbol, |value| Ok(Value::Bool(value.is_true())))
    }

    fn local(&self, local: LocalId) -> Step<Symbol> {
        let is_gone = |value: &Value| value.as_piece().is_some() && self.stand(value).is_none();
        match &self.locals[self.frame + local.index()] {
            Symbol::Known(value) if is_gone(value) => Ok(Symbol::NONE),
            Symbol::Known(value) if value.members().first().is_some_and(is_gone) => Err(Declined::ManyPieces.into()),
            other => Ok(other.clone()),
        }
    }

    pub(super) fn bind(&mut self, local: LocalId, symbol: Symbol) {
        self.locals[self.frame + local.index()] = symbol;
    }

    fn property(&self, piece: &Value, property: Property) -> Value {
        let Some(stand) = self.stand(piece) else {
            return if property == Property::Cells { Value::set([]) } else { Value::None };
        };
        let Class { kind, fields, .. } = self.class(stand);
        let plain =
            || Piece { kind: *kind, cells: stand.cells.clone(), fields: Vec::new(), symbol: None, set_apart: false };
        match property {
            Property::Cell => Value::Cell(stand.cells[0]),
            Property::Cells => Value::set(stand.cells.iter().copied().map(Value::Cell)),
            Property::Width => Value::Int(plain().width(&self.model.board)),
            Property::Height => Value::Int(plain().height(&self.model.board)),
            Property::Field(at) => fields[at].clone(),
        }
    }

    fn looks_like(&mut self, placements: &[Vec<CellTest>]) -> Step<bool> {
        'placements: for tests in placements {
            for test in tests {
                if !self.matches(test)? {
                    continue 'placements;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn matches(&mut self, CellTest { cell, wanted }: &CellTest) -> Step<bool> {
        self.spend(1)?;
        match wanted {
            Wanted::NoSolid => self.is_free(*cell),
            Wanted::Layer(layer, value) => {
                let entry = self.vars[layer.index()].entry(cell.index());
                self.equal(&entry, &value.clone().into())
            }
            Wanted::Kind(..) | Wanted::Piece(_) => {
                match self.world.classes.iter().find(|class| pictures(wanted, class)) {
                    Some(class) => {
                        let variable = self.world.place(class.kind, *cell);
                        Ok(self.occupant(variable, *cell, |class| pictures(wanted, class))?.is_some())
                    }
                    None => Ok(false),
                }
            }
        }
    }

    fn unary(&mut self, op: Unary, operand: &Expr) -> Step<Symbol> {
        match (op, &operand.kind) {
            (Unary::Len, ExprKind::Pieces(kind)) => {
                return Ok(Value::Int(self.census(*kind).ok_or(Declined::ManyPieces)? as i64).into());
            }
            (Unary::First | Unary::Last, ExprKind::Fold(Fold::Set | Fold::List, binder, body)) => {
                if let Some(member) = self.first_passing(binder, body, op == Unary::Last)? {
                    return Ok(member);
                }
            }
            (Unary::Only, ExprKind::Pieces(kind)) => {
                return Ok(self.pieces_of(*kind)?.map_or(Symbol::NONE, |piece| Value::Piece(piece).into()));
            }
            _ => {}
        }
        let board = &self.model.board;
        match (op, self.eval(operand)?) {
            (Unary::Len, Symbol::Items(items)) => Ok(Value::Int(items.len() as i64).into()),
            (Unary::First, Symbol::Items(items)) => Ok(items.first().cloned().unwrap_or(Symbol::NONE)),
            (Unary::Last, Symbol::Items(items)) => Ok(items.last().cloned().unwrap_or(Symbol::NONE)),
            (Unary::First | Unary::Last, Symbol::Subset(subset)) => Ok(self
                .end_of(&subset, op == Unary::Last)?
                .map_or(Symbol::NONE, |at| subset.members[at].0.clone().into())),
            (_, operand) => self.map(operand, |value| ops::unary(board, op, value)),
        }
    }

    fn binary(&mut self, op: Binary, left: &Expr, right: &Expr) -> Step<Symbol> {
        if let (Binary::In, ExprKind::Pieces(kind)) = (op, &right.kind) {
            let piece = self.value(left)?;
            return Ok(truth(self.stand(&piece).is_some_and(|it| kind.is_none_or(|kind| self.class(it).kind == kind))));
        }
        if let (Binary::In, ExprKind::Binary(Binary::Range, lo, hi)) = (op, &right.kind) {
            let (number, lo, hi) = (self.eval(left)?, self.value(lo)?, self.value(hi)?);
            return self.map(number, |number| Ok(Value::Bool(!lo.is_none() && lo <= *number && *number <= hi)));
        }
        if matches!(op, Binary::Less | Binary::LessEqual | Binary::Min | Binary::Max) && left.sort.holds_pieces() {
            return Err(Declined::ManyPieces.into());
        }
        let is_comparison = matches!(op, Binary::Equal | Binary::NotEqual | Binary::Less | Binary::LessEqual);
        let mut operand = |own: &Expr, other: &Expr| match (&own.kind, &other.kind) {
            (ExprKind::Unary(Unary::Len, all), &ExprKind::Const(Value::Int(limit)))
                if is_comparison && self.world.has_split && !all.sort.holds_pieces() =>
            {
                let Symbol::Subset(subset) = self.eval(all)? else { return self.eval(own) };
                Ok(Value::Int(self.len_beside(&subset, limit)?).into())
            }
            _ => self.eval(own),
        };
        let (a, b, board) = (operand(left, right)?, operand(right, left)?, &self.model.board);
        if (matches!(a, Symbol::Subset(_)) || matches!(b, Symbol::Subset(_)))
            && let Some(result) = self.on_subsets(op, &a, &b)?
        {
            return Ok(result);
        }
        let has_items = matches!(a, Symbol::Items(_)) || matches!(b, Symbol::Items(_));
        match op {
            Binary::Equal | Binary::NotEqual if has_items => Ok(truth(self.equal(&a, &b)? == (op == Binary::Equal))),
            Binary::In
                if let Symbol::Items(items) = &b
                    && self.world.splits() =>
            {
                items.iter().try_fold(false, |found, item| Ok(found || self.equal(&a, item)?)).map(truth)
            }
            Binary::Concat if has_items => {
                let (a, b) = (self.members(a)?, self.members(b)?);
                Ok(list(a.into_iter().chain(b).collect()))
            }
            _ => {
                let result = self.combine(a, b, |a, b| ops::binary(board, op, a, b))?;
                if let Symbol::Known(value) = &result {
                    self.spend(value.members().len())?;
                }
                Ok(result)
            }
        }
    }

    fn index(&mut self, entries: Symbol, sort: &Sort, index: Symbol) -> Step<Symbol> {
        let indices = if let Sort::Array(indices, _) = sort { Some(&**indices) } else { None };
        if let Symbol::Items(_) = entries {
            let index = self.known(index)?;
            return Ok(ops::position(self.model, indices, &index).map_or(Symbol::NONE, |at| entries.entry(at)));
        }
        let model = self.model;
        self.combine(entries, index, |entries, index| {
            Ok(ops::position(model, indices, index)
                .and_then(|at| entries.members().get(at))
                .cloned()
                .unwrap_or_default())
        })
    }

    fn slice(&mut self, entries: Symbol, ends: Option<(i64, i64)>) -> Step<Symbol> {
        let (first, last) = ends.unwrap_or((0, -1));
        let entries = self.members(entries)?.into_iter().zip(0..);
        Ok(list(entries.filter(|(_, at)| (first..=last).contains(at)).map(|(entry, _)| entry).collect()))
    }

    pub(super) fn set(&mut self, members: Vec<Symbol>) -> Step<Symbol> {
        let members = members.into_iter().map(|member| self.known(member)).collect::<Step<Vec<_>>>()?;
        Ok(Value::set(members).into())
    }

    fn table(&mut self, sort: &Sort, fill: &Expr, keyed: &[(Expr, Expr)]) -> Step<Symbol> {
        let Sort::Array(indices, _) = sort else { return Err(Halt::Fault) };
        let count = indices.count(self.model) as usize;
        self.spend(count)?;
        let mut entries = vec![self.eval(fill)?; count];
        for (key, entry) in keyed {
            let (key, entry) = (self.value(key)?, self.eval(entry)?);
            match indices.position(self.model, &key) {
                Some(at) => entries[at] = entry,
                None => return Err(Declined::Table.into()),
            }
        }
        Ok(list(entries))
    }

    /// The members of a collection, in order.
    pub(super) fn members(&mut self, collection: Symbol) -> Step<Vec<Symbol>> {
        let members: Vec<Symbol> = match self.opened(collection)? {
            Symbol::Items(items) => items.to_vec(),
            other => self.known(other)?.members().iter().cloned().map(Symbol::Known).collect(),
        };
        self.spend(members.len())?;
        Ok(members)
    }

    /// Runs `body` in a new frame for the routine, or fails if an argument is missing.
    pub(super) fn within<T>(
        &mut self,
        routine: &Routine,
        args: Vec<Symbol>,
        body: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        self.admit(args.iter().zip(&routine.locals).filter_map(|(arg, local)| Some((arg, local.ty.as_ref()?))))?;
        let (outer, frame) = (self.frame, self.locals.len());
        self.locals.extend(args);
        self.locals.resize(frame + routine.locals.len(), Symbol::NONE);
        self.frame = frame;
        let result = body(self);
        self.locals.truncate(frame);
        self.frame = outer;
        result
    }

    /// The value of a def, a goal, a `lose` or a cost.
    pub(super) fn call(&mut self, routine: &Routine, args: Vec<Symbol>) -> Step<Symbol> {
        let result = self.catching(|this| {
            this.within(routine, args, |this| match &routine.body {
                Body::Expr(expr) => this.eval(expr),
                Body::Block(block) => Ok(this.run(routine, block)?.unwrap_or(Symbol::NONE)),
            })
        })?;
        Ok(result.unwrap_or(Symbol::NONE))
    }
}

/// Whether a picture's symbol stands for pieces of this class.
pub fn pictures(wanted: &Wanted, class: &Class) -> bool {
    match wanted {
        Wanted::Kind(kind, fields) => {
            class.kind == *kind && fields.iter().all(|(at, value)| class.fields[*at] == *value)
        }
        Wanted::Piece(id) => class.set_apart == Some(*id),
        Wanted::NoSolid | Wanted::Layer(..) => false,
    }
}

/// Pieces are ordered by where they stand and drop out when removed, which matters only where there are two.
fn refuse_many_pieces(sort: &Sort, symbol: Symbol) -> Step<Symbol> {
    let is_simple =
        |value: &Value| value.members().len() <= 1 && value.members().iter().all(|it| it.members().is_empty());
    match &symbol {
        _ if !sort.holds_pieces() => Ok(symbol),
        Symbol::Known(value) if is_simple(value) => Ok(symbol),
        _ => Err(Declined::ManyPieces.into()),
    }
}

pub fn truth(holds: bool) -> Symbol {
    Value::Bool(holds).into()
}

/// A list, plain if all its entries are.
pub fn list(entries: Vec<Symbol>) -> Symbol {
    let plain = entries.iter().map(|entry| if let Symbol::Known(value) = entry { Some(value.clone()) } else { None });
    match plain.collect::<Option<Vec<Value>>>() {
        Some(values) => Value::list(values).into(),
        None => Symbol::Items(Rc::new(entries)),
    }
}
