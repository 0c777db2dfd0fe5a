//! Lock files that are written out here, against the code that they lock.

use crate::project::Project;

const HEADER: &str = "format = 1\nlayout = enum flat type versions v\n";

/// A library whose enum `Chat` is locked by `lines`.
fn project(source: &str, lines: &str) -> Project {
    let project = Project::with_serde();
    project.write("chat.lock", &format!("{HEADER}{lines}"));
    let derive = "#[derive(foldlog::EventSourced)] #[event(lock = \"chat.lock\")]";
    project.write(
        "src/lib.rs",
        &format!("use std::collections::*;\n{derive} {source}"),
    );
    project
}

#[test]
fn one_error_lists_every_broken_entry() {
    let project = project(
        "pub enum Chat { Said { text: u8, lang: String }, Scored { #[event(since = 2, default)] by: u8, ratio: f64 } }",
        "kind Left v1 = unit
         kind Said v1 = struct
         kind Said v1 .text = string
         kind Scored v1 = struct
         kind Scored v1 .ratio = f32
         kind Scored v2 = struct
         kind Scored v2 .by = u8
         kind Scored v2 .ratio = f32
         kind Scored v2 <by = added",
    );
    let [error] = &project.errors()["lib"][..] else {
        panic!("expected one error")
    };
    let entries = [
        "kind `Left`, version 1: the variant `Left` was removed",
        "kind `Said`, version 1, field `text`: it was `string`",
        "kind `Said`, version 1, field `lang`: it is required",
        "kind `Scored`, version 1, field `ratio`",
        "kind `Scored`, version 2, field `ratio`",
    ];
    assert!(entries.iter().all(|it| error.contains(it)), "{error}");
    assert_eq!(error.matches("= fix: ").count(), entries.len(), "{error}");
}

#[test]
fn an_error_that_would_be_too_long_counts_the_rest() {
    let lines = String::from_iter((0..500).map(|n| format!("kind Gone{n} v1 = unit\n")));
    let error = &project("pub enum Chat { Left }", &lines).errors()["lib"][0];
    let (_, rest) = error.rsplit_once("\nand ").unwrap();
    let unlisted: usize = rest.strip_suffix(" more").unwrap().parse().unwrap();
    assert_eq!(error.matches("= fix: ").count() + unlisted, 500);
}

#[test]
fn a_heap_that_was_frozen_as_a_set_compiles_and_is_frozen_again_as_a_heap() {
    let project = project(
        "pub enum Chat { Queued { jobs: BinaryHeap<u32> } }",
        "kind Queued v1 = struct\nkind Queued v1 .jobs = set u32",
    );
    project.fails(
        "cargo test --lib",
        &[".jobs = unordered list u32", "FOLDLOG_FREEZE=1"],
    );
    project.passes("FOLDLOG_FREEZE=1 cargo test --lib");
    project.edit("src/lib.rs", "BinaryHeap", "BTreeSet");
    project.fails(
        "cargo check",
        &["it was `unordered list u32` and is now `set u32`"],
    );
}

#[test]
fn a_flattened_envelope_gains_no_field_beside_an_event_that_takes_any_key() {
    let project = project(
        "pub enum Chat { Left }
         #[derive(foldlog::EventSourced)]
         pub struct Entry { actor: Option<u8>, #[event] #[serde(flatten)] event: Chat }",
        "kind Left v1 = unit\nenvelope 1 = struct\nenvelope 1 +0 = known event",
    );
    project.passes("cargo check");
    let noted = "Left, Noted { #[serde(flatten)] rest: BTreeMap<String, u8> }";
    project.edit("src/lib.rs", "Left", noted);
    project.fails("cargo check", &["the envelope, field `actor`: it is new"]);
}

#[test]
fn a_kind_that_a_merge_left_under_both_of_its_names_compiles() {
    let project = project(
        "pub enum Chat { #[serde(alias = \"Quit\")] Left }",
        "kind Quit v1 = unit\nkind Left = alias Quit\nkind Left v1 = unit",
    );
    project.passes("cargo check");
    // Two kinds that were distinct must not become one.
    project.edit("chat.lock", "kind Left = alias Quit\n", "");
    project.fails(
        "cargo check",
        &["one variant now reads both `Left` and `Quit`"],
    );
}
