//! The directory beside a log that holds its checkpoints, one file for each identity.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, DirEntry};
use std::path::{Path, PathBuf};

use crate::error::{Error, InFile};
use crate::lines::create::{Draft, owner_only};

/// Enough for a few programs to take turns with one log, or for a release to be rolled back.
const KEPT: usize = 4;
/// The length of a `u128` in hexadecimal.
const DIGITS: usize = 32;

pub(super) struct CheckpointDir {
    log: PathBuf,
    directory: PathBuf,
    identity: u128,
}

fn directory_of(log: &Path) -> PathBuf {
    log.with_added_extension("checkpoints")
}

impl CheckpointDir {
    pub(super) fn beside(log: &Path, identity: u128) -> CheckpointDir {
        CheckpointDir {
            log: log.to_owned(),
            directory: directory_of(log),
            identity,
        }
    }

    fn path(&self) -> PathBuf {
        self.directory.join(format!("{:0DIGITS$x}", self.identity))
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
        let others = entries(&self.directory).filter(|entry| entry.path() != path);
        let (mut whole, drafts): (Vec<_>, Vec<_>) =
            others.partition(|entry| entry.file_name().len() == DIGITS);
        whole.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|file| file.modified()).ok())
        });
        remove(whole.into_iter().skip(KEPT - 1).chain(drafts));
        Ok(())
    }
}

/// Removes every checkpoint of `log`.
pub(super) fn clear(log: &Path) {
    remove(entries(&directory_of(log)));
}

/// The checkpoints and their drafts, and nothing else that someone has put among them.
fn entries(directory: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter(|entry| {
        let name = entry.file_name();
        name.as_encoded_bytes()
            .split_at_checked(DIGITS)
            .is_some_and(|(identity, rest)| {
                identity.iter().all(u8::is_ascii_hexdigit)
                    && (rest.is_empty() || rest.starts_with(b".draft-"))
            })
    })
}

/// A checkpoint that stays behind wastes room, and does no other harm.
fn remove(entries: impl Iterator<Item = DirEntry>) {
    for entry in entries {
        let _ = fs::remove_file(entry.path());
    }
}
