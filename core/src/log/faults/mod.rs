//! The log on a disk that fills up, fails to sync and loses power.

mod rewrite;
mod sim;
mod unsynced;

use std::fs;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use tempfile::TempDir;

use self::sim::Sim;
use super::{Log, Options};
use crate::error::ErrorKind;
use crate::jsonl;

#[derive(Debug, Clone, PartialEq, foldlog_macros::EventSourced)]
enum Event {
    Said { n: usize, text: String },
}

fn said(n: usize, len: usize) -> Event {
    Event::Said {
        n,
        text: "é".repeat(len / 2),
    }
}

fn scratch() -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("log.jsonl");
    (directory, path)
}

fn open(path: &Path, sim: &Sim) -> Log<Event> {
    Options::new().open_on(path, Box::new(sim.clone())).unwrap()
}

fn all(log: &super::History<Event>) -> Vec<Event> {
    log.read_after(0)
        .unwrap()
        .map(|stored| stored.unwrap().event)
        .collect()
}

/// The events of a file that a power cut left as `bytes`. The log must also take an append.
fn reboot(bytes: &[u8]) -> Vec<Event> {
    let (_directory, path) = scratch();
    fs::write(&path, bytes).unwrap();
    let read_only = all(&Log::open_read_only(&path).unwrap());
    let log = open(&path, &Sim::new(&path));
    let events = all(&log);
    assert_eq!(read_only, events);
    // Only a rewrite, which writes format 2, leaves positions that have no event.
    let position = match bytes.windows(9).any(|it| it == b"\"_log\":[2") {
        true => log.position(),
        false => events.len() as u64,
    };
    assert_eq!(log.append(&said(0, 0)).unwrap(), position + 1);
    assert_eq!(jsonl::read::<Event>(&path).unwrap()[..events.len()], events);
    events
}

fn worst_cut(sim: &Sim) -> Vec<u8> {
    sim.state()
        .platter
        .worst_cut()
        .expect("the file's name is synced")
}

#[test]
fn a_full_disk_fails_the_call_and_leaves_no_fragment() {
    for room in (0..300).step_by(7) {
        let (_directory, path) = scratch();
        let sim = Sim::new(&path);
        let log = open(&path, &sim);
        log.append(&said(1, 10)).unwrap();
        let before = fs::read(&path).unwrap();
        let batch = [said(2, 100), said(3, 100)];

        sim.state().capacity = Some(before.len() + room);
        let error = log.append_all(&batch).unwrap_err();
        assert_eq!(
            error.io_error().unwrap().kind(),
            std::io::ErrorKind::StorageFull
        );
        assert_eq!(
            (log.position(), fs::read(&path).unwrap()),
            (1, before.clone())
        );
        assert_eq!(worst_cut(&sim), before);

        sim.state().capacity = None;
        assert_eq!(log.append_all(&batch).unwrap(), 3);
        assert_eq!(
            reboot(&worst_cut(&sim)),
            [said(1, 10), said(2, 100), said(3, 100)]
        );
    }
}

#[test]
fn a_fragment_that_cannot_be_removed_is_not_built_on() {
    let (_directory, path) = scratch();
    let sim = Sim::new(&path);
    let log = open(&path, &sim);
    sim.state().capacity = Some(20);
    sim.state().truncate_fails = true;
    assert_eq!(log.append(&said(1, 10)).unwrap_err().kind(), ErrorKind::Io);
    sim.state().capacity = None;
    assert_eq!(
        log.append(&said(1, 10)).unwrap_err().kind(),
        ErrorKind::Poisoned
    );
    drop(log);
    assert_eq!(
        Log::<Event>::open(&path).unwrap().torn_tail().unwrap().len,
        20
    );
}

#[test]
fn nothing_is_acknowledged_on_top_of_a_failed_sync() {
    for truncate_fails in [false, true] {
        let (_directory, path) = scratch();
        let sim = Sim::new(&path);
        let log = open(&path, &sim);
        log.append(&said(1, 10)).unwrap();
        sim.state().syncs_left = Some(0);
        sim.state().truncate_fails = truncate_fails;
        assert_eq!(
            log.append(&said(2, 3000)).unwrap_err().kind(),
            ErrorKind::Io
        );

        sim.state().syncs_left = None;
        assert_eq!(
            log.append(&said(3, 10)).unwrap_err().kind(),
            ErrorKind::Poisoned
        );
        assert_eq!(all(&log), [said(1, 10)]);
        drop(log);

        // The failed line is still in the cache if it could not be cut off, and looks sound.
        let log = open(&path, &sim);
        log.append(&said(4, 10)).unwrap();
        assert_eq!(log.position(), 2 + u64::from(truncate_fails));
        assert_eq!(reboot(&worst_cut(&sim)), all(&log));
    }
}

#[test]
fn a_failed_sync_of_waived_appends_is_made_good_after_reopening() {
    let (_directory, path) = scratch();
    let sim = Sim::new(&path);
    let log = Options::new()
        .waive_fsync()
        .open_on(&path, Box::new(sim.clone()))
        .unwrap();
    let events: Vec<_> = (0..9).map(|n| said(n, 700)).collect();
    events.iter().for_each(|event| drop(log.append(event)));
    sim.state().syncs_left = Some(0);
    assert_eq!(log.sync().unwrap_err().kind(), ErrorKind::Io);
    drop(log);

    sim.state().syncs_left = None;
    open(&path, &sim).sync().unwrap();
    assert_eq!(reboot(&worst_cut(&sim)), events);
}

