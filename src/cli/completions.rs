//! `puzl completions`

use super::{Failure, Status};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Status {
    Err(Failure::new("`completions` is not written yet"))
}
