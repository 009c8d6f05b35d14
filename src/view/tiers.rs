//! A layered layout in the plane. Layers are ordered by the barycentre heuristic.

use super::layout::{Links, Place};

/// A row for each number of arcs from a root. The arcs are in order of their sources.
pub fn top_down(is_root: impl Iterator<Item = bool>, arcs: &[(u32, u32)]) -> Vec<Place> {
    let mut depths: Vec<u64> = is_root.map(|is_root| if is_root { 0 } else { u64::MAX }).collect();
    let mut queue: std::collections::VecDeque<usize> = (0..depths.len()).filter(|&at| depths[at] == 0).collect();
    while let Some(from) = queue.pop_front() {
        let own = arcs[arcs.partition_point(|arc| arc.0 < from as u32)..].iter();
        for to in own.take_while(|arc| arc.0 == from as u32).map(|arc| arc.1 as usize) {
            queue.extend((depths[to] == u64::MAX).then_some(to));
            depths[to] = depths[to].min(depths[from] + 1);
        }
    }
    let downwards = arcs.iter().copied().filter(|&(from, to)| depths[from as usize] < depths[to as usize]);
    tiers(&depths, &Links::new(depths.len(), downwards))
}

/// A row for each layer, from the top down. Nodes are 1 or more apart, and as near to their neighbours as that allows.
pub fn tiers(layers: &[u64], links: &Links) -> Vec<Place> {
    let mut order: Vec<usize> = (0..layers.len()).collect();
    tiny_sort::stable::sort_by_key(&mut order, |&node| layers[node]);
    let mut rows: Vec<&mut [usize]> = order.chunk_by_mut(|&a, &b| layers[a] == layers[b]).collect();
    let mut places = vec![[0.0; 3]; layers.len()];
    for (y, row) in rows.iter().enumerate() {
        row.iter().for_each(|&node| places[node][1] = y as f32);
    }
    for is_down in [true, false, true, false, true, false] {
        for row in &mut rows {
            let wanted = |node: usize| {
                let is_placed =
                    |other: &usize| layers[*other] != layers[node] && (layers[*other] < layers[node]) == is_down;
                let (sum, count) =
                    links.of(node).filter(is_placed).fold((0.0, 0.0), |(sum, n), it| (sum + places[it][0], n + 1.0));
                if count > 0.0 { sum / count } else { places[node][0] }
            };
            let mut wishes: Vec<(f32, usize)> = row.iter().map(|&node| (wanted(node), node)).collect();
            // Only parents settle the order, so that a tree has no crossings.
            if is_down {
                tiny_sort::stable::sort_by(&mut wishes, |a, b| a.0.total_cmp(&b.0));
            }
            for (at, (x, (_, node))) in spaced(wishes.iter().map(|wish| wish.0)).zip(&wishes).enumerate() {
                (row[at], places[*node][0]) = (*node, x);
            }
        }
        rows.reverse();
    }
    places
}

/// The nearest positions to those wanted that keep their order and are 1 or more apart, by pooling adjacent violators.
fn spaced(wanted: impl Iterator<Item = f32>) -> impl Iterator<Item = f32> {
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for (at, x) in wanted.enumerate() {
        let (mut sum, mut count) = (f64::from(x) - at as f64, 1);
        while let Some(last) = pools.pop_if(|last| last.0 / last.1 as f64 > sum / count as f64) {
            (sum, count) = (sum + last.0, count + last.1);
        }
        pools.push((sum, count));
    }
    let shifts = pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    shifts.enumerate().map(|(at, shift)| (shift + at as f64) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_has_no_crossings_and_its_parents_stand_over_their_children() {
        let links = Links::new(6, [(0, 1), (0, 2), (2, 3), (1, 4), (2, 5)].into_iter());
        let [x, y] = [0, 1].map(|axis| {
            tiers(&[0, 1, 1, 2, 2, 2], &links).iter().map(|it| (it[axis] * 64.0).round() / 64.0).collect::<Vec<_>>()
        });
        assert_eq!(y, [0.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
        assert!(x[4] + 1.0 <= x[3] && x[3] + 1.0 <= x[5], "{x:?}");
        assert_eq!([x[0], x[1], x[2]], [(x[1] + x[2]) / 2.0, x[4], (x[3] + x[5]) / 2.0]);
    }
}
