//! `puzl compile`

use super::{Failure, Status};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Status {
    Err(Failure::new("`compile` is not written yet"))
}
