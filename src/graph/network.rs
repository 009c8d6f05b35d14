//! The nodes and edges that the exports show, one at a time or as a petgraph graph.

use super::part::{Part, Selection};
use super::paths::relabelled;
use super::sweep::{Hop, hops};
use super::textbook::Visit;
use super::{EdgeId, Explored, NodeId};
use crate::plain::{Label, State, twins};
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
    /// The position as the text of some JSON, which [`Puzzle::state`](crate::Puzzle::state) takes.
    pub state: String,
    /// The value of the [label](crate::Puzzle::label), if there is one.
    pub label: Option<String>,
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
    /// In the graph of a search: the cost of the way by which it came here.
    pub g: Option<u64>,
    /// In the graph of a search: the heuristic, unless that has proved a dead end.
    pub h: Option<u64>,
    /// In the graph of a search: its place in the order of expansion, from 1. There is none on the frontier.
    pub order: Option<u32>,
    /// In a game of chance that can be solved: the chance of the goal or the score to come, with the best play.
    pub value: Option<f64>,
    /// With a value: the move to make, if any is left.
    pub best: Option<String>,
    /// How many states it stands for. A region has the board of its state nearest the start, and is a goal if any is.
    pub(crate) states: usize,
    pub(crate) id: NodeId,
}

/// A move, or with chance one outcome of a move.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// In the graph of a search: whether the search came to its target this way.
    pub tree: bool,
    /// In a game of chance that can be solved: what the move is worth.
    pub value: Option<f64>,
    /// With a value: whether it is the move to make.
    pub best: bool,
    /// How many moves it stands for: those of a search's run, or those between two regions, of which one is described.
    pub(crate) moves: usize,
}

/// The selected part of an explored level, with one optimal path marked. Boards and labels are made as they are asked
/// for, since they take many times the memory of the level itself.
pub struct Network<'e> {
    pub(super) part: Part<'e>,
    /// For each node of the part, the node that shows it.
    regions: Vec<u32>,
    /// Without their boards, states, labels and best moves.
    pub(super) nodes: Vec<Node>,
    path_edges: Vec<bool>,
    selection: Selection,
    /// For each node of the level, what the selected search made of it.
    visits: Vec<Option<Visit>>,
    /// If folded, the move that is shown between two regions, and how many there are.
    bundles: Option<FxHashMap<(usize, usize), (EdgeId, usize)>>,
}

