//! Builds declarations.

use super::ast::*;
use super::builder::{Builder, Built};
use super::grammar::{Pair, Parts, Rule};
use super::mistakes::Mistake;

impl<'a> Builder<'a> {
    /// The declarations of a file, or of a level's body.
    pub fn declarations(&mut self, scope: Pair<'a>) -> Vec<Decl> {
        let mut decls = Vec::new();
        for pair in scope.clone().into_inner() {
            match pair.as_rule() {
                Rule::EOI => {}
                Rule::no_block_end => self.unclosed(&scope, &pair),
                // After another mistake, a brace too many is most likely its echo.
                Rule::stray_brace if self.has_problems() => {}
                Rule::stray_brace => self.report(*Mistake::StrayBrace.at(self.span(&pair))),
                _ => decls.push(self.declaration(pair)),
            }
        }
        decls
    }

    pub fn declaration(&mut self, pair: Pair<'a>) -> Decl {
        let span = self.span(&pair);
        let keyword = pair.clone().into_inner().next().map_or(span, |first| self.span(&first));
        let kind =
            self.well_formed(&pair).and_then(|()| self.declaration_kind(pair.clone())).unwrap_or_else(|problem| {
                self.report(*problem);
                let declares = !matches!(pair.as_rule(), Rule::setting | Rule::use_decl);
                let mut parts = Parts::of(pair);
                if let Some(body) = parts.maybe(Rule::level_body) {
                    self.declarations(body);
                }
                DeclKind::Error { name: parts.maybe(Rule::ident).filter(|_| declares).map(|name| self.name(name)) }
            });
        Decl { kind, span, keyword }
    }

    fn declaration_kind(&mut self, pair: Pair<'a>) -> Built<DeclKind> {
        let rule = pair.as_rule();
        let parts = &mut Parts::of(pair);
        Ok(match rule {
            Rule::puzzle => DeclKind::Puzzle(self.quoted(parts.one(Rule::string))),
            Rule::about => DeclKind::About(match parts.maybe(Rule::picture) {
                Some(text) => self.name(Parts::of(text).one(Rule::picture_text)),
                None => self.quoted(parts.one(Rule::string)),
            }),
            Rule::use_decl => DeclKind::Use { path: self.quoted(parts.one(Rule::string)), without: self.names(parts) },
            Rule::board => {
                let wrap = parts.maybe(Rule::kw_wrap).map(|word| self.span(&word));
                DeclKind::Board { shape: self.shape(parts), wrap }
            }
            Rule::map if parts.has(Rule::picture) => {
                let pictures = parts.all(Rule::picture).into_iter().map(|pair| self.picture(pair)).collect();
                DeclKind::DrawnMap { style: style(parts), pictures }
            }
            Rule::map => DeclKind::BlankMap { width: self.value(parts)?, height: self.value(parts)? },
            Rule::legend => DeclKind::Legend(self.each(parts, Rule::legend_entry, Self::legend_entry)?),
            Rule::show => DeclKind::Show(self.show(parts)?),
            Rule::start => DeclKind::Start(self.body(parts)?),
            Rule::after => DeclKind::After(self.body(parts)?),
            Rule::goal => DeclKind::Goal(self.value(parts)?),
            Rule::lose => DeclKind::Lose(self.value(parts)?),
            Rule::estimate => DeclKind::Estimate(self.value(parts)?),
            Rule::expect => {
                DeclKind::Expect(parts.all(Rule::expectation).into_iter().map(|pair| self.expectation(pair)).collect())
            }
            Rule::level => {
                let name = self.quoted(parts.one(Rule::string));
                DeclKind::Level { name, decls: self.declarations(parts.one(Rule::level_body)) }
            }
            _ => self.named_declaration(rule, parts)?,
        })
    }

    fn named_declaration(&mut self, rule: Rule, parts: &mut Parts<'a>) -> Built<DeclKind> {
        let name = self.name(parts.one(Rule::ident));
        let params = self.each(parts, Rule::parameter, Self::parameter)?;
        Ok(match rule {
            Rule::setting => DeclKind::Set { name, value: self.value(parts)? },
            Rule::const_decl => DeclKind::Const { name, value: self.value(parts)? },
            Rule::enum_decl => DeclKind::Enum { name, members: self.names(parts) },
            Rule::type_decl => DeclKind::Type { name, ty: self.ty(parts.one(Rule::ty))? },
            Rule::piece => {
                let (shaped, ghost) = (parts.has(Rule::kw_shaped), parts.has(Rule::kw_ghost));
                DeclKind::Piece { name, shaped, ghost, fields: params }
            }
            Rule::layer => DeclKind::Layer { name, ty: self.ty(parts.one(Rule::ty))?, value: self.maybe_value(parts)? },
            Rule::var_decl => {
                DeclKind::Var { name, ty: self.ty(parts.one(Rule::ty))?, value: self.maybe_value(parts)? }
            }
            Rule::def => match self.maybe_value(parts)? {
                Some(value) => DeclKind::Def { name, params, body: DefBody::Expr(value) },
                None => DeclKind::Def { name, params, body: DefBody::Block(self.body(parts)?) },
            },
            Rule::action => DeclKind::Action { name, params, body: self.body(parts)? },
            Rule::move_decl => DeclKind::Move { name, params, body: self.body(parts)? },
            Rule::metric => {
                DeclKind::Metric { name, entries: self.each(parts, Rule::metric_entry, Self::metric_entry)? }
            }
            _ => unreachable!("{rule:?} is no declaration"),
        })
    }

