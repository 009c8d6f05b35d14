//! The boards along a solution, as text, as JSON or as an animation. Each is made as it is written.

use super::{Error, ErrorKind, Report, Status};
use crate::host::{Budget, Limit};
use crate::level::Line;
use crate::model::{Model, State};
use crate::puz::Symbols;
use crate::reference::write_state;
use crate::source::printable;
use crate::view::terminal::{self, Colors};
use crate::view::{Animation, words::indented};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::cell::Cell;
use std::io::{self, Write};

/// As many of a solution's boards as a budget allows. It serializes as `boards` and `states`, and `limit` if they were cut short.
pub struct Film<'a> {
    model: &'a Model,
    report: &'a Report,
    budget: &'a Budget,
    limit: Cell<Option<Limit>>,
}

#[doc(hidden)]
impl Report {
    pub fn film<'a>(&'a self, budget: &'a Budget) -> Film<'a> {
        Film { model: self.level.model(), report: self, budget, limit: Cell::default() }
    }
}

impl Film<'_> {
    fn states(&self) -> impl Iterator<Item = State> {
        self.report.moves.iter().flat_map(|line| line.states(self.model)).take_while(|_| {
            self.limit.set(self.budget.check().err());
            self.limit.get().is_none()
        })
    }

    /// Writes the start, and each move above the board that it leads to. Past a limit it writes the moves alone.
    pub fn write(&self, out: &mut dyn Write, colors: Colors) -> io::Result<()> {
        let (stage, mut moves) = (self.report.level.stage(), (1..).zip(self.report.moves.iter().flat_map(Line::moves)));
        let title = |(number, label): (u64, &str)| format!("  {number}. {}\n", printable(label));
        for (at, state) in self.states().enumerate() {
            let title = (at > 0).then(|| moves.next()).flatten().map(title).unwrap_or_default();
            write!(out, "\n{title}{}", indented(&terminal::text(&stage, &state, colors), 2))?;
        }
        moves.try_for_each(|label| out.write_all(title(label).as_bytes()))?;
        writeln!(out)
    }

    /// Fails if some boards were left out.
    pub fn finish(&self) -> Result<(), Error> {
        self.limit.get().map_or(Ok(()), |limit| Err(Error::from(limit).with_help("the later boards were left out")))
    }

    /// Draws the solution, and gives what writes it as an animated SVG.
    pub fn animation(&self) -> Result<impl FnOnce(&mut dyn Write) -> io::Result<()>, Error> {
        let line = self.report.moves.as_ref().ok_or_else(|| {
            Error::new("there are no moves to animate").with_kind(match self.report.status {
                _ if self.model.has_chance => ErrorKind::Input,
                Status::Limit => ErrorKind::Limit,
                _ => ErrorKind::Refuted,
            })
        })?;
        let mut animation = Animation::new(self.report.level.stage(), line.start());
        for state in line.states(self.model) {
            animation.push(&state);
            self.budget.check().and(self.budget.check_memory(animation.bytes()))?;
        }
        Ok(move |out: &mut dyn Write| animation.write(line.moves(), out))
    }
}

impl Serialize for Film<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Each<'a, T>(&'a Film<'a>, &'a dyn Fn(&State) -> T);
        impl<T: Serialize> Serialize for Each<'_, T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.states().map(|state| self.1(&state)))
            }
        }
        let (mut map, symbols) = (serializer.serialize_map(None)?, Symbols::new(self.model));
        map.serialize_entry("boards", &Each(self, &|state| symbols.rows(state)))?;
        map.serialize_entry("states", &Each(self, &|state| write_state(self.model, state)))?;
        self.limit.get().map_or(Ok(()), |limit| map.serialize_entry("limit", &limit))?;
        map.end()
    }
}
