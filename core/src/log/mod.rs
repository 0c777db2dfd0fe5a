//! The `log` module.
