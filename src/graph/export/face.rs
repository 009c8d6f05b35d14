//! What stands in the nodes of a small picture: each one's label, or its board, or the lines in which it differs.

use crate::graph::{Explored, NodeId, places};
use crate::plain::{CellId, Geometry, State};
use crate::view::color::Rgb;
use crate::view::scene::{Point, Stage};
use crate::view::svg::{Sheet, smallest_text, text, text_width, without_text_under};

/// The most nodes that are given faces.
pub const BOARDS: usize = 130;
/// No text is drawn smaller than this many pixels.
const LEGIBLE: f32 = 10.05;
/// The longer side of a board, and the most that it may grow to for the sake of its text.
const SIDE: f32 = 110.0;
const LONGEST_SIDE: f32 = 260.0;

#[derive(Default)]
pub struct Faces {
    pub size: Point,
    /// Each node's lines, if the faces are words.
    pub words: Vec<Vec<String>>,
    /// Elements that all the faces refer to.
    pub shared: String,
    /// Each node's elements, round the origin.
    pub each: Vec<String>,
    /// The empty board at a size at which it can be read, if the nodes leave out some of its text.
    pub map: Option<(Point, String)>,
}

pub fn faces(explored: &Explored, nodes: &[NodeId]) -> Faces {
    if !explored.captions.is_empty() {
        return lines(nodes.iter().map(|node| vec![explored.captions[node.index()].clone()]).collect());
    }
    let states: Vec<State> = nodes.iter().map(|&node| explored.state(node)).collect();
    let sheet = Sheet::new(Stage { has_signs: false, ..explored.level.stage().without_goal() });
    // Where the nodes stand as their cells do, the graph is itself the map.
    if let Some(cells) = places::cells(explored, nodes.iter().copied()).filter(|_| nodes.len() > 12) {
        let name = |(cell, state): (CellId, &State)| vec![explored.level.print_value(state, &cell.into())];
        return lines(cells.into_iter().zip(&states).map(name).collect());
    }
    let actors: Vec<String> = states.iter().map(|state| sheet.actors(state)).collect();
    let (side, board) = (sheet.width.max(sheet.height) as f32, sheet.stage.board);
    let wanted = actors.iter().map(|it| LEGIBLE / smallest_text(it)).fold((SIDE / side).clamp(0.25, 1.0), f32::max);
    if wanted * side > LONGEST_SIDE && (board.cells.is_empty() || board.geometry == Geometry::Graph) {
        let mut rows: Vec<Vec<String>> = states.iter().map(|state| sheet.stage.scene.rows(state)).collect();
        let common: Vec<String> =
            rows[0].iter().filter(|row| rows.iter().all(|all| all.contains(row))).cloned().collect();
        rows.iter_mut()
            .for_each(|all| all.retain(|row| !(common.contains(row) && states.len() > 1 || row.ends_with(": ."))));
        let name = rows[0].first().and_then(|row| Some(format!("{} = ", row.split_once(" = ")?.0)));
        if let Some(name) = name.filter(|name| rows.iter().all(|all| all.len() == 1 && all[0].starts_with(name))) {
            rows.iter_mut().for_each(|all| drop(all[0].drain(..name.len())));
        }
        return lines(rows);
    }

    let zoom = if wanted * side > LONGEST_SIDE { (LONGEST_SIDE / side).min(0.3) } else { wanted };
    let size_at = |zoom: f32| Point { x: (sheet.width as f32 * zoom) as i32, y: (sheet.height as f32 * zoom) as i32 };
    let (size, legible) = (size_at(zoom), |elements: &str| without_text_under(elements, 10.0 / (zoom - 5e-4)));
    let face = |actors: &String| {
        let (x, y, actors) = (-size.x / 2, -size.y / 2, legible(actors));
        format!("<g transform=\"translate({x} {y})scale({zoom:.3})\"><use href=\"#empty\"/>\n{actors}</g>")
    };
    let whole = Sheet::new(explored.level.stage().without_goal()).backdrop(&states[0]);
    let (larger, is_plain) = (LEGIBLE / smallest_text(&whole), board.cells.is_empty() && sheet.stage.panels.len() == 1);
    let has_map = larger > zoom && larger * side < 1200.0 && !is_plain;
    Faces {
        size,
        words: Vec::new(),
        shared: format!("<defs><g id=\"empty\">{}</g></defs>\n", legible(&sheet.backdrop(&states[0]))),
        each: actors.iter().map(face).collect(),
        map: has_map
            .then(|| (size_at(larger * 1.1), format!("<g transform=\"scale({:.3})\">{whole}</g>", larger * 1.1))),
    }
}

fn lines(all: Vec<Vec<String>>) -> Faces {
    const SIZE: i32 = 15;
    const PITCH: i32 = 19;
    let width = all.iter().flatten().map(|line| text_width(line, SIZE - 1)).max().unwrap_or(0);
    let height = PITCH * all.iter().map(Vec::len).max().unwrap_or(0) as i32;
    let face = |lines: &Vec<String>| {
        let at = |row: i32| Point { x: 0, y: PITCH * (2 * row + 1 - lines.len() as i32) / 2 };
        lines.iter().zip(0..).map(|(line, row)| text(at(row), SIZE, Rgb::INK, line)).collect()
    };
    Faces {
        size: Point { x: width.max(24) + 12, y: height + 12 },
        each: all.iter().map(face).collect(),
        words: all,
        ..Faces::default()
    }
}

/// A few words for each node, where a label or its face gives them and the nodes do not stand on the board.
pub fn labels(explored: &Explored, nodes: &[NodeId]) -> Vec<String> {
    if !explored.captions.is_empty() {
        return nodes.iter().map(|node| explored.captions[node.index()].clone()).collect();
    } else if nodes.len() > BOARDS || places::cells(explored, nodes.iter().copied()).is_some() {
        return Vec::new();
    }
    let labels: Vec<String> = faces(explored, nodes).words.iter().map(|lines| lines.join(", ")).collect();
    if labels.iter().all(|label| label.chars().count() <= 24) { labels } else { Vec::new() }
}
