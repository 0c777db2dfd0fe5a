//! A disk that tells written bytes from synced ones.
//!
//! The real file stands for the page cache, and a vector for the platter: what a power cut leaves.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use same_file::Handle;

use crate::log::disk::{Disk, System};

const SECTOR: usize = 512;

#[derive(Clone)]
pub(super) struct Sim(Arc<Mutex<State>>);

#[derive(Default)]
pub(super) struct State {
    path: PathBuf,
    pub(super) platter: Platter,
    /// The file cannot grow past this.
    pub(super) capacity: Option<usize>,
    /// Syncs fail once this many more have succeeded.
    pub(super) syncs_left: Option<usize>,
    pub(super) truncate_fails: bool,
    pub(super) rename_fails: bool,
    /// What has been synced of the draft of a rewrite.
    synced_draft: Vec<u8>,
    pub(super) syncs: usize,
    pub(super) written: usize,
    /// The platter after each change, for cutting the power in the middle of a call.
    pub(super) moments: Vec<Platter>,
    /// Runs at the start of each sync.
    pub(super) before_sync: Option<Arc<dyn Fn() + Send + Sync>>,
}

#[derive(Clone, Default)]
pub(super) struct Platter {
    synced: Vec<u8>,
    named: bool,
    /// The file that a rename has replaced. It may come back until the directory is synced.
    replaced: Option<Box<Platter>>,
    /// Every content that each sector has had since the last sync.
    dirty: BTreeMap<usize, Vec<Vec<u8>>>,
    /// Every length that the file has had since the last sync.
    lengths: Vec<usize>,
}

impl Platter {
    /// The file if nothing unsynced survives, or `None` if even its name is lost.
    pub(super) fn worst_cut(&self) -> Option<Vec<u8>> {
        match &self.replaced {
            Some(old) => old.worst_cut(),
            None => self.named.then(|| self.synced.clone()),
        }
    }

    /// The file if some of the unsynced sectors and lengths survive.
    pub(super) fn random_cut(&self, rng: &mut Rng) -> Vec<u8> {
        if let Some(old) = self.replaced.as_ref().filter(|_| rng.bool()) {
            return old.random_cut(rng);
        }
        let mut bytes = self.synced.clone();
        let len = rng.choice(&self.lengths).map_or(bytes.len(), |&len| len);
        let len = if len > bytes.len() && rng.u8(..4) == 0 {
            rng.usize(bytes.len()..len)
        } else {
            len
        };
        let odds = rng.f32();
        for (&sector, contents) in &self.dirty {
            if rng.f32() < odds {
                let newest = rng.bool().then(|| contents.len() - 1);
                put(
                    &mut bytes,
                    sector,
                    &contents[newest.unwrap_or_else(|| rng.usize(..contents.len()))],
                );
            }
        }
        bytes.resize(len, 0);
        bytes
    }
}

fn put(bytes: &mut Vec<u8>, sector: usize, content: &[u8]) {
    let end = (sector + 1) * SECTOR;
    bytes.resize(bytes.len().max(end), 0);
    bytes[end - SECTOR..end].copy_from_slice(content);
}

impl Sim {
    /// Takes what `path` now holds, if it exists, as synced.
    pub(super) fn new(path: &Path) -> Sim {
        let synced = fs::read(path).ok();
        let platter = Platter {
            named: synced.is_some(),
            synced: synced.unwrap_or_default(),
            ..Platter::default()
        };
        Sim(Arc::new(Mutex::new(State {
            path: path.to_owned(),
            platter,
            ..State::default()
        })))
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

impl State {
    fn is_draft(&self, file: &File) -> bool {
        Handle::from_file(file.try_clone().unwrap()).ok() != Handle::from_path(&self.path).ok()
    }

    fn changed(&mut self, start: usize, end: usize) {
        let cache = fs::read(&self.path).unwrap();
        for sector in start / SECTOR..end.div_ceil(SECTOR) {
            let mut content: Vec<u8> = cache
                .iter()
                .skip(sector * SECTOR)
                .take(SECTOR)
                .copied()
                .collect();
            content.resize(SECTOR, 0);
            self.platter.dirty.entry(sector).or_default().push(content);
        }
        self.platter.lengths.push(cache.len());
        self.moments.push(self.platter.clone());
    }
}

impl Disk for Sim {
    fn write(&self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut state = self.state();
        let start = offset as usize;
        let room = state.capacity.map_or(bytes.len(), |capacity| {
            capacity.saturating_sub(start).min(bytes.len())
        });
        System.write(file, &bytes[..room], offset)?;
        state.written += room;
        if !state.is_draft(file) {
            state.changed(start, start + room);
        }
        if room < bytes.len() {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }

    fn truncate(&self, file: &File, len: u64) -> io::Result<()> {
        let mut state = self.state();
        if state.truncate_fails {
            return Err(io::Error::other("the truncation failed"));
        }
        file.set_len(len)?;
        state.changed(len as usize, len as usize);
        Ok(())
    }

    fn sync(&self, mut file: &File) -> io::Result<()> {
        let before_sync = self.state().before_sync.clone();
        before_sync.inspect(|hook| hook());
        let mut state = self.state();
        state.syncs += 1;
        // Linux counts the sectors as clean whether or not the write succeeded.
        let is_draft = state.is_draft(file);
        let dirty = (!is_draft).then(|| std::mem::take(&mut state.platter.dirty));
        match &mut state.syncs_left {
            Some(0) => return Err(io::Error::other("the sync failed")),
            Some(left) => *left -= 1,
            None => {}
        }
        let Some(dirty) = dirty else {
            state.synced_draft.clear();
            file.rewind()?;
            return file.read_to_end(&mut state.synced_draft).map(drop);
        };
        for (sector, mut contents) in dirty {
            put(&mut state.platter.synced, sector, &contents.pop().unwrap());
        }
        state
            .platter
            .synced
            .resize(file.metadata()?.len() as usize, 0);
        state.platter.lengths.clear();
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let state = &mut *self.state();
        if state.rename_fails {
            return Err(io::Error::other("the rename failed"));
        }
        fs::rename(from, to)?;
        state.platter = Platter {
            synced: std::mem::take(&mut state.synced_draft),
            replaced: Some(Box::new(std::mem::take(&mut state.platter))),
            ..Platter::default()
        };
        state.moments.push(state.platter.clone());
        Ok(())
    }

    fn sync_name(&self, _path: &Path) -> io::Result<()> {
        let platter = &mut self.state().platter;
        (platter.named, platter.replaced) = (true, None);
        Ok(())
    }
}
