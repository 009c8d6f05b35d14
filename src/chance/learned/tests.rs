//! Training, and the file.

use super::*;
use crate::chance::{ChanceHints, Player, Series, autoplay};
use crate::machine::tabulated::tests::{FIBONACCI, LOPSIDED, THREES, variant};
use crate::model::Model;
use crate::passes::Passes;
use crate::search::Budget;
use crate::testing;
use std::sync::Arc;

const SMALL: &str = "type Tile = {0} + {2 ^ k for k in 1..8}\nmap 3 by 2";

fn on<T>(model: &Model, ask: impl FnOnce(&Context) -> T) -> T {
    ask(&Context { model, passes: Passes::default(), budget: &Budget::default(), threads: 1 })
}

fn trained(context: &Context, objective: Objective, games: u64) -> Network {
    let network = Network::new(context, objective).unwrap();
    assert_eq!(train(context, &network, TrainingConfig { games, seed: 0, most_moves: 1000 }, &|_| {}).unwrap(), None);
    network
}

fn results(context: &Context, player: Player, objective: Objective) -> crate::chance::Tally {
    autoplay(context, &player, Series { games: 100, seed: 0, objective, most_moves: 1000 }, None).unwrap()
}

#[test]
fn training_beats_random_play_and_search_adds_to_it() {
    on(&variant(SMALL), |context| {
        let network = Arc::new(trained(context, Objective::Score, 1500));
        let mean = |player| results(context, player, Objective::Score).mean_score();
        let [shallow, deep] =
            [1, 3].map(|depth| mean(Player::Learned { network: network.clone(), depth: Some(depth) }));
        assert!(shallow > 3.0 * mean(Player::Random) && deep > shallow, "{shallow} {deep}");
    });
}

#[test]
fn a_game_with_pieces_is_learned_from_its_states() {
    let text = "piece Frog\nlegend { 'f' = Frog }\nmap \"\"\"\n.f....\n\"\"\"
        move hop(p: Frog, d: Dir) { step(p, d); random slip in {0: 4, 1: 1}; if slip == 1 { try { step(p, left) } } }
        lose not free((0, 0))\ngoal not free((5, 0))";
    on(&testing::model(text), |context| {
        let learned = Player::Learned { network: Arc::new(trained(context, Objective::Goal, 200)), depth: Some(1) };
        assert_eq!(results(context, learned, Objective::Goal).wins, 100);
        assert!(results(context, Player::Random, Objective::Goal).wins < 80);
    });
}

#[test]
fn tables_cover_the_board_and_share_its_symmetries() {
    let model = variant("map 4 by 4");
    let encoder = FeatureEncoder::new(&model).unwrap();
    let tables = crate::machine::tabulated::Tabulated::new(&model, &model.laid_out).unwrap();
    let symmetries: Vec<_> = tables.symmetries(8, |_| true).into_iter().map(|symmetry| symmetry.slots).collect();
    let shape = Shape::choose(&model.board, &encoder, &symmetries, tuples::MOST_ENTRIES);
    let sizes: Vec<_> = shape.tables.iter().map(|places| (places.len(), places[0].len())).collect();
    assert_eq!(sizes, [[(8, 6); 4], [(8, 4); 4]].concat());
    assert!((0..16).all(|slot| shape.tables.iter().flatten().any(|slots| slots.contains(&slot))));
}

