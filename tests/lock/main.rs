//! The lock, through real cargo commands on projects outside the workspace.

mod edits;
mod files;
mod flow;
mod nested;
mod pairs;
mod prebuilt;
mod project;
mod release;
mod samples;
mod subtle_edits;
mod verdicts;
