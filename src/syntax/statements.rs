//! Builds blocks and statements.

use super::ast::*;
use super::builder::{Builder, Built};
use super::grammar::{Pair, Parts, Rule};
use super::mistakes::{self, Mistake};
use crate::source::Span;

impl<'a> Builder<'a> {
    /// Takes the block among `parts`.
    pub fn body(&mut self, parts: &mut Parts<'a>) -> Built<Block> {
        self.block(parts.one(Rule::block))
    }

    fn block(&mut self, block: Pair<'a>) -> Built<Block> {
        let span = self.span(&block);
        self.nested(Span { end: span.start + 1, ..span }, |this| {
            let mut stmts = Vec::new();
            for pair in block.clone().into_inner() {
                match pair.as_rule() {
                    Rule::no_block_end => this.unclosed(&block, &pair),
                    _ => stmts.push(this.statement(pair)),
                }
            }
            Ok(Block { stmts, span })
        })
    }

    /// Reports a block that has no closing brace, unless an earlier mistake may have swallowed it.
    pub fn unclosed(&mut self, block: &Pair<'a>, marker: &Pair<'a>) {
        if !self.has_problems() {
            self.report(mistakes::unclosed(self.file, block, marker));
        }
    }

    fn statement(&mut self, pair: Pair<'a>) -> Stmt {
        let span = self.span(&pair);
        match self.well_formed(&pair).and_then(|()| self.statement_kind(pair.clone(), span)) {
            Ok(kind) => Stmt { kind, span },
            Err(problem) => {
                self.report(*problem);
                Stmt { kind: StmtKind::Error { name: self.declared(pair) }, span }
            }
        }
    }

    /// The local that a broken statement seems to declare for the rest of its block.
    fn declared(&self, pair: Pair<'a>) -> Option<Name> {
        let holder = match pair.as_rule() {
            Rule::let_stmt | Rule::var_stmt => pair,
            Rule::choose | Rule::random => Parts::of(pair).maybe(Rule::binder)?,
            _ => return None,
        };
        Parts::of(holder).maybe(Rule::ident).map(|name| self.name(name))
    }

    // Statements that hold blocks have functions of their own, to keep this frame of the recursion small.
    fn statement_kind(&mut self, pair: Pair<'a>, span: Span) -> Built<StmtKind> {
        match pair.as_rule() {
            Rule::if_stmt => self.if_statement(&mut Parts::of(pair)),
            Rule::try_stmt => self.try_statement(&mut Parts::of(pair)),
            Rule::for_stmt => self.for_statement(&mut Parts::of(pair)),
            Rule::repeat => self.body(&mut Parts::of(pair)).map(StmtKind::Repeat),
            Rule::rewrite => self.rewrite(&mut Parts::of(pair)),
            Rule::redraw => self.redraw(&mut Parts::of(pair)),
            Rule::match_stmt => self.match_statement(&mut Parts::of(pair)),
            Rule::simple => self.assignment_or_call(pair, span),
            rule => self.flat_statement(rule, &mut Parts::of(pair)),
        }
    }

    fn flat_statement(&mut self, rule: Rule, parts: &mut Parts<'a>) -> Built<StmtKind> {
        Ok(match rule {
            Rule::require => StmtKind::Require(self.value(parts)?),
            Rule::score => StmtKind::Score(self.value(parts)?),
            Rule::return_stmt => StmtKind::Return(self.value(parts)?),
            Rule::choose => StmtKind::Choose(self.binders(parts)?),
            Rule::lose_stmt => StmtKind::Lose,
            Rule::random => StmtKind::Random(*self.binder(parts)?),
            Rule::let_stmt => {
                let ty = parts.maybe(Rule::ty).map(|ty| self.ty(ty)).transpose()?;
                StmtKind::Let { name: self.local(parts), ty, value: self.value(parts)? }
            }
            Rule::var_stmt => {
                let ty = self.ty(parts.one(Rule::ty))?;
                StmtKind::Var { name: self.local(parts), ty, value: self.maybe_value(parts)? }
            }
            _ => unreachable!("{rule:?} is no statement"),
        })
    }

    fn if_statement(&mut self, parts: &mut Parts<'a>) -> Built<StmtKind> {
        Ok(StmtKind::If { condition: self.value(parts)?, then: self.body(parts)?, otherwise: self.otherwise(parts)? })
    }

    fn try_statement(&mut self, parts: &mut Parts<'a>) -> Built<StmtKind> {
        Ok(StmtKind::Try { body: self.body(parts)?, otherwise: self.otherwise(parts)? })
    }

    fn for_statement(&mut self, parts: &mut Parts<'a>) -> Built<StmtKind> {
        Ok(StmtKind::For { binders: self.binders(parts)?, body: self.body(parts)? })
    }

