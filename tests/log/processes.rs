//! Logs that several processes touch. Each child is this test binary, running the same test.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;
use foldlog::log::Log;
use foldlog::{Buffer, ErrorKind, Live, Rewrite, jsonl};

use crate::*;

const CHILD_LOG: &str = "FOLDLOG_TEST_CHILD_LOG";
const ACKNOWLEDGED: &str = "acknowledged ";

/// Killed when dropped, so that a failed test leaves nothing running.
struct Writer(Child, BufReader<ChildStdout>);

impl Writer {
    /// Starts `test` in a child, and waits until it has the log open.
    fn start(test: &str, path: &Path) -> Writer {
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .args(["--exact", &format!("processes::{test}"), "--nocapture"])
            .env(CHILD_LOG, path);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let opened = output
            .by_ref()
            .lines()
            .any(|line| line.unwrap().ends_with("opened"));
        let writer = Writer(child, output);
        assert!(opened, "the child opens the log");
        writer
    }

    fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    /// Gives the last position that the child acknowledged.
    fn kill(&mut self) -> Option<u64> {
        assert!(self.is_running(), "the child is still running");
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
        let lines = self.1.by_ref().lines().map(Result::unwrap);
        lines
            .filter_map(|line| line.strip_prefix(ACKNOWLEDGED)?.parse().ok())
            .max()
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_second_writer_is_refused_until_the_first_is_gone() {
    if let Some(path) = env::var_os(CHILD_LOG) {
        let log = open(path.as_ref());
        println!("opened");
        log.append(&add(1)).unwrap();
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let (_directory, path) = scratch();
    let mut child = Writer::start("a_second_writer_is_refused_until_the_first_is_gone", &path);
    assert_eq!(
        Log::<Event>::open(&path).unwrap_err().kind(),
        ErrorKind::Locked
    );
    let mut follow = Log::<Event>::open_read_only(&path)
        .unwrap()
        .follow(0)
        .unwrap();
    assert_eq!(follow.next().unwrap().unwrap().event, add(1));
    assert_holds(&path, &[add(1)]);

    child.kill();
    let log = open(&path);
    assert_eq!(
        Log::<Event>::open(&path).unwrap_err().kind(),
        ErrorKind::Locked
    );
    assert_holds(&path, &[add(1)]);
    // An iterator or a follower does not keep the lock.
    let _readers = (log.read_after(0).unwrap(), log.follow(0).unwrap());
    drop(log);
    assert_eq!(open(&path).position(), 1);
}

#[test]
fn reopening_is_never_refused_while_others_spawn_or_read() {
    let (_directory, path) = file(format!("{A}\n"));
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..60 {
                Command::new(env::current_exe().unwrap())
                    .arg("--list")
                    .output()
                    .unwrap();
            }
            done.store(true, Ordering::Relaxed);
        });
        scope.spawn(|| {
            // This is what a reader does, for a moment, to learn whether there is a writer.
            let file = fs::File::open(&path).unwrap();
            while cfg!(unix) && !done.load(Ordering::Relaxed) {
                drop(file.try_lock_shared().map(|()| file.unlock()));
                thread::sleep(Duration::from_micros(20));
            }
        });
        while !done.load(Ordering::Relaxed) {
            assert_eq!(open(&path).position(), 1);
        }
    });
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The batch that follows `position`. Some take several writes, so that a kill can split them.
fn batch_after(position: u64) -> Vec<Event> {
    let mut rng = Rng::with_seed(position);
    let padding = if rng.u8(..4) == 0 { 100_000 } else { 300 };
    let padding = (0..rng.usize(..7)).map(|_| say("é".repeat(rng.usize(..padding))));
    [add(position)].into_iter().chain(padding).collect()
}

