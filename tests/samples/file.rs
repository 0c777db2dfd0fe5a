//! The samples file as merges, editors and accidents leave it.

use crate::folder::{ACCEPT, FREEZE, Folder};

#[test]
fn order_repeats_and_windows_line_ends_do_not_matter() {
    let folder = Folder::frozen("added_default");
    let frozen = folder.samples();
    let lines = Vec::from_iter(frozen.lines().chain(frozen.lines()).rev());
    folder.write(format!("\u{feff}{}\r\n\r\n", lines.join(" \r\n")));
    folder.fails(FREEZE, "added_default after", &["read differently"]);
    folder.passes(FREEZE, "added_default");
    assert_eq!(folder.samples(), frozen);
}

#[test]
fn a_merge_that_brings_back_a_replaced_reading_fails() {
    let folder = Folder::frozen("added_default");
    let old = folder.samples();
    folder.passes(ACCEPT, "added_default after");
    folder.write(folder.samples() + &old);
    folder.fails(FREEZE, "added_default after", &["read differently"]);
}

#[test]
fn damage_is_reported_at_its_line_and_the_file_is_not_overwritten() {
    let folder = Folder::frozen("added_default");
    let frozen = folder.samples();
    let next = frozen.lines().count() + 1;
    let added = |line: &str, words: &str| (frozen.clone() + line, format!(":{next}: {words}"));
    for (text, words) in [
        added("<<<<<<< HEAD\n", "this is a merge conflict"),
        added(r#"{"line":{"type":"So"#, "EOF while parsing a string"),
        added(r#"{"type":"Sold"}"#, "unknown field `type`"),
        added(r#"{"\u001b[2J":1}"#, r"unknown field `\u{1b}[2J`"),
        added(r#"{"line":{},"reads":[],"rejected":""}"#, "a sample has"),
        added("Sold", "expected a sample"),
        (
            frozen.replace("format = 1", "format = 2"),
            ":3: this release of foldlog reads only format 1".into(),
        ),
        (
            frozen.replace("format = 1\n", ""),
            ":3: the line `format = 1` is missing".into(),
        ),
        (
            frozen.replace('\n', "\r"),
            ":1: this line ends in a lone carriage return".into(),
        ),
    ] {
        folder.write(&text);
        folder.fails(
            ACCEPT,
            "added_default",
            &[&format!("empty.lock.samples{words}")],
        );
        assert_eq!(folder.samples(), text);
    }
    folder.write([frozen.as_bytes(), b"\xff"].concat());
    folder.fails(
        ACCEPT,
        "added_default",
        &[&format!(":{next}: this is not UTF-8")],
    );
}
