//! Checks what is derived, and the choice of method, on puzzles with known answers.

mod families;
mod levels;
mod properties;
mod truth;

use super::assignment::{Assignment, BARRED};
use super::refute;
use crate::machine::rules::RuleMachine;
use crate::model::{MetricId, Model};
use crate::passes::{Pass, Passes};
use crate::search::{Budget, Halt, Limit, Outcome, Pause, Settings, shortest_path};
use crate::solve::informed::{self, Tables as Cache};
use crate::solve::ledger::{Found as Ending, Ledger};
use crate::solve::{Algorithm as Algo, Options};
use crate::task::{Task, ground};
use crate::testing::{example, model};
use proptest::prelude::*;

/// The task of each metric, where there is one.
fn tasks(model: &Model, work: u64) -> Vec<Option<Task>> {
    let Some(start) = crate::reference::starts(model).ok().filter(|_| !model.has_chance) else { return Vec::new() };
    (0..model.metrics.len() as u32)
        .map(|metric| ground(model, &start[0].state, MetricId(metric), work, Passes::default()).ok())
        .collect()
}

fn task(model: &Model, metric: usize) -> Task {
    tasks(model, 10_000_000).swap_remove(metric).expect("ground rules")
}

/// How to search, and what plain search has shown.
#[derive(Clone, Copy)]
struct Request {
    algo: Algo,
    weight: f64,
    any: bool,
    passes: Passes,
    spent: u64,
    proved: u64,
}

#[derive(Debug)]
struct Informed {
    ending: Ending<Vec<u8>>,
    method: String,
    expanded: u64,
    lower_bound: u64,
}

fn solve(task: &Task, request: &Request, settings: &Settings, cache: &mut Cache) -> Informed {
    let Request { algo, weight, any, passes, spent, proved } = *request;
    let options = Options {
        weight,
        any,
        passes: passes.without(Pass::Invariants),
        search: settings.clone(),
        ..Options::default()
    };
    let mut ledger = Ledger::new(&options);
    ledger.proved = proved;
    let ending = informed::search(task, &mut ledger, algo, Pause { done: spent, expanded: spent, proved }, cache);
    let expanded = if matches!(ending, Ending::Declined(_)) { ledger.spent } else { ledger.shown.1 };
    Informed { ending, method: ledger.shown.0, expanded, lower_bound: ledger.proved }
}

fn request(algo: Algo) -> Request {
    Request { algo, weight: 1.0, any: false, passes: Passes::default(), spent: 0, proved: 0 }
}

fn within(budget: Budget) -> Settings {
    Settings { budget, threads: 1, ..Settings::default() }
}

fn run(task: &Task, request: Request) -> Informed {
    solve(task, &request, &Settings::default(), &mut Cache::default())
}

/// What `auto` is asked once plain search has made this many expansions.
fn after_plain_search(task: &Task, expansions: u64) -> Request {
    let settings = within(Budget { expansions: Some(expansions), ..Budget::default() });
    let report = shortest_path(&RuleMachine::new(task, Passes::default()), &settings);
    let Outcome::Halted(Halt::Limit { lower_bound, .. }) = report.outcome else { panic!("{:?}", report.outcome) };
    Request { spent: report.expanded, proved: lower_bound, ..request(Algo::Auto) }
}

fn cost(found: &Informed) -> u64 {
    let Ending::Solved { cost, .. } = found.ending else { panic!("{found:?}") };
    cost
}

fn tiles(start: &str, goal: &str) -> Task {
    let picture = |rows: &str| format!("map words \"\"\"\n{}\n\"\"\"", rows.replace('/', "\n"));
    task(&model(&format!("use \"tiles\"\n{}\ngoal {}", picture(start), picture(goal))), 0)
}

const FIFTEEN: &str = "1 2 3 4/5 6 7 8/9 10 11 12/13 14 15 .";

#[test]
fn two_swapped_tiles_are_refuted_wherever_the_blank_is() {
    for start in ["1 2 3 4/5 6 7 8/9 10 11 12/13 15 14 .", "1 2 3 4/5 6 7 8/9 10 11 12/13 15 . 14"] {
        assert!(refute(&tiles(start, FIFTEEN)).is_some_and(|proof| proof.contains("permutation")));
    }
    assert_eq!(refute(&tiles("1 2 3 4/5 6 7 8/9 10 11 12/13 14 . 15", FIFTEEN)), None);
}

