//! What the benchmarks share.

pub mod chat;
mod race;

pub use race::{Race, Times};
