//! Boards for paper: a still with its words and its key, a sheet of levels, and the routes of an answer.

use super::looks::arrowhead;
use super::{Sheet, document, text, text_width};
use crate::plain::{PieceId, State};
use crate::view::color::Rgb;
use crate::view::markup::{escape, paragraphs};
use crate::view::scene::{Look, Place, Point};
use indexmap::IndexMap;

/// With more travellers than this, their routes would hide each other and the board.
const MOST_ROUTES: usize = 6;
const MOST_POINTS: usize = 2000;
/// A still is at least this wide, for its words.
const LEAST_WIDTH: i32 = 380;

const STYLE: &str =
    "body { font: 15px/1.4 system-ui, sans-serif; color: #222; max-width: 60em; margin: 2em auto; padding: 0 1em }
main { display: flex; flex-wrap: wrap; gap: 1.5em 2.5em }
section { break-inside: avoid; flex: 0 1 20em; overflow-wrap: anywhere }
h2 { font-size: 1.1em; margin: 0 0 .4em }
section > svg { max-width: 100%; max-height: 24em; width: auto; height: auto }
ul { display: flex; flex-wrap: wrap; gap: .2em 1.2em; margin: .4em 0; padding: 0; list-style: none }
li { display: flex; gap: .4em; align-items: center }
li svg { width: 1.5em }
@media print { body { margin: 0; max-width: none } section { flex-basis: 45% } }";

/// One level, as a question or with its answer.
pub struct Card<'m> {
    pub sheet: Sheet<'m>,
    pub start: State,
    /// What to say under the board, with a line for each paragraph.
    pub words: String,
    /// The places of each piece, or of each look that only one sprite has.
    routes: IndexMap<Result<PieceId, Look>, (Rgb, Vec<Point>)>,
}

impl<'m> Card<'m> {
    pub fn new(sheet: Sheet<'m>, start: State, words: String) -> Self {
        Card { sheet, start, words, routes: IndexMap::new() }
    }

    /// Takes the routes on to the next position of a solution, beginning with its start.
    pub fn pass(&mut self, state: &State) {
        let mut sprites = self.sheet.stage.actors(state);
        sprites.retain(|it| it.look.shape.travels() && matches!(it.place, Place::Cell(_)));
        for sprite in sprites
            .iter()
            .filter(|it| it.piece.is_some() || sprites.iter().filter(|other| other.look == it.look).count() == 1)
        {
            let Place::Cell(anchor) = sprite.place else { continue };
            let piece = sprite.piece.and_then(|id| state.piece(id));
            let cells = sprite
                .look
                .trail
                .get(..1)
                .or(piece.map(|piece| &piece.cells[..]))
                .unwrap_or(std::slice::from_ref(&anchor));
            let mean = |part: fn(Point) -> i32| {
                cells.iter().map(|&cell| part(self.sheet.locate(Place::Cell(cell)))).sum::<i32>() / cells.len() as i32
            };
            let at = Point { x: mean(|at| at.x), y: mean(|at| at.y) };
            let (_, points) = self
                .routes
                .entry(sprite.piece.ok_or_else(|| sprite.look.clone()))
                .or_insert((sprite.look.color, Vec::new()));
            points.extend((points.last() != Some(&at) && points.len() <= MOST_POINTS).then_some(at));
        }
    }

