//! A level as a planning task over finite-domain variables, in the manner of SAS+ (Bäckström and Nebel, 1995), except
//! that a test may allow several values and an effect may read a variable. Heuristics and the fastest engine read this
//! form.
//!
//! Pieces and layers look alike here. What stands on a cell is one variable, whose values are "empty", "covered by a
//! shaped piece" and one for each class of interchangeable pieces. `after` and `lose` are part of each rule.

mod determined;
mod formula;
mod ground;
mod merge;
mod reverse;
mod rule;
mod split;

pub use formula::Formula;
pub use ground::{Declined, Obstacle, ground};
pub use reverse::{IRREVERSIBLE, REVERSIBLE};
pub use rule::*;
pub use split::Split;

use crate::model::{CellId, KindId, Offset, PieceId, Value, VarId, ids};
use crate::passes::Pass;
use smallvec::SmallVec;

ids! {
    /// Indexes [`Task::variables`].
    VariableId,
    /// Indexes [`Task::classes`].
    ClassId,
}

/// A level without chance, in one metric. The value of a variable is its position in [`Variable::values`].
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// Where each cell of the board is, ascending.
    pub cells: Vec<Offset>,
    pub variables: Vec<Variable>,
    pub classes: Vec<Class>,
    pub start: Vec<u8>,
    /// In a reachable state, the successors are exactly the results of the rules whose tests pass, leaving out any
    /// result that equals the state.
    pub rules: Vec<Rule>,
    /// Sets of tests under which running the moves raises an error. Any rule may be missing there.
    pub faults: Vec<Vec<Test>>,
    pub goal: Formula,
    /// How each var is kept. An [`Origin::Scalar`] is a part of the array that stands for it.
    pub splits: Vec<Split>,
    /// The optional passes that have shaped it.
    pub passes: Vec<Pass>,
}

impl Task {
    /// The values that a rule's tests let a variable have.
    pub fn allowed(&self, tests: &[Test], variable: VariableId) -> ValueSet {
        tested(tests, variable).unwrap_or(self.variables[variable.index()].reachable)
    }
}

/// One finite part of the state.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub origin: Origin,
    /// At most 128. All variables of one family have the same list, so that a copy between them keeps the number.
    pub values: Vec<Meaning>,
    /// Variables of one layer, array or plane of pieces share a family. A plane has one for each cell, in order, and
    /// numbers its values [`EMPTY`], [`COVERED`], then each class.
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
    /// A part of a var or layer that is not an array, by its position among such parts. Has a cell if it is a layer's.
    Scalar(VarId, u32, Option<CellId>),
}

/// What a value stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Plain(Value),
    /// No piece.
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

/// The number of [`Meaning::Empty`] in a plane of pieces.
pub const EMPTY: u8 = 0;
/// The number of [`Meaning::Covered`] in a plane of pieces.
pub const COVERED: u8 = 1;

impl ClassId {
    /// The number of this class's [`Meaning::Anchor`] in a plane of pieces.
    pub fn value(self) -> u8 {
        self.0 as u8 + 2
    }

    /// The class that a value of a plane of pieces is the anchor of.
    pub fn anchored(value: u8) -> Option<ClassId> {
        value.checked_sub(2).map(|class| ClassId(class.into()))
    }
}

impl Class {
    /// The cells that a piece of this class covers from `anchor`, if they are all among `cells`.
    pub fn placed(&self, cells: &[Offset], anchor: CellId) -> Option<SmallVec<[CellId; 4]>> {
        let at = cells[anchor.index()];
        let mut covered = SmallVec::new();
        covered.push(anchor);
        for by in &self.outline[1..] {
            let found = cells.binary_search(&Offset { y: at.y + by.y, x: at.x + by.x }).ok()?;
            covered.push(CellId(found as u32));
        }
        Some(covered)
    }
}
