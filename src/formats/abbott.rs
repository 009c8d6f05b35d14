//! Abbott's Revenge contest input: named mazes of crossings with signs.

use super::text::{Text, end_of, number};
use super::{Collection, MAX_SIDE, level};
use crate::source::Problem;
use crate::syntax;
use indexmap::IndexSet;
use std::collections::BTreeMap;

const PREAMBLE: &str = "use \"abbott\"\n";

/// The side of the contest's grid.
const SIDE: usize = 9;

/// The most words in a name.
const MAX_NAME: usize = 100;

/// Clockwise, each with its direction and its step in rows and columns.
const HEADINGS: [(char, &str, isize, isize); 4] =
    [('N', "up", -1, 0), ('E', "right", 0, 1), ('S', "down", 1, 0), ('W', "left", 0, -1)];

/// Each turn, with its quarter turns clockwise.
const TURNS: [(char, usize); 3] = [('L', 3), ('F', 0), ('R', 1)];

/// A crossing by row and column, from 1.
type Crossing = (usize, usize);

/// Where a maze is entered.
#[derive(Clone, Copy, Debug)]
pub struct Entrance {
    at: Crossing,
    /// An index into [`HEADINGS`].
    heading: usize,
}

/// The mazes, and the entrance of each that could be read.
pub fn read(text: Text) -> Result<(Collection, Vec<Option<Entrance>>), Problem> {
    let (mut collection, mut entrances) = (Collection::new(PREAMBLE), Vec::new());
    let all: Vec<&str> = words(text.all()).collect();
    let mut rest = &all[..];
    while let Some((name, body)) = named(text, rest).filter(|(name, _)| *name != "END") {
        if name.eq_ignore_ascii_case("end") && body.is_empty() {
            rest = body;
            break;
        }
        // Only a 0 that stands where a row would begin, or on a line of its own, closes the maze.
        let is_alone = |word: &str| text.line_of(word).trim() == word;
        let closes = |at: usize| body[at] == "0" && (at == 5 || at > 0 && body[at - 1] == "*" || is_alone(body[at]));
        let end = (0..body.len()).find_map(|at| match body[at] {
            "END" if is_alone(body[at]) => Some(at),
            _ => closes(at).then_some(at + 1),
        });
        let words;
        (words, rest) = body.split_at(end.unwrap_or(body.len()));
        let maze = Maze::read(text, name, words);
        entrances.push(maze.as_ref().ok().map(|maze| maze.entrance));
        let declare = |maze: Maze| {
            let fits = |body: &String| syntax::fits(&(PREAMBLE.to_owned() + &level(name, body)));
            Some(maze.declarations(Maze::signs_by_cell))
                .filter(fits)
                .unwrap_or_else(|| maze.declarations(Maze::signs_by_name))
        };
        collection.push(Some(name), text.span(name), maze.map(declare))?;
    }
    if let [_, more, ..] = rest {
        collection.skip(text, text.line_of(more).trim());
    }
    Ok((collection, entrances))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('*').flat_map(split_star).flat_map(str::split_whitespace)
}

/// A maze's name and the words after it. The name is the rest of its line, unless the maze begins on that line.
fn named<'a, 'w>(text: Text<'a>, words: &'w [&'a str]) -> Option<(&'a str, &'w [&'a str])> {
    let is_joined = |pair: &&[&str]| !text.between(pair[0], pair[1]).contains('\n');
    let on_line = 1 + words.windows(2).take(MAX_NAME).take_while(is_joined).count();
    let begins = |at: &usize| words.get(*at..).is_some_and(is_header);
    let length = [on_line].into_iter().chain(1..on_line).find(begins).unwrap_or(on_line);
    Some((text.between(words.first()?, words[length - 1]), &words[length..]))
}

fn split_star(part: &str) -> [&str; 2] {
    part.split_at(part.strip_suffix('*').unwrap_or(part).len()).into()
}

