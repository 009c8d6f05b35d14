//! A state graph as an SVG picture: boards if there are few, and otherwise the shape that they make.

use super::{Summary, caption};
use crate::graph::{Explored, Node, StateGraph};
use crate::view::color::Rgb;
use crate::view::layout::{self, Links, Place};
use crate::view::markup::escape;
use crate::view::scene::Point;
use crate::view::svg::{Sheet, arrowhead, document, text, text_width};
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use std::collections::BTreeMap;
use std::fmt::Write;

/// The most nodes that are drawn as boards.
const BOARDS: usize = 130;
/// The room for the heading.
const HEAD: i32 = 96;
const GOAL: Rgb = Rgb::hex(0x2f8f55);
const START: Rgb = Rgb::hex(0x2f6fc0);

/// Draws a graph. With `layers`, nodes are set out by their distance from the start.
pub fn svg(explored: &Explored, graph: &StateGraph, summary: &Summary, layers: bool) -> String {
    let pairs = graph.edge_references().map(|edge| (edge.source().index() as u32, edge.target().index() as u32));
    let links = Links::new(graph.node_count(), pairs);
    let has_boards = graph.node_count() <= BOARDS;
    let mut places = if graph.node_count() <= 1000 { layout::flat(&links) } else { layout::solid(&links) };
    if layers {
        places =
            layout::columns(&graph.node_weights().map(|node| node.from_start).collect::<Vec<_>>(), &links, &places);
    }
    let (size, body) = if has_boards { boards(explored, graph, places) } else { cloud(graph, &links, &places, layers) };

    let key = if has_boards {
        "thick red: an optimal path · double frame: goal · dashed: dead end · dotted: has moves that were cut off"
    } else {
        "warm near the start, cool far from it · thick red: an optimal path · dark squares: goals · grey: dead ends"
    };
    let lines = [(&summary.name[..], 20, 28, Rgb::INK), (&summary.line(), 14, 54, Rgb::INK), (key, 11, 76, Rgb::FAINT)];
    let width = lines.iter().map(|(line, size, ..)| text_width(line, *size)).fold(size.x, i32::max);
    let head: String =
        lines.iter().map(|&(line, size, y, ink)| text(Point { x: width / 2, y }, size, ink, line)).collect();
    let body = format!("{head}\n<g transform=\"translate({} {HEAD})\">\n{body}</g>\n", (width - size.x) / 2);
    document(&summary.name, width, size.y + HEAD, &body)
}

/// Scales places, and shifts them to leave a margin. Gives the size of the whole as well.
fn fit(places: &[Place], scale: [f32; 2], margin: Point) -> (Point, Vec<Point>) {
    let least = [0, 1].map(|axis| places.iter().map(|place| place[axis]).fold(f32::INFINITY, f32::min));
    let along = |place: &Place, axis: usize| ((place[axis] - least[axis]) * scale[axis]).round() as i32;
    let points: Vec<_> =
        places.iter().map(|at| Point { x: along(at, 0) + margin.x, y: along(at, 1) + margin.y }).collect();
    let far = |along: fn(&Point) -> i32| points.iter().map(along).max().unwrap_or(0);
    (Point { x: far(|at| at.x) + margin.x, y: far(|at| at.y) + margin.y }, points)
}

