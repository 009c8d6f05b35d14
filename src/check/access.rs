//! `a[i]`, `p.field` and the pieces that symbols name.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, both};
use super::expr::{choose_between, constant, nothing, unbracketed, value_of};
use super::infer::{NUMBER, join, loose};
use super::wording::quoted;
use crate::model::{Binary, Expr, ExprKind, Geometry, KindId, PieceId, Property, Sort, Type, Unary, Value};
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOp, DeclKind};

impl<'a> Checker<'a> {
    pub fn index(
        &mut self,
        all: &'a ast::Expr,
        index: &'a ast::Expr,
        span: Span,
        hint: Option<&Type>,
    ) -> Checked<Expr> {
        if let Some(Type::Piece(kind)) = self.type_named(all)? {
            let cell = self.expect(index, &Type::Cell)?;
            self.frame.effects.looks.get_or_insert(span);
            return Ok(Expr { kind: ExprKind::PieceAt(kind, cell.into()), sort: Sort::Piece(kind), span });
        }
        let before = self.frame.effects.size;
        let hint = hint.filter(|_| self.is_flexible(all)).map(|ty| super::infer::leaf(ty).clone());
        let all = match self.expr(all, hint.as_ref()) {
            Ok(all) => all,
            Err(error) => return self.guided(index, Err(error)).and(Err(error)),
        };
        if let ast::ExprKind::Binary { op: BinaryOp::Range, left, right, .. } = &unbracketed(index).kind {
            return self.slice(all, left, right, span);
        }
        let index = match &all.sort {
            Sort::Nothing => return self.expr(index, None).map(|_| nothing(span)),
            Sort::List(_) => self.expect(index, &NUMBER)?,
            Sort::Array(keys, _) => self.key(index, keys)?,
            _ => return self.mismatch(&all, "a layer, an array, a list or a kind of piece"),
        };
        self.entry(all, index, span, self.frame.effects.size - before)
    }

    /// An index into an array with these keys.
    pub fn key(&mut self, written: &'a ast::Expr, keys: &Type) -> Checked<Expr> {
        let before = self.frame.effects.size;
        let key = self.expr(written, Some(keys))?;
        if key.sort != Sort::Cell || keys.sort() != Sort::Offset {
            return self.coerce(key, keys);
        }
        // A constant table keyed by pairs is looked up by where the cell is.
        let span = key.span;
        self.copies(self.frame.effects.size - before, span)?;
        let (x, y) = (self.unary(Unary::X, key.clone(), Sort::Int, span)?, self.unary(Unary::Y, key, Sort::Int, span)?);
        self.binary(Binary::Pair, x, y, Sort::Offset, span)
    }

    /// An index out of range gives `none`. If an operand is `none`, a bool is false instead and a collection empty.
    pub fn entry(&mut self, all: Expr, index: Expr, span: Span, size: u64) -> Checked<Expr> {
        let sort = all.sort.member().cloned().unwrap_or(Sort::Nothing);
        let facts = if blank(&sort).is_some() { self.member_facts(&all) } else { Default::default() };
        let is_optional =
            matches!(facts.ty, Some(Type::Optional(_))) || (value_of(&all).is_some() && !facts.never_none);
        let blank = blank(&sort).filter(|_| !is_optional);
        if let (Some(values), Some(key)) = (value_of(&all), value_of(&index)) {
            let at = match &all.sort {
                Sort::Array(keys, _) => keys.position(&self.model, key),
                _ => key.as_int().and_then(|n| usize::try_from(n).ok()),
            };
            let missing = blank.filter(|_| values.is_none() || key.is_none());
            let value = at.and_then(|at| values.members().get(at).cloned()).or(missing);
            return Ok(constant(value.unwrap_or_default(), sort, span));
        }
        let doubtful: Vec<&Expr> =
            [&all, &index].into_iter().filter(|part| blank.is_some() && !self.is_never_none(part)).collect();
        let can_miss =
            !matches!(&all.sort, Sort::Array(keys, _) if !matches!(**keys, Type::Range(..) | Type::Among(_)));
        let is_none = |part: &Expr| Expr {
            kind: ExprKind::Binary(Binary::Equal, part.clone().into(), nothing(span).into()),
            sort: Sort::Bool,
            span,
        };
        let guard = doubtful
            .iter()
            .filter(|_| can_miss)
            .map(|part| is_none(part))
            .reduce(|a, b| super::operators::or(a, b, span));
        let blank = blank.filter(|_| !doubtful.is_empty());
        let entry = Expr { kind: ExprKind::Index(all.into(), index.into()), sort: sort.clone(), span };
        Ok(match (blank, guard) {
            (Some(blank), Some(guard)) => {
                self.copies(size, span)?;
                choose_between(guard, constant(blank, sort.clone(), span), entry, sort, span)
            }
            (Some(blank), None) => Expr { kind: ExprKind::OrElse(entry.into(), blank), sort, span },
            (None, _) => entry,
        })
    }

