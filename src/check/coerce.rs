//! Writes out the conversions that an author leaves unsaid.

use super::cause::Cause;
use super::checker::{Checked, Checker, every};
use super::expr::{constant, value_of};
use super::frame::Facts;
use super::infer::{join, loose};
use crate::model::{Binary, Binder, Expr, ExprKind, Fold, KindId, Sort, Type, Unary, Value};
use crate::syntax::ast;

/// Whether a value of the sort is one of the type's sort as it stands.
fn is_already(sort: &Sort, ty: &Type) -> bool {
    match (sort, ty.required()) {
        (Sort::Nothing, _) | (Sort::Piece(_), Type::Piece(None)) => true,
        (Sort::Set(a), Type::Set(b, _)) | (Sort::List(a), Type::List(b, _)) => is_already(a, b),
        (Sort::Array(a_index, a), Type::Array(b_index, b)) => a_index == b_index && is_already(a, b),
        (_, Type::Array(..) | Type::Set(..) | Type::List(..)) => false,
        (_, scalar) => *sort == scalar.sort(),
    }
}

/// Whether a value of the sort can be turned into one of the type.
fn converts(sort: &Sort, ty: &Type) -> bool {
    match (sort, ty.required()) {
        (Sort::Offset, Type::Cell) | (Sort::Piece(None), Type::Piece(_)) => true,
        (Sort::Set(member), Type::Cell | Type::Piece(_)) => member.member().is_none() && converts(member, ty),
        (Sort::Set(a), Type::Set(b, _)) | (Sort::List(a) | Sort::Array(_, a), Type::List(b, _)) => converts(a, b),
        (Sort::List(a) | Sort::Array(_, a), Type::Array(_, b)) if converts(a, b) => true,
        (Sort::Set(member), Type::Array(..)) if **member == Sort::Nothing => true,
        (_, Type::Array(_, entry)) => converts(sort, entry),
        _ => is_already(sort, ty),
    }
}

impl<'a> Checker<'a> {
    /// Checks an expression where a value of the type is wanted.
    pub fn expect(&mut self, written: &'a ast::Expr, ty: &Type) -> Checked<Expr> {
        let expr = self.expr(written, Some(ty))?;
        self.coerce(expr, ty)
    }

    /// Turns an expression into one of the type's sort. Whether the value is within the type is left to the store.
    pub fn coerce(&mut self, expr: Expr, ty: &Type) -> Checked<Expr> {
        let fills = |sort: &Sort| *sort == Sort::Nothing && matches!(ty, Type::Array(..));
        let is_table = matches!((&expr.kind, &expr.sort), (ExprKind::Const(_), Sort::Array(..)));
        if is_already(&expr.sort, ty) && !fills(&expr.sort) && !is_table {
            return Ok(expr);
        }
        if !converts(&expr.sort, ty) {
            return self.mismatch(&expr, &self.a(&ty.sort()));
        }
        let span = expr.span;
        let expr = match expr.kind {
            ExprKind::If(condition, then, otherwise) => {
                let (then, otherwise) = (self.coerce(*then, ty)?, self.coerce(*otherwise, ty)?);
                return Ok(Expr {
                    kind: ExprKind::If(condition, then.into(), otherwise.into()),
                    sort: ty.sort(),
                    span,
                });
            }
            ExprKind::Match(subject, arms, otherwise) => {
                let arms = every(arms.into_iter().map(|(value, result)| Ok((value, self.coerce(result, ty)?))))?;
                let otherwise = if otherwise.sort == Sort::Nothing { *otherwise } else { self.coerce(*otherwise, ty)? };
                return Ok(Expr { kind: ExprKind::Match(subject, arms, otherwise.into()), sort: ty.sort(), span });
            }
            _ => expr,
        };
        match (&expr.sort, ty.required()) {
            (_, array @ Type::Array(index, entry)) => self.fill_array(expr, array, index, entry),
            (Sort::Offset, _) => self.pair_as_cell(expr),
            (Sort::Piece(_), &Type::Piece(Some(kind))) => Ok(self.narrow(expr, kind)),
            (Sort::Set(_), Type::Cell | Type::Piece(_)) => {
                let only = self.only(expr)?;
                self.coerce(only, ty)
            }
            (_, Type::Set(member, _) | Type::List(member, _)) => self.convert_members(expr, member, ty.sort()),
            _ => unreachable!("`converts` allows nothing else"),
        }
    }

