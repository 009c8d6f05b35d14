//! Searches on disk and in a cluster, through the command, with kills, damage and a full disk.

use crate::common::{Output, Scratch};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::thread::sleep;
use std::time::Duration;

/// A search of 128 layers, so that there is always time to stop it part of the way.
const DEEP: &str = "solve hanoi --level 1 --set disks=7 --json --work-dir work";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn start(scratch: &Scratch, line: &str) -> Child {
    scratch.command(&words(line)).spawn().unwrap()
}

fn finish(child: Child) -> Output {
    child.wait_with_output().unwrap().into()
}

fn files(scratch: &Scratch, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(scratch.path("work/level-1")).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    files
}

fn latest_checkpoint(scratch: &Scratch) -> u64 {
    let number = |file: &PathBuf| file.file_stem()?.to_str()?.rsplit('-').next()?.parse().ok();
    files(scratch, "checkpoint").iter().filter_map(number).max().unwrap_or(0)
}

/// Waits until the search has written this checkpoint, or has ended.
fn await_checkpoint(scratch: &Scratch, child: &mut Child, number: u64) {
    while latest_checkpoint(scratch) < number && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_micros(300));
    }
}

fn kill_at(scratch: &Scratch, line: &str, checkpoint: u64, delay: Duration) -> Output {
    let mut child = start(scratch, line);
    await_checkpoint(scratch, &mut child, checkpoint);
    sleep(delay);
    child.kill().unwrap();
    finish(child)
}

#[track_caller]
fn assert_solved(output: Output) {
    let answer = output.exits(0).json();
    assert_eq!((&answer["cost"], answer["moves"].as_array().unwrap().len()), (&127.into(), 127));
}

