//! The best move in a position, with the value of each.

use super::engine::{Engine, Rules, with_engine};
use super::exact::Oracle;
use super::learned::quick_network;
use super::player::{Judge, Learner, Method};
use super::{Amount, Context, Error, Level, MISMATCH, Network, Objective, Player, Random};
use crate::machine::tabulated::Fault;
use crate::model::{Label, State};
use crate::plain::{Transition, key};
use std::sync::{Arc, OnceLock};

/// What a player makes of a position.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// Each legal move and its value, the one to play first: the score still to come, or the chance of the goal.
    pub moves: Vec<(Label, Amount)>,
    pub exact: bool,
    /// Where the values come from, in a few words.
    pub method: String,
}

/// Gives advice on one level. It keeps any exact values, and what it has learned, for later positions.
pub struct ChanceHints<'a> {
    context: Context<'a>,
    objective: Objective,
    player: Player,
    rules: Rules<'a>,
    oracle: Option<Arc<Oracle>>,
    learned: OnceLock<Option<Arc<Network>>>,
}

impl<'a> ChanceHints<'a> {
    /// A learned player goes by what it was trained for, whatever the objective.
    pub fn new(context: &Context<'a>, objective: Objective, player: Player) -> Result<ChanceHints<'a>, Error> {
        Ok(ChanceHints {
            context: *context,
            objective,
            rules: Rules::for_player(context, &player)?,
            player,
            oracle: None,
            learned: OnceLock::new(),
        })
    }

    /// The same position always gets the same advice.
    pub fn advise(&mut self, state: &State) -> Result<Advice, Error> {
        let ChanceHints { context, objective, player, rules, oracle, learned } = self;
        let learner = || learned.get_or_init(|| quick_network(context, *objective).map(Arc::new)).clone();
        let mut transitions = Vec::new();
        context.model.moves(state, Some(context.budget), &mut |transition| transitions.push(transition))?;
        with_engine!(rules, context, mut engine => {
            let advice = advise(context, *objective, (player, &learner), oracle, &mut engine, (state, &transitions));
            // The engine may now change, and with it the keys.
            oracle.take_if(|_| advice.is_err());
            advice
        })
    }
}

fn advise<E: Engine>(
    context: &Context,
    objective: Objective,
    player: (&Player, &Learner),
    oracle: &mut Option<Arc<Oracle>>,
    engine: &mut E,
    (state, transitions): (&State, &[Transition]),
) -> Result<Advice, Error> {
    let here = [engine.encode(state)];
    let explain = |engine: &E| context.explain(engine, &here[0]);
    let mut choices = Vec::new();
    engine.choices(&here[0], &mut choices).map_err(|Fault| explain(engine))?;
    let outcomes = transitions.iter().flat_map(|transition| &transition.outcomes).filter(|outcome| !outcome.lost);
    let roots: Vec<E::State> = outcomes.map(|outcome| engine.encode(&outcome.state)).chain(here.clone()).collect();
    let method = match oracle.clone().filter(|oracle| roots.iter().all(|root| oracle.knows(engine, root))) {
        Some(known) => Method::Exact(known),
        None => Method::new(context, objective, player, engine, &roots)?,
    };
    let mut judge = Judge::new(method, objective, context.budget);
    judge.at_length = Some(context);
    let ranked = judge.rank(engine, &choices, &mut Random::new(0)).map_err(|Fault| explain(engine))?;

    // The engine's state may have like pieces the other way round, so its labels are told by where they lead.
    let decoded = engine.decode(&here[0]);
    let mut unnamed: Vec<&Transition> = transitions.iter().collect();
    let mut moves = Vec::new();
    for (i, value) in ranked {
        let label = engine.label(&here[0], choices[i].index).map_err(|Fault| explain(engine))?;
        let found = if decoded == *state {
            unnamed.iter().position(|transition| transition.label == label)
        } else {
            let twin = context.model.make(&decoded, &label)?;
            let ends = |transition: &Transition| {
                let mut ends: Vec<_> = transition
                    .outcomes
                    .iter()
                    .map(|end| (key(&end.state), end.score, end.probability as f32))
                    .collect();
                tiny_sort::stable::sort_by(&mut ends, |a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
                ends
            };
            let wanted = ends(&twin);
            unnamed.iter().position(|transition| transition.label.id == label.id && ends(transition) == wanted)
        };
        moves.push((unnamed.remove(found.ok_or(MISMATCH)?).label.clone(), value));
    }
    let method = match &judge.method {
        Method::Exact(known) => {
            *oracle = Some(known.clone());
            "exact".into()
        }
        Method::Learned(..) => format!("learned values, at depth {}", judge.effort),
        Method::Random | Method::Rollouts => format!("means of {} random games in all", judge.effort),
    };
    Ok(Advice { moves, exact: matches!(judge.method, Method::Exact(_)), method })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Model;
    use crate::passes::Passes;
    use crate::reference::{print_label, starts};
    use crate::search::Budget;
    use crate::testing;

    /// Each move at the start with its value, and whether they are exact.
    fn advice(model: &Model, player: Player) -> (Vec<(String, f64)>, bool) {
        let context = Context { model, passes: Passes::default(), budget: &Budget::default(), threads: 1 };
        let start = starts(model).unwrap().remove(0).state;
        let advice = ChanceHints::new(&context, Objective::Score, player).unwrap().advise(&start).unwrap();
        (
            advice.moves.iter().map(|(label, value)| (print_label(model, &start, label), value.to_f64())).collect(),
            advice.exact,
        )
    }

    #[test]
    fn exact_values_and_random_games_agree_on_a_single_bet() {
        let model = testing::model(
            "var done: bool
            move safe() { require not done; done = true; score 3 }
            move bold() { require not done; done = true; random k in {0: 3, 16: 1}; score k }",
        );
        assert_eq!(advice(&model, Player::Search), (vec![("bold()".into(), 4.0), ("safe()".into(), 3.0)], true));
        let (moves, exact) = advice(&model, Player::Random);
        assert!(!exact && moves[0].0 == "bold()" && (moves[0].1 - 4.0).abs() < 1.0 && moves[1].1 == 3.0, "{moves:?}");
    }
}
