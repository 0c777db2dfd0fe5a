//! Rewriting a log, and format 2, which keeps the positions of what survives.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fastrand::Rng;
use foldlog::{EventSourced, Rewrite};

use crate::*;

/// Never regenerate this file: every later release must open it as it is.
const SAMPLE: &str = include_str!("format-2.jsonl");

fn records(log: &Log<Event>, after: u64) -> Vec<Stored<Event>> {
    log.read_after(after).unwrap().map(Result::unwrap).collect()
}

fn drop_add(unwanted: u64) -> impl Fn(&Event) -> Rewrite<Event> {
    move |event| match *event == add(unwanted) {
        true => Rewrite::Drop,
        false => Rewrite::Keep,
    }
}

#[test]
fn the_format_2_sample_opens_and_takes_appends() {
    let manual = include_str!("../../docs/log-format.md");
    assert!(manual.replace('\r', "").contains(SAMPLE));
    let (_directory, path) = file(SAMPLE);
    let log = open(&path);
    let places = records(&log, 0).into_iter();
    assert_eq!(
        Vec::from_iter(places.map(|it| (it.position, it.time.is_some()))),
        [(1, false), (3, false), (4, true), (7, true), (7, true)]
    );
    log.rewrite(|_| Rewrite::Keep).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), SAMPLE);

    assert_eq!(log.append(&add(10)).unwrap(), 10);
    let events = [add(1), add(3), add(4), say("héllo"), add(7), add(10)];
    assert_holds(&path, &events);
    let unchecked = jsonl::open::<Event>(&path).unwrap().ignore_log();
    assert_eq!(unchecked.into_vec().unwrap(), events);
    assert_eq!(salvaged(fs::read(&path).unwrap()), (events.into(), vec![]));
}

#[test]
fn a_lost_or_repeated_line_of_format_2_is_not_taken_for_a_gap() {
    let lines = Vec::from_iter(SAMPLE.split_inclusive('\n'));
    for index in 0..lines.len() - 1 {
        let lost = [&lines[..index], &lines[index + 1..]].concat();
        let repeated = [&lines[..index + 2], &lines[index + 1..]].concat();
        for (text, line) in [(lost, index + 1), (repeated, index + 3)] {
            let (_directory, path) = file(text.concat());
            for read in jsonl_reads(&path) {
                let error = read.unwrap_err();
                let expected = (ErrorKind::Damage, Some(line as u64));
                assert_eq!((error.kind(), error.line()), expected);
            }
        }
    }
}

#[test]
fn survivors_keep_their_positions_and_times_in_every_reader() {
    for seed in 0..25 {
        let mut rng = Rng::with_seed(seed);
        let (_directory, path) = file(format!("{A}\n").repeat(rng.usize(..5)));
        let mut log = open_waived(&path);
        for _ in 0..3 {
            for _ in 0..rng.u8(..4) {
                let len = rng.usize(..2000);
                let batch = (0..rng.u64(1..5)).flat_map(|n| [add(n), say("x".repeat(len))]);
                log.append_all(&Vec::from_iter(batch)).unwrap();
            }
            let (position, odds) = (log.position(), rng.usize(2..8));
            let (mut before, mut expected) = (records(&log, 0).into_iter(), Vec::new());
            let mut counts = [0; 3];
            let done = log.rewrite(|event| {
                let (mut record, choice) = (before.next().unwrap(), rng.usize(..odds));
                assert_eq!(*event, record.event);
                counts[choice.min(2)] += 1;
                let edit = match choice {
                    0 => return Rewrite::Drop,
                    1 => Rewrite::Replace(say("new")),
                    _ => Rewrite::Keep,
                };
                if let Rewrite::Replace(new) = &edit {
                    record.event = new.clone();
                }
                expected.push(record);
                edit
            });
            let done = done.unwrap();
            assert_eq!([done.dropped, done.replaced, done.kept], counts);
            if rng.bool() {
                drop(log);
                log = open_waived(&path);
            }
            assert_eq!((log.position(), log.torn_tail()), (position, None));
            assert_eq!(records(&log, 0), expected, "seed {seed}");
            let events = Vec::from_iter(expected.iter().map(|it| it.event.clone()));
            assert_holds(&path, &events);
            assert_eq!(salvaged(fs::read(&path).unwrap()), (events, vec![]));
            let after = rng.u64(..=position);
            expected.retain(|record| record.position > after);
            assert_eq!(records(&log, after), expected, "seed {seed}");
        }
    }
}

#[test]
fn format_2_is_written_only_after_a_gap() {
    let batches = [&[add(2), say("a")][..], &[add(4)], &[add(5)]];
    let (_directory, path) = file(logged(&format!("{A}\n"), batches));
    let log = open(&path);
    let formats = || {
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.lines().map(serde_json::from_str::<serde_json::Value>);
        Vec::from_iter(lines.map(|line| line.unwrap()["_log"][0].as_u64().unwrap_or(0)))
    };
    log.rewrite(|event| Rewrite::Replace(event.clone()))
        .unwrap();
    assert_eq!(formats(), [0, 1, 1, 1, 1]);
    log.rewrite(drop_add(2)).unwrap();
    log.append(&add(6)).unwrap();
    assert_eq!(formats(), [0, 2, 1, 1, 1]);
}