    pub fn coerce_if_possible(&mut self, expr: Expr, ty: &Type) -> Checked<Expr> {
        if expr.sort != Sort::Nothing && converts(&expr.sort, ty) { self.coerce(expr, ty) } else { Ok(expr) }
    }

    /// Turns an expression into one of a sort that [`join`] gave for it.
    pub fn convert(&mut self, expr: Expr, sort: &Sort) -> Checked<Expr> {
        if expr.sort == *sort || expr.sort == Sort::Nothing { Ok(expr) } else { self.coerce(expr, &loose(sort)) }
    }

    /// The sort that the expressions share.
    pub fn common_sort<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Checked<Sort> {
        let (mut sort, mut first) = (Sort::Nothing, None);
        for expr in exprs {
            let Some(joined) = join(&sort, &expr.sort) else {
                let (so_far, second) = (self.a(&sort), self.a(&expr.sort));
                let mut problem = Cause::Unlike { first: &so_far, second: &second }.at(expr.span);
                problem.labels.extend(first.map(|span| (span, so_far)));
                return Err(self.report(problem));
            };
            first = first.or((joined != Sort::Nothing).then_some(expr.span));
            sort = joined;
        }
        Ok(sort)
    }

    /// The only member of a set.
    pub fn only(&mut self, set: Expr) -> Checked<Expr> {
        let (sort, span) = (set.sort.member().cloned().unwrap_or(Sort::Nothing), set.span);
        self.unary(Unary::Only, set, sort, span)
    }

    /// The piece or cell that a set stands for; anything else is itself.
    pub fn one(&mut self, expr: Expr) -> Checked<Expr> {
        if *super::infer::single(&expr.sort) == expr.sort { Ok(expr) } else { self.only(expr) }
    }

    fn pair_as_cell(&mut self, pair: Expr) -> Checked<Expr> {
        if self.leaps.contains(&pair.span) {
            return self.mismatch(&pair, "a Cell");
        }
        let span = pair.span;
        self.need_map(&"a cell given as a pair", span)?;
        let board = &self.model.board;
        if let Some(at) = value_of(&pair).and_then(Value::as_offset)
            && board.cell_at(at).is_none()
        {
            let inside = (0..board.width as i32).contains(&at.x) && (0..board.height as i32).contains(&at.y);
            let why = match inside {
                true if board.geometry == crate::model::Geometry::Hex => "this is a wall, or between two cells".into(),
                true => "this is a wall".to_owned(),
                false => format!("the map is {} by {}", board.width, board.height),
            };
            return self
                .fail_in_level(span, Cause::NotACell { pair: &format_args!("({}, {})", at.x, at.y), why: &why });
        }
        self.unary(Unary::ToCell, pair, Sort::Cell, span)
    }

    /// The piece if it is of this kind, and otherwise `none`.
    pub fn narrow(&mut self, piece: Expr, kind: KindId) -> Expr {
        let (one, span) = (Sort::Piece(Some(kind)), piece.span);
        if let ExprKind::PieceAt(None, cell) = &piece.kind
            && !self.model.kinds.iter().any(|kind| kind.ghost)
        {
            return Expr { kind: ExprKind::PieceAt(Some(kind), cell.clone()), sort: one, span };
        }
        let many = Sort::Set(one.clone().into());
        let local = self.new_local("_", one.clone(), Facts::default());
        let same = ExprKind::Binary(Binary::Equal, self.local(local, span).into(), piece.into());
        let over = Expr { kind: ExprKind::Pieces(Some(kind)), sort: many.clone(), span };
        let binder = Binder { local, over, filter: Some(Expr { kind: same, sort: Sort::Bool, span }) };
        let found =
            Expr { kind: ExprKind::Fold(Fold::Set, binder.into(), self.local(local, span).into()), sort: many, span };
        Expr { kind: ExprKind::Unary(Unary::Only, found.into()), sort: one, span }
    }

