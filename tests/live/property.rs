//! For any events, limits, checkpoints and reopens, every answer is a full replay's or `Evicted`.

use std::cell::Cell;
use std::fs;

use foldlog::{Buffer, Checkpoints, Events, Evicted, Fold, IntoFold, Live, jsonl};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::chat::*;

type State = (bool, u64, String);

/// Its last member changes if any event is lost, repeated or moved.
fn fold() -> Fold<Chat, State> {
    let trace =
        Fold::new(String::new()).on(|trace: String, event: &Chat| format!("{trace}{event:?}"));
    (is_busy(), sum_from(0), trace).into_fold()
}

#[derive(Debug, Clone, Copy)]
struct Limits {
    events: usize,
    bytes: usize,
}

impl Limits {
    fn buffer(self) -> Buffer<Chat, State> {
        Buffer::new(self.events).max_bytes(self.bytes).with(fold())
    }
}

#[derive(Debug, Clone)]
enum Action {
    Record(Vec<Chat>),
    Checkpoint,
    BackUp,
    Reopen(Meanwhile),
}

/// What happens while the log is closed.
#[derive(Debug, Clone)]
enum Meanwhile {
    Nothing,
    Append(Vec<Chat>),
    /// The log goes back to its backup, and then on in another direction.
    Fork(Vec<Chat>),
    DamageCheckpoints(usize),
    Change(Limits),
}

fn events(most: usize) -> impl Strategy<Value = Vec<Chat>> {
    let unknown = |n: u8| serde_json::from_str(&format!(r#"{{"type":"New","n":{n}}}"#)).unwrap();
    let event = prop_oneof![
        1 => any::<bool>().prop_map(|busy| Chat::Status { busy }),
        1 => (0..9u64).prop_map(add),
        1 => any::<u8>().prop_map(unknown),
        5 => (select(&["", "a", "é\n\"", "\u{2028}"]), 0..80usize).prop_map(|(text, count)| delta(text.repeat(count))),
    ];
    vec(event, 0..most)
}

fn limits() -> impl Strategy<Value = Limits> {
    let limits = (
        prop_oneof![0..8usize, 0..100usize],
        prop_oneof![Just(usize::MAX), 0..2000usize],
    );
    limits.prop_map(|(events, bytes)| Limits { events, bytes })
}

fn action() -> impl Strategy<Value = Action> {
    let meanwhile = prop_oneof![
        3 => Just(Meanwhile::Nothing),
        2 => events(4).prop_map(Meanwhile::Append),
        2 => events(12).prop_map(Meanwhile::Fork),
        1 => any::<usize>().prop_map(Meanwhile::DamageCheckpoints),
        1 => limits().prop_map(Meanwhile::Change),
    ];
    prop_oneof![
        5 => events(6).prop_map(Action::Record),
        2 => Just(Action::Checkpoint),
        1 => Just(Action::BackUp),
        4 => meanwhile.prop_map(Action::Reopen),
    ]
}

/// Lines from before the file was a log: an old version, and a kind that is now two events.
fn plain_lines() -> impl Strategy<Value = String> {
    let lines = [
        "{\"type\":\"Add\",\"count\":3}\n",
        "{\"type\":\"Ended\",\"last\":\"bye\"}\r\n",
    ];
    vec(select(lines.to_vec()), 0..4).prop_map(|lines| lines.concat())
}

fn check(buffer: &Buffer<Chat, State>, limits: Limits, history: &[Chat]) {
    assert_eq!(*buffer.state(), fold().run(history));
    assert_eq!(
        buffer.latest::<Status>().map(|it| it.busy),
        history.latest::<Status>().map(|it| it.busy)
    );
    assert_eq!(
        buffer.latest::<Delta>().map(|it| it.text),
        history.latest::<Delta>().map(|it| it.text)
    );
    assert_eq!(
        buffer.latest::<Add>().map(|it| it.n),
        history.latest::<Add>().map(|it| it.n)
    );

    let recent = buffer.recent();
    assert!(history.ends_with(recent));
    let most = history.len().min(limits.events);
    let least = if limits.bytes == usize::MAX {
        most
    } else {
        most.min(1)
    };
    assert!((least..=most).contains(&recent.len()));

    // `Evicted` is the answer only when the window cannot give one.
    let evicted = history.len() - recent.len();
    assert_eq!(
        buffer.events(),
        (evicted == 0).then_some(history).ok_or(Evicted)
    );
    for wanted in [is_status, |event: &Chat| *event == add(3), |_: &Chat| false] {
        let found = history.iter().rposition(wanted);
        let known = (evicted == 0 || found >= Some(evicted))
            .then_some(found)
            .ok_or(Evicted);
        assert_eq!(
            buffer.rfind(wanted),
            known.map(|found| found.map(|index| &history[index]))
        );
        assert_eq!(
            buffer.since(wanted),
            known.map(|found| &history[found.unwrap_or(history.len())..])
        );
    }
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn a_buffer_answers_as_the_whole_history_does() {
    let test = |(limits, history): (Limits, Vec<Chat>)| {
        let mut buffer = limits.buffer();
        for (index, event) in history.iter().enumerate() {
            buffer.push(event.clone());
            if index % 16 == history.len() % 16 || index < 4 {
                check(&buffer, limits, &history[..=index]);
            }
        }
        Ok(())
    };
    runner(100).run(&(limits(), events(250)), test).unwrap();
}

#[test]
fn a_live_answers_as_a_full_replay_does() {
    let resumed = Cell::new(0);
    let test = |(plain, mut limits, actions): (String, Limits, Vec<Action>)| {
        let scratch = Scratch::new();
        fs::write(&scratch.path, &plain).unwrap();
        let open = |limits: Limits| {
            let checkpoints = if cfg!(target_os = "linux") {
                Checkpoints::new()
            } else {
                Checkpoints::new().pin(1)
            };
            Live::resume(scratch.log(), limits.buffer(), checkpoints).unwrap()
        };
        let (mut live, mut backup) = (open(limits), plain.into_bytes());
        for action in actions {
            match action {
                Action::Record(events) => _ = live.record_all(events).unwrap(),
                Action::Checkpoint => live.checkpoint().unwrap(),
                Action::BackUp => backup = fs::read(&scratch.path).unwrap(),
                Action::Reopen(meanwhile) => {
                    drop(live);
                    match meanwhile {
                        Meanwhile::Nothing => {}
                        Meanwhile::Append(events) => _ = scratch.log().append_all(&events).unwrap(),
                        Meanwhile::Fork(events) => {
                            fs::write(&scratch.path, &backup).unwrap();
                            scratch.log().append_all(&events).unwrap();
                        }
                        Meanwhile::DamageCheckpoints(at) => damage(&scratch, at),
                        Meanwhile::Change(new) => limits = new,
                    }
                    live = open(limits);
                    resumed.set(resumed.get() + u32::from(live.resumed_at() > 0));
                }
            }
            let history = jsonl::read(&scratch.path).unwrap();
            live.read(|buffer| check(buffer, limits, &history)).unwrap();
        }
        Ok(())
    };
    runner(100)
        .run(&(plain_lines(), limits(), vec(action(), 0..30)), test)
        .unwrap();
    assert!(
        resumed.get() > 100,
        "only {} reopens used a checkpoint",
        resumed.get()
    );
}

fn damage(scratch: &Scratch, at: usize) {
    for path in scratch.checkpoints() {
        let mut bytes = fs::read(&path).unwrap();
        let index = at % bytes.len();
        bytes[index] ^= 1;
        fs::write(path, bytes).unwrap();
    }
}
