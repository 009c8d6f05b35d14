//! No command destroys work, and no file that a puzzle names leaks.

use crate::common::{Output, PUZL, Scratch};
use std::fs;

const PUZZLE: &str = "var n: 0..3\nmove inc() { require n < 3; n += 1 }\ngoal n == 3\n";
const SOKOBAN: &str = "#####\n#@$.#\n#####\n";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn no_output_replaces_an_input() {
    let scratch = Scratch::with("a.puz", "use \"./rules.puz\"");
    scratch.write("rules.puz", PUZZLE);
    scratch.write("b.svg", PUZZLE);
    fs::hard_link(scratch.path("a.puz"), scratch.path("twin.dot")).unwrap();
    for line in [
        "graph a.puz -o a.puz --to dot",
        "graph a.puz -o ./rules.puz --to json",
        "graph a.puz -o twin.dot",
        "solve b.svg --animate b.svg",
        "import a.puz -o a.puz --force",
        "train a.puz -o rules.puz --force",
    ] {
        scratch.run(&words(line)).exits(2).says("own file, or another input");
    }
    assert_eq!(
        [scratch.read("a.puz"), scratch.read("rules.puz"), scratch.read("b.svg")],
        ["use \"./rules.puz\"", PUZZLE, PUZZLE]
    );
}

#[test]
fn import_and_train_replace_a_file_only_when_told_to() {
    let scratch = Scratch::with("a.xsb", SOKOBAN);
    for line in ["import a.xsb -o kept", "train 2048 --level 2x2 --games 5 -o kept"] {
        scratch.write("kept", "my work");
        assert_eq!(scratch.run(&words(line)).exits(2).says("--force").stdout, "");
        assert_eq!(scratch.read("kept"), "my work");
        scratch.run(&words(&format!("{line} --force"))).exits(0);
        assert_ne!(fs::read(scratch.path("kept")).unwrap(), b"my work");
    }
    scratch.run(&words("train 2048 --level 2x2 --games 5 -o ./kept --from kept")).exits(0);
    scratch.run(&words("train 2048 --level 2x2 --games 5 -o a.xsb --from kept")).exits(2);
}

#[test]
fn a_closed_pipe_loses_no_training_and_no_animation() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run_unread(&words("train 2048 --level 2x2 --games 50 -o player")).exits(0).stderr, "");
    let more = scratch.run(&words("train 2048 --level 2x2 --games 1 --from player -o player --json")).exits(0).json();
    assert!(more["total_games"].as_u64() > Some(5), "{more}");
    scratch.run_unread(&words("solve jugs --animate a.svg")).exits(0);
    assert!(scratch.read("a.svg").ends_with("</svg>\n"));
}

