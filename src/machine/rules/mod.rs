//! Runs the ground rules of a `Task`.
