//! What the symbols of a picture mean.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, every};
use super::expr::value_of;
use super::frame::{Facts, Role};
use super::globals::Global;
use super::infer::member_type;
use super::limits;
use super::scope::Space;
use super::wording::{noun, quoted, with_article};
use crate::model::{Body, Expr, ExprKind, KindId, LegendEntry, LegendPiece, Routine, Sort, Type, Value, VarId};
use crate::pasted::is_mark;
use crate::reference::Interpreter;
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// How many letters of a numbered range are worked out before any is drawn.
const MOST_LISTED: usize = 256;

/// The merged legends of a level.
#[derive(Default)]
pub struct Legend<'a> {
    lines: Vec<Line<'a>>,
    /// The last line for each symbol.
    symbols: FxHashMap<Key<'a>, usize>,
    /// The last line for `number`.
    number: Option<usize>,
    /// The layers that lines in force mention, ascending.
    pub layers: Vec<VarId>,
    /// What has been worked out for symbols whose meaning depends on `number`.
    numbered: FxHashMap<&'a str, Checked<Rc<Meaning>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Char(char),
    Word(&'a str),
}

struct Line<'a> {
    written: &'a ast::LegendEntry,
    wall: bool,
    in_force: bool,
    /// Its values are routines of `number`.
    things: Checked<Rc<Things<Routine>>>,
    /// Its meaning, if `number` has no part in that.
    fixed: Option<Rc<Meaning>>,
}

/// What a symbol puts on a cell.
pub struct Things<V> {
    pub pieces: Vec<(KindId, Vec<(usize, V)>)>,
    pub layers: Vec<(VarId, V)>,
}

pub type Meaning = Things<Value>;

impl<V> Default for Things<V> {
    fn default() -> Self {
        Things { pieces: Vec::new(), layers: Vec::new() }
    }
}

impl<'a> Key<'a> {
    fn of(symbol: &'a str) -> Self {
        let mut chars = symbol.chars();
        chars.next().filter(|_| chars.next().is_none()).map_or(Key::Word(symbol), Key::Char)
    }

    fn all(symbol: &'a ast::Symbol) -> impl Iterator<Item = Key<'a>> {
        let (range, word) = match &symbol.kind {
            SymbolKind::Char(one) => (Some(*one..=*one), None),
            SymbolKind::Range(first, last) => (Some(*first..=*last), None),
            SymbolKind::Word(word) => (None, Some(Key::of(word))),
            SymbolKind::Number => (None, None),
        };
        range.into_iter().flatten().map(Key::Char).chain(word)
    }

    fn text(self) -> String {
        match self {
            Key::Char(one) => one.to_string(),
            Key::Word(word) => word.to_owned(),
        }
    }
}

/// The symbols that a symbol or a range spells out.
pub fn spelled(symbol: &ast::Symbol) -> impl Iterator<Item = String> {
    Key::all(symbol).map(Key::text)
}

fn number_of(symbol: &str) -> Option<i64> {
    symbol.parse().ok().filter(|_| !symbol.starts_with('+'))
}

/// What `number` is for a symbol of a line: the number that it spells, or else its place in its range, from 1.
pub fn number_in(line: &[ast::Symbol], symbol: &str) -> Option<i64> {
    let place = |listed: &ast::Symbol| match (&listed.kind, Key::of(symbol)) {
        (&SymbolKind::Range(first, last), Key::Char(it)) if (first..=last).contains(&it) => {
            Some(it as i64 - first as i64 + 1)
        }
        _ => None,
    };
    number_of(symbol).or_else(|| line.iter().find_map(place))
}

/// Whether a line is for a symbol.
pub fn lists(line: &[ast::Symbol], symbol: &str) -> bool {
    line.iter().any(|listed| match (&listed.kind, Key::of(symbol)) {
        (&SymbolKind::Range(first, last), Key::Char(it)) => (first..=last).contains(&it),
        (SymbolKind::Number, _) => number_of(symbol).is_some(),
        (_, key) => Key::all(listed).next() == Some(key),
    })
}

impl<'a> Legend<'a> {
    /// What a symbol stands for, as it is written.
    pub fn written(&self, symbol: &str) -> &'a [ast::Thing] {
        self.line_of(symbol).map_or(&[], |line| &self.lines[line].written.things)
    }

