//! Results mean what they say.

use crate::common::{Scratch, puzl};
use serde_json::json;
use std::collections::HashSet;

#[test]
fn the_search_that_gave_the_answer_is_reported_alone() {
    let line = puzl(&["solve", "tiles", "--level", "1", "--algo", "bfs", "--json"]).exits(0).json();
    assert!((150_000..=181_440).contains(&line["expanded"].as_u64().unwrap()), "{line}");
    for (flags, method) in
        [("rank", "breadth-first search, with mirror images merged"), ("symmetry", "breadth-first search")]
    {
        assert_eq!(
            puzl(&["solve", "klotski", "--level", "1", "--no-opt", flags, "--json"]).exits(0).json()["method"],
            method
        );
    }
}

#[test]
fn different_states_have_different_boards() {
    let line = puzl(&["solve", "abbott", "--level", "1", "--show", "--json"]).exits(0).json();
    assert_eq!(line["boards"].as_array().unwrap().iter().collect::<HashSet<_>>().len(), 14);

    let text =
        "piece Cat { awake: bool }\nlayer mat: bool\nvar lives: 0..9 = 9\nlegend { 'm' = mat }\nmap \"\"\".m\"\"\"
        start { add(Cat, (0, 0)) }\nmove jump() { step(Cat, right); Cat.awake = true; lives -= 1 }\ngoal lives == 8";
    let (scratch, last) = (Scratch::with("a.puz", text), [".m", "lives = 8", "(1, 0): Cat { awake: true }"]);
    assert_eq!(scratch.run(&["solve", "a.puz", "--show", "--json"]).exits(0).json()["boards"][1], json!(last));
    assert_eq!(scratch.run(&["apply", "a.puz", "jump", "--json"]).exits(0).json()["board"], json!(last));
    let start = puzl::Puzzle::parse(text).unwrap().level(0).unwrap().start().unwrap();
    assert_eq!(start.apply("jump").unwrap().board(), last);
}

const SIXES: &str = "const wanted = 500\nvar sixes: 0..wanted
move roll() { require sixes < wanted; random pips in 1..6; sixes = if pips == 6 then sixes + 1 else 0 }
lose sixes == 0\nstart { sixes = 1 }\ngoal sixes == wanted\n";

#[test]
fn a_small_chance_is_never_zero() {
    let scratch = Scratch::with("a.puz", SIXES);
    for passes in ["rank", "all"] {
        let line = scratch.run(&["solve", "a.puz", "--no-opt", passes, "--json"]).exits(0).json();
        assert!(
            line["status"] == "solved" && line["underflow"] == true && line["chance"].as_f64() > Some(0.0),
            "{line}"
        );
    }
    scratch.run(&["solve", "a.puz"]).exits(0).says("less than 1e-300");
    for command in ["solve", "hint"] {
        scratch.run(&[command, "a.puz", "--set", "wanted=21"]).exits(0).says("2.74e-16");
    }
    scratch.write("a.puz", format!("{SIXES}expect unsolvable"));
    scratch.run(&["test", "a.puz"]).exits(1);
    scratch.write("a.puz", SIXES.replace("500", "21"));
    scratch.run(&["test", "a.puz", "--update"]).exits(0).says("chance = 0.000000000000000274");
    scratch.run(&["test", "a.puz"]).exits(0);
}

#[test]
fn a_score_with_no_chance_is_exact() {
    let text = "var done: bool\nmove less() { require not done; done = true; score 9007199254740992 }
        move more() { require not done; done = true; score 9007199254740993 }\n";
    let scratch = Scratch::with("a.puz", format!("{text}expect score = 9007199254740992"));
    let line = scratch.run(&["solve", "a.puz", "--for", "score", "--json"]).exits(0).json();
    assert_eq!(json!([line["score"], line["moves"]]), json!([9007199254740993u64, ["more()"]]));
    let hint = scratch.run(&["hint", "a.puz", "--json"]).exits(0).json();
    assert_eq!(hint["moves"][0], json!({"move": "more()", "value": 9007199254740993u64}));
    scratch.run(&["test", "a.puz"]).exits(1).says("found score = 9007199254740993");
    assert_eq!(puzl::Puzzle::parse(text).unwrap().level(0).unwrap().best_whole_score().unwrap(), 9007199254740993);

    scratch.write("a.puz", "var n: 0..3\nmove up() { require n < 3; n += 1; score 9223372036854775807 }");
    scratch.run(&["solve", "a.puz", "--for", "score"]).exits(2).says("does not fit in 64 bits");
}

#[test]
fn the_best_score_comes_by_the_fewest_moves() {
    let text = "var at: 0..20\nvar paid: bool\nmove amble() { require at < 20; at += 1 }
        move ride() { require at == 0; at = 9 }\nmove cash() { require at == 10 and not paid; paid = true; score 7 }";
    let line = Scratch::with("a.puz", text).run(&["solve", "a.puz", "--for", "score", "--json"]).exits(0).json();
    assert_eq!(json!([line["score"], line["moves"]]), json!([7, ["ride()", "amble()", "cash()"]]));
}

const COUNTER: &str = "var n: 0..3\nmove inc() { require n < 3; n += 1 }\n";

#[test]
fn updated_means_written() {
    let scratch = Scratch::new();
    // The second is Shift-JIS.
    for comment in [&b"// caf\xe9\r\n"[..], b"// \x82\xa9\x82\xbc\x82\xa6\x82\xe9\x82\xbe\x82\xaf\r\n"] {
        let file = |expect: &str| {
            [comment, format!("{COUNTER}goal n == 2\n{expect}").replace('\n', "\r\n").as_bytes()].concat()
        };
        scratch.write("a.puz", file("expect moves = 1\n"));
        scratch.run(&["test", "a.puz", "--update"]).exits(0).says("1 updated");
        assert_eq!(std::fs::read(scratch.path("a.puz")).unwrap(), file("expect moves = 2\n"));
    }

    let mixed = format!("{COUNTER}goal n == 2\r\n");
    scratch.write("a.puz", &mixed);
    let ran = scratch.run(&["test", "a.puz", "--update"]).exits(2).says("one kind of line end").says("1 failed");
    assert!(!ran.stdout.contains("updated") && scratch.read("a.puz") == mixed, "{ran:?}");
}

#[test]
fn an_update_is_finished_when_nobody_reads_of_it() {
    let scratch =
        Scratch::with("a.puz", format!("{COUNTER}level \"a\" {{ goal n == 1 }}\nlevel \"b\" {{ goal n == 3 }}"));
    scratch.write("b.puz", format!("{COUNTER}goal n == 2"));
    scratch.run_unread(&["test", "a.puz", "b.puz", "--update"]).exits(0);
    scratch.run(&["test", "a.puz", "b.puz"]).exits(0).says("3 passed");
}
