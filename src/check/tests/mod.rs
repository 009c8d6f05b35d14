//! Tests of the checker, through the reference interpreter.

mod limits;
mod mistakes;
mod overrides;
mod warnings;

use super::Document;
use crate::model::{Claim, Model};
use crate::plain;
use crate::source::{Problem, render};
use crate::{reference, testing};
use std::collections::HashSet;

/// Compares a source and its rendered problems with `snapshots/check/NAME.snap`.
fn snapshot(name: &str, document: &Document, problems: &[Problem]) {
    let rendered: Vec<String> = problems.iter().map(|problem| render(&document.sources, problem, false)).collect();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots/check"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings
        .bind(|| insta::assert_snapshot!(name, format!("{}\n{}", document.sources.files[0].text, rendered.concat())));
}

/// How many states can be reached, if at most `most`, and whether one is a goal.
fn explore(model: &Model, most: usize) -> Option<(u64, bool)> {
    let mut open: Vec<_> = reference::starts(model).unwrap().into_iter().map(|outcome| outcome.state).collect();
    let mut seen: HashSet<_> = open.iter().map(plain::key).collect();
    let mut solvable = false;
    while let Some(state) = open.pop() {
        solvable |= reference::Interpreter::new(model).is_goal(&state).unwrap();
        let outcomes = reference::Interpreter::new(model)
            .transitions(&state)
            .unwrap()
            .into_iter()
            .flat_map(|transition| transition.outcomes);
        open.extend(outcomes.filter(|next| !next.lost && seen.insert(plain::key(&next.state))).map(|next| next.state));
        if seen.len() > most {
            return None;
        }
    }
    Some((seen.len() as u64, solvable))
}

/// Holds a level to the `states` that it expects, and to being solvable unless it says otherwise.
fn assert_expects(model: &Model, most: u64) {
    let claims = || model.expects.iter().map(|expect| &expect.claim);
    let Some(states) = claims().find_map(|claim| if let Claim::States(n) = claim { Some(*n) } else { None }) else {
        return;
    };
    if states <= most {
        let solvable = !claims().any(|claim| matches!(claim, Claim::Unsolvable));
        assert_eq!(explore(model, most as usize), Some((states, solvable)), "{}", model.name);
    }
}

#[test]
fn every_example_checks_and_the_small_ones_have_their_states() {
    for (_, model) in testing::all_levels() {
        assert_expects(&model, 700);
    }
}
