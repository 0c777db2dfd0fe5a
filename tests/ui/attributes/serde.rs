use foldlog::EventSourced;

#[derive(EventSourced)]
#[serde(untagged)] // error
enum Untagged {
    Said,
}

#[derive(EventSourced)]
#[serde(from = "String")] // error
enum Converted {
    Said,
}

#[derive(EventSourced)]
#[serde(remote = "Other")] // error
enum Remote {
    Said,
}

#[derive(EventSourced)]
#[serde(variant_identifier)] // error
enum Identifier {
    Said,
}

#[derive(EventSourced)]
#[serde(transparent)] // error
struct Transparent {
    n: u8,
}

#[derive(EventSourced)]
#[serde(tag = "type")] // error
struct TaggedStruct {
    n: u8,
}

#[derive(EventSourced)]
#[serde(tag = "type")]
#[event(external)] // error
enum TaggedAndExternal {
    Said,
}

#[derive(EventSourced)]
enum Variants {
    #[serde(skip)] // error
    Skipped,
    #[serde(untagged)] // error
    Untagged,
    #[serde(other)] // error
    Other { n: u8 },
}

#[derive(EventSourced)]
#[event(external)]
enum Fields {
    Skipped {
        #[serde(skip)] // error
        a: u8,
        #[serde(skip_serializing)] // error
        b: u8,
        #[serde(skip_deserializing)] // error
        c: u8,
    },
    Borrowed {
        #[serde(borrow)] // error
        text: std::borrow::Cow<'static, str>,
    },
    Got {
        #[serde(getter = "get")] // error
        n: u8,
    },
    Flattened(#[serde(flatten)] u8), // error
}

#[derive(foldlog::Immutable, serde::Serialize)]
struct Nested {
    #[serde(skip)] // error
    cache: u8,
}

fn main() {}