fn boards(explored: &Explored, graph: &StateGraph, mut places: Vec<Place>) -> (Point, String) {
    let sheet = Sheet::new(explored.level.stage());
    let zoom = (110.0 / sheet.width.max(sheet.height) as f32).max(0.3);
    let half = Point { x: (sheet.width as f32 * zoom / 2.0) as i32, y: (sheet.height as f32 * zoom / 2.0) as i32 };
    layout::spread(&mut places, 0.9);
    let scale = [half.x, half.y].map(|half| 2.9 * half as f32 + 56.0);
    let (size, points) = fit(&places, scale, Point { x: half.x + 30, y: half.y + 30 });

    let mut out = String::new();
    let mut bundles: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for edge in graph.edge_references().filter(|edge| edge.source() != edge.target()) {
        bundles.entry((edge.source(), edge.target())).or_default().push(edge.weight());
    }
    let is_marked = |ends| bundles.get(&ends).is_some_and(|edges| edges.iter().any(|edge| edge.on_path));
    let mut labels = String::new();
    for marked in [false, true] {
        for (&(from, to), edges) in bundles.iter().filter(|(ends, _)| is_marked(**ends) == marked) {
            let (a, b) = (points[from.index()], points[to.index()]);
            let is_two_way = bundles.contains_key(&(to, from));
            let captions: Vec<_> = edges.iter().map(|edge| escape(&caption(edge))).collect();
            let (color, width) = if marked { (Rgb::ACCENT, 4.0) } else { (Rgb::TRAY_GUTTER, 1.5) };
            let _ = writeln!(
                out,
                r#"<path d="M{} {}L{} {}" stroke="{color}" stroke-width="{width}"><title>{}</title></path>"#,
                a.x,
                a.y,
                b.x,
                b.y,
                captions.join("\n")
            );
            let towards = Point { x: b.x - a.x, y: b.y - a.y };
            if marked || !is_two_way {
                let inside = |half: i32, length: i32| (half + 5) as f32 / (length.abs() as f32).max(1.0);
                let share = inside(half.x, towards.x).min(inside(half.y, towards.y));
                let tip =
                    Point { x: b.x - (towards.x as f32 * share) as i32, y: b.y - (towards.y as f32 * share) as i32 };
                out += &arrowhead(tip, towards, -11, if marked { 1.0 } else { 0.8 }, color);
            }
            if let Some(edge) = edges.iter().find(|edge| edge.on_path) {
                labels += &haloed(Point { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }, 10, Rgb::INK, &edge.label);
            }
        }
    }

    let any = graph.node_weights().next().map(|node| explored.state(node.id));
    let _ =
        writeln!(out, "<defs><g id=\"empty\">{}</g></defs>", any.map_or(String::new(), |state| sheet.backdrop(&state)));
    for (node, &at) in graph.node_weights().zip(&points) {
        let (x, y) = (at.x - half.x, at.y - half.y);
        let _ = writeln!(
            out,
            "<g><title>{}</title>{}<g transform=\"translate({x} {y})scale({zoom:.3})\"><use href=\"#empty\"/>\n{}</g></g>",
            distances(node),
            frame(node, at, half),
            sheet.actors(&explored.state(node.id))
        );
        let words = [
            (node.start, "start".to_owned()),
            (node.goal, "goal".to_owned()),
            (node.states > 1, format!("{} states", node.states)),
        ];
        let words: Vec<_> = words.into_iter().filter_map(|(applies, word)| applies.then_some(word)).collect();
        labels += &haloed(Point { x: at.x, y: y - 12 }, 13, if node.goal { GOAL } else { START }, &words.join(" · "));
    }
    (size, out + &labels)
}