/// `FOLDLOG_KILLS` sets the number of kills, and `FOLDLOG_SEED` their moments.
#[test]
fn a_killed_writer_loses_nothing_acknowledged_and_leaves_no_partial_batch() {
    if let Some(path) = env::var_os(CHILD_LOG) {
        let log = open(path.as_ref());
        println!("opened");
        loop {
            println!(
                "{ACKNOWLEDGED}{}",
                log.append_all(&batch_after(log.position())).unwrap()
            );
        }
    }
    let (kills, mut rng) = (
        setting("FOLDLOG_KILLS", 10),
        Rng::with_seed(setting("FOLDLOG_SEED", 0)),
    );
    let (mut torn, mut acknowledged) = (0, 0);
    let (_directory, path) = scratch();
    for kill in 0..kills {
        if kill % 5 == 0 {
            let mut plain = Vec::new();
            for _ in 0..rng.u8(..3) {
                plain.extend(batch_after(plain.len() as u64));
            }
            jsonl::write(&path, &plain).unwrap();
            acknowledged = plain.len() as u64;
        }
        let mut child = Writer::start(
            "a_killed_writer_loses_nothing_acknowledged_and_leaves_no_partial_batch",
            &path,
        );
        if rng.bool() {
            thread::sleep(Duration::from_micros(rng.u64(..40_000)));
        } else {
            // Most of the child's time goes on encoding, so aim for when it writes a large batch.
            let len = || fs::metadata(&path).unwrap().len();
            let far = len() + rng.u64(..600_000);
            while len() < far && child.is_running() {
                thread::yield_now();
            }
            thread::sleep(Duration::from_micros(rng.u64(..200)));
        }
        acknowledged = child.kill().unwrap_or(acknowledged);

        torn += u32::from(open(&path).torn_tail().is_some());
        let events = jsonl::read::<Event>(&path).unwrap();
        assert!(
            events.len() as u64 >= acknowledged,
            "kill {kill} lost an event"
        );
        let mut rest = &events[..];
        while !rest.is_empty() {
            let batch = batch_after((events.len() - rest.len()) as u64);
            rest = rest
                .strip_prefix(&batch[..])
                .unwrap_or_else(|| panic!("kill {kill} left a partial batch"));
        }
    }
    println!("{kills} kills, of which {torn} left a torn tail");
}

/// The event at `position`, in a log that was last rewritten when it ended at `rewritten_at`.
fn event_at(position: u64, rewritten_at: u64) -> Option<Event> {
    match position % 3 {
        0 => (position > rewritten_at).then(|| add(position)),
        _ => Some(say(format!("{rewritten_at:<500}"))),
    }
}

fn rewritten_at(events: &[Event]) -> u64 {
    match events.first() {
        Some(Event::Say { text }) => text.trim().parse().unwrap(),
        _ => 0,
    }
}

/// `FOLDLOG_KILLS` sets the number of kills, and `FOLDLOG_SEED` their moments.
#[test]
fn a_kill_among_rewrites_and_unsynced_records_leaves_the_old_log_or_the_new_one() {
    if let Some(path) = env::var_os(CHILD_LOG) {
        let live = Live::open(&path, Buffer::new(0)).unwrap();
        let mut rewritten_at = rewritten_at(&jsonl::read(&path).unwrap());
        println!("opened");
        loop {
            for _ in 0..20 {
                let event = event_at(live.position() + 1, rewritten_at).unwrap();
                let position = live.record_unsynced(event).unwrap();
                // One number tells the parent both, and grows with each.
                println!("{ACKNOWLEDGED}{}", rewritten_at << 32 | position);
            }
            rewritten_at = live.position();
            let edit = |event: &Event| match event {
                Event::Add { .. } => Rewrite::Drop,
                Event::Say { .. } => Rewrite::Replace(event_at(1, rewritten_at).unwrap()),
            };
            live.rewrite(Buffer::new(0), edit).unwrap();
        }
    }
    let kills = setting("FOLDLOG_KILLS", 20);
    let (mut rng, mut drafts) = (Rng::with_seed(setting("FOLDLOG_SEED", 0)), 0);
    let (_directory, path) = scratch();
    for kill in 0..kills {
        if kill % 5 == 0 {
            fs::write(&path, "").unwrap();
        }
        let mut child = Writer::start(
            "a_kill_among_rewrites_and_unsynced_records_leaves_the_old_log_or_the_new_one",
            &path,
        );
        thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        let acknowledged = child.kill().unwrap_or(0);
        drafts += u32::from(fs::remove_file(path.with_added_extension("draft-1")).is_ok());

        let log = open(&path);
        let stored = Vec::from_iter(log.read_after(0).unwrap().map(Result::unwrap));
        let rewritten_at = rewritten_at(&events(log.read_after(0).unwrap()).unwrap());
        let is_kept = log.position() >= acknowledged & 0xffff_ffff;
        assert!(is_kept && rewritten_at >= acknowledged >> 32, "kill {kill}");
        let expected = (1..=log.position()).flat_map(|at| Some((at, event_at(at, rewritten_at)?)));
        let found = stored.into_iter().map(|it| (it.position, it.event));
        assert!(found.eq(expected), "kill {kill} left a mixed log");
    }
    println!("{kills} kills, of which {drafts} left the draft of a rewrite");
}
