//! A small graph as a box for each state, with lines that run round the boxes.

use super::drawing::{Drawn, Panel, fit, haloed};
use super::face::{Faces, faces};
use super::{Summary, caption, figures};
use crate::graph::values::brief;
use crate::graph::{Edge, Explored, Node};
use crate::view::color::Rgb;
use crate::view::layout::{self, Place};
use crate::view::markup::escape;
use crate::view::routing::{Router, along};
use crate::view::scene::Point;
use crate::view::svg::{arrowhead, text, text_width};
use std::collections::BTreeMap;

const GOAL: Rgb = Rgb::hex(0x2f8f55);
const START: Rgb = Rgb::hex(0x2f6fc0);
const EXPANDED: Rgb = Rgb::hex(0xd6e6f8);
const FRONTIER: Rgb = Rgb::hex(0xfdf0c4);

/// The size of the words on a line and under a face, and the room that the second take.
const WORDS: i32 = 12;
const FOOTER: i32 = 16;

/// All the moves from one node to another, or both ways if they look alike.
#[derive(Clone, Default)]
struct Link {
    /// 0 for a move that this panel's search did not see; then one like any other, one of its tree, and a marked one.
    weight: usize,
    has_arrow: bool,
    /// Its costs or its probabilities, if those tell anything.
    numbers: String,
    /// The move, if it is marked.
    name: String,
    tips: Vec<String>,
}

/// Links by their ends. One that goes both ways has the ends of its weightier direction.
type Links = BTreeMap<(usize, usize), Link>;

