//! A state graph as an SVG picture: boards if there are few, and otherwise the shape that they make. Several searches
//! stand side by side, on one layout.

use super::face::BOARDS;
use super::{Summary, boards, cloud};
use crate::graph::{Edge, Explored, Network, Node, Selection, places};
use crate::view::color::Rgb;
use crate::view::layout::{self, Links, Place};
use crate::view::scene::Point;
use crate::view::svg::{document, text, text_width};
use crate::view::tiers::{tiers, top_down};

/// How nodes are set out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Layout {
    /// So that their distances follow the number of moves between them.
    #[default]
    Shape,
    /// From left to right, by their cost from the start.
    Layers,
    /// From the top down, by their number of moves from the start.
    TopDown,
}

/// The graph, or what one search made of it. All panels have the same states, in one order.
pub struct Panel {
    pub nodes: Vec<Node>,
    pub edges: Vec<(usize, usize, Edge)>,
}

/// Some panels, drawn.
#[derive(Default)]
pub struct Drawn {
    pub size: Point,
    /// The elements of each panel, and those that they share.
    pub panels: Vec<String>,
    pub shared: String,
    /// A picture to go beside them.
    pub aside: Option<(Point, String)>,
    /// What each way of drawing means.
    pub key: Vec<&'static str>,
}

pub fn svg(explored: &Explored, selection: Selection, summary: &Summary, layout: Layout) -> String {
    let panel = |at: usize| {
        let network = Network::new(explored, Selection { search: selection.search.map(|_| at), ..selection });
        Panel { edges: network.edges().collect(), nodes: network.nodes }
    };
    let panels: Vec<Panel> = (0..explored.searches.len().max(1)).map(panel).collect();
    let ids = panels[0].nodes.iter().map(|node| node.id);
    let own = (layout == Layout::Shape).then(|| places::on_board(explored, ids)).flatten();
    let is_free = layout == Layout::Shape && own.is_none();
    let places = own.unwrap_or_else(|| places(explored, &panels, layout));
    let Drawn { size, panels, shared, aside, key } = match panels[0].nodes.len() {
        ..=BOARDS => boards::draw(explored, summary, &panels, places, is_free),
        _ => cloud::draw(summary, &panels, &places, layout != Layout::Shape),
    };

    let lines: Vec<String> = (0..panels.len()).map(|at| summary.line(at)).collect();
    let pitch = lines.iter().map(|line| text_width(line, 14)).fold(size.x, i32::max);
    let (room, map) = aside.map_or_else(Default::default, |(room, map)| (Point { x: room.x + 20, ..room }, map));
    let width = (room.x + pitch * panels.len() as i32).max(text_width(&summary.name, 22)).max(420);
    let left = (width - room.x - pitch * panels.len() as i32) / 2 + room.x;
    let mut body = text(Point { x: width / 2, y: 28 }, 22, Rgb::INK, &summary.name) + "\n" + &shared;
    for ((panel, line), x) in panels.iter().zip(&lines).zip((left..).step_by(pitch as usize)) {
        body +=
            &text(Point { x: if panels.len() == 1 { width / 2 } else { x + pitch / 2 }, y: 58 }, 15, Rgb::INK, line);
        body += &format!("\n<g transform=\"translate({} 72)\">\n{panel}</g>\n", x + (pitch - size.x) / 2);
    }
    let mut bottom = 72 + size.y.max(room.y);
    if !map.is_empty() {
        body += &format!("<g transform=\"translate(20 {})\">{map}</g>\n", (72 + bottom - room.y) / 2);
    }
    let mut rows: Vec<String> = Vec::new();
    for entry in key {
        match rows.last_mut().filter(|row| text_width(row, 12) + text_width(entry, 12) < width) {
            Some(row) => *row += &format!(" · {entry}"),
            None => rows.push(entry.into()),
        }
    }
    for row in rows {
        body += &(text(Point { x: width / 2, y: bottom + 8 }, 13, Rgb::FAINT, &row) + "\n");
        bottom += 19;
    }
    document(&summary.name, width, bottom + 12, &body)
}

fn places(explored: &Explored, panels: &[Panel], layout: Layout) -> Vec<Place> {
    let (nodes, is_tree) = (&panels[0].nodes, explored.searches.len() == 1 && layout != Layout::Shape);
    let edges = panels.iter().flat_map(|panel| &panel.edges).filter(|(.., edge)| edge.tree || !is_tree);
    let mut pairs: Vec<(u32, u32)> = edges.map(|&(from, to, _)| (from as u32, to as u32)).collect();
    pairs.sort_unstable();
    let links = Links::new(nodes.len(), pairs.iter().copied());
    match layout {
        Layout::Shape if nodes.len() <= 1000 => layout::flat(&links),
        Layout::Shape => layout::solid(&links),
        Layout::Layers => {
            let costs: Vec<u64> = nodes.iter().map(|node| node.from_start).collect();
            tiers(&costs, &links).into_iter().map(|[x, y, z]| [y, x, z]).collect()
        }
        Layout::TopDown => top_down(nodes.iter().map(|node| node.start), &pairs),
    }
}

/// Scales places, and shifts them to leave a margin. Gives the size of the whole as well.
pub fn fit(places: &[Place], scale: [f32; 2], margin: Point) -> (Point, Vec<Point>) {
    let least = [0, 1].map(|axis| places.iter().map(|place| place[axis]).fold(f32::INFINITY, f32::min));
    let along = |place: &Place, axis: usize| ((place[axis] - least[axis]) * scale[axis]).round() as i32;
    let points: Vec<_> =
        places.iter().map(|at| Point { x: along(at, 0) + margin.x, y: along(at, 1) + margin.y }).collect();
    let far = |along: fn(&Point) -> i32| points.iter().map(along).max().unwrap_or(0);
    (Point { x: far(|at| at.x) + margin.x, y: far(|at| at.y) + margin.y }, points)
}

/// Text that stays legible over lines.
pub fn haloed(at: Point, size: i32, color: Rgb, words: &str) -> String {
    if words.is_empty() {
        return String::new();
    }
    let halo = format!(r#"stroke="{}" stroke-width="4" stroke-linejoin="round" paint-order="stroke""#, Rgb::PAPER);
    format!("<g {halo}>{}</g>\n", text(at, size, color, words))
}
