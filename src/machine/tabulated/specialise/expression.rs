//! Residual programs of expressions.

use super::{Frame, Specialiser};
use crate::machine::tabulated::Declined;
use crate::machine::tabulated::residual::{Form, Node, Op, Register};
use crate::machine::tabulated::run::Run;
use crate::model::{Binary, Binder, CellTest, Expr, ExprKind, Fold, Sort, Type, Unary, Value, VarId, Wanted};

impl Specialiser<'_> {
    pub(super) fn expressions(&mut self, all: &[Expr], frame: &mut Frame) -> Result<Vec<Node>, Declined> {
        all.iter().map(|expr| self.expression(expr, frame)).collect()
    }

    pub(super) fn expression(&mut self, expr: &Expr, frame: &mut Frame) -> Result<Node, Declined> {
        self.spend()?;
        let (op, parts): (Op, Vec<&Expr>) = match &expr.kind {
            ExprKind::Const(value) => return Ok(Node::constant(value.clone())),
            ExprKind::Local(local) => return Ok(frame[local.index()].clone()),
            ExprKind::Var(var) => return Ok(self.whole(*var)),
            ExprKind::Changed => (Op::Changed, vec![]),
            ExprKind::Unary(op, a) => (Op::Unary(*op), vec![a]),
            ExprKind::Binary(op, a, b) => (Op::Binary(*op), vec![a, b]),
            ExprKind::OrElse(a, other) => (Op::OrElse(other.clone()), vec![a]),
            ExprKind::Slice(list, first, last) => (Op::Slice, vec![list, first, last]),
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                let settles = matches!(expr.kind, ExprKind::Or(..));
                let a = self.expression(a, frame)?;
                if a.known().is_some_and(|a| a.is_true() == settles) {
                    return Ok(Node::constant(settles));
                }
                let (b, settled) = (truth(self.expression(b, frame)?), Node::constant(settles));
                return Ok(match a.op {
                    Op::Const(_) => b,
                    _ if b == Node::constant(!settles) => truth(a),
                    _ => Node::new(Op::If, if settles { [a, settled, b] } else { [a, b, settled] }),
                });
            }
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.expression(condition, frame)?;
                if let Some(known) = condition.known() {
                    return self.expression(if known.is_true() { then } else { otherwise }, frame);
                }
                let (then, otherwise) = (self.expression(then, frame)?, self.expression(otherwise, frame)?);
                return Ok(Node::new(Op::If, [condition, then, otherwise]));
            }
            ExprKind::Match(subject, arms, default) => {
                let subject = self.expression(subject, frame)?;
                let arms = arms.iter().map(|(key, arm)| Ok((key.clone(), self.expression(arm, frame)?)));
                let arms = arms.collect::<Result<Vec<_>, Declined>>()?;
                return Ok(select(subject, arms, self.expression(default, frame)?));
            }
            ExprKind::Call(def, args) => {
                let args = self.expressions(args, frame)?;
                return self.value_of(&self.model.functions[def.index()], args);
            }
            ExprKind::Index(collection, at) => match (&collection.kind, index_type(&collection.sort)) {
                (&ExprKind::Var(var), Some(index)) if self.model.vars[var.index()].changing => {
                    let at = self.expression(at, frame)?;
                    let entries = self.entries(var, &index).map(|(key, slot)| (key, Node::get(slot))).collect();
                    return Ok(select(at, entries, Node::constant(Value::None)));
                }
                (_, index) => (Op::Index(index), vec![collection, at]),
            },
            ExprKind::Set(items) | ExprKind::List(items) => {
                let fold = if matches!(expr.kind, ExprKind::Set(_)) { Fold::Set } else { Fold::List };
                let items = self.expressions(items, frame)?;
                return Ok(self.fold_of(fold, items));
            }
            ExprKind::Table(filler, entries) => return self.table(&expr.sort, filler, entries, frame),
            ExprKind::Fold(Fold::Union | Fold::Concat, ..) => {
                return Err(Declined::Uses("several binders in a list or set"));
            }
            ExprKind::Fold(fold, binder, item) => return self.quantifier(*fold, binder, Some(item), frame),
            ExprKind::Free(cell) => {
                let parts = vec![self.expression(cell, frame)?, Node::constant(Value::None)];
                return Ok(self.settle(Op::Binary(Binary::NotEqual), parts));
            }
            ExprKind::Picture(placements) => {
                let placements = placements.iter().map(|tests| self.placement(tests)).collect::<Result<_, _>>()?;
                return Ok(self.fold_of(Fold::Any, placements));
            }
            ExprKind::Pieces(_) | ExprKind::Named(_) | ExprKind::PieceAt(..) | ExprKind::Property(..) => {
                return Err(Declined::Uses("pieces"));
            }
        };
        let parts = parts.into_iter().map(|part| self.expression(part, frame)).collect::<Result<_, _>>()?;
        Ok(self.settle(op, parts))
    }

    /// A quantifier or comprehension. With no `item`, the items are the members.
    pub(super) fn quantifier(
        &mut self,
        fold: Fold,
        binder: &Binder,
        item: Option<&Expr>,
        frame: &mut Frame,
    ) -> Result<Node, Declined> {
        let over = self.expression(&binder.over, frame)?;
        let mut parts = Vec::new();
        let members = match over.known() {
            Some(over) => over.members().iter().cloned().map(Node::constant).collect(),
            None => vec![Node::get(self.fresh(None))],
        };
        for member in &members {
            let filter = self.filter(binder, member.clone(), frame)?;
            if over.known().is_none() || filter.known().is_none_or(Value::is_true) {
                parts.extend([filter, item.map_or(Ok(member.clone()), |item| self.expression(item, frame))?]);
            }
        }
        Ok(match members.first().map(|member| &member.op) {
            Some(&Op::Get(register)) => Node::new(Op::Each(fold, register), [vec![over], parts].concat()),
            _ => self.settle(Op::Fold(fold), parts),
        })
    }

    /// Each index of a changing array, with its slot.
    pub(super) fn entries(&self, var: VarId, index: &Type) -> impl Iterator<Item = (Value, Register)> + use<> {
        let first = self.slots.iter().position(|slot| slot.var == var).unwrap_or(0);
        index.values(self.model).into_iter().zip(first..)
    }

    pub(super) fn whole(&self, var: VarId) -> Node {
        let mut slots = (0..self.slots.len()).filter(|&slot| self.slots[slot].var == var).map(Node::get);
        let declared = &self.model.vars[var.index()];
        match declared.ty {
            _ if !declared.changing => Node::constant(self.statics.vars[var.index()].clone()),
            Type::Array(..) => self.fold_of(Fold::List, slots.collect()),
            _ => slots.next().expect("a changing var has a slot"),
        }
    }

    fn fold_of(&self, fold: Fold, items: Vec<Node>) -> Node {
        self.settle(Op::Fold(fold), items.into_iter().flat_map(|item| [Node::constant(true), item]).collect())
    }

    fn table(
        &mut self,
        sort: &Sort,
        filler: &Expr,
        keyed: &[(Expr, Expr)],
        frame: &mut Frame,
    ) -> Result<Node, Declined> {
        let index = index_type(sort).filter(|index| index.count(self.model) <= 1 << 12).ok_or(Declined::TooMuchCode)?;
        let mut entries = vec![self.expression(filler, frame)?; index.count(self.model) as usize];
        let mut plain = keyed.is_empty() || entries.iter().all(|entry| entry.known().is_some());
        for (key, entry) in keyed {
            let (key, entry) = (self.expression(key, frame)?, self.expression(entry, frame)?);
            match key.known().and_then(|key| index.position(self.model, key)) {
                Some(at) if entries[at].known().is_some() => entries[at] = entry,
                _ => plain = false,
            }
        }
        if plain { Ok(self.fold_of(Fold::List, entries)) } else { Err(Declined::Uses("a table with changing keys")) }
    }

    fn placement(&mut self, tests: &[CellTest]) -> Result<Node, Declined> {
        let mut all = Vec::new();
        for test in tests {
            self.spend()?;
            match &test.wanted {
                Wanted::NoSolid => {}
                Wanted::Layer(var, wanted) => {
                    let slot = self.slots.iter().position(|slot| slot.var == *var && slot.cell == Some(test.cell));
                    let fixed = || Node::constant(self.statics.vars[var.index()].members()[test.cell.index()].clone());
                    let parts = vec![slot.map_or_else(fixed, Node::get), Node::constant(wanted.clone())];
                    all.push(self.settle(Op::Binary(Binary::Equal), parts));
                }
                Wanted::Kind(..) | Wanted::Piece(_) => return Err(Declined::Uses("pieces")),
            }
        }
        Ok(self.fold_of(Fold::All, all))
    }

    /// The node, or its value if its parts are constants. An error is left to be met when it runs.
    pub(super) fn settle(&self, op: Op, mut parts: Vec<Node>) -> Node {
        // A slot is `none` only if its type allows it.
        if let (Op::OrElse(_), [Node { op: Op::Get(slot), .. }]) = (&op, &parts[..])
            && self.slots.get(*slot).is_some_and(|slot| !slot.values.contains(&Value::None))
        {
            return parts.remove(0);
        }
        let node = Node::new(op, parts);
        if node.op == Op::Changed || node.parts.iter().any(|part| part.known().is_none()) {
            return node;
        }
        let form = Form { code: node, types: Vec::new() };
        let value = Run::new(self.model, &form, []).eval(&form.code);
        value.map_or(form.code, Node::constant)
    }

    /// Like `settle`, for code that may have registers of its own, numbered from `first_own`.
    pub(super) fn settle_if_closed(&self, node: Node, first_own: Register) -> Node {
        if node.has(&|op| matches!(op, Op::Changed | Op::Score)) || node.uses().iter().any(|&used| used < first_own) {
            return node;
        }
        let form = Form::new(node.clone(), &[], &self.types);
        Run::new(self.model, &form, []).eval(&form.code).map_or(node, Node::constant)
    }
}