/// Whether the text opens with a name and the numbers that say where a maze starts and ends.
pub fn begins(text: Text) -> bool {
    let first: Vec<&str> = words(text.all()).take(MAX_NAME + 10).collect();
    // Tiles in hex can have an `E` there, but then no sign follows.
    named(text, &first).is_some_and(|(name, body)| match body.get(5..) {
        Some(["0", ..] | []) => is_header(body),
        Some(rest) => is_header(body) && (rest.contains(&"*") || text.line_of(body[0]).trim().ends_with(body[4])),
        None => name == "END" && body.is_empty(),
    })
}

/// Whether any line is one that only this format has.
pub fn resembles(text: Text) -> bool {
    let has_signs = |line: &str| line.ends_with('*') && line.split_whitespace().take(2).filter_map(number).count() == 2;
    text.lines()
        .any(|line| is_header(&words(line).take(5).collect::<Vec<_>>()) && words(line).count() == 5 || has_signs(line))
}

fn is_header(words: &[&str]) -> bool {
    matches!(*words, [a, b, facing, c, d, ..] if heading(facing).is_some() && [a, b, c, d].into_iter().all(|word| number(word).is_some()))
}

fn heading(word: &str) -> Option<usize> {
    let letter = word.parse::<char>().ok()?.to_ascii_uppercase();
    HEADINGS.iter().position(|(known, ..)| *known == letter)
}

struct Maze {
    entrance: Entrance,
    goal: Crossing,
    /// For each heading on arrival, whether each of [`TURNS`] is allowed.
    signs: BTreeMap<Crossing, [[bool; 3]; 4]>,
}

impl Maze {
    fn read(text: Text, name: &str, words: &[&str]) -> Result<Maze, Problem> {
        let end = end_of(words.last().unwrap_or(&name));
        let mut words = words.iter().copied();
        let mut next = || words.next().unwrap_or(end);
        let coordinate = |word: &str, what: &str| match number(word) {
            Some(value @ 1..=MAX_SIDE) => Ok(value),
            Some(_) => Err(text.error(word, format!("a {what} is from 1 to the limit of {MAX_SIDE}"), "")),
            None => Err(text.error(word, format!("expected a {what}"), "a number belongs here")),
        };

        let at = (coordinate(next(), "row")?, coordinate(next(), "column")?);
        let facing = next();
        let heading =
            heading(facing).ok_or_else(|| text.error(facing, "expected a heading", "one of N, E, S and W"))?;
        let goal = (coordinate(next(), "row")?, coordinate(next(), "column")?);
        let mut maze = Maze { entrance: Entrance { at, heading }, goal, signs: BTreeMap::new() };
        loop {
            let row = match next() {
                "0" => return Ok(maze),
                "" => return Err(text.error(end, "the maze has no end", "a line with `0` belongs after this")),
                word => coordinate(word, "row")?,
            };
            let signs = maze.signs.entry((row, coordinate(next(), "column")?)).or_default();
            for word in std::iter::repeat_with(&mut next).take_while(|word| *word != "*") {
                add_sign(signs, word).ok_or_else(|| {
                    let problem = text.error(word, "expected a sign, or `*` after the last", "");
                    problem.with_help("a sign is one of N, E, S and W, then any of L, F and R")
                })?;
            }
        }
    }

    fn declarations(&self, signs: fn(&Maze, Crossing) -> String) -> String {
        let crossings = || self.signs.keys().chain([&self.entrance.at, &self.goal]);
        let height = crossings().map(|(row, _)| *row).fold(SIDE, usize::max);
        let width = crossings().map(|(_, column)| *column).fold(SIDE, usize::max);
        let (start, facing) = (cell(self.entrance.at), HEADINGS[self.entrance.heading].1);
        let text = format!("map {width} by {height}\n");

        let (row, column) = self.entrance.step().at;
        if !(1..=height).contains(&row) || !(1..=width).contains(&column) {
            let text = text + "// The first step leaves the grid, so no sign is ever read and nothing is solved.\n";
            return text + &format!("start {{ add(Walker {{ facing: {facing} }}, {start}) }}\ngoal false");
        }
        let ends = format!("start {{ enter({start}, {facing}) }}\ngoal Walker.cell == {}", cell(self.goal));
        text + &signs(self, (height, width)) + &ends
    }

