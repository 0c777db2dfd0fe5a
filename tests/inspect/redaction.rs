//! No text gets out by default, and what is written still loads and gives the same answers.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::run::{Tool, lines};

const ID: &str = "5ec2e75e-c2e7-4ec2-875e-c2e75ec2e700";

/// How the secret shows if it gets out: as text, escaped, as bytes, as characters, or as a number,
/// an id or an address.
const MARKS: [&str; 8] = [
    "SECRET",
    "u0053",
    "83,69,67",
    r#""S","E""#,
    "7355608",
    "5ec2e75e",
    "203.0.113",
    "§",
];

fn texts() -> Value {
    json!({
        "type": "texts", "body": "SECRET", "maybe": "SECRET maybe", "list": ["SECRET", ""], "set": ["SECRET"],
        "pair": ["SECRET", 7], "map": { "SECRET key": "SECRET value" }, "path": "/home/SECRET",
        "any": { "SECRET": [{ "type": "SECRET" }, 7355608, "https://SECRET.example/", "SECRET@example.com"] },
        "bytes": b"SECRET", "chars": ["S", "E", "C"], "letter": "§", "os": std::ffi::OsString::from("SECRET"), "c": b"SECRET",
        "colours": ["Red", "SECRET colour"],
        "shapes": ["Dot", { "Label": "SECRET" }, { "Frame": { "title": "SECRET", "SECRET": 1 } }],
        "loose": ["2024-01-02T03:04:05Z", { "count": 3 }, { "count": "7355608" }, "SECRET", "7355608", "2024-01-02 SECRET", { "id": ID, "took": { "secs": 1, "nanos": 0 } }],
        "tree": { "leaf": "SECRET", "branches": [{ "leaf": "SECRET", "branches": [] }] },
        "versioned": [{ "nick": "SECRET" }, { "v": 2, "name": "SECRET", "nick": "SECRET" }],
        "foreign": { "owner": "SECRET", "level": 3, "shape": { "Label": "SECRET" }, "SECRET": "SECRET" },
        "length": "SECRET", "SECRET rest": { "SECRET": "SECRET" },
    })
}

fn typed() -> Value {
    json!({
        "type": "typed", "at": "2024-01-02T03:04:05.5Z", "zoned": "2024-01-02T03:04:05+00:00[UTC]", "span": "PT1H2M",
        "system": { "secs_since_epoch": 1, "nanos_since_epoch": 2 }, "took": { "secs": 3, "nanos": 4 },
        "by_number": { "12": true }, "by_colour": { "Red": 1 }, "big": u64::MAX,
        "id": ID, "same_id": ID, "ip": "203.0.113.9", "peer": "203.0.113.9:443",
    })
}

fn flat_log() -> String {
    lines([
        &*texts().to_string(),
        &*typed().to_string(),
        r#"{"type":"renamed","old":"\u0053ECRET \ud83d","SECRET \ud83d":{"SECRET":[7355608]},"_log":"SECRET"}"#,
        r#"{ "new" : "SECRET", "old" : "SECRET", "v" : 2, "type" : "renamed" }"#,
        r#"{"type":"SECRET kind","v":"SECRET","SECRET":"SECRET","text":"SECRET"}"#,
        r#"{"type":"boom","text":"SECRET"}"#,
    ])
}

