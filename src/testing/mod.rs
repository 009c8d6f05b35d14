//! What unit tests share: examples, and random programs.