    fn slice(&mut self, all: Expr, first: &'a ast::Expr, last: &'a ast::Expr, span: Span) -> Checked<Expr> {
        let (mut first, mut last) = both(self.expect(first, &NUMBER), self.expect(last, &NUMBER))?;
        let (lowest, entry) = match &all.sort {
            Sort::Nothing => return Ok(constant(Value::list([]), Sort::List(Sort::Nothing.into()), span)),
            Sort::List(entry) => (0, entry.clone()),
            Sort::Array(keys, entry) if let Type::Range(lowest, _) = **keys => (lowest, entry.clone()),
            _ => return self.mismatch(&all, "a list, or an array indexed by a range,"),
        };
        if lowest != 0 {
            let lowest = || constant(Value::Int(lowest), Sort::Int, span);
            first = self.binary(Binary::Subtract, first, lowest(), Sort::Int, span)?;
            last = self.binary(Binary::Subtract, last, lowest(), Sort::Int, span)?;
        }
        let is_constant = [&all, &first, &last].into_iter().all(|part| value_of(part).is_some());
        let slice =
            Expr { kind: ExprKind::Slice(all.into(), first.into(), last.into()), sort: Sort::List(entry), span };
        if is_constant { Ok(constant(self.evaluate(&slice)?, slice.sort, span)) } else { Ok(slice) }
    }

    pub fn field(&mut self, owner: &'a ast::Expr, name: &'a ast::Name, span: Span) -> Checked<Expr> {
        let text = name.text.as_str();
        match self.type_named(owner)? {
            Some(ty @ (Type::Enum(_) | Type::Dir)) => return self.qualified(&ty, name, span),
            Some(ty @ Type::Among(_)) if matches!(ty.sort(), Sort::Enum(_) | Sort::Dir) => {
                return self.qualified(&loose(&ty.sort()), name, span);
            }
            Some(Type::Cell) if self.model.board.geometry == Geometry::Graph => {
                return self.qualified(&Type::Cell, name, span);
            }
            _ => {}
        }
        let before = self.frame.effects.size;
        let owner = self.expr(owner, matches!(text, "cw" | "ccw").then_some(&Type::Dir))?;
        let owner = self.one(owner)?;
        let (op, sort) = match (&owner.sort, text) {
            (Sort::Nothing, _) => return Ok(nothing(span)),
            (Sort::Piece(_), _) => return self.property(owner, name, span, self.frame.effects.size - before),
            (Sort::Cell | Sort::Offset, "floor" | "above" | "below") => return self.across_floors(owner, text, span),
            (Sort::Cell | Sort::Offset, "x") => (Unary::X, Sort::Int),
            (Sort::Cell | Sort::Offset, "y") => (Unary::Y, Sort::Int),
            (Sort::Dir | Sort::Offset, "cw") => (Unary::Cw, owner.sort.clone()),
            (Sort::Dir | Sort::Offset, "ccw") => (Unary::Ccw, owner.sort.clone()),
            (sort, _) => {
                let known: &[&str] = match sort {
                    Sort::Cell => &["x", "y"],
                    Sort::Dir => &["cw", "ccw"],
                    Sort::Offset => &["x", "y", "cw", "ccw"],
                    _ => &[],
                };
                return self.no_member(
                    &self.a(sort),
                    text,
                    name.span,
                    known.iter().map(|&known| known.into()).collect(),
                );
            }
        };
        self.need_grid("coordinates", name.span)?;
        if sort == Sort::Offset && self.model.board.geometry == Geometry::Hex {
            return self.fail(name.span, Cause::OnlySquareTurns);
        }
        if self.leaps.contains(&owner.span) && sort == Sort::Offset {
            self.leaps.insert(span);
        }
        self.unary(op, owner, sort, span)
    }

    /// `Bank.left`
    fn qualified(&mut self, ty: &Type, name: &ast::Name, span: Span) -> Checked<Expr> {
        let text = name.text.as_str();
        let member = self.members.get(text).into_iter().flatten().find(|member| Sort::of(&member.value) == ty.sort());
        let dir = self.model.board.dir_named(text).filter(|_| *ty == Type::Dir).map(|dir| (dir.into(), None));
        match member.map(|member| (member.value.clone(), Some(member.span))).or(dir) {
            Some((value, definition)) => Ok(Expr { span, ..self.member_at(value, text, name.span, definition) }),
            None => self.no_member(&format!("`{}`", self.type_text(ty)), text, name.span, self.member_names(ty)),
        }
    }

    /// The kinds that a piece may be of and that have this field, each with its position.
    pub fn kinds_with_field(&mut self, of: Option<KindId>, name: &ast::Name) -> Checked<Vec<(KindId, usize)>> {
        let mut found = Vec::new();
        let all = 0..self.kind_entries.len() as u32;
        for kind in of.map_or(all, |kind| kind.0..kind.0 + 1).map(KindId) {
            let at = self.kind_entries[kind.index()];
            let entry = &self.scope.entries[at];
            let DeclKind::Piece { fields, .. } = &entry.decl.kind else { continue };
            let Some(field) = fields.iter().position(|field| field.name.text == name.text) else { continue };
            self.global(at, entry.span)?;
            self.note(name.span, Some(fields[field].name.span), |this| {
                format!("{}: {}", name.text, this.type_text(&this.model.kinds[kind.index()].fields[field].1))
            });
            found.push((kind, field));
        }
        Ok(found)
    }