#[test]
fn a_file_comes_back_the_same_and_only_for_its_rules() {
    let bytes = on(&variant(SMALL), |context| trained(context, Objective::Score, 20).to_bytes());
    let read = |changes: &str, bytes: &[u8]| on(&variant(changes), |context| Network::from_bytes(context, bytes, true));
    assert!(read(SMALL, &bytes).unwrap().to_bytes() == bytes);
    let reworded = "const target = 8\nstart { tile[(0, 0)] = 2 }\nmove swipe(d: Dir) { settle(d); settle(d); merge(d); settle(d); require changed }";
    assert_eq!(read(&format!("{SMALL}\n{reworded}"), &bytes).unwrap().games(), 20);

    let rare = "action merge(d: Dir) { rewrite all tile along d: [a, a] -> [0, 2 * a] if a != 64 { score 2 * a } }";
    for other in [
        format!("map 3 by 2\n{FIBONACCI}"),
        SMALL.replace("3 by 2", "2 by 3"),
        format!("{SMALL}\nconst odds = {{2: 8, 4: 1}}"),
        format!("{SMALL}\n{rare}"),
    ] {
        assert!(matches!(read(&other, &bytes), Err(Unusable::OtherRules)), "{other}");
    }
    let changed = |at: usize| [&bytes[..at], &[bytes[at] ^ 2], &bytes[at + 1..]].concat();
    for damaged in [&bytes[..5], &bytes[..12], &bytes[..bytes.len() - 1], &changed(20), &changed(bytes.len() / 2)] {
        assert!(matches!(read(SMALL, damaged), Err(Unusable::Damaged)));
    }
    assert!(matches!(read(SMALL, &changed(8)), Err(Unusable::Version(0))));
    assert!(matches!(read(SMALL, b"puzzle \"2048\""), Err(Unusable::NotAPlayer)));
}

/// Files of this version must open in every later release, so the fingerprints here may never change.
#[test]
fn a_file_of_version_1_is_read() {
    for (changes, fingerprint) in [("map 4 by 4", 0x6033_7e76_e242_e5bb), (SMALL, 0x1e38_ff31_3bbd_a0b8)] {
        let mut bytes = b"PUZLPLAY\x01\0\0\0".to_vec();
        bytes.extend([fingerprint, 7, 900].into_iter().flat_map(u64::to_le_bytes));
        // For the score; codes up to 3; one table, read in one place of two cells; then its sixth entry.
        bytes.extend([1, 3, 1, 1, 2, 0, 1, 5]);
        bytes.extend(2.5f32.to_le_bytes().into_iter().chain([0; 4]));
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        on(&variant(changes), |context| {
            assert_eq!(Network::new(context, Objective::Score).unwrap().fingerprint, fingerprint);
            let network = Network::from_bytes(context, &bytes, true).unwrap();
            assert_eq!((network.games(), load(&network.weights[5])), (7, 2.5));
        });
    }
}

fn growth_of(changes: &str) -> Option<Growth> {
    let model = variant(changes);
    Growth::derive(&crate::machine::tabulated::Tabulated::new(&model, &model.laid_out).unwrap())
}

#[test]
fn a_game_grows_only_if_every_merge_scores() {
    let found = |changes: &str| growth_of(&format!("map 4 by 4\n{changes}")).map(|it| (it.floor, it.reach));
    // The first large values are 32, 21 and 24.
    assert_eq!([found(""), found(FIBONACCI), found(THREES)], [Some((5, 0)), Some((7, 1)), Some((6, 0))]);
    let only_eights =
        "action merge(d: Dir) { rewrite all tile along d: [a, a] -> [0, 2 * a] { if a == 4 { score 1 } } }";
    let paid_to_move =
        "move swipe(d: Dir) { settle(d); merge(d); settle(d); if tile[(0, 0)] == 2 { score 1 }; require changed }";
    assert_eq!([found(LOPSIDED), found(only_eights), found(paid_to_move)], [None; 3]);
}

#[test]
fn gaps_are_closed_but_for_the_lowest_and_those_that_part_merging_codes() {
    let closed = |reach, codes: &[u8]| {
        let mut cells = Cells::ZERO;
        cells.0[..codes.len()].copy_from_slice(codes);
        Growth::new(5, reach, codes.len(), 18).closed(&cells).0[..codes.len()].to_vec()
    };
    assert_eq!(closed(0, &[14, 13, 9, 1, 3]), [8, 7, 6, 1, 3]);
    assert_eq!(closed(0, &[17, 5, 6, 6, 0]), [8, 5, 6, 6, 0]);
    assert_eq!(closed(0, &[8, 7, 6, 5]), [8, 7, 6, 5]);
    assert_eq!(closed(1, &[15, 11, 10, 5]), [11, 9, 8, 5]);
    assert_eq!(closed(0, &[0, 0]), [0, 0]);
}

