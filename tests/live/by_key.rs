//! The checkpoints of a fold that keeps a state for each key.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;

use foldlog::{Buffer, Checkpoints, ErrorKind, EventSourced, Fold, Immutable, IntoFold, Live, Log};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(EventSourced)]
enum Till {
    Sold { clerk: u8, cents: u64 },
}

const SALES: [Till; 2] = [
    Till::Sold { clerk: 1, cents: 5 },
    Till::Sold { clerk: 2, cents: 7 },
];

fn clerk(Till::Sold { clerk, .. }: &Till) -> Option<u8> {
    Some(*clerk)
}

fn takings(start: u64) -> Fold<Till, BTreeMap<u8, u64>> {
    let sum = Fold::new(start).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    sum.by_key(clerk)
}

/// Checks that `fold` resumes to what a replay gives, and says whether it used a checkpoint.
fn resumes<S>(path: &Path, fold: Fold<Till, S>) -> bool
where
    S: Immutable + Serialize + DeserializeOwned + Clone + PartialEq + Debug + Send + 'static,
{
    let buffer = Buffer::new(0).with(fold.clone());
    let live = Live::resume(Log::open(path).unwrap(), buffer, Checkpoints::new()).unwrap();
    if live.position() == 0 {
        live.record_all(SALES).unwrap();
    }
    assert_eq!(live.state().unwrap(), fold.run(&SALES));
    live.checkpoint().unwrap();
    live.resumed_at() > 0
}

#[test]
fn a_checkpoint_is_used_only_for_the_same_start_of_each_key() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("till.jsonl");
    let expected = [false, true, false, true];
    let starts = [0, 0, 100, 100];
    assert_eq!(starts.map(|start| resumes(path, takings(start))), expected);

    let nested = |start| takings(start).by_key(clerk);
    assert_eq!(starts.map(|start| resumes(path, nested(start))), expected);

    let paired = |start| (takings(1), takings(start)).into_fold();
    assert_eq!(starts.map(|start| resumes(path, paired(start))), expected);
}

#[test]
fn a_checkpoint_is_used_only_for_the_same_key_function() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("till.jsonl");
    let count = Fold::new(0).on(|n: &mut u64, _: &Till| *n += 1);
    assert!(!resumes(path, count.clone().by_key(clerk)));
    assert!(!resumes(path, count.clone().by_key(|_| Some(9u8))));
    assert!(resumes(path, count.by_key(clerk)));
}

#[test]
fn a_map_that_a_later_step_emptied_has_no_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let log = Log::open(folder.path().join("till.jsonl")).unwrap();
    let large =
        takings(0).on(|sums: &mut BTreeMap<u8, u64>, _: &Till| sums.retain(|_, sum| *sum > 50));
    let live = Live::resume(log, Buffer::new(0).with(large), Checkpoints::new()).unwrap();
    live.record_all(SALES).unwrap();
    assert_eq!(live.checkpoint().unwrap_err().kind(), ErrorKind::Refused);
}
