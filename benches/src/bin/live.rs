//! What a server pays for `Live`: open sessions, decisions, unsynced records, subscribers and
//! rewrites. It reads the process's own figures from `/proc`, so it needs Linux.
//!
//! The files go in the temporary directory, so set `TMPDIR` to the disk that matters.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use foldlog::log::Options;
use foldlog::{Buffer, Error, EventSourced, Fold, Live, Log, Rewrite};
use foldlog_benches::Race;
use serde::Serialize;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

#[derive(EventSourced)]
enum Chat {
    Delta { message: u64, text: String },
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum SerdeChat {
    Delta { message: u64, text: String },
}

type Session = Live<Chat, u64>;

const TEXT: &str = "a few words of a reply that is being streamed to the reader";

fn delta(message: u64) -> Chat {
    let text = TEXT.to_owned();
    Chat::Delta { message, text }
}

fn buffer() -> Buffer<Chat, u64> {
    let text_len = Fold::new(0).on(|len: u64, delta: chat::Delta| len + delta.text.len() as u64);
    Buffer::new(100).with(text_len)
}

/// A figure of `/proc/self/status`. Sizes are in KiB.
fn status(name: &str) -> i64 {
    let text = fs::read_to_string("/proc/self/status").unwrap();
    let mut words = text.split_whitespace().skip_while(|word| *word != name);
    words.nth(1).unwrap().parse().unwrap()
}

/// How far `work` takes the resident memory above what it is now, in KiB.
fn peak_growth(work: impl FnOnce()) -> i64 {
    fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = status("VmRSS:");
    work();
    status("VmHWM:") - before
}

fn main() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    // The second core is the writer's.
    let runtime = Builder::new_multi_thread().worker_threads(1).build();
    let runtime = runtime.unwrap();
    sessions(directory, &runtime);
    decisions(directory, "durable", &Options::new());
    decisions(directory, "waived", &Options::new().waive_fsync());
    unsynced(directory);
    subscribers(directory, &runtime, "durable", 100, Live::record);
    subscribers(
        directory,
        &runtime,
        "unsynced",
        20_000,
        Live::record_unsynced,
    );
    rewrite(directory);
}

fn sessions(directory: &Path, runtime: &Runtime) {
    let mut tasks = JoinSet::new();
    let open = |n| Live::open(directory.join(format!("session-{n}")), buffer()).unwrap();
    for live in Vec::from_iter((0..400).map(open)) {
        let record = async { live.record_async(delta(0)).await.map(|_| live).unwrap() };
        tasks.spawn_on(record, runtime.handle());
    }
    let open = runtime.block_on(tasks.join_all());
    let descriptors = fs::read_dir("/proc/self/fd").unwrap().count();
    println!("\n{} open logs, each after an async record", open.len());
    println!(
        "  => {} threads, {descriptors} descriptors",
        status("Threads:")
    );
}

fn decisions(directory: &Path, name: &str, options: &Options) {
    const ROUNDS: usize = 101;
    let filled = |file: usize, events| {
        let log = options.open(directory.join(format!("decide-{name}-{file}")));
        let live = Live::replay(log.unwrap(), buffer()).unwrap();
        live.record_all((0..events).map(delta)).unwrap();
        live.sync().unwrap();
        live
    };
    let decide = |live: &Session| {
        for _ in 0..20 {
            let decision = |len: &u64| Ok::<_, ()>(vec![delta(*len)]);
            live.decide(decision).unwrap().unwrap();
        }
    };
    // Each round gets a short log of its own, so that it stays short.
    let short = Vec::from_iter((0..=ROUNDS).map(|file| filled(file, 100)));
    let (mut short, long) = (short.iter(), filled(ROUNDS + 1, 100_000));
    Race::new(format!("20 decisions, {name}"))
        .with("at 100 events", || decide(short.next().unwrap()))
        .with("at 100,000 events", || decide(&long))
        .run(ROUNDS)
        .ratio("at 100,000 events", &["at 100 events"]);
}

