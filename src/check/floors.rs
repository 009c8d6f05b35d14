//! Maps with floors. The floors lie side by side on one grid, and constant tables lead from one to another.

use super::cause::Cause;
use super::checker::{Checked, Checker};
use super::expr::{choose_between, constant, nothing};
use super::picture::{Drawing, Mark};
use crate::model::{Binary, Expr, Node, Offset, Sort, Type, Value};
use crate::source::Span;
use std::ops::Range;

impl Drawing<'_> {
    /// Walls off the columns that are blank in every row, and notes the floors between them.
    pub fn part_floors(&mut self) {
        let is_blank = |mark: &Mark| matches!(mark, Mark::Wall | Mark::Symbol(" ", _));
        for x in 0..self.width {
            if self.marks[x..].iter().step_by(self.width).all(is_blank) {
                self.marks[x..].iter_mut().step_by(self.width).for_each(|mark| *mark = Mark::Wall);
                continue;
            }
            let x = x as i32;
            match self.floors.last_mut().filter(|floor| floor.end == x) {
                Some(floor) => floor.end += 1,
                None => self.floors.push(x..x + 1),
            }
        }
    }
}

impl Checker<'_> {
    pub fn check_floors(&mut self, floors: &[Range<i32>], span: Span) -> Checked<()> {
        let Some(odd) = floors.iter().position(|floor| floor.len() != floors[0].len()) else { return Ok(()) };
        let why = format!("floor {odd} is {} wide, but floor 0 is {}", floors[odd].len(), floors[0].len());
        self.fail(span, Cause::Floors { why: &why })
    }

    /// `c.floor`, `c.above` or `c.below`. A map without floors is one floor.
    pub fn across_floors(&mut self, cell: Expr, name: &str, span: Span) -> Checked<Expr> {
        self.need_map(&format_args!("`.{name}`"), span)?;
        let (cell, board) = (self.coerce(cell, &Type::Cell)?, &self.model.board);
        let entry = |at: &Offset| {
            let floor = board.floor_at(at.x).unwrap_or(0);
            let other = match name {
                "floor" => return Value::Int(floor as i64),
                "above" => board.floors.get(floor + 1),
                _ => board.floors.get(floor.wrapping_sub(1)),
            };
            other.and_then(|to| board.cell_at(Offset { x: at.x - board.floors[floor].start + to.start, ..*at })).into()
        };
        let (table, sort) =
            (Value::list(board.cells.iter().map(entry)), if name == "floor" { Sort::Int } else { Sort::Cell });
        self.weigh(&table, span)?;
        self.entry(constant(table, Sort::Array(Type::Cell.into(), sort.into()), span), cell, span, 0)
    }

    /// `c + offset`, which is `none` if it would land on another floor.
    pub fn leap_on_floor(&mut self, cell: Expr, by: Expr, span: Span) -> Checked<Expr> {
        if self.model.board.floors.len() < 2 {
            return self.binary(Binary::Leap, cell, by, Sort::Cell, span);
        }
        let (there, mut size) = (self.binary(Binary::Leap, cell.clone(), by, Sort::Cell, span)?, 0);
        Node::Expr(&there).walk(&mut |_| size += 2);
        self.copies(size, span)?;
        self.reach_depth(4, span)?;
        let (from, to) = (self.across_floors(cell, "floor", span)?, self.across_floors(there.clone(), "floor", span)?);
        let stays = self.binary(Binary::Equal, from, to, Sort::Bool, span)?;
        Ok(choose_between(stays, there, nothing(span), Sort::Cell, span))
    }
}