    /// Converts each member of a collection, which becomes one of `sort`.
    pub fn convert_members(&mut self, all: Expr, member: &Type, sort: Sort) -> Checked<Expr> {
        let (span, is_set) = (all.span, matches!(sort, Sort::Set(_)));
        let from = all.sort.member().cloned().unwrap_or(Sort::Nothing);
        let fold = if is_set { Fold::Set } else { Fold::List };
        let members = match all.kind {
            ExprKind::Const(Value::None) => return Ok(constant(Value::None, sort, span)),
            ExprKind::Const(values) => {
                self.spend(values.members().len() as u64, span)?;
                values.members().iter().map(|value| constant(value.clone(), from.clone(), span)).collect()
            }
            ExprKind::List(members) => members,
            ExprKind::Set(members) if is_set => members,
            ExprKind::Fold(was, binder, body) if was == fold => {
                let body = self.coerce(*body, member)?;
                return Ok(Expr { kind: ExprKind::Fold(fold, binder, body.into()), sort: list_of(sort), span });
            }
            _ if is_already(&from, member) && is_set == matches!(all.sort, Sort::Set(_)) => return Ok(all),
            _ => {
                let local = self.new_local("_", from, Facts::default());
                let body = self.coerce(self.local(local, span), member)?;
                let binder = Binder { local, over: all, filter: None };
                return Ok(Expr { kind: ExprKind::Fold(fold, binder.into(), body.into()), sort: list_of(sort), span });
            }
        };
        let members = members.into_iter().map(|one| self.coerce(one, member)).collect::<Checked<_>>()?;
        self.literal(members, sort, span)
    }

    fn fill_array(&mut self, expr: Expr, array: &Type, index: &Type, entry: &Type) -> Checked<Expr> {
        let (span, wanted) = (expr.span, index.count(&self.model));
        let by_entry = matches!(&expr.sort, Sort::List(from) | Sort::Array(_, from) if converts(from, entry));
        if let (true, ExprKind::Const(values), Sort::Array(keys, from)) = (by_entry, &expr.kind, &expr.sort) {
            let pairs =
                keys.values(&self.model).into_iter().zip(values.members()).filter(|(_, value)| !value.is_none());
            let pair = |(key, value): (Value, &Value)| {
                (constant(key, keys.sort(), span), constant(value.clone(), (**from).clone(), span))
            };
            return self.array_from_table(pairs.map(pair).collect(), array, span);
        }
        match self.length(&expr) {
            Some(given) if by_entry && given != wanted && !converts(&expr.sort, entry) => {
                self.fail(span, Cause::Length { wanted: &wanted, given: &given })
            }
            Some(0) if by_entry && wanted > 0 => self.array_of(expr, array, entry),
            Some(given) if by_entry && given != wanted && is_already(&expr.sort, entry) => {
                self.array_of(expr, array, entry)
            }
            Some(given) if by_entry && given != wanted => {
                self.fail(span, Cause::Length { wanted: &wanted, given: &given })
            }
            _ if by_entry => self.convert_members(expr, entry, array.sort()),
            _ if expr.sort == Sort::Set(Sort::Nothing.into()) => self.array_from_table(Vec::new(), array, span),
            _ => self.array_of(expr, array, entry),
        }
    }

    /// An array with one value at every index.
    fn array_of(&mut self, expr: Expr, array: &Type, entry: &Type) -> Checked<Expr> {
        let span = expr.span;
        let fill = self.coerce(expr, entry)?;
        self.table(fill, Vec::new(), array, span)
    }
}

/// A comprehension gives a list even where an array is wanted.
fn list_of(sort: Sort) -> Sort {
    if let Sort::Array(_, entry) = sort { Sort::List(entry) } else { sort }
}
