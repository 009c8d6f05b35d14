//! Statements.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, both, every};
use super::expr::{choose_between, constant, unbracketed, value_of};
use super::frame::Role;
use super::infer::{NUMBER, join, loose};
use super::scope::Entry;
use crate::model::{Binary, Block, Body, Expr, ExprKind, Sort, Stmt, StmtKind, Value};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    pub fn block(&mut self, written: &'a ast::Block) -> Checked<Block> {
        self.scoped(|this| {
            let (mut block, mut sound) = (Vec::with_capacity(written.stmts.len()), Ok(()));
            for stmt in &written.stmts {
                sound = this.nested(stmt.span, |this| this.stmt(stmt, &mut block)).and(sound);
            }
            sound.map(|()| block)
        })
    }

    pub fn optional_block(&mut self, written: Option<&'a ast::Block>) -> Checked<Block> {
        written.map_or(Ok(Vec::new()), |block| self.block(block))
    }

    fn stmt(&mut self, written: &'a ast::Stmt, block: &mut Block) -> Checked<()> {
        use ast::StmtKind::*;
        let span = written.span;
        let kind = match &written.kind {
            Require(condition) => self.condition(condition).map(StmtKind::Require),
            Let { name, ty: None, value } => self.naming(name, value),
            Let { name, ty: Some(ty), value } => self.declaring(name, Role::Let, ty, Some(value)),
            Var { name, ty, value } => self.declaring(name, Role::Var, ty, value.as_ref()),
            Assign { places, op, values } => self.assignment(places, *op, values),
            Call { name, args } => self.call_statement(name, args, span),
            If { condition, then, otherwise } => {
                return self.branching(condition, then, otherwise.as_ref(), span, block);
            }
            Match { subject, arms } => return self.match_statement(subject, arms, span, block),
            For { binders, body } => self.scoped(|this| this.each(binders, body, span)),
            Choose(binders) => {
                let (binders, ()) = both(every(binders.iter().map(|it| self.binder(it, None))), self.choice(span))?;
                block.extend(binders.into_iter().map(|binder| Stmt { kind: StmtKind::Choose(binder), span }));
                return Ok(());
            }
            Lose => self.outside_def("a `lose`", span).map(|()| StmtKind::Lose),
            Redraw(redraw) => return self.redraw(redraw, span, block),
            Random(binder) => both(self.picking(binder), self.random(span)).map(|(picking, ())| picking),
            Try { body, otherwise } => both(self.guarded("try", span, body), self.optional_block(otherwise.as_ref()))
                .map(|(body, otherwise)| StmtKind::Try(body, otherwise)),
            Repeat(body) => self.guarded("repeat", span, body).map(StmtKind::Repeat),
            Score(points) => {
                both(self.expect(points, &NUMBER), self.writes(span)).map(|(points, ())| StmtKind::Score(points))
            }
            Return(value) => self.returning(value, span),
            Rewrite(rewrite) => return self.rewrite(rewrite, span, block),
            Error { name: Some(name) } => self.bind(&name.text, name.span, Role::Var, Err(Reported)).and(Err(Reported)),
            Error { name: None } => Err(Reported),
        };
        block.push(Stmt { kind: kind?, span });
        Ok(())
    }

    fn naming(&mut self, name: &'a ast::Name, value: &'a ast::Expr) -> Checked<StmtKind> {
        let value = self.expr(value, None);
        let local = value.as_ref().map_err(|error| *error);
        let local = local.map(|value| self.new_local(&name.text, value.sort.clone(), self.facts(value)));
        Ok(StmtKind::Let(self.bind(&name.text, name.span, Role::Let, local)?, value?))
    }

    fn declaring(
        &mut self,
        name: &'a ast::Name,
        role: Role,
        written: &'a ast::Type,
        value: Option<&'a ast::Expr>,
    ) -> Checked<StmtKind> {
        let ty = self.declared_type(written);
        let value = ty.clone().and_then(|ty| match value {
            Some(value) => self.expect(value, &ty),
            None if matches!(ty, crate::model::Type::Piece(_)) => {
                self.fail(written.span, Cause::NoneNotAllowed { ty: &self.type_text(&ty) })
            }
            None => {
                self.has_default(&ty, written.span)?;
                self.spend(self.entries_of(&ty), written.span)?;
                Ok(constant(ty.default(&self.model), ty.sort(), name.span))
            }
        });
        Ok(StmtKind::Let(self.bind_typed(name, role, ty)?, value?))
    }

    fn branching(
        &mut self,
        condition: &'a ast::Expr,
        then: &'a ast::Block,
        otherwise: Option<&'a ast::Block>,
        span: Span,
        block: &mut Block,
    ) -> Checked<()> {
        let condition = self.condition(condition);
        let (condition, mut branches) = both(condition, self.branches([Some(then), otherwise].into_iter()))?;
        let (otherwise, then) = (branches.remove(1), branches.remove(0));
        block.extend(either(condition, then, otherwise, span));
        Ok(())
    }

    /// Blocks of which only one runs, so that a `random` in one does not come before a choice in another.
    pub fn branches(&mut self, written: impl Iterator<Item = Option<&'a ast::Block>>) -> Checked<Vec<Block>> {
        let (before, mut any) = (self.frame.effects.random, None);
        let blocks = every(written.map(|written| {
            let block = self.optional_block(written);
            any = any.or(std::mem::replace(&mut self.frame.effects.random, before));
            block
        }));
        self.frame.effects.random = any.or(before);
        blocks
    }

    /// A loop for each binder, one inside the other.
    fn each(&mut self, binders: &'a [ast::Binder], body: &'a ast::Block, span: Span) -> Checked<StmtKind> {
        let binder = self.binder(&binders[0], None);
        let body = self.looping(|this| match &binders[1..] {
            [] => this.block(body),
            inner => this.nested(span, |this| Ok(vec![Stmt { kind: this.each(inner, body, span)?, span }])),
        });
        Ok(StmtKind::For(binder?, body?))
    }

    fn guarded(&mut self, keyword: &'static str, span: Span, body: &'a ast::Block) -> Checked<Block> {
        let outer = self.frame.guard.replace((keyword, Span { end: span.start + keyword.len() as u32, ..span }));
        let body = self.block(body);
        self.frame.guard = outer;
        body
    }

    /// `random x in S`. A table gives keys to pick and their weights; anything else is picked from evenly.
    fn picking(&mut self, written: &'a ast::Binder) -> Checked<StmtKind> {
        let span = written.domain.span;
        if let ast::ExprKind::Table(pairs) = &unbracketed(&written.domain).kind {
            return self.picking_by_weight(written, pairs);
        }
        let over = self.collection(&written.domain, None);
        let table = over.as_ref().ok().and_then(|over| match &over.sort {
            Sort::Array(keys, weight)
                if **weight == Sort::Int && !matches!(self.type_of(over), Some(crate::model::Type::Array(..))) =>
            {
                Some((keys.clone(), over.clone()))
            }
            _ => None,
        });
        let Some((keys, table)) = table else { return Ok(StmtKind::Random(self.bind_over(written, over)?, None)) };
        let over = self.values_of(&keys, span);
        let binder = self.bind_over(written, over)?;
        let weight =
            Expr { kind: ExprKind::Index(table.into(), self.local(binder.local, span).into()), sort: Sort::Int, span };
        Ok(StmtKind::Random(binder, Some(weight)))
    }

    fn picking_by_weight(
        &mut self,
        written: &'a ast::Binder,
        pairs: &'a [(ast::Expr, ast::Expr)],
    ) -> Checked<StmtKind> {
        let span = written.domain.span;
        let parts = self.table_parts(pairs, None, None).and_then(|((keys, sort), (weights, _))| {
            Ok((keys, sort, every(weights.into_iter().map(|weight| self.coerce(weight, &NUMBER)))?))
        });
        let over = parts.clone().and_then(|(keys, sort, _)| self.literal(keys, Sort::Set(sort.into()), span));
        let binder = self.bind_over(written, over)?;
        let (keys, _, weights) = parts?;
        let (picked, zero) = (self.local(binder.local, span), constant(Value::Int(0), Sort::Int, span));
        let weight = if value_of(&binder.over).is_some_and(|set| set.members().len() == keys.len()) {
            let arms = keys.iter().filter_map(value_of).cloned().zip(weights).collect();
            Expr { kind: ExprKind::Match(picked.into(), arms, zero.into()), sort: Sort::Int, span }
        } else {
            // Keys that turn out equal pool their weights.
            self.reach_depth(keys.len() as u32, span)?;
            keys.into_iter().zip(weights).try_fold(zero.clone(), |total, (key, weight)| {
                let is_key = self.binary(Binary::Equal, picked.clone(), key, Sort::Bool, span)?;
                let share = choose_between(is_key, weight, zero.clone(), Sort::Int, span);
                self.binary(Binary::Add, total, share, Sort::Int, span)
            })?
        };
        Ok(StmtKind::Random(binder, Some(weight)))
    }

    fn returning(&mut self, value: &'a ast::Expr, span: Span) -> Checked<StmtKind> {
        let Some(so_far) = self.frame.returns.clone() else { return self.fail(span, Cause::MisplacedReturn) };
        let value = self.expr(value, (so_far != Sort::Nothing).then(|| loose(&so_far)).as_ref())?;
        match join(&so_far, &value.sort) {
            Some(sort) => self.frame.returns = Some(sort),
            None => return self.mismatch(&value, &format!("{}, as an earlier `return` gives,", self.a(&so_far))),
        }
        Ok(StmtKind::Return(value))
    }

    /// The body of a block def, and the sort that it returns.
    pub fn def_block(&mut self, entry: &Entry, written: &'a ast::Block) -> Checked<(Body, Sort)> {
        self.frame.returns = Some(Sort::Nothing);
        let mut block = self.block(written)?;
        let mut has_return = false;
        written.walk(&mut |stmt| has_return |= matches!(stmt.kind, ast::StmtKind::Return(_)));
        if !has_return {
            return self.fail(entry.span, Cause::NoReturn { name: &entry.name });
        }
        let sort = self.frame.returns.take().unwrap_or(Sort::Nothing);
        self.convert_returns(&mut block, &sort)?;
        Ok((Body::Block(block), sort))
    }

    fn convert_returns(&mut self, block: &mut Block, sort: &Sort) -> Checked<()> {
        for stmt in block {
            if let StmtKind::Return(value) = &mut stmt.kind
                && value.sort != *sort
            {
                *value = self.convert(value.clone(), sort)?;
            }
            stmt.blocks_mut().try_for_each(|inner| self.convert_returns(inner, sort))?;
        }
        Ok(())
    }
}

/// `if`, or just one block when the condition is known.
pub fn either(condition: Expr, then: Block, otherwise: Block, span: Span) -> Block {
    match value_of(&condition) {
        Some(known) if known.is_true() => then,
        Some(_) => otherwise,
        None => vec![Stmt { kind: StmtKind::If(condition, then, otherwise), span }],
    }
}
