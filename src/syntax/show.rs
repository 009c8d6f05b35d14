//! Builds the entries of `show`.

use super::ast::*;
use super::builder::{Builder, Built};
use super::declarations::style;
use super::grammar::{Pair, Parts, Rule};
use super::mistakes::Mistake;

impl<'a> Builder<'a> {
    pub fn show(&mut self, parts: &mut Parts<'a>) -> Built<Vec<Shown>> {
        parts.one(Rule::kw_show);
        parts.rest().map(|pair| self.shown(pair)).collect()
    }

    fn shown(&mut self, pair: Pair<'a>) -> Built<Shown> {
        let parts = &mut Parts::of(pair.clone());
        Ok(match pair.as_rule() {
            Rule::show_entry => Shown::Look(self.look(pair)?),
            Rule::notation => Shown::Notation(self.notation(parts)?),
            Rule::overlay => Shown::Overlay(self.binder(parts)?, self.each(parts, Rule::expr, Self::expr)?),
            Rule::sketch => {
                let picture = self.picture(parts.one(Rule::picture));
                Shown::Sketch(Sketch { style: style(parts), picture, slots: self.each(parts, Rule::slot, Self::slot)? })
            }
            _ => Shown::Decl(self.declaration(pair)),
        })
    }

    fn look(&mut self, pair: Pair<'a>) -> Built<ShowEntry> {
        let span = self.span(&pair);
        let parts = &mut Parts::of(pair);
        let symbols = self.each(parts, Rule::symbol, Self::symbol)?;
        let things = self.each(parts, Rule::thing, Self::thing)?;
        let color = parts.maybe(Rule::string).map(|pair| self.quoted(pair));
        let glyph = parts.maybe(Rule::character).map(|pair| self.quoted(pair));
        match parts.maybe(Rule::string).or_else(|| parts.maybe(Rule::character)) {
            Some(extra) => Err(Mistake::SecondLook.at(self.span(&extra))),
            None => Ok(ShowEntry { symbols, things, color, glyph, span }),
        }
    }

    fn notation(&mut self, parts: &mut Parts<'a>) -> Built<Notation> {
        let name = self.name(parts.one(Rule::ident));
        let times = parts.maybe(Rule::times).map(|times| self.name(Parts::of(times).one(Rule::ident)));
        let written = self.each(parts, Rule::expr, Self::expr)?;
        Ok(Notation { name, params: parts.rest().map(|param| self.name(param)).collect(), times, parts: written })
    }

    fn slot(&mut self, pair: Pair<'a>) -> Built<Slot> {
        let span = self.span(&pair);
        let parts = &mut Parts::of(pair);
        Ok(Slot {
            symbols: self.each(parts, Rule::symbol, Self::symbol)?,
            parts: self.each(parts, Rule::expr, Self::expr)?,
            binder: parts.has(Rule::binder).then(|| self.binder(parts)).transpose()?,
            upward: parts.has(Rule::kw_upward),
            span,
        })
    }
}
