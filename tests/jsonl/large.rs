//! Files large enough to be decoded on several threads.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use fastrand::Rng;
use foldlog::jsonl::Reader;
use foldlog::log::Options;
use foldlog::{EventSourced, jsonl};

use crate::{A, Event, add, adds, file, say};

/// About 1.6 MB: `plain` events as plain lines, and the rest appended as a log.
fn sample(rng: &mut Rng, plain: usize) -> (Vec<Event>, Vec<u8>) {
    let mut events: Vec<_> = (0..2000)
        .map(|n| {
            if rng.bool() {
                add(n)
            } else {
                say("x".repeat(rng.usize(..2000)))
            }
        })
        .collect();
    events[rng.usize(..2000)] = say("y".repeat(600_000));
    let (_directory, path) = file("");
    jsonl::write(&path, &events[..plain]).unwrap();
    let log = Options::new().waive_fsync().open(&path).unwrap();
    for batch in events[plain..].chunks(rng.usize(1..700)) {
        log.append_all(batch).unwrap();
    }
    (events, fs::read(&path).unwrap())
}

/// All that a strict fold and a read that skips bad lines say about a file.
fn outcome(
    path: &Path,
    set_up: fn(Reader<Event>) -> Reader<Event>,
) -> (Result<u64, String>, Vec<Event>, Vec<String>) {
    let open = || set_up(jsonl::open(path).unwrap());
    let mut left_out = Vec::new();
    let events = open()
        .skip_bad_lines(|error| left_out.push(error.to_string()))
        .into_vec()
        .unwrap();
    (
        open().fold(adds()).map_err(|error| error.to_string()),
        events,
        left_out,
    )
}

#[test]
fn several_threads_give_the_events_in_order() {
    let mut rng = Rng::with_seed(0);
    for plain in [0, 1, 1200, 2000] {
        let (events, bytes) = sample(&mut rng, plain);
        let text = String::from_utf8(bytes).unwrap();
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n\n")), text] {
            let (_directory, path) = file(text);
            assert!(jsonl::read::<Event>(&path).unwrap() == events);
            assert_eq!(
                jsonl::open::<Event>(&path).unwrap().fold(adds()).unwrap(),
                adds().run(&events)
            );
        }
    }
}

#[test]
fn several_threads_give_the_same_errors_as_one() {
    let mut rng = Rng::with_seed(1);
    for plain in [0, 1200, 2000] {
        let (_, bytes) = sample(&mut rng, plain);
        for round in 0..8 {
            let mut lines: Vec<_> = bytes
                .split_inclusive(|&byte| byte == b'\n')
                .map(Vec::from)
                .collect();
            for _ in 0..rng.usize(1..4) {
                // Half of the harm is done where one thread's share ends and the next begins.
                let (mut offset, seam) = (0, rng.usize(1..6) << 18);
                let at_seam = lines.iter().position(|line| {
                    offset += line.len();
                    offset > seam
                });
                let at =
                    at_seam.filter(|_| rng.bool()).unwrap_or(rng.usize(..1990)) + rng.usize(..2);
                let at = at.min(lines.len() - 2);
                let len = lines[at].len();
                match rng.u8(..6) {
                    0 => drop(lines.remove(at)),
                    1 => lines.insert(at, lines[at].clone()),
                    2 => lines.swap(at, at + 1),
                    3 => lines.insert(at, format!("{A}\n").into()),
                    4 => lines[at][rng.usize(..len)] = 0xff,
                    _ => lines[at][len - 1 - rng.usize(..len.min(50))] ^= 1,
                }
            }
            let (_directory, path) = file(lines.concat());
            assert!(
                outcome(&path, |r| r) == outcome(&path, |r| r.one_thread()),
                "{plain} plain, round {round}"
            );
            if round == 0 {
                assert!(
                    outcome(&path, |r| r.ignore_log())
                        == outcome(&path, |r| r.ignore_log().one_thread())
                );
            }
        }
    }
}

#[test]
fn only_large_files_start_threads() {
    static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());
    fn note() -> bool {
        THREADS.lock().unwrap().push(thread::current().id());
        // Without a pause the calling thread could finish before another has started.
        thread::sleep(std::time::Duration::from_micros(100));
        true
    }
    #[derive(EventSourced)]
    enum Traced {
        Seen {
            #[event(since = 2, default = note())]
            noted: bool,
        },
    }
    let other_threads = |lines: usize, one_thread: bool| {
        let (_directory, path) = file(format!("{{\"type\":\"Seen\"}}{:1000}\n", "").repeat(lines));
        let reader = jsonl::open::<Traced>(&path).unwrap();
        assert_eq!(
            if one_thread {
                reader.one_thread()
            } else {
                reader
            }
            .into_vec()
            .unwrap()
            .len(),
            lines
        );
        let threads: Vec<_> = THREADS.lock().unwrap().drain(..).collect();
        assert_eq!(threads.len(), lines, "each line is decoded once");
        threads
            .into_iter()
            .filter(|&id| id != thread::current().id())
            .collect::<HashSet<_>>()
            .len()
    };
    let (_directory, path) = file(format!("{{\"type\":\"Seen\"}}{:1000}\n", "").repeat(3000));
    let log = Options::new()
        .one_thread()
        .open_read_only::<Traced>(&path)
        .unwrap();
    log.fold(foldlog::Fold::new(()).on(|(), _: &Traced| ()))
        .unwrap();
    assert_eq!(
        std::mem::take(&mut *THREADS.lock().unwrap()),
        [thread::current().id(); 3000]
    );

    assert_eq!(other_threads(500, false), 0);
    assert_eq!(other_threads(3000, true), 0);
    assert_eq!(
        other_threads(3000, false) > 0,
        thread::available_parallelism().unwrap().get() > 1
    );
}

#[test]
fn a_panic_further_on_does_not_hide_the_first_error() {
    fn fail() -> bool {
        panic!("this upcaster is never reached in order")
    }
    #[derive(Debug, EventSourced)]
    enum Fragile {
        Seen {
            #[event(since = 2, default = fail())]
            noted: bool,
        },
    }
    let (_directory, path) = file(format!(
        "oops\n{}",
        format!("{{\"type\":\"Seen\"}}{:1000}\n", "").repeat(3000)
    ));
    assert_eq!(jsonl::read::<Fragile>(&path).unwrap_err().line(), Some(1));
}
