//! The directory beside a log that holds its checkpoints, one file for each identity.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, DirEntry};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use crate::jsonl::create::{Draft, owner_only};
use crate::jsonl::{Error, InFile};

/// Enough for a few programs to take turns with one log, or for a release to be rolled back.
const KEPT: usize = 4;
/// The length of a `u128` in hexadecimal.
const DIGITS: usize = 32;

pub(super) struct Shelf {
    log: PathBuf,
    directory: PathBuf,
    identity: u128,
}

fn directory_of(log: &Path) -> PathBuf {
    log.with_added_extension("checkpoints")
}

impl Shelf {
    pub(super) fn beside(log: &Path, identity: u128) -> Shelf {
        Shelf {
            log: log.to_owned(),
            directory: directory_of(log),
            identity,
        }
    }

    fn path(&self) -> PathBuf {
        self.directory.join(format!("{:0DIGITS$x}", self.identity))
    }

    /// A file's last line. It covers the identity, so that a renamed file is a damaged one.
    fn seal(&self, text: &[u8]) -> String {
        let mut digest = Xxh3::new();
        digest.update(&self.identity.to_le_bytes());
        digest.update(text);
        format!("\n{:0DIGITS$x}\n", digest.digest128())
    }

    /// What was last written under this identity, if it is intact.
    pub(super) fn read(&self) -> Option<String> {
        let mut text = fs::read_to_string(self.path()).ok()?;
        let (body, seal) = text.split_at_checked(text.len().checked_sub(DIGITS + 2)?)?;
        (seal == self.seal(body.as_bytes())).then_some(())?;
        text.truncate(body.len());
        Some(text)
    }

    pub(super) fn discard(&self) {
        let _ = fs::remove_file(self.path());
    }

    pub(super) fn write(&self, text: &[u8]) -> Result<(), Error> {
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
        draft.write(text)?;
        draft.write(self.seal(text).as_bytes())?;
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
pub(crate) fn clear(log: &Path) {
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
