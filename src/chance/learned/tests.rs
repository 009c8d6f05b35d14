//! Training, and the file.

use super::*;
use crate::chance::{Player, Series, autoplay};
use crate::machine::tabulated::tests::{FIBONACCI, variant};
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
        let [shallow, deep] = [1, 3].map(|depth| mean(Player::Learned { network: network.clone(), depth }));
        assert!(shallow > 3.0 * mean(Player::Random) && deep > shallow, "{shallow} {deep}");
    });
}

#[test]
fn a_game_with_pieces_is_learned_from_its_states() {
    let text = "piece Frog\nlegend { 'f' = Frog }\nmap \"\"\"\n.f....\n\"\"\"
        move hop(p: Frog, d: Dir) { step(p, d); random slip in {0: 4, 1: 1}; if slip == 1 { try { step(p, left) } } }
        lose not free((0, 0))\ngoal not free((5, 0))";
    on(&testing::model(text), |context| {
        let learned = Player::Learned { network: Arc::new(trained(context, Objective::Goal, 200)), depth: 1 };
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
    let shape = Shape::choose(&model.board, &encoder, &symmetries);
    assert!(shape.tables.iter().all(|places| places.len() == 8 && places[0].len() == 6));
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
    assert!(matches!(read(SMALL, &changed(8)), Err(Unusable::Version(3))));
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
