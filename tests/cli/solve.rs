//! `puzl solve`, and the flags that it shares with the other commands.

use crate::common::{Scratch, puzl};
use serde_json::json;

/// Far too large to finish, and with nothing for a bound to work on.
pub const ENDLESS: &str = "var n: 0..4000000000000
move go(k: 1..3) { n = (n * 48271 + k) % 3999999999979 }
goal n == 3999999999999";

#[test]
fn json_has_the_keys_of_the_contract() {
    let lines = puzl(&["solve", "klotski", "--json", "--metric", "steps"]).exits(0).json_lines();
    let brief = |line: &serde_json::Value| {
        json!([line["level"], line["status"], line["metric"], line["cost"], line["optimal"]])
    };
    let wanted = [json!(["Huarong Dao", "solved", "steps", 116, true]), json!(["Easy", "solved", "steps", 27, true])];
    assert_eq!(lines.iter().map(brief).collect::<Vec<_>>(), wanted);
    assert_eq!(lines[0]["moves"].as_array().unwrap().len(), 116);
    assert!(lines[0]["expanded"].is_u64() && lines[0]["seconds"].is_f64());
}

#[test]
fn the_highest_exit_code_wins_and_a_bad_level_stops_no_other() {
    puzl(&["solve", "no-push"]).exits(1).says("unsolvable");
    let file =
        "var on: bool\nmove flip() { on = true }\nlevel \"a\" { goal off }\nlevel \"b\" { goal on }\nlevel \"c\" { }";
    let ran = Scratch::with("x.puz", file).run(&["solve", "x.puz", "--json"]).exits(2).says("`off`");
    let statuses: Vec<_> = ran.json_lines().iter().map(|line| line["status"].clone()).collect();
    assert_eq!(statuses, ["error", "solved", "unsolvable"]);
}

#[test]
fn a_limit_gives_the_bound_proved_so_far() {
    let scratch = Scratch::with("x.puz", ENDLESS);
    let line = scratch.run(&["solve", "x.puz", "--memory", "2M", "--json"]).exits(3).json();
    assert_eq!((&line["status"], &line["limit"]), (&json!("limit"), &json!("memory")));
    assert!(line["lower_bound"].as_u64().unwrap() >= 5, "{line}");
    scratch.run(&["solve", "x.puz", "--memory", "2M"]).exits(3).says("--work-dir");
    assert_eq!(scratch.run(&["solve", "x.puz", "--timeout", "50ms", "--json"]).exits(3).json()["limit"], "time");
    assert_eq!(
        scratch.run(&["explore", "x.puz", "--count", "--timeout", "50ms", "--json"]).exits(3).json()["status"],
        "limit"
    );
    assert_eq!(scratch.run(&["explore", "x.puz", "--timeout", "50ms", "--json"]).exits(3).json()["status"], "limit");
}

#[test]
fn a_limit_names_the_flag_most_likely_to_help() {
    let scratch = Scratch::with("x.puz", ENDLESS);
    for (flags, advice) in [
        ("solve x.puz --memory 2M --algo astar", "--algo ida needs"),
        ("solve x.puz --memory 2M --no-opt ground", "without --no-opt"),
        ("solve x.puz --timeout 50ms --algo bfs", "--algo auto"),
        ("solve x.puz --timeout 50ms", "--any may find"),
        ("solve x.puz --timeout 50ms --any", "a longer --timeout"),
        ("explore x.puz --count --timeout 50ms", "a longer --timeout"),
    ] {
        scratch.run(&flags.split(' ').collect::<Vec<_>>()).exits(3).says(advice);
    }
}

/// Its best solution is out of reach: each lamp takes two moves, and a move that looks like progress may not be.
pub const LAMPS: &str = "var lit: [0..39] bool\nvar at: 0..999999
move walk(k: 1..5) { at = (at * 7 + k) % 1000000 }
move light() { lit[at % 40] = true }
goal all k in 0..39: lit[k]";

