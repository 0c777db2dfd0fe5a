//! Lines and files: what the readers take, what they refuse, and what `write` leaves.

mod forms;
mod large;
mod lines;
mod reader;
#[path = "../log/sample.rs"]
mod sample;
mod strays;
mod write;

use std::io::{self, Read};

use foldlog::{ErrorKind, jsonl};

use crate::sample::*;

/// Hands over a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read(&mut buffer[..len])
    }
}

/// Reads `bytes` as a file and as a stream, whole and through a fold, and checks that all agree.
fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Event>, jsonl::Error> {
    fn place(error: &jsonl::Error) -> (ErrorKind, Option<u64>) {
        (error.kind(), error.line())
    }
    let bytes = bytes.as_ref();
    let (_directory, path) = file(bytes);
    let events = jsonl::read::<Event>(&path);
    let expected = events.clone().map_err(|error| place(&error));
    for step in [1 + bytes.len() / 100, usize::MAX] {
        let streamed: Result<Vec<Event>, _> = jsonl::from_reader(Trickle(bytes, step)).collect();
        assert_eq!(streamed.map_err(|error| place(&error)), expected);
    }
    let folded = jsonl::open::<Event>(&path).unwrap().fold(adds());
    assert_eq!(
        folded.map_err(|error| place(&error)),
        expected.map(|events| adds().run(&events))
    );
    events.inspect_err(|error| assert_eq!(error.path(), Some(&*path)))
}

#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, kind: ErrorKind, line: u64, words: &str) {
    let error = read(bytes).unwrap_err();
    assert_eq!((error.kind(), error.line()), (kind, Some(line)), "{error}");
    let message = error.to_string();
    assert!(
        message.contains(&format!("log.jsonl:{line}: ")) && message.contains(words),
        "{message}"
    );
}
