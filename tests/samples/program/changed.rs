//! Edits that keep the shape of stored events, and change what they mean.

releases! {
    added_default {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 1)] n: u32 } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 2)] n: u32 } }
    }

    upcaster_rounding {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, retyped_from = f64, with = cents)] n: u32 } }
        fn cents(price: f64) -> u32 { (price * 100.0).round() as u32 }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, retyped_from = f64, with = cents)] n: u32 } }
        fn cents(price: f64) -> u32 { (price * 100.0) as u32 }
    }

    upcaster_of_one_variant {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[event(since = 2, retyped_from = Option<Role>, with = rank)] by: u8 } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Role { Admin, Bot, User }
        fn rank(role: Option<Role>) -> u8 { match role { Some(Role::User) => 1, _ => 0 } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[event(since = 2, retyped_from = Option<Role>, with = rank)] by: u8 } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Role { Admin, Bot, User }
        fn rank(role: Option<Role>) -> u8 { match role { Some(Role::User) => 2, _ => 0 } }
    }

    upcaster_of_negatives {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Moved { #[event(since = 2, retyped_from = i32, with = size)] by: u32 } }
        fn size(by: i32) -> u32 { by.unsigned_abs() }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Moved { #[event(since = 2, retyped_from = i32, with = size)] by: u32 } }
        fn size(by: i32) -> u32 { by.max(0) as u32 }
    }

    upcaster_swaps_flags {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { #[event(since = 2, was { a: bool, b: bool }, with = pick)] Set { on: bool } }
        fn pick(old: e::SetV1) -> e::SetV2 { e::SetV2 { on: old.a } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { #[event(since = 2, was { a: bool, b: bool }, with = pick)] Set { on: bool } }
        fn pick(old: e::SetV1) -> e::SetV2 { e::SetV2 { on: old.b } }
    }

    upcaster_of_a_list {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[event(since = 2, retyped_from = Vec<String>, with = join)] tags: String } }
        fn join(tags: Vec<String>) -> String { tags.join(",") }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[event(since = 2, retyped_from = Vec<String>, with = join)] tags: String } }
        fn join(tags: Vec<String>) -> String { tags.join(";") }
    }

    retired_kind_is_dropped {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        #[event(retired(Quit, with = |_| Some(e::LeftV1.into())))]
        pub enum E { Left }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        #[event(retired(Quit, with = |_| None))]
        pub enum E { Left }
    }

    default_impl {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default)] level: Level } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Level(u8);
        impl Default for Level { fn default() -> Self { Self(1) } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default)] level: Level } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Level(u8);
        impl Default for Level { fn default() -> Self { Self(2) } }
    }

    default_deep_inside {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { all: Vec<Option<BTreeMap<u8, Limit>>> } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Limit { #[serde(default = "most")] most: u8 }
        fn most() -> u8 { 1 }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { all: Vec<Option<BTreeMap<u8, Limit>>> } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Limit { #[serde(default = "most")] most: u8 }
        fn most() -> u8 { 2 }
    }

    default_that_is_never_written {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default = "usual", skip_serializing_if = "is_usual")] n: u8 } }
        fn is_usual(n: &u8) -> bool { *n == usual() }
        fn usual() -> u8 { 1 }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default = "usual", skip_serializing_if = "is_usual")] n: u8 } }
        fn is_usual(n: &u8) -> bool { *n == usual() }
        fn usual() -> u8 { 2 }
    }

    default_of_an_envelope {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum Chat { Left }
        #[derive(EventSourced)]
        pub struct E { #[serde(default = "shard")] shard: u8, #[event] event: Chat }
        fn shard() -> u8 { 1 }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum Chat { Left }
        #[derive(EventSourced)]
        pub struct E { #[serde(default = "shard")] shard: u8, #[event] event: Chat }
        fn shard() -> u8 { 2 }
    }

    default_of_a_nested_version {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { price: Price } }
        #[derive(EventSourced)]
        pub struct Price { #[event(since = 2, default = "EUR".into())] currency: String }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { price: Price } }
        #[derive(EventSourced)]
        pub struct Price { #[event(since = 2, default = "USD".into())] currency: String }
    }

    with_in_both_directions {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Ran { steps: Vec<Step> } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Step { #[serde(with = "Unit")] took: Duration }
        use crate::Seconds as Unit;
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Ran { steps: Vec<Step> } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Step { #[serde(with = "Unit")] took: Duration }
        use crate::Millis as Unit;
    }

    with_in_one_direction {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[serde(deserialize_with = "tidy")] text: String } }
        fn tidy<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
            String::deserialize(from).map(|text| text.trim().to_owned())
        }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[serde(deserialize_with = "tidy")] text: String } }
        fn tidy<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
            String::deserialize(from).map(|text| text.to_lowercase())
        }
    }

    written_in_another_form {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[serde(serialize_with = "write")] n: f64 } }
        fn write<S: Serializer>(n: &f64, to: S) -> Result<S::Ok, S::Error> { n.serialize(to) }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[serde(serialize_with = "write")] n: f64 } }
        fn write<S: Serializer>(n: &f64, to: S) -> Result<S::Ok, S::Error> { n.to_string().serialize(to) }
    }

    upcaster_starts_to_reject {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[event(since = 2, retyped_from = u32, with = narrow)] n: u8 } }
        fn narrow(n: u32) -> Result<u8, &'static str> { Ok(n as u8) }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[event(since = 2, retyped_from = u32, with = narrow)] n: u8 } }
        fn narrow(n: u32) -> Result<u8, &'static str> { n.try_into().or(Err("too large")) }
    }

    upcaster_stops_rejecting {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Bound { #[event(since = 2, retyped_from = String, with = port)] port: u16 } }
        fn port(text: String) -> Result<u16, &'static str> { text.parse().or(Err("no port")) }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Bound { #[event(since = 2, retyped_from = String, with = port)] port: u16 } }
        fn port(text: String) -> Result<u16, &'static str> { text.parse().or(Ok(80)) }
    }

    default_along_with_a_new_version {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 1)] n: u32 } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 2)] n: u32, #[event(since = 3, default)] tax: u8 } }
    }

    default_along_with_a_new_field {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 1)] n: u32 } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 2)] n: u32, note: Option<String> } }
    }
}
