//! The `puzl` command: the only place that prints or exits.
