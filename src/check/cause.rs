//! What can be wrong with a puzzle that parses, and the words for it.

use crate::source::{Problem, Span};
use std::fmt::Display;

/// Declares each cause with its message, the label for its place and its advice. The last two may be empty.
macro_rules! causes {
    ($($name:ident $({ $($field:ident),* })? => $message:literal, $label:literal, $help:literal;)*) => {
        /// A reason to refuse a puzzle, or to warn of it.
        #[derive(Clone, Copy)]
        pub enum Cause<'a> {
            $($name $({ $($field: &'a dyn Display),* })?,)*
        }

        impl Cause<'_> {
            fn words(self) -> [String; 3] {
                match self {
                    $(Cause::$name $({ $($field),* })? => [
                        format_args!($message).to_string(),
                        format_args!($label).to_string(),
                        format_args!($help).to_string(),
                    ],)*
                }
            }
        }
    };
}

impl Cause<'_> {
    /// The error, pointing at `span`.
    #[cold]
    pub fn at(self, span: Span) -> Problem {
        let [message, label, help] = self.words();
        Problem { help: Some(help).filter(|help| !help.is_empty()), ..Problem::error(message).at(span, label) }
    }

    /// The error, with the word that was probably meant as its label. That makes general advice needless.
    #[cold]
    pub fn suggesting(self, span: Span, meant: Option<&str>) -> Problem {
        let problem = self.at(span);
        match meant {
            Some(meant) => Problem::error(problem.message).at(span, format!("did you mean `{meant}`?")),
            None => problem,
        }
    }
}

causes! {
    Limit { what, limit } => "{what}: the limit is {limit}", "", "";

    // Files and scopes.
    Unreadable { path, why } => "cannot use \"{path}\": {why}", "", "";
    NotBundled { name } => "no bundled puzzle is called \"{name}\"", "",
        "a file is named by its path: `use \"./{name}.puz\"`";
    UseCycle { path } => "\"{path}\" uses itself, directly or through other files", "", "";
    TitleInLevel => "a level cannot give the puzzle's title", "", "move this line out of the level";
    Twice { what } => "{what} is declared twice", "again here", "";
    UsedTwice { name } => "two used files both declare `{name}`", "",
        "leave one out with `without {name}`, or declare your own";
    NothingToLeaveOut { name } => "the used file declares no `{name}`", "", "";
    NothingToSet { name } => "no constant, var or layer is called `{name}`", "",
        "to declare one, write `const {name} = …`";
    CannotSet { name, what } => "`{name}` is {what}, so it cannot be set", "",
        "`name = value` sets a constant, or the first value of a var or layer";
    Recursive { name } => "`{name}` depends on itself", "", "nothing may be recursive: use `repeat` or `for` to loop";

    NoSuper => "`super` has nothing to call here", "",
        "it stands in a move, action, def, `start`, `after`, `goal` or `lose` that replaces one of an outer scope";

    // Names.
    Unknown { what, name } => "no {what} is called `{name}`", "", "";
    LeftOut { name } => "`{name}` was left out by `without`, but is still used", "",
        "declare your own `{name}`, or leave out what uses it too";
    Ambiguous { name, first, second } => "`{name}` could be a {first} or a {second}", "",
        "write `{first}.{name}` or `{second}.{name}`";
    NotAValue { name, what } => "`{name}` is {what}, not a value", "", "";
    NeedsCall { name } => "`{name}` is a def, and is not called here", "write `{name}(…)`", "";
    NotCallable { name, what } => "`{name}` is {what}, so it cannot be called", "", "";
    MoveCalled { name } => "`{name}` is a move, and only the player makes moves", "",
        "put its statements in an action, and call that from both places";
    StatementAsValue { name } => "`{name}` changes things and has no value", "", "call it on a line of its own";
    ValueAsStatement { name } => "`{name}` only gives a value, which is not used here", "",
        "write `require {name}(…)` or `let x = {name}(…)`";
    ArgumentCount { name, wanted, given } => "`{name}` takes {wanted}, but is given {given}", "", "";
    NoMember { owner, name } => "{owner} has no `{name}`", "", "";
    Wildcard => "`_` has no value", "", "it stands only in a pattern of `rewrite` or an arm of `match`";

    // Types and values.
    Mismatch { wanted, found } => "{wanted} is wanted here, but this is {found}", "{found}", "";
    Unlike { first, second } => "this is {second}, which does not go with {first}", "{second}", "";
    Operands { op, left, right } => "`{op}` does not take {left} and {right}", "", "";
    NotAType { found } => "a type is wanted here, but this is {found}", "",
        "a type is a name, a range such as `0..9`, or a constant set of numbers or offsets";
    SubsetType { found } => "{found} is not a type", "",
        "only sets of numbers, offsets, directions or enum members are; take the whole type, and `require x in {{…}}`";
    Record { advice } => "the language has no records", "", "{advice}";
    EmptyType { ty } => "`{ty}` has no values in this level, so nothing can be stored in it", "", "";
    BadIndexType { ty } => "an array cannot be indexed by `{ty}`", "",
        "an index is a number, an offset, a bool, an enum, a `Cell` or a `Dir`";
    PieceInState => "a piece cannot be stored in the state", "", "store its `Cell`, or mark it with a field";
    Negative { what, value } => "{what} cannot be {value}", "", "";
    NotConstant { what } => "{what} cannot depend on the position", "",
        "a def can look at the position, and `start` can work out the first value of a var";
    LocalInConstant { name } => "only constants may stand here, and `{name}` is a local", "",
        "to compare with a local, use `require` or `if`";
    NotLaidOut => "first values are set before the map is laid out, so they cannot look at it", "",
        "assign this one in `start {{ … }}`";
    Outside { value, ty } => "{value} is not a value of `{ty}`", "", "";
    NoneNotAllowed { ty } => "this is or holds `none`, which `{ty}` does not allow", "",
        "a type that ends in `?` holds `none` too";
    Length { wanted, given } => "this list has length {given}, but the array has length {wanted}", "", "";
    KeyTwice { key } => "{key} is a key twice", "again here", "";
    LooseKey => "the keys of this table must be constant", "", "store it in an array, whose type gives the keys";
    Uncovered { missing } => "this `match` does not cover {missing}", "", "add an arm for it, or `_ => …` for the rest";
    ArmAfterWildcard => "this arm follows `_`, so it is never taken", "", "";
    NoSuchField { name } => "`{name}` cannot be a field", "", "every piece has `.cell` and `.cells` already";
    WhichKind { name } => "several kinds have a field `{name}`, and this piece could be of any", "",
        "take it from one kind, as in `Kind[c]`";
    PieceLiteral => "a piece with fields can only be added", "",
        "to look for one, write `any p in Kind: p.field == value`";

    // Boards and pictures.
    NoMap { what } => "{what} needs a map, and this level has none", "", "add `map 4 by 4`, or draw one";
    NotOnGraph { what } => "a graph board has no {what}", "", "follow its links with `neighbors(c)`";
    MapDependsOnItself => "the map's size depends on the map", "", "";
    CannotWrap { board } => "a {board} board cannot wrap", "", "";
    MapStyle { style, board } => "{style} cannot be drawn on a {board} board", "", "";
    OnlySquareTurns => "an offset can be turned only on a square board", "", "";
    NotACell { pair, why } => "{pair} is not a cell", "{why}", "cells are (x, y), from (0, 0) at the top left";
    Floors { why } => "this picture is not a row of floors", "{why}",
        "draw floors of one width side by side, with a column of spaces between them and `#` for walls";
    EmptyMap => "this map has no cells", "", "";
    Tab => "a picture cannot hold a tab", "", "use spaces";
    UnknownSymbol { symbol } => "the legend has no {symbol}", "", "add a line such as `legend {{ {symbol} = Box }}`";
    MazeTest => "a picture test cannot be a maze", "", "thin walls never move: draw the cells alone";
    OffLattice { why } => "this maze has one cell between each pair of posts", "{why}", "";
    OffColumn => "on a hex board cells sit in every other column", "this is between two cells",
        "shift each row by one, and put a space between cells";
    PictureSize { given, wanted } => "this picture is {given}, but the map is {wanted}", "", "";
    WallsDiffer => "the pictures of a map must agree on walls", "", "`?` adds nothing to what is under it";
    Overlap => "two solid pieces are drawn on one cell", "", "a `ghost` may overlap others";
    NotAThing { name, what } => "`{name}` is {what}, so a symbol cannot stand for it", "",
        "a symbol stands for `floor`, `wall`, a piece or a layer";
    NeedsValue { name } => "the layer `{name}` needs a value", "write `{name}: …`",
        "only a bool layer is switched on by its name alone";
    WrongDetail { name, what, form } => "`{name}` is {what}", "write `{form}`", "";
    WallWithThings => "a wall holds nothing", "", "";
    NoNumber { symbol } => "{symbol} is not a number, so `number` has no value for it", "",
        "in a range such as 'a'..'z', the first is 1";
    NotDrawn { symbol } => "no piece is drawn with {symbol} in this level", "", "";
    DrawnSeveral { symbol, count } => "{symbol} draws {count} pieces, so it does not name one", "",
        "give the piece a symbol of its own, or declare its kind `shaped` to make the cells one piece";
    BadColor { color } => "\"{color}\" is not a colour", "", "write \"#rgb\", \"#rrggbb\" or a CSS name";
    NotDrawable { name } => "`{name}` cannot be given a look", "", "name a kind of piece, a symbol or a layer";

    // Statements.
    NotAPlace => "this cannot be assigned", "",
        "assign a var, an entry of a layer or array, or a piece's `.cell`, `.cells` or field";
    ReadOnly { name, what } => "`{name}` is {what}, so it cannot be assigned", "", "declare it with `var`";
    NotShaped { kind } => "{kind} fills one cell, so its `.cells` cannot be assigned", "",
        "assign its `.cell`, or declare the kind `shaped`";
    DefChanges { what } => "a def cannot {what}", "", "a def only works out a value: make this an action";
    MisplacedReturn => "only a def can `return`", "", "to give up on a move, use `require`; to skip the rest of it, put that under an `if`";
    NoReturn { name } => "`{name}` never returns a value", "", "end it with `return`, or make it an action";
    Guarded { what, within } => "{what} cannot be inside `{within}`", "", "make it before the `{within}`";
    ChoiceAfterRandom => "a choice cannot follow a `random`", "this choice",
        "the player chooses first; make the later choice a move of its own";
    ChoiceInStart => "`start` cannot make a choice", "", "use `random`, or `rewrite all`";
    NoMoveHere => "`changed` has a meaning only while a move runs", "", "it compares with the state where a move began";
    HidesLocal { name } => "`{name}` is already a local, which this would hide", "",
        "use another name; to match the local's value, write `({name})`";
    NotALayer { name } => "`{name}` is not a layer", "", "`rewrite` needs one value for each cell";

    UnevenPictures { why } => "the pictures of a `rewrite` must be rectangles of one size", "{why}",
        "spaces at the end of a row are dropped, so write `?` or a symbol for floor there";
    WallRewritten => "a `rewrite` cannot build or remove a wall", "", "make it a piece or a layer";
    ShapedRewritten { symbol } => "{symbol} is a shaped piece, which a `rewrite` cannot move", "", "use `step`";

    // Metrics, estimates and expects.
    NotWithChance { what } => "a puzzle with `random` cannot have {what}", "", "it has a `chance` and a `score` instead";
    EstimateNames => "an estimate may name only pieces that the rules name", "",
        "this piece is interchangeable with others like it";
    BadExpect { name, wanted } => "`{name}` takes {wanted}", "", "";

    // Warnings.
    Unused { name } => "`{name}` is never used", "", "remove it, or start its name with `_`";
    ShortRow { row, length, width } => "row {row} has {length} cells where another has {width}, so it ends in wall", "",
        "write `.` for each empty cell";
    OneRow { given, places } => "this is read as one row of {given} cells", "",
        "with {places} it would take the level's shape; `/` parts rows";
    GhostsMerge { kind } => "this adds nothing where an equal `{kind}` stands already", "the two become one",
        "to keep both, give `{kind}` a field that tells them apart or counts them; if one is enough, test with `if` first";
    UnusedSymbol => "no picture uses this symbol", "", "";
    NeverSucceeds { name } => "the move `{name}` can never succeed", "",
        "it fails or changes nothing wherever it is tried; `puzl apply` shows why";
    SolvedAtStart { place } => "the goal already holds at the start{place}", "",
        "if that is meant, say so with an `expect` of 0";
}
