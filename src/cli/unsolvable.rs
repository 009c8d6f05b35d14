//! Shows where the pieces of an unsolvable level could go.

use crate::analysis::{Roaming, roaming};
use crate::model::{Geometry, Model, Offset, State, Value};
use crate::reference::{print_value, starts};
use crate::search::Budget;
use crate::source::printable;
use serde_json::json;

/// Maps are set side by side up to this many columns.
const WIDTH: usize = 96;

/// The cells that each piece of a level's start can cover.
pub struct Reach<'m> {
    model: &'m Model,
    start: State,
    pieces: Vec<Roaming>,
}

impl<'m> Reach<'m> {
    /// There is none if the level has no pieces or has chance, or if finding it takes over `max_work` steps.
    pub fn of(model: &'m Model, max_work: u64, budget: &Budget) -> Option<Reach<'m>> {
        let start = starts(model).ok().filter(|_| !model.has_chance)?.pop()?.state;
        let pieces = roaming(model, &start, max_work, budget).filter(|pieces| !pieces.is_empty())?;
        Some(Reach { model, start, pieces })
    }

    pub fn to_json(&self) -> serde_json::Value {
        let show = |value: Value| print_value(self.model, &self.start, &value);
        let cells = |piece: &Roaming| piece.cells.iter().map(|&cell| show(cell.into())).collect::<Vec<_>>();
        self.pieces.iter().map(|piece| json!({ "piece": self.name(piece), "cells": cells(piece) })).collect()
    }

    fn name(&self, piece: &Roaming) -> String {
        crate::reference::print_piece(self.model, &self.start, piece.piece)
    }

    pub fn to_text(&self) -> String {
        if self.model.board.geometry == Geometry::Graph {
            let line = |piece: &Roaming| {
                let cells = Value::set(piece.cells.iter().map(|&cell| cell.into()));
                format!("  {}: {}\n", printable(&self.name(piece)), print_value(self.model, &self.start, &cells))
            };
            return format!(
                "The cells that each piece can reach:\n{}",
                self.pieces.iter().map(line).collect::<String>()
            );
        }
        let maps: Vec<Vec<String>> = self.pieces.iter().map(|piece| self.map(piece)).collect();
        let width = maps.iter().flatten().map(|row| row.chars().count()).max().unwrap_or(0) + 3;
        let mut text = "The cells that each piece can reach (@ where it starts, o elsewhere):\n".to_owned();
        for maps in maps.chunks((WIDTH / width).max(1)) {
            text.push('\n');
            for y in 0..maps[0].len() {
                let row: String = maps.iter().map(|map| format!("{:width$}", map[y])).collect();
                text += &format!("  {}\n", row.trim_end());
            }
        }
        text
    }

    /// A title, then the rows.
    fn map(&self, piece: &Roaming) -> Vec<String> {
        let board = &self.model.board;
        let mark = |x: usize, y: usize| match board.cell_at(Offset { x: x as i32, y: y as i32 }) {
            Some(cell) if self.start.piece(piece.piece).is_some_and(|own| own.covers(cell)) => '@',
            Some(cell) if piece.cells.contains(&cell) => 'o',
            Some(_) => '.',
            None if board.geometry == Geometry::Hex => ' ',
            None => '#',
        };
        let rows = (0..board.height).map(|y| (0..board.width).map(|x| mark(x, y)).collect());
        [printable(&self.name(piece)).into_owned()].into_iter().chain(rows).collect()
    }
}
