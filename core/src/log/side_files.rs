//! Finds and removes the files beside a log that hold copies of its events.

use std::fs::{self, DirEntry};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use crate::error::{Error, InFile};
use crate::lines::create::sync_directory;

/// A checkpoint's name is a `u128` in hexadecimal.
pub(crate) const CHECKPOINT_NAME_LEN: usize = 32;

pub(crate) fn checkpoint_directory(log: &Path) -> PathBuf {
    log.with_added_extension("checkpoints")
}

/// The checkpoints of `log` and their drafts, and nothing else that someone has put among them.
pub(crate) fn checkpoints(log: &Path) -> Result<Vec<DirEntry>, Error> {
    list(&checkpoint_directory(log), |name| {
        name.split_at_checked(CHECKPOINT_NAME_LEN)
            .is_some_and(|(identity, rest)| {
                identity.iter().all(u8::is_ascii_hexdigit)
                    && (rest.is_empty() || rest.starts_with(b".draft-"))
            })
    })
}

/// The files `log.stem-1`, `log.stem-2` and so on.
pub(super) fn numbered(log: &Path, stem: &str) -> Result<Vec<DirEntry>, Error> {
    let first = log.with_added_extension(format!("{stem}-"));
    let prefix = first.file_name().unwrap_or_default().as_encoded_bytes();
    list(log.parent().unwrap_or(log), |name| {
        name.strip_prefix(prefix)
            .is_some_and(|number| !number.is_empty() && number.iter().all(u8::is_ascii_digit))
    })
}

fn list(directory: &Path, is_wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<DirEntry>, Error> {
    let entries = match fs::read_dir(directory) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
        entries => entries.in_file(directory)?,
    };
    let wanted = entries.filter(|entry| match entry {
        Ok(entry) => is_wanted(entry.file_name().as_encoded_bytes()),
        Err(_) => true,
    });
    wanted.collect::<Result<_, _>>().in_file(directory)
}

/// Removes files of one directory, so that they do not come back after a power cut.
pub(crate) fn remove(files: Vec<DirEntry>) -> Result<(), Error> {
    let paths = Vec::from_iter(files.iter().map(DirEntry::path));
    for path in &paths {
        fs::remove_file(path).in_file(path)?;
    }
    match paths.first().and_then(|path| path.parent()) {
        Some(directory) => sync_directory(directory).in_file(directory),
        None => Ok(()),
    }
}
