//! Workloads of other shapes than the chat's.

use std::fmt::Write;

use foldlog::{EventSourced, Fold};
use foldlog_benches::chat::words;
use foldlog_tests::opencode::{self, Event};
use serde::Deserialize;
use serde_json::json;

use crate::Files;
use crate::loops::{race, run};

/// The corpus's envelope and events under serde's adjacent derive.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SerdeEntry {
    timestamp: u64,
    thread_id: String,
    project_directory: String,
    #[serde(with = "SerdeEvent")]
    event: Event,
}

#[derive(Deserialize)]
#[serde(remote = "Event", tag = "type", content = "properties")]
enum SerdeEvent {
    #[serde(rename = "session.created")]
    SessionCreated { info: opencode::Session },
    #[serde(rename = "session.updated")]
    SessionUpdated { info: opencode::Session },
    #[serde(rename = "session.deleted")]
    SessionDeleted { info: opencode::Session },
    #[serde(rename = "session.status")]
    SessionStatus {
        #[serde(rename = "sessionID")]
        session: String,
        status: opencode::Status,
    },
    #[serde(rename = "session.idle")]
    SessionIdle(opencode::InSession),
    #[serde(rename = "session.diff")]
    SessionDiff(opencode::InSession),
    #[serde(rename = "session.error")]
    SessionError(opencode::InSession),
    #[serde(rename = "message.updated")]
    MessageUpdated { info: Box<opencode::Message> },
    #[serde(rename = "message.part.updated")]
    PartUpdated { part: opencode::Part },
    #[serde(rename = "message.part.delta")]
    PartDelta {
        #[serde(rename = "sessionID")]
        session: String,
        delta: String,
    },
    #[serde(rename = "permission.asked")]
    PermissionAsked {
        #[serde(rename = "sessionID")]
        session: String,
        id: String,
    },
    #[serde(rename = "permission.replied")]
    PermissionReplied {
        #[serde(rename = "sessionID")]
        session: String,
        #[serde(rename = "requestID")]
        request: String,
    },
}

pub fn opencode(files: &Files) {
    if std::env::var_os("FOLDLOG_CORPUS").is_none() {
        return println!("\nThe opencode corpus: left out, since FOLDLOG_CORPUS is not set");
    }
    let once: String = foldlog_tests::corpus_files("opencode")
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let path = files.write("opencode.jsonl", &once.repeat(300));
    macro_rules! step {
        ($entry:ty) => {
            |sum: u64, it: &$entry| {
                sum.rotate_left(1)
                    ^ it.timestamp
                    ^ (it.thread_id.len() + it.project_directory.len() + it.event.session().len())
                        as u64
            }
        };
    }
    let fold = || Fold::new(0).on(step!(opencode::Entry));
    run(race(
        "The opencode corpus, 300 times",
        1,
        (&path, fold),
        (&path, step!(SerdeEntry)),
    ));
}

macro_rules! both {
    ($ours:ident, $theirs:ident, $variants:tt, |$event:ident| $value:expr) => {
        #[derive(EventSourced)]
        enum $ours $variants
        #[derive(Deserialize)]
        #[serde(tag = "type")]
        #[allow(dead_code)]
        enum $theirs $variants
        both!(@step $ours, $event, $value);
        both!(@step $theirs, $event, $value);
    };
    (@step $name:ident, $event:ident, $value:expr) => {
        impl $name {
            fn step(sum: u64, $event: &Self) -> u64 {
                sum.rotate_left(1) ^ $value
            }
        }
    };
}

pub fn late_tag(files: &Files) {
    both!(
        Late,
        SerdeLate,
        { Ran { id: u64, host: String, user: String, cwd: String, pid: u32, ok: bool, args: Vec<String>, millis: u32, rss: u64, note: String } },
        |event| {
            let Self::Ran { id, args, note, .. } = event;
            id + (args.len() + note.len()) as u64
        }
    );
    let mut rng = fastrand::Rng::with_seed(2);
    let text = (0..300_000).fold(String::new(), |mut text, id| {
        let (note, pid) = (json!(words(&mut rng, 20)), rng.u16(..));
        let fields = format!(
            r#""pid":{pid},"ok":true,"args":["test","--all"],"millis":{},"rss":{},"note":{note}"#,
            rng.u16(..),
            rng.u32(..)
        );
        writeln!(
            text,
            r#"{{"id":{id},"host":"build-7","user":"ci","cwd":"/srv/app",{fields},"type":"Ran"}}"#
        )
        .unwrap();
        text
    });
    let path = files.write("late.jsonl", &text);
    run(race(
        "The tag is the eleventh key, 300,000 events",
        1,
        (&path, || Fold::new(0).on(Late::step)),
        (&path, SerdeLate::step),
    ));
}

