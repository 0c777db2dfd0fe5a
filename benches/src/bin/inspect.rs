//! The time and peak memory of the `inspect` example's commands, as a log grows. Linux only.
//!
//! `cargo run --release --bin inspect [MEGABYTES]`

#[path = "../../../examples/inspect/main.rs"]
mod example;

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;
use std::{env, fs};

/// Set for the copy of this program that is the tool.
const AS_TOOL: &str = "FOLDLOG_BENCH_TOOL";

/// The example's log has its bug in these lines.
const BUG: std::ops::Range<usize> = 34..42;

fn main() -> io::Result<ExitCode> {
    if env::var_os(AS_TOOL).is_some() {
        let code = example::main();
        let status = fs::read_to_string("/proc/self/status")?;
        eprintln!(
            "{}",
            status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:"))
                .unwrap_or_default()
        );
        return Ok(code);
    }
    let megabytes: usize = env::args()
        .nth(1)
        .map_or(2000, |size| size.parse().expect("a number of megabytes"));
    let lines: Vec<_> = include_str!("../../../examples/inspect/production.jsonl")
        .split_inclusive('\n')
        .collect();
    let sound = &lines[..BUG.start];
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("log.jsonl");

    let filler = |count| sound.iter().copied().cycle().take(count);
    let before = 70_000 / sound.len() * sound.len();
    let planted = filler(before)
        .chain(lines[BUG].iter().copied())
        .chain(filler(100_000));
    fs::write(&log, planted.take(100_000).collect::<String>())?;
    println!("100,000 events");
    for command in [
        "shrink -o bug.jsonl",
        "export -o all.jsonl",
        "report -o report.html",
    ] {
        measure(command, &log)?;
    }

    let megabyte: String = filler(1_000_000 / sound.concat().len() * sound.len()).collect();
    for size in [megabytes / 10, megabytes] {
        let mut file = fs::File::create(&log)?;
        (0..size).try_for_each(|_| file.write_all(megabyte.as_bytes()))?;
        println!("{size} MB, {} events", size * megabyte.lines().count());
        for command in [
            "state --only busy,turn",
            "state",
            "stats",
            "check",
            "timeline --only busy",
        ] {
            measure(command, &log)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn measure(command: &str, log: &Path) -> io::Result<()> {
    let mut tool = Command::new(env::current_exe()?);
    tool.args(command.split(' '))
        .arg(log)
        .env(AS_TOOL, "")
        .current_dir(log.with_file_name(""));
    let start = Instant::now();
    let output = tool.stdout(Stdio::null()).output()?;
    let notes = String::from_utf8_lossy(&output.stderr);
    let (notes, peak) = notes.trim_end().rsplit_once('\n').unwrap_or(("", &notes));
    println!(
        "  {command:<24} {:>8.2?} {:>12}  {notes}",
        start.elapsed(),
        peak.trim()
    );
    Ok(())
}
