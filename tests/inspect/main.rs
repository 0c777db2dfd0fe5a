//! `foldlog::testing`, and the inspector as a process.

mod browser;
mod commands;
mod decisions;
#[path = "../../examples/chat/events.rs"]
mod events;
mod fixtures;
mod nested;
mod planted;
#[path = "../../examples/inspect/projections.rs"]
#[allow(dead_code)]
mod projections;
mod redaction;
mod report;
mod report_routes;
mod run;
mod schemas;
mod shrink;
mod stand_ins;
mod terminal;
mod walk_through;
