//! Each pass applies where it should, and declines where the rules only look as if it might.

use super::{check_level, switches};
use crate::passes::Pass;
use crate::solve::engine::{Effort, Engine, Job, Purpose};
use crate::solve::{Cache, Ending, Options, count, describe, optimum};
use crate::testing;

/// The verdict of a pass on a program, once every answer has been checked against the reference.
#[track_caller]
fn verdict(text: &str, pass: Pass) -> Result<String, String> {
    let model = testing::model(text);
    assert_eq!(check_level(&model, 3000, &switches()), Ok(Some(true)));
    let verdicts = describe(&model, &Options::default()).unwrap().verdicts;
    verdicts.into_iter().find(|verdict| verdict.pass == pass).unwrap().result.map_err(|why| why.text)
}

#[track_caller]
fn images(text: &str) -> usize {
    let number = |text: String| text.split(' ').find_map(|word| word.parse().ok()).unwrap();
    verdict(text, Pass::Symmetry).map_or(1, number)
}

fn on_map(rules: &str, rows: &str) -> String {
    format!("{rules}\nmap \"\"\"\n{}\n\"\"\"\n", rows.replace('/', "\n"))
}

const BOXES: &str = "piece Box\nlegend { 'b' = Box }\nmove slide(b: Box, d: Dir) { step(b, d) }\n";

#[test]
fn a_square_board_has_eight_images_and_a_triangle_six() {
    assert_eq!(images(&on_map(BOXES, ".b./b.b/.b.")), 8);
    let hex = format!("board hex\n{BOXES}");
    assert_eq!(images(&on_map(&hex, "  b/ . ./b . b")), 6);
}

#[test]
fn a_count_needs_the_start_kept_and_a_search_the_goal() {
    assert_eq!(images(&on_map(BOXES, "bb./.../...")), 1);
    assert_eq!(images(&on_map(&format!("{BOXES}goal not free((1, 2))"), "bb./.../...")), 2);
    assert_eq!(images(&on_map(&format!("{BOXES}goal not free((1, 2)) and not free((0, 2))"), ".b./b.b/.b.")), 1);
}

#[test]
fn shaped_pieces_and_their_runs_are_mirrored() {
    let rules = "piece Block shaped\nlegend { 'A'..'Z' = Block }\nmove slide(b: Block, d: Dir) { step(b, d) }
        metric moves { slide: once per b }\ngoal 'A'.cell == (1, 2)";
    assert_eq!(images(&on_map(rules, "BAAC/BBCC/....")), 2);
}

#[test]
fn runs_that_go_round_rings_overflow_the_short_queue_and_are_flooded() {
    let rules = format!("{BOXES}metric moves {{ slide: once per b }}\ngoal not free((4, 3)) and not free((3, 3))");
    assert!(verdict(&on_map(&rules, "bb.../...../...../....."), Pass::Ground).is_ok());
}

#[test]
fn interchangeable_values_are_found() {
    let rules = "var on: [1..3] 1..4 = 1
        move put(k: 1..3, to: 1..4) { require all j in 1..k - 1: on[j] != on[k] and on[j] != to; on[k] = to }";
    assert_eq!(images(rules), 6);
}

#[test]
fn rules_that_only_look_symmetric_are_not_merged() {
    let ring = ".b./b.b/.b.";
    // A cost that depends on the direction.
    assert_eq!(
        images(&on_map(&format!("{BOXES}metric m {{ slide: match d {{ left => 2, up => 3, _ => 1 }} }}"), ring)),
        1
    );
    // A turn to the right has no mirror image, but does survive a rotation.
    let veer = "piece Box\nlegend { 'b' = Box }\nmove veer(b: Box, d: Dir) { step(b, d); try { step(b, d.cw) } }";
    assert_eq!(images(&on_map(veer, ring)), 4);
    // The first cell in reading order is not the first in a mirror.
    let first = "layer lit: bool\nmove light() { lit[first({c for c in Cell where not lit[c]})] = true }
        move dim(c: Cell) { lit[c] = false }";
    assert_eq!(images(&on_map(first, "../..")), 1);
    // One way of moving continues a run, and its mirror image does not.
    let runs = "var x: Cell = (2, 0)\nmove west() { x = x + left }\nmove east() { x = x + right }
        move hop(k: {1}) { x = x + right }\nmetric m { hop: once per k }";
    assert_eq!(images(&on_map(runs, ".....")), 1);
}

#[test]
fn tiles_get_a_permutation_rank_as_a_layer_or_as_pieces() {
    let layer =
        "layer tile: 0..5\nlegend { number = tile }\nmove slide(d: Dir) { rewrite tile along d: [t, 0] -> [0, t] }";
    let pieces =
        "piece Tile { n: 1..5 }\nlegend { number = Tile { n: number } }\nmove slide(t: Tile, d: Dir) { step(t, d) }";
    for rules in [layer, pieces] {
        let text = on_map(rules, ".12/345");
        assert_eq!(verdict(&text, Pass::Rank).unwrap(), "720 ranks");
        assert!(verdict(&text, Pass::Ground).unwrap().starts_with("14 rules"));
        assert!(verdict(&text, Pass::Layers).unwrap().contains("undone"));
    }
}

