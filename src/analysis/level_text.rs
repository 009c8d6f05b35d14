//! Writes a position as a `level` to paste into the file that it came from.

use crate::check::{Document, Overrides};
use crate::model::{Board, Geometry, MapStyle, Model, Piece, State, Value};
use crate::puz::Symbols;
use crate::reference::{self, print_value};
use crate::source::{Source, Span};
use crate::syntax::ast::{Decl, DeclKind};
use crate::syntax::quote;
use std::fmt::Write;
use std::sync::Arc;

/// A level of a file, from which to write others that differ only in their position.
pub struct Template<'a> {
    text: &'a str,
    /// The file without its levels and its `expect`s.
    rules: String,
    decls: &'a [Decl],
    overrides: &'a Overrides,
    name: Arc<str>,
    load_used: Box<ReadUsed<'a>>,
}

type ReadUsed<'a> = dyn Fn(&str, &str) -> Result<Source, String> + 'a;

/// The declarations of a level that has been checked to start in a given position.
#[derive(Clone)]
pub struct Draft {
    pub lines: Vec<String>,
    /// What they check to.
    pub model: Model,
    pub start: State,
}

impl Draft {
    /// The level's text, with `expect` and these claims as its last line.
    pub fn text(&self, name: &str, claims: &str) -> String {
        level(name, self.lines.iter().cloned().chain([format!("expect {claims}")]))
    }
}

fn level(name: &str, decls: impl Iterator<Item = String>) -> String {
    format!("level {} {{\n{}}}\n", quote(name), decls.map(|decl| format!("  {decl}\n")).collect::<String>())
}

impl<'a> Template<'a> {
    /// `load_used` is the document's [`Loader`](crate::check::Loader).
    pub fn new(
        document: &'a Document,
        level: usize,
        overrides: &'a Overrides,
        load_used: impl Fn(&str, &str) -> Result<Source, String> + 'a,
    ) -> Self {
        let text = &*document.sources.files[0].text;
        let (mut rules, mut copied) = (String::new(), 0);
        let mut levels = Vec::new();
        for decl in &document.tree().decls {
            match &decl.kind {
                DeclKind::Level { decls, .. } => levels.push(&decls[..]),
                DeclKind::Expect(_) => {}
                _ => continue,
            }
            // The comments just above a level belong to it.
            let mut kept: Vec<&str> = text[copied..decl.span.range().start].lines().collect();
            while kept.pop_if(|line| line.trim_start().starts_with("//")).is_some() {}
            rules += kept.join("\n").trim_end();
            copied = decl.span.range().end;
        }
        let rules = format!("{}\n", (rules + &text[copied..]).trim_end());
        Template {
            text,
            rules,
            decls: levels.into_iter().nth(level).unwrap_or_default(),
            overrides,
            name: document.sources.files[0].name.clone(),
            load_used: Box::new(load_used),
        }
    }

    /// What a written level needs above it to make a whole file.
    pub fn rules(&self) -> &str {
        &self.rules
    }

    /// Draws the position as a map if the legend can say all of it, and else builds it in `start`.
    pub fn draft(&self, model: &Model, state: &State) -> Option<Draft> {
        let drawn = self.drawn(model, state);
        // A `start` outside the level would run on the picture, unless an empty one hides it.
        let unstarted = drawn.iter().cloned().chain(["start { }".into()]).collect();
        let draft = [drawn, unstarted].into_iter().find_map(|lines| self.checked(lines, model, state));
        draft.or_else(|| self.checked(self.built(model, state), model, state))
    }

    fn checked(&self, lines: Vec<String>, wanted: &Model, state: &State) -> Option<Draft> {
        let text = format!("{}\n{}", self.rules, level("Draft", lines.iter().cloned()));
        let document = Document::load(Source { name: self.name.clone(), text: text.into() }, &mut |user, path| {
            (self.load_used)(user, path)
        });
        let Overrides { avoid, without, .. } = self.overrides.clone();
        let model = document.level(0, &Overrides { avoid, without, ..Overrides::default() }).0?;
        let start = reference::starts(&model).ok()?.pop()?.state;
        (same_position(&start, state) && same_board(&model.board, &wanted.board)).then_some(Draft {
            lines,
            model,
            start,
        })
    }

    fn drawn(&self, model: &Model, state: &State) -> Vec<String> {
        let has_picture = !model.board.cells.is_empty() && model.board.geometry != Geometry::Graph;
        let is_redone = |name: &str| model.vars.iter().any(|var| var.name == name && var.changing);
        let mut lines = self.kept(!has_picture, is_redone);
        if has_picture {
            let picture = Symbols::new(model).picture(state);
            let style = match picture.style {
                MapStyle::Words => "words ",
                MapStyle::Maze => "maze ",
                MapStyle::Blank | MapStyle::Cells => "",
            };
            let quoted = |rows: &Vec<String>| {
                format!(
                    "\"\"\"\n{}  \"\"\"",
                    rows.iter().map(|row| format!("    {}\n", row.trim_end())).collect::<String>()
                )
            };
            let pictures: Vec<String> = [&picture.rows].into_iter().chain(&picture.overlays).map(quoted).collect();
            let goal = lines.iter().position(|line| line.starts_with("goal ")).unwrap_or(lines.len());
            lines.insert(goal, format!("map {style}{}", pictures.join(" + ")));
        }
        let vars = model.vars.iter().zip(&state.vars).filter(|(var, _)| var.changing && !(var.is_layer && has_picture));
        lines.extend(vars.map(|(var, value)| format!("{} = {}", var.name, print_value(model, state, value))));
        lines
    }

