//! Store what happened and derive the rest.

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod buffer;
#[cfg(feature = "std")]
mod checkpoint;
#[cfg(feature = "inspect")]
pub mod inspect;
#[cfg(feature = "std")]
pub mod jsonl;
#[cfg(feature = "std")]
mod live;
#[cfg(feature = "std")]
pub mod log;
#[cfg(feature = "std")]
pub mod testing;
