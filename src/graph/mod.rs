//! A level's states as a graph: exploring, laying out and exporting it.

pub mod layout;