#[test]
fn one_light_can_be_put_out_on_five_cells_of_twenty_five() {
    let is_open = |(x, y): &(u32, u32)| {
        let text = format!("use \"lights-out\"\nmap 5 by 5\nstart {{ lit[({x}, {y})] = true }}");
        refute(&task(&model(&text), 0)).is_none()
    };
    let open: Vec<_> = (0..25).map(|cell| (cell % 5, cell / 5)).filter(is_open).collect();
    assert_eq!(open, [(1, 1), (3, 1), (2, 2), (1, 3), (3, 3)]);
}

#[test]
fn a_twisted_corner_is_a_dead_end() {
    let cube = task(&model("use \"pocket-cube\"\nstart { twist[0] = 1 }"), 0);
    let found = run(&cube, after_plain_search(&cube, 500));
    assert!(matches!(found.ending, Ending::Unsolvable(_)) && found.expanded == 0, "{found:?}");
}

#[test]
fn auto_searches_a_cube_from_both_ends() {
    for (metric, optimum) in [(0, 6), (1, 8)] {
        let cube = task(&example("pocket-cube", 0), metric);
        let found = run(&cube, after_plain_search(&cube, 500));
        assert_eq!((cost(&found), &found.method[..]), (optimum, "bidirectional search"));
    }
}

#[test]
fn auto_leaves_klotski_to_plain_search() {
    for metric in 0..3 {
        let klotski = task(&example("klotski", 0), metric);
        let found = run(&klotski, after_plain_search(&klotski, 15_000));
        assert!(matches!(found.ending, Ending::Declined(_)) && found.expanded == 0, "{found:?}");
    }
}

#[test]
fn auto_hands_a_small_space_back_after_a_short_try() {
    let towers = task(&model("use \"hanoi\"\ndisks = 12\npegs = 4"), 0);
    let found = run(&towers, after_plain_search(&towers, 5000));
    assert!(matches!(found.ending, Ending::Declined(_)) && (1..2500).contains(&found.expanded), "{found:?}");
}

#[test]
fn auto_takes_over_where_a_bound_is_far_ahead() {
    // Each of twelve tiles goes one row up, so the sum of their distances is the optimum.
    let rows = "1 2 3 4/5 6 7 8/9 10 11 12";
    let four_holes = tiles(&format!(". . . ./{rows}"), &format!("{rows}/. . . ."));
    let found = run(&four_holes, after_plain_search(&four_holes, 2000));
    assert!(cost(&found) == 12 && found.method.starts_with("A* with") && found.expanded < 100, "{found:?}");
}

#[test]
fn a_surplus_is_divided_by_the_most_that_a_move_takes_away() {
    use crate::heuristic::{Heuristic, goal, normal::NormalTask, surplus::Surplus};
    let sweep = "move sweep(p: Peg) { remove(Peg[p.cell + right]); remove(Peg[p.cell + left]); remove(p) }";
    for (more, wanted) in [
        ("", Some(7)),
        ("goal len(Peg) == 1 or len(Peg) == 3", Some(5)),
        ("goal len(Peg) != 1", None),
        ("metric jumps { jump: 2 }", Some(14)),
        ("metric jumps { jump: once per p }", None),
        (sweep, Some(3)),
    ] {
        let text = format!("use \"pegs\"\nmap \"\"\"\nooo\nooo\noo.\n\"\"\"\n{more}");
        let normal = NormalTask::new(&task(&model(&text), 0));
        let surplus = Surplus::find(&normal, &goal::cases(&normal).unwrap(), u64::MAX);
        assert_eq!(surplus.map(|it| it.evaluator()(&normal.start)), wanted, "{more}");
    }
}

