//! Rewriting the log of a `Live`: its state, its files and its subscribers.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{fs, thread};

use fastrand::Rng;
use foldlog::{Buffer, ErrorKind, Live, Rewrite};

use crate::chat::*;
use crate::record::{logged, transcript};
use crate::subscribe::{placed, ready};

fn without(unwanted: Chat) -> impl Fn(&Chat) -> Rewrite<Chat> {
    move |event| match *event == unwanted {
        true => Rewrite::Drop,
        false => Rewrite::Keep,
    }
}

fn files_that_hold(text: &str, path: &Path) -> usize {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|it| files_that_hold(text, &it.unwrap().path()))
            .sum(),
        Err(_) => fs::read_to_string(path).unwrap().contains(text).into(),
    }
}

#[test]
fn the_state_the_window_and_the_waits_are_those_of_a_replay() {
    let scratch = Scratch::new();
    let buffer = || Buffer::new(3).with(sum_from(100));
    let live = Live::open(&scratch.path, buffer()).unwrap();
    live.record_all([add(1), BUSY, add(2), add(4)]).unwrap();
    let wait = live.until(|sum| *sum == 103);
    live.rewrite(buffer(), without(add(4))).unwrap();
    assert_eq!(wait.wait_timeout(Duration::ZERO).unwrap(), Some(4));
    let events = live.read(|chat| chat.events().map(<[_]>::to_vec));
    assert_eq!(events.unwrap().unwrap(), [add(1), BUSY, add(2)]);
    assert_eq!(live.record_at(4, [add(8)]).unwrap(), 5);
    assert_eq!(live.state().unwrap(), 111);
    assert_eq!(logged(&scratch), [1, 2, 8]);
}

