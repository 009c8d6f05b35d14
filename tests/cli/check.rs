//! `puzl check`, `puzl test` and `puzl new`.

use crate::common::{Scratch, project, puzl};

const COUNTER: &str = "var n: 0..3\nmove inc() { require n < 3; n += 1 }\n";

#[test]
fn the_corners_of_the_language_hold() {
    puzl(&["test", project("tests/data/corners.puz").to_str().unwrap()]).exits(0).says("0 failed");
}

#[test]
fn check_shows_a_shared_mistake_once_and_goes_on_to_the_next_file() {
    let scratch = Scratch::with("a.puz", format!("{COUNTER}goal m == 1\nlevel \"a\" {{ }}\nlevel \"b\" {{ }}"));
    let ran = scratch
        .run(&["check", "a.puz", "gone.puz", "jugs"])
        .exits(2)
        .says("a.puz: 2 levels, 1 error")
        .says("jugs: 1 level, no problems");
    assert_eq!(ran.stderr.matches("goal m == 1").count(), 1);
    let problem = &scratch.run(&["check", "a.puz", "--json"]).exits(2).json_lines()[1]["problems"][0];
    assert_eq!((problem["line"].as_u64(), problem["column"].as_u64()), (Some(3), Some(6)));
}

#[test]
fn check_runs_the_start_and_passes_with_warnings() {
    Scratch::with("a.puz", format!("{COUNTER}start {{ require n == 1 }}"))
        .run(&["check", "a.puz"])
        .exits(2)
        .says("cannot start");
    Scratch::with("a.puz", format!("{COUNTER}const spare = 1\ngoal n == 1"))
        .run(&["check", "a.puz"])
        .exits(0)
        .says("1 warning");
}

#[test]
fn each_kind_of_expect_can_fail() {
    let coin = "var n: 0..2\nmove toss() { require n == 0; random k in 1..2; n = k; score k }\ngoal n == 2\n";
    let cases = [
        (format!("{COUNTER}goal n == 2\nexpect moves = 3"), "moves = 2"),
        (format!("{COUNTER}goal n == 2\nexpect unsolvable"), "moves = 2"),
        (format!("{COUNTER}expect moves = 3"), "unsolvable"),
        (format!("{COUNTER}expect states = 3"), "states = 4"),
        (format!("{coin}expect chance = 0.51"), "chance = 0.5"),
        (format!("{coin}expect score = 1.4"), "score = 1.5"),
        (format!("{coin}expect unsolvable"), "chance = 0.5"),
    ];
    for (file, found) in cases {
        Scratch::with("a.puz", file).run(&["test", "a.puz"]).exits(1).says(found).says("1 failed");
    }
}

#[test]
fn update_writes_the_expects_and_nothing_else() {
    let levels = |a: &str, b: &str, c: &str| {
        format!(
            "{COUNTER}level \"a\" {{ goal n == 2{a} }}\nlevel \"b\" {{\n  goal n == 1 // near\n  {b} // par\n}}\nlevel \"c\" {{ {c} }}\n"
        )
    };
    let scratch = Scratch::with("a.puz", levels("", "expect moves = 7", "expect moves = 1, states = 4"));
    scratch.run(&["test", "a.puz", "--update"]).exits(0);
    assert_eq!(
        scratch.read("a.puz"),
        levels("; expect moves = 2, states = 4", "expect moves = 1", "expect unsolvable, states = 4")
    );
    scratch.run(&["test", "a.puz"]).exits(0);
    scratch.run(&["test", "jugs", "--update"]).exits(2);
    scratch.run(&["test", "a.puz", "--update", "--goal", "n == 3"]).exits(2);
}

#[test]
fn update_keeps_line_ends_and_a_byte_order_mark() {
    let file = |cost: u32| format!("\u{feff}{COUNTER}goal n == 2\nexpect moves = {cost}\n").replace('\n', "\r\n");
    let scratch = Scratch::with("a.puz", file(9));
    scratch.run(&["test", "a.puz", "--update"]).exits(0);
    assert_eq!(scratch.read("a.puz"), file(2));
}

#[test]
fn new_makes_a_file_that_runs_and_replaces_none() {
    let scratch = Scratch::new();
    scratch.run(&["new", "mine"]).exits(0);
    scratch.run(&["test", "mine.puz"]).exits(0);
    scratch.write("mine.puz", "my work");
    scratch.run(&["new", "mine.puz", "--from", "jugs"]).exits(2);
    assert_eq!(scratch.read("mine.puz"), "my work");
    scratch.run(&["new", "hanoi"]).exits(0);
    assert!(scratch.read("hanoi.puz").contains("Tower of Hanoi"));
    scratch.run(&["new"]).exits(0).says("Water jugs");
}

#[test]
fn a_failed_claim_has_its_place_and_that_of_an_import_says_which_text_it_is_in() {
    let scratch = Scratch::with("r", "2 oooooooooBooAAoBoooooooooooooooooooo 14");
    let output = scratch.run(&["test", "r", "--json"]).exits(1);
    let problem = &output.json()["problems"][0];
    assert_eq!(problem["file"], "r, as `puzl import` prints it");
    let text = scratch.run(&["import", "r"]).exits(0).stdout;
    assert!(text.lines().nth(problem["line"].as_u64().unwrap() as usize - 1).unwrap().contains("expect"));
}

#[test]
fn the_expects_of_other_puzzles_hold() {
    for (file, verdict) in [("outsider", "18 passed"), ("decisions", "16 passed")] {
        let path = project(&format!("tests/data/{file}.puz"));
        let output = puzl(&["test", path.to_str().unwrap()]).exits(0);
        assert!(output.stdout.contains(verdict), "{}", output.stdout);
    }
}
