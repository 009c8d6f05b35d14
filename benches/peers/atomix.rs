//! Atomix: four atoms must be put in a row, anywhere.

use crate::grid::Grid;
use crate::{Found, Race, search};

const ROOM: &str = "\
###########
#3..#....1#
#.#...#...#
#....##.#.#
##.#......#
#..2..#..##
#.#.#...#.#
#.....#..4#
###########
";

pub fn race() -> Race {
    let text = format!("use \"atomix\"\nmap \"\"\"\n{ROOM}\"\"\"\ngoal map anywhere \"\"\"1234\"\"\"");
    Race { name: "Atomix", text, peer }
}

fn peer() -> Found {
    let grid = Grid::new(ROOM);
    let successors = |atoms: &[i16; 4]| {
        let mut all = Vec::with_capacity(16);
        for (i, &from) in atoms.iter().enumerate() {
            for step in grid.steps() {
                let mut next = *atoms;
                while grid.at(next[i] + step) != b'#' && !atoms.contains(&(next[i] + step)) {
                    next[i] += step;
                }
                if next[i] != from {
                    all.push(next);
                }
            }
        }
        all
    };
    search(grid.find("1234"), successors, |atoms| atoms.windows(2).all(|pair| pair[1] == pair[0] + 1))
}
