//! Square and hex boards as characters.

use super::{Area, Canvas, Colors, Drawing, Size, Spot, Spots};
use crate::plain::{Board, CellId, Offset};
use crate::view::color::Rgb;
use crate::view::scene::bounds;
use unicode_width::UnicodeWidthStr;

/// The character where lines meet, at `27 * up + 9 * right + 3 * down + left`, with each a [`Line`].
const JOINTS: &str = " ╴╸╷┐┑╻┒┓╶─╾┌┬┭┎┰┱╺╼━┍┮┯┏┲┳╵┘┙│┤┥╽┧┪└┴┵├┼┽┟╁╅┕┶┷┝┾┿┢╆╈╹┚┛╿┦┩┃┨┫┖┸┹┞╀╃┠╂╉┗┺┻┡╄╇┣╊╋";

/// What runs between two squares.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    None,
    Outline,
    Wall,
}

/// The squares of a board, and the gaps round them, which are as wide as a line or not there at all.
struct Grid<'a> {
    spots: &'a Spots<'a>,
    board: &'a Board,
    /// The first and the last square that is drawn.
    bounds: (Offset, Offset),
    inner: (usize, usize),
    gap: (usize, usize),
    /// Whether blocks of colour take the place of lines.
    is_solid: bool,
    /// Whether every cell has an outline.
    is_ruled: bool,
    colors: Colors,
}

pub fn square(spots: &Spots, size: Size, colors: Colors) -> Drawing {
    let board = spots.stage.board;
    let is_solid = size == Size::Large && colors != Colors::None;
    let signs = spots.cells.iter().flat_map(|spot| &spot.signs).map(|sign| sign.width()).max();
    let inner = match (size, signs) {
        (_, Some(sign)) => ((spots.widest().max(3) + 2 * sign) | 1, 3),
        (Size::Small, _) => ((spots.widest() + usize::from(spots.widest() > 2)).max(2), 1),
        (Size::Medium, _) => (spots.widest().max(3) | 1, 1),
        (Size::Large, _) => (spots.widest().max(7), 3),
    };
    let gap = if size == Size::Small { (0, 0) } else { (1 + usize::from(is_solid), 1) };
    // With no lines, the walls round the board are its frame.
    let whole = (Offset::default(), Offset { x: board.width as i32 - 1, y: board.height as i32 - 1 });
    let (first, last) = if size == Size::Small { whole } else { bounds(board) };
    let grid = Grid {
        spots,
        board,
        bounds: (first, last),
        inner,
        gap,
        is_solid,
        is_ruled: spots.stage.is_tray || signs.is_some(),
        colors,
    };

    let mut canvas = Canvas::default();
    // Even coordinates are the gaps, and odd ones the squares.
    for y in 2 * first.y..=2 * last.y + 2 {
        (2 * first.x..=2 * last.x + 2).for_each(|x| grid.paint(&mut canvas, x, y));
    }
    let cells: Vec<_> = board.cells.iter().map(|at| grid.area(2 * at.x + 1, 2 * at.y + 1)).collect();
    for (spot, &area) in spots.cells.iter().zip(&cells) {
        spot.write(&mut canvas, area, if is_solid { "" } else { "·" });
        if let [up, right, down, left] = &spot.signs[..] {
            canvas.centre(Area { y: area.y + 2, height: 1, ..area }, up, None);
            canvas.centre(Area { height: 1, ..area }, down, None);
            canvas.write(area.x, area.y + 1, right, None);
            canvas.write(area.x + area.width - left.width(), area.y + 1, left, None);
        }
    }
    let below = canvas.rows.len();
    for (number, floor) in board.floors.iter().enumerate().filter(|(_, it)| it.end > first.x && it.start <= last.x) {
        canvas.write(
            grid.area(2 * floor.start.max(first.x) + 1, 2 * first.y).x,
            below,
            &number.to_string(),
            Some(Rgb::FAINT),
        );
    }
    Drawing { canvas, cells }
}

