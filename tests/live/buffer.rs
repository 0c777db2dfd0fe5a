//! What a buffer answers.

use std::panic::{AssertUnwindSafe, catch_unwind};

use foldlog::{Buffer, EventSourced, Evicted, Fold};

use crate::chat::*;

#[test]
fn noise_never_turns_busy_into_idle() {
    let mut chat = Buffer::new(3).with(is_busy());
    chat.push(BUSY);
    chat.extend((0..1000).map(delta));

    assert!(*chat.state());
    assert_eq!(
        chat.latest::<Status>().map(|status| *status.busy),
        Some(true)
    );
    assert_eq!(chat.rfind(is_status), Err(Evicted));
    assert_eq!(chat.since(is_status), Err(Evicted));
    assert_eq!(chat.events(), Err(Evicted));
    assert_eq!(chat.recent(), [997, 998, 999].map(delta));
    assert!(chat.latest::<Add>().is_none());
}

#[test]
fn absence_is_reported_while_the_history_is_whole() {
    let mut chat = Buffer::new(2);
    chat.extend([delta("a"), delta("b")]);
    assert_eq!(chat.rfind(is_status), Ok(None));
    assert_eq!(chat.since(is_status), Ok(&[][..]));
    assert_eq!(chat.events(), Ok(&[delta("a"), delta("b")][..]));
}

#[test]
fn searches_start_from_the_newest_match() {
    let mut chat = Buffer::new(4);
    chat.extend([add(1), BUSY, delta("a"), IDLE, delta("b")]);
    assert_eq!(chat.rfind(is_status), Ok(Some(&IDLE)));
    assert_eq!(chat.since(is_status), Ok(&[IDLE, delta("b")][..]));
}

#[test]
fn a_capacity_of_zero_still_has_a_state_and_the_latest() {
    let mut chat = Buffer::new(0).with((is_busy(), sum_from(0)));
    chat.extend([add(2), BUSY, add(3)]);
    assert_eq!(*chat.state(), (true, 5));
    assert_eq!(chat.latest::<Add>().map(|add| *add.n), Some(3));
    assert_eq!(chat.recent(), []);
}

#[test]
fn an_unlimited_capacity_allocates_nothing_up_front() {
    let mut chat = Buffer::new(usize::MAX).max_bytes(usize::MAX);
    chat.extend((0..500).map(add));
    assert_eq!(chat.events().unwrap(), Vec::from_iter((0..500).map(add)));
}

#[test]
fn an_event_over_the_byte_limit_is_still_the_latest() {
    let mut chat = Buffer::new(10).max_bytes(100);
    chat.extend([add(1), delta("x".repeat(1000))]);
    assert_eq!(chat.recent().len(), 1);
    chat.push(BUSY);
    assert_eq!(
        chat.latest::<Delta>().map(|delta| delta.text.len()),
        Some(1000)
    );
    assert_eq!(chat.latest::<Add>().map(|add| *add.n), Some(1));
}

#[test]
fn the_window_grows_again_once_a_large_latest_event_is_outdated() {
    let mut chat = Buffer::new(10).max_bytes(10_000);
    chat.push(delta("x".repeat(20_000)));
    chat.extend([add(1), delta("small")]);
    chat.extend((0..10).map(add));
    assert_eq!(chat.recent().len(), 10);
}

#[test]
fn a_clone_goes_on_by_itself_with_the_same_limits() {
    let mut roomy = String::with_capacity(5000);
    roomy.push('a');
    let mut chat = Buffer::new(200)
        .max_bytes(100 * size_of::<Chat>() + 5000)
        .with(is_busy());
    chat.extend([BUSY, Chat::Delta { text: roomy }]);

    let mut copy = chat.clone();
    for buffer in [&mut chat, &mut copy] {
        buffer.push(delta(""));
        buffer.extend((0..500).map(add));
    }
    assert_eq!(copy.recent(), chat.recent());
    copy.push(IDLE);
    assert_eq!((*chat.state(), *copy.state()), (true, false));
}

#[derive(EventSourced)]
struct Entry {
    at: u64,
    #[event]
    event: Chat,
}

#[test]
fn envelopes_are_seen_through_their_events_views() {
    let changed_at = Fold::new(0).on(|_: u64, _: Status, entry: &Entry| entry.at);
    let mut chat = Buffer::new(1).with(changed_at);
    chat.extend([
        Entry { at: 7, event: BUSY },
        Entry {
            at: 8,
            event: add(1),
        },
    ]);
    assert_eq!(*chat.state(), 7);
    assert!(*chat.latest::<Status>().unwrap().busy);
}

#[test]
fn a_fold_added_late_sees_the_earlier_events() {
    let mut chat = Buffer::new(2);
    chat.extend([add(1), add(2)]);
    assert_eq!(*chat.with(sum_from(0)).state(), 3);
}

#[test]
#[should_panic = "a fold must see every event"]
fn a_fold_cannot_be_added_after_an_eviction() {
    let mut chat = Buffer::new(1);
    chat.extend([add(1), add(2)]);
    let _ = chat.with(sum_from(0));
}

#[test]
fn a_step_that_panics_poisons_every_answer() {
    let mut chat = Buffer::new(3).with((sum_from(0), superstitious()));
    chat.push(add(1));
    assert!(!chat.is_poisoned());
    catch_unwind(AssertUnwindSafe(|| chat.push(add(13)))).unwrap_err();
    assert!(chat.is_poisoned());

    type Sums = Buffer<Chat, (u64, u64)>;
    let uses: [fn(&mut Sums); 7] = [
        |chat| _ = chat.state(),
        |chat| _ = chat.latest::<Add>(),
        |chat| _ = chat.rfind(is_status),
        |chat| _ = chat.since(is_status),
        |chat| _ = chat.events(),
        |chat| _ = chat.recent(),
        |chat| chat.push(add(1)),
    ];
    for attempt in uses {
        let panic = catch_unwind(AssertUnwindSafe(|| attempt(&mut chat))).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains("poisoned"));
    }
}
