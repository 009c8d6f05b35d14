//! Changes from outside the file, and files that use others.

use super::explore;
use crate::check::{Document, Overrides};
use crate::model::Model;
use crate::source::Source;
use crate::{bundled, reference};

fn checked(text: &str, overrides: &Overrides) -> Result<Model, String> {
    let document = Document::from_text("puzzle.puz", bundled::get(text).unwrap_or(text));
    let (model, problems) = document.level(0, overrides);
    model.ok_or_else(|| {
        format!("{}: {}", document.sources_with(overrides).text(problems[0].labels[0].0), problems[0].message)
    })
}

fn on_board(text: &str, board: &str) -> Model {
    checked(text, &Overrides { board: Some(board.into()), ..Overrides::default() }).unwrap()
}

fn holds(text: &str, board: &str, goal: &str) -> bool {
    let model =
        checked(text, &Overrides { board: Some(board.into()), goal: Some(goal.into()), ..Overrides::default() })
            .unwrap();
    reference::Interpreter::new(&model).is_goal(&reference::starts(&model).unwrap()[0].state).unwrap()
}

#[test]
fn a_setting_beats_the_file_and_the_level() {
    let set = |name: &str, value: &str| Overrides { set: vec![(name.into(), value.into())], ..Overrides::default() };
    let text =
        "const n = 1\nvar k: 0..n\nmove up() { k = min(n, k + 1) }\nlevel \"a\" { n = 2 }\nlevel \"b\" { const m = 0 }";
    assert_eq!(explore(&checked(text, &set("n", "2 + 3")).unwrap(), 99), Some((6, false)));
    assert_eq!(explore(&checked(text, &set("k", "1")).unwrap(), 99), Some((2, false)));
    assert!(checked(text, &set("m", "1")).is_ok());
    assert_eq!(checked(text, &set("N", "1")).unwrap_err(), "1: no constant, var or layer is called `N`");
    assert_eq!(checked(text, &set("n", "up")).unwrap_err(), "up: a number is wanted here, but this is a Dir");
}

#[test]
fn a_constant_may_get_new_keys_and_members() {
    let cases = [
        ("{2: 9, 4: 1}", "{2: 8, 8: 1}", "k[8] == 1 and k[4] == none and len(k) == 2"),
        ("{(1, 0): 1}", "{(0, 2): 5}", "k[(0, 2)] == 5"),
        ("{Dir.left: 1}", "{left: 2, up: 3}", "k[Dir.left] == 2 and k[Dir.right] == none"),
        ("{1: Dir.left}", "{2: left}", "k[2] == Dir.left"),
        ("{1: {2: 3}}", "{4: {5: 6}}", "k[4][5] == 6"),
        ("[{1: 2}]", "[{3: 4}, {3: 5}]", "k[1][3] == 5"),
        ("{1: 2}", "if true then {3: 4} else {3: 5}", "k[3] == 4"),
        ("{1, 2}", "{1, 5, 9}", "9 in k"),
        ("{(0, 1)}", "{(3, 4), (5, 6)}", "(5, 6) in k"),
        ("[1, 2]", "[7, 8, 9]", "k[2] == 9"),
    ];
    for (old, new, claim) in cases {
        let text = format!("map 2 by 2\nenum Bank {{ left, right }}\nconst k = {old}\ngoal {claim}");
        let by_flag = checked(&text, &Overrides { set: vec![("k".into(), new.into())], ..Overrides::default() });
        let by_level = checked(&format!("{text}\nlevel \"a\" {{ k = {new} }}"), &Overrides::default());
        assert_eq!([by_flag, by_level].map(|model| explore(&model.unwrap(), 9)), [Some((1, true)); 2], "{new}");
    }
}

#[test]
fn what_if_changes_the_rules() {
    let text = "var n: 0..4\nmove one() { n = min(4, n + 1) }\nmove two() { n = min(4, n + 2) }\nmetric cost { two: 3 }\n\
        lose n == 3\nestimate (4 - n) / 2\ngoal n == 4";
    let states = |overrides: Overrides| explore(&checked(text, &overrides).unwrap(), 99).unwrap();
    assert_eq!(states(Overrides::default()), (4, true));
    assert_eq!(states(Overrides { without: vec!["two".into()], ..Overrides::default() }), (3, false));
    assert_eq!(states(Overrides { avoid: vec!["n == 1".into(), "n == 4".into()], ..Overrides::default() }), (2, false));
    let other_goal = checked(text, &Overrides { goal: Some("n == 1".into()), ..Overrides::default() }).unwrap();
    assert!(other_goal.estimate.is_none(), "an estimate bounds the cost of its own goal only");
    let unknown = checked(text, &Overrides { without: vec!["tow".into()], ..Overrides::default() });
    assert_eq!(unknown.unwrap_err(), "tow: no move is called `tow`");
}

