//! Types, values and declarations in an author's words.

use super::cause::Cause;
use super::checker::{Checked, Checker, Stage};
use super::expr::value_of;
use super::frame::{Binding, Role};
use super::globals::Global;
use super::scope::Entry;
use crate::model::{Expr, Sort, Type, Value};
use crate::reference;
use crate::syntax::ast::DeclKind;

/// What a declaration declares.
pub fn noun(entry: &Entry) -> &'static str {
    match entry.decl.kind {
        DeclKind::Const { .. } => "constant",
        DeclKind::Enum { .. } => "enum",
        DeclKind::Type { .. } => "type",
        DeclKind::Piece { .. } => "kind of piece",
        DeclKind::Layer { .. } => "layer",
        DeclKind::Var { .. } => "var",
        DeclKind::Def { .. } => "def",
        DeclKind::Action { .. } => "action",
        DeclKind::Move { .. } => "move",
        _ => "declaration",
    }
}

pub fn with_article(noun: &str) -> String {
    let vowel = noun.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O']);
    format!("{} {noun}", if vowel { "an" } else { "a" })
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A symbol as a legend would write it.
pub fn quoted(symbol: &str) -> String {
    if symbol.chars().count() == 1 { format!("'{symbol}'") } else { format!("\"{symbol}\"") }
}

impl Checker<'_> {
    /// Such as "a set of cells".
    pub fn a(&self, sort: &Sort) -> String {
        if *sort == Sort::Nothing { "`none`".into() } else { with_article(&self.sort_text(sort)) }
    }

    pub fn sort_text(&self, sort: &Sort) -> String {
        let of = |outer: &str, inner: &Sort| match inner {
            Sort::Nothing => outer.to_owned(),
            Sort::Int | Sort::Offset => format!("{outer} of {}s", self.sort_text(inner)),
            _ => format!("{outer} of {}", self.sort_text(inner)),
        };
        match sort {
            Sort::Nothing => "none".into(),
            Sort::Bool => "bool".into(),
            Sort::Int => "number".into(),
            Sort::Enum(id) => self.model.enums[id.index()].name.clone(),
            Sort::Cell => "Cell".into(),
            Sort::Dir => "Dir".into(),
            Sort::Offset => "offset".into(),
            Sort::Piece(None) => "Piece".into(),
            Sort::Piece(Some(kind)) => self.model.kinds[kind.index()].name.clone(),
            Sort::Array(index, entry) => of(if **index == Type::Cell { "layer" } else { "array" }, entry),
            Sort::Set(member) => of("set", member),
            Sort::List(entry) => of("list", entry),
        }
    }

    /// A type as it would be declared.
    pub fn type_text(&self, ty: &Type) -> String {
        match ty {
            Type::Range(lo, hi) => format!("{lo}..{hi}"),
            Type::Among(values) => self.value_text(&Value::Set(values.clone())),
            Type::Array(index, entry) => format!("[{}] {}", self.type_text(index), self.type_text(entry)),
            Type::Set(member, usize::MAX) => format!("set of {}", self.type_text(member)),
            Type::Set(member, max) => format!("set of {} max {max}", self.type_text(member)),
            Type::List(entry, max) => format!("list of {} max {max}", self.type_text(entry)),
            Type::Optional(inner) => format!("{}?", self.type_text(inner)),
            _ => self.sort_text(&ty.sort()),
        }
    }

    /// A value, cut short if it is long.
    pub fn value_text(&self, value: &Value) -> String {
        const LONGEST: usize = 80;
        let cut = |members: &[Value]| members[..members.len().min(LONGEST)].to_vec();
        let short = match value {
            Value::Set(members) => Value::set(cut(members)),
            Value::List(entries) => Value::list(cut(entries)),
            _ => value.clone(),
        };
        let text = reference::print_value(&self.model, &self.model.laid_out, &short);
        match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    /// Reports that `found` is not what is wanted, with advice for the usual mix-ups.
    #[cold]
    pub fn mismatch<T>(&mut self, found: &Expr, wanted: &str) -> Checked<T> {
        let mut problem = Cause::Mismatch { wanted: &wanted, found: &self.a(&found.sort) }.at(found.span);
        let is_piece = matches!(super::infer::single(&found.sort), Sort::Piece(_));
        let is_piece_wanted =
            || wanted == "a Piece" || self.model.kinds.iter().any(|k| with_article(&k.name) == wanted);
        problem.help = match (wanted, &found.sort) {
            ("a bool", Sort::Int) => Some("compare it, as in `n != 0`"),
            ("a bool", Sort::Array(..)) => Some("pick one entry with `[…]`, or ask about all with `all` or `any`"),
            ("a bool", _) if is_piece => Some("to ask whether there is one, add `!= none`"),
            ("a number", Sort::Bool) => Some("write `if … then 1 else 0`, or use `count`"),
            ("a Cell", _) if is_piece => Some("its `.cell` is where it stands"),
            ("an offset", Sort::Dir) => Some("`1 * d` is the offset of one step"),
            ("a Dir", Sort::Enum(_)) if value_of(found).is_none() => {
                Some("a direction that an enum hides is written `Dir.left`")
            }
            (_, Sort::Cell) if is_piece_wanted() => Some("`Kind[c]` is the piece on a cell"),
            _ => None,
        }
        .map(str::to_owned);
        Err(self.report(problem))
    }

    pub fn describe_local(&self, binding: Binding) -> String {
        let keyword = match binding.role {
            Role::Let => "let ",
            Role::Var => "var ",
            Role::Parameter | Role::Bound => "",
        };
        let Ok(local) = binding.local.map(|local| &self.frame.locals[local.index()]) else {
            return format!("{keyword}{}", binding.name);
        };
        let ty = local.ty.as_ref().map_or_else(|| self.sort_text(&local.sort), |ty| self.type_text(ty));
        format!("{keyword}{}: {ty}", binding.name)
    }

    pub fn describe_global(&self, at: usize) -> String {
        let Entry { name, decl, .. } = self.scope.entries[at];
        let head = format!("{} {name}", self.scope.text(decl.keyword));
        let Stage::Done(Ok(global)) = &self.globals[at] else { return head };
        let typed = |name: &str, ty: &Type| format!("{name}: {}", self.type_text(ty));
        match global {
            Global::Const(expr) => match value_of(expr) {
                Some(value) => format!("{head} = {}", self.value_text(value)),
                None => format!("{head}: {}", self.sort_text(&expr.sort)),
            },
            Global::Type(ty @ Type::Enum(_)) if matches!(decl.kind, DeclKind::Enum { .. }) => {
                format!("{head} {{ {} }}", self.member_names(ty).into_iter().take(50).collect::<Vec<_>>().join(", "))
            }
            Global::Type(ty) => format!("{head} = {}", self.type_text(ty)),
            Global::Kind(kind) => {
                let kind = &self.model.kinds[kind.index()];
                let fields: Vec<String> = kind.fields.iter().map(|(name, ty)| typed(name, ty)).collect();
                let fields = if fields.is_empty() { String::new() } else { format!(" {{ {} }}", fields.join(", ")) };
                format!(
                    "{head}{}{}{fields}",
                    if kind.shaped { " shaped" } else { "" },
                    if kind.ghost { " ghost" } else { "" }
                )
            }
            Global::Var(var) => match &self.model.vars[var.index()] {
                crate::model::Var { is_layer: true, ty: Type::Array(_, entry), .. } => typed(&head, entry),
                var => typed(&head, &var.ty),
            },
            Global::Def(id) | Global::Action(id) => {
                let routine = &self.model.functions[id.index()];
                let params = routine.locals[..routine.params].iter();
                let params: Vec<String> =
                    params.filter_map(|local| Some(typed(&local.name, local.ty.as_ref()?))).collect();
                let call = format!("{head}({})", params.join(", "));
                match global {
                    Global::Def(_) => format!("{call}: {}", self.sort_text(&self.signatures[id.index()].sort)),
                    _ => call,
                }
            }
        }
    }
}
