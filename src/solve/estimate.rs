//! Solves a level that has an `estimate`. That may be too high anywhere, so it may find a solution but proves nothing.

use super::engine::Effort;
use super::planner::{with_estimate, without_estimate};
use super::{Algorithm, Answer, Cache, Ending, Error, Level, Options, Solution};
use crate::level::way_there;
use crate::plain::MetricId;
use crate::search::Limit;
use crate::source::Problem;

/// The states that a search without the estimate may expand, to confirm a solution or to find a cheaper one.
const CONFIRMATION: u64 = 1 << 21;

pub fn optimum(level: &dyn Level, options: &Options, cache: &Cache) -> Result<Answer, Error> {
    let within = |most: Option<u64>, mut options: Options| {
        options.search.budget.expansions = most.into_iter().chain(options.search.budget.expansions).min();
        options
    };
    let guess = |most| with_estimate(level, &within(most, options.clone()), cache);
    let prove = |most| {
        without_estimate(level, &within(most, Options { algo: Algorithm::Auto, weight: 1.0, ..options.clone() }), cache)
    };

    // A wrong estimate can lead away from a near goal for ever, so a search that goes on gives plain search a turn.
    let trial = Effort::TRIAL.expansions.filter(|_| options.algo == Algorithm::Auto);
    let (mut guessed, mut proved) = (guess(trial)?, 0);
    if trial.is_some() && matches!(guessed.ending, Ending::Stopped { limit: Limit::Expansions, .. }) {
        let plain = prove(trial)?;
        let Ending::Stopped { limit: Limit::Expansions | Limit::Memory, lower_bound } = plain.ending else {
            return Ok(plain);
        };
        (guessed, proved) = (guess(None)?, lower_bound);
    }

    match &mut guessed.ending {
        Ending::Solved(found) => {
            let check = prove(Some(CONFIRMATION))?;
            proved = match &check.ending {
                Ending::Solved(least) if least.cost < found.cost => return Ok(check),
                Ending::Solved(least) => least.cost,
                Ending::Stopped { lower_bound, .. } => proved.max(*lower_bound),
                Ending::Unsolvable(_) => u64::MAX,
            };
            if proved > found.cost {
                return Err(Error::Disagreement("a solution costs less than a proved bound"));
            }
            found.lower_bound = proved;
            found.rests_on_estimate =
                !found.is_optimal() && (options.weight <= 1.0 || found.cost as f64 > options.weight * proved as f64);
            if found.is_optimal() {
                guessed.method += &format!(", confirmed by {}", check.method);
            }
        }
        Ending::Stopped { limit: Limit::Memory, lower_bound } => {
            let plain = prove(Some(CONFIRMATION))?;
            let Ending::Stopped { lower_bound: more, .. } = plain.ending else { return Ok(plain) };
            *lower_bound = proved.max(more);
        }
        Ending::Stopped { lower_bound, .. } => *lower_bound = proved,
        // An estimate only orders the states. It never leaves one out.
        Ending::Unsolvable(_) => {}
    }
    Ok(guessed)
}

/// A warning for the first state of a solution at which the estimate is more than the rest of the solution costs.
pub fn overestimate(level: &dyn Level, solution: &Solution) -> Option<Problem> {
    let line = &solution.line;
    let (mut left, mut previous, mut labels) = (solution.cost, None, line.labels());
    for (made, state) in line.states(level).enumerate() {
        let next = labels.next();
        let cost = |previous| next.map_or(Ok(0), |label| level.price(MetricId(0), &state, label, previous)).ok();
        left -= cost(previous)?;
        // An estimate is of a state alone, so the run that is under way is paid for again.
        let actual = left.saturating_add(cost(None)?);
        if let Some(estimate) = level.estimate(&state).ok().filter(|&estimate| estimate > actual) {
            let moves = line.moves().take(made).collect::<Vec<_>>().join(" ");
            let label = format!("this gives {estimate} where a goal can be reached for {actual}");
            let problem = Problem::warning("the estimate is not a lower bound").at(level.about().estimate?, label);
            return Some(problem.with_help(format!(
                "{}\n{}",
                way_there(&moves),
                level.stage().scene.rows(&state).join("\n")
            )));
        }
        previous = next;
    }
    None
}