impl Grid<'_> {
    fn area(&self, x: i32, y: i32) -> Area {
        let span = |at: usize, inner: usize, gap: usize| match at % 2 {
            0 => (at / 2 * (inner + gap), gap),
            _ => (at / 2 * (inner + gap) + gap, inner),
        };
        let (x, width) = span((x - 2 * self.bounds.0.x) as usize, self.inner.0, self.gap.0);
        let (y, height) = span((y - 2 * self.bounds.0.y) as usize, self.inner.1, self.gap.1);
        Area { x, y, width, height }
    }

    /// The cells, or walls, that a square, a gap or a joint touches.
    fn touching(&self, x: i32, y: i32) -> [Option<CellId>; 4] {
        let cell = |x: i32, y: i32| self.board.cell_at(Offset { x: x.div_euclid(2), y: y.div_euclid(2) });
        [cell(x - 1, y - 1), cell(x, y - 1), cell(x - 1, y), cell(x, y)]
    }

    fn spot(&self, cell: CellId) -> &Spot {
        &self.spots.cells[cell.index()]
    }

    /// The line in the gap at these coordinates, of which one is even.
    fn line(&self, x: i32, y: i32) -> Line {
        let [before, _, _, after] = self.touching(x, y);
        let onwards = self.board.dir_named(if x % 2 == 0 { "right" } else { "down" });
        let is_open = |cell, dir: Option<_>| dir.is_some_and(|dir| self.board.next(cell, dir).is_some());
        match (before, after) {
            (None, None) => Line::None,
            (Some(a), Some(b)) if is_open(a, onwards) => {
                let (a, b) = (self.spot(a), self.spot(b));
                let is_outlined = a.block != b.block || self.is_ruled;
                if is_outlined { Line::Outline } else { Line::None }
            }
            // The seam of a torus.
            (Some(a), None) if is_open(a, onwards) => Line::Outline,
            (None, Some(b)) if is_open(b, onwards.map(|dir| self.board.opposite(dir))) => Line::Outline,
            _ => Line::Wall,
        }
    }

    fn paint(&self, canvas: &mut Canvas, x: i32, y: i32) {
        let (stage, area, touching) = (self.spots.stage, self.area(x, y), self.touching(x, y));
        let arms = match (x % 2, y % 2) {
            (0, 0) => [self.line(x, y - 1), self.line(x + 1, y), self.line(x, y + 1), self.line(x - 1, y)],
            (0, _) => [self.line(x, y), Line::None, self.line(x, y), Line::None],
            (_, 0) => [Line::None, self.line(x, y), Line::None, self.line(x, y)],
            _ => [Line::None; 4],
        };
        let mut text = JOINTS.chars().nth(arms.iter().fold(0, |index, &arm| 3 * index + arm as usize));
        let block = |cell: &Option<CellId>| cell.and_then(|cell| self.spot(cell).block);
        let is_square = x % 2 == 1 && y % 2 == 1;
        let is_in_block = block(&touching[0]).is_some() && touching.iter().all(|c| block(c) == block(&touching[0]));
        let is_tray = stage.is_tray;
        let ground = match touching {
            [None, None, None, None] if self.board.is_gap(x / 2) || x > 0 && self.board.is_gap((x - 1) / 2) => return,
            [None, None, None, None] => {
                let (first, last) = self.bounds;
                let is_rim = [2 * first.x, 2 * last.x + 2].contains(&x) || [2 * first.y, 2 * last.y + 2].contains(&y);
                if is_rim && !self.is_solid {
                    return;
                }
                text = Some(if self.colors == Colors::None { '▒' } else { ' ' });
                Rgb::WALL
            }
            [Some(cell), ..] if is_square || is_in_block => self.spot(cell).ground.unwrap_or(stage.floor()),
            _ if self.is_solid && arms.contains(&Line::Wall) && !(is_tray && touching.contains(&None)) => Rgb::WALL,
            _ if self.is_solid || is_tray => stage.gutter(),
            _ => stage.floor(),
        };
        canvas.fill(area, ground);
        if let Some(text) = text.filter(|_| !self.is_solid) {
            let row = text.to_string().repeat(area.width);
            (area.y..area.y + area.height).for_each(|y| _ = canvas.write(area.x, y, &row, Some(Rgb::WALL)));
        }
    }
}

pub fn hex(spots: &Spots, size: Size, colors: Colors) -> Drawing {
    let (width, height, gap) = match size {
        Size::Small => (spots.widest().max(3) | 1, 1, 0),
        Size::Medium => (spots.widest().max(5) | 1, 1, 1),
        Size::Large if colors == Colors::None => (spots.widest().max(5) | 1, 1, 1),
        Size::Large => (spots.widest().max(7) | 1, 3, 1),
    };
    let place =
        |at: &Offset| Area { x: at.x as usize * width.div_ceil(2), y: at.y as usize * (height + gap), width, height };
    let cells: Vec<_> = spots.stage.board.cells.iter().map(place).collect();
    let mut canvas = Canvas::default();
    for (spot, &area) in spots.cells.iter().zip(&cells) {
        canvas.fill(area, spot.ground.unwrap_or(spots.stage.floor()));
        spot.write(&mut canvas, area, "·");
    }
    Drawing { canvas, cells }
}
