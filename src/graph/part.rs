//! Which nodes and edges of an explored level are shown.

use super::{EdgeId, Explored, NodeId};
use petgraph::graph::DiGraph;

/// Which part of an explored level to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    /// Keep only what lies on optimal paths.
    pub optimal: bool,
    /// Make one node of each region whose states can all reach each other.
    pub fold: bool,
    /// Mark no path, and no best move.
    pub hides_solution: bool,
    /// Show this one of its searches, on the states that any of them saw.
    pub search: Option<usize>,
}

/// The nodes and edges that a selection keeps, before any folding.
pub struct Part<'e> {
    pub explored: &'e Explored<'e>,
    pub nodes: Vec<NodeId>,
    /// Each kept node's position in `nodes`.
    pub positions: Vec<u32>,
    keeps: Option<Vec<bool>>,
}

impl<'e> Part<'e> {
    pub fn new(explored: &'e Explored<'e>, selection: Selection) -> Self {
        let keeps = selection.optimal.then(|| explored.optimal_edges());
        let mut is_kept = vec![keeps.is_none() && selection.search.is_none(); explored.len()];
        let arrivals =
            explored.searches.iter().filter(|_| selection.search.is_some()).flat_map(|search| &search.arrivals);
        arrivals.for_each(|arrival| is_kept[arrival.state as usize] = true);
        if let Some(keeps) = &keeps {
            let is_best = |start| explored.values.is_some() || explored.to_goal(start) == explored.optimum();
            let starts = explored.starts().iter().filter(|(start, _)| is_best(*start));
            starts.for_each(|(start, _)| is_kept[start.index()] = true);
            let edges = (0..keeps.len() as u32).map(EdgeId).filter(|edge| keeps[edge.index()]);
            edges.for_each(|edge| is_kept[explored.target(edge).index()] = true);
        }
        let nodes: Vec<_> = explored.nodes().filter(|node| is_kept[node.index()]).collect();
        let mut positions = vec![u32::MAX; explored.len()];
        nodes.iter().zip(0..).for_each(|(node, position)| positions[node.index()] = position);
        Part { explored, nodes, positions, keeps }
    }

    pub fn keeps(&self, edge: EdgeId) -> bool {
        self.keeps.as_ref().is_none_or(|keeps| keeps[edge.index()])
    }

    pub fn edges(&self, node: NodeId) -> impl Iterator<Item = EdgeId> + Clone {
        let is_inside = |edge| self.positions[self.explored.target(edge).index()] != u32::MAX;
        self.explored.edges(node).filter(move |&edge| self.keeps(edge) && is_inside(edge))
    }

    /// Every kept edge, by the positions of its ends.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> {
        let target = |edge| self.positions[self.explored.target(edge).index()];
        self.nodes.iter().zip(0..).flat_map(move |(&node, from)| self.edges(node).map(move |edge| (from, target(edge))))
    }

    /// Each node's region, numbered in order of their first nodes.
    pub fn regions(&self) -> Vec<u32> {
        let mut bare = DiGraph::<(), ()>::with_capacity(self.nodes.len(), 0);
        self.nodes.iter().for_each(|_| _ = bare.add_node(()));
        bare.extend_with_edges(self.pairs());
        let mut components = petgraph::algo::kosaraju_scc(&bare);
        components.sort_by_cached_key(|members| members.iter().min().copied());
        let mut regions = vec![0; self.nodes.len()];
        for (members, region) in components.iter().zip(0..) {
            members.iter().for_each(|member| regions[member.index()] = region);
        }
        regions
    }
}
