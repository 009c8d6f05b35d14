//! Graph layout by pivot MDS (Brandes and Pich, 2006) and sparse stress (Ortmann, Klimenta and Brandes, 2016).
//!
//! Distances in space should follow distances along edges. Pivot MDS gives the overall shape. Stress majorisation
//! against each node's nearest neighbours and the same pivots then refines it, within a fixed amount of work.

/// A node's place. An edge is about 1 long.
pub type Place = [f32; 3];

/// How many distances the refinement may look at: about half a second's worth.
const WORK: usize = 90_000_000;
/// In a large graph, how many nearest neighbours each node has a stress term for.
const NEAR: usize = 40;
/// How many far nodes steer the layout. A large graph has down to half as many.
const PIVOTS: usize = 64;

/// An undirected graph without loops or repeated edges.
pub struct Links {
    starts: Vec<usize>,
    ends: Vec<u32>,
}

impl Links {
    pub fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32)>) -> Links {
        let mut pairs: Vec<_> = edges.filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let mut starts = vec![0; nodes + 1];
        for end in pairs.iter().flat_map(|&(a, b)| [a, b]) {
            starts[end as usize + 1] += 1;
        }
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        let (mut next, mut ends) = (starts.clone(), vec![0; 2 * pairs.len()]);
        for (from, to) in pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            ends[next[from as usize]] = to;
            next[from as usize] += 1;
        }
        Links { starts, ends }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, node: usize) -> impl ExactSizeIterator<Item = usize> {
        self.ends[self.starts[node]..self.starts[node + 1]].iter().map(|&end| end as usize)
    }

    /// Each edge once.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.nodes()).flat_map(|from| self.of(from).filter(move |&to| to > from).map(move |to| (from, to)))
    }

    /// Every node's distance from one. Those out of reach count as just beyond the furthest.
    fn distances(&self, source: usize) -> Vec<f32> {
        let mut distances = vec![-1.0; self.nodes()];
        let mut queue = vec![source];
        distances[source] = 0.0;
        let mut next = 0;
        while let Some(&node) = queue.get(next) {
            next += 1;
            for end in self.of(node) {
                if distances[end] < 0.0 {
                    distances[end] = distances[node] + 1.0;
                    queue.push(end);
                }
            }
        }
        let beyond = distances[queue[next - 1]] + 1.0;
        distances.iter_mut().filter(|distance| **distance < 0.0).for_each(|distance| *distance = beyond);
        distances
    }

    /// The `count` nodes nearest to each node, with their distances, end to end. Short lists end in distance 0.
    fn nearest(&self, count: usize) -> Vec<(u32, f32)> {
        let mut all = Vec::with_capacity(count * self.nodes());
        let mut seen_from = vec![usize::MAX; self.nodes()];
        for source in 0..self.nodes() {
            let (first, mut next) = (all.len(), all.len());
            let mut from = Some((source as u32, 0.0));
            seen_from[source] = source;
            while let Some((node, distance)) = from.filter(|_| all.len() < first + count) {
                for end in self.of(node as usize) {
                    if all.len() < first + count && std::mem::replace(&mut seen_from[end], source) != source {
                        all.push((end as u32, distance + 1.0));
                    }
                }
                from = all.get(next).copied();
                next += 1;
            }
            all.resize(first + count, (0, 0.0));
        }
        all
    }
}

/// A layout in space, centred on the origin, with the longest axis first.
pub fn solid(links: &Links) -> Vec<Place> {
    lay_out(links, 3)
}

/// A layout in the plane.
pub fn flat(links: &Links) -> Vec<Place> {
    lay_out(links, 2)
}

