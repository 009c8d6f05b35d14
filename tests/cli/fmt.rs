//! `puzl fmt`

use crate::common::Scratch;

const UNTIDY: &str = "var n:0..1 // kept\ngoal n==0";
const TIDY: &str = "var n: 0..1 // kept\ngoal n == 0\n";

#[test]
fn check_names_the_file_and_changes_nothing() {
    let scratch = Scratch::with("a.puz", UNTIDY);
    scratch.run(&["fmt", "--check", "a.puz"]).exits(1).says("a.puz is not formatted");
    assert_eq!(scratch.read("a.puz"), UNTIDY);
    scratch.run(&["fmt", "a.puz"]).exits(0);
    assert_eq!(scratch.read("a.puz"), TIDY);
    assert_eq!(scratch.run(&["fmt", "--check", "a.puz"]).exits(0).stdout, "");
}

#[test]
fn standard_input_is_printed_with_its_mark_and_line_ends() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(Scratch::new().run_with_stdin(&["fmt", "-"], TIDY).exits(0).stdout, TIDY);
    assert_eq!(Scratch::new().run_with_stdin(&["fmt", "-"], windows(UNTIDY)).exits(0).stdout, windows(TIDY));
}

#[test]
fn what_cannot_be_formatted_is_left_alone_and_stops_nothing() {
    let cases: [(&[u8], &str); 3] = [
        (b"goal  (", "expected a value"),
        (b"####\n#@*#\n####", "not a .puz file"),
        (b"goal  true // \xe9", "not UTF-8"),
    ];
    for (bytes, why) in cases {
        let scratch = Scratch::with("bad", bytes);
        scratch.write("good.puz", UNTIDY);
        scratch.run(&["fmt", "bad", "good.puz"]).exits(2).says(why);
        assert_eq!(std::fs::read(scratch.path("bad")).unwrap(), bytes);
        assert_eq!(scratch.read("good.puz"), TIDY);
    }
}