fn logs() -> [(&'static str, String); 3] {
    let adjacent = [
        json!({ "kind": "said", "data": "SECRET", "SECRET": "SECRET" }),
        json!({ "kind": "boom", "data": { "text": "SECRET", "SECRET": "SECRET" } }),
        json!({ "kind": "SECRET", "data": { "text": "SECRET" } }),
        json!({ "kind": "SECRET" }),
        json!({ "kind": "said", "data": "SECRET" }),
        json!({ "kind": "boom", "data": { "text": "SECRET" } }),
    ];
    let adjacent =
        adjacent.map(|event| json!({ "actor": "SECRET", "SECRET": "SECRET", "event": event }));
    let external = [
        r#"{"actor":"SECRET","said":["SECRET",1]}"#,
        r#"{"actor":"SECRET","boom":{"text":"SECRET","SECRET":"SECRET"}}"#,
        r#"{"actor":"SECRET","SECRET":{"text":"SECRET"}}"#,
        r#"{"SECRET":null,"actor":"SECRET"}"#,
        r#"{"actor":"SECRET","said":["SECRET",1],"SECRET":"SECRET"}"#,
        r#"{"actor":"SECRET","boom":{"text":"SECRET"}}"#,
    ];
    [
        ("flat", flat_log()),
        ("adjacent", lines(adjacent)),
        ("external", lines(external)),
    ]
}

fn marks_in(text: &str) -> BTreeSet<&'static str> {
    // A report holds each line as a string, with its quotes escaped.
    let text = text.replace("\\\"", "\"");
    MARKS
        .into_iter()
        .filter(|mark| text.contains(mark))
        .collect()
}

#[test]
fn no_secret_is_in_a_default_export_shrunk_fixture_or_report() {
    for command in ["export", "shrink", "report"] {
        let mut planted = BTreeSet::new();
        for (events, log) in logs() {
            let tool = Tool::new(events, log);
            let ran = tool.ok(&format!("{command} log.jsonl -o out"));
            let written = tool.read("out") + &ran.out + &ran.err;
            assert_eq!(
                marks_in(&written),
                BTreeSet::new(),
                "{command} of {events}: {written}"
            );
            if command != "report" {
                assert_eq!(tool.ok("check out").out, "6 sound lines, 0 faults\n");
            }
            tool.ok(&format!("{command} log.jsonl -o raw --keep-all"));
            planted.extend(marks_in(&tool.read("raw")));
        }
        assert_eq!(planted, MARKS.into(), "{command}");
    }
}

#[test]
fn tags_keys_and_enum_values_stay() {
    let [texts, typed_out, ..] = <[Value; 6]>::try_from(
        Tool::new("flat", flat_log())
            .ok("export log.jsonl")
            .records(),
    )
    .unwrap();
    let kept = [
        "/type",
        "/list/1",
        "/colours/0",
        "/shapes/0",
        "/versioned/1/v",
    ];
    for pointer in kept {
        assert_eq!(
            texts.pointer(pointer),
            Some(self::texts().pointer(pointer).unwrap()),
            "{pointer}"
        );
    }
    for declared in ["/tree/branches/0/leaf", "/loose/1/count", "/foreign/level"] {
        assert!(texts.pointer(declared).is_some(), "{declared}");
    }

    assert_eq!(typed_out["id"], typed_out["same_id"]);
    assert_eq!(
        typed_out["peer"],
        format!("{}:1", typed_out["ip"].as_str().unwrap())
    );
    assert!(typed_out.pointer("/by_colour/Red").is_some());
}

