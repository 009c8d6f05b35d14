//! Holds `src/` to what `docs/architecture.md` says of it.

use crate::common::project;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// Each source file under a path with its code, leaving out tests and comments.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.file_stem().is_some_and(|stem| stem == "tests" || stem == "comparison") {
        return Vec::new();
    } else if let Ok(entries) = path.read_dir() {
        return entries.flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let text = read_to_string(path).ok().filter(|_| path.extension().is_some_and(|it| it == "rs")).unwrap_or_default();
    let lines = text.lines().take_while(|line| *line != "mod tests {").filter(|line| !line.trim().starts_with("//"));
    vec![(path.to_owned(), lines.collect::<Vec<_>>().join("\n"))]
}

#[test]
fn each_folder_imports_only_what_its_row_allows() {
    let page = read_to_string(project("docs/architecture.md")).unwrap();
    let table = page.split("\n\n").find(|block| block.starts_with("| folder |")).unwrap();
    for entry in project("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if ["bin", "lib", "unstable", "testing", "fuzzing"].contains(&name) {
            continue;
        }
        let row = table.lines().find(|row| row.starts_with(&format!("| `{name}` |"))).expect(name);
        let allowed = row.rsplit('|').nth(1).unwrap();
        for (file, code) in sources(&path) {
            for rest in code.split("crate::").skip(1) {
                let used = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                assert!(used == name || allowed.contains(&format!("`{used}`")), "{} uses `{used}`", file.display());
            }
        }
    }
}

#[test]
fn the_core_leaves_the_system_to_host_and_behaves_the_same_in_tests() {
    for (file, code) in sources(&project("src")) {
        assert!(!code.contains("cfg!(test)"), "{}", file.display());
        if ["host", "bin", "search/disk", "solve/work_dir.rs"]
            .iter()
            .all(|folder| !file.starts_with(project("src").join(folder)))
        {
            let calls = ["thread::spawn", "thread::scope", "std::fs", "read_dir", "std::env", "::now()", "println!"];
            assert_eq!(calls.iter().find(|call| code.contains(*call)), None, "{}", file.display());
        }
    }
}

#[test]
fn the_front_ends_need_few_undocumented_names() {
    let code = sources(&project("src/unstable.rs")).remove(0).1;
    let uses = code.split("pub use ").skip(1).map(|it| it.split(';').next().unwrap());
    let mut names: Vec<_> = uses.flat_map(|it| it.split(',')).map(|it| it.rsplit([':', '{']).next().unwrap()).collect();
    names.iter_mut().for_each(|name| *name = name.trim_matches([' ', '\n', '}']));
    names.sort_unstable();
    crate::common::snapshot("library", "unstable", &names.join("\n"));
}
