//! Sorts the lines of a file into blocks of rows, and the titles, comments and other words round them.

use super::text::Text;
use crate::pasted::{BARS, is_mark, is_rule};

/// What a format makes of one line.
#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Row(Row<'a>),
    Title,
    Comment,
    /// It parts two boards, as a blank line does.
    Gap,
    /// It is drawn round the rows of one board.
    Frame,
}

/// A line with cells on it, in three parts.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub before: &'a str,
    pub cells: &'a str,
    pub after: &'a str,
}

/// Rows with no gap between them.
pub struct Block<'a> {
    /// The title above it, or else the comment.
    pub heading: Option<&'a str>,
    pub rows: Vec<Row<'a>>,
}

pub struct Sheet<'a> {
    pub blocks: Vec<Block<'a>>,
    /// The titles below the first board that belong to none.
    pub unread: Vec<&'a str>,
}

impl<'a> Row<'a> {
    /// `cells` must be a slice of `line`.
    pub fn of(line: &'a str, cells: &'a str) -> Row<'a> {
        let start = Text::new(line).span(cells).range();
        Row { before: &line[..start.start], cells, after: &line[start.end..] }
    }

    /// What stands before the cells, if it has a word in it.
    pub fn label(&self) -> Option<&'a str> {
        trimmed(self.before)
    }
}

/// A title or a remark without the punctuation round it, if any of it is left.
pub fn trimmed(text: &str) -> Option<&str> {
    let is_edge = |c: char| is_mark(c) && !"()".contains(c) || ":=".contains(c);
    let text = text.trim_start_matches(|c| is_edge(c) || c == ')').trim_end_matches(|c| is_edge(c) || c == '(');
    let text = text.strip_suffix(['.', ')']).filter(|number| number.parse::<u64>().is_ok()).unwrap_or(text);
    text.contains(char::is_alphanumeric).then_some(text)
}

/// The lines of a text, less the blank one after each that pasting from a page can add.
pub fn lines(text: Text<'_>) -> Vec<&str> {
    let mut lines: Vec<&str> = text.all().lines().collect();
    if lines.windows(2).all(|pair| pair.iter().any(|line| line.trim().is_empty())) {
        let mut after_text = false;
        lines.retain(|line| !std::mem::replace(&mut after_text, !line.trim().is_empty()) || after_text);
    }
    lines
}

/// The kind of a line that only lays a page out: one of brackets or commas alone, or a rule.
pub fn layout(lines: &[&str], at: usize) -> Option<Kind<'static>> {
    let line = lines[at].trim();
    let has_beside = |marks: &[char]| beside(lines, at).any(|other| other.contains(marks));
    // Hyphens are also the blanks of some boards.
    if is_rule(line) && !(line.bytes().all(|byte| byte == b'-') && has_beside(&['-'])) {
        return Some(if has_beside(&BARS) { Kind::Frame } else { Kind::Gap });
    }
    line.chars().all(is_mark).then_some(Kind::Gap)
}

/// The lines above and below one.
pub fn beside<'a>(lines: &[&'a str], at: usize) -> impl Iterator<Item = &'a str> {
    [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| lines.get(at).copied())
}

pub fn read<'a>(lines: &[&'a str], kind_of: impl Fn(usize) -> Kind<'a>) -> Sheet<'a> {
    let kinds = (0..lines.len()).map(|at| (lines[at].trim(), kind_of(at)));
    let kinds: Vec<_> = kinds.filter(|(_, kind)| !matches!(kind, Kind::Frame)).collect();
    let mut sheet = Sheet { blocks: Vec::new(), unread: Vec::new() };
    let (mut title, mut comment, mut is_open) = (None, None, false);
    for (at, &(line, kind)) in kinds.iter().enumerate() {
        match kind {
            Kind::Row(row) => match sheet.blocks.last_mut().filter(|_| is_open) {
                Some(block) => block.rows.push(row),
                None => sheet.blocks.push(Block { heading: title.take().or(comment.take()), rows: vec![row] }),
            },
            Kind::Title if is_open && matches!(kinds.get(at + 1), Some((_, Kind::Gap))) && !line.ends_with(':') => {
                sheet.unread.push(line)
            }
            Kind::Title => sheet.unread.extend(title.replace(line).filter(|_| !sheet.blocks.is_empty())),
            Kind::Comment => comment = Some(line),
            Kind::Gap | Kind::Frame => {}
        }
        is_open = matches!(kind, Kind::Row(_));
        comment.take_if(|_| is_open);
    }
    sheet.unread.extend(title);
    sheet
}

/// Which end of a puzzle a board is said to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Start,
    Goal,
    /// A goal if the file has a start. On its own, `Final` may well be a level's name.
    End,
}

/// The role in a label such as `start`, `Goal state:` or `target_board`.
pub fn role(label: &str) -> Option<Role> {
    const FILLERS: [&str; 10] =
        ["the", "state", "board", "position", "configuration", "config", "grid", "puzzle", "matrix", "layout"];
    let last_words = label.rsplit_once(['=', ':']).map_or(label, |(name, _)| name);
    let letters = last_words.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let letters = FILLERS.iter().fold(letters, |letters, filler| letters.replace(filler, ""));
    let declared = ["const", "let", "var", "int"].into_iter().filter_map(|keyword| letters.strip_prefix(keyword));
    declared.chain([letters.as_str()]).find_map(|word| match word {
        "start" | "starting" | "initial" | "init" | "begin" | "source" | "from" => Some(Role::Start),
        "goal" | "target" | "desired" | "destination" => Some(Role::Goal),
        "end" | "final" | "finish" | "solved" | "solution" | "to" => Some(Role::End),
        _ => None,
    })
}
