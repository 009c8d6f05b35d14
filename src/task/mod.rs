//! A level as finite variables and ground rules: the form that analyses and the fastest engines read.
//!
//! Pieces and layers look alike here. What stands on a cell is one variable, whose values are "empty", "covered by a
//! shaped piece" and one for each class of interchangeable pieces. `after` and `lose` are part of each rule.

use crate::model::{CellId, KindId, Label, Offset, PieceId, Value, VarId, ids};

ids! {
    /// Indexes [`Task::variables`].
    VariableId,
    /// Indexes [`Task::classes`].
    ClassId,
}

/// A level without chance, in one metric. The value of a variable is its position in [`Variable::values`].
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub variables: Vec<Variable>,
    pub classes: Vec<Class>,
    pub start: Vec<u8>,
    /// In a reachable state, the successors are exactly the results of the rules whose tests pass, leaving out any
    /// result that equals the state.
    pub rules: Vec<Rule>,
    /// Sets of tests under which running the moves or the goal raises an error. Any rule may be missing there.
    pub faults: Vec<Vec<Test>>,
    pub goal: Formula,
}

/// One finite part of the state.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub origin: Origin,
    /// At most 128. All variables of one family have the same list, so that a copy between them keeps the number.
    pub values: Vec<Meaning>,
    /// Variables of one layer, array or plane of pieces share a family.
    pub family: u32,
    /// Holds every value that it has in a reachable state.
    pub reachable: ValueSet,
}

/// What a variable stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The solid piece on a cell.
    Solid(CellId),
    /// The only ghost of its kind, if it is on this cell.
    Ghost(KindId, CellId),
    /// A scalar of a var or layer, by its position among that var's scalars. Has a cell if it belongs to a layer.
    Scalar(VarId, u32, Option<CellId>),
}

/// What a value stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Plain(Value),
    /// No piece, or a place past the end of a list.
    Empty,
    /// Under a shaped piece, but not its `.cell`.
    Covered,
    /// The `.cell` of a piece of this class.
    Anchor(ClassId),
}

/// Pieces that can stand in for each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    pub kind: KindId,
    /// Each cell's offset from `.cell`.
    pub outline: Vec<Offset>,
    pub fields: Vec<Value>,
    pub set_apart: Option<PieceId>,
}

/// A set of values of one variable, a bit each.
pub type ValueSet = u128;

/// The variable has one of these values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Test {
    pub variable: VariableId,
    pub values: ValueSet,
}

/// One case of one move.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// Ascending by variable, with at most one for each.
    pub tests: Vec<Test>,
    /// Ascending by variable. All read the state before the rule.
    pub effects: Vec<(VariableId, Effect)>,
    /// For a rule with a `run`, 1.
    pub cost: u64,
    /// Under `once per`: this rule is free if its `before` is the `after` of the rule just made.
    pub run: Option<Run>,
    /// A piece is given here as the cell where it stands before the move.
    pub label: Label,
}

/// The new value of a variable.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Set(u8),
    /// The value of another variable of the same family.
    Copy(VariableId),
    /// The table's entry for a variable's value.
    Map(VariableId, Vec<u8>),
}

/// Numbers that stand for a move and its listed parameters, with pieces taken where they stand before and after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub before: u32,
    pub after: u32,
}

/// A condition on a state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Formula {
    Test(Test),
    /// True if empty.
    All(Vec<Formula>),
    /// False if empty.
    Any(Vec<Formula>),
    /// The number of these that hold is at least the first number and at most the second.
    Count(Vec<Formula>, u32, u32),
}
