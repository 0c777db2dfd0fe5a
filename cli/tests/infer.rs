//! What `infer` guesses. Each fixture's expected output is a module here, so it is also compiled,
//! and checked by rustfmt and clippy.

use serde_json::json;

use crate::load::assert_loads;
use crate::run::{lines, run, word};

#[allow(unreachable_pub)]
#[path = "fixtures/agent.rs"]
mod agent;
#[allow(unreachable_pub)]
#[path = "fixtures/external.rs"]
mod external;
#[allow(unreachable_pub)]
#[path = "fixtures/hostile.rs"]
mod hostile;
#[allow(unreachable_pub)]
#[path = "fixtures/numeric.rs"]
mod numeric;
#[allow(unreachable_pub)]
#[path = "fixtures/untagged.rs"]
mod untagged;
#[allow(unreachable_pub)]
#[path = "fixtures/wrapped.rs"]
mod wrapped;

/// Every value in a fixture that is not a tag, and every key of a map, has "secret" in it.
#[track_caller]
fn assert_infers<E: foldlog::EventSourced + std::fmt::Debug + Send>(name: &str) {
    let path = format!("tests/fixtures/{name}.jsonl");
    let inferred = run(&format!("infer {path}"), "")
        .exits(0)
        .omits("ecret")
        .out;
    let expected = std::fs::read_to_string(path.replace(".jsonl", ".rs")).unwrap();
    assert!(
        inferred == expected,
        "`foldlog infer {path}` now gives:\n{inferred}"
    );
    assert_loads::<E>(path);
}

#[test]
fn finds_an_envelope_nested_kinds_and_a_header() {
    assert_infers::<agent::Event>("agent");
}

#[test]
fn finds_a_tag_at_depth_and_a_second_one_beside_it() {
    assert_infers::<wrapped::Event>("wrapped");
}

#[test]
fn finds_numeric_tags_and_recursive_values() {
    assert_infers::<numeric::Event>("numeric");
}

#[test]
fn finds_the_external_layout() {
    assert_infers::<external::Event>("external");
}

#[test]
fn tells_maps_from_structs_in_lines_without_a_tag() {
    assert_infers::<untagged::Event>("untagged");
}

#[test]
fn any_key_and_any_number_give_valid_rust() {
    assert_infers::<hostile::Event>("hostile");
}

#[test]
fn a_tag_of_any_name_is_found_by_what_it_predicts() {
    let log = |key: &str| {
        lines(30, |index| match index % 2 {
            0 => json!({ key: "opened", "width": index }),
            _ => json!({ key: "closed", "code": index }),
        })
    };
    run("infer", &log("what")).prints(r#"tag = "what""#);
    run("infer", &log("user"))
        .omits("Opened")
        .prints("user: String");
}

#[test]
fn ids_and_messages_are_not_tags_whatever_their_key() {
    let values: [fn(usize) -> String; 3] = [
        word,
        |index| format!("secret-{}", index % 2 + 1000),
        |index| format!("the secret of {} is out", word(index % 2)),
    ];
    for value in values {
        for key in ["type", "event", "status"] {
            let log = lines(
                40,
                |index| json!({ key: value(index), (["a", "b"][index % 2]): 1 }),
            );
            run("infer", &log).exits(0).omits("ecret");
        }
    }
}

#[test]
fn words_that_are_keys_of_a_map_stay_out_at_any_scale() {
    for count in [12, 3000] {
        let log = lines(
            count,
            |index| json!({ "type": "scored", "who": word(index), "inner": { word(index): 1 }, word(index + count): 2 }),
        );
        run("infer", &log)
            .omits("ecret")
            .prints("who: String")
            .prints("inner: BTreeMap<String, u64>")
            .prints("other: BTreeMap<String, u64>");
    }
}

#[test]
fn many_kinds_are_told_apart_beside_fields_with_many_values() {
    let log = lines(
        3000,
        |index| json!({ "eventName": word(index % 300), "status": word(index % 101), "region": word(index % 53) }),
    );
    let stats = run("stats", &log).exits(0).out;
    assert_eq!(
        stats.lines().filter(|row| row.contains(" 10 ")).count(),
        300
    );
}

#[test]
fn a_second_spelling_of_a_tag_is_an_alias() {
    let log = r#"{"eventType":"TimerFired","a":1}
        {"eventType":"EVENT_TYPE_TIMER_FIRED","a":1}"#;
    run("infer", log)
        .prints("#[serde(alias = \"EVENT_TYPE_TIMER_FIRED\")]\n    TimerFired { a: u64 },");
}

#[test]
fn a_number_that_no_float_holds_is_kept_as_text() {
    run("infer", r#"{"type":"a","n":1e999}"#)
        .prints("n: Box<serde_json::value::RawValue>")
        .omits("PartialEq");
}

#[test]
fn input_that_holds_no_events_is_refused_with_its_cause() {
    run("infer", "").exits(2).says("no lines");
    let log = "{\"type\":\"a\"}\n[1]\n{oops\n";
    run("infer", log)
        .exits(3)
        .says("line 2")
        .says("JSON object");
    run("infer --skip-bad-lines", log)
        .exits(0)
        .says("line 3")
        .prints("    A,");
}

#[test]
fn the_manual_shows_what_the_command_writes() {
    let manual = std::fs::read_to_string("../docs/command.md").unwrap();
    let block = |opening| {
        manual
            .split_once(opening)
            .unwrap()
            .1
            .split_once("```")
            .unwrap()
            .0
    };
    run("infer", block("```json\n")).prints(block("```rust\n"));
}

#[test]
fn a_few_names_that_recur_as_keys_stay_out() {
    let name = |index: usize| word(index % 8);
    for line in [
        |name: String| json!({ name: { "age": 1 } }),
        |name: String| json!({ "type": "a", "state": { word(9): 1, name: 2 } }),
        |name: String| json!({ "type": "a", "graph": { &name: { &name: 2 } } }),
    ] {
        run("infer", &lines(40, |index| line(name(index)))).omits("ecret");
    }
}

#[test]
fn a_value_that_only_brings_an_optional_key_is_not_a_tag() {
    let log = lines(40, |index| match index % 2 {
        0 => json!({ "method": "secretGet", "status": 200 }),
        _ => json!({ "method": "secretPost", "status": 201, "body": "" }),
    });
    run("infer", &log).omits("ecret").prints("status: u64");
}

#[test]
fn a_tag_in_a_header_names_the_kind_of_the_line() {
    let log = r#"{"header":{"type":"a"},"body":{"x":1}}
        {"header":{"type":"b"},"body":{"y":1}}"#;
    run("infer", log)
        .prints("#[event]\n    pub header: EventKind")
        .prints("pub x: Option<u64>");
}