/// A layout in rings, one for each layer, along the first axis. Within a ring, nodes keep the angular order that they
/// have in `solid`. It suits highly symmetric graphs, which otherwise come out as a ball.
pub fn rings(layers: &[u64], solid: &[Place]) -> Vec<Place> {
    let mut order: Vec<usize> = (0..layers.len()).collect();
    let bearing: Vec<f32> = solid.iter().map(|place| place[2].atan2(place[1])).collect();
    tiny_sort::stable::sort_by(&mut order, |&a, &b| layers[a].cmp(&layers[b]).then(bearing[a].total_cmp(&bearing[b])));
    let rings: Vec<_> = order.chunk_by(|&a, &b| layers[a] == layers[b]).collect();
    let widest = rings.iter().map(|ring| ring.len()).max().unwrap_or(1) as f32;
    let mut places = vec![[0.0; 3]; layers.len()];
    for (depth, ring) in rings.iter().enumerate() {
        let along = 3.4 * ((depth as f32 + 0.5) / rings.len() as f32 - 0.5);
        let radius = ((ring.len() - 1) as f32 / widest).sqrt();
        for (i, &node) in ring.iter().enumerate() {
            // A crowded ring fills in to a disc, with the golden ratio spacing out neighbours.
            let inwards = if ring.len() > 24 { (i as f64 * 0.618_033_988_75).fract().sqrt() as f32 } else { 1.0 };
            let (sin, cos) = (std::f32::consts::TAU * (i as f32 + 0.5) / ring.len() as f32).sin_cos();
            places[node] = [along, -radius * inwards * cos, -radius * inwards * sin];
        }
    }
    places
}

/// Pushes apart, in the plane, the nodes that are nearer than `gap`. It is for small graphs.
pub fn spread(places: &mut [Place], gap: f32) {
    for _ in 0..(WORK / 10 / (places.len().pow(2) + 1)).min(200) {
        for a in 0..places.len() {
            for b in 0..a {
                let apart = distance(places[a], places[b]).max(1e-4);
                for axis in (0..2).filter(|_| apart < gap) {
                    let push = (places[a][axis] - places[b][axis] + 1e-4) / apart * (gap - apart) / 2.0;
                    places[a][axis] += push;
                    places[b][axis] -= push;
                }
            }
        }
    }
}

/// Moves nodes until each can have a unit square to itself. It is for small graphs.
pub fn separate(places: &mut [Place]) {
    let mut least = 1.0;
    for _ in 0..300 {
        least = 1.0;
        for (a, b) in (0..places.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let by = [0, 1].map(|axis| places[a][axis] - places[b][axis] + 1e-4);
            let apart = by[0].abs().max(by[1].abs());
            least = apart.min(least);
            for axis in (0..2).filter(|_| apart < 0.99) {
                let push = by[axis] / apart * (1.0 - apart) / 2.0;
                (places[a][axis], places[b][axis]) = (places[a][axis] + push, places[b][axis] - push);
            }
        }
        if least >= 0.99 {
            return;
        }
    }
    places.iter_mut().for_each(|place| *place = place.map(|along| along / least.max(0.5)));
}

