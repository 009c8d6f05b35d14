//! What a name means where it stands.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported};
use super::expr::constant;
use super::globals::Global;
use super::infer::leaf;
use super::scope::{Entry, Space};
use crate::model::{Expr, ExprKind, Geometry, Sort, Type, Value};
use crate::source::Span;
use crate::syntax::ast;

/// A member of an enum, or a cell of a graph.
#[derive(Clone, Debug)]
pub struct Member {
    pub value: Value,
    pub span: Span,
    /// As for the entry that declares it.
    pub files: u64,
}

/// Each built-in's name and description.
pub const BUILT_INS: &[(&str, &str)] = &[
    ("bool", "type bool: false or true"),
    ("Cell", "type Cell: every cell that is not a wall"),
    ("Dir", "type Dir: the board's directions, clockwise"),
    ("Piece", "Piece: the pieces of all kinds"),
    ("width", "width: the map's width"),
    ("height", "height: the map's height"),
    ("changed", "changed: whether the state differs from the move's start"),
    ("abs", "abs(n): n without its sign"),
    ("min", "min(a, b): the lesser. The least of many is `min x in S: x`"),
    ("max", "max(a, b): the greater. The greatest of many is `max x in S: x`"),
    ("len", "len(S): how many members"),
    ("first", "first(S): the first member, or none"),
    ("last", "last(S): the last member, or none"),
    ("free", "free(c): whether c is a cell with no solid piece"),
    ("neighbors", "neighbors(c): the set of cells that c is linked to"),
    ("ray", "ray(c, d): the list of cells beyond c, up to a wall"),
    ("toward", "toward(d): the list of all cells, furthest along d first"),
    ("reach", "reach(c, S): c and the cells of S that are joined to it"),
    ("step", "step(p, d): moves a piece or a set of pieces one cell, or fails"),
    ("add", "add(Kind, c): creates a piece, or fails"),
    ("remove", "remove(p): deletes a piece"),
    ("push", "push(list, v): appends v, or fails if the list is full"),
    ("pop", "pop(list): drops the last entry, or fails if the list is empty"),
];

pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_INS.iter().find(|(known, _)| *known == name).map(|(_, description)| *description)
}

impl<'a> Checker<'a> {
    /// The entry of the scope that a name means at `span`, locals aside.
    pub fn entry_named(&self, name: &str, span: Span) -> Option<usize> {
        let own = self.scope.is_shown(span).then(|| self.scope.find(Space::Shown, name)).flatten();
        let at = own.or_else(|| self.scope.find(Space::Value, name))?;
        let is_built_in = || {
            built_in(name).is_some() || self.model.board.dir_named(name).is_some() || name == "floor" || name == "wall"
        };
        (self.scope.hides_built_in(self.scope.entries[at].files, span) || !is_built_in()).then_some(at)
    }

    /// A name as a value. `hint` picks among enums that share it.
    pub fn name(&mut self, name: &str, span: Span, hint: Option<&Type>) -> Checked<Expr> {
        if let Some((at, binding)) = self.binding(name) {
            self.note(span, Some(binding.span), |this| this.describe_local(binding));
            let local = binding.local?;
            if at < self.frame.floor {
                return self.fail(span, Cause::LocalInConstant { name: &name });
            }
            return Ok(self.local(local, span));
        }
        if let Some(number) = self.frame.number.filter(|_| name == "number") {
            return Ok(constant(Value::Int(number), Sort::Int, span));
        }
        if let Some(at) = self.entry_named(name, span) {
            // A global and a member can share a name across scopes: then the member is meant where its enum is wanted.
            if !self.members.contains_key(name) || self.wanted_member(name, hint).is_none() {
                return self.global_value(at, span);
            }
        }
        match self.member(name, span, hint)? {
            Some(member) => Ok(member),
            None => self.built_in_value(name, span, hint),
        }
    }

    fn global_value(&mut self, at: usize, span: Span) -> Checked<Expr> {
        let entry = &self.scope.entries[at];
        match self.global(at, span)? {
            Global::Const(Expr { kind: ExprKind::Named(piece), .. }) => Ok(self.named(piece, span)),
            Global::Const(expr) => Ok(Expr { span, ..expr }),
            Global::Type(ty) => self.values_of(&ty, span),
            Global::Kind(kind) => self.values_of(&Type::Piece(Some(kind)), span),
            Global::Var(var) => {
                self.frame.effects.reads.entry(var).or_insert(span);
                Ok(Expr { kind: ExprKind::Var(var), sort: self.model.vars[var.index()].ty.sort(), span })
            }
            Global::Def(_) => self.fail(span, Cause::NeedsCall { name: &entry.name }),
            Global::Action(_) => self.fail(span, Cause::NotAValue { name: &entry.name, what: &"an action" }),
        }
    }

