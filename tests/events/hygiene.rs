//! The places where derives usually break.

#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code)]
#![allow(unreachable_pub, dead_code)]

use foldlog::{EventSourced, Events, Fold, Immutable};

/// Checks that `event` is written as `json`, and read back from it.
#[track_caller]
fn round_trips<E: EventSourced>(event: &E, json: &str) {
    assert_eq!(serde_json::to_string(event).unwrap(), json);
    assert!(serde_json::from_str::<E>(json).unwrap().same(event));
}

#[test]
fn raw_identifiers_lose_their_prefix_on_the_wire() {
    #[derive(EventSourced)]
    #[allow(non_camel_case_types)]
    enum Type {
        r#match {
            r#fn: u8,
            #[event(since = 2, renamed_from = "loop")]
            r#ref: u8,
        },
    }
    let event = Type::r#match { r#fn: 1, r#ref: 2 };
    round_trips(&event, r#"{"type":"match","v":2,"fn":1,"ref":2}"#);
    let old = r#type::matchV1 { r#fn: 1, r#loop: 2 };
    assert!(Type::from(old.upcast().unwrap()).same(&event));
}

#[test]
fn generics_and_where_clauses_are_kept() {
    trait Domain {
        type Id;
    }
    struct Shop;
    impl Domain for Shop {
        type Id = u16;
    }
    #[derive(EventSourced)]
    enum Change<D, T = String, const N: usize = 2>
    where
        D: Domain,
    {
        Put {
            id: D::Id,
            #[event(since = 2, default)]
            value: Option<T>,
        },
        Hashed {
            bytes: [u8; N],
        },
        Cleared,
        Marked {
            #[event(since = 2, default)]
            note: Vec<T>,
        },
    }
    let put = Change::<Shop>::Put {
        id: 7,
        value: Some("x".into()),
    };
    round_trips(&put, r#"{"type":"Put","v":2,"id":7,"value":"x"}"#);
    let events = [
        put,
        Change::Cleared,
        serde_json::from_str(r#"{"type":"Marked"}"#).unwrap(),
    ];
    assert_eq!(
        events
            .latest::<change::Put<Shop, String, 2>>()
            .map(|put| *put.id),
        Some(7)
    );
    assert_eq!(
        Fold::new(0)
            .on(|n: u8, _: change::Cleared| n + 1)
            .run(&events),
        1
    );
}

#[test]
fn self_can_stand_in_a_field_type_and_in_a_default() {
    #[derive(EventSourced)]
    enum Command<T> {
        Run {
            what: T,
        },
        Batch {
            all: Vec<Self>,
            #[event(since = 2, default = Self::RETRIES)]
            retries: u8,
        },
    }
    impl<T> Command<T> {
        const RETRIES: u8 = 3;
    }
    let old = r#"{"type":"Batch","all":[{"type":"Run","what":1}]}"#;
    let batch = Command::Batch {
        all: vec![Command::Run { what: 1u8 }],
        retries: 3,
    };
    assert!(
        serde_json::from_str::<Command<u8>>(old)
            .unwrap()
            .same(&batch)
    );
}

mod shadowed {
    #![allow(clippy::enum_variant_names)]
    #![no_implicit_prelude]

    struct Result;
    struct Option;
    struct Ok;
    struct Err;
    struct Some;
    struct None;
    struct Vec;
    struct Default;
    struct From;
    mod core {}
    mod serde {}

    #[derive(::foldlog::EventSourced)]
    pub enum Event {
        Ok {
            #[event(since = 2, default)]
            n: u8,
        },
        Event,
        Error,
        Stored,
        #[event(unknown)]
        None(::foldlog::Unknown),
    }

    #[derive(::foldlog::EventSourced)]
    pub struct Entry {
        #[event]
        #[serde(flatten)]
        pub event: Event,
        pub at: u8,
    }
}

#[test]
fn the_prelude_can_be_shadowed() {
    let entry = shadowed::Entry {
        event: shadowed::Event::Ok { n: 1 },
        at: 2,
    };
    round_trips(&entry, r#"{"type":"Ok","v":2,"n":1,"at":2}"#);
}

#[test]
fn types_and_names_can_come_through_macro_rules() {
    macro_rules! events {
        ($name:ident, $field:ident: $ty:ty, $default:expr, $(#[$attribute:meta])*) => {
            #[derive(EventSourced)]
            $(#[$attribute])*
            enum $name {
                Set { #[event(since = 2, default = $default)] $field: $ty, own: Option<$ty> },
            }
        };
    }
    events!(Made, level: u8, 1 + 2, #[serde(rename_all = "lowercase")]);
    let old: Made = serde_json::from_str(r#"{"type":"set"}"#).unwrap();
    round_trips(&old, r#"{"type":"set","v":2,"level":3,"own":null}"#);
}

mod private {
    #[derive(foldlog::Immutable, serde::Serialize, serde::Deserialize)]
    struct Secret(u8);

    #[derive(foldlog::EventSourced)]
    #[allow(private_interfaces)]
    pub enum Vault {
        Stored { secret: Secret, label: String },
    }
}

#[test]
fn a_public_enum_can_hold_a_private_type() {
    let events: [private::Vault; 1] =
        [serde_json::from_str(r#"{"type":"Stored","secret":1,"label":"a"}"#).unwrap()];
    assert_eq!(
        events.latest::<private::vault::Stored>().unwrap().label,
        "a"
    );
}

#[test]
fn variants_and_payloads_can_be_named_like_generated_items() {
    #[derive(Immutable, serde::Serialize, serde::Deserialize)]
    struct Kind(u8);
    #[derive(Immutable, serde::Serialize, serde::Deserialize)]
    struct Said {
        kind: Kind,
    }
    #[derive(EventSourced)]
    enum Clash {
        Said(Said),
        SaidV1,
        Kind { kind: Kind },
        KindView,
        Versioned,
    }
    let events = [
        Clash::Said(Said { kind: Kind(1) }),
        Clash::SaidV1,
        Clash::Kind { kind: Kind(2) },
        Clash::Versioned,
    ];
    assert_eq!(events.latest::<clash::Said>().unwrap().kind.0, 1);
    assert_eq!(events.latest::<clash::KindViewView>().unwrap().kind.0, 2);
    assert_eq!(
        events.of::<clash::SaidV1View>().count() + events.of::<clash::VersionedView>().count(),
        2
    );
    assert_eq!(events[2].kind(), clash::Kind::Kind);
}

#[test]
fn deprecated_and_configured_variants_are_fine() {
    #[derive(EventSourced)]
    #[event(module = kinds)]
    #[non_exhaustive]
    enum Old {
        #[cfg(any())]
        Never { what: NoSuchType },
        #[deprecated]
        Legacy {
            #[deprecated]
            n: u8,
        },
        #[cfg(test)]
        Always,
    }
    round_trips(&Old::Always, r#"{"type":"Always"}"#);
    assert_eq!(kinds::Kind::ALL, [kinds::Kind::Legacy, kinds::Kind::Always]);
}

#[test]
fn the_module_can_have_the_name_of_a_crate() {
    #[derive(EventSourced)]
    enum Time {
        Passed,
    }
    round_trips(&Time::Passed, r#"{"type":"Passed"}"#);
    assert_eq!(time::Kind::Passed.name(), "Passed");
}

#[test]
fn the_crate_can_have_another_name() {
    use foldlog as renamed;
    #[derive(renamed::EventSourced)]
    #[event(crate = renamed)]
    enum Event {
        Ticked,
    }
    #[derive(renamed::EventSourced)]
    #[event(crate = renamed)]
    struct Entry {
        #[event]
        event: Event,
    }
    round_trips(
        &Entry {
            event: Event::Ticked,
        },
        r#"{"event":{"type":"Ticked"}}"#,
    );
}

#[test]
fn types_can_be_named_like_the_derives_own() {
    macro_rules! named {
        ($($name:ident)*) => {$({
            #[derive(Debug, PartialEq, EventSourced)]
            enum $name {
                Said { text: String },
            }
            let line = r#"{"type":"Said","text":"hi"}"#;
            let event: $name = serde_json::from_str(line).unwrap();
            assert_eq!(serde_json::to_string(&event).unwrap(), line);
        })*};
    }
    named!(A D P S T Anchor Field Header Payload SaidV1 Scope Types Probed Visitor Written);
}
