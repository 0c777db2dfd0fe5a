//! Tests of `Buffer`, `Live` and checkpoints.

mod buffer;
mod by_key;
mod cancel;
mod chat;
#[cfg(target_os = "linux")]
mod checkpoint;
mod corpus;
mod decide;
mod memory;
mod property;
#[cfg(target_os = "linux")]
mod rebuild;
mod record;
mod rewrite;
#[cfg(target_os = "linux")]
mod sessions;
#[cfg(target_os = "linux")]
mod states;
mod subscribe;
#[cfg(target_os = "linux")]
mod traces;
mod until;
