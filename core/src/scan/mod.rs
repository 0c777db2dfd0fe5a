//! A state for each file in a folder of logs, kept up to date without reading a line twice.

mod cache;
mod file;
mod observers;
mod refresh;
pub(crate) mod walk;

use std::fmt;
use std::path::{self, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::cache::Cache;
use self::file::Entry;
use self::observers::Observers;
pub use self::observers::Progress;
pub use self::refresh::Refresh;
use self::walk::Root;
pub use self::walk::is_log_name;
use crate::checkpoint::Checkpoints;
use crate::error::Error;
use crate::event::EventSourced;
use crate::fold::{Fold, IntoFold};
use crate::immutable::Immutable;

/// Runs one fold over each file in a folder, and later over only what is new in them.
///
/// Each file has a state of its own. A bad file has an error in its place, and the others go on.
/// The files are never written to, locked or kept open.
///
/// ```
/// use foldlog::{EventSourced, Fold, Scan, jsonl};
///
/// #[derive(EventSourced)]
/// enum Chat {
///     Replied { tokens: u64 },
/// }
///
/// # let directory = tempfile::tempdir()?;
/// # let sessions = directory.path();
/// jsonl::write(sessions.join("monday.jsonl"), &[Chat::Replied { tokens: 5 }])?;
/// jsonl::write(sessions.join("tuesday.jsonl"), &[Chat::Replied { tokens: 7 }])?;
///
/// let tokens = Fold::<Chat, _>::new(0).on(|sum: u64, reply: chat::Replied| sum + reply.tokens);
/// let mut scan = Scan::new(sessions, tokens);
/// scan.refresh()?;
/// assert_eq!(scan.states().filter_map(|(_, state)| state.ok()).sum::<u64>(), 12);
/// assert!(scan.refresh()?.changed.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a scan reads nothing until it is refreshed"]
pub struct Scan<E, S> {
    root: Root,
    /// The fold that each file starts from. It gets no events itself.
    fold: Fold<E, S>,
    is_append_only: bool,
    observers: Observers,
    cache: Option<Cache<E, S>>,
    /// In path order.
    entries: Vec<Entry<S>>,
}

impl<E: EventSourced, S> Scan<E, S> {
    /// A scan of one file, or of the files at any depth in a folder that [`is_log_name`] accepts.
    pub fn new(path: impl AsRef<Path>, fold: impl IntoFold<E, State = S>) -> Self {
        Scan {
            root: Root::new(path.as_ref()),
            fold: fold.into_fold(),
            is_append_only: false,
            observers: Observers::default(),
            cache: None,
            entries: Vec::new(),
        }
    }

    /// Chooses the files of the folder by their paths, in place of [`is_log_name`].
    ///
    /// ```
    /// # use foldlog::{Fold, Scan, jsonl};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// # let path = folder.path().join("till.log");
    /// jsonl::write(&path, &[Till::Sold { cents: 250 }])?;
    /// let mut scan = Scan::<Till, _>::new(&folder, takings).filter(|path| path.ends_with("till.log"));
    /// scan.refresh()?;
    /// assert_eq!(scan.states().count(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn filter(mut self, wanted: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        self.root.filter = Box::new(wanted);
        self
    }

    /// Reads on past bad lines, and gives `left_out` the error for each when it is first read.
    ///
    /// It is called from several threads, one at a time. [`bad_lines`](Scan::bad_lines) also counts
    /// those that an earlier process read.
    pub fn skip_bad_lines(mut self, left_out: impl FnMut(Error) + Send + 'static) -> Self {
        self.observers.left_out = Some(parking_lot::Mutex::new(Box::new(left_out)));
        self.start_over()
    }

    /// Vouches that files change only by growing, so that a file which has changed is checked only
    /// at the two ends of the part that is known. An edit between those ends then goes unnoticed.
    pub fn append_only(mut self) -> Self {
        self.is_append_only = true;
        self.start_over()
    }

    /// Tells `report` how far each [`refresh`](Scan::refresh) has come. It is called from several
    /// threads, one at a time.
    pub fn on_progress(mut self, report: impl FnMut(Progress) + Send + 'static) -> Self {
        self.observers.progress.get_mut().report = Some(Box::new(report));
        self
    }

    /// Keeps the states in the file `cache`, so that the next process starts where this one stopped.
    ///
    /// The cache is used only by the same build, fold and options: see [`Checkpoints`]. One that
    /// cannot be used or written costs only time, and [`Refresh::cache_error`] says why.
    ///
    /// ```
    /// # use foldlog::{Checkpoints, Fold, Scan};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// # let cache = folder.path().join("takings.cache");
    /// let mut scan = Scan::<Till, _>::new(&folder, takings).checkpoints(cache, Checkpoints::new());
    /// scan.refresh()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn checkpoints(mut self, cache: impl AsRef<Path>, options: Checkpoints) -> Self
    where
        S: Immutable + Serialize + DeserializeOwned + 'static,
    {
        let cache = absolute(cache.as_ref());
        self.root.cache = Some(cache.clone()).filter(|cache| !is_log_name(cache));
        self.cache = Some(Cache::new(cache, options));
        self.start_over()
    }

    /// Forgets what was read under other options.
    fn start_over(mut self) -> Self {
        self.entries.clear();
        if let Some(cache) = &mut self.cache {
            cache.close();
        }
        self
    }
}

impl<E, S> Scan<E, S> {
    /// Each file's state or error as of the last [`refresh`](Scan::refresh), in path order.
    ///
    /// A folder that cannot be listed has an error under its own path.
    pub fn states(&self) -> impl Iterator<Item = (&Path, Result<&S, &Error>)> {
        self.entries
            .iter()
            .map(|entry| (&*entry.path, entry.state()))
    }

    /// The state of one file, named as [`states`](Scan::states) names it.
    pub fn state(&self, path: impl AsRef<Path>) -> Option<Result<&S, &Error>> {
        let index = self
            .entries
            .binary_search_by(|entry| (*entry.path).cmp(path.as_ref()));
        Some(self.entries[index.ok()?].state())
    }

    /// The files whose last line or batch is unfinished, and waits for a later refresh.
    pub fn unfinished(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter_map(|entry| {
            let read = entry.outcome.as_ref().ok()?;
            read.extent.is_unfinished.then_some(&*entry.path)
        })
    }

    /// The files in which [`skip_bad_lines`](Scan::skip_bad_lines) left lines out, with how many.
    pub fn bad_lines(&self) -> impl Iterator<Item = (&Path, u64)> {
        self.entries.iter().filter_map(|entry| {
            let count = entry.outcome.as_ref().ok()?.extent.bad_lines;
            (count > 0).then_some((&*entry.path, count))
        })
    }
}

impl<E, S> Drop for Scan<E, S> {
    fn drop(&mut self) {
        if let Some(cache) = &mut self.cache
            && !std::thread::panicking()
        {
            // A cache that stays behind costs the next process time, and nothing else.
            let _ = cache.save(&mut self.entries);
        }
    }
}

impl<E, S> fmt::Debug for Scan<E, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan")
            .field("path", &self.root.path)
            .field("files", &self.entries.len())
            .finish_non_exhaustive()
    }
}

/// Where `path` leads now, so that a later change of directory has no effect.
fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
