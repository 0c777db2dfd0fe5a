//! Brings the state of one file up to date.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::observers::FileListener;
use crate::error::{Error, InFile};
use crate::event::EventSourced;
use crate::fold::Fold;
use crate::jsonl::driver::Driver;
use crate::lines::changes::Stamp;
use crate::lines::file::OpenFile;
use crate::lines::tail::Tail;
use crate::lines::unfinished::end_of_whole_lines;
use crate::lines::{Lines, Place};

/// How much of each end of the known part `append_only` checks.
const END_LEN: u64 = 4 << 10;

/// What a scan knows about one path.
pub(super) struct Entry<S> {
    pub(super) path: PathBuf,
    /// The file as it was just before it was read. Without one, the next refresh reads it again.
    pub(super) stamp: Option<Stamp>,
    pub(super) outcome: Result<Folded<S>, Error>,
    /// This entry as the cache holds it, once it has been encoded.
    pub(super) checkpoint: Option<String>,
}

pub(super) struct Folded<S> {
    pub(super) state: S,
    pub(super) extent: Extent,
}

/// The part of a file that a state stands for.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Extent {
    /// Where that part ends, with a digest of its lines.
    pub(super) end: Place,
    /// Reading can go on from `end`, which it cannot in a converted file.
    can_resume: bool,
    /// The hashes of the part's two ends, under `append_only`.
    ends: Option<[u64; 2]>,
    pub(super) bad_lines: u64,
    pub(super) is_unfinished: bool,
}

impl<S> Entry<S> {
    pub(super) fn state(&self) -> Result<&S, &Error> {
        self.outcome.as_ref().map(|folded| &folded.state)
    }

    /// Equal for two entries that have the same state or error.
    pub(super) fn summary(&self) -> Result<(u64, u64, u64), String> {
        match &self.outcome {
            Ok(Folded { extent, .. }) => {
                Ok((extent.end.position, extent.end.digest, extent.bad_lines))
            }
            Err(error) => Err(error.to_string()),
        }
    }
}

/// One read of one file.
pub(super) struct FileRead<'a, 'o> {
    pub(super) path: &'a Path,
    pub(super) absolute: &'a Path,
    pub(super) is_append_only: bool,
    /// The file is so much of the work that several threads should decode it.
    pub(super) may_split: bool,
    pub(super) listener: &'a mut FileListener<'o>,
    /// How many bytes of lines were decoded.
    pub(super) decoded: u64,
}

impl FileRead<'_, '_> {
    /// Runs `fold`, which has had no events, over the file. It goes on from the `known` state if
    /// the file still starts with the lines that gave it.
    pub(super) fn run<E: EventSourced + Send, S>(
        &mut self,
        mut fold: Fold<E, S>,
        known: Option<(Stamp, Folded<S>)>,
    ) -> Result<(Stamp, Folded<S>), Error> {
        let file = OpenFile::new(open(self.absolute), self.path)?;
        let stamp = Stamp::of(&file).in_file(self.path)?;
        (self.listener.bad_lines, self.listener.is_unfinished) = (0, false);
        let (end, can_resume) = match Lines::converted(&file)? {
            Some(mut lines) => {
                lines.options.report_unfinished = true;
                (self.feed(lines, &mut fold)?, false)
            }
            None => {
                let tail = Tail::find(&file, stamp.len, 0).in_file(self.path)?;
                let end = end_of_whole_lines(&file, &tail, 0).in_file(self.path)?;
                let mut start = Place::START;
                if let Some((before, Folded { state, extent })) = known
                    && still_has(&file, end, &extent, before.id == stamp.id)?
                {
                    fold.restore(state);
                    (start, self.listener.bad_lines) = (extent.end, extent.bad_lines);
                }
                let reached = self.feed_between(&file, stamp, start, end, &mut fold)?;
                // A log's checksums cannot vouch for the lines before a damaged one.
                let is_damaged_log = reached.keyed && self.listener.bad_lines > 0;
                let has_read_cut_line = self.listener.is_unfinished;
                self.listener.is_unfinished |= end < stamp.len;
                (reached, !is_damaged_log && !has_read_cut_line)
            }
        };
        let ends = (can_resume && self.is_append_only).then(|| hash_ends(&file, end.offset));
        let extent = Extent {
            end,
            can_resume,
            ends: ends.transpose().in_file(self.path)?,
            bad_lines: self.listener.bad_lines,
            is_unfinished: self.listener.is_unfinished,
        };
        let state = fold.into_state();
        Ok((stamp, Folded { state, extent }))
    }

    /// Feeds `fold` the lines from `start` to the offset `end`, and fails if they change meanwhile.
    fn feed_between<E: EventSourced + Send, S>(
        &mut self,
        file: &OpenFile,
        stamp: Stamp,
        start: Place,
        end: u64,
        fold: &mut Fold<E, S>,
    ) -> Result<Place, Error> {
        if self.may_split {
            // The threads read each chunk twice, to decode and to hash it, and must see the same.
            return self.feed(Lines::between(&file.watched(end)?, start, end), fold);
        }
        let reached = self.feed(Lines::between(file, start, end), fold)?;
        let now = Stamp::of(file).in_file(self.path)?;
        let is_touched = (now.len, now.changed) != (stamp.len, stamp.changed);
        if is_touched && !reached.keyed && !Lines::between(file, start, end).reaches(reached)? {
            return Err(file.changed("the file was rewritten while it was being read"));
        }
        Ok(reached)
    }

    fn feed<E: EventSourced + Send, S>(
        &mut self,
        lines: Lines,
        fold: &mut Fold<E, S>,
    ) -> Result<Place, Error> {
        let start = lines.offset();
        let mut driver = Driver::new(lines).with_listener(&mut *self.listener);
        driver.one_thread = !self.may_split;
        let fed = driver.feed(fold);
        self.decoded += driver.source.offset() - start;
        fed.map(|()| driver.source.place())
    }
}

/// Whether `file`, whose whole lines end at the offset `end`, starts with the lines of `known`.
fn still_has(file: &OpenFile, end: u64, known: &Extent, is_same_file: bool) -> Result<bool, Error> {
    let offset = known.end.offset;
    if !known.can_resume
        || offset > end
        || !is_between_lines(file, offset, end).in_file(file.path())?
    {
        return Ok(false);
    }
    match known.ends {
        Some(ends) if is_same_file => Ok(hash_ends(file, offset).in_file(file.path())? == ends),
        _ => Lines::between(file, Place::START, offset).reaches(known.end),
    }
}

/// A last line that was read without its newline may have grown since.
fn is_between_lines(file: &OpenFile, offset: u64, end: u64) -> io::Result<bool> {
    if offset == 0 || offset == end {
        return Ok(true);
    }
    let mut around = [0; 3];
    let len = (end - offset + 1).min(3) as usize;
    file.read_at(&mut around[..len], offset - 1)?;
    Ok(matches!(
        around,
        [b'\n', ..] | [_, b'\n', _] | [_, b'\r', b'\n']
    ))
}

fn hash_ends(file: &OpenFile, len: u64) -> io::Result<[u64; 2]> {
    let ends = [0..len.min(END_LEN), len.saturating_sub(END_LEN)..len];
    let [first, last] = ends.map(|end| file.hash(end));
    Ok([first?, last?])
}

/// Opens a file without waiting, in case a pipe has taken its place since it was listed.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    options.read(true).open(path)
}
