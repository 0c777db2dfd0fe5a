//! Which edits make a sample read differently, and how such a change is accepted.

use crate::folder::{ACCEPT, FREEZE, Folder, names};

const DIFFERS: &str = "stored events would read differently";

#[test]
fn a_change_of_meaning_fails_and_freezing_does_not_hide_it() {
    for name in names("changed") {
        let folder = Folder::frozen(&name);
        let frozen = folder.samples();
        for variables in ["", FREEZE] {
            folder.fails(variables, &format!("{name} after"), &[DIFFERS, ACCEPT]);
        }
        assert_eq!(folder.samples(), frozen, "{name}");
    }
}

#[test]
fn harmless_evolution_only_adds_to_the_file_and_then_leaves_it_alone() {
    for name in names("harmless") {
        let (folder, after) = (Folder::frozen(&name), format!("{name} after"));
        let first = folder.samples();
        folder.passes(FREEZE, &after);
        let second = folder.samples();
        let is_kept = |line| second.lines().any(|kept| kept == line);
        assert!(first.lines().all(is_kept), "{name}:\n{first}\n{second}");
        folder.passes(FREEZE, &after);
        assert_eq!(folder.samples(), second, "{name}");
    }
}

#[test]
fn a_rename_in_the_source_needs_no_new_sample() {
    let folder = Folder::frozen("renamed_in_the_source");
    let frozen = folder.samples();
    folder.passes(FREEZE, "renamed_in_the_source after");
    assert_eq!(folder.samples(), frozen);
}

#[test]
fn accepting_shows_the_difference_and_freezes_the_new_meaning() {
    let folder = Folder::frozen("added_default");
    let difference = r#"empty.lock.samples:6: kind `Sold`, version 1
    {"type":"Sold"}
  - reads as {"type":"Sold","v":2,"n":1}
  + reads as {"type":"Sold","v":2,"n":2}
"#;
    folder.fails("", "added_default after", &[difference]);
    let printed = folder.passes(ACCEPT, "added_default after");
    assert!(printed.contains(difference), "{printed}");
    folder.fails(FREEZE, "added_default", &[DIFFERS]);
}

#[test]
fn every_change_can_be_accepted() {
    for name in names("changed") {
        let (folder, after) = (Folder::frozen(&name), format!("{name} after"));
        assert!(folder.passes(ACCEPT, &after).contains("\n  - "), "{name}");
        folder.passes(FREEZE, &after);
    }
}

#[test]
fn nothing_is_accepted_under_ci() {
    let folder = Folder::frozen("added_default");
    let frozen = folder.samples();
    let variables = format!("CI=true {ACCEPT} {FREEZE}");
    folder.fails(&variables, "added_default after", &[DIFFERS]);
    assert_eq!(folder.samples(), frozen);
}

#[test]
fn a_default_that_differs_at_each_read_cannot_be_frozen() {
    Folder::new().fails(ACCEPT, "clock", &["must always read the same"]);
}
