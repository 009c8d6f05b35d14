//! Graph boards as characters: a diagram if there is room for one, and otherwise a list.

use super::{Area, Canvas, Drawing, Spots};
use crate::view::scene::{CELL, Point, arrow};
use unicode_width::UnicodeWidthStr;

pub fn draw(spots: &Spots) -> Drawing {
    let board = spots.stage.board;
    let width = spots.widest().max(1) + 2;
    let label = |cell: usize| width + 1 + board.names[cell].width();
    let diagram = [(9, 3), (12, 4), (7, 2)].into_iter().find_map(|(columns, rows)| {
        let scaled = |length: i32, by: i32| ((length * by + CELL / 2) / CELL) as usize;
        let place = |at: &Point| Area { x: scaled(at.x, columns), y: scaled(at.y, rows), width, height: 1 };
        let cells: Vec<_> = spots.stage.centres.iter().map(place).collect();
        let hides = |a: usize, b: usize| Area { width: label(a) + 1, ..cells[a] }.contains(cells[b].x, cells[b].y);
        let fits = |a: usize| cells[a].x + label(a) <= 78 && (0..cells.len()).all(|b| a == b || !hides(a, b));
        (cells.len() <= 30 && (0..cells.len()).all(fits)).then_some(cells)
    });

    let mut canvas = Canvas::default();
    let is_list = diagram.is_none();
    let cells = diagram.unwrap_or_else(|| (0..board.cells.len()).map(|y| Area { x: 0, y, width, height: 1 }).collect());
    for from in board.cell_ids() {
        let targets = board.neighbors(from);
        if is_list {
            let names: Vec<_> = targets.iter().map(|to| board.names[to.index()].as_str()).collect();
            canvas.write(label(from.index()), from.index(), &format!(" → {}", names.join(", ")), None);
            continue;
        }
        for &to in targets {
            let is_one_way = !board.neighbors(to).contains(&from);
            if is_one_way || from < to {
                link(&mut canvas, cells[from.index()], cells[to.index()], is_one_way);
            }
        }
    }
    for ((spot, &area), name) in spots.cells.iter().zip(&cells).zip(&board.names) {
        canvas.fill(area, spot.ground.unwrap_or(spots.stage.floor()));
        canvas.write(area.x, area.y, &format!("({}) {name}", " ".repeat(width - 2)), None);
        spot.write(&mut canvas, Area { x: area.x + 1, width: width - 2, ..area }, "");
    }
    Drawing { canvas, cells }
}

/// A dotted line, of arrows if it is one-way.
fn link(canvas: &mut Canvas, from: Area, to: Area, is_one_way: bool) {
    let (across, down) = (to.x as i32 - from.x as i32, to.y as i32 - from.y as i32);
    // A character is twice as high as it is wide.
    let pointing =
        arrow(if across.abs() < down.abs() { 0 } else { across }, if across.abs() > 5 * down.abs() { 0 } else { down });
    let steps = (across.abs() / 2).max(down.abs());
    for step in 1..steps {
        let along = |start: usize, length: i32| (start as f32 + (length * step) as f32 / steps as f32).round() as usize;
        let mark = if is_one_way { pointing } else { "·" };
        canvas.write(along(from.x + from.width / 2, across), along(from.y, down), mark, None);
    }
}
