//! Follows the flow of values through the rules, and notes each use that a renaming of them would have to respect.

use super::classes::{Class, Classes};
use crate::model::{Binary, Binder, Body, CellTest, Cost, Expr, ExprKind, Fold, Footprint, KindId, MetricId, Model};
use crate::model::{Node, Part, Place, Property, Root, Routine, Sort, Stmt, StmtKind, Type, Unary, Value};
use crate::source::Span;

/// What the rules ask of a renaming, beyond leaving alone the classes that they order.
#[derive(Clone, Copy)]
pub enum Demand<'m> {
    /// It keeps this value.
    Constant(Class, &'m Value),
    /// It maps the values of this type of scalars onto themselves.
    Domain(Class, &'m Type),
    Picture(&'m [Vec<CellTest>]),
    /// It keeps `.x` or `.y` of each cell, or else of each offset.
    Coordinate(Unary, bool),
    /// It takes rows to rows.
    Rows,
    /// It is no reflection.
    Handedness,
    /// It moves no cell.
    FixedBoard,
}

pub struct Uses<'m> {
    model: &'m Model,
    pub classes: Classes,
    pub demands: Vec<(Demand<'m>, Span)>,
    /// Loops and quantifiers whose order decides only which comes first, an error or their end. Each has the class
    /// that gives that order, and the span of its collection.
    pub unordered: Vec<(Class, Span)>,
    pub vars: Vec<Class>,
    is_read: Vec<bool>,
    /// The classes of each function that has been called, and of the routine in hand.
    functions: Vec<Option<Frame>>,
    frame: Frame,
}

/// The classes of a routine's locals, and last of its result.
type Frame = Vec<Class>;

impl<'m> Uses<'m> {
    pub fn new(model: &'m Model, metric: MetricId, with_goal: bool) -> Self {
        let (classes, demands, unordered, vars, frame) = Default::default();
        let (is_read, functions) = (vec![false; model.vars.len()], vec![None; model.functions.len()]);
        let mut uses = Uses { model, classes, demands, unordered, vars, is_read, functions, frame };
        uses.vars = model.vars.iter().map(|var| uses.declared(&var.ty, Span::default())).collect();
        let goal = model.goal.iter().filter(|_| with_goal);
        let moves: Vec<Frame> = model.moves.iter().map(|routine| uses.routine(routine)).collect();
        model.after.iter().chain(&model.lose).chain(goal).for_each(|routine| drop(uses.routine(routine)));
        for (cost, of_move) in model.metrics[metric.index()].costs.iter().zip(moves) {
            let Cost::Computed(routine) = cost else { continue };
            let frame = uses.routine(routine);
            (0..routine.params).for_each(|at| uses.classes.unify(frame[at], of_move[at], routine.span));
            uses.classes.order(frame[routine.locals.len()], routine.span);
        }
        uses
    }

    fn declared(&mut self, ty: &'m Type, span: Span) -> Class {
        let class = self.classes.fresh();
        self.classes.has_sort(class, &ty.sort(), span);
        self.holds_to(class, ty, span);
        class
    }

    fn holds_to(&mut self, class: Class, ty: &'m Type, span: Span) {
        if let Type::Array(indices, _) = ty.required() {
            let index = self.classes.index(class);
            self.holds_to(index, indices, span);
        }
        match ty.required() {
            Type::Array(_, inner) | Type::Set(inner, _) | Type::List(inner, _) => {
                let member = self.classes.member(class);
                self.holds_to(member, inner, span);
            }
            ty @ (Type::Range(..) | Type::Among(_)) => self.demands.push((Demand::Domain(class, ty), span)),
            _ => {}
        }
    }

    fn routine(&mut self, routine: &'m Routine) -> Frame {
        let types = routine.locals.iter().map(|local| local.ty.as_ref()).chain([None]);
        let frame = types.map(|ty| self.declared(ty.unwrap_or(&Type::Bool), routine.span)).collect();
        let outer = std::mem::replace(&mut self.frame, frame);
        match &routine.body {
            Body::Expr(expr) => self.flows(expr, self.frame[routine.locals.len()]),
            Body::Block(block) => self.block(block),
        }
        std::mem::replace(&mut self.frame, outer)
    }

    /// The class of a call's result.
    fn call(&mut self, id: usize, args: &'m [Expr]) -> Class {
        let frame = self.functions[id].take().unwrap_or_else(|| self.routine(&self.model.functions[id]));
        let result = frame[frame.len() - 1];
        self.functions[id] = Some(frame.clone());
        args.iter().zip(frame).for_each(|(arg, param)| self.flows(arg, param));
        result
    }

    fn flows(&mut self, expr: &'m Expr, into: Class) {
        let class = self.expr(expr);
        self.classes.unify(class, into, expr.span);
    }

    /// A use of a value that tells it from the others of its class.
    fn ordered(&mut self, expr: &'m Expr, span: Span) -> Class {
        let class = self.expr(expr);
        self.classes.order(class, span);
        class
    }

    /// The class of a number that is worked out.
    fn number(&mut self, span: Span) -> Class {
        let class = self.classes.fresh();
        self.classes.order(class, span);
        class
    }

    /// The class of a field of some piece. Numbers and members of enums there keep their names.
    fn field(&mut self, sort: &Sort, span: Span) -> Class {
        let mut class = self.classes.fresh();
        let whole = class;
        for sort in std::iter::successors(Some(sort), |sort| sort.member()) {
            if matches!(sort, Sort::Array(index, _) if matches!(index.sort(), Sort::Int | Sort::Enum(_))) {
                let index = self.classes.index(class);
                self.classes.order(index, span);
            }
            match sort {
                Sort::Int | Sort::Enum(_) => self.classes.order(class, span),
                Sort::Offset => self.demands.push((Demand::FixedBoard, span)),
                _ if sort.member().is_some() => class = self.classes.member(class),
                _ => {}
            }
        }
        self.classes.has_sort(whole, sort, span);
        whole
    }

    /// The class that decides the order of a collection's members.
    fn order_of(&mut self, collection: Class, sort: &Sort) -> Class {
        if let Sort::Set(_) = sort { self.classes.member(collection) } else { self.classes.index(collection) }
    }

    /// The class of a collection's members, for a use that depends on their order.
    fn in_order(&mut self, collection: &'m Expr, span: Span) -> Class {
        let class = self.expr(collection);
        let order = self.order_of(class, &collection.sort);
        self.classes.order(order, span);
        self.classes.member(class)
    }

    /// Gives the class that decides the order of the members.
    fn binder(&mut self, Binder { local, over, filter }: &'m Binder) -> Class {
        let collection = self.expr(over);
        let member = self.classes.member(collection);
        self.classes.unify(member, self.frame[local.index()], over.span);
        filter.iter().for_each(|filter| _ = self.expr(filter));
        self.order_of(collection, &over.sort)
    }

    fn kinds(&self, kind: Option<KindId>) -> impl Iterator<Item = &'m crate::model::Kind> + use<'m> {
        self.model
            .kinds
            .iter()
            .enumerate()
            .filter(move |(at, _)| kind.is_none_or(|it| it.index() == *at))
            .map(|it| it.1)
    }

    /// A mirror image of a shaped piece has another of its cells as its `.cell`.
    fn anchor(&mut self, piece: &'m Expr) {
        self.expr(piece);
        if piece.sort.pieces().is_some_and(|kind| self.kinds(kind).any(|kind| kind.shaped)) {
            self.demands.push((Demand::FixedBoard, piece.span));
        }
    }

    fn var(&mut self, var: usize, span: Span) -> Class {
        if !self.model.vars[var].changing && !std::mem::replace(&mut self.is_read[var], true) {
            self.demands.push((Demand::Constant(self.vars[var], &self.model.laid_out.vars[var]), span));
        }
        self.vars[var]
    }

    fn block(&mut self, block: &'m [Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn children(&mut self, node: Node<'m>) {
        node.children(&mut |child| match child {
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Expr(expr) => _ = self.expr(expr),
            Node::Place(place) => _ = self.place(place, &Sort::Nothing),
        });
    }

    fn stmt(&mut self, stmt: &'m Stmt) {
        use StmtKind::*;
        match &stmt.kind {
            Require(_) | Step(..) | Remove(_) | Pop(_) | If(..) | Try(..) | Repeat(_) | Lose => {
                self.children(Node::Stmt(stmt))
            }
            Let(local, value) => self.flows(value, self.frame[local.index()]),
            Return(value) => self.flows(value, self.frame[self.frame.len() - 1]),
            Assign(pairs) => pairs.iter().for_each(|(place, value)| {
                let class = self.place(place, &value.sort);
                self.flows(value, class);
            }),
            Push(place, value) => {
                let list = self.place(place, &Sort::Nothing);
                let member = self.classes.member(list);
                self.flows(value, member);
            }
            Add { kind, fields, at } => {
                for (value, (_, ty)) in fields.iter().zip(&self.model.kinds[kind.index()].fields) {
                    let class = self.field(&ty.sort(), stmt.span);
                    self.flows(value, class);
                }
                self.expr(at);
            }
            For(binder, body) => {
                let order = self.binder(binder);
                match self.commutes(binder, body) {
                    true => self.unordered.push((order, binder.over.span)),
                    false => self.classes.order(order, stmt.span),
                }
                self.block(body);
            }
            Choose(binder) => _ = self.binder(binder),
            Random(..) => unreachable!("a game of chance has no metric"),
            Score(points) => _ = self.ordered(points, stmt.span),
            Call(id, args) => _ = self.call(id.index(), args),
        }
    }

    /// Whether the turns of a loop cannot see each other: each touches the arrays that it writes only at its own member.
    fn commutes(&self, binder: &Binder, body: &[Stmt]) -> bool {
        let nodes = || body.iter().map(Node::Stmt).chain(binder.filter.iter().map(Node::Expr));
        let whole = Footprint::of(self.model, nodes());
        let is_own = |index: &Expr| matches!(index.kind, ExprKind::Local(local) if local == binder.local);
        let meets = |it: &Footprint| it.reads.iter().chain(&it.writes).any(|part| whole.writes.contains(part));
        fn is_apart(node: Node, is_own: &dyn Fn(&Expr) -> bool, clashes: &dyn Fn(Node) -> bool) -> bool {
            let is_entry = matches!(node, Node::Expr(Expr { kind: ExprKind::Index(all, at), .. })
                if matches!(all.kind, ExprKind::Var(_)) && is_own(at));
            is_entry || !(clashes(node) || node.any_child(&mut |child| !is_apart(child, is_own, clashes)))
        }
        let clashes = |node: Node| match node {
            Node::Place(Place { root: Root::Var(_), path }) => !path.first().is_some_and(is_own),
            Node::Place(Place { root: Root::Local(local), .. }) => whole.locals.contains(local),
            Node::Stmt(Stmt { kind: StmtKind::Return(_), .. }) => true,
            _ => meets(&Footprint::of_one(self.model, node)),
        };
        let callees = whole.called().iter().flat_map(|id| self.model.functions[id.index()].nodes());
        (whole.writes.is_empty() || matches!(binder.over.sort, Sort::Set(_)))
            && whole.writes.iter().all(|part| matches!(part, Part::Var(_)))
            && !(whole.compares || whole.chooses || whole.loses || meets(&Footprint::of(self.model, callees)))
            && nodes().all(|node| is_apart(node, &is_own, &clashes))
    }

    /// The class of what is stored in a place. A value of this sort is.
    fn place(&mut self, Place { root, path }: &'m Place, stored: &Sort) -> Class {
        let root = match root {
            Root::Var(var) => self.vars[var.index()],
            Root::Local(local) => self.frame[local.index()],
            Root::Field(piece, field) => {
                self.expr(piece);
                let kind = piece.sort.pieces().and_then(|kind| self.kinds(kind).next());
                self.field(
                    &kind.and_then(|it| it.fields.get(*field)).map_or(stored.clone(), |it| it.1.sort()),
                    piece.span,
                )
            }
            Root::Cell(piece) => {
                self.anchor(piece);
                self.classes.fresh()
            }
            Root::Cells(piece) => {
                self.expr(piece);
                self.classes.fresh()
            }
        };
        path.iter().fold(root, |all, index| self.entry(all, index))
    }

    fn entry(&mut self, all: Class, index: &'m Expr) -> Class {
        let indices = self.classes.index(all);
        self.flows(index, indices);
        self.classes.member(all)
    }

    fn expr(&mut self, expr: &'m Expr) -> Class {
        use ExprKind::*;
        let (class, span) = (self.classes.fresh(), expr.span);
        self.classes.has_sort(class, &expr.sort, span);
        let member = if expr.sort.member().is_some() { self.classes.member(class) } else { class };
        let mut same_as = None;
        match &expr.kind {
            Const(value) => self.demands.push((Demand::Constant(class, value), span)),
            Local(local) => same_as = Some(self.frame[local.index()]),
            Var(var) => same_as = Some(self.var(var.index(), span)),
            Pieces(_) | Named(_) | Changed | Free(_) | And(..) | Or(..) => self.children(Node::Expr(expr)),
            PieceAt(kind, cell) => {
                // Of the ghosts on a cell, the first is taken.
                let turns = |ty: &Type| !matches!(ty.sort(), Sort::Bool | Sort::Int | Sort::Enum(_));
                if self.kinds(*kind).any(|it| it.ghost && (it.shaped || it.fields.iter().any(|(_, ty)| turns(ty)))) {
                    self.demands.push((Demand::FixedBoard, span));
                }
                self.expr(cell);
            }
            Property(piece, self::Property::Cell) => self.anchor(piece),
            Property(piece, property) => {
                self.expr(piece);
                let is_extent = matches!(property, self::Property::Width | self::Property::Height);
                self.demands.extend(is_extent.then_some((Demand::Rows, span)));
                same_as = Some(self.field(&expr.sort, span));
            }
            Picture(placements) => {
                self.demands.push((Demand::Picture(placements), span));
                for part in Footprint::of_one(self.model, Node::Expr(expr)).reads {
                    if let Part::Var(layer) = part {
                        self.var(layer.index(), span);
                    }
                }
            }
            Unary(op, a) => same_as = self.unary(*op, a, span),
            Binary(op, a, b) => self.binary(class, *op, a, b, span),
            If(condition, then, otherwise) => {
                self.expr(condition);
                [then, otherwise].into_iter().for_each(|arm| self.flows(arm, class));
            }
            Match(subject, arms, otherwise) => {
                let subject = self.expr(subject);
                self.demands.extend(arms.iter().map(|(key, _)| (Demand::Constant(subject, key), span)));
                arms.iter().map(|(_, arm)| arm).chain([&**otherwise]).for_each(|arm| self.flows(arm, class));
            }
            Call(id, args) => same_as = Some(self.call(id.index(), args)),
            Index(all, index) => {
                let all = self.expr(all);
                same_as = Some(self.entry(all, index));
            }
            Slice(all, first, last) => {
                let entry = self.in_order(all, span);
                self.classes.unify(entry, member, span);
                [first, last].into_iter().for_each(|end| _ = self.ordered(end, span));
            }
            OrElse(a, value) => {
                self.flows(a, class);
                self.demands.push((Demand::Constant(class, value), span));
            }
            Set(members) | List(members) => {
                members.iter().for_each(|it| self.flows(it, member));
                if let Sort::Array(..) = expr.sort {
                    let index = self.classes.index(class);
                    self.classes.order(index, span);
                }
            }
            Table(rest, entries) => {
                self.flows(rest, member);
                for (key, value) in entries {
                    self.entry(class, key);
                    self.flows(value, member);
                }
            }
            Fold(fold, binder, body) => {
                let (order, term) = (self.binder(binder), self.expr(body));
                match fold {
                    self::Fold::All | self::Fold::Any => self.unordered.push((order, binder.over.span)),
                    self::Fold::Count => self.classes.order(class, span),
                    self::Fold::Sum | self::Fold::Min | self::Fold::Max => {
                        self.classes.order(term, span);
                        same_as = Some(term);
                    }
                    self::Fold::Set => self.classes.unify(term, member, span),
                    self::Fold::Union => self.classes.unify(term, class, span),
                    self::Fold::Concat => {
                        self.classes.unify(term, class, span);
                        self.classes.order(order, span);
                    }
                    self::Fold::List => {
                        self.classes.unify(term, member, span);
                        self.classes.order(order, span);
                    }
                }
            }
        }
        same_as.into_iter().for_each(|other| self.classes.unify(class, other, span));
        class
    }

    /// The class of the result, unless it is a new one that nothing constrains.
    fn unary(&mut self, op: Unary, a: &'m Expr, span: Span) -> Option<Class> {
        let demand = match op {
            Unary::First | Unary::Last => return Some(self.in_order(a, span)),
            Unary::Negate | Unary::Abs if a.sort == Sort::Int => return Some(self.ordered(a, span)),
            Unary::Cw | Unary::Ccw => Some(Demand::Handedness),
            Unary::X | Unary::Y => Some(Demand::Coordinate(op, a.sort == Sort::Cell)),
            Unary::ToCell | Unary::Toward => Some(Demand::FixedBoard),
            Unary::Not | Unary::Negate | Unary::Abs | Unary::Len | Unary::Only | Unary::Neighbors => None,
        };
        self.demands.extend(demand.map(|demand| (demand, span)));
        let operand = self.expr(a);
        match op {
            Unary::Only => Some(self.classes.member(operand)),
            _ => matches!(op, Unary::X | Unary::Y | Unary::Len).then(|| self.number(span)),
        }
    }

    fn binary(&mut self, result: Class, op: Binary, a: &'m Expr, b: &'m Expr, span: Span) {
        use Binary::*;
        if op == Concat {
            let member = self.classes.member(result);
            return [a, b]
                .map(|list| self.in_order(list, span))
                .into_iter()
                .for_each(|it| self.classes.unify(it, member, span));
        }
        let (left, right) = (self.expr(a), self.expr(b));
        let classes = &mut self.classes;
        match op {
            Equal | NotEqual => classes.unify(left, right, span),
            In => {
                let member = classes.member(right);
                classes.unify(left, member, span);
            }
            Union | Difference | Intersection => {
                [left, right].into_iter().for_each(|it| classes.unify(it, result, span))
            }
            Add | Subtract if a.sort == Sort::Offset => {}
            Next | Leap | Between | Ray | Reach | Concat => {}
            Scale => classes.order(left, span),
            Less | LessEqual | Range | Add | Subtract | Multiply | Divide | Remainder | Power | Min | Max | Pair => {
                [left, right, result].into_iter().for_each(|class| classes.order(class, span));
            }
        }
    }
}
