//! The public API.

pub(crate) mod files;
