//! What several of the test suites share.

pub mod opencode;

#[path = "lock/support/judge.rs"]
pub mod judge;
#[path = "lock/support/leak.rs"]
mod leak;
#[path = "lock/support/observe.rs"]
pub mod observe;

// The derive's own parser, since a proc-macro crate can export nothing else.
#[path = "../macros/src/parse/lock_file.rs"]
mod lock_file;
#[allow(dead_code)]
#[path = "../macros/src/locked.rs"]
mod locked;

use std::path::PathBuf;

// For the programs that the lock's tests compile.
pub use {foldlog, serde, serde_json};

/// A file or folder of the recorded corpus, which is not part of this repository.
///
/// # Panics
///
/// Unless `FOLDLOG_CORPUS` names the corpus.
pub fn corpus(path: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("FOLDLOG_CORPUS").expect("FOLDLOG_CORPUS names the corpus folder"),
    )
    .join(path)
}

/// The `.jsonl` or `.json` files of one set of the corpus, in name order.
///
/// # Panics
///
/// If the set cannot be listed.
pub fn corpus_files(set: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(corpus(set)).expect("the corpus has this set");
    let paths = entries.map(|entry| entry.expect("the folder is readable").path());
    let mut files: Vec<_> = paths
        .filter(|path| {
            path.extension()
                .is_some_and(|end| end == "jsonl" || end == "json")
        })
        .collect();
    files.sort();
    files
}

/// Each line of a file of recorded answers.
///
/// # Panics
///
/// If the file is not JSON Lines of `T`.
pub fn answers<T: serde::de::DeserializeOwned>(path: &str) -> Vec<T> {
    let text = std::fs::read_to_string(corpus(path)).expect("the corpus has these answers");
    text.lines()
        .map(|line| serde_json::from_str(line).expect("an answer"))
        .collect()
}

// These two make doctests of the samples in docs/ and in the README. A new page is added to the
// list in core/src/manual.rs.
#[cfg(doctest)]
#[path = "../core/src/manual.rs"]
mod manual;
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