impl<'e> Network<'e> {
    pub fn new(explored: &'e Explored<'e>, selection: Selection) -> Self {
        let part = Part::new(explored, selection);
        let regions = if selection.fold { part.regions() } else { (0..part.nodes.len() as u32).collect() };
        let (mut path_nodes, mut path_edges) = (vec![false; explored.len()], vec![false; explored.edge_count()]);
        let (search, marks) = (selection.search.map(|at| &explored.searches[at]), !selection.hides_solution);
        let visits = search.map(|search| search.visits(explored.len())).unwrap_or_default();
        if let Some(search) = search {
            search.path(explored.len()).into_iter().for_each(|node| path_nodes[node as usize] = marks);
        } else if let Some(route) = explored.solution().filter(|_| marks && !explored.level.about().has_chance) {
            path_nodes[route.start.index()] = true;
            for edge in route.edges {
                (path_edges[edge.index()], path_nodes[explored.target(edge).index()]) = (true, true);
            }
        }

        let mut nodes = Vec::with_capacity(regions.iter().max().map_or(0, |&last| last as usize + 1));
        for (&id, &region) in part.nodes.iter().zip(&regions) {
            if region as usize == nodes.len() {
                let visit = visits.get(id.index()).copied().flatten();
                nodes.push(Node {
                    board: Vec::new(),
                    state: String::new(),
                    label: None,
                    g: visit.map(|visit| visit.g),
                    h: visit.and(explored.h(id)),
                    order: visit.and_then(|visit| visit.order),
                    value: explored.values.as_ref().map(|values| values.nodes[id.index()].0),
                    best: None,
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
        let network = Network { part, regions, nodes, path_edges, selection, visits, bundles: None };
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
        let edges = match &self.bundles {
            Some(bundles) => bundles.len(),
            None => self.part.nodes.iter().map(|&node| self.shown(node).len()).sum(),
        };
        (self.nodes.len(), edges)
    }

    /// Each node with its position. Its `state` is left empty.
    pub fn nodes(&self) -> impl Iterator<Item = (Node, State)> {
        let (explored, scene) = (self.part.explored, self.part.explored.level.stage().scene);
        let values = explored.values.as_ref().filter(|_| !self.selection.hides_solution);
        self.nodes.iter().map(move |node| {
            let (state, label) = (explored.state(node.id), explored.captions.get(node.id.index()).cloned());
            let best = values.and_then(|it| Some(explored.level.print(&state, it.nodes[node.id.index()].1.as_ref()?)));
            (Node { board: scene.rows(&state), label, best, ..node.clone() }, state)
        })
    }

    /// The edges that are shown from a node. A search has those of the states that it expanded, with a run as one.
    fn shown(&self, id: NodeId) -> Vec<Hop> {
        let (explored, mut shown) = (self.part.explored, Vec::new());
        if self.selection.search.is_none() {
            let is_bundled = |&edge: &EdgeId| {
                self.bundles.as_ref().is_none_or(|all| all.get(&self.ends(id, edge)).is_some_and(|it| it.0 == edge))
            };
            let hop =
                |edge| Hop { to: explored.target(edge).0, cost: explored.cost(edge), arc: edge.index(), before: None };
            shown.extend(self.part.edges(id).filter(is_bundled).map(hop));
        } else if self.visits[id.index()].is_some_and(|visit| visit.order.is_some()) {
            hops(&mut &explored.edges, id.0, &mut shown).expect("only a graph that is being built can fail");
        }
        shown
    }

    /// Each edge, after the positions of its ends among the nodes.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, Edge)> {
        let (explored, mut labels_of) = (self.part.explored, self.part.explored.labeller());
        self.part.nodes.iter().flat_map(move |&id| {
            let shown = self.shown(id);
            let texts = spell(explored, id, &shown, &mut labels_of);
            let edge = |(at, (label, moves)): (usize, (String, usize))| {
                let (Hop { to, cost, arc, .. }, is_marked) = (shown[at], !self.selection.hides_solution);
                let (edge, value) = (EdgeId(arc as u32), explored.values.as_ref().map(|values| values.edges[arc]));
                let (source, target) = self.ends(id, edge);
                let is_child =
                    to != id.0 && self.visits.get(to as usize).copied().flatten().is_some_and(|it| it.parent == id.0);
                let twins = shown.iter().enumerate().filter(|(_, hop)| hop.to == to);
                let tree = is_child && twins.min_by_key(|(_, hop)| hop.cost).is_some_and(|(first, _)| first == at);
                let weight = Edge {
                    label,
                    cost,
                    probability: explored.probability(edge),
                    on_path: self.path_edges[arc] || tree && self.nodes[target].on_path,
                    tree,
                    value: value.map(|(value, _)| value),
                    best: is_marked && value.is_some_and(|(_, is_best)| is_best),
                    moves: self.bundles.as_ref().map_or(moves, |bundles| bundles[&(source, target)].1),
                };
                (source, target, weight)
            };
            texts.into_iter().enumerate().map(edge).collect::<Vec<_>>()
        })
    }

    pub fn to_petgraph(&self) -> StateGraph {
        let (mut graph, level) = (StateGraph::default(), self.part.explored.level);
        self.nodes().for_each(|(node, at)| _ = graph.add_node(Node { state: level.data(&at).to_string(), ..node }));
        self.edges().for_each(|(from, to, edge)| _ = graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), edge));
        graph
    }
}

/// Each hop from a node as `puzl apply` reads it there, and how many single moves it is.
fn spell(
    explored: &Explored,
    from: NodeId,
    shown: &[Hop],
    labels_of: &mut dyn FnMut(NodeId) -> Vec<Label>,
) -> Vec<(String, usize)> {
    if shown.is_empty() {
        return Vec::new();
    }
    let (level, start, own) = (explored.level, explored.state(from), labels_of(from));
    let position = |node: NodeId, hop: &Hop| hop.arc - explored.edges.of(node.index()).start;
    // Each with its last move, and the position that this is made in if that is not the first.
    let mut spelt: Vec<(String, usize, Label, Option<State>)> = Vec::with_capacity(shown.len());
    for hop in shown {
        spelt.push(match hop.before.map(|at| (&spelt[at], NodeId(shown[at].to))) {
            None => (level.print(&start, &own[position(from, hop)]), 1, own[position(from, hop)].clone(), None),
            Some(((text, moves, last, before), node)) => {
                let made = level.make(before.as_ref().unwrap_or(&start), last).expect("the move has been listed");
                let state = &made.outcomes[0].state;
                let label = labels_of(node).swap_remove(position(node, hop));
                let label = relabelled(label, &twins(&explored.state(node), state));
                (format!("{text} {}", level.print(state, &label)), moves + 1, label, Some(state.clone()))
            }
        });
    }
    spelt.into_iter().map(|(text, moves, ..)| (text, moves)).collect()
}
