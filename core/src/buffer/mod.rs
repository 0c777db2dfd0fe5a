//! The `buffer` module.
