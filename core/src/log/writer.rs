//! Puts batches on the disk, or leaves the file as it was.

use std::io::{self, Seek, SeekFrom};
use std::time::{Duration, Instant, SystemTime};

use super::batch::{Batch, SyncWhen};
use super::disk::Disk;
use super::identity::Identity;
use crate::error::{Error, ErrorKind, InFile};
use crate::lines::Place;
use crate::lines::file::OpenFile;
use crate::lines::key::{LogKey, MAX_WRITTEN_LEN};
use crate::lines::lock::WriterLock;
use crate::lines::torn::TornTail;

/// Opening a log must read every line that the last key does not record as synced. To bound that,
/// the writer syncs before a batch's last line when more bytes than this are unsynced.
pub(super) const MAX_UNSYNCED: u64 = 256 << 10;
/// The same limit, for a batch that was not going to wait for a sync.
const MAX_UNSYNCED_IF_WAIVED: u64 = 8 << 20;
const MAX_BUFFER: usize = 1 << 20;
/// In a burst of unsynced batches, the file's path is looked up only this often.
const LOOK_UP_INTERVAL: Duration = Duration::from_millis(5);

pub(super) struct Writer {
    pub(super) file: OpenFile,
    pub(super) identity: Identity,
    pub(super) disk: Box<dyn Disk>,
    pub(super) lock: WriterLock,
    pub(super) fsync: bool,
    /// The end of what was acknowledged. Between commits, only a torn tail can follow it.
    pub(super) end: Place,
    pub(super) synced: Place,
    /// The file's last line has no newline.
    pub(super) unterminated: bool,
    /// What an interrupted append left. It stays in the file until the first append cuts it off.
    pub(super) torn_tail: Option<TornTail>,
    pub(super) health: Health,
    /// When a commit last found the file unchanged at its path.
    pub(super) looked_up_at: Instant,
}

pub(super) enum Health {
    /// The file's name and the bytes after `synced` may not be on the disk. An earlier writer left
    /// them, and its sync may have failed.
    Inherited,
    Sound,
    /// What the disk holds is unknown, for this reason.
    Poisoned(String),
}

/// The lines of one commit, on their way to the file.
struct Pending {
    buffer: Vec<u8>,
    /// The end of the buffered lines.
    end: Place,
}

