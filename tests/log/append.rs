//! Appending, alone and in company.

use std::fs;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use foldlog::log::Log;
use foldlog::{ErrorKind, jsonl};

use crate::*;

#[test]
fn appends_give_the_new_position() {
    let (_directory, path) = scratch();
    let log = open(&path);
    assert_eq!((log.position(), log.append_all(&[]).unwrap()), (0, 0));
    assert_eq!(log.append(&add(1)).unwrap(), 1);
    assert_eq!(log.append_all(&[add(2), add(3)]).unwrap(), 3);
    drop(log);
    assert_eq!(open(&path).position(), 3);
}

#[test]
fn one_refused_event_refuses_its_batch() {
    #[derive(foldlog::EventSourced)]
    enum Reading {
        Taken { value: f64 },
    }
    let (_directory, path) = scratch();
    let log = Log::open(&path).unwrap();
    let error = log
        .append_all(&[1.0, f64::NAN].map(|value| Reading::Taken { value }))
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (ErrorKind::Refused, Some(&*path))
    );
    assert_eq!((log.position(), fs::read(&path).unwrap()), (0, vec![]));
}

#[test]
fn a_conflict_gives_the_position_that_the_log_has_reached() {
    let (_directory, path) = scratch();
    let log = open(&path);
    log.append_all(&[add(1), add(2)]).unwrap();
    let error = log.append_at(1, &[add(3)]).unwrap_err();
    assert_eq!(
        (error.kind(), error.position()),
        (ErrorKind::Conflict, Some(2))
    );
}

#[test]
fn of_racing_appends_at_one_position_one_wins() {
    let (_directory, path) = scratch();
    let log = open(&path);
    for expected in 0..20 {
        let outcomes: Vec<_> = thread::scope(|scope| {
            let racers =
                [(); 4].map(|()| scope.spawn(|| log.append_at(expected, &[add(expected)])));
            racers
                .map(|racer| racer.join().unwrap().map_err(|error| error.kind()))
                .into()
        });
        assert_eq!(
            outcomes
                .iter()
                .filter(|&outcome| *outcome == Ok(expected + 1))
                .count(),
            1
        );
        assert_eq!(
            outcomes
                .iter()
                .filter(|&outcome| *outcome == Err(ErrorKind::Conflict))
                .count(),
            3
        );
    }
    assert_holds(&path, &(0..20).map(add).collect::<Vec<_>>());
}

