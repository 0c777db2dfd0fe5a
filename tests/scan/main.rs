//! A state for each file in a folder: what is read, what is read again, and what is cached.

mod cache;
mod changes;
mod folder;
mod random;
#[path = "../log/sample.rs"]
#[allow(dead_code)]
mod sample;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldlog::{Error, Fold, Scan};
use tempfile::TempDir;

use crate::sample::*;

/// Every number that was added, in order.
fn numbers() -> Fold<Event, Vec<u64>> {
    Fold::new(Vec::new()).on(|all: &mut Vec<u64>, add: event::Add| all.push(*add.n))
}

fn lines(numbers: impl IntoIterator<Item = u64>) -> String {
    let line = |n| format!("{{\"type\":\"add\",\"n\":{n}}}\n");
    numbers.into_iter().map(line).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// A folder of logs, with room beside it for a cache.
struct Folder {
    parent: TempDir,
    root: PathBuf,
}

impl Folder {
    fn new() -> Folder {
        let parent = tempfile::tempdir().unwrap();
        let root = parent.path().join("logs");
        fs::create_dir(&root).unwrap();
        Folder { parent, root }
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let file = File::options()
            .append(true)
            .create(true)
            .open(self.root.join(name));
        file.unwrap().write_all(bytes.as_ref()).unwrap();
    }

    fn scan(&self) -> Scan<Event, Vec<u64>> {
        Scan::new(&self.root, numbers())
    }

    fn cache(&self) -> PathBuf {
        self.parent.path().join("cache")
    }

    fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap().display().to_string()
    }

    /// Refreshes `scan`, and describes each file's state or the kind of its error.
    fn states(&self, scan: &mut Scan<Event, Vec<u64>>) -> Vec<String> {
        scan.refresh().unwrap();
        let describe = |(path, state): (&Path, Result<&Vec<u64>, &Error>)| match state {
            Ok(numbers) => format!("{} {numbers:?}", self.name(path)),
            Err(error) => format!("{} {:?}", self.name(path), error.kind()),
        };
        scan.states().map(describe).collect()
    }
}

/// Waits until the times of the files that were just written can be trusted.
fn let_the_clock_tick() {
    std::thread::sleep(Duration::from_millis(25));
}