fn unsynced(directory: &Path) {
    // Each round is long enough to pay for one of the syncs that come every 8 MiB.
    const EVENTS: u64 = 60_000;
    let mut bare = File::create(directory.join("bare")).unwrap();
    let live = Live::open(directory.join("unsynced"), buffer()).unwrap();
    let mut line = Vec::new();
    Race::new(format!("{EVENTS} unsynced events"))
        .with("serde_json + write", || {
            for message in 0..EVENTS {
                let text = TEXT.to_owned();
                line.clear();
                serde_json::to_writer(&mut line, &SerdeChat::Delta { message, text }).unwrap();
                line.push(b'\n');
                bare.write_all(&line).unwrap();
            }
        })
        .with("record_unsynced", || {
            for message in 0..EVENTS {
                live.record_unsynced(delta(message)).unwrap();
            }
        })
        .run(15)
        .ratio("record_unsynced", &["serde_json + write"]);
}

fn subscribers(
    directory: &Path,
    runtime: &Runtime,
    name: &str,
    events: u64,
    record: fn(&Session, Chat) -> Result<u64, Error>,
) {
    let open = |file| Live::open(directory.join(format!("{name}-{file}")), buffer()).unwrap();
    let [alone, followed, stalled] = [1, 2, 3].map(open);
    let record = |live| (0..events).for_each(|n| _ = record(live, delta(n)).unwrap());
    let mut stalled_events = stalled.subscribe(0).unwrap();
    stalled_events.next_timeout(Duration::ZERO).unwrap();
    let rounds_seen = Arc::new(AtomicU64::new(0));
    for _ in 0..100 {
        let (mut records, rounds_seen) = (followed.subscribe(0).unwrap(), rounds_seen.clone());
        runtime.spawn(async move {
            while let Some(record) = records.next_async().await {
                if record.unwrap().position.is_multiple_of(events) {
                    rounds_seen.fetch_add(1, Ordering::Relaxed);
                }
            }
        });
    }
    // The time runs until every subscriber has had every event.
    let record_and_deliver = || {
        record(&followed);
        while rounds_seen.load(Ordering::Relaxed) < 100 * followed.position() / events {
            thread::yield_now();
        }
    };
    Race::new(format!("{events} {name} records"))
        .with("no subscriber", || record(&alone))
        .with("100 subscribers, all served", record_and_deliver)
        .with("one stalled subscriber", || record(&stalled))
        .run(11)
        .ratio("100 subscribers, all served", &["no subscriber"])
        .ratio("one stalled subscriber", &["no subscriber"]);
    let growth = peak_growth(|| (0..25).for_each(|_| record(&stalled)));
    println!(
        "  => {} more past the stalled one: {growth} KiB",
        25 * events
    );
}

fn rewrite(directory: &Path) {
    let (path, copy) = (directory.join("large"), directory.join("copy"));
    let grow_to = |len| {
        let log: Log<Chat> = Options::new().waive_fsync().open(&path).unwrap();
        while fs::metadata(&path).unwrap().len() < len {
            let batch = (0..100).map(|n| delta(log.position() + n));
            log.append_all(&Vec::from_iter(batch)).unwrap();
        }
        log.sync().unwrap();
    };
    // Each call drops another thousandth of the events, and replaces a tenth.
    let mut round = 0;
    let mut rewrite = |live: &Session| {
        round += 1;
        let edit = |&Chat::Delta { message, .. }: &Chat| match message {
            _ if message % 1000 == round => Rewrite::Drop,
            _ if message % 10 == 0 => Rewrite::Replace(delta(message)),
            _ => Rewrite::Keep,
        };
        assert!(live.rewrite(buffer(), edit).unwrap().dropped > 0);
    };
    println!("\nMemory that a rewrite adds");
    for megabytes in [100, 1000] {
        grow_to(megabytes * 1_000_000);
        let live = Live::open(&path, buffer()).unwrap();
        println!(
            "  => {megabytes} MB: {} KiB",
            peak_growth(|| rewrite(&live))
        );
    }
    let live = Live::open(&path, buffer()).unwrap();
    Race::new("A 1 GB log")
        .with("synced copy + replay", || {
            fs::copy(&path, &copy).unwrap();
            File::open(&copy).unwrap().sync_all().unwrap();
            Live::open(&copy, buffer()).unwrap();
            fs::remove_file(&copy).unwrap();
        })
        .with("rewrite", || rewrite(&live))
        .run(3)
        .ratio("rewrite", &["synced copy + replay"]);
}
