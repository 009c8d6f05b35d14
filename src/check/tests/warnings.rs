//! Warnings, and the table of names that they rest on.

use crate::check::{Document, Overrides};

fn warnings(text: &str) -> Vec<String> {
    let document = Document::from_text("puzzle.puz", text);
    assert_eq!(document.level(0, &Overrides::default()).1, []);
    document.warnings(&Overrides::default(), &|| false).into_iter().map(|problem| problem.message).collect()
}

#[test]
fn the_examples_have_none() {
    for (name, text) in crate::bundled::ALL {
        assert_eq!(warnings(text), [""; 0], "{name}");
    }
}

#[test]
fn each_kind_is_explained() {
    let text = "const spare = 3\npiece Box\nlayer ice: bool\nlegend { 'b' = Box; 'B' = Box }\n\
        move slide(b: Box, d: Dir, far: bool) { let from = b.cell; step(b, d) }\n\
        move leap(b: Box) { b.cell += (0, 5) }\ngoal len(Box) == 1\nlevel \"Lane\" { map \"\"\"b..\"\"\" }\n";
    let document = Document::from_text("puzzle.puz", text);
    super::snapshot("warnings", &document, &document.warnings(&Overrides::default(), &|| false));
}

#[test]
fn what_one_level_uses_is_used() {
    let text = "var n: 0..3\ndef full() = n == 3\nmove up() { require n < top; n += 1 }\n\
        level \"a\" { const top = 0 }\nlevel \"b\" { const top = 3; goal full() }";
    assert_eq!(warnings(text), [""; 0]);
}

#[test]
fn in_a_large_space_only_a_proof_condemns_a_move() {
    let rules = "layer lit: bool\nmap 6 by 6\nvar n: 0..9\nmove flip(c: Cell) { lit[c] = not lit[c] }\n";
    let rare = "move rare() { require all c in Cell: lit[c]; n = 1 }";
    assert_eq!(warnings(&format!("{rules}{rare}")), [""; 0]);
    let never = "move never() { require n > 9; n = 0 }";
    assert_eq!(warnings(&format!("{rules}{never}")), ["the move `never` can never succeed"]);
}

#[test]
fn ghosts_that_merge_are_pointed_out() {
    let rules = |guard: &str| {
        format!("piece Coin ghost\nmap 2 by 1\nmove drop(c: Cell) {{ {guard} add(Coin, c) }}\ngoal len(Coin) == 2")
    };
    assert_eq!(warnings(&rules("")), ["this adds nothing where an equal `Coin` stands already"]);
    assert_eq!(warnings(&rules("require Coin[c] == none;")), [""; 0]);
}

#[test]
fn rules_for_other_files_have_none() {
    assert_eq!(warnings("piece Box\nlegend { 'b' = Box }\ndef spare() = 1\nmove go(b: Box) { step(b, up) }"), [""; 0]);
}

#[test]
fn uses_lead_to_definitions_despite_errors() {
    let text = "var fuel: 0..9\nmove burn(n: 1..2) { let left = fuel - n; fuel = oops; require left > abs(0) }";
    let document = Document::from_text("puzzle.puz", text);
    let (model, _, uses) = document.level_with_uses(0, &Overrides::default());
    assert!(model.is_none());
    let found = |word: &str| {
        let found = uses.iter().find(|found| found.span.start as usize == text.find(word).unwrap()).unwrap();
        (found.definition.map(|span| span.start as usize), found.description.as_str())
    };
    assert_eq!(found("fuel - n"), (text.find("fuel"), "var fuel: 0..9"));
    assert_eq!(found("n; fuel"), (text.find("n: 1"), "n: 1..2"));
    assert_eq!(found("left >"), (text.find("left"), "let left: number"));
    assert_eq!(found("abs").0, None);
}
