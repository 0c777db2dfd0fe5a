//! Nested and untagged variants, and numeric tags.

use crate::project::Project;

const EVENTS: &str = r#"
    #[derive(foldlog::EventSourced)]
    #[serde(tag = "type", content = "payload", rename_all = "snake_case")]
    #[event(lock = "items.lock")]
    pub enum Item {
        #[event(untagged)] Header { id: String, #[event(since = 2, default)] depth: u8 },
        EventMsg(Msg),
        Frame(Frame),
    }

    #[derive(foldlog::EventSourced)]
    #[serde(rename_all = "snake_case")]
    pub enum Msg {
        TokenCount { total: u64, #[event(since = 2, default = 1)] cached: u64 },
        #[event(untagged)] Note { text: String },
    }

    #[derive(foldlog::EventSourced)]
    #[event(numeric_tag)]
    pub enum Frame {
        #[serde(rename = "3")] Moved,
    }
"#;

#[test]
fn the_lock_accepts_nesting_and_covers_what_is_nested_untagged_or_numbered() {
    let project = Project::with_serde();
    project.write("src/lib.rs", EVENTS);
    project.passes("FOLDLOG_FREEZE=1 cargo test --lib");
    let (lock, samples) = (
        project.read("items.lock"),
        project.read("items.lock.samples"),
    );
    for line in [
        "untagged v2 .depth = u8",
        "kind event_msg v1 ?0 v1 .text = string",
        "kind frame v1 = enum flat type numeric versions v",
    ] {
        assert!(lock.contains(line), "{lock}");
    }
    for part in [
        r#"{"v":2,"depth":"#,
        r#""payload":{"type":3}"#,
        r#""payload":{"text":"#,
    ] {
        assert!(samples.contains(part), "{samples}");
    }

    project.edit("src/lib.rs", "EventMsg(", "#[event(nested)] EventMsg(");
    project.edit("src/lib.rs", "Frame(", "#[event(nested)] Frame(");
    project.passes("cargo test --lib");

    let nested = project.read("src/lib.rs");
    let edited = |edits: &[(&str, &str)]| {
        project.write("src/lib.rs", &nested);
        for (from, to) in edits {
            project.edit("src/lib.rs", from, to);
        }
    };
    edited(&[
        ("total: u64", "total: String"),
        ("id: String", "id: u8"),
        ("#[event(numeric_tag)]", ""),
        ("#[event(untagged)] Note", "Note"),
    ]);
    project.fails(
        "cargo check",
        &[
            "kind `event_msg/token_count`, field `total`: it was `u64`",
            "kind `header`, version 2, field `id`",
            "`numeric_tag` was added or removed",
            "an untagged variant was removed",
        ],
    );
    edited(&[("#[event(untagged)] Header", "Header")]);
    project.fails(
        "cargo check",
        &["kind `untagged`", "an untagged variant was removed"],
    );

    edited(&[("default = 1", "default = 2")]);
    project.fails(
        "cargo test --lib",
        &[
            "read differently",
            "kind `event_msg/token_count`, version 1",
        ],
    );

    // Only the tag decides a line's kind, so a kind can be added beside an untagged one.
    edited(&[
        ("TokenCount {", "Said { text: String }, TokenCount {"),
        ("Header", "Start"),
        (r#"rename = "3""#, r#"rename = "4", alias = "3""#),
        ("Moved,", "Moved, #[event(untagged)] Hello,"),
    ]);
    project.passes("FOLDLOG_FREEZE=1 cargo test --lib");
}
