//! Games of chance and best scores: exact values, search and learned players.

mod advice;
mod autoplay;
mod engine;
mod exact;
mod faults;
mod general;
mod graph_values;
mod learned;
mod player;
mod rollouts;

pub use crate::machine::tabulated::{Ending, Random};
pub use advice::ChanceHints;
pub use autoplay::{Frame, Played, Series, Tally, autoplay};
pub use exact::{Exact, count, value};
pub use graph_values::graph_values;
pub use learned::{Network, TrainingConfig, Unusable, train};
pub use player::Player;

use crate::host::threads;
use crate::level::{Error, Level};
use crate::machine::tabulated::Tabulated;
use crate::model::{Model, Node, Routine, Stmt, StmtKind};
use crate::passes::{Pass, Passes, Verdict};
use crate::plain::Amount;
use crate::search::Budget;
use crate::solve::{Compiler, Description};

const MISMATCH: Error = Error::Disagreement("their moves or their values differ");

/// What the player is after. Each has its own best way to play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The probability of reaching the goal.
    Goal,
    /// The expected score, playing on past any goal.
    Score,
}

impl Objective {
    /// What to solve for, unless told otherwise.
    pub fn default_for(model: &Model) -> Objective {
        if model.goal.is_some() { Objective::Goal } else { Objective::Score }
    }

    /// What to play for, unless told otherwise.
    pub fn to_play(model: &Model) -> Objective {
        fn scores(model: &Model, routine: &Routine) -> bool {
            routine.any(&mut |node| {
                let Node::Stmt(Stmt { kind, .. }) = node else { return false };
                matches!(kind, StmtKind::Score(_))
                    || matches!(kind, StmtKind::Call(action, _) if scores(model, &model.functions[action.index()]))
            })
        }
        let scored = model.moves.iter().chain(&model.after).any(|routine| scores(model, routine));
        if scored { Objective::Score } else { Objective::default_for(model) }
    }
}

/// A level, and what may be spent on it.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub model: &'a Model,
    pub passes: Passes,
    pub budget: &'a Budget,
    /// The most threads to use, or 0 for one on each core.
    pub threads: usize,
}

impl Context<'_> {
    /// Runs `work` on up to this many threads, each with an engine of its own.
    fn share<E: Clone + Send, R: Send>(&self, most: usize, engine: E, work: impl Fn(E) -> R + Sync) -> Vec<R> {
        let engine = std::sync::Mutex::new(engine);
        let run = || {
            let own = threads::locked(&engine).clone();
            work(own)
        };
        threads::together(self.thread_count().min(most), run, run)
    }

    fn thread_count(&self) -> usize {
        threads::available(self.threads)
    }
}

/// The layout, the code and the passes of a game of chance.
pub fn describe(&Context { model, passes, budget, .. }: &Context) -> Result<Description, Error> {
    let starts = model.starts(budget)?;
    let tables = Tabulated::new(model, &starts[0].state).map_err(|declined| declined.to_string());
    let tables = if passes.allows(Pass::Tabulate) { tables } else { Err("it is switched off".into()) };
    let given = |pass: Pass, find: &dyn Fn(&Tabulated) -> Result<String, String>| {
        let result = match &tables {
            _ if !passes.allows(pass) => Err("it is switched off".into()),
            Err(reason) if pass == Pass::Tabulate => Err(reason.clone()),
            Err(_) => Err("the moves are not tabulated".into()),
            Ok(tables) => find(tables),
        };
        Verdict { pass, result: result.map_err(Into::into) }
    };
    let symmetry = |tables: &Tabulated| {
        let all = tables.symmetries(usize::MAX, |_| true);
        let of_goal = all.iter().filter(|symmetry| tables.keeps_goal(symmetry)).count();
        match all.len() {
            1 => Err("no turn or mirror of the board is proved to map the moves and chance onto themselves".into()),
            count if count == of_goal => Ok(format!("{count} turns and mirrors map the tables onto themselves")),
            count => Ok(format!("{count} turns and mirrors map the tables onto themselves, and {of_goal} the goal")),
        }
    };
    let layers = |tables: &Tabulated| {
        let weights = tables.weights()?;
        let name = &model.vars[tables.slots()[weights.slots.start].var.index()].name;
        Ok(format!("moves keep a weighted sum of `{name}`, and chance raises it"))
    };
    let code = Compiler::new(model, None, passes).code();
    let mut verdicts = code.verdicts();
    verdicts.extend([
        given(Pass::Tabulate, &|it| Ok(it.summary())),
        given(Pass::Symmetry, &symmetry),
        given(Pass::Layers, &layers),
    ]);
    let ir = code.ir() + &tables.map(|tables| tables.to_string()).unwrap_or_default();
    Ok(Description { layout: code.layout(), ir, verdicts })
}