    fn line_of(&self, symbol: &str) -> Option<usize> {
        let symbols: &FxHashMap<Key, usize> = &self.symbols;
        symbols.get(&Key::of(symbol)).copied().max(self.number.filter(|_| number_of(symbol).is_some()))
    }

    pub fn is_wall(&self, symbol: &str) -> bool {
        self.line_of(symbol).map_or(matches!(symbol, "#" | " "), |line| self.lines[line].wall)
    }

    /// Whether an author's line gives the symbol a meaning.
    pub fn defines(&self, symbol: &str) -> bool {
        self.line_of(symbol).is_some()
    }

    pub fn knows(&self, symbol: &str) -> bool {
        matches!(symbol, "." | "#" | " ") || self.defines(symbol)
    }

    /// The characters in its symbols that would otherwise part the cells of a pasted board.
    pub fn marks(&self) -> FxHashSet<char> {
        let texts = self.symbols.keys().map(|key| key.text());
        texts.flat_map(|text| text.chars().filter(|c| is_mark(*c)).collect::<Vec<_>>()).collect()
    }

    /// Whether some symbol draws this kind of piece and sets this layer at once.
    pub fn combines(&self, kind: KindId, layer: VarId) -> bool {
        self.lines.iter().filter_map(|line| line.things.as_ref().ok()).any(|things| {
            things.pieces.iter().any(|piece| piece.0 == kind) && things.layers.iter().any(|set| set.0 == layer)
        })
    }
}

impl<'a> Checker<'a> {
    /// Finds each symbol's line, and which are walls. This needs no types, which may depend on the walls.
    pub fn read_symbols(&mut self) -> Checked<()> {
        let symbols = self.scope.legend.iter().flat_map(|line| &line.symbols);
        let count = self.count_symbols(symbols)?;
        self.legend.symbols.reserve(count);
        for &written in &self.scope.legend {
            let is_left_out = |thing: &ast::Thing| {
                self.scope.left_out.contains(&thing.name.text.as_str())
                    && self.scope.find(Space::Value, &thing.name.text).is_none()
            };
            if written.span.file.0 != 0 && written.things.iter().any(is_left_out) {
                continue;
            }
            let line = self.legend.lines.len();
            for symbol in &written.symbols {
                self.legend.symbols.extend(Key::all(symbol).map(|key| (key, line)));
                self.legend.number = (symbol.kind == SymbolKind::Number).then_some(line).or(self.legend.number);
            }
            let wall = written.things.iter().any(|thing| self.is_ground(thing, "wall"));
            self.legend.lines.push(Line { written, wall, in_force: false, things: Err(Reported), fixed: None });
        }
        for &line in self.legend.symbols.values().chain(&self.legend.number) {
            self.legend.lines[line].in_force = true;
        }
        let things = self.legend.lines.iter().filter(|line| line.in_force).flat_map(|line| &line.written.things);
        let entries = things.filter_map(|thing| self.entry_named(&thing.name.text, thing.name.span));
        let is_layer =
            |at: &usize| matches!(self.scope.entries[*at].decl.kind, DeclKind::Layer { .. } | DeclKind::Var { .. });
        self.legend.layers = entries.filter(is_layer).map(|at| VarId(self.ids[at])).collect();
        tiny_sort::stable::sort(&mut self.legend.layers);
        self.legend.layers.dedup();
        Ok(())
    }

