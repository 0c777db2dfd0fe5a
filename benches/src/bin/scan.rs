//! Sums a folder of pi sessions: the `usage` example against ccusage, and `Scan` against serde_json.
//!
//! It needs `FOLDLOG_CORPUS`, npm and GNU time. `CCUSAGE_VERSION` names a release other than the latest.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, str};

use foldlog::{EventSourced, Fold, Immutable, Scan};
use foldlog_benches::Race;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const COPIES: usize = 150;

#[derive(EventSourced)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Message {
        message: Message,
    },
    #[event(unknown)]
    Other(foldlog::Unknown),
}

#[derive(Deserialize)]
struct SerdeEntry {
    message: Option<Message>,
}

#[derive(Serialize, Deserialize, Immutable)]
struct Message {
    usage: Option<Usage>,
}

#[derive(Serialize, Deserialize, Immutable)]
struct Usage {
    input: u64,
    output: u64,
}

impl Message {
    fn tokens(&self) -> u64 {
        self.usage.as_ref().map_or(0, |it| it.input + it.output)
    }
}

fn scan(folder: &Path) -> Scan<Entry, u64> {
    let tokens = |sum: u64, it: entry::Message| sum + it.message.tokens();
    Scan::new(folder, Fold::<Entry, _>::new(0).on(tokens))
}

fn tokens(mut scan: Scan<Entry, u64>) -> u64 {
    scan.refresh().unwrap();
    scan.states().map(|(_, state)| state.unwrap()).sum()
}

