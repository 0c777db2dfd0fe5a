//! Reopening a long log from a checkpoint, and the memory that a `Live` needs as its log grows.
//!
//! It needs Linux, and about 2.5 GB in the temporary directory.

#[allow(dead_code)]
#[path = "../../../examples/chat/events.rs"]
mod events;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use foldlog::{Buffer, Checkpoints, Fold, IntoFold, Live, Log, log};
use foldlog_benches::Race;

use self::events::{ChatEvent, Finish, Role, Status, chat_event};

const SHORT: u64 = 2_000_000;
const LONG: u64 = 20_000_000;
const BATCH: u64 = 100;

fn fold() -> Fold<ChatEvent, (bool, usize)> {
    let is_busy = |_: bool, event: chat_event::StatusChanged| *event.status == Status::Busy;
    let streamed = |bytes: usize, event: chat_event::TextStreamed| bytes + event.text.len();
    (Fold::new(false).on(is_busy), Fold::new(0).on(streamed)).into_fold()
}

fn buffer() -> Buffer<ChatEvent, (bool, usize)> {
    Buffer::new(1_000).with(fold())
}

fn event(number: u64) -> ChatEvent {
    match number % 10 {
        0 => ChatEvent::StatusChanged {
            status: Status::Busy,
        },
        8 => ChatEvent::MessageUpdated {
            role: Role::Assistant,
            completed: true,
            error: false,
            finish: Finish::Stop,
        },
        9 => ChatEvent::StatusChanged {
            status: Status::Idle,
        },
        _ => ChatEvent::TextStreamed {
            text: format!("streamed words, number {}", number % 1_000),
        },
    }
}

fn record(path: &Path, count: u64) {
    let log = log::Options::new().waive_fsync().open(path).unwrap();
    let live = Live::resume(log, buffer(), Checkpoints::new()).unwrap();
    for first in (0..count - 1).step_by(BATCH as usize) {
        live.record_all((first..(first + BATCH).min(count - 1)).map(event))
            .unwrap();
    }
    // The last line then knows that the rest is synced, as it does in a log that never waives that.
    live.sync().unwrap();
    assert_eq!(live.record(event(count - 1)).unwrap(), count);
}

fn replay(path: &Path) -> Live<ChatEvent, (bool, usize)> {
    Live::replay(Log::open(path).unwrap(), buffer()).unwrap()
}

/// Runs one job in a process of its own, and gives that process's peak resident memory in KiB.
fn peak_of(job: &str, path: &Path, count: u64) -> f64 {
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child
        .arg(job)
        .arg(path)
        .arg(count.to_string())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let status = String::from_utf8(output.stdout).unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    peak.trim_end_matches("kB").trim().parse().unwrap()
}

fn main() {
    if let [job, path, count] = &env::args().skip(1).collect::<Vec<_>>()[..] {
        let (path, count) = (Path::new(path), count.parse().unwrap());
        match job.as_str() {
            "record" => record(path, count),
            _ => assert_eq!(replay(path).position(), count),
        }
        return print!("{}", fs::read_to_string("/proc/self/status").unwrap());
    }

    let directory = tempfile::tempdir().unwrap();
    let (short, long) = (
        directory.path().join("short.jsonl"),
        directory.path().join("long.jsonl"),
    );
    println!("\nPeak memory, at {SHORT} and at {LONG} events");
    for job in ["record", "replay"] {
        let (few, many) = (peak_of(job, &short, SHORT), peak_of(job, &long, LONG));
        println!(
            "  => {job}: {few} KiB and {many} KiB, {:.2} times as much",
            many / few
        );
    }

    let megabytes = fs::metadata(&short).unwrap().len() / 1_000_000;
    Race::new(format!("Reopening {SHORT} events, {megabytes} MB"))
        .with("Log::fold", || {
            Log::open(&short).unwrap().fold(fold()).unwrap()
        })
        .with("Live::replay", || replay(&short).state().unwrap())
        .with("Live::resume", || {
            let log = Log::open(&short).unwrap();
            let live = Live::resume(log, buffer(), Checkpoints::new());
            live.unwrap().state().unwrap()
        })
        .run(7)
        .ratio("Live::replay", &["Log::fold"])
        .ratio("Live::resume", &["Log::fold", "Live::replay"]);
}
