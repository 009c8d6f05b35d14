use super::{Cut, Explored, Limits, Network, Selection};
use crate::level::Error;
use crate::model::{Claim, Label, MetricId, Model, State};
use crate::plain;
use crate::reference;
use crate::search::Budget;
use crate::testing::{all_levels, example, model, random_program};

fn explore<'m>(model: &'m Model, metric: u32, limits: &Limits) -> Explored<'m> {
    Explored::new(model, (!model.has_chance).then_some(MetricId(metric)), limits, &Budget::default()).unwrap()
}

fn whole(model: &Model, metric: u32) -> Explored<'_> {
    explore(model, metric, &Limits::default())
}

/// The cost of the marked path, counted by the reference interpreter.
fn replayed_cost(model: &Model, explored: &Explored) -> Option<u64> {
    let line = explored.replay(&explored.solution()?).unwrap();
    assert!(reference::Interpreter::new(model).is_goal(line.end()).unwrap());
    let metric = explored.metric()?;
    let previous = [None].into_iter().chain(line.labels().map(Some));
    let steps = line.states(model).zip(line.labels()).zip(previous);
    steps
        .map(|((state, label), previous)| reference::Interpreter::new(model).cost(metric, &state, label, previous).ok())
        .sum()
}

#[test]
fn counts_and_optima_are_those_that_the_levels_expect() {
    let mut checked = 0;
    for (name, model) in all_levels() {
        let claims = || model.expects.iter().map(|expect| &expect.claim);
        let Some(states) =
            claims().find_map(|claim| if let Claim::States(n @ ..=5000) = claim { Some(*n) } else { None })
        else {
            continue;
        };
        let place = format!("{name}, {}", model.name);
        assert_eq!(whole(&model, 0).len() as u64, states, "{place}");
        for claim in claims() {
            let (metric, optimum) = match claim {
                Claim::Optimum(metric, cost) => (metric.0, Some(*cost)),
                Claim::Unsolvable => (0, None),
                _ => continue,
            };
            let explored = whole(&model, metric);
            let forwards = explored
                .nodes()
                .filter(|&node| explored.is_goal(node))
                .map(|node| explored.cost_from_start(node))
                .min();
            assert_eq!([forwards, explored.optimum(), replayed_cost(&model, &explored)], [optimum; 3], "{place}");
            checked += 1;
        }
    }
    assert!(checked > 40, "{checked}");
}

/// The least costs by plain Dijkstra on the reference interpreter, over pairs of a position and the move that led to it.
fn least_costs(model: &Model, metric: u32, from: &State) -> Vec<(State, u64)> {
    // Pieces that come and go get ever new ids, so the first of all equal pairs stands for them.
    let mut firsts = std::collections::HashMap::new();
    let mut first = move |state: State, label: Label| {
        let unnamed = |value: &plain::Value| match value.as_piece() {
            Some(id) => format!("{:?}", state.piece(id).map(|it| (it.kind, &it.cells, &it.fields))),
            None => format!("{value:?}"),
        };
        let key = (plain::key(&state), label.id, label.args.iter().map(unnamed).collect::<Vec<_>>());
        firsts.entry(key).or_insert((state, Some(label))).clone()
    };
    let successors = |(state, last): &(State, Option<Label>)| {
        let step = |mut transition: plain::Transition| {
            let cost = reference::Interpreter::new(model)
                .cost(MetricId(metric), state, &transition.label, last.as_ref())
                .unwrap();
            (first(transition.outcomes.remove(0).state, transition.label), cost)
        };
        reference::Interpreter::new(model).transitions(state).unwrap().into_iter().map(step).collect::<Vec<_>>()
    };
    let start = (from.clone(), None);
    pathfinding::prelude::dijkstra_reach(&start, successors).map(|item| (item.node.0, item.total_cost)).collect()
}

fn agrees_with_dijkstra(model: &Model, metric: u32) {
    let explored = whole(model, metric);
    let mut from_start = vec![u64::MAX; explored.len()];
    for (state, cost) in least_costs(model, metric, &reference::starts(model).unwrap()[0].state) {
        let least = &mut from_start[explored.find(&state).unwrap().index()];
        *least = cost.min(*least);
    }
    assert_eq!(explored.nodes().map(|node| explored.cost_from_start(node)).collect::<Vec<_>>(), from_start);
    assert!(from_start.is_sorted());
    for node in explored.nodes().step_by(explored.len().div_ceil(5)) {
        let reached = least_costs(model, metric, &explored.state(node));
        let goals = reached.iter().filter(|(state, _)| reference::Interpreter::new(model).is_goal(state).unwrap());
        assert_eq!(explored.to_goal(node), goals.map(|(_, cost)| *cost).min());
    }
}

const RUNS: &str = "piece P\nlayer mud: bool\nlegend { 'a', 'b' = P; 'm' = mud }\nmap \"\"\"\n a.m\n b#.\n ...\n\"\"\"\n\
    move go(p: P, d: Dir) { require d != up or p.cell.x == 0; step(p, d) }\nmove hop(p: P) { p.cell = p.cell + (2, 0) }\n\
    metric runs { go: once per p }\nmetric lines { go: once per p, d; hop: 0 }\n\
    metric tolls { go: if mud[p.cell] then 5 else 0; hop: 2 }\ngoal P[(2, 2)] != none and P[(2, 0)] != none";

