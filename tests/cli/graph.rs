//! `puzl graph`

use crate::HOSTILE;
use crate::common::{Scratch, puzl, snapshot};

const TINY: &str = "puzzle \"Tiny\"\npiece Pawn\nlegend { 'p' = Pawn }\nmap \"\"\"\n  .p.\n\"\"\"\n\
    move go(d: Dir) { require Pawn.cell.x > 0; step(Pawn, d) }\ngoal Pawn.cell.x == 2\n";

fn export(scratch: &Scratch, format: &str, flags: &[&str]) -> String {
    scratch.run(&[&["graph", "p.puz", "-o", "-", "--to", format], flags].concat()).exits(0).stdout
}

#[test]
fn a_small_graph_in_each_format() {
    let scratch = Scratch::with("p.puz", TINY);
    for format in ["dot", "graphml", "json", "svg"] {
        snapshot("graph", format, &export(&scratch, format, &[]));
    }
    snapshot("graph", "folded", &export(&scratch, "dot", &["--fold"]));
}

#[test]
fn edges_of_chance_have_probabilities() {
    let text = "var x: 0..2\nmove roll() { require x == 0; random v in {1: 3, 2: 1}; x = v }\ngoal x == 2\n";
    snapshot("graph", "chance", &export(&Scratch::with("p.puz", text), "json", &[]));
}

#[test]
fn a_piece_is_drawn_however_many_values_its_field_has() {
    for field in ["list of Cell max 30", "set of 0..60", "[0..40] bool"] {
        let scratch = Scratch::with("p.puz", TINY.replace("piece Pawn", &format!("piece Pawn {{ trail: {field} }}")));
        assert_eq!(export(&scratch, "svg", &["--memory", "200M"]).matches("class=\"state\"").count(), 3, "{field}");
    }
}

#[test]
fn a_cut_graph_says_so_in_every_format() {
    let scratch = Scratch::new();
    for name in ["g.dot", "g.graphml", "g.json", "g.svg", "g.html"] {
        scratch
            .run(&["graph", "hanoi", "--max-states", "20", "-o", name])
            .exits(0)
            .says("20 nodes")
            .says("(cut at 20 states)");
        assert!(scratch.read(name).contains("cut at 20 states"), "{name}");
    }
    scratch.run(&["graph", "jugs", "--depth", "1", "-o", "g.json"]).exits(0).says("3 nodes").says("cut at depth 1");
}

#[test]
fn a_cut_page_keeps_the_solution() {
    let scratch = Scratch::new();
    let report = scratch.run(&["graph", "hanoi", "--max-states", "400", "-o", "g.html", "--json"]).exits(0).json();
    assert_eq!((&report["nodes"], &report["cut"]), (&400.into(), &true.into()));
    assert!(scratch.read("g.html").contains("round the start and a solution"));
}

#[test]
fn bad_requests_write_nothing() {
    let scratch = Scratch::new();
    scratch.run(&["graph", "jugs", "-o", "g.png"]).exits(2).says("cannot tell a format");
    scratch.run(&["graph", "jugs", "-o", "g.html", "--fold"]).exits(2).says("cannot be folded");
    scratch.run(&["graph", "jugs", "-o", "no/such/g.dot"]).exits(2).says("cannot write");
    scratch.run(&["graph", "no-push", "--level", "2", "--optimal", "-o", "g.dot"]).exits(1).says("no optimal path");
    scratch.run(&["graph", "pocket-cube", "--timeout", "1ms", "-o", "g.dot"]).exits(3).says("out of time");
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 0);
    puzl(&["graph", "jugs", "--max-states", "0", "-o", "g.dot"]).exits(2);
}

#[test]
fn hostile_names_stay_text() {
    let scratch = Scratch::with("p.puz", HOSTILE);
    scratch.run(&["solve", "p.puz", "--animate", "film.svg"]).exits(0);
    let [dot, graphml, json, svg, html] = ["dot", "graphml", "json", "svg", "html"].map(|to| export(&scratch, to, &[]));
    let (film, hint) = (scratch.read("film.svg"), scratch.run(&["hint", "p.puz"]).exits(0).stdout);
    for text in [&dot, &graphml, &json, &svg, &html, &film, &hint] {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text}");
    }
    for xml in [&graphml, &svg, &film] {
        let document = roxmltree::Document::parse(xml).unwrap();
        assert!(document.descendants().all(|node| !node.has_tag_name("script") && !node.is_comment()));
        assert!(document.descendants().filter_map(|node| node.text()).any(|text| text.contains("]]> \" \\N")));
    }
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(json["graph"]["name"].as_str().unwrap().starts_with("</script><script>alert('&amp;')</script>\x1b[31m: "));
    assert!(dot.contains(r#"alert('&amp;amp;')"#) && dot.contains(r#"]]> \" \\N"#), "{dot}");
    // The page has three script elements of its own.
    assert_eq!(["<script", "</script", "<!--", "<b>"].map(|markup| html.matches(markup).count()), [3, 3, 0, 0]);
    assert!(html.contains("{{script}}"));
}
