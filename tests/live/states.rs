//! States that a checkpoint would change, or that would cost more than a replay.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldlog::{Buffer, Checkpoints, Fold, Immutable, Live};
use serde::{Deserialize, Serialize};

use crate::chat::*;
use crate::checkpoint::{State, assert_refused, open, visit, with_log};

#[derive(Debug, Clone, Default, Serialize, Deserialize, Immutable)]
struct Forgetful {
    sum: u64,
    // The derive refuses a plain `skip`.
    #[serde(default, skip_serializing_if = "always")]
    bonus: u64,
}

fn always(_: &u64) -> bool {
    true
}

/// Hides the skipped field, as the `==` of a type with a cache often does.
impl PartialEq for Forgetful {
    fn eq(&self, other: &Self) -> bool {
        self.sum == other.sum
    }
}

#[test]
fn a_state_with_a_skipped_field_is_never_restored() {
    let scratch = with_log(&vec![add(1); 5000]);
    for _ in 0..2 {
        let step = |it: Forgetful, add: Add| Forgetful {
            bonus: it.bonus + add.n,
            ..it
        };
        let live = open(
            &scratch,
            Fold::new(Forgetful::default()).on(step),
            Checkpoints::new(),
        );
        assert_eq!((live.state().unwrap().bonus, live.resumed_at()), (5000, 0));
        assert_refused(&live, "the state does not survive JSON");
    }
}

#[test]
fn initial_states_that_differ_in_a_skipped_field_share_nothing() {
    let scratch = with_log(&[add(1)]);
    let fold = |bonus| {
        let step = |it: Forgetful, add: Add| Forgetful {
            sum: it.sum + it.bonus + add.n,
            bonus: 0,
        };
        Fold::new(Forgetful { sum: 0, bonus }).on(step)
    };
    assert_eq!(visit(&scratch, fold(0)).0.sum, 1);
    let live = open(&scratch, fold(100), Checkpoints::new());
    assert_eq!(live.state().unwrap().sum, 101);
    assert_refused(&live, "the initial state does not survive JSON");
}

#[test]
fn values_that_json_loses_are_never_checkpointed() {
    fn check<S: State + Default>(step: impl Fn(S, &Chat) -> S + Send + Sync + 'static) {
        let scratch = with_log(&[add(1)]);
        assert_refused(
            &open(
                &scratch,
                Fold::new(S::default()).on(step),
                Checkpoints::new(),
            ),
            "does not survive",
        );
        assert!(scratch.checkpoints().is_empty());
    }
    check(|_: Option<Option<u8>>, _| Some(None));
    check(|_: Option<f64>, _| Some(f64::INFINITY));
    check(|_: Option<RangeInclusive<u8>>, _| {
        let mut exhausted = 254..=255;
        exhausted.by_ref().for_each(drop);
        Some(exhausted)
    });
    check(|_: BTreeMap<(u8, u8), u8>, _| BTreeMap::from([((1, 2), 3)]));
}

#[test]
fn open_always_replays_and_writes_nothing_beside_the_log() {
    static FACTOR: AtomicU64 = AtomicU64::new(0);
    let scratch = with_log(&vec![add(1); 5000]);
    for factor in [2, 5] {
        FACTOR.store(factor, Ordering::Relaxed);
        let step = |sum: u64, add: Add| sum + add.n * FACTOR.load(Ordering::Relaxed);
        let buffer = Buffer::<Chat>::new(3).with(Fold::new(0).on(step));
        let live = Live::open(&scratch.path, buffer).unwrap();
        assert_eq!(live.state().unwrap(), 5000 * factor);
        assert_refused(&live, "`Live::resume`");
    }
    assert!(!scratch.shelf().exists());
}

