//! Residual programs: what partial evaluation leaves of a move once its parameters, calls and constant loops are gone.

use crate::model::{Binary, Fold, Type, Unary, Value};

/// Names a value. The first registers are the slots of the state, and the rest are locals.
pub type Register = usize;

/// A statement or an expression. A statement's value is `none`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub parts: Vec<Node>,
}

/// What a node does. Each comment lists its parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(Value),
    Get(Register),
    Changed,
    Unary(Unary),
    Binary(Binary),
    /// Condition, then, else.
    If,
    OrElse(Value),
    /// The subject, an arm for each of these keys, and the default.
    Select(Vec<Value>),
    /// Collection and index. An array has an index type.
    Index(Option<Type>),
    /// List, first position, last position.
    Slice,
    /// An unrolled quantifier: a filter and an item for each member.
    Fold(Fold),
    /// A quantifier over a changing collection: collection, filter, item.
    Each(Fold, Register),
    /// The statements of a def, which gives `none` if they fail.
    Def,
    /// Collection, index, entry: the collection with that entry replaced. Fails if it has no such entry.
    Replace(Option<Type>),
    /// List and entry: the longer list. Fails past this length.
    Push(usize),
    /// The list less its last entry. Fails if it is empty.
    Pop,
    Block,
    /// Stores one value in each register, once all are worked out and held to their types.
    Set(Vec<Register>),
    Fail,
    Lose,
    Score,
    Return,
    /// Collection, body.
    For(Register),
    /// The statements of a round, and the outer registers that they write.
    Repeat(Vec<Register>),
    /// One group's share of a `Repeat`. The real rounds go on until every group is at rest, so this stands for them
    /// only if no round fails and the last scores nothing; otherwise it gives up.
    RepeatShare(Vec<Register>),
    /// Body and else, and the outer registers that the body writes.
    Try(Vec<Register>),
    /// Collection, weight.
    Random(Register),
}

impl Node {
    pub const NOTHING: Node = Node { op: Op::Block, parts: Vec::new() };
    pub const FAIL: Node = Node { op: Op::Fail, parts: Vec::new() };

    pub fn new(op: Op, parts: impl Into<Vec<Node>>) -> Node {
        Node { op, parts: parts.into() }
    }

    pub fn constant(value: impl Into<Value>) -> Node {
        Node::new(Op::Const(value.into()), [])
    }

    pub fn get(register: Register) -> Node {
        Node::new(Op::Get(register), [])
    }

    pub fn known(&self) -> Option<&Value> {
        if let Op::Const(value) = &self.op { Some(value) } else { None }
    }

    /// Visits every node, the parts before the whole.
    pub fn visit(&self, visit: &mut impl FnMut(&Node)) {
        self.parts.iter().for_each(|part| part.visit(visit));
        visit(self);
    }

    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        self.parts.iter_mut().for_each(|part| part.visit_mut(visit));
        visit(self);
    }

    pub fn has(&self, wanted: &impl Fn(&Op) -> bool) -> bool {
        wanted(&self.op) || self.parts.iter().any(|part| part.has(wanted))
    }

    /// The registers that it may read, in order of first mention.
    pub fn reads(&self) -> Vec<Register> {
        self.registers(|op| if let Op::Get(register) = op { std::slice::from_ref(register) } else { &[] })
    }

    /// The registers that it may write, in order of first mention.
    pub fn writes(&self) -> Vec<Register> {
        self.registers(Op::writes)
    }

    /// The registers that it may read or write, in order of first mention.
    pub fn uses(&self) -> Vec<Register> {
        self.registers(|op| if let Op::Get(register) = op { std::slice::from_ref(register) } else { op.writes() })
    }

    fn registers(&self, of: impl Fn(&Op) -> &[Register]) -> Vec<Register> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut all = Vec::new();
        self.visit(&mut |node| all.extend(of(&node.op).iter().filter(|&&register| seen.insert(register))));
        all
    }
}

impl Op {
    pub fn writes(&self) -> &[Register] {
        match self {
            Op::Set(registers) => registers,
            Op::Each(_, register) | Op::For(register) | Op::Random(register) => std::slice::from_ref(register),
            _ => &[],
        }
    }

    fn registers_mut(&mut self) -> &mut [Register] {
        match self {
            Op::Set(all) | Op::Repeat(all) | Op::RepeatShare(all) | Op::Try(all) => all,
            Op::Get(one) | Op::Each(_, one) | Op::For(one) | Op::Random(one) => std::slice::from_mut(one),
            _ => &mut [],
        }
    }
}

/// Code with registers of its own. Two pieces of code that do the same to different slots have equal forms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub code: Node,
    /// The type that each register is held to. The inputs come first.
    pub types: Vec<Option<Type>>,
}

impl Form {
    /// Renumbers the registers: the `inputs` first, then the others in order of first mention.
    pub fn new(mut code: Node, inputs: &[Register], types: &[Option<Type>]) -> Form {
        let mut order = inputs.to_vec();
        order.extend(code.uses().into_iter().filter(|register| !inputs.contains(register)));
        let numbers: rustc_hash::FxHashMap<_, _> = order.iter().enumerate().map(|(new, &old)| (old, new)).collect();
        code.visit_mut(&mut |node| {
            if let Op::Repeat(outer) | Op::RepeatShare(outer) | Op::Try(outer) = &mut node.op {
                // Some of the writes may have been pruned, or have gone to other groups.
                let written = node.parts.iter().flat_map(Node::writes).collect::<Vec<_>>();
                outer.retain(|register| numbers.get(register).is_some_and(|new| written.contains(new)));
                tiny_sort::stable::sort_by_key(outer, |register| numbers[register]);
            }
            node.op.registers_mut().iter_mut().for_each(|register| *register = numbers[register]);
        });
        Form { code, types: order.iter().map(|&register| types[register].clone()).collect() }
    }
}