#[test]
#[cfg(target_os = "linux")]
fn removed_text_is_in_no_file_and_checkpoints_go_on() {
    for through_live in [true, false] {
        let scratch = Scratch::new();
        let directory = scratch.path.parent().unwrap();
        let live = scratch.sum();
        live.record_all([add(1), delta("secret")]).unwrap();
        live.checkpoint().unwrap();
        drop(live);
        let text = fs::read_to_string(&scratch.path).unwrap();
        fs::write(scratch.path.with_added_extension("draft-3"), &text).unwrap();
        fs::write(&scratch.path, text + r#"{"type":"Delta","text":"secret"#).unwrap();
        let not_ours = scratch.path.with_added_extension("draft-notes");
        fs::write(&not_ours, "").unwrap();

        let live = scratch.sum();
        // The log, a checkpoint, the copy of the torn tail and the draft of a killed rewrite.
        assert_eq!(files_that_hold("secret", directory), 4);
        let (buffer, edit) = (Buffer::new(3).with(sum_from(0)), without(delta("secret")));
        if through_live {
            live.rewrite(buffer, edit).unwrap();
            assert_eq!(files_that_hold("secret", directory), 0);
            live.checkpoint().unwrap();
            drop(live);
        } else {
            drop(live);
            scratch.log().rewrite(edit).unwrap();
        }
        assert_eq!(files_that_hold("secret", directory), 0);
        assert!(not_ours.exists());
        let live = scratch.sum();
        let resumed_at = if through_live { 2 } else { 0 };
        assert_eq!((live.resumed_at(), live.state().unwrap()), (resumed_at, 1));
        assert_eq!(live.record(add(1)).unwrap(), 3);
    }
}

#[test]
fn a_step_that_panics_or_a_used_buffer_changes_nothing() {
    let scratch = Scratch::new();
    let buffer = || Buffer::new(3).with(superstitious());
    let live = Live::open(&scratch.path, buffer()).unwrap();
    live.record(add(1)).unwrap();
    let unlucky = || live.rewrite(buffer(), |_| Rewrite::Replace(add(13)));
    catch_unwind(AssertUnwindSafe(unlucky)).unwrap_err();
    let mut used = buffer();
    used.push(add(5));
    let error = live.rewrite(used, |_| Rewrite::Drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused);
    live.record(add(2)).unwrap();
    assert_eq!((live.state().unwrap(), logged(&scratch)), (3, vec![1, 2]));
}

#[test]
fn the_events_of_a_split_line_are_written_anew_at_its_position() {
    let scratch = Scratch::new();
    fs::write(&scratch.path, r#"{"type":"Ended","last":"secret"}"#).unwrap();
    let live = Live::open(&scratch.path, transcript()).unwrap();
    live.record(add(2)).unwrap();
    let [mut inside, mut after] = [(); 2].map(|()| live.subscribe(0).unwrap());
    inside.next().unwrap().unwrap();
    let old_token = after.nth(1).unwrap().unwrap().token.unwrap();
    let blank = |event: &Chat| match event {
        Chat::Delta { .. } => Rewrite::Replace(delta("")),
        _ => Rewrite::Keep,
    };
    live.rewrite(transcript(), blank).unwrap();
    assert_eq!(files_that_hold("secret", &scratch.path), 0);

    assert_eq!(placed(ready(&mut after)), [(2, add(2))]);
    let errors = [
        inside.next().unwrap().err(),
        live.subscribe(old_token).err(),
    ];
    assert_eq!(
        errors.map(|it| it.unwrap().kind()),
        [ErrorKind::StaleToken; 2]
    );
    let all = ready(&mut live.subscribe(0).unwrap());
    let mut inside = live.subscribe(all[0].token.unwrap()).unwrap();
    assert_eq!(placed(all), [(1, delta("")), (1, IDLE), (2, add(2))]);

    // A change after a token leaves it valid.
    live.rewrite(transcript(), without(add(2))).unwrap();
    assert_eq!(placed(ready(&mut inside)), [(1, IDLE)]);
}

#[test]
fn a_stalled_subscriber_is_not_given_what_was_removed() {
    let scratch = Scratch::new();
    let live = Live::open(&scratch.path, transcript()).unwrap();
    live.record_all([add(1), delta("secret"), add(3)]).unwrap();
    let mut events = live.subscribe(0).unwrap();
    events.next().unwrap().unwrap();
    live.rewrite(transcript(), without(delta("secret")))
        .unwrap();
    live.record(add(4)).unwrap();
    assert_eq!(placed(ready(&mut events)), [(3, add(3)), (4, add(4))]);
}

#[test]
fn subscribers_that_join_among_writers_and_rewrites_see_each_survivor_once_and_in_order() {
    for seed in 0..10 {
        let scratch = Scratch::new();
        let live = Live::replay(scratch.log(), transcript()).unwrap();
        let recorded = Mutex::new(BTreeMap::new());
        let (subscribed, subscriptions) = mpsc::channel();
        let work = |mut rng: Rng| {
            for _ in 0..40 {
                let event = add(rng.u64(..1000));
                let position = match rng.u8(..3) {
                    0 => live.record(event.clone()),
                    _ => live.record_unsynced(event.clone()),
                };
                let position = position.unwrap();
                recorded.lock().unwrap().insert(position, event);
                let unwanted = rng.u64(..20);
                let edit = |event: &Chat| match event {
                    Chat::Add { n } if n % 20 == unwanted => Rewrite::Drop,
                    _ => Rewrite::Keep,
                };
                match rng.u8(..20) {
                    0 => _ = live.rewrite(transcript(), edit).unwrap(),
                    1..=2 => {
                        let after = rng.u64(..=position);
                        let mut events = live.subscribe(after).unwrap();
                        // Some keep up on a thread, and the others stall until the end.
                        let first = Vec::from_iter(events.next_timeout(Duration::ZERO).unwrap());
                        let read = move || {
                            let rest = events.map(Result::unwrap);
                            placed(first.into_iter().chain(rest).collect())
                        };
                        let read: Box<dyn FnOnce() -> _ + Send> = match rng.bool() {
                            true => Box::new(read),
                            false => {
                                let reader = thread::spawn(read);
                                Box::new(|| reader.join().unwrap())
                            }
                        };
                        subscribed.send((after, read)).unwrap();
                    }
                    _ => {}
                }
            }
        };
        thread::scope(|scope| {
            for writer in 0..3 {
                scope.spawn(move || work(Rng::with_seed(3 * seed + writer)));
            }
        });
        let survivors = live.history().read_after(0).unwrap().map(Result::unwrap);
        let survivors = placed(survivors.collect());
        assert_eq!(live.state().unwrap(), logged(&scratch), "seed {seed}");
        drop((live, subscribed));

        let (recorded, mut count) = (recorded.into_inner().unwrap(), 0);
        for (after, read) in subscriptions {
            let mut seen = read();
            assert!(seen.is_sorted_by(|a, b| a.0 < b.0), "seed {seed}");
            assert!(
                seen.iter()
                    .all(|(at, event)| *at > after && recorded[at] == *event)
            );
            seen.retain(|it| survivors.contains(it));
            let expected = survivors.iter().filter(|(at, _)| *at > after);
            assert!(seen.iter().eq(expected), "seed {seed}");
            count += 1;
        }
        assert!(count > 0 && survivors.len() < 120, "seed {seed}");
    }
}
