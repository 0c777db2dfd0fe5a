//! The `jsonl` module.