#[test]
fn salvage_keeps_a_batch_with_a_gap_whole_or_not_at_all() {
    let batches = [&[add(1)][..], &[add(2), add(3), add(4), add(5)], &[add(6)]];
    let (_directory, path) = file(logged("", batches));
    open(&path).rewrite(drop_add(3)).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    for lost in ["\"n\":2", "\"n\":4", "\"n\":5"] {
        let rest = text.split_inclusive('\n').filter(|it| !it.contains(lost));
        assert_eq!(salvaged(String::from_iter(rest)).0, [add(1), add(6)]);
    }
}

#[test]
fn a_large_rewritten_log_folds_on_several_threads() {
    let (_directory, path) = scratch();
    let log = open_waived(&path);
    let events = (0..900).flat_map(|n| [add(n % 3), say("x".repeat(1500))]);
    let mut events = Vec::from_iter(events);
    log.append_all(&events).unwrap();
    log.rewrite(drop_add(1)).unwrap();
    events.retain(|event| *event != add(1));
    assert_eq!(log.fold(adds()).unwrap(), adds().run(&events));
}

#[test]
fn keep_leaves_hidden_text_and_replace_or_dropping_retired_lines_removes_it() {
    #[derive(Debug, Clone, PartialEq, EventSourced)]
    #[event(retired(Whispered { text: String }, with = nothing))]
    enum Note {
        Said { text: String },
    }
    fn nothing(_: note::WhisperedV1) -> [note::Versioned; 0] {
        []
    }
    let text = "{\"type\":\"Said\", \"text\":\"a\",\"by\":\"undeclared\"}\n\
                {\"type\":\"Whispered\",\"text\":\"retired\"}\n";
    let (_directory, path) = file(text);
    let log = Log::<Note>::open(&path).unwrap();
    let stored = || fs::read_to_string(&path).unwrap();
    assert_eq!(log.rewrite(|_| Rewrite::Keep).unwrap().retired, 1);
    assert_eq!(stored(), text);

    log.rewrite(|note| Rewrite::Replace(note.clone())).unwrap();
    assert!(!stored().contains("undeclared") && stored().contains("retired"));
    let done = log.rewrite_dropping_retired(|_| Rewrite::Keep).unwrap();
    assert_eq!((done.retired, done.kept, log.position()), (1, 1, 2));
    assert!(!stored().contains("retired"));
}

#[test]
fn a_rewrite_that_cannot_finish_changes_nothing() {
    #[derive(EventSourced)]
    enum Gauge {
        Read { value: f64 },
    }
    let (directory, path) = scratch();
    let log = Log::open(&path).unwrap();
    let read = |value| Gauge::Read { value };
    log.append(&read(1.0)).unwrap();
    let before = fs::read(&path).unwrap();

    let error = log
        .rewrite(|_| Rewrite::Replace(read(f64::NAN)))
        .unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Refused, Some(1)));
    let append_inside = |event: &Gauge| log.append(event).map(|_| Rewrite::Drop).unwrap();
    catch_unwind(AssertUnwindSafe(|| log.rewrite(append_inside))).unwrap_err();
    assert_eq!(fs::read(&path).unwrap(), before);
    assert!(!directory.path().join("log.jsonl.draft-1").exists());
    assert_eq!(log.append(&read(2.0)).unwrap(), 2);

    let grown = [&fs::read(&path).unwrap()[..], b"{}\n"].concat();
    let write_inside = |_: &Gauge| fs::write(&path, &grown).map(|()| Rewrite::Drop).unwrap();
    let error = log.rewrite(write_inside).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileChanged);
    assert_eq!(fs::read(&path).unwrap(), grown);
}

#[test]
fn a_rewritten_log_stays_locked_and_its_followers_get_an_error() {
    let (_directory, path) = scratch();
    let log = open(&path);
    log.append_all(&[add(1), add(2)]).unwrap();
    let mut follow = log.follow(2).unwrap();
    log.rewrite(drop_add(2)).unwrap();
    let second = Log::<Event>::open(&path).unwrap_err();
    assert_eq!(second.kind(), ErrorKind::Locked);
    let error = follow.next_timeout(Duration::ZERO).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileChanged);

    let mut follow = log.follow(1).unwrap();
    assert_eq!(follow.next_timeout(Duration::ZERO).unwrap(), None);
    log.append(&add(3)).unwrap();
    assert_eq!(follow.next().unwrap().unwrap().position, 3);
}

#[test]
#[cfg(unix)]
fn a_rewrite_goes_through_a_link_and_keeps_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (directory, path) = file(format!("{A}\n{B}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let link = directory.path().join("link.jsonl");
    symlink(&path, &link).unwrap();
    let log = open(&link);
    log.rewrite(drop_add(1)).unwrap();
    log.append(&add(3)).unwrap();
    assert_holds(&path, &[add(2), add(3)]);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
