//! The designer's commands: `explore`, `solve --all` and `generate`.

#[path = "../common/mod.rs"]
mod common;

mod explore;
mod generate;
