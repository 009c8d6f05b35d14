//! `puzl play`

mod oracle;
mod screen;
mod terminal;

use super::player::PlayerArgs;
use super::{Error, Exit, File, Shared, output, watch};
use oracle::Oracle;
use puzl::Level;
use puzl::unstable::{Hinter, Key, Play, Player};
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use ratatui::layout::Position;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};
use terminal::Screen;

/// How often to look for a saved file, a hint or the end of a flash.
const TICK: Duration = Duration::from_millis(35);
/// How long the board is shown as the move left it, before chance has its turn.
const FLASH: Duration = Duration::from_millis(70);

#[derive(clap::Args)]
pub struct Args {
    /// The puzzle: a path, or the name of a bundled example
    file: PathBuf,
    /// Take chance from this seed, which gives the same game on every machine [default: a new one for each game]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    player: PlayerArgs,
    #[command(flatten)]
    shared: Shared,
}

/// A level that is ready to be played.
struct Setting {
    index: usize,
    level: Level,
    player: Player,
    seed: u64,
    /// Moves to make at once, for as long as they are legal.
    replay: Vec<String>,
    greeting: Option<&'static str>,
}

/// Why a game ended.
enum Ending {
    /// With what to print once the terminal is restored.
    Quit(Exit, String),
    /// With the puzzle, if it was read again.
    Next(Option<Box<File>>, Box<Setting>),
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let mut file = File::load(&args.file, &args.shared)?;
    let mut setting = prepare(args, &file, file.selected.first().copied().unwrap_or(0), args.seed)?;
    if args.shared.json || !io::stdout().is_terminal() {
        let error = Error::new("`play` needs a terminal, and prints no JSON");
        return Err(error.with_help("`puzl apply` makes moves from a script"));
    }
    let unusable = |error: io::Error| Error::new(format!("cannot use the terminal: {}", output::cause(&error)));
    let mut screen = Screen::open().map_err(unusable)?;
    loop {
        let stage = setting.level.stage();
        let game = Play::new(&setting.level, &stage, setting.seed)?;
        match play(&mut screen, game, args, &file, &setting).map_err(unusable)? {
            Ending::Next(reloaded, next) => {
                drop(stage);
                (file, setting) = (reloaded.map_or(file, |it| *it), *next);
            }
            Ending::Quit(exit, record) => {
                drop(screen);
                output::text(&record);
                return Ok(exit);
            }
        }
    }
}

/// Checks a level and tries its start, so that a game is only left for one that can begin.
fn prepare(args: &Args, file: &File, index: usize, seed: Option<u64>) -> Result<Setting, Error> {
    let level = args.shared.level(&file.puzzle, index, args.shared.settings_for(None))?;
    let clock = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| u64::from(time.subsec_micros()));
    let (seed, player) = (seed.unwrap_or_else(clock), args.player.load(&level)?);
    Play::new(&level, &level.stage(), seed)?;
    Hinter::new(&level, player.clone())?;
    Ok(Setting { index, level, player, seed, replay: Vec::new(), greeting: None })
}

