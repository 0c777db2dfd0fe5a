//! Kinds inside kinds.

use foldlog::codec::{self, Decoder};
use foldlog::{Buffer, Error, ErrorKind, EventSourced, Events, Fold, Unknown, jsonl};

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
enum Item {
    Started,
    #[event(nested)]
    #[serde(alias = "msg")]
    EventMsg(Msg),
    #[event(nested)]
    Reply(Reply),
    Ended {
        code: u8,
    },
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "snake_case")]
#[event(retired(SaidTwice { text: String }, with = twice))]
enum Msg {
    Said {
        text: String,
    },
    #[serde(alias = "tokens")]
    TokenCount {
        #[event(since = 2, retyped_from = i64, with = u64::try_from)]
        total: u64,
    },
    #[event(nested)]
    Tool(Tool),
}

fn twice(old: msg::SaidTwiceV1) -> [msg::Versioned; 2] {
    [old.text.clone(), old.text].map(|text| msg::SaidV1 { text }.into())
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(tag = "stage", rename_all = "snake_case")]
enum Tool {
    Began {
        name: String,
    },
    Finished,
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "snake_case")]
#[event(external)]
enum Reply {
    Text(String),
    Refused,
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
struct Entry {
    at: u32,
    #[event]
    #[serde(flatten)]
    item: Item,
}

fn tokens(total: u64) -> Item {
    Item::EventMsg(Msg::TokenCount { total })
}

fn said(text: &str) -> Item {
    Item::EventMsg(Msg::Said { text: text.into() })
}

fn tool(tool: Tool) -> Item {
    Item::EventMsg(Msg::Tool(tool))
}

fn history() -> Vec<Item> {
    vec![
        Item::Started,
        tokens(5),
        tool(Tool::Began { name: "ls".into() }),
        Item::Reply(Reply::Text("a".into())),
        tokens(7),
        tool(Tool::Finished),
        said("hi"),
        Item::Reply(Reply::Refused),
        Item::Ended { code: 1 },
    ]
}

fn decode<E: EventSourced>(decoder: &Decoder<E>, line: &str) -> Result<Vec<E>, Error> {
    let mut events = Vec::new();
    decoder.decode(line, &mut events).map(|()| events)
}

fn read(line: &str) -> Result<Vec<Item>, Error> {
    decode(&Decoder::new(), line)
}

fn encode<E: EventSourced>(event: &E) -> (String, String, u32) {
    let mut json = Vec::new();
    let written = codec::encode(event, &mut json).unwrap();
    (
        String::from_utf8(json).unwrap(),
        written.kind.into(),
        written.version,
    )
}

fn total() -> Fold<Item, u64> {
    Fold::new(0).on(|sum: &mut u64, count: msg::TokenCount| *sum += count.total)
}

#[test]
fn nesting_changes_no_stored_byte() {
    #[derive(EventSourced)]
    #[serde(tag = "type", content = "payload", rename_all = "snake_case")]
    enum Before {
        Started,
        EventMsg(Msg),
        Reply(Reply),
        Ended { code: u8 },
    }
    for event in history() {
        let (line, ..) = encode(&event);
        let before = decode::<Before>(&Decoder::new(), &line).unwrap();
        assert_eq!(encode(&before[0]).0, line);
        assert_eq!(read(&line).unwrap(), std::slice::from_ref(&event));
        assert_eq!(serde_json::from_str::<Item>(&line).unwrap(), event);
    }
}

#[test]
fn a_kind_is_named_by_each_of_its_tags_and_has_the_innermost_version() {
    let expected = [
        ("started", 1),
        ("event_msg/token_count", 2),
        ("event_msg/tool/began", 1),
        ("reply/text", 1),
        ("event_msg/token_count", 2),
        ("event_msg/tool/finished", 1),
        ("event_msg/said", 1),
        ("reply/refused", 1),
        ("ended", 1),
    ];
    for (item, expected) in history().into_iter().zip(expected) {
        let (line, kind, version) = encode(&Entry { at: 1, item });
        assert_eq!((&*kind, version), expected);
        let found = codec::kind_and_version::<Entry>(&line).unwrap();
        assert_eq!((&*found.kind, found.version), expected);
    }
}

#[test]
fn views_of_every_depth_work_in_steps_and_queries() {
    let events = history();
    assert_eq!(total().run(&events), 12);
    assert_eq!(events.of::<msg::TokenCount>().count(), 2);
    assert_eq!(events.latest::<tool::Began>().unwrap().name, "ls");
    assert_eq!(events.of::<item::EventMsg>().count(), 5);

    // With several steps, each event goes only to those of its kind.
    let seen = Fold::new(String::new())
        .on(|seen: &mut String, _: item::EventMsg| *seen += "m")
        .on(|seen: &mut String, _: msg::Tool| *seen += "t")
        .on(|seen: &mut String, _: tool::Finished| *seen += "f")
        .on(|seen: &mut String, _: reply::Refused| *seen += "r")
        .on(|seen: &mut String, _: item::Ended| *seen += "e");
    assert_eq!(seen.run(&events), "mmtmmtfmre");

    let entries = Vec::from_iter((0..).zip(events).map(|(at, item)| Entry { at, item }));
    let times = Fold::new(0).on(|sum: u32, _: msg::TokenCount, entry: &Entry| sum + entry.at);
    assert_eq!(times.run(&entries), 1 + 4);
    assert_eq!(total().in_envelope().run(&entries), 12);
}

#[test]
fn a_buffer_keeps_the_newest_of_each_inner_kind() {
    for capacity in 0..10 {
        let (mut buffer, events) = (Buffer::new(capacity), history());
        for end in 1..=events.len() {
            buffer.push(events[end - 1].clone());
            buffer = buffer.clone();
            macro_rules! agrees {
                ($($view:ty),*) => {$(
                    let [ours, all] = [buffer.latest::<$view>(), events[..end].latest::<$view>()];
                    assert_eq!(format!("{ours:?}"), format!("{all:?}"));
                )*};
            }
            agrees!(
                item::EventMsg,
                item::Reply,
                item::Ended,
                msg::TokenCount,
                msg::Tool,
                tool::Began
            );
        }
    }
}

#[test]
fn inner_kinds_are_upcast_and_retired_ones_split() {
    let old = r#"{"type":"msg","payload":{"type":"tokens","total":3}}"#;
    assert_eq!(read(old).unwrap(), [tokens(3)]);
    let split = r#"{"at":4,"type":"event_msg","payload":{"type":"said_twice","text":"a"}}"#;
    let entry = Entry {
        at: 4,
        item: said("a"),
    };
    assert_eq!(
        decode::<Entry>(&Decoder::new(), split).unwrap(),
        [entry.clone(), entry]
    );
}

#[test]
fn tags_are_found_in_any_order_and_behind_decoys() {
    for line in [
        r#"{"payload":{"total":3,"v":2,"type":"token_count"},"type":"event_msg"}"#,
        r#"{"type":"event_msg","payload":{"x":{"type":"said","text":""},"type":"token_count","total":3}}"#,
        r#"{"type":"event_msg","x":{"type":"token_count","v":2},"payload":{"type":"tokens","total":3}}"#,
        r#"{ "type" : "event_msg", "v" : 1, "payload" : { "type" : "token_\u0063ount", "total" : 3 } }"#,
    ] {
        assert_eq!(read(line).unwrap(), [tokens(3)], "{line}");
        assert_eq!(
            decode(&Decoder::for_fold(&total()), line).unwrap(),
            [tokens(3)],
            "{line}"
        );
    }
}

#[test]
fn an_unknown_inner_kind_is_kept_without_the_outer_tags() {
    let line = r#"{"type":"event_msg","payload":{"type":"tool","stage":"paused","for":1.50}}"#;
    let events = read(line).unwrap();
    let unknown = events.latest::<tool::Other>().unwrap();
    assert_eq!(
        (unknown.kind(), unknown.json()),
        ("paused", r#"{"stage":"paused","for":1.50}"#)
    );
    assert_eq!(
        encode(&events[0]),
        (line.into(), "event_msg/tool/paused".into(), 1)
    );
}

#[test]
fn errors_name_the_whole_kind() {
    use ErrorKind::{NewerVersion, UnknownKind, Upcast, WrongShape};
    let count = "event_msg/token_count";
    for (payload, kind, name, version, field) in [
        (
            r#"{"type":"token_count","total":"a"}"#,
            WrongShape,
            count,
            Some(1),
            Some("payload.total"),
        ),
        (
            r#"{"type":"token_count","total":-1}"#,
            Upcast,
            count,
            Some(1),
            None,
        ),
        (
            r#"{"type":"token_count","v":3}"#,
            NewerVersion,
            count,
            Some(3),
            None,
        ),
        (
            r#"{"type":"token_count","v":"a"}"#,
            WrongShape,
            count,
            None,
            Some("payload.v"),
        ),
        (
            r#"{"type":"new"}"#,
            UnknownKind,
            "event_msg/new",
            Some(1),
            None,
        ),
        (
            r#"{"type":"tool"}"#,
            WrongShape,
            "event_msg/tool",
            None,
            Some("payload.stage"),
        ),
        (
            r#"{"total":1}"#,
            WrongShape,
            "event_msg",
            None,
            Some("payload.type"),
        ),
        ("7", WrongShape, "event_msg", None, Some("payload")),
        (
            r#"{"type":"said","text":""},"v":2"#,
            NewerVersion,
            "event_msg",
            Some(2),
            None,
        ),
    ] {
        let error = read(&format!(r#"{{"type":"event_msg","payload":{payload}}}"#)).unwrap_err();
        assert_eq!(
            (
                error.kind(),
                error.event_kind(),
                error.version(),
                error.field()
            ),
            (kind, Some(name), version, field),
            "{payload}"
        );
    }
    assert_eq!(
        read(r#"{"type":"event_msg"}"#).unwrap_err().field(),
        Some("payload")
    );
}

#[test]
fn a_fold_skips_the_inner_kinds_that_it_does_not_read() {
    let decoder = Decoder::for_fold(&total());
    let skipped = Vec::from_iter(decoder.skipped().map(|(kind, _)| kind));
    assert_eq!(
        skipped.join(" "),
        "started ended event_msg/said msg/said event_msg/tool/began msg/tool/began \
         event_msg/tool/finished msg/tool/finished reply/text reply/refused"
    );

    let line = |payload| format!(r#"{{"type":"event_msg","payload":{payload}}}"#);
    let misshapen = line(r#"{"type":"said","text":7}"#);
    assert!(read(&misshapen).is_err());
    assert_eq!(decode(&decoder, &misshapen).unwrap(), []);
    let error = |payload| decode(&decoder, &line(payload)).unwrap_err().kind();
    assert_eq!(error(r#"{"type":"said","v":2}"#), ErrorKind::NewerVersion);
    assert_eq!(error(r#"{"type":"new"}"#), ErrorKind::UnknownKind);
    assert_eq!(error(r#"{"type":"said","text":tru}"#), ErrorKind::Damage);
}

#[test]
fn a_log_folds_as_a_slice_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    let log = foldlog::Log::<Item>::open(&path).unwrap();
    for event in history() {
        log.append(&event).unwrap();
    }
    assert_eq!(jsonl::read::<Item>(&path).unwrap(), history());
    assert_eq!(jsonl::open(&path).unwrap().fold(total()).unwrap(), 12);
    let ends = Fold::new(0).on(|n: &mut u8, end: item::Ended| *n += end.code);
    assert_eq!(jsonl::open::<Item>(&path).unwrap().fold(ends).unwrap(), 1);
}

#[test]
fn any_layout_can_nest_an_envelope_or_a_parameter() {
    #[derive(Debug, PartialEq, EventSourced)]
    struct Call {
        id: u8,
        #[event]
        tool: Tool,
    }
    #[derive(Debug, PartialEq, EventSourced)]
    enum Flat {
        #[event(nested)]
        Call(Call),
    }
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external)]
    enum Keyed<T> {
        Idle,
        #[event(nested)]
        Inner(T),
    }
    let event = Keyed::Inner(Flat::Call(Call {
        id: 1,
        tool: Tool::Finished,
    }));
    let (line, kind, _) = encode(&event);
    assert_eq!(
        line,
        r#"{"Inner":{"type":"Call","id":1,"tool":{"stage":"finished"}}}"#
    );
    assert_eq!(kind, "Inner/Call/finished");
    let count = Fold::<Keyed<Flat>, _>::new(0).on(|n: &mut u8, _: tool::Finished| *n += 1);
    let events = decode(&Decoder::for_fold(&count), &line).unwrap();
    assert_eq!(count.run(&events), 1);
    assert_eq!(events, [event]);
}