    fn wanted_member(&self, name: &str, hint: Option<&Type>) -> Option<&Member> {
        let wanted = leaf(hint?).sort();
        self.members.get(name)?.iter().find(|member| Sort::of(&member.value) == wanted)
    }

    /// A member of an enum or of `Dir`, or a graph's cell. Where no type decides, an author's enum hides `Dir`.
    fn member(&mut self, name: &str, span: Span, hint: Option<&Type>) -> Checked<Option<Expr>> {
        let dir = self.model.board.dir_named(name);
        let member = match self.wanted_member(name, hint) {
            Some(member) => Some(member.clone()),
            None if dir.is_some() && hint.is_some_and(|ty| leaf(ty).sort() == Sort::Dir) => None,
            None => {
                let is_built_in = dir.is_some() || built_in(name).is_some();
                let hides = |member: &&Member| !is_built_in || self.scope.hides_built_in(member.files, span);
                let mut members = self.members.get(name).into_iter().flatten().filter(hides);
                match (members.next(), members.next()) {
                    (Some(first), Some(second)) => {
                        let [first, second] = [first, second].map(|member| self.sort_text(&Sort::of(&member.value)));
                        return self.fail(span, Cause::Ambiguous { name: &name, first: &first, second: &second });
                    }
                    (only, _) => only.cloned(),
                }
            }
        };
        let (value, definition) = match (member, dir) {
            (Some(member), _) => (member.value, Some(member.span)),
            (None, Some(dir)) => (dir.into(), None),
            (None, None) => return Ok(None),
        };
        Ok(Some(self.member_at(value, name, span, definition)))
    }

    pub fn member_at(&mut self, value: Value, name: &str, span: Span, definition: Option<Span>) -> Expr {
        let sort = Sort::of(&value);
        self.note(span, definition, |this| format!("{}.{name}", this.sort_text(&sort)));
        constant(value, sort, span)
    }

    fn built_in_value(&mut self, name: &str, span: Span, hint: Option<&Type>) -> Checked<Expr> {
        if let Some(ty) = self.built_in_type(name, span)? {
            return self.values_of(&ty, span);
        }
        let Some(description) = built_in(name) else { return self.unknown_value(name, span, hint) };
        self.note(span, None, |_| description.to_owned());
        match name {
            "width" | "height" => {
                self.need_map(&format_args!("`{name}`"), span)?;
                let size = if name == "width" { self.model.board.width } else { self.model.board.height };
                Ok(constant(Value::Int(size as i64), Sort::Int, span))
            }
            "changed" => {
                self.frame.effects.changed.get_or_insert(span);
                Ok(Expr { kind: ExprKind::Changed, sort: Sort::Bool, span })
            }
            _ => self.fail(span, Cause::NotAValue { name: &name, what: &"a built-in that takes arguments" }),
        }
    }

    fn built_in_type(&mut self, name: &str, span: Span) -> Checked<Option<Type>> {
        let ty = match name {
            "bool" => Type::Bool,
            "Piece" => Type::Piece(None),
            "Cell" => self.need_board(span).map(|()| Type::Cell)?,
            "Dir" => self.need_grid("directions", span).map(|()| Type::Dir)?,
            _ => return Ok(None),
        };
        self.note(span, None, |_| built_in(name).unwrap_or_default().to_owned());
        Ok(Some(ty))
    }

    /// The type that an expression names, if it is the name of one.
    pub fn type_named(&mut self, written: &ast::Expr) -> Checked<Option<Type>> {
        let ast::ExprKind::Name(name) = &written.kind else { return Ok(None) };
        if self.binding(name).is_some() {
            return Ok(None);
        }
        let Some(at) = self.entry_named(name, written.span) else {
            let hides = |member: &Member| self.scope.hides_built_in(member.files, written.span);
            let hidden = self.members.get(name.as_str()).is_some_and(|members| members.iter().any(hides));
            return if hidden { Ok(None) } else { self.built_in_type(name, written.span) };
        };
        Ok(match self.global(at, written.span)? {
            Global::Type(ty) => Some(ty),
            Global::Kind(kind) => Some(Type::Piece(Some(kind))),
            _ => None,
        })
    }

