//! The planner: from a question to passes and an algorithm.
