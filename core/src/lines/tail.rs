//! Finds where the history in a file ends, and tells an interrupted append from damage.

use std::io;

use super::chain::Place;
use super::cursor::Lines;
use super::file::OpenFile;
use super::key::{self, LogKey};
use super::line_error::is_fragment;
use super::lock::NoWriter;
use super::pieces::{Piece, Pieces};
use super::torn;
use crate::error::{Error, InFile};

const SECTOR: u64 = 512;

/// Where a file's history ends, going by the keys of its last lines. No checksum has been verified
/// yet: reading the lines does that.
///
/// Where no interrupted append explains the bytes, all three offsets are the file's length,
/// so that a reader meets the damage and reports it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tail {
    /// The end of the last finished batch.
    pub(crate) committed: u64,
    /// The end of the last whole line before any lost bytes.
    pub(crate) whole: u64,
    pub(crate) len: u64,
    /// A place known to be synced, before the last finished line.
    pub(crate) anchor: Place,
    /// The last position that is known to be synced.
    pub(crate) synced: u64,
    pub(crate) keyed: bool,
}

impl Tail {
    /// The tail of a log that is known to end at `end`.
    pub(crate) fn at(end: Place) -> Tail {
        let len = end.offset;
        Tail {
            committed: len,
            whole: len,
            len,
            anchor: end,
            synced: end.position,
            keyed: end.keyed,
        }
    }

    /// As [`Tail::find`], but leaves out what a live writer is in the middle of, and a torn tail that
    /// was copied aside. It also gives the file back, [watched](OpenFile::watched) if it has no checksums.
    pub(crate) fn for_reader(file: OpenFile) -> Result<(OpenFile, Tail), Error> {
        let (mut len, mut retries) = (file.len()?, 8);
        let mut tail = loop {
            match Tail::find(&file, len, 0) {
                // The file shrank, because its writer cut off an append that failed.
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && retries > 0 => {
                    (len, retries) = (file.len()?, retries - 1);
                }
                tail => break tail.in_file(file.path())?,
            }
        };
        if tail.committed < len {
            // No writer can start while `idle` is held. One that has come and gone since `len` was
            // taken shows in the length.
            let idle = NoWriter::check(file.file(), file.absolute_path());
            let is_being_written = idle.is_none() || file.len()? != len;
            drop(idle);
            if is_being_written || torn::find_copy(&file, tail.committed..len).is_some() {
                (tail.whole, tail.len) = (tail.committed, tail.committed);
            }
        }
        if tail.keyed {
            return Ok((file, tail));
        }
        Ok((file.watched(tail.whole)?, tail))
    }

    /// Looks back from `len` as far as the bytes known to be synced, and never past `floor`.
    pub(crate) fn find(file: &OpenFile, len: u64, floor: u64) -> io::Result<Tail> {
        let floor = floor.min(len);
        let mut walk = Walk::default();
        let mut pieces = Pieces::new(file, floor, len);
        let mut stopped = false;
        while !stopped && let Some(piece) = pieces.next()? {
            stopped = walk.step(&piece);
        }
        let Walk { anchor, synced, .. } = walk;
        let whole = walk.whole.unwrap_or(floor);
        let mut explained = (stopped || pieces.is_finished()) && !walk.damaged;
        if explained && walk.hole {
            let survivors = match walk.survivors {
                Some(position) => position,
                None => count_lines(file, whole),
            };
            // A power cut cannot have taken lines that were synced. In a file with no keys, the only
            // evidence of a power cut is that the NUL bytes end where a sector does.
            explained = survivors >= synced.unwrap_or(0) && (synced.is_some() || !walk.unaligned);
        }
        let (committed, whole) = if explained && walk.torn {
            (walk.committed.unwrap_or(floor), whole)
        } else {
            (len, len)
        };
        Ok(Tail {
            committed,
            whole,
            len,
            anchor,
            synced: synced.unwrap_or(0),
            keyed: synced.is_some(),
        })
    }
}

/// What has been learned so far on the way back from the end of the file.
///
/// A *hole* is a run of NUL bytes, as a power cut leaves. The history must end before it, so the
/// offsets that were found after it are forgotten.
#[derive(Default)]
struct Walk {
    committed: Option<u64>,
    whole: Option<u64>,
    /// The position at `whole`, if a key gives it.
    survivors: Option<u64>,
    anchor: Place,
    /// The furthest that any key says the file was synced.
    synced: Option<u64>,
    /// Something follows the last finished batch.
    torn: bool,
    hole: bool,
    /// A hole ends in the middle of a sector.
    unaligned: bool,
    /// No interrupted append could have left these bytes.
    damaged: bool,
}

impl Walk {
    /// Takes in the next piece on the way back, and says whether the walk can stop.
    fn step(&mut self, piece: &Piece<'_>) -> bool {
        let key = LogKey::parse(piece.text).map(|(_, key)| key);
        self.synced = self.synced.max(key.map(|key| key.synced));
        if piece.nuls_before > 0 {
            self.step_over_hole(piece);
            return self.damaged;
        }
        if piece.text.is_empty() {
            return false;
        }
        let Some(key) = key else {
            // A log has only objects. A file that is just the start of a string is something else,
            // and must not be cut off as a torn tail.
            let ours = piece.start > 0 || piece.text.starts_with(b"{");
            if !piece.terminated && ours && is_fragment(piece.text) {
                self.torn = true;
                return false;
            }
            self.whole.get_or_insert(piece.end);
            self.committed.get_or_insert(piece.end);
            return true;
        };
        if self.whole.is_none() {
            (self.whole, self.survivors) = (Some(piece.end), Some(key.position));
        }
        if self.committed.is_some() && Some(key.position) <= self.synced {
            self.anchor = Place::after(&key, piece.end);
            return true;
        }
        if key.rest == 0 {
            self.committed.get_or_insert(piece.end);
        }
        self.torn |= self.committed.is_none();
        false
    }

    fn step_over_hole(&mut self, remnant: &Piece<'_>) {
        (self.committed, self.whole, self.survivors) = (None, None, None);
        (self.hole, self.torn) = (true, true);
        if remnant.end > remnant.start && !remnant.start.is_multiple_of(SECTOR) {
            self.unaligned = true;
            // A single NUL inside a sector is a changed byte, and not a lost sector.
            self.damaged |= remnant.nuls_before == 1;
        }
        self.damaged |= remnant.terminated && !key::could_end_line(remnant.text);
        self.damaged |= remnant
            .text
            .iter()
            .any(|&byte| byte < b' ' && !byte.is_ascii_whitespace());
    }
}

fn count_lines(file: &OpenFile, end: u64) -> u64 {
    let mut lines = Lines::between(file, Place::START, end);
    lines.options.ignore_log = true;
    while let Ok(true) = lines.advance() {}
    lines.position()
}
