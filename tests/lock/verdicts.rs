//! Holds the lock's verdict on each edit against what reading the old lines really gives.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use crate::edits::{Breaking, Harmless};
use crate::project::Project;
use crate::release::{Edited, edited};
use crate::{edits, subtle_edits};

const LOCK: &str = "#[event(lock = \"chat.lock\")]";

/// Prints each old line as this release writes it, or `{}` if it is unknown, or the error.
const REPORT: &str = r#"
pub fn report<E: foldlog::EventSourced + serde::de::DeserializeOwned>(case: &str) {
    use foldlog_tests::serde_json;
    for line in include_str!("lines.jsonl").lines() {
        match serde_json::from_str::<E>(line) {
            Ok(event) if event.kind().to_string().eq_ignore_ascii_case("other") => println!("{case} {{}}"),
            Ok(event) => println!("{case} {}", serde_json::to_string(&event).unwrap()),
            Err(error) => println!("{case} {:?}", error.to_string()),
        }
    }
}"#;

/// A release whose lock has been frozen, and lines that it has stored.
struct Frozen {
    project: Project,
    source: &'static str,
    lines: &'static str,
    lock: String,
}

impl Frozen {
    fn new(source: &'static str, lines: &'static str) -> Self {
        let project = Project::with_serde();
        project.write("src/lines.jsonl", lines);
        project.write("src/main.rs", &format!("{source}\nfn main() {{}}"));
        project.passes("FOLDLOG_FREEZE=1 cargo test");
        let lock = project.read("chat.lock");
        Self {
            project,
            source,
            lines,
            lock,
        }
    }

    /// Makes one program of many releases, a module each, and each with the lock of its own kinds.
    fn program<'a>(&self, releases: impl IntoIterator<Item = (String, &'a Edited, bool)>) {
        let (mut modules, mut calls) = (String::new(), String::new());
        for (name, Edited { source, cut }, is_locked) in releases {
            let is_kept = |line: &&str| {
                !cut.iter()
                    .any(|it| line.starts_with(&format!("kind {it} ")))
            };
            let lock = String::from_iter(self.lock.split_inclusive('\n').filter(is_kept));
            self.project.write(&format!("{name}.lock"), &lock);
            let attribute = if is_locked {
                &LOCK.replace("chat", &name)
            } else {
                ""
            };
            self.project
                .write(&format!("src/{name}.rs"), &source.replace(LOCK, attribute));
            let mut roots = ["Entry", "Stamped", "Chat"].into_iter();
            let root = roots
                .find(|root| source.contains(&format!(" {root} {{")))
                .unwrap();
            writeln!(modules, "mod {name};").unwrap();
            writeln!(calls, "report::<{name}::{root}>({name:?});").unwrap();
        }
        let main = format!("#![allow(unused)]\n{modules}{REPORT}\nfn main() {{ {calls} }}");
        self.project.write("src/main.rs", &main);
    }

    fn judge(&self, breaking: &[Breaking], harmless: &[Harmless]) {
        let broken = Vec::from_iter(
            breaking
                .iter()
                .map(|(from, to, _)| edited(self.source, from, to)),
        );
        let intact = Vec::from_iter(
            harmless
                .iter()
                .map(|(from, to, _)| edited(self.source, from, to)),
        );
        let broken_as = |is_locked| {
            let releases = broken.iter().enumerate();
            releases.map(move |(index, it)| (format!("breaking{index}"), it, is_locked))
        };

        self.program(broken_as(true));
        let errors = self.project.errors();
        assert_eq!(errors.len(), breaking.len(), "{errors:#?}");
        for (index, (_, to, words)) in breaking.iter().enumerate() {
            let errors = &errors[&format!("breaking{index}")];
            assert!(
                matches!(&errors[..], [error] if words.iter().all(|word| error.contains(word))),
                "`{to}` should give {words:?}: {errors:#?}"
            );
        }

        // The harmless edits compile with the lock. The others run without it, to show what it spared.
        let shipped = Edited {
            source: self.source.into(),
            cut: Vec::new(),
        };
        let locked = intact.iter().enumerate();
        let locked = locked.map(|(index, it)| (format!("harmless{index}"), it, true));
        self.program(
            locked
                .chain(broken_as(false))
                .chain([("shipped".into(), &shipped, true)]),
        );
        let output = self.project.passes("cargo run");
        let mut printed = BTreeMap::<_, Vec<_>>::new();
        for (case, reading) in output.lines().filter_map(|line| line.split_once(' ')) {
            printed.entry(case).or_default().push(reading);
        }
        let before = &printed["shipped"];
        assert!(
            before.len() == self.lines.lines().count()
                && before.iter().all(|line| line.starts_with('{')),
            "{before:#?}"
        );
        // What a case reads of the kinds that an edited release still has.
        let read = |case: &str, release: &Edited| {
            let is_cut = |line: &str| {
                release
                    .cut
                    .iter()
                    .any(|it| line.contains(&format!("\"type\":\"{it}\"")))
            };
            let readings = self.lines.lines().zip(&printed[case]);
            Vec::from_iter(
                readings
                    .filter(|(line, _)| !is_cut(line))
                    .map(|(_, reading)| *reading),
            )
        };
        for (index, ((_, to, change), release)) in harmless.iter().zip(&intact).enumerate() {
            assert_eq!(
                values(read(&format!("harmless{index}"), release), ("", "")),
                values(read("shipped", release), *change),
                "`{to}`"
            );
        }
        for (index, ((from, to, _), release)) in breaking.iter().zip(&broken).enumerate() {
            assert_ne!(
                read(&format!("breaking{index}"), release),
                read("shipped", release),
                "`{from}` to `{to}` harms nothing"
            );
        }
    }
}

fn values(lines: Vec<&str>, (from, to): (&str, &str)) -> Vec<Value> {
    let value = |line: &&str| serde_json::from_str(&line.replace(from, to)).unwrap();
    lines.iter().map(value).collect()
}

#[test]
fn breaking_edits_do_not_compile_and_harmless_ones_read_the_same() {
    let frozen = Frozen::new(include_str!("shipped.rs"), include_str!("shipped.jsonl"));
    // The sample of lock format 1, which every later release must read, and write alike.
    assert_eq!(
        frozen.lock,
        include_str!("shipped.lock").replace("\r\n", "\n")
    );
    frozen.judge(edits::BREAKING, edits::HARMLESS);
}

#[test]
fn an_edit_that_is_often_harmless_does_not_compile_where_it_is_not() {
    let frozen = Frozen::new(include_str!("subtle.rs"), include_str!("subtle.jsonl"));
    frozen.judge(subtle_edits::BREAKING, subtle_edits::HARMLESS);
}

#[test]
fn the_manual_lists_the_changes_that_the_lock_accepts() {
    let tables = foldlog::__private::lock::tables();
    let manual = include_str!("../../docs/lock.md").replace("\r\n", "\n");
    assert!(
        manual.contains(&tables),
        "docs/lock.md must hold:\n\n{tables}"
    );
}