    /// A line for each crossing that has a sign.
    fn signs_by_cell(&self, _last: Crossing) -> String {
        let entries: Vec<String> = self
            .signs
            .iter()
            .filter_map(|(at, signs)| Some(format!("  {}: {{ {} }},\n", cell(*at), table(signs)?)))
            .collect();
        if entries.is_empty() { String::new() } else { format!("sign = {{\n{}}}\n", entries.concat()) }
    }

    /// A constant for each of the at most 4,096 different signs, and their names row by row. The largest maze then
    /// stays within the limits of a .puz text.
    fn signs_by_name(&self, (height, width): Crossing) -> String {
        let mut distinct = IndexSet::new();
        let mut name = |at| match self.signs.get(&at).and_then(table) {
            Some(entries) => format!("s{},", distinct.insert_full(entries).0),
            None => "{},".to_owned(),
        };
        let row = |row| format!("  {}\n", (1..=width).map(|column| name((row, column))).collect::<Vec<_>>().join(" "));
        let rows: String = (1..=height).map(row).collect();
        let constant = |(number, entries)| format!("const s{number} = {{ {entries} }}\n");
        format!("{}sign = [\n{rows}]\n", distinct.iter().enumerate().map(constant).collect::<String>())
    }
}

fn cell((row, column): Crossing) -> String {
    format!("({}, {})", column - 1, row - 1)
}

fn add_sign(signs: &mut [[bool; 3]; 4], word: &str) -> Option<()> {
    let (facing, turns) = word.split_at_checked(1)?;
    let allowed = &mut signs[heading(facing)?];
    for letter in turns.chars() {
        allowed[TURNS.iter().position(|(turn, _)| turn.eq_ignore_ascii_case(&letter))?] = true;
    }
    Some(())
}

/// The entries of one crossing's table, if it has any.
fn table(signs: &[[bool; 3]; 4]) -> Option<String> {
    let entry = |((_, direction, ..), allowed): (&(char, &str, isize, isize), &[bool; 3])| {
        let turns: Vec<String> =
            TURNS.iter().zip(allowed).filter(|(_, on)| **on).map(|((turn, _), _)| turn.to_string()).collect();
        (!turns.is_empty()).then(|| format!("{direction}: {{{}}}", turns.join(", ")))
    };
    let entries: Vec<String> = HEADINGS.iter().zip(signs).filter_map(entry).collect();
    (!entries.is_empty()).then(|| entries.join(", "))
}

impl Entrance {
    fn step(self) -> Entrance {
        let (_, _, rows, columns) = HEADINGS[self.heading];
        Entrance { at: (self.at.0.saturating_add_signed(rows), self.at.1.saturating_add_signed(columns)), ..self }
    }

    /// The contest's lines for the route that the printed `moves` take, such as `go(L)`.
    pub fn route(self, moves: &[String]) -> String {
        let mut walker = self.step();
        let mut crossings = vec![self.at, walker.at];
        for label in moves {
            let quarters = TURNS.iter().find(|(turn, _)| label.contains(*turn)).map_or(0, |(_, quarters)| *quarters);
            walker = Entrance { heading: (walker.heading + quarters) % 4, ..walker }.step();
            crossings.push(walker.at);
        }
        let words: Vec<String> = crossings.iter().map(|(row, column)| format!("({row},{column})")).collect();
        words.chunks(10).map(|line| format!("  {}\n", line.join(" "))).collect::<Vec<_>>().concat()
    }
}
