//! What graphs and positions say, held against the reference interpreter and the solver.

use crate::graph::Selection;
use crate::testing::{CORNERS, random_program};
use crate::{Algorithm, Answer, Dice, Level, Position, Puzzle, StateGraph, bundled};
use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;

const SEARCHES: [Algorithm; 5] =
    [Algorithm::Bfs, Algorithm::Dijkstra, Algorithm::AStar, Algorithm::Greedy, Algorithm::Dfs];

/// Each level of the examples, the corners and some random programs, with its name and its index.
fn levels(seeds: u64) -> impl Iterator<Item = (String, Puzzle, usize)> {
    let files =
        bundled::ALL.iter().copied().chain([("corners", CORNERS)]).map(|(name, text)| (name.into(), text.into()));
    let random = (0..seeds).map(|seed| (format!("seed {seed}"), random_program(seed)));
    files.chain(random).flat_map(|(name, text): (String, String)| {
        let puzzle = Puzzle::parse(&text).unwrap();
        (0..puzzle.level_count()).map(move |at| (format!("{name}, level {at}"), puzzle.clone(), at))
    })
}

/// Makes the moves of an edge, which are several if it is a run.
fn after(position: &Position, moves: &str) -> Position {
    let moves = moves.replace(") ", ")\n").replace(")\n,", "),");
    moves.lines().fold(position.clone(), |position, label| position.apply(label).unwrap())
}

fn is_a_search(graph: &StateGraph, expanded: usize) -> bool {
    let mut orders: Vec<u32> = graph.node_weights().filter_map(|node| node.order).collect();
    orders.sort_unstable();
    let has_one_parent = |node| {
        let parents: Vec<_> = graph.edges_directed(node, Incoming).filter(|edge| edge.weight().tree).collect();
        match parents[..] {
            [] => graph[node].start && graph[node].g == Some(0),
            // A* may have found a cheaper way to the parent since.
            [edge] => graph[edge.source()].g.map(|g| g + edge.weight().cost) <= graph[node].g,
            _ => false,
        }
    };
    orders.into_iter().eq(1..=expanded as u32)
        && graph.node_indices().all(has_one_parent)
        && graph.edge_references().all(|edge| graph[edge.source()].order.is_some())
}

fn check_searches(place: &str, level: &Level) -> Option<()> {
    let explored = level.searched(&SEARCHES, 150).ok()?;
    let optimum =
        explored.searches.iter().any(|search| search.limit.is_none()).then(|| level.with_algorithm(Algorithm::Bfs));
    let optimum = optimum.filter(|_| explored.searches[1].limit.is_none()).map(|level| match level.solve().unwrap() {
        Answer::Solved(solution) => Some(solution.cost()),
        _ => None,
    });
    let summary = crate::graph::export::Summary::new(&explored, Selection::default()).unwrap();
    for (at, search) in summary.searches.iter().enumerate() {
        let (place, selection) =
            (format!("{place}, {}", search.algo), Selection { search: Some(at), ..Selection::default() });
        let mut graph = crate::graph::Network::new(&explored, selection).to_petgraph();
        graph.retain_nodes(|graph, node| graph[node].g.is_some());
        assert!(is_a_search(&graph, search.expanded), "{place}");
        if let Some(optimum) = optimum.filter(|_| search.status != "limit") {
            assert_eq!(search.cost.is_some(), optimum.is_some(), "{place}");
            assert!(search.cost >= optimum && (!search.optimal || search.cost == optimum), "{place}");
            assert!(search.algo != "dijkstra" || search.optimal == optimum.is_some(), "{place}");
        }
        let (mut node, mut position) = (0.into(), level.start().unwrap());
        while let Some(edge) = graph.edges(node).find(|edge| edge.weight().on_path) {
            // The edge names pieces as its source does.
            position = after(&Position::at(level, explored.state(graph[node].id)), &edge.weight().label);
            node = edge.target();
            assert_eq!(Position::at(level, explored.state(graph[node].id)), position, "{place}");
        }
        assert_eq!(position.is_solved().unwrap(), search.cost.is_some(), "{place}");
    }
    optimum.map(drop)
}