    /// Each route drifts across its cells as it goes on, so that it can be followed where it doubles back.
    fn routes(&self) -> String {
        let mut routes: Vec<_> =
            self.routes.iter().filter(|(_, (_, points))| (2..=MOST_POINTS).contains(&points.len())).collect();
        if routes.len() > MOST_ROUTES {
            routes.retain(|(traveller, _)| {
                traveller.as_ref().is_ok_and(|&id| self.start.piece(id).is_some_and(|it| it.set_apart))
            });
        }
        let route = |(_, (color, points)): (_, &(Rgb, Vec<Point>))| {
            let is_simple = points.iter().enumerate().all(|(at, point)| !points[..at].contains(point));
            let drift = |at: usize| if is_simple { 0 } else { 26 * at as i32 / (points.len() - 1) as i32 - 13 };
            let points: Vec<Point> =
                points.iter().enumerate().map(|(at, it)| Point { x: it.x + drift(at), y: it.y + drift(at) }).collect();
            let (path, color) =
                (points.iter().map(|it| format!("{} {}", it.x, it.y)).collect::<Vec<_>>().join("L"), color.edge());
            let line = |color, width| {
                format!(
                    r#"<path d="M{path}" fill="none" stroke="{color}" stroke-width="{width}" stroke-linejoin="round" stroke-linecap="round"/>"#
                )
            };
            let head = |pair: &[Point]| {
                let (middle, way) = (
                    Point { x: (pair[0].x + 2 * pair[1].x) / 3, y: (pair[0].y + 2 * pair[1].y) / 3 },
                    Point { x: pair[1].x - pair[0].x, y: pair[1].y - pair[0].y },
                );
                arrowhead(middle, way, -3, 0.65, color)
            };
            line(Rgb::WHITE, 5) + &line(color, 3) + &points.windows(2).map(head).collect::<String>()
        };
        routes.into_iter().take(MOST_ROUTES).map(route).collect()
    }

    fn board(&self) -> String {
        self.sheet.backdrop(&self.start) + &self.sheet.actors(&self.start) + &self.routes()
    }

    /// A whole SVG file: the title, the board, its key and the words.
    pub fn still(&self, title: &str) -> String {
        let (sheet, scale) = (&self.sheet, if self.sheet.stage.has_signs { 2 } else { 1 });
        let width = (scale * sheet.width).max(LEAST_WIDTH);
        let (mut body, mut y) = (String::new(), 8);
        let write = |body: &mut String, y: &mut i32, words: &str, size: i32| {
            for line in words
                .lines()
                .flat_map(|paragraph| wrapped(paragraph, |line| text_width(line, size) * 7 / 8 <= width - 28))
            {
                *y += size * 3 / 2;
                *body += &text(Point { x: width / 2, y: *y - size / 2 }, size, Rgb::INK, &line);
            }
        };
        write(&mut body, &mut y, title, 17);
        body += &format!(
            "<g transform=\"translate({} {y})scale({scale})\">\n{}</g>\n",
            (width - scale * sheet.width) / 2,
            self.board()
        );
        y += scale * sheet.height;
        let item_width = |name: &str| 40 + text_width(name, 13);
        let mut items = sheet.stage.key.iter().peekable();
        while items.peek().is_some() {
            let (mut row, mut x) = (String::new(), 0);
            while let Some((look, name)) = items.next_if(|(_, name)| x == 0 || x + item_width(name) <= width - 28) {
                row += &format!("<g transform=\"translate({} 0)scale(.4)\">{}</g>", x + 14, sheet.sample(look));
                row += &text(Point { x: x + 30 + text_width(name, 13) / 2, y: 0 }, 13, Rgb::FAINT, name);
                x += item_width(name);
            }
            body += &format!("<g transform=\"translate({} {})\">{row}</g>\n", (width - x) / 2, y + 12);
            y += 30;
        }
        write(&mut body, &mut y, &self.words, 13);
        document(title, width, y + 14, &body)
    }

    /// Its part of a [`page`].
    pub fn section(&self, title: &str) -> String {
        let Sheet { width, height, .. } = self.sheet;
        let (board, key) = (document(title, width, height, &self.board()), self.sheet.key_items());
        format!(
            "<section><h2>{}</h2>\n{board}<ul>{key}</ul>{}</section>\n",
            escape(title),
            paragraphs(Some(&self.words))
        )
    }
}

/// A page to print, with no script.
pub fn page(title: &str, about: Option<&str>, sections: &str) -> String {
    let (title, about) = (escape(title), paragraphs(about));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{title}</title>\n<style>\n{STYLE}\n</style>\n<h1>{title}</h1>\n{about}\n<main>\n{sections}</main>\n</html>\n"
    )
}

/// The words of a paragraph, in lines that fit.
fn wrapped(paragraph: &str, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let short = paragraph
        .split_inclusive([' ', '+'])
        .flat_map(|word| word.split_inclusive(move |_| word.chars().nth(32).is_some()));
    for word in short {
        match lines.last_mut().filter(|line| fits(&format!("{line}{word}"))) {
            Some(line) => *line += word,
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