#[test]
fn any_solution_is_optimal_only_where_that_is_proved() {
    let scratch = Scratch::with("x.puz", LAMPS);
    let line = scratch.run(&["solve", "x.puz", "--any", "--json"]).exits(0).json();
    let (cost, least) = (line["cost"].as_u64().unwrap(), line["lower_bound"].as_u64().unwrap());
    assert!(line["optimal"] == false && (40..=79).contains(&least) && cost >= 79, "{line}");
    let moves: Vec<_> = line["moves"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    assert_eq!(scratch.run(&["apply", "x.puz", &moves.join(" "), "--json"]).exits(0).json()["solved"], true);

    let small = puzl(&["solve", "jugs", "--any", "--json"]).exits(0).json();
    assert_eq!((&small["cost"], &small["optimal"]), (&json!(7), &json!(true)));
    puzl(&["solve", "no-push", "--any"]).exits(1).says("unsolvable");
    puzl(&["solve", "2048", "--any"]).exits(2).says("not for chance");
    puzl(&["solve", "jugs", "--any", "--weight", "2"]).exits(2).says("--any");
}

#[test]
fn a_hint_falls_back_on_any_solution_and_says_so() {
    let scratch = Scratch::with("x.puz", LAMPS);
    let flags = ["hint", "x.puz", "--memory", "8M", "--timeout", "10m"];
    let line = scratch.run(&[&flags[..], &["--json"]].concat()).exits(0).json();
    assert_eq!((&line["from_any_solution"], &line["exact"]), (&json!(true), &json!(false)), "{line}");
    assert!(line["best"].is_string() && line.get("rests_on_estimate").is_none(), "{line}");
}

#[test]
fn compile_points_at_the_line_that_stopped_a_pass() {
    let text = "var n: [1..3] 0..999\ngoal all k in 1..3: n[k] == 2\nmove add(k: 1..3) {\n  n[k] = (n[k] + 1) % 1000\n}
        move pair(k: 1..2) {\n  n[k + 1] = n[k]\n}";
    let scratch = Scratch::with("x.puz", text);
    scratch.run(&["compile", "x.puz"]).exits(0).says("(in `pair` at x.puz:7)");
    let made = scratch.run(&["compile", "x.puz", "--json"]).exits(0).json();
    let pass = made["passes"].as_array().unwrap().iter().find(|it| it["pass"] == "scalarsets").unwrap();
    assert_eq!(pass["at"], json!({ "routine": "pair", "file": "x.puz", "line": 7 }));
}

#[test]
fn the_timeout_covers_a_long_start() {
    let scratch = Scratch::with(
        "x.puz",
        "var n: 0..4000000000000\nstart { random k in 1..2; repeat { n += k } }\nexpect states = 1",
    );
    for command in ["solve", "explore", "apply", "check", "test", "compile"] {
        scratch.run(&[command, "x.puz", "--timeout", "50ms"]).exits(3).says("out of time");
    }
}

#[test]
fn an_error_in_a_search_shows_the_statement_and_the_moves() {
    let scratch = Scratch::with("x.puz", "var n: 0..2\nmove inc() { n += 1 }\ngoal n < 0\nexpect states = 3");
    for command in [&["solve"][..], &["explore"], &["explore", "--count"], &["test"], &["solve", "--for", "score"]] {
        scratch
            .run(&[command, &["x.puz"]].concat())
            .exits(2)
            .says("3 is outside the type `0..2`")
            .says("n += 1")
            .says("inc() inc() inc()");
    }
}

#[test]
fn chance_and_score_replace_the_cost() {
    let chance = puzl(&["solve", "2048", "--level", "2x2", "--json"]).exits(0).json();
    assert!((chance["chance"].as_f64().unwrap() - 0.082887289).abs() < 1e-9 && chance.get("cost").is_none());
    let score = puzl(&["solve", "samegame", "--for", "score", "--json"]).exits(0).json();
    let applied = Scratch::new()
        .run_with_stdin(&["apply", "samegame", "--from", "-", "--json"], score.to_string())
        .exits(0)
        .json();
    assert_eq!((score["score"].as_f64(), applied["score"].as_f64()), (Some(27.0), Some(27.0)));
}

#[test]
fn sokoban_input_is_answered_in_lurd_which_apply_reads() {
    let scratch = Scratch::with("a.xsb", "######\n#@ $.#\n######\n");
    assert_eq!(scratch.run(&["solve", "a.xsb", "--json"]).exits(0).json()["lurd"], "rR");
    scratch.run(&["solve", "a.xsb"]).exits(0).says("rR");
    assert_eq!(scratch.run(&["apply", "a.xsb", "rR", "--json"]).exits(0).json()["solved"], true);
    scratch.run(&["apply", "a.xsb", "rRr"]).exits(1).says("move 3");
}

#[test]
fn a_pack_gives_one_row_a_level() {
    let good = "#####\n#@$.#\n#####\n\n";
    let scratch = Scratch::with("pack.xsb", format!("{}#####\n# $.#\n#####\n\n{}", good.repeat(3), good.repeat(2)));
    for command in ["solve", "explore"] {
        let ran = scratch.run(&[command, "pack.xsb"]).exits(2);
        assert_eq!(ran.stdout.lines().filter(|line| line.starts_with(char::is_numeric)).count(), 6, "{}", ran.stdout);
    }
}

#[test]
fn wrong_names_get_the_right_ones() {
    puzl(&["solve", "klotsky"]).exits(2).says("did you mean `klotski`?");
    puzl(&["solve", "klotski", "--level", "3"]).exits(2).says("`Huarong Dao`, `Easy`");
    puzl(&["solve", "klotski", "--metric", "step"]).exits(2).says("did you mean `steps`?");
    puzl(&["solve", "klotski", "--no-opt", "everything"]).exits(2).says("symmetry");
    puzl(&["solve", "missing/x.puz"]).exits(2).says("cannot read missing/x.puz");
}

#[test]
fn a_used_file_is_found_beside_its_user() {
    let scratch = Scratch::with("deep/a.puz", "use \"./parts/b.puz\"\ngoal n == 2");
    scratch.write("deep/parts/b.puz", "use \"../c.puz\"\nmove inc() { require n < 3; n += 1 }");
    scratch.write("deep/c.puz", "var n: 0..3");
    assert_eq!(scratch.run(&["solve", "deep/a.puz", "--json"]).exits(0).json()["cost"], 2);
    scratch.write("deep/c.puz", "use \"./a.puz\"");
    scratch.run(&["solve", "./deep/a.puz"]).exits(2);
}

#[test]
fn show_and_animate_draw_the_solution() {
    let scratch = Scratch::new();
    let ran = scratch.run(&["solve", "jugs", "--show", "--animate", "jugs.svg"]).exits(0).says("7. pour(");
    assert_eq!(ran.stdout.matches(" of 8").count(), 8, "{}", ran.stdout);
    assert!(scratch.read("jugs.svg").contains("<svg"));
}

#[test]
fn control_characters_in_a_name_do_not_reach_the_terminal() {
    let scratch = Scratch::with(
        "x.puz",
        "var on: bool\nmove flip() { on = true }\nlevel \"a\u{1b}[31m\" { goal on; expect moves = 2 }",
    );
    for command in ["solve", "explore", "test", "check", "compile", "apply"] {
        let ran = scratch.run(&[command, "x.puz"]);
        assert!(!ran.stdout.contains('\u{1b}') && !ran.stderr.contains('\u{1b}'), "{command}: {ran:?}");
    }
}
