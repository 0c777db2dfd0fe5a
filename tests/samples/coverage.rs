//! Which samples are made, and what happens where none can be.

use crate::folder::{FREEZE, Folder};

#[test]
fn samples_cover_each_variant_and_absent_field_of_every_layout() {
    let folder = Folder::new();
    assert_eq!(folder.passes(FREEZE, "shapes"), "");
    let samples = folder.samples();
    let lines = samples
        .lines()
        .filter_map(|row| row.split_once(r#","reads""#));
    let lines = String::from_iter(lines.map(|(line, _)| format!("{line}\n")));
    for part in [
        r#""kids":[{"kids":[],"value":"#,
        r#""sum":{"Add":[{"Number":"#,
        r#""sum":{"Number":-"#,
        r#""op":"Grow""#,
        r#""op":"Stop""#,
        r#""id":""#,
        r#"{"t":"Both","c":["#,
        r#"{"t":"Neither"}"#,
        r#"[true,false]"#,
        r#"{"type":"Ran","took":204}"#,
        r#"{"type":"Ran","note":"Text "#,
        r#"{"type":"Tagged"}"#,
        r#"{"type":"Tagged","v":2,"tags":[]}"#,
    ] {
        assert!(lines.contains(part), "no {part} in:\n{lines}");
    }
    assert!(!lines.contains(":0"), "{lines}");

    // The default of `tags` is a hash set, which each run writes in another order.
    folder.passes(FREEZE, "shapes");
    assert_eq!(folder.samples(), samples);
}

#[test]
fn every_library_type_has_a_sample_that_holds_in_any_time_zone() {
    let folder = Folder::new();
    assert_eq!(folder.passes(&format!("{FREEZE} TZ=UTC0"), "foreign"), "");
    let samples = folder.samples();
    folder.passes(&format!("{FREEZE} TZ=XYZ-9"), "foreign");
    assert_eq!(folder.samples(), samples);
}

#[test]
fn what_is_not_covered_is_listed_until_a_line_is_given() {
    let (moved, seen) = (
        "kind `Moved`, version 1, field `to`",
        "kind `Seen`, version 1, field `at`",
    );
    let folder = Folder::new();
    let printed = folder.passes(FREEZE, "opaque");
    assert!(
        printed.contains(moved) && printed.contains(seen),
        "{printed}"
    );
    // The rest of a kind is covered without its optional opaque field.
    assert!(
        folder
            .samples()
            .contains(r#"{"line":{"type":"Seen","at":null,"n":"#)
    );
    folder.passes(FREEZE, "opaque after");

    folder.write(folder.samples() + r#"{"line":{"type":"Moved","to":{"x":4}}}"#);
    let printed = folder.passes(FREEZE, "opaque");
    assert!(
        !printed.contains(moved) && printed.contains(seen),
        "{printed}"
    );
    folder.fails(FREEZE, "opaque after", &[r#""z":1"#, r#""z":2"#]);
}

#[test]
fn a_given_line_that_does_not_load_is_an_error() {
    let folder = Folder::new();
    folder.write("format = 1\n{\"line\":{\"type\":\"Moved\",\"to\":4}}\n");
    folder.fails(
        FREEZE,
        "opaque",
        &["samples:2: kind `Moved`", "does not load"],
    );
}

#[test]
fn a_rejection_is_frozen_and_its_upcaster_is_listed_as_not_covered() {
    let folder = Folder::new();
    let printed = folder.passes(FREEZE, "upcaster_stops_rejecting");
    let gap = "kind `Bound`, version 1: an upcaster rejects every made-up line";
    assert!(printed.contains(gap), "{printed}");
    assert!(folder.samples().contains("failed: no port\"}\n"));

    folder.write(folder.samples() + r#"{"line":{"type":"Bound","port":"80"}}"#);
    assert_eq!(folder.passes(FREEZE, "upcaster_stops_rejecting"), "");
}
