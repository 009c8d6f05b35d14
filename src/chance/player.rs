//! The players, and how each rates the moves of a state.

use super::engine::Engine;
use super::exact::{Keep, Oracle};
use super::learned::Lookahead;
use super::{Amount, Context, Error, Network, Objective, Random, rollouts};
use crate::machine::tabulated::{Choice, Fault};
use crate::search::{Budget, Limit};
use std::sync::Arc;

/// The default player solves what is left of a game if it has at most this many states: about a second's work.
const SMALL_IN_LAYERS: u64 = 6_000_000;
const SMALL_AS_GRAPH: u64 = 200_000;

/// Who chooses the moves.
#[derive(Clone, Default)]
pub enum Player {
    /// Draws evenly from the legal moves.
    Random,
    /// Plays perfectly if the game is small, and else learns it for a few seconds, or tries each move in random games.
    #[default]
    Search,
    /// Plays perfectly, whatever that takes.
    Exact,
    /// Expectimax to `depth` moves, or else within a fixed amount of work, with an n-tuple network's values at the leaves.
    Learned { network: Arc<Network>, depth: Option<u32> },
}

impl Player {
    /// What it was trained for, if it was.
    pub fn objective(&self) -> Option<Objective> {
        if let Player::Learned { network, .. } = self { Some(network.objective) } else { None }
    }
}

/// How a [`Player`] rates moves, once any exact values have been computed.
#[derive(Clone)]
pub enum Method {
    Random,
    Rollouts,
    Exact(Arc<Oracle>),
    Learned(Arc<Network>, Option<u32>),
}

/// Gives the network that the default player learns, if the game is one that it can learn soon.
pub type Learner<'a> = dyn Fn() -> Option<Arc<Network>> + 'a;

impl Method {
    /// Gets ready to play from any of the roots.
    pub fn new<E: Engine>(
        context: &Context,
        objective: Objective,
        (player, learner): (&Player, &Learner),
        engine: &mut E,
        roots: &[E::State],
    ) -> Result<Method, Error> {
        let exact = |oracle| Method::Exact(Arc::new(oracle));
        match player {
            Player::Random => Ok(Method::Random),
            Player::Learned { network, depth } => Ok(Method::Learned(network.clone(), *depth)),
            Player::Exact => Oracle::solve(context, objective, engine, roots, Keep::All).map(exact),
            Player::Search => {
                let at_most = |states| Budget { expansions: Some(states), ..context.budget.clone() };
                let (layers, graph) = (at_most(SMALL_IN_LAYERS), at_most(SMALL_AS_GRAPH));
                let (layers, graph) = (Context { budget: &layers, ..*context }, Context { budget: &graph, ..*context });
                let solved = Oracle::by_layers(&layers, objective, engine, roots, Keep::All).transpose();
                match solved.unwrap_or_else(|| Oracle::by_graph(&graph, objective, engine, roots)) {
                    Ok(oracle) => Ok(exact(oracle)),
                    Err(stop @ (Error::Limit(Limit::Time | Limit::Cancelled) | Error::Disagreement(_))) => Err(stop),
                    // An error somewhere in the space is raised only if play gets there.
                    Err(_) => Ok(learner().map_or(Method::Rollouts, |network| Method::Learned(network, None))),
                }
            }
        }
    }
}

/// One thread's player.
pub struct Judge<'a, E: Engine> {
    pub method: Method,
    objective: Objective,
    lookahead: Lookahead<'a, E>,
    /// Set to give a learned player the work of a hint, on all threads.
    pub at_length: Option<&'a Context<'a>>,
    /// How many random games the last ranking took, or how many moves ahead it looked.
    pub effort: u64,
}

impl<'a, E: Engine> Judge<'a, E> {
    pub fn new(method: Method, objective: Objective, budget: &'a Budget) -> Self {
        Judge { method, objective, lookahead: Lookahead::new(budget), at_length: None, effort: 0 }
    }

    /// The index and value of each move, the one to play first. A random player's values come from rollouts.
    pub fn rank(
        &mut self,
        engine: &mut E,
        choices: &[Choice<E::After>],
        random: &mut Random,
    ) -> Result<Vec<(usize, Amount)>, Fault> {
        let real = |ranked: Vec<(usize, f64)>| ranked.into_iter().map(|(i, value)| (i, Amount::Real(value))).collect();
        let ranked = match &self.method {
            Method::Exact(oracle) => oracle.rank(engine, choices)?,
            Method::Learned(network, depth) => {
                let (ranked, depth) = match self.at_length {
                    Some(context) => self.lookahead.rank_at_length(context, network, engine, choices, *depth)?,
                    None => self.lookahead.rank(network, engine, choices, *depth)?,
                };
                self.effort = depth.into();
                Some(real(ranked))
            }
            Method::Random | Method::Rollouts => None,
        };
        ranked.map(Ok).unwrap_or_else(|| {
            let (ranked, games) = rollouts::rank(engine, self.objective, choices, random)?;
            self.effort = games;
            Ok(real(ranked))
        })
    }

    /// The index of the move to play. `choices` must not be empty.
    pub fn choose(
        &mut self,
        engine: &mut E,
        choices: &[Choice<E::After>],
        random: &mut Random,
    ) -> Result<usize, Fault> {
        match self.method {
            _ if choices.len() == 1 => Ok(0),
            Method::Random => Ok(random.below(choices.len() as u64) as usize),
            _ => Ok(self.rank(engine, choices, random)?[0].0),
        }
    }
}
