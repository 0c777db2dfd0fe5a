//! What each command answers.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use foldlog::{Log, jsonl};
use serde_json::{Value, json};

use crate::events::{ChatEvent, Status};
use crate::projections::show_footer;
use crate::run::{PRODUCTION, Ran, Tool, lines, long_chat};

fn chat() -> Tool {
    Tool::new("chat", PRODUCTION)
}

#[test]
fn state_at_each_position_is_the_answer_for_that_prefix() {
    let tool = chat();
    let events: Vec<ChatEvent> = jsonl::read(tool.path("log.jsonl")).unwrap();
    for at in 0..=events.len() {
        let ran = tool.run(&format!("state log.jsonl --json --at {at}"));
        let state = ran.record();
        assert_eq!(
            (&state["position"], &state["answers"]["footer"]),
            (&json!(at), &json!(show_footer(&events[..at])))
        );
        assert_eq!(
            ran.code,
            i32::from(state["answers"]["no_footer_after_abort"] == false)
        );
    }
    tool.run("state log.jsonl --at 999")
        .exits(2)
        .says("the last is 49");
}

#[test]
fn a_timeline_gives_the_edits_of_each_change() {
    let tool = Tool::new(
        "ledger",
        lines([
            r#"{"type":"seeded","account":"a b","cents":5}"#,
            r#"{"type":"pinged"}"#,
            "",
            r#"{"type":"paid","account":"a b","cents":2}"#,
            r#"{"type":"noted","text":"one"}"#,
            r#"{"type":"noted","text":"two"}"#,
            r#"{"type":"closed","account":"a b"}"#,
        ]),
    );
    insta::assert_snapshot!(tool.ok("timeline log.jsonl --only balances,notes").out, @r#"
    at position 0
      balances: {}
      notes: []
    #1 {"type":"seeded","account":"a b","cents":5}
      balances["a b"]: + 5
    #3 (line 4) {"type":"paid","account":"a b","cents":2}
      balances["a b"]: 5 → 7
    #4 (line 5) {"type":"noted","text":"one"}
      notes[0]: + "one"
    #5 (line 6) {"type":"noted","text":"two"}
      notes[0]: + "two"
    #6 (line 7) {"type":"closed","account":"a b"}
      balances["a b"]: - 7
    "#);
    assert_eq!(
        tool.ok("timeline log.jsonl --json --only balances --from 3 --to 5")
            .records(),
        [
            json!({ "position": 2, "answers": { "balances": { "a b": 5 } } }),
            json!({
                "position": 3, "line": 4, "event": { "type": "paid", "account": "a b", "cents": 2 },
                "changes": { "balances": [{ "path": ["a b"], "old": 5, "new": 7 }] },
            }),
        ]
    );
}

#[test]
fn a_failure_from_before_a_range_is_given_no_position() {
    let timeline = |tool: &Tool, from| {
        tool.run(&format!("timeline log.jsonl --from {from}"))
            .exits(1)
            .err
    };
    assert_eq!(
        [41, 42, 43].map(|from| timeline(&chat(), from)),
        [
            "error: `no_footer_after_abort` fails at position 41\n",
            "error: `no_footer_after_abort` was already failing before this range\n",
            "error: `no_footer_after_abort` was already failing before this range\n",
        ]
    );
    let log = ["A", "B", "c", "D"].map(|tag| json!({ "type": "tagged", "tag": tag }));
    assert_eq!(
        timeline(&Tool::new("document", lines(log)), 2),
        "error: `lowercase` was already failing before this range; `lowercase` fails at position 4\n"
    );
}

#[test]
fn an_answer_changes_when_its_json_does_but_a_set_has_no_order() {
    let log = |tags: &str| {
        lines(
            tags.chars()
                .map(|tag| json!({ "type": "tagged", "tag": tag })),
        )
    };
    let why = Tool::new("document", log("aAA"))
        .ok("why caseless log.jsonl --json")
        .record();
    assert_eq!(
        (&why["answer"], &why["cause"]["position"]),
        (&json!("A"), &json!(2))
    );
    let why =
        Tool::new("unordered", log("abcdefgh".repeat(2).as_str())).ok("why tags log.jsonl --json");
    assert_eq!(why.record()["cause"]["position"], 8);
}

#[test]
fn a_panic_is_an_answer_and_the_other_projections_go_on() {
    let paid = r#"{"type":"paid","account":"x","cents":1,"via":"card"}"#;
    let ran = Tool::new("ledger", lines([paid, paid]))
        .run("state log.jsonl --json")
        .exits(1);
    assert_eq!(
        ran.record()["answers"]["balances"]["panicked"],
        "the account is open"
    );
    assert_eq!(ran.record()["answers"]["by_card"], 2);
    assert_eq!(ran.err, "{\"error\":\"`balances` fails at position 2\"}\n");
}

#[test]
fn why_finds_the_last_change_and_the_events_around_it() {
    let why = chat().ok("why busy log.jsonl --at 13 -C 2 --json").record();
    let positions = |lines: &Value| {
        lines
            .as_array()
            .unwrap()
            .iter()
            .map(|line| line["position"].clone())
            .collect::<Value>()
    };
    assert_eq!(
        (&why["was"], &why["answer"], &why["cause"]["position"]),
        (&json!(false), &json!(true), &json!(9))
    );
    assert_eq!(
        (positions(&why["before"]), positions(&why["after"])),
        (json!([7, 8]), json!([10, 11]))
    );

    assert_eq!(
        chat().ok("why busy log.jsonl --at 1 --json").record()["cause"],
        Value::Null
    );
    assert!(
        chat()
            .ok("why busy log.jsonl --from 11 --at 13")
            .out
            .ends_with("as it was at position 10\n")
    );
    chat()
        .run("why idle log.jsonl")
        .exits(2)
        .says("there are: busy, turn, footer");
}

#[test]
fn a_query_past_the_memory_limit_has_no_answer_and_folds_still_do() {
    let tool = Tool::new("chat", long_chat(40_000));
    let whole = tool.ok("state log.jsonl --json").record();
    let limited = tool
        .run("state log.jsonl --json --memory 1")
        .exits(3)
        .record();
    assert!(
        limited["answers"]["footer"]["unavailable"]
            .as_str()
            .unwrap()
            .contains("--memory")
    );
    assert_eq!(limited["answers"]["turn"], whole["answers"]["turn"]);
    tool.ok("state log.jsonl --memory 0 --only busy,turn");
    tool.run("export log.jsonl --memory 1")
        .exits(3)
        .says("choose a range");
}

#[cfg(target_os = "linux")]
#[test]
fn state_stats_and_check_hold_far_less_than_they_read() {
    let chunk =
        lines([json!({ "type": "session.status", "status": "busy", "padding": "x".repeat(4000) })])
            .repeat(250);
    for command in ["state --only busy", "stats", "check"] {
        let tool = chat();
        let mut child = tool.command(command).stdin(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let mut peak_after = |megabytes| {
            (0..megabytes).for_each(|_| input.write_all(chunk.as_bytes()).unwrap());
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let peak = status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
            peak.unwrap().trim().parse::<u64>().unwrap()
        };
        let (early, late) = (peak_after(1), peak_after(10));
        drop(input);
        assert!(child.wait_with_output().unwrap().status.success());
        assert!(late < early + 1000, "{command}: from {early} to {late} kB");
    }
}

#[test]
fn stats_count_what_was_stored_even_if_this_build_cannot_read_it() {
    let stored = [
        r#"{"type":"message.updated","role":"user"}"#,
        r#"{"type":"message.updated","v":9}"#,
        r#"{"type":"x"}"#,
        r#"{"type":"x"}"#,
    ];
    insta::assert_snapshot!(Tool::new("chat", lines(stored)).ok("stats log.jsonl").out, @r"
    kind             version        events           bytes
    message.updated        1             1              40  upcast
    message.updated        9             1              32  newer
    x                      1             2              24  unknown
    total                                4              96
    ");
    let endless = Tool::new(
        "chat",
        lines((0..3000).map(|kind| json!({ "type": kind.to_string() }))),
    );
    let stats = endless.ok("stats log.jsonl --json").record();
    assert_eq!(
        (&stats["events"], stats["kinds"].as_array().unwrap().len()),
        (&json!(3000), 1001)
    );
}

#[test]
fn check_lists_all_damage_and_salvage_leaves_it_out() {
    let tool = Tool::logged();
    assert_eq!(tool.ok("check log.jsonl").out, "49 sound lines, 0 faults\n");
    let damaged = tool
        .read("log.jsonl")
        .replace("is green", "is greem")
        .replace("Rolled", "Rulled");
    fs::write(tool.path("log.jsonl"), &damaged).unwrap();

    let faults = tool.run("check log.jsonl --json").exits(1).records();
    let lines: Vec<_> = faults[..2]
        .iter()
        .map(|fault| (&fault["fault"], &fault["line"]))
        .collect();
    assert_eq!(
        lines,
        [
            (&json!("Damage"), &json!(5)),
            (&json!("Damage"), &json!(46))
        ]
    );
    assert_eq!(faults[2], json!({ "sound": 47, "faults": 2 }));

    tool.run("state log.jsonl").exits(3).says("log.jsonl:5");
    tool.ok("state log.jsonl --skip-bad-lines")
        .says("left out log.jsonl:46");
    assert!(
        tool.ok("state log.jsonl --ignore-log")
            .out
            .contains("Rulled")
    );

    assert_eq!(
        tool.ok("salvage log.jsonl -o new.jsonl --json").records()[2]["kept"],
        47
    );
    assert_eq!(tool.ok("check new.jsonl").out, "47 sound lines, 0 faults\n");
    assert_eq!(tool.read("log.jsonl"), damaged);
}

#[test]
fn an_export_has_the_stored_versions_and_no_log_keys() {
    assert_eq!(chat().ok("export log.jsonl --keep-all").out, PRODUCTION);
    let range = Tool::logged()
        .ok("export log.jsonl --from 9 --to 25 --kind session.status,session.aborted --keep-all");
    let [busy, idle] = ["busy", "idle"]
        .map(|status| format!(r#"{{"type":"session.status","status":"{status}"}}"#));
    assert_eq!(
        range.out,
        lines([&busy, &idle, &busy, r#"{"type":"session.aborted"}"#])
    );

    let renamed = lines([
        r#"{"type":"created","account":"a"}"#,
        r#"{"type":"opened","account":"b"}"#,
    ]);
    assert_eq!(
        Tool::new("ledger", &renamed)
            .ok("export log.jsonl --kind opened --keep-all")
            .out,
        renamed
    );
    chat()
        .run("export log.jsonl --kind sesion.status")
        .exits(2)
        .says("no kind `sesion.status`");
    chat()
        .run("export log.jsonl --from 9 --to 3")
        .exits(2)
        .says("before it starts");
    chat()
        .run("export log.jsonl --from 50")
        .exits(2)
        .says("the last is 49");
}

#[test]
fn standard_input_gives_what_the_file_gives() {
    let tool = Tool::logged();
    for command in [
        "state",
        "timeline",
        "why busy",
        "stats",
        "check",
        "export --keep-all",
    ] {
        let piped = Ran::of(
            tool.command(command)
                .stdin(File::open(tool.path("log.jsonl")).unwrap()),
        );
        let named = tool.run(&format!("{command} log.jsonl"));
        assert!(!named.out.is_empty());
        assert_eq!(
            (piped.code, piped.out),
            (named.code, named.out),
            "{command}"
        );
    }
    tool.run("state missing.jsonl")
        .exits(3)
        .says("missing.jsonl");
}

#[test]
fn follow_shows_the_present_and_then_each_change_as_it_is_appended() {
    let tool = Tool::logged();
    let mut child = tool
        .command("follow log.jsonl --json --only busy")
        .spawn()
        .unwrap();
    let mut printed = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&printed.next().unwrap().unwrap()).unwrap();
    let present = next();
    let log = Log::<ChatEvent>::open(tool.path("log.jsonl")).unwrap();
    log.append_all(&[
        ChatEvent::Aborted,
        ChatEvent::StatusChanged {
            status: Status::Busy,
        },
    ])
    .unwrap();
    let change = next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        present,
        json!({ "position": 49, "answers": { "busy": false } })
    );
    assert_eq!(
        (&change["position"], &change["changes"]["busy"][0]["new"]),
        (&json!(51), &json!(true))
    );
}

#[test]
fn follow_answers_each_line_of_a_pipe_before_the_next_arrives() {
    let tool = chat();
    let mut child = tool
        .command("follow --only busy")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, r#"{{"type":"session.status","status":"busy"}}"#).unwrap();
    let printed = BufReader::new(child.stdout.take().unwrap()).lines().nth(3);
    assert_eq!(printed.unwrap().unwrap(), "  busy: false → true");
    drop(input);
    assert!(child.wait().unwrap().success());
}
