//! Builds expressions, and gives operators their precedence.

use super::ast::*;
use super::builder::{Builder, Built};
use super::declarations::style;
use super::grammar::{Pair, Parts, Rule};
use super::mistakes::Mistake;
use super::types::as_type;
use crate::source::Span;

type Tokens<'a> = std::iter::Peekable<pest::iterators::Pairs<'a, Rule>>;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Power {
    Or,
    And,
    Not,
    Comparison,
    Range,
    Sum,
    Product,
    Minus,
    Exponent,
}

impl Power {
    /// The loosest operator that may stand, with no brackets, in the right operand of one of this power.
    fn on_the_right(self) -> Power {
        match self {
            Power::Or => Power::And,
            Power::And | Power::Not => Power::Not,
            Power::Comparison => Power::Range,
            Power::Range => Power::Sum,
            Power::Sum => Power::Product,
            Power::Product | Power::Minus | Power::Exponent => Power::Minus,
        }
    }
}

fn binary_operator(token: &Pair) -> Option<(BinaryOp, Power)> {
    Some(match (token.as_rule(), token.as_str()) {
        (Rule::kw_or, _) => (BinaryOp::Or, Power::Or),
        (Rule::kw_and, _) => (BinaryOp::And, Power::And),
        (Rule::kw_in | Rule::not_in, _) => (BinaryOp::In, Power::Comparison),
        (Rule::comparison, "==") => (BinaryOp::Eq, Power::Comparison),
        (Rule::comparison, "!=") => (BinaryOp::Ne, Power::Comparison),
        (Rule::comparison, "<=") => (BinaryOp::Le, Power::Comparison),
        (Rule::comparison, ">=") => (BinaryOp::Ge, Power::Comparison),
        (Rule::comparison, "<") => (BinaryOp::Lt, Power::Comparison),
        (Rule::comparison, _) => (BinaryOp::Gt, Power::Comparison),
        (Rule::range, _) => (BinaryOp::Range, Power::Range),
        (Rule::sum, "+") => (BinaryOp::Add, Power::Sum),
        (Rule::sum, _) => (BinaryOp::Sub, Power::Sum),
        (Rule::product, "*") => (BinaryOp::Mul, Power::Product),
        (Rule::product, "/") => (BinaryOp::Div, Power::Product),
        (Rule::product, "%") => (BinaryOp::Rem, Power::Product),
        (Rule::product, _) => (BinaryOp::Intersect, Power::Product),
        (Rule::power, _) => (BinaryOp::Pow, Power::Exponent),
        _ => return None,
    })
}

impl<'a> Builder<'a> {
    /// Takes the next expression among `parts`.
    pub fn value(&mut self, parts: &mut Parts<'a>) -> Built<Expr> {
        self.expr(parts.one(Rule::expr))
    }

    pub fn maybe_value(&mut self, parts: &mut Parts<'a>) -> Built<Option<Expr>> {
        parts.maybe(Rule::expr).map(|pair| self.expr(pair)).transpose()
    }

    /// Takes all the expressions among `parts`, which stand in brackets.
    pub fn values(&mut self, parts: &mut Parts<'a>) -> Built<Vec<Expr>> {
        self.bracketed(|this| this.each(parts, Rule::expr, Self::expr))
    }

    pub fn bracketed<T>(&mut self, build: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        self.brackets += 1;
        let built = build(self);
        self.brackets -= 1;
        built
    }

    pub fn expr(&mut self, pair: Pair<'a>) -> Built<Expr> {
        self.climb(&mut pair.into_inner().peekable(), Power::Or)
    }

    /// An operand, with all that follows it and binds at least as tightly as `loosest`.
    fn climb(&mut self, tokens: &mut Tokens<'a>, loosest: Power) -> Built<Expr> {
        let Some(first) = tokens.next() else { unreachable!("the grammar promises an operand") };
        let start = first.as_span().start();
        self.nested(Span::new(self.file, start..start), |this| {
            this.growing(|this| {
                let operand = this.operand(first, tokens, loosest)?;
                this.extend(operand, tokens, loosest)
            })
        })
    }

    fn operand(&mut self, first: Pair<'a>, tokens: &mut Tokens<'a>, loosest: Power) -> Built<Expr> {
        let span = self.span(&first);
        let (op, power) = match first.as_rule() {
            Rule::kw_not => (UnaryOp::Not, Power::Not),
            Rule::minus => (UnaryOp::Neg, Power::Minus),
            _ => return self.primary(first, span).map(|kind| Expr { kind, span }),
        };
        let operand = self.climb(tokens, if power < loosest { loosest } else { power })?;
        Ok(Expr { span: span.to(operand.span), kind: ExprKind::Unary(op, Box::new(operand)) })
    }

