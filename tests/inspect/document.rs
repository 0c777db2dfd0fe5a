//! Events that replace a JSON document, so that a test can give the answers any shape it likes.

use std::collections::HashSet;
use std::process::ExitCode;

use foldlog::{EventSourced, Events, Fold};
use serde::Serialize;
use serde_json::Value;

use self::document::{Saved, Tagged};

#[derive(EventSourced)]
#[serde(rename_all = "lowercase")]
enum Document {
    Saved {
        content: Value,
    },
    /// `None` removes every tag.
    Tagged {
        tag: Option<String>,
    },
}

/// Text whose `==` passes over a difference that its JSON shows.
#[derive(Clone, Default, Serialize)]
struct Caseless(String);

impl PartialEq for Caseless {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

fn tags(tags: Option<Vec<String>>, tagged: Tagged) -> Option<Vec<String>> {
    let mut tags = tags.unwrap_or_default();
    tags.push(tagged.tag.clone()?);
    Some(tags)
}

fn newest_tag(events: &[Document]) -> Option<&str> {
    events.latest::<Tagged>()?.tag.as_deref()
}

pub(crate) fn main() -> ExitCode {
    foldlog::inspector!(Document {
        content: Fold::new(Value::Null).on(|_: Value, saved: Saved| saved.content.clone()),
        tags: Fold::new(None).on(tags),
        caseless: |events: &[Document]| Caseless(newest_tag(events).unwrap_or_default().into()),
        // It panics while there is no tag, and answers again once there is one.
        letters: |events: &[Document]| newest_tag(events).unwrap().chars().collect::<Vec<_>>(),
        #[invariant]
        lowercase: |events: &[Document]| newest_tag(events)
            .is_none_or(|tag| tag == tag.to_lowercase()),
    })
    .main()
}

/// An answer that lists its items in a new order each time that it is asked.
pub(crate) fn unordered() -> ExitCode {
    foldlog::inspector!(Document {
        tags: |events: &[Document]| {
            events
                .of::<Tagged>()
                .map(|tagged| tagged.tag.clone())
                .collect::<HashSet<_>>()
        },
    })
    .main()
}
