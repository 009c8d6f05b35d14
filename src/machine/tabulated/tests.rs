//! The tables against the reference, on variants, rewordings, and rules that only look separable or symmetric.

use super::*;
use crate::plain;
use crate::reference;
use crate::testing;
use std::collections::BTreeMap;

/// The classic game with some of its declarations replaced.
pub fn variant(changes: &str) -> Model {
    testing::model(&format!("use \"2048\"\n{changes}"))
}

pub const FIBONACCI: &str = "
    type Tile = {0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 987}
    const odds = {1: 9, 2: 1}
    action merge(d: Dir) {
      rewrite all tile along d: [a, b] -> [0, a + b] if a > 0 and b > 0 and (a != b or a == 1) and (a + b) in Tile { score a + b }
    }";

pub const THREES: &str = "
    type Tile = {0, 1, 2} + {3 * 2 ^ k for k in 0..9}
    const odds = {1: 1, 2: 1, 3: 1}
    move swipe(d: Dir) {
      rewrite all tile along d: [a, b] -> [0, a + b] if b == 0 or a + b == 3 and a > 0 or a == b and a >= 3 { if b > 0 { score a + b } }
      require changed
      random c in Cell where tile[c] == 0 and c - d == none
      random v in odds
      tile[c] = v
    }
    after { }";

/// Only merges to the left score, so just the mirror from top to bottom is left.
pub const LOPSIDED: &str =
    "action merge(d: Dir) { rewrite all tile along d: [a, a] -> [0, 2 * a] { if d == left { score a } } }";

const BY_LISTS: &str = "
    move swipe(d: Dir) {
      for edge in Cell where edge + d == none {
        let line = [edge] + ray(edge, -d)
        var n: 0..4 = 0
        var open: Tile = 0
        for v in [tile[c] for c in line where tile[c] != 0] {
          if v == open { tile[line[n - 1]] = 2 * v; score 2 * v; open = 0 } else { tile[line[n]] = v; open = v; n += 1 }
        }
        for i in 0..3 where i >= n and i < len(line) { tile[line[i]] = 0 }
      }
    }
    after { if changed { random v in odds; random c in {x for x in Cell where tile[x] == 0}; tile[c] = v } }";

const BY_WALKING: &str = "
    action settle(d: Dir) {
      for c in toward(d) where tile[c] != 0 {
        var p: Cell = c
        repeat { require tile[p + d] == 0; tile[p + d], tile[p] = tile[p], 0; p = p + d }
      }
    }";

const HEX: &str = "board hex\nmap \"\"\"\n . .\n. . .\n . .\n\"\"\"";
const WALL: &str = "map \"\"\"\n....\n.#..\n....\n....\n\"\"\"";

fn tabulate(model: &Model) -> Result<Tabulated, Declined> {
    Tabulated::new(model, &reference::starts(model).unwrap()[0].state)
}

/// The probability of each state, score and loss, in millionths, for each legal move.
type Ways = Vec<(crate::model::Label, BTreeMap<(Vec<u8>, u64, bool), i64>)>;

fn rounded(outcomes: impl Iterator<Item = (Cells, u64, bool, f64)>) -> BTreeMap<(Vec<u8>, u64, bool), i64> {
    let mut sums = BTreeMap::<_, f64>::new();
    outcomes.for_each(|(cells, score, lost, probability)| {
        *sums.entry((cells.0.to_vec(), score, lost)).or_default() += probability
    });
    sums.into_iter().map(|(key, sum)| (key, (sum * 999_983.0 + 0.3) as i64)).collect()
}

fn by_tables(tables: &Tabulated, cells: &Cells) -> Result<Ways, Fault> {
    let mut choices = Vec::new();
    tables.choices(cells, &mut choices)?;
    let transition = |choice: Choice<Cells>| {
        let mut outcomes = Vec::new();
        tables.outcomes(&choice.after, &mut outcomes)?;
        let ends = outcomes.into_iter().map(|end| (end.state, choice.score + end.score, end.lost, end.probability));
        Ok((tables.label(choice.index).clone(), rounded(ends)))
    };
    choices.into_iter().map(transition).collect()
}

fn by_reference(tables: &Tabulated, state: &State) -> Result<Ways, Fault> {
    let transition = |transition: plain::Transition| {
        (
            transition.label,
            rounded(
                transition.outcomes.iter().map(|end| (tables.encode(&end.state), end.score, end.lost, end.probability)),
            ),
        )
    };
    Ok(reference::Interpreter::new(&tables.model)
        .transitions(state)
        .map_err(|_| Fault)?
        .into_iter()
        .map(transition)
        .collect())
}

