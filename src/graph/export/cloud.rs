//! A large graph as a dot for each state.

use super::Summary;
use super::drawing::{Drawn, Panel, fit, haloed};
use crate::graph::Node;
use crate::view::color::Rgb;
use crate::view::layout::{Links, Place};
use crate::view::scene::Point;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Points are whole numbers, in units of which this many make a pixel.
const FINE: i32 = 4;
const SHADES: u64 = 24;
/// Among more dots than this, numbers would hide one another.
const NUMBERED: usize = 600;

/// With `stretches`, the two axes are scaled apart.
pub fn draw(summary: &Summary, panels: &[Panel], places: &[Place], stretches: bool) -> Drawn {
    let extent = [0, 1].map(|axis| {
        let (least, most) =
            places.iter().fold((f32::MAX, f32::MIN), |(least, most), at| (least.min(at[axis]), most.max(at[axis])));
        (most - least).max(1.0)
    });
    let fits = [1100.0 / extent[0], 800.0 / extent[1]].map(|scale| scale * FINE as f32);
    let scale = if stretches { fits } else { [fits[0].min(fits[1]); 2] };
    let (size, points) = fit(places, scale, Point { x: 40 * FINE, y: 30 * FINE });

    let key = match (summary.searches.is_empty(), summary.value) {
        (false, _) => vec!["warm: expanded early", "cool: expanded late", "grey: the frontier"],
        (_, Some(_)) => vec!["warm: a high value", "cool: a low one", "grey: 0"],
        _ => vec!["warm near the start, cool far from it", "grey: dead ends"],
    };
    let has_path = panels.iter().flat_map(|panel| &panel.nodes).any(|node| node.on_path);
    let path = has_path.then_some(if summary.searches.is_empty() {
        "thick red: an optimal path"
    } else {
        "thick red: the way found"
    });
    Drawn {
        size: Point { x: size.x / FINE, y: size.y / FINE },
        panels: panels.iter().map(|panel| dots(panel, &points, !summary.searches.is_empty())).collect(),
        key: key.into_iter().chain(path).chain(["dark squares: goals"]).collect(),
        ..Drawn::default()
    }
}

fn dots(Panel { nodes, edges }: &Panel, points: &[Point], is_search: bool) -> String {
    let has_goal = nodes.iter().any(|node| node.goal);
    let measure = |node: &Node| match node.value {
        _ if is_search => node.order.map(f64::from),
        Some(value) => (value > 0.0).then_some(value),
        None => (!(node.dead_end && has_goal)).then_some(node.from_start as f64),
    };
    let most = nodes.iter().filter_map(measure).fold(f64::MIN_POSITIVE, f64::max);
    let shade = |node: &Node| {
        let shade = (measure(node)? / most * SHADES as f64) as u64;
        Some(if node.value.is_some() { SHADES - shade } else { shade })
    };
    let links = Links::new(nodes.len(), edges.iter().map(|&(from, to, _)| (from as u32, to as u32)));
    let mut strokes: BTreeMap<Option<u64>, (String, String)> = BTreeMap::new();
    for (a, b) in links.pairs() {
        let (from, to) = (points[a], points[b]);
        let _ = write!(
            strokes.entry(shade(&nodes[b])).or_default().0,
            "M{} {}l{} {}",
            from.x,
            from.y,
            to.x - from.x,
            to.y - from.y
        );
    }
    let (mut goals, mut path) = (String::new(), String::new());
    let dot = (1400.0 / (points.len() as f32).sqrt()).clamp(5.0, 32.0) as i32;
    for (node, at) in nodes.iter().zip(points).filter(|(node, _)| node.g.is_some() == is_search) {
        let dots = if node.goal { &mut goals } else { &mut strokes.entry(shade(node)).or_default().1 };
        let _ = write!(dots, "M{} {}h0", at.x, at.y);
    }
    for &(from, to, _) in edges.iter().filter(|(.., edge)| edge.on_path) {
        let (from, to) = (points[from], points[to]);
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
    for (node, at) in nodes.iter().zip(points).filter(|_| nodes.len() <= NUMBERED) {
        let beside = Point { x: at.x / FINE + 11, y: at.y / FINE + 9 };
        out.extend(node.order.map(|order| haloed(beside, 10, Rgb::INK, &order.to_string())));
    }
    let has_path = nodes.iter().any(|node| node.on_path);
    let ends = [
        ("start", nodes.iter().position(|node| node.start && node.on_path == has_path)),
        ("goal", nodes.iter().position(|node| node.goal && node.on_path)),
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
    out
}
