//! Recording events through a `Live`.

use std::collections::BTreeSet;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Arc, Barrier};
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use foldlog::{Buffer, ErrorKind, EventSourced, Evicted, Fold, Live, Until, jsonl};

use crate::chat::*;

pub(crate) fn transcript() -> Buffer<Chat, Vec<u64>> {
    Buffer::new(3).with(Fold::new(Vec::new()).on(|mut seen: Vec<u64>, add: Add| {
        seen.push(*add.n);
        seen
    }))
}

pub(crate) fn logged(scratch: &Scratch) -> Vec<u64> {
    let events = jsonl::read(&scratch.path).unwrap();
    let mut buffer = transcript();
    buffer.extend(events);
    buffer.state().clone()
}

#[test]
fn a_recorded_event_is_in_the_file_and_in_the_state() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    assert_eq!(live.record(add(1)).unwrap(), 1);
    assert_eq!(live.record_all([add(2), add(3)]).unwrap(), 3);
    assert_eq!(live.record_all([]).unwrap(), 3);
    assert_eq!((live.state().unwrap(), live.position()), (6, 3));
    assert_eq!(logged(&scratch), [1, 2, 3]);
}

#[test]
fn the_history_answers_what_was_evicted() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    live.record_all([BUSY, add(1), add(2), add(3)]).unwrap();
    assert_eq!(
        live.read(|chat| chat.rfind(is_status).err()).unwrap(),
        Some(Evicted)
    );
    assert_eq!(
        live.history().rfind(is_status).unwrap().unwrap().event,
        BUSY
    );
}

#[test]
fn a_refused_batch_changes_neither_the_file_nor_the_state() {
    #[derive(EventSourced)]
    enum Gauge {
        Read { value: f64 },
    }
    let scratch = Scratch::new();
    let count = Fold::new(0).on(|count: u32, _: &Gauge| count + 1);
    let live = Live::open(&scratch.path, Buffer::new(3).with(count)).unwrap();
    let refused = live.record_all([1.0, f64::NAN].map(|value| Gauge::Read { value }));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(live.state().unwrap(), 0);
    assert_eq!(fs::read(&scratch.path).unwrap(), b"");
}

#[test]
#[cfg(unix)]
fn an_append_that_fails_leaves_the_state_as_it_was() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    live.record(add(1)).unwrap();
    fs::remove_file(&scratch.path).unwrap();
    live.record(add(2)).unwrap_err();
    assert_eq!((live.state().unwrap(), live.position()), (1, 1));
}

#[test]
fn a_buffer_that_has_events_is_refused() {
    let scratch = Scratch::new();
    for capacity in [0, 5] {
        let mut buffer = Buffer::new(capacity);
        buffer.push(add(1));
        assert_eq!(
            Live::open(&scratch.path, buffer).unwrap_err().kind(),
            ErrorKind::Refused
        );
    }
}

#[test]
fn a_line_that_cannot_be_read_fails_the_open_and_is_named() {
    let scratch = Scratch::new();
    scratch
        .log()
        .append_all(&Vec::from_iter((0..20_000).map(add)))
        .unwrap();
    let text = fs::read_to_string(&scratch.path).unwrap();
    fs::write(&scratch.path, text.replacen(r#""n":5,"#, r#""n":6,"#, 1)).unwrap();
    let error = Live::open(&scratch.path, Buffer::<Chat>::new(3)).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Damage, Some(6)));
}