    fn extend(&mut self, mut left: Expr, tokens: &mut Tokens<'a>, loosest: Power) -> Built<Expr> {
        let mut previous = None;
        loop {
            if tokens.next_if(|token| token.as_rule() == Rule::line_break).is_some() && self.brackets == 0 {
                let sign = tokens.peek().map_or(left.span, |token| self.span(token));
                return Err(Mistake::LeadingOperator.at(sign));
            }
            let Some(token) = tokens.next_if(|token| match binary_operator(token) {
                Some((_, power)) => power >= loosest,
                None => token.as_rule() != Rule::optional || loosest == Power::Or,
            }) else {
                return Ok(left);
            };
            left = match binary_operator(&token) {
                None => self.suffix(left, token)?,
                Some((op @ (BinaryOp::And | BinaryOp::Or), power)) => self.chain(left, token, op, power, tokens)?,
                Some((op, power)) => {
                    if previous.replace(power) == Some(power) && matches!(power, Power::Comparison | Power::Range) {
                        let mistake =
                            if power == Power::Range { Mistake::RangeChain } else { Mistake::ComparisonChain };
                        return Err(mistake.at(self.span(&token)));
                    }
                    self.binary(left, token, op, power, tokens)?
                }
            };
        }
    }

    fn binary(&mut self, left: Expr, sign: Pair, op: BinaryOp, power: Power, tokens: &mut Tokens<'a>) -> Built<Expr> {
        let op_span = self.span(&sign);
        self.sink(1, op_span)?;
        let joined = join(left, op, op_span, self.climb(tokens, power.on_the_right())?);
        if sign.as_rule() != Rule::not_in {
            return Ok(joined);
        }
        self.sink(1, op_span)?;
        Ok(Expr { span: joined.span, kind: ExprKind::Unary(UnaryOp::Not, Box::new(joined)) })
    }

    /// A run of `and`s or of `or`s. It means the same however it is grouped, so it is balanced, and may be any length.
    fn chain(
        &mut self,
        left: Expr,
        sign: Pair<'a>,
        op: BinaryOp,
        power: Power,
        tokens: &mut Tokens<'a>,
    ) -> Built<Expr> {
        let (rule, span) = (sign.as_rule(), self.span(&sign));
        // Each operand, with the operator before it.
        let mut operands = vec![(span, left)];
        let mut next = Some(sign);
        while let Some(sign) = next {
            operands.push((self.span(&sign), self.climb(tokens, power.on_the_right())?));
            next = tokens.next_if(|token| token.as_rule() == rule);
        }
        self.sink(operands.len().next_power_of_two().ilog2() as usize, span)?;
        Ok(balanced(op, operands).1)
    }

    fn suffix(&mut self, left: Expr, token: Pair<'a>) -> Built<Expr> {
        let span = left.span.to(self.span(&token));
        self.sink(1, self.span(&token))?;
        let kind = match token.as_rule() {
            Rule::field => ExprKind::Field(Box::new(left), self.name(Parts::of(token).one(Rule::ident))),
            Rule::index => {
                let index = self.bracketed(|this| this.value(&mut Parts::of(token)))?;
                ExprKind::Index(Box::new(left), Box::new(index))
            }
            _ => ExprKind::Type(Box::new(Type { kind: TypeKind::Optional(Box::new(as_type(left))), span })),
        };
        Ok(Expr { kind, span })
    }

    // Each form that recurses has a function of its own, to keep this frame of the recursion small.
    fn primary(&mut self, pair: Pair<'a>, span: Span) -> Built<ExprKind> {
        match pair.as_rule() {
            Rule::parens => self.parens(&mut Parts::of(pair), span),
            Rule::list | Rule::braces => self.bracketed(|this| this.collection(pair)),
            Rule::call => self.call(&mut Parts::of(pair)),
            Rule::piece_value => self.piece(&mut Parts::of(pair)),
            Rule::if_expr => self.conditional(&mut Parts::of(pair)),
            Rule::match_expr => self.cases(&mut Parts::of(pair)),
            Rule::quantifier => self.quantifier(&mut Parts::of(pair)),
            Rule::set_type | Rule::list_type => self.collection_type(&mut Parts::of(pair), span),
            _ => self.leaf(pair, span),
        }
    }

    fn leaf(&mut self, pair: Pair<'a>, span: Span) -> Built<ExprKind> {
        Ok(match pair.as_rule() {
            Rule::integer => {
                ExprKind::Int(pair.as_str().replace('_', "").parse().map_err(|_| Mistake::HugeNumber.at(span))?)
            }
            Rule::kw_true => ExprKind::Bool(true),
            Rule::kw_false => ExprKind::Bool(false),
            Rule::kw_none => ExprKind::None,
            Rule::wildcard => ExprKind::Wildcard,
            Rule::ident => ExprKind::Name(pair.as_str().to_owned()),
            Rule::character => ExprKind::Symbol(self.character(pair)?.to_string()),
            Rule::string => ExprKind::Symbol(self.quoted(pair).text),
            Rule::looks_like => {
                let mut parts = Parts::of(pair);
                if let Some(maze) = parts.maybe(Rule::kw_maze) {
                    return Err(Mistake::MazeTest.at(self.span(&maze)));
                }
                let picture = self.picture(parts.one(Rule::picture));
                ExprKind::Picture { style: style(&parts), anywhere: parts.has(Rule::kw_anywhere), picture }
            }
            rule => unreachable!("{rule:?} is no operand"),
        })
    }

