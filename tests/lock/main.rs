//! The lock, through real cargo commands on projects outside the workspace.

mod edits;
mod flow;
mod prebuilt;
mod project;
mod samples;
mod verdicts;
