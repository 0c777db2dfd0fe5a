//! When a checkpoint is used, and when it is not.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use foldlog::{
    Buffer, Checkpoints, ErrorKind, EventSourced, Evicted, Fold, Immutable, IntoFold, Live,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::chat::*;

pub(crate) trait State:
    Immutable + Serialize + DeserializeOwned + Clone + Send + 'static
{
}
impl<S: Immutable + Serialize + DeserializeOwned + Clone + Send + 'static> State for S {}

pub(crate) fn with_log(events: &[Chat]) -> Scratch {
    let scratch = Scratch::new();
    scratch.log().append_all(events).unwrap();
    scratch
}

pub(crate) fn open<F: IntoFold<Chat, State: State>>(
    scratch: &Scratch,
    fold: F,
    options: Checkpoints,
) -> Live<Chat, F::State> {
    Live::resume(scratch.log(), Buffer::new(3).with(fold), options).unwrap()
}

/// Opens and leaves a checkpoint. Gives the state, and the position that it was resumed at.
fn visit_with<F: IntoFold<Chat, State: State>>(
    scratch: &Scratch,
    fold: F,
    options: Checkpoints,
) -> (F::State, u64) {
    let live = open(scratch, fold, options);
    live.checkpoint().unwrap();
    (live.state().unwrap(), live.resumed_at())
}

pub(crate) fn visit<F: IntoFold<Chat, State: State>>(
    scratch: &Scratch,
    fold: F,
) -> (F::State, u64) {
    visit_with(scratch, fold, Checkpoints::new())
}

pub(crate) fn assert_refused<S: Send + 'static>(live: &Live<Chat, S>, reason: &str) {
    let error = live.checkpoint().unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (ErrorKind::Refused, Some(live.history().path()))
    );
    assert!(error.to_string().contains(reason), "{error}");
}

#[test]
fn a_reopened_buffer_has_its_state_its_window_and_the_latest_of_each_kind() {
    let scratch = with_log(&[BUSY, add(1), add(2), delta("a"), delta("b")]);
    assert_eq!(visit(&scratch, sum_from(0)), (3, 0));
    scratch.log().append(&add(4)).unwrap();

    let live = scratch.sum();
    assert_eq!(
        (live.state().unwrap(), live.resumed_at(), live.position()),
        (7, 5, 6)
    );
    let check = |chat: &Buffer<Chat, u64>| {
        assert!(*chat.latest::<Status>().unwrap().busy);
        assert_eq!(chat.recent(), [delta("a"), delta("b"), add(4)]);
        assert_eq!(chat.rfind(is_status), Err(Evicted));
    };
    live.read(check).unwrap();
}

#[test]
fn a_short_log_gets_no_side_files() {
    let scratch = Scratch::new();
    scratch.sum().record(add(1)).unwrap();
    assert!(!scratch.shelf().exists());
}

#[test]
fn a_long_log_is_checkpointed_unasked_on_opening_and_on_closing() {
    let many = vec![add(1); 5000];
    let scratch = with_log(&many);
    let live = scratch.sum();
    assert_eq!(scratch.checkpoints().len(), 1);
    live.record_all(many).unwrap();
    drop(live);
    assert_eq!(scratch.sum().resumed_at(), 10_000);
}

#[test]
fn a_process_that_never_closes_its_log_still_leaves_checkpoints() {
    let (scratch, copy) = (Scratch::new(), Scratch::new());
    let live = open(&scratch, sum_from(0), Checkpoints::new());
    for _ in 0..50 {
        live.record_all([delta("x".repeat(100_000)), add(1)])
            .unwrap();
    }
    fs::copy(&scratch.path, &copy.path).unwrap();
    fs::rename(scratch.shelf(), copy.shelf()).unwrap();
    let (sum, resumed_at) = visit(&copy, sum_from(0));
    assert_eq!(sum, 50);
    assert!((50..100).contains(&resumed_at), "{resumed_at}");
}

#[test]
fn a_checkpoint_with_any_byte_changed_or_cut_off_is_discarded() {
    let scratch = with_log(&[add(1), add(2)]);
    visit(&scratch, sum_from(0));
    let [path] = &scratch.checkpoints()[..] else {
        panic!()
    };
    let sound = fs::read(path).unwrap();
    for index in 0..sound.len() {
        let mut changed = sound.clone();
        changed[index] ^= 1;
        for damaged in [&changed, &sound[..index]] {
            fs::write(path, damaged).unwrap();
            let live = scratch.sum();
            assert_eq!((live.state().unwrap(), live.resumed_at()), (3, 0));
            assert!(!path.exists());
        }
    }
    fs::write(path, sound).unwrap();
    assert_eq!(scratch.sum().resumed_at(), 2);
}