    /// Whether only the type that is wanted can tell what the expression means.
    pub fn is_flexible(&self, written: &ast::Expr) -> bool {
        use ast::ExprKind::*;
        match &written.kind {
            Name(name) => self.members.get(name.as_str()).is_some_and(|members| {
                let others =
                    self.model.board.dir_named(name).is_some() || self.scope.find(Space::Value, name).is_some();
                (members.len() > 1 || others) && self.binding(name).is_none()
            }),
            None | Table(_) => true,
            Paren(inner) | SetOf { element: inner, .. } | ListOf { element: inner, .. } => self.is_flexible(inner),
            Set(members) | List(members) => members.iter().all(|member| self.is_flexible(member)),
            If { then, otherwise, .. } => self.is_flexible(then) && self.is_flexible(otherwise),
            Match { arms, .. } => arms.iter().all(|arm| self.is_flexible(&arm.value)),
            _ => false,
        }
    }

    /// Whether an expression is a name that means nothing here.
    pub fn is_unknown(&self, written: &ast::Expr) -> bool {
        let ast::ExprKind::Name(name) = &written.kind else { return false };
        self.binding(name).is_none()
            && self.entry_named(name, written.span).is_none()
            && !self.members.contains_key(name.as_str())
            && built_in(name).is_none()
            && self.model.board.dir_named(name).is_none()
    }

    fn unknown_value(&mut self, name: &str, span: Span, hint: Option<&Type>) -> Checked<Expr> {
        let is_direction = Geometry::Square8.directions().iter().any(|(known, _)| *known == name);
        if is_direction && self.model.board.geometry == Geometry::Graph {
            return self.fail(span, Cause::NotOnGraph { what: &"directions" });
        }
        if let Some(ty @ (Type::Enum(_) | Type::Dir)) = hint.map(leaf).or(is_direction.then_some(&Type::Dir)) {
            let members = self.member_names(ty);
            if is_direction || crate::source::closest(name, members.iter().map(String::as_str)).is_some() {
                return self.no_member(&format!("`{}`", self.type_text(ty)), name, span, members);
            }
        }
        self.unknown("", name, span, |_| true)
    }

    /// Reports an unknown name. With `what` empty it is called after the nearest known name.
    #[cold]
    pub fn unknown<T>(&mut self, what: &str, name: &str, span: Span, suits: impl Fn(&Entry) -> bool) -> Checked<T> {
        if self.is_full() {
            return Err(Reported);
        }
        if self.scope.left_out.contains(&name) {
            return self.fail(span, Cause::LeftOut { name: &name });
        }
        let globals = self.scope.all(Space::Value).filter(|entry| suits(entry));
        let mut known: Vec<(&str, &str)> = globals.map(|entry| (entry.name, super::wording::noun(entry))).collect();
        if what.is_empty() {
            known.extend(self.frame.bindings.iter().map(|binding| (binding.name, "local")));
            let mut members: Vec<&str> = self.members.keys().copied().collect();
            tiny_sort::stable::sort(&mut members);
            known.extend(members.into_iter().map(|member| (member, "value")));
            known.extend(self.model.board.geometry.directions().iter().map(|(dir, _)| (*dir, "direction")));
            known.extend([("true", "value"), ("false", "value"), ("none", "value")]);
        }
        known.extend(
            BUILT_INS.iter().map(|(built_in, _)| (*built_in, "value")).chain([("floor", "value"), ("wall", "value")]),
        );
        let meant = crate::source::closest(name, known.iter().map(|(known, _)| *known));
        let nearest = known.iter().find(|(known, _)| Some(*known) == meant).map_or("value", |(_, noun)| noun);
        let what = if what.is_empty() { nearest } else { what };
        let mut problem = Cause::Unknown { what: &what, name: &name }.suggesting(span, meant);
        if matches!(name, "int" | "Int" | "integer" | "number") && what == "type" {
            problem = problem.with_help("types are finite: give a range, such as `0..9`");
        }
        Err(self.report(problem))
    }

    #[cold]
    pub fn no_member<T>(&mut self, owner: &str, name: &str, span: Span, known: Vec<String>) -> Checked<T> {
        let meant = crate::source::closest(name, known.iter().map(String::as_str));
        let mut problem = Cause::NoMember { owner: &owner, name: &name }.suggesting(span, meant);
        if meant.is_none() && (1..=12).contains(&known.len()) {
            problem = problem.with_help(format!("it has {}", known.join(", ")));
        }
        Err(self.report(problem))
    }

    /// The names of the values of an enum, of `Dir`, or of a graph's `Cell`.
    pub fn member_names(&self, ty: &Type) -> Vec<String> {
        match ty {
            Type::Enum(id) => self.model.enums[id.index()].members.clone(),
            Type::Dir => self.model.board.geometry.directions().iter().map(|(name, _)| (*name).to_owned()).collect(),
            Type::Cell => self.model.board.names.clone(),
            Type::Among(values) => values.iter().map(|value| self.value_text(value)).collect(),
            _ => Vec::new(),
        }
    }
}
