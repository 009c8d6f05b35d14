//! Lowers any `Model` to a packed layout and code over machine words.