    pub fn count_symbols<'s>(&mut self, symbols: impl Iterator<Item = &'s ast::Symbol>) -> Checked<usize> {
        let mut count = 0;
        for symbol in symbols {
            count += if let SymbolKind::Range(first, last) = symbol.kind { last as u64 - first as u64 + 1 } else { 1 };
            self.within(count, limits::SYMBOLS, &"too many symbols", symbol.span)?;
        }
        Ok(count as usize)
    }

    pub fn legend_mentions(&self, var: VarId) -> bool {
        self.legend.layers.binary_search(&var).is_ok()
    }

    /// Whether the thing is the built-in `floor` or `wall`.
    fn is_ground(&self, thing: &ast::Thing, ground: &str) -> bool {
        let is_drawable =
            |at: usize| matches!(self.scope.entries[at].decl.kind, DeclKind::Layer { .. } | DeclKind::Piece { .. });
        thing.name.text == ground && !self.entry_named(ground, thing.name.span).is_some_and(is_drawable)
    }

    /// Checks the lines that are in force, and lists them in the model.
    pub fn check_legend(&mut self) {
        let ground =
            [(".", false), ("#", true), (" ", true)].into_iter().filter(|(symbol, _)| !self.legend.defines(symbol));
        let ground = ground.map(|(symbol, wall)| LegendEntry {
            symbol: Some(symbol.into()),
            wall,
            pieces: Vec::new(),
            layers: Vec::new(),
        });
        let mut listed = Vec::with_capacity(self.legend.symbols.len() + 4);
        listed.extend(ground);
        self.model.legend = listed;
        for at in 0..self.legend.lines.len() {
            let Line { written, wall, in_force, .. } = self.legend.lines[at];
            let Some(Ok(things)) = in_force.then(|| self.things(written, wall)) else { continue };
            let fixed = things.map(|_, value| value_of(body(value)).cloned().ok_or(Reported)).ok().map(Rc::new);
            // A value that is worked out from `number` is listed for each symbol that is drawn.
            let open = things.map(|_, value| match &body(value).kind {
                ExprKind::Const(value) => Ok(Some(value.clone())),
                ExprKind::Local(_) => Ok(None),
                _ => Err(Reported),
            });
            (self.legend.lines[at].things, self.legend.lines[at].fixed) = (Ok(Rc::new(things)), fixed.clone());
            for symbol in &written.symbols {
                if let (SymbolKind::Number, true, Ok(open)) = (&symbol.kind, self.legend.number == Some(at), &open) {
                    self.model.legend.push(open.listed(None, wall, Option::clone));
                }
                let Some(fixed) = &fixed else {
                    self.list_numbered(at, symbol);
                    continue;
                };
                let own = Key::all(symbol).filter(|key| self.legend.symbols.get(key) == Some(&at));
                self.model
                    .legend
                    .extend(own.map(|key| fixed.listed(Some(key.text()), wall, |value| Some(value.clone()))));
            }
        }
    }

    /// Lists each letter of a numbered range whose values fit, as a later position may need one that no map draws.
    fn list_numbered(&mut self, line: usize, range: &ast::Symbol) {
        let (written, Ok(things)) = (self.legend.lines[line].written, self.legend.lines[line].things.clone()) else {
            return;
        };
        for symbol in spelled(range).take(MOST_LISTED).filter(|symbol| number_of(symbol).is_none()) {
            if self.legend.line_of(&symbol) == Some(line)
                && let Ok(meaning) = self.quietly(|this| this.numbered(written, &things, &symbol, range.span))
            {
                self.model.legend.push(meaning.listed(Some(symbol), false, |value| Some(value.clone())));
            }
        }
    }

    fn things(&mut self, line: &'a ast::LegendEntry, wall: bool) -> Checked<Things<Routine>> {
        let mut things = Things::default();
        let has_number =
            line.symbols.iter().any(|symbol| matches!(symbol.kind, SymbolKind::Number | SymbolKind::Range(..)));
        every(line.things.iter().map(|thing| {
            let name = &thing.name;
            let ground = self.is_ground(thing, "wall") || self.is_ground(thing, "floor");
            if ground && (thing.value.is_some() || !thing.fields.is_empty()) {
                return self
                    .fail(thing.span, Cause::WrongDetail { name: &name.text, what: &"built in", form: &name.text });
            }
            if wall && !self.is_ground(thing, "wall") {
                return self.fail(thing.span, Cause::WallWithThings);
            }
            if ground {
                return Ok(());
            }
            match self.drawable(thing)? {
                Drawable::Kind(kind) => {
                    let fields = self.given_fields(kind, &thing.fields, |this, value, ty| {
                        this.of_number(Some(value), ty, value.span)
                    })?;
                    things.pieces.push((kind, fields));
                }
                Drawable::Layer(layer, ty) => {
                    let is_number = has_number && *ty.required() != Type::Bool;
                    if thing.value.is_none() && !is_number && *ty.required() != Type::Bool {
                        return self.fail(name.span, Cause::NeedsValue { name: &name.text });
                    }
                    things.layers.push((layer, self.of_number(thing.value.as_ref(), &ty, thing.span)?));
                }
            }
            Ok(())
        }))?;
        Ok(things)
    }

    /// The kind of piece or the layer that a thing names.
    pub fn drawable(&mut self, thing: &ast::Thing) -> Checked<Drawable> {
        let name = &thing.name;
        let Some(at) = self.entry_named(&name.text, name.span) else {
            return self.unknown("piece or layer", &name.text, name.span, |entry| {
                matches!(entry.decl.kind, DeclKind::Piece { .. } | DeclKind::Layer { .. })
            });
        };
        let what = || with_article(noun(&self.scope.entries[at]));
        let (what, text) = (what(), &name.text);
        match self.global(at, name.span)? {
            Global::Kind(_) if thing.value.is_some() => self.fail(
                thing.span,
                Cause::WrongDetail { name: text, what: &what, form: &format_args!("{text} {{ field: value }}") },
            ),
            Global::Kind(kind) => Ok(Drawable::Kind(kind)),
            Global::Var(var) if self.model.vars[var.index()].is_layer => {
                match member_type(&self.model.vars[var.index()].ty) {
                    Some(ty) if thing.fields.is_empty() => Ok(Drawable::Layer(var, ty.clone())),
                    _ => self.fail(
                        thing.span,
                        Cause::WrongDetail { name: text, what: &what, form: &format_args!("{text}: value") },
                    ),
                }
            }
            _ => self.fail(name.span, Cause::NotAThing { name: text, what: &what }),
        }
    }

    /// A value of a line, as a routine of `number`. A layer with none written takes `true`, or else the number.
    fn of_number(&mut self, written: Option<&'a ast::Expr>, ty: &Type, span: Span) -> Checked<Routine> {
        let (expr, frame) = self.in_new_frame(|this| {
            let number = this.new_local("number", Sort::Int, Facts { ty: None, never_none: true });
            let mut expr = this.closed("a legend's value", |this| match written {
                Some(written) => {
                    this.frame.bindings.push(super::frame::Binding {
                        name: "number",
                        span,
                        role: Role::Bound,
                        local: Ok(number),
                    });
                    this.expect(written, ty)
                }
                None if *ty.required() == Type::Bool => Ok(super::expr::truth(true, span)),
                None => this.coerce(this.local(number, span), ty),
            })?;
            if !written.is_none_or(|written| this.scope.text(written.span).contains("number"))
                || value_of(&expr).is_some()
            {
                let value = this.evaluate(&expr)?;
                this.check_fit(&value, ty, expr.span)?;
                expr.kind = ExprKind::Const(value);
            }
            Ok(expr)
        });
        Ok(Routine { name: String::new(), span, params: 1, locals: frame.locals, body: Body::Expr(expr?) })
    }

    /// What a symbol that is not a wall puts on its cell.
    pub fn meaning(&mut self, symbol: &'a str, span: Span) -> Checked<Rc<Meaning>> {
        let Some(line) = self.legend.line_of(symbol).map(|line| &self.legend.lines[line]) else {
            return if symbol == "." { Ok(Rc::default()) } else { self.unknown_symbol(symbol, span) };
        };
        let (written, fixed, things) = (line.written, line.fixed.clone(), line.things.clone()?);
        self.note(span, Some(written.span), |this| this.scope.text(written.span).to_owned());
        if let Some(known) = fixed.map(Ok).or_else(|| self.legend.numbered.get(symbol).cloned()) {
            return known;
        }
        let meaning = self.numbered(written, &things, symbol, span).map(Rc::new);
        let is_listed = self.legend.line_of(symbol) == self.legend.number
            && number_of(symbol).is_some()
            && self.model.legend.iter().any(|entry| entry.symbol.is_none());
        if let (Ok(meaning), false) = (&meaning, is_listed) {
            self.model.legend.push(meaning.listed(Some(symbol.to_owned()), false, |value| Some(value.clone())));
        }
        self.legend.numbered.insert(symbol, meaning.clone());
        meaning
    }

    fn numbered(
        &mut self,
        line: &ast::LegendEntry,
        things: &Things<Routine>,
        symbol: &str,
        span: Span,
    ) -> Checked<Meaning> {
        let Some(number) = number_in(&line.symbols, symbol) else {
            return self.fail(span, Cause::NoNumber { symbol: &quoted(symbol) });
        };
        things.map(|slot, routine| {
            let value = match &body(routine).kind {
                ExprKind::Const(value) => return Ok(value.clone()),
                ExprKind::Local(_) => Value::Int(number),
                _ => self.run(span, |model, steps| {
                    let interpreter = Interpreter::new(model).max_work(*steps);
                    let value = interpreter.value_of(routine, &model.laid_out, &[Value::Int(number)]);
                    *steps = steps.saturating_sub(interpreter.work());
                    value
                })?,
            };
            let ty = match slot {
                Slot::Field(kind, field) => Some(&self.model.kinds[kind.index()].fields[field].1),
                Slot::Layer(layer) => member_type(&self.model.vars[layer.index()].ty),
            };
            self.check_fit(&value, &ty.ok_or(Reported)?.clone(), span).map(|()| value)
        })
    }

    /// Reports a symbol once, however often it is drawn.
    #[cold]
    pub fn unknown_symbol<T>(&mut self, symbol: &'a str, span: Span) -> Checked<T> {
        if self.legend.numbered.insert(symbol, Err(Reported)).is_some() || self.is_full() {
            return Err(Reported);
        }
        let mut words: Vec<String> =
            self.legend.symbols.keys().filter(|key| matches!(key, Key::Word(_))).map(|key| key.text()).collect();
        tiny_sort::stable::sort(&mut words);
        self.misspelt(span, Cause::UnknownSymbol { symbol: &quoted(symbol) }, symbol, words)
    }
}

