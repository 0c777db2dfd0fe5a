//! The inspector names a kind inside a kind by both names.

use crate::run::{Tool, lines};

const LOG: [&str; 6] = [
    r#"{"id":"SECRET a"}"#,
    r#"{"type":"msg","payload":{"type":"token_count","total":5}}"#,
    r#"{"type":"event_msg","payload":{"type":"said","text":"SECRET b"}}"#,
    r#"{"type":"event_msg","payload":{"type":"token_count","v":2,"total":70,"text":"SECRET c"}}"#,
    r#"{"type":"frame","payload":{"type":3,"text":"SECRET d"}}"#,
    r#"{"type":"frame","payload":{"type":900,"text":"SECRET e"}}"#,
];

fn tool() -> Tool {
    Tool::new("session", lines(LOG))
}

#[test]
fn stats_count_each_inner_kind_and_version() {
    let stats = tool().ok("stats log.jsonl --json").record();
    let rows = stats["kinds"].as_array().unwrap().iter();
    let rows = rows.map(|row| format!("{} {} {}", row["kind"], row["version"], row["standing"]));
    assert_eq!(
        Vec::from_iter(rows.map(|row| row.replace('"', ""))),
        [
            "event_msg/said 1 current",
            "event_msg/token_count 2 current",
            "frame/3 1 current",
            "frame/900 1 unknown",
            "header 1 current",
            "msg/token_count 1 upcast",
        ]
    );
}

#[test]
fn export_takes_an_inner_kind_or_a_whole_nested_variant() {
    let tool = tool();
    for (kinds, wanted) in [
        ("event_msg/token_count", &[1, 3][..]),
        ("event_msg", &[1, 2, 3]),
        ("header,frame/900", &[0, 5]),
    ] {
        let exported = tool
            .ok(&format!("export log.jsonl --keep-all --kind {kinds}"))
            .out;
        assert_eq!(exported, lines(wanted.iter().map(|&index| LOG[index])));
    }
    let unknown = tool.run("export log.jsonl --kind event_msg/new");
    unknown.says("there is no kind `event_msg/new`");
}

#[test]
fn redaction_keeps_every_tag_and_can_keep_a_field_of_one_inner_kind() {
    let tool = tool();
    let redacted = tool.ok("export log.jsonl").out;
    assert!(!redacted.contains("SECRET"), "{redacted}");
    let again = Tool::new("session", &redacted);
    let stats = |tool: &Tool| {
        let stats = tool.ok("stats log.jsonl --json").record();
        Vec::from_iter(
            stats["kinds"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["kind"].clone()),
        )
    };
    assert_eq!(stats(&again), stats(&tool));
    assert!(again.ok("state log.jsonl").out.contains("75"));

    let kept = tool
        .ok("export log.jsonl --keep event_msg/said:text --keep header:id")
        .out;
    let secrets = kept
        .match_indices("SECRET")
        .map(|(at, _)| &kept[at..at + 8]);
    assert_eq!(Vec::from_iter(secrets), ["SECRET a", "SECRET b"]);
}
