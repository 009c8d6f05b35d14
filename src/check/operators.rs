//! Operators: folding, logic, comparisons and ranges.

use super::cause::Cause;
use super::checker::{Checked, Checker, both};
use super::expr::{constant, truth, unbracketed, value_of};
use super::infer::{NUMBER, is_collection, join, loose, single};
use super::limits;
use crate::model::{Binary, Expr, ExprKind, Sort, Type, Unary, Value, ops};
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOp};

impl<'a> Checker<'a> {
    /// Applies an operator. One that would trap is left as it is, to be an error only if it is reached.
    pub fn unary(&mut self, op: Unary, a: Expr, sort: Sort, span: Span) -> Checked<Expr> {
        if op == Unary::Toward && value_of(&a).is_some() {
            self.take_steps(8 * self.model.board.cells.len() as u64, span)?;
        }
        match value_of(&a).map(|a| ops::unary(&self.model.board, op, a)) {
            Some(Ok(value)) => self.weigh(&value, span).map(|()| constant(value, sort, span)),
            _ => Ok(Expr { kind: ExprKind::Unary(op, a.into()), sort, span }),
        }
    }

    pub fn binary(&mut self, op: Binary, a: Expr, b: Expr, sort: Sort, span: Span) -> Checked<Expr> {
        if let (Some(left), Some(right)) = (value_of(&a), value_of(&b)) {
            self.take_steps((left.members().len() + right.members().len()) as u64, span)?;
            if let Ok(value) = ops::binary(&self.model.board, op, left, right) {
                return self.weigh(&value, span).map(|()| constant(value, sort, span));
            }
        }
        Ok(Expr { kind: ExprKind::Binary(op, a.into(), b.into()), sort, span })
    }

    pub fn pair(&mut self, x: &'a ast::Expr, y: &'a ast::Expr, span: Span) -> Checked<Expr> {
        let (x, y) = both(self.expect(x, &NUMBER), self.expect(y, &NUMBER))?;
        self.need_grid("coordinates", span)?;
        self.binary(Binary::Pair, x, y, Sort::Offset, span)
    }

    pub fn prefix(&mut self, op: ast::UnaryOp, operand: &'a ast::Expr, span: Span) -> Checked<Expr> {
        if op == ast::UnaryOp::Not {
            let operand = self.condition(operand)?;
            return self.unary(Unary::Not, operand, Sort::Bool, span);
        }
        let operand = self.expr(operand, Some(&Type::Dir))?;
        match operand.sort {
            Sort::Int | Sort::Dir | Sort::Offset | Sort::Nothing => self.negate(operand, span),
            _ => self.mismatch(&operand, "a number, a Dir or an offset"),
        }
    }

    pub fn negate(&mut self, operand: Expr, span: Span) -> Checked<Expr> {
        let sort = operand.sort.clone();
        self.unary(Unary::Negate, operand, sort, span)
    }

    pub fn infix(
        &mut self,
        op: BinaryOp,
        op_span: Span,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        use BinaryOp::*;
        match op {
            And | Or => {
                let (a, b) = both(self.condition(left), self.condition(right))?;
                Ok(if op == And { and(a, b, span) } else { or(a, b, span) })
            }
            Eq | Ne | Lt | Le | Gt | Ge => self.comparison(op, op_span, left, right, span),
            In => self.membership(op_span, left, right, span),
            Range => self.range(left, right, span, hint),
            Add | Sub | Intersect | Mul | Div | Rem | Pow => {
                let (a, b) = self.arithmetic_operands(op, left, right, hint)?;
                self.arithmetic(op, op_span, a, b, span, hint)
            }
        }
    }

    /// Two operands, each guided by the other.
    pub fn operands(
        &mut self,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        hint: Option<&Type>,
    ) -> Checked<(Expr, Expr)> {
        let swapped = self.is_flexible(left) && !self.is_flexible(right);
        let (leader, follower) = if swapped { (right, left) } else { (left, right) };
        let leader = self.expr(leader, hint);
        let follower =
            self.guided(follower, leader.as_ref().map(|leader| self.hint_from(leader)).map_err(|error| *error));
        if swapped { both(follower, leader) } else { both(leader, follower) }
    }

    /// Checks an expression whose hint comes from another. If that was faulty, ambiguity here would be its echo.
    pub fn guided(&mut self, written: &'a ast::Expr, hint: Checked<Option<Type>>) -> Checked<Expr> {
        match hint {
            Err(error) if self.is_flexible(written) => Err(error),
            _ => self.expr(written, hint.ok().flatten().as_ref()),
        }
    }

