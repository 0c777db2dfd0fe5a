//! Replaces a log with an edited copy of itself, all at once.
//!
//! The copy is written beside the log and synced, and is then renamed over it. So a crash at any
//! moment leaves one of the two, whole.

mod output;

use std::mem::DropGuard;
use std::path::PathBuf;

use self::output::Output;
use super::identity::Identity;
use super::writer::Health;
use super::{Batch, Log, Turn, side_files};
use crate::error::{Error, InFile};
use crate::event::EventSourced;
use crate::event::rewrite::{Rewrite, Rewritten};
use crate::jsonl::driver::Driver;
use crate::lines::create::{Temporary, draft_beside, owner_only};
use crate::lines::file::OpenFile;
use crate::lines::lock::WriterLock;
use crate::lines::{Lines, Place};

/// What a rewrite does with the lines that give no event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Retired {
    Keep,
    Drop,
}

/// A rewritten log that is synced, and has not yet taken the old one's place.
pub(crate) struct EditedCopy {
    pub(crate) file: OpenFile,
    pub(crate) end: Place,
    pub(crate) counts: Rewritten,
    draft: Temporary,
    /// The log's path, with symbolic links resolved.
    target: PathBuf,
}

impl<E: EventSourced> Log<E> {
    /// Keeps, drops or replaces each event, as `edit` says. Even across a crash, the log is then
    /// the old one or the new one.
    ///
    /// Every surviving event keeps its position and time, and the log keeps its position. The
    /// removed text is gone from the log, its checkpoints and its other side files. Appends wait
    /// meanwhile, and the disk needs room for the copy.
    ///
    /// ```
    /// use foldlog::{EventSourced, Log, Rewrite};
    ///
    /// #[derive(EventSourced)]
    /// enum Chat { Typing, Said { text: String } }
    ///
    /// # let directory = tempfile::tempdir()?;
    /// let log = Log::open(directory.path().join("chat.jsonl"))?;
    /// log.append_all(&[Chat::Typing, Chat::Said { text: "a secret".into() }])?;
    /// let done = log.rewrite(|event| match event {
    ///     Chat::Typing => Rewrite::Drop,
    ///     Chat::Said { .. } => Rewrite::Replace(Chat::Said { text: String::new() }),
    /// })?;
    /// assert_eq!((done.dropped, done.replaced, log.position()), (1, 1, 2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A line cannot be read, a new event would not read back equal, or the disk refuses the copy.
    /// The log is then as it was. If only the last sync fails, the log is the new one, and is
    /// [`Poisoned`](crate::ErrorKind::Poisoned) until it is opened again.
    ///
    /// # Panics
    ///
    /// `edit` panics, or appends to this same log. The log is then as it was.
    pub fn rewrite(&self, edit: impl FnMut(&E) -> Rewrite<E>) -> Result<Rewritten, Error> {
        self.rewrite_with(Retired::Keep, edit)
    }

    /// As [`rewrite`](Log::rewrite), and also drops the [retired](Rewritten::retired) lines, whose
    /// text `edit` cannot see.
    ///
    /// # Errors
    ///
    /// Those of [`rewrite`](Log::rewrite).
    pub fn rewrite_dropping_retired(
        &self,
        edit: impl FnMut(&E) -> Rewrite<E>,
    ) -> Result<Rewritten, Error> {
        self.rewrite_with(Retired::Drop, edit)
    }

    fn rewrite_with(
        &self,
        retired: Retired,
        edit: impl FnMut(&E) -> Rewrite<E>,
    ) -> Result<Rewritten, Error> {
        let mut turn = self.turn();
        let copy = turn.edit_copy(retired, edit, drop)?;
        let counts = copy.counts;
        turn.install(copy)?;
        turn.commit(Batch::sync()).map(|_| counts)
    }
}

impl Turn<'_> {
    /// Writes the log as `edit` would have it to a new file, and gives each surviving event to `keep`.
    pub(crate) fn edit_copy<E: EventSourced>(
        &mut self,
        retired: Retired,
        mut edit: impl FnMut(&E) -> Rewrite<E>,
        mut keep: impl FnMut(E),
    ) -> Result<EditedCopy, Error> {
        let writer = self.writer();
        writer.check_file()?;
        let (old, path) = (&writer.file, writer.file.path());
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("rewrite", ?path).entered();
        let target = old.absolute_path().canonicalize().in_file(path)?;
        // A rewrite that was killed leaves its draft, and that may hold what this one removes.
        side_files::remove(side_files::numbered(&target, "draft")?)?;
        let (file, draft) = draft_beside(&target, owner_only()).in_file(path)?;
        let file = OpenFile::with_paths(Ok(file), path, old.absolute_path().to_owned())?;

        let mut output = Output::new(&*writer.disk, &file);
        let mut driver = Driver::<E>::new(Lines::between(old, Place::START, writer.end.offset));
        let (mut counts, mut edits) = (Rewritten::default(), Vec::new());
        while driver.next_line()? {
            let (lines, events) = (&driver.source, &mut driver.events);
            let (position, key) = (lines.position(), lines.key());
            counts.retired += u64::from(events.is_empty());
            edits.extend(events.iter().map(&mut edit));
            let is_unchanged = match events.is_empty() {
                true => retired == Retired::Keep,
                false => edits.iter().all(|edit| matches!(edit, Rewrite::Keep)),
            };
            if is_unchanged {
                output.push_text(lines.text(), position, key);
            }
            for (old, edit) in events.drain(..).zip(edits.drain(..)) {
                let (count, survivor) = match edit {
                    Rewrite::Keep => (&mut counts.kept, Some(old)),
                    Rewrite::Drop => (&mut counts.dropped, None),
                    Rewrite::Replace(new) => (&mut counts.replaced, Some(new)),
                };
                *count += 1;
                if let Some(event) = survivor {
                    if !is_unchanged {
                        let pushed = output.push_event(&event, position, key);
                        pushed.map_err(|error| lines.on_line(lines.number(), error))?;
                    }
                    keep(event);
                }
            }
            if key.is_none_or(|key| key.rest == 0 && !key.shares_position_with_next()) {
                output.end_batch()?;
            }
        }
        let end = output.finish(writer.end.position)?;
        Ok(EditedCopy {
            file,
            end,
            counts,
            draft,
            target,
        })
    }

    /// Puts `copy` in the log's place, or fails and leaves the log as it was. The next sync makes the
    /// change durable.
    pub(crate) fn install(&mut self, copy: EditedCopy) -> Result<(), Error> {
        let writer = self.writer();
        // Whatever another program wrote to the log during the copy would be lost.
        writer.check_file()?;
        let identity = Identity::of(&copy.file)?;
        // Elsewhere the lock is on a side file, which stays.
        let lock = cfg!(unix).then(|| WriterLock::acquire(&copy.file));
        let lock = lock.transpose()?;
        // These go first, so that no crash leaves the new log beside copies of the old text.
        for log in [copy.file.absolute_path(), &copy.target] {
            side_files::remove(side_files::checkpoints(log)?)?;
            side_files::remove(side_files::numbered(log, "torn")?)?;
        }
        let renamed = writer.disk.rename(&copy.draft, &copy.target);
        renamed.in_file(copy.file.path())?;
        DropGuard::dismiss(copy.draft);

        if let Some(lock) = lock {
            writer.lock = lock;
        }
        (writer.file, writer.identity) = (copy.file, identity);
        (writer.end, writer.synced) = (copy.end, copy.end);
        (writer.unterminated, writer.torn_tail) = (false, None);
        writer.health = Health::Inherited;
        self.publish_file();
        Ok(())
    }
}
