//! `puzl apply`

use crate::common::{Scratch, puzl, snapshot};
use serde_json::json;

#[test]
fn it_gives_the_board_the_cost_of_a_run_and_the_legal_moves() {
    let line =
        puzl(&["apply", "klotski", "slide(I, right) slide(I,right)", "slide(G, down)", "--json"]).exits(0).json();
    assert_eq!(line["board"], json!(["ABBC", "ABBC", "DEEF", "D.HF", ".GIJ"]));
    assert_eq!((&line["solved"], &line["cost"], &line["score"]), (&json!(false), &json!(2), &json!(0)));
    assert_eq!(line["legal"], json!(["slide(D, down)", "slide(H, left)", "slide(G, up)", "slide(G, left)"]));
}

#[test]
fn an_illegal_move_shows_the_statement_and_its_values() {
    let cases: [(&str, &[&str]); 8] = [
        ("blocked", &["klotski", "slide(B, down)"]),
        ("require", &["hanoi", "put(1, 2)", "put(2, 2)"]),
        ("none", &["sokoban", "push(left)"]),
        ("lose", &["bloxorz", "roll(right)", "roll(right)"]),
        ("unchanged", &["jugs", "pour(1, 2)"]),
        ("choice", &["tiles", "slide(left; (1, 0))"]),
        ("no-choice", &["tiles", "slide(up)"]),
        ("no-piece", &["pegs", "jump((4, 0), down_left)"]),
    ];
    for (name, args) in cases {
        snapshot("illegal", name, &format!("{args:?}\n{}", puzl(&[&["apply"], args].concat()).exits(1).stderr));
    }
    let line = puzl(&["apply", "klotski", "slide(B, down)", "--json"]).exits(1).json();
    assert_eq!(
        line["illegal"],
        json!({ "move": "slide(B, down)", "statement": "step(b, d)", "reason": "(1, 2) is taken by Block E" })
    );
}

#[test]
fn a_move_that_cannot_be_read_is_bad_input() {
    puzl(&["apply", "klotski", "slyde(I, right)"]).exits(2).says("did you mean `slide`?");
    puzl(&["apply", "klotski", "slide(I, right, 7)"]).exits(2).says("slide(b: Block, d: Dir)");
    puzl(&["apply", "hanoi", "put(9, 1)"]).exits(2).says("`k: 1..8`");
    puzl(&["apply", "klotski", "slide(I, right"]).exits(2);
    Scratch::with("moves", format!("slide({}", "(".repeat(100_000)))
        .run(&["apply", "klotski", "--from", "moves"])
        .exits(2);
}

#[test]
fn the_only_choice_may_be_left_out() {
    assert_eq!(
        puzl(&["apply", "tiles", "slide(left)", "--json"]).exits(0).json()["moves"],
        json!(["slide(left; (2, 2))"])
    );
}

#[test]
fn with_chance_it_lists_each_outcome_or_takes_a_seeded_step() {
    let args = ["apply", "2048", "--level", "2x2", "--board", "2 2/. 4", "swipe(left)"];
    snapshot("apply", "outcomes", &puzl(&args).exits(0).stdout);
    let step = |seed: u32| puzl(&[&args[..], &["--json", "--seed", &seed.to_string()]].concat()).exits(0).json();
    let line = step(1);
    let outcomes = line["outcomes"].as_array().unwrap();
    let odds: Vec<f64> = outcomes.iter().map(|outcome| outcome["probability"].as_f64().unwrap()).collect();
    assert_eq!((odds, &line["afterstate"]["score"]), (vec![0.45, 0.05, 0.45, 0.05], &json!(4)));
    assert!(outcomes.iter().any(|outcome| outcome["board"] == line["board"]));
    assert_eq!(step(1), line);
    assert!((2..12).any(|seed| step(seed)["board"] != line["board"]));
}

#[test]
fn the_trace_shows_each_statement_and_what_it_did() {
    snapshot("apply", "trace", &puzl(&["apply", "theseus", "walk(up)", "--trace"]).exits(0).stdout);
    let line = puzl(&["apply", "ricochet", "slide(R, right)", "--trace", "--json"]).exits(0).json();
    let events: Vec<_> = line["trace"].as_array().unwrap().iter().map(|step| step["event"].clone()).collect();
    assert_eq!(events, ["ran", "ran", "failed", "undone"]);
}

#[test]
fn a_trace_shows_what_chance_drew() {
    let scratch =
        Scratch::with("x.puz", "var n: 0..9\nvar at: 0..99\nmove roll() { n += 1; random k in 3..4; at += k }");
    let trace = scratch.run(&["apply", "x.puz", "roll", "roll", "--trace", "--json"]).exits(0).json()["trace"].clone();
    let events: Vec<_> = trace.as_array().unwrap().iter().map(|step| step["event"].as_str().unwrap()).collect();
    assert_eq!(events, ["ran", "drew", "ran"]);
    scratch.run(&["apply", "x.puz", "roll", "--trace", "--seed", "1"]).exits(0).says("drew    at = ");
}