#[test]
fn a_state_that_is_a_long_chain_works_without_checkpoints() {
    #[derive(Default, Serialize, Deserialize, Immutable)]
    struct Node {
        next: Option<Box<Node>>,
    }
    /// Its JSON has no brackets to count.
    #[derive(Default, Serialize, Deserialize, Immutable)]
    struct Link(Option<Box<Link>>);

    // A chain this long must be dropped link by link.
    impl Drop for Node {
        fn drop(&mut self) {
            while let Some(mut next) = self.next.take() {
                self.next = next.next.take();
            }
        }
    }
    impl Drop for Link {
        fn drop(&mut self) {
            while let Some(mut next) = self.0.take() {
                self.0 = next.0.take();
            }
        }
    }

    let scratch = with_log(&vec![add(1); 40_000]);
    let nodes = |next, _: &Chat| Node {
        next: Some(Box::new(next)),
    };
    let live = scratch.resume(Buffer::new(3).with(Fold::new(Node::default()).on(nodes)));
    assert_eq!(live.record(add(1)).unwrap(), 40_001);
    assert_refused(&live, "nests more deeply");
    drop(live);
    let links = |next, _: &Chat| Link(Some(Box::new(next)));
    let live = scratch.resume(Buffer::new(3).with(Fold::new(Link::default()).on(links)));
    assert_refused(&live, "nests more deeply");
    assert!(scratch.checkpoints().is_empty());
}

#[test]
fn writing_stops_once_a_checkpoint_is_longer_than_its_log() {
    static WRITTEN: AtomicU64 = AtomicU64::new(0);
    #[derive(Clone, Serialize, Deserialize, Immutable)]
    struct Entry(#[serde(serialize_with = "counted")] Arc<str>);
    fn counted<S: serde::Serializer>(text: &Arc<str>, out: S) -> Result<S::Ok, S::Error> {
        WRITTEN.fetch_add(1, Ordering::Relaxed);
        out.serialize_str(text)
    }

    // The log has room for its last event, which is in the window, and for little more.
    let mut events = vec![add(1); 50];
    events.push(delta("x".repeat(300_000)));
    let scratch = with_log(&events);
    let share = |_: Vec<Entry>, delta: Delta| vec![Entry(delta.text[..].into()); 1000];
    let live = open(
        &scratch,
        Fold::new(Vec::new()).on(share),
        Checkpoints::new(),
    );
    assert_eq!(WRITTEN.load(Ordering::Relaxed), 1);
    assert_refused(&live, "longer to read than a replay");
    drop(live);
    assert!(scratch.checkpoints().is_empty());
}

#[test]
fn a_hash_table_whose_order_a_replay_repeats_is_never_restored() {
    type Fixed = BuildHasherDefault<DefaultHasher>;
    fn is_kept<S: State + Default>() -> bool {
        let scratch = with_log(&[add(1)]);
        let live = scratch.resume(Buffer::<Chat>::new(3).with(Fold::new(S::default())));
        live.checkpoint().is_ok()
    }
    assert!(!is_kept::<HashMap<u8, u8, Fixed>>());
    assert!(!is_kept::<(u8, HashSet<u8, Fixed>)>());
    assert!(is_kept::<HashMap<u8, BTreeMap<u8, (u8, u8)>>>());
    assert!(is_kept::<HashSet<(u8, u8)>>());

    // The map's capacity, and so its order, remembers the entries that were removed.
    let step = |(mut map, _): (HashMap<u64, (), Fixed>, Vec<u64>), add: Add| {
        map.extend((0..*add.n).map(|key| (key, ())));
        map.retain(|key, ()| *key < 10);
        let order = map.keys().copied().collect();
        (map, order)
    };
    let fold = || Fold::new(Default::default()).on(step);
    let scratch = with_log(&[add(1000)]);
    assert_refused(&open(&scratch, fold(), Checkpoints::new()), "order");
    scratch.log().append(&add(0)).unwrap();
    assert_eq!(
        open(&scratch, fold(), Checkpoints::new()).state().unwrap(),
        fold().run(&[add(1000), add(0)])
    );
}
