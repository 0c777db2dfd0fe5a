//! Puts the intact lines of a damaged log together into whole batches, each of them once.
//!
//! A key says where its batch ends, but not where it began. So the hard part is
//! to tell whether a line starts a batch when the line before it is lost.

use std::collections::BTreeMap;
use std::mem;

use crate::error::{Error, ErrorKind};
use crate::lines::key::{Hash, LogKey, is_written_after};
use crate::log::writer::MAX_UNSYNCED;

/// A line that matches its own checksum.
pub(super) struct KeyedLine {
    pub(super) text: String,
    /// The length of `text` without its key.
    pub(super) body_len: usize,
    pub(super) key: LogKey,
    pub(super) number: u64,
    pub(super) offset: u64,
}

impl KeyedLine {
    pub(super) fn object(&self) -> String {
        format!("{}}}", &self.text[..self.body_len])
    }

    fn follows(&self, digest: u64) -> bool {
        is_written_after(self.text.as_bytes(), &self.key, digest)
    }
}

pub(super) struct Batches {
    /// The lines so far of the current batch.
    open: Vec<KeyedLine>,
    /// Whether `open` is known to begin with the first line of its batch.
    has_start: bool,
    /// The position and checksum of the last line of each batch, and whether the batch was kept.
    ends: BTreeMap<(u64, u64), bool>,
    /// The key of the last intact line. Before the first, it stands for the plain lines.
    last: LogKey,
    /// The last line that ended in a key and did not match it.
    damaged: Option<String>,
    /// The offset of the last line that was written straight after a sync.
    synced_offset: u64,
    /// An error has been listed since the last intact line, so a gap needs none of its own.
    is_gap_reported: bool,
    dropped: Vec<(u64, Error)>,
}

impl Batches {
    pub(super) fn new() -> Batches {
        Batches {
            open: Vec::new(),
            has_start: false,
            ends: BTreeMap::new(),
            last: LogKey::default(),
            damaged: None,
            synced_offset: 0,
            is_gap_reported: false,
            dropped: Vec::new(),
        }
    }

    /// Whether any intact line so far has had a key.
    pub(super) fn has_keys(&self) -> bool {
        !(self.ends.is_empty() && self.open.is_empty())
    }

    pub(super) fn note_plain(&mut self, text: &str) {
        if !self.has_keys() {
            self.last.position += 1;
            self.last.checksum = Hash::of_plain(text.as_bytes()).link(self.last.checksum);
        }
    }

    pub(super) fn note_damaged(&mut self, text: &str) {
        self.damaged = Some(text.to_owned());
    }

    pub(super) fn note_reported(&mut self) {
        self.is_gap_reported = true;
    }

    /// Takes the next intact line, and gives the batch that it completes, if any.
    pub(super) fn push(&mut self, line: KeyedLine) -> Vec<KeyedLine> {
        let (key, last) = (line.key, self.last);
        let earlier = (self.open).partition_point(|open| open.key.position < key.position);
        if self.open[earlier..].iter().any(|open| open.key == key) {
            self.list(&line, ErrorKind::Damage, REPEATED);
            return Vec::new();
        }
        // After a rewrite positions can have gaps, and only the checksum shows that none is a loss.
        let follows_last = line.follows(last.checksum);
        let is_next =
            key.position == last.position + 1 || key.events_here.is_some() && follows_last;
        let is_linked = is_next && follows_last;
        let has_same_end = key.position + key.rest == last.position + last.rest;
        if !(is_next && has_same_end && key.time == last.time) {
            self.drop_open(ErrorKind::Damage, INCOMPLETE);
            self.has_start = is_linked && last.rest == 0 || self.starts_batch(&line);
        }
        if key.synced + 1 == key.position {
            self.synced_offset = line.offset;
        }
        let is_repeat = self.ends.get(&(key.position, key.checksum)) == Some(&true);
        if !mem::take(&mut self.is_gap_reported) && !is_linked && self.has_start && !is_repeat {
            self.list(&line, ErrorKind::Damage, GAP);
        }
        self.last = key;
        self.open.push(line);
        if key.rest > 0 {
            return Vec::new();
        }
        if is_repeat {
            self.drop_open(ErrorKind::Damage, REPEATED);
        } else if !self.has_start {
            self.drop_open(ErrorKind::Damage, INCOMPLETE);
        }
        let is_kept = is_repeat || self.has_start;
        self.ends.insert((key.position, key.checksum), is_kept);
        mem::take(&mut self.open)
    }

    /// Whether `line` is known to be the first of its batch, though it does not follow the last line.
    fn starts_batch(&self, line: &KeyedLine) -> bool {
        let (key, last) = (line.key, self.last);
        let before = key.position.saturating_sub(1);
        let mut ends = self.ends.range((before, 0)..=(before, u64::MAX));
        if before == 0 || ends.any(|(&(_, digest), _)| line.follows(digest)) {
            return true;
        }
        if (last.position..=last.position + last.rest).contains(&before) {
            return before == last.position + last.rest;
        }
        if let Some(rest) = self.rest_of_damaged(before, key.rest + 1) {
            return rest == 0;
        }
        // A sync comes only between batches, or before the last line of one when much is unsynced.
        key.synced == before && (key.rest > 0 || line.offset - self.synced_offset <= MAX_UNSYNCED)
    }

    /// The `rest` of the damaged line at `position`, if that still has a key. In case `rest` is the
    /// very number that changed, the checksum is first tried with the two values that it can have.
    fn rest_of_damaged(&self, position: u64, if_continued: u64) -> Option<u64> {
        let text = self.damaged.as_ref()?.as_bytes();
        let (body_len, key) = LogKey::parse(text).filter(|(_, key)| key.position == position)?;
        let object = [&text[..body_len], b"}"].concat();
        let repaired = [0, if_continued].into_iter().find(|&rest| {
            let mut line = Vec::new();
            LogKey { rest, ..key }.seal(&object, &mut line);
            Hash::of_keyed(line.trim_ascii_end()).matches(&key)
        });
        Some(repaired.unwrap_or(key.rest))
    }

    /// Gives the number of each line that was left out or follows a gap, with the reason.
    pub(super) fn finish(mut self) -> Vec<(u64, Error)> {
        self.drop_open(ErrorKind::CutOff, INCOMPLETE);
        self.dropped
    }

    fn drop_open(&mut self, kind: ErrorKind, reason: &str) {
        for line in mem::take(&mut self.open) {
            self.list(&line, kind, reason);
        }
    }

    fn list(&mut self, line: &KeyedLine, kind: ErrorKind, reason: &str) {
        self.dropped.push((line.number, Error::new(kind, reason)));
    }
}

const REPEATED: &str = "the line repeats an earlier one, and is left out";
const INCOMPLETE: &str =
    "the line is intact, but is left out because its batch is not known to be whole";
const GAP: &str =
    "the line was not written after the one before it: lines are missing, added or moved";
