//! The syntax tree of a .puz file: what was written and where, with no name resolved.
//!
//! No tree is deeper than [`MAX_DEPTH`](super::MAX_DEPTH), so a pass may recurse on it.

use crate::source::Span;

/// A whole file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    pub decls: Vec<Decl>,
}

/// A name, or the contents of a quoted string. The span of a string includes its quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A declaration of a file or of a level.
#[derive(Clone, Debug, PartialEq)]
pub struct Decl {
    pub kind: DeclKind,
    /// All of the declaration.
    pub span: Span,
    /// Its first word.
    pub keyword: Span,
}

/// The forms of declaration. Any of them parses inside a level, except another level.
#[derive(Clone, Debug, PartialEq)]
pub enum DeclKind {
    /// `puzzle "Title"`
    Puzzle(Name),
    /// `about "Push each box home."`, with its line ends as written.
    About(Name),
    /// `use "sokoban" without push, after`
    Use {
        path: Name,
        without: Vec<Name>,
    },
    /// `board square wrap`, with the span of `wrap`.
    Board {
        shape: Shape,
        wrap: Option<Span>,
    },
    /// `map 4 by 4`
    BlankMap {
        width: Expr,
        height: Expr,
    },
    /// `map words """…""" + """…"""`, with at least one picture.
    DrawnMap {
        style: Style,
        pictures: Vec<Picture>,
    },
    Legend(Vec<LegendEntry>),
    Show(Vec<Shown>),
    /// `const n = 8`
    Const {
        name: Name,
        value: Expr,
    },
    Enum {
        name: Name,
        members: Vec<Name>,
    },
    /// `type Tile = {0, 2, 4}`
    Type {
        name: Name,
        ty: Type,
    },
    /// `piece Car shaped ghost { fuel: 0..2 }`
    Piece {
        name: Name,
        shaped: bool,
        ghost: bool,
        fields: Vec<Param>,
    },
    Layer {
        name: Name,
        ty: Type,
        value: Option<Expr>,
    },
    Var {
        name: Name,
        ty: Type,
        value: Option<Expr>,
    },
    /// `name = value`
    Set {
        name: Name,
        value: Expr,
    },
    Def {
        name: Name,
        params: Vec<Param>,
        body: DefBody,
    },
    Action {
        name: Name,
        params: Vec<Param>,
        body: Block,
    },
    Move {
        name: Name,
        params: Vec<Param>,
        body: Block,
    },
    Start(Block),
    After(Block),
    Goal(Expr),
    Lose(Expr),
    Estimate(Expr),
    Metric {
        name: Name,
        entries: Vec<MetricEntry>,
    },
    Level {
        name: Name,
        decls: Vec<Decl>,
    },
    Expect(Vec<Expectation>),
    /// A declaration whose syntax error has been reported, with the name that it seemed to declare.
    Error {
        name: Option<Name>,
    },
}

/// The geometry of a board.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Square,
    Square8,
    Hex,
    Graph(Vec<GraphEntry>),
}

/// `d`, `a - b` or `b -> c`. A chain `a - b -> c` arrives as one entry per link.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphEntry {
    pub from: Name,
    pub to: Option<Name>,
    pub one_way: bool,
}

/// How a picture is cut into cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Chars,
    Words,
    Maze,
    /// Characters, with blank columns between floors.
    Floors,
}

/// All that stands between triple quotes, untrimmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub text: String,
    /// The span of `text` alone: its byte `i` is at `span.start + i`.
    pub span: Span,
}

impl Picture {
    /// The place of `part`, which must be a slice of its text.
    pub fn span_of(&self, part: &str) -> Span {
        let start = self.span.start as usize + (part.as_ptr().addr() - self.text.as_ptr().addr());
        Span::new(self.span.file, start..start + part.len())
    }
}

/// `'+', "hero" = Player, target`
#[derive(Clone, Debug, PartialEq)]
pub struct LegendEntry {
    pub symbols: Vec<Symbol>,
    pub things: Vec<Thing>,
    pub span: Span,
}

/// A symbol of a legend or of `show`.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub span: Span,
}

/// The forms of symbol.
#[derive(Clone, Debug, PartialEq)]
pub enum SymbolKind {
    Char(char),
    /// `'a'..'z'`, never backwards.
    Range(char, char),
    Word(String),
    Number,
}

