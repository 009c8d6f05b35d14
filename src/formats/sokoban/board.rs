//! Checks one Sokoban board and draws it as a map.

use super::Written;
use crate::formats::run_length::{Fault, expand};
use crate::formats::{MAX_SIDE, check_size, picture};
use crate::source::{Problem, Span};

/// The most that one level's counts and groups may expand to.
const MAX_EXPANSION: usize = (MAX_SIDE + 1) * MAX_SIDE;

pub struct Board {
    rows: Vec<Row>,
    span: Span,
}

struct Row {
    /// In the common spelling, with no floor at the end.
    cells: Vec<u8>,
    /// The line that it was written on.
    span: Span,
    /// Whether each cell is one byte of that line.
    literal: bool,
}

/// A cell by row and column.
type Place = (usize, usize);

impl Board {
    /// Reads a level's lines, and adds the cells that they expand to onto `total`.
    pub fn read(level: &Written, total: &mut usize) -> Result<Board, Problem> {
        let tabs =
            level.lines.iter().map(|(line, _)| line.len() - line.trim_start_matches('\t').len()).min().unwrap_or(0);
        let (mut rows, mut room) = (Vec::new(), MAX_EXPANSION);
        for (line, span) in &level.lines {
            let literal = line.len() == span.range().len();
            let span = if literal { Span { start: span.start + tabs as u32, ..*span } } else { *span };
            let line = line[tabs..].trim_end();
            if let Some((at, odd)) =
                line.char_indices().find(|(_, c)| spelling(*c).is_none() && !"0123456789()|".contains(*c))
            {
                let place = if literal { part(span, at, odd.len_utf8()) } else { span };
                return Err(match odd {
                    '\t' => Problem::error("a tab has no known width").at(place, "write spaces or `-`"),
                    _ => Problem::error(format!("`{odd}` is no cell")).at(place, "expected one of `#@+$*.` or floor"),
                });
            }
            let expanded = expand(line, room).map_err(|fault| match fault {
                Fault::TooLong => {
                    *total += room;
                    Problem::error(format!("the board expands past the limit of {MAX_SIDE} by {MAX_SIDE}")).at(span, "")
                }
                Fault::Malformed => Problem::error("a count has no cell, or a bracket has no partner").at(span, ""),
            })?;
            room -= expanded.len();
            *total += expanded.len();
            let literal = literal && expanded == line && line.is_ascii() && !line.contains('|');
            for row in expanded.strip_suffix('|').unwrap_or(&expanded).split('|') {
                let cells: Vec<u8> = row.chars().filter_map(spelling).collect();
                rows.push(Row { cells: cells.trim_ascii_end().to_vec(), span, literal });
            }
        }
        check_size(rows.iter().map(|row| row.cells.len()).max().unwrap_or(0), rows.len(), level.span)?;
        Ok(Board { rows, span: level.span })
    }

