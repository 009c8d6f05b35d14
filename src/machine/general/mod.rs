//! Runs general code, which every legal program compiles to.
