//! Creates files that only their owner can read, numbered side files, and atomic replacements.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::mem::DropGuard;
use std::path::{self, Path, PathBuf};

use super::lock::{NoWriter, locked};
use crate::error::{Error, ErrorKind, InFile};

/// Options for writing, under which a new file is its owner's alone.
pub(crate) fn owner_only() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Creates the first of `path.stem-1`, `path.stem-2` and so on that does not exist.
pub(crate) fn numbered(
    path: &Path,
    stem: &str,
    mut options: OpenOptions,
) -> io::Result<(File, PathBuf)> {
    options.write(true).create_new(true);
    let mut number = 1u64;
    loop {
        let path = path.with_added_extension(format!("{stem}-{number}"));
        match options.open(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => return Ok((file?, path)),
        }
    }
}

/// Makes the name `path` survive a power cut, where the system has a way to.
pub(crate) fn sync_directory_of(path: &Path) -> io::Result<()> {
    path.canonicalize()?.parent().map_or(Ok(()), sync_directory)
}

pub(crate) fn sync_directory(path: &Path) -> io::Result<()> {
    // Windows has no call for this, and NTFS journals names itself.
    #[cfg(unix)]
    if let Err(error) = File::open(path).and_then(|directory| directory.sync_all()) {
        // These say that the directory may not be read, or that its file system cannot sync one.
        // Nothing was lost, unlike after any other error. PostgreSQL accepts the same four.
        let cannot_sync = [libc::EACCES, libc::EISDIR, libc::EBADF, libc::EINVAL].map(Some);
        if !cannot_sync.contains(&error.raw_os_error()) {
            return Err(error);
        }
    }
    #[cfg(not(unix))]
    let _ = path;
    Ok(())
}

/// The path of a file that is removed when this is dropped.
pub(crate) type Temporary = DropGuard<PathBuf, fn(PathBuf)>;

/// Creates a file beside `target`, to be renamed over it. It gets the permissions of `target` if that
/// exists, and otherwise those of `options`.
pub(crate) fn draft_beside(target: &Path, options: OpenOptions) -> io::Result<(File, Temporary)> {
    let old = fs::metadata(target).ok();
    let mut options = if old.is_some() { owner_only() } else { options };
    options.read(true);
    let (file, draft) = numbered(target, "draft", options)?;
    let draft: Temporary = DropGuard::new(draft, |draft| drop(fs::remove_file(draft)));
    if let Some(old) = old {
        // Root can give the file to its old owner, and others at most to its old group.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&file, None, Some(old.gid())));
        }
        file.set_permissions(old.permissions())?;
    }
    Ok((file, draft))
}

/// A file that takes its name only when it is complete, and is removed if it never is.
pub(crate) struct Draft {
    out: BufWriter<File>,
    draft: Temporary,
    target: PathBuf,
}

impl Draft {
    /// `options` decide who may read a new file. One that is replaced keeps its permissions.
    pub(crate) fn new(path: &Path, options: OpenOptions) -> Result<Draft, Error> {
        // Write through a symbolic link, not over it.
        let target = path.canonicalize().or_else(|_| path::absolute(path));
        let target = target.in_file(path)?;
        if fs::metadata(&target).is_ok_and(|old| !old.is_file()) {
            return Err(
                Error::new(ErrorKind::Refused, "only a regular file can be replaced").in_file(path),
            );
        }
        let (file, draft) = draft_beside(&target, options).in_file(path)?;
        let out = BufWriter::with_capacity(64 << 10, file);
        Ok(Draft { out, draft, target })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.out.write_all(bytes).in_file(&self.target)
    }

    /// Syncs the file and puts it in place, unless an open log is there.
    pub(crate) fn finish(mut self) -> Result<(), Error> {
        let target = &self.target;
        self.out
            .flush()
            .and_then(|()| self.out.get_ref().sync_all())
            .in_file(target)?;
        let idle = match File::open(target) {
            Ok(old) => Some(NoWriter::check(&old, target).ok_or_else(|| locked(target))?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error).in_file(target),
        };
        fs::rename(&*self.draft, target).in_file(target)?;
        DropGuard::dismiss(self.draft);
        drop(idle);
        sync_directory_of(target).in_file(target)
    }
}
