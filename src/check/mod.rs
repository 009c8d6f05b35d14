//! Turns syntax into one `Model` for each level. All static errors arise by here.