/// If the layout `is_free`, it may be squeezed to suit the shape of the boxes.
pub fn draw(explored: &Explored, summary: &Summary, panels: &[Panel], mut places: Vec<Place>, is_free: bool) -> Drawn {
    let all_nodes = || panels.iter().flat_map(|panel| &panel.nodes);
    let all_edges = || panels.iter().flat_map(|panel| &panel.edges).map(|(.., edge)| edge);
    let has_costs = all_edges().any(|edge| all_edges().next().is_some_and(|first| first.cost != edge.cost));
    let faces = faces(explored, &panels[0].nodes.iter().map(|node| node.id).collect::<Vec<_>>());
    let mut links: Vec<Links> = panels.iter().map(|panel| links(explored, summary, panel, has_costs)).collect();
    // Between words, a cost says enough.
    links
        .iter_mut()
        .flat_map(Links::values_mut)
        .filter(|_| has_costs && !faces.words.is_empty())
        .for_each(|link| link.name.clear());
    for (from, to) in links.iter().flat_map(Links::keys).copied().collect::<Vec<_>>() {
        for own in links.iter_mut().filter(|own| !own.contains_key(&(from, to)) && !own.contains_key(&(to, from))) {
            own.insert((from, to), Link::default());
        }
    }

    let footers = panels.iter().enumerate().flat_map(|(at, panel)| {
        panel
            .nodes
            .iter()
            .filter_map(move |node| Some(text_width(&figures(node, summary.searches.get(at))?, WORDS) + 14))
    });
    let footer = footers.max();
    let half =
        Point { x: faces.size.x.max(footer.unwrap_or(0)) / 2, y: (faces.size.y + footer.map_or(0, |_| FOOTER)) / 2 };
    let widest = links.iter().flat_map(Links::values).map(|link| text_width(&link.words(), WORDS)).max().unwrap_or(0);
    let gap = Point { x: (widest + 36).clamp(42, 120), y: if widest > 0 { 56 } else { 42 } };
    let pitch = [2 * half.x + gap.x, 2 * half.y + gap.y].map(|it| it as f32);
    places.iter_mut().filter(|_| is_free).for_each(|place| place[0] *= (pitch[1] / pitch[0]).sqrt().min(1.0));
    layout::separate(&mut places);
    let (_, centres) = fit(&places, pitch, Point::default());

    let (router, mut routes) = (Router::new(&centres, half), BTreeMap::new());
    for (own, &(from, to)) in links.iter().flat_map(|own| own.keys().map(move |ends| (own, ends))) {
        let keeps_right = own.contains_key(&(to, from));
        let route = || match keeps_right || from < to {
            true => router.route(from, to, keeps_right),
            false => router.route(to, from, false).into_iter().rev().collect(),
        };
        routes.entry((from, to, keeps_right)).or_insert_with(route);
    }
    let corners =
        centres.iter().flat_map(|at| [-1, 1].map(|by| Point { x: at.x + by * half.x, y: at.y + by * half.y }));
    let all: Vec<Point> = corners.chain(routes.values().flatten().copied()).collect();
    let span = |along: fn(&Point) -> i32| {
        let (least, most) = all.iter().map(along).fold((0, 0), |(least, most), at| (at.min(least), at.max(most)));
        (30 - least, most - least + 60)
    };
    let ((x, width), (y, height)) = (span(|at| at.x), span(|at| at.y));

    let picture = Picture { summary, faces: &faces, centres: &centres, half, has_footers: footer.is_some() };
    let panel = |(at, (panel, links)): (usize, (&Panel, &Links))| {
        let lines = links.iter().map(|(&(a, b), link)| (link, &routes[&(a, b, links.contains_key(&(b, a)))][..]));
        format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", picture.panel(at, &panel.nodes, lines.collect()))
    };
    let (is_search, has) = (!summary.searches.is_empty(), |test: fn(&Node) -> bool| all_nodes().any(test));
    let key = [
        (is_search, "numbered: expanded, in that order"),
        (is_search, "yellow and dashed: the frontier"),
        (is_search && has(|node| node.g.is_none()), "faint: not seen"),
        (is_search, "dark arrows: the search tree"),
        (has(|node| node.on_path), if is_search { "thick red: the way found" } else { "thick red: an optimal path" }),
        (summary.searches.iter().any(|it| it.algo != "greedy"), "g: cost so far"),
        (summary.searches.iter().any(|it| it.algo == "greedy"), "h: guess at the rest"),
        (summary.searches.iter().any(|it| it.algo == "astar"), "sums: g + h, where h guesses the rest"),
        (all_edges().any(|edge| edge.best), "thick red: the best move"),
        (summary.value.is_some(), "in a state: its value with the best play"),
        (summary.has_chance, "on a line: its probability"),
        (has_costs, "on a line: its cost"),
        (has(|node| node.goal), "double frame: goal"),
        (!is_search && has(|node| node.dead_end), "dashed: dead end"),
        (!is_search && has(|node| node.open), "dotted: has moves that were cut off"),
    ];
    Drawn {
        size: Point { x: width, y: height },
        panels: panels.iter().zip(&links).enumerate().map(panel).collect(),
        key: key.into_iter().filter_map(|(applies, entry)| applies.then_some(entry)).collect(),
        shared: faces.shared,
        aside: faces.map,
    }
}

impl Link {
    fn words(&self) -> String {
        let gap = if self.name.is_empty() || self.numbers.is_empty() { "" } else { ": " };
        format!("{}{gap}{}", self.name, self.numbers)
    }
}