/// `floor`, `Box`, `target`, `Walker { facing: up }` or `paint: red`.
#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub name: Name,
    pub fields: Vec<(Name, Expr)>,
    /// What follows a colon. A thing never has both this and fields.
    pub value: Option<Expr>,
    pub span: Span,
}

/// What stands in `show`.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Look(ShowEntry),
    /// A constant or a def that only `show` can see.
    Decl(Decl),
    Notation(Notation),
    /// `c in beam() = "red"`
    Overlay(Box<Binder>, Vec<Expr>),
    Sketch(Sketch),
}

/// `drive(car, d) * n = car, letter[d], n`
#[derive(Clone, Debug, PartialEq)]
pub struct Notation {
    pub name: Name,
    pub params: Vec<Name>,
    /// Stands for how often the move is made in a row.
    pub times: Option<Name>,
    pub parts: Vec<Expr>,
}

/// `draw words """…""" { … }`
#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    pub style: Style,
    pub picture: Picture,
    pub slots: Vec<Slot>,
}

/// `number = c for c in tube[number] upward`
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub symbols: Vec<Symbol>,
    pub parts: Vec<Expr>,
    pub binder: Option<Box<Binder>>,
    pub upward: bool,
    pub span: Span,
}

/// `Box, 'B' = "red", '曹'`, with a colour or a glyph or both.
#[derive(Clone, Debug, PartialEq)]
pub struct ShowEntry {
    pub symbols: Vec<Symbol>,
    pub things: Vec<Thing>,
    pub color: Option<Name>,
    pub glyph: Option<Name>,
    pub span: Span,
}

/// A parameter, or a field of a kind of piece.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: Name,
    pub ty: Type,
}

/// What follows the parameters of a `def`.
#[derive(Clone, Debug, PartialEq)]
pub enum DefBody {
    Expr(Expr),
    Block(Block),
}

/// `slide: once per b` or `walk: 0`.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricEntry {
    pub name: Name,
    pub cost: Cost,
    pub span: Span,
}

/// What a metric charges for a move.
#[derive(Clone, Debug, PartialEq)]
pub enum Cost {
    /// `once per b, d`
    OncePer(Vec<Name>),
    Expr(Expr),
}

/// `moves = 81`, `chance = 0.25` or `unsolvable`.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub name: Name,
    /// Digits, then perhaps a point and more digits, as written but for `_` separators.
    pub value: Option<Name>,
    pub span: Span,
}

/// A type as written.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

/// The forms of type.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// A name (`bool` too), a range or a constant set.
    Expr(Expr),
    /// `[Index] T`
    Array {
        index: Box<Type>,
        element: Box<Type>,
    },
    Set {
        element: Box<Type>,
        max: Option<Expr>,
    },
    List {
        element: Box<Type>,
        max: Expr,
    },
    /// `T?`. The mark binds to the nearest type: `set of Dir?` is a set of `Dir?`.
    Optional(Box<Type>),
}

/// Statements in braces.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
}

/// A statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// The forms of statement.
#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Require(Expr),
    /// `let x = e` or `let x: T = e`. The name may be `_`.
    Let {
        name: Name,
        ty: Option<Type>,
        value: Expr,
    },
    /// `var x: T = e`; with no value it starts at the type's default.
    Var {
        name: Name,
        ty: Type,
        value: Option<Expr>,
    },
    /// As many places as values. `op` is the operator of `+=`, `-=` or `*=`.
    Assign {
        places: Vec<Expr>,
        op: Option<BinaryOp>,
        values: Vec<Expr>,
    },
    /// An action, `super`, or one of `step`, `add`, `remove`, `push` and `pop`.
    Call {
        name: Name,
        args: Vec<Expr>,
    },
    /// `else if` is an `otherwise` that holds one `If`.
    If {
        condition: Expr,
        then: Block,
        otherwise: Option<Block>,
    },
    Match {
        subject: Expr,
        arms: Vec<Arm<Block>>,
    },
    For {
        binders: Vec<Binder>,
        body: Block,
    },
    Choose(Vec<Binder>),
    Random(Binder),
    /// `else try` and `else if` are an `otherwise` that holds that one statement.
    Try {
        body: Block,
        otherwise: Option<Block>,
    },
    Repeat(Block),
    /// `score e`. Note that `score(e)` is this too, never a call.
    Score(Expr),
    Return(Expr),
    Lose,
    Rewrite(Box<Rewrite>),
    Redraw(Box<Redraw>),
    /// A statement whose syntax error has been reported, with the local that it seemed to declare.
    Error {
        name: Option<Name>,
    },
}

