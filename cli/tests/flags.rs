//! Each guess of `infer` has a flag that overrides it.

use crate::run::run;

const LOG: &str = r#"{"ts":1,"type":"a","mode":"fast","data":{"kind":"x","sizes":{"ann":1,"bo":2}}}
{"ts":2,"type":"a","mode":"fast","data":{"kind":"y","cost":{"input":1}}}
{"ts":3,"type":"b","mode":"slow","data":{"kind":"x","form":"round"}}"#;

#[test]
fn each_flag_changes_its_guess() {
    let guessed = run("infer", LOG).exits(0).out;
    for (flags, effect) in [
        ("--name Chat", "pub enum ChatKind"),
        ("--tag mode", r#"tag = "mode""#),
        ("--tag form --envelope data", "Round"),
        ("--layout flat", "data: AData"),
        ("--layout untagged", "#[event(untagged)]"),
        ("--content mode", r#"content = "mode""#),
        ("--envelope data", "pub data: EventKind"),
        ("--no-envelope", "pub enum Event {"),
        ("--nested form", "Round"),
        ("--no-nested", "kind: String,\n        sizes"),
        ("--not-tag type", "r#type: String"),
        ("--map cost", "cost: BTreeMap<String, u64>"),
        ("--struct sizes", "pub ann: u64"),
    ] {
        assert!(!guessed.contains(effect), "{effect} is in:\n{guessed}");
        run(&format!("infer {flags}"), LOG).exits(0).prints(effect);
    }
    let one_key_each = "{\"a\":1}\n{\"b\":1}\n{\"c\":1}";
    run("infer", one_key_each).omits("external");
    run("infer --layout external", one_key_each).prints("C(u64)");
    let unusual = r#"{"type":"a","stuff":{"n":1}}"#;
    run("infer", unusual).omits("content");
    run("infer --layout adjacent", unusual).prints(r#"content = "stuff""#);
}

#[test]
fn a_flag_that_does_not_fit_the_lines_is_an_error() {
    for flags in [
        "--tag data",
        "--tag absent",
        "--content absent",
        "--envelope ts",
        "--layout external --no-envelope",
        "--name Vec",
        "--name a-b",
    ] {
        let flag = flags.split(' ').next().unwrap();
        run(&format!("infer {flags}"), LOG).exits(2).says(flag);
    }
}
