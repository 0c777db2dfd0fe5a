//! The events and files that the log's tests and the readers' tests share.

use std::fs;
use std::path::PathBuf;

use foldlog::{EventSourced, Fold};
use tempfile::TempDir;

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Event {
    Add { n: u64 },
    Say { text: String },
}

pub(crate) const A: &str = r#"{"type":"add","n":1}"#;
pub(crate) const B: &str = r#"{"type":"add","n":2}"#;

pub(crate) fn add(n: u64) -> Event {
    Event::Add { n }
}

pub(crate) fn say(text: impl Into<String>) -> Event {
    Event::Say { text: text.into() }
}

/// Reads `add` alone, and is sensitive to order.
pub(crate) fn adds() -> Fold<Event, u64> {
    Fold::new(0).on(|hash: u64, add: event::Add| hash.wrapping_mul(31).wrapping_add(*add.n))
}

/// A path where there is no file yet.
pub(crate) fn scratch() -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("log.jsonl");
    (directory, path)
}

pub(crate) fn file(bytes: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let (directory, path) = scratch();
    fs::write(&path, bytes).unwrap();
    (directory, path)
}
