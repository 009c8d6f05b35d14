//! Other people's formats, turned into .puz text.