    fn built(&self, model: &Model, state: &State) -> Vec<String> {
        let show = |value: &Value| print_value(model, state, value);
        let place = |piece: &Piece| match model.kinds[piece.kind.index()].shaped {
            true => ("cells", show(&Value::set(piece.cells.iter().map(|&cell| cell.into())))),
            false => ("cell", show(&piece.cell().into())),
        };
        let fields = |piece: &Piece| -> Vec<(&String, String)> {
            model.kinds[piece.kind.index()]
                .fields
                .iter()
                .map(|(name, _)| name)
                .zip(piece.fields.iter().map(show))
                .collect()
        };
        let (mut spared, mut places, mut values, mut added) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for piece in state.pieces_in_order(model, None).into_iter().filter_map(|id| state.piece(id)) {
            match piece.symbol.as_deref().filter(|_| piece.set_apart) {
                Some(symbol) => {
                    let name = if symbol.chars().count() == 1 { format!("'{symbol}'") } else { quote(symbol) };
                    let (property, at) = place(piece);
                    for (property, value) in
                        [(property, at)].into_iter().chain(fields(piece).into_iter().map(|(f, v)| (f.as_str(), v)))
                    {
                        places.push(format!("{name}.{property}"));
                        values.push(value);
                    }
                    spared.push(format!("p != {name}"));
                }
                None => {
                    let fields: Vec<String> =
                        fields(piece).iter().map(|(name, value)| format!("{name}: {value}")).collect();
                    let fields =
                        if fields.is_empty() { String::new() } else { format!(" {{ {} }}", fields.join(", ")) };
                    added.push(format!("add({}{fields}, {})", model.kinds[piece.kind.index()].name, place(piece).1));
                }
            }
        }
        let mut statements = Vec::new();
        if model.laid_out.live_pieces().count() > spared.len() {
            let filter = if spared.is_empty() { String::new() } else { format!(" where {}", spared.join(" and ")) };
            statements.push(format!("for p in Piece{filter} {{ remove(p) }}"));
        }
        statements.extend((!places.is_empty()).then(|| format!("{} = {}", places.join(", "), values.join(", "))));
        statements.extend(added);
        for ((var, value), first) in model.vars.iter().zip(&state.vars).zip(&model.laid_out.vars) {
            statements.extend((value != first || var.changing).then(|| format!("{} = {}", var.name, show(value))));
        }
        let body = statements.iter().fold(String::new(), |mut body, statement| {
            let _ = writeln!(body, "    {statement}");
            body
        });
        let mut lines = self.kept(true, |_| false);
        lines.push(format!("start {{\n{body}  }}"));
        lines
    }

    /// The level's own declarations that stay, and the overrides that a declaration can say.
    fn kept(&self, with_map: bool, is_redone: impl Fn(&str) -> bool) -> Vec<String> {
        let Overrides { set, goal, avoid, without, .. } = self.overrides;
        let is_set = |name: &str| set.iter().any(|(known, _)| known == name);
        let stays = |decl: &&Decl| match &decl.kind {
            DeclKind::Start(_) | DeclKind::Expect(_) => false,
            DeclKind::BlankMap { .. } | DeclKind::DrawnMap { .. } => with_map,
            DeclKind::Goal(_) => goal.is_none(),
            DeclKind::Set { name, .. } => !is_redone(&name.text) && !is_set(&name.text),
            DeclKind::Const { name, .. } => !is_set(&name.text),
            _ => true,
        };
        let is_own_const = |name: &str| {
            self.decls.iter().any(|decl| matches!(&decl.kind, DeclKind::Const { name: own, .. } if own.text == name))
        };
        let text = |span: Span| self.text[span.range()].to_owned();
        let flags = avoid
            .iter()
            .map(|expr| format!("--avoid {}", quote(expr)))
            .chain(without.iter().map(|name| format!("--without {name}")));
        let flags: Vec<String> = flags.map(|flag| flag.replace('\n', " ")).collect();
        let settings = set.iter().filter(|(name, _)| !is_redone(name));
        ((!flags.is_empty()).then(|| format!("// The `expect` holds with {}", flags.join(" "))).into_iter())
            .chain(
                settings
                    .map(|(name, value)| format!("{}{name} = {value}", if is_own_const(name) { "const " } else { "" })),
            )
            .chain(self.decls.iter().filter(stays).map(|decl| text(decl.span)))
            .chain(goal.iter().map(|goal| format!("goal {goal}")))
            .collect()
    }
}

/// Like [`plain::same_state`], across two models, which know a piece that is set apart by its symbol alone.
fn same_position(a: &State, b: &State) -> bool {
    fn pieces(state: &State) -> Vec<impl Ord + use<>> {
        let likeness =
            |p: &Piece| (p.kind, p.cells.clone(), p.fields.clone(), p.symbol.clone().filter(|_| p.set_apart));
        let mut pieces: Vec<_> = state.live_pieces().map(|(_, piece)| likeness(piece)).collect();
        tiny_sort::stable::sort(&mut pieces);
        pieces
    }
    a.vars == b.vars && pieces(a) == pieces(b)
}

fn same_board(a: &Board, b: &Board) -> bool {
    (a.width, a.height, &a.cells) == (b.width, b.height, &b.cells)
        && a.cell_ids().all(|cell| a.neighbors(cell) == b.neighbors(cell))
}
