//! Lists the files of a scan, with one `stat` for each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use walkdir::WalkDir;

use crate::error::{Error, ErrorKind, InFile};
use crate::lines::changes::Stamp;

/// Whether a [`Scan`](super::Scan) takes the file by default: its name ends in `.jsonl` or
/// `.ndjson`, perhaps followed by `.gz`, `.zst` or `.zstd`, in any case.
pub fn is_log_name(path: &Path) -> bool {
    let ends_in = |path: &Path, endings: &[&str]| {
        let found = path.extension().unwrap_or_default();
        endings
            .iter()
            .any(|ending| found.eq_ignore_ascii_case(ending))
    };
    let name = match path.file_stem() {
        Some(stem) if ends_in(path, &["gz", "zst", "zstd"]) => Path::new(stem),
        _ => path,
    };
    ends_in(name, &["jsonl", "ndjson"])
}

/// The folder or the file that is scanned.
pub(super) struct Root {
    /// As the caller gave it. The paths that the caller sees start with this.
    pub(super) path: PathBuf,
    pub(super) absolute: PathBuf,
    pub(super) filter: Box<dyn Fn(&Path) -> bool + Send + Sync>,
    /// The scan's own cache, which is never one of its files.
    pub(super) cache: Option<PathBuf>,
}

pub(super) struct Listed {
    pub(super) path: PathBuf,
    pub(super) absolute: PathBuf,
    pub(super) stamp: Result<Stamp, Error>,
}

impl Root {
    pub(super) fn new(path: &Path) -> Root {
        Root {
            path: path.to_owned(),
            absolute: super::absolute(path),
            filter: Box::new(is_log_name),
            cache: None,
        }
    }

    /// The files, and the folders that cannot be listed, in path order.
    pub(super) fn list(&self) -> Result<Vec<Listed>, Error> {
        let real_root = self.absolute.canonicalize().in_file(&self.path)?;
        if !real_root.is_dir() {
            return Ok(Vec::from_iter(stat(
                self.path.clone(),
                self.absolute.clone(),
            )));
        }
        let mut reached = BTreeSet::from([real_root.clone()]);
        let walk = WalkDir::new(&self.absolute)
            .follow_links(true)
            .sort_by_file_name();
        let walk = walk.into_iter().filter_entry(|entry| {
            let is_link = entry.depth() > 0 && entry.path_is_symlink();
            !is_link || self.leads_somewhere_new(entry.path(), &real_root, &mut reached)
        });
        let mut listed = Vec::new();
        for entry in walk {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => {
                    let path = self.shown(entry.path());
                    if (self.filter)(&path) && !self.is_cache(entry.path()) {
                        listed.extend(stat(path, entry.into_path()));
                    }
                }
                Err(error) => {
                    let absolute = error.path().unwrap_or(&self.absolute).to_owned();
                    let (path, is_root) = (self.shown(&absolute), absolute == self.absolute);
                    // An error without a cause is a loop, whose files are listed by another path.
                    match error.into_io_error() {
                        Some(error) if is_root => return Err(error).in_file(&self.path),
                        Some(error)
                            if !is_gone(&error)
                                && ((self.filter)(&path)
                                    || !absolute.is_symlink()
                                    || absolute.is_dir()) =>
                        {
                            let stamp = Err(error).in_file(&path);
                            listed.push(Listed {
                                path,
                                absolute,
                                stamp,
                            });
                        }
                        _ => {}
                    }
                }
            }
        }
        // The walk gives files in order, but may report an error early or twice.
        if listed.iter().any(|file| file.stamp.is_err()) {
            listed.sort_by(|a, b| a.path.cmp(&b.path));
            listed.dedup_by(|a, b| a.path == b.path);
        }
        Ok(listed)
    }

    /// Whether to follow a symbolic link. One to a place that the walk reaches anyway would count
    /// its files twice, and one to a folder above the root would be a loop.
    fn leads_somewhere_new(
        &self,
        link: &Path,
        root: &Path,
        reached: &mut BTreeSet<PathBuf>,
    ) -> bool {
        let Ok(target) = link.canonicalize() else {
            return true;
        };
        let is_dir = target.is_dir();
        if root.starts_with(&target) || !is_dir && !(self.filter)(&self.shown(link)) {
            return false;
        }
        let is_in_reach = target.ancestors().any(|place| reached.contains(place));
        let is_listed = || match target.strip_prefix(root) {
            Ok(inside) => (self.filter)(&self.path.join(inside)),
            Err(_) => (self.filter)(&target),
        };
        !(is_in_reach && (is_dir || is_listed())) && reached.insert(target)
    }

    fn shown(&self, absolute: &Path) -> PathBuf {
        self.path
            .join(absolute.strip_prefix(&self.absolute).unwrap_or(absolute))
    }

    /// Whether `absolute` is the cache, or a draft of it.
    fn is_cache(&self, absolute: &Path) -> bool {
        self.cache.as_ref().is_some_and(|cache| {
            let path = absolute.as_os_str().as_encoded_bytes();
            let rest = path.strip_prefix(cache.as_os_str().as_encoded_bytes());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b".draft-"))
        })
    }
}

/// The files under `folder` that a scan with this filter would take. Each has an error if it
/// cannot be read, as has a folder that cannot be listed.
#[cfg(feature = "inspect")]
pub(crate) fn list_files(
    folder: &Path,
    filter: impl Fn(&Path) -> bool + Send + Sync + 'static,
) -> Result<Vec<(PathBuf, Option<Error>)>, Error> {
    let root = Root {
        filter: Box::new(filter),
        ..Root::new(folder)
    };
    let files = root.list()?.into_iter();
    Ok(files.map(|file| (file.path, file.stamp.err())).collect())
}

/// Gives `None` for a file that has vanished.
fn stat(path: PathBuf, absolute: PathBuf) -> Option<Listed> {
    let now = SystemTime::now();
    let stamp = match fs::metadata(&absolute) {
        Ok(metadata) if metadata.is_file() => Stamp::new(&metadata, now).in_file(&path),
        // Reading a pipe or a device might never end.
        Ok(_) => {
            Err(Error::new(ErrorKind::Io, "only a regular file can be scanned").in_file(&path))
        }
        Err(error) if is_gone(&error) => return None,
        Err(error) => Err(error).in_file(&path),
    };
    Some(Listed {
        path,
        absolute,
        stamp,
    })
}

pub(super) fn is_gone(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}
