//! `puzl hint`

use crate::common::{Scratch, puzl, snapshot};
use serde_json::{Value, json};

fn values(hint: &Value) -> Vec<(String, Value)> {
    let moves = hint["moves"].as_array().unwrap().iter();
    let mut values: Vec<_> = moves.map(|entry| (entry["move"].to_string(), entry["value"].clone())).collect();
    values.sort_by(|a, b| a.0.cmp(&b.0));
    values
}

#[test]
fn each_move_has_its_value() {
    snapshot("hint", "jugs", &puzl(&["hint", "jugs", "--moves", "pour(0, 1)"]).exits(0).stdout);
}

#[test]
fn following_hints_costs_the_optimum() {
    let mut moves: Vec<String> = Vec::new();
    for _ in 0..30 {
        let made = moves.join(" ");
        let hint = puzl(&["hint", "knights", "--metric", "moves", "--json", "--moves", &made]).exits(0).json();
        let Some(best) = hint["best"].as_str() else { break };
        moves.push(best.to_owned());
    }
    let end = puzl(&["apply", "knights", "--metric", "moves", "--json", &moves.join(" ")]).exits(0).json();
    assert_eq!((&end["solved"], &end["cost"]), (&json!(true), &json!(7)));
}

/// The same puzzle is once looked up and once searched: a costly move hides an error, which ends any exploring.
#[test]
fn searches_give_the_values_that_the_whole_space_does() {
    let rules = "piece P\nlegend { 'a', 'b' = P }\nmap \"\"\"\n a..\n b#.\n ...\n\"\"\"\nvar x: 0..1\n\
        move go(p: P, d: Dir) { step(p, d) }\ngoal P[(2, 2)] != none and P[(2, 0)] != none\n";
    let trap = |step: u8| {
        format!(
            "{rules}move trap() {{ require P[(2, 1)] != none and P[(1, 2)] != none; x += {step} - x * x }}\n\
                 metric runs {{ go: once per p; trap: 100 }}\n"
        )
    };
    let scratch = Scratch::with("small.puz", trap(1));
    scratch.write("large.puz", trap(1).replace("x += 1 - x * x", "x += 1"));
    for moves in ["", "go(a, right)", "go(b, down) go(a, down)"] {
        let [small, large] = ["small.puz", "large.puz"]
            .map(|file| scratch.run(&["hint", file, "--json", "--moves", moves]).exits(0).json());
        assert_eq!(
            (&small["method"], &large["method"]),
            (&json!("the whole space"), &json!("a search after each move"))
        );
        assert_eq!((values(&small), &large["exact"]), (values(&large), &json!(true)), "after {moves}");
    }
}

#[test]
fn a_lost_position_and_an_illegal_move_are_a_plain_no() {
    puzl(&["hint", "sokoban", "--board", "#####/#$ .#/# @ #/#####"]).exits(1).says("unsolvable from here");
    puzl(&["hint", "jugs", "--moves", "pour(1, 1)"]).exits(1).says("require from != to");
}

#[test]
fn values_of_chance_say_whether_they_are_exact() {
    let small =
        puzl(&["hint", "2048", "--level", "2x2", "--board", "16 16/2 4", "--for", "goal", "--json"]).exits(0).json();
    assert_eq!((&small["exact"], &small["moves"][0]["value"]), (&json!(true), &json!(1.0)));
    puzl(&["hint", "2048", "--player", "random", "--board", "2 2 . ./. . . ./. . . ./. . 4 ."])
        .exits(0)
        .says("score to come (estimated");
}
