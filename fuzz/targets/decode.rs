//! The guess at a line's tag and version, against serde_json's verdict on the same text.

#![no_main]

use std::fmt::Debug;

use foldlog::codec::{self, Decoder, KindAndVersion};
use foldlog::{ErrorKind, EventSourced, Unknown};
use serde::de::IgnoredAny;
use serde_json::Value;

macro_rules! events {
    ($($name:ident $(#[$layout:meta])?,)*) => {$(
        #[derive(Debug, PartialEq, EventSourced)]
        #[serde(rename_all = "lowercase")]
        $(#[$layout])?
        enum $name {
            A { n: Option<u8> },
            B {
                #[event(since = 2, renamed_from = "r")]
                s: Option<String>,
                #[event(since = 3, default)]
                x: Option<Value>,
            },
            #[serde(alias = "d")]
            C,
            #[event(unknown)]
            Other(Unknown),
        }
    )*};
}

events!(Flat, Adjacent #[serde(tag = "type", content = "data")], External #[event(external)],);

#[derive(Debug, PartialEq, EventSourced)]
struct Nested {
    at: Option<Value>,
    #[event]
    event: Adjacent,
}

#[derive(Debug, PartialEq, EventSourced)]
struct Beside {
    at: Option<Value>,
    #[event]
    #[serde(flatten)]
    event: Flat,
}

/// `object` is the JSON pointer to the object that holds the tag, if the layout has one.
fn check<E: EventSourced + PartialEq + Debug>(text: &str, object: Option<&str>) {
    let mut events = Vec::new();
    let verdict = Decoder::<E>::new()
        .decode(text, &mut events)
        .map_err(|error| error.kind());
    let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
    match verdict {
        Err(ErrorKind::TooLarge) => return,
        Err(ErrorKind::Damage | ErrorKind::CutOff) => assert!(!is_json),
        _ => assert!(is_json),
    }

    // `Deserialize` never guesses.
    assert_eq!(serde_json::from_str::<E>(text).ok().as_slice(), events);

    // Skipping a kind lets only a wrong payload through.
    let skipped = Decoder::<E>::for_fold(&foldlog::Fold::new(()))
        .decode(text, &mut Vec::new())
        .map_err(|error| error.kind());
    assert!(skipped == verdict || (skipped, verdict) == (Ok(()), Err(ErrorKind::WrongShape)));

    let Some(event) = events.first() else { return };
    if let (Some(pointer), Ok(value)) = (object, serde_json::from_str::<Value>(text)) {
        let (object, head) = (
            value.pointer(pointer).unwrap(),
            codec::kind_and_version::<E>(text).unwrap(),
        );
        assert_eq!(object["type"], *head.kind);
        assert_eq!(
            KindAndVersion::of(event).kind,
            if head.kind == "d" { "c" } else { &head.kind }
        );
        assert!(
            event.as_unknown().is_some()
                || object["v"].as_u64().unwrap_or(1) == u64::from(head.version)
        );
    }

    let (mut line, mut again) = (Vec::new(), Vec::new());
    if codec::encode(event, &mut line).is_ok() {
        Decoder::<E>::new()
            .decode(str::from_utf8(&line).unwrap(), &mut again)
            .unwrap();
        assert!(again == events && !line.contains(&b'\n'));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    check::<Flat>(text, Some(""));
    check::<Adjacent>(text, Some(""));
    check::<External>(text, None);
    check::<Nested>(text, Some("/event"));
    check::<Beside>(text, Some(""));
});
