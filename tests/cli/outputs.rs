//! Limits hold for output too, and what one command writes another reads.

use crate::common::{Output, PUZL, Scratch, puzl};

fn counter(last: u32) -> String {
    format!(
        "var n: 0..{last}\nmove a_step_with_a_rather_long_name() {{ require n < {last}; n += 1 }}\ngoal n == {last}"
    )
}

/// Runs a command with this many megabytes of memory that it may write to.
#[cfg(target_os = "linux")]
fn capped(scratch: &Scratch, megabytes: u32, line: &str) -> Output {
    let script = format!("ulimit -d {}; exec \"$0\" {line}", megabytes << 10);
    let mut command = std::process::Command::new("sh");
    // The allocator would otherwise set aside most of it at once.
    command
        .env("MIMALLOC_ARENA_RESERVE", "32MiB")
        .args(["-c", &script, PUZL])
        .current_dir(scratch.path(""))
        .output()
        .unwrap()
        .into()
}

#[cfg(target_os = "linux")]
#[test]
fn a_graph_is_written_as_it_is_made() {
    // Each board is some 60 kB, so the export is larger than the memory that the stack leaves.
    let name = "n".repeat(60_000);
    let text = format!("var {name}: 0..1500\nmove up() {{ require {name} < 1500; {name} += 1 }}");
    capped(&Scratch::with("a.puz", text), 150, "graph a.puz --to json -o /dev/null").exits(0).says("1,501 nodes");
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_solution_takes_little_more_memory_than_its_search_and_is_read_back() {
    let vars: String = (0..100).map(|i| format!("var idle{i}: bool\n")).collect();
    let scratch = Scratch::with("a.puz", vars + &counter(125_000));
    capped(&scratch, 150, "solve a.puz --json --threads 1 > moves").exits(0);
    assert!(scratch.read("moves").len() > 4 << 20);
    let applied = capped(&scratch, 150, "apply a.puz --from moves --json").exits(0).json();
    assert!(applied["solved"] == true && applied["cost"] == 125_000);
    scratch.run(&["apply", "a.puz", "--from", "/dev/zero", "--memory", "1M"]).exits(2).says("limit of 4 MiB");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_the_system_refuses_is_a_limit_and_not_a_crash() {
    let lists: String = (0..8).map(|i| format!("let l{i} = [n + k for k in 1..1000000]; ")).collect();
    let text = format!("var n: 0..1\nmove go() {{ {lists}n = (l0[0] + l1[0] + l2[0] + l3[0]) % 2 }}");
    capped(&Scratch::with("a.puz", text), 150, "apply a.puz go").exits(3).says("out of memory");
}

#[cfg(unix)]
#[test]
fn drawing_stops_at_ctrl_c_and_keeps_the_solution() {
    let text = format!("layer tint: 0..3 = 1\nmap 150 by 150\n{}\nafter {{ tint[(0, 0)] = n % 4 }}", counter(3000));
    let scratch = Scratch::with("a.puz", text);
    scratch.write("a.svg", "old");
    let mut child = scratch.command(&["solve", "a.puz", "--animate", "a.svg", "--json"]).spawn().unwrap();
    let mut answer = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(child.stdout.as_mut().unwrap()), &mut answer).unwrap();
    assert!(answer.contains("\"cost\":3000"));
    assert!(std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    Output::from(child.wait_with_output().unwrap()).exits(130).says("no animation was written");
    assert_eq!((scratch.read("a.svg"), scratch.path("").read_dir().unwrap().count()), ("old".into(), 2));
}

#[test]
fn judge_takes_a_large_maze_with_every_sign() {
    let signs = (1..=160).flat_map(|y| (1..=160).map(move |x| format!("{y} {x} NLFR ELFR SLFR WLFR *\n")));
    let signs: String = signs.filter(|line| !line.starts_with("2 2 ")).collect();
    let ran = Scratch::new().run_with_stdin(&["judge"], format!("Big\n1 1 E 2 3\n{signs}0\nEND\n")).exits(0);
    assert_eq!(ran.stdout, "Big\n  (1,1) (1,2) (1,3) (2,3)\n");
}

#[test]
fn completions_name_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        puzl(&["completions", shell]).exits(0).says("judge").says("timeout");
    }
    puzl(&["completions", "sh"]).exits(2);
}
