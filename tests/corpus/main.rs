//! Logs that other programs recorded give the answers that those programs gave.
//!
//! The corpus is not part of this repository. Name its folder in `FOLDLOG_CORPUS`, and run
//! `cargo test -- --ignored corpus`.

mod codex;
mod delta;
mod opencode;
mod pi;
mod schemas;
#[path = "../schema/stream.rs"]
mod stream;
mod temporal;
