//! Runs a `Model` directly on plain values: the meaning of the language.