#[test]
fn a_little_learning_is_always_the_same_and_only_for_a_growing_game() {
    let learned = |changes: &str, objective| {
        on(&variant(changes), |context| train::network_after(context, objective, 10_000_000).map(|it| it.to_bytes()))
    };
    let first = learned(SMALL, Objective::Score);
    assert!(first.is_some() && first == learned(SMALL, Objective::Score));
    assert!(learned(SMALL, Objective::Goal).or(learned(&format!("{SMALL}\n{LOPSIDED}"), Objective::Score)).is_none());
    // It ends even if no game has a move.
    assert!(learned(&format!("{SMALL}\nstart {{ tile = [2, 4, 2, 4, 2, 4] }}"), Objective::Score).is_some());
}

#[test]
fn a_hint_is_the_same_on_any_threads_and_near_the_exact_score() {
    let model = variant(SMALL);
    let network = Arc::new(on(&model, |context| trained(context, Objective::Score, 1000)));
    let start = crate::reference::starts(&model).unwrap().remove(0).state;
    let advice = |threads, depth| {
        let context = Context { model: &model, passes: Passes::default(), budget: &Budget::default(), threads };
        let player = Player::Learned { network: network.clone(), depth };
        ChanceHints::new(&context, Objective::Score, player).unwrap().advise(&start).unwrap()
    };
    for depth in [None, Some(3)] {
        let one = advice(1, depth);
        assert_eq!(one, advice(3, depth));
        // The best play scores about 480.
        assert!((380.0..560.0).contains(&one.moves[0].1.to_f64()), "{one:?}");
    }
    assert_ne!(advice(1, None).method, advice(1, Some(2)).method);
}

#[test]
fn the_table_and_the_threads_give_the_values_of_plain_expectimax() {
    use crate::chance::engine::Engine;
    type Tables = Arc<crate::machine::tabulated::Tabulated>;
    fn values(network: &Network, engine: &mut Tables, state: &Cells, depth: u32) -> Vec<f32> {
        let (mut choices, mut outcomes, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        Engine::choices(engine, state, &mut choices).unwrap();
        let mut later = |after: &Cells| {
            entries.clear();
            network.locate(after, &mut entries);
            Engine::outcomes(engine, after, &mut outcomes).unwrap();
            let mut best = |state| values(network, engine, state, depth - 1).into_iter().fold(0.0, f32::max);
            let shares = outcomes.iter().map(|it| it.probability as f32 * best(&it.state));
            if depth == 1 { network.sum(&entries) } else { shares.sum() }
        };
        choices.iter().map(|choice| network.worth(choice.score, later(&choice.after))).collect()
    }
    on(&variant(SMALL), |context| {
        let (network, rules) = (trained(context, Objective::Score, 50), Rules::new(context).unwrap());
        let (mut engine, mut choices) = (rules.tables.unwrap(), Vec::new());
        let mut lookahead = Lookahead::new(context.budget);
        for state in rules.starts.iter().step_by(7).map(|it| engine.encode(&it.state)).collect::<Vec<_>>() {
            Engine::choices(&mut engine, &state, &mut choices).unwrap();
            let (ranked, _) = lookahead.rank(&network, &mut engine, &choices, Some(4)).unwrap();
            let shared = lookahead.rank_at_length(context, &network, &mut engine, &choices, Some(4)).unwrap();
            let plain = values(&network, &mut engine, &state, 4);
            let unit = ranked[0].1 / f64::from(plain[ranked[0].0]);
            assert!(unit > 0.0 && ranked.iter().all(|&(i, value)| (value - unit * f64::from(plain[i])).abs() < 1e-3));
            assert_eq!(ranked, shared.0);
        }
    });
}