/// Boards whose codes are 0 or close to one another, so that they act on each other, at every height.
fn boards(tables: &Tabulated, count: u64) -> impl Iterator<Item = Cells> {
    (0..count).map(|trial| {
        let (mut cells, mut random) = (Cells::ZERO, Random::new(trial));
        for (slot, code) in tables.slots.iter().zip(&mut cells.0) {
            let near = if trial % 2 == 0 { 1 } else { trial / 2 } + random.below(3);
            *code = if random.below(4) == 0 { 0 } else { (near % slot.values.len() as u64) as u8 };
        }
        cells
    })
}

#[track_caller]
fn assert_agrees(tables: &Tabulated, count: u64, name: &str) {
    for cells in boards(tables, count) {
        let state = tables.decode(&cells);
        assert_eq!(tables.encode(&state), cells);
        assert_eq!(
            tables.is_goal(&cells),
            reference::Interpreter::new(&tables.model).is_goal(&state).map_err(|_| Fault),
            "{name}"
        );
        let wanted = by_reference(tables, &state);
        // The first time fills the entries, and so goes by the plain code.
        (0..2).for_each(|_| assert_eq!(by_tables(tables, &cells), wanted, "{name}\n{state:?}"));
    }
}

#[test]
fn variants_agree_with_the_reference_and_have_their_symmetries() {
    let cases = [
        ("map 4 by 4".into(), 8),
        ("map 5 by 2".into(), 4),
        (format!("map 3 by 3\n{FIBONACCI}"), 8),
        (format!("map 3 by 3\n{THREES}"), 8),
        (format!("map 3 by 3\n{BY_LISTS}"), 8),
        (format!("type Tile = {{0, 2, 4, 8, 16}}\nmap 3 by 3\n{BY_WALKING}"), 8),
        (format!("type Tile = {{0, 2, 4, 8, 16}}\nmap 3 by 3\n{LOPSIDED}"), 2),
        (HEX.into(), 12),
        (WALL.into(), 2),
        ("map 3 by 3\nafter { random c in Cell where tile[c] == 0 and c.x < 2; tile[c] = 2 }".into(), 2),
    ];
    for (changes, symmetries) in cases {
        let tables = tabulate(&variant(&changes)).unwrap();
        assert_agrees(&tables, 36, &changes);
        assert!(tables.is_all_lookups() && tables.weights().is_ok(), "{changes}");
        assert_eq!(tables.symmetries(usize::MAX, |map| tables.keeps_goal(map)).len(), symmetries, "{changes}");
    }
}

#[test]
fn rows_share_one_table_however_they_are_worded() {
    for changes in ["", FIBONACCI, THREES, BY_LISTS] {
        let tables = tabulate(&variant(&format!("map 4 by 4\n{changes}"))).unwrap();
        assert_eq!(tables.tables.len(), 1, "{changes}");
        assert!(tables.moves.iter().all(|made| made.lookups.len() == 4));
    }
}

#[test]
fn rules_that_only_look_separable_agree_with_the_reference() {
    let cases = [
        // Every row scores once for each round that the slowest row needs.
        "action settle(d: Dir) { repeat { rewrite all tile along d: [a, 0] -> [0, a]; score 1 } }",
        // A full type fails the round for all rows.
        "action settle(d: Dir) { repeat { rewrite all tile along d: [a, 0] -> [0, a]; require tile[(0, 0)] != 4 } }",
        "action settle(d: Dir) { repeat { rewrite all tile along d: [a, 0] -> [0, a]; tile[(0, 0)] = if tile[(0, 0)] == 4 then none else tile[(0, 0)] } }",
        // One row never comes to rest.
        "action settle(d: Dir) { repeat { rewrite all tile along d: [a, b] -> [b, a] if a + b == 6 } }",
        "action settle(d: Dir) { try { repeat { rewrite all tile along d: [a, b] -> [b, a] if a + b == 6 } } else { score 1 } }",
        // Only the first merge of a move happens.
        "action merge(d: Dir) { var done: bool = false; rewrite all tile along d: [a, a] -> [0, 2 * a] if a > 0 and not done { done = true } }",
        "action merge(d: Dir) { rewrite all tile along d: [a, a] -> [0, 2 * a] if tile[(1, 1)] != 2 { score a } }",
        "var bonus: 1..2\naction merge(d: Dir) { rewrite all tile along d: [a, a] -> [0, 2 * a] { score a * bonus } }\nafter { spawn(); bonus = 3 - bonus }",
        "action merge(d: Dir) { rewrite all tile along d: [a, a] -> [0, 2 * a] { require a != 2; score 10 ^ 12 / (a - 4) ^ 2 } }",
        "lose tile[(0, 0)] == 8",
        "after { spawn(); if any c in Cell: tile[c] == 0 { spawn() } }",
        "after { random c in Cell where tile[c] == 0; tile[c] = if c.x == 0 then 2 else 4 }",
        "after { random v in odds; random c in Cell where tile[c] == 8; tile[c] = v }",
        "move swipe(d: Dir) { rewrite all tile along d: [2, 4] -> [0, 4] }\nafter { random c in Cell where tile[c] == 0; tile[c] = 2 }",
        "goal (sum c in Cell: tile[c]) > 20",
        "goal all c in Cell: tile[c] != 4",
        "goal (max c in Cell: tile[c]) >= 8",
    ];
    for case in cases {
        let tables = tabulate(&variant(&format!("type Tile = {{0, 2, 4, 8, 16}}\nmap 3 by 2\n{case}"))).unwrap();
        assert_agrees(&tables, 100, case);
        let mut whole = tables.symmetries(usize::MAX, |_| true).into_iter().skip(1).flat_map(|map| {
            let transitions = |cells: &Cells| by_tables(&tables, cells).map(|transitions| transitions.len());
            boards(&tables, 30).map(|cells| transitions(&cells) == transitions(&map.image(&cells))).collect::<Vec<_>>()
        });
        assert!(whole.all(|same| same) || tables.met_poison(), "{case}");
    }
}

