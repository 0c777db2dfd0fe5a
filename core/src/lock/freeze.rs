//! Writes today's shapes into a lock file.
//!
//! The build has proved that today's shapes read all that the compiled-in lock allows. So putting
//! them in its place never drops or narrows an entry, provided that the file is still that lock.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Mutex;

use super::hold::may_freeze;
use super::render;
use crate::event::schema::Lock;

const HEADER: &str = "\
# The wire shape of every event version that has shipped. foldlog fails the build on any edit
# that would break one. Add to this file with `FOLDLOG_FREEZE=1 cargo test`, and commit it.
";

pub(super) fn is_asked_for() -> bool {
    let [freeze, ci] = ["FOLDLOG_FREEZE", "CI"].map(|name| std::env::var(name).ok());
    may_freeze(freeze.as_deref(), ci.as_deref())
}

pub(super) fn write(lock: &Lock, today: &[String]) -> io::Result<()> {
    // An enum's test and its envelope's write one file, from two threads or two processes.
    static THREADS: Mutex<()> = Mutex::new(());
    let _alone = crate::sync::lock(&THREADS);
    let path = Path::new(lock.path);
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    #[cfg(unix)]
    let _processes =
        std::fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder))?;

    let on_disk = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let (disk_facts, compiled_facts) = (
        render::facts(&on_disk),
        render::facts(lock.text.unwrap_or_default()),
    );
    let (mut file, compiled) = (sections(&disk_facts), sections(&compiled_facts));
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
    let text = format!("{HEADER}{}\n", lines.join("\n"));
    if text != on_disk {
        let draft = path.with_added_extension("new");
        let mut new = std::fs::File::create(&draft)?;
        new.write_all(text.as_bytes())?;
        new.sync_all()?;
        std::fs::rename(draft, path)?;
    }
    Ok(())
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
