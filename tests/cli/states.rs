//! Positions as data: `state`, `--state`, `--states`, and failures as JSON.

use crate::common::{Scratch, puzl};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};

const WORLD: &str = "enum Mood { calm, cross }\npiece Cat { mood: Mood }\npiece Crate\nlayer wet: bool\nlayer home: bool\n\
    var fuel: 0..3 = 3\nlegend { 'c' = Cat; 'x' = Crate; 'h' = home }\nmap \"\"\"\n c.h\n x..\n\"\"\"\n\
    move go(d: Dir) { require fuel > 0; wet[Cat.cell] = true; step(Cat, d); fuel -= 1; Cat.mood = cross }\ngoal home[Cat.cell]\n";

#[test]
fn a_state_has_each_var_changing_layer_and_piece_by_name() {
    let scratch = Scratch::with("p.puz", WORLD);
    let moved = scratch.run(&["apply", "p.puz", "go(right)", "--json"]).exits(0).json();
    let state = json!({
        "fuel": 2, "wet": [[true, false, false], [false, false, false]],
        "Cat": [{"symbol": "c", "cell": [1, 0], "mood": "cross"}], "Crate": [{"symbol": "x", "cell": [0, 1]}],
    });
    assert_eq!(moved["state"], state);
    for given in [&state, &moved] {
        let again = scratch.run(&["apply", "p.puz", "--state", &given.to_string(), "--json"]).exits(0).json();
        assert_eq!([&again["state"], &again["board"], &again["legal"]], [&state, &moved["board"], &moved["legal"]]);
    }
    scratch.run(&["solve", "p.puz", "--state", &state.to_string()]).exits(0).says("moves = 1 (optimal)");
    scratch.run(&["solve", "p.puz", "--state", r#"{"fuel": 1}"#]).exits(1).says("unsolvable");
}

#[test]
fn each_board_in_a_result_has_its_state() {
    let row = |args: &[&str]| puzl(&[args, &["--json"]].concat()).exits(0).json();
    assert_eq!(row(&["hint", "jugs"])["state"], json!({"water": [8, 0, 0]}));
    assert_eq!(row(&["solve", "jugs", "--show"])["states"][7], json!({"water": [4, 4, 0]}));
    assert_eq!(
        row(&["explore", "jugs"])["bottlenecks"].as_array().map(|all| all.iter().all(|it| it["state"].is_object())),
        Some(true)
    );
    assert!(row(&["explore", "jugs"])["hardest"]["state"]["water"].is_array());
    let swiped = row(&["apply", "2048", "--board", "2 2/. 4", "swipe(left)"]);
    assert_eq!(swiped["afterstate"]["state"], json!({"tile": [[4, 0], [4, 0]]}));
    assert_eq!(swiped["outcomes"][0]["state"], json!({"tile": [[4, 2], [4, 0]]}));
}

#[test]
fn a_state_that_cannot_be_names_the_cause() {
    let scratch = Scratch::with("p.puz", WORLD);
    let cases = [
        ("{fuel: 1}", "not JSON"),
        ("[1]", "one JSON object"),
        (r#"{"petrol": 1}"#, "no part `petrol` that can change; it has"),
        (r#"{"fuel": 4}"#, "`fuel` is 4, which is not a value of `0..3`"),
        (r#"{"fuel": 1e300}"#, "not a value of `0..3`"),
        (r#"{"fuel": null}"#, "not a value of `0..3`"),
        (r#"{"wet": [true]}"#, "`wet` must be 2 rows of 3 entries"),
        (r#"{"Cat": [{"cell": [9, 9]}]}"#, "`Cat[0].cell` is [9,9]"),
        (r#"{"Cat": [{"cell": [1, 0], "mood": "sly"}]}"#, "not a value of `Mood`"),
        (r#"{"Cat": [{"cell": [0, 1]}]}"#, "two solid pieces are on (0, 1)"),
    ];
    for (state, cause) in cases {
        scratch.run(&["solve", "p.puz", "--state", state]).exits(2).says(cause);
    }
}

#[test]
fn a_stream_gets_a_line_for_each_state_or_board() {
    let lines = "1 2 3/4 5 6/7 . 8\r\n\r\n[\"1 2 3\", \"4 5 6\", \". 7 8\"]\r\n{\"nothing\": 1}\r\n[1, 2, 3, 4, 5, 6, 8, 7, 0]\r\n";
    let state =
        puzl(&["apply", "tiles", "--board", "1 2 3/4 . 6/7 5 8", "--json"]).exits(0).json()["state"].to_string();
    let scratch = Scratch::with("s.txt", format!("\u{feff}{lines}{state}"));
    for source in ["s.txt", "-"] {
        let rows = scratch
            .run_with_stdin(&["solve", "tiles", "--states", source], scratch.read("s.txt"))
            .exits(2)
            .json_lines();
        let facts: Vec<Value> = rows.iter().map(|row| json!([row["line"], row["status"], row["cost"]])).collect();
        let wanted =
            json!([[1, "solved", 1], [3, "solved", 2], [4, "error", null], [5, "unsolvable", null], [6, "solved", 2]]);
        assert_eq!(json!(facts), wanted);
    }
}

#[test]
fn states_that_are_not_one_to_a_line_are_not_taken_for_boards() {
    for (text, cause) in [(r#"[{"water": [1, 4, 3]}]"#, "a line to itself"), (r#"  "water": ["#, "not JSON")] {
        Scratch::with("s.txt", text).run(&["solve", "jugs", "--states", "s.txt"]).exits(2).says(cause);
    }
}

#[test]
fn a_stream_is_answered_line_by_line() {
    for (command, key, wanted) in
        [("hint", "best", json!("pour(2, 0)")), ("apply", "solved", json!(false)), ("explore", "cost", json!(1))]
    {
        let scratch = Scratch::new();
        let mut child = scratch.command(&[command, "jugs", "--states", "-"]).spawn().unwrap();
        let (mut input, mut rows) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for line in 1..3 {
            writeln!(input, r#"{{"water": [1, 4, 3]}}"#).unwrap();
            let row: Value = serde_json::from_str(&rows.next().unwrap().unwrap()).unwrap();
            assert_eq!([&row[key], &row["line"]], [&wanted, &json!(line)], "{command}");
        }
        drop(input);
        assert!(child.wait().unwrap().success() && rows.next().is_none());
    }
}

#[test]
fn with_json_every_failure_is_a_row() {
    let scratch = Scratch::with("bad.puz", "goal (");
    for command in ["solve", "explore", "apply", "check", "test", "compile", "hint", "generate", "autoplay"] {
        for file in ["missing.puz", "bad.puz"] {
            let row = scratch.run(&[command, file, "--json"]).exits(2).json();
            assert!(row["problems"][0]["message"].is_string(), "{command} {file}: {row}");
        }
    }
    let cases: [&[&str]; 6] = [
        &["solve", "jugs", "--level", "9"],
        &["solve", "jugs", "--metric", "litres"],
        &["solve", "jugs", "--frobnicate"],
        &["solve", "jugs", "--states", "missing.txt"],
        &["apply", "jugs", "spill()"],
        &["graph", "jugs", "-o", "no/such/g.dot"],
    ];
    for args in cases {
        let row = scratch.run(&[args, &["--json"]].concat()).exits(2).json();
        assert!(row["status"] == "error" && row["error"].is_string(), "{args:?}: {row}");
    }
}

#[test]
fn every_row_has_its_levels_number() {
    let scratch = Scratch::with(
        "p.puz",
        "const n = 1\nvar x: 0..n\nmove up() { x = n }\ngoal x > 0\nlevel \"a\" {}\nlevel \"a too\" { n = -1 }\nlevel \"b\" { n = 2 }\n",
    );
    for command in ["solve", "explore", "check", "test"] {
        let rows = scratch.run(&[command, "p.puz", "--json"]).exits(2).json_lines();
        assert_eq!(rows.iter().map(|row| &row["level_number"]).collect::<Vec<_>>(), [1, 2, 3], "{command}");
    }
    for args in [&["apply"][..], &["hint"], &["compile"], &["graph", "-o", "g.dot"]] {
        assert_eq!(
            scratch.run(&[args, &["p.puz", "--level", "b", "--json"]].concat()).exits(0).json()["level_number"],
            3
        );
    }
}