impl Writer {
    /// Writes `batches` in order under one sync, and gives the place after each.
    pub(super) fn commit<'a>(
        &mut self,
        batches: impl Iterator<Item = &'a Batch> + Clone,
    ) -> Vec<Result<Place, Error>> {
        let is_unsynced = batches.clone().all(|batch| batch.sync == SyncWhen::Later);
        let checked = match is_unsynced && self.passes_quick_check() {
            true => Ok(()),
            false => (self.check_file()).inspect(|()| self.looked_up_at = Instant::now()),
        };
        let outcomes = checked.and_then(|()| {
            let written = self.write(batches.clone());
            written
                .inspect_err(|error| self.take_back(error))
                .in_file(self.file.path())
        });
        outcomes.unwrap_or_else(|error| batches.map(|_| Err(error.clone())).collect())
    }

    /// Whether the file was at its path a moment ago, and nothing else has written to it.
    ///
    /// This avoids `stat`, after which recent Linux makes the next write several times slower, as it
    /// must then give the file a precise new time.
    fn passes_quick_check(&self) -> bool {
        matches!(self.health, Health::Sound)
            && self.torn_tail.is_none()
            && self.looked_up_at.elapsed() < LOOK_UP_INTERVAL
            && (self.file.file().seek(SeekFrom::End(0))).is_ok_and(|len| len == self.end.offset)
    }

    pub(super) fn check_file(&self) -> Result<(), Error> {
        let file = &self.file;
        if let Health::Poisoned(reason) = &self.health {
            let message =
                format!("the log takes no appends until it is opened again, after: {reason}");
            return Err(Error::new(ErrorKind::Poisoned, message).in_file(file.path()));
        }
        let is_copied = |tail: &TornTail| tail.is_copied_from(file, self.end.offset);
        let change = match self.identity.len_at_path()? {
            Some(len) if len == self.file_len() && self.torn_tail.iter().all(is_copied) => {
                return Ok(());
            }
            Some(_) => "written to by something else",
            None => "deleted or replaced",
        };
        Err(file.changed(format_args!(
            "the file was {change} after the log was opened"
        )))
    }

    fn file_len(&self) -> u64 {
        self.end.offset + self.torn_tail.as_ref().map_or(0, |tail| tail.len)
    }

    fn write<'a>(
        &mut self,
        batches: impl Iterator<Item = &'a Batch>,
    ) -> io::Result<Vec<Result<Place, Error>>> {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let time = since_epoch.as_millis() as u64;
        let mut pending = Pending {
            buffer: Vec::new(),
            end: self.end,
        };
        let mut outcomes = Vec::new();
        let mut sync = false;
        for batch in batches {
            let position = pending.end.position;
            if let Some(expected) = batch.expected.filter(|&expected| expected != position) {
                let message = format!(
                    "the append expected position {expected}, and the log is at {position}"
                );
                let conflict = Error::new(ErrorKind::Conflict, message).at_position(position);
                outcomes.push(Err(conflict.in_file(self.file.path())));
                continue;
            }
            if !batch.is_empty() && self.torn_tail.take().is_some() {
                self.disk.truncate(self.file.file(), self.end.offset)?;
                // The cut must be durable too, before new lines take the place of the old bytes.
                self.health = Health::Inherited;
            }
            let is_durable = match batch.sync {
                SyncWhen::AsConfigured => self.fsync,
                SyncWhen::Now => true,
                SyncWhen::Later => false,
            };
            if batch.sync == SyncWhen::Now || !batch.is_empty() {
                self.sync_inherited()?;
                sync |= is_durable;
            }
            let max_unsynced = match is_durable {
                true => MAX_UNSYNCED,
                false => MAX_UNSYNCED_IF_WAIVED,
            };
            for (object, rest) in batch.objects() {
                if rest == 0 && pending.end.offset - self.synced.offset > max_unsynced {
                    self.flush(&mut pending)?;
                    self.sync(pending.end)?;
                } else if pending.buffer.len() > MAX_BUFFER {
                    self.flush(&mut pending)?;
                }
                self.push(&mut pending, object, rest, time);
            }
            outcomes.push(Ok(pending.end));
        }
        self.flush(&mut pending)?;
        if sync {
            self.sync(pending.end)?;
        }
        self.unterminated &= pending.end == self.end;
        self.end = pending.end;
        Ok(outcomes)
    }

    fn push(&self, pending: &mut Pending, object: &[u8], rest: u64, time: u64) {
        let Pending { buffer, end } = pending;
        let len = buffer.len();
        buffer.reserve(object.len() + MAX_WRITTEN_LEN);
        if self.unterminated && *end == self.end {
            buffer.push(b'\n');
        }
        let mut key = LogKey {
            position: end.position + 1,
            time,
            rest,
            synced: self.synced.position,
            events_here: None,
            checksum: end.digest,
        };
        key.checksum = key.seal(object, buffer);
        *end = Place::after(&key, end.offset + (buffer.len() - len) as u64);
    }

    fn flush(&self, pending: &mut Pending) -> io::Result<()> {
        if !pending.buffer.is_empty() {
            let offset = pending.end.offset - pending.buffer.len() as u64;
            self.disk.write(self.file.file(), &pending.buffer, offset)?;
            pending.buffer.clear();
        }
        Ok(())
    }

    /// A failed sync is never retried: it may have dropped the data, and a retry would hide that.
    fn sync(&mut self, written: Place) -> io::Result<()> {
        #[cfg(feature = "tracing")]
        let _span =
            tracing::debug_span!("sync", path = ?self.file.path(), to = written.position).entered();
        let synced = self.disk.sync(self.file.file());
        synced.inspect_err(|error| self.health = Health::Poisoned(error.to_string()))?;
        self.synced = written;
        Ok(())
    }

    /// Makes inherited bytes, and the file's name, durable before anything is built on them.
    ///
    /// After a failed sync, Linux keeps the pages in its cache but never writes them to the disk.
    /// Writing the same bytes again makes the next sync include them.
    fn sync_inherited(&mut self) -> io::Result<()> {
        if let Health::Inherited = self.health {
            let rewrite = |block: &[u8], offset| self.disk.write(self.file.file(), block, offset);
            self.file
                .each_block(self.synced.offset, self.end.offset, rewrite)?;
            self.sync(self.end)?;
            let named = self.disk.sync_name(self.file.absolute_path());
            named.inspect_err(|error| self.health = Health::Poisoned(error.to_string()))?;
            self.health = Health::Sound;
        }
        Ok(())
    }

    /// Removes what a failed commit wrote, and syncs so that it cannot mix with later lines.
    fn take_back(&mut self, cause: &io::Error) {
        let file = self.file.file();
        match self
            .disk
            .truncate(file, self.file_len())
            .and_then(|()| self.disk.sync(file))
        {
            Ok(()) if matches!(self.health, Health::Sound) => self.synced = self.end,
            Ok(()) => {}
            Err(_) => self.health = Health::Poisoned(cause.to_string()),
        }
    }
}

impl Drop for Writer {
    /// Makes unsynced records durable. A caller who needs to hear of a failure calls `sync` first.
    fn drop(&mut self) {
        if self.fsync && matches!(self.health, Health::Sound) && self.synced != self.end {
            let _ = self.sync(self.end);
        }
    }
}
