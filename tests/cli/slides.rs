//! Small pictures of graphs, measured as a viewer would see them.

use crate::common::{project, puzl};
use roxmltree::{Document, Node};

fn picture(args: &[&str]) -> String {
    puzl(&[&["graph", "-o", "-", "--to", "svg"], args].concat()).exits(0).stdout
}

fn numbers(text: &str) -> Vec<f64> {
    text.split(|c: char| !c.is_ascii_digit() && !"-.".contains(c)).filter_map(|it| it.parse().ok()).collect()
}

fn of_class<'a>(document: &'a Document, class: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    document.descendants().filter(move |node| node.attribute("class") == Some(class))
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    document.descendants().filter(|node| node.has_tag_name("text")).filter_map(|it| Some(it.text()?.into())).collect()
}

/// Each state's middle and half its size.
fn boxes(document: &Document) -> Vec<[f64; 4]> {
    let measure = |state: Node| {
        let (at, frame) =
            (numbers(state.attribute("transform").unwrap()), state.children().rfind(|it| it.has_tag_name("rect")));
        let [width, height] = ["width", "height"].map(|key| numbers(frame.unwrap().attribute(key).unwrap())[0]);
        [at[0], at[1], width / 2.0, height / 2.0]
    };
    of_class(document, "state").map(measure).collect()
}

#[test]
fn no_line_runs_under_a_board_and_no_text_is_tiny() {
    let ferries = project("tests/data/ferries.puz");
    let puzzles: [&[&str]; 6] = [
        &["abbott"],
        &["jugs"],
        &["bridge"],
        &["hanoi", "--set", "disks=3"],
        &["2048", "--level", "2x2", "--max-states", "20"],
        &[ferries.to_str().unwrap(), "--explored", "--algo", "astar"],
    ];
    for args in puzzles.iter().flat_map(|args| [&[][..], &["--layers"], &["--top-down"]].map(|it| [args, it].concat()))
    {
        let svg = picture(&args);
        let document = Document::parse(&svg).unwrap();
        let boxes = boxes(&document);
        assert!(boxes.len() > 5 && of_class(&document, "move").count() > 5, "{args:?}");
        for line in of_class(&document, "move").map(|line| numbers(line.attribute("d").unwrap())) {
            let along = |part: &[f64]| {
                (0..=50)
                    .map(f64::from)
                    .map(|step| [0, 1].map(|i| part[i] + (part[i + 2] - part[i]) * step / 50.0))
                    .collect::<Vec<_>>()
            };
            for [x, y] in line.windows(4).step_by(2).flat_map(along) {
                let is_under = |it: &[f64; 4]| (x - it[0]).abs() < it[2] - 1.5 && (y - it[1]).abs() < it[3] - 1.5;
                assert!(!boxes.iter().any(is_under), "{args:?}: {line:?}");
            }
        }
        let zoom = |node: Node| -> f64 {
            node.ancestors()
                .filter_map(|it| Some(numbers(it.attribute("transform")?.split_once("scale")?.1)[0]))
                .product()
        };
        let shared = document.descendants().find(|node| node.has_tag_name("use")).map_or(1.0, zoom);
        for text in document.descendants().filter(|node| node.has_tag_name("text")) {
            let zoom = zoom(text) * if text.ancestors().any(|it| it.has_tag_name("defs")) { shared } else { 1.0 };
            assert!(numbers(text.attribute("font-size").unwrap())[0] * zoom >= 10.0, "{args:?}: {:?}", text.text());
        }
    }
}

#[test]
fn labels_replace_boards_and_costs_show_where_they_differ() {
    let ferries = project("tests/data/ferries.puz");
    let svg = picture(&[ferries.to_str().unwrap(), "--label", "crow[at] * 100 + 1"]);
    let words = texts(&svg);
    assert!(["801", "901", "9", "6"].iter().all(|word| words.contains(&word.to_string())), "{words:?}");
    assert!(!words.contains(&"Cove".into()) && numbers(svg.split("viewBox").nth(1).unwrap())[2] < 1000.0);
    assert!(!texts(&picture(&["jugs", "--label", "water"])).contains(&"1".into()));
}

#[test]
fn a_top_down_picture_has_a_row_for_each_depth() {
    let svg = picture(&["jugs", "--top-down"]);
    let heights: Vec<f64> = boxes(&Document::parse(&svg).unwrap()).iter().map(|it| it[1]).collect();
    assert!(heights.is_sorted());
    assert_eq!(heights.chunk_by(|a, b| a == b).map(<[f64]>::len).collect::<Vec<_>>(), [1, 2, 3, 2, 2, 2, 2, 2]);
}

#[test]
fn the_solution_can_be_hidden() {
    let gives_it_away = |svg: &str| {
        ["optim", "stroke-width=\"4\" stroke-linejoin=\"round\"><title>", "to a goal"].map(|it| svg.contains(it))
    };
    assert_eq!(gives_it_away(&picture(&["jugs"])), [true; 3]);
    assert_eq!(gives_it_away(&picture(&["jugs", "--hide-solution"])), [false; 3]);
    let json = puzl(&["graph", "jugs", "--hide-solution", "-o", "-", "--to", "json"]).exits(0).stdout;
    assert!(
        json.contains("\"on_path\":false") && !json.contains("\"on_path\":true") && json.contains("\"solution\":null")
    );
}

#[test]
fn a_game_of_chance_is_titled_with_its_value() {
    let words = texts(&picture(&["2048", "--level", "2x2"]));
    assert!(words[1].ends_with("chance = 0.0829 with the best play"), "{}", words[1]);
}