#[test]
fn a_torn_tail_is_reported_and_not_in_the_state() {
    let scratch = Scratch::new();
    scratch.sum().record_all([add(1), add(2)]).unwrap();
    let mut text = fs::read_to_string(&scratch.path).unwrap();
    text.push_str(r#"{"type":"Ad"#);
    fs::write(&scratch.path, text).unwrap();
    let live = scratch.sum();
    assert_eq!(
        (live.state().unwrap(), live.torn_tail().unwrap().after),
        (3, 2)
    );
}

#[test]
fn threads_update_the_state_in_the_order_of_the_log() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, transcript()).unwrap();
    thread::scope(|scope| {
        for thread in 0..8 {
            let live = &live;
            scope.spawn(move || {
                for n in (0..50).map(|n| 2 * (thread * 50 + n)) {
                    let position = live.record_all([add(n), add(n + 1)]).unwrap();
                    let seen = live.state().unwrap();
                    assert_eq!(seen[position as usize - 2..][..2], [n, n + 1]);
                    assert_eq!(seen.len() % 2, 0, "half a batch was seen");
                }
            });
        }
    });
    assert_eq!(live.state().unwrap().len(), 800);
    assert_eq!(live.state().unwrap(), logged(&scratch));
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_update_the_state_in_the_order_of_the_log() {
    let scratch = Scratch::new();
    let live = Arc::new(Live::open(&scratch.path, transcript()).unwrap());
    let mut tasks = tokio::task::JoinSet::new();
    for n in 0..200 {
        let live = Arc::clone(&live);
        tasks.spawn(async move { (n, live.record_async(add(n)).await.unwrap()) });
    }
    let positions = tasks.join_all().await;
    let seen = live.state().unwrap();
    assert!(
        positions
            .iter()
            .all(|&(n, position)| seen[position as usize - 1] == n)
    );
    assert_eq!(seen, logged(&scratch));

    let late = live.record_at_async(199, [add(0)]).await;
    assert_eq!(late.unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(live.record_at_async(200, [add(0)]).await.unwrap(), 201);
}

#[test]
fn records_that_queue_behind_a_slow_reader_do_not_block_and_share_a_sync() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, transcript()).unwrap();
    let turn = Barrier::new(2);
    thread::scope(|scope| {
        scope.spawn(|| live.read(|_| [turn.wait(), turn.wait()]));
        turn.wait();
        for n in 0..50 {
            let record = pin!(live.record_async(add(n)));
            assert!(
                record
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            );
        }
        turn.wait();
    });
    live.until(|seen| seen.len() == 50).wait().unwrap();
    assert_eq!(live.state().unwrap(), Vec::from_iter(0..50));

    // Each line says how far the file had been synced when it was written.
    let synced = |line: &str| {
        let key = &serde_json::from_str::<serde_json::Value>(line).unwrap()["_log"];
        key[1].as_u64().unwrap() - key[4].as_u64().unwrap()
    };
    let syncs = BTreeSet::from_iter(
        fs::read_to_string(&scratch.path)
            .unwrap()
            .lines()
            .map(synced),
    );
    assert!(syncs.len() <= 2, "{syncs:?}");
}

#[test]
fn a_record_whose_future_is_dropped_reaches_both_the_log_and_the_state() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, transcript()).unwrap();
    let _ = pin!(live.record_async(add(1))).poll(&mut Context::from_waker(Waker::noop()));
    live.record(add(2)).unwrap();
    assert_eq!(live.state().unwrap(), [1, 2]);
    assert_eq!(logged(&scratch), [1, 2]);
}

#[test]
fn decisions_made_at_a_position_never_overdraw() {
    let scratch = Scratch::new();
    let live = Live::replay(scratch.log(), Buffer::new(3).with(sum_from(0))).unwrap();
    let spend = || {
        loop {
            let position = live.position();
            if live.state().unwrap() >= 300 {
                return;
            }
            if let Err(error) = live.record_at(position, [add(1)]) {
                assert_eq!(error.kind(), ErrorKind::Conflict);
            }
        }
    };
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(spend)));
    assert_eq!(live.state().unwrap(), 300);
}

