//! The author's colours, glyphs and words.

use super::cause::Cause;
use super::checker::{Checked, Checker};
use super::legend::{Drawable, spelled};
use super::scope::{Entry, Space};
use crate::model::{Style, Styled, Type, Value};
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind, SymbolKind};

/// The common CSS colours.
#[rustfmt::skip]
const COLORS: &[(&str, u32)] = &[
    ("aqua", 0x00ffff), ("beige", 0xf5f5dc), ("black", 0x000000), ("blue", 0x0000ff), ("brown", 0xa52a2a),
    ("chocolate", 0xd2691e), ("coral", 0xff7f50), ("crimson", 0xdc143c), ("cyan", 0x00ffff), ("darkblue", 0x00008b),
    ("darkgray", 0xa9a9a9), ("darkgreen", 0x006400), ("darkgrey", 0xa9a9a9), ("darkorange", 0xff8c00),
    ("darkred", 0x8b0000), ("fuchsia", 0xff00ff), ("gold", 0xffd700), ("gray", 0x808080), ("green", 0x008000),
    ("grey", 0x808080), ("indigo", 0x4b0082), ("ivory", 0xfffff0), ("khaki", 0xf0e68c), ("lavender", 0xe6e6fa),
    ("lightblue", 0xadd8e6), ("lightgray", 0xd3d3d3), ("lightgreen", 0x90ee90), ("lightgrey", 0xd3d3d3),
    ("lime", 0x00ff00), ("magenta", 0xff00ff), ("maroon", 0x800000), ("navy", 0x000080), ("olive", 0x808000),
    ("orange", 0xffa500), ("orchid", 0xda70d6), ("pink", 0xffc0cb), ("plum", 0xdda0dd), ("purple", 0x800080),
    ("red", 0xff0000), ("salmon", 0xfa8072), ("sienna", 0xa0522d), ("silver", 0xc0c0c0), ("skyblue", 0x87ceeb),
    ("steelblue", 0x4682b4), ("tan", 0xd2b48c), ("teal", 0x008080), ("tomato", 0xff6347), ("turquoise", 0x40e0d0),
    ("violet", 0xee82ee), ("wheat", 0xf5deb3), ("white", 0xffffff), ("yellow", 0xffff00),
];

/// The colour with this CSS name, in any case.
fn named_color(name: &str) -> Option<[u8; 3]> {
    COLORS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, rgb)| channels(rgb))
}

fn channels(rgb: u32) -> [u8; 3] {
    let [_, red, green, blue] = rgb.to_be_bytes();
    [red, green, blue]
}

pub fn color(text: &str) -> Option<[u8; 3]> {
    let Some(digits) = text.strip_prefix('#') else { return named_color(text) };
    let rgb = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    match digits.len() {
        3 => Some([rgb >> 8, rgb >> 4, rgb].map(|digit| (digit & 15) as u8 * 17)),
        6 => Some(channels(rgb)),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    /// Words written for other rules are dropped: those of a used file if moves have changed, and any under `--goal`.
    pub fn about(&mut self) {
        let scope = self.scope;
        let Some(entry) = scope.get(Space::Section, "about") else { return };
        let DeclKind::About(text) = &entry.decl.kind else { return };
        let is_later = |other: &Entry| other.rank > entry.rank && other.span.file != entry.span.file;
        let other_moves = scope.all(Space::Move).any(is_later) || entry.span.file.0 != 0 && !scope.left_out.is_empty();
        let other_goal = scope.get(Space::Section, "goal").is_some_and(|goal| goal.rank > scope.level_rank);
        let lines: Vec<&str> = text.text.lines().map(str::trim).collect();
        let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
        let words = paragraphs.map(|lines| lines.join(" ")).collect::<Vec<_>>().join("\n");
        self.model.about = Some(words).filter(|words| !other_moves && !other_goal && !words.is_empty());
    }

    pub fn show(&mut self) {
        let scope = self.scope;
        let looks =
            || scope.show.iter().filter_map(|it| if let ast::Shown::Look(look) = it { Some(look) } else { None });
        if self.count_symbols(looks().flat_map(|line| &line.symbols)).is_ok() {
            looks().for_each(|line| self.shown_at(line.span, |this| this.look(line)));
        }
        self.figures();
    }

    /// Checks a line of `show`. One from a used file that does not suit the rules as they now are is dropped.
    pub fn shown_at<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> T {
        if span.file.0 == 0 { check(self) } else { self.quietly(check) }
    }

    fn look(&mut self, line: &'a ast::ShowEntry) {
        let color = line.color.as_ref().map(|written| self.color(written)).transpose().unwrap_or_default();
        let style = |target| Style { target, color, glyph: line.glyph.as_ref().map(|glyph| glyph.text.clone()) };
        for symbol in &line.symbols {
            if symbol.kind == SymbolKind::Number {
                self.report(Cause::NotDrawable { name: &"number" }.at(symbol.span));
            }
            self.model.show.extend(spelled(symbol).map(Styled::Symbol).map(style));
        }
        for thing in &line.things {
            let target = self.styled(thing).ok();
            self.model.show.extend(target.map(style));
        }
    }

    fn color(&mut self, written: &ast::Name) -> Checked<[u8; 3]> {
        color(&written.text).map_or_else(
            || {
                let known = COLORS.iter().map(|(name, _)| (*name).to_owned()).collect();
                self.misspelt(written.span, Cause::BadColor { color: &written.text }, &written.text, known)
            },
            Ok,
        )
    }

    fn styled(&mut self, thing: &'a ast::Thing) -> Checked<Styled> {
        let name = &thing.name;
        if matches!(name.text.as_str(), "floor" | "wall") && self.entry_named(&name.text, name.span).is_none() {
            return self.fail(name.span, Cause::NotDrawable { name: &name.text });
        }
        // A look for a value that this level's type lacks is simply never seen.
        let value = |this: &mut Self, written, ty: &Type| {
            let expr = this.closed("a value in `show`", |this| this.expect(written, ty))?;
            this.evaluate(&expr)
        };
        match (self.drawable(thing)?, &thing.value) {
            (Drawable::Kind(kind), _) => Ok(Styled::Kind(kind, self.given_fields(kind, &thing.fields, value)?)),
            (Drawable::Layer(layer, ty), Some(written)) => Ok(Styled::Layer(layer, value(self, written, &ty)?)),
            (Drawable::Layer(layer, ty), None) if *ty.required() == Type::Bool => {
                Ok(Styled::Layer(layer, Value::Bool(true)))
            }
            (Drawable::Layer(..), None) => self.fail(name.span, Cause::NeedsValue { name: &name.text }),
        }
    }
}