#[test]
fn tiles_slide_in_place_and_share_their_tables() {
    let (hardest, mut cache) = (task(&example("tiles", 0), 0), Cache::default());
    let mut ask = |spent| solve(&hardest, &Request { spent, ..request(Algo::Auto) }, &Settings::default(), &mut cache);
    let (small, large, shared) = (ask(0), ask(20_000), ask(0));
    assert_eq!([cost(&small), cost(&large), cost(&shared)], [31; 3]);
    assert_eq!(large.method, "IDA* with additive pattern databases of 4+4 tokens, read in a mirror too");
    assert!(large.expanded < small.expanded && shared.expanded == large.expanded);
    assert_eq!(format!("{:?}", small.ending), format!("{:?}", large.ending));
}

#[test]
fn boxes_are_matched_in_both_metrics() {
    for (metric, optimum) in [(0, 22), (1, 6)] {
        let found = run(&task(&example("sokoban", 0), metric), request(Algo::Auto));
        assert!(cost(&found) == optimum && found.method.contains("deadlocks"), "{found:?}");
    }
}

#[test]
fn a_weight_gives_a_quick_answer_and_a_lower_bound() {
    let hardest = task(&example("tiles", 0), 0);
    let (best, quick) =
        (run(&hardest, request(Algo::AStar)), run(&hardest, Request { weight: 3.0, ..request(Algo::Auto) }));
    assert!(quick.expanded < best.expanded && quick.method.starts_with("weighted A*"), "{quick:?}");
    assert!((21..31).contains(&quick.lower_bound) && (31..=93).contains(&cost(&quick)), "{quick:?}");
}

#[test]
fn a_limit_stops_every_search_with_a_lower_bound() {
    for (name, optimum) in [("tiles", 31), ("hanoi", 255), ("ricochet", 11), ("sokoban", 22)] {
        let task = task(&example(name, 0), 0);
        for algo in [Algo::AStar, Algo::Ida] {
            let settings = within(Budget { expansions: Some(3), ..Budget::default() });
            let found = solve(&task, &request(algo), &settings, &mut Cache::default());
            match found.ending {
                Ending::Stopped(Limit::Expansions) => assert!((1..=optimum).contains(&found.lower_bound), "{found:?}"),
                // A search in place looks at its budget only every few thousand states.
                _ => assert_eq!((name, algo, cost(&found)), ("tiles", Algo::Ida, optimum)),
            }
            settings.budget.cancel.store(true, std::sync::atomic::Ordering::Relaxed);
            let found = solve(&task, &request(algo), &settings, &mut Cache::default());
            assert!(matches!(found.ending, Ending::Stopped(Limit::Cancelled)), "{found:?}");
        }
    }
}

#[test]
fn auto_turns_to_deepening_when_memory_runs_short() {
    let cube = task(&example("pocket-cube", 0), 0);
    let settings = within(Budget { memory: Some(4 << 10), ..Budget::default() });
    let found = solve(&cube, &after_plain_search(&cube, 500), &settings, &mut Cache::default());
    assert!(cost(&found) == 6 && found.method.starts_with("IDA*"), "{found:?}");
}

#[test]
fn switched_off_bounds_are_not_used() {
    let (hardest, passes) = (task(&example("tiles", 0), 0), Passes::default().without(Pass::Bounds));
    assert!(matches!(run(&hardest, Request { passes, ..request(Algo::Auto) }).ending, Ending::Declined(_)));
    let found = run(&task(&example("knights", 0), 0), Request { passes, ..request(Algo::Ida) });
    assert_eq!((cost(&found), &found.method[..]), (16, "IDA* with no bound"));
}

fn cheapest(rows: &[Vec<i64>], taken: u32) -> i64 {
    let Some((row, rest)) = rows.split_first() else { return 0 };
    let free = (0..row.len()).filter(|column| taken >> column & 1 == 0);
    free.map(|column| row[column] + cheapest(rest, taken | 1 << column)).fold(BARRED, i64::min)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_assignment_is_the_cheapest_of_all(
        rows in prop::collection::vec(prop::collection::vec(prop_oneof![2 => 0..9i64, 1 => Just(BARRED)], 5), 0..=6),
    ) {
        let mut assignment = Assignment::default();
        assignment.costs = rows.concat();
        let expected = Some(cheapest(&rows, 0)).filter(|&cost| cost < BARRED).map(|cost| cost as u64);
        prop_assert_eq!(assignment.solve(rows.len(), 5), expected);
    }
}
