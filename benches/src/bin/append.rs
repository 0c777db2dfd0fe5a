//! Durable appends, and finding the newest event of a large log.
//!
//! The files go in the temporary directory, so set `TMPDIR` to the disk that matters. On one that
//! lives in memory, `fdatasync` is free and the first two races say little.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use eventfold::EventWriter;
use foldlog::log::Options;
use foldlog::{EventSourced, Fold, Log};
use foldlog_benches::Race;
use serde_json::json;

#[derive(Debug, PartialEq, EventSourced)]
enum Chat {
    Delta { message: u64, text: String },
    Status { message: u64, busy: bool },
}

const TEXT: &str = "a few words of a reply that is being streamed to the reader";

fn delta(message: u64) -> Chat {
    let text = TEXT.to_owned();
    Chat::Delta { message, text }
}

fn eventfold_delta(message: u64) -> eventfold::Event {
    eventfold::Event::new("Delta", json!({ "message": message, "text": TEXT }))
}

fn main() {
    let directory = tempfile::tempdir().unwrap();
    one_writer(directory.path());
    sixteen_writers(directory.path());
    newest_event(directory.path());
}

fn one_writer(directory: &Path) {
    const APPENDS: u64 = 100;
    let mut bare = File::create(directory.join("bare.jsonl")).unwrap();
    let mut peer = EventWriter::open(directory.join("one")).unwrap();
    let log = Log::open(directory.join("one.jsonl")).unwrap();
    let line = serde_json::to_string(&delta(0)).unwrap() + "\n";
    Race::new(format!("{APPENDS} durable appends from one thread"))
        .with("write + fdatasync", || {
            for _ in 0..APPENDS {
                bare.write_all(line.as_bytes()).unwrap();
                bare.sync_data().unwrap();
            }
        })
        .with("eventfold", || {
            for message in 0..APPENDS {
                peer.append(&eventfold_delta(message)).unwrap();
            }
        })
        .with("foldlog", || {
            for message in 0..APPENDS {
                log.append(&delta(message)).unwrap();
            }
        })
        .run(61)
        .ratio("foldlog", &["write + fdatasync"])
        .ratio("eventfold", &["write + fdatasync"]);
    assert_eq!(log.position(), 62 * APPENDS);
}

fn sixteen_writers(directory: &Path) {
    const APPENDS: u64 = 100;
    fn on_threads(append: impl Fn(u64) + Sync) {
        thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| (0..APPENDS).for_each(&append));
            }
        });
    }
    let peer = Mutex::new(EventWriter::open(directory.join("many")).unwrap());
    let log = Log::open(directory.join("many.jsonl")).unwrap();
    Race::new(format!("{APPENDS} durable appends from each of 16 threads"))
        .with("eventfold behind a mutex", || {
            on_threads(|message| {
                let event = eventfold_delta(message);
                peer.lock().unwrap().append(&event).unwrap();
            });
        })
        .with("foldlog", || {
            on_threads(|message| {
                log.append(&delta(message)).unwrap();
            });
        })
        .run(9)
        .ratio("foldlog", &["eventfold behind a mutex"]);
    assert_eq!(log.position(), 10 * 16 * APPENDS);
}

fn newest_event(directory: &Path) {
    let path = directory.join("large.jsonl");
    let log = Options::new().waive_fsync().open(&path).unwrap();
    while fs::metadata(&path).unwrap().len() < 1 << 30 {
        let start = log.position();
        let events = (start..start + 10_000).map(|message| match message % 10 {
            0 => Chat::Status {
                message,
                busy: true,
            },
            _ => delta(message),
        });
        log.append_all(&events.collect::<Vec<_>>()).unwrap();
    }
    // A durable append, so that the log ends as one does by default.
    drop(log);
    Log::open(&path).unwrap().append(&delta(0)).unwrap();

    let status = |event: &Chat| match event {
        Chat::Status { message, .. } => Some(*message),
        Chat::Delta { .. } => None,
    };
    let open = || Log::<Chat>::open_read_only(&path).unwrap();
    Race::new("Opening a 1 GiB log and finding its newest status")
        .with("full replay", || {
            let newest =
                Fold::new(None).on(move |last: Option<u64>, event: &Chat| status(event).or(last));
            open().fold(newest).unwrap()
        })
        .with("rfind", || {
            let found = open().rfind(|event| status(event).is_some()).unwrap();
            status(&found?.event)
        })
        .run(3)
        .ratio("rfind", &["full replay"]);
}
