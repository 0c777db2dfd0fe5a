// The release that `edits.rs` edits. It is compiled by `verdicts.rs`, not with this suite.

use foldlog::{EventSourced, Immutable, Unknown};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(EventSourced)]
pub struct Entry {
    at: u64,
    #[event]
    event: Chat,
}

#[derive(EventSourced)]
#[event(lock = "chat.lock")]
#[serde(rename_all = "lowercase")]
pub enum Chat {
    Said { text: String, tags: Vec<String>, seq: u32, role: Role },
    #[serde(alias = "quit")]
    Left,
    Scored { #[event(since = 2, default)] by: i16, ratio: f32 },
    Moved(Place),
    Noted { #[serde(default)] count: u8, note: Option<String>, sign: char, seen: BTreeSet<u8> },
    Found { id: Id, span: (u8, String), tree: Tree<u8>, expr: Expr, sizes: BTreeMap<u8, Op> },
    Mixed { #[serde(flatten)] inner: Inner, #[serde(flatten)] last: Last, bag: Bag, pick: Pick, keyed: Keyed },
    Fixed { #[event(since = 2, renamed_from = "was")] now: u8 },
    #[event(unknown)] Other(Unknown),
}

#[derive(Serialize, Deserialize, Immutable)]
pub enum Role { User, Bot }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Place { room_name: String, floors: Vec<i8> }

#[derive(Serialize, Deserialize, Immutable)]
#[serde(untagged)]
pub enum Id { Small(u8), Real(f64) }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Tree<T> { value: T, kids: Vec<Tree<T>> }

#[derive(Serialize, Deserialize, Immutable)]
pub enum Expr { Not(Box<Expr>), Flag(bool) }

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "op")]
pub enum Op { Grow { by: u64 } }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Inner { inner: u8 }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Last { note: Option<u8> }

#[derive(Serialize, Deserialize, Immutable)]
pub struct Bag { #[serde(flatten)] all: BTreeMap<String, u8> }

#[derive(Serialize, Deserialize, Immutable)]
#[serde(untagged)]
pub enum Pick { First(First), Second { v: u8, w: u8 } }

#[derive(Serialize, Deserialize, Immutable)]
pub struct First { first: u8 }

#[derive(Serialize, Deserialize, Immutable)]
pub enum Keyed { By(BTreeMap<u32, u8>) }

fn one() -> u8 { 1 }

fn doubled<'de, D: serde::Deserializer<'de>>(json: D) -> Result<u32, D::Error> {
    u32::deserialize(json).map(|n| 2 * n)
}