    /// The level's map. What lies outside the player's reach becomes wall, unless it makes the level unsolvable.
    pub fn declarations(mut self) -> Result<String, Problem> {
        let player = match self.places(b"@+")[..] {
            [player] => player,
            [] => return Err(Problem::error("there is no player").at(self.span, "expected one `@` or `+`")),
            [first, second, ..] => {
                let problem = Problem::error("there is more than one player");
                return Err(problem.at(self.span_of(second), "another").at(self.span_of(first), "one"));
            }
        };
        let (mut inside, leak) = self.flood(vec![player], b"#");
        if let Some(leak) = leak.and_then(|_| self.flood(vec![player], b"#*").1) {
            return Err(
                Problem::error("the walls are open to the outside").at(self.span_of(leak), "the player can leave here")
            );
        }
        if leak.is_some() {
            // Boxes on targets close the border. One may yet be pushed out, so all of the rectangle is floor.
            let width = self.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
            self.rows.iter_mut().for_each(|row| row.cells.resize(width, b' '));
            inside = self.flood(vec![player], b"#").0;
        }
        let (outside, _) = self.flood(
            self.places(b" .$*").into_iter().filter(|place| self.neighbours(*place).contains(&None)).collect(),
            b"#",
        );
        let within = |symbols: &[u8]| self.places(symbols).iter().filter(|(y, x)| inside[*y][*x]).count();
        let (boxes, targets) = (within(b"$*"), within(b".*+"));
        if boxes > targets {
            let label = format!("the player's part has {boxes} to {targets}");
            return Err(Problem::error("there are more boxes than targets").at(self.span, label));
        }

        // A box that is walled in counts if a target waits for it. Otherwise it is decoration.
        let is_sealed = |(y, x): Place| !inside[y][x] && !outside[y][x];
        let any_sealed = |symbol: &[u8]| self.places(symbol).into_iter().any(is_sealed);
        let keep_sealed = any_sealed(b"$") && (boxes < targets || any_sealed(b"."));
        let rows = self.rows.iter().enumerate().filter(|(_, row)| !row.cells.is_empty()).map(|(y, row)| {
            let margin = row.cells.len() - row.cells.trim_ascii_start().len();
            let draw = |(x, cell): (usize, &u8)| {
                let is_kept = x < margin || inside[y][x] || keep_sealed && is_sealed((y, x));
                match char::from(*cell) {
                    // A picture would lose spaces at the ends of a row.
                    ' ' if leak.is_some() && inside[y][x] => '-',
                    cell if is_kept => cell,
                    _ => '#',
                }
            };
            row.cells.iter().enumerate().map(draw).collect::<String>()
        });
        Ok(format!("map {}", picture(rows)))
    }

    fn places(&self, symbols: &[u8]) -> Vec<Place> {
        let all = self.rows.iter().enumerate().flat_map(|(y, row)| (0..row.cells.len()).map(move |x| (y, x)));
        all.filter(|(y, x)| symbols.contains(&self.rows[*y].cells[*x])).collect()
    }

    /// The four cells round `place`, with `None` for each that is off the board.
    fn neighbours(&self, (y, x): Place) -> [Option<Place>; 4] {
        [(y.wrapping_sub(1), x), (y + 1, x), (y, x.wrapping_sub(1)), (y, x + 1)]
            .map(|(y, x)| self.rows.get(y).and_then(|row| row.cells.get(x)).map(|_| (y, x)))
    }

    /// Which cells are joined to `seeds` with none of `walls` between, and the nearest of them on the board's edge.
    fn flood(&self, mut seeds: Vec<Place>, walls: &[u8]) -> (Vec<Vec<bool>>, Option<Place>) {
        let mut reached: Vec<Vec<bool>> = self.rows.iter().map(|row| vec![false; row.cells.len()]).collect();
        seeds.iter().for_each(|(y, x)| reached[*y][*x] = true);
        let (mut edge, mut done) = (None, 0);
        while let Some(&place) = seeds.get(done) {
            done += 1;
            for neighbour in self.neighbours(place) {
                match neighbour {
                    None => edge = edge.or(Some(place)),
                    Some((y, x)) if walls.contains(&self.rows[y].cells[x]) || reached[y][x] => {}
                    Some((y, x)) => {
                        reached[y][x] = true;
                        seeds.push((y, x));
                    }
                }
            }
        }
        (reached, edge)
    }

    fn span_of(&self, (y, x): Place) -> Span {
        let row = &self.rows[y];
        if row.literal { part(row.span, x, 1) } else { row.span }
    }
}

fn part(span: Span, offset: usize, length: usize) -> Span {
    let start = span.start as usize + offset;
    Span::new(span.file, start..start + length)
}

/// The common spelling of a cell.
fn spelling(cell: char) -> Option<u8> {
    Some(match cell {
        '#' | '@' | '+' | '$' | '*' | '.' => cell as u8,
        'p' => b'@',
        'P' => b'+',
        'b' => b'$',
        'B' => b'*',
        ' ' | '-' | '_' | '\u{a0}' => b' ',
        _ => return None,
    })
}
