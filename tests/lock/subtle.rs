// The release that `subtle_edits.rs` edits. It is compiled by `verdicts.rs`, not with this suite.

use foldlog::{EventSourced, Immutable};
use foldlog_tests::judge::prelude::{IndexMap, IndexSet, RawValue, Value};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

#[derive(EventSourced)]
#[event(lock = "chat.lock")]
#[serde(rename_all = "lowercase", tag = "type", content = "data")]
pub enum Chat {
    Left,
    Counted { #[event(since = 2, default)] n: u64 },
    Grew(u8, u8, #[event(since = 2, default)] i8),
    Paired { #[serde(default)] pair: (u32, u32), #[serde(default)] ends: [u8; 2], #[serde(default)] size: Size },
    Acted { #[serde(flatten)] act: Act },
    Sized { #[serde(flatten)] flat: Size },
    Granted { role: Role },
    Queued { jobs: BinaryHeap<u32> },
    Ranked { order: IndexSet<u8>, scores: IndexMap<char, u8>, text: Box<RawValue> },
    Noted { #[serde(flatten)] rest: BTreeMap<String, u8> },
    Marked { #[serde(flatten)] mark: Option<Mark> },
    Pointed { point: Point, id: Id },
    Nested { tree: Tree },
    Paid { payment: Payment },
    Shadowed { rank: Rank, old: Old },
    Renamed { #[event(since = 2, renamed_from = "was")] now: u8 },
}

#[derive(Default, Serialize, Deserialize, Immutable)]
pub struct Size { width: u16 }

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "act")]
pub enum Act { Wait { seconds: u32 } }

#[derive(Serialize, Deserialize, Immutable)]
pub enum Role { User, Admin }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Mark { level: u8 }

#[derive(Serialize, Deserialize, Immutable)]
#[serde(untagged)]
pub enum Point { Named(Labeled), Pair(String, u8) }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Labeled { x: u8, label: String }

#[derive(Serialize, Deserialize, Immutable)]
#[serde(untagged)]
pub enum Id { Number(u8), Name(String) }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Tree { weight: u64, branches: Vec<Branch> }

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "is")]
pub enum Branch { Fork { tree: Tree } }

#[derive(Serialize, Deserialize, Immutable)]
pub enum Payment { Cash(Price) }

#[derive(EventSourced)]
pub struct Price { cents: u32 }

#[derive(Serialize, Deserialize, Immutable)]
pub enum Rank { #[serde(alias = "Low")] High, Low }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Old { #[serde(alias = "b")] a: Option<u8>, b: Option<u8> }