#[test]
fn a_checkpoint_ahead_of_the_log_is_discarded() {
    for (regrowth, expected) in [(vec![], 1), (vec![add(7)], 8), (vec![add(7), add(1)], 9)] {
        let scratch = with_log(&[add(1)]);
        let backup = fs::read(&scratch.path).unwrap();
        scratch.log().append(&add(2)).unwrap();
        visit(&scratch, sum_from(0));

        fs::write(&scratch.path, backup).unwrap();
        scratch.log().append_all(&regrowth).unwrap();
        assert_eq!(visit(&scratch, sum_from(0)), (expected, 0));
    }
}

#[test]
fn a_checkpoint_from_another_log_of_the_same_length_is_discarded() {
    let (ours, theirs) = (with_log(&[add(1), add(5)]), with_log(&[add(2), add(5)]));
    visit(&theirs, sum_from(0));
    fs::rename(theirs.shelf(), ours.shelf()).unwrap();
    assert_eq!(visit(&ours, sum_from(0)), (6, 0));
}

#[test]
fn an_edit_to_a_plain_file_discards_its_checkpoint() {
    let scratch = Scratch::new();
    let plain =
        |first| format!("{{\"type\":\"Add\",\"count\":{first}}}\n{{\"type\":\"Add\",\"count\":5}}");
    fs::write(&scratch.path, plain(1)).unwrap();
    visit(&scratch, sum_from(0));
    assert_eq!(visit(&scratch, sum_from(0)), (6, 2));
    fs::write(&scratch.path, plain(2)).unwrap();
    assert_eq!(visit(&scratch, sum_from(0)), (7, 0));
    scratch.log().append(&add(1)).unwrap();
    assert_eq!(visit(&scratch, sum_from(0)), (8, 2));
}

#[test]
fn a_checkpoint_from_another_initial_state_is_not_used_even_if_renamed() {
    let scratch = with_log(&[add(1)]);
    assert_eq!(visit(&scratch, sum_from(0)), (1, 0));
    assert_eq!(visit(&scratch, sum_from(10)), (11, 0));
    assert_eq!(visit(&scratch, sum_from(0)), (1, 1));

    let [a, b] = &scratch.checkpoints()[..] else {
        panic!()
    };
    let texts = [a, b].map(|path| fs::read(path).unwrap());
    fs::write(a, &texts[1]).unwrap();
    fs::write(b, &texts[0]).unwrap();
    assert_eq!(visit(&scratch, sum_from(0)), (1, 0));
}

#[test]
fn a_buffer_with_other_limits_gets_the_window_that_a_replay_gives() {
    let events = Vec::from_iter((0..10).map(add));
    let scratch = with_log(&events);
    visit(&scratch, sum_from(0));
    let live = scratch.resume(Buffer::new(10).with(sum_from(0)));
    assert_eq!(
        live.read(|chat| chat.events().map(<[_]>::to_vec)).unwrap(),
        Ok(events)
    );
}

