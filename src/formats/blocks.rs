//! Klotski as plain rows, with no word on its goal.

use super::letters::{self, Place, Written};
use super::text::Text;
use super::{Body, Collection, klotski};
use crate::pasted::{Grid, is_blank};
use crate::source::Problem;
use rustc_hash::FxHashSet;

/// Cells of one symbol that are joined to each other.
pub struct Block<'a> {
    symbol: &'a str,
    /// In reading order.
    pub cells: Vec<Place>,
}

pub fn read(text: Text) -> Result<Collection, Problem> {
    let (mut collection, (boards, unread)) = (Collection::new(klotski::PREAMBLE), letters::boards(text, None));
    unread.into_iter().for_each(|line| collection.skip(text, line));
    for board in boards {
        board.skip_rest(text, &mut collection);
        let grid = board.rectangle(text, &mut |problem| collection.warn(problem));
        collection.push(
            board.title(),
            text.span(board.first.cells),
            grid.and_then(|grid| level(text, &board, &grid)),
        )?;
    }
    Ok(collection)
}

/// The blocks in reading order. A letter or `0` is a blank only on a board that has no other.
pub fn blocks<'a>(grid: &Grid<'a>) -> Vec<Block<'a>> {
    let is_gap = |cell: &str| cell.trim().is_empty() || is_blank(cell) && !cell.contains(char::is_alphanumeric);
    let mut spare = ["0", "o", "x", "X", "O"].into_iter().filter(|_| !grid.cells().any(is_gap));
    let blank = spare.find(|&symbol| grid.cells().any(|cell| cell == symbol));
    let (mut blocks, mut seen) = (Vec::new(), FxHashSet::default());
    for (first, symbol) in letters::places(grid).zip(grid.cells()) {
        if is_gap(symbol) || symbol == "#" || Some(symbol) == blank || !seen.insert(first) {
            continue;
        }
        let (mut cells, mut done) = (vec![first], 0);
        while let Some(&cell) = cells.get(done) {
            cells.extend(letters::round(cell).filter(|&next| grid.at(next) == Some(symbol) && seen.insert(next)));
            done += 1;
        }
        tiny_sort::stable::sort_by_key(&mut cells, |&(x, y)| (y, x));
        blocks.push(Block { symbol, cells });
    }
    blocks
}

impl Block<'_> {
    /// Its leftmost column, its width and its height.
    fn extent(&self) -> (usize, usize, usize) {
        let columns = || self.cells.iter().map(|(x, _)| *x);
        let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
        (left, right + 1 - left, self.cells[self.cells.len() - 1].1 + 1 - self.cells[0].1)
    }

    /// Whether it is a rectangle that is two cells or more each way, as no car is.
    pub fn is_stout(&self) -> bool {
        let (_, width, height) = self.extent();
        width.min(height) > 1 && width * height == self.cells.len()
    }
}

fn level(text: Text, board: &Written, grid: &Grid) -> Result<Body, Problem> {
    let blocks = blocks(grid);
    let largest = (0..blocks.len()).rev().max_by_key(|&at| (blocks[at].cells.len(), blocks[at].is_stout()));
    let largest = largest.ok_or_else(|| text.error(board.first.cells.trim(), "the board has no blocks", ""))?;

    // Equal symbols on a map are one piece, so each further block gets a letter that the board does not have.
    let (drawn, mut taken) = (grid.cells().collect::<FxHashSet<_>>(), FxHashSet::default());
    let mut spare = ('A'..='Z')
        .chain('a'..='z')
        .chain('一'..=char::MAX)
        .filter(|c| c.is_alphabetic() && !drawn.contains(&*c.to_string()));
    let mut rows: Vec<Vec<char>> =
        grid.rows.iter().map(|row| row.iter().map(|cell| if *cell == "#" { '#' } else { '.' }).collect()).collect();
    let mut renamed = Vec::new();
    for block in [&blocks[largest]].into_iter().chain(blocks[..largest].iter().chain(&blocks[largest + 1..])) {
        let letter = block.symbol.parse().ok().filter(|&letter| taken.insert(letter)).unwrap_or_else(|| {
            let (letter, (x, y)) = (spare.next().unwrap_or('?'), block.cells[0]);
            renamed.push(format!("`{letter}` at ({x}, {y})"));
            letter
        });
        block.cells.iter().for_each(|&(x, y)| rows[y][x] = letter);
    }

    let (block, (left, width, height)) = (&blocks[largest], blocks[largest].extent());
    let (x, y) = ((grid.width() - width) / 2 + block.cells[0].0 - left, rows.len() - height);
    let letter = rows[block.cells[0].1][block.cells[0].0];
    let mut note = format!(
        "read as Klotski on {} by {}: the largest block, `{letter}`, must reach the bottom middle, at ({x}, {y})",
        grid.width(),
        rows.len()
    );
    match renamed.len() {
        0 => {}
        1..=12 => note += &format!("; blocks with no letter of their own are {}", renamed.join(", ")),
        _ => note += "; `puzl import` shows the letter that each block was given",
    }
    let rows: Vec<String> = rows.iter().map(|row| row.iter().collect()).collect();
    Ok(Body { text: klotski::declarations(&rows, letter, (x, y)), note: Some(note) })
}
