//! Events that have kinds inside kinds, a header with no tag, and numeric tags.

use std::process::ExitCode;

use foldlog::{EventSourced, Fold, Unknown};

#[derive(EventSourced)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
enum Item {
    #[event(untagged)]
    Header { id: String },
    #[event(nested)]
    #[serde(alias = "msg")]
    EventMsg(Msg),
    #[event(nested)]
    Frame(Frame),
}

#[derive(EventSourced)]
#[serde(rename_all = "snake_case")]
enum Msg {
    Said {
        text: String,
    },
    TokenCount {
        total: u64,
        #[event(since = 2, default)]
        text: String,
    },
}

#[derive(EventSourced)]
#[event(numeric_tag)]
enum Frame {
    #[serde(rename = "3")]
    Typed { text: String },
    #[event(unknown)]
    Other(Unknown),
}

pub(crate) fn main() -> ExitCode {
    foldlog::inspector!(Item {
        tokens: Fold::new(0).on(|sum: u64, count: msg::TokenCount| sum + count.total),
    })
    .main()
}