#[test]
fn a_goal_in_one_corner_keeps_only_the_mirror_through_it() {
    let tables = tabulate(&variant("map 3 by 3\ngoal tile[(0, 0)] >= 16")).unwrap();
    assert_eq!(tables.symmetries(usize::MAX, |_| true).len(), 8);
    assert_eq!(tables.symmetries(usize::MAX, |map| tables.keeps_goal(map)).len(), 2);
}

#[test]
fn the_largest_tiles_merge_and_overflow_only_when_met() {
    let tables = tabulate(&variant("map 4 by 4")).unwrap();
    let slide = |row: [u8; 4]| {
        let (mut cells, mut choices) = (Cells::ZERO, Vec::new());
        cells.0[..4].copy_from_slice(&row);
        tables
            .choices(&cells, &mut choices)
            .map(|()| choices.pop().map(|left| (left.after.0[..4].to_vec(), left.score)))
    };
    assert_eq!(slide([16, 16, 15, 15]), Ok(Some((vec![17, 16, 0, 0], 131_072 + 65_536))));
    assert_eq!(slide([17, 17, 0, 0]), Err(Fault));
}

#[test]
fn it_says_why_it_declines() {
    let shared = "action merge(d: Dir) { var done: bool = false; rewrite all tile along d: [a, a] -> [0, 2 * a] if not done { done = true } }";
    assert_eq!(tabulate(&variant(&format!("map 4 by 4\n{shared}"))).err(), Some(Declined::Entangled { slots: 16 }));
    let chosen = "map 2 by 2\nmove swipe() { choose d in Dir; settle(d) }";
    assert_eq!(tabulate(&variant(chosen)).err(), Some(Declined::Uses("a choice")));
    let lossy = "map 2 by 2\naction merge(d: Dir) { rewrite all tile along d: [a, a] -> [0, a] }";
    assert!(tabulate(&variant(lossy)).unwrap().weights().is_err());
}

#[test]
fn vectors_play_the_same_games_as_plain_code() {
    let single =
        "map 2 by 2\nmove swipe(d: Dir) { rewrite all tile along d: [2, 4] -> [0, 4]; merge(d) }\nconst odds = {2: 1}";
    for changes in [
        "map 4 by 4\ntarget = 64",
        WALL,
        HEX,
        &format!("map 3 by 3\n{THREES}"),
        single,
        "map 3 by 3\ntype Tile = {0, 2, 4, 8}",
    ] {
        let model = variant(changes);
        let (tables, start) = (tabulate(&model).unwrap(), reference::starts(&model).unwrap().remove(0).state);
        for until in [Until { goal: false, moves: u64::MAX }, Until { goal: true, moves: 40 }] {
            let mut games: Vec<_> =
                (0..20).map(|seed| Playout::new(tables.encode(&start), Random::new(seed))).collect();
            let mut plain = games.clone();
            tables.play_out(&mut games, until);
            for game in &mut plain {
                let mut blocked = 0;
                while game.ending.is_none() {
                    let draw = game.random.draw();
                    tables.try_at_random(game, &mut blocked, draw, until);
                }
            }
            assert_eq!(games, plain, "{changes}");
            assert!(games.iter().any(|game| game.moves > 0));
        }
    }
}

#[test]
fn random_programs_agree_with_the_reference() {
    let texts =
        (0..300).map(testing::random_program).filter(|text| text.contains("random ") && !text.contains("piece "));
    let mut tabulated = 0;
    for text in texts {
        let model = testing::model(&text);
        let tables = reference::starts(&model).ok().and_then(|starts| Tabulated::new(&model, &starts[0].state).ok());
        if let Some(tables) = tables {
            assert_agrees(&tables, 12, &text);
            tabulated += 1;
        }
    }
    assert!(tabulated > 0);
}
