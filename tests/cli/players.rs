//! `puzl autoplay` and `puzl train`.

use crate::common::{Scratch, project, puzl};
use serde_json::Value;

/// A small game, with small tables.
const SMALL: &str = "use \"2048\"\ntype Tile = {0} + {2 ^ k for k in 1..8}\nmap 3 by 2\ntarget = 32\n";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// The results of `autoplay`, less its timings.
fn results(scratch: &Scratch, flags: &str) -> Value {
    let mut results = scratch.run(&words(&format!("autoplay {flags} --json"))).exits(0).json();
    for key in ["seconds", "moves_per_second"] {
        assert!(results[key].take().is_f64());
    }
    results
}

fn interval(results: &Value) -> std::ops::Range<f64> {
    results["score_interval"][0].as_f64().unwrap()..results["score_interval"][1].as_f64().unwrap()
}

#[test]
fn a_seed_gives_the_same_games_on_any_threads_and_any_machine() {
    let scratch = Scratch::new();
    let one = results(&scratch, "2048 --player random --games 600 --seed 5 --threads 1");
    assert_eq!(one, results(&scratch, "2048 --player random --games 600 --seed 5 --threads 3"));
    assert_ne!(one, results(&scratch, "2048 --player random --games 600 --seed 6"));
    assert!((one["mean_score"].as_f64().unwrap() - 1095.0).abs() < 90.0, "{one}");
    assert_eq!((one["moves"].as_u64(), one["best_score"].as_u64()), (Some(73229), Some(3288)));
}

#[test]
fn the_default_player_is_perfect_in_a_small_game_with_or_without_tables() {
    for flags in ["", " --no-opt all"] {
        let score = results(&Scratch::new(), &format!("2048 --level 2x2 --games 2000{flags}"));
        assert!((score["mean_score"].as_f64().unwrap() - 66.964149).abs() < 3.0, "{score}");
        let goal =
            results(&Scratch::new(), &format!("2048 --level 2x2 --set target=16 --for goal --games 2000{flags}"));
        assert!((goal["goal_rate"].as_f64().unwrap() - 0.962511).abs() < 0.015, "{goal}");
    }
}

#[test]
fn a_game_that_need_not_end_is_played_to_its_goal_or_cut_short() {
    let text = "var n: 0..9\nmove back() { require n > 0; n -= 1 }\nmove on() { random k in 0..1; n = min(n + k, 9) }\ngoal n == 9";
    let scratch = Scratch::with("walk.puz", text);
    assert_eq!(results(&scratch, "walk.puz --games 20 --max-moves 60")["goal_rate"], 1.0);
    let endless = results(&scratch, "walk.puz --games 3 --for score --player random --max-moves 2500");
    assert_eq!((&endless["cut_short"], &endless["moves"]), (&3.into(), &7500.into()));
}

#[test]
fn watching_shows_each_move() {
    let shown = puzl(&words("autoplay 2048 --level 2x2 --watch --max-moves 2")).exits(0).stdout;
    let headings: Vec<&str> = shown.lines().filter(|line| line.starts_with("game 1, move")).collect();
    assert!(
        matches!(headings[..], [first, _, last] if first.contains("start") && last.contains("2: swipe(")),
        "{shown}"
    );
}

#[test]
fn an_error_in_the_rules_names_its_statement_and_position() {
    let scratch = Scratch::with("low.puz", "use \"2048\"\ntype Tile = {0, 2, 4, 8}\nmap 3 by 3");
    scratch.run(&words("autoplay low.puz --player random")).exits(2).says("16 is outside").says("--board");
}

#[test]
fn a_timeout_reports_the_games_that_were_finished() {
    let run = puzl(&words("autoplay 2048 --level 2x2 --player random --games 1000000000000 --timeout 1s --json"));
    assert!(run.exits(3).says("out of time").json()["games"].as_u64().unwrap() > 0);
}

