//! `puzl lsp`

use super::{Failure, Status};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Status {
    Err(Failure::new("`lsp` is not written yet"))
}
