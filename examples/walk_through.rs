//! Solves a puzzle and replays the solution: `cargo run --example walk_through [FILE]`.

use puzl::{Answer, Error, Puzzle};

fn main() -> Result<(), Error> {
    let puzzle = match std::env::args().nth(1) {
        Some(path) => Puzzle::open(path)?,
        None => Puzzle::example("knights")?,
    };
    let level = puzzle.level(0)?;
    let Answer::Solved(solution) = level.solve()? else {
        println!("{} was not solved", level.name());
        return Ok(());
    };
    let mut position = level.start()?;
    for label in solution.moves() {
        println!("{position}\n{label}, of {} legal moves\n", position.moves()?.len());
        position = position.apply(label)?;
    }
    assert!(position.is_solved()? && position.cost() == solution.cost());
    println!("{position}\n{}: {} = {}", level.name(), level.metrics()[0], solution.cost());
    Ok(())
}
