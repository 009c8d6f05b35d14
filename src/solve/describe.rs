//! Says what the planner would make of a level.

use super::engine::{Effort, Engine, Job, MANY_IMAGES, NEEDS_RULES, Purpose};
use super::informed::Subject;
use super::simplified::Simplified;
use super::{Description, Error, Level, Options};
use crate::heuristic;
use crate::machine::rules::{Coordinates, Grounded};
use crate::passes::{Pass, Verdict};

/// The layout, the code and the passes that a long search of the level would use.
pub fn describe(level: &dyn Level, options: &Options) -> Result<Description, Error> {
    let purpose = if level.about().has_goal { Purpose::Goal } else { Purpose::Count };
    let simplified = Simplified::new(level, options, purpose);
    let (mut job, passes) = (Job::new(simplified.level(), &simplified.options)?, options.passes);
    let rules = job.rules(purpose, Effort::FULL);
    let mut verdicts = vec![Verdict::of(Pass::Ground, &rules, Grounded::summary)];
    verdicts.extend_from_slice(&simplified.options.simplified);
    let engine = match rules {
        Ok(grounded) => {
            verdicts.extend_from_slice(grounded.machine.verdicts());
            let coordinates = passes.run(Pass::Coordinates, || Coordinates::new(&grounded.machine));
            verdicts.push(Verdict::of(Pass::Coordinates, &coordinates, |it| {
                format!("a count runs on a matrix of {} by {} bits", it.sizes().0, it.sizes().1)
            }));
            let merged = job.merged(purpose);
            if merged.images() >= MANY_IMAGES {
                verdicts.extend(merged.verdicts());
            }
            Engine::Rules(Box::new(grounded))
        }
        Err(_) => {
            verdicts.push(Verdict::of(Pass::Layers, &job.reversal(Effort::FULL), |it| it.to_string()));
            let code = job.merged(purpose);
            let merges = passes
                .run(Pass::Symmetry, || (code.images() > 1).then_some(()).ok_or("neither of the next two applies"));
            verdicts.extend(code.verdicts());
            verdicts.push(Verdict::of(Pass::Symmetry, &merges, |()| "by the next two".into()));
            Engine::General(code)
        }
    };
    let shaped = [
        (Pass::Collections, "lists and sets are taken entry by entry", "no list or set needs to be taken apart"),
        (
            Pass::Determined,
            "what the place of one token determines is left out",
            "no variable follows from the place of a token",
        ),
    ];
    for (pass, done, why) in shaped {
        let found = job.ground(Effort::UTMOST).map_err(|_| NEEDS_RULES);
        let result = passes.run(pass, || found?.task.passes.contains(&pass).then(|| done.into()).ok_or(why));
        verdicts.push(Verdict { pass, result });
    }
    let task = if purpose == Purpose::Goal {
        job.ground(Effort::UTMOST).map_err(|_| NEEDS_RULES)
    } else {
        Err("it needs a goal")
    };
    let proof = || heuristic::refute(&task.clone()?.task).ok_or("none of those tried tells the start from the goal");
    let bounds = || task.clone().map(|it| Subject::new(&it.task, None).describe());
    verdicts.push(Verdict { pass: Pass::Invariants, result: passes.run(Pass::Invariants, proof) });
    verdicts.push(Verdict { pass: Pass::Bounds, result: passes.run(Pass::Bounds, bounds) });
    for &pass in Pass::ALL {
        if verdicts.iter().all(|verdict| verdict.pass != pass) {
            let why = match (pass, &engine) {
                (Pass::Tabulate, _) => "it is for games of chance",
                (Pass::Narrow | Pass::Unroll | Pass::Native, _) => "ground rules need no general code",
                (Pass::Scalarsets | Pass::Mirrors, _) => "`symmetry` serves these ground rules",
                (_, Engine::Rules(_)) => "it needs a goal",
                _ => NEEDS_RULES,
            };
            verdicts.push(Verdict { pass, result: Err(why.into()) });
        }
    }
    tiny_sort::stable::sort_by_key(&mut verdicts, |verdict| verdict.pass as u32);
    verdicts.dedup_by_key(|verdict| verdict.pass);
    Ok(Description { layout: engine.machine().layout(), ir: engine.machine().ir(), verdicts })
}
