//! `puzl draw`, and what boards show.

use crate::common::{Scratch, puzl, snapshot};

fn drawn(text: &str) -> String {
    Scratch::with("x.puz", text).run(&["draw", "x.puz"]).exits(0).stdout
}

#[test]
fn cells_paths_floors_and_goals_are_on_the_board() {
    let boards = [
        "map 3 by 2\nvar me: Cell\nvar home: Cell = (2, 1)\nmove go(d: Dir) { me += d }\ngoal me == home",
        "map 3 by 2\nvar worm: list of Cell max 3 = [(1, 1), (1, 0), (0, 0)]\nmove shed() { pop(worm) }",
        "piece Hero\nlegend { '@' = Hero }\nmap floors \"\"\"@. #.\"\"\"\nmove go(d: Dir) { step(Hero, d) }\ngoal Hero.cell == (4, 0)",
    ];
    snapshot("draw", "boards", &boards.map(drawn).join("\n"));
}

#[test]
fn a_picture_shows_its_errors_and_what_does_not_fit() {
    let show = |look: &str| drawn(&format!("var n: 0..1\nshow {{ draw \"\"\"aa\"\"\" {{ 'a' = {look} }} }}"));
    assert!(show("1 / n").contains('!'));
    assert!(show("k for k in 1..49").contains('…') && !show("k for k in 1..48").contains('…'));
}

#[test]
fn a_sheet_has_every_level_and_only_its_key_has_answers() {
    let scratch = Scratch::new();
    scratch.run(&["draw", "snakebird", "-o", "sheet.html", "--answers", "key.html"]).exits(0);
    let (sheet, key) = (scratch.read("sheet.html"), scratch.read("key.html"));
    for page in [&sheet, &key] {
        assert!(page.contains("Over the spikes") && page.contains("A leg up") && page.matches("<svg").count() >= 2);
    }
    assert_eq!(sheet.matches("Steer a bird").count(), 1);
    for answer in ["moves = 7", "AR3 AU1 AR2 AD1", "moves = 12"] {
        assert!(key.contains(answer) && !sheet.contains(answer), "{answer}");
    }
    scratch.run(&["draw", "snakebird", "--level", "2", "-o", "one.svg"]).exits(0);
    assert!(scratch.read("one.svg").contains("A leg up") && !scratch.read("one.svg").contains("Over the spikes"));
}

#[test]
fn a_key_shows_the_route() {
    let scratch = Scratch::new();
    scratch.run(&["draw", "abbott", "--answers", "key.svg"]).exits(0);
    snapshot("draw", "route", &scratch.read("key.svg"));
}

#[test]
fn a_bad_request_or_level_leaves_an_old_file_alone() {
    puzl(&["draw", "jugs", "-o", "x.png"]).exits(2).says(".svg or .html");
    puzl(&["draw", "jugs", "-o", "x.svg", "--answers", "x.svg"]).exits(2);
    puzl(&["draw", "2048", "--answers", "x.svg"]).exits(2).says("chance");
    puzl(&["draw", "jugs", "--goal", "false", "--answers", "x.svg"]).exits(1);
    let scratch = Scratch::with("x.puz", "level \"Good\" { map 1 by 1 }\nlevel \"Bad\" { goal oops }");
    scratch.write("x.html", "old");
    scratch.run(&["draw", "x.puz", "-o", "x.html"]).exits(2);
    assert_eq!(scratch.read("x.html"), "old");
}

#[test]
fn an_authors_text_stays_text() {
    let text = "<script>&\x1b[2J";
    let show = format!(
        "about \"{text}\"\nshow {{\n  go(_t, _d) = \"{text}\"\n  c in Cell = \"{text}\"\n  draw words \"\"\"{text} a\"\"\" {{ 'a' = \"{text}\" }}\n}}"
    );
    let scratch = Scratch::with("x.puz", format!("{}{show}", crate::HOSTILE));
    let runs: [&[&str]; 6] = [
        &["draw", "x.puz"],
        &["solve", "x.puz", "--show", "--animate", "film.svg"],
        &["draw", "x.puz", "-o", "still.svg", "--answers", "key.html"],
        &["draw", "x.puz", "-o", "sheet.html", "--answers", "key.svg"],
        &["graph", "x.puz", "-o", "graph.svg"],
        &["graph", "x.puz", "-o", "page.html"],
    ];
    for args in runs {
        assert!(!scratch.run(args).exits(0).stdout.contains('\x1b'), "{args:?}");
    }
    for name in ["film.svg", "still.svg", "key.html", "sheet.html", "key.svg", "graph.svg", "page.html"] {
        let file = scratch.read(name);
        assert!(!file.contains("<script>&") && !file.contains("<script>alert") && !file.contains('\x1b'), "{name}");
    }
    assert!(scratch.read("still.svg").contains("&lt;script&gt;&amp;"));
}