/// Lists two free ports of this machine in `hosts`. Linux answers at all of 127.0.0.0/8, so each test has an address
/// of its own there, at which no other test can take the ports while they are not in use.
fn write_hosts(scratch: &Scratch) -> [SocketAddr; 2] {
    static CLUSTERS: AtomicU8 = AtomicU8::new(1);
    let [high, low] = (std::process::id() as u16).to_be_bytes();
    let own = if cfg!(target_os = "linux") { [127, CLUSTERS.fetch_add(1, Relaxed), high, low] } else { [127, 0, 0, 1] };
    let ports = [(); 2].map(|()| TcpListener::bind(SocketAddr::from((own, 0))).unwrap());
    let [first, second] = ports.map(|port| port.local_addr().unwrap());
    // As Windows PowerShell saves it.
    let text = format!("\u{feff}# the cluster\r\n{first}\r\n\r\n{second}\r\n");
    scratch.write("hosts", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    [first, second]
}

#[test]
fn disk_and_processes_give_the_answers_of_one_thread_in_memory() {
    let questions =
        [("explore --count hanoi --level 2 --set disks=5", "depths"), ("solve jugs", "cost"), ("solve bridge", "cost")];
    for (question, key) in questions {
        let ask = |flags: &str| {
            let output = Scratch::new().run(&words(&format!("{question} --json {flags}")));
            (output.code, output.json_lines().iter().map(|line| line[key].clone()).collect::<Vec<_>>())
        };
        let expected = ask("--threads 1");
        assert!(!expected.1[0].is_null());
        for flags in ["--work-dir work", "--processes 1", "--processes 2 --work-dir work", "--processes 4"] {
            assert_eq!(ask(flags), expected, "{question} {flags}");
        }
    }
}

#[test]
fn a_search_killed_at_twenty_seeded_moments_still_ends_right() {
    let (scratch, mut random) = (Scratch::new(), SplitMix64::seed_from_u64(8));
    let mut kills = 0;
    for moment in 0..20 {
        // Two workers' files serve two threads and two processes alike.
        let line = format!("{DEEP} {}", ["--threads 2", "--processes 2"][moment as usize % 2]);
        let (checkpoint, delay) = (moment * 5 + random.next_u64() % 5, Duration::from_micros(random.next_u64() % 3000));
        let output = kill_at(&scratch, &line, checkpoint, delay);
        assert_eq!(output.stderr, "");
        if output.stdout.is_empty() {
            kills += 1;
        } else {
            assert_eq!(output.json()["cost"], 127);
        }
    }
    assert!(kills >= 10);
    assert_solved(scratch.run(&words(DEEP)));
    assert!(files(&scratch, "run").is_empty() && files(&scratch, "checkpoint").is_empty());
}

#[test]
fn damage_and_other_puzzles_get_a_clear_error_and_lose_nothing() {
    let (scratch, line) = (Scratch::new(), format!("{DEEP} --threads 1"));
    kill_at(&scratch, &line, 3, Duration::ZERO);
    for file in [&files(&scratch, "run")[0], files(&scratch, "checkpoint").last().unwrap()] {
        let whole = fs::read(file).unwrap();
        let mut flipped = whole.clone();
        flipped[whole.len() - 1] ^= 4;
        for harmed in [&whole[..whole.len() - 1], &flipped] {
            fs::write(file, harmed).unwrap();
            scratch.run(&words(&line)).exits(2).says("is damaged").says(file.file_name().unwrap().to_str().unwrap());
        }
        fs::write(file, whole).unwrap();
    }
    for other in
        [line.replace("disks=7", "disks=6"), format!("{line} --goal on[7]==2"), format!("{line} --avoid on[7]==2")]
    {
        scratch.run(&words(&other)).exits(2).says("holds another search");
    }
    scratch.run(&words(&format!("{DEEP} --processes 2"))).exits(2).says("the same processes and threads");
    assert_solved(scratch.run(&words(&line)));
}

#[test]
fn a_lost_worker_ends_the_run_and_the_same_commands_go_on() {
    let scratch = Scratch::new();
    write_hosts(&scratch);
    let both = || [0, 1].map(|process| start(&scratch, &format!("{DEEP} --hosts hosts --process {process}")));
    for (victim, checkpoint) in [(1, 5), (0, 15)] {
        let mut processes = Vec::from(both());
        await_checkpoint(&scratch, &mut processes[0], checkpoint);
        processes[victim].kill().unwrap();
        finish(processes.remove(victim));
        let survivor =
            finish(processes.remove(0)).exits(3).says(&format!("a worker of the cluster was lost (process {victim}"));
        assert!(!survivor.stderr.contains("panicked") && latest_checkpoint(&scratch) >= checkpoint);
    }
    both().map(finish).into_iter().for_each(assert_solved);
}

#[test]
fn workers_with_different_puzzles_refuse_each_other() {
    let scratch = Scratch::new();
    write_hosts(&scratch);
    let line = |process| format!("solve hanoi --level 1 --set disks={} --hosts hosts --process {process}", 4 + process);
    for process in [0, 1].map(|process| start(&scratch, &line(process))) {
        finish(process).exits(2).says("cannot form the cluster");
    }
}

#[test]
fn a_loopback_address_that_peers_cannot_reach_is_refused_until_another_is_given() {
    let scratch = Scratch::new();
    let [first, _] = write_hosts(&scratch);
    // Process 0 connects to nobody, so the second address, which is reserved for documentation, is never used.
    scratch.write("debian", "127.0.1.1:7001\n192.0.2.1:7001\n");
    let line = format!("{DEEP} --hosts debian --process 0");
    scratch.run(&words(&line)).exits(2).says("loopback address 127.0.1.1:7001").says("--listen 0.0.0.0:7001");
    let lines = [format!("{line} --listen {first}"), format!("{DEEP} --hosts hosts --process 1")];
    lines.map(|line| start(&scratch, &line)).map(finish).into_iter().for_each(assert_solved);
}

#[test]
fn a_timeout_of_one_process_is_reported_by_all() {
    let scratch = Scratch::with("a.puz", "var n: 0..999999999999\nmove up() { n += 1 }\ngoal n == 999999999999");
    write_hosts(&scratch);
    let line = |flags| format!("solve a.puz --json --work-dir work --hosts hosts {flags}");
    let other = start(&scratch, &line("--process 0"));
    // The time may run out before the cluster has formed, and then the other process goes on waiting.
    for seconds in [1, 4, 16] {
        let output = scratch.run(&words(&format!("{} --timeout {seconds}", line("--process 1")))).exits(3);
        assert!(!output.stderr.contains("panicked"));
        if scratch.path("work/level-1/puzl-1.lock").exists() {
            break;
        }
    }
    let other = finish(other).exits(3);
    assert!(other.json()["limit"] == "time" && !other.stderr.contains("panicked"));
}

#[test]
fn mistakes_in_the_flags_are_named() {
    let scratch = Scratch::new();
    let hosts = [
        ("127.0.0.1\n", "line 1"),
        ("127.0.0.1:7001\n127.0.0.1:7001\n", "listed twice"),
        ("# none\n", "lists no hosts"),
        ("127.0.0.1:7001\n", "from 0 to 0"),
    ];
    for (text, complaint) in hosts {
        scratch.write("hosts", text);
        scratch.run(&words("solve jugs --hosts hosts --process 1")).exits(2).says(complaint);
    }
    scratch.run(&words("solve jugs --hosts absent --process 0")).exits(2).says("cannot read absent");
    scratch.run(&words("solve jugs --hosts hosts")).exits(2).says("--process");
    scratch.run(&words("solve jugs --work-dir hosts")).exits(2).says("cannot use");
}

#[test]
fn the_memory_limit_suggests_the_disk_where_the_search_then_fits() {
    let (scratch, line) = (Scratch::new(), "solve klotski --level 1 --algo bfs --memory 20K");
    scratch.run(&words(line)).exits(3).says("--work-dir");
    scratch.run(&words(&format!("{line} --work-dir work"))).exits(0).says("moves = 81");
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::process::Command;

    fn signal(child: &Child, name: &str) {
        assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {}", child.id())]).status().unwrap().success());
    }

    #[test]
    fn a_second_run_is_refused_and_ctrl_c_keeps_the_checkpoint() {
        let scratch = Scratch::new();
        let mut first = start(&scratch, DEEP);
        await_checkpoint(&scratch, &mut first, 5);
        signal(&first, "STOP");
        let second = scratch.run(&words(DEEP));
        signal(&first, "INT");
        signal(&first, "CONT");
        second.exits(2).says("in use by another run");
        assert!(finish(first).exits(130).json()["lower_bound"].as_u64() >= Some(4));
        assert!(latest_checkpoint(&scratch) >= 5);
        assert_solved(scratch.run(&words(DEEP)));
    }

    #[test]
    fn ctrl_c_or_a_full_disk_on_one_machine_ends_them_all_and_keeps_the_checkpoints() {
        let scratch = Scratch::new();
        write_hosts(&scratch);
        let line = |process| format!("{DEEP} --hosts hosts --process {process}");
        let mut both = [0, 1].map(|process| start(&scratch, &line(process)));
        await_checkpoint(&scratch, &mut both[0], 3);
        signal(&both[1], "INT");
        for output in both.map(finish) {
            assert!(!output.exits(130).stderr.contains("panicked") && latest_checkpoint(&scratch) >= 3);
        }
        let roomy = start(&scratch, &line(0));
        for output in [with_small_disk(&scratch, &line(1)), finish(roomy)] {
            assert!(!output.exits(3).says("no room to write").stderr.contains("panicked"));
        }
        assert!(latest_checkpoint(&scratch) > 10);
        [0, 1].map(|process| start(&scratch, &line(process))).map(finish).into_iter().for_each(assert_solved);
    }

    /// A limit on the size of files makes a write fail part of the way, as a full disk does.
    fn with_small_disk(scratch: &Scratch, line: &str) -> Output {
        let mut limited = Command::new("sh");
        limited.args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$@\"", "sh", crate::common::PUZL]).args(words(line));
        limited.current_dir(scratch.path("")).output().unwrap().into()
    }

    #[test]
    fn a_full_disk_stops_the_search_and_it_goes_on_when_there_is_room() {
        for flags in ["--threads 1", "--processes 2"] {
            let (scratch, line) = (Scratch::new(), format!("{DEEP} {flags}"));
            with_small_disk(&scratch, &line).exits(3).says("no room to write");
            assert!(latest_checkpoint(&scratch) > 10);
            assert_solved(scratch.run(&words(&line)));
        }
    }
}

