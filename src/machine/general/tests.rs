//! Compiled code against the reference interpreter, and native code against the virtual machine.

use super::General;
use super::comparison::{compare, mutant};
use crate::compile::{Entry, Program, compile};
use crate::machine::{GeneralCode, Moves};
use crate::model::{MetricId, Model};
use crate::passes::{Pass, Passes};
use crate::search::{
    self, Break, Budget, Expander, Facts, Fault, Halt, Limit, Outcome, Settings, Space, Successors, Work,
};
use crate::{bundled, reference, testing};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::collections::HashSet;
use std::sync::Arc;

/// Compares many levels, and reports all that differ. Gives the number for which the reference did not give up.
fn compare_all(levels: impl IntoIterator<Item = (String, Model)>, limit: usize) -> usize {
    let run =
        |(name, model): (String, Model)| std::panic::catch_unwind(|| compare(&name, &model, limit)).map_err(|_| name);
    let results: Vec<_> = levels.into_iter().map(run).collect();
    let differing: Vec<_> = results.iter().filter_map(|result| result.clone().err()).collect();
    assert!(differing.is_empty(), "{}", differing.join("\n"));
    results.iter().filter(|result| matches!(result, Ok(1..))).count()
}

#[test]
fn examples_and_corners_agree_with_the_reference() {
    let levels = testing::all_levels();
    let count = levels.len();
    assert_eq!(
        compare_all(levels.into_iter().map(|(file, model)| (format!("{file}: {}", model.name), model)), 12),
        count
    );
}

#[test]
fn every_form_of_code_agrees_with_the_reference() {
    let levels = testing::models(include_str!("forms.puz"));
    let (count, states) = (levels.len(), setting("PUZL_STATES", 6));
    assert_eq!(compare_all(levels.into_iter().map(|model| (model.name.clone(), model)), states as usize), count);
}

/// A number from the environment, for a longer run than the suite's.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

#[test]
fn random_programs_agree_with_the_reference() {
    let (first, count) = (setting("PUZL_FIRST_SEED", 0), setting("PUZL_SEEDS", 30));
    let levels = (first..first + count).chain([955]).map(|seed| {
        let text = testing::random_program(seed);
        (format!("seed {seed}:\n{text}"), testing::model(&text))
    });
    assert!(compare_all(levels, setting("PUZL_STATES", 8) as usize) as u64 * 10 > count * 9);
}

/// The states that follow one, and all else that a search or a player learns of it.
type Findings = (Vec<u64>, String);

type Probe<'a> = Box<dyn FnMut(&[u64]) -> Findings + 'a>;

/// Runs a program's fast code on single states: as a space if it has one, or else as a game.
fn probe(space: &General) -> Probe<'_> {
    space.warm_up();
    if space.program.model().has_chance {
        let (mut lister, mut moves) = (space.lister(None), Moves::default());
        return Box::new(move |state| {
            moves.clear();
            let ends = (lister.list(state, None, &mut moves), lister.is_goal(state));
            let odds: f64 = moves.ends.iter().zip(1..).map(|(end, i)| end.probability * (end.score + i) as f64).sum();
            (moves.states.clone(), format!("{ends:?} {odds}"))
        });
    }
    let mut expander = space.expander();
    Box::new(move |state| {
        let mut out = Successors::default();
        let ends = (expander.expand(state, &mut out), expander.find_goal(state));
        (out.states, format!("{ends:?} {:?}", out.costs))
    })
}

/// Runs the same code natively and on the virtual machine, which checks its addresses, on up to `limit` states: the
/// start, and the successors and well-formed mutants of any met. Gives how many there were, and how many mutants were
/// refused.
fn compare_native(name: &str, model: &Model, limit: usize) -> (usize, usize) {
    let programs = [Passes::default(), Passes::default().without(Pass::Native)]
        .map(|passes| General::new(compile(model, passes, 0), (!model.has_chance).then_some(MetricId(0))));
    let ([mut native, mut checked], program) = (programs.each_ref().map(probe), &programs[0].program);
    let starts = reference::starts(model).into_iter().flatten().take(1);
    let mut open: Vec<_> = starts.map(|start| program.encode(&start.state)).collect();
    let (mut seen, mut random, mut refused) = (HashSet::new(), SplitMix64::seed_from_u64(1), 0);
    while seen.len() < limit && !open.is_empty() {
        let state = open.swap_remove(random.next_u32() as usize % open.len());
        if seen.insert(state.clone()) {
            assert!(program.is_state(&state), "{name}: a move leads to {state:x?}");
            let wanted = checked(&state);
            assert_eq!(native(&state), wanted, "{name}: {state:x?}");
            open.extend(wanted.0.chunks(state.len()).map(<[u64]>::to_vec));
            for words in [(); 4].map(|()| mutant(program, &state, &mut random)) {
                if program.is_state(&words) { open.push(words) } else { refused += 1 }
            }
        }
    }
    (seen.len(), refused)
}

