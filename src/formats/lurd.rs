//! Solutions as letters. In Sokoban `l`, `u`, `r` and `d` walk, and their capitals push.

use super::run_length;

/// The most moves that a compressed solution may stand for, unless its text is longer still.
pub(super) const MAX_MOVES: usize = 1_000_000;

/// Each letter with its direction, its walk and its push.
const LETTERS: [(char, [&str; 3]); 4] = [
    ('l', ["left", "walk(left)", "push(left)"]),
    ('u', ["up", "walk(up)", "push(up)"]),
    ('r', ["right", "walk(right)", "push(right)"]),
    ('d', ["down", "walk(down)", "push(down)"]),
];

/// The letters for printed moves, if each is a walk or a push.
pub fn write<'a>(moves: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let letter = |label| {
        let (letter, [_, walk, _]) = LETTERS.iter().find(|(_, labels)| labels[1..].contains(&label))?;
        Some(if label == *walk { *letter } else { letter.to_ascii_uppercase() })
    };
    moves.into_iter().map(letter).collect()
}

/// The moves that `text` stands for, if it is letters, perhaps with counts, groups, spaces and commas.
///
/// With no move called `walk`, each is a bare direction. Letters of one case do not tell a walk from a push, so then
/// `play` is asked to make each move in turn, and to say whether it was legal.
pub fn read(
    text: &str,
    is_move: impl Fn(&str) -> bool,
    mut play: impl FnMut(&str) -> bool,
) -> Option<Vec<&'static str>> {
    // A `*` is where a saved game was left, after some moves were taken back.
    let text = text.replace(|c: char| c.is_whitespace() || c == '*' || c == ',', "");
    let letters = run_length::expand(&text, MAX_MOVES.max(text.len())).ok()?;
    let labels = |c: char| LETTERS.iter().find(|(letter, _)| letter.eq_ignore_ascii_case(&c)).map(|(_, labels)| labels);
    letters.chars().try_for_each(|c| labels(c).map(drop))?;
    let mut is_in_doubt = !(letters.contains(char::is_lowercase) && letters.contains(char::is_uppercase));
    let can_walk = is_move("walk");
    let label = |c: char| {
        let &[direction, walk, push] = labels(c)?;
        let meant = if c.is_lowercase() { [walk, push] } else { [push, walk] };
        let legal = (can_walk && is_in_doubt).then(|| meant.into_iter().find(|label| play(label))).flatten();
        is_in_doubt = legal.is_some();
        Some(if can_walk { legal.unwrap_or(meant[0]) } else { direction })
    };
    letters.chars().map(label).collect()
}