    fn comparison(
        &mut self,
        op: BinaryOp,
        op_span: Span,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Checked<Expr> {
        let (a, b) = self.operands(left, right, None)?;
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
            return self.equality(op, op_span, a, b, span);
        }
        let sort = join(single(&a.sort), single(&b.sort)).filter(|sort| !is_collection(sort) && *sort != Sort::Bool);
        let Some(sort) = sort else { return self.bad_operands(op, op_span, &a, &b) };
        let (a, b) = both(self.convert(a, &sort), self.convert(b, &sort))?;
        let (a, b) = if matches!(op, BinaryOp::Gt | BinaryOp::Ge) { (b, a) } else { (a, b) };
        let op = if matches!(op, BinaryOp::Lt | BinaryOp::Gt) { Binary::Less } else { Binary::LessEqual };
        self.binary(op, a, b, Sort::Bool, span)
    }

    pub fn equality(&mut self, op: BinaryOp, op_span: Span, a: Expr, b: Expr, span: Span) -> Checked<Expr> {
        let Some(sort) = join(&a.sort, &b.sort) else { return self.bad_operands(op, op_span, &a, &b) };
        let (a, b) = match (&a.sort, &b.sort) {
            (_, Sort::Nothing) => (self.against_none(a)?, b),
            (Sort::Nothing, _) => (a, self.against_none(b)?),
            // A constant table takes its keys and defaults from the array that it is compared with.
            (Sort::Array(..), Sort::Array(..)) if value_of(&a).is_some() != value_of(&b).is_some() => {
                let (array, table) = if value_of(&b).is_some() { (a, b) } else { (b, a) };
                let ty = self.hint_from(&array).unwrap_or(NUMBER);
                (array, self.coerce(table, &ty)?)
            }
            _ => both(self.convert(a, &sort), self.convert(b, &sort))?,
        };
        self.binary(if op == BinaryOp::Eq { Binary::Equal } else { Binary::NotEqual }, a, b, Sort::Bool, span)
    }

    /// A set that cannot itself be `none` is compared with `none` by its only member.
    fn against_none(&mut self, expr: Expr) -> Checked<Expr> {
        if self.is_never_none(&expr) { self.one(expr) } else { Ok(expr) }
    }

    fn membership(&mut self, op_span: Span, left: &'a ast::Expr, right: &'a ast::Expr, span: Span) -> Checked<Expr> {
        let before = self.frame.effects.size;
        let (member, all) = if self.is_flexible(left) && !self.is_flexible(right) {
            let all = self.collection(right, None)?;
            let ty = self.member_facts(&all).ty.or_else(|| all.sort.member().map(loose));
            (self.expr(left, ty.as_ref())?, all)
        } else {
            let member = self.expr(left, None);
            let hint = member.as_ref().map(|member| self.hint_from(member).map(Type::set_of));
            let hint = hint.map_err(|error| *error);
            let all = match &unbracketed(right).kind {
                ast::ExprKind::Binary { op: BinaryOp::Range, left: lo, right: hi, .. } => {
                    let (lo, hi) = self.ends(lo, hi, hint.ok().flatten().as_ref())?;
                    if range_size(&lo, &hi).is_some_and(|size| size > 4096) {
                        let member = self.coerce(member?, &NUMBER)?;
                        self.copies(self.frame.effects.size - before, span)?;
                        let above = self.binary(Binary::LessEqual, lo, member.clone(), Sort::Bool, span)?;
                        return Ok(and(above, self.binary(Binary::LessEqual, member, hi, Sort::Bool, span)?, span));
                    }
                    self.range_between(lo, hi, right.span)
                }
                _ => self.guided(right, hint).and_then(|all| self.as_collection(all)),
            };
            both(member, all)?
        };
        let inner = all.sort.member().unwrap_or(&Sort::Nothing);
        let Some(sort) = join(&member.sort, inner) else {
            return self.bad_operands(BinaryOp::In, op_span, &member, &all);
        };
        let all = match &all.sort {
            _ if *inner == sort || matches!(inner, Sort::Nothing | Sort::Piece(_)) => all,
            Sort::Set(_) => self.convert(all, &Sort::Set(sort.clone().into()))?,
            _ => self.convert(all, &Sort::List(sort.clone().into()))?,
        };
        let member = self.convert(member, &sort)?;
        self.binary(Binary::In, member, all, Sort::Bool, span)
    }

    fn range(&mut self, lo: &'a ast::Expr, hi: &'a ast::Expr, span: Span, hint: Option<&Type>) -> Checked<Expr> {
        let (lo, hi) = self.ends(lo, hi, hint)?;
        self.range_between(lo, hi, span)
    }

    /// The ends of a range: two numbers, or two constant members of one enum.
    pub fn ends(&mut self, lo: &'a ast::Expr, hi: &'a ast::Expr, hint: Option<&Type>) -> Checked<(Expr, Expr)> {
        let (lo, hi) = self.operands(lo, hi, hint)?;
        if matches!(lo.sort, Sort::Enum(_)) && lo.sort == hi.sort && value_of(&lo).and(value_of(&hi)).is_some() {
            return Ok((lo, hi));
        }
        both(self.coerce(lo, &NUMBER), self.coerce(hi, &NUMBER))
    }

