//! The hardest position of the 8-puzzle.

use crate::{Found, Race, search};

const START: [u8; 9] = [8, 6, 7, 2, 5, 4, 3, 0, 1];
const GOAL: [u8; 9] = [1, 2, 3, 4, 5, 6, 7, 8, 0];

pub fn race() -> Race {
    let picture =
        |tiles: [u8; 9]| tiles.chunks(3).map(|row| format!("{}{}{}\n", row[0], row[1], row[2])).collect::<String>();
    let text = format!("use \"tiles\"\nmap \"\"\"\n{}\"\"\"\ngoal map \"\"\"\n{}\"\"\"", picture(START), picture(GOAL));
    Race { name: "sliding tiles", text, peer }
}

fn peer() -> Found {
    let successors = |tiles: &[u8; 9]| {
        let blank = tiles.iter().position(|&tile| tile == 0).expect("there is a blank");
        let (x, y) = (blank % 3, blank / 3);
        let near = [(y > 0, -3), (x < 2, 1), (y < 2, 3), (x > 0, -1)].into_iter().filter(|&(inside, _)| inside);
        let slide = |(_, step)| {
            let mut next = *tiles;
            next.swap(blank, blank.wrapping_add_signed(step));
            next
        };
        near.map(slide).collect()
    };
    search(START, successors, |tiles| *tiles == GOAL)
}
