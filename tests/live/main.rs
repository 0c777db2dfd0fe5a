//! Tests of `Buffer`, `Live` and checkpoints.

mod buffer;
mod chat;
#[cfg(target_os = "linux")]
mod checkpoint;
mod corpus;
mod memory;
mod property;
#[cfg(target_os = "linux")]
mod rebuild;
mod record;
mod until;
