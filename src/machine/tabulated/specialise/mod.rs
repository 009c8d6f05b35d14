//! Partial evaluation (Jones, Gomard and Sestoft, 1993) of a model to a residual program: calls are inlined, loops over
//! constants are unrolled, and static data is folded.

mod expression;
mod place;

use super::Declined;
use super::residual::{Node, Op, Register};
use super::slots::Slot;
use crate::model::{
    self, Binder, Body, Expr, Fit, Fold, Model, Place, Root, Routine, State, Stmt, StmtKind, Type, Value,
};

/// The most expressions and statements to visit, which bounds both the time taken and the size of the residual program.
const MOST_WORK: usize = 300_000;

/// What each local of the routine in hand stands for: a constant or a register.
type Frame = Vec<Node>;

/// Makes residual programs that share one set of registers, for a level with no pieces.
pub struct Specialiser<'a> {
    model: &'a Model,
    /// Holds the static vars.
    statics: &'a State,
    slots: &'a [Slot],
    /// The type that each register is held to.
    pub types: Vec<Option<Type>>,
    work: usize,
}

impl<'a> Specialiser<'a> {
    pub fn new(model: &'a Model, statics: &'a State, slots: &'a [Slot]) -> Self {
        Specialiser { model, statics, slots, types: slots.iter().map(|slot| Some(slot.ty.clone())).collect(), work: 0 }
    }

    /// Appends the statements of a move, an action or a def, for these arguments.
    pub fn call(&mut self, routine: &Routine, args: Vec<Node>, out: &mut Vec<Node>) -> Result<(), Declined> {
        let mut frame = self.bind(routine, args, out);
        match &routine.body {
            Body::Block(block) => self.statements(routine, block, &mut frame, out),
            Body::Expr(expr) => {
                let result = self.expression(expr, &mut frame)?;
                out.push(Node::new(Op::Return, [result]));
                Ok(())
            }
        }
    }

    /// The value of a def, a goal or a `lose`.
    pub fn value_of(&mut self, routine: &Routine, args: Vec<Node>) -> Result<Node, Declined> {
        let (first_own, mut body) = (self.types.len(), Vec::new());
        self.call(routine, args, &mut body)?;
        Ok(match &mut body[..] {
            [Node { op: Op::Return, parts }] => parts.remove(0),
            _ => self.settle_if_closed(Node::new(Op::Def, body), first_own),
        })
    }

    fn bind(&mut self, routine: &Routine, args: Vec<Node>, out: &mut Vec<Node>) -> Frame {
        let mut frame = vec![Node::constant(Value::None); routine.locals.len()];
        let assigned = routine.any(&mut |node| {
matches!(node, model::Node::Place(Place { root: Root::Local(local), .. }) if local.index() < routine.params)
});
        let (mut registers, mut values) = (Vec::new(), Vec::new());
        for (i, arg) in args.into_iter().enumerate() {
            let ty = &routine.locals[i].ty;
            let fits = |value| ty.as_ref().is_none_or(|ty| ty.fit(self.model, value) == Fit::Inside);
            frame[i] = if !assigned && arg.known().is_some_and(fits) {
                arg
            } else {
                let register = self.fresh(ty.clone());
                registers.push(register);
                values.push(arg);
                Node::get(register)
            };
        }
        if !registers.is_empty() {
            out.push(Node::new(Op::Set(registers), values));
        }
        frame
    }

    fn fresh(&mut self, ty: Option<Type>) -> Register {
        self.types.push(ty);
        self.types.len() - 1
    }

    fn spend(&mut self) -> Result<(), Declined> {
        self.work += 1;
        if self.work > MOST_WORK { Err(Declined::TooMuchCode) } else { Ok(()) }
    }

    /// Something that keeps the value that `node` has now. A register with no type is only ever set where it is bound.
    fn keep(&mut self, node: Node, out: &mut Vec<Node>) -> Node {
        match node.op {
            Op::Const(_) => node,
            Op::Get(register) if self.types[register].is_none() => node,
            _ => self.copy(node, None, out),
        }
    }

    fn copy(&mut self, node: Node, ty: Option<Type>, out: &mut Vec<Node>) -> Node {
        let register = self.fresh(ty);
        out.push(Node::new(Op::Set(vec![register]), [node]));
        Node::get(register)
    }

    fn block(&mut self, routine: &Routine, block: &[Stmt], frame: &mut Frame) -> Result<Node, Declined> {
        let mut out = Vec::new();
        self.statements(routine, block, frame, &mut out)?;
        Ok(Node::new(Op::Block, out))
    }

    fn statements(
        &mut self,
        routine: &Routine,
        block: &[Stmt],
        frame: &mut Frame,
        out: &mut Vec<Node>,
    ) -> Result<(), Declined> {
        block.iter().try_for_each(|statement| self.statement(routine, &statement.kind, frame, out))
    }

