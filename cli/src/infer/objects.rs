//! The objects that were seen at one place in the lines.
//!
//! Which key is the tag is not known until every line has been read. So objects are kept in groups,
//! one for each combination of values that could be tags, and the groups are merged later. The
//! limits here keep ids, whether they are values or keys, from using memory for every line.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::{fmt, mem};

use indexmap::IndexMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::shape::{Numbers, Position, Shape};
use super::text::{self, Rank};
use crate::model::Tag;

const MAX_GROUPS: usize = 1024;
const MAX_OPTIONAL_KEYS: usize = 400;
const MAX_TAG_LEN: usize = 200;

/// The keys that foldlog itself writes: an event's version, and a log's checksum.
pub(super) const VERSION_KEY: &str = "v";
pub(super) const LOG_KEY: &str = "_log";

/// Each key of an object that could be a tag, with its value.
pub(super) type Candidates = BTreeMap<String, Tag>;

#[derive(Clone, Default)]
pub(super) struct Objects {
    pub groups: IndexMap<Candidates, Record>,
    /// The keys that could be tags. `None` marks one that has had too many values.
    ranks: BTreeMap<String, Option<Rank>>,
}

/// Some objects, merged.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub count: u64,
    /// The total length of the lines that the objects were in.
    pub bytes: u64,
    /// The most keys that one object had, apart from foldlog's own.
    pub max_keys: usize,
    pub fields: IndexMap<String, Seen>,
    /// The values under keys that are data. Those keys are not kept.
    pub others: Option<Box<Shape>>,
    /// Whether there were so many keys that only those in every object are still fields.
    pub overflowed: bool,
    /// Whether these were really strings, each of which stands here for `{"name":null}`.
    pub is_bare_name: bool,
}

/// What was seen under one key.
#[derive(Clone, Default)]
pub(super) struct Seen {
    pub count: u64,
    pub bytes: u64,
    /// Whether some object had the key twice, which serde refuses for a field.
    pub repeated: bool,
    pub shape: Shape,
}

/// A key, or `None` for one that is not valid Unicode, and its value.
type Entry<'a> = (Option<Cow<'a, str>>, &'a str);

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<Entry<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            entries.push((string(key.get()), value.get()));
        }
        Ok(entries)
    }
}

fn string(json: &str) -> Option<Cow<'_, str>> {
    match json.strip_circumfix('"', '"')? {
        plain if !plain.contains('\\') => Some(plain.into()),
        _ => serde_json::from_str(json).ok().map(Cow::Owned),
    }
}

impl Objects {
    pub(super) fn add(&mut self, json: &str, position: Position<'_>) -> serde_json::Result<()> {
        let entries = serde_json::Deserializer::from_str(json).deserialize_map(Entries)?;
        let candidates = entries.iter().filter_map(|(key, value)| {
            let key = key.as_deref()?;
            let tag = self.candidate(key, value, position)?;
            Some((key.to_owned(), tag))
        });
        let (candidates, before) = (candidates.collect(), self.groups.len());
        self.groups
            .entry(candidates)
            .or_default()
            .add(&entries, position)?;
        self.limit_groups(before);
        Ok(())
    }

    /// The value of `key`, if that could be a tag.
    fn candidate(&mut self, key: &str, json: &str, position: Position<'_>) -> Option<Tag> {
        if json.len() > MAX_TAG_LEN || json.starts_with(['{', '[']) {
            return None;
        }
        let rank = match self.ranks.get(key) {
            Some(rank) => (*rank)?,
            None if position.hints.names_tag(key) => Rank::Given,
            // It is no tag, but `stats` counts lines by it.
            None if key == VERSION_KEY => Rank::Possible,
            None => text::rank(key),
        };
        if rank == Rank::Unlikely && position.holder.is_some() {
            return None;
        }
        let tag = match string(json) {
            Some(text) if rank >= Rank::Likely || text::is_word(&text) => Tag::Text(text.into()),
            None if rank > Rank::Unlikely => Tag::Number(json.parse().ok()?),
            _ => return None,
        };
        if !self.ranks.contains_key(key) {
            if rank < Rank::Likely && (self.ranks.len() >= 64 || text::is_data(key)) {
                return None;
            }
            self.ranks.insert(key.into(), Some(rank));
        }
        Some(tag)
    }

