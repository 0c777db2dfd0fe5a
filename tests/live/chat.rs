//! The events, folds and files that these tests share.

use std::fs;
use std::path::{Path, PathBuf};

use foldlog::{Buffer, Checkpoints, EventSourced, Fold, Immutable, Live, Log, Unknown, log};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[event(retired(Ended { last: String }, with = split_ended))]
pub(crate) enum Chat {
    Status {
        busy: bool,
    },
    Delta {
        text: String,
    },
    Add {
        #[event(since = 2, renamed_from = "count")]
        n: u64,
    },
    #[event(unknown)]
    Other(Unknown),
}

pub(crate) use self::chat::{Add, Delta, Status};

fn split_ended(ended: chat::EndedV1) -> [chat::Versioned; 2] {
    [
        chat::DeltaV1 { text: ended.last }.into(),
        chat::StatusV1 { busy: false }.into(),
    ]
}

pub(crate) const BUSY: Chat = Chat::Status { busy: true };
pub(crate) const IDLE: Chat = Chat::Status { busy: false };

pub(crate) fn add(n: u64) -> Chat {
    Chat::Add { n }
}

pub(crate) fn delta(text: impl ToString) -> Chat {
    Chat::Delta {
        text: text.to_string(),
    }
}

pub(crate) fn is_status(event: &Chat) -> bool {
    matches!(event, Chat::Status { .. })
}

pub(crate) fn is_busy() -> Fold<Chat, bool> {
    Fold::new(false).on(|_: bool, status: Status| *status.busy)
}

pub(crate) fn sum_from(initial: u64) -> Fold<Chat, u64> {
    Fold::new(initial).on(|sum: u64, add: Add| sum + add.n)
}

/// A sum whose step panics at 13.
pub(crate) fn superstitious() -> Fold<Chat, u64> {
    Fold::new(0).on(|sum: u64, add: Add| {
        assert_ne!(*add.n, 13, "unlucky");
        sum + add.n
    })
}

/// The place of a log, in a directory of its own.
pub(crate) struct Scratch {
    pub path: PathBuf,
    _directory: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self {
            path: directory.path().join("chat.jsonl"),
            _directory: directory,
        }
    }

    pub(crate) fn log<E: EventSourced>(&self) -> Log<E> {
        log::Options::new().waive_fsync().open(&self.path).unwrap()
    }

    pub(crate) fn sum(&self) -> Live<Chat, u64> {
        self.resume(Buffer::new(3).with(sum_from(0)))
    }

    pub(crate) fn resume<E, S>(&self, buffer: Buffer<E, S>) -> Live<E, S>
    where
        E: EventSourced + Send,
        S: Immutable + Serialize + DeserializeOwned + Send + 'static,
    {
        Live::resume(Log::open(&self.path).unwrap(), buffer, Checkpoints::new()).unwrap()
    }

    pub(crate) fn shelf(&self) -> PathBuf {
        self.path.with_added_extension("checkpoints")
    }

    pub(crate) fn checkpoints(&self) -> Vec<PathBuf> {
        files_in(&self.shelf())
    }
}

fn files_in(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}
