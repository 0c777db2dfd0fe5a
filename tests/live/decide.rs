//! Deciding from the state, and unsynced records.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::task::{Context, Waker};
use std::{fs, thread};

use foldlog::testing::given;
use foldlog::{Buffer, ErrorKind, Live, Log};

use crate::chat::*;
use crate::record::{logged, transcript};

fn spend(sum: &u64) -> Result<Vec<Chat>, &'static str> {
    match *sum < 100 {
        true => Ok(vec![add(1)]),
        false => Err("spent"),
    }
}

#[test]
fn eight_threads_decide_among_unsynced_records_and_exactly_the_limit_succeed() {
    given(sum_from(99), &[]).when(spend).then(&[add(1)]);
    let scratch = Scratch::new();
    let (live, done) = (scratch.sum(), AtomicBool::new(false));
    let successes: usize = thread::scope(|scope| {
        // This writer never pauses, and must not keep a decision from its turn.
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                live.record_unsynced(delta("…")).unwrap();
            }
        });
        let decide = |_: &u8| {
            live.record_unsynced(delta("?")).unwrap();
            live.decide(spend).unwrap().is_ok()
        };
        let threads = [(); 8].map(|()| scope.spawn(move || (0..25).filter(decide).count()));
        let counts = threads.map(|thread| thread.join());
        done.store(true, Ordering::Relaxed);
        counts.into_iter().map(Result::unwrap).sum()
    });
    assert_eq!((successes, live.state().unwrap()), (100, 100));
    assert_eq!(logged(&scratch), [1; 100]);
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_and_threads_decide_against_one_limit() {
    let scratch = Scratch::new();
    let live = Arc::new(scratch.sum());
    let mut tasks = tokio::task::JoinSet::new();
    for n in 0..150 {
        let live = Arc::clone(&live);
        match n % 10 {
            0 => tasks.spawn_blocking(move || live.decide(spend).unwrap()),
            _ => tasks.spawn(async move { live.decide_async(spend).await.unwrap() }),
        };
    }
    let mut outcomes = tasks.join_all().await;
    outcomes.sort();
    let expected = (1..=100).map(Ok).chain([Err("spent"); 50]);
    assert_eq!(outcomes, Vec::from_iter(expected));
}

#[test]
fn a_decision_sees_the_records_of_futures_that_are_never_polled_again() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, transcript()).unwrap();
    let count = |seen: &Vec<u64>| Ok::<_, ()>(vec![add(seen.len() as u64)]);
    let context = &mut Context::from_waker(Waker::noop());
    let (mut record, mut decision) = (
        pin!(live.record_async(add(7))),
        pin!(live.decide_async(count)),
    );
    let _ = record.as_mut().poll(context);
    let _ = decision.as_mut().poll(context);
    live.record_unsynced(add(8)).unwrap();
    assert_eq!(live.decide(count).unwrap(), Ok(4));
    assert_eq!(logged(&scratch), [7, 1, 8, 3]);
}

#[tokio::test]
async fn a_decision_that_panics_or_uses_its_live_records_nothing_and_poisons_nothing() {
    let scratch = Scratch::new();
    let live = Arc::new(scratch.sum());
    let reenter = |_: &u64| live.record(add(1)).map(|_| vec![add(2)]);
    catch_unwind(AssertUnwindSafe(|| live.decide(reenter))).unwrap_err();

    let shared = Arc::clone(&live);
    let task =
        tokio::spawn(async move { shared.decide_async::<()>(|_| panic!("undecided")).await });
    let panic = task.await.unwrap_err().into_panic();
    assert_eq!(panic.downcast_ref(), Some(&"undecided"));
    assert_eq!(live.decide(|_| Ok::<_, ()>(vec![])).unwrap(), Ok(0));
    assert_eq!(live.decide(spend).unwrap(), Ok(1));
}

#[tokio::test]
async fn a_poisoned_state_is_not_decided_from() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, Buffer::new(3).with(superstitious())).unwrap();
    let errors = [
        live.decide(|_| Ok::<_, &str>(vec![add(13)])),
        live.decide(spend),
        live.decide_async(spend).await,
    ];
    let kinds = errors.map(|error| error.unwrap_err().kind());
    assert_eq!(kinds, [ErrorKind::Poisoned; 3]);
    assert_eq!(logged(&scratch), [13]);
}

#[test]
fn a_decision_may_be_the_last_owner_of_its_live() {
    let scratch = Scratch::new();
    let live = Arc::new(scratch.sum());
    let ((release, released), owner) = (mpsc::channel::<()>(), Arc::clone(&live));
    let decision = move |sum: &u64| {
        released.recv().unwrap_err();
        drop(owner);
        spend(sum)
    };
    let _ = pin!(live.decide_async(decision)).poll(&mut Context::from_waker(Waker::noop()));
    drop((live, release));
    while Log::<Chat>::open(&scratch.path).is_err() {
        thread::yield_now();
    }
    assert_eq!(logged(&scratch), [1]);
}

#[test]
fn an_unsynced_record_never_overwrites_what_something_else_appended() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    for _ in 0..3 {
        live.record_unsynced(add(1)).unwrap();
    }
    let mut file = fs::File::options().append(true).open(&scratch.path);
    file.as_mut().unwrap().write_all(b"foreign").unwrap();
    let error = live.record_unsynced(add(1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileChanged);
    assert!(fs::read(&scratch.path).unwrap().ends_with(b"foreign"));
}