    /// Gives up on the keys that have too many values to be tags. It looks at every group, so it
    /// runs only when their number has passed a multiple of 32 since it was `before`.
    fn limit_groups(&mut self, before: usize) {
        if self.groups.len() / 32 <= before / 32 {
            return;
        }
        loop {
            let loads = self.ranks.iter().filter_map(|(key, rank)| {
                let limit = match (*rank)? {
                    Rank::Given => return None,
                    Rank::Unlikely => 64,
                    Rank::Possible => 128,
                    Rank::Likely | Rank::Conventional => 1000,
                };
                let values: HashSet<_> = self.groups.keys().filter_map(|it| it.get(key)).collect();
                Some((values.len() * 100 / limit, Reverse(*rank), key))
            });
            // When there are too many groups, the keys that are least like tags go first.
            let is_crowded = self.groups.len() > MAX_GROUPS;
            let worst = loads
                .filter(|(percent, ..)| is_crowded || *percent > 100)
                .max_by_key(|&(percent, rank, _)| (percent > 100, rank, percent));
            let Some(key) = worst.map(|(.., key)| key.clone()) else {
                return;
            };
            for (mut candidates, record) in mem::take(&mut self.groups) {
                candidates.remove(&key);
                self.insert(candidates, record);
            }
            self.ranks.insert(key, None);
        }
    }

    pub(super) fn insert(&mut self, candidates: Candidates, record: Record) {
        self.groups.entry(candidates).or_default().merge(record);
    }

    pub(super) fn merge(&mut self, other: Self) {
        let before = self.groups.len();
        for (key, rank) in other.ranks {
            let own = self.ranks.entry(key).or_insert(rank);
            *own = own.and(rank);
        }
        for (mut candidates, record) in other.groups {
            candidates.retain(|key, _| self.ranks.get(key) != Some(&None));
            self.insert(candidates, record);
        }
        self.limit_groups(before);
    }

    pub(super) fn add_bare_name(&mut self, name: String, count: u64, bytes: u64) {
        let mut seen = Seen {
            count,
            bytes,
            ..Seen::default()
        };
        seen.shape.nulls = true;
        let record = Record {
            count,
            bytes,
            max_keys: 1,
            fields: [(name, seen)].into(),
            is_bare_name: true,
            ..Record::default()
        };
        // No line has this candidate, so the names get a group of their own.
        self.insert([(LOG_KEY.into(), Tag::Number(0))].into(), record);
    }

    pub(super) fn has_bare_names(&self) -> bool {
        self.groups.values().any(|record| record.is_bare_name)
    }

    /// Gives the number of lines that were removed, and their length.
    pub(super) fn remove_bare_names(&mut self) -> (u64, u64) {
        let names = self.groups.extract_if(.., |_, record| record.is_bare_name);
        names.fold((0, 0), |sum, (_, it)| (sum.0 + it.count, sum.1 + it.bytes))
    }

    pub(super) fn count(&self) -> u64 {
        self.groups.values().map(|record| record.count).sum()
    }

    /// Each key, in the order that they were first seen, with the number of objects that have it.
    pub(super) fn key_counts(&self) -> IndexMap<&str, u64> {
        let mut counts = IndexMap::new();
        for (key, seen) in self.groups.values().flat_map(|record| &record.fields) {
            *counts.entry(key.as_str()).or_default() += seen.count;
        }
        counts
    }

    pub(super) fn keys(&self) -> BTreeSet<&str> {
        self.key_counts().into_keys().collect()
    }

    /// What each group has under `key`.
    pub(super) fn under(&self, key: &str) -> impl Iterator<Item = &Seen> {
        let records = self.groups.values();
        records.filter_map(move |record| record.fields.get(key))
    }

    pub(super) fn has_data_keys(&self) -> bool {
        self.groups.values().any(|record| record.others.is_some())
    }

