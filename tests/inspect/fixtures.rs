//! `Fixture` and `check_fixtures`.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use foldlog::testing::{Fixture, check_fixtures};
use foldlog::{EventSourced, Fold, Log};
use tempfile::TempDir;

use crate::events::ChatEvent;
use crate::projections::{Turn, is_busy, show_footer};
use crate::run::failure;

fn old() -> Fixture<ChatEvent> {
    Fixture::load("inspect/fixtures/chat/old.jsonl")
}

#[track_caller]
fn assert_has(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn every_form_of_projection_gives_its_answer() {
    let (chat, limit) = (old(), 4);
    assert_eq!(chat.len(), 5);
    chat.assert_answer(show_footer, true);
    chat.assert_answer(|events: &[ChatEvent]| events.len() > limit, true);
    chat.assert_answer(Fold::new(false).on(is_busy), false);
    chat.assert_answer(
        (
            Fold::new(true).on(is_busy),
            Fold::new(0).on(|n: u8, _: &ChatEvent| n + 1),
        ),
        (false, 5),
    );
    chat.assert_answer(
        (Fold::new(false).on(is_busy), |busy: &bool| {
            format!("{busy}")
        }),
        "false",
    );
}

#[test]
fn a_wrong_answer_shows_the_lines_at_which_it_changed() {
    let message = failure(|| old().assert_answer(Fold::new(false).on(is_busy), true));
    insta::assert_snapshot!(message.split_once("old.jsonl\n").unwrap().1, @r#"
    expected: true
         got: false
    it changed at:
      the start
        => false
      line 2: {"type":"session.status","status":"busy"}
        => true
      line 6: {"type":"session.status","status":"idle"}
        => false
    "#);
}

#[test]
fn a_wrong_answer_is_reported_even_if_a_shorter_history_panics() {
    let message = failure(|| {
        old().assert_answer(|events: &[ChatEvent]| events[4].kind().to_string(), "other")
    });
    assert_has(
        &message,
        &["got: \"session.status\"", "panics on a shorter history"],
    );
}

#[test]
fn a_timeline_has_a_row_for_each_change() {
    insta::assert_snapshot!(old().timeline(Fold::new(Turn::default()).on(Turn::step)), @r#"
    start                            Turn { number: 0, reply: "", aborted: false }
        1  message.updated           Turn { number: 1, reply: "", aborted: false }
        4  message.delta             Turn { number: 1, reply: "Hello.", aborted: false }
    "#);
    assert_eq!(
        old().timeline(|_: &[ChatEvent]| f64::NAN).lines().count(),
        1
    );
}

#[test]
fn an_invariant_must_hold_at_every_line_and_not_only_the_last() {
    old().assert_holds(|events: &[ChatEvent]| events.len() < 6);
    let message =
        failure(|| old().assert_holds((Fold::new(false).on(is_busy), |busy: &bool| !busy)));
    assert_has(&message, &["old.jsonl:2\n", "line 1: ", "line 2: "]);
}

#[test]
fn a_panic_at_any_line_fails_with_its_own_message() {
    old().assert_no_panic(show_footer);
    let message = failure(|| {
        old().assert_no_panic(|events: &[ChatEvent]| assert!(events.len() != 3, "three"))
    });
    assert_eq!(message, "three");
}

#[test]
fn a_fixture_that_does_not_load_is_located() {
    assert_has(
        &failure(|| drop(Fixture::<ChatEvent>::load("none.jsonl"))),
        &["none.jsonl"],
    );
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("bad.jsonl");
    fs::write(
        &path,
        "{\"type\":\"session.aborted\"}\n{\"type\":\"message.delta\",\"text\":1}\n",
    )
    .unwrap();
    assert_has(
        &failure(|| drop(Fixture::<ChatEvent>::load(path))),
        &["bad.jsonl:2", "`text`"],
    );
}

#[test]
fn the_tail_of_a_log_is_a_fixture() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("log.jsonl");
    Log::<ChatEvent>::open(&path)
        .unwrap()
        .append_all(&*old())
        .unwrap();
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.split_once('\n').unwrap().1).unwrap();
    assert_eq!(*Fixture::<ChatEvent>::load(&path), old()[1..]);
}

#[test]
fn a_pure_projection_passes_even_with_nan_or_a_hash_set_in_it() {
    let kinds = |events: &[ChatEvent]| {
        events
            .iter()
            .map(ChatEvent::kind)
            .collect::<std::collections::HashSet<_>>()
    };
    std::thread::scope(|scope| {
        scope.spawn(|| old().assert_pure(kinds));
        old().assert_pure(|events: &[ChatEvent]| (f64::NAN, events.len()));
    });
}

#[test]
fn a_global_counter_is_not_pure_even_if_each_replay_leaves_it_in_phase() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let fold = Fold::new(0).on(|_: u64, _: &ChatEvent| CALLS.fetch_add(1, Ordering::Relaxed) % 5);
    assert_has(
        &failure(|| old().assert_pure(fold)),
        &["not pure", "old.jsonl:1"],
    );
}

#[test]
fn a_clock_that_counts_whole_seconds_is_not_pure() {
    let seconds = |_: &[ChatEvent]| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    assert_has(&failure(|| old().assert_pure(seconds)), &["not pure"]);
}

#[test]
fn a_complete_folder_gives_each_version_with_its_upcast() {
    insta::assert_snapshot!(check_fixtures::<ChatEvent>("inspect/fixtures/chat"), @r#"
    session.status v1
      stored  {"type":"session.status","status":"busy"}
      today   {"status":"busy","type":"session.status"}
    session.aborted v1
      stored  {"type":"session.aborted"}
      today   {"type":"session.aborted"}
    message.delta v1
      stored  {"type":"message.delta","text":"Hello."}
      today   {"text":"Hello.","type":"message.delta"}
    message.updated v1
      stored  {"type":"message.updated","role":"user","done":true,"error":false}
      today   {"completed":true,"error":false,"finish":"stop","role":"user","type":"message.updated","v":2}
    message.updated v2
      stored  {"type":"message.updated","v":2,"role":"assistant","completed":true,"error":true,"finish":"stop"}
      today   {"completed":true,"error":true,"finish":"stop","role":"assistant","type":"message.updated","v":2}
    "#);
}

#[derive(EventSourced)]
#[event(retired(Pinged, with = |_| Vec::new()))]
enum Lamp {
    #[serde(alias = "Lit")]
    On {
        #[event(since = 2, default)]
        watts: u8,
    },
}

#[test]
fn a_folder_that_falls_short_lists_every_gap_and_every_bad_file() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("deep")).unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("deep/lit.jsonl", r#"{"type":"Lit"}"#);
    write("bad.jsonl", "prose");
    write("notes.txt", "prose");
    let message = failure(|| drop(check_fixtures::<Lamp>(&folder)));
    assert_has(
        &message,
        &["bad.jsonl:1", "`On`, version 2", "`Pinged`, version 1"],
    );
    assert_eq!(message.lines().count(), 4, "{message}");

    write(
        "bad.jsonl",
        "{\"type\":\"Pinged\"}\n{\"type\":\"On\",\"v\":2,\"watts\":9}",
    );
    assert_has(
        &check_fixtures::<Lamp>(&folder),
        &["Pinged v1\n  stored  {\"type\":\"Pinged\"}\n  today   nothing"],
    );
    assert_has(
        &failure(|| drop(check_fixtures::<Lamp>("no/such/folder"))),
        &["cannot list"],
    );
}
