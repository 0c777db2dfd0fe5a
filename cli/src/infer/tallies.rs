//! The counts that `stats` shows.

use super::objects::{Objects, VERSION_KEY};
use super::values::child;
use crate::model::Tag;

/// If any line has a larger number under the version key, that key holds other data.
const MAX_VERSION: u32 = 64;

/// Some lines of one version of one kind.
pub(crate) struct Tally {
    pub kind: String,
    pub version: u32,
    pub lines: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct Tallies(Vec<Tally>);

impl Tallies {
    /// Counts `objects` as the kind `name`, inside the kinds `outer`.
    pub(super) fn add_all(&mut self, outer: &[String], name: &str, objects: &Objects) {
        for (candidates, record) in &objects.groups {
            let version = candidates.get(VERSION_KEY);
            self.add(&child(outer, name), version, record.count, record.bytes);
        }
    }

    pub(super) fn add(&mut self, names: &[String], version: Option<&Tag>, lines: u64, bytes: u64) {
        self.0.push(Tally {
            kind: names.join("/"),
            version: match version {
                Some(Tag::Number(version @ 1..)) => *version,
                _ => 1,
            },
            lines,
            bytes,
        });
    }

    pub(super) fn finish(mut self) -> Vec<Tally> {
        if self.0.iter().any(|tally| tally.version > MAX_VERSION) {
            self.0.iter_mut().for_each(|tally| tally.version = 1);
        }
        self.0
    }
}
