//! Ricochet Robots on 16 by 16 cells: the red robot must stop on the star.

use crate::grid::Grid;
use crate::{Found, Race, search};

const MAZE: &str = "\
+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+
|R      |             |         |
+ + + + + + +-+ + + + + + + + + +
|         |   | |               |
+ + + + +-+ + + +-+ + + + + + + +
|                             |G|
+ + + + + + + + + + + + + + +-+ +
|                               |
+ +-+ + + + + + + + + + + +-+ +-+
| |                 |       |   |
+-+ + + + + + + +-+ +-+ + + + + +
|               |               |
+ + + + + + + + + + + + + + + + +
|                               |
+ + + + + + + +-+-+ + + +-+ + + +
|             |   |       |     |
+ + + + + + + + + + + + + + + + +
|             |   |    *        |
+ + + + + + + +-+-+ + + + + +-+ +
|                           |   |
+ + + + + + + + + + + +-+ + + + +
|   |                 |         |
+ +-+ + + + + + + + + + + + + +-+
|                               |
+-+ + + + + + + + + + +-+ + + + +
|                     |  Y      |
+ + + + + + + + + + + + + + + + +
|         |                     |
+ +-+ + +-+ + + + + +-+ + + + + +
| |               | |           |
+ + + + + + + + +-+ + + + + + + +
|      B  |             |       |
+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+
";

/// A level of some milliseconds, in which compiling shows, and one of about a second.
pub fn races() -> [Race; 2] {
    let race = |name, maze: String, peer| Race {
        name,
        text: format!("use \"ricochet\"\nmap maze \"\"\"\n{maze}\"\"\""),
        peer,
    };
    [race("Ricochet, near", MAZE.into(), || peer(MAZE)), race("Ricochet, far", far(), || peer(&far()))]
}

/// The same maze with the star on cell (2, 6).
fn far() -> String {
    let (mut maze, line) = (MAZE.replace('*', " "), MAZE.find('\n').expect("it has rows") + 1);
    let at = (2 * 6 + 1) * line + 2 * 2 + 1;
    maze.replace_range(at..=at, "*");
    maze
}

fn peer(maze: &str) -> Found {
    let grid = Grid::new(maze);
    let [target] = grid.find("*");
    // The red robot comes first. The others are alike, so they are kept sorted.
    let sorted = |mut robots: [i16; 4]| {
        robots[1..].sort_unstable();
        robots
    };
    let successors = |robots: &[i16; 4]| {
        let mut all = Vec::with_capacity(16);
        for (i, &from) in robots.iter().enumerate() {
            for step in grid.steps() {
                let mut at = from;
                while grid.at(at + step) == b' ' && !robots.contains(&(at + 2 * step)) {
                    at += 2 * step;
                }
                if at != from {
                    let mut next = *robots;
                    next[i] = at;
                    all.push(sorted(next));
                }
            }
        }
        all
    };
    search(sorted(grid.find("RGBY")), successors, |robots| robots[0] == target)
}
