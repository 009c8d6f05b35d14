//! Whether a state of an explored arrangement is a level that was wished for, and how hard it is.

use super::Wish;
use super::habits::Habits;
use crate::analysis::Reorderings;
use crate::graph::{EdgeId, Explored, NodeId};
use crate::model::{Model, MoveId};
use crate::reference::Interpreter;
use crate::search::{Budget, Limit};

/// Why an arrangement gave no level. Of its states' flaws, the latest in this order is the one that is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    Broken,
    TooLarge,
    Unsolvable,
    IdlePiece,
    Known,
    TooLong,
    MidGame,
    Unrequired,
    Needless,
    SeveralSolutions,
    TooShort,
    Undrawable,
}

impl Flaw {
    /// It follows a number of arrangements.
    pub fn words(self) -> &'static str {
        match self {
            Flaw::Broken => "lost at the start, or with an error in the rules",
            Flaw::TooLarge => "over --max-states",
            Flaw::Unsolvable => "unsolvable",
            Flaw::IdlePiece => "with a piece that can never move",
            Flaw::Known => "with nothing new",
            Flaw::TooLong => "over --max",
            Flaw::MidGame => "solvable only from the middle of a game",
            Flaw::Unrequired => "against --require",
            Flaw::Needless => "solvable without a move of --needs",
            Flaw::SeveralSolutions => "with several solutions",
            Flaw::TooShort => "under --min",
            Flaw::Undrawable => "that cannot be written as a level",
        }
    }
}

pub struct Judge<'g> {
    pub model: &'g Model,
    pub graph: &'g Explored<'g>,
    wish: &'g Wish,
    habits: &'g Habits,
    reorderings: Reorderings<'g>,
    /// Whether each state leads to a goal without one of the moves that are to be needed.
    spares: Option<Vec<bool>>,
}

impl<'g> Judge<'g> {
    pub fn new(model: &'g Model, graph: &'g Explored<'g>, wish: &'g Wish, habits: &'g Habits) -> Self {
        Judge { model, graph, wish, habits, reorderings: Reorderings::new(graph), spares: None }
    }

    /// The states whose cost to a goal is exact. If the graph was cut, they are those of a solution that is well inside.
    pub fn solvable(&self) -> Result<Vec<NodeId>, Flaw> {
        let graph = self.graph;
        if graph.cut().is_none() {
            return Some(graph.nodes().filter(|&it| graph.to_goal(it).is_some()).collect())
                .filter(|_| graph.optimum().is_some())
                .ok_or(Flaw::Unsolvable);
        }
        let rim = graph.nodes().next_back().map(|last| graph.cost_from_start(last));
        let route =
            graph.solution().filter(|_| graph.optimum() < rim && self.wish.needs.is_empty()).ok_or(Flaw::TooLarge)?;
        // In the middle of a run, the way on may be dearer than a way that lies outside.
        let ends = route.edges.iter().filter(|&&edge| graph.run(edge).is_none()).map(|&edge| graph.target(edge));
        Ok([route.start].into_iter().chain(ends).collect())
    }

    /// What is wrong with a solvable state as a start, but for its cost.
    pub fn flaw(&mut self, node: NodeId, budget: &Budget) -> Result<Option<Flaw>, Limit> {
        budget.check()?;
        let (state, stop) = (self.graph.state(node), || budget.check().is_err());
        let rules = Interpreter::new(self.model).stop_when(&stop);
        let is_met = |required| rules.value_of(required, &state, &[]).is_ok_and(|it| it.is_true());
        Ok(Some(if !self.habits.is_start(self.model, &state, &rules) {
            Flaw::MidGame
        } else if !self.model.require.iter().all(is_met) {
            Flaw::Unrequired
        } else if !self.wish.needs.is_empty()
            && self.spares.get_or_insert_with(|| spares(self.graph, &self.wish.needs))[node.index()]
        {
            Flaw::Needless
        } else if self.wish.unique && !self.reorderings.is_unique(node, budget)? {
            Flaw::SeveralSolutions
        } else {
            return Ok(None);
        }))
    }

    /// How many bits of luck it takes to find a solution by guessing: the sum, along one, of log₂ of the moves on offer
    /// over the best moves. A move into a dead end counts twice, as it costs the whole game.
    pub fn difficulty(&self, from: NodeId) -> f64 {
        let (graph, mut node, mut last, mut bits) = (self.graph, from, None::<EdgeId>, 0.0);
        while let Some(best) = graph.best_move(node, last) {
            let good =
                graph.edges(node).filter(|&it| graph.to_goal_by(last, it) == graph.to_goal_by(last, best)).count();
            let traps = graph.edges(node).filter(|&it| graph.is_dead_end(graph.target(it))).count();
            bits += ((graph.edges(node).len() + traps) as f64 / good as f64).log2();
            (node, last) = (graph.target(best), Some(best));
        }
        (bits * 10.0).round() / 10.0
    }
}

fn spares(graph: &Explored, needed: &[MoveId]) -> Vec<bool> {
    let (mut sources, mut labels_of) = (vec![Vec::new(); graph.len()], graph.labeller());
    for node in graph.nodes().filter(|&node| graph.to_goal(node).is_some()) {
        graph
            .edges(node)
            .zip(labels_of(node))
            .for_each(|(edge, label)| sources[graph.target(edge).index()].push((node, label.id)));
    }
    let mut spares = vec![false; graph.len()];
    for needed in needed {
        let mut reached: Vec<bool> = graph.nodes().map(|node| graph.is_goal(node)).collect();
        let mut open: Vec<NodeId> = graph.nodes().filter(|&node| graph.is_goal(node)).collect();
        while let Some(node) = open.pop() {
            spares[node.index()] = true;
            let before = sources[node.index()].iter().filter(|(_, id)| id != needed).map(|(source, _)| *source);
            open.extend(before.filter(|source| !std::mem::replace(&mut reached[source.index()], true)));
        }
    }
    spares
}
