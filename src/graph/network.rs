//! An explored level as a petgraph graph, with everything that the exports show.

use super::{EdgeId, Explored, NodeId};
use crate::reference::print_label;
use crate::view::Symbols;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use rustc_hash::FxHashMap;

/// States and the single moves between them. The first node is a start.
pub type StateGraph = DiGraph<Node, Edge>;

/// A state, or in a folded graph a region of states that can all reach each other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The position's picture, then anything that a picture cannot say.
    pub board: Vec<String>,
    /// The least cost from the start.
    pub from_start: u64,
    /// The least cost to a goal, if one can be reached within the graph.
    pub to_goal: Option<u64>,
    /// Whether play can begin here.
    pub start: bool,
    /// Whether the goal holds here.
    pub goal: bool,
    /// Whether it is certain that no goal can be reached.
    pub dead_end: bool,
    /// Whether some moves from here were cut off.
    pub(crate) open: bool,
    /// Whether the marked optimal path passes here.
    pub on_path: bool,
    /// How many states it stands for. A region has the board of its state nearest the start, and is a goal if any is.
    pub(crate) states: usize,
    pub(crate) id: NodeId,
}

/// A move, or with chance one outcome of a move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The move, with pieces named as in the board of the state that it is made in.
    pub label: String,
    /// What the move costs unless it continues a run.
    pub cost: u64,
    /// In a game of chance, how likely the move is to end this way.
    pub probability: Option<f64>,
    /// Whether the marked optimal path takes it.
    pub on_path: bool,
    /// How many moves it stands for. The other fields are those of one of them.
    pub(crate) moves: usize,
}

/// Which part of an explored level to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    /// Keep only what lies on optimal paths.
    pub optimal: bool,
    /// Make one node of each region whose states can all reach each other.
    pub fold: bool,
}

/// The nodes and edges that a selection keeps, before any folding.
pub struct Part<'e> {
    explored: &'e Explored,
    pub nodes: Vec<NodeId>,
    /// Each kept node's position in `nodes`.
    pub positions: Vec<u32>,
    keeps: Option<Vec<bool>>,
}

impl<'e> Part<'e> {
    pub fn new(explored: &'e Explored, selection: Selection) -> Self {
        let keeps = selection.optimal.then(|| explored.optimal_edges());
        let mut is_kept = vec![keeps.is_none(); explored.len()];
        if let Some(keeps) = &keeps {
            let starts = explored.starts().iter().filter(|(start, _)| explored.to_goal(*start) == explored.optimum());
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
        self.explored.edges(node).filter(|&edge| self.keeps(edge))
    }

    /// Every kept edge, by the positions of its ends.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> {
        let target = |edge| self.positions[self.explored.target(edge).index()];
        self.nodes.iter().zip(0..).flat_map(move |(&node, from)| self.edges(node).map(move |edge| (from, target(edge))))
    }

    /// Each node's region, numbered in order of their first nodes.
    fn regions(&self) -> Vec<u32> {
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

/// The selected part of an explored level, with one optimal path marked.
pub fn to_petgraph(explored: &Explored, selection: Selection) -> StateGraph {
    let (model, part) = (explored.model(), Part::new(explored, selection));
    let regions = if selection.fold { part.regions() } else { (0..part.nodes.len() as u32).collect() };
    let region = |node: NodeId| NodeIndex::new(regions[part.positions[node.index()] as usize] as usize);
    let (mut path_nodes, mut path_edges) = (vec![false; explored.len()], vec![false; explored.edge_count()]);
    if let Some(route) = explored.solution() {
        path_nodes[route.start.index()] = true;
        for edge in route.edges {
            (path_edges[edge.index()], path_nodes[explored.target(edge).index()]) = (true, true);
        }
    }

    let (mut graph, symbols) = (StateGraph::new(), Symbols::new(model));
    for &id in &part.nodes {
        if region(id).index() == graph.node_count() {
            graph.add_node(Node {
                board: symbols.picture(&explored.state(id)).lines(),
                from_start: u64::MAX,
                to_goal: None,
                start: false,
                goal: false,
                dead_end: explored.is_dead_end(id),
                open: false,
                on_path: false,
                states: 0,
                id,
            });
        }
        let node = &mut graph[region(id)];
        node.from_start = node.from_start.min(explored.cost_from_start(id));
        node.to_goal = node.to_goal.into_iter().chain(explored.to_goal(id)).min();
        node.start |= explored.is_start(id);
        node.goal |= explored.is_goal(id);
        node.open |= explored.is_open(id);
        node.on_path |= path_nodes[id.index()];
        node.states += 1;
    }

    let (mut labels_of, mut bundles) = (explored.labeller(), FxHashMap::<_, EdgeIndex>::default());
    for &id in &part.nodes {
        let is_shown = |edge| part.keeps(edge) && !(selection.fold && region(explored.target(edge)) == region(id));
        if !explored.edges(id).any(is_shown) {
            continue;
        }
        let state = explored.state(id);
        for (edge, label) in explored.edges(id).zip(labels_of(id)).filter(|(edge, _)| is_shown(*edge)) {
            let ends = (region(id), region(explored.target(edge)));
            let weight = |moves| Edge {
                label: print_label(model, &state, &label),
                cost: explored.cost(edge),
                probability: explored.probability(edge),
                on_path: path_edges[edge.index()],
                moves,
            };
            match bundles.get(&ends) {
                Some(&bundle) if path_edges[edge.index()] => graph[bundle] = weight(graph[bundle].moves + 1),
                Some(&bundle) => graph[bundle].moves += 1,
                None => {
                    let bundle = graph.add_edge(ends.0, ends.1, weight(1));
                    bundles.extend(selection.fold.then_some((ends, bundle)));
                }
            }
        }
    }
    graph
}
