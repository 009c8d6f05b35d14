//! Harder levels from the pieces of one.

use super::{Error, Level, Status};
use crate::generate::{Found, Generator, Wish, has_inner_walls};
use crate::model::{Model, PieceId, State};
use crate::reference::print_value;
use crate::view::words::{counted, grouped};
use serde::Serialize;

/// What came of a search for levels.
pub struct Generation {
    /// Done if there are any, and unsolvable if the search ran dry without.
    pub status: Status,
    /// The hardest first.
    pub levels: Vec<Generated>,
    /// What the levels need above them to make a whole file.
    pub rules: String,
    pub summary: String,
}

#[derive(Serialize)]
pub struct Generated {
    level: String,
    metric: String,
    cost: u64,
    board: Vec<String>,
    state: serde_json::Value,
    pub text: String,
}

#[doc(hidden)]
impl Level {
    /// A wish for one level, the hardest that turns up, with the pieces that `pins` name left in place.
    pub fn wish(&self, pins: &[String]) -> Result<Wish, Error> {
        let metric = self.metric().ok_or_else(|| Error::new("a game of chance has no optimum to make longer"))?;
        let (pinned, cost) = (pinned(self.model(), &self.start()?.state, pins)?, 1..=u64::MAX);
        Ok(Wish {
            metric,
            pinned,
            walls: false,
            cost,
            unique: false,
            count: 1,
            seed: 0,
            tries: None,
            max_states: 1 << 20,
            passes: self.options.passes,
        })
    }

    /// Searches until the wish is met or the budget ends. Unless the levels are to stand alone, they take names that the
    /// file has free. After each arrangement, `report` is told how things stand and whether any level has been found.
    pub fn generate(&self, wish: &Wish, stand_alone: bool, report: impl Fn(String, bool)) -> Result<Generation, Error> {
        let (model, puzzle, metric) = (self.model(), &self.checked.puzzle, self.metric_name());
        if !self.has_goal() {
            return Err(Error::new("this level has no goal").with_help("give one with --goal"));
        }
        if wish.walls && !has_inner_walls(model) {
            let error = Error::new("this level has no inner wall to move");
            return Err(error.with_help("draw as many as you want anywhere inside it"));
        }
        let template = puzzle.template(self.checked.index);
        let mut generator = Generator::new(wish, &template);
        let ended = generator
            .run(model, &self.start()?.state, self.budget(), |it| report(summary(it, metric), !it.found.is_empty()));

        let is_free = |name: &String| stand_alone || !puzzle.file.document.level_names().contains(name);
        let names = (1..).map(|number| format!("Generated {}.{number}", wish.seed)).filter(is_free);
        let generated = |(Found { draft, cost }, level): (&Found, String)| {
            let (board, text) =
                (crate::puz::rows(&draft.model, &draft.start), draft.text(&level, &format!("{metric} = {cost}")));
            let state = crate::reference::write_state(&draft.model, &draft.start);
            Generated { level, metric: metric.into(), cost: *cost, board, state, text }
        };
        let status = match ended {
            _ if !generator.found.is_empty() => Status::Done,
            Ok(()) if generator.too_large == 0 && wish.tries != Some(generator.tries) => Status::Unsolvable,
            _ => Status::Limit,
        };
        let levels = generator.found.iter().zip(names).map(generated).collect();
        Ok(Generation { status, levels, rules: template.rules().into(), summary: summary(&generator, metric) })
    }
}

fn summary(generator: &Generator, metric: &str) -> String {
    let best = generator.found.first().map_or("no level found".into(), |best| format!("best {metric} = {}", best.cost));
    let is_unbeaten = |cost: &u64| generator.found.first().is_some_and(|best| best.cost < *cost);
    let given =
        generator.given_cost.filter(is_unbeaten).map(|cost| format!(", and {cost} as given")).unwrap_or_default();
    let too_large = match generator.too_large {
        0 => String::new(),
        count => format!(" ({} over --max-states)", grouped(count)),
    };
    format!(
        "{best}{given}; explored {}{too_large} and {}",
        counted(generator.tries, "arrangement"),
        counted(generator.states, "state")
    )
}

/// The pieces that these symbols, kinds and cells name.
fn pinned(model: &Model, start: &State, pins: &[String]) -> Result<Vec<PieceId>, Error> {
    let mut pinned = Vec::new();
    for pin in pins {
        let squeezed = |text: &str| text.replace([' ', '(', ')'], "");
        let named = start.live_pieces().filter(|(_, piece)| {
            piece.symbol.as_deref() == Some(pin)
                || model.kinds[piece.kind.index()].name == *pin
                || piece.cells.iter().any(|&cell| squeezed(&print_value(model, start, &cell.into())) == squeezed(pin))
        });
        let before = pinned.len();
        pinned.extend(named.map(|(id, _)| id));
        if pinned.len() == before {
            let error = Error::new(format!("`{pin}` is no piece of this level"));
            return Err(error.with_help("give --pin once for each symbol, kind or cell"));
        }
    }
    Ok(pinned)
}