fn links(explored: &Explored, summary: &Summary, Panel { nodes, edges }: &Panel, has_costs: bool) -> Links {
    let (is_search, mut bundles) = (!summary.searches.is_empty(), BTreeMap::<_, Vec<&Edge>>::new());
    // A search's longer runs would hide all else.
    for (from, to, edge) in edges.iter().filter(|(from, to, it)| from != to && (!is_search || it.tree || it.moves == 1))
    {
        bundles.entry((*from, *to)).or_default().push(edge);
    }
    let link = |(&(from, to), edges): (&(usize, usize), &Vec<&Edge>)| {
        let marked = edges.iter().find(|edge| edge.on_path || edge.best);
        let weight = if marked.is_some() { 3 } else { 1 + usize::from(edges.iter().any(|edge| edge.tree)) };
        let number = |edge: &&Edge| edge.probability.map(brief).or(has_costs.then(|| edge.cost.to_string()));
        let numbers: indexmap::IndexSet<String> = marked.into_iter().chain(edges).filter_map(number).collect();
        let numbers = numbers.into_iter().take(if marked.is_some() { 1 } else { 3 }).collect::<Vec<_>>().join(", ");
        // A search has not seen the moves of its frontier, but they are there.
        let leads_back = is_search && explored.edges(nodes[to].id).any(|edge| explored.target(edge) == nodes[from].id);
        let name = marked.filter(|_| !is_search).map(|edge| edge.label.clone()).unwrap_or_default();
        let tips = edges.iter().map(|edge| escape(&caption(edge, summary))).collect();
        ((from, to), Link { weight, has_arrow: weight > 1 || !leads_back, numbers, name, tips })
    };
    let mut links: Links = bundles.iter().map(link).collect();
    for &(from, to) in bundles.keys() {
        let Some((there, back)) = links.get(&(from, to)).zip(links.get(&(to, from))) else { continue };
        if there.numbers == back.numbers && back.weight == 1 && (there.weight > 1 || from < to) {
            let tips = [&there.tips[..], &back.tips].concat();
            links.insert((from, to), Link { has_arrow: there.weight > 1, tips, ..there.clone() });
            links.remove(&(to, from));
        }
    }
    links
}

/// What all panels have in common.
struct Picture<'a> {
    summary: &'a Summary,
    faces: &'a Faces,
    centres: &'a [Point],
    half: Point,
    has_footers: bool,
}

