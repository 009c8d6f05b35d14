//! The panels of vars as characters.

use super::{Area, Canvas, Colors};
use crate::view::scene::{Form, Panel, Place, Shape, Sprite, Stage};
use unicode_width::UnicodeWidthStr;

/// Draws the panels under what is on the canvas, each with its title on the left.
pub fn draw(stage: &Stage, sprites: &[Sprite], colors: Colors, canvas: &mut Canvas) {
    let titles = stage.panels.iter().map(|panel| panel.title.width()).max().unwrap_or(0);
    let mut follows_a_line = false;
    for (index, panel) in stage.panels.iter().enumerate() {
        let has_headings = panel.columns.iter().any(|name| !name.is_empty());
        let is_a_line = panel.rows.len() == 1 && !has_headings;
        let gap = !(canvas.rows.is_empty() || is_a_line && follows_a_line);
        follows_a_line = is_a_line;

        let stands = panel.form.stands();
        let top = canvas.rows.len() + usize::from(gap) + usize::from(has_headings && !stands);
        let left = if titles == 0 { 0 } else { titles + 2 }
            + panel.rows.iter().map(|name| name.width() + 1).filter(|&n| n > 1).max().unwrap_or(0);
        let width = slot_width(panel);
        let slot = |column: usize, row: usize| Area { x: left + column * (width + 1), y: top + row, width, height: 1 };

        canvas.write(0, if stands { top + panel.rows.len() } else { top }, &panel.title, None);
        for (row, name) in panel.rows.iter().enumerate() {
            canvas.write(titles + 2, top + row, name, None);
            for column in (0..panel.columns.len()).filter(|_| panel.form.is_ruled()) {
                canvas.centre(slot(column, row), "·", None);
            }
        }
        for (column, name) in panel.columns.iter().enumerate().filter(|_| has_headings) {
            if stands {
                let foot = slot(column, panel.rows.len());
                canvas.write(foot.x, foot.y, &format!("└{}┘", "─".repeat(width - 2)), None);
                canvas.centre(foot, name, None);
            } else {
                canvas.centre(Area { y: top - 1, ..slot(column, 0) }, name, None);
            }
        }
        for sprite in sprites {
            match sprite.place {
                Place::Slot { panel: of, column, row } if of == index => {
                    fill_slot(canvas, slot(column, row), panel, sprite, colors);
                }
                _ => {}
            }
        }
    }
}

fn slot_width(panel: &Panel) -> usize {
    match panel.form {
        Form::Bins => (panel.chars + 2).max(panel.rows.len() + 5) | 1,
        Form::Gauges => (panel.chars + 4) | 1,
        _ => panel.chars + 2,
    }
}

fn fill_slot(canvas: &mut Canvas, slot: Area, panel: &Panel, sprite: &Sprite, colors: Colors) {
    let look = &sprite.look;
    let area = match look.shape {
        Shape::Frame(rows) => {
            return (slot.y..slot.y + rows).for_each(|y| canvas.centre(Area { y, ..slot }, "·", None));
        }
        Shape::Line if panel.form != Form::Text => return canvas.centre(slot, &look.text, None),
        Shape::Line => {
            canvas.write(slot.x, slot.y, &look.text, None);
            return;
        }
        Shape::Chip(share) if share < 100 => {
            let margin = (slot.width - (slot.width * usize::from(share) / 100).max(look.text.width() + 2)) / 2;
            Area { x: slot.x + margin, width: slot.width - 2 * margin, ..slot }
        }
        Shape::Gauge(level) => {
            let eighths = (usize::from(level) * (panel.rows.len() - 1) * 8).div_ceil(100);
            for row in 0..eighths.div_ceil(8) {
                let bar = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][(eighths - 8 * row).min(8) - 1];
                canvas.write(slot.x + 1, slot.y - row, &bar.repeat(slot.width - 2), Some(look.color));
            }
            return canvas.centre(Area { y: slot.y - eighths.div_ceil(8), ..slot }, &look.text, None);
        }
        _ => slot,
    };
    canvas.fill(area, look.color);
    let inside = " ".repeat(area.width - 2);
    let has_edges = colors == Colors::None && panel.form == Form::Bins;
    canvas.write(area.x, area.y, &if has_edges { format!("[{inside}]") } else { format!(" {inside} ") }, None);
    canvas.centre(area, if look.shape == Shape::Swatch && colors != Colors::None { "" } else { &look.text }, None);
}