fn play(screen: &mut Screen, mut game: Play, args: &Args, file: &File, setting: &Setting) -> io::Result<Ending> {
    let (mut oracle, levels) =
        (Oracle::new(&setting.level, setting.player.clone(), &args.shared)?, file.puzzle.level_count());
    for (made, text) in setting.replay.iter().enumerate() {
        game.attempt_text(text);
        if game.session.moves().count() == made {
            break;
        }
    }
    game.said.splice(..0, setting.greeting.map(str::to_owned));

    let (mut targets, mut is_stale, mut browsed) = (screen::Targets::default(), true, setting.index);
    let mut drawn = Instant::now();
    loop {
        game.question.take().into_iter().for_each(|question| oracle.ask(question));
        if is_stale {
            let _ = terminal::RECORD.lock().map(|mut shared| *shared = record(&game));
            screen.0.draw(|frame| targets = screen::draw(frame, &game, (setting.index + 1, levels)))?;
            drawn = Instant::now();
        }
        let event = if event::poll(TICK)? { Some(event::read()?) } else { None };
        is_stale = game.flash.take_if(|_| drawn.elapsed() >= FLASH).is_some();
        if let Some(reply) = oracle.reply() {
            game.hear(reply);
            is_stale = true;
        }
        let mut go_to = |by: usize| {
            browsed = (browsed + by) % levels;
            prepare(args, file, browsed, args.seed).map(|next| Ending::Next(None, Box::new(next)))
        };
        let next = match event {
            Some(Event::Key(key)) if key.kind != KeyEventKind::Release => match key.code {
                KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => {
                    Some(Ok(Ending::Quit(Exit::Interrupted, record(&game))))
                }
                _ if key.modifiers == KeyModifiers::CONTROL => None,
                KeyCode::Char('q') if game.typed.is_none() => Some(Ok(Ending::Quit(Exit::Done, record(&game)))),
                KeyCode::Char('n') if game.typed.is_none() => Some(go_to(1)),
                KeyCode::Char('p') if game.typed.is_none() => Some(go_to(levels - 1)),
                KeyCode::Char('r') if game.typed.is_none() => {
                    Some(prepare(args, file, setting.index, args.seed).map(|next| Ending::Next(None, Box::new(next))))
                }
                code => {
                    key_of(code).into_iter().for_each(|key| game.key(key));
                    None
                }
            },
            Some(Event::Mouse(click)) if click.kind == MouseEventKind::Down(MouseButton::Left) => {
                let at = Position::new(click.column, click.row);
                game.click(targets.cell_at(at), targets.item_at(at));
                None
            }
            Some(Event::Resize(..)) => None,
            None if watch::has_a_file_changed() => Some(reload(args, setting, &game)),
            _ => continue,
        };
        is_stale = true;
        match next {
            Some(Ok(ending)) => return Ok(ending),
            Some(Err(error)) => game.said = describe(&error),
            None => {}
        }
    }
}

/// The four keys round the arrows of a number pad are the diagonals.
fn key_of(code: KeyCode) -> Option<Key> {
    Some(match code {
        KeyCode::Up => Key::Arrow(0, -1),
        KeyCode::Right => Key::Arrow(1, 0),
        KeyCode::Down => Key::Arrow(0, 1),
        KeyCode::Left => Key::Arrow(-1, 0),
        KeyCode::Home => Key::Arrow(-1, -1),
        KeyCode::PageUp => Key::Arrow(1, -1),
        KeyCode::End => Key::Arrow(-1, 1),
        KeyCode::PageDown => Key::Arrow(1, 1),
        KeyCode::Char(letter) => Key::Char(letter),
        KeyCode::Enter => Key::Enter,
        KeyCode::Esc => Key::Escape,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Tab => Key::Tab(1),
        KeyCode::BackTab => Key::Tab(-1),
        _ => return None,
    })
}

/// Reads the file again, to go on from the same moves.
fn reload(args: &Args, setting: &Setting, game: &Play) -> Result<Ending, Error> {
    // An editor may save in several steps.
    std::thread::sleep(TICK);
    watch::forget_files();
    let file = File::load(&args.file, &Shared { level: None, ..args.shared.clone() })?;
    let next =
        prepare(args, &file, setting.index.min(file.puzzle.level_count().saturating_sub(1)), Some(setting.seed))?;
    let next =
        Setting { replay: game.session.moves().map(String::from).collect(), greeting: Some("Reloaded."), ..next };
    Ok(Ending::Next(Some(Box::new(file)), Box::new(next)))
}

/// The first error in a line, with its place.
fn describe(error: &Error) -> Vec<String> {
    let place = error.diagnostics().iter().find(|it| it.is_error()).and_then(|it| it.place());
    let place = place.map_or(String::new(), |(file, line, column)| format!(" at {file}:{line}:{column}"));
    vec![format!("Error{place}: {}", error.message())]
}

/// The game so far, to print when it is left.
fn record(game: &Play) -> String {
    let (level, session) = (game.level(), &game.session);
    let mut facts = vec![format!("{} {}", level.metric_name(), output::grouped(session.position().cost()))];
    facts.extend(game.score().map(|(score, _)| format!("score {}", output::grouped(score))));
    facts.extend(level.has_chance().then(|| format!("seed {}", game.seed)));
    facts.extend(game.is_solved().then(|| "solved".to_owned()));
    match session.moves().next() {
        None => String::new(),
        _ if level.has_chance() => format!("{}\n", facts.join(", ")),
        _ => format!("{}\n{}", facts.join(", "), output::wrapped("", session.moves())),
    }
}
