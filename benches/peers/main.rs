//! Times puzl beside models written by hand for the `pathfinding` crate, on one thread.
//!
//! Each side starts from the same picture and ends with a shortest solution, so puzl's time includes parsing and
//! compiling. `cargo bench -- NAME` runs the races whose names hold `NAME`.

mod atomix;
mod ball_sort;
mod grid;
mod ricochet;
mod sokoban;
mod tiles;

use puzl::search::Settings;
use puzl::{Answer, Puzzle};
use std::hash::Hash;
use std::time::{Duration, Instant};

/// Each side's time is the best of this many runs.
const RUNS: usize = 3;

/// One level, as a puzzle and as a model.
struct Race {
    name: &'static str,
    text: String,
    peer: fn() -> Found,
}

/// What a breadth-first search found.
struct Found {
    moves: u64,
    expanded: u64,
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let mut races = vec![tiles::race(), sokoban::race(), atomix::race(), ball_sort::race()];
    races.extend(ricochet::races());
    races.retain(|race| wanted.is_empty() || wanted.iter().any(|part| race.name.contains(part)));
    println!("{:<16} {:>5} {:>10} {:>14} {:>10} {:>8}", "level", "moves", "expanded", "pathfinding", "puzl", "ratio");
    for race in races {
        let ((found, theirs), (moves, ours)) = (best_of(race.peer), best_of(|| solve(&race.text)));
        assert_eq!(moves, found.moves, "the two disagree on {}", race.name);
        let (theirs, ours) = (theirs.as_secs_f64() * 1e3, ours.as_secs_f64() * 1e3);
        let ratio = theirs / ours;
        println!("{:<16} {moves:>5} {:>10} {theirs:>11.1} ms {ours:>7.1} ms {ratio:>7.1}x", race.name, found.expanded);
    }
}

fn best_of<T>(run: impl Fn() -> T) -> (T, Duration) {
    let timed = |_| {
        let start = Instant::now();
        (run(), start.elapsed())
    };
    (0..RUNS).map(timed).min_by_key(|&(_, time)| time).expect("there is a run")
}

fn solve(text: &str) -> u64 {
    let mut settings = Settings::default();
    settings.threads = 1;
    match Puzzle::parse(text).and_then(|puzzle| puzzle.level(0)?.with_settings(settings).solve()) {
        Ok(Answer::Solved(solution)) => solution.cost(),
        other => panic!("puzl found no solution: {other:?}"),
    }
}

/// The `pathfinding` crate's breadth-first search.
fn search<S: Clone + Eq + Hash>(start: S, successors: impl Fn(&S) -> Vec<S>, is_goal: impl Fn(&S) -> bool) -> Found {
    let mut expanded = 0;
    let counted = |state: &S| {
        expanded += 1;
        successors(state)
    };
    let path = pathfinding::prelude::bfs(&start, counted, is_goal).expect("the level has a solution");
    Found { moves: path.len() as u64 - 1, expanded }
}
