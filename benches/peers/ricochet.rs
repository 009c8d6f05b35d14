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

pub fn race() -> Race {
    Race { name: "Ricochet Robots", text: format!("use \"ricochet\"\nmap maze \"\"\"\n{MAZE}\"\"\""), peer }
}

fn peer() -> Found {
    let grid = Grid::new(MAZE);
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
