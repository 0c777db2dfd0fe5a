//! A projection's answer as JSON, or the panic that it gave in place of one.

use std::borrow::Cow;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, PartialEq)]
pub(super) enum Answer {
    Value(Value),
    Panicked(Panic),
    /// The answer could not be worked out. The text says why.
    Unavailable(String),
}

#[derive(Clone, PartialEq, Default)]
pub(super) struct Panic {
    pub(super) message: String,
    pub(super) location: String,
}

impl Answer {
    pub(super) fn of(answer: &impl Serialize) -> Self {
        match serde_json::to_value(answer) {
            Ok(mut value) => {
                value.sort_all_objects();
                Self::Value(value)
            }
            Err(error) => {
                Self::Unavailable(format!("the answer cannot be written as JSON: {error}"))
            }
        }
    }

    /// Whether the two are equal when the order of the items in each list is ignored.
    pub(super) fn resembles(self, other: Self) -> bool {
        match (self, other) {
            (Self::Value(mut one), Self::Value(mut other)) => {
                sort_lists(&mut one);
                sort_lists(&mut other);
                one == other
            }
            (one, other) => one == other,
        }
    }

    pub(super) fn to_json(&self) -> Cow<'_, Value> {
        match self {
            Self::Value(value) => Cow::Borrowed(value),
            Self::Panicked(Panic { message, location }) => {
                Cow::Owned(json!({ "at": location, "panicked": message }))
            }
            Self::Unavailable(reason) => Cow::Owned(json!({ "unavailable": reason })),
        }
    }
}

fn sort_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(sort_lists);
            items.sort_by_cached_key(Value::to_string);
        }
        Value::Object(entries) => entries.values_mut().for_each(sort_lists),
        _ => {}
    }
}

thread_local! {
    /// `Some` while [`guarded`] runs. The panic hook stores the panic here instead of printing it.
    static CAUGHT: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// Keeps the panics that [`guarded`] catches off the terminal, since they are results.
pub(super) fn capture_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| match CAUGHT.take() {
        Some(_) => CAUGHT.set(Some(Panic {
            message: info
                .payload_as_str()
                .unwrap_or("a value that is not text")
                .into(),
            location: info.location().map(ToString::to_string).unwrap_or_default(),
        })),
        None => print(info),
    }));
}

/// Runs the user's code, and catches any panic in it.
pub(super) fn guarded<T>(code: impl FnOnce() -> T) -> Result<T, Panic> {
    CAUGHT.set(Some(Panic::default()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(code));
    let caught = CAUGHT.take();
    outcome.map_err(|_| caught.unwrap_or_default())
}
