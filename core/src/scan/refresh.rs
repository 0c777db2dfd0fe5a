//! Compares the folder with what is known, and shares the changed files among the threads.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use parking_lot::Mutex;

use super::Scan;
use super::file::{Entry, FileRead};
use super::observers::{FileListener, Observers, Progress};
use super::walk::{Listed, is_gone};
use crate::error::panic::panic_message;
use crate::error::{Error, ErrorKind};
use crate::event::EventSourced;
use crate::fold::Fold;

/// How often a file is read again because it was rewritten during the read.
const RETRIES: usize = 2;

/// What one [`Scan::refresh`] found.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Refresh {
    /// In path order, the files that are new to [`Scan::states`], or whose lines or error changed.
    pub changed: Vec<PathBuf>,
    /// In path order, the files that have left [`Scan::states`].
    pub removed: Vec<PathBuf>,
    /// How many bytes of lines had to be decoded.
    pub decoded_bytes: u64,
    /// Why a state, or the whole cache, could not be saved. The states are right all the same.
    pub cache_error: Option<Error>,
}

/// A listed file on its way through a refresh.
struct Task<S> {
    listed: Listed,
    /// What is known about it. After the read, `None` means that it has vanished.
    entry: Option<Entry<S>>,
    /// The [summary](Entry::summary) of what the caller has been shown, if anything.
    shown: Option<Result<(u64, u64, u64), String>>,
    is_stale: bool,
    decoded: u64,
}

impl<S> Task<S> {
    fn len(&self) -> u64 {
        self.listed.stamp.as_ref().map_or(0, |stamp| stamp.len)
    }
}

impl<E: EventSourced + Send, S: Clone + Send> Scan<E, S> {
    /// Makes each state what a fresh read of its file's whole lines would give.
    ///
    /// An unchanged file costs one `stat`. The others are read on all cores, each from where its
    /// last read stopped if the lines up to there are the same.
    ///
    /// ```
    /// # use foldlog::{Fold, Scan, jsonl};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// # let path = folder.path().join("till.jsonl");
    /// let mut scan = Scan::<Till, _>::new(&folder, takings);
    /// jsonl::write(&path, &[Till::Sold { cents: 250 }])?;
    /// assert_eq!(scan.refresh()?.changed, [path]);
    /// assert!(scan.refresh()?.changed.is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The folder or the file that the scan was given cannot be listed. There are then no states.
    pub fn refresh(&mut self) -> Result<Refresh, Error> {
        let listed = self.root.list().inspect_err(|_| {
            self.entries.clear();
            if let Some(cache) = &mut self.cache {
                cache.close();
            }
        })?;
        let mut refresh = Refresh::default();
        let mut tasks = self.plan(listed, &mut refresh);
        self.read_stale(&mut tasks);

        let (mut is_cache_stale, mut bytes_read) = (false, 0);
        for task in tasks {
            if task.is_stale {
                (is_cache_stale, bytes_read) = (true, bytes_read + task.len());
            }
            refresh.decoded_bytes += task.decoded;
            match task.entry {
                Some(entry) => {
                    if task.shown != Some(entry.summary()) {
                        refresh.changed.push(task.listed.path);
                    }
                    self.entries.push(entry);
                }
                None => refresh.removed.extend(task.shown.map(|_| task.listed.path)),
            }
        }
        refresh.removed.sort();
        if let Some(cache) = &mut self.cache {
            if is_cache_stale {
                cache.note_read(bytes_read);
            }
            if !refresh.removed.is_empty() {
                cache.note_removal();
            }
            refresh.cache_error = cache.save_if_due(&mut self.entries).err();
        }
        Ok(refresh)
    }

