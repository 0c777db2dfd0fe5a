//! `stats`, `check`, `salvage` and `schema`, on files and folders.

use std::fs;

use foldlog::{EventSourced, Log};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::{run, run_in};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// The kind, version and number of events in each row of `stats --json`.
fn rows(stats: &str) -> Value {
    let stats: Value = serde_json::from_str(stats).unwrap();
    let kinds = stats["kinds"].as_array().unwrap().iter();
    kinds
        .map(|row| json!([row["kind"], row["version"], row["events"]]))
        .collect()
}

#[test]
fn stats_counts_nested_kinds_and_every_byte() {
    let log = include_str!("fixtures/agent.jsonl").to_owned() + "[1]\n";
    let stats = run("stats --json", &log).exits(0);
    let expected = json!([
        ["(no tag)", 1, 1],
        ["(not an object)", 1, 1],
        ["context", 1, 2],
        ["ended", 1, 1],
        ["note/said", 1, 2],
        ["note/token_count", 1, 2],
        ["tick", 1, 1],
    ]);
    assert_eq!(rows(&stats.out), expected);
    let stats: Value = serde_json::from_str(&stats.out).unwrap();
    assert_eq!(stats["bytes"], log.len() - log.lines().count());
}

#[test]
fn a_log_is_counted_by_version_checked_by_checksum_and_salvaged() {
    #[derive(EventSourced)]
    enum Till {
        Opened,
        Sold {
            #[event(since = 2, default)]
            cents: u64,
        },
    }
    let folder = folder(&[]);
    let run = |arguments| run_in(folder.path(), arguments, "");
    let path = folder.path().join("log.jsonl");
    let log = Log::open(&path).unwrap();
    for event in [Till::Opened, Till::Sold { cents: 250 }, Till::Opened] {
        log.append(&event).unwrap();
    }
    drop(log);
    let stats = run("stats --json log.jsonl").exits(0).out;
    assert_eq!(rows(&stats), json!([["Opened", 1, 2], ["Sold", 2, 1]]));

    let changed = fs::read_to_string(&path).unwrap().replace(":250", ":999");
    fs::write(&path, changed).unwrap();
    run("check log.jsonl")
        .exits(1)
        .prints("2 sound lines, 1 fault");
    run("check --ignore-log log.jsonl").exits(0);
    run("salvage log.jsonl -o new.jsonl")
        .exits(0)
        .prints("wrote 2 lines");
    run("check new.jsonl")
        .exits(0)
        .prints("2 sound lines, 0 faults");
}

#[test]
fn a_folder_is_checked_and_salvaged_at_any_depth() {
    let folder = folder(&[
        ("logs/a.jsonl", "{\"v\":\"any\"}\n[1]\n7\n"),
        ("logs/old/b.ndjson", "{\"n\":1}\nnot json\n{\"n\":3}\n"),
        ("logs/settings.json", "oops"),
        ("logs/notes.txt", "oops"),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", folder.path().join("logs/old/loop")).unwrap();
    let run = |arguments| run_in(folder.path(), arguments, "");
    run("check logs")
        .exits(1)
        .prints("b.ndjson")
        .prints("5 sound lines, 1 fault")
        .says("passed over 1 .json file");
    run("check logs --ext txt").exits(1).prints("0 sound lines");
    run("check absent.jsonl logs/a.jsonl")
        .exits(1)
        .prints("3 sound lines, 1 fault");
    run("check absent.jsonl").exits(3).says("absent.jsonl");
    run("check logs --ext csv")
        .exits(2)
        .says("no JSON Lines files");

    run("salvage logs -o copy").exits(0);
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("copy/a.jsonl"), read("logs/a.jsonl"));
    assert_eq!(read("copy/old/b.ndjson"), "{\"n\":1}\n{\"n\":3}\n");
    run("salvage logs -o copy").exits(2).says("exists");
}

#[test]
fn a_folder_of_mostly_json_files_is_read_as_those() {
    let folder = folder(&[("1.json", "{}"), ("2.json", "{}"), ("other.jsonl", "oops")]);
    run_in(folder.path(), "check .", "")
        .exits(0)
        .prints("2 sound lines");
}

#[test]
fn an_output_file_is_replaced_only_on_request_and_an_input_never() {
    let folder = folder(&[("logs/a.jsonl", "{\"type\":\"a\"}"), ("events.rs", "mine")]);
    let run = |arguments| run_in(folder.path(), arguments, "");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    run("infer logs -o events.rs").exits(2).says("--force");
    assert_eq!(read("events.rs"), "mine");
    run("infer logs -o events.rs --force").exits(0);
    assert_eq!(read("events.rs"), run("infer logs").out);
    run("infer logs -o logs/a.jsonl --force")
        .exits(2)
        .says("is the input");
}

#[test]
fn schema_describes_the_lines_in_both_languages() {
    let log = r#"{"type":"a","n":1,"list":[null,"secret"]}
        {"type":"a","n":2.5}
        {"type":"b"}"#;
    let schema: Value = serde_json::from_str(&run("schema", log).exits(0).out).unwrap();
    assert_eq!(schema["$ref"], "#/$defs/Event");
    let [tag, fields] = [0, 1].map(|part| &schema["$defs"]["Event"]["anyOf"][0]["allOf"][part]);
    assert_eq!(tag["properties"]["type"]["enum"], json!(["a"]));
    assert_eq!(fields["required"], json!(["n"]));
    assert_eq!(fields["properties"]["n"]["type"], "number");

    run("schema --typescript", log)
        .prints("type: \"a\";\n      n: number;\n      list?: Array<string | null>;");
    run("schema --typescript --name Row", "7\n2.5").prints("export type Row = number;");
}

#[test]
fn lines_that_were_saved_in_another_form_give_the_same_types() {
    let plain = run("infer", "{\"type\":\"a\"}\n{\"type\":\"b\",\"n\":1}\n")
        .exits(0)
        .out;
    for saved in [
        "\u{feff}{\"type\":\"a\"}{\"type\":\"b\",\"n\":1}\r\n",
        "[\n {\n  \"type\": \"a\"\n },\n {\"type\": \"b\", \"n\": 1}\n]\n",
    ] {
        assert_eq!(run("infer", saved).exits(0).out, plain);
        run("check", saved).exits(0).prints("2 sound lines");
    }
}
