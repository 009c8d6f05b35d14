//! Analysis of the guards that open a move: which arguments each needs, and which arguments can ever pass them.

use crate::compile::Layout;
use crate::compile::layout::{Form, Format};
use crate::model::{Body, Expr, ExprKind, Footprint, LocalId, Model, MoveId, Node, Part, Routine, Stmt, StmtKind};
use crate::model::{Unary, Value};
use crate::reference::Interpreter;

/// The most combinations of arguments that are tried on the static guards, and the most that are then listed.
const MAX_TRIED: u64 = 1 << 16;
const MAX_LISTED: u64 = 1 << 20;

/// A `let` or one term of a `require`, before any statement of the move that has an effect.
#[derive(Clone, Copy)]
pub struct Guard<'m> {
    /// The local of a `let`.
    pub names: Option<LocalId>,
    pub expr: &'m Expr,
}

pub struct Guards<'m> {
    model: &'m Model,
    routine: &'m Routine,
    pub all: Vec<Guard<'m>>,
}

/// For one parameter, the values that the static guards let it have, in a list for each class of the earlier arguments.
pub struct Options {
    /// The earlier parameters that matter, each with its number of classes, and whether its class is its length.
    pub keys: Vec<(usize, u64, bool)>,
    pub lists: Value,
}

impl<'m> Guards<'m> {
    pub fn new(model: &'m Model, routine: &'m Routine) -> Self {
        fn add_terms<'m>(expr: &'m Expr, all: &mut Vec<Guard<'m>>) {
            match &expr.kind {
                ExprKind::And(a, b) => [a, b].into_iter().for_each(|term| add_terms(term, all)),
                _ => all.push(Guard { names: None, expr }),
            }
        }
        let mut all = Vec::new();
        for Stmt { kind, .. } in super::calls::block_of(routine) {
            match kind {
                StmtKind::Require(condition) => add_terms(condition, &mut all),
                StmtKind::Let(local, expr) if routine.locals[local.index()].ty.is_none() => {
                    all.push(Guard { names: Some(*local), expr });
                }
                _ => break,
            }
        }
        Guards { model, routine, all }
    }

    /// How many of the first arguments an expression needs. It has no answer for one that is inside a quantifier.
    pub fn needs(&self, expr: &Expr) -> Option<usize> {
        let need = |local: LocalId| match self.all.iter().find(|guard| guard.names == Some(local)) {
            Some(guard) => self.needs(guard.expr),
            None => (local.index() < self.routine.params).then_some(local.index() + 1),
        };
        Footprint::locals_of([Node::Expr(expr)]).into_iter().try_fold(0, |most, local| Some(most.max(need(local)?)))
    }

    /// The largest parts of the guards that need exactly this many arguments, where the whole guard needs more.
    pub fn invariants(&self, known: usize) -> Vec<&'m Expr> {
        fn collect<'m>(guards: &Guards, node: Node<'m>, known: usize, found: &mut Vec<&'m Expr>) {
            let Node::Expr(expr) = node else { return };
            match guards.needs(expr) {
                Some(needed) if needed <= known => found.extend((needed == known).then_some(expr)),
                _ => node.children(&mut |child| collect(guards, child, known, found)),
            }
        }
        let mut found = Vec::new();
        let later = self.all.iter().filter(|guard| self.needs(guard.expr) > Some(known));
        later.for_each(|guard| collect(self, Node::Expr(guard.expr), known, &mut found));
        found
    }

    /// The options of each parameter that is mentioned by a guard that reads no changing state.
    pub fn options(&self, layout: &Layout, id: MoveId) -> Option<Vec<Option<Options>>> {
        let (model, formats) = (self.model, &layout.params[id.index()]);
        let is_static = |guard: &&Guard| {
            let it = Footprint::of(model, [Node::Expr(guard.expr)]);
            let is_fixed = |part: &Part| matches!(part, Part::Var(var) if !model.vars[var.index()].changing);
            let are_params = !it.locals.is_empty() && it.locals.iter().all(|local| local.index() < formats.len());
            guard.names.is_none() && are_params && !it.compares && it.reads.iter().all(is_fixed)
        };
        let tests: Vec<&Expr> = self.all.iter().filter(is_static).map(|guard| guard.expr).collect();
        let uses = |wanted: &dyn Fn(&ExprKind) -> bool| {
            let mut count = 0;
            let mut visit = |node| count += usize::from(matches!(node, Node::Expr(expr) if wanted(&expr.kind)));
            tests.iter().for_each(|test| Node::Expr(test).walk(&mut visit));
            count
        };
        // Sets of one size are one class, if nothing else is asked of them.
        let key = |(at, format): (usize, &std::sync::Arc<Format>)| {
            let is_it = |kind: &ExprKind| matches!(kind, ExprKind::Local(local) if local.index() == at);
            let (all, lengths) =
                (uses(&is_it), uses(&|it| matches!(it, ExprKind::Unary(Unary::Len, a) if is_it(&a.kind))));
            let by_length = matches!(format.form, Form::Set(_, None)) && all == lengths;
            (all > 0).then(|| (at, if by_length { u64::from(format.width) + 1 } else { format.count }, by_length))
        };
        let keys: Vec<_> = formats.iter().enumerate().filter_map(key).collect();
        let product = |keys: &[(usize, u64, bool)]| keys.iter().fold(1, |all: u64, key| all.saturating_mul(key.1));
        let is_listable = |nth: usize| product(&keys[..nth]).saturating_mul(formats[keys[nth].0].count) <= MAX_LISTED;
        if keys.is_empty() || !(1..=MAX_TRIED).contains(&product(&keys)) || !(0..keys.len()).all(is_listable) {
            return None;
        }

        let tests: Vec<_> =
            tests.iter().map(|&it| Routine { body: Body::Expr(it.clone()), ..self.routine.clone() }).collect();
        let (rules, mut args) = (Interpreter::new(model).max_work(64 * MAX_TRIED), vec![Value::None; formats.len()]);
        let mut passes = |mut rank: u64| {
            for &(at, classes, by_length) in keys.iter().rev() {
                let class = rank % classes;
                args[at] = nth_value(&formats[at], if by_length { (1 << class) - 1 } else { class });
                rank /= classes;
            }
            tests
                .iter()
                .try_fold(true, |all, test| Some(all && rules.value_of(test, &layout.base, &args).ok()?.is_true()))
        };
        let passing: Vec<bool> = (0..product(&keys)).map(&mut passes).collect::<Option<_>>()?;
        let mut options: Vec<Option<Options>> = formats.iter().map(|_| None).collect();
        for (nth, &(at, classes, by_length)) in keys.iter().enumerate() {
            let open: Vec<bool> =
                passing.chunks(product(&keys[nth + 1..]) as usize).map(|it| it.contains(&true)).collect();
            let list = |open: &[bool]| {
                let is_open = |&i: &u64| open[if by_length { i.count_ones() as usize } else { i as usize }];
                Value::list((0..formats[at].count).filter(is_open).map(|i| nth_value(&formats[at], i)))
            };
            let lists = Value::list(open.chunks(classes as usize).map(list));
            options[at] = Some(Options { keys: keys[..nth].to_vec(), lists });
        }
        Some(options)
    }
}

/// The values of a parameter in the order in which code tries them: sets of any size go by their bits.
fn nth_value(format: &Format, nth: u64) -> Value {
    if let Form::Set(_, None) = format.form { format.read(&[nth], 0) } else { format.values()[nth as usize].clone() }
}
