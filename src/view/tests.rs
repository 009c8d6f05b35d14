use super::Animation;
use super::svg::Sheet;
use super::terminal::{self, Colors, draw_within};
use crate::check::{Document, Overrides};
use crate::level::Level;
use crate::model::{Model, State};
use crate::plain;
use crate::puz::{Symbols, rows};
use crate::testing::{all_levels, example, model, random_program};
use crate::{bundled, reference};
use std::collections::{HashMap, VecDeque};

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../snapshots/view", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

fn start(model: &Model) -> State {
    reference::starts(model).unwrap().swap_remove(0).state
}

/// The start and some positions after it. Some levels are there to raise errors, and have fewer.
fn walk(model: &Model, moves: usize) -> Vec<State> {
    let rules = reference::Interpreter::new(model).max_work(2_000_000);
    let mut states: Vec<_> = rules.starts().into_iter().flatten().take(1).map(|start| start.state).collect();
    for turn in 0..moves {
        let Some(Ok(mut transitions)) = states.last().map(|state| rules.transitions(state)) else { break };
        let pick = (7 * turn + 3) % transitions.len().max(1);
        states.extend(
            transitions.get_mut(pick).and_then(|transition| transition.outcomes.pop()).map(|outcome| outcome.state),
        );
    }
    states
}