    fn shape(&self, parts: &mut Parts<'a>) -> Shape {
        let Some(graph) = parts.maybe(Rule::graph) else {
            return match (parts.has(Rule::kw_hex), parts.has(Rule::kw_square8)) {
                (true, _) => Shape::Hex,
                (_, true) => Shape::Square8,
                _ => Shape::Square,
            };
        };
        let mut entries = Vec::new();
        for chain in Parts::of(graph).all(Rule::links) {
            let mut chain = Parts::of(chain);
            let cells = self.names(&mut chain);
            if let [lone] = cells.as_slice() {
                entries.push(GraphEntry { from: lone.clone(), to: None, one_way: false });
            }
            for (ends, link) in cells.windows(2).zip(chain.all(Rule::link)) {
                let one_way = link.as_str() == "->";
                entries.push(GraphEntry { from: ends[0].clone(), to: Some(ends[1].clone()), one_way });
            }
        }
        Shape::Graph(entries)
    }

    fn parameter(&mut self, pair: Pair<'a>) -> Built<Param> {
        let mut parts = Parts::of(pair);
        Ok(Param { name: self.name(parts.one(Rule::ident)), ty: self.bracketed(|this| this.ty(parts.one(Rule::ty)))? })
    }

    fn legend_entry(&mut self, pair: Pair<'a>) -> Built<LegendEntry> {
        let span = self.span(&pair);
        let parts = &mut Parts::of(pair);
        let symbols = self.each(parts, Rule::symbol, Self::symbol)?;
        Ok(LegendEntry { symbols, things: self.each(parts, Rule::thing, Self::thing)?, span })
    }

    pub fn symbol(&mut self, pair: Pair<'a>) -> Built<Symbol> {
        let span = self.span(&pair);
        let parts = &mut Parts::of(pair);
        let kind = match self.each(parts, Rule::character, |this, pair| this.character(pair))?[..] {
            [only] => SymbolKind::Char(only),
            [first, last] if first <= last => SymbolKind::Range(first, last),
            [first, last] => return Err(Mistake::BackwardRange(first, last).at(span)),
            _ => parts.maybe(Rule::string).map_or(SymbolKind::Number, |word| SymbolKind::Word(self.quoted(word).text)),
        };
        Ok(Symbol { kind, span })
    }

    pub fn thing(&mut self, pair: Pair<'a>) -> Built<Thing> {
        let span = self.span(&pair);
        let parts = &mut Parts::of(pair);
        let fields = parts.maybe(Rule::fields).map(|pair| self.fields(pair)).transpose()?.unwrap_or_default();
        Ok(Thing { name: self.name(parts.one(Rule::ident)), fields, value: self.maybe_value(parts)?, span })
    }

    fn metric_entry(&mut self, pair: Pair<'a>) -> Built<MetricEntry> {
        let span = self.span(&pair);
        let parts = &mut Parts::of(pair);
        let cost = match parts.maybe(Rule::once) {
            Some(once) => Cost::OncePer(self.names(&mut Parts::of(once))),
            None => Cost::Expr(self.value(parts)?),
        };
        Ok(MetricEntry { name: self.name(parts.one(Rule::ident)), cost, span })
    }

    fn expectation(&self, pair: Pair<'a>) -> Expectation {
        let span = self.span(&pair);
        let mut parts = Parts::of(pair);
        let value = parts
            .maybe(Rule::decimal)
            .map(|pair| Name { text: pair.as_str().replace('_', ""), span: self.span(&pair) });
        Expectation { name: self.name(parts.one(Rule::ident)), value, span }
    }

    /// Builds every child of one rule.
    pub fn each<T>(
        &mut self,
        parts: &mut Parts<'a>,
        rule: Rule,
        build: fn(&mut Self, Pair<'a>) -> Built<T>,
    ) -> Built<Vec<T>> {
        parts.all(rule).into_iter().map(|pair| build(self, pair)).collect()
    }
}

pub fn style(parts: &Parts) -> Style {
    match (parts.has(Rule::kw_words), parts.has(Rule::kw_maze)) {
        (_, true) => Style::Maze,
        (true, _) => Style::Words,
        _ if parts.has(Rule::kw_floors) => Style::Floors,
        _ => Style::Chars,
    }
}
