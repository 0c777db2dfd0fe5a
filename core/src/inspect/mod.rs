//! The `inspect` module.
