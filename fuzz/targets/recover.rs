//! Opening a log that has been cut, zeroed, overwritten or spliced.

#![no_main]

use std::fs;

use arbitrary::Arbitrary;
use foldlog::{EventSourced, Log, jsonl, log};

#[derive(Debug, Clone, PartialEq, EventSourced)]
enum Event {
    Noted { n: usize, text: String },
}

#[derive(Debug, Arbitrary)]
struct Case<'a> {
    plain_lines: u8,
    /// Each batch's length, how much text its events have, and whether the log is synced after it.
    batches: [(u8, u8, bool); 4],
    harms: Vec<Harm<'a>>,
}

#[derive(Debug, Arbitrary)]
enum Harm<'a> {
    Cut(u16),
    ZeroSector(u8),
    Pad(u16),
    Replace(u16, u8, &'a [u8]),
    Copy(u16, u16, u16),
}

fn open(path: &std::path::Path) -> Result<Log<Event>, foldlog::Error> {
    log::Options::new().waive_fsync().open(path)
}

libfuzzer_sys::fuzz_target!(|case: Case<'_>| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    let event = |n, len: u8| Event::Noted {
        n,
        text: "é".repeat(len.into()),
    };
    let mut written: Vec<Event> = (0..usize::from(case.plain_lines % 3))
        .map(|n| event(n, 1))
        .collect();
    jsonl::write(&path, &written).unwrap();
    let mut ends = Vec::from_iter(0..=written.len());
    let log = open(&path).unwrap();
    for (count, len, sync) in case.batches {
        let batch: Vec<Event> = (0..usize::from(count % 4))
            .map(|n| event(written.len() + n, len))
            .collect();
        log.append_all(&batch).unwrap();
        written.extend(batch);
        ends.push(written.len());
        if sync {
            log.sync().unwrap();
        }
    }
    drop(log);

    let mut bytes = fs::read(&path).unwrap();
    let mut forged = false;
    for harm in case.harms.iter().take(4) {
        let len = bytes.len();
        let span = |at: usize, count: usize| at % (len + 1)..len.min(at % (len + 1) + count);
        forged |= matches!(harm, Harm::Replace(..) | Harm::Copy(..));
        match *harm {
            Harm::Cut(at) => bytes.truncate(span(at.into(), 0).start),
            Harm::ZeroSector(sector) => {
                bytes[span(usize::from(sector) % (len / 512 + 1) * 512, 512)].fill(0)
            }
            Harm::Pad(count) => bytes.resize(len + usize::from(count % 2048), 0),
            Harm::Replace(at, count, new) => {
                drop(bytes.splice(span(at.into(), count.into()), new.iter().copied()))
            }
            Harm::Copy(from, count, to) => drop(bytes.splice(
                span(to.into(), 0),
                bytes[span(from.into(), count.into())].to_vec(),
            )),
        }
    }
    fs::write(&path, &bytes).unwrap();

    let before = jsonl::read::<Event>(&path);
    let opened = open(&path);
    assert_eq!(fs::read(&path).unwrap(), bytes, "opening changes no byte");
    let Ok(log) = opened else { return };
    let torn = fs::read(folder.path().join("log.jsonl.torn-1")).unwrap_or_default();
    let kept = bytes.strip_suffix(&torn[..]).expect("the tail is copied");

    // The file is smaller than what opening checks, so what opens must read.
    let mut events = jsonl::read::<Event>(&path).unwrap();
    assert!(
        before.is_err() || before.unwrap() == events,
        "opening must not change the history"
    );
    // Only plain lines have no checksum to show that they were forged.
    let is_checked = !forged || String::from_utf8_lossy(kept).contains(",\"_log\":[1,");
    assert!(
        !is_checked || (written.starts_with(&events) && ends.contains(&events.len())),
        "whole batches only"
    );

    events.push(event(999, 0));
    log.append(&event(999, 0)).unwrap();
    assert!(
        fs::read(&path).unwrap().starts_with(kept),
        "no byte may be lost"
    );
    drop(log);
    drop(open(&path).unwrap());
    assert_eq!(jsonl::read::<Event>(&path).unwrap(), events);
});
