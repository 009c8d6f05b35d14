//! The operators that read nothing but their operands and the board. Every evaluator shares them.
//!
//! They know no state, so they order pieces by id. For `First`, `Last`, `Less` and `LessEqual` of pieces, go through
//! [`State::in_order`](super::State::in_order) and [`State::compare`](super::State::compare).

use super::{Binary, Board, CellId, DirId, Model, Offset, Type, Unary, Value};
use std::fmt;
use std::sync::Arc;

/// The most members that `lo..hi` or a joined list may have.
pub const MAX_MEMBERS: usize = 1 << 22;

/// Why an operator has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trap {
    DivisionByZero,
    Overflow,
    NegativeExponent,
    /// A part of an offset does not fit in 32 bits.
    HugeOffset,
    /// A set of this many members stood where one value is wanted.
    Several(usize),
    /// See [`MAX_MEMBERS`].
    HugeCollection,
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Trap::DivisionByZero => write!(f, "division by zero"),
            Trap::Overflow => write!(f, "the result does not fit in 64 bits"),
            Trap::NegativeExponent => write!(f, "the exponent is negative"),
            Trap::HugeOffset => write!(f, "the offset does not fit in 32 bits"),
            Trap::Several(count) => write!(f, "one value is wanted here, but the set has {count}"),
            Trap::HugeCollection => write!(f, "a collection may have at most {MAX_MEMBERS} members"),
        }
    }
}

/// Applies an operator to one operand.
pub fn unary(board: &Board, op: Unary, a: &Value) -> Result<Value, Trap> {
    let wide = |offset: Offset| (i64::from(offset.x), i64::from(offset.y));
    Ok(match (op, a) {
        (Unary::Not, _) => Value::Bool(!a.is_true()),
        (Unary::Negate, Value::Int(n)) => int(n.checked_neg())?,
        (Unary::Abs, Value::Int(n)) => int(n.checked_abs())?,
        (Unary::Negate, &Value::Dir(dir)) => board.opposite(dir).into(),
        (Unary::Cw, &Value::Dir(dir)) => board.cw(dir).into(),
        (Unary::Ccw, &Value::Dir(dir)) => board.ccw(dir).into(),
        (Unary::Negate, &Value::Offset(by)) => offset(-wide(by).0, -wide(by).1)?,
        (Unary::Cw, &Value::Offset(by)) => offset(-wide(by).1, wide(by).0)?,
        (Unary::Ccw, &Value::Offset(by)) => offset(wide(by).1, -wide(by).0)?,
        (Unary::X, &Value::Offset(by)) => Value::Int(wide(by).0),
        (Unary::Y, &Value::Offset(by)) => Value::Int(wide(by).1),
        (Unary::X, &Value::Cell(cell)) => Value::Int(wide(board.position(cell)).0),
        (Unary::Y, &Value::Cell(cell)) => Value::Int(wide(board.position(cell)).1),
        (Unary::Len, _) => Value::Int(a.members().len() as i64),
        (Unary::Only, _) if a.members().len() > 1 => return Err(Trap::Several(a.members().len())),
        (Unary::First | Unary::Only, _) => a.members().first().cloned().unwrap_or_default(),
        (Unary::Last, _) => a.members().last().cloned().unwrap_or_default(),
        (Unary::ToCell, &Value::Offset(at)) => board.cell_at(at).into(),
        (Unary::Neighbors, &Value::Cell(cell)) => Value::Set(cells(board.neighbors(cell).iter().copied())),
        (Unary::Neighbors, _) => Value::set([]),
        (Unary::Toward, &Value::Dir(dir)) => Value::List(cells(board.toward(dir))),
        (Unary::Toward, _) => Value::list([]),
        _ => Value::None,
    })
}

