//! Checks that a folder of fixtures shows every version that was ever written.

use std::path::Path;

use walkdir::WalkDir;

use super::fixture::{Fixture, in_crate};
use crate::event::EventSourced;

/// Asserts that every `.jsonl` file under `folder` loads, and that every version of every kind,
/// retired ones included, appears in at least one. The path starts at the crate's manifest.
///
/// Returns the first line of each version and the events that it becomes today. Keep that text
/// as a golden file, and a changed default or upcaster shows as a diff.
///
/// ```
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// # let folder = tempfile::tempdir()?;
/// let events = [Till::Opened, Till::Sold { cents: 250 }];
/// foldlog::jsonl::write(folder.path().join("day.jsonl"), &events)?;
/// let upcasts = foldlog::testing::check_fixtures::<Till>(&folder);
/// assert!(upcasts.starts_with("Sold v1\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// The message lists every file that does not load and every version that is missing.
#[track_caller]
pub fn check_fixtures<E: EventSourced>(folder: impl AsRef<Path>) -> String {
    let folder = in_crate(folder.as_ref());
    let entries = WalkDir::new(&folder).follow_links(true).sort_by_file_name();
    let files = entries.into_iter().map(|entry| match entry {
        Ok(entry) => entry.into_path(),
        Err(error) => panic!("cannot list {}: {error}", folder.display()),
    });
    let files = files.filter(|path| path.is_file() && path.extension() == Some("jsonl".as_ref()));

    let kinds = E::SCHEMA.kind_names();
    let mut examples: Vec<_> = kinds
        .iter()
        .map(|(_, kind)| vec![None; kind.versions.len()])
        .collect();
    let mut faults = String::new();
    for file in files {
        match Fixture::<E>::read(file) {
            Ok(fixture) => fixture.lines().for_each(|(line, events)| {
                let stored = E::SCHEMA.todays_name(&line.stored_as.kind);
                if let Some(kind) = kinds.iter().position(|(name, _)| *name == stored)
                    && let Some(example) =
                        examples[kind].get_mut(line.stored_as.version as usize - 1)
                {
                    example.get_or_insert_with(|| upcast(&line.text, events));
                }
            }),
            Err(error) => faults += &format!("\n  does not load: {error}"),
        }
    }

    let mut upcasts = String::new();
    for ((name, _), examples) in kinds.iter().zip(examples) {
        for (example, version) in examples.into_iter().zip(1..) {
            match example {
                Some(example) => upcasts += &format!("{name} v{version}\n{example}"),
                None => faults += &format!("\n  in no fixture: `{name}`, version {version}"),
            }
        }
    }
    assert!(
        faults.is_empty(),
        "the fixtures in {} fall short:{faults}",
        folder.display()
    );
    upcasts
}

fn upcast<E: EventSourced>(stored: &str, events: &[E]) -> String {
    let mut text = format!("  stored  {stored}\n");
    for event in events {
        // Sorted keys keep a `HashMap` from changing the text. A `Value` cannot hold every `u128`.
        let sorted = serde_json::to_value(event).map(|mut value| {
            value.sort_all_objects();
            value.to_string()
        });
        let today = sorted.or_else(|_| serde_json::to_string(event));
        text += &format!(
            "  today   {}\n",
            today.unwrap_or_else(|error| error.to_string())
        );
    }
    if events.is_empty() {
        text += "  today   nothing\n";
    }
    text
}
