//! Programs that are too big are refused, and the limit is named.

use crate::check::{Document, Overrides, limits};

/// Lines `first`, then `next` for each number up to `count` with `#` that number and `%` the one before.
fn chain(first: &str, next: &str, count: usize) -> String {
    let line = |at: usize| format!("\n{}", next.replace('#', &at.to_string()).replace('%', &(at - 1).to_string()));
    first.to_owned() + &(1..=count).map(line).collect::<String>()
}

fn reversed(text: String) -> String {
    text.lines().rev().collect::<Vec<_>>().join("\n")
}

#[test]
fn each_limit_is_named() {
    let nesting = u64::from(limits::NESTING);
    let cases = [
        ("map 1000000 by 1000000".to_owned(), limits::CELLS),
        (format!("map \"\"\"{}{}\"\"\"", ".".repeat(1000), "\n.".repeat(1000)), limits::CELLS),
        ("map 8 by 8\nmove pick(cells: set of Cell) { }".into(), limits::GROUND_MOVES),
        ("move pick(a: 0..9999, b: 0..9999) { }".into(), limits::GROUND_MOVES),
        ("var a: [0..9999] [0..9999] bool".into(), limits::MEMBERS),
        ("var a: set of 0..1000000000".into(), limits::MEMBERS),
        ("var a: list of bool max 1000000000000".into(), limits::MEMBERS),
        ("goal any n in 0..9000000000000000000: n < 0".into(), limits::MEMBERS),
        ("goal any s in set of 1..40: len(s) > 50".into(), limits::MEMBERS),
        (chain("", "var a#: [1..1000000] bool", 9), limits::VALUES),
        (
            chain(
                "move m(n: 0..1) { require n in a1 + a2 + a3 + a4 + a5 + a6 + {1} }",
                "const a# = 1..1000000\na# = {}",
                9,
            ),
            limits::VALUES,
        ),
        (chain("const a0 = [1]", "const a# = a% + a%", 60), limits::MEMBERS),
        (chain("const a0 = [1]", "const a# = [a%, a%]", 60), limits::COLLECTION_DEPTH.into()),
        (chain("type T0 = bool", "type T# = [0..0] T%", 60), limits::COLLECTION_DEPTH.into()),
        (chain("def f0() = 1", "def f#() = f%() + f%()", 60), limits::CODE_SIZE),
        (chain("action f0() { }", "action f#() { f%(); f%() }", 60), limits::CODE_SIZE),
        (chain("def f0() = 1", "def f#() = f%()", 1100), nesting),
        (reversed(chain("def f0() = 1", "def f#() = f%()", 1100)), nesting),
        (reversed(chain("action f0() { }", "action f#() { f%() }", 1100)), nesting),
        (reversed(chain("const a0 = 1", "const a# = a%", 1100)), nesting),
        (reversed(chain("type T0 = bool", "type T# = T%", 1100)), nesting),
        (reversed(chain("var a0: 0..1", "var a#: 0..1 = a%", 1100)), nesting),
        (chain("", "const a# = 0", limits::DECLARATIONS + 1), limits::DECLARATIONS as u64),
        (chain("move m() {", "let a# = 0", 1100) + "}", limits::LOCALS as u64),
        ("legend { ' '..'\u{10ffff}' = floor }".into(), limits::SYMBOLS),
        ("const n = sum a in 1..9999: len(1..a + 99999)".into(), limits::STEPS),
        ("var n: 0..9000000000000\nstart { repeat { n += len(1..n % 2 + 99999) } }".into(), limits::STEPS),
        (chain("", "const a# = 1..1000000", 3000), limits::VALUES),
        (
            "piece P ghost { a: [1..100000] bool }\nmap 500 by 500\nstart { for c in Cell { add(P, c) } }".into(),
            limits::STEPS,
        ),
        (format!("map 400 by 400\ngoal map anywhere \"\"\"{}\"\"\"", ".".repeat(200)), limits::CODE_SIZE),
    ];
    for (text, limit) in cases {
        let (_, problems) = Document::from_text("big.puz", &text).level(0, &Overrides::default());
        let messages: Vec<&str> = problems.iter().map(|problem| problem.message.as_str()).collect();
        let is_named = |message: &&str| message.ends_with(&format!("the limit is {limit}"));
        assert!(!messages.is_empty() && messages.iter().all(is_named), "{:.60}: {messages:?}", text);
    }
}

#[test]
fn the_deepest_code_that_is_allowed_runs() {
    let text = reversed(chain("def f0() = true", "def f#() = f%()", 120)) + "\ngoal f120()";
    assert_eq!(super::explore(&crate::testing::model(&text), 1), Some((1, true)));
}

#[test]
fn a_wide_range_may_be_a_type_or_be_tested() {
    let text = "var n: 0..1000000000000 = 7\ngoal n in 1..1000000000000 and not n in 8..1000000000000";
    assert_eq!(super::explore(&crate::testing::model(text), 1), Some((1, true)));
}

#[test]
fn shared_lists_count_each_time() {
    let text =
        chain("def f() { let a0 = 1", "let a# = [a% for _i in 1..1000]", 4) + "; return len(a4) }\nconst k = f()";
    let (_, problems) = Document::from_text("big.puz", &text).level(0, &Overrides::default());
    assert!(problems[0].message.contains(&crate::model::ops::MAX_MEMBERS.to_string()), "{problems:?}");
}

#[test]
fn tables_over_a_large_board_are_within_the_steps() {
    let text = "map 38 by 38\nconst zone = [len(reach(c, Cell)) for c in Cell]\nlayer h: 0..9
        def at(all: [Cell] 0..9, c: Cell) = all[c]\nstart { for c in Cell { h[c] = at(h, c) + at(h, c) } }\ngoal zone[0] > 0";
    assert_eq!(Document::from_text("a.puz", text).level(0, &Overrides::default()).1, []);
}
