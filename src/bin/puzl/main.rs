//! The `puzl` command, with a file for each subcommand. It parses flags, calls the library and prints.

#[allow(unsafe_code)]
mod allocator;
mod apply;
mod autoplay;
mod check;
mod compile;
mod completions;
mod draw;
mod explore;
mod flags;
mod fmt;
mod generate;
mod graph;
mod hint;
mod import;
mod interrupt;
mod judge;
mod large;
mod load;
mod lsp;
mod new;
mod output;
mod play;
mod player;
mod progress;
mod row;
mod solve;
mod states;
mod status;
mod table;
mod target;
mod test;
mod train;
mod update;
mod watch;
mod watchdog;

use clap::{Parser, Subcommand};
use flags::Shared;
use load::File;
use puzl::{Error, ErrorKind};
use status::{Exit, report};
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// A language for puzzles, and an optimal solver.
///
/// FILE is a path, `-` for standard input, or the name of a bundled example. Try `puzl solve klotski`.
#[derive(Parser)]
#[command(name = "puzl", bin_name = "puzl", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Find an optimal solution for each level
    Solve(solve::Args),
    /// Measure the whole space: states, depths, dead ends and optimal solutions
    Explore(explore::Args),
    /// Make moves, and show where they lead or why one is illegal
    Apply(apply::Args),
    /// Play in the terminal
    Play(play::Args),
    /// Show the best move, and each move's value
    Hint(hint::Args),
    /// Draw each level, or write a still picture or a sheet to print, with its answers
    Draw(draw::Args),
    /// Write the state graph as .dot, .graphml, .json, .svg or .html
    Graph(graph::Args),
    /// Play many games of chance, and report the scores
    Autoplay(autoplay::Args),
    /// Learn a stronger player for a game of chance
    Train(train::Args),
    /// Make harder levels, or a pack of them, from the pieces of one
    Generate(generate::Args),
    /// Start a puzzle file from a bundled example
    New(new::Args),
    /// Report errors and warnings
    Check(check::Args),
    /// Check the `expect` lines
    Test(test::Args),
    /// Format puzzle files
    Fmt(fmt::Args),
    /// Show what the compiler made, and which passes applied
    Compile(compile::Args),
    /// Print a file of another format as .puz
    Import(import::Args),
    /// Answer a Klotski or Abbott contest input in the contest's own format
    Judge(judge::Args),
    /// Run the language server on standard input and output
    Lsp(lsp::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

fn main() -> ExitCode {
    // A mistake in the flags is an error like any other.
    row::begin(std::env::args_os().any(|arg| arg == "--json"), None);
    let command = Cli::try_parse().map(|cli| cli.command).unwrap_or_else(|error| {
        if error.use_stderr() && row::is_owed() {
            let text = error.render().to_string();
            let cause: Vec<&str> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
            let error = Error::new(cause.join(" ").trim_start_matches("error: "));
            row::print(&status::unanswered(&error), serde_json::json!({}));
        }
        error.exit()
    });
    let patrol = || {
        interrupt::patrol();
        watchdog::patrol();
        Ok(())
    };
    let status = watchdog::supervise(move || run(&command), patrol);
    // A file that could not be written matters even if nobody reads on.
    let exit = status.unwrap_or_else(report);
    ExitCode::from(
        output::failed().map_or(exit, |failed| if exit == Exit::No { failed } else { failed.max(exit) }) as u8
    )
}

fn run(command: &Command) -> Result<Exit, Error> {
    match command {
        Command::Solve(args) => solve::run(args),
        Command::Explore(args) => explore::run(args),
        Command::Apply(args) => apply::run(args),
        Command::Play(args) => play::run(args),
        Command::Hint(args) => hint::run(args),
        Command::Draw(args) => draw::run(args),
        Command::Graph(args) => graph::run(args),
        Command::Autoplay(args) => autoplay::run(args),
        Command::Train(args) => train::run(args),
        Command::Generate(args) => generate::run(args),
        Command::New(args) => new::run(args),
        Command::Check(args) => check::run(args),
        Command::Test(args) => test::run(args),
        Command::Fmt(args) => fmt::run(args),
        Command::Compile(args) => compile::run(args),
        Command::Import(args) => import::run(args),
        Command::Judge(args) => judge::run(args),
        Command::Lsp(args) => lsp::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
