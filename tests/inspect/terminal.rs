//! Manners: colour, pipes, hostile text, and other people's files.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::run::{PRODUCTION, Ran, Tool, lines, long_chat};

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let tool = Tool::new("chat", PRODUCTION);
    let coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        Ran::of(tool.command("timeline log.jsonl").envs(variables))
            .out
            .contains('\x1b')
    };
    assert_eq!(
        [
            &[][..],
            &["CLICOLOR_FORCE"],
            &["CLICOLOR_FORCE", "NO_COLOR"]
        ]
        .map(coloured),
        [false, true, false]
    );
}

#[test]
fn text_from_a_log_cannot_steer_the_terminal_or_hide_in_it() {
    let wild = "\x1b]0;title\x07\x1b[2J\u{9b}2J\u{202e}\x7f\u{200b}\u{e0041}";
    let tool = Tool::new(
        "ledger",
        lines([
            json!({ "type": "noted", "text": wild }),
            json!({ "type": "opened", "account": wild }),
            json!({ "type": "closed", "account": wild }),
            json!({ "type": "paid", "account": wild, "cents": 1 }),
            json!({ "type": wild }),
        ]),
    );
    for command in [
        "state",
        "timeline",
        "why notes",
        "why balances",
        "stats",
        "check",
        "export --keep-all",
    ] {
        for format in ["", " --json"] {
            let arguments = format!("{command} log.jsonl --skip-bad-lines{format}");
            let ran = Ran::of(tool.command(&arguments).env("CLICOLOR_FORCE", "1"));
            let ours = ["0", "1", "2", "31", "32", "36"].map(|code| format!("\x1b[{code}m"));
            let printed = ours
                .iter()
                .fold(ran.out + &ran.err, |text, code| text.replace(code, ""));
            assert!(printed.contains("0;title"), "{arguments}: {printed}");
            assert!(
                !printed.contains(|c: char| wild.contains(c) && !c.is_ascii_graphic()),
                "{arguments}: {printed:?}"
            );
        }
    }
    assert_eq!(
        tool.ok("state log.jsonl --at 1 --json").record()["answers"]["notes"][0],
        wild
    );
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (chat, prose) = (long_chat(20_000), "prose\n".repeat(20_000));
    for (log, command, code) in [
        (&chat, "timeline", 0),
        (&chat, "export --keep-all", 0),
        (&prose, "check", 1),
    ] {
        let tool = Tool::new("chat", log);
        let mut child = tool
            .command(&format!("{command} log.jsonl"))
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(code), &b""[..]),
            "{command}"
        );
    }
}

#[test]
fn the_input_is_never_written_to_under_any_name() {
    let tool = Tool::new("chat", PRODUCTION);
    let log = tool.path("log.jsonl");
    fs::hard_link(&log, tool.path("link.jsonl")).unwrap();
    for command in ["export", "shrink", "report"] {
        for target in ["log.jsonl", "./link.jsonl", "new/../log.jsonl"] {
            tool.run(&format!("{command} log.jsonl -o {target} --force"))
                .exits(2)
                .says("is the input");
        }
        let mut piped = tool.command(&format!("{command} -o log.jsonl --force"));
        Ran::of(piped.stdin(File::open(&log).unwrap()))
            .exits(2)
            .says("is the input");
    }
    tool.run("salvage log.jsonl -o link.jsonl")
        .exits(3)
        .says("exists");
    let appending = File::options().append(true).open(&log).unwrap();
    Ran::of(tool.command("export log.jsonl").stdout(appending))
        .exits(2)
        .says("is the input");
    assert_eq!(tool.read("log.jsonl"), PRODUCTION);
}

#[test]
fn another_file_is_replaced_only_on_request() {
    let tool = Tool::new("chat", PRODUCTION);
    fs::write(tool.path("mine.jsonl"), "mine").unwrap();
    tool.run("export log.jsonl -o mine.jsonl")
        .exits(2)
        .says("--force");
    assert_eq!(tool.read("mine.jsonl"), "mine");
    assert_eq!(
        tool.ok("export log.jsonl -o mine.jsonl --force").out,
        "wrote 49 events to mine.jsonl\n"
    );
}

#[cfg(unix)]
#[test]
fn a_file_with_unredacted_text_is_its_owners_alone() {
    use std::os::unix::fs::PermissionsExt;
    let tool = Tool::new("chat", PRODUCTION);
    tool.ok("report log.jsonl -o raw.html --keep-all");
    assert_eq!(
        fs::metadata(tool.path("raw.html"))
            .unwrap()
            .permissions()
            .mode()
            & 0o077,
        0
    );
}
