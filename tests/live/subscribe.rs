//! Subscriptions and their resume tokens.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::time::Duration;
use std::{fs, iter};

use foldlog::{Buffer, ErrorKind, Live, Record, ResumeToken, Subscription};
use futures_core::Stream;

use crate::chat::*;

/// The records that are there without waiting.
pub(crate) fn ready(subscription: &mut Subscription<Chat>) -> Vec<Record<Chat>> {
    iter::from_fn(|| subscription.next_timeout(Duration::ZERO).unwrap()).collect()
}

pub(crate) fn placed(records: Vec<Record<Chat>>) -> Vec<(u64, Chat)> {
    Vec::from_iter(records.into_iter().map(|it| (it.position, it.event)))
}

#[test]
fn stored_events_come_first_and_then_each_new_one_until_the_live_is_dropped() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    live.record_all([add(1), add(2)]).unwrap();
    let mut events = live.subscribe(1).unwrap();
    live.record_unsynced(add(3)).unwrap();
    assert_eq!(placed(ready(&mut events)), [(2, add(2)), (3, add(3))]);
    assert!(!events.has_ended());

    live.record(add(4)).unwrap();
    drop(live);
    // A subscription does not keep the log locked, and does not follow its next writer.
    scratch.sum().record(add(5)).unwrap();
    let rest = events.by_ref().map(Result::unwrap).collect();
    assert_eq!(placed(rest), [(4, add(4))]);
    assert!(events.has_ended());
}

#[test]
fn every_token_resumes_just_after_its_event_even_within_a_split_line() {
    let scratch = Scratch::new();
    let plain = "{\"type\":\"Ended\",\"last\":\"a\"}\n{\"type\":\"Ended\",\"last\":\"b\"}";
    fs::write(&scratch.path, plain).unwrap();
    let live = scratch.sum();
    let mut events = live.subscribe(0).unwrap();
    let mut all = ready(&mut events);
    live.record_all((0..20).map(|n| delta("é".repeat(50 * n))))
        .unwrap();
    all.extend(ready(&mut events));
    assert_eq!(all.len(), 24);
    drop(live);

    let live = scratch.sum();
    for (index, record) in all.iter().enumerate() {
        let token: ResumeToken = record.token.unwrap().to_string().parse().unwrap();
        assert_eq!(token.position(), record.position);
        assert_eq!(ready(&mut live.subscribe(token).unwrap()), all[index + 1..]);
    }
}

#[test]
fn a_token_of_another_history_is_an_error() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    live.record(add(1)).unwrap();
    let durable = fs::read(&scratch.path).unwrap();
    live.record_unsynced(add(2)).unwrap();
    let records = ready(&mut live.subscribe(0).unwrap());
    let [kept, lost] = [0, 1].map(|index| records[index].token.unwrap());
    drop(live);

    // A power cut takes the unsynced event, and others come to stand at its position.
    fs::write(&scratch.path, durable).unwrap();
    let live = scratch.sum();
    let refusal = |token: ResumeToken| live.subscribe(token).unwrap_err().kind();
    assert_eq!([lost, 2.into()].map(refusal), [ErrorKind::StaleToken; 2]);
    live.record_all([add(3), add(4)]).unwrap();
    assert_eq!(refusal(lost), ErrorKind::StaleToken);
    assert_eq!(ready(&mut live.subscribe(kept).unwrap()).len(), 2);

    for edited in [format!("{kept}1"), "0-0-0".into(), format!("{}", u64::MAX)] {
        assert_eq!(refusal(edited.parse().unwrap()), ErrorKind::StaleToken);
    }
    for garbled in ["", "x", "-1", "1-", "1-2", "1-z-0", "1-2-3-4"] {
        let error = garbled.parse::<ResumeToken>().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Refused);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_are_woken_and_see_an_event_only_after_the_state_has() {
    let scratch = Scratch::new();
    let live = std::sync::Arc::new(scratch.sum());
    let mut tasks = tokio::task::JoinSet::new();
    for _ in 0..10 {
        let (mut stream, live) = (live.subscribe(0).unwrap().into_stream(), live.clone());
        tasks.spawn(async move {
            for position in 1..=100 {
                let next = poll_fn(|context| Pin::new(&mut stream).poll_next(context));
                assert_eq!(next.await.unwrap().unwrap().position, position);
                assert!(live.state().unwrap() >= position);
            }
        });
    }
    for _ in 0..100 {
        live.record_unsynced_async(add(1)).await.unwrap();
    }
    assert_eq!(tasks.join_all().await.len(), 10);
}

#[test]
fn a_step_that_panics_ends_a_subscription_with_an_error() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, Buffer::new(3).with(superstitious())).unwrap();
    let events = live.subscribe(0).unwrap();
    live.record(add(1)).unwrap();
    live.record(add(13)).unwrap_err();
    let seen = events.map(|next| next.map(|it| it.event).map_err(|error| error.kind()));
    assert_eq!(Vec::from_iter(seen), [Ok(add(1)), Err(ErrorKind::Poisoned)]);
    assert_eq!(live.subscribe(0).unwrap_err().kind(), ErrorKind::Poisoned);
}

#[test]
fn waiting_inside_a_query_panics_rather_than_hangs() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    let mut events = live.subscribe(0).unwrap();
    catch_unwind(AssertUnwindSafe(|| live.read(|_| events.next()))).unwrap_err();
    live.record(add(1)).unwrap();
    assert_eq!(placed(ready(&mut events)), [(1, add(1))]);
}
