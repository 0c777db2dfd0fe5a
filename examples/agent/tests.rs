use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use foldlog::Log;

use crate::debounce::Debounce;
use crate::turn::{Event, turn};
use crate::{Chat, PACE, open, prompt, reply, watch};

const WHOLE: &str = "[19 tokens] Let me look that up. I searched high and low for “tea”, and the answer is that it depends.";

/// Every screen that the rest of the reply shows.
async fn screens(chat: &Chat) -> Vec<String> {
    let (show, shown) = mpsc::channel();
    let screen = watch(chat.clone(), move |screen| show.send(screen).unwrap());
    tokio::try_join!(reply(chat), screen).unwrap();
    shown.try_iter().collect()
}

#[test]
fn the_status_follows_the_events_and_late_text_does_not_undo_an_abort() {
    let text = |text: &str| Event::Streamed { text: text.into() };
    let story = [
        (Event::Prompted { text: "tea".into() }, "[busy] "),
        (text("a"), "[typing] a"),
        (
            Event::ToolCalled {
                name: "search".into(),
            },
            "[busy] a",
        ),
        (Event::Aborted, "[idle] a"),
        (text("b"), "[idle] a"),
        (Event::Finished { tokens: 2 }, "[idle] a"),
        (
            Event::Prompted {
                text: "again".into(),
            },
            "[busy] ",
        ),
        (Event::Finished { tokens: 0 }, "[0 tokens] "),
    ];
    let mut fold = turn();
    for (event, screen) in story {
        fold = fold.apply(&event);
        assert_eq!(fold.state().screen(), screen);
    }
}

#[tokio::test]
async fn a_burst_of_triggers_acts_once_and_a_cleared_one_never() {
    let (act, acted) = mpsc::channel();
    let mut debounce = Debounce::new(PACE, move || act.send(()).unwrap());
    (0..10).for_each(|_| debounce.trigger());
    tokio::task::yield_now().await;
    tokio::time::sleep(20 * PACE).await;
    assert_eq!(acted.try_iter().count(), 1);

    debounce.trigger();
    debounce.clear();
    tokio::time::sleep(4 * PACE).await;
    assert_eq!(acted.try_iter().count(), 0);
}

#[tokio::test]
async fn an_abort_stops_the_stream_and_leaves_no_footer() {
    let directory = tempfile::tempdir().unwrap();
    let chat = open(directory.path().join("agent.jsonl")).unwrap();
    let Ok(_) = chat.decide(|turn| prompt(turn, "tea".into())).unwrap();
    let abort = async {
        chat.until(|turn| turn.screen().starts_with("[typing]"))
            .await
            .unwrap();
        chat.record_async(Event::Aborted).await.unwrap()
    };
    let (screens, aborted_at) = tokio::join!(screens(&chat), abort);
    assert!(
        screens.last().unwrap().starts_with("[idle] Let"),
        "{screens:?}"
    );
    assert!(chat.position() <= aborted_at + 1);
}

/// The test runs itself again as the process to kill.
#[tokio::test]
async fn a_reply_survives_its_process_being_killed() {
    if let Some(path) = env::var_os("AGENT_LOG") {
        let chat = open(path).unwrap();
        let Ok(_) = chat.decide(|turn| prompt(turn, "tea".into())).unwrap();
        // It hangs at its first update, so that it is always killed in the middle of the reply.
        let screen = watch(chat.clone(), |_| thread::sleep(Duration::from_secs(60)));
        return tokio::try_join!(reply(&chat), screen).map(drop).unwrap();
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("agent.jsonl");
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .arg("a_reply_survives")
        .env("AGENT_LOG", &path)
        .stdout(Stdio::null());
    let mut child = command.spawn().unwrap();
    while !has_streamed(&path) && child.try_wait().unwrap().is_none() {
        thread::sleep(PACE);
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let chat = open(&path).unwrap();
    assert!(chat.state().unwrap().is_busy());
    let screens = screens(&chat).await;
    assert_eq!(screens.last().unwrap(), WHOLE);
    assert!(!chat.state().unwrap().is_busy());
}

fn has_streamed(path: &Path) -> bool {
    let turn = Log::<Event>::open_read_only(path).and_then(|log| log.fold(turn()));
    turn.is_ok_and(|turn| turn.received > 0)
}