/// Applies an operator to two operands.
pub fn binary(board: &Board, op: Binary, a: &Value, b: &Value) -> Result<Value, Trap> {
    let wide = i64::from;
    let in_b = |member: &Value| b.members().binary_search(member).is_ok();
    Ok(match (op, a, b) {
        (Binary::Equal, ..) => Value::Bool(a == b),
        (Binary::NotEqual, ..) => Value::Bool(a != b),
        (Binary::Less, ..) => Value::Bool(!a.is_none() && a < b),
        (Binary::LessEqual, ..) => Value::Bool(!a.is_none() && a <= b),
        (Binary::In, _, Value::Set(_)) => Value::Bool(in_b(a)),
        (Binary::In, ..) => Value::Bool(b.members().contains(a)),
        (Binary::Range, ..) => range(a, b)?,
        (Binary::Min | Binary::Max, Value::None, other) | (Binary::Min | Binary::Max, other, Value::None) => {
            other.clone()
        }
        (Binary::Min, ..) => a.min(b).clone(),
        (Binary::Max, ..) => a.max(b).clone(),
        (Binary::Pair, &Value::Int(x), &Value::Int(y)) => offset(x, y)?,
        (_, &Value::Int(a), &Value::Int(b)) => Value::Int(arithmetic(op, a, b)?),
        (Binary::Add, Value::Offset(a), Value::Offset(b)) => offset(wide(a.x) + wide(b.x), wide(a.y) + wide(b.y))?,
        (Binary::Subtract, &Value::Offset(a), &Value::Offset(b)) => between(a, b)?,
        (Binary::Between, &Value::Cell(a), &Value::Cell(b)) => between(board.position(a), board.position(b))?,
        (Binary::Scale, &Value::Int(n), &Value::Dir(dir)) => scale(n, board.dir_offset(dir))?,
        (Binary::Scale, &Value::Int(n), &Value::Offset(by)) => scale(n, by)?,
        (Binary::Next, &Value::Cell(cell), &Value::Dir(dir)) => board.next(cell, dir).into(),
        (Binary::Leap, &Value::Cell(cell), &Value::Offset(by)) => board.leap(cell, by).into(),
        (Binary::Union, ..) => Value::set(a.members().iter().chain(b.members()).cloned()),
        (Binary::Difference, ..) => Value::set(a.members().iter().filter(|member| !in_b(member)).cloned()),
        (Binary::Intersection, ..) => Value::set(a.members().iter().filter(|member| in_b(member)).cloned()),
        (Binary::Concat, ..) if a.members().len() + b.members().len() > MAX_MEMBERS => {
            return Err(Trap::HugeCollection);
        }
        (Binary::Concat, ..) => Value::list(a.members().iter().chain(b.members()).cloned()),
        (Binary::Ray, &Value::Cell(cell), &Value::Dir(dir)) => Value::List(cells(board.ray(cell, dir))),
        (Binary::Ray, ..) => Value::list([]),
        (Binary::Reach, &Value::Cell(from), Value::Set(_)) => Value::Set(cells(board.reach(from, |c| in_b(&c.into())))),
        (Binary::Reach, &Value::Cell(from), _) => {
            Value::Set(cells(board.reach(from, |cell| b.members().contains(&cell.into()))))
        }
        (Binary::Reach, ..) => Value::set([]),
        _ => Value::None,
    })
}

/// `+ - * / % ^` of two numbers. Division rounds down, so a remainder has the sign of the divisor.
///
/// `i64::MIN` counts as overflow, so that every number can be negated and compiled code has a word to spare for `none`.
pub fn arithmetic(op: Binary, a: i64, b: i64) -> Result<i64, Trap> {
    let rounded_up = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
    match op {
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        Binary::Divide | Binary::Remainder if b == 0 => return Err(Trap::DivisionByZero),
        Binary::Divide => a.checked_div(b).map(|quotient| quotient - i64::from(rounded_up())),
        Binary::Remainder => Some(a.wrapping_rem(b) + if rounded_up() { b } else { 0 }),
        Binary::Power if b < 0 => return Err(Trap::NegativeExponent),
        // Past 64 only 0, 1 and -1 have powers that fit, and those depend on the parity alone.
        Binary::Power => a.checked_pow(b.min(64 + b % 2) as u32),
        _ => unreachable!("{op:?} does not take two numbers"),
    }
    .filter(|&result| result != i64::MIN)
    .ok_or(Trap::Overflow)
}

