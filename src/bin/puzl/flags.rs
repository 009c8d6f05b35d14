//! The flags that every command with a puzzle takes.

use super::{Error, interrupt, watchdog};
use clap::ValueEnum;
use clap::builder::{ArgPredicate, PossibleValuesParser};
use puzl::search::Settings;
use puzl::unstable::{Format, Objective, Pass};
use puzl::{Algorithm, Level, Puzzle};
use std::time::{Duration, Instant};

// Not a doc comment, which clap would show as the description of each command.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Shared {
    /// Print one JSON object per level per line, and nothing else
    #[arg(long, default_value_if("states", ArgPredicate::IsPresent, "true"))]
    pub json: bool,

    /// Take one level, by its name or its number from 1
    #[arg(long, value_name = "NAME|N", help_heading = "Puzzle")]
    pub level: Option<String>,
    /// Count a solution in this metric
    #[arg(long, value_name = "NAME", help_heading = "Puzzle")]
    pub metric: Option<String>,
    /// Change a constant, or the first value of a var
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting, help_heading = "Puzzle")]
    pub set: Vec<(String, String)>,
    /// Start from this position: a picture with `/` between its rows
    #[arg(long, value_name = "ROWS", allow_hyphen_values = true, help_heading = "Puzzle")]
    pub board: Option<String>,
    /// Start from this position: a `state` as --json prints it
    #[arg(long, value_name = "JSON", help_heading = "Puzzle")]
    pub state: Option<String>,
    /// Use this goal instead
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "Puzzle")]
    pub goal: Option<String>,
    /// Forbid any move that ends with this true
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "Puzzle")]
    pub avoid: Vec<String>,
    /// Leave a move out
    #[arg(long, value_name = "MOVE", value_delimiter = ',', help_heading = "Puzzle")]
    pub without: Vec<String>,
    /// Read the file as this format, whatever it looks like
    #[arg(long, help_heading = "Puzzle")]
    pub format: Option<Format>,

    /// Aim for the goal, or for the best score
    #[arg(long = "for", value_name = "AIM", help_heading = "Search")]
    pub aim: Option<Aim>,
    /// Search by this method [default: auto]. `graph --explored` takes several, with commas between
    #[arg(long, value_delimiter = ',', help_heading = "Search")]
    pub algo: Vec<Algorithm>,
    /// Accept a solution that costs up to W times the least, to get it sooner
    #[arg(long, value_name = "W", value_parser = parse_weight, help_heading = "Search")]
    pub weight: Option<f64>,
    /// Use at most N threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096), help_heading = "Search")]
    pub threads: Option<u16>,
    /// Hold states in at most this much memory, such as 500M or 4G [default: most of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Search")]
    pub memory: Option<u64>,
    /// Give each level at most this long, such as 500ms, 60s, 5m or 2h
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = "Search")]
    pub timeout: Option<Duration>,
    /// Switch off a pass of the compiler, or `all`; `puzl compile` lists them
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names(), hide_possible_values = true, help_heading = "Search")]
    pub no_opt: Vec<String>,
}

/// What `--for` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Aim {
    Goal,
    Score,
}

impl Shared {
    pub fn algo(&self) -> Algorithm {
        self.algo.first().copied().unwrap_or_default()
    }

    /// Whether the flags ask for no more than a breadth-first search gives.
    pub fn is_blind(&self) -> bool {
        matches!(self.algo(), Algorithm::Auto | Algorithm::Bfs) && self.weight.is_none()
    }

    pub fn change(&self, puzzle: Puzzle) -> Puzzle {
        let puzzle = puzzle.set_all(&self.set);
        let puzzle = self.board.iter().fold(puzzle, |puzzle, rows| puzzle.board(rows));
        let puzzle = self.state.iter().fold(puzzle, |puzzle, json| puzzle.state(json));
        let puzzle = self.goal.iter().fold(puzzle, |puzzle, goal| puzzle.goal(goal));
        let puzzle = self.avoid.iter().fold(puzzle, |puzzle, avoid| puzzle.avoid(avoid));
        self.without.iter().fold(puzzle, |puzzle, name| puzzle.without(name))
    }

    /// Checks a level, and sets how it is to be searched.
    pub fn level(&self, puzzle: &Puzzle, index: usize, settings: Settings) -> Result<Level, Error> {
        let aim = self.aim.map(|aim| if aim == Aim::Goal { Objective::Goal } else { Objective::Score });
        let level = puzzle.level(index)?.with_settings(settings).aiming_for(aim);
        let level = level.with_algorithm(self.algo()).with_weight(self.weight.unwrap_or(1.0));
        let is_off = |pass: &&Pass| self.no_opt.iter().any(|name| name == "all" || name == pass.name());
        let level = Pass::ALL.iter().filter(is_off).fold(level, |level, &pass| level.without_pass(pass));
        self.metric.iter().try_fold(level, |level, name| level.in_metric(name))
    }

    /// The threads and the memory, with a budget that lasts this long from now.
    pub fn settings_for(&self, time: Option<Duration>) -> Settings {
        let mut settings = Settings::default();
        (settings.threads, settings.budget.memory) = (self.threads.map_or(0, usize::from), self.memory);
        settings.budget.deadline = time.and_then(|time| Instant::now().checked_add(time));
        settings
    }

    /// The settings for one level. From here on, Ctrl-C cancels its work and does not end the process, and the
    /// [`watchdog`] holds the work to its budget.
    pub fn settings(&self) -> Settings {
        let mut settings = self.settings_for(self.timeout);
        settings.budget.cancel = interrupt::flag();
        watchdog::arm(&settings.budget, self);
        settings
    }
}

fn pass_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name()).chain(["all"]))
}

fn parse_setting(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as disks=10")?;
    Ok((name.trim().into(), value.trim().into()))
}

fn parse_weight(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|weight| (1.0..=1e6).contains(weight)).ok_or("give a number from 1 to 1000000".into())
}

/// Bytes, from `4096`, `500M`, `1.5G` or `2GiB`. The units are powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let size = split_unit(text).and_then(|(number, unit)| {
        let unit = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(&unit);
        Some(number * 1024f64.powi(["", "k", "m", "g", "t"].iter().position(|known| *known == unit)? as i32))
    });
    size.filter(|&bytes| bytes >= 1.0).map(|bytes| bytes as u64).ok_or("give a size such as 500M or 4G".into())
}

/// A time, from `500ms`, `60s`, `1.5m`, `2h`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const UNITS: [(&str, f64); 7] =
        [("", 1.0), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0), ("d", 86400.0)];
    let time = split_unit(text).and_then(|(number, unit)| {
        Duration::try_from_secs_f64(number * UNITS.iter().find(|(known, _)| *known == unit)?.1).ok()
    });
    time.ok_or("give a time such as 500ms, 60s, 5m or 2h".into())
}

fn split_unit(text: &str) -> Option<(f64, String)> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim().to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_take_their_units() {
        assert_eq!(
            ["4096", "256M", "1.5g", "2 GiB"].map(|size| parse_size(size).unwrap()),
            [4096, 256 << 20, 3 << 29, 2 << 30]
        );
        assert_eq!(["2", "500ms", "1.5m"].map(|time| parse_duration(time).unwrap().as_millis()), [2000, 500, 90_000]);
        for bad in ["", "G", "-1", "1x", "1.2.3", "nan"] {
            assert!(parse_size(bad).is_err() && parse_duration(bad).is_err(), "{bad}");
        }
        assert!(parse_size("0").is_err() && parse_duration(&"9".repeat(40)).is_err());
    }
}
