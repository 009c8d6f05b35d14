//! Puzzles that exercise the language, solved by the command.

#[path = "../common/mod.rs"]
mod common;

#[test]
fn their_expects_hold() {
    for (file, verdict) in [("outsider", "18 passed"), ("decisions", "16 passed")] {
        let path = common::project(&format!("tests/puzzles/{file}.puz"));
        let output = common::puzl(&["test", path.to_str().unwrap()]).exits(0);
        assert!(output.stdout.contains(verdict), "{}", output.stdout);
    }
}
