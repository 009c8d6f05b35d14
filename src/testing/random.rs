//! Seeded random programs, for testing one implementation of the language against another.

use super::{plain, wild, worded};
use crate::check::{Document, Overrides};
use crate::model::Model;
use crate::passes::Pass;
use crate::reference;
use std::cell::Cell;
use std::collections::HashSet;

/// A small legal file with one level. Its space has from a few to a few thousand states.
///
/// Even seeds give plain puzzles, often symmetric or nearly so. Odd seeds mix every feature of the language; about one in
/// seven of those has chance, and one in eight is careless enough that it may hit an error while it runs.
pub fn random_program(seed: u64) -> String {
    let dice = Dice(Cell::new(seed));
    loop {
        let text = if seed.is_multiple_of(2) { plain::program(&dice) } else { wild::program(&dice) };
        let document = Document::from_text("random.puz", &text);
        let (model, problems) = document.level(0, &Overrides::default());
        let Some(model) = model else {
            let why = crate::source::render(&document.sources, &problems[0], false);
            // A cost may fold to a constant under 0, which the checker sees.
            let is_by_chance =
                why.contains("cannot start") || why.contains("a cost cannot be") || problems[0].labels[0].1 == "here";
            assert!(is_by_chance, "seed {seed} is not legal:\n{why}");
            continue;
        };
        if is_lively(&model).unwrap_or(true) || dice.one_in(5) {
            return text;
        }
    }
}

/// A small legal file of lists, sets, flags or moving scenery, and the passes that may be able to simplify it.
pub fn worded_program(seed: u64) -> (String, &'static [Pass]) {
    worded::program(&Dice(Cell::new(seed)), seed as usize)
}

/// Whether the start is not solved, and leads to more than a handful of states.
fn is_lively(model: &Model) -> Result<bool, reference::RunError> {
    let mut open: Vec<_> = reference::starts(model)?.into_iter().map(|start| start.state).collect();
    let mut seen: HashSet<_> = open.iter().map(crate::plain::key).collect();
    if reference::Interpreter::new(model).is_goal(&open[0])? {
        return Ok(false);
    }
    while let Some(state) = open.pop().filter(|_| seen.len() < 6) {
        let outcomes = reference::Interpreter::new(model).transitions(&state)?.into_iter().flat_map(|way| way.outcomes);
        open.extend(outcomes.map(|next| next.state).filter(|next| seen.insert(crate::plain::key(next))));
    }
    Ok(seen.len() >= 6)
}

/// SplitMix64 behind a shared reference, so that rolls can nest inside one expression.
pub struct Dice(Cell<u64>);

impl Dice {
    /// A number under `count`.
    pub fn below(&self, count: usize) -> usize {
        use rand_xoshiro::rand_core::{Rng, SeedableRng};
        self.0.set(rand_xoshiro::SplitMix64::seed_from_u64(self.0.get()).next_u64());
        (self.0.get() % count as u64) as usize
    }

    /// Both ends are included.
    pub fn between(&self, lo: usize, hi: usize) -> usize {
        lo + self.below(hi - lo + 1)
    }

    pub fn one_in(&self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// The text, once in `count` times.
    pub fn maybe<'t>(&self, count: usize, text: &'t str) -> &'t str {
        if self.one_in(count) { text } else { "" }
    }

    pub fn shuffled<T>(&self, mut items: Vec<T>) -> Vec<T> {
        (1..items.len()).for_each(|at| items.swap(at, self.below(at + 1)));
        items
    }
}

/// A map being drawn.
#[derive(Clone)]
pub struct Grid(pub Vec<Vec<char>>);

pub type At = (usize, usize);

impl Grid {
    pub fn floor(width: usize, height: usize) -> Grid {
        Grid(vec![vec!['.'; width]; height])
    }

    /// Rows of hex cells. Every other row starts one column in.
    pub fn hex(rows: &[(usize, usize)]) -> Grid {
        let row = |&(indent, cells): &(usize, usize)| (" ".repeat(indent) + &". ".repeat(cells)).chars().collect();
        Grid(rows.iter().map(row).collect())
    }