fn lay_out(links: &Links, axes: usize) -> Vec<Place> {
    if links.nodes() < 2 {
        return vec![[0.0; 3]; links.nodes()];
    }
    let pivots = Pivots::new(links);
    let mut places = pivots.scaling(axes);
    // Add jitter: nodes that the pivots cannot tell apart start in one place, where no force would part them.
    for (node, place) in places.iter_mut().enumerate() {
        let noise = (node as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let noise = (noise ^ noise >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).to_be_bytes();
        (0..axes).for_each(|axis| place[axis] += f32::from(noise[axis]) / 510.0);
    }
    pivots.refine(links, &mut places);
    centred(places)
}

/// Shifts places so that their mean is the origin.
pub fn centred(mut places: Vec<Place>) -> Vec<Place> {
    for axis in 0..3 {
        let mean = places.iter().map(|place| f64::from(place[axis])).sum::<f64>() / places.len() as f64;
        places.iter_mut().for_each(|place| place[axis] -= mean as f32);
    }
    places
}

/// A few nodes that are far apart, chosen by farthest-point sampling, and the distances from each.
struct Pivots {
    nodes: Vec<usize>,
    distances: Vec<Vec<f32>>,
    /// For each node, the nearest pivot and how far it is.
    homes: Vec<(usize, f32)>,
}

impl Pivots {
    fn new(links: &Links) -> Pivots {
        let count = (40_000_000 / (links.ends.len() + 8 * links.nodes())).clamp(PIVOTS / 2, PIVOTS).min(links.nodes());
        let mut pivots = Pivots { nodes: vec![], distances: vec![], homes: vec![(0, f32::INFINITY); links.nodes()] };
        for pivot in 0..count {
            let furthest = (0..links.nodes()).rev().max_by(|&a, &b| pivots.homes[a].1.total_cmp(&pivots.homes[b].1));
            let node = furthest.unwrap_or(0);
            let distances = links.distances(node);
            for (home, &distance) in pivots.homes.iter_mut().zip(&distances).filter(|(home, d)| **d < home.1) {
                *home = (pivot, distance);
            }
            pivots.nodes.push(node);
            pivots.distances.push(distances);
        }
        pivots
    }

    /// Pivot MDS: projects the nodes on the principal axes of their double-centred squared distances to the pivots.
    fn scaling(&self, axes: usize) -> Vec<Place> {
        let (count, nodes) = (self.nodes.len(), self.homes.len());
        let square = |distance: f32| f64::from(distance).powi(2);
        let means: Vec<f64> =
            self.distances.iter().map(|all| all.iter().map(|&d| square(d)).sum::<f64>() / nodes as f64).collect();
        let centred = |node: usize, row: &mut Vec<f64>| {
            row.clear();
            row.extend(self.distances.iter().zip(&means).map(|(all, mean)| square(all[node]) - mean));
            let mean = row.iter().sum::<f64>() / count as f64;
            row.iter_mut().for_each(|entry| *entry -= mean);
        };
        let (mut row, mut product) = (Vec::new(), vec![vec![0.0; count]; count]);
        for node in (0..nodes).step_by(nodes.div_ceil(20_000)) {
            centred(node, &mut row);
            for (sums, a) in product.iter_mut().zip(&row) {
                sums.iter_mut().zip(&row).for_each(|(sum, b)| *sum += a * b);
            }
        }
        let main = main_axes(&product, axes);
        let mut places = vec![[0.0; 3]; nodes];
        for (node, place) in places.iter_mut().enumerate() {
            centred(node, &mut row);
            place.iter_mut().zip(&main).for_each(|(along, axis)| *along = dot(&row, axis) as f32);
        }
        let from_first = |place: &Place| f64::from(distance(*place, places[self.nodes[0]]));
        let drawn: f64 = places.iter().map(from_first).sum();
        let scale = (self.distances[0].iter().map(|&d| f64::from(d)).sum::<f64>() / drawn.max(1e-9)) as f32;
        places.iter().map(|place| place.map(|along| along * scale)).collect()
    }

    /// Stress majorisation: moves each node in turn to fit its distances to its neighbours and to the pivots.
    fn refine(&self, links: &Links, places: &mut [Place]) {
        let nodes = places.len();
        let near = if nodes <= 400 { nodes - 1 } else { NEAR };
        let rounds = (WORK / (nodes * (near + PIVOTS))).min(if nodes <= 400 { 150 } else { 60 });
        if rounds < 4 {
            return;
        }
        let nearest = links.nearest(near);
        let stands_for = self.regions();
        for _ in 0..rounds {
            for (node, nearest) in nearest.chunks(near).enumerate() {
                let (here, mut sum, mut weights) = (places[node], [0.0; 3], 0.0);
                let mut pull = |other: Place, wanted: f32, count: f32| {
                    let (weight, stretch) = (count / (wanted * wanted), wanted / distance(here, other).max(1e-4));
                    sum[0] += weight * (other[0] + stretch * (here[0] - other[0]));
                    sum[1] += weight * (other[1] + stretch * (here[1] - other[1]));
                    sum[2] += weight * (other[2] + stretch * (here[2] - other[2]));
                    weights += weight;
                };
                let mut horizon = 0.0;
                for &(other, wanted) in nearest.iter().take_while(|(_, wanted)| *wanted > 0.0) {
                    pull(places[other as usize], wanted, 1.0);
                    horizon = wanted;
                }
                for (pivot, within) in stands_for.iter().enumerate() {
                    let wanted = self.distances[pivot][node];
                    if wanted > horizon {
                        pull(places[self.nodes[pivot]], wanted, within[(wanted as usize / 2).min(within.len() - 1)]);
                    }
                }
                if weights > 0.0 {
                    places[node] = sum.map(|along| along / weights);
                }
            }
        }
    }

    /// For each pivot and each distance, how many of the nodes nearest to that pivot are within that distance of it.
    fn regions(&self) -> Vec<Vec<f32>> {
        let mut regions = vec![vec![0.0]; self.nodes.len()];
        for &(pivot, distance) in &self.homes {
            let region = &mut regions[pivot];
            region.resize(region.len().max(distance as usize + 1), 0.0);
            region[distance as usize] += 1.0;
        }
        regions.iter_mut().for_each(|region| (1..region.len()).for_each(|i| region[i] += region[i - 1]));
        regions
    }
}

/// The leading eigenvectors of a symmetric matrix, by power iteration, scaled to keep the layout's proportions.
fn main_axes(matrix: &[Vec<f64>], count: usize) -> Vec<Vec<f64>> {
    let mut found: Vec<(Vec<f64>, f64)> = Vec::new();
    for axis in 0..count {
        let mut vector: Vec<f64> = (0..matrix.len()).map(|i| ((i * (axis + 2) + 1) as f64).sin()).collect();
        let mut value = 0.0;
        for _ in 0..100 {
            vector = matrix.iter().map(|row| dot(row, &vector)).collect();
            for (earlier, _) in &found {
                let overlap = dot(earlier, &vector);
                vector.iter_mut().zip(earlier).for_each(|(entry, other)| *entry -= overlap * other);
            }
            value = dot(&vector, &vector).sqrt();
            vector.iter_mut().for_each(|entry| *entry /= value.max(1e-300));
        }
        // A path has one axis: what is left after it is rounding error.
        if value <= found.first().map_or(0.0, |(_, largest)| largest * 1e-9) {
            break;
        }
        found.push((vector, value));
    }
    found.iter().map(|(vector, value)| vector.iter().map(|entry| entry / value.powf(0.25)).collect()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn distance(a: Place, b: Place) -> f32 {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    (x * x + y * y + z * z).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lattice(width: u32, height: u32) -> Links {
        let across = (0..width * height).filter(|n| n % width > 0).map(|n| (n - 1, n));
        Links::new((width * height) as usize, across.chain((width..width * height).map(|n| (n - width, n))))
    }

    #[test]
    fn a_lattice_comes_out_even_and_unfolded() {
        for (width, height) in [(2, 1), (9, 1), (6, 4), (30, 15)] {
            let links = lattice(width, height);
            for places in [flat(&links), solid(&links)] {
                let lengths = || links.pairs().map(|(a, b)| distance(places[a], places[b]));
                assert!(lengths().all(|length| (0.6..1.6).contains(&length)), "{width} by {height}");
                let diagonal = (width as f32 - 1.0).hypot(height as f32 - 1.0);
                assert!(distance(places[0], places[places.len() - 1]) > 0.9 * diagonal);
            }
        }
    }

    #[test]
    fn nodes_without_edges_get_places_of_their_own() {
        let mut places = flat(&Links::new(5, [(0, 1), (1, 1)].into_iter()));
        spread(&mut places, 0.8);
        assert!((0..5).all(|a| (0..a).all(|b| distance(places[a], places[b]) > 0.75)), "{places:?}");
    }

    #[test]
    fn layers_follow_one_another_along_the_first_axis() {
        let places = rings(&[0, 1, 1, 2], &solid(&lattice(2, 2)));
        assert!(places[0][0] < places[1][0] && places[1][0] == places[2][0] && places[2][0] < places[3][0]);
        assert!(distance(places[1], places[2]) > 0.5);
    }
}
