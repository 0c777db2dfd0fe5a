//! Lines that have no tag, and tags that are numbers.

use foldlog::codec::{self, Decoder};
use foldlog::{Error, ErrorKind, EventSourced, Events, Fold, Unknown};

fn read<E: EventSourced>(line: &str) -> Result<E, Error> {
    let mut events = Vec::new();
    Decoder::new().decode(line, &mut events)?;
    Ok(events.remove(0))
}

#[track_caller]
fn round_trip<E: EventSourced + PartialEq + std::fmt::Debug>(event: E, line: &str, kind: &str) {
    let mut json = Vec::new();
    assert_eq!(codec::encode(&event, &mut json).unwrap().kind, kind);
    assert_eq!(String::from_utf8(json).unwrap(), line);
    assert_eq!(codec::kind_and_version::<E>(line).unwrap().kind, kind);
    assert_eq!(read::<E>(line).unwrap(), event);
}

#[derive(Debug, PartialEq, EventSourced)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
enum Item {
    #[event(untagged)]
    Header {
        id: String,
        #[event(since = 2, default)]
        depth: u8,
    },
    Said {
        text: String,
    },
    #[event(unknown)]
    Other(Unknown),
}

fn header(depth: u8) -> Item {
    Item::Header {
        id: "a".into(),
        depth,
    }
}

#[test]
fn the_untagged_kind_takes_the_lines_that_have_no_tag() {
    round_trip(header(1), r#"{"v":2,"id":"a","depth":1}"#, "header");
    round_trip(
        Item::Said { text: "b".into() },
        r#"{"type":"said","payload":{"text":"b"}}"#,
        "said",
    );
    assert_eq!(read::<Item>(r#"{"id":"a"}"#).unwrap(), header(0));
    assert_eq!(
        read::<Item>(r#"{"x":{"type":"said"},"id":"a"}"#).unwrap(),
        header(0)
    );
    assert_eq!(
        [header(3)].latest::<item::Header>().map(|it| *it.depth),
        Some(3)
    );
    assert_eq!(item::Kind::ALL, [item::Kind::Header, item::Kind::Said]);

    let error = read::<Item>("{}").unwrap_err();
    assert_eq!(
        (error.event_kind(), error.field()),
        (Some("header"), Some("id"))
    );
}

#[test]
fn a_line_that_has_a_tag_is_never_untagged() {
    for line in [
        r#"{"id":"a","type":"header"}"#,
        r#"{"id":"a","type":"new"}"#,
    ] {
        assert!(matches!(read(line), Ok(Item::Other(_))), "{line}");
    }
    for line in [r#"{"id":"a","type":"said"}"#, r#"{"id":"a","type":null}"#] {
        assert_eq!(
            read::<Item>(line).unwrap_err().kind(),
            ErrorKind::WrongShape
        );
    }
}

#[test]
fn the_untagged_kind_is_skipped_by_the_decoder_and_not_by_its_name() {
    let decoder = Decoder::<Item>::for_fold(&Fold::new(()));
    assert_eq!(Vec::from_iter(decoder.skipped()), [("said", 1)]);
    let mut events = Vec::new();
    decoder.decode(r#"{"id":7}"#, &mut events).unwrap();
    assert_eq!(events, []);

    // Its rows may have been stored while it had the name that another kind has today.
    let headers = Fold::new(0).on(|n: u8, _: item::Header| n + 1);
    assert_eq!(Decoder::<Item>::for_fold(&headers).skipped().count(), 0);
}

#[derive(Debug, PartialEq, EventSourced)]
#[event(numeric_tag)]
enum Frame {
    #[serde(rename = "3", alias = "30")]
    Moved { x: u8 },
    #[serde(rename = "-1")]
    Closed,
    #[event(untagged)]
    Hello { name: String },
    #[event(unknown)]
    Other(Unknown),
}

#[test]
fn numeric_tags_are_integers() {
    round_trip(Frame::Moved { x: 1 }, r#"{"type":3,"x":1}"#, "3");
    round_trip(Frame::Closed, r#"{"type":-1}"#, "-1");
    round_trip(
        Frame::Hello { name: "a".into() },
        r#"{"name":"a"}"#,
        "Hello",
    );
    assert_eq!(
        read::<Frame>(r#"{"x":1, "type" : 30 }"#).unwrap(),
        Frame::Moved { x: 1 }
    );
    let unknown = r#"{"type":31,"x":1}"#;
    round_trip(read::<Frame>(unknown).unwrap(), unknown, "31");

    for (tag, found) in [("\"3\"", "a string"), ("3.0", "3.0"), ("3e0", "3e0")] {
        let error = read::<Frame>(&format!(r#"{{"type":{tag},"x":1}}"#)).unwrap_err();
        let expected = format!("field `type`: expected the kind as an integer, found {found}");
        assert_eq!(error.to_string(), expected);
    }
    assert_eq!(
        read::<Frame>(r#"{"type":03,"x":1}"#).unwrap_err().kind(),
        ErrorKind::Damage
    );
}

#[test]
fn the_three_attributes_combine() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(tag = "op", content = "d")]
    #[event(numeric_tag)]
    enum Packet {
        #[serde(rename = "0")]
        #[event(nested)]
        Frame(Frame),
        #[event(untagged, nested)]
        Old(Old),
    }
    #[derive(Debug, PartialEq, EventSourced)]
    enum Old {
        Ping { d: u8 },
    }
    #[derive(Debug, PartialEq, EventSourced)]
    struct Entry {
        at: u8,
        #[event]
        #[serde(flatten)]
        packet: Packet,
    }
    let entry = |packet| Entry { at: 1, packet };
    let hello = Frame::Hello { name: "a".into() };
    round_trip(
        entry(Packet::Frame(Frame::Closed)),
        r#"{"at":1,"op":0,"d":{"type":-1}}"#,
        "0/-1",
    );
    round_trip(
        entry(Packet::Frame(hello)),
        r#"{"at":1,"op":0,"d":{"name":"a"}}"#,
        "0/Hello",
    );
    round_trip(
        entry(Packet::Old(Old::Ping { d: 2 })),
        r#"{"at":1,"type":"Ping","d":2}"#,
        "Old/Ping",
    );
}