impl Picture<'_> {
    fn panel(&self, search: usize, nodes: &[Node], mut lines: Vec<(&Link, &[Point])>) -> String {
        tiny_sort::stable::sort_by_key(&mut lines, |(link, _)| link.weight);
        let mut out: String = lines.iter().map(|(link, route)| line(link, route)).collect();
        // What words must keep off, each by its middle and half its size.
        let mut taken: Vec<(Point, Point)> = self.centres.iter().map(|&at| (at, self.half)).collect();
        let mut words = String::new();
        for ((node, &at), face) in nodes.iter().zip(self.centres).zip(&self.faces.each) {
            out += &self.node(node, search, at, face);
            let roles =
                [(node.start, "start"), (node.goal, "goal")].into_iter().filter_map(|(is, it)| is.then_some(it));
            let roles = roles.collect::<Vec<_>>().join(" · ");
            let (reach, lift) = (text_width(&roles, 13) / 2, if node.goal { 15 } else { 11 });
            let above = Point { x: at.x + (self.half.x - reach).max(reach + 8), y: at.y - self.half.y - lift };
            words += &haloed(above, 13, if node.goal { GOAL } else { START }, &roles);
            taken.extend((!roles.is_empty()).then_some((above, Point { x: reach, y: 8 })));
        }
        for (link, route) in lines.iter().rev().filter(|(link, _)| !link.words().is_empty()) {
            let half = Point { x: text_width(&link.words(), WORDS) / 2, y: 7 };
            let hidden = |at: &Point| -> i32 {
                let shared = |own: i32, other: i32, apart: i32| (own + other - apart.abs()).max(0);
                taken
                    .iter()
                    .map(|(it, its)| shared(half.x, its.x, at.x - it.x) * shared(half.y, its.y, at.y - it.y))
                    .sum()
            };
            let spots = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18].map(|share| along(route, share));
            let at = spots.into_iter().min_by_key(hidden).unwrap_or_default();
            words += &haloed(at, WORDS, if link.weight > 1 { Rgb::INK } else { Rgb::FAINT }, &link.words());
            taken.push((at, half));
        }
        out + &words
    }

    fn node(&self, node: &Node, search: usize, at: Point, face: &str) -> String {
        let (half, search) = (self.half, self.summary.searches.get(search));
        let rectangle = |grow: i32, paint: String| {
            let (x, y) = (half.x + grow, half.y + grow);
            format!(r#"<rect x="-{x}" y="-{y}" width="{}" height="{}" rx="{}" {paint}/>"#, 2 * x, 2 * y, 6 + grow)
        };
        let (ground, dashes) = match (search, node.g, node.order) {
            (Some(_), _, Some(_)) => (EXPANDED, "none"),
            (Some(_), Some(_), _) => (FRONTIER, "6 4"),
            (None, ..) if node.dead_end => (Rgb::hex(0xe4e2de), "6 4"),
            (None, ..) if node.open => (Rgb::WHITE, "2 3"),
            _ => (Rgb::WHITE, "none"),
        };
        let (color, width) = if node.on_path { (Rgb::ACCENT, 3.0) } else { (Rgb::FAINT, 1.2) };
        let onwards = node.to_goal.filter(|_| !self.summary.hides_solution && !self.summary.has_chance);
        let onwards = onwards.map_or(String::new(), |cost| format!(", {cost} to a goal"));
        let mut out = format!("<title>{} from the start{onwards}</title>", node.from_start);
        out.extend(node.goal.then(|| rectangle(5, format!(r#"fill="none" stroke="{GOAL}" stroke-width="2.5""#))));
        out += &rectangle(
            0,
            format!(r#"fill="{ground}" stroke="{color}" stroke-width="{width}" stroke-dasharray="{dashes}""#),
        );
        out += &if self.has_footers {
            format!("<g transform=\"translate(0 -{})\">{face}</g>", FOOTER / 2)
        } else {
            face.into()
        };
        out += &text(Point { x: 0, y: half.y - 12 }, WORDS, Rgb::INK, &figures(node, search).unwrap_or_default());
        if let Some(order) = node.order.map(|order| order.to_string()) {
            let (corner, radius) = (Point { x: -half.x - 2, y: -half.y - 2 }, 7 + 2 * order.len().max(2));
            out += &format!(r#"<circle cx="{}" cy="{}" r="{radius}" fill="{START}"/>"#, corner.x, corner.y);
            out += &text(corner, 13, Rgb::WHITE, &order);
        }
        let fade = if search.is_some() && node.g.is_none() { r#" opacity=".3""# } else { "" };
        format!("<g class=\"state\" transform=\"translate({} {})\"{fade}>{out}</g>\n", at.x, at.y)
    }
}

fn line(link: &Link, route: &[Point]) -> String {
    let (color, width) =
        [(Rgb::GUTTER, 1.2), (Rgb::TRAY_GUTTER, 1.5), (Rgb::WALL, 2.2), (Rgb::ACCENT, 4.0)][link.weight];
    let (tip, mut route) = (route[route.len() - 1], route.to_vec());
    let mut arrow = String::new();
    if link.has_arrow {
        // The line stops short, so that it does not blunt its arrowhead.
        let length: f64 = route.windows(2).map(|part| part[0].distance(part[1])).sum();
        let base = along(&route, (1.0 - 10.0 / length).max(0.0));
        while route.len() > 1 && route.pop_if(|at| at.distance(tip) < 10.0).is_some() {}
        route.push(base);
        let scale = if link.weight == 3 { 1.15 } else { 0.9 };
        arrow = arrowhead(tip, Point { x: tip.x - base.x, y: tip.y - base.y }, (-11.0 * scale) as i32, scale, color);
    }
    let points: Vec<String> = route.iter().map(|at| format!("{} {}", at.x, at.y)).collect();
    format!(
        "<path class=\"move\" d=\"M{}\" fill=\"none\" stroke=\"{color}\" stroke-width=\"{width}\" \
         stroke-linejoin=\"round\"><title>{}</title></path>{arrow}\n",
        points.join("L"),
        link.tips.join("\n")
    )
}