    fn match_statement(&mut self, parts: &mut Parts<'a>) -> Built<StmtKind> {
        let subject = self.value(parts)?;
        let arms = self.each(parts, Rule::block_arm, |this, arm| {
            let parts = &mut Parts::of(arm);
            Ok(Arm { patterns: this.values(parts)?, value: this.body(parts)? })
        })?;
        Ok(StmtKind::Match { subject, arms })
    }

    fn otherwise(&mut self, parts: &mut Parts<'a>) -> Built<Option<Block>> {
        let Some(pair) = parts.maybe(Rule::otherwise).and_then(|pair| pair.into_inner().next_back()) else {
            return Ok(None);
        };
        if pair.as_rule() == Rule::block {
            return self.block(pair).map(Some);
        }
        let span = self.span(&pair);
        let kind = self.nested(Span { end: span.start + 2, ..span }, |this| this.statement_kind(pair, span))?;
        Ok(Some(Block { stmts: vec![Stmt { kind, span }], span }))
    }

    fn rewrite(&mut self, parts: &mut Parts<'a>) -> Built<StmtKind> {
        let layer = self.name(parts.one(Rule::ident));
        let along = self.value(parts)?;
        let at = parts.maybe(Rule::ident).map(|name| self.name(name));
        let (left, right) = (parts.one(Rule::pattern), parts.one(Rule::pattern));
        let span = self.span(&right);
        let from = self.values(&mut Parts::of(left))?;
        let to = self.values(&mut Parts::of(right))?;
        if from.len() != to.len() {
            return Err(Mistake::UnevenPatterns(from.len(), to.len()).at(span));
        }
        let condition = self.maybe_value(parts)?;
        let body = parts.maybe(Rule::block).map(|block| self.block(block)).transpose()?;
        let all = parts.has(Rule::kw_all);
        Ok(StmtKind::Rewrite(Box::new(Rewrite { all, layer, along, at, from, to, condition, body })))
    }

    fn redraw(&mut self, parts: &mut Parts<'a>) -> Built<StmtKind> {
        let all = parts.has(Rule::kw_all);
        let along = parts.has(Rule::kw_along).then(|| self.value(parts)).transpose()?;
        let at = parts.maybe(Rule::ident).map(|name| self.name(name));
        let condition = self.maybe_value(parts)?;
        let body = parts.maybe(Rule::block).map(|block| self.block(block)).transpose()?;
        let mut pictures = parts.rest().filter(|part| matches!(part.as_rule(), Rule::picture | Rule::string));
        let (Some(from), Some(to)) = (pictures.next(), pictures.next()) else {
            unreachable!("the grammar promises two pictures")
        };
        let (from, to) = (self.picture(from), self.picture(to));
        Ok(StmtKind::Redraw(Box::new(Redraw { all, along, at, from, to, condition, body })))
    }

    fn assignment_or_call(&mut self, pair: Pair<'a>, span: Span) -> Built<StmtKind> {
        let (mut places, mut values, mut sign) = (Vec::new(), Vec::new(), None);
        for part in pair.into_inner() {
            match (part.as_rule(), sign) {
                (Rule::assign, _) => sign = Some(part.as_str()),
                (_, None) => places.push(self.expr(part)?),
                (_, Some(_)) => values.push(self.expr(part)?),
            }
        }
        let op = match sign.map(|sign| &sign[..1]) {
            Some("+") => Some(BinaryOp::Add),
            Some("-") => Some(BinaryOp::Sub),
            Some("*") => Some(BinaryOp::Mul),
            Some(_) => None,
            None => {
                return match places.pop().filter(|_| places.is_empty()).map(|only| only.kind) {
                    Some(ExprKind::Call { name, args }) => Ok(StmtKind::Call { name, args }),
                    Some(ExprKind::Name(name)) => Err(Mistake::BareName(name).at(span)),
                    Some(ExprKind::Binary { op: BinaryOp::Eq, op_span, .. }) => Err(Mistake::UnusedTest.at(op_span)),
                    _ => Err(Mistake::UnusedValue.at(span)),
                };
            }
        };
        if places.len() != values.len() {
            return Err(Mistake::UnevenAssignment(places.len(), values.len()).at(span));
        }
        Ok(StmtKind::Assign { places, op, values })
    }

    /// Takes the binder among `parts`.
    pub fn binder(&mut self, parts: &mut Parts<'a>) -> Built<Box<Binder>> {
        let parts = &mut Parts::of(parts.maybe(Rule::cells).unwrap_or_else(|| parts.one(Rule::binder)));
        Ok(Box::new(Binder { name: self.local(parts), domain: self.value(parts)?, filter: self.maybe_value(parts)? }))
    }

    /// Takes all the binders among `parts`.
    pub fn binders(&mut self, parts: &mut Parts<'a>) -> Built<Vec<Binder>> {
        std::iter::from_fn(|| parts.has(Rule::binder).then(|| self.binder(parts).map(|binder| *binder))).collect()
    }

    fn local(&self, parts: &mut Parts<'a>) -> Name {
        self.name(parts.maybe(Rule::wildcard).unwrap_or_else(|| parts.one(Rule::ident)))
    }
}
