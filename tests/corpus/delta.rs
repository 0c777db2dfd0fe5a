use std::collections::BTreeMap;

use foldlog::{EventSourced, Fold, Immutable, Unknown, jsonl};
use foldlog_tests::{answers, corpus_files};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
#[event(external)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Action {
    Add(File),
    Remove(File),
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(rename_all = "camelCase")]
pub(crate) struct File {
    path: String,
    size: u64,
    deletion_vector: Option<DeletionVector>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "camelCase")]
struct DeletionVector {
    path_or_inline_dv: String,
    offset: Option<u32>,
}

type Table = BTreeMap<(String, Option<DeletionVector>), u64>;

fn add(mut table: Table, file: action::Add) -> Table {
    table.insert((file.path.clone(), file.deletion_vector.clone()), file.size);
    table
}

fn remove(mut table: Table, file: action::Remove) -> Table {
    table.remove(&(file.path.clone(), file.deletion_vector.clone()));
    table
}

#[derive(Deserialize)]
struct Answer {
    files: usize,
    bytes: u64,
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn corpus_delta_gives_the_table_after_every_commit() {
    let (commits, recorded) = (
        corpus_files("delta"),
        answers::<Answer>("delta/answers/table.jsonl"),
    );
    assert_eq!((commits.len(), recorded.len()), (21, 21));
    let mut table = Table::new();
    for (commit, expected) in commits.iter().zip(recorded) {
        table = jsonl::open::<Action>(commit)
            .unwrap()
            .fold(Fold::new(table).on(add).on(remove))
            .unwrap();
        assert_eq!(
            (table.len(), table.values().sum()),
            (expected.files, expected.bytes),
            "{}",
            commit.display()
        );
    }
}
