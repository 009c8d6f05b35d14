//! A snapshot of each bundled example's first solution and of its layout.

use crate::common::{project, puzl, snapshot};

/// Each example, with the flags that pick a level of it that is quick in a debug build.
fn examples() -> Vec<(String, &'static [&'static str])> {
    let files = project("examples").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = files.filter_map(|name| Some(name.strip_suffix(".puz")?.to_owned())).collect();
    assert!(names.len() >= 24);
    let level = |name: &str| if name == "2048" { &["--level", "2x2"] } else { &["--level", "1"] };
    names.into_iter().map(|name| (name.clone(), &level(&name)[..])).collect()
}

#[test]
fn each_solution_is_as_recorded_and_apply_takes_it() {
    for (name, flags) in examples() {
        let solved = puzl(&[&["solve", &name, "--json"], flags].concat()).exits(0).json();
        let Some(moves) = solved["moves"].as_array() else {
            snapshot("solutions", &name, &format!("chance = {:.9}", solved["chance"].as_f64().unwrap()));
            continue;
        };
        let moves: Vec<&str> = moves.iter().map(|label| label.as_str().unwrap()).collect();
        let applied = puzl(&[&["apply", &name, "--json"], flags, &moves].concat()).exits(0).json();
        assert_eq!((&applied["solved"], &applied["cost"]), (&true.into(), &solved["cost"]), "{name}");
        let lines: Vec<String> = moves.chunks(6).map(|line| line.join(" ")).collect();
        let metric = solved["metric"].as_str().unwrap();
        snapshot("solutions", &name, &format!("{metric} = {}\n{}", solved["cost"], lines.join("\n")));
    }
}

#[test]
fn each_layout_is_as_recorded() {
    for (name, flags) in examples() {
        snapshot("layouts", &name, &puzl(&[&["compile", &name, "--emit", "layout"], flags].concat()).exits(0).stdout);
    }
}