    fn parens(&mut self, parts: &mut Parts<'a>, span: Span) -> Built<ExprKind> {
        let mut values = self.values(parts)?.into_iter().map(Box::new);
        match (values.next(), values.next(), values.next()) {
            (Some(only), None, _) => Ok(ExprKind::Paren(only)),
            (Some(x), Some(y), None) => Ok(ExprKind::Pair(x, y)),
            _ => Err(Mistake::LongPair.at(span)),
        }
    }

    fn collection(&mut self, pair: Pair<'a>) -> Built<ExprKind> {
        let is_list = pair.as_rule() == Rule::list;
        if pair.clone().into_inner().any(|part| part.as_rule() == Rule::entry_value) {
            return self.table(pair);
        }
        let parts = &mut Parts::of(pair);
        if !parts.has(Rule::binder) {
            return self.values(parts).map(if is_list { ExprKind::List } else { ExprKind::Set });
        }
        let (element, binders) = (self.boxed(parts)?, self.binders(parts)?);
        Ok(if is_list { ExprKind::ListOf { element, binders } } else { ExprKind::SetOf { element, binders } })
    }

    fn table(&mut self, pair: Pair<'a>) -> Built<ExprKind> {
        let mut entries = Vec::new();
        let mut parts = pair.into_inner();
        while let Some(key) = parts.next() {
            let span = self.span(&key);
            if key.as_rule() == Rule::kw_for {
                return Err(Mistake::TableComprehension.at(span));
            }
            let value = parts.next().filter(|part| part.as_rule() == Rule::entry_value);
            let value = value.ok_or_else(|| Mistake::KeyAlone.at(span))?;
            entries.push((self.expr(key)?, self.value(&mut Parts::of(value))?));
        }
        Ok(ExprKind::Table(entries))
    }

    fn call(&mut self, parts: &mut Parts<'a>) -> Built<ExprKind> {
        let name = parts.maybe(Rule::kw_super).unwrap_or_else(|| parts.one(Rule::ident));
        Ok(ExprKind::Call { name: self.name(name), args: self.values(parts)? })
    }

    fn piece(&mut self, parts: &mut Parts<'a>) -> Built<ExprKind> {
        Ok(ExprKind::Piece { kind: self.name(parts.one(Rule::ident)), fields: self.fields(parts.one(Rule::fields))? })
    }

    pub fn fields(&mut self, pair: Pair<'a>) -> Built<Vec<(Name, Expr)>> {
        self.each(&mut Parts::of(pair), Rule::field_value, |this, field| {
            let parts = &mut Parts::of(field);
            Ok((this.name(parts.one(Rule::ident)), this.bracketed(|this| this.value(parts))?))
        })
    }

    fn conditional(&mut self, parts: &mut Parts<'a>) -> Built<ExprKind> {
        Ok(ExprKind::If { condition: self.boxed(parts)?, then: self.boxed(parts)?, otherwise: self.boxed(parts)? })
    }

    fn cases(&mut self, parts: &mut Parts<'a>) -> Built<ExprKind> {
        let subject = self.boxed(parts)?;
        let arms = self.each(parts, Rule::arm, |this, arm| {
            let mut patterns = this.values(&mut Parts::of(arm))?;
            let Some(value) = patterns.pop() else { unreachable!("the grammar promises an arm its value") };
            Ok(Arm { patterns, value })
        })?;
        Ok(ExprKind::Match { subject, arms })
    }

    fn quantifier(&mut self, parts: &mut Parts<'a>) -> Built<ExprKind> {
        let kind = match parts.one(Rule::quantifier_word).as_str() {
            "all" => Quantifier::All,
            "any" => Quantifier::Any,
            "count" => Quantifier::Count,
            "sum" => Quantifier::Sum,
            "min" => Quantifier::Min,
            _ => Quantifier::Max,
        };
        Ok(ExprKind::Quantifier { kind, binders: self.binders(parts)?, body: self.boxed(parts)? })
    }

    fn boxed(&mut self, parts: &mut Parts<'a>) -> Built<Box<Expr>> {
        self.value(parts).map(Box::new)
    }
}

fn join(left: Expr, op: BinaryOp, op_span: Span, right: Expr) -> Expr {
    let span = left.span.to(right.span);
    Expr { kind: ExprKind::Binary { op, op_span, left: Box::new(left), right: Box::new(right) }, span }
}

fn balanced(op: BinaryOp, mut operands: Vec<(Span, Expr)>) -> (Span, Expr) {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    let (op_span, right) = balanced(op, operands.split_off(operands.len().div_ceil(2)));
    let (before, left) = balanced(op, operands);
    (before, join(left, op, op_span, right))
}
