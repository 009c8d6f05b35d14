//! Other formats through `judge`, `import`, `solve` and `apply`.

use crate::common::{Output, Scratch};
use serde_json::json;

const CORRIDOR: &str = "######\n#@ $.#\n######\n";

fn run(args: &[&str], input: &str) -> Output {
    Scratch::new().run_with_stdin(args, input)
}

#[test]
fn judge_prints_klotski_optima_on_one_line() {
    // Round a corner in one move; after another piece makes way; too wide for the gap; on a wall; there already.
    let input = "5\nfield 2 by 2 ; move A to 1 : 1\nA#\n..\nfield 2 by 2 ; move A to 0 : 1\nAB\nC.\n\
        field 2 by 2 ; move A to 0 : 1\nAA\n.#\nfield 2 by 1 ; move A to 1 : 0\nA#\nfield 1 by 1 ; move 1 to 0 : 0\n1\n";
    let output = run(&["judge"], input).exits(0);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("1 2 -1 -1 0\n", ""));
    assert_eq!(run(&["judge"], &input.replace("AB", "A?")).exits(2).says("stdin:6:2").stdout, "");
}

#[test]
fn judge_prints_abbott_routes_and_goes_on_past_a_bad_maze() {
    let input = "A loop\n1 1 E 1 1\n1 2 ER *\n2 2 SR *\n2 1 WR *\n0\nNo loop\n4 4 S 4 4\n0\n\
        Off the top\n1 2 N 1 3\n1 2 NR *\n0\nWide\n1 11 E 1 12\n0\nEND\n";
    let expected = "A loop\n  (1,1) (1,2) (2,2) (2,1) (1,1)\nNo loop\n  No Solution Possible\n\
        Off the top\n  No Solution Possible\nWide\n  (1,11) (1,12)\n";
    assert_eq!(run(&["judge"], input).exits(0).stdout, expected);
    let with_a_bad_maze = input.replace("Wide", "Bad\n1 1 X 1 1\n0\nWide");
    assert_eq!(run(&["judge"], &with_a_bad_maze).exits(2).says("level `Bad`").stdout, expected);
}

#[test]
fn judge_refuses_other_formats() {
    run(&["judge"], CORRIDOR).exits(2).says("neither a Klotski nor");
    run(&["judge"], "").exits(2).says("is empty");
}

#[test]
fn an_imported_file_is_formatted_and_has_the_same_answer() {
    let inputs = [
        (CORRIDOR, 2),
        ("field 2 by 2 ; move 曹 to 0 : 1\n曹B\nC.", 2),
        ("\"M\"\n1 1 E 2 2\n1 2 ER *\n0", 1),
        ("oooooooooBooAAoBoooooooooooooooooxoo", 2),
        ("1 2 3\n0 4 5", 2),
    ];
    for (input, cost) in inputs {
        let scratch = Scratch::with("in.txt", input);
        scratch.run(&["import", "in.txt", "-o", "out.puz"]).exits(0);
        scratch.run(&["fmt", "--check", "out.puz"]).exits(0);
        for file in ["in.txt", "out.puz"] {
            assert_eq!(scratch.run(&["solve", file, "--json"]).exits(0).json()["cost"], cost, "{input}");
        }
    }
}

#[test]
fn import_never_replaces_its_input() {
    let scratch = Scratch::with("in.txt", CORRIDOR);
    scratch.run(&["import", "in.txt", "-o", "./in.txt"]).exits(2);
    assert_eq!(scratch.read("in.txt"), CORRIDOR);
}

#[test]
fn a_bad_level_is_named_and_the_others_are_solved() {
    let input = format!("; Leaky\n####\n#@$.\n####\n\n; Good\n{CORRIDOR}");
    let lines = run(&["solve", "-", "--json"], &input).exits(2).says("level `Leaky`").says("stdin:3:4").json_lines();
    let good = lines.last().unwrap();
    assert_eq!([&good["level"], &good["cost"], &good["lurd"]], [&json!("Good"), &json!(2), &json!("rR")]);
    assert!(run(&["import", "-"], &input).exits(2).stdout.contains("level \"Good\""));
}

#[test]
fn apply_reads_lurd() {
    assert_eq!(run(&["apply", "-", "rR", "--json"], CORRIDOR).exits(0).json()["solved"], true);
    run(&["apply", "-", "Rr"], CORRIDOR).exits(1);
}

#[test]
fn tiles_say_which_goal_was_taken() {
    assert_eq!(run(&["solve", "-", "--json"], "1 2 3\n4 0 5").exits(0).says("blank last").json()["cost"], 1);
    let first = run(&["solve", "-", "--json", "--set", "blank_first=true"], "1 2 0\n3 4 5");
    assert_eq!(first.exits(0).says("has the blank first").json()["cost"], 2);
}
