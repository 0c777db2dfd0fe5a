//! Format 1, and events of every layout in it.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::{Duration, UNIX_EPOCH};

use foldlog::log::Log;
use foldlog::{EventSourced, Unknown, jsonl};

use crate::*;

/// Never regenerate this file: every later release must open it as it is.
const SAMPLE: &str = include_str!("format-1.jsonl");

#[test]
fn the_format_1_sample_opens_and_takes_appends() {
    let (_directory, path) = file(SAMPLE);
    let log = open(&path);
    let third = log.read_after(2).unwrap().next().unwrap().unwrap();
    assert_eq!(
        (third.position, third.time),
        (
            3,
            Some(UNIX_EPOCH + Duration::from_millis(1_798_761_600_000))
        )
    );
    assert_eq!(log.append(&add(7)).unwrap(), 7);
    assert_holds(
        &path,
        &[add(1), add(2), add(3), add(4), say("héllo"), add(6), add(7)],
    );
}

#[test]
fn the_manual_shows_the_sample() {
    assert!(
        include_str!("../../docs/log-format.md")
            .replace('\r', "")
            .contains(SAMPLE)
    );
}

#[test]
fn a_log_is_json_that_any_parser_reads() {
    let text = logged(&format!("{A}\n"), [&[add(2), add(3)][..], &[add(4)]]);
    let keys = text.lines().skip(1).map(|line| {
        let mut key = serde_json::from_str::<serde_json::Value>(line).unwrap()["_log"].take();
        [0, 1, 3, 4].map(|index| key[index].take().as_u64().unwrap())
    });
    assert_eq!(
        keys.collect::<Vec<_>>(),
        [[1, 2, 1, 1], [1, 3, 0, 2], [1, 4, 0, 1]]
    );
}

/// Takes the events in `plain` through two logs, and gives the text of the second.
fn copied<E: EventSourced + Send + PartialEq + Debug>(plain: &str) -> String {
    let original = jsonl::from_reader::<E, _>(plain.as_bytes())
        .into_vec()
        .unwrap();
    let (mut events, mut text) = (None, String::new());
    for _ in 0..2 {
        let (_directory, path) = scratch();
        Log::open(&path)
            .unwrap()
            .append_all(events.as_ref().unwrap_or(&original))
            .unwrap();
        assert_eq!(*events.insert(jsonl::read::<E>(&path).unwrap()), original);
        text = fs::read_to_string(&path).unwrap();
    }
    assert!(
        text.lines()
            .all(|line| line.matches("\"_log\":").count() == 1),
        "{text}"
    );
    text
}

#[test]
fn events_of_every_layout_copy_from_log_to_log() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(deny_unknown_fields)]
    enum Strict {
        Unit,
        Add { n: u64 },
    }
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(tag = "type", content = "data", deny_unknown_fields)]
    enum Adjacent {
        Unit,
        List(Vec<String>),
    }
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external)]
    enum External {
        Aborted,
        Add { n: u64 },
    }
    #[derive(Debug, PartialEq, EventSourced)]
    enum Open {
        Bag {
            #[serde(flatten)]
            rest: BTreeMap<String, u64>,
        },
        #[event(unknown)]
        Other(Unknown),
    }
    copied::<Strict>("{\"type\":\"Unit\"}\n{\"type\":\"Add\",\"n\":1}");
    copied::<Adjacent>("{\"type\":\"Unit\"}\n{\"type\":\"List\",\"data\":[\"a\"]}");
    assert!(
        copied::<External>("\"Aborted\"\n{\"Add\":{\"n\":1}}")
            .starts_with("{\"Aborted\":null,\"_log\":")
    );
    let open =
        copied::<Open>("{\"type\":\"Bag\",\"a\":1}\n{\"x\":1.50,\"type\":\"later\",\"y\":[ ]}");
    assert!(
        open.contains("{\"x\":1.50,\"type\":\"later\",\"y\":[ ],\"_log\":"),
        "{open}"
    );
}

#[test]
fn text_that_looks_like_a_key_is_not_one() {
    let key = SAMPLE.trim_end().rsplit_once(",\"_log\"").unwrap().1;
    let nested = format!("{{\"type\":\"add\",\"n\":1,\"x\":[{{\"y\":0,\"_log\"{key}]}}\n");
    let events = [say(SAMPLE), say(SAMPLE.trim_end())];
    let (_directory, path) = file(logged(&nested, [&events[..]]));
    assert_holds(&path, &[&[add(1)], &events[..]].concat());
}

#[test]
fn an_event_without_members_is_json_too() {
    #[derive(Debug, PartialEq, EventSourced)]
    struct Tick {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }
    let text = copied::<Tick>("{}\n{\"note\":\"a\"}\n{ }\n{}");
    for line in text.lines() {
        let object: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!(object["_log"][0], 1);
    }
}

#[test]
fn an_empty_object_with_a_comma_before_its_key_still_opens() {
    #[derive(Debug, PartialEq, EventSourced)]
    struct Tick {}
    let (_directory, path) = file(include_str!("format-1-empty.jsonl"));
    assert_eq!(Log::open(&path).unwrap().append(&Tick {}).unwrap(), 3);
    assert_eq!(jsonl::read::<Tick>(&path).unwrap().len(), 3);
}
