//! Lower bounds, dead ends and invariants, derived from a `Task`.