    fn range_between(&mut self, lo: Expr, hi: Expr, span: Span) -> Checked<Expr> {
        self.within(range_size(&lo, &hi).unwrap_or(0), limits::MEMBERS, &"this range has too many members", span)?;
        let member = if lo.sort == Sort::Nothing { Sort::Int } else { lo.sort.clone() };
        self.binary(Binary::Range, lo, hi, Sort::Set(member.into()), span)
    }

    #[cold]
    pub fn bad_operands<T>(&mut self, op: BinaryOp, op_span: Span, a: &Expr, b: &Expr) -> Checked<T> {
        use BinaryOp::*;
        let text = match op {
            Or => "or",
            And => "and",
            Eq => "==",
            Ne => "!=",
            Lt => "<",
            Le => "<=",
            Gt => ">",
            Ge => ">=",
            In => "in",
            Range => "..",
            Add => "+",
            Sub => "-",
            Mul => "*",
            Div => "/",
            Rem => "%",
            Intersect => "&",
            Pow => "^",
        };
        let (left, right) = (self.a(&a.sort), self.a(&b.sort));
        let is_piece = |expr: &Expr| matches!(single(&expr.sort), Sort::Piece(_));
        let is_place = |expr: &Expr| matches!(single(&expr.sort), Sort::Cell | Sort::Offset | Sort::Dir);
        let help = match (op, &a.sort, &b.sort) {
            (In, ..) if is_place(a) && is_piece(b) => Some("`Kind[c] != none` asks whether a piece is on a cell"),
            _ if (is_piece(a) && is_place(b)) || (is_place(a) && is_piece(b)) => {
                Some("a piece's `.cell` is where it stands")
            }
            (Add | Sub, Sort::Set(_), Sort::Dir) => Some("to shift every cell, write `{c + d for c in S}`"),
            (Add | Sub, Sort::Set(_), other) if !is_collection(other) => Some("put the member in braces: `{x}`"),
            (Add, Sort::List(_), other) if !is_collection(other) => Some("put the entry in brackets: `[x]`"),
            (Add | Sub | Intersect, Sort::Set(_), Sort::List(_))
            | (Add | Sub | Intersect, Sort::List(_), Sort::Set(_)) => {
                Some("`{x for x in list}` is the set of a list's entries")
            }
            (Intersect, Sort::Bool, Sort::Bool) => Some("write `and`"),
            (Eq | Ne, Sort::Array(..), _) => Some("pick one entry with `[…]`, or compare each with `all`"),
            (Eq | Ne, Sort::Offset, Sort::Dir) | (Eq | Ne, Sort::Dir, Sort::Offset) => {
                Some("`1 * d` is the offset of one step")
            }
            _ => None,
        };
        let mut problem = Cause::Operands { op: &text, left: &left, right: &right }.at(op_span);
        problem.labels.extend([(a.span, left), (b.span, right)]);
        problem.help = help.map(str::to_owned);
        Err(self.report(problem))
    }
}

fn range_size(lo: &Expr, hi: &Expr) -> Option<u64> {
    let (lo, hi) = (value_of(lo)?.as_int()?, value_of(hi)?.as_int()?);
    Some(if lo > hi { 0 } else { hi.abs_diff(lo).saturating_add(1) })
}

/// `a and b`, folded if `a` is known.
pub fn and(a: Expr, b: Expr, span: Span) -> Expr {
    match value_of(&a).map(Value::is_true) {
        Some(false) => truth(false, span),
        Some(true) if is_plain_bool(&b) => b,
        _ => Expr { kind: ExprKind::And(a.into(), b.into()), sort: Sort::Bool, span },
    }
}

/// `a or b`, folded if `a` is known.
pub fn or(a: Expr, b: Expr, span: Span) -> Expr {
    match value_of(&a).map(Value::is_true) {
        Some(true) => truth(true, span),
        Some(false) if is_plain_bool(&b) => b,
        _ => Expr { kind: ExprKind::Or(a.into(), b.into()), sort: Sort::Bool, span },
    }
}

/// Whether a condition is true or false, never `none`.
fn is_plain_bool(condition: &Expr) -> bool {
    use ExprKind::*;
    matches!(
        condition.kind,
        Const(Value::Bool(_))
            | Binary(..)
            | Unary(crate::model::Unary::Not, _)
            | And(..)
            | Or(..)
            | Free(_)
            | Picture(_)
            | OrElse(..)
            | Fold(crate::model::Fold::All | crate::model::Fold::Any, ..)
    )
}