    fn statement(
        &mut self,
        routine: &Routine,
        statement: &StmtKind,
        frame: &mut Frame,
        out: &mut Vec<Node>,
    ) -> Result<(), Declined> {
        self.spend()?;
        let first_own = self.types.len();
        let outer = |body: &Node| body.writes().into_iter().filter(|&register| register < first_own).collect();
        match statement {
            StmtKind::Require(condition) => match self.expression(condition, frame)? {
                Node { op: Op::Const(value), .. } => out.extend((!value.is_true()).then_some(Node::FAIL)),
                condition => out.push(Node::new(Op::If, [condition, Node::NOTHING, Node::FAIL])),
            },
            StmtKind::Let(local, value) => {
                let value = self.expression(value, frame)?;
                frame[local.index()] = match &routine.locals[local.index()].ty {
                    None => self.keep(value, out),
                    ty => self.copy(value, ty.clone(), out),
                };
            }
            StmtKind::Assign(pairs) => self.assign(pairs, frame, out)?,
            StmtKind::Push(place, entry) => self.resize(place, Some(entry), frame, out)?,
            StmtKind::Pop(place) => self.resize(place, None, frame, out)?,
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.expression(condition, frame)?;
                self.branch(routine, condition, [then, otherwise], frame, out)?;
            }
            StmtKind::For(binder, body) => {
                let over = self.expression(&binder.over, frame)?;
                let mut turn = |this: &mut Self, member, out: &mut Vec<Node>| {
                    let filter = this.filter(binder, member, frame)?;
                    this.branch(routine, filter, [body, &[]], frame, out)
                };
                if let Some(over) = over.known() {
                    over.members().iter().try_for_each(|member| turn(self, Node::constant(member.clone()), out))?;
                } else {
                    let (register, mut body) = (self.fresh(None), Vec::new());
                    turn(self, Node::get(register), &mut body)?;
                    out.push(Node::new(Op::For(register), [over, Node::new(Op::Block, body)]));
                }
            }
            StmtKind::Random(binder, weight) => {
                let over = match binder.filter {
                    Some(_) => self.quantifier(Fold::List, binder, None, frame)?,
                    None => self.expression(&binder.over, frame)?,
                };
                let register = self.fresh(None);
                frame[binder.local.index()] = Node::get(register);
                let weight = self.or_constant(weight.as_ref(), Value::Int(1), frame)?;
                out.push(Node::new(Op::Random(register), [over, weight]));
            }
            StmtKind::Try(body, otherwise) => {
                let body = self.block(routine, body, frame)?;
                out.push(Node::new(Op::Try(outer(&body)), [body, self.block(routine, otherwise, frame)?]));
            }
            StmtKind::Repeat(body) => {
                let body = self.block(routine, body, frame)?;
                out.push(Node::new(Op::Repeat(outer(&body)), body.parts));
            }
            StmtKind::Score(points) => out.push(Node::new(Op::Score, [self.expression(points, frame)?])),
            StmtKind::Return(value) => out.push(Node::new(Op::Return, [self.expression(value, frame)?])),
            StmtKind::Call(action, args) => {
                let args = self.expressions(args, frame)?;
                self.call(&self.model.functions[action.index()], args, out)?;
            }
            StmtKind::Lose => return Err(Declined::Uses("`lose` as a statement")),
            StmtKind::Choose(_) => return Err(Declined::Uses("a choice")),
            StmtKind::Step(..) | StmtKind::Add { .. } | StmtKind::Remove(_) => return Err(Declined::Uses("pieces")),
        }
        Ok(())
    }

    fn branch(
        &mut self,
        routine: &Routine,
        condition: Node,
        [then, otherwise]: [&[Stmt]; 2],
        frame: &mut Frame,
        out: &mut Vec<Node>,
    ) -> Result<(), Declined> {
        if let Some(known) = condition.known() {
            return self.statements(routine, if known.is_true() { then } else { otherwise }, frame, out);
        }
        let (then, otherwise) = (self.block(routine, then, frame)?, self.block(routine, otherwise, frame)?);
        out.push(Node::new(Op::If, [condition, then, otherwise]));
        Ok(())
    }

    /// Binds a member, and gives the condition that it must meet.
    fn filter(&mut self, binder: &Binder, member: Node, frame: &mut Frame) -> Result<Node, Declined> {
        self.spend()?;
        frame[binder.local.index()] = member;
        self.or_constant(binder.filter.as_ref(), Value::Bool(true), frame)
    }

    fn or_constant(&mut self, expr: Option<&Expr>, absent: Value, frame: &mut Frame) -> Result<Node, Declined> {
        expr.map_or(Ok(Node::constant(absent)), |expr| self.expression(expr, frame))
    }
}
