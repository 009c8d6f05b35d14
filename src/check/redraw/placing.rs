//! Lays the pictures of a `rewrite` on the board, turned to a direction.

use super::{Placed, Spot};
use crate::check::checker::{Checked, Checker};
use crate::check::expr::constant;
use crate::model::{Binary, Expr};
use crate::model::{Sort, Type, Unary, Value};
use crate::source::Span;

impl Checker<'_> {
    /// A direction of the pictures, turned as they are: `right` becomes `dir`.
    pub(super) fn turned(&mut self, name: &str, dir: &Expr) -> Checked<Expr> {
        let board = &self.model.board;
        let (count, place) = (board.dir_count(), |name| board.dir_named(name).map_or(0, |dir| dir.index()));
        let (op, times) = match (place(name) + count - place("right")) % count {
            turns if 2 * turns == count => (Unary::Negate, 1),
            turns if 2 * turns < count => (Unary::Cw, turns),
            turns => (Unary::Ccw, count - turns),
        };
        (0..times).try_fold(dir.clone(), |turned, _| self.unary(op, turned, Sort::Dir, dir.span))
    }

    pub(super) fn legend_value(&mut self, value: &Value, ty: &Type, placed: &Placed) -> Checked<Expr> {
        match value.as_dir() {
            Some(dir) => self.turned(self.model.board.dir_name(dir), &placed.dir),
            None => Ok(constant(value.clone(), ty.sort(), placed.span)),
        }
    }

    /// The cell one step from that of a spot, towards a spot that it touches.
    pub(super) fn step_to(&mut self, (from, cell): (&Spot, &Expr), to: &Spot, dir: &Expr) -> Checked<Expr> {
        let way = if from.y == to.y {
            ["left", "right"][usize::from(to.x > from.x)]
        } else {
            ["up", "down"][usize::from(to.y > from.y)]
        };
        let way = self.turned(way, dir)?;
        self.binary(Binary::Next, cell.clone(), way, Sort::Cell, cell.span)
    }

    /// The cell of each spot, given that of one. It is a step from a neighbour's where it can be, so thin walls count.
    pub(super) fn cells_from(
        &mut self,
        spots: &[Spot],
        anchor: usize,
        cell: Expr,
        dir: &Expr,
        span: Span,
    ) -> Checked<Vec<Expr>> {
        let mut cells = vec![None; spots.len()];
        cells[anchor] = Some(cell.clone());
        let mut open = std::collections::VecDeque::from([anchor]);
        while let Some(from) = open.pop_front().or_else(|| cells.iter().position(Option::is_none)) {
            let here = match &cells[from] {
                Some(known) => Expr::clone(known),
                None => {
                    let mut leg = |by: i64, way| {
                        let way = self.turned(way, dir)?;
                        self.binary(Binary::Scale, constant(by.into(), Sort::Int, span), way, Sort::Offset, span)
                    };
                    let across = leg(spots[from].x - spots[anchor].x, "right")?;
                    let by = match spots[from].y - spots[anchor].y {
                        0 => across,
                        rows => leg(rows, "down")
                            .and_then(|down| self.binary(Binary::Add, across, down, Sort::Offset, span))?,
                    };
                    cells[from].insert(self.leap_on_floor(cell.clone(), by, span)?).clone()
                }
            };
            for to in (0..spots.len()).filter(|&to| spots[from].is_cell() && spots[from].touches(&spots[to])) {
                if cells[to].is_none() {
                    cells[to] = Some(self.step_to((&spots[from], &here), &spots[to], dir)?);
                    open.push_back(to);
                }
            }
        }
        Ok(cells.into_iter().flatten().collect())
    }
}