/// The arm whose key the subject equals.
pub(super) fn select(subject: Node, arms: Vec<(Value, Node)>, default: Node) -> Node {
    let arm_for = |key: &Value| arms.iter().find(|arm| arm.0 == *key).map_or(&default, |arm| &arm.1).clone();
    match (&subject.op, &subject.parts[..]) {
        (Op::Const(key), _) => arm_for(key),
        // Selecting by the position in a constant list keeps its cells out of the code, so that lines share a form.
        (Op::Index(None), [Node { op: Op::Const(list), .. }, at]) => {
            let arms = (0..).map(Value::Int).zip(list.members().iter().map(arm_for)).collect();
            select(at.clone(), arms, arm_for(&Value::None))
        }
        _ => {
            let (keys, arms): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
            Node::new(Op::Select(keys), [vec![subject], arms, vec![default]].concat())
        }
    }
}

fn index_type(sort: &Sort) -> Option<Type> {
    if let Sort::Array(index, _) = sort { Some((**index).clone()) } else { None }
}

/// A condition as a bool that is never `none`.
fn truth(node: Node) -> Node {
    match &node.op {
        Op::Const(value) => Node::constant(value.is_true()),
        Op::Unary(Unary::Not)
        | Op::Fold(Fold::All | Fold::Any)
        | Op::Binary(Binary::Equal | Binary::NotEqual | Binary::Less | Binary::LessEqual | Binary::In)
        | Op::Changed => node,
        _ => Node::new(Op::Binary(Binary::Equal), [node, Node::constant(true)]),
    }
}