#[test]
fn a_step_that_panics_poisons_the_state_and_spares_the_log() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, Buffer::new(3).with(superstitious())).unwrap();
    live.record(add(1)).unwrap();
    let waiting = live.until(|sum| *sum > 1);

    let error = live.record_all([add(2), add(13), add(3)]).unwrap_err();
    assert!(
        error.to_string().contains("the events are in the log"),
        "{error}"
    );
    let errors = [
        error,
        waiting.wait().unwrap_err(),
        live.until(|_| true).wait().unwrap_err(),
        live.state().unwrap_err(),
        live.read(|chat| chat.recent().len()).unwrap_err(),
        live.record(add(4)).unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Poisoned; 6]);
    live.checkpoint().unwrap_err();

    drop(live);
    assert_eq!(logged(&scratch), [1, 2, 13, 3]);
    assert_eq!(scratch.sum().state().unwrap(), 19);
}

#[test]
fn a_step_that_panics_in_a_replay_is_an_error_with_its_position_and_message() {
    for before in [2, 20_000] {
        let scratch = Scratch::new();
        // The first line gives two events, so positions and counts differ.
        fs::write(&scratch.path, r#"{"type":"Ended","last":""}"#).unwrap();
        scratch.log().append_all(&vec![add(1); before]).unwrap();
        let buffer = || Buffer::new(3).with(superstitious());
        let live = scratch.resume(buffer());
        live.checkpoint().unwrap();
        let recorded = live.record_all([add(13), add(1)]).unwrap_err();
        assert!(recorded.to_string().contains("unlucky"), "{recorded}");
        drop(live);

        let replayed = Live::open(&scratch.path, buffer());
        let resumed = Live::resume(scratch.log(), buffer(), foldlog::Checkpoints::new());
        for error in [replayed.unwrap_err(), resumed.unwrap_err()] {
            assert_eq!(
                (error.kind(), error.position()),
                (ErrorKind::Poisoned, Some(before as u64 + 2))
            );
            assert!(error.to_string().contains("unlucky"), "{error}");
        }
    }
}

#[test]
fn a_query_that_panics_poisons_nothing() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    thread::scope(|scope| scope.spawn(|| live.read(|_| panic!("in a query"))).join()).unwrap_err();
    live.record(add(1)).unwrap();
    assert_eq!(live.state().unwrap(), 1);
}

#[test]
fn using_a_live_inside_its_own_query_panics_rather_than_hangs() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    let uses: [fn(&Live<Chat, u64>); 5] = [
        |live| _ = live.record(add(1)),
        |live| _ = live.state(),
        |live| _ = live.until(|_| true),
        |live| _ = live.checkpoint(),
        |live| _ = live.sync(),
    ];
    for attempt in uses {
        let panic = catch_unwind(AssertUnwindSafe(|| live.read(|_| attempt(&live)))).unwrap_err();
        assert!(
            panic
                .downcast_ref::<&str>()
                .unwrap()
                .contains("inside its own")
        );
    }
    let waits: [fn(Until<'_>); 3] = [
        |until| _ = until.wait(),
        |until| _ = until.wait_timeout(Duration::from_secs(60)),
        |until| _ = pin!(until).poll(&mut Context::from_waker(Waker::noop())),
    ];
    for wait in waits {
        let until = live.until(|sum| *sum == 9);
        catch_unwind(AssertUnwindSafe(|| live.read(|_| wait(until)))).unwrap_err();
    }
    live.record(add(2)).unwrap();
    assert_eq!(
        live.read(|chat| (*chat.state(), live.position())).unwrap(),
        (2, 1)
    );
}

#[test]
fn a_state_needs_no_serde_to_be_replayed() {
    struct Plain(std::cell::Cell<u64>);
    fn shared(_: &(impl Send + Sync)) {}

    let scratch = Scratch::new();
    scratch.log().append(&add(4)).unwrap();
    let fold = Fold::new(Plain(0.into())).on(|_: Plain, add: Add| Plain((*add.n).into()));
    let live = Live::open(&scratch.path, Buffer::<Chat>::new(3).with(fold)).unwrap();
    shared(&live);
    assert_eq!(live.read(|chat| chat.state().0.get()).unwrap(), 4);
    assert_eq!(live.checkpoint().unwrap_err().kind(), ErrorKind::Refused);
}
