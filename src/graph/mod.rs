//! Explored states as a graph: analyses, layout and exports.
