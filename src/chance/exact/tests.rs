//! Exact values against known answers, and each solver against the others.

use super::*;
use crate::machine::tabulated::tests::{FIBONACCI, LOPSIDED, THREES, variant};
use crate::model::{Claim, Model};
use crate::passes::{Pass, Passes};
use crate::search::{Budget, Limit};
use crate::testing;

fn within<T>(model: &Model, passes: Passes, budget: &Budget, ask: impl FnOnce(&Context) -> T) -> T {
    ask(&Context { model, passes, budget, threads: 2 })
}

fn solve(text: &str, objective: Objective) -> Result<Exact, Error> {
    within(&testing::model(text), Passes::default(), &Budget::default(), |context| value(context, objective))
}

#[track_caller]
fn assert_close(found: Amount, wanted: f64) {
    let found = found.to_f64();
    assert!((found - wanted).abs() <= 1e-11 * wanted, "{found} is not {wanted}");
}

#[test]
fn every_expected_chance_and_score_holds() {
    let mut checked = 0;
    let models =
        testing::models(testing::CORNERS).into_iter().chain([2, 3].map(|level| testing::example("2048", level)));
    for model in models.chain([testing::example("samegame", 0)]) {
        within(&model, Passes::default(), &Budget::default(), |context| {
            for expect in &model.expects {
                let (found, wanted) = match expect.claim {
                    Claim::Chance(wanted) => (value(context, Objective::Goal), wanted),
                    Claim::Score(wanted) => (value(context, Objective::Score), wanted),
                    Claim::States(states) if model.has_chance => {
                        assert_eq!(count(context).unwrap().states, states, "{}", model.name);
                        continue;
                    }
                    _ => continue,
                };
                let error = (found.unwrap().value.to_f64() - wanted.value).abs();
                assert!(error <= 0.5 * 0.1f64.powi(wanted.places as i32), "{}: off by {error}", model.name);
                checked += 1;
            }
        });
    }
    assert!(checked >= 15);
}

#[test]
fn no_pass_changes_an_answer() {
    let odd_start = "start { tile[(0, 0)] = 4; spawn() }";
    for changes in ["", FIBONACCI, THREES, LOPSIDED, odd_start, "goal tile[(0, 0)] == 8", "lose tile[(0, 0)] == 16"] {
        let model = variant(&format!("map 2 by 2\nconst target = 12\n{changes}"));
        let answers = |passes| {
            within(&model, passes, &Budget::default(), |context| {
                (
                    count(context).unwrap(),
                    [Objective::Goal, Objective::Score].map(|aim| value(context, aim).unwrap().value),
                )
            })
        };
        let (counted, values) = answers(Passes::NONE);
        assert!(values[1].to_f64() > 0.0);
        for passes in
            [Passes::default(), Passes::default().without(Pass::Symmetry), Passes::default().without(Pass::Layers)]
        {
            let found = answers(passes);
            assert_eq!(found.0, counted, "{changes}");
            (0..2).for_each(|i| assert_close(found.1[i], values[i].to_f64()));
        }
    }
}

#[test]
fn mirror_images_are_stored_once() {
    let model = testing::example("2048", 3);
    assert_eq!(
        within(&model, Passes::default(), &Budget::default(), |context| value(context, Objective::Score))
            .unwrap()
            .states,
        110
    );
}

#[test]
fn value_iteration_matches_the_gamblers_ruin() {
    let walk = "var n: 0..40 = 10\nmove bet() { require n in 1..39; random k in {-1: 1, 1: 1}; n += k; score 1 }\ngoal n == 40";
    assert_close(solve(walk, Objective::Goal).unwrap().value, 0.25);
    assert_close(solve(walk, Objective::Score).unwrap().value, 300.0);
}

#[test]
fn a_rare_exit_is_not_mistaken_for_none() {
    // Each lap leaves once in 20,000 times, so the first sweeps change almost nothing.
    let laps = "var n: 0..3\nmove back() { require n == 1; n = 0 }
        move go() { require n == 0; random k in {1: 59997, 2: 1, 3: 2}; n = k }\ngoal n == 2";
    assert!((solve(laps, Objective::Goal).unwrap().value.to_f64() - 1.0 / 3.0).abs() < 1e-9);
}

