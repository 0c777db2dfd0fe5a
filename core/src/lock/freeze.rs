//! Writes today's shapes into a lock file.
//!
//! The build has proved that today's shapes read all that the compiled-in lock allows. So putting
//! them in its place never drops or narrows an entry, provided that the file is still that lock.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::build_check::may_freeze;
use super::render;
use crate::event::schema::Lock;

const HEADER: &str = "\
# The wire shape of every event version that has shipped. foldlog fails the build on any edit
# that would break one. Add to this file with `FOLDLOG_FREEZE=1 cargo test`, and commit it.
";

/// What the environment asks the lock's test to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Check,
    /// Add what is new.
    Freeze,
    /// Add what is new, and replace the readings that have changed.
    Accept,
}

impl Mode {
    pub(super) fn from_env() -> Self {
        let [freeze, accept, ci] =
            ["FOLDLOG_FREEZE", "FOLDLOG_ACCEPT", "CI"].map(|name| std::env::var(name).ok());
        if may_freeze(accept.as_deref(), ci.as_deref()) {
            Self::Accept
        } else if may_freeze(freeze.as_deref(), ci.as_deref()) {
            Self::Freeze
        } else {
            Self::Check
        }
    }
}

/// Where the lock file is now. cargo does not rebuild a package whose folder has moved, so the path
/// that was compiled in serves only when cargo is not running that package.
pub(super) fn path(lock: &Lock) -> PathBuf {
    let is_running = std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == lock.package);
    match std::env::var_os("CARGO_MANIFEST_DIR") {
        Some(folder) if is_running => Path::new(&folder).join(lock.path_in_package),
        _ => lock.path.into(),
    }
}

/// Keeps others from writing beside `path` until the result is dropped. An enum's test and its
/// envelope's write the same files, from two threads or two processes.
pub(super) fn exclude_others(lock: &Lock, path: &Path) -> io::Result<impl Sized> {
    static THREADS: Mutex<()> = Mutex::new(());
    let threads = THREADS.lock();
    if lock.text.is_some() && !path.exists() {
        return Err(io::Error::other(
            "the file that this code was compiled with is not there; if its package has moved, run `cargo clean` on it",
        ));
    }
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let processes = cfg_select! {
        unix => File::open(folder).and_then(|folder| folder.lock().map(|()| folder))?,
        _ => (),
    };
    Ok((processes, threads))
}

pub(super) fn write(lock: &Lock, path: &Path, today: &[String]) -> io::Result<()> {
    let on_disk = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let (disk_entries, compiled_entries) = (
        render::entries(&on_disk),
        render::entries(lock.text.unwrap_or_default()),
    );
    let (mut file, compiled) = (sections(&disk_entries), sections(&compiled_entries));
    let today = sections(today);
    for (name, lines) in today {
        let found = file.insert(name, lines.clone());
        if found.as_ref() != compiled.get(name) && found.is_some_and(|found| found != lines) {
            return Err(io::Error::other(
                "the file has changed since this code was compiled; run the command again, and if two types name this file, give each its own",
            ));
        }
    }
    let mut lines: Vec<&str> = file.into_values().flatten().collect();
    lines.sort_by_cached_key(|line| render::order(line));
    replace(path, &format!("{HEADER}{}\n", lines.join("\n")))
}

/// Replaces a file whole. One that has this text already is left alone, so nothing is rebuilt.
pub(super) fn replace(path: &Path, text: &str) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|on_disk| on_disk == text.as_bytes()) {
        return Ok(());
    }
    let draft = path.with_added_extension("new");
    let mut new = File::create(&draft)?;
    new.write_all(text.as_bytes())?;
    new.sync_all()?;
    std::fs::rename(draft, path)
}

/// Groups the lines by who freezes them: each envelope, and the events.
fn sections<'a>(
    lines: impl IntoIterator<Item = &'a String>,
) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    let mut sections = BTreeMap::<_, BTreeSet<_>>::new();
    for line in lines {
        let depth = line
            .strip_prefix("envelope ")
            .and_then(|rest| rest.split(' ').next());
        sections
            .entry(depth.unwrap_or("events"))
            .or_default()
            .insert(&**line);
    }
    sections
}