#[test]
fn each_search_is_a_tree_of_legal_moves_and_is_called_optimal_only_if_it_is() {
    let mut finished = 0;
    for (place, puzzle, at) in levels(40) {
        let level = puzzle.level(at).unwrap().without_pass(crate::passes::Pass::Bounds);
        for metric in level.metrics().into_iter().filter(|_| !level.has_chance()) {
            finished += check_searches(&place, &level.in_metric(metric).unwrap()).into_iter().count();
        }
    }
    assert!(finished > 50, "{finished}");
}

#[test]
fn a_derived_bound_leads_a_star_to_the_optimum_through_fewer_states() {
    for (name, at) in [("sokoban", 0), ("knights", 0), ("bridge", 0), ("theseus", 0), ("jugs", 0)] {
        let level = Puzzle::example(name).unwrap().level(at).unwrap();
        let explored = level.searched(&[Algorithm::Dijkstra, Algorithm::AStar], 20_000).unwrap();
        let [blind, led] = [0, 1].map(|at| &explored.searches[at]);
        assert!(led.goal.is_some() && led.lower_bound == blind.lower_bound, "{name}");
        assert!(led.expanded.len() < blind.expanded.len(), "{name}");
        let is_admissible =
            |node| explored.to_goal(node).is_none_or(|least| explored.h(node).is_some_and(|h| h <= least));
        assert!(led.arrivals.iter().map(|it| crate::graph::NodeId(it.state)).all(is_admissible), "{name}");
    }
}

#[test]
fn a_state_that_is_given_back_is_the_same_position() {
    let mut checked = 0;
    for (place, puzzle, at) in levels(60) {
        let (level, mut dice) = (puzzle.level(at).unwrap(), Dice::new(1));
        let Ok(mut position) = level.start_with(&mut dice) else { continue };
        for turn in 0..6 {
            let Some(moves) = position.moves().ok().filter(|_| !position.is_lost()) else { break };
            if turn % 5 == 0 || moves.is_empty() {
                let given = puzzle.clone().state(&position.state().to_string()).level(at);
                let again = given.and_then(|level| level.start()).unwrap_or_else(|error| panic!("{place}: {error}"));
                let facts = |position: &Position| {
                    let moves = position.moves().unwrap();
                    let next = |it: &crate::Move| {
                        it.outcomes().iter().map(|(odds, to)| (odds.to_bits(), to.board())).collect()
                    };
                    let mut moves: Vec<(String, Vec<_>)> = moves.iter().map(|it| (it.to_string(), next(it))).collect();
                    moves.sort();
                    (position.state(), position.board(), position.is_solved().ok(), moves)
                };
                assert_eq!(facts(&again), facts(&position), "{place}");
                checked += 1;
            }
            let Some(chosen) = moves.get(turn * 7 % moves.len().max(1)) else { break };
            position = position.step(chosen.label(), &mut dice).unwrap();
        }
    }
    assert!(checked > 200, "{checked}");
}

#[test]
fn the_values_of_a_game_of_chance_satisfy_bellmans_equation() {
    let level = Puzzle::example("2048").unwrap().level_named("2x2").unwrap();
    let graph = level.graph(10_000).unwrap();
    for node in graph.node_indices().filter(|&node| !graph[node].goal) {
        let mut worth = std::collections::BTreeMap::<&str, f64>::new();
        for edge in graph.edges(node) {
            *worth.entry(&edge.weight().label).or_default() +=
                edge.weight().probability.unwrap() * graph[edge.target()].value.unwrap();
        }
        let (best, is_near) = (worth.values().copied().fold(0.0, f64::max), |a: f64, b: f64| (a - b).abs() < 1e-12);
        assert!(is_near(graph[node].value.unwrap(), best));
        assert_eq!(
            graph[node].best.as_ref().map(|it| is_near(worth[it.as_str()], best)),
            worth.keys().next().map(|_| true)
        );
        for edge in graph.edges(node).map(|edge| edge.weight()) {
            assert!(is_near(edge.value.unwrap(), worth[edge.label.as_str()]) && !edge.on_path);
            assert_eq!(edge.best, Some(&edge.label) == graph[node].best.as_ref());
        }
    }
    assert!(
        graph.node_weights().any(|node| node.goal)
            && graph.node_weights().all(|node| !node.goal || node.value == Some(1.0))
    );
    let explored = level.annotated(level.explored(Default::default()).unwrap()).unwrap();
    assert!((explored.values.unwrap().start - level.best_chance().unwrap()).abs() < 1e-12);
}
