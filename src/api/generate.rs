//! New levels from the pieces of one.

use super::{Error, Level, Status};
use crate::analysis::Draft;
use crate::generate::{Flaw, Found, Generator, Tally, Wish, enlarge, has_inner_walls};
use crate::level::Level as _;
use crate::model::{Model, MoveId, PieceId, State, VarId};
use crate::reference::print_value;
use crate::view::svg::Sheet;
use crate::view::words::{counted, grouped, suggest};
use serde::Serialize;

/// What came of a search for levels.
pub struct Generation {
    /// Done if there are any, or for a pack enough, and unsolvable if the search ran dry without.
    pub status: Status,
    /// The hardest first, or in a pack the easiest.
    pub levels: Vec<Generated>,
    /// What the levels need above them to make a whole file.
    pub rules: String,
    pub summary: String,
    /// Why arrangements gave no level, and what else is worth knowing.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Generated {
    level: String,
    metric: String,
    cost: u64,
    difficulty: f64,
    board: Vec<String>,
    state: serde_json::Value,
    pub text: String,
    #[serde(skip)]
    draft: Draft,
}

impl Generated {
    /// Its start, as a whole SVG file.
    pub fn picture(&self) -> String {
        Sheet::new(self.draft.model.stage()).picture(&self.draft.start)
    }
}

#[doc(hidden)]
impl Level {
    /// A wish for one level, the hardest that turns up. It names the pieces to pin, the layers to vary and the moves
    /// that must be needed.
    pub fn wish(&self, pins: &[String], varied: &[String], needs: &[String]) -> Result<Wish, Error> {
        let (model, start) = (self.model_for("generating levels")?, self.start());
        let metric = self.metric().ok_or_else(|| Error::new("a game of chance has no optimum to make longer"))?;
        let layers = (0..).map(VarId).zip(&model.vars).filter(|(_, var)| var.is_layer);
        Ok(Wish {
            metric,
            pinned: pinned(model, &start?.state, pins)?,
            varied: named(varied, layers.map(|(id, var)| (id, var.name.as_str())).collect(), "layer")?,
            needs: named(
                needs,
                (0..).map(MoveId).zip(model.moves.iter().map(|it| it.name.as_str())).collect(),
                "move",
            )?,
            walls: false,
            size: None,
            cost: 1..=u64::MAX,
            unique: false,
            count: 1,
            is_pack: false,
            seed: 0,
            tries: None,
            max_states: 1 << 20,
            passes: self.options.passes,
        })
    }