    /// The places that hold one of these symbols, in reading order.
    pub fn places(&self, symbols: impl Fn(char) -> bool) -> Vec<At> {
        let all = self.0.iter().enumerate().flat_map(|(y, row)| row.iter().enumerate().map(move |(x, c)| (x, y, *c)));
        all.filter(|(.., symbol)| symbols(*symbol)).map(|(x, y, _)| (x, y)).collect()
    }

    pub fn cells(&self) -> Vec<At> {
        self.places(|symbol| symbol != '#' && symbol != ' ')
    }

    /// Draws each symbol on some floor, while there is any.
    pub fn scatter(&mut self, dice: &Dice, symbols: &str) {
        for (symbol, (x, y)) in symbols.chars().zip(dice.shuffled(self.places(|symbol| symbol == '.'))) {
            self.0[y][x] = symbol;
        }
    }

    /// Draws a shaped piece wherever its outline fits on floor.
    pub fn fit(&mut self, dice: &Dice, symbol: char, outline: &[At]) -> bool {
        let is_floor = |x: usize, y: usize| self.0.get(y).and_then(|row| row.get(x)) == Some(&'.');
        let fits = |&(x, y): &At| outline.iter().all(|(dx, dy)| is_floor(x + dx, y + dy));
        let Some((x, y)) = dice.shuffled(self.places(|_| true)).into_iter().find(fits) else { return false };
        outline.iter().for_each(|(dx, dy)| self.0[y + dy][x + dx] = symbol);
        true
    }

    /// The same cells with every other symbol replaced.
    pub fn redrawn(&self, symbol: impl Fn(char) -> char) -> Grid {
        let keep = |old: &char| if matches!(old, '#' | ' ') { *old } else { symbol(*old) };
        Grid(self.0.iter().map(|row| row.iter().map(keep).collect()).collect())
    }

    pub fn picture(&self) -> String {
        let rows: String =
            self.0.iter().map(|row| format!("  {}\n", row.iter().collect::<String>().trim_end())).collect();
        format!("\"\"\"\n{rows}\"\"\"")
    }

    pub fn words(&self) -> String {
        let spaced = |row: &Vec<char>| row.iter().flat_map(|&symbol| [symbol, ' ']).collect();
        format!("words {}", Grid(self.0.iter().map(spaced).collect()).picture())
    }

    /// As a maze with a few thin walls, mirrored left to right if asked.
    pub fn maze(&self, dice: &Dice, mirrored: bool) -> String {
        let (width, height) = (2 * self.0[0].len(), 2 * self.0.len());
        let mut lines = vec![vec![' '; width + 1]; height + 1];
        for (x, y) in (0..=height).flat_map(|y| (0..=width).map(move |x| (x, y))) {
            let is_edge = x == 0 || y == 0 || x == width || y == height;
            lines[y][x] = match (x % 2, y % 2) {
                (0, 0) => '+',
                (1, 1) => self.0[y / 2][x / 2],
                _ if mirrored && 2 * x > width => lines[y][width - x],
                (across, _) if is_edge || dice.one_in(7) => ['|', '-'][across],
                _ => ' ',
            };
        }
        format!("maze {}", Grid(lines).picture())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_programs_are_legal_repeatable_and_use_the_whole_language() {
        let texts: Vec<String> = (0..200).map(random_program).collect();
        assert_eq!(texts[7], random_program(7));
        let features = "square8,hex,graph,wrap,maze,words,anywhere,shaped,ghost,add(,remove(,push(,pop(,set of,list of,\
            ?,try,repeat,choose,rewrite all,rewrite t,after,lose,once per,score,random,estimate,return,match,.cells =,\
            reach(,ray(,toward(,changed,start,action,{ lose },=> {,max 2,..blue,b in ,super(,about,floors,.above,\
            'x'..'y',rewrite along,rewrite all along";
        for feature in features.split(',') {
            assert!(texts.iter().filter(|text| text.contains(feature)).count() >= 1, "no program has `{feature}`");
        }
    }
}
