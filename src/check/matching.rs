//! `match`, as a value and as a statement.

use super::cause::Cause;
use super::checker::{Checked, Checker, both, every};
use super::expr::{constant, nothing, resorted, value_of};
use super::infer::is_collection;
use super::stmt::either;
use crate::model::{Binary, Block, Expr, ExprKind, Sort, Stmt, StmtKind, Type, Value};
use crate::source::Span;
use crate::syntax::ast;
use rustc_hash::FxHashSet;

impl<'a> Checker<'a> {
    pub fn matching(
        &mut self,
        subject: &'a ast::Expr,
        arms: &'a [ast::Arm<ast::Expr>],
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        let subject = self.expr(subject, None).and_then(|subject| self.one(subject));
        let patterns = subject.as_ref().map_err(|error| *error).and_then(|subject| self.patterns(subject, arms));
        let results: Vec<&ast::Expr> = arms.iter().map(|arm| &arm.value).collect();
        let before = self.frame.effects.size;
        let ((subject, patterns), (results, sort)) = both(both(subject, patterns), self.alike(&results, hint))?;
        let size = (self.frame.effects.size - before) / arms.len().max(1) as u64;
        let (mut cases, mut otherwise) = (Vec::new(), None);
        for (values, result) in patterns.into_iter().zip(results) {
            let Some(values) = values else {
                otherwise = Some(result);
                continue;
            };
            // Each value gets its own copy of the result.
            let copied = (values.len() as u64).saturating_sub(1).saturating_mul(size * arms.len() as u64);
            self.copies(if value_of(&result).is_some() { 4 * values.len() as u64 } else { copied }, span)?;
            cases.extend(values.into_iter().map(|value| (value, result.clone())));
        }
        let otherwise = otherwise.unwrap_or_else(|| nothing(span));
        if let Some(value) = value_of(&subject) {
            let taken = cases.into_iter().find(|(case, _)| case == value).map_or(otherwise, |(_, result)| result);
            return Ok(resorted(taken, sort));
        }
        Ok(Expr { kind: ExprKind::Match(subject.into(), cases, otherwise.into()), sort, span })
    }

    /// Writes a `match` statement as a `let` and a chain of `if`s. With no arm for it, `none` fails.
    pub fn match_statement(
        &mut self,
        subject: &'a ast::Expr,
        arms: &'a [ast::Arm<ast::Block>],
        span: Span,
        block: &mut Block,
    ) -> Checked<()> {
        let subject = self.expr(subject, None).and_then(|subject| self.one(subject));
        let patterns = subject.as_ref().map_err(|error| *error).and_then(|subject| self.patterns(subject, arms));
        self.depth += arms.len() as u32;
        let blocks = self.reach_depth(0, span).and_then(|()| self.branches(arms.iter().map(|arm| Some(&arm.value))));
        self.depth -= arms.len() as u32;
        let ((subject, patterns), blocks) = both(both(subject, patterns), blocks)?;
        let head = Span { end: subject.span.end, ..span };
        let subject = self.steady(subject, head, block);
        let is_some = self.binary(Binary::NotEqual, subject.clone(), nothing(head), Sort::Bool, head)?;
        let mut rest = vec![Stmt { kind: StmtKind::Require(is_some), span: head }];
        for (values, then) in patterns.into_iter().zip(blocks).rev() {
            let (op, wanted) = match values.as_deref() {
                Some([one]) => (Binary::Equal, constant(one.clone(), subject.sort.clone(), head)),
                Some(all) => {
                    (Binary::In, constant(Value::set(all.to_vec()), Sort::Set(subject.sort.clone().into()), head))
                }
                None => {
                    rest = then;
                    continue;
                }
            };
            rest = either(self.binary(op, subject.clone(), wanted, Sort::Bool, head)?, then, rest, span);
        }
        block.extend(rest);
        Ok(())
    }

    /// The values that each arm is the first to match, or `None` for `_`. A set, such as a range, stands for its members.
    fn patterns<T>(&mut self, subject: &Expr, arms: &'a [ast::Arm<T>]) -> Checked<Vec<Option<Vec<Value>>>> {
        let ty = self.hint_from(subject);
        let mut patterns = every(arms.iter().map(|arm| {
            if arm.patterns.iter().any(|pattern| pattern.kind == ast::ExprKind::Wildcard) {
                return Ok(None);
            }
            let values = every(arm.patterns.iter().map(|pattern| {
                let expr = self.constant(pattern, ty.as_ref(), "the left of an arm")?;
                let Some(ty) = &ty else { return Ok(vec![self.evaluate(&expr)?]) };
                if matches!(expr.sort, Sort::Set(_)) && !is_collection(&subject.sort) {
                    let set = self.coerce(expr, &Type::set_of(ty.clone()))?;
                    return Ok(self.evaluate(&set)?.members().to_vec());
                }
                let expr = self.coerce(expr, ty)?;
                Ok(vec![self.evaluate(&expr)?])
            }))?;
            Ok(Some(values.concat()))
        }))?;
        let mut seen = FxHashSet::default();
        patterns.iter_mut().flatten().for_each(|values| values.retain(|value| seen.insert(value.clone())));
        match patterns.iter().position(Option::is_none).map(|wildcard| arms.get(wildcard + 1)) {
            Some(Some(later)) => self.fail(later.patterns[0].span, Cause::ArmAfterWildcard),
            Some(None) => Ok(patterns),
            None => self.check_cover(subject, &seen).map(|()| patterns),
        }
    }

    fn check_cover(&mut self, subject: &Expr, seen: &FxHashSet<Value>) -> Checked<()> {
        let ty = match (&subject.sort, value_of(subject)) {
            (Sort::Nothing, _) => return Ok(()),
            (Sort::Bool | Sort::Enum(_) | Sort::Cell | Sort::Dir, _) => {
                self.type_of(subject).or_else(|| Some(super::infer::loose(&subject.sort)))
            }
            (_, Some(value)) if seen.contains(value) => return Ok(()),
            _ => self.facts(subject).ty,
        };
        let few = |ty: &&Type| ty.count(&self.model) <= seen.len() as u64 + 1000 && self.entries_of(ty) <= 1000;
        let missing = match ty.as_ref().map(Type::required).filter(few).filter(|ty| !matches!(ty, Type::Piece(_))) {
            Some(ty) => {
                let missing = ty.values(&self.model).into_iter().filter(|value| !seen.contains(value));
                let missing: Vec<String> =
                    missing.take(5).map(|value| format!("`{}`", self.value_text(&value))).collect();
                match missing.len() {
                    0 => return Ok(()),
                    5 => format!("{} and more", missing[..4].join(", ")),
                    _ => missing.join(", "),
                }
            }
            None => format!("every {}", self.sort_text(&subject.sort)),
        };
        self.fail(subject.span, Cause::Uncovered { missing: &missing })
    }
}
