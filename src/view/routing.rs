//! Lines between boxes that keep clear of all the other boxes.

use super::scene::Point;
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::visit::EdgeRef;
use std::cell::OnceCell;

/// How near a line may come to a box.
const CLEARANCE: f32 = 5.0;
/// How far from a box a line turns round its corner, on average. Boxes must be three times this apart.
const BERTH: f32 = 13.0;

type Spot = [f32; 2];

/// Boxes of one size.
pub struct Router {
    centres: Vec<Spot>,
    half: Spot,
    /// Which centres and corners can see each other. The centres come first.
    visible: OnceCell<UnGraph<Spot, f32>>,
}

impl Router {
    pub fn new(centres: &[Point], half: Point) -> Router {
        let spot = |at: &Point| [at.x as f32, at.y as f32];
        Router { centres: centres.iter().map(spot).collect(), half: spot(&half), visible: OnceCell::new() }
    }

    /// A line from the rim of one box to that of another: straight, or else the flattest arc that is clear, or else a way
    /// round corners. One that `keeps_right` leaves room for another in the other direction.
    pub fn route(&self, from: usize, to: usize, keeps_right: bool) -> Vec<Point> {
        let (a, b) = (self.centres[from], self.centres[to]);
        let (length, least) = (distance(a, b), if keeps_right { 16.0 } else { 0.0 });
        let arc = |bulge: f32| {
            let across = [(a[1] - b[1]) / length, (b[0] - a[0]) / length];
            let at = |t: f32| [0, 1].map(|axis| between(a, b, t)[axis] + across[axis] * bulge * 4.0 * t * (1.0 - t));
            let parts = if bulge == 0.0 { 1 } else { 24 };
            (0..=parts).map(|part| at(part as f32 / parts as f32)).collect::<Vec<_>>()
        };
        let sides = |bulge: f32| [bulge, if keeps_right { -bulge - least } else { -bulge }];
        let bulges = (1..=10).map(|step| least + step as f32 * length.min(700.0) / 25.0).flat_map(sides);
        let is_clear = |line: &Vec<Spot>| line.windows(2).all(|part| self.is_clear(part[0], part[1], [from, to]));
        let line = [least].into_iter().chain(bulges).map(arc).find(is_clear);
        let mut line = line.or_else(|| self.detour(from, to)).unwrap_or_else(|| arc(0.0));
        for centre in [b, a] {
            line.reverse();
            let inside = |part: &[Spot]| self.overlap(part[0], part[1], centre, 1.0).filter(|(_, out)| *out < 1.0);
            if let Some((at, (_, out))) = line.windows(2).enumerate().find_map(|(at, part)| Some((at, inside(part)?))) {
                line[at] = between(line[at], line[at + 1], out);
                line.drain(..at);
            }
        }
        line.iter().map(|at| Point { x: at[0].round() as i32, y: at[1].round() as i32 }).collect()
    }

    /// The shares of the way from `a` to `b` at which it enters and leaves a box with a margin (Liang and Barsky).
    fn overlap(&self, a: Spot, b: Spot, centre: Spot, margin: f32) -> Option<(f32, f32)> {
        let (enter, leave) = (0..2).fold((0f32, 1f32), |(enter, leave), axis| {
            let side = |sign: f32| (centre[axis] + sign * (self.half[axis] + margin) - a[axis]) / (b[axis] - a[axis]);
            (enter.max(side(-1.0).min(side(1.0))), leave.min(side(-1.0).max(side(1.0))))
        });
        (enter <= leave).then_some((enter, leave))
    }

    fn is_clear(&self, a: Spot, b: Spot, own: [usize; 2]) -> bool {
        let mut others = self.centres.iter().enumerate().filter(|(at, _)| !own.contains(at));
        others.all(|(_, &centre)| self.overlap(a, b, centre, CLEARANCE).is_none())
    }

    /// The shortest way by the corners of other boxes, each at a distance that differs from line to line.
    fn detour(&self, from: usize, to: usize) -> Option<Vec<Spot>> {
        const SIGNS: [Spot; 4] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        let count = self.centres.len();
        let spot = |at: usize, berth: f32| match at.checked_sub(count) {
            Some(at) => [0, 1].map(|axis| self.centres[at / 4][axis] + SIGNS[at % 4][axis] * (self.half[axis] + berth)),
            None => self.centres[at],
        };
        let visible = self.visible.get_or_init(|| {
            let mut graph = UnGraph::default();
            for a in 0..5 * count {
                let node = graph.add_node(spot(a, BERTH));
                for b in (0..a).filter(|&b| self.is_clear(spot(a, BERTH), spot(b, BERTH), [a, b])) {
                    graph.add_edge(node, NodeIndex::new(b), distance(spot(a, BERTH), spot(b, BERTH)));
                }
            }
            graph
        });
        let is_open = |node: NodeIndex| node.index() >= count || node.index() == to;
        let (_, way) = petgraph::algo::astar(
            visible,
            NodeIndex::new(from),
            |node| node.index() == to,
            |edge| if is_open(edge.target()) { edge.weight() + 30.0 } else { f32::INFINITY },
            |node| distance(visible[node], self.centres[to]),
        )?;
        let berth = BERTH + ((from * 3 + to) % 4) as f32 * 2.5 - 2.5;
        let corners: Vec<Spot> = way.iter().map(|node| spot(node.index(), berth)).collect();
        let mut line = vec![corners[0]];
        for turn in corners.windows(3) {
            let [before, after] =
                [0, 2].map(|end| between(turn[1], turn[end], (12.0 / distance(turn[1], turn[end])).min(0.5)));
            line.extend(
                [0.0, 0.33, 0.67, 1.0].map(|t| between(between(before, turn[1], t), between(turn[1], after, t), t)),
            );
        }
        line.push(self.centres[to]);
        Some(line)
    }
}

/// The point at a share of a line's length.
pub fn along(line: &[Point], share: f64) -> Point {
    let mut left = share * line.windows(2).map(|part| part[0].distance(part[1])).sum::<f64>();
    let part = line.windows(2).find(|part| {
        left -= part[0].distance(part[1]);
        left <= 0.0
    });
    part.map_or(line[0], |part| {
        let back =
            |last: i32, first: i32| last + (f64::from(last - first) * left / part[0].distance(part[1]).max(1.0)) as i32;
        Point { x: back(part[1].x, part[0].x), y: back(part[1].y, part[0].y) }
    })
}

fn between(a: Spot, b: Spot, share: f32) -> Spot {
    [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * share)
}

fn distance(a: Spot, b: Spot) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}
