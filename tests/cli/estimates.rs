//! An `estimate` may find a solution, and proves nothing.

use crate::common::Scratch;
use puzl::search::Settings;
use puzl::{Answer, Puzzle};
use serde_json::json;

/// The long way round takes 5 moves. The short cut takes 2, and the estimate is too high half way along it.
const SHORT_CUT: &str = "var at: 0..9
move plod() { require at < 5; at += 1 }
move leap() { require at == 0; at = 9 }
move land() { require at == 9; at = 5 }
goal at == 5
estimate if at == 9 then 40 else 0
";

/// Four steps lead straight to the goal, and the estimate is true. To confirm that takes far too many states.
const HAYSTACK: &str = "var done: 0..4
var hay: 0..4000000000000
move advance() { require done < 4; done += 1 }
move rummage(k: 1..1500) { hay = (hay * 48271 + k) % 3999999999979 }
goal done == 4
estimate 4 - done
";

#[test]
fn a_cheaper_solution_wins_and_the_overestimated_state_is_shown() {
    let scratch = Scratch::with("a.puz", SHORT_CUT);
    for flags in [&[][..], &["--algo", "astar"], &["--algo", "ida"], &["--weight", "2"]] {
        let ran = scratch.run(&[&["solve", "a.puz", "--json"], flags].concat()).exits(0);
        let line = ran.says("gives 40 where a goal can be reached for 1").says("leap()").says("at = 9").json();
        assert_eq!(json!([line["cost"], line["optimal"], line.get("rests_on_estimate")]), json!([2, true, null]));
    }
    scratch.run(&["test", "a.puz", "--update"]).exits(0);
    assert!(scratch.read("a.puz").contains("expect moves = 2"));
    let answer = Puzzle::parse(SHORT_CUT).unwrap().level(0).unwrap().solve().unwrap();
    assert!(matches!(answer, Answer::Solved(solution) if solution.cost() == 2));
}

#[test]
fn an_estimate_that_is_too_high_on_the_only_way_is_a_warning() {
    let scratch = Scratch::with("a.puz", SHORT_CUT.replace("at == 9 then", "at > 0 and at != 5 then"));
    let ran = scratch.run(&["solve", "a.puz", "--without", "leap", "--json"]).exits(0).says("not a lower bound");
    assert_eq!((&ran.json()["cost"], &ran.json()["optimal"]), (&json!(5), &json!(true)));
}

#[test]
fn a_hint_in_a_large_space_has_the_true_value() {
    let wide = "var junk: 0..300000\nmove idle() { require at == 5 and junk < 300000; junk += 1 }";
    let line = Scratch::with("a.puz", format!("{SHORT_CUT}{wide}")).run(&["hint", "a.puz", "--json"]).exits(0).json();
    assert_eq!(json!([line["best"], line["moves"][0]["value"], line["exact"]]), json!(["leap()", 2, true]));
    assert_eq!(line["method"], "a search after each move");
}

#[test]
fn a_search_that_the_estimate_leads_astray_claims_no_bound_from_it() {
    let text = SHORT_CUT.replace("0..9\n", "0..2000000000\n").replace("at < 5", "at != 9 and at < 1000000000");
    let text = text.replace("at += 1", "at += 10").replace("40", "2000000000");
    let scratch = Scratch::with("a.puz", &text);
    let line = scratch.run(&["solve", "a.puz", "--algo", "astar", "--memory", "1M", "--json"]).json();
    assert!(line["cost"] == 2 && line["optimal"] == true, "{line}");
    let line = scratch.run(&["solve", "a.puz", "--algo", "astar", "--timeout", "200ms", "--json"]).exits(3).json();
    assert!(line["lower_bound"].as_u64().unwrap() <= 2, "{line}");
    assert_eq!(scratch.run(&["solve", "a.puz", "--json"]).exits(0).json()["cost"], 2);
}

#[test]
fn every_front_end_says_that_a_solution_is_not_proved() {
    let scratch = Scratch::with("a.puz", HAYSTACK);
    let run =
        |line: &str| scratch.run(&format!("{line} a.puz --memory 3M --no-opt ground").split(' ').collect::<Vec<_>>());
    let line = run("solve --json").exits(0).json();
    assert_eq!(json!([line["cost"], line["optimal"], line["rests_on_estimate"]]), json!([4, false, true]));
    assert!((1..4).contains(&line["lower_bound"].as_u64().unwrap()), "{line}");
    run("solve").exits(0).says("not proved optimal");

    run("test --update").exits(3).says("not proved");
    assert_eq!(scratch.read("a.puz"), HAYSTACK);
    for (claim, code) in [("moves = 4", 3), ("moves = 5", 1), ("moves = 0", 1), ("unsolvable", 1)] {
        scratch.write("a.puz", format!("{HAYSTACK}expect {claim}"));
        run("test").exits(code);
    }

    let mut settings = Settings::default();
    settings.budget.memory = Some(3 << 20);
    let answer = Puzzle::parse(HAYSTACK).unwrap().level(0).unwrap().with_settings(settings).solve().unwrap();
    assert!(matches!(answer, Answer::Unproved { solution, lower_bound: 1..4, .. } if solution.cost() == 4));
}

#[test]
fn a_hint_that_rests_on_the_estimate_is_not_exact() {
    let text = HAYSTACK.replace("0..4\n", "0..30\n").replace("1..1500", "1..2").replace("< 4", "< 30");
    let scratch = Scratch::with("a.puz", text.replace("== 4", "== 30").replace("4 - done", "30 - done"));
    let line = scratch.run(&["hint", "a.puz", "--memory", "1M", "--no-opt", "ground", "--json"]).exits(0).json();
    assert_eq!(json!([line["best"], line["exact"], line["rests_on_estimate"]]), json!(["advance()", false, true]));
    assert!(line["moves"][0]["value"] == 30 && line["moves"][0]["lower_bound"].as_u64().unwrap() < 30, "{line}");
}

#[test]
fn the_confirmation_outlasts_a_million_states() {
    // The estimate prefers the way that costs 1 more.
    let text = "var x: 0..1049\nvar y: 0..1049\nvar flown: bool
        move east() { require x < 1049; x += 1 }\nmove south() { require y < 1049; y += 1 }
        move fly() { require x + y == 0; flown = true; x = 1049; y = 1049 }
        metric moves { fly: 2099 }\ngoal x + y == 2098\nestimate if x + y in 1..2097 then 9999 else 0";
    let line = Scratch::with("a.puz", text).run(&["solve", "a.puz", "--json"]).exits(0).json();
    assert!(line["cost"] == 2098 && line["expanded"].as_u64() > Some(1_000_000), "{}", line["expanded"]);
}
