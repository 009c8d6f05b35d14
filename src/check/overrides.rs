//! Changes to a level from outside its file.

use crate::model::{Model, State};
use crate::reference;
use crate::source::{FileId, Problem, Span};
use crate::syntax::{self, ast};

/// Changes to a level from outside its file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Names of constants, vars or layers, each with the text of its value.
    pub set: Vec<(String, String)>,
    /// A picture that replaces the position, its rows split by `/` or by line ends.
    pub board: Option<String>,
    /// An expression that replaces the goal.
    pub goal: Option<String>,
    /// Expressions that each make a move illegal, as `lose` does.
    pub avoid: Vec<String>,
    /// Moves to leave out.
    pub without: Vec<String>,
    /// The position to start from, as JSON.
    pub state: Option<String>,
    /// An expression for a graph to show in each state.
    pub label: Option<String>,
    /// Expressions that must hold where a generated level starts.
    pub require: Vec<String>,
}

impl Overrides {
    /// Each text and its name in diagnostics, in the order that [`Outside::parse`] numbers them.
    pub(super) fn texts(&self) -> impl Iterator<Item = (String, &str)> {
        let set = self.set.iter().map(|(name, value)| (format!("--set {name}"), value));
        let board = self.board.iter().map(|text| ("--board".to_owned(), text));
        let goal = self.goal.iter().map(|text| ("--goal".to_owned(), text));
        let avoid = self.avoid.iter().map(|text| ("--avoid".to_owned(), text));
        let without = self.without.iter().map(|text| ("--without".to_owned(), text));
        let label = self.label.iter().map(|text| ("--label".to_owned(), text));
        let state = self.state.iter().map(|text| ("--state".to_owned(), text));
        let require = self.require.iter().map(|text| ("--require".to_owned(), text));
        set.chain(board)
            .chain(goal)
            .chain(avoid)
            .chain(without)
            .chain(label)
            .chain(state)
            .chain(require)
            .map(|(name, text)| (name, text.as_str()))
    }
}

/// [`Overrides`], parsed.
#[derive(Default)]
pub struct Outside {
    /// Settings and a goal, which form the innermost scope.
    pub decls: Vec<ast::Decl>,
    pub board: Option<ast::Picture>,
    pub avoid: Vec<ast::Expr>,
    pub without: Vec<ast::Name>,
    pub label: Option<ast::Expr>,
    pub require: Vec<ast::Expr>,
    pub state: Option<(serde_json::Value, Span)>,
}

impl Outside {
    /// Parses the overrides, numbering their texts from `first_file`.
    pub fn parse(overrides: &Overrides, first_file: usize) -> Result<Outside, Vec<Problem>> {
        let mut file = first_file as u32;
        let mut place = |text: &str| {
            file += 1;
            Span::new(FileId(file - 1), 0..text.len())
        };
        let decl = |kind, span| ast::Decl { kind, span, keyword: span };
        let mut outside = Outside::default();
        for (at, (name, text)) in overrides.set.iter().enumerate() {
            let span = place(text);
            let value = syntax::parse_expr(span.file, text)?;
            if overrides.set[at + 1..].iter().all(|(later, _)| later != name) {
                let name = ast::Name { text: name.clone(), span };
                outside.decls.push(decl(ast::DeclKind::Set { name, value }, span));
            }
        }
        if let Some(text) = &overrides.board {
            // With line ends between the rows, `/` is free to be a symbol.
            let rows = if text.trim().contains('\n') { text.clone() } else { text.replace('/', "\n") };
            outside.board = Some(ast::Picture { text: rows, span: place(text) });
        }
        if let Some(text) = &overrides.goal {
            let span = place(text);
            outside.decls.push(decl(ast::DeclKind::Goal(syntax::parse_expr(span.file, text)?), span));
        }
        for text in &overrides.avoid {
            outside.avoid.push(syntax::parse_expr(place(text).file, text)?);
        }
        outside
            .without
            .extend(overrides.without.iter().map(|text| ast::Name { text: text.clone(), span: place(text) }));
        outside.label = overrides.label.as_ref().map(|text| syntax::parse_expr(place(text).file, text)).transpose()?;
        if let Some(text) = &overrides.state {
            let (span, json) = (place(text), serde_json::from_str(text));
            let refuse = |error| vec![Problem::error(format!("the state is not JSON: {error}")).at(span, "")];
            outside.state = Some((json.map_err(refuse)?, span));
        }
        for text in &overrides.require {
            outside.require.push(syntax::parse_expr(place(text).file, text)?);
        }
        Ok(outside)
    }
}

/// A position given from outside.
pub struct Position<'a> {
    pub picture: &'a ast::Picture,
    /// The level as its file has it, and its state after `start`: the source of what a picture cannot show.
    pub usual: Option<(Model, State)>,
}

impl<'a> Position<'a> {
    pub fn new(picture: &'a ast::Picture, usual: Option<Model>) -> Self {
        let usual = usual.map(|model| {
            // Whatever a random start assigns is changing, and so is not kept.
            let fixed = model.start.is_some() && model.vars.iter().any(|var| !var.changing);
            let started = fixed.then(|| reference::starts(&model).ok()?.into_iter().next()).flatten();
            let state = started.map_or_else(|| model.laid_out.clone(), |outcome| outcome.state);
            (model, state)
        });
        Position { picture, usual }
    }
}

/// The position that some JSON gives, in the level as its file has it. It may also be a result that holds a `state`.
pub fn given_state(usual: &Model, json: &serde_json::Value, span: Span) -> Result<State, Problem> {
    let starts = reference::starts(usual).map_err(|error| error.problem())?;
    let read = |json| reference::read_state(usual, json, &starts[0].state, starts.len() == 1);
    let state = match json.get("state").filter(|inner| inner.is_object()) {
        Some(inner) => read(json).or_else(|_| read(inner)),
        None => read(json),
    };
    state.map_err(|why| Problem::error(why).at(span, ""))
}