/// Copies each session many times. Each copy is a year later, or ccusage would drop it as a repeat.
fn generate(folder: &Path) -> Vec<PathBuf> {
    let corpus = PathBuf::from(env::var_os("FOLDLOG_CORPUS").expect("FOLDLOG_CORPUS is set"));
    let mut files = Vec::new();
    for name in ["before-compaction.jsonl", "large-session.jsonl"] {
        let text = fs::read_to_string(corpus.join("pi").join(name)).unwrap();
        for year in (2025..).take(COPIES) {
            let project = folder.join(format!("project-{year}"));
            fs::create_dir_all(&project).unwrap();
            let shifted = format!(r#""timestamp":"{year}-"#);
            let mut file = File::create(project.join(name)).unwrap();
            file.write_all(text.replace(r#""timestamp":"2025-"#, &shifted).as_bytes())
                .unwrap();
            file.sync_all().unwrap();
            files.push(project.join(name));
        }
    }
    files
}

/// The tokens of each day, and its cost to the cent.
type Report = BTreeMap<String, (u64, String)>;

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn usage_report(text: &str) -> Report {
    let day = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        (
            words[0].into(),
            (words[1].parse().unwrap(), words[3].into()),
        )
    };
    text.lines().map(day).collect()
}

fn ccusage_report(text: &str) -> Report {
    let report: serde_json::Value = serde_json::from_str(text).unwrap();
    let day = |day: &serde_json::Value| {
        let cost = format!("{:.2}", day["totalCost"].as_f64().unwrap());
        (
            day["date"].as_str().unwrap().into(),
            (day["totalTokens"].as_u64().unwrap(), cost),
        )
    };
    report["daily"]
        .as_array()
        .unwrap()
        .iter()
        .map(day)
        .collect()
}

/// The peak resident memory of the largest process that `command` runs, in MB.
fn peak_memory(command: &Command) -> f64 {
    let mut time = Command::new("/usr/bin/time");
    time.args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args());
    let report = time.output().unwrap().stderr;
    let kibibytes = str::from_utf8(&report).unwrap().lines().last().unwrap();
    kibibytes.parse::<f64>().unwrap() * 1024.0 / 1e6
}

fn against_ccusage(scratch: &Path, folder: &Path, growing: &Path) {
    let version = env::var("CCUSAGE_VERSION").unwrap_or("latest".into());
    let mut install = Command::new("npm");
    output(
        install
            .args(["install", &format!("ccusage@{version}"), "--prefix"])
            .arg(scratch),
    );
    let program = scratch.join("node_modules/.bin/ccusage");
    let version = output(Command::new(&program).arg("--version"));
    let ccusage = || {
        let mut command = Command::new(&program);
        command
            .args([
                "pi",
                "daily",
                "--offline",
                "--json",
                "--timezone",
                "UTC",
                "--pi-path",
            ])
            .arg(folder);
        command
    };

    // The example keeps its cache beside itself.
    let (example, cache) = (scratch.join("usage"), scratch.join("usage.cache"));
    fs::copy(
        env::current_exe().unwrap().with_file_name("usage"),
        &example,
    )
    .unwrap();
    let usage = || {
        let mut command = Command::new(&example);
        command.arg(folder);
        command
    };
    let (ours, theirs) = (peak_memory(&usage()), peak_memory(&ccusage()));

    let line = concat!(
        r#"{"type":"message","timestamp":"2025-12-09T12:00:00.000Z","message":{"role":"user"}}"#,
        "\n"
    );
    let mut growing = File::options().append(true).open(growing).unwrap();
    Race::new(format!(
        "Tokens and cost by day, each in a new process ({})",
        version.trim()
    ))
    .with("usage, after one more line", || {
        growing.write_all(line.as_bytes()).unwrap();
        usage_report(&output(&mut usage()))
    })
    .with("ccusage", || ccusage_report(&output(&mut ccusage())))
    .with("usage, first run", || {
        fs::remove_file(&cache).unwrap();
        usage_report(&output(&mut usage()))
    })
    .with("usage, nothing changed", || {
        usage_report(&output(&mut usage()))
    })
    .run(7)
    .ratio("usage, first run", &["ccusage"])
    .ratio("usage, nothing changed", &["ccusage"])
    .ratio("usage, after one more line", &["ccusage"]);
    println!("  => peak memory of a first run: usage {ours:.1} MB, ccusage {theirs:.1} MB");
}

fn against_serde(folder: &Path, files: &[PathBuf]) {
    let by_hand = |path: &PathBuf| -> u64 {
        let text = fs::read_to_string(path).unwrap();
        let entries = text
            .lines()
            .map(|line| serde_json::from_str::<SerdeEntry>(line).unwrap());
        entries
            .filter_map(|entry| entry.message)
            .map(|message| message.tokens())
            .sum()
    };
    Race::new("A first scan, summing tokens")
        .with("Scan", || tokens(scan(folder)))
        .with("serde_json with rayon", || {
            files.par_iter().map(by_hand).sum()
        })
        .run(9)
        .ratio("Scan", &["serde_json with rayon"]);
}

fn many_files(scratch: &Path) {
    static MOST_OPEN: AtomicUsize = AtomicUsize::new(0);
    let line = concat!(
        r#"{"type":"message","message":{"usage":{"input":1,"output":2}}}"#,
        "\n"
    );
    let [few, many] = [5_000, 50_000].map(|count| {
        let folder = scratch.join(count.to_string());
        for index in 0..count {
            let project = folder.join((index / 500).to_string());
            fs::create_dir_all(&project).unwrap();
            fs::write(project.join(format!("{index}.jsonl")), line.repeat(20)).unwrap();
        }
        folder
    });
    output(Command::new("sync").arg("--file-system").arg(scratch));
    let times = Race::new("A first scan of small files")
        .with("5,000 files", || tokens(scan(&few)) / 5_000)
        .with("50,000 files", || tokens(scan(&many)) / 50_000)
        .run(7);
    let growth = times
        .of("50,000 files")
        .div_duration_f64(times.of("5,000 files"));
    let open_now = || fs::read_dir("/proc/self/fd").unwrap().count();
    let before = open_now();
    tokens(scan(&many).on_progress(move |_| {
        MOST_OPEN.fetch_max(open_now(), Ordering::Relaxed);
    }));
    let open = MOST_OPEN.load(Ordering::Relaxed) - before;
    println!("  => {growth:.1} times the time; at most {open} other files open as one is finished");
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("sessions");
    let files = generate(&folder);
    let bytes: u64 = files
        .iter()
        .map(|file| fs::metadata(file).unwrap().len())
        .sum();
    println!("{} sessions, {} MB", files.len(), bytes / 1_000_000);
    against_serde(&folder, &files);
    against_ccusage(scratch.path(), &folder, &files[0]);
    many_files(scratch.path());
}
