//! Runs the examples of `README.md` and `docs/*.md`. Set `PAGE` to part of a name to run only that page.
//!
//! - A `puz` block is a whole file, which must check without a warning and whose `expect`s must hold.
//!   With `file=NAME` it is saved for the later blocks of its page. With `error` it must fail to check.
//! - Any other block with `file=NAME` is only saved.
//! - In a `console` block, each `$ puzl …` line is run, and its standard output and then its standard error are compared
//!   with the lines below it. A line `...` stands for any lines, and `…` for any text within a line. Commands may be
//!   joined by `|`, and take `< FILE` and `> FILE`. `$ cat FILE` and `$ echo WORDS` work too.
//! - A picture that an example writes must be the same as the one of that name in `docs/images`, if there is one.

use crate::common::{Scratch, project};

#[test]
fn every_example_in_the_docs_runs() {
    let docs = project("docs").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let only = std::env::var("PAGE").unwrap_or_default();
    let mut pages: Vec<_> = docs.chain([project("README.md")]).filter(|path| path.is_file()).collect();
    pages.retain(|path| {
        path.extension().is_some_and(|e| e == "md") && path.file_name().unwrap().to_string_lossy().contains(&only)
    });
    assert!(!pages.is_empty(), "no page matches {only:?}");
    let mistakes: Vec<String> = std::thread::scope(|scope| {
        let run = |path: &std::path::Path| {
            let mistakes = run_page(&std::fs::read_to_string(path).unwrap());
            mistakes.into_iter().map(|mistake| format!("{}:{mistake}", path.display())).collect::<Vec<_>>()
        };
        let threads: Vec<_> = pages.iter().map(|path| scope.spawn(move || run(path))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}

#[test]
fn wrong_examples_are_caught() {
    let pages = [
        "```puz\ngoal nothing\n```",
        "```puz\nvar on: bool\nmove flip() { on = true }\ngoal on\nexpect moves = 2\n```",
        "```puz error\nvar on: bool\nmove flip() { on = true }\ngoal on\n```",
        "```console\n$ puzl --version\npuzl\n```",
        "```console\n$ puzl --version\n```",
        "```console\n$ ls\n```",
    ];
    for page in pages {
        assert_eq!(run_page(page).len(), 1, "{page}");
    }
    assert_eq!(run_page("```console\n$ echo 'a  b' c > f\n$ cat f | cat\n...\na…b c\n...\n```"), [""; 0]);
}

/// The mistakes of a page, each after its line number.
fn run_page(page: &str) -> Vec<String> {
    let scratch = Scratch::new();
    let mut mistakes = Vec::new();
    let mut lines = (1..).zip(page.lines());
    while let Some((number, line)) = lines.next() {
        let fence = line.trim_start();
        if !fence.starts_with("```") {
            continue;
        }
        let (indent, info) = (&line[..line.len() - fence.len()], fence.trim_start_matches('`'));
        let close = &fence[..fence.len() - info.len()];
        let inside = lines.by_ref().take_while(|(_, line)| line.trim() != close);
        let body: Vec<&str> = inside.map(|(_, line)| line.strip_prefix(indent).unwrap_or(line)).collect();
        let info: Vec<&str> = info.split_whitespace().collect();
        let file = info.iter().find_map(|word| word.strip_prefix("file="));
        let name = file.unwrap_or("example.puz");
        if file.is_some() || info.first() == Some(&"puz") {
            scratch.write(name, body.join("\n") + "\n");
        }
        let found = match info.first() {
            Some(&"puz") => run_puzzle(&scratch, name, info.contains(&"error")).err().into_iter().collect(),
            Some(&"console") => run_session(&scratch, &body),
            _ => Vec::new(),
        };
        mistakes.extend(found.into_iter().map(|mistake| format!("{number}: {mistake}")));
    }
    for image in project("docs/images").read_dir().unwrap().map(|entry| entry.unwrap()) {
        let made = std::fs::read(scratch.path("").join(image.file_name())).ok();
        mistakes.extend(
            made.filter(|made| *made != std::fs::read(image.path()).unwrap())
                .map(|_| format!("1: {} is out of date", image.path().display())),
        );
    }
    mistakes
}

fn run_puzzle(scratch: &Scratch, name: &str, must_fail: bool) -> Result<(), String> {
    let checked = scratch.run(&["check", name]);
    if must_fail {
        return if checked.code == 2 {
            Ok(())
        } else {
            Err(format!("`check` should fail, but exits {}", checked.code))
        };
    }
    if checked.code != 0 || !checked.stderr.is_empty() {
        return Err(format!("it does not check cleanly\n{}", checked.stderr));
    }
    let tested = scratch.run(&["test", name]);
    if tested.code == 0 { Ok(()) } else { Err(format!("`test` fails\n{}{}", tested.stdout, tested.stderr)) }
}

fn run_session(scratch: &Scratch, lines: &[&str]) -> Vec<String> {
    let mut mistakes = Vec::new();
    for entry in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
        let printed =
            entry[0].strip_prefix("$ ").ok_or("it is not a command".into()).and_then(|line| run_line(scratch, line));
        match printed {
            Ok(printed) if lines_match(trimmed(&entry[1..]), trimmed(&printed.lines().collect::<Vec<_>>())) => {}
            Ok(printed) => mistakes.push(format!("`{}` prints\n{printed}", entry[0])),
            Err(why) => mistakes.push(format!("`{}`: {why}", entry[0])),
        }
    }
    mistakes
}

/// Runs a pipeline, and returns what a terminal would show.
fn run_line(scratch: &Scratch, line: &str) -> Result<String, String> {
    let (mut piped, mut errors) = (String::new(), String::new());
    for command in split_words(line).split(|word| word == &Word::Operator('|')) {
        let (mut args, mut output) = (Vec::new(), None);
        let mut words = command.iter();
        while let Some(word) = words.next() {
            match word {
                Word::Text(text) => args.push(text.as_str()),
                Word::Operator(operator) => match (operator, words.next()) {
                    ('<', Some(Word::Text(file))) => piped = scratch.read(file),
                    ('>', Some(Word::Text(file))) => output = Some(file),
                    _ => return Err(format!("a shell would not take this `{operator}`; quote it")),
                },
            }
        }
        piped = match args[..] {
            ["puzl", ..] => {
                let ran = scratch.run_with_stdin(&args[1..], &piped);
                errors += &ran.stderr;
                ran.stdout
            }
            ["cat"] => piped,
            ["cat", file] => scratch.read(file),
            ["echo", ..] => args[1..].join(" ") + "\n",
            _ => return Err("only puzl, cat and echo can run here; use an `sh` block".into()),
        };
        if let Some(file) = output {
            scratch.write(file, std::mem::take(&mut piped));
        }
    }
    Ok(piped + &errors)
}

#[derive(PartialEq)]
enum Word {
    Text(String),
    Operator(char),
}

/// Splits a line as a shell does.
fn split_words(line: &str) -> Vec<Word> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in line.chars() {
        match c {
            _ if quote == Some(c) => quote = None,
            '\'' | '"' if quote.is_none() => (quote, word) = (Some(c), word.or(Some(String::new()))),
            '#' if quote.is_none() && word.is_none() => break,
            ' ' | '|' | '<' | '>' | '(' | ')' | ';' | '&' if quote.is_none() => {
                words.extend(word.take().map(Word::Text));
                words.extend((c != ' ').then_some(Word::Operator(c)));
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word.map(Word::Text));
    words
}

fn trimmed<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    &lines[..lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1)]
}

fn lines_match(wanted: &[&str], printed: &[&str]) -> bool {
    match wanted {
        [] => printed.is_empty(),
        [line, rest @ ..] if line.trim() == "..." => {
            (0..=printed.len()).any(|skip| lines_match(rest, &printed[skip..]))
        }
        [line, rest @ ..] => {
            printed.first().is_some_and(|first| text_matches(line.trim_end(), first.trim_end()))
                && lines_match(rest, &printed[1..])
        }
    }
}

fn text_matches(wanted: &str, printed: &str) -> bool {
    let Some((head, rest)) = wanted.split_once('…') else { return wanted == printed };
    printed
        .strip_prefix(head)
        .is_some_and(|tail| (0..=tail.len()).filter_map(|skip| tail.get(skip..)).any(|tail| text_matches(rest, tail)))
}
