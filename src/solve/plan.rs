//! What a checkpoint stores of how its search was planned, so that any later version can build the same engine.

use super::engine::{Effort, Engine, Job, Purpose};
use crate::machine::Field;
use crate::passes::{Pass, Passes};
use crate::search::settings::Work;
use serde::{Deserialize, Serialize};

/// The passes that shaped states while checkpoints had format 1, which has no plan.
const FORMAT_1_PASSES: [&str; 4] = ["ground", "closure", "symmetry", "layers"];

/// `docs/large-searches.md` describes its JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The CRC-32 of the level's canonical source.
    pub level: u32,
    pub purpose: Purpose,
    pub metric: String,
    pub engine: Kind,
    /// Those that were applied, of the passes that shape states.
    pub passes: Vec<String>,
    pub layout: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Rules,
    General { widenings: u32 },
}

/// The search that a work directory already holds of a level.
#[derive(Clone, Debug, Default)]
pub enum Resume {
    #[default]
    Nothing,
    /// The plan, its text as it was stored, and the number of its retry.
    Plan(Box<Plan>, String, u32),
    /// It is planned anew, and known by a hash of its layout in words.
    Format1,
}

impl Resume {
    /// The passes to go on with. Those that shape states are off, unless the search began with them.
    pub fn passes(&self, asked: Passes) -> Passes {
        let was_used = |pass: Pass| match self {
            Resume::Nothing => true,
            Resume::Plan(plan, ..) => plan.uses(pass),
            Resume::Format1 => FORMAT_1_PASSES.contains(&pass.name()),
        };
        Pass::ALL
            .iter()
            .filter(|pass| pass.shapes_states() && !was_used(**pass))
            .fold(asked, |all, &it| all.without(it))
    }
}

impl Plan {
    pub fn level_of(canonical_source: &str) -> u32 {
        crc32fast::hash(canonical_source.as_bytes())
    }

    pub fn uses(&self, pass: Pass) -> bool {
        self.passes.iter().any(|name| name == pass.name())
    }
}

impl<'m> Job<'m, '_> {
    /// Tells a search on disk how it was planned, and gives each retry a folder of its own.
    pub fn note_plan(&self, work: &mut Work, engine: &Engine, purpose: Purpose) {
        let metric = self.level.about().metrics[self.options.metric.index()].to_owned();
        if let Resume::Format1 = self.options.resume {
            work.identity += &format_1_identity(&metric, engine);
        } else {
            let kind = match engine {
                Engine::General(_) => Kind::General { widenings: self.compiler.widenings },
                Engine::Rules(_) => Kind::Rules,
            };
            let simplified = self.options.simplified.iter().filter(|it| it.result.is_ok()).map(|it| it.pass);
            let passes = simplified.chain(engine.passes()).map(|pass| pass.name().into()).collect();
            let (level, layout) = (Plan::level_of(&work.identity), engine.machine().fields());
            let plan = Plan { level, purpose, metric, engine: kind, passes, layout };
            work.plan = match &self.options.resume {
                Resume::Plan(stored, text, _) if **stored == plan => text.clone(),
                _ => serde_json::to_string(&plan).expect("a plan is plain data"),
            };
            work.identity += &work.plan;
        }
        if self.retries > 0 {
            work.dir.push(format!("retry-{}", self.retries));
        }
    }

    /// The engines that a search on disk may have had in format 1, after up to this many retries.
    pub fn format_1_engines(&mut self, purpose: Purpose, retries: u32) -> Vec<Engine<'m>> {
        let mut engines = vec![self.engine(purpose, Effort::FULL)];
        for widenings in (0..=retries).filter(|_| retries > 0) {
            (self.compiler.widenings, self.compiler.made) = (widenings, None);
            engines.extend([self.general(), Engine::General(self.compiler.code().reversible())]);
        }
        engines
    }
}

/// What format 1 adds to a level's text, to make the identity of its search.
pub fn format_1_identity(metric: &str, engine: &Engine) -> String {
    let merges = engine.passes().into_iter().filter(|pass| matches!(pass, Pass::Closure | Pass::Symmetry));
    format!("{metric}\n{}{}", engine.machine().layout(), merges.map(Pass::name).collect::<Vec<_>>().join(" "))
}