#[test]
fn a_board_is_read_in_the_style_that_suits_it() {
    assert!(holds("2048", "2 16 . ./. . . ./. . . ./. . . 4", "tile[(1, 0)] == 16 and (sum t in tile: t) == 22"));
    assert!(holds("2048", "24/..", "width == 2 and tile[(1, 0)] == 4"));
    assert!(holds("sokoban", "######/#@ $.#/######", "len(Cell) == 4 and target[(4, 1)]"));
    assert!(holds("laser", ">./\n.*.", "Mirror.cell == (2, 0)"));
    assert!(holds("pegs", " ./o o", "len(Cell) == 3 and len(Peg) == 2"));
    assert!(holds("ricochet", "+-+-+/|R|*|/+-+-+", "width == 2 and 'R'.cell + right == none"));
}

#[test]
fn a_printed_position_reads_back() {
    for name in ["klotski", "sokoban", "tiles", "ricochet", "theseus", "rush-hour", "bloxorz", "pegs", "atomix"] {
        let model = checked(name, &Overrides::default()).unwrap();
        let state = &reference::Interpreter::new(&model).transitions(&model.laid_out).unwrap()[0].outcomes[0].state;
        let picture = |model, state| crate::puz::Symbols::new(model).picture(state).rows;
        let again = on_board(name, &picture(&model, state).join("\n"));
        assert_eq!(picture(&again, &again.laid_out), picture(&model, state), "{name}");
    }
}

#[test]
fn a_board_keeps_what_it_cannot_show() {
    assert!(holds("ricochet", "....../....../...R../....../......", "target['R'.cell] and (2, 0) + right == none"));
    let text = "piece Man\nlayer exit: bool\nvar toll: 0..9\nlegend { 'M' = Man; 'x' = exit }\nmap \"\"\"xMx.\"\"\"\n\
        start { toll = 7; step(Man, right) }";
    assert!(holds(text, "M.x.", "toll == 7 and exit == [true, false, true, false] and Man.cell.x == 0"));
    assert!(holds(text, ".M.x", "exit == [false, false, false, true]"));
    assert!(holds(text, "M.", "not any c in Cell: exit[c]"));
}

/// Checks the first file, which may use the others by name.
fn with_files(files: &[(&str, &str)]) -> Result<Model, String> {
    let source = |(name, text): &(&str, &str)| Source { name: (*name).into(), text: (*text).into() };
    let mut loader =
        |_: &str, path: &str| files.iter().find(|file| file.0 == path).map(source).ok_or("no such file".into());
    let (model, problems) = Document::load(source(&files[0]), &mut loader).level(0, &Overrides::default());
    model.ok_or_else(|| problems[0].message.clone())
}

#[test]
fn an_author_hides_built_ins_but_not_from_a_used_file() {
    let base = "const size = 1\ndef gap() = abs(0 - size)\nestimate 5\nexpect states = 9\nlevel \"x\" { goal false }";
    let main = "use \"./base\"\nconst size = 2\ndef abs(n: -9..9) = 7\ngoal gap() == 2 and abs(1) == 7";
    let model = with_files(&[("./main", main), ("./base", base)]).unwrap();
    assert_eq!(explore(&model, 9), Some((1, true)));
    assert!(model.estimate.is_none() && model.expects.is_empty());
}

#[test]
fn two_files_may_use_a_third_but_none_may_use_itself() {
    let (left, base) = (("./a", "use \"./base\""), ("./base", "var n: 0..1"));
    assert!(with_files(&[("./main", "use \"./a\"\nuse \"./base\"\ngoal n == 0"), left, base]).is_ok());
    let cycle = with_files(&[("./base", "use \"./a\""), left]);
    assert_eq!(cycle.unwrap_err(), "\"./base\" uses itself, directly or through other files");
    assert_eq!(with_files(&[left]).unwrap_err(), "cannot use \"./base\": no such file");
}

#[test]
fn a_long_or_doubling_chain_of_files_is_refused() {
    for (count, uses) in [(100, 1), (30, 2)] {
        let text = |at: usize| if at == count { String::new() } else { format!("use \"./{}\"\n", at + 1).repeat(uses) };
        let texts: Vec<_> = (0..=count).map(|at| (format!("./{at}"), text(at))).collect();
        let files: Vec<_> = texts.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        assert_eq!(with_files(&files).unwrap_err(), "too many files are used: the limit is 64");
    }
}
