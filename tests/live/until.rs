//! Waiting for a state.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use foldlog::{Buffer, Live};

use crate::chat::*;

const MOMENT: Duration = Duration::from_millis(20);

#[test]
fn a_condition_that_holds_already_ends_the_wait_at_once() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    live.record(add(5)).unwrap();
    assert_eq!(live.until(|sum| *sum == 5).wait().unwrap(), 1);
}

#[test]
fn every_waiting_thread_is_woken_at_its_own_position() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    thread::scope(|scope| {
        for goal in 1..=4 {
            let until = live.until(move |sum| *sum >= 2 * goal);
            scope.spawn(move || assert_eq!(until.wait().unwrap(), 2 * goal));
        }
        thread::sleep(MOMENT);
        (0..8).for_each(|_| _ = live.record(add(1)).unwrap());
    });
}

#[test]
fn a_state_that_has_passed_by_the_time_of_the_wait_is_not_missed() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, Buffer::new(3).with(is_busy())).unwrap();
    let busy = live.until(|busy| *busy);
    live.record(BUSY).unwrap();
    live.record(IDLE).unwrap();
    assert_eq!(busy.wait_timeout(Duration::ZERO).unwrap(), Some(1));
}

#[test]
fn a_state_inside_a_batch_is_never_seen() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, Buffer::new(3).with(is_busy())).unwrap();
    let busy = live.until(|busy| *busy);
    live.record_all([BUSY, IDLE]).unwrap();
    assert_eq!(busy.wait_timeout(MOMENT).unwrap(), None);
}

#[test]
fn a_condition_that_panics_hurts_only_its_waiter() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    let (faulty, sound) = (
        live.until(|sum| 10 / (1 - sum) == 0),
        live.until(|sum| *sum == 1),
    );
    live.record(add(1)).unwrap();
    catch_unwind(AssertUnwindSafe(|| faulty.wait())).unwrap_err();
    assert_eq!(sound.wait().unwrap(), 1);
}

#[tokio::test]
async fn a_task_waits_without_blocking_the_one_that_records() {
    let scratch = Scratch::new();
    let live = Arc::new(scratch.sum());
    let waiter = tokio::spawn({
        let live = Arc::clone(&live);
        async move { live.until(|sum| *sum == 3).await }
    });
    for _ in 0..3 {
        tokio::task::yield_now().await;
        live.record_async(add(1)).await.unwrap();
    }
    assert_eq!(waiter.await.unwrap().unwrap(), 3);
}
