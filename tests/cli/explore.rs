//! `puzl explore` and `puzl solve --all`.

use crate::common::{Scratch, project, puzl, snapshot};
use serde_json::{Value, json};

/// Two ways to `c`, then one by `d` or a longer one by `e`, and a trap.
const ROADS: &str = "board graph { s -> a, s -> b, a -> c, b -> c, c -> d, c -> e, e -> d, d -> g, s -> trap }
var spot: Cell
move walk(to: Cell) { require to in neighbors(spot); spot = to }
move back() { require spot == b; spot = s }
goal spot == g";

fn without_times(text: &str) -> String {
    text.lines()
        .filter(|line| !line.ends_with(" ms") && !line.ends_with(" s"))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn a_small_graph_has_the_figures_worked_out_by_hand() {
    let line = Scratch::with("x.puz", ROADS).run(&["explore", "x.puz", "--json"]).exits(0).json();
    let depths: Vec<&Value> = line["bottlenecks"].as_array().unwrap().iter().map(|state| &state["depth"]).collect();
    let found = json!([
        line["states"],
        line["depths"],
        line["goal_states"],
        line["dead_ends"],
        line["optimal_solutions"],
        depths,
        line["unused_moves"]
    ]);
    assert_eq!(found, json!([8, [1, 3, 1, 2, 1], 1, 1, "2", [2, 3, 4], ["back"]]));
}

#[test]
fn the_report_reads_well() {
    snapshot("explore", "rush-hour", &puzl(&["explore", "rush-hour"]).exits(0).stdout);
    snapshot("explore", "no-push", &puzl(&["explore", "no-push"]).exits(0).stdout);
}

#[test]
fn counting_agrees_with_exploring_in_every_kind_of_metric() {
    for (name, metric) in [("knights", "moves"), ("bridge", "minutes"), ("pukoban", "pushes"), ("pegs", "jumps")] {
        let run =
            |more: &[&str]| puzl(&[&["explore", name, "--metric", metric, "--json"], more].concat()).exits(0).json();
        let (full, count) = (run(&[]), run(&["--count"]));
        assert_eq!((&full["states"], &full["depths"]), (&count["states"], &count["depths"]), "{name}");
    }
}

#[test]
fn a_solution_is_its_states_after_paid_moves() {
    let cases = [
        // The presses commute, and there is one set of five: 5!.
        (vec!["lights-out", "--level", "1"], 120),
        // The two fast walkers cross first, and either may bring the torch back first.
        (vec!["bridge"], 2),
        // A block that goes round a corner either way makes one move.
        (vec!["klotski", "--level", "1", "--board", "B./..", "--goal", "'B'.cell == (1, 1)"], 1),
        (vec!["klotski", "--level", "1", "--board", "B./..", "--goal", "'B'.cell == (1, 1)", "--metric", "steps"], 2),
        // The walks before a push are not told apart.
        (vec!["sokoban", "--board", "#######/#@    #/#   $.#/#######", "--metric", "pushes"], 1),
        (vec!["sokoban", "--board", "#######/#@    #/#   $.#/#######"], 3),
    ];
    for (args, count) in cases {
        let explored = puzl(&[&["explore", "--json"], &args[..]].concat()).exits(0).json();
        assert_eq!(explored["optimal_solutions"], count.to_string(), "{args:?}");
        let listed = puzl(&[&["solve", "--all", "--limit", "1000", "--json"], &args[..]].concat()).exits(0).json();
        let solutions = listed["solutions"].as_array().unwrap();
        assert_eq!(
            solutions.iter().map(Value::to_string).collect::<std::collections::HashSet<_>>().len(),
            count,
            "{args:?}"
        );
        let last = json!({ "moves": solutions[count - 1] }).to_string();
        let applied = Scratch::new()
            .run_with_stdin(&[&["apply", "--from", "-", "--json"], &args[..]].concat(), last)
            .exits(0)
            .json();
        assert_eq!((&applied["solved"], &applied["cost"]), (&json!(true), &explored["cost"]), "{args:?}");
    }
}

#[test]
fn a_count_of_solutions_may_pass_64_bits() {
    let file = "var n: 0..70\nvar side: bool\nmove go(s: bool) { require n < 70; n += 1; side = s }\ngoal n == 70";
    let scratch = Scratch::with("x.puz", file);
    assert_eq!(
        scratch.run(&["explore", "x.puz", "--json"]).exits(0).json()["optimal_solutions"],
        (1u128 << 70).to_string()
    );
    scratch.run(&["solve", "x.puz", "--all", "--limit", "2"]).exits(0).says("--limit");
}

#[test]
fn a_piece_that_no_optimal_solution_moves_is_named() {
    let line = puzl(&[
        "explore",
        "klotski",
        "--level",
        "1",
        "--board",
        "BA./..C/D..",
        "--goal",
        "'B'.cell == (0, 2)",
        "--json",
    ])
    .exits(0)
    .json();
    assert_eq!(line["unused_pieces"], json!(["Block A", "Block C"]));
}

#[test]
fn an_unsolvable_level_shows_where_each_physical_piece_can_go() {
    let args = ["sokoban", "--board", "######/#$  .#/# $@.#/######"];
    snapshot("explore", "unsolvable", &without_times(&puzl(&[&["solve"], &args[..]].concat()).exits(1).stdout));
    let line = puzl(&[&["explore", "--json"], &args[..]].concat()).exits(0).json();
    assert_eq!(line["reach"][0], json!({ "piece": "Box (1, 1)", "cells": ["(1, 1)"] }));
}

#[test]
fn what_if_flags_change_the_answer() {
    let scratch = Scratch::with("x.puz", ROADS);
    let cost = |flags: &[&str]| scratch.run(&[&["solve", "x.puz", "--json"], flags].concat()).json()["cost"].as_u64();
    assert_eq!(
        [cost(&[]), cost(&["--goal", "spot == e"]), cost(&["--avoid", "spot == c"]), cost(&["--without", "walk"])],
        [Some(4), Some(3), None, None]
    );
}

/// Each way of holding a position is here: symbols, fields, vars, a graph, thin walls, hexes and a `start`.
#[test]
fn the_hardest_position_pastes_back_into_its_file() {
    let names = [
        "abbott",
        "ball-sort",
        "bloxorz",
        "bridge",
        "graph-shunting",
        "jugs",
        "knights",
        "laser",
        "lights-out",
        "pegs",
        "pukoban",
        "ricochet",
        "rush-hour",
        "samegame",
        "theseus",
    ];
    for name in names {
        let level = puzl(&["explore", name, "--level", "1", "--hardest"]).exits(0).stdout;
        let title = level.split('"').nth(1).unwrap();
        let file = std::fs::read_to_string(project(&format!("examples/{name}.puz"))).unwrap();
        let file: Vec<&str> = file.lines().filter(|line| !line.starts_with("expect")).collect();
        Scratch::with("x.puz", format!("{}\n{level}", file.join("\n")))
            .run(&["test", "x.puz", "--level", title])
            .exits(0)
            .says("1 passed");
    }
}