    /// Pairs each listed file with what this scan, or else its cache, knows about it.
    fn plan(&mut self, listed: Vec<Listed>, refresh: &mut Refresh) -> Vec<Task<S>> {
        let options = (self.observers.left_out.is_some(), self.is_append_only);
        let mut cached = match &mut self.cache {
            Some(cache) => cache.open(&self.fold, &self.root.absolute, options),
            None => Default::default(),
        };
        let mut entries = mem::take(&mut self.entries).into_iter().peekable();
        let plan_one = |listed: Listed| {
            while let Some(gone) = entries.next_if(|entry| entry.path < listed.path) {
                refresh.removed.push(gone.path);
            }
            let entry = entries.next_if(|entry| entry.path == listed.path);
            let shown = entry.as_ref().map(Entry::summary);
            let entry = entry.or_else(|| cached.take(&listed.path));
            let is_stale = match (&listed.stamp, entry.as_ref().and_then(|entry| entry.stamp)) {
                (Ok(now), Some(before)) => !now.is_unchanged_since(before),
                _ => true,
            };
            Task {
                listed,
                entry,
                shown,
                is_stale,
                decoded: 0,
            }
        };
        let tasks = listed.into_iter().map(plan_one).collect();
        refresh.removed.extend(entries.map(|gone| gone.path));
        if let Some(cache) = self.cache.as_mut().filter(|_| !cached.is_empty()) {
            cache.note_removal();
        }
        tasks
    }

    fn read_stale(&mut self, tasks: &mut [Task<S>]) {
        let mut stale: Vec<_> = tasks.iter_mut().filter(|task| task.is_stale).collect();
        let total = stale.iter().map(|task| task.len()).sum();
        self.observers.progress.get_mut().progress = Progress { done: 0, total };
        let shared = &Shared {
            fold: Mutex::new(self.fold.clone()),
            observers: &self.observers,
            is_append_only: self.is_append_only,
        };
        if stale.len() <= 1 {
            return stale.into_iter().for_each(|task| shared.read(task, true));
        }
        // The largest go first, so that no thread is left with one at the end.
        stale.sort_by_key(|task| std::cmp::Reverse(task.len()));
        let threads = rayon_core::current_num_threads();
        let queue = Mutex::new(stale.into_iter());
        let next = || queue.lock().next();
        let work = || {
            while let Some(task) = next() {
                let may_split = task.len() > total / threads as u64;
                shared.read(task, may_split);
            }
        };
        rayon_core::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
}

/// What every thread of a refresh needs.
struct Shared<'a, E, S> {
    /// The lock spares the state from having to be `Sync`.
    fold: Mutex<Fold<E, S>>,
    observers: &'a Observers,
    is_append_only: bool,
}

impl<E: EventSourced + Send, S: Clone> Shared<'_, E, S> {
    fn read(&self, task: &mut Task<S>, may_split: bool) {
        let (len, listed) = (task.len(), &task.listed);
        let mut known = task
            .entry
            .take()
            .and_then(|entry| Some((entry.stamp?, entry.outcome.ok()?)));
        let mut listener = FileListener::new(self.observers, len);
        let mut read = FileRead {
            path: &listed.path,
            absolute: &listed.absolute,
            is_append_only: self.is_append_only,
            may_split,
            listener: &mut listener,
            decoded: 0,
        };
        let mut attempt = || {
            listed.stamp.as_ref().map_err(Error::clone)?;
            let fold = self.fold.lock().clone();
            catch_unwind(AssertUnwindSafe(|| read.run(fold, known.take()))).unwrap_or_else(
                |panic| {
                    let message = format_args!("the fold panicked: {}", panic_message(&*panic));
                    Err(Error::new(ErrorKind::Poisoned, message).in_file(&listed.path))
                },
            )
        };
        let mut outcome = attempt();
        for _ in 0..RETRIES {
            if outcome
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::FileChanged)
            {
                outcome = attempt();
            }
        }
        task.decoded = read.decoded;
        listener.report_up_to(u64::MAX);
        let stamp = match &outcome {
            Ok((stamp, _)) => Some(*stamp),
            Err(error) if error.io_error().is_some_and(is_gone) => return,
            // These may pass without any change to the file.
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::FileChanged) => None,
            Err(_) => listed.stamp.as_ref().ok().copied(),
        };
        task.entry = Some(Entry {
            path: listed.path.clone(),
            stamp,
            outcome: outcome.map(|(_, folded)| folded),
            checkpoint: None,
        });
    }
}