    /// Searches until the wish is met or the budget ends. Unless the levels are to stand alone, they take names that the
    /// file has free. After each arrangement, `report` is told how things stand. Once there are levels, it can ask for them.
    pub fn generate(
        &self,
        wish: &Wish,
        stand_alone: bool,
        report: impl Fn(String, Option<&dyn Fn() -> Vec<Generated>>),
    ) -> Result<Generation, Error> {
        let (puzzle, metric) = (&self.checked.puzzle, self.metric_name());
        if !self.has_goal() {
            return Err(Error::new("this level has no goal").with_help("give one with --goal"));
        }
        let template = puzzle.template(self.checked.index);
        let mut given =
            Model { laid_out: self.start()?.state, start: None, ..self.model_for("generating levels")?.clone() };
        if let Some((width, height)) = wish.size {
            let draft = enlarge(&given, (width, height)).and_then(|larger| template.draft(&larger, &larger.laid_out));
            let draft = draft.filter(|_| wish.pinned.is_empty()).ok_or_else(|| {
                let help = "--size takes a square grid no larger than that, with no --pin, whose rules and pieces suit any size";
                Error::new(format!("this level cannot grow to {width}x{height}")).with_help(help)
            })?;
            given = Model { laid_out: draft.start, start: None, ..draft.model };
        }
        if wish.walls && !has_inner_walls(&given) {
            let error = Error::new("this level has no inner wall to move");
            return Err(error.with_help("draw as many as you want anywhere inside it"));
        }

        let is_free = |name: &String| stand_alone || !puzzle.file.document.level_names().contains(name);
        let names = (1..).map(|number| format!("Generated {}.{number}", wish.seed)).filter(is_free);
        let generated = |(&Found { ref draft, cost, difficulty, .. }, level): (&Found, String)| {
            let remark = if wish.is_pack { format!("  // difficulty {difficulty:.1}") } else { String::new() };
            let text = draft.text(&level, &format!("{metric} = {cost}{remark}"));
            let (board, state) = (
                crate::puz::rows(&draft.model, &draft.start),
                crate::reference::write_state(&draft.model, &draft.start),
            );
            Generated { level, metric: metric.into(), cost, difficulty, board, state, text, draft: draft.clone() }
        };

        let mut generator = Generator::new(wish, &template);
        let ended = generator.run(&given, self.budget(), |tally, shelf| {
            let so_far = || shelf.pick().into_iter().zip(names.clone()).map(generated).collect();
            report(summary(tally, metric), tally.longest.map(|_| &so_far as _));
        });
        let (tally, mut after) = (generator.tally.clone(), self.budget().clone());
        after.deadline = None;
        let found = generator.finish(&after);
        let is_short = found.len() < if wish.is_pack { wish.count } else { 1 };
        let status = match ended {
            _ if !is_short => Status::Done,
            Ok(()) if !tally.flaws.contains_key(&Flaw::TooLarge) && wish.tries != Some(tally.tries) => {
                Status::Unsolvable
            }
            _ => Status::Limit,
        };
        let mut notes = notes(&tally);
        if is_short && !found.is_empty() {
            notes.push(format!(
                "only {} of rising difficulty turned up; --time, --walls and --vary give more",
                found.len()
            ));
        }
        let levels = found.iter().zip(names).map(generated).collect();
        let tally = Tally { longest: found.iter().map(|it| it.cost).max(), ..tally };
        Ok(Generation { status, levels, rules: template.rules().into(), summary: summary(&tally, metric), notes })
    }
}

fn summary(tally: &Tally, metric: &str) -> String {
    let best = tally.longest.map_or("no level found".into(), |best| format!("best {metric} = {best}"));
    let is_unbeaten = |cost: &u64| tally.longest.is_some_and(|best| best < *cost);
    let given = tally.given_cost.filter(is_unbeaten).map(|cost| format!(", and {cost} as given")).unwrap_or_default();
    format!("{best}{given}; explored {} and {}", counted(tally.tries, "arrangement"), counted(tally.states, "state"))
}

fn notes(tally: &Tally) -> Vec<String> {
    let mut flaws: Vec<_> = tally.flaws.iter().collect();
    tiny_sort::stable::sort_by_key(&mut flaws, |(_, count)| std::cmp::Reverse(**count));
    let flaws: Vec<String> =
        flaws.into_iter().map(|(flaw, count)| format!("{} {}", grouped(count), flaw.words())).collect();
    let backwards = format!("worked back from a solved position {}", counted(tally.backwards, "time"));
    [
        (!flaws.is_empty()).then(|| format!("passed over {}", flaws.join("; "))),
        (tally.backwards > 0).then_some(backwards),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The things that have these names.
fn named<T: Copy>(wanted: &[String], known: Vec<(T, &str)>, noun: &str) -> Result<Vec<T>, Error> {
    let find = |name: &String| {
        known.iter().find(|it| it.1 == name).map(|it| it.0).ok_or_else(|| {
            let help = suggest(name, known.iter().map(|it| it.1), &format!("{noun}s"));
            Error::new(format!("no {noun} is called `{name}`")).with_help(if known.is_empty() {
                format!("this level has no {noun}")
            } else {
                help
            })
        })
    };
    wanted.iter().map(find).collect()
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
