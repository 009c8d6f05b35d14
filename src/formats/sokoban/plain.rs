//! Finds the levels of a text collection, and their titles, among its notes and solutions.

use super::Written;
use crate::formats::sheet;
use crate::formats::text::{Text, number};

const CELLS: &str = "#@+$*.pPbB -_\u{a0}\t";

const PLAYERS: [char; 4] = ['@', '+', 'p', 'P'];

/// The keys that collections have for their notes. A line with any other may be a title with a colon in it.
const KEYS: [&str; 22] = [
    "author",
    "authors",
    "by",
    "collection",
    "set",
    "comment",
    "copyright",
    "date",
    "date created",
    "date of last change",
    "description",
    "difficulty",
    "email",
    "e-mail",
    "homepage",
    "moves",
    "pushes",
    "size",
    "source",
    "http",
    "https",
    "url",
];

#[derive(Clone, Copy, PartialEq)]
enum Line<'a> {
    Blank,
    Row(&'a str),
    /// What follows `Title:`.
    Title(&'a str),
    /// A line that is a title if it stands above a board.
    Caption(&'a str),
    /// A line with a colon, which is a title if it also stands alone.
    Pair(&'a str),
    /// A comment block, a solution, a size, or a known `Key: value`.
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
    let is_alone = |index: usize| {
        gap[..index].last().is_none_or(|line| *line == Line::Blank)
            && gap[index + 1..].iter().all(|it| *it == Line::Blank)
    };
    let (mut above, mut title, mut caption) = (None, None, None);
    for (index, line) in gap.iter().enumerate() {
        let touches_above = has_above && first_blank.is_none_or(|blank| index < blank);
        let touches_below = has_below && last_blank.is_none_or(|blank| index > blank);
        let is_for_above = if touches_above == touches_below { go_below } else { touches_above };
        match *line {
            Line::Title(name) if is_for_above => above = above.or(Some(name)),
            Line::Title(name) if touches_below => title = Some(name),
            Line::Title(name) | Line::Caption(name) if touches_below || !touches_above => caption = Some(name),
            Line::Pair(name) if is_alone(index) && (touches_below || !touches_above) => caption = Some(name),
            _ => {}
        }
    }
    (above, title.or(caption))
}

fn classify(text: Text) -> Vec<Line> {
    // Boards that are each on one line have blank lines between them anyway.
    let raw = if text.all().contains('|') { text.all().lines().collect() } else { sheet::lines(text) };
    let raw: Vec<&str> = raw.into_iter().map(str::trim_end).collect();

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
            Some((key, value))
                if value.is_empty() || key.is_empty() || KEYS.contains(&key.as_str()) || !line.contains(':') =>
            {
                Line::Note
            }
            Some(_) => match caption(line, &mut in_solution) {
                Line::Caption(name) => Line::Pair(name),
                note => note,
            },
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
    // A row of floor alone lies inside a board, unless the parts above and below it each have a player.
    for run in lines.chunk_by_mut(|a, b| matches!((a, b), (Line::Row(_), Line::Row(_)))) {
        let is_floor = |line: &Line| matches!(line, Line::Row(row) if is_empty_row(row));
        let has_player =
            |part: &[Line]| part.iter().any(|line| matches!(line, Line::Row(row) if row.contains(PLAYERS)));
        let mut parts: Vec<&mut [Line]> = run.chunk_by_mut(|a, b| is_floor(a) == is_floor(b)).collect();
        let mut is_complete = false;
        for at in 0..parts.len() {
            let is_between = at > 0 && parts.get(at + 1).is_some_and(|next| !(is_complete && has_player(next)));
            is_complete |= has_player(parts[at]);
            if is_floor(&parts[at][0]) && !is_between {
                parts[at].fill(Line::Blank);
                is_complete = false;
            }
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

/// Whether some lines are surely a board, with its player. A `p` or a `P` could also be a block among others.
pub fn has_level(text: Text) -> bool {
    let has_player = |rows: &[&str]| {
        rows.iter().any(|row| row.contains(['@', '+']))
            || rows.iter().all(|row| is_row(row)) && rows.iter().any(|row| row.contains(PLAYERS))
    };
    text.all().contains(['#', '*'])
        && levels(text).iter().any(|level| {
            let rows: Vec<&str> = level.lines.iter().map(|(row, _)| &**row).collect();
            (rows.len() > 2 || rows[0].contains('|')) && has_player(&rows)
        })
}

/// Whether a line is surely part of a board. Boxes on targets may be its border.
pub fn is_row(line: &str) -> bool {
    let cells = cells_of(line);
    let ends = cells.trim_matches(|c: char| "-_|".contains(c) || c.is_whitespace() || c.is_ascii_digit());
    (cells.contains('#') || ends.starts_with(['*', 'B']) && ends.ends_with(['*', 'B']) && ends.contains(PLAYERS))
        && cells.chars().all(|c| CELLS.contains(c) || c.is_ascii_digit() || "()|".contains(c))
        && !is_numbered(cells)
}

/// Whether a line is a title such as `#12`, `# 1.` or `## 3 (b)`, where a row would end with a wall.
fn is_numbered(line: &str) -> bool {
    let rest = line.trim_start_matches(['#', ' ']);
    line.ends_with(|c: char| c.is_ascii_digit()) && line.trim_start().starts_with('#')
        || rest.len() < line.len()
            && rest.starts_with(|c: char| c.is_ascii_digit())
            && !rest.contains(['#', '*', '$', '@', '|'])
}

fn is_empty_row(cells: &str) -> bool {
    cells.contains(['-', '_'])
        && cells.chars().all(|c| "-_ \t|".contains(c) || c.is_ascii_digit())
        && !cells.ends_with(|c: char| c.is_ascii_digit())
}

fn may_be_row(line: &str) -> bool {
    let cells = cells_of(line).trim();
    let is_heading = cells.starts_with('#') && !cells.trim_start_matches('#').contains(['#', '@', '$', '*']);
    match cells.chars().filter(|c| !CELLS.contains(*c)).count() {
        _ if is_empty_row(cells) => true,
        0 => cells.contains(['@', '+', '$', '*', '.']) || cells.matches('B').count() > 2,
        1 | 2 => cells.matches('#').count() >= 2 && !is_heading,
        _ => false,
    }
}

/// A line without the comment after it.
fn cells_of(line: &str) -> &str {
    line.split(';').next().unwrap_or(line).trim_end()
}

/// The lower-case key of a `Key: value` or `key = value` line, and its value. `Level 3: The Hook` is a caption, not a key.
fn key_and_value(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once([':', '=']).unwrap_or((line, ""));
    let key = key.trim_start_matches([';', ' ', '\t']).trim_end().to_lowercase();
    let is_key = line.contains([':', '='])
        && (line.contains(':') || !key.is_empty())
        && !key.contains(|c: char| c.is_ascii_digit())
        && key != "level";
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
    let is_size = name.split([' ', ',']).count() > 1
        && name.split([' ', ',']).all(|word| word.is_empty() || number(word).is_some());
    if starts_solution(line)
        || is_size
        || is_moves && (*in_solution || letters > 5)
        || !name.contains(char::is_alphanumeric)
    {
        return Line::Note;
    }
    *in_solution = false;
    Line::Caption(name)
}

fn unquoted(title: &str) -> &str {
    ['\'', '"'].into_iter().find_map(|quote| title.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(title)
}