/// `x in S where e`. The name may be `_`.
#[derive(Clone, Debug, PartialEq)]
pub struct Binder {
    pub name: Name,
    pub domain: Expr,
    pub filter: Option<Expr>,
}

/// `rewrite all L along d at c: [a, 0] -> [0, a] if e { … }`
#[derive(Clone, Debug, PartialEq)]
pub struct Rewrite {
    pub all: bool,
    pub layer: Name,
    pub along: Expr,
    pub at: Option<Name>,
    /// Not empty, and as long as `to`. `a` is a [`ExprKind::Name`], `(a)` a [`ExprKind::Paren`], `_` a wildcard.
    pub from: Vec<Expr>,
    pub to: Vec<Expr>,
    pub condition: Option<Expr>,
    pub body: Option<Block>,
}

/// `rewrite all along d at c: "@$." -> ".@$" if e { … }`
#[derive(Clone, Debug, PartialEq)]
pub struct Redraw {
    pub all: bool,
    pub along: Option<Expr>,
    pub at: Option<Name>,
    pub from: Picture,
    pub to: Picture,
    pub condition: Option<Expr>,
    pub body: Option<Block>,
}

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The forms of expression.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// Never negative: a minus sign is a [`UnaryOp::Neg`].
    Int(i64),
    Bool(bool),
    None,
    /// `_`. It parses wherever an operand may stand, but means something only in a pattern or an arm.
    Wildcard,
    Name(String),
    /// `'B'` or `"word"`, without the quotes.
    Symbol(String),
    Paren(Box<Expr>),
    /// `(x, y)`
    Pair(Box<Expr>, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// `a not in b` arrives as `not (a in b)`.
    Binary {
        op: BinaryOp,
        op_span: Span,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Call {
        name: Name,
        args: Vec<Expr>,
    },
    /// `a[i]`; a slice is an index that is a range.
    Index(Box<Expr>, Box<Expr>),
    /// `p.cell`, `d.cw`, `Bank.left`
    Field(Box<Expr>, Name),
    /// `Walker { facing: d }`, with at least one field.
    Piece {
        kind: Name,
        fields: Vec<(Name, Expr)>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Match {
        subject: Box<Expr>,
        arms: Vec<Arm<Expr>>,
    },
    Quantifier {
        kind: Quantifier,
        binders: Vec<Binder>,
        body: Box<Expr>,
    },
    /// `{1, 2}` and `{}`
    Set(Vec<Expr>),
    List(Vec<Expr>),
    /// `{key: value}`, not empty.
    Table(Vec<(Expr, Expr)>),
    /// `{e for x in S where c}`
    SetOf {
        element: Box<Expr>,
        binders: Vec<Binder>,
    },
    /// `[e for x in S where c]`
    ListOf {
        element: Box<Expr>,
        binders: Vec<Binder>,
    },
    /// `map words anywhere """…"""`
    Picture {
        style: Style,
        anywhere: bool,
        picture: Picture,
    },
    /// `set of T`, `list of T max n` or `T?` where a collection is wanted, as in `choose s in set of Dir`.
    Type(Box<Type>),
}

/// `L, R => a`: one or more values, or a wildcard, and the result.
#[derive(Clone, Debug, PartialEq)]
pub struct Arm<T> {
    pub patterns: Vec<Expr>,
    pub value: T,
}

/// An operator before its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Not,
}

/// An operator between its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    In,
    Range,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Intersect,
    Pow,
}

/// The word that opens a quantifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Any,
    Count,
    Sum,
    Min,
    Max,
}

impl DeclKind {
    /// The parameters of a move, an action or a `def`.
    pub fn params(&self) -> &[Param] {
        match self {
            DeclKind::Move { params, .. } | DeclKind::Action { params, .. } | DeclKind::Def { params, .. } => params,
            _ => &[],
        }
    }
}
