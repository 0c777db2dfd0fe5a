//! Holds the lock's verdict on each edit against what reading the old lines really gives.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use crate::edits::{BREAKING, HARMLESS};
use crate::project::Project;

const SHIPPED: &str = include_str!("shipped.rs");
const LOCK: &str = "#[event(lock = \"chat.lock\")]";

/// Prints each old line as this release writes it, or `{}` if it is unknown, or the error.
const REPORT: &str = r#"
pub fn report<E: foldlog::EventSourced>(case: &str) {
    for event in foldlog::jsonl::open::<E>("shipped.jsonl").unwrap() {
        match event {
            Ok(event) if event.kind().to_string().eq_ignore_ascii_case("other") => println!("{case} {{}}"),
            Ok(event) => println!("{case} {}", foldlog_tests::serde_json::to_string(&event).unwrap()),
            Err(error) => println!("{case} {:?}", error.to_string()),
        }
    }
}"#;

fn edited(from: &str, to: &str) -> String {
    let shipped = SHIPPED.replace("\r\n", "\n");
    assert!(shipped.contains(from), "nothing to edit: {from}");
    shipped.replace(from, to)
}

/// Makes one program of many releases, a module each.
fn program(project: &Project, releases: impl IntoIterator<Item = (String, String)>) {
    let (mut modules, mut calls) = (String::new(), String::new());
    for (name, source) in releases {
        let entry = if source.contains("struct Entry") {
            "Entry"
        } else {
            "Stamped"
        };
        project.write(&format!("src/{name}.rs"), &source);
        writeln!(modules, "mod {name};").unwrap();
        writeln!(calls, "report::<{name}::{entry}>({name:?});").unwrap();
    }
    project.write(
        "src/main.rs",
        &format!("#![allow(unused)]\n{modules}{REPORT}\nfn main() {{ {calls} }}"),
    );
}

fn grouped<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> BTreeMap<String, Vec<String>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    pairs.for_each(|(name, text)| groups.entry(name.into()).or_default().push(text.into()));
    groups
}

fn values<'a>(lines: &'a [String], (from, to): (&'a str, &'a str)) -> Vec<Value> {
    lines
        .iter()
        .map(|line| serde_json::from_str(&line.replace(from, to)).unwrap())
        .collect()
}

#[test]
fn breaking_edits_do_not_compile_and_harmless_ones_read_the_same() {
    let project = Project::prebuilt();
    project.write(
        "Cargo.toml",
        r#"
        [package]
        name = "edits"
        edition = "2024"
        [workspace]
        [dependencies]
        foldlog = { path = CORE }
        serde = { path = SERDE }
        "#,
    );
    project.write("shipped.jsonl", include_str!("shipped.jsonl"));
    let shipped = || [("shipped".to_owned(), SHIPPED.to_owned())];
    program(&project, shipped());
    project.passes("FOLDLOG_FREEZE=1 cargo test");
    // The sample of lock format 1, which every later release must read, and write alike.
    assert_eq!(
        project.read("chat.lock"),
        include_str!("shipped.lock").replace("\r\n", "\n")
    );

    let breaking = || {
        BREAKING
            .iter()
            .enumerate()
            .map(|(index, (from, to, _))| (format!("breaking{index}"), edited(from, to)))
    };
    program(&project, breaking());
    let output = project.run("cargo check --message-format=json").stdout;
    let messages: Vec<Value> = output
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["message"].take())
        .collect();
    let errors = grouped(
        messages
            .iter()
            .filter(|message| message["level"] == "error")
            .map(|message| {
                let file = message["spans"][0]["file_name"]
                    .as_str()
                    .unwrap_or_default();
                (
                    file.trim_start_matches(['s', 'r', 'c', '/', '\\'])
                        .trim_end_matches(".rs"),
                    message["message"].as_str().unwrap(),
                )
            }),
    );
    assert_eq!(errors.len(), BREAKING.len(), "{errors:#?}");
    for (index, (_, to, words)) in BREAKING.iter().enumerate() {
        let errors = &errors[&format!("breaking{index}")];
        assert!(
            matches!(&errors[..], [error] if words.iter().all(|word| error.contains(word))),
            "`{to}` should give {words:?}: {errors:#?}"
        );
    }

    // The harmless edits compile with the lock. The others run without it, to show what it spared.
    let harmless = HARMLESS
        .iter()
        .enumerate()
        .map(|(index, (from, to, _))| (format!("harmless{index}"), edited(from, to)));
    let unlocked = breaking().map(|(name, source)| (name, source.replace(LOCK, "")));
    program(
        &project,
        shipped().into_iter().chain(harmless).chain(unlocked),
    );
    let output = project.passes("cargo run");
    let read = grouped(output.lines().filter_map(|line| line.split_once(' ')));
    let before = &read["shipped"];
    assert!(
        before.len() == 12 && before.iter().all(|line| line.starts_with('{')),
        "{before:#?}"
    );
    for (index, (_, to, change)) in HARMLESS.iter().enumerate() {
        assert_eq!(
            values(&read[&format!("harmless{index}")], ("", "")),
            values(before, *change),
            "`{to}`"
        );
    }
    for (index, (from, to, _)) in BREAKING.iter().enumerate() {
        assert_ne!(
            read[&format!("breaking{index}")],
            *before,
            "`{from}` to `{to}` harms nothing"
        );
    }
}
