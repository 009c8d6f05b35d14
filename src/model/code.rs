//! Statements and expressions, with every name resolved and every conversion written out.
//!
//! Expressions have no effects. Unless a form says otherwise, `none` as an operand gives `none`, but a form whose
//! result is always a bool gives false, and `none` counts as false in a condition and as empty where a collection is
//! needed. A removed piece reads as `none`.
//!
//! `rewrite`, the `match` statement, `+=` and their kin are gone by here: they become `Choose` or `For`, `If`, `Let`, `Require` and `Assign`.

use super::{CellId, FunctionId, KindId, LocalId, PieceId, Sort, Type, Value, VarId};
use crate::source::Span;

/// A move, action, def or other piece of code, with its own locals.
#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    pub span: Span,
    /// How many of the first locals are parameters.
    pub params: usize,
    /// Each binding in the body has its own.
    pub locals: Vec<Local>,
    pub body: Body,
}

/// What a routine runs.
#[derive(Clone, Debug)]
pub enum Body {
    /// A def by `=`, a goal, a `lose`, an estimate or a cost.
    Expr(Expr),
    Block(Block),
}

/// A parameter, a `let`, a local `var`, or the name that a loop, choice or quantifier binds.
#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub sort: Sort,
    /// The declared type of a parameter or `var`, which every value put in it is held to.
    pub ty: Option<Type>,
}

pub type Block = Vec<Stmt>;

/// A statement, and where the author wrote it.
#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// The statements.
#[derive(Clone, Debug)]
pub enum StmtKind {
    Require(Expr),
    /// A `let`, or a local `var` if the local has a type.
    Let(LocalId, Expr),
    /// All places and values are worked out first, and moved pieces are all lifted before any lands.
    Assign(Vec<(Place, Expr)>),
    /// A piece or a set of pieces, then a direction.
    Step(Expr, Expr),
    /// Every field is given. `at` is a cell, or for a shaped kind a set of cells.
    Add {
        kind: KindId,
        fields: Vec<Expr>,
        at: Expr,
    },
    Remove(Expr),
    Push(Place, Expr),
    Pop(Place),
    If(Expr, Block, Block),
    For(Binder, Block),
    Choose(Binder),
    /// Picks evenly, or by the weight that the expression gives for each member.
    Random(Binder, Option<Expr>),
    Try(Block, Block),
    Repeat(Block),
    Score(Expr),
    /// Runs an action.
    Call(FunctionId, Vec<Expr>),
    Return(Expr),
    /// Ends the move as lost. No `try` or `repeat` catches it.
    Lose,
}

/// `x in S where e`. `over` is a set, list or array; a type is a constant set here.
#[derive(Clone, Debug)]
pub struct Binder {
    pub local: LocalId,
    pub over: Expr,
    pub filter: Option<Expr>,
}

/// Something that can be assigned: a root, then indices into arrays and lists.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Expr>,
}

/// Where a [`Place`] starts.
#[derive(Clone, Debug)]
pub enum Root {
    Var(VarId),
    Local(LocalId),
    /// A piece of one kind, and the position of a field in that kind.
    Field(Expr, usize),
    /// `p.cell`
    Cell(Expr),
    /// `p.cells`
    Cells(Expr),
}

/// An expression, with its sort and where the author wrote it.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub sort: Sort,
    pub span: Span,
}

impl Expr {
    pub fn constant(value: impl Into<Value>, sort: Sort, span: Span) -> Expr {
        Expr { kind: ExprKind::Const(value.into()), sort, span }
    }
}

/// The expressions.
#[derive(Clone, Debug)]
pub enum ExprKind {
    Const(Value),
    Local(LocalId),
    Var(VarId),
    /// The set of pieces of a kind, or of all kinds.
    Pieces(Option<KindId>),
    /// The piece drawn with a symbol.
    Named(PieceId),
    /// `Box[c]`, or `Piece[c]`.
    PieceAt(Option<KindId>, Box<Expr>),
    /// Something about a piece.
    Property(Box<Expr>, Property),
    Free(Box<Expr>),
    Changed,
    /// True if any one of the placements has all its cells matching.
    Picture(Vec<Vec<CellTest>>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// Stops at the first operand that settles it, as does `Or`.
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// The first arm whose value equals the subject, else the last expression (`none` if there is no `_`).
    Match(Box<Expr>, Vec<(Value, Expr)>, Box<Expr>),
    /// Calls a def.
    Call(FunctionId, Vec<Expr>),
    /// An entry of a list (from 0) or of an array (by the index type in its sort).
    Index(Box<Expr>, Box<Expr>),
    /// A list or array, then the first and last position.
    Slice(Box<Expr>, Box<Expr>, Box<Expr>),
    /// The first operand, unless it is `none`. This turns `none` into false or an empty collection after an index,
    /// field, call, `first` or `last` whose declared type has no `?`.
    OrElse(Box<Expr>, Value),
    Set(Vec<Expr>),
    /// A list, or with an array's sort an array.
    List(Vec<Expr>),
    /// An array of this expression's sort: the first operand at every index, except for the keys that follow.
    Table(Box<Expr>, Vec<(Expr, Expr)>),
    Fold(Fold, Box<Binder>, Box<Expr>),
}

/// What can be asked of a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Cell,
    Cells,
    Width,
    Height,
    /// The position of a field in the piece's kind.
    Field(usize),
}

/// What a picture asks of one cell.
#[derive(Clone, Debug)]
pub struct CellTest {
    pub cell: CellId,
    pub wanted: Wanted,
}

/// One condition on a cell.
#[derive(Clone, Debug)]
pub enum Wanted {
    NoSolid,
    /// Some piece of this kind, with these field values, covers it.
    Kind(KindId, Vec<(usize, Value)>),
    /// This very piece covers it.
    Piece(PieceId),
    Layer(VarId, Value),
}

/// Operators of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Not,
    /// Of a number, a direction or an offset.
    Negate,
    Abs,
    /// Of a direction or an offset, as is `Ccw`.
    Cw,
    Ccw,
    /// Of a cell or an offset, as is `Y`.
    X,
    Y,
    Len,
    First,
    Last,
    /// A set's only member: `none` if it is empty, an error if it has several.
    Only,
    /// The cell at an offset from `(0, 0)`, or `none`. It does not wrap.
    ToCell,
    Neighbors,
    Toward,
}

/// Operators of two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `none` is an ordinary value to this, to `NotEqual` and to the left of `In`.
    Equal,
    NotEqual,
    /// Of two numbers, or two other scalars of one sort in their order. `>` and `>=` swap their operands.
    Less,
    LessEqual,
    In,
    /// The set `lo..hi`.
    Range,
    /// Of two numbers or two offsets, as is `Subtract`.
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Min,
    Max,
    Union,
    Difference,
    Intersection,
    Concat,
    /// The offset `(x, y)`.
    Pair,
    /// Cell, direction: the next cell. `c - d` negates the direction.
    Next,
    /// Cell, offset. `c - offset` negates the offset.
    Leap,
    /// Cell, cell: the offset from the second to the first.
    Between,
    /// Number, then a direction or an offset: an offset.
    Scale,
    Ray,
    Reach,
}

/// Quantifiers and comprehensions. `All` and `Any` stop at the first member that settles them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    All,
    Any,
    Count,
    Sum,
    Min,
    Max,
    Set,
    List,
    /// The members of all the sets that the body gives. This and `Concat` are a comprehension's outer binders.
    Union,
    Concat,
}
