//! The `puzl` command.

fn main() {}
