//! Runs games whose moves split into small independent groups, by lookup.
