//! Loops, quantifiers and comprehensions in one case.

use super::expr::{list, truth};
use super::symbol::Symbol;
use super::{Declined, Grounder, Step};
use crate::model::{Binary, Binder, Expr, ExprKind, Fold, Node, Sort, Unary, Value, ops};

impl Grounder<'_> {
    /// Runs `turn` for each member that passes the binder's filter, until it gives something.
    pub(super) fn each<T>(
        &mut self,
        binder: &Binder,
        collection: Symbol,
        mut turn: impl FnMut(&mut Self) -> Step<Option<T>>,
    ) -> Step<Option<T>> {
        let mut result = None;
        for member in self.members(collection)? {
            self.bind(binder.local, member);
            if self.passes(binder)? {
                result = turn(self)?;
            }
            if result.is_some() {
                break;
            }
        }
        self.bind(binder.local, Symbol::NONE);
        Ok(result)
    }

    pub(super) fn passes(&mut self, binder: &Binder) -> Step<bool> {
        binder.filter.as_ref().map_or(Ok(true), |filter| self.holds(filter))
    }

    pub(super) fn fold(&mut self, fold: Fold, binder: &Binder, body: &Expr) -> Step<Symbol> {
        if let Fold::All | Fold::Any = fold {
            let settles = fold == Fold::Any;
            let is_settled = match self.eval(&binder.over)? {
                Symbol::Subset(subset) => self.has_member(&subset, binder, body, settles)?,
                all => self.each(binder, all, |this| Ok((this.holds(body)? == settles).then_some(())))?.is_some(),
            };
            return Ok(truth(is_settled == settles));
        }
        if let Fold::Min | Fold::Max = fold
            && let Some(member) = self.first_passing(binder, body, fold == Fold::Max)?
        {
            return Ok(member);
        }
        let (mut terms, all) = (Vec::new(), self.eval(&binder.over)?);
        if let (Fold::Min | Fold::Max, Symbol::Subset(set), None) = (fold, &all, &binder.filter)
            && is_subset(binder, body)
            && set.members.iter().all(|(member, _)| !member.is_none())
        {
            return Ok(self
                .end_of(set, fold == Fold::Max)?
                .map_or(Symbol::NONE, |at| set.members[at].0.clone().into()));
        }
        self.each::<()>(binder, all, |this| this.eval(body).map(|term| terms.push(term)).map(|()| None))?;
        let board = &self.model.board;
        let (start, op) = match fold {
            Fold::Union | Fold::Concat => {
                let members = terms.into_iter().map(|term| self.members(term)).collect::<Step<Vec<_>>>()?.concat();
                return if fold == Fold::Union { self.set(members) } else { Ok(list(members)) };
            }
            Fold::Set => return self.set(terms),
            Fold::List => return Ok(list(terms)),
            _ if body.sort.holds_pieces() => return Err(Declined::ManyPieces.into()),
            Fold::Min => (Value::None, Binary::Min),
            Fold::Max => (Value::None, Binary::Max),
            _ => (Value::Int(0), Binary::Add),
        };
        terms.into_iter().try_fold(start.into(), |total, term| {
            self.combine(total, term, |total, term| match term {
                Value::None => Ok(total.clone()),
                Value::Bool(holds) if fold == Fold::Count => {
                    ops::binary(board, op, total, &Value::Int((*holds).into()))
                }
                _ => ops::binary(board, op, total, term),
            })
        })
    }

    /// The first or last member of a constant set that passes the filter, where the body is just the member. Looking no
    /// further makes a case for each member, not for each subset, and is right if the filter can raise no error.
    pub(super) fn first_passing(&mut self, binder: &Binder, body: &Expr, from_end: bool) -> Step<Option<Symbol>> {
        let (ExprKind::Const(Value::Set(members)), true) = (&binder.over.kind, is_subset(binder, body)) else {
            return Ok(None);
        };
        if members.contains(&Value::None) || !binder.filter.as_ref().is_none_or(is_harmless) {
            return Ok(None);
        }
        let mut found = Symbol::NONE;
        for at in 0..members.len() {
            let member = &members[if from_end { members.len() - 1 - at } else { at }];
            self.bind(binder.local, member.clone().into());
            if self.passes(binder)? {
                found = member.clone().into();
                break;
            }
        }
        self.bind(binder.local, Symbol::NONE);
        Ok(Some(found))
    }
}

/// Whether a comprehension only picks out members of a set.
pub fn is_subset(binder: &Binder, body: &Expr) -> bool {
    matches!(body.kind, ExprKind::Local(local) if local == binder.local) && matches!(binder.over.sort, Sort::Set(_))
}

/// Whether an expression is plainly one that raises no error.
pub fn is_harmless(expr: &Expr) -> bool {
    use Binary::{Equal, In, Less, LessEqual, Next, NotEqual};
    use ExprKind as E;
    !Node::Expr(expr).any(&mut |node| {
        let Node::Expr(Expr { kind, .. }) = node else { return true };
        !(matches!(kind, E::Const(_) | E::Local(_) | E::Var(_) | E::Free(_) | E::PieceAt(..) | E::Property(..))
            || matches!(kind, E::OrElse(..) | E::And(..) | E::Or(..) | E::Index(..))
            || matches!(kind, E::Unary(Unary::Not | Unary::X | Unary::Y | Unary::Len, _))
            || matches!(kind, E::Binary(Equal | NotEqual | Less | LessEqual | In | Next, ..)))
    })
}
