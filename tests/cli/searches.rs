//! `puzl graph --explored`, and the same searches in `puzl solve`.

use crate::common::{Scratch, project, puzl, snapshot};
use serde_json::{Value, json};

fn ferries() -> Scratch {
    Scratch::with("p.puz", std::fs::read(project("tests/data/ferries.puz")).unwrap())
}

fn explored(scratch: &Scratch, flags: &[&str]) -> Value {
    let args = [&["graph", "p.puz", "--explored", "-o", "-", "--to", "json"], flags].concat();
    serde_json::from_str(&scratch.run(&args).exits(0).stdout).unwrap()
}

#[test]
fn each_search_expands_in_the_textbooks_order() {
    let cases = [
        ("bfs", "Quay Reef Sands Mull Light Tor Cove", 15, 4),
        ("dijkstra", "Quay Sands Reef Cove Tor Mull Wick", 10, 4),
        ("astar", "Quay Reef Sands Tor Wick", 10, 4),
        ("greedy", "Quay Reef Light", 14, 3),
        ("dfs", "Quay Reef Light", 14, 3),
    ];
    let scratch = ferries();
    for (algo, order, cost, frontier) in cases {
        let graph = explored(&scratch, &["--algo", algo]);
        let mut nodes: Vec<_> = graph["nodes"].as_array().unwrap().iter().filter(|it| !it["order"].is_null()).collect();
        nodes.sort_by_key(|node| node["order"].as_u64());
        let names: Vec<_> = nodes.iter().map(|node| node["state"]["at"].as_str().unwrap()).collect();
        assert_eq!(names.join(" "), order);
        let figures = ["cost", "expanded", "largest_frontier", "optimal"].map(|key| graph["graph"][key].clone());
        assert_eq!(figures, [json!(cost), json!(names.len()), json!(frontier), json!(cost == 10)], "{algo}");
        let goal = graph["nodes"].as_array().unwrap().iter().find(|node| node["goal"] == true).unwrap();
        assert_eq!([&goal["g"], &goal["h"], &goal["order"]], [&json!(cost), &json!(0), &Value::Null]);
    }
}

#[test]
fn solve_calls_a_result_optimal_only_if_it_is() {
    let scratch = ferries();
    for (algo, cost) in [("bfs", 10), ("dijkstra", 10), ("astar", 10), ("greedy", 14), ("dfs", 14)] {
        let result = scratch.run(&["solve", "p.puz", "--algo", algo, "--json"]).exits(0).json();
        assert_eq!([&result["cost"], &result["optimal"]], [&json!(cost), &json!(cost == 10)], "{algo}");
    }
    scratch.run(&["solve", "p.puz", "--algo", "dfs", "--goal", "false"]).exits(1).says("unsolvable");
    puzl(&["solve", "hanoi", "--set", "disks=30", "--algo", "dfs", "--timeout", "50ms"]).exits(3);
}

#[test]
fn an_estimate_that_overshoots_misleads_a_star_and_it_says_so() {
    let scratch = ferries();
    scratch.write("p.puz", scratch.read("p.puz").replace("Sands: 7", "Sands: 70"));
    let graph = explored(&scratch, &["--algo", "astar"]);
    assert_eq!([&graph["graph"]["cost"], &graph["graph"]["optimal"]], [&json!(14), &json!(false)]);
}

#[test]
fn several_searches_get_a_table_and_share_a_picture() {
    let scratch = ferries();
    let ran = scratch.run(&["graph", "p.puz", "--explored", "--algo", "bfs,astar,greedy", "-o", "g.svg"]).exits(0);
    snapshot("graph", "searches", &ran.stdout);
    assert_eq!(scratch.read("g.svg").matches("class=\"state\"").count(), 3 * 9);
    let row = scratch.run(&["graph", "p.puz", "--explored", "--algo", "bfs,dfs", "-o", "g.html", "--json"]).json();
    assert_eq!([&row["searches"][0]["expanded"], &row["searches"][1]["expanded"]], [7, 3]);
}

#[test]
fn a_search_is_in_every_format() {
    let scratch = ferries();
    for format in ["dot", "graphml"] {
        let args = ["graph", "p.puz", "--explored", "--algo", "greedy", "--label", "at", "-o", "-", "--to", format];
        snapshot("graph", &format!("greedy-{format}"), &scratch.run(&args).exits(0).stdout);
    }
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let graph = explored(&ferries(), &["--max-states", "4"]);
    assert_eq!([&graph["graph"]["status"], &graph["graph"]["expanded"]], [&json!("limit"), &json!(1)]);
    assert_eq!([&graph["graph"]["cost"], &graph["graph"]["solution"]], [&Value::Null; 2]);
}

#[test]
fn requests_that_make_no_sense_are_refused() {
    let scratch = Scratch::new();
    let graph = |flags: &[&str]| scratch.run(&[&["graph", "--explored"], flags].concat()).exits(2);
    graph(&["jugs", "--algo", "ida", "-o", "g.svg"]).says("bfs, dijkstra, astar, greedy and dfs");
    graph(&["jugs", "--algo", "bfs,dfs", "-o", "g.dot"]).says("too many searches");
    graph(&["2048", "--level", "2x2", "-o", "g.dot"]).says("a game of chance");
    graph(&["jugs", "--label", "wine", "-o", "g.dot"]).says("--label");
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 0);
    puzl(&["solve", "jugs", "--algo", "bfs,dfs"]).exits(2);
    scratch.run(&["graph", "jugs", "--algo", "astar", "-o", "g.dot"]).exits(0).says("add --explored");
}
