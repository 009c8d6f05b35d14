//! Draws a game: the board, the counts and the moves beside it, and messages and keys under it.

use crate::output::{self, grouped};
use puzl::unstable::{Area, Colors, Drawing, Focus, Play, Rgb, printable};
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Wrap};

/// The least width of the panel beside the board.
const PANEL: u16 = 26;

/// What is where on the screen, for clicks.
#[derive(Default)]
pub struct Targets {
    board: Rect,
    /// How much of the board is scrolled off to the left and the top.
    scroll: (usize, usize),
    cells: Vec<Area>,
    /// Each line of the menu, with its place in the menu.
    items: Vec<(Rect, usize)>,
}

impl Targets {
    pub fn cell_at(&self, at: Position) -> Option<usize> {
        let (x, y) = (usize::from(at.x.checked_sub(self.board.x)?), usize::from(at.y.checked_sub(self.board.y)?));
        let cell = self.cells.iter().position(|area| area.contains(x + self.scroll.0, y + self.scroll.1));
        cell.filter(|_| self.board.contains(at))
    }

    pub fn item_at(&self, at: Position) -> Option<usize> {
        self.items.iter().find(|(line, _)| line.contains(at)).map(|&(_, item)| item)
    }
}

/// The level has this number, of so many.
pub fn draw(frame: &mut Frame, game: &Play, (number, levels): (usize, usize)) -> Targets {
    let colors = output::colors();
    let rows = [Constraint::Length(2), Constraint::Min(0), Constraint::Length(3), Constraint::Length(2)];
    let [head, body, messages, keys] = Layout::vertical(rows).horizontal_margin(1).areas(frame.area());
    let (place, browse) =
        if levels > 1 { (format!("  (level {number} of {levels})"), " · n p level") } else { Default::default() };
    frame.render_widget(Line::from(format!("{}{place}", printable(&game.title()))).bold(), head);

    let room = (usize::from(body.width.saturating_sub(PANEL + 3)), usize::from(body.height));
    let drawing = game.drawing(colors, room);
    let width = drawing.canvas.width().min(room.0.max(usize::from(body.width) / 2)) as u16;
    let [board, panel] = Layout::horizontal([Constraint::Length(width), Constraint::Min(0)]).spacing(3).areas(body);
    let scroll = draw_board(frame.buffer_mut(), board, &drawing, game, colors);
    let items = draw_panel(frame, panel, game);

    let lines: Vec<_> = game.messages().iter().map(|line| Line::from(printable(line).into_owned())).collect();
    frame.render_widget(Paragraph::new(lines).bold().wrap(Wrap { trim: false }), messages);
    let help = [game.keys(), format!("u undo · r restart · h hint · : type a move{browse} · q quit")];
    frame.render_widget(Paragraph::new(help.map(Line::from).to_vec()).dim(), keys);
    Targets { board, scroll, cells: drawing.cells, items }
}

/// Gives how far it is scrolled: a board that is too large follows what is in play.
fn draw_board(buffer: &mut Buffer, room: Rect, drawing: &Drawing, game: &Play, colors: Colors) -> (usize, usize) {
    let watched = game.watched_cell().map(|cell| drawing.cells[cell]).unwrap_or_default();
    let scrolled = |at: usize, room: u16, size: usize| {
        at.saturating_sub(usize::from(room) / 2).min(size.saturating_sub(usize::from(room)))
    };
    let left = scrolled(watched.x, room.width, drawing.canvas.width());
    let top = scrolled(watched.y, room.height, drawing.canvas.rows.len());
    let place = |x: usize, y: usize| {
        let (x, y) = (u16::try_from(x.checked_sub(left)?).ok()?, u16::try_from(y.checked_sub(top)?).ok()?);
        (x < room.width && y < room.height).then(|| Position::new(room.x + x, room.y + y))
    };
    let color = |color: Option<Rgb>| match (color, colors) {
        (Some(Rgb([red, green, blue])), Colors::True) => Color::Rgb(red, green, blue),
        (Some(color), Colors::Indexed) => Color::Indexed(color.indexed()),
        _ => Color::Reset,
    };
    for (y, row) in drawing.canvas.rows.iter().enumerate() {
        for (x, glyph) in row.iter().enumerate().filter(|(_, glyph)| !glyph.text.is_empty()) {
            let Some(at) = place(x, y) else { continue };
            let weight = if glyph.text.starts_with(char::is_alphanumeric) { Modifier::BOLD } else { Modifier::empty() };
            buffer[at].set_symbol(&glyph.text).set_fg(color(glyph.ink)).set_bg(color(glyph.ground)).modifier = weight;
        }
    }

    for (cell, [opening, closing]) in game.marks() {
        let area = drawing.cells[cell];
        let row: Vec<_> = (area.x..area.x + area.width).filter_map(|x| place(x, area.middle_row())).collect();
        match row[..] {
            // What stands on the cell is in its middle, so at most a mark under it is covered.
            [first, _, .., last] if buffer[first].symbol() == " " => {
                let ink = color(drawing.canvas.rows[area.middle_row()][area.x].ground.map(Rgb::ink));
                buffer[first].set_symbol(opening).set_fg(ink);
                buffer[last].set_symbol(closing).set_fg(ink);
            }
            _ => row.iter().for_each(|&at| buffer[at].modifier |= Modifier::REVERSED),
        }
    }
    (left, top)
}

fn draw_panel(frame: &mut Frame, room: Rect, game: &Play) -> Vec<(Rect, usize)> {
    let count = |name: &str, count: u64| Line::from(vec![format!("{name} ").into(), grouped(count).bold()]);
    let mut lines = Vec::new();
    if let Some((score, gain)) = game.score() {
        lines.push(count("score", score));
        lines[0].extend((gain > 0).then(|| format!("  +{}", grouped(gain)).dim()));
    }
    lines.push(count(game.level().metric_name(), game.session.position().cost()));
    lines.extend(game.level().has_chance().then(|| Line::from(format!("seed {}", game.seed)).dim()));
    lines.push(Line::default());

    let notes: Vec<_> = game.notes().iter().map(|line| printable(line).into_owned()).collect();
    let menu = game.menu();
    let spare = usize::from(room.height).saturating_sub(lines.len());
    let shown = menu.len().min(spare.saturating_sub((notes.len() + 2).min(spare / 2)).max(1));
    let first = (game.controls.item + 1).saturating_sub(shown);
    let mut items = Vec::new();
    for (item, offer) in menu.iter().enumerate().skip(first).take(shown) {
        let is_current = game.controls.focus == Focus::Menu && item == game.controls.item;
        let (pointer, style) = if is_current { (">", Style::new().reversed()) } else { (" ", Style::new()) };
        let key = if item < 9 { (item + 1).to_string() } else { " ".to_owned() };
        items.push((Rect { y: room.y + lines.len() as u16, height: 1, ..room }, item));
        lines.push(Line::from(format!("{key}{pointer}{}", printable(offer))).style(style));
    }
    let hidden = menu.len() - shown;
    lines.push(Line::from(if hidden > 0 { format!("  and {hidden} more") } else { String::new() }).dim());
    let [above, below] = Layout::vertical([Constraint::Length(lines.len() as u16), Constraint::Min(0)]).areas(room);
    frame.render_widget(Paragraph::new(lines), above);
    frame.render_widget(Paragraph::new(notes.join("\n")).dim().wrap(Wrap { trim: false }), below);
    items
}
