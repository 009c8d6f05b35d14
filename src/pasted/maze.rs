//! Mazes drawn with posts and the walls between them, such as `+--+--+` or `o---o---o`.

use super::BARS;
use num_integer::gcd;

/// A maze with one character for each post, wall and cell, so that cells are at odd rows and columns.
pub struct Maze<'t> {
    /// What is blank or missing is `None`.
    pub lines: Vec<Vec<Option<&'t str>>>,
    /// The first part of the drawing that has no place, and why.
    pub misfit: Option<(&'t str, &'static str)>,
    /// Whether the drawing had wider cells, and can have meant nothing else.
    pub is_surely_wide: bool,
}

fn is_box_drawing(c: &str) -> bool {
    ("─"..="╿").contains(&c)
}

fn is_upright(c: &str) -> bool {
    c.starts_with(BARS)
}

fn is_level(c: &str) -> bool {
    matches!(c, "-" | "=" | "─" | "━" | "═")
}

/// Whether a line could be the top of such a maze: posts of one kind, with walls or gaps between them.
pub fn is_top(line: &str) -> bool {
    let line: Vec<&str> = line.trim().split_inclusive(|_| true).collect();
    line.first().is_some_and(|&post| !is_level(post) && !is_upright(post) && line.iter().any(|c| is_level(c)))
        && line.iter().filter(|c| is_post(c, line[0])).count() > 1
        && line.iter().filter(|c| !(is_post(c, line[0]) || is_level(c) || **c == " ")).count() <= 2
}

fn is_post(c: &str, corner: &str) -> bool {
    c == corner || is_box_drawing(c) && !is_level(c) && !is_upright(c)
}

/// Finds the one cell between each pair of posts, if those are evenly spaced. The rows have no indentation.
pub fn read<'t>(rows: &[&'t str]) -> Option<Maze<'t>> {
    let lines: Vec<Vec<&str>> = rows.iter().map(|row| row.trim_end().split_inclusive(|_| true).collect()).collect();
    let corner = lines.first().and_then(|top| top.first().copied()).unwrap_or_default();
    let (last, width) = (lines.len().saturating_sub(1), lines.first().map_or(0, Vec::len).saturating_sub(1));
    let posts = |y: usize| (0..lines[y].len()).filter(|&x| is_post(lines[y][x], corner)).collect::<Vec<_>>();
    // The posts' symbol may also stand in a cell, so only a line with a wall in it counts.
    let ruled: Vec<usize> = (0..lines.len())
        .filter(|&y| lines[y].iter().any(|c| is_level(c)) || lines[y].first().is_some_and(|c| is_post(c, corner)))
        .collect();
    let (across, down) = (ruled.iter().flat_map(|&y| posts(y)).fold(width, gcd), ruled.iter().copied().fold(last, gcd));
    if across < 2 || down < 2 {
        return None;
    }

    let mut maze = vec![vec![None; 2 * width / across + 1]; 2 * last / down + 1];
    let place = |at: usize, pitch: usize| at / pitch * 2 + usize::from(!at.is_multiple_of(pitch));
    let (mut misfit, mut is_off_column) = (None, false);
    for (y, line) in lines.iter().enumerate() {
        for (x, &c) in line.iter().enumerate().filter(|(_, c)| !c.trim().is_empty()) {
            let (row, column) = (place(y, down), place(x, across));
            let Some(slot) = maze[row].get_mut(column) else {
                misfit.get_or_insert((c, "this is outside the maze"));
                continue;
            };
            let is_cell = row % 2 == 1 && column % 2 == 1;
            if is_cell && (is_upright(c) || slot.is_some_and(|other| other != c)) {
                misfit.get_or_insert((c, "a cell holds one symbol, and a wall stands between two posts"));
            }
            is_off_column |= is_cell && x % 2 == 0;
            slot.get_or_insert(c);
        }
    }
    for &y in &ruled {
        let is_drawn = |c: &&str| *c != " ";
        let mut walls = lines[y].chunks(across).map(|wall| &wall[1..]);
        if let Some(wall) = walls.find(|wall| wall.iter().any(|c| is_level(c)) && !wall.iter().all(is_drawn)) {
            misfit.get_or_insert((wall[0], "this wall does not reach from post to post"));
        }
    }
    let has_every_post = posts(0).len() == width / across + 1 && ruled.len() == last / down + 1;
    // With an even pitch, it may also be a narrow maze with some of its posts left out.
    let is_lattice = has_every_post && width > across && (down == 2 || last > down);
    let is_wide =
        if misfit.is_some() { across % 2 == 1 && is_lattice } else { across % 2 == 1 || is_lattice || is_off_column };
    Some(Maze { lines: maze, misfit, is_surely_wide: across > 2 && is_wide })
}