#[test]
fn training_goes_on_from_its_file_and_the_player_gets_better() {
    let scratch = Scratch::with("small.puz", SMALL);
    let first = scratch.run(&words("train small.puz --games 10 --threads 1 -o small.player --json")).exits(0).json();
    assert_eq!(first["curve"].as_array().unwrap().len(), 10);
    let before = results(&scratch, "small.puz --player small.player --depth 1 --games 200");
    let more =
        scratch.run(&words("train small.puz --games 1000 --from small.player -o small.player --json")).exits(0).json();
    assert_eq!(more["total_games"], 1010);
    let after = results(&scratch, "small.puz --player small.player --depth 1 --games 200");
    assert!(interval(&after).start > interval(&before).end, "{before} {after}");

    scratch.run(&words("autoplay 2048 --level 2x2 --player small.player")).exits(2).says("other rules");
    scratch.run(&words("autoplay small.puz --player small.player --for goal")).exits(2).says("--for score");
    scratch.write("cut.player", &std::fs::read(scratch.path("small.player")).unwrap()[..100]);
    scratch.run(&words("autoplay small.puz --player cut.player")).exits(2).says("cut short");
}

#[test]
fn bad_flags_are_refused_before_any_work() {
    let scratch = Scratch::with("small.puz", SMALL);
    scratch.run(&words("train small.puz -o missing/small.player")).exits(2).says("cannot write");
    scratch.run(&words("train small.puz -o small.puz")).exits(2).says("own file");
    scratch.run(&words("autoplay small.puz --player small.puz")).exits(2).says("not a file that");
    scratch.run(&words("autoplay small.puz --player serach")).exits(2).says("`search`");
    scratch.run(&words("autoplay small.puz --depth 2")).exits(2).says("trained player");
    assert_eq!(scratch.read("small.puz"), SMALL);
}

#[cfg(unix)]
#[test]
fn an_interrupt_keeps_what_was_learned() {
    use std::io::{BufRead, BufReader};
    let scratch = Scratch::with("small.puz", SMALL);
    let mut child = scratch.command(&words("train small.puz --time 10s -o small.player")).spawn().unwrap();
    // The title and the headings come first, and then a row of the curve.
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.nth(2).unwrap().unwrap().ends_with('%'));
    assert!(std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    assert!(lines.any(|line| line.unwrap().starts_with("wrote small.player")));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(results(&scratch, "small.puz --player small.player --games 2")["games"], 2);
}

#[test]
fn it_tells_the_share_of_games_that_reach_each_value() {
    for flags in ["", " --no-opt all"] {
        // With the best play, 96.25% of games reach 16.
        let played = results(&Scratch::new(), &format!("2048 --level 2x2 --games 2000{flags}"));
        let reached = played["reached"].as_array().unwrap();
        let share = |value: u64| reached.iter().find(|it| it["value"] == value).unwrap()["share"].as_f64().unwrap();
        assert_eq!((&reached[0]["games"], &reached.last().unwrap()["value"]), (&2000.into(), &32.into()));
        assert!((share(16) - 0.9625).abs() < 0.02 && played["goal_rate"] == share(32), "{played}");
    }
    puzl(&words("autoplay 2048 --level 2x2 --games 200")).exits(0).says("reached     8       100.0%");
    let scratch =
        Scratch::with("coin.puz", "var n: 0..1\nmove toss() { require n == 0; random k in 0..1; n = k }\ngoal n == 1");
    assert_eq!(results(&scratch, "coin.puz")["reached"], serde_json::json!([]));
}

/// These files must open in every later release. Never write them again.
#[test]
fn a_stored_player_plays_as_it_did_and_learns_on() {
    for (version, mean) in [(1, 142.88), (2, 222.4)] {
        let scratch = Scratch::with("small.puz", SMALL);
        scratch.write("old", std::fs::read(project(&format!("tests/data/format-{version}.player"))).unwrap());
        let mean_of = |flags: &str| results(&scratch, &format!("small.puz --games 200 {flags}"))["mean_score"].as_f64();
        // Rounding may part two moves that are mirror images in another way.
        assert!((mean_of("--player old --depth 1").unwrap() / mean - 1.0).abs() < 0.01, "{version}");
        scratch.run(&words("train small.puz --games 600 --threads 1 --from old -o new")).exits(0);
        assert!(mean_of("--player new --depth 1") > Some(1.2 * mean), "{version}");
    }
}
