//! Folds another program's event stream as it arrives.
//!
//! `cargo build --message-format=json | cargo run --example build_report`

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use foldlog::{EventSourced, Fold, Immutable, Unknown, jsonl};
use serde::{Deserialize, Serialize};

use self::cargo_message::{BuildFinished, CompilerArtifact, CompilerMessage};

/// As much of cargo's output as the report needs. Other fields are ignored, and other kinds kept.
#[derive(EventSourced)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum CargoMessage {
    CompilerArtifact {
        fresh: bool,
    },
    CompilerMessage {
        target: Target,
        message: Diagnostic,
    },
    BuildFinished {
        success: bool,
    },
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Serialize, Deserialize, Immutable)]
struct Target {
    name: String,
}

#[derive(Serialize, Deserialize, Immutable)]
struct Diagnostic {
    level: String,
}

#[derive(Debug, Default, PartialEq)]
struct Report {
    compiled: u32,
    fresh: u32,
    /// How many diagnostics each target has of each level.
    diagnostics: BTreeMap<(String, String), u32>,
    success: Option<bool>,
}

fn artifact(report: &mut Report, artifact: CompilerArtifact) {
    if *artifact.fresh {
        report.fresh += 1;
    } else {
        report.compiled += 1;
    }
}

fn diagnostic(report: &mut Report, said: CompilerMessage) {
    let key = (said.target.name.clone(), said.message.level.clone());
    *report.diagnostics.entry(key).or_default() += 1;
}

fn finished(report: &mut Report, finished: BuildFinished) {
    report.success = Some(*finished.success);
}

/// Calls `progress` with the report so far after each message.
fn follow(cargo: impl Read, progress: impl Fn(&Report)) -> Result<Report, foldlog::Error> {
    let mut report = Fold::new(Report::default())
        .on(artifact)
        .on(diagnostic)
        .on(finished);
    for message in jsonl::from_reader::<CargoMessage, _>(cargo) {
        report.push(&message?);
        progress(report.state());
    }
    Ok(report.into_state())
}

fn main() -> ExitCode {
    if io::stdin().is_terminal() {
        eprintln!("usage: cargo build --message-format=json | cargo run --example build_report");
        return ExitCode::FAILURE;
    }
    let live = io::stderr().is_terminal();
    let progress = |report: &Report| {
        if live {
            eprint!("{} compiled, {} fresh\r", report.compiled, report.fresh);
        }
    };
    let report = match follow(io::stdin(), progress) {
        Ok(report) => report,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    println!("{} compiled, {} fresh", report.compiled, report.fresh);
    for ((target, level), count) in &report.diagnostics {
        println!(
            "{}: {count} × {}",
            target.escape_debug(),
            level.escape_debug()
        );
    }
    println!(
        "{}",
        report
            .success
            .map_or("the build did not finish", |ok| if ok {
                "the build succeeded"
            } else {
                "the build failed"
            })
    );
    if report.success == Some(true) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

#[test]
fn a_real_build_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("Cargo.toml"),
        "[package]\nname = 'demo'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]",
    )
    .unwrap();
    std::fs::write(folder.path().join("lib.rs"), "fn unused() {}").unwrap();
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo
        .args([
            "build",
            "--quiet",
            "--message-format=json",
            "--target-dir=target",
        ])
        .current_dir(&folder);
    let output = cargo.env_remove("RUSTFLAGS").output().unwrap().stdout;

    let diagnostics = [(("demo".into(), "warning".into()), 1)].into();
    assert_eq!(
        follow(&*output, |_| ()).unwrap(),
        Report {
            compiled: 1,
            fresh: 0,
            diagnostics,
            success: Some(true)
        }
    );
}