#[test]
fn the_first_cell_that_passes_a_test_makes_a_case_for_each_cell() {
    for hole in ["first({c for c in Cell where t[c] == 0})", "max c in Cell where t[c] == 0: c"] {
        let rules = format!(
            "layer t: 0..5\nlegend {{ number = t }}\nmove go(d: Dir) {{ let c = {hole}; t[c] = t[c + d]; t[c + d] = 0 }}"
        );
        assert!(verdict(&on_map(&rules, ".12/345"), Pass::Ground).unwrap().starts_with("14 rules"));
    }
}

#[test]
fn jumps_are_layered_and_ranked_by_parity() {
    let rules = "piece Peg\nlegend { 'o' = Peg }\nmove jump(p: Peg, d: Dir) { remove(Peg[p.cell + d]); p.cell = p.cell + d + d }";
    let text = on_map(rules, ".ooo/oooo/oooo");
    assert!(verdict(&text, Pass::Layers).unwrap().contains("no state is met twice"));
    assert_eq!(verdict(&text, Pass::Rank).unwrap(), "128 ranks");
}

#[test]
fn parts_that_evolve_alone_become_coordinates() {
    let rules = "var a: [0..3] 0..3 = [0, 1, 2, 3]\nvar t: 0..69
        move turn() { a[0], a[1], a[2], a[3] = a[1], a[2], a[3], a[0]; t = (t + 1) % 70 }
        move swap() { a[0], a[1] = a[1], a[0]; t = (3 * t) % 70 }";
    assert!(verdict(rules, Pass::Coordinates).is_ok());
    assert!(verdict(&rules.replace("3 * t", "a[0] + t"), Pass::Coordinates).is_err());
}

#[test]
fn a_region_stands_for_its_members_only_where_the_walk_is_two_way() {
    let rules = "use \"sokoban\"\nmetric pushes { walk: 0 }";
    let level = "######/#  . #/# $$ #/#.@  #/######";
    assert!(verdict(&on_map(rules, level), Pass::Closure).is_ok());
    let one_way = format!("{rules}\nmove walk(d: Dir) {{ require d != up; step(Player, d) }}");
    assert!(verdict(&on_map(&one_way, level), Pass::Closure).is_err());
    let placed = format!("{rules}\ngoal Player.cell == (4, 1)");
    assert!(verdict(&on_map(&placed, level), Pass::Closure).is_err());
}

#[test]
fn rules_too_many_to_run_still_prove_that_moves_can_be_undone() {
    for (guard, is_reversible) in [("true", true), ("d != up or b.cell.y != 2", false)] {
        let rules = format!(
            "piece Block shaped\nlegend {{ 'A'..'Z' = Block }}\nmove slide(b: Block, d: Dir) {{ require {guard}; step(b, d) }}"
        );
        let model = testing::model(&on_map(&rules, "A....B/CCDEFO/CDDEFO/GGHIIP/GGHHIP/JJKLLP/MKKKNN/QQQRRS/QTTRRS"));
        let mut options = Options::default();
        let verdicts = describe(&model, &options).unwrap().verdicts;
        let result = |pass| &verdicts.iter().find(|verdict| verdict.pass == pass).unwrap().result;
        assert!(result(Pass::Ground).as_ref().unwrap_err().text.contains("general code is faster"));
        assert_eq!(result(Pass::Layers).is_ok(), is_reversible);

        options.search.budget.expansions = Some(6000);
        let found = count(&model, &options).unwrap().depths;
        options.passes = options.passes.without(Pass::Layers);
        assert!(found.len() > 5 && found == count(&model, &options).unwrap().depths);
    }
}

#[test]
fn an_invariant_is_reported_only_where_it_proves_something() {
    let lamps =
        |goal| format!("var on: [1..3] bool\nmove flip(k: 1..2) {{ on[k] = not on[k]; on[3] = not on[3] }}\n{goal}");
    assert!(verdict(&lamps("goal all k in 1..3: on[k]"), Pass::Invariants).unwrap().contains("parity"));
    assert!(verdict(&lamps("goal on[1] and on[2]"), Pass::Invariants).is_err());
    assert_eq!(verdict(&lamps(""), Pass::Bounds), Err("it needs a goal".into()));
}

#[test]
fn a_long_search_on_general_code_takes_a_second_look_for_ground_rules() {
    let rules = "piece Block shaped\nlegend { 'A'..'Z' = Block }\ngoal 'B'.cell.y == 3 and 'E'.cell.y == 0
        move slide(b: Block, d: Dir) { require all c in b.cells: free(c + d) or Block[c + d] == b; step(b, d) }";
    let (model, options) = (testing::model(&on_map(rules, "ABBCK/ABBCK/DEEFL/DGHF./I..JM")), Options::default());
    let mut job = Job::new(&model, &options).unwrap();
    assert!(matches!(job.engine(Purpose::Goal, Effort::TRIAL), Engine::General(_)));
    // Only ground rules merge mirror images, and the search on them starts afresh.
    let within = |expansions| {
        let mut options = options.clone();
        options.search.budget.expansions = Some(expansions);
        optimum(&model, &options, &Cache::default()).unwrap()
    };
    let (early, late) = (within(1000), within(200_000));
    assert!(matches!(early.ending, Ending::Stopped { .. }) && early.method == "breadth-first search", "{early:?}");
    assert_eq!(late.method, "breadth-first search, with mirror images merged");
}
