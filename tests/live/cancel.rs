//! Every async call of a `Live` and of a `Log`, cancelled at each of its polls.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};

use fastrand::Rng;
use foldlog::{Error, ErrorKind, Live};

use crate::chat::*;
use crate::record::{logged, transcript};

type Call<'a> = Pin<Box<dyn Future<Output = Result<u64, Error>> + 'a>>;

struct Notify(mpsc::Sender<()>);

impl Wake for Notify {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

/// Polls `call` at most `polls` times, each after a wake-up, and then drops it.
fn poll_and_drop(mut call: Call<'_>, polls: usize) -> Option<Result<u64, Error>> {
    let (notify, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Notify(notify)));
    for poll in 0..polls {
        if poll > 0 {
            woken.recv().unwrap();
        }
        if let Poll::Ready(outcome) = call.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(outcome);
        }
    }
    None
}

/// Makes calls in a random order, each of the forms with each count of polls, and gives the
/// numbers that must then be in the log. A call's second poll is its last.
///
/// Forms 0 and 3 take one event. Form 2 takes the position that it expects, which may be stale.
fn cancel_calls<'a>(
    rng: &mut Rng,
    forms: u8,
    start: impl Fn(u8, u64, Vec<Chat>) -> Call<'a>,
) -> Vec<u64> {
    let mut calls =
        Vec::from_iter((0..12 * forms).map(|n| (n % forms, usize::from(n / forms % 3))));
    rng.shuffle(&mut calls);
    let mut expected = Vec::new();
    for ((form, polls), first) in calls.into_iter().zip((0..).step_by(10)) {
        let numbers = first..first + if form % 3 == 0 { 1 } else { rng.u64(1..5) };
        let is_stale = form == 2 && rng.u8(..3) == 0;
        let position = expected.len() as u64 + u64::from(is_stale);
        let call = start(form, position, numbers.clone().map(add).collect());
        if polls > 0 && !is_stale {
            expected.extend(numbers);
        }
        match poll_and_drop(call, polls) {
            Some(Ok(position)) => assert_eq!(position, expected.len() as u64),
            Some(Err(error)) => assert!(is_stale && error.kind() == ErrorKind::Conflict),
            None => assert!(polls < 2, "the call has more polls than are tried"),
        }
    }
    expected
}

#[test]
fn a_cancelled_record_is_whole_or_absent_in_both_the_log_and_the_state() {
    for seed in 0..20 {
        let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(seed));
        let live = Live::replay(scratch.log(), transcript()).unwrap();
        let mut expected = cancel_calls(&mut rng, 5, |form, position, mut events| {
            let wait = Box::pin(live.until(|_| false));
            assert!(poll_and_drop(wait, usize::from(form % 2)).is_none());
            match form {
                0 => Box::pin(live.record_async(events.remove(0))),
                1 => Box::pin(live.record_all_async(events)),
                2 => Box::pin(live.record_at_async(position, events)),
                3 => Box::pin(live.record_unsynced_async(events.remove(0))),
                _ => {
                    let decision = live.decide_async(move |seen| match seen.len() as u64 {
                        len if len == position => Ok(events),
                        _ => Err("the decision did not see every earlier record"),
                    });
                    Box::pin(async { decision.await.map(Result::unwrap) })
                }
            }
        });
        let last = Box::pin(live.until(|seen| seen.last() == Some(&999)));
        live.record(add(999)).unwrap();
        expected.push(999);
        assert_eq!(
            poll_and_drop(last, 1).unwrap().unwrap(),
            expected.len() as u64
        );
        assert_eq!(live.state().unwrap(), expected, "seed {seed}");
        assert_eq!(logged(&scratch), expected, "seed {seed}");
    }
}

#[test]
fn a_cancelled_append_is_whole_or_absent_once_the_log_is_dropped() {
    for seed in 0..20 {
        let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(seed));
        let log = scratch.log();
        let expected = cancel_calls(&mut rng, 3, |form, position, events| match form {
            0 => Box::pin(log.append_async(&events[0])),
            1 => Box::pin(log.append_all_async(&events)),
            _ => Box::pin(log.append_at_async(position, &events)),
        });
        drop(log);
        assert_eq!(logged(&scratch), expected, "seed {seed}");
    }
}

#[test]
fn a_cancelled_wait_of_a_subscription_loses_no_event() {
    for seed in 0..20 {
        let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(seed));
        let live = Live::replay(scratch.log(), transcript()).unwrap();
        let (mut events, mut seen) = (live.subscribe(0).unwrap(), Vec::new());
        while seen.len() < 20 {
            // The record is under way while the subscription is polled.
            let is_recorded = rng.bool();
            poll_and_drop(Box::pin(live.record_async(add(0))), is_recorded.into());
            let next = async { Ok(events.next_async().await.unwrap()?.position) };
            let polls = rng.usize(..2 + usize::from(is_recorded));
            seen.extend(poll_and_drop(Box::pin(next), polls).map(Result::unwrap));
        }
        assert_eq!(seen, Vec::from_iter(1..=20), "seed {seed}");
    }
}
