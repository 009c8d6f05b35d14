//! The examples that ship inside the binary.
