//! The samples that freeze what stored lines mean. `program/` has the event types.

mod coverage;
mod file;
mod folder;
mod meaning;
