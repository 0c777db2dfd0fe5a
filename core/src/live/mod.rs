//! The `live` module.