#[test]
fn equal_strings_get_equal_stand_ins_that_no_other_run_repeats() {
    let long = "b".repeat(500);
    let tool = Tool::new(
        "ledger",
        lines([
            r#"{"type":"opened","account":"a"}"#,
            r#"{"type":"noted","text":"\u0061"}"#,
            &format!(r#"{{"type":"noted","text":"{long}"}}"#),
        ]),
    );
    let [first, second] = [(); 2].map(|()| tool.ok("export log.jsonl").records());
    assert_eq!(first[0]["account"], first[1]["text"]);
    assert_ne!(first[1]["text"], first[2]["text"]);
    assert_eq!(
        first[1]["text"].to_string().len(),
        first[2]["text"].to_string().len()
    );
    assert_ne!(first[0]["account"], second[0]["account"]);
}

fn payments() -> Tool {
    Tool::new(
        "ledger",
        lines([
            r#"{"type":"opened","account":"SECRET"}"#,
            r#"{"type":"noted","text":"SECRET note","via":"SECRET"}"#,
            r#"{"type":"paid","account":"SECRET","cents":5,"via":"card"}"#,
        ]),
    )
}

#[test]
fn an_answer_that_reads_text_names_the_field_to_keep_and_nothing_is_written() {
    let tool = payments();
    for command in ["export", "report"] {
        let ran = tool.run(&format!("{command} log.jsonl -o out")).exits(1);
        ran.says("would change `by_card` at position 3")
            .says("add --keep paid:via, or");
        assert!(!tool.path("out").exists());
    }
    let kept = tool.ok("export log.jsonl --keep paid:via").out;
    assert!(
        kept.contains(r#""via":"card""#) && !kept.contains("SECRET"),
        "{kept}"
    );
    assert!(
        !tool
            .ok("export log.jsonl --skip by_card")
            .out
            .contains("card")
    );
    tool.run("export log.jsonl --keep vai")
        .exits(1)
        .says("--keep vai matches no value");
}

#[test]
fn an_answer_that_changes_at_the_same_position_to_another_word_is_caught() {
    let tool = Tool::new("ledger", lines([r#"{"type":"noted","text":"now!"}"#]));
    let ran = tool.run("export log.jsonl --json").exits(1).says("`mood`");
    assert_eq!(
        serde_json::from_str::<Value>(&ran.err).unwrap()["keep"],
        json!(["noted:text"])
    );
}

#[test]
fn a_projection_that_is_not_pure_is_not_blamed_on_a_field() {
    let tool = Tool::new("strict", lines([r#"{"type":"noted","text":"a"}"#]));
    tool.run("export log.jsonl")
        .exits(1)
        .says("`impure` is not pure");
}

#[test]
fn text_that_is_kept_in_one_field_still_equals_itself_in_another() {
    let exported = payments()
        .ok("export log.jsonl --keep opened:account --skip by_card")
        .records();
    assert_eq!(exported[2]["account"], "SECRET");
    assert_ne!(exported[1]["text"], "SECRET note");
}

#[test]
fn one_path_in_untyped_json_can_be_kept() {
    let tool = Tool::new(
        "flat",
        lines([
            json!({ "type": "boom", "text": "SECRET", "tool": { "name": "ls", "SECRET": "SECRET" } }),
        ]),
    );
    let exported = tool.ok("export log.jsonl --keep tool.name");
    assert_eq!(exported.record()["tool"]["name"], "ls");
    assert!(!exported.out.contains("SECRET"));
}

#[test]
fn a_type_that_takes_no_stand_in_is_named_and_not_let_through() {
    let tool = Tool::new(
        "flat",
        lines([
            r#"{"type":"coded","code":"ISO-SECRET"}"#,
            r#"{"type":"boom","text":"a"}"#,
        ]),
    );
    let ran = tool
        .run("export log.jsonl")
        .exits(1)
        .says("line 1 would not load")
        .says("add --keep coded:code\n");
    assert_eq!(ran.out, "");
    tool.ok("export log.jsonl --keep coded:code");
}

#[test]
#[ignore = "needs FOLDLOG_CORPUS"]
fn every_opencode_stream_gives_its_recorded_answers_after_redaction() {
    for (path, answers) in foldlog_tests::opencode::streams() {
        let tool = Tool::new("opencode", std::fs::read(&path).unwrap());
        tool.ok("export log.jsonl -o out.jsonl");
        assert!(
            ["ses_", "msg_", "/home/"]
                .iter()
                .all(|text| !tool.read("out.jsonl").contains(text))
        );
        let mut fold = foldlog_tests::opencode::Conversation::fold();
        let entries = foldlog::jsonl::read(tool.path("out.jsonl")).unwrap();
        assert_eq!(entries.len(), answers.len());
        for (entry, expected) in entries.iter().zip(answers) {
            fold = fold.apply(entry);
            assert_eq!(fold.state().answers(), expected, "{}", path.display());
        }
    }
}