/// What a release has stored must open in every later one. So these folders are never written again: a change to the
/// packing of states, to a bundled puzzle's rules or to the files needs a migration that passes this test.
#[test]
fn directories_of_format_1_are_resumed() {
    for (folder, line, key, answer) in [
        ("rules", "solve klotski --level 1", "cost", 81),
        ("general", "solve hanoi --level 1 --no-opt ground", "cost", 255),
        ("count", "explore --count hanoi --level 1", "states", 6561),
    ] {
        let scratch = Scratch::new();
        for file in fs::read_dir(crate::common::project("tests/large/format-1").join(folder)).unwrap().flatten() {
            scratch.write(&format!("work/level-1/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
        assert!(latest_checkpoint(&scratch) > 1);
        assert_eq!(scratch.run(&words(&format!("{line} --json --work-dir work"))).exits(0).json()[key], answer);
        assert!(files(&scratch, "checkpoint").is_empty());
    }
}

/// `format-1-more` was written by release 0.1.0. Like the folders above, these are never written again.
#[test]
fn searches_on_every_engine_are_resumed_from_each_format() {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in from.read_dir().unwrap().flatten() {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() { copy(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
        }
    }
    fn has_checkpoint(path: &Path) -> bool {
        path.extension().is_some_and(|it| it == "checkpoint")
            || path.read_dir().into_iter().flatten().flatten().any(|entry| has_checkpoint(&entry.path()))
    }
    for format in ["format-1-more", "format-2"] {
        for (folder, line, flag, key, answer) in [
            ("sokoban-moves", "solve sokoban --level 1", "", "cost", 22),
            ("sokoban-pushes", "solve sokoban --level 1 --metric pushes", "", "cost", 6),
            ("sokoban-general", "solve sokoban --level 1", " --no-opt ground", "cost", 22),
            ("ring-rules", "solve ring.puz", "", "cost", 56),
            ("ring-general", "explore --count ring.puz", " --no-opt ground", "states", 984),
            ("marks", "solve marks.puz", "", "cost", 900),
            ("set-twice", "solve hanoi --level 1 --set disks=2 --set disks=6", "", "cost", 63),
        ] {
            let scratch = Scratch::new();
            copy(&crate::common::project("tests/large/puzzles"), &scratch.path(""));
            copy(&crate::common::project("tests/large").join(format).join(folder), &scratch.path("work"));
            assert!(has_checkpoint(&scratch.path("work")));
            // A stored plan says which passes to leave off. To its search, `ground` is as a pass of a later version.
            let flag = if format == "format-2" { "" } else { flag };
            let output = scratch.run(&words(&format!("{line}{flag} --json --work-dir work")));
            assert_eq!(output.exits(0).json()[key], answer, "{format}/{folder}");
            assert!(!has_checkpoint(&scratch.path("work")), "{format}/{folder} was passed over");
        }
    }
}

#[test]
fn an_edit_ends_a_checkpoint_only_if_it_changes_the_puzzle() {
    let text = "const by = [1, 1, 1, 2]\nvar n: 0..999\nmove go() { n += by[n % 4] }\ngoal n == 998";
    let (scratch, line) = (Scratch::with("a.puz", text), "solve a.puz --no-opt ground --json --work-dir work");
    kill_at(&scratch, line, 3, Duration::ZERO);
    scratch.write("a.puz", text.replace("1, 1, 1, 2", "1, 1, 2, 1"));
    scratch.run(&words(line)).exits(2).says("holds another search");
    scratch.write("a.puz", format!("// Counting\n{text}\nexpect moves = 749"));
    assert_eq!(scratch.run(&words(line)).exits(0).json()["cost"], 749);
}

#[test]
fn a_search_that_had_to_widen_its_states_is_resumed() {
    let text = "piece Mark ghost { k: 0..200 }\nmap 1 by 1\nvar n: 0..900
        move count() { n += 1; if n < 30 { add(Mark { k: n }, (0, 0)) } }\ngoal n == 900";
    let (scratch, line) = (Scratch::with("a.puz", text), "solve a.puz --json --work-dir work");
    let mut child = start(&scratch, line);
    let has_checkpoint = || {
        let entries = fs::read_dir(scratch.path("work/level-1/retry-1")).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).any(|path| path.extension().is_some_and(|it| it == "checkpoint"))
    };
    while !has_checkpoint() {
        assert!(child.try_wait().unwrap().is_none(), "it ended with no retry");
    }
    child.kill().unwrap();
    finish(child);
    assert_eq!(scratch.run(&words(line)).exits(0).json()["cost"], 900);
}

#[test]
fn a_level_finds_its_checkpoints_wherever_it_has_moved_to() {
    let rules = "var n: 0..9999\nmove up() { require n < 9999; n += 1 }\n";
    let long = "level \"long\" { goal n == 900 }\n";
    for new in ["level \"new\" { goal n == 2 }\n", "level \"new\" { use \"jugs\" }\n"] {
        let (scratch, line) = (Scratch::with("a.puz", format!("{rules}{long}")), "solve a.puz --json --work-dir work");
        kill_at(&scratch, line, 3, Duration::ZERO);
        scratch.write("a.puz", format!("{rules}{new}{long}"));
        let stored = files(&scratch, "checkpoint");
        scratch.run(&words(&format!("{line} --level new"))).exits(0);
        assert!(!stored.is_empty() && files(&scratch, "checkpoint") == stored);
        assert_eq!(scratch.run(&words(line)).exits(0).json_lines()[1]["cost"], 900);
        assert!(files(&scratch, "checkpoint").is_empty(), "the search began again elsewhere");
    }
}
