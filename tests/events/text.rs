//! Goes between events and the text of a file.

use std::fmt::Debug;

use foldlog::{Error, ErrorKind, EventSourced, jsonl};

pub(crate) fn read<E: EventSourced>(text: &str) -> Result<Vec<E>, Error> {
    jsonl::from_reader(text.as_bytes()).collect()
}

#[track_caller]
pub(crate) fn one<E: EventSourced + Debug>(line: &str) -> E {
    let [event] = read(line).unwrap().try_into().unwrap();
    event
}

#[track_caller]
pub(crate) fn error<E: EventSourced + Debug>(text: &str) -> Error {
    read::<E>(text).unwrap_err()
}

/// The line that is written for `event`. A refusal must leave the file as it was.
pub(crate) fn write<E: EventSourced>(event: &E) -> Result<String, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events.jsonl");
    std::fs::write(&path, "\n").unwrap();
    let written = jsonl::write(&path, [event]);
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(written.is_ok() || text == "\n");
    written.map(|()| text.strip_suffix('\n').unwrap().into())
}

/// Checks that `event` is written as `line`, and read back from it.
#[track_caller]
pub(crate) fn round_trips<E: EventSourced + Debug + PartialEq>(event: &E, line: &str) {
    assert_eq!(write(event).unwrap(), line);
    assert_eq!(one::<E>(line), *event);
}

#[track_caller]
pub(crate) fn refused<E: EventSourced>(event: &E) -> String {
    let error = write(event).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    error.to_string()
}