#[test]
fn use_takes_only_puz_files() {
    let scratch = Scratch::with("x.env", "TOKEN=hunter2\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink("x.env", scratch.path("link.puz")).unwrap();
    for path in ["../x.env"].into_iter().chain(cfg!(unix).then_some("../link.puz")) {
        scratch.write("in/a.puz", format!("use \"{path}\""));
        let ran = scratch.run(&["check", "in/a.puz", "--json"]).exits(2).says("only .puz files");
        let error = puzl::Puzzle::open(scratch.path("in/a.puz")).unwrap_err();
        assert!(!format!("{ran:?}{error}").contains("hunter2"), "{ran:?}{error}");
    }
}

#[test]
fn no_command_passes_on_the_escape_codes_of_a_file() {
    let text = "puzzle \"T@\"\n// c@\npiece Box\nlegend { 'b' = Box }\nshow { Box = \"@\" }\nmove go(b: Box, d: Dir) { step(b, d) } // m@
        level \"L@\" {\nmap \"\"\"b..\"\"\"\ngoal (not free((2, 0)) // g@\n)\n}\n";
    for code in ["\x1b]0;x\x07", "\u{9b}2J", "\u{202e}"] {
        let scratch = Scratch::with("a.puz", text.replace("Box = \"@\"", "Box = 'x'").replace('@', code));
        let lines =
            ["explore --hardest", "generate --tries 3 --standalone", "solve --show", "hint", "graph -o - --to json"];
        for line in lines.iter().flat_map(|line| [format!("{line} a.puz"), format!("{line} a.puz --json")]) {
            let ran = scratch.run(&words(&line)).exits(0);
            assert!(
                !(ran.stdout.clone() + &ran.stderr).contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
                "{line}: {ran:?}"
            );
        }
        assert_eq!(scratch.run(&["solve", "a.puz", "--json"]).json()["level"], format!("L{code}"));
    }
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::io::{BufRead, BufReader};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    use std::process::{Child, Command};

    fn shell(scratch: &Scratch, script: &str) -> Output {
        Command::new("sh").args(["-c", script, PUZL]).current_dir(scratch.path("")).output().unwrap().into()
    }

    #[test]
    fn a_stream_is_added_to_and_never_replaced() {
        let scratch = Scratch::with("a.puz", PUZZLE);
        let graph = scratch.run(&words("graph a.puz --to dot -o -")).exits(0).stdout;
        for to in ["/dev/stdout >> log", "/dev/stderr 2>> log", "/dev/fd/3 3>> log", "log >> log"] {
            scratch.write("log", "so far\n");
            shell(&scratch, &format!("\"$0\" graph a.puz --to dot -o {to}")).exits(0);
            assert_eq!(scratch.read("log"), format!("so far\n{graph}"), "{to}");
        }
        shell(&scratch, "\"$0\" graph - --to dot -o a.puz < a.puz").exits(2);
        assert_eq!(scratch.read("a.puz"), PUZZLE);
    }

    #[test]
    fn a_rewritten_file_keeps_its_owner_its_mode_and_its_links() {
        for (text, is_linked) in [("goal  true", false), ("goal  true", true), ("goal true;var n:bool", true)] {
            let scratch = Scratch::with("a.puz", text);
            let (file, wanted) = (scratch.path("a.puz"), scratch.run_with_stdin(&["fmt", "-"], text).stdout);
            fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
            // Only root may give a file away.
            let _ = chown(&file, Some(4321), Some(4321));
            symlink("a.puz", scratch.path("soft.puz")).unwrap();
            is_linked.then(|| fs::hard_link(&file, scratch.path("hard.puz")).unwrap());
            let facts = || file.metadata().map(|it| (it.uid(), it.gid(), it.mode(), it.nlink())).unwrap();
            let before = facts();
            scratch.run(&["fmt", "soft.puz"]).exits(0);
            assert_eq!((facts(), scratch.read(if is_linked { "hard.puz" } else { "a.puz" })), (before, wanted));
            assert!(scratch.path("soft.puz").is_symlink());
            assert_eq!(scratch.path("").read_dir().unwrap().count(), 2 + usize::from(is_linked));
        }
    }

    fn send(signal: &str, child: &Child) {
        shell(&Scratch::new(), &format!("kill -s {signal} {}", child.id())).exits(0);
    }

    fn games_in(scratch: &Scratch) -> u64 {
        let line = "train 2048 --level 2x2 --games 1 --from player -o player --json";
        scratch.run(&words(line)).exits(0).json()["total_games"].as_u64().unwrap() - 1
    }

    #[test]
    fn training_is_saved_as_it_goes_and_at_any_signal() {
        for signal in ["TERM", "HUP", "INT", "KILL"] {
            let scratch = Scratch::new();
            let line = "train 2048 --level 2x2 --time 10m --threads 1 --save-every 1ms -o player";
            let mut child = scratch.command(&words(line)).spawn().unwrap();
            while !scratch.path("player").exists() {
                assert!(child.try_wait().unwrap().is_none());
            }
            send(signal, &child);
            // Under `nohup`, the test itself has SIGHUP ignored.
            (signal == "HUP").then(|| send("INT", &child));
            let ran = Output::from(child.wait_with_output().unwrap());
            assert!(signal == "KILL" || ran.exits(130).stdout.contains("wrote player"), "{signal}");
            assert!(games_in(&scratch) > 0);
        }
    }

    #[test]
    fn nohup_still_shields_a_search() {
        let levels = "level \"a\" { goal n == 1 }\nlevel \"b\" { }";
        let scratch = Scratch::with("a.puz", format!("{}\n{levels}", crate::solve::ENDLESS));
        let mut command = Command::new("sh");
        command.args(["-c", "trap '' HUP; exec \"$0\" solve a.puz --json --timeout 1s", PUZL]);
        let mut child = command.current_dir(scratch.path("")).stdout(std::process::Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.next();
        send("HUP", &child);
        assert_eq!(child.wait().unwrap().code(), Some(3));
    }
}
