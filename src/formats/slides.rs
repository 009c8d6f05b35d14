//! Moves of a piece as Rush Hour's players write them: `BU1`, `B up 2`, `A+4`.

use super::lurd::MAX_MOVES;
use super::text::number;

const DIRECTIONS: [&str; 4] = ["up", "down", "left", "right"];

/// The single steps that some words stand for, each as `(B, up)`, if they are all in this notation.
///
/// `is_across` says whether the piece with a symbol is wider than it is high, if there is one.
pub fn read(words: &[&str], is_across: impl Fn(&str) -> Option<bool>) -> Option<Vec<String>> {
    let (mut steps, mut words) = (Vec::new(), words.iter().copied().peekable());
    while let Some(word) = words.next() {
        let (written, rest) = word.split_at(word.ceil_char_boundary(1));
        let cases = [written.to_owned(), written.to_uppercase(), written.to_lowercase()];
        let (piece, is_wide) = cases.iter().find_map(|piece| Some((piece, is_across(piece)?)))?;
        let rest = if rest.is_empty() { words.next()? } else { rest };
        let (way, count) = rest.split_at(rest.find(|c: char| c.is_ascii_digit()).unwrap_or(rest.len()));
        let direction = match way.to_lowercase().as_str() {
            "-" => DIRECTIONS[2 * usize::from(is_wide)],
            "+" => DIRECTIONS[2 * usize::from(is_wide) + 1],
            way => DIRECTIONS.into_iter().find(|name| *name == way || name[..1] == *way)?,
        };
        let count = match count {
            "" => words.next_if(|next| number(next).is_some() && is_across(next).is_none()).unwrap_or("1"),
            _ => count,
        };
        let count = number(count).filter(|count| (1..=MAX_MOVES - steps.len()).contains(count))?;
        steps.extend(std::iter::repeat_n(format!("({piece}, {direction})"), count));
    }
    Some(steps)
}
