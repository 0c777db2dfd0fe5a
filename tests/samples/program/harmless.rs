//! Edits after which every stored event means what it did.

releases! {
    new_optional_fields {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { text: String }, Left }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { text: String, to: Option<u8>, #[serde(default)] n: u8 }, Left { why: Option<u8> } }
    }

    new_version {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 1)] n: u32 } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold {
            #[event(since = 2, default = 1)]
            #[event(since = 3, renamed_from = "n", retyped_from = u32, with = |n| f64::from(n) / 2.0)]
            pairs: f64,
        } }
    }

    removed_field {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { #[event(since = 2, default = 1)] n: u32 } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { #[event(since = 3, removed(#[event(since = 2, default = 1)] n: u32))] Sold {} }
    }

    new_upcaster_that_rejects {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Bound { port: String } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Bound { #[event(since = 2, retyped_from = String, with = |it: String| it.parse::<u16>())] port: u16 } }
    }

    new_upcaster_that_panics {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Bound { port: String } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Bound { #[event(since = 2, retyped_from = String, with = port)] port: u16 } }
        fn port(text: String) -> u16 { text.parse().unwrap() }
    }

    renamed_on_the_wire {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { text: String, by: Role, to: Role } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Role { User, Bot(u8) }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { #[serde(alias = "Said")] Wrote { #[serde(alias = "text")] body: String, by: Role, to: Role } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Role { #[serde(alias = "User")] Human, #[serde(alias = "Bot")] Agent(u8) }
    }

    renamed_in_the_source {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default, skip_serializing_if = "Vec::is_empty")] by: Vec<Role> } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Role { User }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default, skip_serializing_if = "Vec::is_empty")] by: Vec<Role> } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Role { #[serde(rename = "User")] Human }
    }

    split_kind {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Closed { n: u8 }, Pinged }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        #[event(retired(Closed { n: u8 }, with = split), retired(Pinged, with = |_| None))]
        pub enum E { Counted { n: u8 }, Left }
        fn split(old: e::ClosedV1) -> [e::Versioned; 2] {
            [e::CountedV1 { n: old.n }.into(), e::LeftV1.into()]
        }
    }

    nested_type_gains_a_version {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { prices: Vec<Price> } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Price { n: u16 }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Sold { prices: Vec<Price> } }
        #[derive(EventSourced)]
        pub struct Price { #[event(since = 2, retyped_from = u16, with = |n| u32::from(n) * 100)] n: u32 }
    }

    nested_variant_is_retired {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { by: Role } }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Role { Bot(u8), Guest, User }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { by: Role } }
        #[derive(EventSourced)] #[event(external)]
        #[event(retired(Guest, with = user), retired(Bot(u8), with = user))]
        pub enum Role { User }
        fn user<T>(_: T) -> role::Versioned { role::UserV1.into() }
    }

    widened {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { n: u8, sign: char, note: String, seen: HashSet<u8> } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { n: u64, sign: String, note: Option<String>, seen: Vec<u8> } }
    }

    starts_to_skip {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { note: Option<u8>, #[serde(default)] tags: Vec<u8> } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set {
            #[serde(skip_serializing_if = "Option::is_none")] note: Option<u8>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<u8>,
        } }
    }

    stops_skipping {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<u8> } }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Set { #[serde(default)] tags: Vec<u8> } }
    }

    envelope_gains_a_field {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum Chat { Said { n: u8 } }
        #[derive(EventSourced)]
        pub struct E { at: u64, #[event] #[serde(flatten)] event: Chat }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum Chat { Said { n: u8, #[event(since = 2, default)] m: u8 } }
        #[derive(EventSourced)]
        pub struct E { at: u64, by: Option<String>, #[event] #[serde(flatten)] event: Chat }
    }

    new_version_of_a_kind_that_is_only_read {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[serde(deserialize_with = "length")] text: usize } }
        fn length<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
            String::deserialize(from).map(|text| text.len())
        }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[serde(deserialize_with = "length")] text: usize, #[event(since = 2, default)] n: u8 } }
        fn length<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
            String::deserialize(from).map(|text| text.len())
        }
    }
}
