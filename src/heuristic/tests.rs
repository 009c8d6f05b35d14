//! Checks what is derived against the true space.
