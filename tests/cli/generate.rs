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

/// The levels that these flags give, as a whole file, once it has passed its own `expect`s.
fn made(text: &str, flags: &[&str]) -> Scratch {
    let scratch = Scratch::with("x.puz", text);
    scratch.write("new.puz", scratch.run(&[&["generate", "x.puz", "--standalone"], flags].concat()).exits(0).stdout);
    scratch.run(&["test", "new.puz"]).exits(0).says(" 0 failed");
    scratch
}

#[test]
fn a_pack_rises_in_length_and_difficulty() {
    let pack = generate(&["--pack", "4"]);
    let rises = |key| pack.windows(2).all(|pair| pair[0][key].as_f64().unwrap() < pair[1][key].as_f64().unwrap());
    assert!(pack.len() == 4 && rises("cost") && rises("difficulty"), "{pack:?}");
    puzl(&["generate", "jugs", "--pack", "30", "--tries", "5"]).exits(1).says("of rising difficulty turned up");
}

#[test]
fn marks_move_only_if_asked_and_keep_their_number() {
    let targets = |flags: &[&str]| -> Vec<Vec<usize>> {
        let text =
            |line: &serde_json::Value| serde_json::from_value::<Vec<String>>(line["board"].clone()).unwrap().concat();
        generate(flags).iter().map(|line| text(line).match_indices(['.', '*', '+']).map(|it| it.0).collect()).collect()
    };
    assert!(targets(&["--count", "4"]).iter().all(|cells| *cells == [10, 22]));
    let varied = targets(&["--count", "4", "--vary", "target"]);
    assert!(varied.iter().all(|cells| cells.len() == 2) && varied.iter().any(|cells| *cells != [10, 22]), "{varied:?}");
    puzl(&["generate", "sokoban", "--vary", "targt"]).exits(2).says("`target`");
}

#[test]
fn require_binds_the_start_and_no_move() {
    let levels = generate(&["--count", "3", "--require", "Player.cell.y == 3 and not any b in Box: target[b.cell]"]);
    assert_eq!(levels.len(), 3);
    assert!(levels.iter().all(|it| it["state"]["Player"][0]["cell"][1] == 3 && !it["board"].to_string().contains('*')));
    puzl(&["generate", "jugs", "--require", "false"]).exits(1).says("against --require");
    puzl(&["generate", "jugs", "--require", "oops"]).exits(2).says("oops");
}

#[test]
fn an_invented_maze_needs_its_move_and_has_one_solution() {
    let town = "use \"abbott\"\nvar spare: 0..1 = 1
        move uturn() { require spare > 0; spare -= 1; Walker.facing = -Walker.facing; step(Walker, Walker.facing) }
        level \"Town\" { map 2 by 2; start { enter((0, 1), up) }; goal Walker.cell == (width - 1, height - 1) }";
    let flags = ["--size", "3x3", "--vary", "sign", "--needs", "uturn", "--unique", "--min", "6", "--tries", "200"];
    let scratch = made(town, &flags);
    let explored = scratch.run(&["explore", "new.puz", "--json"]).exits(0).json();
    assert!(explored["cost"].as_u64().unwrap() >= 6 && explored["optimal_solutions"] == "1", "{explored}");
    scratch.run(&["solve", "new.puz", "--without", "uturn"]).exits(1);
}

#[test]
fn reorderings_are_one_solution_and_two_ways_round_are_two() {
    let lamps =
        "layer lit: bool\nlegend { 'o' = lit }\nmap \"\"\"o...\"\"\"\nmove flip(c: Cell) { lit[c] = not lit[c] }
        goal true not in lit";
    let scratch = made(lamps, &["--unique", "--min", "4"]);
    assert_eq!(scratch.run(&["explore", "new.puz", "--json"]).json()["optimal_solutions"], "24");
    let ring = "piece P\nlegend { 'p' = P }\nmap \"\"\"\n.p.\n.#.\n...\n\"\"\"\nmove go(d: Dir) { step(P, d) }\ngoal P.cell == (2, 2)";
    let longest = |flags: &[&str]| made(ring, flags).run(&["solve", "new.puz", "--json"]).json()["cost"].clone();
    assert_eq!((longest(&[]), longest(&["--unique"])), (4.into(), 3.into()));
}

#[test]
fn a_start_keeps_the_habits_of_the_given_level() {
    // The frog is always on a pad, and starts apart from the fly, with an empty belly.
    let pond = "piece Frog\npiece Fly ghost\nlayer pad: bool\nvar hops: 0..6
        legend { 'F' = Frog, pad; 'f' = Fly, pad; 'o' = pad }
        move hop(d: Dir) { require hops < 6; hops += 1; Frog.cell += 2 * d; require pad[Frog.cell] }
        move buzz(d: Dir) { Fly.cell += 2 * d; require pad[Fly.cell] }
        map \"\"\"F.f.o.o.o\"\"\"\ngoal Frog.cell == (8, 0) and Fly.cell == (0, 0)";
    let levels =
        Scratch::with("x.puz", pond).run(&["generate", "x.puz", "--count", "50", "--json"]).exits(0).json_lines();
    // One for each pad that the frog can start on.
    assert_eq!(levels.len(), 5);
    for state in levels.iter().map(|level| &level["state"]) {
        let [frog, fly] = ["Frog", "Fly"].map(|kind| state[kind][0]["cell"][0].as_u64().unwrap());
        assert!(frog % 2 == 0 && fly % 2 == 0 && frog != fly && state["hops"] == 0, "{state}");
    }
}

#[test]
fn it_works_back_from_solved_positions_where_few_are_solvable() {
    let yard = "use \"sokoban\"\nmap \"\"\"\n########\n#@$.$.##\n#  # # #\n# $.#  #\n########\n\"\"\"";
    let ran = Scratch::with("x.puz", yard).run(&["generate", "x.puz", "--tries", "60"]).exits(0);
    ran.says("worked back from a solved position").says(" unsolvable");
}
