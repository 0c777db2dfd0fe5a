//! Runs the inspectors of tool.rs, in a folder of their own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use foldlog::{Log, jsonl};
use serde_json::Value;
use tempfile::TempDir;

use crate::events::ChatEvent;

pub(crate) const PRODUCTION: &str = include_str!("../../examples/inspect/production.jsonl");

pub(crate) struct Tool {
    events: &'static str,
    folder: TempDir,
}

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Tool {
    /// `log` becomes the file `log.jsonl`.
    pub(crate) fn new(events: &'static str, log: impl AsRef<[u8]>) -> Self {
        let tool = Self {
            events,
            folder: TempDir::new().unwrap(),
        };
        fs::write(tool.path("log.jsonl"), log).unwrap();
        tool
    }

    /// The production events in a real log, one batch each.
    pub(crate) fn logged() -> Self {
        let tool = Self::new("chat", "");
        let log = Log::<ChatEvent>::open(tool.path("log.jsonl")).unwrap();
        for event in jsonl::from_reader(PRODUCTION.as_bytes()) {
            log.append(&event.unwrap()).unwrap();
        }
        tool
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inspector"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env("EVENTS", self.events);
        command
            .env("CARGO_MANIFEST_DIR", self.folder.path())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> Ran {
        self.run(arguments).exits(0)
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "{}", self.err);
        self
    }

    pub(crate) fn records(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub(crate) fn record(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

pub(crate) fn lines(lines: impl IntoIterator<Item: ToString>) -> String {
    lines
        .into_iter()
        .map(|line| line.to_string() + "\n")
        .collect()
}

/// A chat of `len` events. Many replies are stopped, and one, 70% in, then completes regardless.
pub(crate) fn long_chat(len: usize) -> String {
    let message = |role: &str, completed: bool, error: bool| {
        format!(
            r#"{{"type":"message.updated","v":2,"role":"{role}","completed":{completed},"error":{error},"finish":"stop"}}"#
        )
    };
    let status = |status: &str| format!(r#"{{"type":"session.status","status":"{status}"}}"#);
    let (mut rng, mut log, mut planted) = (fastrand::Rng::with_seed(5), Vec::new(), false);
    while log.len() < len {
        let plant = !planted && log.len() > len * 7 / 10;
        let aborted = plant || rng.u8(..5) == 0;
        planted |= plant;
        log.extend([
            message("user", true, false),
            status("busy"),
            message("assistant", false, false),
        ]);
        for _ in 0..rng.u8(1..20) {
            log.push(format!(
                r#"{{"type":"message.delta","text":"word {} "}}"#,
                rng.u32(..)
            ));
        }
        log.extend(aborted.then(|| r#"{"type":"session.aborted"}"#.into()));
        log.extend([
            message("assistant", true, aborted && !plant),
            status("idle"),
        ]);
    }
    lines(&log[..len])
}

/// The message of the panic that `test` must end in.
#[track_caller]
pub(crate) fn failure(test: impl FnOnce()) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test))
        .expect_err("the test should fail");
    panic.downcast::<String>().map_or_else(
        |panic| panic.downcast::<&str>().unwrap().to_string(),
        |text| *text,
    )
}
