//! The nodes and edges that the exports show, one at a time or as a petgraph graph.

use super::{EdgeId, Explored, NodeId};
use petgraph::graph::{DiGraph, NodeIndex};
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
    explored: &'e Explored<'e>,
    pub nodes: Vec<NodeId>,
    /// Each kept node's position in `nodes`.
    pub positions: Vec<u32>,
    keeps: Option<Vec<bool>>,
}

impl<'e> Part<'e> {
    pub fn new(explored: &'e Explored<'e>, selection: Selection) -> Self {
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

/// The selected part of an explored level, with one optimal path marked. Boards and labels are made as they are asked
/// for, since they take many times the memory of the level itself.
pub struct Network<'e> {
    part: Part<'e>,
    /// For each node of the part, the node that shows it.
    regions: Vec<u32>,
    /// Without their boards.
    nodes: Vec<Node>,
    path_edges: Vec<bool>,
    /// If folded, the move that is shown between two regions, and how many there are.
    bundles: Option<FxHashMap<(usize, usize), (EdgeId, usize)>>,
}

impl<'e> Network<'e> {
    pub fn new(explored: &'e Explored<'e>, selection: Selection) -> Self {
        let part = Part::new(explored, selection);
        let regions = if selection.fold { part.regions() } else { (0..part.nodes.len() as u32).collect() };
        let (mut path_nodes, mut path_edges) = (vec![false; explored.len()], vec![false; explored.edge_count()]);
        if let Some(route) = explored.solution() {
            path_nodes[route.start.index()] = true;
            for edge in route.edges {
                (path_edges[edge.index()], path_nodes[explored.target(edge).index()]) = (true, true);
            }
        }

        let mut nodes = Vec::with_capacity(regions.iter().max().map_or(0, |&last| last as usize + 1));
        for (&id, &region) in part.nodes.iter().zip(&regions) {
            if region as usize == nodes.len() {
                nodes.push(Node {
                    board: Vec::new(),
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
            let node = &mut nodes[region as usize];
            node.from_start = node.from_start.min(explored.cost_from_start(id));
            node.to_goal = node.to_goal.into_iter().chain(explored.to_goal(id)).min();
            node.start |= explored.is_start(id);
            node.goal |= explored.is_goal(id);
            node.open |= explored.is_open(id);
            node.on_path |= path_nodes[id.index()];
            node.states += 1;
        }
        let network = Network { part, regions, nodes, path_edges, bundles: None };
        Network { bundles: selection.fold.then(|| network.bundle()), ..network }
    }

    fn ends(&self, from: NodeId, edge: EdgeId) -> (usize, usize) {
        let region = |node: NodeId| self.regions[self.part.positions[node.index()] as usize] as usize;
        (region(from), region(self.part.explored.target(edge)))
    }

    fn bundle(&self) -> FxHashMap<(usize, usize), (EdgeId, usize)> {
        let mut bundles = FxHashMap::default();
        for &node in &self.part.nodes {
            for (edge, ends) in self.part.edges(node).map(|edge| (edge, self.ends(node, edge))) {
                if ends.0 != ends.1 {
                    let (shown, moves) = bundles.entry(ends).or_insert((edge, 0));
                    (*shown, *moves) = (if self.path_edges[edge.index()] { edge } else { *shown }, *moves + 1);
                }
            }
        }
        bundles
    }

    /// How many nodes and how many edges it has.
    pub fn size(&self) -> (usize, usize) {
        (self.nodes.len(), self.bundles.as_ref().map_or_else(|| self.part.pairs().count(), FxHashMap::len))
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let (explored, scene) = (self.part.explored, self.part.explored.level.stage().scene);
        self.nodes.iter().map(move |node| Node { board: scene.rows(&explored.state(node.id)), ..node.clone() })
    }

    /// Each edge, after the positions of its ends among the nodes.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, Edge)> {
        let (explored, mut labels_of) = (self.part.explored, self.part.explored.labeller());
        let moves = move |node: NodeId, edge: EdgeId| match &self.bundles {
            _ if !self.part.keeps(edge) => None,
            Some(bundles) => bundles.get(&self.ends(node, edge)).filter(|(shown, _)| *shown == edge).map(|it| it.1),
            None => Some(1),
        };
        let shown = self.part.nodes.iter().filter(move |&&id| explored.edges(id).any(|edge| moves(id, edge).is_some()));
        shown.flat_map(move |&id| {
            let state = explored.state(id);
            explored.edges(id).zip(labels_of(id)).filter_map(move |(edge, label)| {
                let (moves, (source, target)) = (moves(id, edge)?, self.ends(id, edge));
                let weight = Edge {
                    label: explored.level.print(&state, &label),
                    cost: explored.cost(edge),
                    probability: explored.probability(edge),
                    on_path: self.path_edges[edge.index()],
                    moves,
                };
                Some((source, target, weight))
            })
        })
    }

    pub fn to_petgraph(&self) -> StateGraph {
        let mut graph = StateGraph::with_capacity(self.size().0, self.size().1);
        self.nodes().for_each(|node| _ = graph.add_node(node));
        self.edges().for_each(|(from, to, edge)| _ = graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), edge));
        graph
    }
}