fn animation(model: &Model, states: &[State], captions: [&str; 2]) -> String {
    let (mut animation, mut out) =
        (Animation::new(model.stage(), states.first().unwrap_or(&model.laid_out)), Vec::new());
    states.iter().for_each(|state| animation.push(state));
    let counters = (0..states.len()).map(|made| made.to_string());
    animation
        .write(|| captions.into_iter().take(states.len().max(1) - 1).map(|it| (it.to_owned(), 1)), counters, &mut out)
        .unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn different_states_have_different_rows() {
    let hard = [
        // A field that the piece's symbol leaves out.
        "piece W { facing: Dir }\nlegend { 'w' = W }\nmap \"\"\"w.\"\"\"\nmove turn() { W.facing = W.facing.cw }",
        // Shapes that have no symbol, and cover the same cells.
        "piece D shaped\nmap 2 by 2\nmove lay(c: Cell, d: Dir) { require free(c) and free(c + d); add(D, {c, c + d}) }",
        // Named pieces that swap, under each other's symbols.
        "piece P { n: 0..1 }\nlegend { 'a' = P { n: 0 }; 'b' = P { n: 1 } }\nmap \"\"\"ab.\"\"\"\ngoal 'a'.cell == 'b'.cell
         move go(p: P, d: Dir) { step(p, d) }\nmove flip(p: P) { p.n = 1 - p.n }\nmove drop(p: P) { remove(p) }",
        // A piece with no symbol whose initial is another's.
        "piece Mist ghost\nlayer on: bool\nlegend { 'M' = on }\nmap 1 by 1\nstart { add(Mist, (0, 0)) }
         move flip(c: Cell) { on[c] = not on[c] }",
        // A number that is also a symbol.
        "layer t: 0..2\nlayer on: bool\nlegend { number = t; '1' = on }\nmap 1 by 1
         move flip(c: Cell) { on[c] = not on[c] }\nmove up(c: Cell) { t[c] = (t[c] + 1) % 3 }",
    ];
    let texts = hard.map(String::from).into_iter().chain((0..150).map(random_program));
    let mut compared = 0;
    for model in texts.map(|text| model(&text)).chain(all_levels().into_iter().map(|(_, model)| model)) {
        let (rules, symbols) = (reference::Interpreter::new(&model).max_work(30_000), Symbols::new(&model));
        let mut open: VecDeque<_> = rules.starts().into_iter().flatten().map(|start| start.state).collect();
        let mut seen = HashMap::new();
        while let Some(state) = open.pop_front().filter(|_| seen.len() < 60) {
            match seen.insert(symbols.rows(&state), state.clone()) {
                Some(other) => assert!(plain::same_state(&state, &other), "{:?}", symbols.rows(&state)),
                None => open.extend(
                    rules
                        .transitions(&state)
                        .into_iter()
                        .flatten()
                        .flat_map(|transition| transition.outcomes)
                        .map(|it| it.state),
                ),
            }
        }
        compared += seen.len();
    }
    assert!(compared > 3000, "{compared}");
}

#[test]
fn every_example_has_a_board() {
    let board = |name| {
        let model = example(name, 0);
        let state = start(&model);
        format!(
            "== {name}\n{}\n{}\n",
            terminal::text(&model.stage(), &state, Colors::None),
            rows(&model, &state).join("\n")
        )
    };
    snapshot("examples", &bundled::names().map(board).collect::<Vec<_>>().join("\n"));
}

#[test]
fn rows_can_be_pasted_back_as_the_map() {
    let names =
        ["atomix", "klotski", "knights", "laser", "loopover", "pegs", "ricochet", "rush-hour", "sokoban", "tiles"];
    for name in names.into_iter().chain(["2048", "samegame"]) {
        let model = example(name, 0);
        let document = Document::from_text(name, bundled::get(name).unwrap());
        for state in walk(&model, 6) {
            let picture = Symbols::new(&model).picture(&state);
            assert!(picture.overlays.is_empty() && picture.notes.is_empty(), "{name}: {picture:?}");
            // `--board` splits rows at a slash, which is one of this puzzle's symbols.
            let board = picture.rows.join(if name == "laser" { "\n" } else { "/" });
            let (pasted, problems) = document.level(0, &Overrides { board: Some(board), ..Overrides::default() });
            let pasted = pasted.unwrap_or_else(|| panic!("{name}: {picture:?}: {problems:?}"));
            assert!(plain::same_state(&pasted.laid_out, &state), "{name}: {picture:?}");
            assert_eq!(rows(&pasted, &pasted.laid_out), picture.rows, "{name}");
        }
    }
}

#[test]
fn what_no_symbol_says_goes_in_overlays_and_notes() {
    let model = model(
        "piece Cat\npiece Flea ghost\nlayer mat: bool\nlayer wear: 0..3\nvar naps: 0..2 = 1\n\
         legend { 'C' = Cat; 'm' = mat }\nmap \"\"\"\n C.\n\"\"\" + \"\"\"\n m?\n\"\"\"\n\
         start { add(Flea, (1, 0)); wear[(1, 0)] = 2 }\nmove nap() { naps = 2; wear[(0, 0)] = 1 }",
    );
    let lines = rows(&model, &start(&model));
    assert_eq!(lines, ["CF", "+", "m?", "naps = 1", "(1, 0): Flea, wear: 2"]);
}

#[test]
fn different_positions_differ_without_colour() {
    for name in bundled::names() {
        let model = example(name, 0);
        let states = walk(&model, 8);
        let plain: Vec<_> = states.iter().map(|state| terminal::text(&model.stage(), state, Colors::None)).collect();
        for (a, b) in (0..states.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert!(plain[a] != plain[b] || plain::same_state(&states[a], &states[b]), "{name}:\n{}", plain[a]);
        }
    }
}

#[test]
fn every_level_draws_at_every_size() {
    for (name, model) in all_levels().into_iter().filter(|(_, model)| model.board.cells.len() < 500) {
        let (stage, states) = (model.stage(), walk(&model, 2));
        for state in &states {
            for (colors, room) in [(Colors::True, (200, 100)), (Colors::None, (30, 12)), (Colors::Indexed, (0, 0))] {
                assert_eq!(draw_within(&stage, state, colors, room).cells.len(), model.board.cells.len());
            }
        }
        let film = animation(&model, &states, ["one", "two"]);
        roxmltree::Document::parse(&film).unwrap_or_else(|error| panic!("{name}, {}: {error}", model.name));
    }
}

#[test]
fn vars_take_the_form_of_their_types() {
    let model = model(
        "enum Key { iron, gold }\nvar fuel: 0..99 = 42\nvar held: Key?\nvar keys: set of Key = {gold}\n\
         var queue: list of 1..9 max 4 = [3, 1]\nvar grid: [0..1] [Key] bool\nvar routes: [Key] set of 0..3 = {iron: {1, 2}}\n\
         move all_of_it() { fuel = 0; held = iron; keys = {}; queue = []; grid[0][gold] = true; routes[gold] = {0} }",
    );
    snapshot(
        "vars",
        &walk(&model, 1)
            .iter()
            .map(|state| terminal::text(&model.stage(), state, Colors::None))
            .collect::<Vec<_>>()
            .join("\n"),
    );
}

#[test]
fn show_sets_colours_and_glyphs() {
    let model = model(
        "piece Box\npiece Boss shaped\nlayer spot: bool\nlegend { 'b' = Box; 'B' = Boss; '*' = spot }\n\
         map \"\"\"\n bBB*\n\"\"\"\nshow { Box = \"#123456\"; 'B' = \"#654321\", '曹'; spot = '×' }",
    );
    let (plain, picture) = (
        terminal::text(&model.stage(), &model.laid_out, Colors::None),
        Sheet::new(model.stage()).picture(&model.laid_out),
    );
    assert!(["#123456", "#654321", ">曹<", ">×<"].iter().all(|part| picture.contains(part)), "{picture}");
    assert_eq!(plain.lines().nth(1), Some("┃ b │曹  曹 │ × ┃"));
}

#[test]
fn an_animation_moves_each_piece_at_its_turn() {
    let model = model("piece P\nlegend { 'p' = P }\nmap \"\"\"\n p..\n\"\"\"\nmove go() { step(P, right) }");
    snapshot("animation", &animation(&model, &walk(&model, 2), ["1. go()", "2. go()"]));
}
