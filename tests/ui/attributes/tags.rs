use foldlog::{EventSourced, Fold, View};

#[derive(EventSourced)]
#[serde(tag = "kind")]
enum Inner {
    Said,
}

#[derive(EventSourced)]
struct Price {
    cents: u8,
}

#[derive(serde::Serialize, serde::Deserialize, foldlog::Immutable)]
#[serde(tag = "kind")]
enum Plain {
    Said,
}

#[derive(EventSourced)]
enum Nests {
    #[event(nested)] // error
    Fields { inner: Inner },
    #[event(nested, since = 2, was(u8), with = |_| todo!())] // error
    History(Inner),
    #[event(nested)] // error
    Converted(#[serde(with = "module")] Inner),
    #[event(nested)]
    Fine(Inner),
    #[serde(rename = "Fine/Said")]
    Lookalike, // error
}

#[derive(EventSourced)]
enum NestsAPlainEnum {
    #[event(nested)]
    Plain(Plain), // error
}

#[derive(EventSourced)]
enum NestsAStruct {
    #[event(nested)]
    Priced(Price), // error
}

#[derive(EventSourced)]
#[serde(tag = "kind")]
enum NestsTheSameTag {
    #[event(nested)]
    Inner(Inner), // error
}

#[derive(EventSourced)]
#[serde(tag = "type", content = "data")]
enum Untagged {
    #[event(untagged)]
    Tagged { r#type: String }, // error
    #[event(untagged)]
    Second, // error
    #[event(untagged, unknown)] // error
    Other(foldlog::Unknown),
}

#[derive(EventSourced)]
#[serde(tag = "type", content = "data")]
enum UntaggedTuple {
    #[event(untagged)]
    Pair(u8, u8), // error
}

#[derive(EventSourced)]
#[serde(tag = "type", content = "data")]
enum UntaggedText {
    #[event(untagged)]
    Text(String), // error
}

#[derive(EventSourced)]
#[event(external)]
enum UntaggedKeys {
    #[event(untagged)]
    Header, // error
}

#[derive(EventSourced)]
#[event(numeric_tag)]
enum Numbered {
    Named, // error
    #[serde(rename = "1", alias = "01")]
    Padded, // error
}

#[derive(EventSourced)]
#[event(external, numeric_tag)] // error
enum NumberedKeys {
    Named,
}

#[derive(EventSourced)]
enum Holder {
    Inner(Inner),
}

#[derive(EventSourced)]
enum Twice {
    #[event(nested)]
    Request(Inner),
    #[event(nested)]
    Response(Inner),
}

// A step or a query makes these two checks only in a build, and not in `cargo check`.
const _: usize = <inner::Said as View<Twice>>::KINDS.start; // error
const _: usize = <holder::Inner as View<Twice>>::KINDS.start; // error

fn main() {
    let _ = Fold::<Holder, u8>::new(0).on(|n: u8, _: inner::Said| n); // error
}
