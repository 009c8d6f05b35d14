//! Pipes, signals and `--watch`.

use crate::common::{Output, Scratch};
use std::io::{BufRead, BufReader};

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let scratch = Scratch::new();
    let mut child =
        scratch.command(&["solve", "hanoi", "--level", "1", "--set", "disks=11", "--show"]).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(Output::from(child.wait_with_output().unwrap()).exits(0).stderr, "");
}

#[cfg(unix)]
#[test]
fn ctrl_c_reports_the_bound_and_skips_the_other_levels() {
    let levels = "level \"a\" { goal n == 1 }\nlevel \"b\" { }\nlevel \"c\" { goal n == 1 }";
    let scratch = Scratch::with("x.puz", format!("{}\n{levels}", crate::solve::ENDLESS));
    let mut child = scratch.command(&["solve", "x.puz", "--json", "--timeout", "60s"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("\"solved\""));
    assert!(std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    // The signal may land before the second level has begun, which then has no line.
    let rest: Vec<String> = lines.collect();
    assert!(
        rest.len() <= 1 && rest.iter().all(|line| line.contains("\"interrupted\"") && line.contains("lower_bound")),
        "{rest:?}"
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn watch_runs_again_when_a_used_file_is_saved_and_outlives_an_error() {
    let rules = |step: &str| format!("var n: 0..12\nmove inc() {{ require n < 12; n += {step} }}");
    let scratch = Scratch::with("x.puz", "use \"./rules.puz\"\ngoal n == 12");
    scratch.write("rules.puz", rules("1"));
    let mut child = scratch.command(&["solve", "x.puz", "--json", "--watch"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut seen = Vec::new();
    for (wanted, next) in [("\"cost\":12", "oops"), ("\"error\"", "(4)"), ("\"cost\":3", "1")] {
        seen.push(lines.any(|line| line.contains(wanted)));
        scratch.write("rules.puz", rules(next));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(seen, [true; 3]);
}

#[cfg(target_os = "linux")]
#[test]
fn work_that_never_looks_at_its_budget_is_ended_all_the_same() {
    let lamps = "map 512 by 512\nlayer on: bool\nmove flip(c: Cell) { on[c] = not on[c] }\ngoal all c in Cell: on[c]";
    let scratch = Scratch::with("x.puz", lamps);
    let output = scratch.run(&["explore", "x.puz", "--json", "--memory", "10M", "--timeout", "60s"]).exits(3);
    assert_eq!(output.json()["limit"], "memory");
}

#[test]
fn comparing_lists_of_a_trillion_entries_does_not_outlast_the_timeout() {
    let lists = "let a = [z for _i in 1..1000]; let b = [a for _i in 1..1000]; let c = [b for _i in 1..1000]";
    let text =
        format!("var z: 0..3\ngoal z == 3\nmove go() {{ {lists}; let d = [c for _i in 1..1000]; z = len({{d, d}}) }}");
    Scratch::with("x.puz", text).run(&["solve", "x.puz", "--timeout", "100ms"]).exits(3).says("out of time");
}

#[test]
fn a_level_that_cannot_be_stopped_does_not_end_the_later_ones() {
    let lists = "let a = [z for _i in 1..1000]; let b = [a for _i in 1..1000]; let c = [b for _i in 1..1000]";
    let slow =
        format!("level \"slow\" {{ move go() {{ {lists}; let d = [c for _i in 1..1000]; z = len({{d, d}}) }} }}");
    let text = format!("var z: 0..3\ngoal z == 3\n{slow}\nlevel \"next\" {{ move go() {{ z = 3 }} }}");
    let output = Scratch::with("x.puz", text).run(&["solve", "x.puz", "--timeout", "100ms", "--json"]).exits(3);
    // On a busy machine the next level may run out of time as well, but it gets its turn.
    let lines: Vec<_> = output.stdout.lines().collect();
    assert!(
        matches!(lines[..], [slow, next] if slow.contains(r#""limit":"time""#) && next.contains("next")),
        "{lines:?}"
    );
}
