//! Mistakes that authors make. Each snapshot holds a source and all that is said about it.

use super::snapshot;
use crate::check::{Document, Overrides};

/// Rules that the mistakes marked `+` follow.
const STORE: &str = "piece Player\npiece Box { weight: 1..3 }\nlayer target: bool\nvar fuel: 0..9\n\
    legend { '@' = Player; '$' = Box; 'x' = target }\nmap \"\"\"@$x#\"\"\"\n";

/// Each starts with a line `== name`, or `==+ name` to follow [`STORE`].
const MISTAKES: &str = include_str!("mistakes.txt");

#[test]
fn mistakes_are_explained() {
    let cases: Vec<&str> = MISTAKES.split("\n==").skip(1).collect();
    assert!(cases.len() >= 45);
    for case in cases {
        let (head, body) = case.split_once('\n').unwrap();
        let (rules, name) = head.strip_prefix("+ ").map_or(("", head.trim()), |name| (STORE, name));
        let document = Document::from_text("puzzle.puz", &format!("{rules}{}\n", body.trim_end()));
        let (model, problems) = document.level(0, &Overrides::default());
        assert!(model.is_none(), "{name} is accepted");
        snapshot(name, &document, &problems);
    }
}