#[test]
fn another_event_type_does_not_share_a_checkpoint() {
    #[derive(EventSourced)]
    enum Doubled {
        Add {
            #[event(since = 2, renamed_from = "count", retyped_from = u64, with = |n: u64| 2 * n)]
            n: u64,
        },
    }
    let scratch = Scratch::new();
    fs::write(&scratch.path, r#"{"type":"Add","count":4}"#).unwrap();
    scratch.resume(Buffer::<Chat>::new(1)).checkpoint().unwrap();
    let live = scratch.resume(Buffer::<Doubled>::new(1));
    assert_eq!(
        live.read(|it| *it.latest::<doubled::Add>().unwrap().n)
            .unwrap(),
        8
    );
}

#[test]
fn folds_that_differ_in_a_captured_value_need_a_key_and_never_share() {
    let scratch = with_log(&[add(1), add(2)]);
    let scaled = |factor: u64| Fold::new(0).on(move |sum: u64, add: Add| sum + factor * add.n);
    for options in [Checkpoints::new(), Checkpoints::new().pin(1)] {
        assert_refused(
            &open(&scratch, (is_busy(), scaled(2)), options),
            "Checkpoints::key",
        );
    }
    let keyed = |factor| visit_with(&scratch, scaled(factor), Checkpoints::new().key(factor));
    assert_eq!([2, 3, 2, 3].map(keyed), [(6, 0), (9, 0), (6, 2), (9, 2)]);
}

#[test]
fn a_function_pointer_needs_a_key() {
    let scratch = with_log(&[add(1)]);
    let step: fn(u64, &Chat) -> u64 = |count, _| count + 1;
    assert_refused(
        &open(&scratch, Fold::new(0).on(step), Checkpoints::new()),
        "function pointer",
    );
}

#[test]
fn two_closures_of_one_function_never_share() {
    let scratch = with_log(&[add(3)]);
    let (double, square) = (
        |_: u64, add: Add| add.n * 2,
        |_: u64, add: Add| add.n * add.n,
    );
    assert_eq!(visit(&scratch, Fold::new(0).on(double)), (6, 0));
    assert_eq!(visit(&scratch, Fold::new(0).on(square)), (9, 0));
}

#[test]
fn the_same_steps_in_another_order_or_grouping_never_share() {
    let scratch = with_log(&[add(3)]);
    let (plus, double) = (|sum: u64, add: Add| sum + add.n, |sum: u64, _: Add| sum * 2);
    let zero = || Fold::new(0);
    assert_eq!(
        visit(&scratch, (zero().on(plus).on(double), zero())),
        ((6, 0), 0)
    );
    assert_eq!(
        visit(&scratch, (zero().on(double).on(plus), zero())),
        ((3, 0), 0)
    );
    assert_eq!(
        visit(&scratch, (zero().on(plus), zero().on(double))),
        ((3, 0), 0)
    );
}

#[test]
fn a_pinned_checkpoint_lasts_until_the_version_changes() {
    let scratch = with_log(&[add(1)]);
    let resumed_at = |version| visit_with(&scratch, sum_from(0), Checkpoints::new().pin(version)).1;
    assert_eq!([1, 1, 2].map(resumed_at), [0, 1, 0]);
}

#[test]
fn old_checkpoints_and_drafts_are_cleared_out_and_nothing_else_is() {
    let scratch = with_log(&[add(1)]);
    visit(&scratch, sum_from(0));
    let draft = scratch.checkpoints()[0].with_added_extension("draft-1");
    let notes = scratch.shelf().join("notes.txt");
    for path in [&draft, &notes] {
        fs::write(path, "half").unwrap();
    }
    (1..10).for_each(|initial| _ = visit(&scratch, sum_from(initial)));
    assert_eq!(
        (scratch.checkpoints().len(), draft.exists(), notes.exists()),
        (5, false, true)
    );
    assert_eq!(visit(&scratch, sum_from(9)), (10, 1));
}

#[test]
fn a_new_log_clears_the_checkpoints_of_a_deleted_one() {
    let scratch = with_log(&[delta("private")]);
    visit(&scratch, is_busy());
    fs::remove_file(&scratch.path).unwrap();
    drop(scratch.sum());
    assert!(scratch.checkpoints().is_empty());
}

#[test]
fn a_log_that_is_deleted_while_open_leaves_no_checkpoint_on_closing() {
    let scratch = Scratch::new();
    let live = scratch.sum();
    live.record(delta("private".repeat(100_000))).unwrap();
    fs::remove_file(&scratch.path).unwrap();
    drop(live);
    assert!(!scratch.shelf().exists());
}

#[test]
fn checkpoints_are_their_owners_alone() {
    let scratch = with_log(&[add(1)]);
    visit(&scratch, sum_from(0));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode(scratch.shelf()), mode(scratch.checkpoints().remove(0))),
        (0o700, 0o600)
    );
}

#[test]
fn a_checkpoint_that_cannot_be_written_fails_nothing_else() {
    let scratch = with_log(&vec![add(1); 5000]);
    fs::write(scratch.shelf(), "in the way").unwrap();
    let live = scratch.sum();
    live.record(add(1)).unwrap();
    assert_eq!(live.checkpoint().unwrap_err().kind(), ErrorKind::Io);
    drop(live);
    assert_eq!(scratch.sum().state().unwrap(), 5001);
    assert_eq!(fs::read_to_string(scratch.shelf()).unwrap(), "in the way");
}