#[test]
fn distances_are_exact_under_runs_and_free_moves() {
    (0..3).for_each(|metric| agrees_with_dijkstra(&model(RUNS), metric));
}

#[test]
fn distances_are_exact_in_random_programs() {
    let mut checked = 0;
    for seed in 0..60 {
        let model = model(&random_program(seed));
        for metric in 0..model.metrics.len() as u32 {
            let limits = Limits { max_states: Some(40), ..Limits::default() };
            let explored = Explored::new(&model, Some(MetricId(metric)), &limits, &Budget::default());
            if explored
                .is_ok_and(|explored| explored.cut().is_none() && explored.len() > 2 && explored.edge_count() < 200)
            {
                agrees_with_dijkstra(&model, metric);
                checked += 1;
            }
        }
    }
    assert!(checked >= 5, "{checked}");
}

#[test]
fn a_depth_is_in_the_metric_and_a_cut_makes_no_false_dead_ends() {
    let model = model(RUNS);
    let all = whole(&model, 0);
    for depth in 0..3 {
        let part = explore(&model, 0, &Limits { depth: Some(depth), ..Limits::default() });
        assert_eq!(part.len(), all.nodes().filter(|&node| all.cost_from_start(node) <= depth).count());
        assert_eq!(part.cut(), (part.len() < all.len()).then_some(Cut::Depth(depth)));
        for node in part.nodes() {
            assert!(!part.is_dead_end(node) || all.is_dead_end(all.find(&part.state(node)).unwrap()));
            assert_eq!(part.labels(node).len(), part.edges(node).len());
        }
    }
    let cut_at = |most| explore(&model, 0, &Limits { max_states: Some(most), ..Limits::default() }).cut();
    assert_eq!([cut_at(all.len()), cut_at(all.len() - 1)], [None, Some(Cut::States(all.len() - 1))]);
}

#[test]
fn a_graph_can_be_cut_round_a_solution() {
    let model = example("rush-hour", 0);
    let all = whole(&model, 0);
    let along = all.replay(&all.solution().unwrap()).unwrap().states(&model).collect();
    let part = explore(&model, 0, &Limits { max_states: Some(300), along, ..Limits::default() });
    assert_eq!((part.len(), part.optimum(), replayed_cost(&model, &part)), (300, Some(51), Some(51)));
    assert!(part.nodes().all(|node| part.cost_from_start(node) < 60));
}

#[test]
fn only_the_optimal_paths_are_kept() {
    let model = model(
        "piece P\nlegend { 'p' = P }\nmap \"\"\"\n p..\n ...\n ...\n\"\"\"\nmove go(d: Dir) { step(P, d) }\ngoal P.cell == (2, 1)",
    );
    let graph = Network::new(&whole(&model, 0), Selection { optimal: true, ..Selection::default() }).to_petgraph();
    assert_eq!((graph.node_count(), graph.edge_count()), (6, 7));
    assert_eq!(graph.edge_weights().filter(|edge| edge.on_path).count(), 3);
}

#[test]
fn folding_counts_the_states_of_each_reversible_region() {
    let model = model(
        "var x: 0..2\nvar gate: 0..2\nmove turn() { x = (x + 1) % 3 }\nmove pass() { require x > 0 and gate < 2; gate += 1 }\ngoal gate == 1",
    );
    let graph = Network::new(&whole(&model, 0), Selection { fold: true, ..Selection::default() }).to_petgraph();
    let nodes: Vec<_> = graph.node_weights().map(|node| (node.states, node.start, node.goal, node.dead_end)).collect();
    assert_eq!(nodes, [(3, true, false, false), (3, false, true, false), (3, false, false, true)]);
    assert_eq!(
        graph.edge_weights().map(|edge| (edge.moves, edge.on_path)).collect::<Vec<_>>(),
        [(2, true), (2, false)]
    );
}

#[test]
fn the_outcomes_of_each_move_of_chance_add_up_to_one() {
    let model = example("2048", 3);
    let explored = whole(&model, 0);
    assert!((explored.starts().iter().map(|(_, odds)| odds).sum::<f64>() - 1.0).abs() < 1e-9);
    for node in explored.nodes() {
        let edges: Vec<_> = explored.labels(node).into_iter().zip(explored.edges(node)).collect();
        for outcomes in edges.chunk_by(|a, b| a.0 == b.0) {
            assert!(
                (outcomes.iter().filter_map(|&(_, edge)| explored.probability(edge)).sum::<f64>() - 1.0).abs() < 1e-9
            );
        }
    }
}

#[test]
fn an_error_in_the_rules_comes_with_the_moves_that_lead_to_it() {
    let model = model("var x: 0..2\nmove up() { x += 1 }");
    match Explored::new(&model, Some(MetricId(0)), &Limits::default(), &Budget::default()) {
        Err(Error::Rules { problem, .. }) => assert!(problem.help.unwrap().contains("here: up() up() up()\n")),
        _ => panic!("x leaves its type"),
    }
}
