//! Solutions as people write them, and `about`.

use crate::common::{Scratch, project, puzl};

/// The words of the solution that `solve` prints.
fn words(scratch: &Scratch, args: &[&str]) -> Vec<String> {
    let text = scratch.run(&[&["solve"], args].concat()).exits(0).stdout;
    let lines: Vec<&str> = text.lines().collect();
    lines[1..lines.len() - 1].join(" ").replace(", ", ",").split_whitespace().map(String::from).collect()
}

#[test]
fn each_word_is_one_move_of_the_metric_and_apply_reads_it_back() {
    let scratch = Scratch::with(
        "plain.puz",
        "use \"klotski\" without show\nmap \"\"\"\nAB.\n...\n\"\"\"\ngoal 'A'.cell == (2, 1)",
    );
    for name in ["klotski", "rush-hour", "cube", "pocket-cube", "water-sort", "plain.puz"] {
        let (flags, solved) = ([name, "--level", "1"], scratch.run(&["solve", name, "--level", "1", "--json"]).json());
        let words = words(&scratch, &flags);
        assert_eq!(solved["cost"], words.len(), "{name}");
        let applied = scratch.run(&[&["apply", "--json"], &flags[..], &[&words.join(" ")]].concat()).exits(0).json();
        assert_eq!((&applied["solved"], &applied["moves"]), (&true.into(), &solved["moves"]), "{name}");
    }
    assert_eq!(words(&scratch, &["plain.puz"]), ["slide(A,down)+slide(A,right)+slide(A,right)"]);
}

#[test]
fn the_cube_has_the_usual_notation_and_its_known_orders() {
    let applied = |moves: &str| puzl(&["apply", "cube", "--json", &format!("R D' L U2 F' {moves}")]).exits(0).json();
    assert_eq!(applied("")["moves"][1], "turn(D, 3)");
    for (moves, order) in [("R U R' U' ", 6), ("R2 U2 ", 6), ("F R' F' R ", 6), ("R U ", 105), ("L B' ", 63)] {
        assert_eq!(applied(&moves.repeat(order))["solved"], true, "{moves}");
        assert_eq!(applied(&moves.repeat(order / 3))["solved"], false, "{moves}");
    }
}

#[test]
fn a_word_that_is_illegal_or_means_two_moves_is_refused() {
    puzl(&["apply", "rush-hour", "FR1", "FR1"]).exits(1);
    puzl(&["apply", "cube", "R", "Q2"]).exits(2).says("Q2");
    let text = "var n: 0..2\nmove put(k: 1..2) { n = k }\ngoal n == 2\nshow { put(_k) = \"X\" }";
    Scratch::with("x.puz", text).run(&["apply", "x.puz", "X"]).exits(2).says("both `put(1)` and `put(2)`");
}

#[test]
fn about_is_dropped_where_it_may_be_untrue() {
    let about = |text: &str, flags: &[&str]| {
        let scratch = Scratch::with("x.puz", format!("use \"sokoban\"{text}\nmap \"\"\"@$.\"\"\""));
        scratch.run(&[&["draw", "x.puz", "--json"], flags].concat()).exits(0).json()["about"].as_str().map(String::from)
    };
    assert!(about("", &[]).unwrap().starts_with("Push every box"));
    assert_eq!(about("\nabout \"\"\"\n  One\n  two.\n\n  Three.\n\"\"\"", &[]).unwrap(), "One two.\nThree.");
    assert_eq!(
        [about("\nmove wait() { }", &[]), about(" without walk", &[]), about("", &["--goal", "false"])],
        [None, None, None]
    );
}

#[test]
fn every_example_has_its_about() {
    for entry in project("examples").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if entry.extension().is_some_and(|it| it == "puz") {
            let rows = puzl(&["draw", entry.to_str().unwrap(), "--json"]).exits(0).json_lines();
            assert!(!rows.is_empty() && rows.iter().all(|row| row["about"].is_string()), "{}", entry.display());
        }
    }
}

#[test]
fn a_new_about_keeps_a_player() {
    let scratch = Scratch::new();
    scratch.write("game.puz", "use \"2048\"\nmap 2 by 2");
    scratch.run(&["train", "game.puz", "--games", "10", "-o", "player"]).exits(0);
    scratch.write("game.puz", "use \"2048\"\nabout \"Swipe.\"\nmap 2 by 2");
    scratch.run(&["autoplay", "game.puz", "--player", "player", "--games", "1"]).exits(0);
}
