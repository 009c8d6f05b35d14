//! `puzl generate`

use crate::common::{Scratch, puzl};

const STORE: &str = "use \"sokoban\"
level \"Store\" {
  map \"\"\"
    ######
    #@ $.#
    # #  #
    #  $.#
    ######
  \"\"\"
}
";

fn generate(flags: &[&str]) -> Vec<serde_json::Value> {
    Scratch::with("x.puz", STORE)
        .run(&[&["generate", "x.puz", "--tries", "30", "--json"], flags].concat())
        .exits(0)
        .json_lines()
}

#[test]
fn its_levels_pass_their_expects_and_beat_the_given_one() {
    let scratch = Scratch::with("x.puz", STORE);
    let given = scratch.run(&["solve", "x.puz", "--json"]).exits(0).json()["cost"].as_u64().unwrap();
    let file =
        scratch.run(&["generate", "x.puz", "--tries", "40", "--count", "2", "--walls", "--standalone"]).exits(0).stdout;
    scratch.write("new.puz", file);
    scratch.run(&["test", "new.puz"]).exits(0).says("2 passed");
    assert!(scratch.run(&["solve", "new.puz", "--level", "1", "--json"]).json()["cost"].as_u64().unwrap() > given);
}

#[test]
fn a_seed_gives_the_same_levels() {
    let levels = |seed| {
        generate(&["--seed", seed, "--count", "3", "--walls"])
            .iter()
            .map(|line| line["board"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(levels("5"), levels("5"));
    assert_ne!(levels("5"), levels("6"));
}

#[test]
fn pinned_pieces_stay_and_walls_move_only_if_asked() {
    let rows = |line: &serde_json::Value| serde_json::from_value::<Vec<String>>(line["board"].clone()).unwrap();
    let walls = |rows: &[String]| rows.concat().match_indices('#').map(|(i, _)| i).collect::<Vec<_>>();
    let given = walls(&["######", "#    #", "# #  #", "#    #", "######"].map(String::from));
    for line in generate(&["--pin", "Player", "--pin", "(3, 3)", "--count", "2"]) {
        let rows = rows(&line);
        assert_eq!((&rows[1][1..2], &rows[3][3..4], walls(&rows)), ("@", "$", given.clone()));
    }
    let moved: Vec<_> = generate(&["--walls", "--count", "5"]).iter().map(|line| walls(&rows(line))).collect();
    assert!(moved.iter().all(|walls| walls.len() == given.len()) && moved.iter().any(|walls| *walls != given));
}

#[test]
fn the_filters_hold() {
    for line in generate(&["--min", "6", "--max", "9", "--unique", "--count", "2"]) {
        let file = format!("use \"sokoban\"\n{}", line["text"].as_str().unwrap());
        let explored = Scratch::with("x.puz", file).run(&["explore", "x.puz", "--json"]).exits(0).json();
        assert!(
            (6..=9).contains(&explored["cost"].as_u64().unwrap()) && explored["optimal_solutions"] == "1",
            "{explored}"
        );
    }
}

#[test]
fn it_says_why_it_has_no_level() {
    puzl(&["generate", "jugs", "--min", "99"]).exits(1).says("no level found");
    puzl(&["generate", "2048"]).exits(2).says("chance");
    puzl(&["generate", "klotski", "--pin", "Z"]).exits(2).says("`Z`");
    puzl(&["generate", "klotski", "--walls"]).exits(2).says("no inner wall");
}

#[test]
fn nothing_starts_in_mid_air_and_a_file_with_no_level_gets_a_warning() {
    let text = "piece Rock\nlegend { 'o' = Rock }\nmove roll(r: Rock, d: Dir) { require d != up; step(r, d) }
        after { repeat { for r in Rock { try { step(r, down) } } } }
        map \"\"\"\n....\n....\n.oo.\n\"\"\"\ngoal not free((0, 2)) and not free((1, 2))";
    let output = Scratch::with("x.puz", text).run(&["generate", "x.puz", "--count", "20", "--json"]);
    let levels = output.exits(0).says("its own only level").json_lines();
    for level in &levels {
        let rows: Vec<String> = serde_json::from_value(level["board"].clone()).unwrap();
        let is_held = |pair: &[String]| pair[0].match_indices('o').all(|(x, _)| &pair[1][x..=x] == "o");
        assert!(rows.windows(2).all(is_held), "{rows:?}");
    }
    assert!(!levels.is_empty());
}

#[test]
fn a_name_in_use_is_passed_over_and_a_harder_original_is_pointed_out() {
    let scratch = Scratch::with("x.puz", STORE.replace("Store", "Generated 0.1"));
    scratch.run(&["generate", "x.puz", "--max", "2"]).exits(0).says("\"Generated 0.2\"").says("as given");
}