/// What a legend or `show` can name.
pub enum Drawable {
    Kind(KindId),
    /// With the type of one cell's value.
    Layer(VarId, Type),
}

/// Where a value of a line goes.
enum Slot {
    Field(KindId, usize),
    Layer(VarId),
}

fn body(routine: &Routine) -> &Expr {
    let Body::Expr(expr) = &routine.body else { unreachable!("a legend's value is an expression") };
    expr
}

impl<V> Things<V> {
    fn map<W>(&self, mut map: impl FnMut(Slot, &V) -> Checked<W>) -> Checked<Things<W>> {
        let mut mapped = Things::default();
        for (kind, fields) in &self.pieces {
            let fields = fields.iter().map(|(field, value)| Ok((*field, map(Slot::Field(*kind, *field), value)?)));
            mapped.pieces.push((*kind, fields.collect::<Checked<_>>()?));
        }
        for (layer, value) in &self.layers {
            mapped.layers.push((*layer, map(Slot::Layer(*layer), value)?));
        }
        Ok(mapped)
    }

    fn listed(&self, symbol: Option<String>, wall: bool, value: impl Fn(&V) -> Option<Value>) -> LegendEntry {
        let piece = |(kind, fields): &(KindId, Vec<(usize, V)>)| LegendPiece {
            kind: *kind,
            fields: fields.iter().map(|(field, given)| (*field, value(given))).collect(),
        };
        let layers = self.layers.iter().map(|(layer, given)| (*layer, value(given))).collect();
        LegendEntry { symbol, wall, pieces: self.pieces.iter().map(piece).collect(), layers }
    }
}