/// Where an index points in an array with these indices, or else in a list.
pub fn position(model: &Model, indices: Option<&Type>, index: &Value) -> Option<usize> {
    match indices {
        Some(indices) => indices.position(model, index),
        None => usize::try_from(index.as_int()?).ok(),
    }
}

fn range(lo: &Value, hi: &Value) -> Result<Value, Trap> {
    Ok(match (lo, hi) {
        (&Value::Int(lo), &Value::Int(hi)) if lo <= hi && hi.abs_diff(lo) >= MAX_MEMBERS as u64 => {
            return Err(Trap::HugeCollection);
        }
        (&Value::Int(lo), &Value::Int(hi)) => Value::Set(Arc::new((lo..=hi).map(Value::Int).collect())),
        (&Value::Enum(id, lo), &Value::Enum(_, hi)) => Value::set((lo..=hi).map(|member| Value::Enum(id, member))),
        (Value::Cell(lo), Value::Cell(hi)) => Value::set((lo.0..=hi.0).map(|cell| CellId(cell).into())),
        (Value::Dir(lo), Value::Dir(hi)) => Value::set((lo.0..=hi.0).map(|dir| DirId(dir).into())),
        _ => Value::set([]),
    })
}

fn int(n: Option<i64>) -> Result<Value, Trap> {
    n.map(Value::Int).ok_or(Trap::Overflow)
}

fn offset(x: i64, y: i64) -> Result<Value, Trap> {
    let narrow = |n| i32::try_from(n).map_err(|_| Trap::HugeOffset);
    Ok(Value::Offset(Offset { x: narrow(x)?, y: narrow(y)? }))
}

fn between(to: Offset, from: Offset) -> Result<Value, Trap> {
    offset(i64::from(to.x) - i64::from(from.x), i64::from(to.y) - i64::from(from.y))
}

fn scale(n: i64, by: Offset) -> Result<Value, Trap> {
    offset(n.saturating_mul(by.x.into()), n.saturating_mul(by.y.into()))
}

fn cells(cells: impl IntoIterator<Item = CellId>) -> Arc<Vec<Value>> {
    Arc::new(cells.into_iter().map(Value::Cell).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_at_the_edges() {
        let cases = [
            (Binary::Divide, -7, 2, Ok(-4)),
            (Binary::Divide, -8, 2, Ok(-4)),
            (Binary::Remainder, 7, -2, Ok(-1)),
            (Binary::Remainder, i64::MIN, -1, Ok(0)),
            (Binary::Divide, i64::MIN, -1, Err(Trap::Overflow)),
            (Binary::Remainder, 1, 0, Err(Trap::DivisionByZero)),
            (Binary::Power, 0, 0, Ok(1)),
            (Binary::Power, -1, i64::MAX, Ok(-1)),
            (Binary::Power, -2, 63, Err(Trap::Overflow)),
            (Binary::Power, 2, 63, Err(Trap::Overflow)),
            (Binary::Power, 2, 1 << 32, Err(Trap::Overflow)),
            (Binary::Power, 2, -1, Err(Trap::NegativeExponent)),
        ];
        for (op, a, b, wanted) in cases {
            assert_eq!(arithmetic(op, a, b), wanted, "{a} {op:?} {b}");
        }
    }

    #[test]
    fn none_is_unordered_and_skipped_by_min() {
        let apply = |op, a: &Value, b: &Value| binary(&Board::default(), op, a, b).unwrap();
        let (none, one) = (Value::None, Value::Int(1));
        for (a, b) in [(&none, &one), (&one, &none), (&none, &none)] {
            assert_eq!(apply(Binary::LessEqual, a, b), Value::Bool(false));
            assert_eq!(apply(Binary::Add, a, b), Value::None);
        }
        assert_eq!(apply(Binary::Min, &none, &one), one);
    }
}