#[test]
fn a_score_is_unbounded_only_if_the_player_can_stay_on_a_scoring_loop() {
    let flip = "var on: bool\nmove flip() { on = not on; score 1 }";
    assert!(solve(flip, Objective::Score).unwrap_err().problem().message.contains("has no bound"));
    let dice = "var n: 0..2\nmove roll() { random k in 0..2 where k != n; n = k; if k == 0 { score 1 } }";
    assert!(solve(dice, Objective::Score).unwrap_err().problem().message.contains("has no bound"));
    assert_close(solve(&format!("{dice}\nlose n == 2"), Objective::Score).unwrap().value, 1.0 / 3.0);
    // Pacing is free, but the only way round that scores may end the game.
    let risk = "var n: 0..3\nmove pace() { require n < 2; n = 1 - n }\nmove back() { require n == 2; n = 0 }
        move dare() { require n == 1; random k in 2..3; n = k; score 3 }";
    assert_close(solve(risk, Objective::Score).unwrap().value, 6.0);
}

#[test]
fn the_best_line_leaves_a_free_loop() {
    let text = "var n: 0..5\nmove back() { require n in 1..4; n -= 1 }\nmove on() { require n < 4; n += 1 }
        move cash() { require n < 5; score n; n = 5 }";
    let best = solve(text, Objective::Score).unwrap();
    assert_eq!((best.value, best.line.unwrap().len()), (Amount::Whole(4), 5));
}

/// Bellman-Ford on the reference: the best score within each number of moves.
#[test]
fn the_best_line_is_a_shortest_of_the_best() {
    let mut random = crate::chance::Random::new(11);
    for _ in 0..60 {
        let mut text = "var n: 0..11\n".to_owned();
        for i in 0..20 {
            // Moves within a group of three are free and may go round. The others go on to a later group.
            let (from, to) = (random.below(12), random.below(12));
            let (from, to) = if from / 3 <= to / 3 { (from, to) } else { (to, from) };
            let points = if from / 3 < to / 3 { [0, 1, 2, (1 << 53) + 1][random.below(4) as usize] } else { 0u64 };
            text += &format!("move m{i}() {{ require n == {from}; n = {to}; score {points} }}\n");
        }
        let model = testing::model(&text);
        let (mut layer, mut wanted) = (std::collections::HashSet::from([(model.laid_out.clone(), 0)]), (0, 0));
        for moves in 1..12 {
            let transitions = |(state, score): (_, u64)| {
                let transitions = crate::reference::Interpreter::new(&model).transitions(&state).unwrap().into_iter();
                transitions
                    .map(move |transition| (transition.outcomes[0].state.clone(), score + transition.outcomes[0].score))
            };
            layer = layer.into_iter().flat_map(transitions).collect();
            wanted = layer.iter().map(|it| (it.1, moves)).filter(|it| it.0 > wanted.0).max().unwrap_or(wanted);
        }
        let best = solve(&text, Objective::Score).unwrap();
        assert_eq!((best.value, best.line.unwrap().len()), (Amount::Whole(wanted.0), wanted.1), "{text}");
    }
}

#[test]
fn an_error_comes_with_its_moves() {
    let model = variant("map 2 by 2\ntype Tile = {0, 2, 4, 8}");
    let problem = within(&model, Passes::default(), &Budget::default(), count).unwrap_err().problem();
    assert!(problem.message.starts_with("16 is outside"));
    let help = problem.help.unwrap();
    let steps: Vec<&str> = help.lines().next().unwrap().split_once("here: ").unwrap().1.split(' ').collect();
    assert!(steps.len() >= 2 && steps.iter().all(|step| step.starts_with("swipe(")), "{steps:?}");
}

#[test]
fn limits_end_both_solvers() {
    let model = testing::example("2048", 2);
    for passes in [Passes::default(), Passes::NONE] {
        let stop =
            |budget: Budget| within(&model, passes, &budget, |context| value(context, Objective::Score)).unwrap_err();
        assert!(matches!(stop(Budget { memory: Some(50_000), ..Budget::default() }), Error::Limit(Limit::Memory)));
        assert!(matches!(
            stop(Budget { cancel: std::sync::Arc::new(true.into()), ..Budget::default() }),
            Error::Limit(Limit::Cancelled)
        ));
    }
}

#[test]
fn sampling_tells_a_huge_space_from_one_that_just_fits() {
    let fits = |level: usize, states: u64| {
        let (model, budget) = (testing::example("2048", level), Budget { memory: Some(states), ..Budget::default() });
        within(&model, Passes::default(), &budget, |context| {
            let mut rules = Rules::new(context)?;
            with_engine!(rules, context, mut engine => {
                let root = Engine::encode(&engine, &rules.starts[0].state);
                size::check(&budget, 1, &mut engine, &[root], size::Sampled { to_goal: false, layer: None })
            })
        })
    };
    assert!(matches!(fits(0, 100_000), Err(Error::TooLarge { .. })));
    assert!(fits(3, 662).is_ok());
}
