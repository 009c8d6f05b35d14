//! The core commands, run as a user would run them.

#[path = "../common/mod.rs"]
mod common;

mod apply;
mod checking;
mod examples;
mod process;
mod solve;
