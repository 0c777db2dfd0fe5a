//! Steps that change the state in place, and folds that are made of other folds.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use foldlog::codec::Decoder;
use foldlog::{EventSourced, Fold, IntoFold};

#[derive(Debug, Clone, EventSourced)]
enum Chat {
    Status { busy: bool },
    Replied { tokens: u64 },
    Viewed,
}

#[derive(Debug, Clone, EventSourced)]
struct Entry {
    session: u8,
    #[event]
    event: Chat,
}

fn random_entries(seed: u64) -> Vec<Entry> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let entry = |_| Entry {
        session: rng.u8(0..6),
        event: match rng.u8(0..3) {
            0 => Chat::Status { busy: rng.bool() },
            1 => Chat::Replied {
                tokens: rng.u64(0..100),
            },
            _ => Chat::Viewed,
        },
    };
    (0..seed * 7).map(entry).collect()
}

/// Session 0 has no key.
fn session(entry: &Entry) -> Option<u8> {
    (entry.session > 0).then_some(entry.session)
}

fn skipped<S>(fold: &Fold<Entry, S>) -> Vec<String> {
    let decoder = Decoder::for_fold(fold);
    decoder.skipped().map(|(kind, _)| kind.into()).collect()
}

#[test]
fn steps_of_all_six_signatures_run_in_the_order_in_which_they_were_added() {
    let mut fold = Fold::new(Vec::new())
        .on(|seen: &mut Vec<u64>, _: &Entry| seen.push(1))
        .on(|seen: Vec<u64>, _: &Entry| [seen, vec![2]].concat())
        .on(|seen: &mut Vec<u64>, reply: chat::Replied| seen.push(*reply.tokens))
        .on(|seen: Vec<u64>, reply: chat::Replied| [seen, vec![reply.tokens + 1]].concat())
        .on(|seen: &mut Vec<u64>, _: chat::Replied, at: &Entry| seen.push(at.session.into()))
        .on(|seen: Vec<u64>, _: chat::Replied, _: &Entry| [seen, vec![6]].concat());
    let entry = |event| Entry { session: 5, event };
    fold.push(&entry(Chat::Replied { tokens: 3 }));
    fold.extend([&entry(Chat::Viewed)]);
    assert_eq!(fold.state(), &[1, 2, 3, 4, 5, 6, 1, 2]);
}

#[test]
fn a_by_value_closure_may_leave_out_the_type_of_the_state() {
    let events = [Chat::Replied { tokens: 3 }, Chat::Viewed];
    let count = Fold::new(0u64).on(|n, _: &Chat| n + 1);
    let sum = Fold::new(0u64).on(|n, reply: chat::Replied| n + reply.tokens);
    let busy = Fold::new(true).on(|_, _: chat::Viewed| false);
    assert_eq!((count, sum, busy).run(&events), (2, 3, false));
}

#[test]
fn by_key_gives_what_a_loop_over_a_map_gives() {
    let in_place = Fold::new(10).on(|sum: &mut u64, reply: chat::Replied| *sum += reply.tokens);
    let by_value = Fold::new(10).on(|sum: u64, reply: chat::Replied| sum + reply.tokens);
    for seed in 0..50 {
        let entries = random_entries(seed);
        let mut expected = BTreeMap::new();
        for entry in &entries {
            if let (Some(key), Chat::Replied { tokens }) = (session(entry), &entry.event) {
                *expected.entry(key).or_insert(10) += tokens;
            }
        }
        for inner in [&in_place, &by_value] {
            let inner: Fold<Chat, u64> = inner.clone();
            let mut each = inner.in_envelope().by_key(session);
            assert_eq!(each.clone().run(&entries), expected);
            each.extend(&entries);
            assert_eq!(each.into_state(), expected);
        }
    }
}

#[test]
fn a_composed_fold_reads_only_the_kinds_of_its_inner_folds() {
    let sum = Fold::new(0).on(|sum: &mut u64, reply: chat::Replied| *sum += reply.tokens);
    let busy = Fold::new(false).on(|_: bool, status: chat::Status| *status.busy);
    let both: Fold<Chat, _> = (sum.clone(), busy).into_fold();
    assert_eq!(
        skipped(&sum.in_envelope().by_key(session)),
        ["Status", "Viewed"]
    );

    let each = both.in_envelope().by_key(session);
    assert_eq!(skipped(&each), ["Viewed"]);
    let viewed = Entry {
        session: 1,
        event: Chat::Viewed,
    };
    assert!(each.run(&[viewed]).is_empty());
}

#[test]
fn a_state_that_a_panic_left_half_changed_is_never_shown() {
    let mut fold = Fold::new((0, 0)).on(|pair: &mut (u64, u64), reply: chat::Replied| {
        pair.0 += 1;
        pair.1 += 10 / reply.tokens;
    });
    let push = AssertUnwindSafe(|| fold.push(&Chat::Replied { tokens: 0 }));
    assert!(catch_unwind(push).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| *fold.state())).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| fold.push(&Chat::Viewed))).is_err());
}