    /// Takes `key` out of every object.
    pub(super) fn remove(&mut self, key: &str) -> Seen {
        let mut removed = Seen::default();
        for (mut candidates, mut record) in mem::take(&mut self.groups) {
            candidates.remove(key);
            removed.merge(record.fields.shift_remove(key).unwrap_or_default());
            self.groups.entry(candidates).or_default().merge(record);
        }
        removed
    }

    /// The objects for each value of the tag `key`, without that key. `None` has those that lack it.
    pub(super) fn split(self, key: &str) -> IndexMap<Option<Tag>, Self> {
        let mut kinds = IndexMap::<_, Self>::new();
        for (mut candidates, mut record) in self.groups {
            record.fields.shift_remove(key);
            let kind = kinds.entry(candidates.remove(key)).or_default();
            kind.insert(candidates, record);
        }
        kinds
    }

    pub(super) fn into_record(self) -> Record {
        let mut all = Record::default();
        self.groups.into_values().for_each(|it| all.merge(it));
        all
    }

    pub(super) fn all_numbers(&self) -> Numbers {
        let shapes = self.groups.values().flat_map(|record| {
            let fields = record.fields.values().map(|seen| &seen.shape);
            fields.chain(record.others.as_deref())
        });
        shapes
            .map(Shape::all_numbers)
            .fold(Numbers::default(), Numbers::merge)
    }
}

impl Record {
    fn add(&mut self, entries: &[Entry<'_>], position: Position<'_>) -> serde_json::Result<()> {
        let Position { hints, holder, .. } = position;
        let is_struct = holder.is_some_and(|holder| hints.names_struct(holder));
        let is_field = |key: &str| is_struct || hints.names_tag(key) || !text::is_data(key);
        let (mut indices, mut keys) = (HashSet::with_capacity(entries.len()), 0);
        for (key, json) in entries {
            let key = key.as_deref();
            keys += usize::from(!matches!(key, Some(VERSION_KEY | LOG_KEY)));
            let index = key.and_then(|key| {
                self.fields.get_index_of(key).or_else(|| {
                    let is_kept = !self.overflowed && is_field(key);
                    is_kept.then(|| self.fields.insert_full(key.into(), Seen::default()).0)
                })
            });
            let shape = match index {
                Some(index) => {
                    let seen = &mut self.fields[index];
                    if indices.insert(index) {
                        seen.count += 1;
                        seen.bytes += position.line_len;
                    } else {
                        seen.repeated = true;
                    }
                    &mut seen.shape
                }
                None => self.others.get_or_insert_default(),
            };
            let holder = Some(key.unwrap_or_default());
            shape.add(json, Position { holder, ..position })?;
        }
        self.count += 1;
        self.bytes += position.line_len;
        self.max_keys = self.max_keys.max(keys);
        self.limit_keys();
        Ok(())
    }

    fn merge(&mut self, other: Self) {
        if self.count == 0 {
            *self = other;
            return;
        }
        self.count += other.count;
        self.bytes += other.bytes;
        self.max_keys = self.max_keys.max(other.max_keys);
        self.overflowed |= other.overflowed;
        for (key, seen) in other.fields {
            self.fields.entry(key).or_default().merge(seen);
        }
        if let Some(others) = other.others {
            self.others.get_or_insert_default().merge(*others);
        }
        self.limit_keys();
    }

    fn limit_keys(&mut self) {
        let count = self.count;
        let optional = self.fields.values().filter(|seen| seen.count < count);
        self.overflowed |=
            self.fields.len() > MAX_OPTIONAL_KEYS && optional.count() > MAX_OPTIONAL_KEYS;
        if self.overflowed {
            self.demote(|_, seen| seen.count < count);
        }
    }

    /// Treats the keys that pass `test` as data.
    pub(super) fn demote(&mut self, test: impl Fn(&str, &Seen) -> bool) {
        for (_, seen) in self.fields.extract_if(.., |key, seen| test(key, seen)) {
            self.others.get_or_insert_default().merge(seen.shape);
        }
    }
}

impl Seen {
    pub(super) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.bytes += other.bytes;
        self.repeated |= other.repeated;
        self.shape.merge(other.shape);
    }
}