fn frame(node: &Node, at: Point, half: Point) -> String {
    let rectangle = |grow: i32, paint: &str| {
        let (x, y, width, height) =
            (at.x - half.x - grow, at.y - half.y - grow, 2 * (half.x + grow), 2 * (half.y + grow));
        format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{}" {paint}/>"#, 6 + grow)
    };
    let dashes = if node.dead_end {
        "6 4"
    } else if node.open {
        "2 3"
    } else {
        "none"
    };
    let (color, width) = if node.on_path { (Rgb::ACCENT, 3.0) } else { (Rgb::FAINT, 1.2) };
    let ground = if node.dead_end { Rgb::hex(0xe4e2de) } else { Rgb::WHITE };
    let outer = if node.goal {
        rectangle(5, &format!(r#"fill="none" stroke="{GOAL}" stroke-width="2.5""#))
    } else {
        String::new()
    };
    outer
        + &rectangle(
            0,
            &format!(r#"fill="{ground}" stroke="{color}" stroke-width="{width}" stroke-dasharray="{dashes}""#),
        )
}

fn distances(node: &Node) -> String {
    let onwards = node.to_goal.map_or(String::new(), |cost| format!(", {cost} to a goal"));
    format!("{} from the start{onwards}", node.from_start)
}

/// Text that stays legible over lines.
fn haloed(at: Point, size: i32, color: Rgb, words: &str) -> String {
    if words.is_empty() {
        return String::new();
    }
    let halo = format!(r#"stroke="{}" stroke-width="4" stroke-linejoin="round" paint-order="stroke""#, Rgb::PAPER);
    format!("<g {halo}>{}</g>\n", text(at, size, color, words))
}

fn cloud(graph: &StateGraph, links: &Links, places: &[Place], stretches: bool) -> (Point, String) {
    /// Points are whole numbers, in units of which this many make a pixel.
    const FINE: i32 = 4;
    const SHADES: u64 = 24;
    let extent = [0, 1].map(|axis| {
        let (least, most) =
            places.iter().fold((0f32, 0f32), |(least, most), at| (least.min(at[axis]), most.max(at[axis])));
        (most - least).max(1.0)
    });
    let fits = [1100.0 / extent[0], 800.0 / extent[1]].map(|scale| scale * FINE as f32);
    let scale = if stretches { fits } else { [fits[0].min(fits[1]); 2] };
    let (size, points) = fit(places, scale, Point { x: 40 * FINE, y: 30 * FINE });

    let node = |index: usize| &graph[NodeIndex::new(index)];
    let furthest = graph.node_weights().map(|node| node.from_start).max().unwrap_or(0).max(1);
    let has_goal = graph.node_weights().any(|node| node.goal);
    let shade = |node: &Node| {
        (!(node.dead_end && has_goal))
            .then_some((u128::from(node.from_start) * u128::from(SHADES) / u128::from(furthest)) as u64)
    };
    let mut strokes: BTreeMap<Option<u64>, (String, String)> = BTreeMap::new();
    for (a, b) in links.pairs() {
        let (from, to) = (points[a], points[b]);
        let _ = write!(
            strokes.entry(shade(node(b))).or_default().0,
            "M{} {}l{} {}",
            from.x,
            from.y,
            to.x - from.x,
            to.y - from.y
        );
    }
    let (mut goals, mut path) = (String::new(), String::new());
    let dot = (1400.0 / (points.len() as f32).sqrt()).clamp(5.0, 32.0) as i32;
    for (node, at) in graph.node_weights().zip(&points) {
        let dots = if node.goal { &mut goals } else { &mut strokes.entry(shade(node)).or_default().1 };
        let _ = write!(dots, "M{} {}h0", at.x, at.y);
    }
    for edge in graph.edge_references().filter(|edge| edge.weight().on_path) {
        let (from, to) = (points[edge.source().index()], points[edge.target().index()]);
        let _ = write!(path, "M{} {}L{} {}", from.x, from.y, to.x, to.y);
    }

    let mut out = format!("<g transform=\"scale({})\" fill=\"none\" stroke-linecap=\"round\">\n", 1.0 / FINE as f32);
    for (shade, (lines, dots)) in &strokes {
        let color =
            shade.map_or(Rgb::hex(0xb9b5ae), |shade| Rgb::spectrum(shade as f32 / SHADES as f32).mix(Rgb::INK, 0.18));
        let _ =
            writeln!(out, r#"<path d="{lines}" stroke="{color}" stroke-width="{}" opacity=".5"/>"#, (dot / 4).max(2));
        let _ = writeln!(out, r#"<path d="{dots}" stroke="{color}" stroke-width="{dot}"/>"#);
    }
    let _ = writeln!(out, r#"<path d="{goals}" stroke="{}" stroke-width="{dot}" stroke-linecap="square"/>"#, Rgb::INK);
    let _ = writeln!(out, "<path d=\"{path}\" stroke=\"{}\" stroke-width=\"10\"/>\n</g>", Rgb::ACCENT);
    let has_path = graph.node_weights().any(|node| node.on_path);
    let ends = [
        ("start", graph.node_weights().position(|node| node.start && node.on_path == has_path)),
        ("goal", graph.node_weights().position(|node| node.goal && node.on_path)),
    ];
    for (word, at) in ends.into_iter().filter_map(|(word, index)| Some((word, points[index?]))) {
        let (x, y) = (at.x / FINE, at.y / FINE);
        let _ = write!(
            out,
            r#"<circle cx="{x}" cy="{y}" r="6" fill="{}" stroke="{}" stroke-width="2.5"/>"#,
            Rgb::PAPER,
            Rgb::INK
        );
        out += &haloed(Point { x, y: y - 18 }, 15, Rgb::INK, word);
    }
    (Point { x: size.x / FINE, y: size.y / FINE }, out)
}
