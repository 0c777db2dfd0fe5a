//! Notices that a path no longer names the file that was opened.

use std::io;
use std::path::Path;

use crate::error::{Error, InFile};
use crate::lines::file::OpenFile;

/// A device and an inode. Every append checks them, so this is one system call.
#[cfg(unix)]
type Id = (u64, u64);
#[cfg(not(unix))]
type Id = same_file::Handle;

#[derive(Debug)]
pub(super) struct Identity {
    id: Id,
    file: OpenFile,
}

impl Identity {
    pub(super) fn of(file: &OpenFile) -> Result<Identity, Error> {
        #[cfg(unix)]
        let id = file.file().metadata().map(|metadata| id_of(&metadata));
        #[cfg(not(unix))]
        let id = file.file().try_clone().and_then(Id::from_file);
        Ok(Identity {
            id: id.in_file(file.path())?,
            file: file.clone(),
        })
    }

    /// The file's length, or `None` if it is no longer at its path.
    pub(super) fn len_at_path(&self) -> Result<Option<u64>, Error> {
        match look_up(self.file.absolute_path()) {
            Ok((id, len)) => Ok((id == self.id).then_some(len)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).in_file(self.file.path()),
        }
    }
}

#[cfg(unix)]
fn id_of(metadata: &std::fs::Metadata) -> Id {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(unix)]
fn look_up(path: &Path) -> io::Result<(Id, u64)> {
    path.metadata()
        .map(|metadata| (id_of(&metadata), metadata.len()))
}

#[cfg(not(unix))]
fn look_up(path: &Path) -> io::Result<(Id, u64)> {
    let id = Id::from_path(path)?;
    let len = id.as_file().metadata()?.len();
    Ok((id, len))
}