#[test]
fn any_power_cut_keeps_what_was_synced_and_only_whole_batches() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (_directory, path) = scratch();
        let mut events: Vec<_> = (0..rng.usize(..3))
            .map(|n| said(n, rng.usize(..600)))
            .collect();
        if !events.is_empty() {
            jsonl::write(&path, &events).unwrap();
            let text = fs::read_to_string(&path).unwrap();
            fs::write(&path, if rng.bool() { text.trim_end() } else { &text }).unwrap();
        }
        let waive = rng.bool();
        let options = if waive {
            Options::new().waive_fsync()
        } else {
            Options::new()
        };
        let sim = Sim::new(&path);
        let mut log = options.open_on(&path, Box::new(sim.clone())).unwrap();
        let (mut ends, mut durable) = (vec![events.len()], events.len());
        for _ in 0..6 {
            let batch: Vec<_> = (0..rng.usize(1..5))
                .map(|n| said(events.len() + n, rng.usize(..900)))
                .collect();
            log.append_all(&batch).unwrap();
            events.extend(batch);
            ends.push(events.len());
            let moments = std::mem::take(&mut sim.state().moments);
            for platter in moments.iter().flat_map(|platter| [platter; 2]) {
                let survivors = reboot(&platter.random_cut(&mut rng));
                assert!(
                    survivors.len() >= durable && ends.contains(&survivors.len()),
                    "seed {seed}"
                );
                assert_eq!(survivors, events[..survivors.len()], "seed {seed}");
            }
            if !waive || rng.u8(..4) == 0 && log.sync().is_ok() {
                durable = events.len();
                assert_eq!(reboot(&worst_cut(&sim)), events, "seed {seed}");
            }
            if rng.u8(..4) == 0 {
                drop(log);
                log = options.open_on(&path, Box::new(sim.clone())).unwrap();
            }
        }
    }
}

#[test]
fn a_batch_that_is_synced_midway_is_still_all_or_nothing() {
    let (_directory, path) = scratch();
    let sim = Sim::new(&path);
    let log = open(&path, &sim);
    log.append(&said(0, 0)).unwrap();
    let (syncs, mut rng) = (sim.state().syncs, Rng::with_seed(1));
    sim.state().moments.clear();
    log.append_all(&vec![said(1, 100_000); 4]).unwrap();
    assert_eq!(sim.state().syncs, syncs + 2);
    for platter in sim.state().moments.iter().flat_map(|platter| [platter; 3]) {
        assert!([1, 5].contains(&reboot(&platter.random_cut(&mut rng)).len()));
    }
}

#[test]
fn follow_reports_a_line_that_was_taken_back() {
    let (_directory, path) = scratch();
    let sim = Sim::new(&path);
    let log = open(&path, &sim);
    log.append(&said(1, 10)).unwrap();
    let follow = Arc::new(Mutex::new(
        Log::<Event>::open_read_only(&path)
            .unwrap()
            .follow(1)
            .unwrap(),
    ));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let (following, seeing) = (Arc::clone(&follow), Arc::clone(&seen));
    sim.state().before_sync = Some(Arc::new(move || {
        let next = following.lock().unwrap().next_timeout(Duration::ZERO);
        seeing.lock().unwrap().push(
            next.map(|stored| stored.map(|stored| stored.event))
                .map_err(|e| e.kind()),
        );
    }));
    sim.state().syncs_left = Some(0);
    log.append(&said(2, 10)).unwrap_err();
    assert_eq!(
        *seen.lock().unwrap(),
        [Ok(Some(said(2, 10))), Err(ErrorKind::FileChanged)]
    );
}

#[test]
fn the_file_survives_a_power_cut_right_after_its_first_append() {
    let (_directory, path) = scratch();
    let sim = Sim::new(&path);
    let log = open(&path, &sim);
    assert_eq!(sim.state().platter.worst_cut(), None);
    log.append(&said(1, 10)).unwrap();
    assert_eq!(reboot(&worst_cut(&sim)), [said(1, 10)]);
}

#[test]
fn appends_that_arrive_during_a_sync_share_the_next_and_do_not_block_their_task() {
    let (_directory, path) = scratch();
    let sim = Sim::new(&path);
    let log = open(&path, &sim);
    log.append(&said(0, 0)).unwrap();
    let syncs = sim.state().syncs;
    let (entered, entering) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    sim.state().before_sync = Some(Arc::new(move || {
        entered.send(()).unwrap();
        let _ = released.lock().unwrap().recv();
    }));
    thread::scope(|scope| {
        scope.spawn(|| log.append(&said(1, 0)).unwrap());
        entering.recv().unwrap();
        for n in 2..10 {
            // Polled once and dropped, while the disk is stalled.
            let append = pin!(log.append_async(&said(n, 0)));
            assert!(
                append
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            );
        }
        drop(release);
    });
    drop(log);
    assert_eq!(sim.state().syncs, syncs + 2);
    assert_eq!(
        reboot(&worst_cut(&sim)),
        (0..10).map(|n| said(n, 0)).collect::<Vec<_>>()
    );
}

#[test]
fn plain_lines_are_written_again_only_before_the_first_append() {
    let (_directory, path) = scratch();
    jsonl::write(&path, &vec![said(0, 500); 20]).unwrap();
    let sim = Sim::new(&path);
    let written = [1, 2].map(|n| {
        sim.state().written = 0;
        open(&path, &sim).append(&said(n, 0)).unwrap();
        sim.state().written
    });
    assert!(written[0] > 10_000 && written[1] < 500, "{written:?}");
}