#[test]
fn native_code_agrees_with_the_virtual_machine_on_thousands_of_states_of_each_example() {
    const STATES: usize = 2000;
    let mut small = Vec::new();
    for (name, text) in bundled::ALL {
        let (mut compared, mut refused) = (0, 0);
        for model in testing::models(text) {
            if compared < STATES {
                let (states, mutants) = compare_native(name, &model, STATES - compared);
                (compared, refused) = (compared + states, refused + mutants);
            }
        }
        assert!(refused > 0, "{name}");
        small.extend((compared < STATES).then_some(*name));
    }
    // These have fewer states, so every one that can be reached was compared.
    assert_eq!(small, ["abbott", "bridge", "graph-shunting", "jugs", "knights", "no-push", "pukoban", "theseus"]);
}

#[test]
fn native_code_agrees_with_the_virtual_machine_on_random_programs() {
    let first = setting("PUZL_FIRST_SEED", 0);
    let compare = |seed| compare_native(&format!("seed {seed}"), &testing::model(&testing::random_program(seed)), 100);
    let counts: Vec<_> = (first..first + setting("PUZL_SEEDS", 30)).map(compare).collect();
    assert!(counts.iter().filter(|&&(states, refused)| states > 10 && refused > 0).count() * 2 > counts.len());
}

#[test]
fn values_that_do_not_fit_in_registers_outlast_a_call() {
    let lets = |from: &str| (1..=16).map(|k| format!("let v{k} = ({from} * {k} + {k}) % 17\n")).collect::<String>();
    let total = (1..=16).map(|k| format!("{k} * v{k}")).collect::<Vec<_>>().join(" + ");
    let (inner, outer) = (lets("x"), lets("n"));
    let text = format!(
        "var n: 0..96\ndef mix(x: 0..99) {{ {inner} return ({total}) % 89 }}
        move go() {{ {outer} let mixed = mix(n + 1); n = (mixed + {total}) % 97 }}"
    );
    assert!(compare("spills", &testing::model(&text), 8) >= 12);
}

const LOOKUP: &str = "const jump = [2, 0, 4, 1, 3]\nvar n: 0..4\nmove go() { n = jump[n] }\ngoal false";

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "is outside Area")]
fn the_virtual_machine_catches_a_read_past_a_table() {
    let _ = space(LOOKUP).1.expander().expand(&[5], &mut Successors::default());
}

#[test]
fn a_search_on_disk_reports_words_that_are_no_state() {
    /// Stands for a peer that sends 7 with every successor.
    struct Garbled(General);
    struct Garbling<'a>(Box<dyn Expander + 'a>);

    impl Space for Garbled {
        fn words(&self) -> usize {
            self.0.words()
        }

        fn start(&self) -> Vec<u64> {
            self.0.start()
        }

        fn expander(&self) -> Box<dyn Expander + '_> {
            Box::new(Garbling(self.0.expander()))
        }

        fn facts(&self) -> Facts {
            self.0.facts()
        }

        fn find_malformed(&self, batch: &[u64]) -> Option<usize> {
            self.0.find_malformed(batch)
        }
    }

    impl Expander for Garbling<'_> {
        fn expand(&mut self, batch: &[u64], out: &mut Successors) -> Result<(), Fault> {
            self.0.expand(batch, out)?;
            out.states.iter_mut().for_each(|state| *state = 7);
            Ok(())
        }

        fn find_goal(&mut self, batch: &[u64]) -> Result<Option<usize>, Fault> {
            assert!(!batch.contains(&7));
            self.0.find_goal(batch)
        }
    }

    let space = Garbled(space(LOOKUP).1);
    let dirs = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [solving, counting] = dirs
        .each_ref()
        .map(|dir| Settings { work: Some(Work { dir: dir.path().into(), ..Work::default() }), ..Settings::default() });
    let Outcome::Halted(halt) = search::shortest_path(&space, &solving).outcome else { panic!("it gave an answer") };
    for halt in [Some(halt), search::count(&space, &counting).halt] {
        let Some(Halt::Failed(failure)) = halt else { panic!("{halt:?}") };
        assert!(failure.to_string().contains("no state of this puzzle"), "{failure}");
    }
}

