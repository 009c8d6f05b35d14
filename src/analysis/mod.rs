//! What a designer asks of an explored space.
