//! Finds the levels of a text collection, and their titles, among its notes and solutions.

use super::Written;
use crate::formats::text::Text;

const CELLS: &str = "#@+$*.pPbB -_\u{a0}\t";

#[derive(Clone, Copy, PartialEq)]
enum Line<'a> {
    Blank,
    Row(&'a str),
    /// What follows `Title:`.
    Title(&'a str),
    /// A line that is a title if it stands above a board.
    Caption(&'a str),
    /// A comment block, a solution, or any other `Key: value`.
    Note,
}

pub fn levels(text: Text) -> Vec<Written> {
    let lines = classify(text);
    let is_row = |line: &Line| matches!(line, Line::Row(_));
    let runs: Vec<&[Line]> = lines.chunk_by(|a, b| is_row(a) == is_row(b)).collect();
    let titles_go_below = runs.last().is_some_and(|last| last.iter().any(|line| matches!(line, Line::Title(_))));

    let mut levels: Vec<Written> = Vec::new();
    let mut next_title = None;
    for (index, run) in runs.iter().enumerate() {
        if is_row(&run[0]) {
            let lines = run.iter().filter_map(|line| match line {
                Line::Row(row) => Some(((*row).into(), text.span(row))),
                _ => None,
            });
            let lines: Vec<_> = lines.collect();
            levels.push(Written { title: next_title.take(), span: lines[0].1.to(lines[lines.len() - 1].1), lines });
            continue;
        }
        let (above, below) = titles(run, index > 0, index + 1 < runs.len(), titles_go_below);
        if let (Some(level), Some(title)) = (levels.last_mut(), above) {
            level.title = Some(title.to_owned());
        }
        next_title = below.map(str::to_owned);
    }
    levels
}

/// The titles that the lines between two boards give to the board above them, and to the one below.
fn titles<'a>(
    gap: &[Line<'a>],
    has_above: bool,
    has_below: bool,
    go_below: bool,
) -> (Option<&'a str>, Option<&'a str>) {
    let first_blank = gap.iter().position(|line| *line == Line::Blank);
    let last_blank = gap.iter().rposition(|line| *line == Line::Blank);
    let (mut above, mut title, mut caption) = (None, None, None);
    for (index, line) in gap.iter().enumerate() {
        let touches_above = has_above && first_blank.is_none_or(|blank| index < blank);
        let touches_below = has_below && last_blank.is_none_or(|blank| index > blank);
        let is_for_above = if touches_above == touches_below { go_below } else { touches_above };
        match *line {
            Line::Title(name) if is_for_above => above = above.or(Some(name)),
            Line::Title(name) if touches_below => title = Some(name),
            Line::Title(name) | Line::Caption(name) if touches_below || !touches_above => caption = Some(name),
            _ => {}
        }
    }
    (above, title.or(caption))
}

fn classify(text: Text) -> Vec<Line> {
    let mut raw: Vec<&str> = text.all().lines().map(str::trim_end).collect();
    // A file that has been given a blank line after every line, as pasting from a page can do.
    if !text.all().contains('|') && raw.windows(2).all(|pair| pair[0].is_empty() || pair[1].is_empty()) {
        let mut after_text = false;
        raw.retain(|line| !(std::mem::replace(&mut after_text, !line.is_empty()) && line.is_empty()));
    }

    let mut lines: Vec<Line> = Vec::with_capacity(raw.len());
    let (mut comment_start, mut in_solution) = (None, false);
    for line in &raw {
        let kind = match key_and_value(line) {
            _ if line.is_empty() => Line::Blank,
            _ if is_row(line) => Line::Row(cells_of(line)),
            Some((key, value)) if key == "title" && !value.is_empty() => Line::Title(unquoted(value)),
            Some((key, _)) if key == "comment" => {
                comment_start = Some(lines.len());
                Line::Note
            }
            Some((key, _)) if key == "comment-end" || key == "comment_end" => {
                let start = comment_start.take().unwrap_or(lines.len());
                lines[start..].fill(Line::Note);
                Line::Note
            }
            Some(_) => Line::Note,
            None => caption(line, &mut in_solution),
        };
        in_solution = starts_solution(line) || in_solution && !matches!(kind, Line::Row(_));
        lines.push(kind);
    }

    // A row with no wall, or with a slip in it, is known by its neighbours.
    let count = lines.len();
    for (index, neighbour) in
        (1..count).map(|index| (index, index - 1)).chain((1..count).rev().map(|index| (index - 1, index)))
    {
        if matches!(lines[neighbour], Line::Row(_)) && !matches!(lines[index], Line::Row(_)) && may_be_row(raw[index]) {
            lines[index] = Line::Row(cells_of(raw[index]));
        }
    }
    // One or two lines of nothing but `#` are a rule drawn across the page.
    for run in lines.chunk_by_mut(|a, b| matches!((a, b), (Line::Row(_), Line::Row(_)))) {
        if run.len() <= 2
            && run.iter().all(|line| matches!(line, Line::Row(row) if row.trim().bytes().all(|byte| byte == b'#')))
        {
            run.fill(Line::Note);
        }
    }
    lines
}

/// Whether a line is surely part of a board.
pub fn is_row(line: &str) -> bool {
    let cells = cells_of(line);
    cells.contains('#')
        && cells.chars().all(|c| CELLS.contains(c) || c.is_ascii_digit() || "()|".contains(c))
        // `# 12` and `#12` are titles.
        && !cells.ends_with(|c: char| c.is_ascii_digit())
}

fn may_be_row(line: &str) -> bool {
    let cells = cells_of(line).trim();
    match cells.chars().filter(|c| !CELLS.contains(*c)).count() {
        0 => cells == "-" || cells.contains(['@', '+', '$', '*', '.']),
        1 | 2 => cells.matches('#').count() >= 2,
        _ => false,
    }
}

/// A line without the comment after it.
fn cells_of(line: &str) -> &str {
    line.split(';').next().unwrap_or(line).trim_end()
}

/// The lower-case key of a `Key: value` line, and its value. `Level 3: The Hook` is a caption, not a key.
fn key_and_value(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':').unwrap_or((line, ""));
    let key = key.trim_start_matches([';', ' ', '\t']).trim_end().to_lowercase();
    let is_key = line.contains(':') && !key.contains(|c: char| c.is_ascii_digit()) && key != "level";
    (is_key || key == "comment-end" || key == "comment_end").then(|| (key, value.trim()))
}

fn starts_solution(line: &str) -> bool {
    let line = line.trim_start_matches([';', ' ']).to_lowercase();
    ["solution", "best solution", "snapshot", "savegame"].iter().any(|word| line.starts_with(word))
}

fn caption<'a>(line: &'a str, in_solution: &mut bool) -> Line<'a> {
    let name = unquoted(line.trim_start_matches([';', '#', '/', '%', ' ', '\t']).trim_end_matches(['#', ' ']));
    let letters = name.chars().filter(|c| c.is_alphabetic()).count();
    let is_moves = letters > 0 && name.chars().all(|c| "lurdLURD()[]* ".contains(c) || c.is_ascii_digit());
    if starts_solution(line) || is_moves && (*in_solution || letters > 5) || !name.contains(char::is_alphanumeric) {
        return Line::Note;
    }
    *in_solution = false;
    Line::Caption(name)
}

fn unquoted(title: &str) -> &str {
    ['\'', '"'].into_iter().find_map(|quote| title.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(title)
}