pub fn large(files: &Files) {
    both!(
        Large,
        SerdeLarge,
        {
            Read {
                path: String,
                content: String,
            }
        },
        |event| {
            let Self::Read { path, content } = event;
            (path.len() + content.len()) as u64
        }
    );
    let mut rng = fastrand::Rng::with_seed(3);
    let text = (0..600).fold(String::new(), |mut text, index| {
        writeln!(
            text,
            r#"{{"type":"Read","path":"src/{index}.rs","content":{}}}"#,
            json!(words(&mut rng, 100_000))
        )
        .unwrap();
        text
    });
    let path = files.write("large.jsonl", &text);
    run(race(
        "600 events of 100 KB",
        1,
        (&path, || Fold::new(0).on(Large::step)),
        (&path, SerdeLarge::step),
    ));
}

pub fn five_upcasts(files: &Files) {
    #[derive(EventSourced)]
    enum Job {
        #[event(since = 5, removed(draft: bool))]
        Ended {
            id: u64,
            #[event(since = 3, renamed_from = "name")]
            title: String,
            #[event(since = 4, retyped_from = u32, with = |seconds| u64::from(seconds) * 1000)]
            took: u64,
            #[event(since = 2, default = 1)]
            tries: u8,
            #[event(since = 6, default)]
            owner: Option<String>,
        },
    }
    /// serde's side decodes version 1 and computes the answer from it, with no upcast at all.
    #[derive(Deserialize)]
    #[serde(tag = "type")]
    #[allow(dead_code)]
    enum SerdeJob {
        Ended {
            id: u64,
            name: String,
            took: u32,
            draft: bool,
        },
    }
    let mut rng = fastrand::Rng::with_seed(4);
    let text = (0..600_000).fold(String::new(), |mut text, id| {
        let name = json!(words(&mut rng, 20));
        writeln!(
            text,
            r#"{{"type":"Ended","id":{id},"name":{name},"took":{},"draft":{}}}"#,
            rng.u16(..),
            rng.bool()
        )
        .unwrap();
        text
    });
    let path = files.write("old.jsonl", &text);
    let fold = || {
        Fold::<Job, _>::new(0).on(|sum: u64, it: job::Ended| {
            sum + it.took + it.title.len() as u64 + u64::from(*it.tries)
        })
    };
    let step = |sum: u64, SerdeJob::Ended { name, took, .. }: &SerdeJob| {
        sum + u64::from(*took) * 1000 + name.len() as u64 + 1
    };
    run(race(
        "Five upcasts on each of 600,000 events",
        1,
        (&path, fold),
        (&path, step),
    ));
}

pub fn shared_type(files: &Files) {
    #[derive(EventSourced)]
    struct Price {
        cents: u64,
        #[event(since = 2, default)]
        currency: String,
    }
    #[derive(EventSourced)]
    enum Shop {
        Sold { id: u64, item: String, price: Price },
    }
    #[derive(Deserialize)]
    struct SerdePrice {
        cents: u64,
        #[serde(default)]
        currency: String,
    }
    #[derive(Deserialize)]
    #[serde(tag = "type")]
    #[allow(dead_code)]
    enum SerdeShop {
        Sold {
            id: u64,
            item: String,
            price: SerdePrice,
        },
    }
    let mut rng = fastrand::Rng::with_seed(5);
    let text = (0..600_000).fold(String::new(), |mut text, id| {
        let (item, cents) = (json!(words(&mut rng, 20)), rng.u16(..));
        let (version, currency) = if rng.u8(..10) < 3 { ("", "") } else { (r#""v":2,"#, r#","currency":"EUR""#) };
        writeln!(text, r#"{{"type":"Sold","id":{id},"item":{item},"price":{{{version}"cents":{cents}{currency}}}}}"#).unwrap();
        text
    });
    let path = files.write("shared.jsonl", &text);
    let fold = || {
        Fold::<Shop, _>::new(0)
            .on(|sum: u64, it: shop::Sold| sum + it.price.cents + it.price.currency.len() as u64)
    };
    let step = |sum: u64, SerdeShop::Sold { price, .. }: &SerdeShop| {
        sum + price.cents + price.currency.len() as u64
    };
    run(race(
        "A nested type with versions in each of 600,000 events",
        1,
        (&path, fold),
        (&path, step),
    ));
}
