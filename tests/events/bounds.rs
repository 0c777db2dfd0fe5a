//! Which traits the derives ask of a field's type, and which they give to the user's functions.

#![deny(warnings)]

use std::collections::BTreeMap;

use foldlog::{EventSourced, Immutable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text::{one, round_trips};

#[test]
fn a_type_needs_only_the_traits_that_are_used() {
    #[derive(Immutable, Deserialize)]
    struct OnlyRead(u8);
    #[derive(Debug, PartialEq, Immutable)]
    struct NoSerde(u8);
    #[derive(Immutable)]
    struct Callback(std::marker::PhantomData<fn(&str)>);
    #[derive(Immutable)]
    struct Unsized(str);

    fn write<S: Serializer>(it: &NoSerde, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u8(it.0)
    }
    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<NoSerde, D::Error> {
        Deserialize::deserialize(from).map(NoSerde)
    }

    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external, retired(Gone(OnlyRead), with = |_| None))]
    enum Chat {
        Set {
            #[event(since = 2, retyped_from = OnlyRead, with = |old| NoSerde(old.0))]
            #[serde(serialize_with = "write", deserialize_with = "read")]
            value: NoSerde,
        },
        #[serde(serialize_with = "write", deserialize_with = "read")]
        Whole(NoSerde),
    }
    let lines = "{\"Gone\":1}\n{\"Set\":{\"value\":2}}\n{\"Whole\":3}";
    let events: Vec<Chat> = foldlog::jsonl::from_reader(lines.as_bytes())
        .into_vec()
        .unwrap();
    assert_eq!(
        events,
        [Chat::Set { value: NoSerde(2) }, Chat::Whole(NoSerde(3))]
    );
    assert_eq!(Callback(std::marker::PhantomData).heap_size(), 0);
    assert_eq!(None::<Box<Unsized>>.heap_size(), 0);
}

#[test]
fn a_parameter_has_serdes_bounds_in_upcasters_and_in_a_variants_own_functions() {
    fn write<T: Serialize, S: Serializer>(it: &T, to: S) -> Result<S::Ok, S::Error> {
        [it].serialize(to)
    }
    fn read<'de, T: DeserializeOwned, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        Deserialize::deserialize(from).map(|[it]: [T; 1]| it)
    }
    fn to_json<T: Serialize>(old: T) -> String {
        serde_json::to_string(&old).unwrap()
    }

    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external)]
    enum Generic<Whole, Old, Optional> {
        #[serde(serialize_with = "write", deserialize_with = "read")]
        Boxed(Whole),
        Set {
            #[event(since = 2, retyped_from = Old, with = to_json)]
            value: String,
            marker: std::marker::PhantomData<Old>,
        },
        Given(#[serde(default)] Optional),
    }
    type Event = Generic<u8, bool, u8>;
    round_trips(&Event::Boxed(7), r#"{"Boxed":[7]}"#);
    round_trips(&Event::Given(7), r#"{"Given":7}"#);
    let old = one::<Event>(r#"{"Set":{"value":true,"marker":null}}"#);
    assert!(matches!(old, Event::Set { value, .. } if value == "true"));
}

#[test]
fn an_envelopes_field_can_name_the_envelopes_own_event() {
    #[derive(Debug, Clone, PartialEq, EventSourced)]
    enum Chat {
        Left,
    }
    #[derive(Debug, PartialEq, EventSourced)]
    struct Entry {
        undoes: Option<<Self as EventSourced>::Event>,
        #[event]
        event: Chat,
    }
    let entry = Entry {
        undoes: Some(Chat::Left),
        event: Chat::Left,
    };
    round_trips(
        &entry,
        r#"{"undoes":{"type":"Left"},"event":{"type":"Left"}}"#,
    );
}

#[test]
fn a_macro_can_hide_a_parameter_and_an_opaque_field_can_be_a_function() {
    macro_rules! items {
        () => { Vec<T> };
    }
    #[derive(Immutable)]
    struct State<T: Immutable> {
        items: items!(),
        #[event(opaque)]
        step: fn(u8) -> u8,
    }
    let state = State {
        items: vec![1u64, 2],
        step: |n| n,
    };
    assert_eq!(state.heap_size(), 16);
}

#[test]
fn a_parameter_is_the_same_when_it_is_spelt_raw() {
    #[derive(Immutable)]
    struct Name<'a>(std::borrow::Cow<'r#a, str>);
    assert_eq!(Name("ab".into()).heap_size(), 2);
}

#[test]
fn one_type_can_stand_in_any_number_of_others() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    struct Id(u8);

    macro_rules! event {
        ($($kind:ident $len:literal)*) => {
            #[derive(Debug, PartialEq, EventSourced)]
            enum Many { $($kind { ids: [Id; $len], by_name: BTreeMap<String, [Id; $len]> }),* }
        };
    }
    event!(A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12);
    let event = Many::A {
        ids: [Id(1)],
        by_name: BTreeMap::new(),
    };
    round_trips(&event, r#"{"type":"A","ids":[1],"by_name":{}}"#);
}

#[test]
fn a_field_can_be_named_like_its_skip_test() {
    fn empty(text: &str) -> bool {
        text.is_empty()
    }
    #[derive(Debug, PartialEq, EventSourced)]
    enum Chat {
        Said {
            #[serde(default, skip_serializing_if = "empty")]
            empty: String,
        },
    }
    round_trips(
        &Chat::Said {
            empty: String::new(),
        },
        r#"{"type":"Said"}"#,
    );
}

#[test]
fn a_parameter_is_used_by_a_bound_a_macro_or_self_and_may_be_named_str() {
    macro_rules! list {
        () => { Vec<T> };
    }

    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external)]
    enum Bound<T: IntoIterator<Item = U>, U> {
        Set(T),
    }
    #[derive(Immutable)]
    struct Hidden<T: Immutable>(list!());
    #[derive(Immutable)]
    struct Recursive<T>(std::marker::PhantomData<*mut Self>);
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external)]
    #[allow(non_camel_case_types, clippy::builtin_type_shadow)]
    enum Named<str> {
        Set(str),
    }

    round_trips(&Bound::Set(vec![7_u8]), r#"{"Set":[7]}"#);
    assert_eq!(Hidden(vec![7_u8]).heap_size(), 1);
    assert_eq!(Recursive::<u8>(std::marker::PhantomData).heap_size(), 0);
    round_trips(&Named::Set(7_u8), r#"{"Set":7}"#);
}
