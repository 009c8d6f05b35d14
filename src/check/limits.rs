//! How big a puzzle may be. `docs/limits.md` lists these.

/// Files in one puzzle, and `use` lines followed from one file. A set of files fits in a word.
pub const FILES: usize = 64;
/// Named declarations in force in one level.
pub const DECLARATIONS: usize = 10_000;
/// Width times height, or the cells of a graph.
pub const CELLS: u64 = 1 << 18;
/// Symbols in a legend or a `show`, with ranges spelled out.
pub const SYMBOLS: u64 = 1 << 16;
/// Members of a range or type that is listed, and entries of one var or constant.
pub const MEMBERS: u64 = 1 << 20;
/// Entries of all vars, pieces, constants and picture tests of a level.
pub const VALUES: u64 = 1 << 22;
/// Combinations of one move's arguments.
pub const GROUND_MOVES: u64 = 1 << 22;
/// Expressions and statements in one routine, with those that it calls written out in place.
pub const CODE_SIZE: u64 = 1 << 20;
/// Levels of expressions and statements, counted through calls and constants.
pub const NESTING: u32 = 256;
/// Collections within collections.
pub const COLLECTION_DEPTH: u32 = 8;
/// Locals in sight at once, and fields of one kind.
pub const LOCALS: usize = 1000;
/// Cells in a pattern of `rewrite`.
pub const PATTERN: usize = 64;
/// Steps of the interpreter for a level's constants, first values and `start`.
pub const STEPS: u64 = 10_000_000;
/// Errors reported for one level.
pub const PROBLEMS: usize = 100;
