//! The log through its public API. Faults below it are injected in the crate's own tests.

mod append;
mod changes;
mod damage;
mod format;
mod limits;
mod processes;
mod reads;
mod recovery;
mod rewrite;
mod salvage;
mod sample;
#[cfg(target_os = "linux")]
mod surroundings;

use std::fs;
use std::path::Path;

use foldlog::log::{Log, Options, Stored};
use foldlog::{ErrorKind, jsonl};

use crate::sample::*;

fn open(path: &Path) -> Log<Event> {
    Log::open(path).unwrap()
}

fn open_waived(path: &Path) -> Log<Event> {
    Options::new().waive_fsync().open(path).unwrap()
}

/// The text of a file that held `plain` and then had each batch appended.
fn logged<'a>(plain: &str, batches: impl IntoIterator<Item = &'a [Event]>) -> String {
    let (_directory, path) = file(plain);
    let log = open(&path);
    for batch in batches {
        log.append_all(batch).unwrap();
    }
    fs::read_to_string(&path).unwrap()
}

fn events(
    stored: impl Iterator<Item = Result<Stored<Event>, jsonl::Error>>,
) -> Result<Vec<Event>, jsonl::Error> {
    stored.map(|stored| Ok(stored?.event)).collect()
}

/// What the `jsonl` readers make of a file, from its path and from a stream.
fn jsonl_reads(path: &Path) -> [Result<Vec<Event>, jsonl::Error>; 2] {
    let read = jsonl::read(path);
    let folded = jsonl::open::<Event>(path).unwrap().fold(adds());
    assert_eq!(
        folded.ok(),
        read.as_ref().ok().map(|events| adds().run(events))
    );
    [
        read,
        jsonl::from_reader(fs::File::open(path).unwrap()).collect(),
    ]
}

/// What a read-only log makes of a file, forwards and backwards.
fn log_reads(path: &Path) -> [Result<Vec<Event>, jsonl::Error>; 2] {
    let log = Log::<Event>::open_read_only(path).unwrap();
    let forward = events(log.read_after(0).unwrap());
    assert_eq!(
        log.fold(adds()).ok(),
        forward.as_ref().ok().map(|events| adds().run(events))
    );
    let backward = events(log.read_backward().unwrap());
    [
        forward,
        backward.map(|events| events.into_iter().rev().collect()),
    ]
}

#[track_caller]
fn assert_holds(path: &Path, expected: &[Event]) {
    for read in jsonl_reads(path).into_iter().chain(log_reads(path)) {
        assert_eq!(read.unwrap(), expected);
    }
}

/// Checks that opening fails and changes nothing.
#[track_caller]
fn assert_not_opened(bytes: impl AsRef<[u8]>, kind: ErrorKind) -> jsonl::Error {
    let (directory, path) = file(&bytes);
    let error = Log::<Event>::open(&path).unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (kind, Some(&*path)),
        "{error}"
    );
    assert_eq!(fs::read(&path).unwrap(), bytes.as_ref());
    let names = fs::read_dir(&directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    assert_eq!(
        names
            .filter(|name| name.extension().unwrap() != "lock")
            .count(),
        1
    );
    error
}

/// The events that salvage keeps, and the lines that it lists.
fn salvaged(bytes: impl AsRef<[u8]>) -> (Vec<Event>, Vec<u64>) {
    let (directory, path) = file(&bytes);
    let target = directory.path().join("new.jsonl");
    let salvage = Log::<Event>::salvage(&path, &target).unwrap();
    assert_eq!(fs::read(&path).unwrap(), bytes.as_ref());
    let events = jsonl::read(&target).unwrap();
    assert_eq!(open(&target).append(&add(0)).unwrap(), salvage.kept + 1);
    assert_holds(&target, &[&events[..], &[add(0)]].concat());
    (
        events,
        salvage
            .left_out
            .iter()
            .map(|error| error.line().unwrap())
            .collect(),
    )
}
