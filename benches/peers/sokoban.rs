//! Sokoban with four boxes, in the fewest moves.

use crate::grid::Grid;
use crate::{Found, Race, search};

const STORE: &str = "\
#########
#   #  .#
# $   $ #
#.# #   #
#  $ @  #
#  #$ #.#
#.      #
#########
";

pub fn race() -> Race {
    Race { name: "Sokoban", text: format!("use \"sokoban\"\nmap \"\"\"\n{STORE}\"\"\""), peer }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    player: i16,
    /// Sorted, since boxes are alike.
    boxes: [i16; 4],
}

fn peer() -> Found {
    let grid = Grid::new(STORE);
    let ([player], targets) = (grid.find("@"), grid.find("."));
    let go = |state: &State, step: i16| {
        let mut next = State { player: state.player + step, boxes: state.boxes };
        if let Some(pushed) = state.boxes.iter().position(|&cell| cell == next.player) {
            let beyond = next.player + step;
            if grid.at(beyond) == b'#' || state.boxes.contains(&beyond) {
                return None;
            }
            next.boxes[pushed] = beyond;
            next.boxes.sort_unstable();
        }
        (grid.at(next.player) != b'#').then_some(next)
    };
    let successors = |state: &State| grid.steps().into_iter().filter_map(|step| go(state, step)).collect();
    search(State { player, boxes: grid.find("$") }, successors, |state| state.boxes == targets)
}
