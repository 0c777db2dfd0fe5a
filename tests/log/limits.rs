//! The limit on the size of a batch.

use std::io::{self, BufRead, Read};
use std::iter;

use xxhash_rust::xxh3::xxh3_64;

use crate::*;

const MIB: usize = 1 << 20;

/// Reads each string in turn.
struct Joined<I>(I, io::Cursor<String>);
impl<I: Iterator<Item = String>> Read for Joined<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.position() == self.1.get_ref().len() as u64 {
            self.1 = io::Cursor::new(self.0.next().unwrap_or_default());
        }
        self.1.read(buffer)
    }
}

/// A log, as a stream: one batch of `len` lines of a MiB each, and then an `add` on its own.
///
/// It is written from the format's description, since no writer would take such a batch.
fn long_batch(len: u64) -> impl Read {
    let say = format!(r#"{{"type":"say","text":"{}""#, "x".repeat(MIB));
    let lines = (1..=len + 1).scan(0, move |digest: &mut u64, position| {
        let body = if position > len {
            &A[..A.len() - 1]
        } else {
            &say
        };
        let rest = len.saturating_sub(position);
        let line = format!(r#"{body},"_log":[1,{position},0,{rest},1,""#);
        let hash = xxh3_64(line.as_bytes());
        let link = xxh3_64(&[digest.to_le_bytes(), hash.to_le_bytes()].concat());
        *digest = hash >> 32 << 32 | link & 0xffff_ffff;
        Some(format!("{line}{digest:016x}\"]}}\n"))
    });
    Joined(lines, io::Cursor::default())
}

#[test]
fn a_batch_that_never_ends_is_refused_by_the_reader_of_a_stream() {
    // The reader checks no line of a batch before it has them all, so one line can be repeated.
    let mut line = String::new();
    let mut start = io::BufReader::new(long_batch(1 << 40));
    start.read_line(&mut line).unwrap();
    let mut stream = Joined(iter::repeat(line), io::Cursor::default()).take(1 << 30);
    let error = jsonl::from_reader::<Event, _>(&mut stream)
        .into_vec()
        .unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::TooLarge, Some(1)));
    assert!(stream.limit() > 760 << 20, "it reads on past the limit");
}

#[test]
#[ignore = "encodes 256 MiB"]
fn a_writer_refuses_a_batch_that_is_over_the_limit() {
    let (_directory, path) = scratch();
    let (log, event) = (open(&path), say("x".repeat(MIB)));
    let error = log.append_all(iter::repeat(&event)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
    assert!(error.to_string().contains("at its event 256"), "{error}");
    assert_eq!(log.append(&add(1)).unwrap(), 1);
}

#[test]
#[ignore = "reads 260 MiB several times"]
fn a_longer_batch_opens_from_a_file_and_is_skipped_whole_in_a_stream() {
    let (_directory, path) = scratch();
    io::copy(&mut long_batch(260), &mut fs::File::create(&path).unwrap()).unwrap();
    assert_eq!(open(&path).append(&add(2)).unwrap(), 262);
    assert_eq!(
        jsonl::open::<Event>(&path).unwrap().fold(adds()).unwrap(),
        33
    );

    let mut left_out = Vec::new();
    let events = jsonl::from_reader::<Event, _>(fs::File::open(&path).unwrap())
        .skip_bad_lines(|error| left_out.push(error.kind()))
        .into_vec();
    assert_eq!(events.unwrap(), [add(1), add(2)]);
    assert_eq!(left_out, [ErrorKind::TooLarge]);
}