    #[cold]
    pub fn no_field<T>(&mut self, of: Option<KindId>, name: &ast::Name, built_in: &[&str]) -> Checked<T> {
        let kinds = self.model.kinds.iter().enumerate().filter(|(at, _)| of.is_none_or(|kind| kind.index() == *at));
        let fields = kinds.flat_map(|(_, kind)| &kind.fields).map(|(name, _)| name.clone());
        let known = fields.chain(built_in.iter().map(|&name| name.to_owned())).collect();
        self.no_member(&self.a(&Sort::Piece(of)), &name.text, name.span, known)
    }

    fn property(&mut self, piece: Expr, name: &ast::Name, span: Span, size: u64) -> Checked<Expr> {
        let Sort::Piece(of) = piece.sort else { unreachable!("only a piece has properties") };
        let ask = |piece: Expr, property, sort| Expr { kind: ExprKind::Property(piece.into(), property), sort, span };
        let kinds = self.kinds_with_field(of, name)?;
        let types = kinds.iter().map(|(kind, field)| &self.model.kinds[kind.index()].fields[*field].1);
        let is_optional = types.clone().any(|ty| matches!(ty, Type::Optional(_)));
        let sort = types.map(|ty| Some(ty.sort())).reduce(|a, b| join(&a?, &b?));
        let found = match (sort, name.text.as_str()) {
            (None, "cell") => ask(piece, Property::Cell, Sort::Cell),
            (None, "cells") => ask(piece, Property::Cells, Sort::Set(Sort::Cell.into())),
            (None, "width" | "height") => {
                self.need_grid("coordinates", name.span)?;
                ask(piece, if name.text == "width" { Property::Width } else { Property::Height }, Sort::Int)
            }
            (None, _) => return self.no_field(of, name, &["cell", "cells", "width", "height"]),
            (Some(None), _) => return self.fail(name.span, Cause::WhichKind { name: &name.text }),
            (Some(Some(sort)), _) if of.is_some() => ask(piece, Property::Field(kinds[0].1), sort),
            (Some(Some(sort)), _) => {
                self.copies((size + 4) * 2 * (kinds.len() as u64 - 1), span)?;
                self.reach_depth(kinds.len() as u32, span)?;
                let mut found: Option<Expr> = None;
                for (kind, field) in kinds {
                    let own = self.model.kinds[kind.index()].fields[field].1.sort();
                    let value = ask(self.narrow(piece.clone(), kind), Property::Field(field), own);
                    let value = self.convert(value, &sort)?;
                    found = Some(match found {
                        Some(other) => {
                            let all = self.values_of(&loose(&Sort::Piece(Some(kind))), span)?;
                            let is_one = self.binary(Binary::In, piece.clone(), all, Sort::Bool, span)?;
                            choose_between(is_one, value, other, sort.clone(), name.span)
                        }
                        None => value,
                    });
                }
                found.ok_or(Reported)?
            }
        };
        Ok(match blank(&found.sort).filter(|_| !is_optional) {
            Some(blank) => Expr { sort: found.sort.clone(), kind: ExprKind::OrElse(found.into(), blank), span },
            None => found,
        })
    }

    /// `'B'`
    pub fn symbol(&mut self, symbol: &str, span: Span) -> Checked<Expr> {
        self.need_layout(span)?;
        let Some((pieces, drawn_at)) = self.drawn.get(symbol) else {
            return self.fail_in_level(span, Cause::NotDrawn { symbol: &quoted(symbol) });
        };
        let (&[piece], drawn_at) = (&pieces[..], *drawn_at) else {
            return self.fail_in_level(span, Cause::DrawnSeveral { symbol: &quoted(symbol), count: &pieces.len() });
        };
        let named = self.named(piece, span);
        self.note(span, Some(drawn_at), |this| format!("{}: {}", quoted(symbol), this.sort_text(&named.sort)));
        Ok(named)
    }

    pub fn named(&mut self, piece: PieceId, span: Span) -> Expr {
        self.frame.effects.looks.get_or_insert(span);
        self.frame.effects.named.entry(piece).or_insert(span);
        let kind = self.model.laid_out.piece(piece).map(|piece| piece.kind);
        Expr { kind: ExprKind::Named(piece), sort: Sort::Piece(kind), span }
    }
}

/// What stands in for `none` among values of this sort.
fn blank(sort: &Sort) -> Option<Value> {
    match sort {
        Sort::Bool => Some(Value::Bool(false)),
        Sort::Set(_) => Some(Value::set([])),
        Sort::List(_) => Some(Value::list([])),
        _ => None,
    }
}