/// Every state that a space reaches, in the order met.
fn walk(space: &General) -> Result<Vec<Vec<u64>>, Fault> {
    let (mut all, mut expander) = (vec![space.start()], space.expander());
    let mut seen: HashSet<_> = all.iter().cloned().collect();
    let mut done = 0;
    while done < all.len() {
        let mut out = Successors::default();
        expander.expand(&all[done..].concat(), &mut out)?;
        assert_eq!(
            (out.ends.len(), out.ends[out.ends.len() - 1] as usize * space.words()),
            (all.len() - done, out.states.len())
        );
        done = all.len();
        all.extend(out.states.chunks(space.words()).map(<[u64]>::to_vec).filter(|next| seen.insert(next.clone())));
    }
    Ok(all)
}

fn space(text: &str) -> (Arc<Program>, General) {
    let program = compile(&testing::model(text), Passes::default(), 0);
    (program.clone(), General::new(program, Some(MetricId(0))))
}

#[test]
fn changing_to_fast_code_in_mid_batch_keeps_the_order_of_states() {
    for (name, states) in [("ball-sort", 3871), ("rush-hour", 4780), ("laser", 3640), ("samegame", 75)] {
        let model = testing::example(name, 0);
        let [tiered, short] = [Passes::default(), Passes::NONE]
            .map(|passes| walk(&General::new(compile(&model, passes, 0), Some(MetricId(0)))));
        assert_eq!(tiered.as_ref().map(Vec::len), Ok(states), "{name}");
        assert!(tiered == short, "{name}");
    }
}

#[test]
fn a_fault_names_its_state_and_a_goal_before_it_hides_it() {
    for fast in [false, true] {
        let (_, space) = space("var n: 0..3\nmove inc() { n += 1 }\ngoal 6 / (3 - n) == 3");
        if fast {
            space.warm_up();
        }
        let (mut expander, mut out) = (space.expander(), Successors::default());
        assert_eq!(expander.expand(&[0, 1, 3, 2], &mut out), Err(Fault { index: 2 }));
        assert_eq!((out.states, out.ends), (vec![1, 2], vec![1, 2]));
        assert_eq!(expander.find_goal(&[0, 2, 3, 1]), Err(Fault { index: 2 }));
        assert_eq!(expander.find_goal(&[0, 1, 3]), Ok(Some(1)));
    }
}

#[test]
fn a_guessed_capacity_is_widened_until_it_is_enough() {
    let text = "piece Mist ghost\nmap 2 by 1\nmove puff() { require len(Mist) < 50; add(Mist, (0, 0)); step(Mist[(0, 0)], right) }";
    let walks = [0, 1, 2].map(|widenings| {
        let space = General::new(compile(&testing::model(text), Passes::default(), widenings), Some(MetricId(0)));
        (space.is_too_narrow(), walk(&space).map(|all| all.len()).ok(), space.is_too_narrow())
    });
    assert_eq!(walks, [(false, None, true), (false, None, true), (false, Some(51), false)]);
}

#[test]
fn an_endless_repeat_is_noted_and_a_long_one_can_be_stopped() {
    let (program, endless) = space("var n: 0..99\nmove spin() { repeat { n = (n + 1) % 100 } }");
    assert_eq!((walk(&endless).map(|all| all.len()), program.met_endless_repeat()), (Ok(1), true));
    for fast in [false, true] {
        let (program, long) =
            space("var n: 0..1000000000000000\nmove run() { repeat { n += 1; require n < 1000000000000000 } }");
        if fast {
            long.warm_up();
        }
        let mut expander = long.expander();
        expander.watch(Some(&Budget { cancel: Arc::new(true.into()), ..Budget::default() }));
        let ended = expander.try_expand(&long.start(), &mut Successors::default());
        assert_eq!((ended, program.met_endless_repeat()), (Err(Break::Limit(Limit::Cancelled)), false));
    }
}

#[test]
fn defs_that_double_at_each_level_make_little_code() {
    let defs = (1..=16).map(|i| format!("def f{i}(k: 0..9) = f{0}(k) + f{0}(9 - k)\n", i - 1));
    let text = format!(
        "var n: 0..9\ndef f0(k: 0..9) = k * n\n{}move go(k: 0..9) {{ n = f16(k) % 10 }}",
        defs.collect::<String>()
    );
    let code = space(&text).0.code(Entry::Successors(MetricId(0)), true, &[]);
    assert!((100..40_000).contains(&code.instrs.len()), "{}", code.instrs.len());
}
