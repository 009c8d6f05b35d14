//! `puzl lsp`: the language server, on standard input and output.

use super::{Exit, Failure, Status, load};

#[derive(clap::Args)]
pub struct Args {
    /// Accepted because many editors pass it; there is no other transport
    #[arg(long)]
    stdio: bool,
}

pub fn run(_args: &Args) -> Status {
    let failure = |error: &dyn std::error::Error| Failure::new(format!("the language server stopped: {error}"));
    let (connection, threads) = lsp_server::Connection::stdio();
    let was_shut_down = crate::lsp::serve(connection, load::read_used).map_err(|error| failure(&*error))?;
    threads.join().map_err(|error| failure(&error))?;
    // The protocol asks for 1 from a server that was never told to shut down.
    Ok(if was_shut_down { Exit::Done } else { Exit::No })
}
