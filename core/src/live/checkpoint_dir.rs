//! The directory beside a log that holds its checkpoints, one file for each identity.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder};
use std::path::{Path, PathBuf};

use crate::error::{Error, InFile};
use crate::lines::create::{Draft, owner_only};
use crate::log::side_files::{self, CHECKPOINT_NAME_LEN};

/// Enough for a few programs to take turns with one log, or for a release to be rolled back.
const KEPT: usize = 4;

pub(super) struct CheckpointDir {
    log: PathBuf,
    directory: PathBuf,
    identity: u128,
}

impl CheckpointDir {
    pub(super) fn beside(log: &Path, identity: u128) -> CheckpointDir {
        CheckpointDir {
            log: log.to_owned(),
            directory: side_files::checkpoint_directory(log),
            identity,
        }
    }

    fn path(&self) -> PathBuf {
        self.directory
            .join(format!("{:0CHECKPOINT_NAME_LEN$x}", self.identity))
    }

    /// What was last written under this identity.
    pub(super) fn read(&self) -> Option<String> {
        fs::read_to_string(self.path()).ok()
    }

    pub(super) fn discard(&self) {
        let _ = fs::remove_file(self.path());
    }

    pub(super) fn write(&self, text: &str) -> Result<(), Error> {
        // The events of a log that was deleted must not come back in a checkpoint.
        fs::metadata(&self.log).in_file(&self.log)?;
        if !self.directory.is_dir() {
            let builder = &mut DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
            builder.create(&self.directory).in_file(&self.directory)?;
        }
        let path = self.path();
        let mut draft = Draft::new(&path, owner_only())?;
        draft.write(text.as_bytes())?;
        draft.finish()?;

        // Only the log's one writer is ever here, so any draft is one that a crash left.
        let others = side_files::checkpoints(&self.log)?
            .into_iter()
            .filter(|entry| entry.path() != path);
        let (mut whole, drafts): (Vec<_>, Vec<_>) =
            others.partition(|entry| entry.file_name().len() == CHECKPOINT_NAME_LEN);
        whole.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|file| file.modified()).ok())
        });
        for old in whole.into_iter().skip(KEPT - 1).chain(drafts) {
            // One that stays behind wastes room, and does no other harm.
            let _ = fs::remove_file(old.path());
        }
        Ok(())
    }
}