#[test]
fn eight_threads_leave_whole_batches_and_no_gaps() {
    let (_directory, path) = scratch();
    let log = open(&path);
    let mut acknowledged: Vec<_> = thread::scope(|scope| {
        let log = &log;
        let append = move |n| (log.append_all(&[add(n), say(n.to_string())]).unwrap(), n);
        let threads: Vec<_> = (0..8)
            .map(|t| scope.spawn(move || (t * 50..(t + 1) * 50).map(append).collect::<Vec<_>>()))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    acknowledged.sort();
    assert!(
        acknowledged
            .iter()
            .map(|&(position, _)| position)
            .eq((2..=800).step_by(2))
    );
    let expected: Vec<_> = acknowledged
        .iter()
        .flat_map(|&(_, n)| [add(n), say(n.to_string())])
        .collect();
    assert_holds(&path, &expected);
}

#[test]
fn async_and_blocking_appends_mix() {
    let (_directory, path) = scratch();
    let log = Arc::new(open(&path));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let mut acknowledged = thread::scope(|scope| {
        let blocking = scope.spawn(|| {
            (100..200)
                .map(|n| (log.append(&add(n)).unwrap(), add(n)))
                .collect::<Vec<_>>()
        });
        let tasks = (0..100).map(|n| {
            let log = Arc::clone(&log);
            runtime.spawn(async move { (log.append_async(&add(n)).await.unwrap(), add(n)) })
        });
        let tasks: Vec<_> = tasks.collect();
        let mut done: Vec<_> = tasks
            .into_iter()
            .map(|task| runtime.block_on(task).unwrap())
            .collect();
        done.extend(blocking.join().unwrap());
        done
    });
    acknowledged.sort_by_key(|&(position, _)| position);
    assert_holds(
        &path,
        &acknowledged
            .into_iter()
            .map(|(_, event)| event)
            .collect::<Vec<_>>(),
    );

    drop(log.append_async(&say("never polled")));
    assert_eq!(
        runtime
            .block_on(log.append_at_async(7, &[add(0)]))
            .unwrap_err()
            .kind(),
        ErrorKind::Conflict
    );
    assert_eq!(
        runtime
            .block_on(log.append_all_async(&[add(0), add(0)]))
            .unwrap(),
        202
    );
    drop(log);
    assert_eq!(open(&path).position(), 202);
}

#[test]
fn readers_see_only_whole_batches_during_appends() {
    for plain in [String::new(), format!("{A}\n").repeat(3)] {
        let (_directory, path) = file(plain);
        let (log, done) = (open_waived(&path), AtomicBool::new(false));
        let batch = vec![say("x".repeat(9000)); 3];
        thread::scope(|scope| {
            scope.spawn(|| {
                for _ in 0..40 {
                    log.append_all(&batch).unwrap();
                }
                done.store(true, Ordering::Relaxed);
            });
            let read_only = Log::<Event>::open_read_only(&path).unwrap();
            while !done.load(Ordering::Relaxed) {
                assert_eq!(
                    read_only
                        .rfind(|_| true)
                        .unwrap()
                        .map_or(0, |last| last.position)
                        % 3,
                    0
                );
                assert_eq!(jsonl::read::<Event>(&path).unwrap().len() % 3, 0);
            }
        });
        assert_eq!(
            jsonl::read::<Event>(&path).unwrap().len() as u64,
            log.position()
        );
    }
}

#[test]
fn a_half_written_batch_is_no_error_while_its_writer_lives() {
    let plain = format!("{A}\n");
    let text = logged(&plain, [&[add(2), add(3)][..]]);
    let (_directory, path) = file(&plain);
    let _writer = open(&path);
    let mut file = fs::File::options().append(true).open(&path).unwrap();
    for byte in text.trim_end().bytes().skip(plain.len()) {
        assert_eq!(jsonl::read::<Event>(&path).unwrap(), [add(1)]);
        file.write_all(&[byte]).unwrap();
    }
    assert_holds(&path, &[add(1), add(2), add(3)]);
}

#[test]
fn an_append_fails_once_the_file_is_no_longer_the_logs() {
    let changes: [fn(&Path); 4] = [
        |path| fs::remove_file(path).unwrap(),
        |path| {
            let copy = path.with_extension("copy");
            fs::copy(path, &copy)
                .and_then(|_| fs::rename(&copy, path))
                .unwrap();
        },
        |path| fs::write(path, "").unwrap(),
        |path| writeln!(fs::File::options().append(true).open(path).unwrap(), "{B}").unwrap(),
    ];
    for change in changes {
        let (_directory, path) = scratch();
        let log = open(&path);
        log.append(&add(1)).unwrap();
        change(&path);
        let before = fs::read(&path).ok();
        for error in [log.append(&add(2)), log.append_at(1, &[add(2)])] {
            assert_eq!(error.unwrap_err().kind(), ErrorKind::FileChanged);
        }
        assert_eq!(fs::read(&path).ok(), before);
    }
}

#[test]
fn write_refuses_an_open_log() {
    let (_directory, path) = scratch();
    let log = open(&path);
    log.append(&add(1)).unwrap();
    assert_eq!(
        jsonl::write(&path, &[add(9)]).unwrap_err().kind(),
        ErrorKind::Locked
    );
    log.append(&add(2)).unwrap();
    assert_holds(&path, &[add(1), add(2)]);
    drop(log);
    jsonl::write(&path, &[add(9)]).unwrap();
    assert_holds(&path, &[add(9)]);
}
