//! Harder levels from the same pieces.
